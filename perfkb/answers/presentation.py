"""How an answer is to be shown: the settings of `with`, and the display names of `show`."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypedDict

from perfkb.errors import PerfkbError, unknown

Range = tuple[float, float]

MOST_DIGITS = 15
COLUMN_WIDTH = 240.0
PAGE_WIDTH = 500.0
"""In points: a column of a usual two-column paper, and both together."""
_POINTS = {"pt": 1, "mm": 72 / 25.4, "cm": 72 / 2.54, "in": 72}
_SHORTEST = 70
_LONGEST = 5000


class Settings(TypedDict, total=False):
    """The settings of `with`, as keywords. A length is a text such as '8.5cm'."""

    digits: int | None
    columns: Sequence[str] | None
    bare: bool | None
    caption: str | None
    label: str | None
    width: Literal["column", "page"] | str | None
    height: str | None
    x: Range | str | None
    y: Range | str | None
    log: bool | None
    mark: str | None


@dataclass(frozen=True)
class Presentation:
    """Lengths are in points. `file` is that of `into`."""

    digits: int | None = None
    columns: tuple[str, ...] = ()
    bare: bool = False
    caption: str | None = None
    label: str | None = None
    width: float | None = None
    height: float | None = None
    chart: str | None = None
    x: Range | None = None
    y: Range | None = None
    log: bool | None = None
    mark: str | None = None
    names: Mapping[str, str] = field(default_factory=dict)
    file: str | None = None

    def updated(self, settings: Mapping[str, Any]) -> "Presentation":
        """With these settings, as users give them. One that is None stays as it was."""
        changes = {}
        for name, value in settings.items():
            if name not in _READERS:
                raise unknown("setting", name, _READERS)
            if value is not None:
                changes[name] = _READERS[name](name, value)
        return replace(self, **changes)

    def display_names(self, algorithms: Iterable[str]) -> list[str]:
        """Refuses names under which two of the algorithms could not be told apart."""
        owners: dict[str, str] = {}
        shown = []
        for name in algorithms:
            shown.append(self.names.get(name, name))
            other = owners.setdefault(shown[-1], name)
            if other != name:
                raise PerfkbError(f"'{other}' and '{name}' would both be shown as '{shown[-1]}'")
        return shown


def _digits(name: str, value: Any) -> int:
    if isinstance(value, bool) or value not in range(MOST_DIGITS + 1):
        raise PerfkbError(f"'{name}' must be a whole number from 0 to {MOST_DIGITS}")
    return int(value)


def _switch(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise PerfkbError(f"'{name}' must be true or false")
    return value


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise PerfkbError(f"'{name}' must be a text")
    return value


def _texts(name: str, value: Any) -> tuple[str, ...]:
    if not (isinstance(value, list | tuple) and all(isinstance(each, str) for each in value)):
        raise PerfkbError(f"'{name}' must be a list of names, such as [algorithm, score]")
    return tuple(dict.fromkeys(value))


def _label(name: str, value: Any) -> str:
    if not re.fullmatch(r"[-\w:.]+", _text(name, value), re.ASCII):
        raise PerfkbError(f"a '{name}' has only letters, digits and the signs - _ : .")
    return str(value)


def _length(name: str, value: Any) -> float:
    if value in ("column", "page"):
        return COLUMN_WIDTH if value == "column" else PAGE_WIDTH
    found = re.fullmatch(rf"([0-9]*\.?[0-9]+) ?({'|'.join(_POINTS)})", str(value))
    if not found:
        raise PerfkbError(
            f"'{name}' must be column, page, or a length such as '8.5cm'",
            hint=f"The units are {', '.join(_POINTS)}.",
        )
    points = float(found[1]) * _POINTS[found[2]]
    if not _SHORTEST <= points <= _LONGEST:
        raise PerfkbError(f"'{name}' must be from {_SHORTEST}pt to {_LONGEST}pt")
    return points


def _range(name: str, value: Any) -> Range:
    try:
        low, high = map(float, value.split(",") if isinstance(value, str) else value)
    except (TypeError, ValueError):
        low = high = math.nan
    if not -math.inf < low < high < math.inf:
        raise PerfkbError(f"the range of '{name}' must be two numbers, the lower one first")
    return low, high


_READERS: dict[str, Callable[[str, Any], Any]] = {
    "digits": _digits,
    "columns": _texts,
    "bare": _switch,
    "caption": _text,
    "label": _label,
    "width": _length,
    "height": _length,
    "chart": _text,
    "x": _range,
    "y": _range,
    "log": _switch,
    "mark": _text,
}
PLAIN = Presentation()
