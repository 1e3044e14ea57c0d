"""A report's words: what its algorithms and instances are, and which way is better."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from perfkb.answers.cells import cell_text
from perfkb.errors import some
from perfkb.names import spell_name
from perfkb.questions.selection import Selection

_COUNT = re.compile(r"(?<![\w'\"])(\d[\d,]*) (algorithm|instance)(s?)\b")
_MEANS = ("minimize(", "maximize(")
_FINE_SHARE = 0.1
"""A smaller share gets a decimal."""


class Nouns(NamedTuple):
    """What the algorithms and the instances are called. The plural's `s` goes on the first word."""

    algorithm: str = "algorithm"
    instance: str = "instance"

    def put_into(self, caption: str) -> str:
        """Every count of algorithms or instances gets its noun. A lone workload is not told."""
        if self.instance == "workload":
            caption = re.sub(r", 1 instance(?=,)", "", caption)
        return _COUNT.sub(self._count, caption)

    def _count(self, found: re.Match[str]) -> str:
        number, kind, plural = found.groups()
        first, *rest = getattr(self, kind).split()
        return " ".join([number, first + plural, *rest])


def listed(items: Sequence[str], most: int = 3) -> str:
    """As in `a, b and c`, or `a, b, c and 4 more`."""
    if len(items) > most or len(items) < 2:
        return some(items, most)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def scored(selection: Selection, score: float) -> str:
    """As in `a par2 score of 12`, or `a mean accuracy of 0.9` where the score is just that."""
    compiled = selection.criterion
    criterion = compiled.criterion
    is_mean = criterion.name.startswith(_MEANS) and not any(compiled.quantifications[1:])
    kind = f"mean {criterion.measure}" if is_mean else f"{criterion.name} score"
    article = "an" if kind[0] in "aeiou" else "a"
    return f"{article} {kind} of {cell_text(score)}"


def better_way(rises: bool) -> str:
    return f"{'higher' if rises else 'lower'} is better"


def unknown_direction(measure: str) -> str:
    name = spell_name(measure)
    return (
        f"Nothing says whether lower or higher values of {measure} are better: "
        f"add `using minimize({name})` or `using maximize({name})`."
    )


def moved(share: float) -> str:
    """As in `46% lower`, for a change by that share of the value before."""
    size = abs(share)
    percentage = f"{size:,.0%}" if size >= _FINE_SHARE else f"{size:.1%}"
    if not round(size, 3):
        percentage = "under 0.1%"
    elif share < 0 and percentage == "100%" and size < 1:
        percentage = "over 99%"
    return f"{percentage} {'higher' if share > 0 else 'lower'}"
