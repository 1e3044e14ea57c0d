"""The answer of `explain`. People read its rows as sentences, and files of data keep columns."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.names import DOUBLED, OFF, SWITCHED, VERSUS

_PARTS = ("option", "change", "when")
_SIZES = ("ratio", "difference")
_TITLE = "effect"
_VERBS = {"better": "improves", "worse": "worsens"}
_LARGEST_PERCENTAGE = 2
"""A larger ratio, and a smaller one than its inverse, is told as a factor."""
_NUMBERED = re.compile(r"(?:^|(?<=\())([A-Za-z_]+)\d{1,15}(?: or \1\d{1,15}){2,}(?=$|\))")


@dataclass(frozen=True, repr=False, kw_only=True)
class Effects(Answer):
    measure: str

    def shown_cells(self) -> dict[str, list[Any]]:
        """The sentences stand in the place of their parts, unless a part has been left out."""
        cells = super().shown_cells()
        if not (cells.keys() >= set(_PARTS) and cells.keys() & set(_SIZES)):
            return cells
        worded = {}
        for name in cells:
            if name == _PARTS[0]:
                worded[_TITLE] = [sentence(row, self.measure) for row in self.rows]
            elif name not in (*_PARTS, "direction"):
                worded[f"by {name}" if name == _TITLE else name] = cells[name]
        return worded

    def _of_groups(self, groups: Mapping[Any, Answer], **parts: Any) -> Answer:
        return Effects(groups=groups, measure=self.measure, **parts)


def sentence(row: Mapping[str, Any], measure: str) -> str:
    """Put a row in words, without a full stop."""
    ratio = row.get("ratio")
    if ratio is None:
        rises, amount = row["difference"] > 0, _two_digits(abs(row["difference"]))
    else:
        rises, amount = ratio > 1, _by_ratio(ratio)
    verb = _VERBS.get(row.get("direction", ""), "raises" if rises else "lowers")
    subject = subject_of(row["option"], row["change"])
    return f"{subject} {verb} {measure} by {amount}{_clause(row['when'])}"


def subject_of(option: str, change: str) -> str:
    if change == SWITCHED:
        return option
    if change == DOUBLED:
        return f"doubling {option}"
    if change.startswith(f"{OFF} to "):
        return f"{option} (with {change.removeprefix(f'{OFF} to ')})"
    # The members of a group of columns name it themselves.
    if VERSUS in option or f" to {option}" in change:
        return f"going from {change}"
    return f"{option} from {change}"


def _by_ratio(ratio: float) -> str:
    if (factor := max(ratio, 1 / ratio)) > _LARGEST_PERCENTAGE:
        return f"a factor of {_two_digits(factor)}"
    return f"{_two_digits(100 * abs(ratio - 1))}%"


def _clause(when: str | None) -> str:
    if not when:
        return ""
    alternatives = when.split(" or ")
    are_negations = all(part.startswith("not ") and " and " not in part for part in alternatives)
    if are_negations and not set(when) & set("\"'"):
        return ", unless " + " and ".join(part.removeprefix("not ") for part in alternatives)
    return f", when {_NUMBERED.sub(_shortened, when)}"


def _shortened(names: re.Match[str]) -> str:
    """Put `a_4 or a_5 or a_6` as `one of a_4 to a_6`."""
    stem = names[1]
    numbers = [int(name.removeprefix(stem)) for name in names[0].split(" or ")]
    if numbers != list(range(numbers[0], numbers[0] + len(numbers))):
        return names[0]
    return f"one of {stem}{numbers[0]} to {stem}{numbers[-1]}"


def _two_digits(number: float) -> str:
    rounded = float(f"{number:.2g}")
    return f"{rounded:,.0f}" if 10 <= rounded < 1e9 else f"{rounded:g}"
