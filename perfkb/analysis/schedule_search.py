"""The search for the schedule that solves the most instances, by branch and bound.

The bound is a Lagrangian relaxation. Give each instance a price between 0 and 1, and time a price
too. No schedule solves more than what is left of the instances' worth, plus the price of all the
time, plus each algorithm's best profit from a slice. Subgradient steps lower this bound, and the
slices that they keep changing their mind about are the ones to branch on.
"""

import heapq
import itertools
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.analysis.budget import Budget
from perfkb.expressions.rounding import TIE

UNUSED = -1.0
_STEPS_AT_ROOT = 200
_STEPS = 30
"""Subgradient steps at the root, and at any other node, which starts from its parent's prices."""
_SLOWING = 0.97
"""The step length shrinks by this factor whenever the bound does not fall."""
_MOMENTUM = 0.85
_FIRST_INSTANCE_PRICE = 0.2
_FIRST_TIME_PRICE = 0.05
"""For all the time, per instance."""
_MIN_WEIGHT = 0.05
"""Of the latest step, in the running mean of how often a run is taken."""
_THRESHOLDS = (0.9, 0.7, 0.5, 0.4, 0.3)
"""A relaxed solution is rounded at the lowest of these at which it still fits."""
_MIN_DOUBT = 1e-3
_MIN_STAKE = 0.05
"""With these, a branch is found even where no run is in doubt or costs time."""
_BOUND_TOLERANCE = 1e-6
_SAMPLE_CELLS = 500_000
_SAMPLE_INSTANCES = 1000
"""A sample that starts off a large search has at least so many cells and instances."""


class Schedule(NamedTuple):
    """`slices` has each algorithm's seconds, or UNUSED. No schedule solves more than `bound`."""

    slices: Array
    solved: int
    bound: int


class _Node(NamedTuple):
    """The schedules with slices from `least` to under `below`. The last price is that of time."""

    least: Array
    below: Array
    prices: Array


class _Relaxation(NamedTuple):
    """The lowest `bound` that was reached, and its `prices`.

    For each run, `limits` has the bound if a slice ends there, and `shares` how often one took it.
    """

    bound: float
    prices: Array
    limits: Array
    shares: Array


class _Runs:
    """Solved runs, by algorithm and then by time. Each is a point at which a slice could end."""

    def __init__(self, algorithm: Array, instance: Array, time: Array) -> None:
        self.algorithm = algorithm
        self.instance = instance
        self.time = time
        begins = np.diff(algorithm, prepend=-1) > 0
        self.starts = np.flatnonzero(begins)
        self.segment = np.cumsum(begins) - 1

    def where(self, kept: Array) -> "_Runs":
        return _Runs(self.algorithm[kept], self.instance[kept], self.time[kept])

    def collected(self, prices: Array) -> Array:
        """Return the prices of the instances that a slice solves."""
        own = prices[self.instance]
        sums = np.cumsum(own)
        return np.asarray(sums - (sums - own)[self.starts][self.segment])


class _Remainder(NamedTuple):
    """The `runs` that longer slices could add, what each `costs`, and the time and places left."""

    runs: _Runs
    costs: Array
    seconds: float
    places: int


def searched_schedule(times: Array, cutoff: float, most: int, seconds: float) -> Schedule:
    """Give slices to at `most` so many algorithms. `times` is algorithms by instances."""
    search = _Search(times, cutoff, most, Budget(seconds))
    stride = min(times.size // _SAMPLE_CELLS, times.shape[1] // _SAMPLE_INSTANCES)
    if stride > 1:
        # A sample of the instances gives good slices long before a search of them all would.
        search.offer(searched_schedule(times[:, ::stride], cutoff, most, seconds / 2).slices)
        search.budget.seconds /= 2
    return search.run()


class _Search:
    def __init__(self, times: Array, cutoff: float, most: int, budget: Budget) -> None:
        self.times = times
        self.cutoff = cutoff * (1 + TIE)
        self.most = most
        self.budget = budget
        counts = (times <= cutoff).sum(axis=1)
        instance = np.concatenate(
            [np.argsort(row, kind="stable")[:n] for row, n in zip(times, counts, strict=True)]
        )
        algorithm = np.repeat(np.arange(len(times)), counts)
        self.runs = _Runs(algorithm, instance, times[algorithm, instance])
        self.best = np.full(len(times), UNUSED)
        self.solved = 0
        self.offer(np.where(np.arange(len(times)) == counts.argmax(), cutoff, UNUSED))

    def run(self) -> Schedule:
        algorithms, instances = self.times.shape
        prices = np.append(np.full(instances, _FIRST_INSTANCE_PRICE), _FIRST_TIME_PRICE * instances)
        root = _Node(np.full(algorithms, UNUSED), np.full(algorithms, np.inf), prices)
        solvable = len(np.unique(self.runs.instance))
        # The heap's keys are negated: the highest bound comes first, and of equal ones the newest.
        waiting = [(-float(solvable), 0, root)]
        numbers = itertools.count()
        steps = _STEPS_AT_ROOT
        while waiting and self._may_win(-waiting[0][0]) and not self.budget.is_spent:
            inherited, _, node = heapq.heappop(waiting)
            for bound, child in self._expand(node, steps):
                heapq.heappush(waiting, (max(inherited, -bound), -next(numbers), child))
            steps = _STEPS
        open_bound = int(_BOUND_TOLERANCE - waiting[0][0]) if waiting else 0
        bound = max(self.solved, open_bound)
        return Schedule(self._trimmed(self.best), self.solved, bound)

    def _may_win(self, bound: float | Array) -> bool | Array:
        return bound > self.solved + 1 - _BOUND_TOLERANCE

    def _covered(self, slices: Array) -> Array:
        used = slices >= 0
        return np.asarray((self.times[used] <= slices[used, None]).any(axis=0))

    def offer(self, slices: Array) -> None:
        solved = int(self._covered(slices).sum())
        if solved > self.solved:
            self.best, self.solved = slices, solved

    def _trimmed(self, slices: Array) -> Array:
        """Shorten each slice to the last instance that no other solves."""
        slices = slices.copy()
        for at in np.argsort(slices, kind="stable")[np.count_nonzero(slices < 0) :]:
            within = self.times[at] <= slices[at]
            slices[at] = UNUSED
            needed = within & ~self._covered(slices)
            slices[at] = self.times[at, needed].max(initial=UNUSED)
        return slices

    def _remainder(self, runs: _Runs, slices: Array) -> _Remainder:
        self.budget.spend(10 * len(runs.time) + 60_000)
        left = self.cutoff - slices[slices > 0].sum()
        places = self.most - int(np.count_nonzero(slices >= 0))
        longest = np.where(slices >= 0, slices + left, left if places else UNUSED)
        fits = runs.time <= longest[runs.algorithm]
        runs = runs.where(fits & ~self._covered(slices)[runs.instance])
        costs = runs.time - np.maximum(slices, 0)[runs.algorithm]
        return _Remainder(runs, costs, left, places)

    def _complete(self, runs: _Runs, slices: Array) -> None:
        """Offer the slices, lengthened greedily by instances solved per second."""
        slices = slices.copy()
        ones = np.ones(self.times.shape[1])
        while not self.budget.is_spent:
            runs, costs, left, _ = self._remainder(runs, slices)
            if not len(costs):
                break
            at = np.argmax(runs.collected(ones) / (costs + left / 4 + TIE))
            slices[runs.algorithm[at]] = runs.time[at]
        self.offer(slices)

    def _expand(self, node: _Node, steps: int) -> list[tuple[float, _Node]]:
        """Return the node's two children with their bounds; none if it is settled."""
        self.offer(node.least)
        runs, costs, left, places = self._remainder(self.runs, node.least)
        allowed = runs.time < node.below[runs.algorithm]
        runs = runs.where(allowed)
        costs = costs[allowed] / max(left, TIE)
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
        doubt = (shares * (1 - shares) + _MIN_DOUBT) * (costs + _MIN_STAKE)
        at = np.argmax(np.where(runs.time < below[runs.algorithm], doubt, 0))
        here = np.arange(len(below)) == runs.algorithm[at]
        shorter = _Node(node.least, np.where(here, runs.time[at], below), prices)
        longer = _Node(np.where(here, runs.time[at], node.least), below, prices)
        return [(bound, shorter), (bound, longer)]

    def _rounded(self, least: Array, runs: _Runs, shares: Array) -> Array:
        """Return the slices that the relaxation took most often, as far as they fit."""
        slices = least
        for threshold in _THRESHOLDS:
            longer = least.copy()
            taken = shares > threshold
            np.maximum.at(longer, runs.algorithm[taken], runs.time[taken])
            in_time = longer[longer > 0].sum() <= self.cutoff
            if in_time and np.count_nonzero(longer >= 0) <= self.most:
                slices = longer
        return slices

    def _relaxed(
        self, node: _Node, runs: _Runs, costs: Array, places: int, steps: int
    ) -> _Relaxation:
        """Lower the node's bound by subgradient steps. `costs` are shares of the time left."""
        live = np.append(np.bincount(runs.instance, minlength=self.times.shape[1]) > 0, False)
        done = self._covered(node.least).sum()
        scale = live.sum()
        unused = np.flatnonzero(node.least[runs.algorithm[runs.starts]] < 0)
        positions = np.arange(len(costs))
        prices = node.prices
        direction = np.zeros(len(prices))
        shares = np.zeros(len(costs))
        lowest = np.inf
        pace = 1.0
        for step in range(steps):
            self.budget.spend(14 * len(costs) + 40_000)
            profits = runs.collected(prices) - prices[-1] * costs
            best = np.maximum(np.maximum.reduceat(profits, runs.starts), 0)
            taken = best > 0
            displaced = best.copy()
            if places < len(unused):
                # An algorithm without a place would have to displace the weakest that has one.
                ranked = unused[np.argsort(-best[unused], kind="stable")]
                taken[ranked[places:]] = False
                displaced[ranked[places:]] = best[ranked[places - 1]]
            bound = done + (1 - prices[live]).sum() + prices[-1] + best[taken].sum()
            if bound < lowest:
                lowest, kept = bound, prices
                limits = bound + profits - displaced[runs.segment]
            else:
                pace *= _SLOWING
            most_profitable = np.where(profits == best[runs.segment], positions, -1)
            ends = np.maximum.reduceat(most_profitable, runs.starts)
            inside = positions <= np.where(taken, ends, -1)[runs.segment]
            shares += (inside - shares) * max(1 / (step + 1), _MIN_WEIGHT)
            slope = np.bincount(runs.instance[inside], minlength=len(prices)) - live.astype(float)
            at_its_limit = np.where(slope > 0, prices <= 0, prices >= 1)
            slope[at_its_limit] = 0
            slope[-1] = 1 - costs[ends[taken]].sum()
            direction = slope + _MOMENTUM * direction
            length = direction[:-1] @ direction[:-1] + scale * direction[-1] ** 2
            if not self._may_win(lowest) or not length or self.budget.is_spent:
                break
            move = pace * (bound - self.solved) / length * direction
            instance_prices = np.clip(prices[:-1] - move[:-1], 0, 1)
            time_price = max(prices[-1] - scale * move[-1], 0)
            prices = np.append(instance_prices, time_price)
        return _Relaxation(lowest, kept, limits, shares)
