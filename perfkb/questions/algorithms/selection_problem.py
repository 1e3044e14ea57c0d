"""A scope's runs and features as an algorithm selection problem, for `select` and `selector`."""

import math
from collections.abc import Sequence

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.analysis.plans import NONE, Clock, Runs
from perfkb.analysis.selectors import Selector
from perfkb.analysis.training import MAX_ALGORITHMS, train
from perfkb.errors import PerfkbError, counted, some
from perfkb.expressions.tree import names
from perfkb.questions.algorithms.instance_features import describe
from perfkb.questions.algorithms.observations import clusters_of
from perfkb.questions.algorithms.schedule import solving_times
from perfkb.questions.clauses import Named
from perfkb.questions.performances import performances_of
from perfkb.questions.selection import Selection
from perfkb.questions.stacks import Stack

_MAX_ERRATIC = 0.05
"""Of all that is solved, the share that a selector with slices may overlook."""
_MAX_NAMED = 8


class SelectionProblem:
    """Instances and algorithms are in the order of their names."""

    def __init__(
        self,
        selection: Selection,
        features: Sequence[Named] | None,
        cost: Named | None = None,
        cluster: Named | None = None,
        slices: bool = True,
    ) -> None:
        self.stack = Stack([performances_of(selection)])
        self.described = describe(self.stack, features, cost)
        self.clusters = clusters_of(self.stack, cluster)
        self.matrix = self.stack.matrix
        self._slices = slices
        algorithms = self.matrix.algorithms
        if len(algorithms) < 2:
            only = algorithms[0]
            raise PerfkbError(f"'{only}' is the only algorithm in scope, so there is no choice")
        self.runs = self._runs()
        self.basis = self.stack.groups[0].basis
        if len(algorithms) > MAX_ALGORITHMS:
            self.basis = self.basis.noting(
                f"A selector keeps the {MAX_ALGORITHMS} algorithms that complement each other best."
            )

    def trained(self, instances: Array) -> Selector:
        features = self.described.features
        return train(self.runs, features, instances, self.clusters.numbers, self._slices)

    def features_of(self, selector: Selector) -> list[str]:
        return [self.described.names[at] for at in self.described.features.columns(selector.steps)]

    def strategy(self, selector: Selector) -> str:
        """Say in words what a selector does."""
        if selector.forest is None:
            has_slices = (selector.fixed.first != NONE).any()
            return "one schedule for all" if has_slices else "the single best"
        used = self.features_of(selector)
        count = counted(len(used), "feature")
        available = self.described.features.steps
        steps = [available[at].name for at in selector.steps]
        if len(available) == 1 or not all(steps):
            return f"selection by {some(used, _MAX_NAMED) if len(used) <= _MAX_NAMED else count}"
        if len(steps) == len(available):
            return f"selection by all steps ({count})"
        return f"selection by the steps {some(steps, _MAX_NAMED)} ({count})"

    @property
    def reads_time(self) -> bool:
        """Whether the criterion reads the time, so that a delay can change its verdict."""
        if "time" not in self.stack.selection.columns("run"):
            return False
        classes = self.stack.criterion.classes
        expressions = [node for kind in classes for node in (kind.when, kind.value) if node]
        return any("time" in names(node) for node in expressions)

    def _runs(self) -> Runs:
        q = np.ascontiguousarray(self.matrix.q.T)
        if not self._judges_by_clock or self._is_erratic:
            return Runs(q, np.broadcast_to(np.inf, q.shape), None)
        times = np.ascontiguousarray(solving_times(self.stack).T)
        lacks_times = (self.matrix.solved.T & np.isinf(times)).any()
        return Runs(q, times, None if lacks_times else self._clock(times))

    @property
    def _cutoff(self) -> float | None:
        heeded = self.stack.criterion.criterion.heeds_cutoff
        return self.stack.selection.judging.cutoff if heeded else None

    @property
    def _judges_by_clock(self) -> bool:
        """Whether the criterion says no more of a run than whether it is solved, and when."""
        best, *others = self.stack.criterion.classes
        if best.value:
            by_time = best.value.span.text == "time" and best.sign < 0
        else:
            by_time = self._cutoff is not None
        others_only_fail = not any(kind.solved or kind.value for kind in others)
        return self.reads_time and by_time and best.solved and others_only_fail

    @property
    def _is_erratic(self) -> bool:
        """Whether much is solved by only some repetitions, which a clock counts as unsolved."""
        shares = self.matrix.solved_share
        return bool(shares[~self.matrix.solved].sum() > _MAX_ERRATIC * shares.sum())

    def _clock(self, times: Array) -> Clock | None:
        solved, *others = self.stack.criterion.quantifications
        if not solved:
            return None
        unsolved = others[-1].at(None) if others and others[-1] else None
        if self._cutoff:
            return Clock.tabulated(solved.at, unsolved, self._cutoff, self._cutoff)
        slowest = times.max(where=np.isfinite(times), initial=0)
        costs = sum(step.costs.max() for step in self.described.features.steps)
        return Clock.tabulated(solved.at, unsolved, (slowest + costs) or 1.0, math.inf)
