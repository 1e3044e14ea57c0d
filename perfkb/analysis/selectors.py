"""A selector: slices that run first, the feature steps that are worth their cost, and a plan for each instance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array, blocks
from perfkb.analysis.neighbours import Forest
from perfkb.analysis.plans import NONE, Ends, Planner, Plans, Runs, after


class Step(NamedTuple):
    """Computes the features in `columns`. Per instance: its seconds, and whether it `solves` the instance on the way.

    `needs` has the positions of all steps that must run for it, itself included.
    """

    name: str
    columns: list[int]
    needs: frozenset[int]
    costs: Array
    solves: Array


class Features(NamedTuple):
    """`values` is instances by features, and NaN where unknown. A feature that `is_text` has a number for each text."""

    values: Array
    is_text: Array
    steps: Sequence[Step]

    def columns(self, steps: Sequence[int]) -> list[int]:
        return sorted({column for at in steps for column in self.steps[at].columns})

    def of(self, steps: Sequence[int], instances: Array) -> Array:
        return self.values[instances][:, self.columns(steps)]

    def spent(self, steps: Sequence[int], instances: Array) -> tuple[Array, Array]:
        """The seconds that these steps take, and whether they solve the instance."""
        costs, solves = np.zeros(len(instances)), np.zeros(len(instances), bool)
        for at in steps:
            costs += self.steps[at].costs[instances]
            solves |= self.steps[at].solves[instances]
        return costs, solves


class Selector(NamedTuple):
    """Without a `forest`, all instances get the one plan `fixed`. With one, only its slices run, before the features.

    Its plans count `algorithms` from 0.
    """

    algorithms: Array
    lengths: Array
    fixed: Plans
    steps: Sequence[int] = ()
    forest: tuple[Forest, Planner] | None = None

    def plans(self, values: Array) -> Plans:
        """For instances with these values of the features of `steps`."""
        if self.forest is None:
            return Plans(
                np.full((len(values), len(self.lengths)), NONE),
                np.repeat(self.fixed.main, len(values)),
            )
        forest, planner = self.forest
        parts = (forest.weights(values[rows]) for rows in blocks(len(values), 50))
        return Plans(*map(np.concatenate, zip(*map(planner.plans, parts), strict=True)))

    def ends(
        self, runs: Runs, features: Features, instances: Array, plans: Plans | None = None
    ) -> Ends:
        """What would have happened on these instances."""
        plans = plans or self.plans(features.of(self.steps, instances))
        times, (costs, solves) = (
            runs.part(instances, self.algorithms).times,
            features.spent(self.steps, instances),
        )
        ends = after(plans.first, self.lengths, times, Ends.of(plans.main))
        solves &= runs.clock is not None
        ends = Ends(ends.algorithm, np.where(solves, 0, ends.delay) + costs, costs, solves)
        ends = after(self.fixed.first, self.lengths, times, ends)
        return ends._replace(algorithm=self.algorithms[ends.algorithm])
