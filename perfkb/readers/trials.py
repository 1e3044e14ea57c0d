"""What tuners have in common: trials as configurations, their options, and those that failed."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from perfkb.errors import PerfkbError, counted, some
from perfkb.names import spell_value
from perfkb.readers import vocabulary
from perfkb.readers.interface import File, Results, Values
from perfkb.readers.parameters import roles_of
from perfkb.store.matching import NONE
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
_SWITCHES = {"true": 1.0, "false": 0.0}
_MIN_TRIALS_A_VALUE = 2
"""Numbers that recur less often than this are drawn from a range, not from a list of choices."""


class Trial(NamedTuple):
    """A tuner's run. `state` is the tuner's own word, and `objectives` count once it finished."""

    state: str
    options: dict[str, Value]
    objectives: Values
    others: Values
    place: str
    instance: str | None = None


def add_trials(
    results: Results,
    file: File,
    trials: Iterable[Trial],
    statuses: Mapping[str, str],
    needed: Collection[str],
) -> Results:
    """Add the trials that have a result: all `needed` objectives, or those that the criterion uses.

    `statuses` says what the tuner's states mean. A configuration that failed has no score, so by
    default it is left out whole, lest its good trials flatter it. Among several instances failures
    are kept, as in any table of runs.
    """
    survey = _Survey(trials)
    if survey.secrets:
        secrets = some(sorted(survey.secrets), 8)
        results.notes.append(f"Left out what may be a secret or a host's name: {secrets}.")
    needed = survey.objectives & file.request.judged or needed
    names = [name for name in survey.options if name not in survey.secrets]
    if not names:
        raise PerfkbError("no trial has a parameter")
    roles = roles_of(names, file.request)
    options = [name for name in names if roles.get(name, "option") in ("option", "algorithm")]

    def configuration(trial: Trial) -> tuple[Value, ...]:
        return tuple(map(trial.options.get, options))

    failed = []
    if "instance" not in roles.values() and len(survey.instances) == 1:
        for trial in trials:
            status, is_stated = _status(trial, file, statuses, needed)
            if status not in ("solved", UNFINISHED) and not is_stated:
                failed.append(trial)
    spoilt = set(map(configuration, failed))
    without_result: Counter[str] = Counter()
    beside_failures = 0
    for trial in trials:
        status, is_stated = _status(trial, file, statuses, needed)
        if status == "solved" and configuration(trial) in spoilt:
            beside_failures += 1
        elif status == UNFINISHED or (configuration(trial) in spoilt and not is_stated):
            without_result[trial.state] += 1
        else:
            values = {
                key: value for key, value in trial.others.items() if key not in survey.secrets
            }
            values |= trial.objectives if status == "solved" else {}
            settings = {name: trial.options.get(name) for name in names}
            results.add(status, values, instance=trial.instance, options=settings)
    if not results.runs:
        raise PerfkbError(f"no configuration has a result: the trials are {_listed(survey.states)}")
    if without_result:
        results.notes.append(_left_out(without_result, statuses))
    if beside_failures:
        results.notes.append(
            f"Left out {counted(beside_failures, 'finished trial')} too, "
            "since the same configuration failed in another."
        )
    results.notes += _fatal_settings(failed, names, results)
    return results


class _Survey:
    """The names, instances and states that occur among the trials, and the `secrets`."""

    def __init__(self, trials: Iterable[Trial]) -> None:
        self.options: dict[str, Value] = {}
        self.objectives: set[str] = set()
        self.instances: set[str | None] = set()
        self.states: Counter[str] = Counter()
        values: set[tuple[str, Value]] = set()
        for trial in trials:
            self.options |= trial.options
            self.objectives.update(trial.objectives)
            self.instances.add(trial.instance)
            self.states[trial.state] += 1
            values.update(trial.options.items())
            values.update(item for item in trial.others.items() if isinstance(item[1], str))
        # Scripts often log all their arguments, and options are in every name and export.
        self.secrets = {name for name, value in values if _is_secret(name, value)}


def _status(
    trial: Trial, file: File, statuses: Mapping[str, str], needed: Collection[str]
) -> tuple[str, bool]:
    """Return the trial's status, and whether the user has stated it."""
    stated = file.request.statuses
    is_stated = bool(stated) and trial.state.lower() in map(str.lower, stated)
    outcome = vocabulary.outcome_of(trial.state, stated) if is_stated else None
    status = outcome.status if outcome else statuses.get(trial.state.upper())
    if status is None:
        hint = f"Say what it means, as in --status '{trial.state}=crash'."
        raise PerfkbError(f"unknown state '{trial.state}'", place=trial.place, hint=hint)
    if status == "solved" and any(trial.objectives.get(name) is None for name in needed):
        status = "unknown"
    return status, is_stated


def _listed(states: Counter[str]) -> str:
    return ", ".join(f"{count:,} {state}" for state, count in states.most_common())


def _left_out(states: Counter[str], statuses: Mapping[str, str]) -> str:
    """Say how to keep the trials that were left out. A failure makes the best example."""
    meant = {state: statuses.get(state.upper(), UNFINISHED) for state in states}
    failures = [state for state, status in meant.items() if status not in ("solved", UNFINISHED)]
    examples = [f"{state}={meant[state]}" for state in failures]
    examples += [f"{state}=unknown" for state, status in meant.items() if status == UNFINISHED]
    note = f"Left out {counted(states.total(), 'trial')} without a valid result: {_listed(states)}."
    return f"{note} To keep those of a state, add --status {examples[0]}." if examples else note


def _fatal_settings(failed: Sequence[Trial], names: Sequence[str], results: Results) -> list[str]:
    """Name the settings that always failed, which no model can show."""
    survivors = {setting for case in results.cases for setting in case.options.items()}
    counts = Counter((name, trial.options.get(name)) for trial in failed for name in names)
    fatal = [
        f"{name} = {spell_value(value)} ({count:,} times)"
        for (name, value), count in counts.most_common()
        if value is not None and count >= _SUSPICIOUS_TRIALS and (name, value) not in survivors
    ]
    return [f"These settings have only ever failed: {some(fatal)}."] if fatal else []


def _is_secret(name: str, value: Value) -> bool:
    if not isinstance(value, str):
        return False
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    words = " ".join(re.findall(r"[^\W_]+", spaced.lower()))
    return bool(_SECRET_NAME.fullmatch(words) or _PASSWORD_IN_URL.search(value))


def convert_switches(trials: Sequence[Trial]) -> None:
    """Make a switch of each option that holds only the words `True` and `False`."""
    for name in {name for trial in trials for name in trial.options}:
        having = [trial.options for trial in trials if trial.options.get(name) is not None]
        if all(str(options[name]).lower() in _SWITCHES for options in having):
            for options in having:
                options[name] = _SWITCHES[str(options[name]).lower()]


def fill_in_none(trials: Sequence[Trial], finished: Sequence[Trial]) -> None:
    """Give the choice `None` to each empty option that no other option decides.

    Only `finished` trials are evidence, since another may have stopped before it set an option.
    """
    names = dict.fromkeys(name for trial in finished for name in trial.options)
    columns = {name: [trial.options.get(name) for trial in finished] for name in names}
    for name in names:
        if _has_the_choice_none(name, columns):
            for trial in trials:
                if trial.options.get(name) is None:
                    trial.options[name] = NONE


def _has_the_choice_none(name: str, columns: Mapping[str, Sequence[Value]]) -> bool:
    is_set = [value is not None for value in columns[name]]
    given = [value for value in columns[name] if value is not None]
    if all(is_set) or not given or _is_continuous(given):
        return False
    # An option that is empty in the same trials may just as well follow from this one.
    others = (other for other in columns.values() if [v is not None for v in other] != is_set)
    return not any(_decides(other, is_set) for other in others)


def _is_continuous(values: Sequence[Value]) -> bool:
    has_fractions = any(isinstance(value, float) and not value.is_integer() for value in values)
    return has_fractions and not _recur(values)


def _recur(values: Sequence[Value]) -> bool:
    return len(set(values)) * _MIN_TRIALS_A_VALUE <= len(values)


def _decides(values: Sequence[Value], is_set: Sequence[bool]) -> bool:
    """Tell whether an option's values say where another is set, by choice or by a threshold."""
    outcomes = set(zip(values, is_set, strict=True))
    if len(outcomes) > len(set(values)):
        return False
    numbers = sorted((value, known) for value, known in outcomes if isinstance(value, float))
    if not numbers or _recur([value for value in values if value is not None]):
        return True
    stretches = itertools.groupby(known for _, known in numbers)
    return len(list(stretches)) <= 2
