"""What the questions on selection share: the runs as a selector sees them, and words for what it does."""

import math
from collections.abc import Sequence

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.analysis.plans import NONE, Clock, Runs
from perfkb.analysis.selectors import Selector
from perfkb.analysis.training import MOST_ALGORITHMS, train
from perfkb.basis import Basis
from perfkb.errors import PerfkbError, counted, some
from perfkb.expressions.tree import names
from perfkb.questions.algorithms.instance_features import describe
from perfkb.questions.algorithms.observations import groups_of
from perfkb.questions.algorithms.schedule import solving_times
from perfkb.questions.clauses import Named
from perfkb.questions.matrix import matrix_of
from perfkb.questions.performances import Performances
from perfkb.questions.scope import Scope

_MOST_ERRATIC = 0.05
"""Of all that is solved, the share that a selector with slices may overlook."""


class Selection:
    """The selection problem of a scope. Instances and algorithms are in the order of their names."""

    def __init__(
        self,
        scope: Scope,
        features: Sequence[Named] | None,
        cost: Named | None,
        cluster: Named | None,
        slices: bool,
    ) -> None:
        self.performances = Performances(scope)
        self.described, self.groups = (
            describe(self.performances, features, cost),
            groups_of(self.performances, cluster),
        )
        self.matrix, self._slices = matrix_of(self.performances, "name"), slices
        if len(self.matrix.algorithms) < 2:
            raise PerfkbError(
                f"'{self.matrix.algorithms[0]}' is the only algorithm in scope, so there is no choice"
            )
        self.runs = self._runs()
        self.notes: list[str] = []
        if len(self.matrix.algorithms) > MOST_ALGORITHMS:
            self.notes.append(
                f"A selector keeps the {MOST_ALGORITHMS} algorithms that complement each other best."
            )

    def basis(self, **details: object) -> Basis:
        return self.performances.basis.noting(*self.notes).with_details(**details)

    def trained(self, instances: Array) -> Selector:
        return train(
            self.runs, self.described.features, instances, self.groups.numbers, self._slices
        )

    @property
    def reads_time(self) -> bool:
        parts = (
            node
            for each in self.performances.criterion.classes
            for node in (each.when, each.value)
            if node
        )
        return "time" in self.performances.scope.columns("run") and any(
            "time" in names(node) for node in parts
        )

    @property
    def _is_erratic(self) -> bool:
        """A clock sees only what every repetition solves, which will not do where much is solved by some of them."""
        shares = self.matrix.solved_share
        return bool(shares[~self.matrix.solved].sum() > _MOST_ERRATIC * shares.sum())

    def _runs(self) -> Runs:
        """They have a clock where the criterion says no more of a run than whether it is solved, and when."""
        criterion, matrix, scope = self.performances.criterion, self.matrix, self.performances.scope
        (best, *others), q = criterion.classes, np.ascontiguousarray(matrix.q.T)
        limit = scope.cutoff if criterion.criterion.heeds_cutoff else None
        by_time = (
            best.value.span.text == "time" and best.sign < 0 if best.value else limit is not None
        )
        plain = best.solved and not any(each.solved or each.value for each in others)
        quantification = criterion.quantifications[0]
        if not (self.reads_time and by_time and plain and quantification) or self._is_erratic:
            return Runs(q, np.broadcast_to(np.inf, q.shape), None)
        times = np.ascontiguousarray(solving_times(self.performances, matrix).T)
        costs = sum(step.costs.max() for step in self.described.features.steps)
        last = limit or times.max(where=np.isfinite(times), initial=0) + costs or 1.0
        seconds = np.append(0, np.geomspace(last / 1e8, last, 100))
        worth = np.array([quantification.at(each) for each in seconds.tolist()], float)
        seconds, worth = seconds[np.isfinite(worth)], worth[np.isfinite(worth)]
        unsolved = (
            criterion.quantifications[-1] and criterion.quantifications[-1].at(None)
            if others
            else None
        )
        if (matrix.solved.T & np.isinf(times)).any() or not len(worth):
            return Runs(q, times, None)
        return Runs(
            q,
            times,
            Clock(
                seconds, worth - (worth[-1] if unsolved is None else unsolved), limit or math.inf
            ),
        )

    def strategy(self, selector: Selector) -> str:
        if selector.forest is None:
            return (
                "one schedule for all"
                if (selector.fixed.first != NONE).any()
                else "the single best"
            )
        features = self.described.features
        used = [self.described.names[at] for at in features.columns(selector.steps)]
        steps = [features.steps[at].name for at in selector.steps]
        if len(features.steps) > 1 and all(steps):
            listed = (
                "all steps" if len(steps) == len(features.steps) else f"the steps {some(steps, 8)}"
            )
            return f"selection by {listed} ({counted(len(used), 'feature')})"
        return f"selection by {some(used, 8) if len(used) <= 8 else counted(len(used), 'feature')}"
