"""The questions `ert`, `convergence` and `ecdf`, which read the runs' traces."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from perfkb.analysis import progress
from perfkb.analysis.arrays import Array
from perfkb.answers.answer import Answer
from perfkb.answers.column_types import SECONDS, UNTYPED, ColumnType
from perfkb.basis import Basis, changed
from perfkb.criteria.measures import SIGNS, UNKNOWN, stated_by
from perfkb.errors import PerfkbError, some
from perfkb.expressions.tree import Name, Node, unwrapped
from perfkb.names import plain, spell_name, spell_number
from perfkb.questions.clauses import Named, text_of
from perfkb.questions.directions import measure_signs
from perfkb.questions.performances import Performances
from perfkb.questions.selection import Selection
from perfkb.questions.stacks import Stack
from perfkb.questions.traces import PUBLISHED_ROUNDING, ROUNDING, primal_gap
from perfkb.store.traces import TIME

_GAP = primal_gap("point.value", "best")


class _Curve(NamedTuple):
    """An algorithm's runs in one group: each one's `weight`, `best` value and number of `points`.

    `spent` and `loss` have the points of one run after the other's.
    """

    algorithm: str
    ended: float
    weight: Array
    best: Array
    points: Array
    spent: Array
    loss: Array

    def lowest_at(self, moments: Array) -> Array:
        return progress.lowest_at(moments, self.points, self.spent, self.loss)


class _Runs:
    """The traces of a stack's runs. A loss is lower where the value is better.

    `table` has a row for each run, and one without points for each that is missing.
    """

    def __init__(self, stack: Stack, measure: Named | None) -> None:
        self._stack, self._traces = stack, stack.selection.judging.traces
        self.trace = self._traces.of(measure and measure.name)
        self.sign = _sign(stack.selection, self.trace.measure)
        self.clock_type = SECONDS if self.trace.clock == TIME else UNTYPED
        self.table = f"""(
            from (select id as algorithm, name from {stack.members("algorithm")})
            cross join (select group_id, id as instance from {stack.members("instance")})
            left join {stack.whole.groups.tagged(self._traces.points(self.trace))}
                using (group_id, algorithm, instance)
            left join {self._traces.best(self.trace, self.sign)} using (instance))"""

    def basis(self, performances: Performances, note: str, measure: str | None = None) -> Basis:
        """Return the group's basis without what the criterion adds, since that is not read."""
        unjudged = changed(performances.basis, criterion=None, repetitions=None, mixed=0)
        return changed(unjudged, measure=measure, notes=(*self._stack.selection.basis.notes, note))

    def curves(self, loss: str) -> list[list[_Curve]]:
        """Return those of each group. The repetitions on an instance share its weight.

        `loss` is SQL over a `point`, the `best` value, and whether those of the group `differ`.
        """
        columns = self._stack.selection.workspace.arrays(
            f"""select group_id, name, coalesce(max(ended), 0), list(weight),
                list(coalesce(best, 'nan')), list(coalesce(len(points), 0)),
                flatten(list([point.spent for point in points])),
                flatten(list([({loss})::double for point in points]))
            from (
                select *, 1 / count(*) over (partition by group_id, algorithm, instance) as weight,
                    min(best) over own < max(best) over own as differ
                from {self.table} window own as (partition by group_id)
            ) group by group_id, algorithm, name order by algorithm"""
        )
        found = defaultdict(list)
        for group, *curve in zip(*columns.values(), strict=True):
            found[group].append(_Curve(*curve))
        return [found[group] for group in self._stack.ids]

    def moments(self, curves: list[_Curve]) -> Array:
        limit = self._traces.limits.get(self.trace.clock) or max(curve.ended for curve in curves)
        spent = np.concatenate([curve.spent for curve in curves])
        return progress.moments_of(spent, spent.max(initial=limit))


def _sign(selection: Selection, measure: str) -> int:
    stated = stated_by(text_of(selection.clauses.using)).get(measure)
    sign = SIGNS[stated] if stated else measure_signs(selection.dataset)[measure]
    if sign == UNKNOWN:
        name = spell_name(measure)
        raise PerfkbError(
            f"nothing says whether a lower or a higher {name} is better",
            hint=f"Add `using lowest({name})` or `using highest({name})`, or import with --using.",
        )
    return sign


def ert(stack: Stack, target: Node, measure: Named | None = None) -> list[Answer]:
    runs, selection = _Runs(stack, measure), stack.selection
    translator = selection.judging.columns.translator("instance", target, lambda: selection.groups)
    is_published = f"{isinstance(unwrapped(target), Name)} and target != floor(target)"
    slack = f"if({is_published}, {PUBLISHED_ROUNDING}, {ROUNDING}) * abs(target)"
    reaches = f"{runs.sign} * (point.value - target) >= -{slack}"
    found = stack.whole.groups.fetch(
        f"""select group_id, name, instance_name, target,
            fsum(coalesce(hit, ended)) / nullif(count(hit), 0) as ert, count(hit), count(repetition)
        from (
            select *, list_filter(points, lambda point: {reaches})[1].spent as hit
            from {runs.table} join (
                select group_id, id as instance, name as instance_name,
                    ({translator.number(target)})::double as target
                from {stack.members("instance")}
            ) using (group_id, instance)
        ) group by group_id, name, instance_name, instance, target
        having count(repetition) > 0 or {selection.policy == "worst"}
        order by instance, ert nulls last, name"""
    )
    columns = ("algorithm", "instance", "target", "ert", "successes", "runs")
    note = (
        f"The {runs.trace.clock} that all runs spent until their {runs.trace.measure} reached "
        "the target or they ended, over the number that reached it."
    )
    types = {"ert": runs.clock_type._replace(better="lower")}
    return [
        Answer.of(columns, found[own.group], runs.basis(own, note), types=types)
        for own in stack.groups
    ]


def convergence(
    stack: Stack, measure: Named | None = None, relative: bool | None = None
) -> list[Answer]:
    """Values of different instances compare only as gaps, unless they have one best value."""
    runs = _Runs(stack, measure)

    def answer(performances: Performances, curves: list[_Curve]) -> Answer:
        differ = np.fmin.reduce(curves[0].best) < np.fmax.reduce(curves[0].best)
        is_gap = differ if relative is None else relative
        sign, moments = -1 if is_gap else runs.sign, runs.moments(curves)
        rows: list[tuple[Any, ...]] = []
        for curve in curves:
            losses = curve.lowest_at(moments)
            if is_gap:
                losses = np.minimum(losses[~np.isnan(curve.best)], 1)
            if len(losses):
                low, median, high = (-sign * progress.quartiles(losses))[::-sign]
                rows += _changes(curve.algorithm, moments, np.array([median, low, high]))
        shown = f"primal gap of {runs.trace.measure}" if is_gap else runs.trace.measure
        note = f"The median {shown} and its quartiles over all runs, by {runs.trace.clock}."
        if is_gap:
            note += " The gap is 1 before the first solution."
        better = ColumnType(better="higher" if sign > 0 else "lower")
        columns = ("algorithm", "spent", "median", "q1", "q3")
        types = {"spent": runs.clock_type, "median": better}
        return Answer.of(columns, rows, runs.basis(performances, note, shown), types=types)

    test = "differ" if relative is None else bool(relative)
    return stack.each(answer, runs.curves(f"if({test}, {_GAP}, {-runs.sign} * point.value)"))


def ecdf(stack: Stack, targets: Sequence[float] = (), measure: Named | None = None) -> list[Answer]:
    """No gap is relative to a best value of 0, so there the default targets are distances."""
    runs = _Runs(stack, measure)
    gaps, distances = progress.GAP_TARGETS, progress.DISTANCE_TARGETS
    loss = f"if(best = 0, abs(point.value), {_GAP})"
    if targets:
        loss = f"{-runs.sign} * point.value"
        gaps = distances = -runs.sign * np.array(targets, float)
    gaps, distances = (goals + ROUNDING * abs(goals) for goals in (gaps, distances))

    def answer(performances: Performances, curves: list[_Curve]) -> Answer:
        goals = some(map(spell_number, targets), 8) or _default_targets(curves[0].best)
        moments = runs.moments(curves)
        rows: list[tuple[Any, ...]] = []
        for curve in curves:
            # By default, an instance without any solution has no targets.
            weights = curve.weight if targets else curve.weight * ~np.isnan(curve.best)
            shares = curve.lowest_at(moments)
            for own, losses in ((curve.best == 0, distances), (curve.best != 0, gaps)):
                shares[own] = progress.share_reached(shares[own], losses)
            # The runs come in any order, and a sorted sum is the same every time.
            mean = np.sort(weights[:, None] * shares, axis=0).sum(axis=0) / np.sort(weights).sum()
            rows += _changes(curve.algorithm, moments, mean[None])
        note = f"The share of the targets reached, by {runs.trace.clock}: {goals}."
        basis = runs.basis(performances, note, "share of targets reached")
        types = {"spent": runs.clock_type, "share": ColumnType(better="higher")}
        return Answer.of(("algorithm", "spent", "share"), rows, basis, types=types)

    return stack.each(answer, runs.curves(loss))


def _default_targets(best: Array) -> str:
    kinds = []
    if np.nan_to_num(best).any():
        kinds.append(f"{len(progress.GAP_TARGETS)} primal gaps from 1 to 0.0001")
    if (best == 0).any():
        count = len(progress.DISTANCE_TARGETS)
        kinds.append(f"{count} distances from 100 to 1e-8 from a best value of 0")
    if not kinds:
        raise PerfkbError("no run has a solution, so there are no targets")
    return " or ".join(kinds)


def _changes(name: str, moments: Array, series: Array) -> Iterator[tuple[Any, ...]]:
    """Yield a row wherever a series changes, and at the end. NaN is an empty cell."""
    known = np.where(np.isnan(series), np.inf, series)
    is_shown = (known != np.hstack([np.full((len(series), 1), np.inf), known[:, :-1]])).any(axis=0)
    is_shown[-1] = True
    for spent, cells in zip(moments[is_shown].tolist(), series.T[is_shown].tolist(), strict=True):
        yield name, plain(spent), *(None if math.isnan(cell) else cell + 0.0 for cell in cells)
