"""A criterion as SQL: from runs to one ordered performance per algorithm and instance, and on to quantifications."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from perfkb.criteria.definition import Criterion
from perfkb.criteria.quantification import Quantification
from perfkb.errors import PerfkbError
from perfkb.expressions.linear import Line, as_line
from perfkb.expressions.sql import Sql, Translator, constant, literal
from perfkb.expressions.tree import Node, Operation, names, walk


class Columns(NamedTuple):
    """What can be read from a table of performances, each as an SQL expression.

    A performance is `solved` if all its repetitions are. `standing` compares greater where it is better.
    """

    q: str
    score: str
    solved: str
    solved_share: str
    standing: str
    performance: str

    def listed(self, *names: str) -> str:
        return ", ".join(f"{getattr(self, name)} as {name}" for name in names)


class CompiledCriterion:
    """Classes are numbered from 1, the best. `columns` are those of a run, by the names that users know."""

    def __init__(
        self,
        criterion: Criterion,
        columns: Mapping[str, Sql],
        cutoff: float | None,
        measured_cutoff: float | None,
    ) -> None:
        self.criterion, self.classes = criterion, criterion.classes
        self._cutoffs = cutoffs = {"cutoff": cutoff, "measured_cutoff": measured_cutoff}
        arithmetic = [
            criterion.score,
            *(node for c in self.classes for node in (c.value, c.quantify) if node),
        ]
        if cutoff is None and (
            any("cutoff" in names(node) for node in arithmetic) or not self._may_lack("cutoff")
        ):
            hint = "Add the clause `cutoff SECONDS`, or use minimize(MEASURE)."
            raise PerfkbError(
                f"{criterion.name} needs a cutoff, and the dataset has none", hint=hint
            )
        known = {**columns, **{name: constant(value) for name, value in cutoffs.items()}}
        try:
            self._values = [
                c.value and Translator(known, "column").number(c.value) for c in self.classes
            ]
            conditions = Translator(
                {"time": constant(None), **known} if self._may_lack("time") else known, "column"
            )
            self._whens = [conditions.condition(c.when) for c in self.classes if c.when]
            quantified = (
                c.quantify and Quantification(c.quantify, criterion.score, cutoffs)
                for c in self.classes
            )
            self.quantifications = [
                None if each is None or each.is_null else each for each in quantified
            ]
        except PerfkbError as error:
            raise error.at(place=f"in {criterion.name}") from None

    def _may_lack(self, name: str) -> bool:
        """Whether each `when` that uses the name also asks if it is null. Any other would be false for every run."""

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

    def judged(self, runs: str) -> str:
        """Each run as algorithm, instance, class, value, unmeasured, and the number of `runs` that it stands for."""
        cases = " ".join(f"when {when} then {number}" for number, when in enumerate(self._whens, 1))
        return f"""
            select algorithm, instance, class, {by_class(self._values)}::double as value,
                {self.unmeasured} as unmeasured, 1 as runs
            from (select *, {f"case {cases} else {len(self.classes)} end" if cases else "1"} as class from {runs})"""

    @cached_property
    def merit(self) -> str:
        """Orders performances inside a class: higher is better."""
        return f"coalesce({by_class(f'{c.sign} * value' if c.sign else None for c in self.classes)}, 0)::double"

    @cached_property
    def class_name(self) -> str:
        return by_class(literal(c.name) for c in self.classes)

    @cached_property
    def columns(self) -> Columns:
        """Of single runs, or any other rows with `class` and `value`."""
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
        return by_class(str(c.solved) for c in self.classes)

    @cached_property
    def q(self) -> str:
        return by_class(each.q_sql if each else None for each in self.quantifications) + "::double"

    @cached_property
    def score(self) -> str:
        return (
            by_class(each.score_sql if each else None for each in self.quantifications) + "::double"
        )

    @cached_property
    def score_line(self) -> Line | None:
        """The score as a line in the quantification, if it is one."""
        return as_line(self.criterion.score, "q", self._cutoffs)

    def score_of(self, q: str) -> str:
        """The score of any quantification."""
        known = {name: constant(value) for name, value in self._cutoffs.items()}
        return Translator({**known, "q": Sql(q, "number")}, "name").number(self.criterion.score)


def by_class(pieces: Iterable[str | None]) -> str:
    cases = " ".join(
        f"when {number} then {piece}" for number, piece in enumerate(pieces, 1) if piece
    )
    return f"(case class {cases} end)" if cases else "null"
