"""What to run on an instance, given weights on the known instances that stand for it.

A plan is one main algorithm, after a few short slices for others. Runtimes have heavy tails, so a
slice costs the main algorithm little and often solves what it would not.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from perfkb.analysis.arrays import Array, first_best

NONE = -1
SHARES = (0.002, 0.01, 0.03, 0.1, 0.25)
"""The lengths that slices can have, as shares of the cutoff."""
_CAUTION = 0.5
"""A cautious clock takes this share off the gain of a run that ends at the cutoff."""
_CLOCK_POINTS = 100
_CLOCK_RANGE = 1e8
"""A clock's points are spaced geometrically, from its last one down by this factor."""
_MIN_IMPROVEMENT = 1e-9
"""A slice must add this share, so that rounding alone never adds one."""


class Clock(NamedTuple):
    """What a run that is solved after some `seconds` `gains` over an unsolved one.

    The `cutoff` may be infinite.
    """

    seconds: Array
    gains: Array
    cutoff: float

    @classmethod
    def tabulated(
        cls,
        worth_at: Callable[[float], float | None],
        unsolved: float | None,
        last: float,
        cutoff: float,
    ) -> "Clock | None":
        """Tabulate a solved run's worth up to `last` seconds. None if that is never finite.

        If the worth of an `unsolved` run is not known, it is that of the slowest solved one.
        """
        seconds = np.append(0, np.geomspace(last / _CLOCK_RANGE, last, _CLOCK_POINTS))
        worth = np.array([worth_at(time) for time in seconds.tolist()], float)
        finite = np.isfinite(worth)
        if not finite.any():
            return None
        floor = worth[finite][-1] if unsolved is None else unsolved
        return cls(seconds[finite], worth[finite] - floor, cutoff)

    def gain(self, times: Array) -> Array:
        return np.asarray(np.interp(times, self.seconds, self.gains, right=0))

    @property
    def cautious(self) -> "Clock":
        """Long runs count less: one that was only just solved says little for the next instance."""
        discounts = _CAUTION * np.sqrt(self.seconds / self.cutoff)
        return self._replace(gains=self.gains * (1 - discounts))


class Ends(NamedTuple):
    """How each instance ends: with the run of an `algorithm` that starts after a `delay`.

    Of the delay, `cost` seconds went to features. Where it is `presolved`, computing the features
    solved the instance, and that run never starts.
    """

    algorithm: Array
    delay: Array
    cost: Array
    presolved: Array

    @classmethod
    def of(cls, main: Array) -> "Ends":
        return cls(main, np.zeros(len(main)), np.zeros(len(main)), np.zeros(len(main), bool))


class Runs(NamedTuple):
    """Instances by algorithms. `times` is infinite where unsolved; only a `clock` reads it."""

    q: Array
    times: Array
    clock: Clock | None

    def part(self, instances: Array, algorithms: Array) -> "Runs":
        cells = np.ix_(instances, algorithms)
        return Runs(self.q[cells], self.times[cells], self.clock)

    def finish(self, instances: Array, ends: Ends) -> Array:
        running = np.where(ends.presolved, 0, self.times[instances, ends.algorithm])
        return np.asarray(running + ends.delay)

    def worth(self, instances: Array, ends: Ends) -> Array:
        if self.clock:
            return self.clock.gain(self.finish(instances, ends))
        return np.asarray(self.q[instances, ends.algorithm])


class Plans(NamedTuple):
    """A row per instance. `first` has a column for each slice, with its algorithm or NONE."""

    first: Array
    main: Array

    def at(self, rows: Array) -> "Plans":
        return Plans(self.first[rows], self.main[rows])


class Planner:
    """Plans from the known `runs`, with slices of these `lengths` that begin after a `delay`."""

    def __init__(self, runs: Runs, lengths: Array, delay: float) -> None:
        self._runs = runs
        self._lengths = lengths
        self._delay = delay
        self._gains = runs.clock.gain(runs.times + delay) if runs.clock else runs.q
        self._within = [(runs.times <= length).astype(float) for length in lengths]
        self._early = [within * self._gains for within in self._within]

    def plans(self, weights: csr_array) -> Plans:
        main = first_best(weights @ self._gains)
        ends = self._runs.times[weights.indices, np.repeat(main, np.diff(weights.indptr))]
        return Plans(self.slices(weights, ends), main)

    def slices(self, weights: csr_array, ends: Array) -> Array:
        """Return the slices to put before runs that would end at these times, one for each weight.

        They are chosen greedily, shortest first.
        """
        clock = self._runs.clock
        count = weights.shape[0]
        first = np.full((count, len(self._lengths)), NONE)
        if not (clock and len(self._lengths)):
            return first
        rows = np.repeat(np.arange(count), np.diff(weights.indptr))
        unsolved = weights.copy()
        starts = np.full(count, self._delay, float)
        now = unsolved.data * clock.gain(ends + self._delay)
        for at, length in enumerate(self._lengths):
            later = unsolved.data * clock.gain(ends + (starts + length)[rows])
            # Waiting for the earlier slices costs a run at most what it costs an instant run.
            waiting = clock.gain(np.array(self._delay)) - clock.gain(starts)
            lost = later + unsolved.data * waiting[rows]
            losses = csr_array((lost, weights.indices, weights.indptr), weights.shape)
            net_gains = unsolved @ self._early[at] - losses @ self._within[at]
            values = net_gains + np.bincount(rows, later, count)[:, None]
            helps = values.max(axis=1) > np.bincount(rows, now, count) * (1 + _MIN_IMPROVEMENT)
            first[helps, at] = first_best(values[helps])
            starts[helps] += length
            changed = np.flatnonzero(helps[rows])
            stays = 1 - self._within[at][weights.indices[changed], first[rows[changed], at]]
            now[changed] = later[changed] * stays
            unsolved.data[changed] *= stays
        return first


def after(first: Array, lengths: Array, times: Array, ends: Ends) -> Ends:
    """Return the ends if these slices run first. One that does not solve is charged in full."""
    for algorithm, length in zip(first.T[::-1], lengths[::-1], strict=True):
        used = algorithm != NONE
        solved = used & (times[np.arange(len(times)), algorithm] <= length)
        ends = Ends(
            np.where(solved, algorithm, ends.algorithm),
            np.where(solved, 0, ends.delay + used * length),
            np.where(solved, 0, ends.cost),
            ends.presolved & ~solved,
        )
    return ends
