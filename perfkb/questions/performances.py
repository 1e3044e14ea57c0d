"""The performances that a question reads in each group, checked to be complete and lawful."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from perfkb.basis import Basis, changed
from perfkb.criteria.compiled import CompiledCriterion
from perfkb.errors import PerfkbError, counted
from perfkb.questions.classes import Classes
from perfkb.questions.clauses import AlgorithmSet
from perfkb.questions.groups import Groups, of_group
from perfkb.questions.per_group import Nothing, PerGroup, mapped, only
from perfkb.questions.performance_table import PerformanceTable
from perfkb.questions.selection import Selection

READS = ("runs", "performances", "order", "quantifications")
"""What a question needs. Each is more than the last: raw runs, a criterion, its direction, and a
number for every run.
"""
_MOST_NAMED = 3


class MissingRuns(PerfkbError):
    """Some runs are missing, and no policy says what to do."""


class NothingLeft(Nothing):
    """`missing drop` has dropped all instances."""

    dropped = 0


class Reading(NamedTuple):
    """What a question `reads`. With `gaps`, missing runs are no reason to refuse.

    `policy` stands in for the selection's. One that is not `directed` does not care which way is
    better.
    """

    reads: str = "quantifications"
    gaps: bool = False
    policy: str | None = None
    directed: bool = True


@dataclass(frozen=True, eq=False, repr=False)
class Performances:
    """One group's share of the `whole` table."""

    whole: PerformanceTable
    group: int
    basis: Basis

    @property
    def criterion(self) -> CompiledCriterion:
        return self.whole.criterion

    @cached_property
    def selection(self) -> Selection:
        return self.whole.selection.slice(self.group)

    @property
    def runs(self) -> str:
        """A subquery of the runs that are read."""
        return self.whole.groups.only(self.group).tagged(self.whole.selection.judging.runs)

    @property
    def table(self) -> str:
        """A subquery of algorithm, instance (ids), class and value. `whole.columns` reads it."""
        return of_group(self.whole.table, self.group)

    @property
    def classes(self) -> Classes:
        outcomes = of_group(self.whole.outcomes, self.group)
        return Classes(self.whole.selection, outcomes, self.whole.summaries[self.group])

    def chosen(self, owner: str) -> str:
        """A subquery of the instances or algorithms that are read, with all their columns."""
        return self.whole.groups.only(self.group).chosen(owner)


def performances_of(
    selection: Selection,
    sets: Sequence[AlgorithmSet] = (),
    reads: str = "quantifications",
    gaps: bool = False,
    policy: str | None = None,
    directed: bool = True,
) -> Performances:
    """Return the performances of a selection of one group, or only those of some `sets` in it."""
    groups = selection.groups
    if sets:
        named = {0: [member for algorithms in sets for member in algorithms.members]}
        groups = groups.having("algorithm", selection.members_named("algorithm", named))
    return only(each_group(selection, groups, Reading(reads, gaps, policy, directed), {0: sets}))


def each_group(
    selection: Selection,
    groups: Groups,
    reading: Reading,
    sets: Mapping[int, Sequence[AlgorithmSet]],
) -> PerGroup[Performances]:
    """The `groups` are the selection's, or narrowed to the `sets` that their arguments name."""
    if reading.directed and reading.reads != "performances":
        selection.judging.require_direction()
    policy = reading.policy or selection.policy
    if policy == "estimate" and not reading.policy and any(sets.values()):
        policy = "drop"  # named algorithms are compared where all of them were measured
    reading = reading._replace(policy=policy)
    whole = PerformanceTable(selection, groups, reading.policy)
    adds_up = reading.reads == "quantifications"
    is_lawful = whole.is_lawful(adds_up)
    rule = whole.criterion.criterion.repetitions if groups.has_repetitions else None
    common = changed(selection.basis, criterion=selection.judging.criterion_label, repetitions=rule)
    common = common.noting(*selection.judging.traces.notes)

    def checked(group: int) -> Performances:
        basis = _basis(whole, group, common, sets.get(group, ()))
        if whole.missing[group]:
            basis = _with_gaps(whole, group, basis, reading)
        performances = Performances(whole, group, basis)
        if not is_lawful:
            performances.classes.check(adds_up)
        return performances

    return mapped(selection.clauses, checked, selection.group_ids)


def _basis(
    whole: PerformanceTable, group: int, common: Basis, sets: Sequence[AlgorithmSet]
) -> Basis:
    notes = common.notes
    if unmeasured := whole.unmeasured[group]:
        criterion = whole.criterion.criterion
        lacked = "value" if criterion.classes[0].called else criterion.measure
        notes += (f"{counted(unmeasured, 'solved run')} without a {lacked} counted as unsolved.",)
    members = {algorithms.label: algorithms.names for algorithms in sets}
    return changed(
        common,
        instances=whole.groups.sizes["instance"][group],
        algorithms=whole.groups.sizes["algorithm"][group],
        sets={label: names for label, names in members.items() if names != [label]},
        mixed=whole.mixed[group],
        wrong=whole.wrong[group],
        disputed=whole.disputed[group],
        notes=notes,
    )


def _with_gaps(whole: PerformanceTable, group: int, basis: Basis, reading: Reading) -> Basis:
    missing = whole.missing[group]
    if reading.policy == "worst":
        worst = whole.criterion.classes[-1]
        if worst.value:
            raise PerfkbError(
                f"a missing run has no {worst.value.span.text}, "
                f"which the criterion needs even for a run that ends as {worst.name}",
                hint="Use `missing drop`.",
            )
        return changed(basis, filled=missing)
    if reading.policy == "estimate":
        if sum(summary.rows for summary in whole.summaries[group]) < whole.groups.cells(group):
            raise PerfkbError(
                "some runs cannot be estimated, since no chain of shared instances links all "
                f"the algorithms: {_gaps(whole, group)}",
                hint="Choose linked ones with `among` and `where`.",
            )
        return changed(basis, estimated=missing)
    if reading.policy == "drop":
        dropped = whole.before_policy.sizes["instance"][group] - basis.instances
        if not basis.instances:
            error = NothingLeft(
                f"`missing drop` leaves no instance: {_gaps(whole, group)}",
                hint="Choose fewer algorithms with `among`, or for a race use `missing estimate`.",
            )
            error.dropped = dropped
            raise error
        return changed(basis, dropped=dropped)
    if reading.gaps:
        return changed(basis, absent=missing)
    raise MissingRuns(
        f"{counted(missing, 'run')} {'is' if missing == 1 else 'are'} missing: "
        f"{_gaps(whole, group)}",
        hint="Add `missing worst` to count them as failures, "
        "or `missing drop` to keep only the instances that every algorithm ran. "
        "If the design is sparse on purpose, as a race is, add `missing estimate`.",
    )


def _gaps(whole: PerformanceTable, group: int) -> str:
    """The algorithms that lack most runs, each with the first instance that it lacks."""
    own, table = whole.before_policy.only(group), of_group(whole.measured, group)
    instances = whole.before_policy.sizes["instance"][group]
    lacking = own.workspace.rows(
        f"""select id, name, {instances} - coalesce(ran, 0) as absent
        from {own.chosen("algorithm")}
        left join (select algorithm as id, count(*) as ran from {table} group by 1) using (id)
        where absent > 0 order by absent desc, name"""
    )
    texts = []
    for number, name, absent in lacking[:_MOST_NAMED]:
        first = own.workspace.value(
            f"""select min(name) from {own.chosen("instance")}
            where id not in (select instance from {table} where algorithm = {number})"""
        )
        others = f" and {absent - 1:,} more" if absent > 1 else ""
        texts.append(f"'{name}' on '{first}'{others}")
    if len(lacking) > _MOST_NAMED:
        texts.append(f"and {counted(len(lacking) - _MOST_NAMED, 'more algorithm')}")
    return "; ".join(texts)
