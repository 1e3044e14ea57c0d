"""The words that charts and reports share: for lists, limits, changes and instances."""

import re
from collections import Counter
from collections.abc import Sequence, Sized

from perfkb.errors import some
from perfkb.questions.selection import Selection

MAX_ROWS = 1000
"""The limit of a report's tables, and of the algorithms that its reader can choose from."""
CONSTANT = "1"
"""The spelling of a model's constant term."""
_FINE_SHARE = 0.1
"""A smaller share gets a decimal."""
_HASH = re.compile(r"[0-9a-f]{16,}")
_FILE_ATTRIBUTES = ("filename", "file_name", "file", "path", "title")
"""What may name an instance better than its hash does, the likeliest first."""


def listed(items: Sequence[str], most: int = 3) -> str:
    """Return `a, b and c`, or `a, b, c and 4 more`."""
    if len(items) > most or len(items) < 2:
        return some(items, most)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def agreeing(items: Sized, singular: str, plural: str) -> str:
    return singular if len(items) == 1 else plural


def only_first(most: int, items: Sized, noun: str, which: str = "first") -> list[str]:
    """Return the note that a chart needs if it draws no more than so many of the items."""
    note = f"Only the {which} {most:,} of {len(items):,} {noun} are drawn."
    return [note] if len(items) > most else []


def with_unit(measure: str) -> str:
    return "time (s)" if measure == "time" else measure


def term_subject(term: str) -> str:
    return "all configurations" if term == CONSTANT else term


def moved(share: float) -> str:
    """Return `46% lower` for a change by -0.46 of the value before."""
    size = abs(share)
    percentage = f"{size:,.0%}" if size >= _FINE_SHARE else f"{size:.1%}"
    if not round(size, 3):
        percentage = "under 0.1%"
    elif share < 0 and percentage == "100%" and size < 1:
        percentage = "over 99%"
    return f"{percentage} {'higher' if share > 0 else 'lower'}"


def other_names(selection: Selection, owner: str, wanted: Sequence[str]) -> dict[str, list[str]]:
    """Return the values of those attributes, for each instance or algorithm that has any."""
    texts: dict[str, list[str]] = {}
    for attribute in filter(selection.dataset.fields_of(owner).get, wanted):
        for name, value in selection.described(owner, attribute).items():
            if value:
                texts.setdefault(name, []).append(str(value))
    return texts


def file_names(selection: Selection) -> dict[str, str]:
    """Return the file name of each instance whose name is a hash. Namesakes keep a short hash."""
    known = other_names(selection, "instance", _FILE_ATTRIBUTES)
    files = {name: texts[0] for name, texts in known.items() if _HASH.fullmatch(name)}
    counts = Counter(files.values())
    return {
        name: f"{file} ({name[:10]})" if counts[file] > 1 else file for name, file in files.items()
    }
