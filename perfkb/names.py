"""How names and values are ordered and spelled."""

import re
import unicodedata
from collections.abc import Collection
from typing import overload

from perfkb.errors import unknown

HASH = re.compile(r"[0-9a-f]{7,}")
VERSIONS = ("revision", "version")
"""Attributes that are always text, and sort naturally."""
SETTINGS = ("machine", "host", "environment")
"""Attributes that say where a commit was measured. Runs that differ in one are never pooled."""
SWITCHED = "off to on"
DOUBLED = "doubled"
"""What `explain` calls these changes of an option."""
VERSUS = " vs "
"""Joins the members of a one-hot group that has no name of its own."""
OFF = "(off)"
"""The value of a group whose parent is off."""
EXACT_DIGITS = 15
"""A double holds any number of so many digits. Further ones may be rounding."""

_RESERVED = {"not", "true", "false", "null", "let", "assert"}
_LARGEST_WRITTEN_WHOLE = 1e15


def natural(text: str) -> tuple[list[tuple[str, int, str]], str]:
    """A sort key that puts 9.6.0 before 10.0."""
    parts = re.findall(r"([^0-9]*)0*([0-9]*)", text)
    return [(word, len(digits), digits) for word, digits in parts], text


def named_by(kind: str, name: str, known: Collection[str]) -> str:
    """Return the known name that is this one, or a longer or shorter form of the same hash."""
    if name in known:
        return name
    hashes = [own for own in known if HASH.fullmatch(own)] if HASH.fullmatch(name) else []
    matches = [own for own in hashes if own.startswith(name) or name.startswith(own)]
    if len(matches) != 1:
        raise unknown(kind, name, known)
    return matches[0]


def abbreviated(text: str) -> str:
    """Return the text with ten characters of each full hash of a commit."""
    return re.sub(r"\b([0-9a-f]{10})[0-9a-f]{30}\b", r"\1", text)


def folded(text: str) -> str:
    """Return the name without differences of case, spacing and a closing period."""
    return " ".join(unicodedata.normalize("NFKC", text).lower().split()).removesuffix(".")


def common_prefix(texts: Collection[str]) -> str:
    """The start that all share, which is the one that the first and the last in order share."""
    first, last = min(texts, default=""), max(texts, default="")
    differing = (at for at, pair in enumerate(zip(first, last, strict=False)) if pair[0] != pair[1])
    return first[: next(differing, len(first))]


def spell_number(number: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(number) + 0.0).removesuffix(".0")


def spell_name(name: str) -> str:
    """A name as the language reads it."""
    plain = re.fullmatch(r"[^\W\d]\w*", name) and name.lower() not in _RESERVED
    return name if plain else '"' + name.replace('"', '""') + '"'


def spell_value(value: float | str | None) -> str:
    """A value as the language reads it."""
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    if isinstance(value, bool):
        return str(value).lower()
    return "null" if value is None else spell_number(value)


@overload
def plain(value: float | None) -> float | None: ...
@overload
def plain(value: float | str | None) -> float | str | None: ...
def plain(value: float | str | None) -> float | str | None:
    """An attribute's or option's value as people write it: 4, not 4.0."""
    if isinstance(value, float) and value.is_integer() and abs(value) < _LARGEST_WRITTEN_WHOLE:
        return int(value)
    return value
