"""Units of time, memory and rates, in a cell or in a column's name."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple


class Unit(NamedTuple):
    """`size` is in the `base` of its kind: s, bytes, %, or a rate such as bytes/s."""

    base: str
    size: Fraction


SECONDS, BYTES = Unit("s", Fraction(1)), Unit("bytes", Fraction(1))
PER_SECOND = "1/s"
_SECOND = "sec|secs|seconds?|sekunden?|sekundy|segundos?|secondes|secondi"
_SPELLINGS = {
    Unit("s", Fraction(1, 10**9)): f"ns|nsec|nanos?|nano({_SECOND})|нс|纳秒",
    Unit("s", Fraction(1, 10**6)): f"[u\xb5\u03bc]s|usecs?|micros?|mi[ck]ro({_SECOND})|мкс|微秒",
    Unit("s", Fraction(1, 10**3)): f"ms|msecs?|millis?|mill?i({_SECOND})|мс|毫秒|ミリ秒",
    SECONDS: f"s|{_SECOND}|\u0441|сек|секунды?|秒",
    Unit("s", Fraction(60)): "mins?|minutes?|minuten|minutos|minuti|мин|минуты?|分钟",
    Unit("s", Fraction(3600)): "h|hrs?|hours?|stunden|horas|heures|小时",
    BYTES: "b|bytes?",
    Unit("%", Fraction(1)): "%",
}
for _power, _prefix in enumerate("kmgt", 1):
    _SPELLINGS[Unit("bytes", Fraction(1000**_power))] = f"{_prefix}b|{_prefix}bytes"
    _SPELLINGS[Unit("bytes", Fraction(1024**_power))] = f"{_prefix}ib"
_OPERATIONS = ("op", "ops", "iter", "it", "call", "calls", "req")

_BRACKETED = re.compile(r"(.*?)[ _]*[(\[\uff08](?:in )?([^()\[\]]+?)\.?[)\]\uff09]", re.DOTALL)
_APPENDED = re.compile(
    r"(.+?)(?:[ _](?:in|en|em)[ _]| ?/ ?|, |[ _.-]|(?<=[a-z])(?=[A-Z]))([^\W\d_]+)", re.DOTALL
)


@lru_cache(2**12)
def _spelled(word: str) -> Unit | None:
    return next((unit for unit, words in _SPELLINGS.items() if re.fullmatch(words, word)), None)


def unit_of(word: str | None) -> Unit | None:
    """A time per operation is a time."""
    above, slash, below = (word or "").lower().partition("/")
    if not slash or below in _OPERATIONS:
        return _spelled(above)
    amount, period = _spelled(above), _spelled(below)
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
    """A name such as `time (ms)` without its unit, and that unit.

    Unless `bracketed`, `time_ms` has one too.
    """
    found = _BRACKETED.fullmatch(name)
    may_be_least = name.lower().endswith("min")  # as in time_min
    if not found and not bracketed and not may_be_least:
        found = _APPENDED.fullmatch(name)
    return (found[1], found[2]) if found and found[1] and unit_of(found[2]) else (name, None)
