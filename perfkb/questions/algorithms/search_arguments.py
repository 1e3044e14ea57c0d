"""The arguments that the searches for portfolios, schedules and selectors share."""

import math

from perfkb.errors import PerfkbError
from perfkb.names import spell_number

BUDGET = 10.0
"""The nominal seconds that a search may take by default."""


def checked_size(k: float) -> int:
    if not (k >= 1 and float(k).is_integer()):
        raise PerfkbError(f"'k' must be a whole number above 0, not {spell_number(k)}")
    return int(k)


def checked_budget(seconds: float) -> float:
    if not 0 < seconds < math.inf:
        raise PerfkbError("'budget' must be a number of seconds above 0")
    return seconds


def unproven(budget: float) -> str:
    return (
        f"The search used up `budget = {spell_number(budget)}`: "
        "this is the best it found, and none is beyond `bound`."
    )


def checked_switch(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise PerfkbError(f"'{name}' must be true or false")
    return value
