"""A criterion as SQL: from runs to ordered performances, and on to their quantifications."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from typing import NamedTuple, Protocol

from perfkb.criteria.definition import CUTOFFS, Criterion
from perfkb.criteria.measures import counts, is_best, ratio_in
from perfkb.criteria.quantification import Quantification
from perfkb.errors import PerfkbError, unknown
from perfkb.expressions.linear import Line, as_line
from perfkb.expressions.sql import Sql, Translator, constant, literal
from perfkb.expressions.tokens import quoting_advice
from perfkb.expressions.tree import Call, Literal, Name, Node, Operation, names, rewritten, walk
from perfkb.expressions.values import value_of

_SOME_VALUES = (2.0, 30.0)
"""At which a score is tried, to learn its direction and its unit."""
_OPTIONAL_COLUMNS = {"time", "category"}
"""Only some formats have these. They are null for a criterion that allows for that."""


class Columns(NamedTuple):
    """What can be read from a table of performances, each as an SQL expression.

    A performance is `solved` if all its repetitions are. `standing` compares greater where it is
    better.
    """

    q: str
    score: str
    solved: str
    solved_share: str
    standing: str
    performance: str

    def listed(self, *names: str) -> str:
        return ", ".join(f"{getattr(self, name)} as {name}" for name in names)


class Traced(Protocol):
    """What a criterion can read of the runs' traces."""

    @property
    def cutoff(self) -> float | None: ...

    def primal_integral(self, measure: str, known: str, sign: int) -> Sql: ...


class CompiledCriterion:
    """Classes are numbered from 1, the best. `columns` are a run's, by the users' names.

    `on_instance` gives the SQL for an aggregate over all runs on a run's instance, for `best(x)`.
    """

    def __init__(
        self,
        criterion: Criterion,
        columns: Mapping[str, Sql],
        cutoff: float | None,
        measured_cutoff: float | None,
        on_instance: Callable[[str], Sql],
        traces: Traced,
    ) -> None:
        self.criterion = criterion
        self.classes = criterion.classes
        self._cutoffs = {"cutoff": cutoff, "measured_cutoff": measured_cutoff}
        self._cutoffs["trace_cutoff"] = traces.cutoff
        if cutoff is None and self._needs_cutoff():
            hint = "Add the clause `cutoff SECONDS`, or use minimize(MEASURE)."
            raise PerfkbError(
                f"{criterion.name} needs a cutoff, and the dataset has none", hint=hint
            )
        known = {**columns, **{name: constant(value) for name, value in self._cutoffs.items()}}
        self.ratio = ratio_in(self.classes[0].value)

        def as_column(part: Node) -> Node | None:
            if isinstance(part, Call) and part.name == "gap_integral":
                name = f"gap_integral({len(known)})"
                known[name] = _gap_integral(part, known, traces)
                return Name(name, part.span)
            if not (isinstance(part, Call) and is_best(part)):
                return None
            name = f"best({', '.join(argument.span.text for argument in part.arguments)})"
            if name not in known:
                positive = bool(self.ratio and not self.ratio.allows_negatives)
                known[name] = _best(part, known, on_instance, positive)
            return Name(name, part.span)

        try:
            values = [c.value and rewritten(c.value, as_column) for c in self.classes]
            whens = [rewritten(c.when, as_column) for c in self.classes if c.when]
            _require_columns(criterion, filter(None, values), known)
            numbers = Translator(known, "column")
            self._values = [value and numbers.number(value) for value in values]
            optional = {name for when in whens for name in names(when) if self._may_lack(name)}
            known = dict.fromkeys(optional & _OPTIONAL_COLUMNS, constant(None)) | known
            self._whens = [Translator(known, "column").condition(when) for when in whens]
            self.quantifications = [self._quantification(c.quantify) for c in self.classes]
        except PerfkbError as error:
            raise error.at(place=f"in {criterion.name}") from None

    def _quantification(self, quantify: Node | None) -> Quantification | None:
        if quantify is None:
            return None
        quantification = Quantification(quantify, self.criterion.score, self._cutoffs)
        return None if quantification.is_null else quantification

    def _needs_cutoff(self) -> bool:
        arithmetic = [self.criterion.score]
        arithmetic += [node for c in self.classes for node in (c.value, c.quantify) if node]
        return any("cutoff" in names(node) for node in arithmetic) or not self._may_lack("cutoff")

    def _may_lack(self, name: str) -> bool:
        """Whether each `when` that uses the name also asks if it is null.

        Without the name, any other would be false for every run.
        """

        def asks(when: Node) -> bool:
            tests = (
                part
                for part in walk(when)
                if isinstance(part, Operation) and part.operator == "is null"
            )
            return any(name in names(test) for test in tests)

        return all(asks(c.when) for c in self.classes if c.when and name in names(c.when))

    @cached_property
    def unmeasured(self) -> str:
        """The condition that a run is solved but lacks what the best class is ordered by."""
        return f"status = 'solved' and {self._values[0]} is null" if self._values[0] else "false"

    def judged(self, runs: str, keeps_columns: bool = False) -> str:
        """Return a query for each run's group_id, algorithm, instance, class and value.

        `unmasked` is the value too, but may hold anything in a class that has none.
        """
        kept = "*" if keeps_columns else "group_id, algorithm, instance, class"
        cases = " ".join(f"when {when} then {number}" for number, when in enumerate(self._whens, 1))
        class_number = f"case {cases} else {len(self.classes)} end" if cases else "1"
        value = by_class(self._values)
        measures = set(filter(None, self._values))
        is_one_column = len(measures) == 1 and min(measures).isidentifier()
        unmasked = min(measures) if is_one_column else value
        return f"""
            select {kept}, {value}::double as value, {unmasked}::double as unmasked,
                {self.unmeasured} as unmeasured, 1 as runs
            from (select *, {class_number} as class from {runs})"""

    @cached_property
    def merit(self) -> str:
        """Orders performances inside a class: higher is better."""
        signed = by_class(f"{c.sign} * value" if c.sign else None for c in self.classes)
        return f"coalesce({signed}, 0)::double"

    @cached_property
    def class_name(self) -> str:
        return by_class(literal(c.name) for c in self.classes)

    @cached_property
    def columns(self) -> Columns:
        """The columns of single runs, or of any other rows with `class` and `value`."""
        either = "union(number double, word text)"
        return Columns(
            q=self.q,
            score=self.score,
            solved=self.solved,
            solved_share=f"{self.solved}::int",
            standing=f"struct_pack(class := -class, merit := {self.merit})",
            performance=f"if(value is null, {self.class_name}::{either}, value::{either})",
        )

    @cached_property
    def solved(self) -> str:
        numbers = [str(number) for number, kind in enumerate(self.classes, 1) if kind.solved]
        return f"(class in ({', '.join(numbers)}))" if numbers else "false"

    @cached_property
    def q(self) -> str:
        return self._quantified(Quantification.q_sql, "value")

    @cached_property
    def score(self) -> str:
        return self._quantified(Quantification.score_sql, "value")

    @cached_property
    def judged_columns(self) -> Columns:
        """The `columns` of rows straight from `judged`, which are quicker to compute."""
        return self.columns._replace(
            q=self._quantified(Quantification.q_sql, "unmasked"),
            score=self._quantified(Quantification.score_sql, "unmasked"),
        )

    def _quantified(self, sql_of: Callable[[Quantification, str], str], value: str) -> str:
        values = [value if kind.value else "null::double" for kind in self.classes]
        pieces = [
            sql_of(quantification, own) if quantification else None
            for quantification, own in zip(self.quantifications, values, strict=True)
        ]
        return f"{by_class(pieces)}::double"

    @cached_property
    def score_line(self) -> Line | None:
        """The score as a line in the quantification, if it is one."""
        return as_line(self.criterion.score, "q", self._cutoffs)

    def score_of(self, q: str) -> str:
        """The score of any quantification."""
        known = {name: constant(value) for name, value in self._cutoffs.items()}
        return Translator({**known, "q": Sql(q, "number")}, "name").number(self.criterion.score)

    def is_hit(self, score: str) -> str | None:
        """The condition that a score is a hit, if the criterion counts those."""
        hit = self.criterion.hit
        return hit and Translator({"score": Sql(score, "number")}, "name").condition(hit)

    def score_at(self, q: float) -> float:
        score = value_of(self.criterion.score, {**self._cutoffs, "q": float(q)})
        assert isinstance(score, float)
        return score

    @cached_property
    def score_rises(self) -> bool:
        """Whether a higher score is the better one."""
        if self.score_line:
            return self.score_line.slope > 0
        ends = [
            (quantification.at(value), quantification.score_at(value))
            for quantification in filter(None, self.quantifications)
            for value in _SOME_VALUES
        ]
        known = sorted((q, score) for q, score in ends if q is not None and score is not None)
        return not known or known[-1][1] >= known[0][1]

    @cached_property
    def scores_seconds(self) -> bool:
        """Whether a solved run's score is its time."""
        best = self.quantifications[0]
        if self.criterion.measure != "time" or best is None:
            return False
        return all(math.isclose(best.score_at(time) or 0, time) for time in _SOME_VALUES)


def _require_columns(criterion: Criterion, values: Iterable[Node], known: Collection[str]) -> None:
    """The message points at a missing column only where the user wrote it."""
    for part in (part for value in values for part in walk(value)):
        if isinstance(part, Name) and part.name not in known:
            span = part.span if criterion.name in part.span.source else None
            error = unknown("column", part.name, sorted(set(known) - CUTOFFS), span)
            error.hint = quoting_advice(part.span) or error.hint
            raise error


def _best(
    call: Call, columns: Mapping[str, Sql], on_instance: Callable[[str], Sql], positive: bool
) -> Sql:
    """Return `best(x)`, or `best(x, KNOWN)`, which prefers a known value.

    Where values must be `positive`, it is NaN on an instance with a negative one.
    """
    measure, *stated = call.arguments
    value = Translator(columns, "column").number(measure)
    condition = Translator({"time": constant(None), **columns}, "column").condition(counts(measure))
    best = "max" if value_of(call.keywords["direction"], {}) == 1 else "min"
    found = f"{best}({value}) filter ({condition})"
    if positive:
        found = f"if(min({value}) filter ({condition}) < 0, 'nan'::double, {found})"
    known = Translator({"best_known": constant(None), **columns}, "column")
    choices = [*map(known.number, stated), on_instance(found).text]
    return Sql(f"coalesce({', '.join(choices)})", "number")


def _gap_integral(call: Call, columns: Mapping[str, Sql], traces: Traced) -> Sql:
    match call.arguments:
        case [Name(measure), best, Literal(float(sign))]:
            known = Translator(columns, "column").number(best)
            return traces.primal_integral(measure, known, int(sign))
    raise PerfkbError("expected the name of a measure that has a trace", span=call.span)


def by_class(pieces: Iterable[str | None]) -> str:
    """The SQL that picks the piece of a row's class, or null where the class has none."""
    *better, worst = pieces
    cases = [f"when {number} then {piece}" for number, piece in enumerate(better, 1) if piece]
    if worst and cases and all(better):
        cases.append(f"else {worst}")  # which saves a comparison in each row
    elif worst:
        cases.append(f"when {len(better) + 1} then {worst}")
    return f"(case class {' '.join(cases)} end)" if cases else "null"
