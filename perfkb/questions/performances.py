"""The performances that a question reads in one group, checked to be complete and lawful."""

from collections.abc import Hashable, Sequence

from perfkb.basis import Basis, changed
from perfkb.errors import PerfkbError, counted
from perfkb.questions.classes import Classes
from perfkb.questions.clauses import AlgorithmSet, Named
from perfkb.questions.partition import Members, Partition, restricted
from perfkb.questions.performance_table import PerformanceTable
from perfkb.questions.scope import Scope

READS = ("runs", "performances", "order", "quantifications")
"""What a question needs. Each is more than the last: raw runs, a criterion, its direction, and a
number for every run.
"""
_MOST_NAMED = 3


class MissingRuns(PerfkbError):
    """Some runs are missing, and no policy says what to do."""


class NothingLeft(PerfkbError):
    """`missing drop` has dropped all instances."""

    dropped = 0


class Performances:
    """One group's share of the `whole` table. Without `by`, that is all of it.

    `sets` and `instances` narrow it to what the question names. With `gaps`, missing runs are no
    reason to refuse. `policy` stands in for the scope's. A question that is not `directed` does not
    care which way is better. Groups share the whole table where they were `asked` the same question
    with the same arguments.
    """

    def __init__(
        self,
        scope: Scope,
        sets: Sequence[AlgorithmSet] = (),
        instances: Sequence[Named] = (),
        reads: str = "quantifications",
        gaps: bool = False,
        policy: str | None = None,
        directed: bool = True,
        asked: tuple[str, Hashable] = ("", None),
    ) -> None:
        self.scope, self._db = scope, scope.workspace
        if directed and reads != "performances":
            scope.require_direction()
        self.criterion = scope.criterion
        named = NamedMembers(sets, instances)
        policy = policy or scope.policy

        def of_all_groups(partition: Partition) -> PerformanceTable:
            return PerformanceTable(scope.whole, named.narrow(scope.whole, partition), policy)

        question, arguments = asked
        self.whole = scope.for_all_groups(question, (arguments, named.key, policy), of_all_groups)
        self.group_id = scope.group_id
        self.columns, self.blended = self.whole.columns, self.whole.blended
        named.require_in(scope, self.whole.before_policy)
        self.basis = self._with_gaps(self._basis(sets), policy, gaps)
        adds_up = reads == "quantifications"
        if not self.whole.is_lawful(adds_up):
            self.classes.check(adds_up)

    @property
    def table(self) -> str:
        """A subquery of algorithm, instance (ids), class and value, which the `columns` read."""
        return self._own(self.whole.table)

    @property
    def members(self) -> Members:
        return self.whole.partition.members_of(self.group_id)

    @property
    def classes(self) -> Classes:
        summaries = self.whole.summaries[self.group_id]
        return Classes(self.scope, self._own(self.whole.outcomes), summaries)

    def chosen(self, owner: str) -> str:
        """A subquery of the instances or algorithms that are read, with all their columns."""
        return restricted(self.scope.dataset.table(owner), id=self.members[owner])

    def _own(self, table: str) -> str:
        return f"(select * exclude (group_id) from {table} where group_id = {self.group_id})"

    def _basis(self, sets: Sequence[AlgorithmSet]) -> Basis:
        scope, whole, group = self.scope, self.whole, self.group_id
        criterion = self.criterion.criterion
        notes = list(scope.basis.notes)
        if unmeasured := sum(summary.unmeasured for summary in whole.summaries[group]):
            runs = counted(unmeasured, "solved run")
            lacked = "value" if criterion.classes[0].called else criterion.measure
            notes.append(f"{runs} without a {lacked} counted as unsolved.")
        return changed(
            scope.basis,
            criterion=scope.criterion_label,
            instances=whole.partition.size("instance", group),
            algorithms=whole.partition.size("algorithm", group),
            sets={each.label: each.names for each in sets if each.names != [each.label]},
            repetitions=criterion.repetitions if scope.dataset.repeated else None,
            mixed=whole.mixed[group],
            wrong=whole.wrong[group],
            disputed=whole.disputed[group],
            notes=tuple(notes),
        )

    def _with_gaps(self, basis: Basis, policy: str | None, tolerated: bool) -> Basis:
        missing = self.whole.missing[self.group_id]
        if not missing:
            return basis
        if policy == "worst":
            worst = self.criterion.classes[-1]
            if worst.value:
                raise PerfkbError(
                    f"a missing run has no {worst.value.span.text}, "
                    f"which the worst class '{worst.name}' needs",
                    hint="Use `missing drop`.",
                )
            return changed(basis, filled=missing)
        if policy == "drop":
            dropped = self.whole.before_policy.size("instance", self.group_id) - basis.instances
            if not basis.instances:
                error = NothingLeft(
                    f"`missing drop` leaves no instance: {self._gaps()}",
                    hint="Choose fewer algorithms with `among`.",
                )
                error.dropped = dropped
                raise error
            return changed(basis, dropped=dropped)
        if tolerated:
            return changed(basis, absent=missing)
        raise MissingRuns(
            f"{counted(missing, 'run')} {'is' if missing == 1 else 'are'} missing: {self._gaps()}",
            hint="Add `missing worst` to count them as the worst class, "
            "or `missing drop` to keep only the instances that every algorithm ran.",
        )

    def _gaps(self) -> str:
        """The algorithms that lack most runs, each with the first instance that it lacks."""
        partition, table = self.whole.before_policy, self._own(self.whole.measured)
        chosen = {
            owner: restricted(self.scope.dataset.table(owner), id=ids)
            for owner, ids in partition.members_of(self.group_id).items()
        }
        instances = partition.size("instance", self.group_id)
        lacking = self._db.rows(
            f"""select id, name, {instances} - coalesce(ran, 0) as absent
            from {chosen["algorithm"]}
            left join (select algorithm as id, count(*) as ran from {table} group by 1) using (id)
            where absent > 0 order by absent desc, name"""
        )
        texts = []
        for number, name, absent in lacking[:_MOST_NAMED]:
            first = self._db.value(
                f"""select min(name) from {chosen["instance"]}
                where id not in (select instance from {table} where algorithm = {number})"""
            )
            others = f" and {absent - 1:,} more" if absent > 1 else ""
            texts.append(f"'{name}' on '{first}'{others}")
        if len(lacking) > _MOST_NAMED:
            texts.append(f"and {counted(len(lacking) - _MOST_NAMED, 'more algorithm')}")
        return "; ".join(texts)


class NamedMembers:
    """The algorithms and instances that a question's arguments name."""

    def __init__(self, sets: Sequence[AlgorithmSet], instances: Sequence[Named]) -> None:
        self._named = {
            "algorithm": [member for each in sets for member in each.members],
            "instance": instances,
        }
        self._names = {
            owner: frozenset(each.name for each in named) for owner, named in self._named.items()
        }
        self.key = tuple(self._names.values())

    def narrow(self, scope: Scope, partition: Partition) -> Partition:
        tables = {
            owner: scope.table_of(scope.ids(owner, named)) if named else None
            for owner, named in self._named.items()
        }
        return partition.narrowed(tables)

    def require_in(self, scope: Scope, narrowed: Partition) -> None:
        """Refuses a group that lacks any of them."""
        for owner, names in self._names.items():
            if narrowed.size(owner, scope.group_id) < len(names):
                scope.ids(owner, self._named[owner])
