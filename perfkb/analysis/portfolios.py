"""The k algorithms whose virtual best is highest, by branch and bound.

This is the p-median problem, bounded by Lagrangian relaxation. Give each instance a price. No
portfolio is worth more than the sum of the prices plus the k largest surpluses, where an
algorithm's surplus is what it gains above the prices. With the chosen algorithms' own gains as
prices that is the submodular bound; subgradient steps tighten it towards the linear relaxation.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import CACHED_CELLS, Array, blocks, first_best
from perfkb.analysis.budget import Budget
from perfkb.expressions.rounding import TIE

_STEPS_AT_ROOT = 150
_STEPS = 12
"""Subgradient steps at the root, and at any other node, which starts from its parent's prices."""
_SLOWING = 0.9
"""The step length shrinks by this factor whenever the bound does not fall."""
_MOMENTUM = 0.6
_ALMOST_ONE = 0.999
"""Where all gains are whole, a better portfolio is better by 1, less some room for rounding."""


class Portfolio(NamedTuple):
    """No portfolio of this size has a mean quantification more than `slack` higher."""

    members: list[int]
    slack: float

    @property
    def proven(self) -> bool:
        return self.slack == 0


class _Node(NamedTuple):
    """The portfolios of all `chosen` and some `candidates`. None is worth more than `bound`."""

    chosen: list[int]
    candidates: Array
    prices: Array
    bound: float


def best_portfolios(
    q: Array, sizes: Sequence[int], including: Sequence[int], seconds: float
) -> list[Sequence[Portfolio]]:
    """Return for each of the ascending `sizes` the best portfolio of each group.

    `q` is (groups, algorithms, instances). Each group may take so many `seconds`.
    """
    _, algorithms, instances = q.shape
    fixed = len(including)
    counts = (math.comb(algorithms - fixed, size - fixed) * size for size in sizes)
    if all(count * instances <= CACHED_CELLS for count in counts):
        return [_enumerated(q, size, including) for size in sizes]
    return list(zip(*(_searched(own, sizes, including, seconds) for own in q), strict=True))


def _enumerated(q: Array, size: int, including: Sequence[int]) -> list[Portfolio]:
    """Try every portfolio. Of equally good ones, that with the strongest members is taken."""
    groups, algorithms, instances = q.shape
    strengths = q.sum(axis=2)
    strengths[:, including] = np.inf
    strongest = np.argsort(-strengths, kind="stable")
    gains = np.take_along_axis(q - q.min(axis=1, keepdims=True), strongest[..., None], axis=1)
    fixed = len(including)
    others = itertools.combinations(range(fixed, algorithms), size - fixed)
    subsets = np.array([(*range(fixed), *chosen) for chosen in others])
    best = [
        first_best(gains[block, subsets.T].max(axis=1).sum(axis=2))
        for block in blocks(groups, subsets.size * instances)
    ]
    members = np.take_along_axis(strongest, subsets[np.concatenate(best)], axis=1)
    return [Portfolio(sorted(own), 0) for own in members.tolist()]


def _searched(
    q: Array, sizes: Sequence[int], including: Sequence[int], seconds: float
) -> Iterator[Portfolio]:
    floor = q[list(including)].max(axis=0) if including else q.min(axis=0)
    contested = q.max(axis=0) > floor
    gains = np.compress(contested, q, axis=1)
    gains -= floor[contested]
    np.maximum(gains, 0, out=gains)
    strongest = np.argsort(-q.sum(axis=1), kind="stable").tolist()
    found: list[int] = []
    for at, size in enumerate(sizes):
        share = seconds / (len(sizes) - at)
        budget = Budget(share)
        search = _Search(gains, size - len(including), budget)
        slack = search.run(found)
        found = search.best
        seconds = seconds - share + max(budget.seconds, 0)
        # Where fewer algorithms already reach the virtual best, the strongest others fill it up.
        members = list(dict.fromkeys([*including, *found, *strongest]))[:size]
        yield Portfolio(sorted(members), float(slack) / q.shape[1])


class _Search:
    def __init__(self, gains: Array, size: int, budget: Budget) -> None:
        self.gains = gains
        self.size = size
        self.budget = budget
        self.best: list[int] = []
        self.value = 0.0
        self.ceiling = float(gains.max(axis=0).sum())
        self.rounding = TIE * self.ceiling
        whole = all((gains[rows] % 1 == 0).all() for rows in blocks(*gains.shape))
        self.least_step = max(self.rounding, _ALMOST_ONE if whole else 0)

    def run(self, start: list[int]) -> float:
        """Search from a smaller portfolio. Return how far the optimum may be above the best."""
        if not self.size:
            return 0.0
        self._offer(self._completed(start))
        self._exchange()
        if not self._may_win(self.ceiling):
            return 0.0
        root = _Node([], _distinct_rows(self.gains), self._prices_of(self.best), self.ceiling)
        stack = self._expand(root, _STEPS_AT_ROOT)
        while stack and not self.budget.is_spent:
            node = stack.pop()
            if self._may_win(node.bound):
                stack += self._expand(node, _STEPS)
        slacks = [node.bound - self.value for node in stack if self._may_win(node.bound)]
        return max(slacks, default=0.0)

    def _may_win(self, bound: float | Array) -> bool | Array:
        return bound > self.value + self.least_step

    def _cover(self, members: Sequence[int]) -> Array:
        return np.asarray(self.gains[list(members)].max(axis=0, initial=0))

    def _prices_of(self, members: list[int]) -> Array:
        """Return prices between the two best gains, where they lie if the members are optimal."""
        return np.asarray(np.sort(self.gains[members], axis=0)[-2:].sum(axis=0) / 2)

    def _surpluses(self, gains: Array, prices: Array) -> Array:
        self.budget.spend(gains.size)
        sums = [np.maximum(gains[rows], prices).sum(axis=1) for rows in blocks(*gains.shape)]
        return np.asarray(np.concatenate(sums) - prices.sum())

    def _offer(self, members: list[int]) -> bool:
        """Keep the portfolio if it is the best so far, and return whether it is."""
        value = float(self._cover(members).sum())
        is_better = value > self.value + self.rounding
        if is_better:
            self.best, self.value = members, value
        return is_better

    def _completed(self, members: list[int]) -> list[int]:
        """Fill the portfolio up greedily."""
        members = list(members)
        cover = self._cover(members)
        while len(members) < self.size and cover.sum() < self.ceiling - self.rounding:
            members.append(int(first_best(self._surpluses(self.gains, cover) + cover.sum())))
            cover = np.maximum(cover, self.gains[members[-1]])
        return members

    def _exchange(self) -> None:
        """Replace one member at a time while that helps."""
        at = failures = 0
        while (
            failures < len(self.best) and self._may_win(self.ceiling) and not self.budget.is_spent
        ):
            at = (at + 1) % len(self.best)
            others = self.best[:at] + self.best[at + 1 :]
            if self._offer(self._completed(others)):
                failures = 0
            else:
                failures += 1

    def _expand(self, node: _Node, steps: int) -> list[_Node]:
        """Return the node's children, the most promising last; none if it is settled."""
        chosen, candidates = node.chosen, node.candidates
        places = self.size - len(chosen)
        if len(candidates) <= places:
            self._offer([*chosen, *candidates.tolist()])
            return []
        gains = self.gains[candidates]
        cover = self._cover(chosen)
        added = self._surpluses(gains, cover)
        if places == 1:
            self._offer([*chosen, int(candidates[first_best(added)])])
            return []
        reach = np.maximum(gains.max(axis=0), cover)
        self.budget.spend(2 * gains.size)
        limits = np.minimum(_limits(cover, added, places), min(node.bound, reach.sum()))
        hopeful = self._may_win(limits) & (added > 0)
        if np.count_nonzero(hopeful) <= places:
            self._offer([*chosen, *candidates[hopeful].tolist()])
            return []
        candidates, gains = candidates[hopeful], gains[hopeful]
        narrowed = node._replace(candidates=candidates)
        prices, surpluses = self._tightened(narrowed, gains, cover, reach, steps)
        limits = np.minimum(limits[hopeful], _limits(prices, surpluses, places))
        order = np.argsort(-surpluses, kind="stable")
        order = order[self._may_win(limits[order])]
        if not len(order):
            return []
        first = int(candidates[order[0]])
        others = candidates[order[1:]]
        next_best = prices.sum() + surpluses[order[1 : places + 1]].sum()
        without = min(next_best, limits[order[1:]].max(initial=0))
        return [
            _Node(chosen, others, prices, without),
            _Node([*chosen, first], others, prices, limits[order[0]]),
        ]

    def _tightened(
        self, node: _Node, gains: Array, cover: Array, reach: Array, steps: int
    ) -> tuple[Array, Array]:
        """Return the prices with the lowest bound that the steps reach, and their surpluses.

        Prices stay between what the chosen algorithms `cover` and what any candidate can `reach`.
        """
        places = self.size - len(node.chosen)
        prices = np.clip(node.prices, cover, reach)
        direction = np.zeros_like(cover)
        lowest = np.inf
        pace = 1.0
        for _ in range(steps):
            surpluses = self._surpluses(gains, prices)
            top = np.argsort(-surpluses, kind="stable")[:places]
            bound = prices.sum() + surpluses[top].sum()
            self._offer([*node.chosen, *node.candidates[top].tolist()])
            self.budget.spend(4 * self.size * len(prices))
            if bound < lowest:
                lowest = bound
                kept = prices, surpluses
            else:
                pace *= _SLOWING
            slope = (gains[top] > prices).sum(axis=0) - 1.0
            slope[(slope < 0) & (prices <= cover)] = 0
            direction = slope + _MOMENTUM * direction
            if not self._may_win(lowest) or not direction.any() or self.budget.is_spent:
                break
            polyak_step = pace * (bound - self.value) / (direction**2).sum()
            prices = np.clip(prices + polyak_step * direction, cover, reach)
        return kept


def _distinct_rows(rows: Array) -> Array:
    """Return the position of the first of each kind of row, in order."""
    first: dict[bytes, int] = {}
    for at, row in enumerate(rows):
        first.setdefault(row.tobytes(), at)
    return np.array(list(first.values()), int)


def _limits(prices: Array, surpluses: Array, places: int) -> Array:
    """Return for each candidate a bound on the portfolios that hold it."""
    top = np.sort(surpluses)[-places:]
    return np.asarray(prices.sum() + top.sum() + np.minimum(surpluses - top[0], 0))
