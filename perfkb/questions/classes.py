"""The classes that a question's runs fall in, and whether the criterion can judge them lawfully."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from perfkb.criteria.compiled import CompiledCriterion
from perfkb.criteria.laws import Point, check_points
from perfkb.errors import PerfkbError, counted, some
from perfkb.expressions.tree import Node
from perfkb.questions.groups import Groups
from perfkb.questions.selection import Selection

_MOST_EXAMPLES = 3


class Unquantified(PerfkbError):
    """Some runs have a place in the order, but no number that could be added up."""


class Summary(NamedTuple):
    """The rows of one class."""

    number: int
    rows: int
    valued: int
    low: float | None
    high: float | None


class Census(NamedTuple):
    """Each group's classes that have rows, and its solved runs that lack a value."""

    summaries: defaultdict[int, list[Summary]]
    unmeasured: Counter[int]


def census_of(groups: Groups, criterion: CompiledCriterion, table: str) -> Census:
    """Each class has its own aggregates, which is quicker than grouping the rows by class."""
    valued = [number for number, kind in enumerate(criterion.classes, 1) if kind.value]
    per_class = []
    for number in range(1, len(criterion.classes) + 1):
        value = "value" if len(valued) == 1 else f"if(class = {number}, value, null)"
        figures = f"count({value}), min({value}), max({value})"
        if number not in valued:
            figures = "0, null, null"
        per_class.append(f"{number}, count_if(class = {number}), {figures}")
    group_id = "group_id" if groups.count > 1 else "0"
    rows = groups.workspace.rows(
        f"select {group_id}, count_if(unmeasured), {', '.join(per_class)} from {table} group by all"
    )
    census = Census(defaultdict(list), Counter())
    width = len(Summary._fields)
    for group, unmeasured, *cells in rows:
        summaries = (Summary._make(cells[at : at + width]) for at in range(0, len(cells), width))
        census.unmeasured[group] = unmeasured or 0
        census.summaries[group] = [summary for summary in summaries if summary.rows]
    return census


def combined(groups: Iterable[list[Summary]]) -> list[Summary]:
    """The summaries of all the groups' rows together."""
    by_class = defaultdict(list)
    for summaries in groups:
        for summary in summaries:
            by_class[summary.number].append(summary)
    totals = []
    for number, parts in sorted(by_class.items()):
        ends = [end for part in parts for end in (part.low, part.high) if end is not None]
        ends.sort(key=lambda end: (math.isnan(end), end))  # as in DuckDB, NaN comes last
        totals.append(
            Summary(
                number,
                rows=sum(part.rows for part in parts),
                valued=sum(part.valued for part in parts),
                low=ends[0] if ends else None,
                high=ends[-1] if ends else None,
            )
        )
    return totals


class Classes:
    """The classes of the runs in a `table` from `CompiledCriterion.judged`."""

    def __init__(self, selection: Selection, table: str, summaries: list[Summary]) -> None:
        self._selection, self._db = selection, selection.workspace
        self._criterion = selection.criterion
        self._table, self.summaries = table, summaries

    @cached_property
    def lowest_quantification(self) -> float:
        return min(q for _, q, _ in self._ends if q is not None)

    @property
    def has_negative_scores(self) -> bool:
        return any((score or 0) < 0 for _, _, score in self._ends)

    def sizes(self) -> list[float]:
        return [size or 0 for end in self._ends for size in end]

    @cached_property
    def _ends(self) -> list[tuple[float | None, float | None, float | None]]:
        """The value, quantification and score at each end of each class."""
        return [
            (value, quantification.at(value), quantification.score_at(value))
            for summary in self.summaries
            if (quantification := self._criterion.quantifications[summary.number - 1])
            for value in (summary.low, summary.high)
        ]

    def check(self, adds_up: bool) -> None:
        """Refuses what breaks the laws. A question that `adds_up` needs quantifications too."""
        points = []
        for summary in self.summaries:
            kind = self._criterion.classes[summary.number - 1]
            quantification = self._criterion.quantifications[summary.number - 1]
            is_finite = math.isfinite((summary.low or 0) + (summary.high or 0))
            if kind.value and (summary.valued < summary.rows or not is_finite):
                raise self._unvalued(kind.name, summary)
            if quantification is None:
                if adds_up:
                    raise self._unquantified(kind.name, summary)
                continue
            values: Sequence[float | None]
            if kind.value and not quantification.line:
                values = self._suspects(summary)
            else:
                ends = {summary.low, summary.high}
                values = sorted(ends, key=lambda value: -kind.sign * (value or 0))
            points += [Point(kind, value, quantification.at(value)) for value in values]
        check_points(self._criterion.criterion, points)

    def _suspects(self, summary: Summary) -> list[float]:
        """The class's two ends and neighbours with quantifications out of order, best first."""
        return self._db.column(
            f"""select value from (
                select value, {self._criterion.merit} as merit, {self._criterion.q} as q
                from (
                    select distinct class, value from {self._table} where class = {summary.number}
                )
            )
            window best_first as (order by merit desc)
            qualify (
                lag(q) over best_first > q and q > lead(q) over best_first and isfinite(q)
            ) is not true
            order by merit desc"""
        )

    def _unvalued(self, kind: str, summary: Summary) -> PerfkbError:
        runs = self._examples(f"class = {summary.number} and isfinite(value) is not true")
        if ratio := self._criterion.ratio:
            cause = "the divisor is 0"
            hint = "Leave those instances out with `where`, or ask `ranks` about the values."
            if not ratio.allows_negatives:
                cause = f"{ratio.measure} is negative or {cause}"
                hint = f"`gap({ratio.measure})` is right for negative values too. {hint}"
            name = self._criterion.criterion.name
            return PerfkbError(f"{name} has no meaning where {cause}: {runs}", hint=hint)
        return PerfkbError(
            f"{self._criterion.criterion.name} compares '{kind}' runs "
            f"by a value that these runs lack: {runs}",
            hint="It is empty there, or no finite number. Leave those instances out with `where`, "
            "or exclude such runs in the `when` of the criterion's definition.",
        )

    def _unquantified(self, kind: str, summary: Summary) -> PerfkbError:
        criterion = self._criterion.criterion
        ways = f"Give {kind} a `quantify` in the definition of {criterion.name}"
        if criterion.classes[summary.number - 1].quantify:
            word, _, stated = criterion.name.removesuffix(")").partition("(")
            arguments = ", ".join(filter(None, [stated, "penalty = NUMBER"]))
            ways = f"Give them a value, as in `using {word}({arguments})`"
        here = f"class = {summary.number}"
        runs = self._db.value(f"select sum(runs) from {self._table} where {here}")
        return Unquantified(
            f"{counted(runs, 'run')} cannot be added up, since {criterion.name} has no score "
            f"for a run that ends as {kind}: {self._examples(here)}",
            hint=f"{ways}, use a criterion such as `solved` or `par2`, ask `ranks`, "
            f"or leave out {self._without_failures()}.",
        )

    def _without_failures(self) -> str:
        """The clauses that keep only algorithms, or instances, without a failed run."""
        selection = self._selection
        instances = self._db.value(f"select count(distinct instance) from {self._table}")

        def narrowed(clause: str, stated: object, condition: str) -> str:
            if isinstance(stated, Node):
                condition = f"({' '.join(stated.span.text.split())}) and {condition}"
            return f"`{clause} {condition}`"

        among = narrowed("among", selection.clauses.among, f"solved = {instances}")
        if instances == 1:
            return f"those algorithms with {among}"
        where = narrowed("where", selection.clauses.where, "solved_by_all")
        return f"those algorithms with {among}, or those instances with {where}"

    def _examples(self, condition: str) -> str:
        dataset = self._selection.dataset
        rows = self._db.rows(
            f"""select distinct a.name, i.name from (from {self._table} where {condition}) p
            join {dataset.table("algorithm")} a on a.id = p.algorithm
            join {dataset.table("instance")} i on i.id = p.instance
            order by all limit {_MOST_EXAMPLES + 1}"""
        )
        pairs = [f"'{algorithm}' on '{instance}'" for algorithm, instance in rows]
        return some(pairs[:_MOST_EXAMPLES]) + (", ..." if len(pairs) > _MOST_EXAMPLES else "")
