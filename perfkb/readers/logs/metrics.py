"""`--metric NAME=REGEX`, for the logs that are imported and the output that is measured."""

import math
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from perfkb.errors import PerfkbError, at_place
from perfkb.readers.tables.cells.units import Unit, split_unit, unit_of

_WITH_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_OTHER_MARKS = str.maketrans(",.", ".,")


class Metric(NamedTuple):
    """What to find in a log. `label` is the name as given, with the program's unit."""

    label: str
    expression: re.Pattern[str]
    unit: Unit | None

    def last_in(self, text: str) -> str | None:
        matches = self.expression.findall(text)
        return matches[-1].strip() if matches else None

    def number(self, found: str | None, decimal: str | None = None) -> float | None:
        """Parse a match, into seconds or bytes if it has a unit. Commas may part thousands."""
        found = (found or "").translate(_OTHER_MARKS if decimal == "," else {})
        if _WITH_THOUSANDS.fullmatch(found):
            found = found.replace(",", "")
        try:
            number = float(found)
        except ValueError:
            return None
        if self.unit:
            number = number * self.unit.size.numerator / self.unit.size.denominator
        return number if math.isfinite(number) else None


def parse_metrics(texts: Iterable[str], taken: Collection[str]) -> dict[str, Metric]:
    """Return the metrics by their names, none of which may be `taken`."""
    metrics: dict[str, Metric] = {}
    for text in texts:
        with at_place(f"--metric {text}"):
            name, metric = _parsed(text)
            if name in taken or name in metrics:
                hint = "Choose another name."
                raise PerfkbError(f"a run already has a column called '{name}'", hint=hint)
        metrics[name] = metric
    return metrics


def _parsed(text: str) -> tuple[str, Metric]:
    label, _, source = text.partition("=")
    name, unit = split_unit(label, bracketed=True)
    if not re.fullmatch(r"\w[\w.-]*", name) or not source:
        hint = r"For example: --metric 'size=size: (\d+)', or 'setup (ms)=setup (\d+)'"
        raise PerfkbError("a metric is NAME=REGEX", hint=hint)
    try:
        expression = re.compile(source, re.MULTILINE)
    except (re.error, OverflowError, RecursionError) as error:
        raise PerfkbError(f"this is no regular expression: {error}") from None
    if expression.groups > 1:
        hint = "Write the other groups as (?:...)."
        raise PerfkbError("only the number may be in a group", hint=hint)
    return name, Metric(label, expression, unit_of(unit))
