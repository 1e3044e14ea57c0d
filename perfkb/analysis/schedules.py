"""Time slices on one core that solve the most instances, by branch and bound.

Give each instance a price between 0 and 1, and time a price too. No schedule solves more than what is left of the
instances' worth, plus the price of all the time, plus each algorithm's best profit from a slice. Subgradient steps
lower this bound, and the slices that they keep changing their mind about are the ones to branch on.
"""

import heapq
import itertools
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.analysis.budget import Budget
from perfkb.expressions.rounding import TIE

UNUSED = -1.0
_STEPS_AT_ROOT, _STEPS = 200, 30
_MOST_CELLS = 500_000


class Schedule(NamedTuple):
    """`slices` has the seconds of each algorithm, or UNUSED. No schedule solves more than `bound` instances."""

    slices: Array
    solved: int
    bound: int


class _Node(NamedTuple):
    """The schedules whose slices are `least` or more, and less than `below`. Time's price is the last one."""

    least: Array
    below: Array
    prices: Array


class _Runs:
    """Solved runs, by algorithm and then by time. Each is a point at which its algorithm's slice could end."""

    def __init__(self, algorithm: Array, instance: Array, time: Array) -> None:
        self.algorithm, self.instance, self.time = algorithm, instance, time
        begins = np.diff(algorithm, prepend=-1) > 0
        self.starts, self.segment = np.flatnonzero(begins), np.cumsum(begins) - 1

    def where(self, kept: Array) -> "_Runs":
        return _Runs(self.algorithm[kept], self.instance[kept], self.time[kept])

    def collected(self, prices: Array) -> Array:
        """The prices of the instances that a slice solves."""
        own = prices[self.instance]
        sums = np.cumsum(own)
        return np.asarray(sums - (sums - own)[self.starts][self.segment])


def best_schedule(times: Array, cutoff: float, most: int, seconds: float) -> Schedule:
    """`times` is algorithms by instances, and infinite where unsolved. At most `most` algorithms get a slice."""
    search = _Search(times, cutoff, most, Budget(seconds))
    if (stride := min(times.size // _MOST_CELLS, times.shape[1] // 1000)) > 1:
        # A sample of the instances gives good slices long before a search of them all would.
        search.offer(best_schedule(times[:, ::stride], cutoff, most, seconds / 2).slices)
        search.budget.seconds /= 2
    return search.run()


class _Search:
    def __init__(self, times: Array, cutoff: float, most: int, budget: Budget) -> None:
        self.times, self.cutoff, self.most, self.budget = times, cutoff * (1 + TIE), most, budget
        counts = (times <= cutoff).sum(axis=1)
        instance = np.concatenate(
            [np.argsort(row, kind="stable")[:n] for row, n in zip(times, counts, strict=True)]
        )
        algorithm = np.repeat(np.arange(len(times)), counts)
        self.runs = _Runs(algorithm, instance, times[algorithm, instance])
        self.best, self.solved = np.full(len(times), UNUSED), 0
        self.offer(np.where(np.arange(len(times)) == counts.argmax(), cutoff, UNUSED))

    def run(self) -> Schedule:
        algorithms, instances = self.times.shape
        prices = np.append(np.full(instances, 0.2), 0.05 * instances)
        root = _Node(np.full(algorithms, UNUSED), np.full(algorithms, np.inf), prices)
        numbers, steps = itertools.count(), _STEPS_AT_ROOT
        waiting = [(-float(len(np.unique(self.runs.instance))), 0, root)]
        while waiting and self._may_win(-waiting[0][0]) and not self.budget.is_spent:
            inherited, _, node = heapq.heappop(waiting)
            for bound, child in self._expand(node, steps):
                heapq.heappush(waiting, (max(inherited, -bound), -next(numbers), child))
            steps = _STEPS
        bound = max(self.solved, int(1e-6 - waiting[0][0]) if waiting else 0)
        return Schedule(self._trimmed(self.best), self.solved, bound)

    def _may_win(self, bound: float | Array) -> bool | Array:
        return bound > self.solved + 1 - 1e-6

    def _covered(self, slices: Array) -> Array:
        used = slices >= 0
        return np.asarray((self.times[used] <= slices[used, None]).any(axis=0))

    def offer(self, slices: Array) -> None:
        if (solved := int(self._covered(slices).sum())) > self.solved:
            self.best, self.solved = slices, solved

    def _trimmed(self, slices: Array) -> Array:
        """Each slice ends with the last instance that no other solves."""
        slices = slices.copy()
        for at in np.argsort(slices, kind="stable")[np.count_nonzero(slices < 0) :]:
            length, slices[at] = slices[at], UNUSED
            slices[at] = self.times[at, ~self._covered(slices) & (self.times[at] <= length)].max(
                initial=UNUSED
            )
        return slices

    def _open(self, runs: _Runs, slices: Array) -> tuple[_Runs, Array, float, int]:
        """The runs that longer slices could still add, what each costs, the time left and the places left."""
        self.budget.spend(10 * len(runs.time) + 60_000)
        left, places = (
            self.cutoff - slices[slices > 0].sum(),
            self.most - np.count_nonzero(slices >= 0),
        )
        longest = np.where(slices >= 0, slices + left, left if places else UNUSED)
        runs = runs.where(
            (runs.time <= longest[runs.algorithm]) & ~self._covered(slices)[runs.instance]
        )
        return runs, runs.time - np.maximum(slices, 0)[runs.algorithm], left, int(places)

    def _complete(self, runs: _Runs, slices: Array) -> None:
        """Offers the slices, lengthened greedily by instances solved per second."""
        slices, ones = slices.copy(), np.ones(self.times.shape[1])
        while not self.budget.is_spent:
            runs, costs, left, _ = self._open(runs, slices)
            if not len(costs):
                break
            at = np.argmax(runs.collected(ones) / (costs + left / 4 + TIE))
            slices[runs.algorithm[at]] = runs.time[at]
        self.offer(slices)

    def _expand(self, node: _Node, steps: int) -> list[tuple[float, _Node]]:
        self.offer(node.least)
        runs, costs, left, places = self._open(self.runs, node.least)
        allowed = runs.time < node.below[runs.algorithm]
        runs, costs = runs.where(allowed), costs[allowed] / max(left, TIE)
        if not len(costs):
            return []
        bound, prices, limits, shares = self._relaxed(node, runs, costs, places, steps)
        if not self._may_win(bound):
            return []
        self._complete(runs, self._rounded(node.least, runs, shares))
        longest = np.full(len(node.least), UNUSED)
        hopeful = np.asarray(self._may_win(limits))
        np.maximum.at(longest, runs.algorithm[hopeful], runs.time[hopeful])
        if not hopeful.any():
            return []
        below = np.minimum(node.below, np.nextafter(longest, np.inf))
        doubt = (
            (shares * (1 - shares) + 1e-3) * (costs + 0.05) * (runs.time < below[runs.algorithm])
        )
        at = np.argmax(doubt)
        here = np.arange(len(below)) == runs.algorithm[at]
        longer = _Node(np.where(here, runs.time[at], node.least), below, prices)
        return [
            (bound, _Node(node.least, np.where(here, runs.time[at], below), prices)),
            (bound, longer),
        ]

    def _rounded(self, least: Array, runs: _Runs, shares: Array) -> Array:
        """The slices that the relaxation took most often, as far as they fit."""
        slices = least
        for threshold in (0.9, 0.7, 0.5, 0.4, 0.3):
            longer = least.copy()
            np.maximum.at(longer, runs.algorithm[shares > threshold], runs.time[shares > threshold])
            if (
                longer[longer > 0].sum() <= self.cutoff
                and np.count_nonzero(longer >= 0) <= self.most
            ):
                slices = longer
        return slices

    def _relaxed(
        self, node: _Node, runs: _Runs, costs: Array, places: int, steps: int
    ) -> tuple[float, Array, Array, Array]:
        """The lowest bound and its prices; for each run, the bound if a slice ends there, and how often one took it."""
        live = np.append(np.bincount(runs.instance, minlength=self.times.shape[1]) > 0, False)
        done, scale = self._covered(node.least).sum(), live.sum()
        unused, positions = (
            np.flatnonzero(node.least[runs.algorithm[runs.starts]] < 0),
            np.arange(len(costs)),
        )
        prices, lowest, pace = node.prices, np.inf, 1.0
        direction, shares = np.zeros(len(prices)), np.zeros(len(costs))
        for step in range(steps):
            self.budget.spend(14 * len(costs) + 40_000)
            profits = runs.collected(prices) - prices[-1] * costs
            best = np.maximum(np.maximum.reduceat(profits, runs.starts), 0)
            taken, displaced = best > 0, best.copy()
            if places < len(unused):
                ranked = unused[np.argsort(-best[unused], kind="stable")]
                taken[ranked[places:]], displaced[ranked[places:]] = False, best[ranked[places - 1]]
            bound = done + (1 - prices[live]).sum() + prices[-1] + best[taken].sum()
            if bound < lowest:
                lowest, kept, limits = bound, prices, bound + profits - displaced[runs.segment]
            else:
                pace *= 0.97
            ends = np.maximum.reduceat(
                np.where(profits == best[runs.segment], positions, -1), runs.starts
            )
            inside = positions <= np.where(taken, ends, -1)[runs.segment]
            shares += (inside - shares) * max(1 / (step + 1), 0.05)
            slope = np.bincount(runs.instance[inside], minlength=len(prices)) - 1.0 * live
            slope[:-1][np.where(slope > 0, prices <= 0, prices >= 1)[:-1]] = 0
            slope[-1] = 1 - costs[ends[taken]].sum()
            direction = slope + 0.85 * direction
            length = direction[:-1] @ direction[:-1] + scale * direction[-1] ** 2
            if not self._may_win(lowest) or not length or self.budget.is_spent:
                break
            move = pace * (bound - self.solved) / length * direction
            prices = np.append(
                np.clip(prices[:-1] - move[:-1], 0, 1), max(prices[-1] - scale * move[-1], 0)
            )
        return lowest, kept, limits, shares
