"""The performances that a question reads: one per algorithm and instance, with gaps settled and the laws checked."""

from collections.abc import Sequence
from typing import Any

from perfkb.errors import PerfkbError, counted
from perfkb.questions.classes import Classes
from perfkb.questions.clauses import AlgorithmSet, Named
from perfkb.questions.judged_runs import merged
from perfkb.questions.means import steady_mean
from perfkb.questions.scope import Scope, restricted

READS = ("runs", "performances", "order", "quantifications")
"""What a question needs, each more than the last: raw runs; a criterion; its direction; a number for every run."""
SHARE_DIGITS = 6
"""A sum of the shares of solved repetitions is rounded to these decimals, so that three thirds make one."""


class NothingLeft(PerfkbError):
    """`missing drop` has dropped all instances."""

    dropped = 0


class Performances:
    """`table` is a subquery of algorithm, instance (ids), class and value. `members` are tables of the ids read.

    Where repetitions fell in several classes, `class` and `value` are those of the worst, and the table is `blended`.
    So quantifications, scores and the order are read through `columns`.

    `sets` and `instances` narrow it to what the question names. With `gaps`, missing runs are no reason to refuse.
    `policy` stands in for the scope's. A question that is not `directed` does not care which way is better.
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
    ) -> None:
        self.scope, self._db = scope, scope.workspace
        if directed and reads != "performances":
            scope.require_direction()
        self.criterion = scope.criterion
        self.members = members_read(scope, sets, instances)
        self.context: dict[str, Any] = {**scope.context(), "criterion": self.criterion.criterion.name}
        if not scope.is_directed:
            self.context["criterion"] = f"{self.criterion.criterion.measure} (no direction)"
        if named := {each.label: each.names for each in sets if each.names != [each.label]}:
            self.context["sets"] = named
        repetitions = merged(scope, scope.runs_of(self.members))
        self.table, self.columns, self.blended = repetitions.table, repetitions.columns, bool(repetitions.blends)
        if scope.dataset.repeated:
            self.context["repetitions"] = self.criterion.criterion.repetitions
        self._classes = self._settle_gaps(policy or scope.policy, gaps)
        if repetitions.parts:
            self._classes = Classes(scope, self._with_parts(repetitions.parts))
        self._classes.check(adds_up=reads == "quantifications")
        self.table = repetitions.readable(self.table)
        self._count_failures()

    def chosen(self, owner: str) -> str:
        """A subquery of the instances or algorithms that are read, with all their columns."""
        return restricted(self.scope.dataset.table(owner), id=self.members[owner])

    def mean(self, column: str) -> str:
        """The aggregate for the mean of a quantification or score over the instances."""
        return steady_mean(column, self.context["instances"], self._classes.sizes())

    def _with_parts(self, parts: str) -> str:
        """All outcomes of the pairs that are read, and the performances that were filled in."""
        columns, read = "algorithm, instance, class, value, unmeasured, runs", restricted(parts, **self.members)
        return f"""(select {columns} from {read} union all
            select {columns} from {self.table} anti join {read} using (algorithm, instance))"""

    def _count_failures(self) -> None:
        """Adds to the context what the scores alone would not tell."""
        counts = {}
        if self.blended:
            counts["mixed"] = self._db.value(f"select count(*) from {self.table} where mixed")
        if self.scope.verdicts.any_doubted:
            ((counts["wrong"], counts["disputed"]),) = self._db.rows(
                f"""select count(*) filter (status = 'wrong'),
                    count(*) filter (status = 'unverified' and stored_status = 'solved')
                from {self.scope.runs_of(self.members)}"""
            )
        self.context |= {key: count for key, count in counts.items() if count}
        if unmeasured := sum(summary.unmeasured for summary in self._classes.summaries):
            measure = self.criterion.criterion.measure
            self.context["notes"] = [f"{counted(unmeasured, 'solved run')} without a {measure} counted as unsolved."]

    def _count(self) -> int:
        self.context |= {f"{owner}s": self.scope.count(owner, ids) for owner, ids in self.members.items()}
        return int(self.context["instances"] * self.context["algorithms"])

    def _settle_gaps(self, policy: str | None, tolerated: bool) -> Classes:
        classes = Classes(self.scope, self.table)
        missing = self._count() - sum(summary.rows for summary in classes.summaries)
        if not missing:
            return classes
        if policy == "worst":
            self._fill(missing)
        elif policy == "drop":
            self._drop()
        elif tolerated:
            self.context["absent"] = missing
            return classes
        else:
            raise PerfkbError(
                f"{counted(missing, 'run')} {'is' if missing == 1 else 'are'} missing: {self._gaps()}",
                hint="Add `missing worst` to count them as the worst class, or `missing drop` to keep only the "
                "instances that every algorithm ran.",
            )
        return Classes(self.scope, self.table)

    def _fill(self, missing: int) -> None:
        worst = self.criterion.classes[-1]
        if worst.value:
            message = f"a missing run has no {worst.value.span.text}, which the worst class '{worst.name}' needs"
            raise PerfkbError(message, hint="Use `missing drop`.")
        self.table = f"""(
            select a.id as algorithm, i.id as instance, coalesce(class, {len(self.criterion.classes)}) as class, value,
                unmeasured, coalesce(runs, 1) as runs
            from {self.chosen("algorithm")} a cross join {self.chosen("instance")} i
            left join {self.table} p on p.algorithm = a.id and p.instance = i.id)"""
        self.context["filled"] = missing

    def _drop(self) -> None:
        gaps, before = self._gaps(), self.context["instances"]
        self.members["instance"] = self._db.stage(
            f"select instance as id from {self.table} group by 1 having count(*) = {self.context['algorithms']}"
        )
        self.table = restricted(self.table, instance=self.members["instance"])
        if not self._count():
            error = NothingLeft(
                f"`missing drop` leaves no instance: {gaps}", hint="Choose fewer algorithms with `among`."
            )
            error.dropped = before
            raise error
        self.context["dropped"] = before - self.context["instances"]

    def _gaps(self) -> str:
        lacking = self._db.rows(
            f"""select id, name, {self.context["instances"]} - coalesce(n, 0) as absent from {self.chosen("algorithm")}
            left join (select algorithm as id, count(*) as n from {self.table} group by 1) using (id)
            where absent > 0 order by absent desc, name"""
        )
        texts = []
        for number, name, absent in lacking[:3]:
            ran = f"select instance from {self.table} where algorithm = {number}"
            first = self._db.value(f"select min(name) from {self.chosen('instance')} where id not in ({ran})")
            texts.append(f"'{name}' on '{first}'" + (f" and {absent - 1:,} more" if absent > 1 else ""))
        return "; ".join(texts) + (f"; and {counted(len(lacking) - 3, 'more algorithm')}" if len(lacking) > 3 else "")


def members_read(scope: Scope, sets: Sequence[AlgorithmSet], instances: Sequence[Named]) -> dict[str, str | None]:
    """Tables of the algorithms and instances that a question names, or else of those in scope."""
    named = {"algorithm": [member for each in sets for member in each.members], "instance": instances}
    return {o: scope.table_of(scope.ids(o, names)) if names else scope.members(o) for o, names in named.items()}
