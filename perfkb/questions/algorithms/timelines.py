"""The runs in scope as histories: a timeline for each benchmark, over commits or revisions."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.basis import Basis, changed
from perfkb.errors import PerfkbError, some
from perfkb.names import SETTINGS, VERSIONS, spell_value
from perfkb.questions.algorithms import commit_order
from perfkb.questions.algorithms.commit_order import Order
from perfkb.questions.algorithms.history_cells import Cells, Setting, cells_of, machine_of
from perfkb.questions.clauses import Named
from perfkb.questions.performances import Performances, performances_of
from perfkb.questions.selection import Selection
from perfkb.store.records import Value

Names = dict[str, Value]


class Timeline(NamedTuple):
    """`places` are the positions of the commits on which it ran. A failed run's value is NaN."""

    names: Names
    places: Array
    values: Array

    @property
    def failures(self) -> Array:
        """The places of the commits at which it failed in every job."""
        return np.setdiff1d(self.places, self.places[~np.isnan(self.values)])


class Jobs(NamedTuple):
    """One history. Its arrays have a row for each job, oldest first, and a column for each name.

    Each job has the place of its commit, and a machine. That is empty if its name tells nothing.
    """

    names: list[Names]
    places: Array
    machines: list[Setting]
    ran: Array
    values: Array

    def timeline(self, benchmark: int) -> Timeline:
        ran = self.ran[:, benchmark]
        return Timeline(self.names[benchmark], self.places[ran], self.values[ran, benchmark])

    def part(self, rows: Array, columns: Array) -> "Jobs":
        names, machines = [self.names[at] for at in columns], [self.machines[at] for at in rows]
        cells = np.ix_(rows, columns)
        return Jobs(names, self.places[rows], machines, self.ran[cells], self.values[cells])

    @property
    def machine_numbers(self) -> Array | None:
        """Each job's machine as a number from 0, or None if there is only one."""
        kinds, numbers = np.unique(list(map(repr, self.machines)), return_inverse=True)
        return numbers if len(kinds) > 1 else None


class Timelines(NamedTuple):
    """There are several `histories` if each commit ran on several machines.

    `sign` is 1 if higher values are better.
    """

    order: Order
    histories: list[Jobs]
    timelines: list[Timeline]
    along: str
    measure: str
    sign: int
    basis: Basis

    @property
    def commits(self) -> list[str]:
        return self.order.commits


def timelines_of(selection: Selection, along: Named | None) -> Timelines:
    """Benchmarks may come and go, so a missing run is only a gap, unless a clause says more."""
    policy = selection.clauses.missing or "refuse"
    performances = performances_of(selection, reads="order", gaps=True, policy=policy)
    cells = cells_of(performances)
    attribute = _revision(selection, along)
    if attribute is None:
        order = commit_order.order_of_algorithms(performances, cells.algorithms, along)
        names: list[Names] = [{"instance": name} for name in cells.instances]
        histories = _histories(cells, order.places[cells.algorithm], cells.instance, names)
    else:
        order, workloads = _revisions(performances, cells, attribute, is_stated=bool(along))
        numbers = {workload: at for at, workload in enumerate(dict.fromkeys(workloads))}
        names = [
            {"instance": own, "algorithm": name} for own in numbers for name in cells.algorithms
        ]
        workload = np.array([numbers[own] for own in workloads])[cells.instance]
        benchmarks = workload * len(cells.algorithms) + cells.algorithm
        histories = _histories(cells, order.places[cells.instance], benchmarks, names)
    timelines = [jobs.timeline(at) for jobs in histories for at in range(len(jobs.names))]
    attribute = attribute or along
    label = attribute.name if attribute else "commit"
    criterion = performances.criterion.criterion
    return Timelines(
        order,
        histories,
        timelines,
        "commit" if label in ("algorithm", "instance") else label,
        criterion.measure,
        criterion.classes[0].sign,
        changed(performances.basis, absent=0),
    )


def _histories(cells: Cells, places: Array, benchmarks: Array, names: list[Names]) -> list[Jobs]:
    """Arrange the cells as one history, or as one for each machine if they ran side by side."""
    keys = places * len(cells.settings) + cells.setting
    is_job = np.bincount(keys) > 0
    job_places, job_settings = np.divmod(np.flatnonzero(is_job), len(cells.settings))
    ran = np.zeros((len(job_places), len(names)), bool)
    values = np.full(ran.shape, np.nan)
    at = (np.cumsum(is_job) - 1)[keys], benchmarks
    ran[at], values[at] = True, cells.values

    machines = [machine_of(cells.settings[number]) for number in job_settings]
    for name in SETTINGS:
        if 2 * len({machine.get(name) for machine in machines}) > max(len(machines), 2):
            for machine in machines:  # nearly every job has a name of its own
                machine.pop(name, None)
    whole = Jobs(names, job_places, machines, ran, values)
    numbers = whole.machine_numbers
    if numbers is None or not _are_side_by_side(whole):
        return [whole]
    differing = [name for name in SETTINGS if len({own.get(name) for own in machines}) > 1]
    histories = []
    for number in range(numbers.max() + 1):
        rows = np.flatnonzero(numbers == number)
        jobs = whole.part(rows, np.flatnonzero(ran[rows].any(axis=0)))
        labels = {name: jobs.machines[0].get(name) for name in differing}
        histories.append(jobs._replace(names=[own | labels for own in jobs.names]))
    return histories


def _are_side_by_side(jobs: Jobs) -> bool:
    """Return whether most results are of a commit and benchmark that another job measured too."""
    firsts = np.flatnonzero(np.diff(jobs.places, prepend=-1))
    counts = np.add.reduceat(jobs.ran, firsts, dtype=int)
    return bool(2 * counts[counts > 1].sum() > counts.sum())


def _revision(selection: Selection, along: Named | None) -> Named | None:
    """Return the attribute of the instances that the history runs along, if it does."""
    if along:
        owner = selection.owner_of(along)
        if owner == "run":
            raise PerfkbError("a history runs along algorithms or instances, not repetitions")
        return along if owner == "instance" else None
    revision = next((name for name in VERSIONS if name in selection.columns("instance")), None)
    if revision is None and selection.dataset.fields_of("algorithm", "option"):
        hint = "If one of the options is the commit, name it: steps(along = OPTION)."
        raise PerfkbError("these algorithms are configurations, and no history", hint=hint)
    return Named(revision) if revision else None


def _revisions(
    performances: Performances, cells: Cells, attribute: Named, is_stated: bool
) -> tuple[Order, list[str]]:
    """Return the order of the instances, and the workload of each."""
    keys = commit_order.keys_of(performances, "instance", cells.instances, attribute)
    attributes = {
        name: commit_order.values_of(performances, "instance", Named(name))
        for name in performances.selection.dataset.fields_of("instance")
    }
    if not is_stated:
        commit_order.refuse_another_order(attributes, attribute.name, keys)
    telling = [values for values in attributes.values() if _tells_apart(values, keys)]
    workloads = ["/".join(str(own[at]) for own in telling) or "all" for at in range(len(keys))]
    counts = Counter(zip(workloads, keys, strict=True))
    if twice := dict.fromkeys(key for (_, key), count in counts.items() if count > 1):
        raise PerfkbError(
            f"several instances stand at {some(map(spell_value, twice))}, "
            "and no attribute tells their histories apart",
            hint="Choose one history with `where`, or ask `by` what tells them apart.",
        )
    return commit_order.order_of_revisions(keys, is_stated), workloads


def _tells_apart(values: Sequence[Value], keys: Sequence[Value]) -> bool:
    """Return whether an attribute differs among the instances of one key, and its values recur."""
    differs = len(set(zip(keys, values, strict=True))) > len(set(keys))
    return differs and 2 * len(set(values)) <= len(values)
