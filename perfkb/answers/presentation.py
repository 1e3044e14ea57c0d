"""How an answer is to be shown: the settings of `with`, and the display names of `show`."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypedDict, get_args

from perfkb.errors import PerfkbError, unknown

Range = tuple[float, float]
Curve = Literal["cactus", "cdf", "profile"]
OfRuns = Literal[Curve, "scatter", "box", "history", "front", "convergence", "ecdf"]
OfModels = Literal["terms", "ratios", "effects", "growth", "speedup", "fit"]
Kind = Literal[OfRuns, OfModels, "bars", "sizes", "ranks", "cd", "revisions", "heatmap"]
KINDS: tuple[Kind, ...] = get_args(Kind)
CURVES: tuple[Kind, ...] = get_args(Curve)
PICTURE_SUFFIXES = (".png", ".svg", ".pdf", ".html", ".tex")

COLUMN_WIDTH = 240.0
PAGE_WIDTH = 500.0
"""In points: a column of a usual two-column paper, and both together."""
_POINTS = {"pt": 1, "mm": 72 / 25.4, "cm": 72 / 2.54, "in": 72}
_SHORTEST, _LONGEST = 70, 5000
_MAX_DIGITS = 15
_EXPECTED = {
    "digits": f"a whole number from 0 to {_MAX_DIGITS}",
    "columns": "a list of names, such as [algorithm, score]",
    "label": "a text with only letters, digits and the signs - _ : .",
    "bare": "true or false",
    "log": "true or false",
}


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


class Presentation(NamedTuple):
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
    names: Mapping[str, str] = {}
    file: str | None = None

    def updated(self, settings: Mapping[str, Any]) -> "Presentation":
        """Apply the settings as users give them. One that is None stays as it was."""
        known = [*Settings.__annotations__, "chart"]
        if strangers := settings.keys() - known:
            raise unknown("setting", min(strangers), known)
        given = {name: _read(name, value) for name, value in settings.items() if value is not None}
        return self._replace(**given)

    def display_names(self, algorithms: Iterable[str]) -> list[str]:
        """Refuse names under which two of the algorithms could not be told apart."""
        owners: dict[str, str] = {}
        shown = []
        for name in algorithms:
            shown.append(self.names.get(name, name))
            other = owners.setdefault(shown[-1], name)
            if other != name:
                raise PerfkbError(f"'{other}' and '{name}' would both be shown as '{shown[-1]}'")
        return shown


PLAIN = Presentation()


def check_kind(kind: str | None) -> Kind | None:
    if kind is not None and kind not in KINDS:
        raise unknown("chart", kind, KINDS)
    return kind


def _read(name: str, value: Any) -> Any:
    match name, value:
        case "width" | "height", _:
            return _length(name, value)
        case "x" | "y", _:
            return _range(name, value)
        case "digits", _ if value in range(_MAX_DIGITS + 1) and not isinstance(value, bool):
            return int(value)
        case "columns", [*names] if all(isinstance(column, str) for column in names):
            return tuple(dict.fromkeys(names))
        case "label", str() if re.fullmatch(r"[-\w:.]+", value, re.ASCII):
            return value
        case ("bare" | "log", bool()) | ("caption" | "chart" | "mark", str()):
            return value
    raise PerfkbError(f"'{name}' must be {_EXPECTED.get(name, 'a text')}")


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
