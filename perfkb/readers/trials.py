"""What tuners have in common: trials as configurations, and what becomes of those that failed."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from perfkb.errors import PerfkbError, counted, some
from perfkb.names import spell_value
from perfkb.readers import vocabulary
from perfkb.readers.interface import File, Results, Values
from perfkb.readers.parameters import roles_of
from perfkb.store.records import Value

UNFINISHED = "unfinished"
"""In place of a status: the trial was pruned or is still running, which is no failure."""
_SUSPICIOUS_TRIALS = 3
"""A setting is pointed out if so many trials with it have failed, and none has succeeded."""
_SECRET_NAME = re.compile(
    r"(.* )?(password|passwd|pwd|secret|credentials?|(api|access|secret|private) ?key|"
    r"(api|access|auth|bearer|hub|hf|github|session) ?token|host( ?name)?)|token"
)
_PASSWORD_IN_URL = re.compile(r"://[^/@\s]+@")


class Trial(NamedTuple):
    """`state` is the tuner's own word. `objectives` are results only if the trial has finished."""

    state: str
    options: Values
    objectives: Values
    others: Values
    place: str
    instance: str | None = None


def add_trials(
    results: Results,
    file: File,
    trials: Sequence[Trial],
    statuses: Mapping[str, str],
    needed: Collection[str],
) -> Results:
    """`statuses` says what the tuner's states mean. A result has all the `needed` objectives,
    or those that the criterion uses.

    A configuration that failed has no score, so by default it is left out whole, lest its good
    trials flatter it. Among several instances failures are kept, as in any table of runs.
    """
    trials = _without_secrets(trials, results.notes)
    objectives = {name for trial in trials for name in trial.objectives}
    needed = objectives & file.request.judged or needed
    names = dict.fromkeys(name for trial in trials for name in trial.options)
    if not names:
        raise PerfkbError("no trial has a parameter")
    roles = roles_of(names, file.request)
    options = [name for name in names if roles.get(name, "option") in ("option", "algorithm")]
    has_instances = "instance" in roles.values() or len({trial.instance for trial in trials}) > 1

    def configuration(trial: Trial) -> tuple[Value, ...]:
        return tuple(map(trial.options.get, options))

    judged = [(trial, *_status(trial, file, statuses, needed)) for trial in trials]
    failed = [
        trial
        for trial, status, is_stated in judged
        if status not in ("solved", UNFINISHED) and not (is_stated or has_instances)
    ]
    spoilt = set(map(configuration, failed))
    kept = []
    without_result = []
    beside_failures = 0
    for trial, status, is_stated in judged:
        if status == "solved" and configuration(trial) in spoilt:
            beside_failures += 1
        elif status == UNFINISHED or (configuration(trial) in spoilt and not is_stated):
            without_result.append(trial)
        else:
            kept.append(trial)
            values = {**trial.others, **(trial.objectives if status == "solved" else {})}
            settings = {name: trial.options.get(name) for name in names}
            results.add(status, values, instance=trial.instance, options=settings)
    if not kept:
        states = _counts(trials)
        raise PerfkbError(f"no configuration has a result: the trials are {states}")
    if without_result:
        results.notes.append(_left_out(without_result, statuses))
    if beside_failures:
        results.notes.append(
            f"Left out {counted(beside_failures, 'finished trial')} too, "
            "since the same configuration failed in another."
        )
    results.notes += _fatal_settings(failed, kept)
    return results


def _status(
    trial: Trial, file: File, statuses: Mapping[str, str], needed: Collection[str]
) -> tuple[str, bool]:
    """The trial's status, and whether the user has stated it."""
    stated = file.request.statuses
    is_stated = trial.state.lower() in map(str.lower, stated)
    outcome = vocabulary.outcome_of(trial.state, stated) if is_stated else None
    status = outcome.status if outcome else statuses.get(trial.state.upper())
    if status is None:
        hint = f"Say what it means, as in --status '{trial.state}=crash'."
        raise PerfkbError(f"unknown state '{trial.state}'", place=trial.place, hint=hint)
    if status == "solved" and any(trial.objectives.get(name) is None for name in needed):
        status = "unknown"
    return status, is_stated


def _counts(trials: Iterable[Trial]) -> str:
    counts = Counter(trial.state for trial in trials).most_common()
    return ", ".join(f"{count:,} {state}" for state, count in counts)


def _left_out(trials: Sequence[Trial], statuses: Mapping[str, str]) -> str:
    """The example is a failure's state, if there is one."""
    meant = {trial.state: statuses.get(trial.state.upper(), UNFINISHED) for trial in trials}
    failures = [state for state, status in meant.items() if status not in ("solved", UNFINISHED)]
    unfinished = [state for state, status in meant.items() if status == UNFINISHED]
    examples = [f"{state}={meant[state]}" for state in failures]
    examples += [f"{state}=unknown" for state in unfinished]
    note = f"Left out {counted(len(trials), 'trial')} without a valid result: {_counts(trials)}."
    return f"{note} To keep those of a state, add --status {examples[0]}." if examples else note


def _fatal_settings(failed: Sequence[Trial], kept: Sequence[Trial]) -> list[str]:
    """No model can show these, since none of their trials is stored."""
    survivors = {setting for trial in kept for setting in trial.options.items()}
    counts = Counter(setting for trial in failed for setting in trial.options.items())
    fatal = [
        f"{name} = {spell_value(value)} ({count:,} times)"
        for (name, value), count in counts.most_common()
        if value is not None and count >= _SUSPICIOUS_TRIALS and (name, value) not in survivors
    ]
    return [f"These settings have only ever failed: {some(fatal)}."] if fatal else []


def _without_secrets(trials: Sequence[Trial], notes: list[str]) -> Sequence[Trial]:
    """Scripts often log all their arguments, and options are in every name and export."""
    texts = {
        (name, value)
        for trial in trials
        for name, value in (*trial.options.items(), *trial.others.items())
        if isinstance(value, str)
    }
    secrets = {name for name, value in texts if _is_secret(name, value)}
    if not secrets:
        return trials
    notes.append(f"Left out what may be a secret or a host's name: {some(sorted(secrets), 8)}.")
    return [
        trial._replace(
            options=without(trial.options, secrets), others=without(trial.others, secrets)
        )
        for trial in trials
    ]


def _is_secret(name: str, value: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    words = " ".join(re.findall(r"[^\W_]+", spaced.lower()))
    return bool(_SECRET_NAME.fullmatch(words) or _PASSWORD_IN_URL.search(value))


def without(values: Values, names: Collection[str]) -> Values:
    return {name: value for name, value in values.items() if name not in names}
