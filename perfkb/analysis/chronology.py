"""Puts dates, versions and numbered names in the order of time, and tells when a list is not."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from itertools import pairwise
from typing import Any

from perfkb.names import HASH, natural

Value = float | str | None

_MAX_OUT_OF_ORDER = 0.3
"""Commits are often merged in another order than they were written, but not most of them."""
_OF_TIME = re.compile(r"date|time|when|epoch|version|revision|release|\bday\b", re.I)
_VERSION = re.compile(r"(\D*\d+(?:\.\d+)+)[-._]?(dev|pre|alpha|beta|rc|a|b)?(.*)", re.I | re.S)
_NUMBERED = re.compile(r"(\D*)\d+")
_RELEASE = "~"
"""Sorts after the words for a release's forerunners."""


def time_keys(values: Sequence[Value]) -> list[Any]:
    """Return keys that sort the values oldest first. None of them may be None."""
    return _moments(values) or [
        _key(value) if isinstance(value, str) else value for value in values
    ]


def _moments(values: Sequence[Value]) -> list[float]:
    """Return timestamps if all are dates as ISO 8601, git or mail headers write them."""
    moments = []
    for value in values:
        moment = _moment(value) if isinstance(value, str) else None
        if moment is None:
            return []
        moments.append(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    return moments


def _moment(text: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(re.sub(r" (?=[-+]\d{4}$)", "", text))
    with suppress(ValueError):
        return parsedate_to_datetime(text if ":" in text else f"{text} 00:00")
    return None


def _key(text: str) -> Any:
    found = _VERSION.fullmatch(text)
    if found is None:
        return natural(text)[0], _RELEASE, []
    return natural(found[1])[0], (found[2] or _RELEASE).lower(), natural(found[3])[0]


def oldest_first(values: Sequence[Value]) -> list[int]:
    """Return the values' positions. Equal ones keep their order, unless the newest come first."""
    keys = time_keys(values)
    places = range(len(keys))
    return sorted(
        reversed(places) if _share_backwards(keys) > 0.5 else places, key=keys.__getitem__
    )


def _share_backwards(keys: Sequence[Any]) -> float:
    moves = [later < earlier for earlier, later in pairwise(keys) if later != earlier]
    return sum(moves) / max(len(moves), 1)


def contradicts_order(name: str, values: Sequence[Value]) -> bool:
    """Return whether an attribute of this name tells the time, and mostly not in this order."""
    given = [value for value in values if value is not None]
    if not (_OF_TIME.search(name) or _moments(given)):
        return False
    return _share_backwards(time_keys(given)) > _MAX_OUT_OF_ORDER


def are_out_of_order(names: Sequence[str]) -> bool:
    """Return whether the names show that this is no order of time.

    Hashes then come sorted, and numbered names come backwards, or sorted as text: r1, r10, r2.
    """
    is_sorted_as_text = list(names) == sorted(names)
    if all(map(HASH.fullmatch, names)) and not all(map(str.isdigit, names)):
        return is_sorted_as_text
    stems = {found and found[1] for found in map(_NUMBERED.fullmatch, names)}
    are_numbered = len(stems) == 1 and None not in stems
    if not (are_numbered or all(map(_VERSION.fullmatch, names)) or _moments(names)):
        return False
    backwards = _share_backwards(time_keys(names))
    return backwards == 1 or (is_sorted_as_text and backwards > 0)
