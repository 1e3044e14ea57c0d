"""The quantification function of one class of a criterion, under a given cutoff."""

from collections.abc import Mapping

from perfkb.errors import PerfkbError, unknown
from perfkb.expressions.linear import Line, as_line
from perfkb.expressions.sql import Sql, Translator, constant, literal
from perfkb.expressions.tree import Name, Node, Scalar, names, substitute, walk
from perfkb.expressions.values import value_of


class Quantification:
    """Maps a `value` to its quantification `q` and to its score, in Python and in SQL."""

    def __init__(self, quantify: Node, score: Node, cutoffs: Mapping[str, Scalar]) -> None:
        for node, variable in ((quantify, "value"), (score, "q")):
            for part in walk(node):
                if isinstance(part, Name) and part.name not in (variable, *cutoffs):
                    raise unknown("name", part.name, (variable, *cutoffs), part.span)
        self._quantify = quantify
        self._score = substitute(score, {"q": quantify})
        self._cutoffs = cutoffs
        self.line: Line | None = as_line(quantify, "value", cutoffs)
        self.is_null = "value" not in names(quantify) and value_of(quantify, cutoffs) is None

    def at(self, value: float | None) -> float | None:
        """The quantification of a value, or None where it has none."""
        return self._computed(self._quantify, value)

    def score_at(self, value: float | None) -> float | None:
        return self._computed(self._score, value)

    def _computed(self, node: Node, value: float | None) -> float | None:
        try:
            result = value_of(node, {**self._cutoffs, "value": value})
        except PerfkbError:
            return None
        return None if result is None or isinstance(result, str) else float(result)

    def q_sql(self, value: str) -> str:
        """Return SQL for the quantification, given SQL for the value."""
        return self._sql(self._quantify, value)

    def score_sql(self, value: str) -> str:
        # As a line, k * cutoff - (k * cutoff - value) is the value itself and loses no digits.
        line = as_line(self._score, "value", self._cutoffs)
        if line is None:
            return self._sql(self._score, value)
        intercept = literal(line.intercept)
        return f"{intercept} + {literal(line.slope)} * {value}" if line.slope else intercept

    def _sql(self, node: Node, value: str) -> str:
        columns = {name: constant(cutoff) for name, cutoff in self._cutoffs.items()}
        return Translator({**columns, "value": Sql(value, "number")}, "name").number(node)
