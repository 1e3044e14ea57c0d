"""The questions `ert`, `convergence` and `ecdf`, which read the runs' traces."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from perfkb.analysis import progress
from perfkb.analysis.progress import Floats
from perfkb.answers.answer import Answer
from perfkb.answers.column_types import SECONDS, UNTYPED, ColumnType
from perfkb.basis import changed
from perfkb.criteria.measures import SIGNS, UNKNOWN, stated_by
from perfkb.errors import PerfkbError, some
from perfkb.expressions.tree import Name, Node, unwrapped
from perfkb.names import plain, spell_name, spell_number
from perfkb.questions.clauses import Named, text_of
from perfkb.questions.directions import measure_signs
from perfkb.questions.performances import performances_of
from perfkb.questions.selection import Selection
from perfkb.questions.traces import PUBLISHED_ROUNDING, ROUNDING, primal_gap
from perfkb.store.traces import TIME


class _Runs:
    """The traces of a selection's runs. A loss is lower where the value is better.

    `table` has a row for each run, and one without points for each that is missing.
    """

    def __init__(self, selection: Selection, measure: Named | None, gaps: bool = False) -> None:
        self._db, self._traces = selection.workspace, selection.judging.traces
        self.trace = self._traces.of(measure and measure.name)
        self.sign = _sign(selection, self.trace.measure)
        self.clock_type = SECONDS if self.trace.clock == TIME else UNTYPED
        performances = performances_of(selection, reads="performances", gaps=gaps)
        self.basis = changed(
            performances.basis,
            criterion=None,
            repetitions=None,
            mixed=0,
            notes=selection.basis.notes,
        )
        self.algorithms, self.instances = map(performances.chosen, ("algorithm", "instance"))
        points = performances.selection.groups.tagged(self._traces.points(self.trace))
        self.table = self._db.stage(
            f"""select algorithm, instance, repetition, ended, points, best
            from (select id as algorithm, name from {self.algorithms})
            cross join (select id as instance from {self.instances})
            left join {points} using (algorithm, instance)
            left join {self._traces.best(self.trace, self.sign)} using (instance)"""
        )

    def values(self, select: str) -> list[Any]:
        return self._db.column(f"select {select} from {self.table}")

    def curves(self, loss: str) -> Iterator[tuple[str, Floats, Floats, Floats, Floats]]:
        """Yield each algorithm's name, the moments, and its runs' losses, weights and best values.

        `loss` is SQL over `value` and `best`. The repetitions on an instance share its weight.
        """
        points = self._db.arrays(
            f"""select algorithm, run, spent, ({loss})::double as loss from (
                select algorithm, rowid as run, best, unnest(points, recursive := true)
                from {self.table})"""
        )
        runs = self._db.arrays(
            f"""select algorithm, 1 / count(*) over (partition by algorithm, instance) as weight,
                coalesce(best, 'nan') as best from {self.table} order by rowid"""
        )
        limit = self._traces.limits.get(self.trace.clock) or self.values("max(ended)")[0] or 0
        moments = progress.moments_of(points["spent"], points["spent"].max(initial=limit))
        for number, name in self._db.rows(f"select id, name from {self.algorithms} order by id"):
            own, its = np.flatnonzero(runs["algorithm"] == number), points["algorithm"] == number
            run = np.searchsorted(own, points["run"][its])
            lowest = progress.lowest_at(
                moments, len(own), run, points["spent"][its], points["loss"][its]
            )
            yield name, moments, lowest, runs["weight"][own], runs["best"][own]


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


def ert(selection: Selection, target: Node, measure: Named | None = None) -> Answer:
    runs = _Runs(selection, measure, gaps=True)
    translator = selection.judging.columns.translator("instance", target, lambda: selection.groups)
    is_published = f"{isinstance(unwrapped(target), Name)} and target != floor(target)"
    slack = f"if({is_published}, {PUBLISHED_ROUNDING}, {ROUNDING}) * abs(target)"
    reaches = f"{runs.sign} * (point.value - target) >= -{slack}"
    rows = selection.workspace.rows(
        f"""select a.name, i.name, target,
            fsum(coalesce(hit, ended)) / nullif(count(hit), 0) as ert, count(hit), count(repetition)
        from (
            select *, list_filter(points, lambda point: {reaches})[1].spent as hit
            from {runs.table} join (
                select id as instance, ({translator.number(target)})::double as target
                from {runs.instances}, (select 0 as group_id)
            ) using (instance)
        )
        join {runs.algorithms} a on a.id = algorithm join {runs.instances} i on i.id = instance
        group by a.name, i.name, i.id, target
        having count(repetition) > 0 or {runs.basis.filled > 0}
        order by i.id, ert nulls last, a.name"""
    )
    columns = ("algorithm", "instance", "target", "ert", "successes", "runs")
    note = (
        f"The {runs.trace.clock} that all runs spent until their {runs.trace.measure} reached "
        "the target or they ended, over the number that reached it."
    )
    types = {"ert": runs.clock_type._replace(better="lower")}
    return Answer.of(columns, rows, runs.basis.noting(note), types=types)


def convergence(
    selection: Selection, measure: Named | None = None, relative: bool | None = None
) -> Answer:
    """Values of different instances compare only as gaps, unless they have one best value."""
    runs = _Runs(selection, measure)
    if relative is None:
        relative = runs.values("count(distinct best)")[0] > 1
    sign = -1 if relative else runs.sign
    rows: list[tuple[Any, ...]] = []
    loss = primal_gap("value", "best") if relative else f"{-sign} * value"
    for name, moments, losses, _, best in runs.curves(loss):
        if relative:
            losses = np.minimum(losses[~np.isnan(best)], 1)
        if len(losses):
            low, median, high = (-sign * progress.quartiles(losses))[::-sign]
            rows += _changes(name, moments, [median, low, high])
    shown = f"primal gap of {runs.trace.measure}" if relative else runs.trace.measure
    note = f"The median {shown} and its quartiles over all runs, by {runs.trace.clock}."
    if relative:
        note += " The gap is 1 before the first solution."
    types = {
        "spent": runs.clock_type,
        "median": ColumnType(better="higher" if sign > 0 else "lower"),
    }
    basis = changed(runs.basis, measure=shown).noting(note)
    return Answer.of(("algorithm", "spent", "median", "q1", "q3"), rows, basis, types=types)


def ecdf(
    selection: Selection, targets: Sequence[float] = (), measure: Named | None = None
) -> Answer:
    """No gap is relative to a best value of 0, so there the default targets are distances."""
    runs = _Runs(selection, measure)
    gaps, distances = progress.GAP_TARGETS, progress.DISTANCE_TARGETS
    if targets:
        loss, kinds = f"{-runs.sign} * value", [some(map(spell_number, targets), 8)]
        gaps = distances = -runs.sign * np.array(targets, float)
    else:
        loss = f"if(best = 0, abs(value), {primal_gap('value', 'best')})"
        spelled = {
            False: f"{len(gaps)} primal gaps from 1 to 0.0001",
            True: f"{len(distances)} distances from 100 to 1e-8 from a best value of 0",
        }
        kinds = [spelled[kind] for kind in spelled if kind in runs.values("distinct best = 0")]
        if not kinds:
            raise PerfkbError("no run has a solution, so there are no targets")
    rows: list[tuple[Any, ...]] = []
    for name, moments, losses, weights, best in runs.curves(loss):
        if not targets:  # an instance without any solution has no targets
            weights = weights * ~np.isnan(best)
        shares = np.empty_like(losses)
        for own, goals in ((best == 0, distances), (best != 0, gaps)):
            shares[own] = progress.share_reached(losses[own], goals + ROUNDING * abs(goals))
        rows += _changes(name, moments, [np.average(shares, axis=0, weights=weights)])
    note = f"The share of the targets reached, by {runs.trace.clock}: {' or '.join(kinds)}."
    types = {"spent": runs.clock_type, "share": ColumnType(better="higher")}
    basis = changed(runs.basis, measure="share of targets reached").noting(note)
    return Answer.of(("algorithm", "spent", "share"), rows, basis, types=types)


def _changes(name: str, moments: Floats, series: list[Floats]) -> Iterator[tuple[Any, ...]]:
    """Yield a row wherever a series changes, and at the end. NaN is an empty cell."""
    earlier = [None] * len(series)
    for spent, *numbers in zip(moments.tolist(), *(one.tolist() for one in series), strict=True):
        cells: list[Any] = [None if np.isnan(number) else number + 0.0 for number in numbers]
        if cells != earlier or spent == moments[-1]:
            yield name, plain(spent), *cells
        earlier = cells
