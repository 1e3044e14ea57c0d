"""Units of time, memory and rates, in a cell or in a column's name."""

import re
from fractions import Fraction
from typing import NamedTuple


class Unit(NamedTuple):
    """`size` is in the `base` of its kind: s, bytes, %, or a rate such as bytes/s."""

    base: str
    size: Fraction


SECONDS, BYTES = Unit("s", Fraction(1)), Unit("bytes", Fraction(1))
PER_SECOND = "1/s"
_SPELLINGS = {
    Unit("s", Fraction(1, 10**9)): "ns nsec nano nanos nanosec nanosecond nanoseconds",
    Unit(
        "s", Fraction(1, 10**6)
    ): "us \xb5s \u03bcs usec usecs micro micros microsec microsecond microseconds",
    Unit("s", Fraction(1, 10**3)): "ms msec msecs milli millis millisec millisecond milliseconds",
    SECONDS: "s sec secs second seconds",
    Unit("s", Fraction(60)): "min mins minute minutes",
    Unit("s", Fraction(3600)): "h hr hrs hour hours",
    BYTES: "b byte bytes",
    **{
        Unit("bytes", Fraction(1000**n)): f"{prefix}b {prefix}bytes"
        for n, prefix in enumerate("kmgt", 1)
    },
    **{Unit("bytes", Fraction(1024**n)): f"{prefix}ib" for n, prefix in enumerate("kmgt", 1)},
    Unit("%", Fraction(1)): "%",
}
_UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
_OPERATIONS = ("op", "ops", "iter", "it", "call", "calls", "req")

_BRACKETED = re.compile(r"(.*?)[ _]*[(\[](?:in )?([^()\[\]]+?)\.?[)\]]", re.DOTALL)
_APPENDED = re.compile(
    r"(.+?)(?:[ _]in[ _]| ?/ ?|, |[ _.-]|(?<=[a-z])(?=[A-Z]))([^\W\d_]+)", re.DOTALL
)


def unit_of(word: str | None) -> Unit | None:
    """A time per operation is a time."""
    above, slash, below = (word or "").lower().partition("/")
    if not slash or below in _OPERATIONS:
        return _UNITS.get(above)
    amount, period = _UNITS.get(above), _UNITS.get(below)
    if period is None or period.base != "s":
        return None
    if above in _OPERATIONS:
        return Unit(PER_SECOND, 1 / period.size)
    return Unit(f"{amount.base}/s", amount.size / period.size) if amount else None


def spelled_base(base: str) -> str:
    return "seconds" if base == SECONDS.base else base


def is_time_unit(word: str | None) -> bool:
    unit = unit_of(word)
    return unit is not None and unit.base == "s"


def bracketed_unit(name: str) -> str | None:
    return split_unit(name, bracketed=True)[1]


def split_unit(name: str, bracketed: bool = False) -> tuple[str, str | None]:
    """A name such as `time (ms)` without its unit, and that unit. Unless `bracketed`, `time_ms` has one too."""
    found = _BRACKETED.fullmatch(name)
    if (
        not found and not bracketed and not name.lower().endswith("min")
    ):  # time_min is as likely the least time
        found = _APPENDED.fullmatch(name)
    return (found[1], found[2]) if found and found[1] and unit_of(found[2]) else (name, None)
