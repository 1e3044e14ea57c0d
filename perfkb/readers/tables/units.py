"""Units of time and memory, in a cell or in a column's name."""

import re
from fractions import Fraction
from typing import NamedTuple


class Unit(NamedTuple):
    """`size` is in the `base` of its kind: s, bytes or %."""

    base: str
    size: Fraction


SECONDS, BYTES = Unit("s", Fraction(1)), Unit("bytes", Fraction(1))
_SPELLINGS = {
    Unit("s", Fraction(1, 10**9)): "ns nsec nanos nanoseconds",
    Unit("s", Fraction(1, 10**6)): "us \N{MICRO SIGN}s \N{GREEK SMALL LETTER MU}s usec micros microseconds",
    Unit("s", Fraction(1, 10**3)): "ms msec millis milliseconds",
    SECONDS: "s sec secs second seconds",
    Unit("s", Fraction(60)): "min mins minute minutes",
    Unit("s", Fraction(3600)): "h hr hrs hour hours",
    BYTES: "b byte bytes",
    **{Unit("bytes", Fraction(1000**n)): f"{prefix}b {prefix}bytes" for n, prefix in enumerate("kmgt", 1)},
    **{Unit("bytes", Fraction(1024**n)): f"{prefix}ib" for n, prefix in enumerate("kmgt", 1)},
    Unit("%", Fraction(1)): "%",
}
UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}

_BRACKETED = re.compile(r"(.*?)[ _]*[(\[](?:in )?([^()\[\]]+?)\.?[)\]]", re.DOTALL)
_APPENDED = re.compile(r"(.+?)(?:[ _]in[ _]| ?/ ?|, |[ _.-]|(?<=[a-z])(?=[A-Z]))([^\W\d_]+)", re.DOTALL)


def split_unit(name: str, bracketed: bool = False) -> tuple[str, str | None]:
    """A name such as `time (ms)` without its unit, and that unit. Unless `bracketed`, `time_ms` has one too."""
    found = _BRACKETED.fullmatch(name)
    if not found and not bracketed and not name.lower().endswith("min"):  # time_min is as likely the least time
        found = _APPENDED.fullmatch(name)
    return (found[1], found[2]) if found and found[1] and found[2].lower() in UNITS else (name, None)
