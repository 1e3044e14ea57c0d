"""How large a space and a sample may be."""

import itertools
import re
from collections.abc import Iterable
from decimal import Decimal

from perfkb.errors import PerfkbError
from perfkb.spaces.space import Space

MAX_CONFIGURATIONS = 100_000
MAX_CELLS = 10_000_000
MAX_SIZES = {
    "options": 10_000,
    "constraints": 50_000,
    "listed values": 100_000,
    "words and signs in its conditions": 400_000,
    # Python prints and reads no whole number of more than 4,300 digits.
    "digits in its number of settings": 4_000,
}
_LARGEST_IN_FULL = 10**40
_WORD = re.compile(r""" "[^"]*" | '[^']*' | [\w.]+ | [<>=!-]{1,2} | \S """, re.VERBOSE)


def refuse_oversized(what: str, size: int) -> None:
    if size > MAX_SIZES[what]:
        raise PerfkbError(f"the space has more than {MAX_SIZES[what]:,} {what}, which is the limit")


def refuse_long(conditions: Iterable[str]) -> None:
    """Parsing takes time by the word, however long the names are."""
    what = "words and signs in its conditions"
    words = (word for text in conditions for word in _WORD.finditer(text))
    refuse_oversized(what, sum(1 for _ in itertools.islice(words, MAX_SIZES[what] + 1)))


def largest_sample(space: Space) -> int:
    return min(MAX_CONFIGURATIONS, MAX_CELLS // max(1, len(space.options)))


def refuse_too_many(space: Space, size: int, what: str, hint: str, qualifier: str = "") -> None:
    limit = largest_sample(space)
    if size > limit:
        message = f"{what} would have {qualifier}{spell_count(size)} configurations"
        raise PerfkbError(f"{message}; the limit for this space is {limit:,}", hint=hint)


def spell_count(count: int) -> str:
    return f"{count:,}" if count < _LARGEST_IN_FULL else f"{Decimal(count):.3e}"
