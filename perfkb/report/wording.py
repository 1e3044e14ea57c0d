"""The words that charts and reports share: for lists, limits, changes and instances."""

import re
from collections import Counter
from collections.abc import Sequence, Sized

from perfkb.errors import some
from perfkb.questions.selection import Selection
from perfkb.report import style

MAX_ROWS = 1000
"""The limit of a report's tables, and of the algorithms that its reader can choose from."""
CONSTANT = "1"
"""The spelling of a model's constant term."""
_FINE_SHARE = 0.1
"""A smaller share gets a decimal."""
INSTANCE_LENGTH = 80
"""A name of this length takes only a few lines on a phone."""
_HASH, _SHORT_HASH = re.compile(r"[0-9a-f]{16,}"), re.compile(r"[0-9a-f]{8}")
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


def with_unit(measure: str, unit: str = "") -> str:
    """Times are stored in seconds, whatever `unit` their benchmark had."""
    unit = "s" if measure == "time" else unit
    return f"{measure} ({unit})" if unit else measure


def term_subject(term: str) -> str:
    return "all configurations" if term == CONSTANT else term


def percentage(share: float) -> str:
    """Return `46%` for a change by -0.46 of the value before."""
    size = abs(share)
    text = f"{size:,.0%}" if size >= _FINE_SHARE else f"{size:.1%}"
    if not round(size, 3):
        return "under 0.1%"
    return "over 99%" if -1 < share < 0 and text == "100%" else text


def other_names(selection: Selection, owner: str, wanted: Sequence[str]) -> dict[str, list[str]]:
    """Return the values of those attributes, for each instance or algorithm that has any."""
    texts: dict[str, list[str]] = {}
    for attribute in filter(selection.dataset.fields_of(owner).get, wanted):
        for name, value in selection.described(owner, attribute).items():
            if value:
                texts.setdefault(name, []).append(str(value))
    return texts


def plain_names(selection: Selection) -> dict[str, str]:
    """Return a name without a hash for each instance that has one.

    That is a file's name, or the name without asv's hash of the code. Namesakes stay apart.
    """
    known = other_names(selection, "instance", _FILE_ATTRIBUTES)
    plain = {name: texts[0] for name, texts in known.items() if _HASH.fullmatch(name)}
    marks = {name: name[:10] for name in plain}
    versions = Counter[str]()
    for name, (code,) in other_names(selection, "instance", ["code"]).items():
        if name.startswith(f"{code}/") and _SHORT_HASH.fullmatch(code):
            plain[name] = name.removeprefix(f"{code}/")
            versions[plain[name]] += 1
            marks[name] = f"variant {versions[plain[name]]}"
    counts = Counter(plain.values())
    return {
        name: f"{text} ({marks[name]})" if counts[text] > 1 else text
        for name, text in plain.items()
    }


def short_names(selection: Selection) -> dict[str, str]:
    """Return a label for each instance whose name has a hash, or is too long for a sentence."""
    plain, names = plain_names(selection), selection.described("instance")
    unwieldy = [name for name in names if name in plain or len(name) > INSTANCE_LENGTH]
    short = style.labels((plain.get(name, name) for name in unwieldy), INSTANCE_LENGTH)
    return dict(zip(unwieldy, short, strict=True))
