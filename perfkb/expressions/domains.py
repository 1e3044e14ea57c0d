"""The finite domains of names, which may be far too large to list."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias

Value: TypeAlias = int | float | str | None
Exact: TypeAlias = int | Fraction
Runs: TypeAlias = tuple[int, ...]
"""Positions in a domain, as the borders of half-open intervals: (0, 2, 5, 6) holds 0, 1 and 5."""


def exact(number: float | Exact) -> Exact:
    """The number as it was written: 0.1 is a tenth."""
    if isinstance(number, int):
        return int(number)
    fraction = Fraction(repr(float(number))) if isinstance(number, float) else number
    return fraction.numerator if fraction.denominator == 1 else fraction


def inexact(number: Exact) -> int | float:
    return number.numerator if number.denominator == 1 else float(number)


@dataclass(frozen=True)
class Steps(Sequence[Any]):
    """Evenly spaced numbers. Ask for `size`, since `len` fails past 2^63."""

    first: Exact
    step: Exact
    size: int

    def __len__(self) -> int:
        return self.size

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[int | float]:
        return (self[position] for position in range(self.size))

    def __getitem__(self, position: Any) -> Any:
        chosen = range(self.size)[position]
        if isinstance(chosen, range):
            return tuple(self[at] for at in chosen)
        return inexact(self.first + chosen * self.step)


@dataclass(frozen=True)
class Domain:
    """Numbers in ascending order, or texts. If the name `may_be_absent`, None comes last."""

    values: Sequence[Any]
    may_be_absent: bool = False

    @cached_property
    def size(self) -> int:
        return self.values.size if isinstance(self.values, Steps) else len(self.values)

    @cached_property
    def positions(self) -> int:
        return self.size + self.may_be_absent

    @cached_property
    def _position(self) -> dict[Value, int]:
        return {value: position for position, value in enumerate(self.values)}

    def at(self, position: int) -> Any:
        return self.values[position] if position < self.size else None

    def position(self, value: Value) -> int | None:
        """Where the value stands, or None if the name never takes it."""
        if value is None:
            return self.size if self.may_be_absent else None
        if not isinstance(self.values, Steps):
            return self._position.get(value)
        if isinstance(value, str) or value - value != 0:  # infinite or NaN
            return None
        position = round(Fraction(exact(value) - self.values.first) / self.values.step)
        # A stored value is a double, which rounds whole numbers past 2^53.
        position = max(0, min(position, self.size - 1))
        return position if float(self.values[position]) == float(value) else None


def joined(runs: Iterable[tuple[int, int]]) -> Runs:
    """Ascending, disjoint runs as one set."""
    borders: list[int] = []
    for start, stop in runs:
        if borders and borders[-1] == start:
            borders[-1] = stop
        elif start < stop:
            borders += [start, stop]
    return tuple(borders)


def pairs(runs: Runs) -> Iterator[tuple[int, int]]:
    return zip(runs[::2], runs[1::2], strict=True)


def complement(runs: Runs, positions: int) -> Runs:
    return joined(pairs((0, *runs, positions)))


def holds(runs: Runs, position: int) -> bool:
    return bisect_right(runs, position) % 2 == 1


def size_of(runs: Runs) -> int:
    return sum(runs[1::2]) - sum(runs[::2])


def nth(runs: Runs, rank: int) -> int:
    for start, stop in pairs(runs):
        if rank < stop - start:
            return start + rank
        rank -= stop - start
    raise IndexError(rank)


def nearest(runs: Runs, position: int) -> int:
    if holds(runs, position):
        return position
    after = bisect_left(runs, position + 1)
    candidates = []
    if after > 0:
        candidates.append(runs[after - 1] - 1)
    if after < len(runs):
        candidates.append(runs[after])
    return min(candidates, key=lambda candidate: abs(candidate - position))
