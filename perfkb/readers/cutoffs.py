"""The cutoff of a file that does not state one, and penalties that were baked into its times."""

import math
from dataclasses import replace

from perfkb.errors import PerfkbError, counted
from perfkb.expressions.sql import literal, one_of
from perfkb.names import spell_number
from perfkb.readers.doubts import Choice, Doubt
from perfkb.readers.request import Request
from perfkb.store.batch import Batch
from perfkb.store.records import OTHER_LIMIT
from perfkb.store.workspace import Workspace

PENALTIES = (2, 10)
STATE_CUTOFF = "State the limit that the runs had with --cutoff SECONDS"
_SHORTER = 0.8
"""Timeouts below this share of the cutoff were stopped by another limit."""
_JITTER = 1.05
"""By so much a run may overshoot the limit at which it was stopped."""
_ROUND_SECONDS = 5
"""Limits and penalties are multiples of this."""
_USUAL_LIMITS = (15, 60, 120, 150, 180, 240, 1200, 1800, 3600, 7200, 14400, 86400)
_MANY_RUNS = 10
_SOME_SHARE = 0.01
"""So many runs, and such a share of them, do not share their largest time by chance."""


def settle(workspace: Workspace, batch: Batch, request: Request, *, baked: bool = False) -> Batch:
    """Return the batch with its cutoff. If `baked`, a failure may hide among the times."""
    names = [field.name for field in batch.fields]
    if "time" not in names or request.is_unlimited:
        return replace(batch, cutoff=request.cutoff)
    time = f"v{names.index('time')}"
    cutoff = request.cutoff
    times = f"(select {time} as t, status, answer from ({batch.runs}))"
    if baked:
        _check_largest_time(workspace, times, request)
    if cutoff is not None:
        _check_timeouts(workspace, times, cutoff, request)
    elif request.needs_cutoff and (cutoff := _cutoff_behind_timeouts(workspace, times)):
        note = f"The cutoff is {spell_number(cutoff)} s: every timeout holds this value."
        batch.notes.append(note)
    batch = replace(batch, cutoff=cutoff)
    return _without_penalties(workspace, batch, time, cutoff) if baked and cutoff else batch


def refuse_if_shorter(limit: float, request: Request) -> None:
    """Refuse to charge runs that were stopped at 60 s as if they had been given 5000."""
    if request.cutoff is None or limit >= _SHORTER * request.cutoff:
        return
    took, cutoff = spell_number(limit), spell_number(request.cutoff)
    message = f"the timeouts took about {took} s, but the cutoff is {cutoff} s"
    if request.joining:
        raise PerfkbError(message, hint=OTHER_LIMIT)
    raise _doubt(message, limit)


def _doubt(message: str, *cutoffs: float, unlimited: bool = False) -> Doubt:
    """Return a doubt that offers these cutoffs, at which runs are seen to end."""
    choices = [
        Choice(f"the cutoff is {spell_number(cutoff)} s", {"cutoff": cutoff}, cost=place)
        for place, cutoff in enumerate(cutoffs)
    ]
    if unlimited:
        choices.append(Choice("there is no cutoff", {"cutoff": "none"}, cost=len(cutoffs)))
    return Doubt(f"{message}. {STATE_CUTOFF}", choices)


def _check_timeouts(workspace: Workspace, times: str, cutoff: float, request: Request) -> None:
    """Refuse timeouts that all end early: at one time, unless the dataset has a cutoff."""
    timeouts = f"from {times} where status = 'timeout'"
    if workspace.rows(f"{timeouts} and t >= {literal(_SHORTER * cutoff)} limit 1"):
        return
    ((count, low, middle, high),) = workspace.rows(
        f"select count(t), min(t), median(t), max(t) {timeouts}"
    )
    if not middle or not (request.joining or (count > 1 and high <= _JITTER * low)):
        return
    slower = f"from {times} where status = 'solved' and t > {literal(_JITTER * high)} limit 1"
    if not workspace.rows(slower):
        refuse_if_shorter(min(_round_up(middle / _JITTER), high), request)


def _check_largest_time(workspace: Workspace, times: str, request: Request) -> None:
    """Ask about a round largest time that several runs share: a cutoff, or a penalty."""
    solved = f"from {times} where status = 'solved'"
    largest = workspace.value(f"select max(t) {solved}")
    if not largest or largest % _ROUND_SECONDS:
        return
    limits = [largest / factor for factor in (1, *PENALTIES)]
    if request.cutoff is None:
        if not request.needs_cutoff or all(_round_up(limit) != limit for limit in limits):
            return
    elif largest >= request.cutoff:
        return
    top = literal(largest)
    ((count, below, total),) = workspace.rows(
        f"select count(*) filter (t = {top}), max(t) filter (t < {top}), count(t) {solved}"
    )
    if count < 2 or below is None:
        return

    possible = sorted(limit for limit in limits if below <= limit)
    seen = f"{counted(count, 'run')} hold the largest value, {spell_number(largest)}"
    suggested = f"which suggests a cutoff of {spell_number(possible[0])} s"
    if request.cutoff is None:
        evidence = f"{seen} and the next is {spell_number(below)}, {suggested}"
        raise _doubt(f"the file states no cutoff: {evidence}", *possible, unlimited=True)
    if count >= max(_MANY_RUNS, _SOME_SHARE * total):
        message = f"{seen}, {suggested}, not {spell_number(request.cutoff)} s"
        raise _doubt(message) if request.joining else _doubt(message, *possible)


def _cutoff_behind_timeouts(workspace: Workspace, times: str) -> float | None:
    has_unsolved = (
        "bool_or(status = 'timeout') or (count(answer) > 0 and bool_or(status = 'unknown'))"
    )
    if not workspace.value(f"select {has_unsolved} from {times}"):
        return None
    ((timeouts, low, middle, high),) = workspace.rows(
        f"select count(*), min(t), median(t), max(t) from {times} where status = 'timeout'"
    )
    slowest = workspace.value(f"select max(t) from {times} where status = 'solved'")
    # A value that is twice the slowest solved run could as well be a penalty.
    all_alike = timeouts > 1 and low is not None and low == high
    if all_alike and slowest is not None and high / 2 < slowest <= high:
        return float(high)
    message = "the file has unsolved runs but states no cutoff"
    if not middle:
        raise _doubt(f"{message}, and the times do not show it", unlimited=True)
    evidence = f"timeouts took about {float(f'{middle:.3g}'):g} s"
    limit = _round_up(middle / _JITTER)
    seen = [limit] if limit <= _JITTER * middle else []
    raise _doubt(f"{message}: {evidence}", *seen, unlimited=True)


def _round_up(seconds: float) -> float:
    """Return the next number that someone might choose as a limit."""
    unit = 10.0 ** math.floor(math.log10(seconds or 1))
    one_digit = math.ceil(seconds / unit) * unit
    limit = min([one_digit, *(usual for usual in _USUAL_LIMITS if usual >= seconds)])
    return float(f"{limit:.6g}")


def _without_penalties(workspace: Workspace, batch: Batch, time: str, cutoff: float) -> Batch:
    is_penalty = one_of(time, [factor * cutoff for factor in PENALTIES])
    is_cutoff = f"{time} = {literal(cutoff)}"
    ((penalised, at_cutoff),) = workspace.rows(
        f"""select count(*) filter ({is_penalty}), count(*) filter ({is_cutoff})
        from ({batch.runs}) where status = 'solved'"""
    )
    if penalised:
        count = counted(penalised, "run")
        batch.notes.append(f"Unsolved, since the time is a penalty of 2 or 10 cutoffs: {count}.")
    if at_cutoff:
        count = counted(at_cutoff, "run")
        batch.notes.append(f"Timeouts, since the time equals the cutoff: {count}.")
    if not penalised and not at_cutoff:
        return batch
    status = f"if(status = 'solved' and ({is_penalty} or {is_cutoff}), 'timeout', status)"
    changed = f"{status} as status, if({is_penalty}, null, {time}) as {time}"
    return replace(batch, runs=f"select * replace ({changed}) from ({batch.runs})")
