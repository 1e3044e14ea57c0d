"""Comparisons of algorithms with a baseline, and what every test says of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array, blocks
from perfkb.analysis.comparisons import ratio
from perfkb.questions.algorithms.observations import Repetitions
from perfkb.questions.clauses import AlgorithmSet
from perfkb.questions.stacks import Cells, Stack

_BLOCK_CELLS = 1 << 19


class Pairs:
    """Each array has a row for each comparison in each group, and a column for each instance.

    `signs` are 1 where the algorithm beats the baseline. It `is_reflexive` if they are the same.
    """

    def __init__(self, stack: Stack, mine: Array, theirs: Array, is_reflexive: bool) -> None:
        self.stack, self.is_reflexive = stack, is_reflexive
        self.mine, self.theirs = stack.at(mine), stack.at(np.broadcast_to(theirs, mine.shape))
        self.signs = _signs(stack, self.mine, self.theirs)
        scores = (stack.mean_scores(side.q, side.score) for side in (self.mine, self.theirs))
        self.scores = list(zip(*scores, strict=True))

    def runs(
        self, repetitions: list[list[Repetitions]]
    ) -> Iterator[tuple[Repetitions, Repetitions]]:
        """Yield the runs of both sides of each comparison, given those of each group."""
        sides = np.hstack([self.mine.algorithm, self.theirs.algorithm]).tolist()
        for row, (mine, theirs) in enumerate(sides):
            own = repetitions[row % len(repetitions)]
            yield own[mine], own[theirs]

    def rows(self, directions: Iterable[str]) -> list[dict[str, Any]]:
        """Return the columns that all tests have."""
        tallies = ((self.signs == sign).sum(axis=1).tolist() for sign in (1, 0, -1))
        return [
            {"ratio": ratio(*scores), "direction": way, "wins": wins, "ties": ties, "losses": lost}
            for scores, way, wins, ties, lost in zip(self.scores, directions, *tallies, strict=True)
        ]


class Tested(NamedTuple):
    """The `row` of a comparison, and what its test has `observed`."""

    row: dict[str, Any]
    observed: str


def tested(
    stack: Stack,
    sides: Sequence[list[str]],
    baseline: AlgorithmSet,
    test: Callable[[Pairs], Iterable[Tested]],
) -> list[list[Tested]]:
    """Return each group's comparisons of the `sides`. A side of several is their virtual best."""
    found: list[Tested] = []
    theirs = stack.virtual_best(baseline.names)
    is_reflexive = all(set(side) == set(baseline.names) for side in sides)
    for block in blocks(len(sides), len(theirs), _BLOCK_CELLS):
        mine = np.array([stack.virtual_best(side) for side in sides[block]])
        found += test(Pairs(stack, mine, theirs, is_reflexive))
    return [found[group :: len(stack.groups)] for group in range(len(stack.groups))]


def others(stack: Stack, baseline: AlgorithmSet) -> list[list[str]]:
    """Return each algorithm but the baseline, as a side."""
    return [[name] for name in stack.matrix.algorithms if [name] != baseline.names]


def _signs(stack: Stack, mine: Cells, theirs: Cells) -> Array:
    """The first of the keys that tells two cells apart decides."""
    signs = np.zeros(mine.q.shape, int)
    for first, second in zip(stack.sort_keys(mine), stack.sort_keys(theirs), strict=True):
        signs = np.where(signs, signs, (first > second).astype(int) - (first < second))
    if stack.whole.blended:  # repetitions that add up to the same are a tie
        signs[mine.q == theirs.q] = 0
    return signs
