"""What counting leaves: a diagram of products and choices, with one path for each configuration.

`low` and `high` bound a node's number of paths. Where they agree, numbering the paths lists the
configurations, and drawing numbers samples them uniformly.
"""

from dataclasses import dataclass
from typing import TypeAlias

from perfkb.expressions.domains import Runs, nth

Positions: TypeAlias = dict[str, int]
"""A configuration, or part of one, by the position of each value in its option's domain."""


@dataclass(frozen=True, eq=False, slots=True)
class Free:
    """An option that may stand at any of these positions."""

    name: str
    runs: Runs
    low: int
    high: int


@dataclass(frozen=True, eq=False, slots=True)
class Product:
    factors: tuple["Free | Choice", ...]
    low: int
    high: int


@dataclass(frozen=True, eq=False, slots=True)
class Choice:
    branches: tuple[Product, ...]
    low: int
    high: int


def every(diagram: Product, names: list[str]) -> list[Positions]:
    """Return all the configurations, sorted by these options."""
    found = (numbered(diagram, number) for number in range(diagram.low))
    return sorted(found, key=lambda positions: [positions[name] for name in names])


def numbered(diagram: Product, number: int) -> Positions:
    """Return the configuration with this number, from 0 to the count."""
    positions: Positions = {}
    waiting = [(diagram, number)]
    while waiting:
        product, number = waiting.pop()
        for factor in reversed(product.factors):
            number, rank = divmod(number, factor.low)
            if isinstance(factor, Free):
                positions[factor.name] = nth(factor.runs, rank)
                continue
            for branch in factor.branches:
                if rank < branch.low:
                    waiting.append((branch, rank))
                    break
                rank -= branch.low
    return positions
