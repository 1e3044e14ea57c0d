"""What a tuner's options hold: switches, and the choice `None`, which is not the same as unset."""

import itertools
from collections.abc import Mapping, Sequence

from perfkb.readers.trials import Trial
from perfkb.store.matching import NONE
from perfkb.store.records import Value

_SWITCHES = {"true": 1.0, "false": 0.0}
_MIN_TRIALS_A_VALUE = 2
"""Numbers that recur less often than this are drawn from a range, not from a list of choices."""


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
