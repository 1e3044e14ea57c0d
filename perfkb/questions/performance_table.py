"""One performance for each algorithm and instance, with the gaps settled, for all groups."""

from collections import Counter
from dataclasses import replace
from functools import cached_property

from perfkb.errors import PerfkbError
from perfkb.expressions.rounding import steady_mean, steady_sum
from perfkb.questions.classes import Classes, Summary, combined, summaries_by_group
from perfkb.questions.judged_runs import merged
from perfkb.questions.partition import Partition, restricted
from perfkb.questions.scope import Scope
from perfkb.store.memo import Memo


class PerformanceTable:
    """`table` is a subquery of group_id, algorithm, instance (ids), class and value.

    Where repetitions fell in several classes, `class` and `value` are those of the worst, and the
    table is `blended`. So quantifications, scores and the order are read through `columns`.

    Nothing is refused here, since each group is refused for its own faults: see `Performances`.
    `measured` is the table before the `policy` was applied to the `missing` runs of each group.
    The groups keep what they work out from it together in `remembered`.
    """

    def __init__(self, scope: Scope, partition: Partition, policy: str | None) -> None:
        self.scope, self.criterion, self._db = scope, scope.criterion, scope.workspace
        self.before_policy = self.partition = partition
        self.remembered = Memo()
        repetitions = merged(scope, scope.runs_of(partition.members))
        self.columns, self.blended = repetitions.columns, bool(repetitions.blends)
        table = self.measured = partition.tagged(repetitions.table)
        summaries = summaries_by_group(self._db, table)
        self.missing = {
            group: self._missing(group, summaries[group]) for group in partition.group_ids
        }

        if any(self.missing.values()) and policy == "worst":
            table = partition.tagged(self._filled(repetitions.table))
        elif any(self.missing.values()) and policy == "drop":
            self.partition = replace(partition, kept=self._complete_instances())
            table = self.partition.tagged(repetitions.table)
        self.outcomes = self._with_parts(table, repetitions.parts) if repetitions.parts else table
        if self.outcomes != self.measured:
            summaries = summaries_by_group(self._db, self.outcomes)
        self.summaries = summaries
        self.classes = Classes(scope, self.outcomes, combined(self.summaries.values()))
        self.table = repetitions.readable(table)

    def _missing(self, group: int, summaries: list[Summary]) -> int:
        cells = self.partition.size("instance", group) * self.partition.size("algorithm", group)
        return cells - sum(summary.rows for summary in summaries)

    def _filled(self, table: str) -> str:
        algorithms, instances = (
            restricted(self.scope.dataset.table(owner), id=self.partition.members[owner])
            for owner in ("algorithm", "instance")
        )
        return f"""(
            select a.id as algorithm, i.id as instance,
                coalesce(class, {len(self.criterion.classes)}) as class,
                value, unmeasured, coalesce(runs, 1) as runs
            from {algorithms} a cross join {instances} i
            left join {table} p on p.algorithm = a.id and p.instance = i.id)"""

    def _complete_instances(self) -> str:
        sizes = f"""select group_id, count(*) as algorithms
            from {self.partition.member_rows("algorithm")} group by 1"""
        return self._db.stage(
            f"""select group_id, instance as id
            from (select group_id, instance, count(*) as ran from {self.measured} group by all)
            join ({sizes}) using (group_id) where ran = algorithms"""
        )

    def _with_parts(self, table: str, parts: str) -> str:
        """All outcomes of the pairs that are read, and the performances that were filled in."""
        columns = "group_id, algorithm, instance, class, value, unmeasured, runs"
        read = self.partition.tagged(parts)
        return f"""(select {columns} from {read} union all
            select {columns} from {table} anti join {read} using (algorithm, instance))"""

    def is_lawful(self, adds_up: bool) -> bool:
        """What holds for all the groups together holds for each."""
        return self.remembered(("lawful", adds_up), lambda: self._passes_check(adds_up))

    def _passes_check(self, adds_up: bool) -> bool:
        try:
            self.classes.check(adds_up)
        except PerfkbError:
            return False
        return True

    @cached_property
    def runs(self) -> str:
        """A subquery of the runs behind the table, with their `group_id`."""
        return self.partition.tagged(self.scope.runs_of(self.partition.members))

    @cached_property
    def mixed(self) -> Counter[int]:
        """For each group, how many pairs have repetitions in several classes."""
        return self._counts(f"{self.table} where mixed") if self.blended else Counter()

    @cached_property
    def wrong(self) -> Counter[int]:
        if not self.scope.verdicts.any_doubted:
            return Counter()
        return self._counts(f"{self.runs} where status = 'wrong'")

    @cached_property
    def disputed(self) -> Counter[int]:
        if not self.scope.verdicts.votes:
            return Counter()
        return self._counts(f"{self.runs} where status = 'unverified' and stored_status = 'solved'")

    def _counts(self, rows: str) -> Counter[int]:
        return Counter(dict(self._db.rows(f"select group_id, count(*) from {rows} group by 1")))

    def sum(self, column: str) -> str:
        """The aggregate for the sum of a quantification or score over a group's instances."""
        return steady_sum(column, self._most_instances, self.classes.sizes())

    def mean(self, column: str) -> str:
        return steady_mean(column, self._most_instances, self.classes.sizes())

    def mean_score(self, q: str, score: str) -> str:
        """The score of the mean quantification. On a line, that is the mean score."""
        if self.criterion.score_line:
            return self.mean(score)
        return self.criterion.score_of(f"({self.mean(q)})")

    @property
    def _most_instances(self) -> int:
        return max((self.partition.size("instance", group) for group in self.missing), default=0)
