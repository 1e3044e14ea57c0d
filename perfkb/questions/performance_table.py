"""One performance for each algorithm and instance, with the gaps settled, for all groups."""

from collections import Counter
from functools import cached_property

from perfkb.criteria.compiled import Columns
from perfkb.errors import PerfkbError
from perfkb.expressions.rounding import steady_mean, steady_sum
from perfkb.questions.classes import Classes, census_of, combined
from perfkb.questions.groups import Groups, Members
from perfkb.questions.judged_runs import merged
from perfkb.questions.selection import Selection


class PerformanceTable:
    """The performances of all groups.

    `table` is a subquery of group_id, algorithm, instance (ids), class and value.

    Where repetitions fell in several classes, `class` and `value` are those of the worst, and the
    table is `blended`. So quantifications, scores and the order are read through `columns`.

    Nothing is refused here, since each group is refused for its own faults: see `Performances`.
    `measured` is the table before the `policy` was applied to the `missing` runs of each group.
    """

    def __init__(self, selection: Selection, groups: Groups, policy: str | None) -> None:
        self.selection, self.criterion, self._db = selection, selection.criterion, groups.workspace
        self.before_policy = self.groups = groups
        self._lawful: dict[bool, bool] = {}
        repetitions = merged(self.criterion, groups, groups.tagged(selection.judging.runs))
        self.columns, self.blended = repetitions.columns, bool(repetitions.blends)
        table = self.measured = repetitions.table
        parts = repetitions.parts
        self.summaries, self.unmeasured = census_of(groups, self.criterion, table)
        self.missing = [
            groups.cells(group) - sum(summary.rows for summary in self.summaries[group])
            for group in range(groups.count)
        ]

        if any(self.missing) and policy == "worst":
            table = self._filled(table)
        elif any(self.missing) and policy == "estimate":
            table = self._estimated(table)
        elif any(self.missing) and policy == "drop":
            kept = self._complete_instances()
            self.groups = groups.having("instance", Members(kept, is_keyed=True))
            table, parts = _on_instances(table, kept), parts and _on_instances(parts, kept)
        self.outcomes = _with_parts(table, parts) if parts else table
        if self.outcomes != self.measured:
            self.summaries, self.unmeasured = census_of(groups, self.criterion, self.outcomes)
        self.classes = Classes(selection, self.outcomes, combined(self.summaries.values()))
        self.table = repetitions.readable(table)

    @property
    def quick_columns(self) -> Columns:
        """The `columns`, in a form that can be read only straight from the `table`."""
        are_single_runs = self.table == self.measured and not self.groups.has_repetitions
        return self.criterion.judged_columns if are_single_runs else self.columns

    @property
    def _pairs(self) -> str:
        return f"""(select group_id, id as algorithm from {self.groups.rows("algorithm")})
            join (select group_id, id as instance from {self.groups.rows("instance")})
                using (group_id)"""

    def _estimated(self, table: str) -> str:
        from perfkb.questions.estimates import estimates

        judging = self.selection.judging
        found = self.selection.store.remembered(("estimates", judging), lambda: estimates(judging))
        return self._db.stage(
            f"""select group_id, algorithm, instance, class, value, unmeasured, runs from {table}
            union all select group_id, algorithm, instance, class, value, false, 1
            from {self._pairs} join {found} using (algorithm, instance)
            anti join {table} using (group_id, algorithm, instance)"""
        )

    def _filled(self, table: str) -> str:
        return f"""(
            select group_id, algorithm, instance,
                coalesce(class, {len(self.criterion.classes)}) as class,
                value, unmeasured, coalesce(runs, 1) as runs
            from {self._pairs} left join {table} using (group_id, algorithm, instance))"""

    def _complete_instances(self) -> str:
        sizes = f"""select group_id, count(*) as algorithms
            from {self.groups.rows("algorithm")} group by 1"""
        return self._db.stage(
            f"""select group_id, instance as id
            from (select group_id, instance, count(*) as ran from {self.measured} group by all)
            join ({sizes}) using (group_id) where ran = algorithms"""
        )

    def is_lawful(self, adds_up: bool) -> bool:
        """Whether the criterion keeps its laws on all groups together, and so on each."""
        if adds_up not in self._lawful:
            try:
                self.classes.check(adds_up)
                self._lawful[adds_up] = True
            except PerfkbError:
                self._lawful[adds_up] = False
        return self._lawful[adds_up]

    @cached_property
    def runs(self) -> str:
        """A subquery of the runs behind the table, with their `group_id`."""
        return self.groups.tagged(self.selection.judging.runs)

    @cached_property
    def mixed(self) -> Counter[int]:
        """The number of pairs in each group whose repetitions fell in several classes."""
        return self._counts(f"{self.table} where mixed") if self.blended else Counter()

    @cached_property
    def wrong(self) -> Counter[int]:
        if not self.selection.judging.verdicts.any_doubted:
            return Counter()
        return self._counts(f"{self.runs} where status = 'wrong'")

    @cached_property
    def disputed(self) -> Counter[int]:
        if not self.selection.judging.verdicts.votes:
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
        return max(self.groups.sizes["instance"])


def _on_instances(table: str, kept: str) -> str:
    return f"(from {table} t semi join {kept} k on k.group_id = t.group_id and k.id = t.instance)"


def _with_parts(table: str, parts: str) -> str:
    """Return a subquery of all outcomes of the pairs, and of the filled-in performances."""
    columns = "group_id, algorithm, instance, class, value, unmeasured, runs"
    return f"""(select {columns} from {parts} union all
        select {columns} from {table} anti join {parts} using (group_id, algorithm, instance))"""
