"""The cutoff of a file that does not state one, and penalties that were baked into its times."""

import math
from dataclasses import replace

from perfkb.errors import PerfkbError, counted
from perfkb.expressions.sql import literal
from perfkb.names import spell_number
from perfkb.readers.doubts import Choice, Doubt
from perfkb.readers.request import Request
from perfkb.store.records import Batch
from perfkb.store.workspace import Workspace

PENALTIES = (2, 10)
_SHORTER = 0.8
"""Timeouts below this share of the cutoff were stopped by another limit."""
_JITTER = 1.05
_ROUND_SECONDS = 5
"""Limits and penalties are multiples of this."""
_MANY_RUNS, _SOME_SHARE = 10, 0.01
"""So many runs do not share their largest time by chance."""


def settle(workspace: Workspace, batch: Batch, request: Request, *, baked: bool) -> Batch:
    """The batch with its cutoff. `baked` says that a failure may hide among the times, as a penalty."""
    names = [field.name for field in batch.fields]
    if "time" not in names:
        return replace(batch, cutoff=request.cutoff)
    time, cutoff = f"v{names.index('time')}", request.cutoff
    if baked:
        cutoff = _cutoff_behind_penalty(workspace, batch, time, request)
    if cutoff is None and request.needs_cutoff:
        cutoff = _cutoff_behind_timeouts(workspace, batch, time)
    if request.cutoff is not None:
        _refuse_shorter_limit(workspace, batch, time, request.cutoff, request.joining)
    if cutoff is not None and request.cutoff is None:
        batch.notes.append(
            f"The cutoff is {spell_number(cutoff)} s: every timeout holds this value."
        )
    batch = replace(batch, cutoff=cutoff)
    return _without_penalties(workspace, batch, time, cutoff) if baked and cutoff else batch


def _doubt(message: str, *cutoffs: float, unlimited: bool = False) -> Doubt:
    choices = [
        Choice(f"the cutoff is {spell_number(each)} s", {"cutoff": each}, at)
        for at, each in enumerate(cutoffs)
    ]
    if unlimited:
        choices.append(Choice("no run was cut off", {"using": "minimize(time)"}, cost=2))
    return Doubt(f"{message}. State the limit that the runs had with --cutoff SECONDS", choices)


def _refuse_shorter_limit(
    workspace: Workspace, batch: Batch, time: str, cutoff: float, joining: bool
) -> None:
    """Runs that were stopped at 60 s must not be charged as if they had been given 5000."""
    timeouts = f"select {time} as t from ({batch.runs}) where status = 'timeout' and t is not null"
    if workspace.rows(f"from ({timeouts}) where t >= {literal(_SHORTER * cutoff)} limit 1"):
        return
    ((count, low, middle, high),) = workspace.rows(
        f"select count(*), min(t), median(t), max(t) from ({timeouts})"
    )
    if not count or not middle or (not joining and (count < 2 or high > _JITTER * low)):
        return
    if workspace.rows(
        f"from ({batch.runs}) where status = 'solved' and {time} > {literal(_JITTER * high)} limit 1"
    ):
        return
    limit = _round_up(middle / _JITTER)
    message = f"the timeouts took about {spell_number(limit)} s, but the cutoff is {spell_number(cutoff)} s"
    if joining:
        raise PerfkbError(
            message,
            hint="Runs under different limits cannot be compared: import them under another name.",
        )
    raise _doubt(message, limit)


def _cutoff_behind_penalty(
    workspace: Workspace, batch: Batch, time: str, request: Request
) -> float | None:
    times = f"(select {time} as t from ({batch.runs}) where status = 'solved' and t is not null)"
    largest = workspace.value(f"select max(t) from {times}")
    if not largest or largest % _ROUND_SECONDS:
        return request.cutoff
    if request.cutoff is None and not any(
        _round_up(largest / k) == largest / k for k in (1, *PENALTIES)
    ):
        return None
    top = literal(largest)
    ((count, below, total),) = workspace.rows(
        f"select count(*) filter (t = {top}), max(t) filter (t < {top}), count(*) from {times}"
    )
    if count < 2 or below is None:
        return request.cutoff
    seen = f"{counted(count, 'run')} hold the largest value, {spell_number(largest)}"
    readings = [largest / k for k in (1, *PENALTIES) if below <= largest / k]
    suggested = f"which suggests a cutoff of {spell_number(readings[-1])} s"
    if request.cutoff is not None:
        if largest < request.cutoff and count >= max(_MANY_RUNS, _SOME_SHARE * total):
            cutoffs = () if request.joining else reversed(readings)
            raise _doubt(f"{seen}, {suggested}, not {spell_number(request.cutoff)} s", *cutoffs)
        return request.cutoff
    if not request.needs_cutoff:
        return None
    message = (
        f"the file states no cutoff: {seen} and the next is {spell_number(below)}, {suggested}"
    )
    raise _doubt(message, *reversed(readings), unlimited=True)


def _cutoff_behind_timeouts(workspace: Workspace, batch: Batch, time: str) -> float | None:
    timeouts, undecided, low, middle, high, slowest, slow = workspace.rows(
        f"""select count(*) filter (timeout), count(answer) > 0 and bool_or(status = 'unknown'),
            min({time}) filter (timeout), median({time}) filter (timeout), max({time}) filter (timeout),
            max({time}) filter (status = 'solved'), quantile_disc({time}, 0.995) filter (status = 'solved')
        from (select *, status = 'timeout' as timeout from ({batch.runs}))"""
    )[0]
    if not timeouts and not undecided:
        return None
    # A value that is twice the slowest solved run could as well be a penalty.
    if (
        low is not None
        and low == high
        and timeouts > 1
        and slowest is not None
        and high / 2 < slowest <= high
    ):
        return float(high)
    message = "the file has unsolved runs but states no cutoff"
    if middle:
        raise _doubt(
            f"{message}: timeouts took about {float(f'{middle:.3g}'):g} s",
            _round_up(middle / _JITTER),
        )
    if slowest is not None:
        evidence = f"nearly all solved runs took at most {slow:g} s, which suggests about {_round_up(slow):g} s"
        raise _doubt(f"{message}: {evidence}", _round_up(slow))
    raise _doubt(f"{message}, and no run has a time")


def _round_up(seconds: float) -> float:
    """The next number that someone might choose as a limit."""
    unit = 10.0 ** math.floor(math.log10(seconds or 1))
    usual = (
        15,
        60,
        120,
        150,
        180,
        240,
        1200,
        1800,
        3600,
        7200,
        14400,
        86400,
        math.ceil(seconds / unit) * unit,
    )
    return float(f"{min(limit for limit in usual if limit >= seconds):.6g}")


def _without_penalties(workspace: Workspace, batch: Batch, time: str, cutoff: float) -> Batch:
    penalty = f"{time} in ({', '.join(literal(k * cutoff) for k in PENALTIES)})"
    penalised, at_cutoff, worded = workspace.rows(
        f"""select count(*) filter ({penalty}), count(*) filter ({time} = {literal(cutoff)}),
            count(*) filter (status != 'solved') from ({batch.runs})"""
    )[0]
    failed = penalty
    if penalised:
        batch.notes.append(
            f"{counted(penalised, 'time')} are a penalty, 2 or 10 cutoffs: stored as unsolved, without a time."
        )
    elif at_cutoff and not worded:
        failed = f"{time} = {literal(cutoff)}"
        batch.notes.append(
            f"{counted(at_cutoff, 'time')} equal the cutoff, and no status says more: stored as timeouts."
        )
    else:
        return batch
    status = f"if(status = 'solved' and {failed}, 'timeout', status) as status"
    return replace(
        batch,
        runs=f"select * replace ({status}, if({penalty}, null, {time}) as {time}) from ({batch.runs})",
    )
