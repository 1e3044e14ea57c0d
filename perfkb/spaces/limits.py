"""How large a sample may be."""

from decimal import Decimal

from perfkb.errors import PerfkbError
from perfkb.spaces.space import Space

MAX_CONFIGURATIONS = 100_000
MAX_CELLS = 10_000_000


def largest_sample(space: Space) -> int:
    return min(MAX_CONFIGURATIONS, MAX_CELLS // max(1, len(space.options)))


def refuse_too_many(space: Space, size: int, what: str, hint: str, qualifier: str = "") -> None:
    if size > largest_sample(space):
        message = f"{what} would have {qualifier}{spell_count(size)} configurations"
        raise PerfkbError(f"{message}; the limit for this space is {largest_sample(space):,}", hint=hint)


def spell_count(count: int) -> str:
    return f"{count:,}" if count < 10**40 else f"{Decimal(count):.3e}"
