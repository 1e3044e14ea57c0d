"""A trained selector: a pre-solving schedule, feature steps, and a plan for each instance.

`training` makes one, and `cross_validation` scores that on unseen instances.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array, blocks
from perfkb.analysis.neighbours import Forest
from perfkb.analysis.plans import NONE, Ends, Planner, Plans, Runs, after

_CELLS_PER_INSTANCE = 50
"""Sizes the blocks in which instances are planned."""


class Step(NamedTuple):
    """A feature step, which computes the features in `columns`.

    `needs` has the positions of all steps that must run for it, itself included. For each instance
    it `costs` some seconds, and perhaps `solves` it on the way.
    """

    name: str
    columns: list[int]
    needs: frozenset[int]
    costs: Array
    solves: Array


class Features(NamedTuple):
    """`values` is instances by features, NaN where unknown. Where `is_text`, they number texts."""

    values: Array
    is_text: Array
    steps: Sequence[Step]

    def columns(self, steps: Sequence[int]) -> list[int]:
        return sorted({column for at in steps for column in self.steps[at].columns})

    def of(self, steps: Sequence[int], instances: Array) -> Array:
        return self.values[instances][:, self.columns(steps)]

    def spent(self, steps: Sequence[int], instances: Array) -> tuple[Array, Array]:
        """Return the seconds that these steps take, and whether they solve the instance."""
        costs = np.zeros(len(instances))
        solves = np.zeros(len(instances), bool)
        for at in steps:
            costs += self.steps[at].costs[instances]
            solves |= self.steps[at].solves[instances]
        return costs, solves


class Selector(NamedTuple):
    """Without a `forest`, all instances get the one plan `fixed`.

    With one, the slices of `fixed` run before the features are computed, and then each instance's
    own plan. Plans count `algorithms` from 0.
    """

    algorithms: Array
    lengths: Array
    fixed: Plans
    steps: Sequence[int] = ()
    forest: tuple[Forest, Planner] | None = None

    def plans(self, values: Array) -> Plans:
        """Plan the instances that have these values for the features of `steps`."""
        if self.forest is None:
            no_slices = np.full((len(values), len(self.lengths)), NONE)
            return Plans(no_slices, np.repeat(self.fixed.main, len(values)))
        forest, planner = self.forest
        parts = [
            planner.plans(forest.weights(values[rows]))
            for rows in blocks(len(values), _CELLS_PER_INSTANCE)
        ]
        first = np.concatenate([part.first for part in parts])
        return Plans(first, np.concatenate([part.main for part in parts]))

    def ends(
        self, runs: Runs, features: Features, instances: Array, plans: Plans | None = None
    ) -> Ends:
        """Return what would have happened on these instances."""
        plans = plans or self.plans(features.of(self.steps, instances))
        times = runs.part(instances, self.algorithms).times
        costs, solves = features.spent(self.steps, instances)
        ends = after(plans.first, self.lengths, times, Ends.of(plans.main))
        solves &= runs.clock is not None
        ends = Ends(ends.algorithm, np.where(solves, 0, ends.delay) + costs, costs, solves)
        ends = after(self.fixed.first, self.lengths, times, ends)
        return ends._replace(algorithm=self.algorithms[ends.algorithm])
