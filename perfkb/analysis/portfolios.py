"""The k algorithms whose virtual best is highest, by branch and bound.

This is the p-median problem. Give each instance a price. No portfolio is worth more than the sum of the prices plus
the k largest surpluses, where an algorithm's surplus is what it gains above the prices. With the chosen algorithms'
own gains as prices that is the submodular bound; subgradient steps tighten it towards the linear relaxation.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array, blocks, distinct_rows, first_best
from perfkb.analysis.budget import Budget
from perfkb.expressions.rounding import TIE

_STEPS_AT_ROOT, _STEPS = 150, 12


class Portfolio(NamedTuple):
    """No portfolio of this size has a mean quantification more than `slack` higher."""

    members: list[int]
    slack: float

    @property
    def proven(self) -> bool:
        return self.slack == 0


class _Node(NamedTuple):
    """The portfolios that hold all `chosen` and otherwise only `candidates`. None is worth more than `bound`."""

    chosen: list[int]
    candidates: Array
    prices: Array
    bound: float


def best_portfolios(
    q: Array, sizes: Sequence[int], including: Sequence[int], seconds: float
) -> Iterator[Portfolio]:
    """One portfolio for each of the ascending `sizes`. `q` is algorithms by instances, and higher is better."""
    floor = q[list(including)].max(axis=0) if including else q.min(axis=0)
    contested = q.max(axis=0) > floor
    gains = np.compress(contested, q, axis=1)
    gains -= floor[contested]
    np.maximum(gains, 0, out=gains)
    strongest, found = np.argsort(-q.sum(axis=1), kind="stable").tolist(), list[int]()
    for at, size in enumerate(sizes):
        share = seconds / (len(sizes) - at)
        budget = Budget(share)
        search = _Search(gains, size - len(including), budget)
        slack = search.run(found)
        found, seconds = search.best, seconds - share + max(budget.seconds, 0)
        # Where fewer algorithms already reach the virtual best, the strongest of the others fill the portfolio.
        members = list(dict.fromkeys([*including, *found, *strongest]))[:size]
        yield Portfolio(sorted(members), float(slack) / q.shape[1])


class _Search:
    def __init__(self, gains: Array, size: int, budget: Budget) -> None:
        self.gains, self.size, self.budget = gains, size, budget
        self.best: list[int] = []
        self.value = 0.0
        self.ceiling = float(gains.max(axis=0).sum())
        self.rounding = TIE * self.ceiling
        whole = all((gains[rows] % 1 == 0).all() for rows in blocks(*gains.shape))
        self.least_step = max(self.rounding, 0.999 if whole else 0)

    def run(self, start: list[int]) -> float:
        """Searches from a smaller portfolio, and returns how much more than its best another may be worth."""
        if not self.size:
            return 0.0
        self._offer(self._completed(start))
        self._exchange()
        stack = [_Node([], distinct_rows(self.gains), self._prices_of(self.best), self.ceiling)]
        stack = self._expand(stack[0], _STEPS_AT_ROOT) if self._may_win(self.ceiling) else []
        while stack and not self.budget.is_spent:
            if self._may_win((node := stack.pop()).bound):
                stack += self._expand(node, _STEPS)
        return max(
            (node.bound - self.value for node in stack if self._may_win(node.bound)), default=0.0
        )

    def _may_win(self, bound: float | Array) -> bool | Array:
        return bound > self.value + self.least_step

    def _cover(self, members: Sequence[int]) -> Array:
        return np.asarray(self.gains[list(members)].max(axis=0, initial=0))

    def _prices_of(self, members: list[int]) -> Array:
        """Between the best and the second best gain, where the optimal prices lie if these members are optimal."""
        return np.asarray(np.sort(self.gains[members], axis=0)[-2:].sum(axis=0) / 2)

    def _surpluses(self, gains: Array, prices: Array) -> Array:
        self.budget.spend(gains.size)
        sums = [np.maximum(gains[rows], prices).sum(axis=1) for rows in blocks(*gains.shape)]
        return np.asarray(np.concatenate(sums) - prices.sum())

    def _offer(self, members: list[int]) -> bool:
        value = float(self._cover(members).sum())
        if better := value > self.value + self.rounding:
            self.best, self.value = members, value
        return better

    def _completed(self, members: list[int]) -> list[int]:
        """Greedily."""
        members, cover = [*members], self._cover(members)
        while len(members) < self.size and cover.sum() < self.ceiling - self.rounding:
            members.append(first_best(self._surpluses(self.gains, cover) + cover.sum()))
            cover = np.maximum(cover, self.gains[members[-1]])
        return members

    def _exchange(self) -> None:
        """Replaces one member at a time while that helps."""
        at = failures = 0
        while (
            failures < len(self.best) and self._may_win(self.ceiling) and not self.budget.is_spent
        ):
            at = (at + 1) % len(self.best)
            failures = (
                0
                if self._offer(self._completed(self.best[:at] + self.best[at + 1 :]))
                else failures + 1
            )

    def _expand(self, node: _Node, steps: int) -> list[_Node]:
        """The node's children, the most promising last; none if it is settled."""
        chosen, candidates, places = node.chosen, node.candidates, self.size - len(node.chosen)
        if len(candidates) <= places:
            self._offer([*chosen, *candidates.tolist()])
            return []
        gains, cover = self.gains[candidates], self._cover(chosen)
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
        prices, surpluses = self._tightened(
            node._replace(candidates=candidates), gains, (cover, reach), steps
        )
        limits = np.minimum(limits[hopeful], _limits(prices, surpluses, places))
        order = np.argsort(-surpluses, kind="stable")
        order = order[self._may_win(limits[order])]
        if not len(order):
            return []
        first, others = int(candidates[order[0]]), candidates[order[1:]]
        without = min(
            prices.sum() + surpluses[order[1 : places + 1]].sum(), limits[order[1:]].max(initial=0)
        )
        return [
            _Node(chosen, others, prices, without),
            _Node([*chosen, first], others, prices, limits[order[0]]),
        ]

    def _tightened(
        self, node: _Node, gains: Array, between: tuple[Array, Array], steps: int
    ) -> tuple[Array, Array]:
        """The prices with the lowest bound that subgradient steps reach, and the surpluses at them."""
        places, (cover, reach) = self.size - len(node.chosen), between
        prices, lowest, pace, direction = (
            np.clip(node.prices, cover, reach),
            np.inf,
            1.0,
            np.zeros_like(cover),
        )
        for _ in range(steps):
            surpluses = self._surpluses(gains, prices)
            top = np.argsort(-surpluses, kind="stable")[:places]
            bound = prices.sum() + surpluses[top].sum()
            self._offer([*node.chosen, *node.candidates[top].tolist()])
            self.budget.spend(4 * self.size * len(prices))
            if bound < lowest:
                lowest, kept = bound, (prices, surpluses)
            else:
                pace *= 0.9
            slope = (gains[top] > prices).sum(axis=0) - 1.0
            slope[(slope < 0) & (prices <= cover)] = 0
            direction = slope + 0.6 * direction
            if not self._may_win(lowest) or not direction.any() or self.budget.is_spent:
                break
            prices = np.clip(
                prices + pace * (bound - self.value) / (direction**2).sum() * direction,
                cover,
                reach,
            )
        return kept


def _limits(prices: Array, surpluses: Array, places: int) -> Array:
    """For each candidate, a bound on the portfolios that hold it."""
    top = np.sort(surpluses)[-places:]
    return np.asarray(prices.sum() + top.sum() + np.minimum(surpluses - top[0], 0))
