"""The gate's verdicts on one build: against its history, or against a base measured beside it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.analysis.comparisons import magnitude
from perfkb.analysis.gate import Changes, changes_from_base, changes_from_history, verdicts_of
from perfkb.analysis.histories import SHORTEST
from perfkb.analysis.machines import offsets_of
from perfkb.analysis.noise import ROUNDING
from perfkb.answers.history_answers import VERDICTS, Verdicts
from perfkb.basis import Basis, changed
from perfkb.errors import PerfkbError, counted, some
from perfkb.names import abbreviated, named_by
from perfkb.questions.algorithms.history_cells import Setting, cells_of, machine_of
from perfkb.questions.algorithms.timelines import Jobs, Timelines
from perfkb.questions.performances import performances_of
from perfkb.questions.selection import Selection

_RECENT = 150
"""So many jobs of the history are read."""
_TIMES = ("time", "cpu", "user", "system")
_MIN_CPU_SHARE = 0.2
"""A benchmark that computes for less of its time mostly waits, so its CPU time says little."""


class Build(NamedTuple):
    """Each benchmark's values, in which NaN is a failed run. `turn` is -1 if higher is better."""

    values: Mapping[str, Array]
    machines: list[Setting]
    measure: str
    turn: int
    basis: Basis


class _Row(NamedTuple):
    instance: str
    before: float | None = None
    after: float | None = None
    ratio: float | None = None
    low: float | None = None
    high: float | None = None
    verdict: str = "unclear"


class _Scale(NamedTuple):
    """Makes differences relative: by logarithms, or as shares of a size where values reach 0."""

    are_logs: Array
    sizes: Array
    turn: int

    @classmethod
    def of(cls, benchmarks: Iterable[Array], turn: int) -> "_Scale":
        ends = np.array([(np.nanmin(own), np.nanmedian(np.abs(own))) for own in benchmarks])
        return cls(ends[:, 0] > 0, np.where(ends[:, 1] > 0, ends[:, 1], 1), turn)

    def only(self, at: int) -> "_Scale":
        return _Scale(self.are_logs[at], self.sizes[at], self.turn)

    def apply(self, values: Array) -> Array:
        shares = values / self.sizes
        scaled: Array = self.turn * np.log(shares, out=shares, where=self.are_logs)
        return scaled

    def undo(self, scaled: Array) -> Array:
        shares = self.turn * scaled
        values: Array = self.sizes * np.where(self.are_logs, np.exp(shares * self.are_logs), shares)
        return values

    def rows(
        self, names: Sequence[str], after: Array, changes: Changes, threshold: float
    ) -> list[_Row]:
        is_sure = np.isfinite(changes.low)
        scaled = self.apply(after) - changes.change
        before = self.undo(scaled)
        ends = [
            self.undo(scaled + np.where(is_sure, end, 0)) for end in (changes.low, changes.high)
        ]
        verdicts = verdicts_of(changes, threshold)
        rows = []
        for at, name in enumerate(names):
            old, new = float(before[at]), float(after[at])
            ratio = new / old if old > ROUNDING * self.sizes[at] else None
            low = high = None
            if ratio is not None and is_sure[at]:
                low, high = sorted(float(end[at]) / old for end in ends)
            rows.append(_Row(name, old, new, ratio, low, high, verdicts[at]))
        return rows


def build_of(selection: Selection, *, single_runs: bool) -> Build:
    """Return the runs of the selection's one algorithm."""
    performances = performances_of(selection, reads="order", gaps=True, policy="refuse")
    cells = cells_of(performances, single_runs=single_runs)
    order = np.lexsort([cells.values, cells.instance])
    numbers, firsts = np.unique(cells.instance[order], return_index=True)
    groups = zip(numbers, np.split(cells.values[order], firsts[1:]), strict=True)
    criterion = performances.criterion.criterion
    return Build(
        {cells.instances[number]: values for number, values in groups},
        list(map(machine_of, cells.settings)),
        criterion.measure,
        -1 if criterion.classes[0].sign > 0 else 1,
        changed(performances.basis, absent=0, among=None, algorithms=0, instances=0),
    )


def against_history(new: Build, found: Timelines, base: str | None, threshold: float) -> Verdicts:
    """Judge the build by the history up to the commit `base`."""
    if "algorithm" in found.timelines[0].names:
        raise PerfkbError("the gate needs a history whose algorithms are the commits")
    machine = _one_machine(new)
    jobs = _history_for(machine, found.histories)
    end = found.commits.index(named_by("commit", base, found.commits)) if base else math.inf
    recent = np.flatnonzero(jobs.places <= end)[-_RECENT:]
    if not len(recent):
        raise PerfkbError(f"this machine has measured no commit up to {base}")
    jobs = jobs.part(recent, np.flatnonzero(jobs.ran[recent].any(axis=0)))
    pasts = {str(own["instance"]): jobs.timeline(at).values for at, own in enumerate(jobs.names)}
    first, last = (abbreviated(found.commits[place]) for place in jobs.places[[0, -1]])
    notes = [f"Against {counted(len(recent), 'job')}, from {first} to {last}."]

    compared = [
        name
        for name, values in new.values.items()
        if np.isfinite(values).all() and np.isfinite(pasts.get(name, [])).sum() >= SHORTEST
    ]
    machine = {name: machine[name] for name in machine if any(name in own for own in jobs.machines)}
    if machine and machine not in jobs.machines:
        notes.append("The history has no job on this machine, so no change can be judged.")
        compared = []
    elif short := [name for name in new.values if 0 < len(pasts.get(name, ())) < SHORTEST]:
        notes.append(f"Too few earlier results to show the noise, for {some(short)}.")
    rows = []
    if compared:
        columns = {name: at for at, name in enumerate(pasts)}
        after = np.array([new.values[name].mean() for name in compared])
        values = np.vstack([jobs.values[:, [columns[name] for name in compared]], after])
        scale = _Scale.of(values.T, new.turn)
        scaled = scale.apply(values)
        if machine and (numbers := jobs.machine_numbers) is not None:
            offsets = offsets_of(scaled[:-1], numbers, are_named=True)
            scaled -= np.vstack([offsets, offsets[jobs.machines.index(machine)]])
        changes = changes_from_history(scaled[:-1], scaled[-1], threshold)
        rows = scale.rows(compared, after, changes, threshold)
        notes.append("`before` is what the history leads to expect on this job's runner.")
    ran_last = jobs.ran[jobs.places == jobs.places[-1]].any(axis=0)
    lasts = {name: pasts[name][-1:] for name in pasts}
    expected = [name for name, has_run in zip(pasts, ran_last, strict=True) if has_run]
    return _verdicts(new, rows, lasts, expected, notes, threshold)


def against_base(
    new: Build, base: Build, cpu: tuple[Build, Build] | None, threshold: float
) -> Verdicts:
    """Judge the build by a base's repetitions. `cpu` has the CPU times of both, to judge by."""
    notes = ["Against a base, by the noise of the repetitions."]
    rows = _rows_from_base(new, base, threshold)
    if _one_machine(new) != _one_machine(base):
        notes.append("The base ran on another machine, so no change can be judged.")
        rows = {}
    elif cpu:
        notes.append("A benchmark that mostly computes is judged by its CPU time.")
        for name, row in _rows_from_base(*cpu, threshold).items():
            wall = rows.get(name)
            if wall and (row.before or 0) >= _MIN_CPU_SHARE * (wall.before or 0):
                is_contradicted = wall.verdict in {"worse", "better"} - {row.verdict}
                rows[name] = row._replace(verdict="unclear") if is_contradicted else row
    if single := [name for name, row in rows.items() if row.low is None]:
        notes.append(f"Without repetitions nothing shows the noise, for {some(single)}.")
    return _verdicts(new, list(rows.values()), base.values, list(base.values), notes, threshold)


def _rows_from_base(new: Build, base: Build, threshold: float) -> dict[str, _Row]:
    pairs = {name: (base.values.get(name), values) for name, values in new.values.items()}
    both = {
        name: np.concatenate([before, after])
        for name, (before, after) in pairs.items()
        if before is not None and np.isfinite(before).all() and np.isfinite(after).all()
    }
    if not both:
        return {}
    scale = _Scale.of(both.values(), new.turn)
    bases, news = (
        [scale.only(at).apply(build.values[name]) for at, name in enumerate(both)]
        for build in (base, new)
    )
    changes = changes_from_base(bases, news, is_time=new.measure in _TIMES)
    after = np.array([scale.only(at).undo(values.mean()) for at, values in enumerate(news)])
    return {row.instance: row for row in scale.rows(list(both), after, changes, threshold)}


def _one_machine(build: Build) -> Setting:
    first, *others = build.machines
    if any(machine != first for machine in others):
        raise PerfkbError("these files are from several machines", hint="Gate each by itself.")
    return first


def _history_for(machine: Setting, histories: Sequence[Jobs]) -> Jobs:
    fitting = [jobs for jobs in histories if len(histories) == 1 or jobs.machines[0] == machine]
    if not fitting:
        raise PerfkbError(
            "each commit ran on several machines, and this build names none of them",
            hint="Choose one, as in --among \"machine = 'NAME'\".",
        )
    return fitting[0]


def _verdicts(
    new: Build,
    rows: list[_Row],
    earlier: Mapping[str, Array],
    expected: Sequence[str],
    notes: list[str],
    threshold: float,
) -> Verdicts:
    """Complete the `rows` with the benchmarks that could not be compared."""
    if not new.values.keys() & earlier.keys():
        raise PerfkbError(
            "no benchmark of this build has an earlier result: "
            f"it has {some(new.values, 2)}, and before there were {some(earlier, 2)}",
            hint="Both sides need the same names. `--column PARAMETER=ignore` takes one out.",
        )
    compared = {row.instance for row in rows}
    for name, values in new.values.items():
        if name not in compared:
            rows.append(_uncompared(name, earlier.get(name), values))
    if absent := [name for name in expected if name not in new.values]:
        rows += [_Row(name, _mean(earlier[name])) for name in absent]
        notes.append(f"Not in this build: {some(absent)}.")
    if failed := [name for name, values in new.values.items() if np.isnan(values).any()]:
        notes.append(f"Failed, or without a {new.measure or 'result'}: {some(failed)}.")
    notes.append(f"A change counts beyond {100 * threshold:g}%.")
    rows.sort(key=lambda row: (VERDICTS.index(row.verdict), -magnitude(row.ratio), row.instance))
    basis = new.basis.noting(*notes).with_details(measure=new.measure, threshold=threshold)
    return Verdicts.of(_Row._fields, rows, basis)


def _uncompared(name: str, earlier: Array | None, values: Array) -> _Row:
    after = _mean(values)
    if earlier is None:
        return _Row(name, after=after, verdict="new")
    before = _mean(earlier)
    if before is not None and after is not None:
        return _Row(name, before, after, after / before if before > 0 else None)
    verdict = "unclear" if before == after else "worse" if after is None else "better"
    return _Row(name, before, after, verdict=verdict)


def _mean(values: Array) -> float | None:
    return float(values.mean()) if np.isfinite(values).all() else None
