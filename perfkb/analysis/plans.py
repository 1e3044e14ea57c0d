"""What to run on an instance, given weights on the known instances that stand for it.

A plan is one main algorithm, after a few short slices for others. Runtimes have heavy tails, so a slice costs the
main algorithm little and often solves what it would not.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from perfkb.analysis.arrays import Array, first_best_of_rows

NONE = -1
SHARES = (0.002, 0.01, 0.03, 0.1, 0.25)
"""The lengths that slices can have, as shares of the cutoff."""
_CAUTION = 0.5


class Clock(NamedTuple):
    """What a run that is solved after some `seconds` `gains` over an unsolved one. The `cutoff` may be infinite."""

    seconds: Array
    gains: Array
    cutoff: float

    def gain(self, times: Array) -> Array:
        return np.asarray(np.interp(times, self.seconds, self.gains, right=0))

    @property
    def cautious(self) -> "Clock":
        """A run that was only just solved says little for the next instance, so the long ones count less."""
        return self._replace(
            gains=self.gains * (1 - _CAUTION * np.sqrt(self.seconds / self.cutoff))
        )


class Ends(NamedTuple):
    """Per instance: whose run decides it, the seconds before that run starts, and how many of them were the `cost` of
    features. Where it is `presolved`, computing the features solved it and that run never starts.
    """

    algorithm: Array
    delay: Array
    cost: Array
    presolved: Array

    @classmethod
    def of(cls, main: Array) -> "Ends":
        return cls(main, np.zeros(len(main)), np.zeros(len(main)), np.zeros(len(main), bool))


class Runs(NamedTuple):
    """Instances by algorithms. `times` is infinite for an unsolved run, and counts only where there is a `clock`."""

    q: Array
    times: Array
    clock: Clock | None

    def part(self, instances: Array, algorithms: Array) -> "Runs":
        cells = np.ix_(instances, algorithms)
        return Runs(self.q[cells], self.times[cells], self.clock)

    def finish(self, instances: Array, ends: Ends) -> Array:
        return np.asarray(
            np.where(ends.presolved, 0, self.times[instances, ends.algorithm]) + ends.delay
        )

    def worth(self, instances: Array, ends: Ends) -> Array:
        return (
            self.clock.gain(self.finish(instances, ends))
            if self.clock
            else self.q[instances, ends.algorithm]
        )


class Plans(NamedTuple):
    """A row per instance. `first` has a column for each of the slices, with its algorithm or NONE."""

    first: Array
    main: Array

    def at(self, rows: Array) -> "Plans":
        return Plans(self.first[rows], self.main[rows])


class Planner:
    """Plans for the known `runs`, with slices of these `lengths`, that begin after `delay` seconds."""

    def __init__(self, runs: Runs, lengths: Array, delay: float) -> None:
        self._runs, self._lengths, self._delay = runs, lengths, delay
        self._gains = runs.clock.gain(runs.times + delay) if runs.clock else runs.q
        self._within = [(runs.times <= length).astype(float) for length in lengths]
        self._early = [within * self._gains for within in self._within]

    def plans(self, weights: csr_array) -> Plans:
        main = first_best_of_rows(weights @ self._gains)
        ends = self._runs.times[weights.indices, np.repeat(main, np.diff(weights.indptr))]
        return Plans(self.slices(weights, ends), main)

    def slices(self, weights: csr_array, ends: Array) -> Array:
        """What to put before runs that would end at these times, one for each weight. Shortest first, greedily."""
        clock, count = self._runs.clock, weights.shape[0]
        first, rows = (
            np.full((count, len(self._lengths)), NONE),
            np.repeat(np.arange(count), np.diff(weights.indptr)),
        )
        if not (clock and len(self._lengths)):
            return first
        unsolved, starts = weights.copy(), np.full(count, self._delay, float)
        now = unsolved.data * clock.gain(ends + self._delay)
        for at, length in enumerate(self._lengths):
            later = unsolved.data * clock.gain(ends + (starts + length)[rows])
            # A run in this slice also waits for the earlier ones, which costs it at most what it costs an instant run.
            lost = (
                later
                + unsolved.data * (clock.gain(np.array(self._delay)) - clock.gain(starts))[rows]
            )
            displaced = (
                csr_array((lost, weights.indices, weights.indptr), weights.shape) @ self._within[at]
            )
            values = (
                unsolved @ self._early[at] - displaced + np.bincount(rows, later, count)[:, None]
            )
            helps = values.max(axis=1) > np.bincount(rows, now, count) * (1 + 1e-9)
            first[helps, at] = first_best_of_rows(values[helps])
            starts[helps] += length
            changed = np.flatnonzero(helps[rows])
            stays = 1 - self._within[at][weights.indices[changed], first[rows[changed], at]]
            now[changed], unsolved.data[changed] = (
                later[changed] * stays,
                unsolved.data[changed] * stays,
            )
        return first


def after(first: Array, lengths: Array, times: Array, ends: Ends) -> Ends:
    """The ends when these slices run before. One that does not solve the instance is charged in full."""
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
