"""Asks a report's questions in the language, so that the query shown is the one that ran."""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from perfkb.answers.answer import Answer
from perfkb.answers.presentation import Kind
from perfkb.errors import PerfkbError
from perfkb.expressions.parser import parse_clauses, parse_script
from perfkb.language.environment import Environment
from perfkb.language.statements import Interpreter
from perfkb.questions.selection import Selection
from perfkb.report.charts import chart_of
from perfkb.report.page import NO_TABLE, Part
from perfkb.report.plot import Plot
from perfkb.store.store import Store

_COUNT = re.compile(r"(?<![\w'\"])(\d[\d,]*) (algorithm|instance)(s?)\b")


@dataclass(frozen=True)
class Inquiry:
    """`clauses` holds the text of each clause. A word in `known` is not asked again.

    It calls each `algorithm` and `instance` by these nouns. If it is about one of several
    releases, `of` says so at the end of a phrase. If it `has_jobs`, a commit may be several
    algorithms, one for each machine.
    """

    store: Store
    clauses: dict[str, str]
    algorithm: str = "algorithm"
    instance: str = "instance"
    of: str = ""
    has_jobs: bool = False
    known: Environment = field(default_factory=Environment)
    _answers: dict[str, Answer] = field(default_factory=dict)

    @property
    def ending(self) -> str:
        return " ".join(f"{name} {text}" for name, text in self.clauses.items())

    @cached_property
    def selection(self) -> Selection:
        return Interpreter(self.store).selection(parse_clauses(self.ending))

    def with_clause(self, name: str, text: str | None) -> "Inquiry":
        """Return this inquiry with another clause of that kind, or with none."""
        clauses = {word: own for word, own in (self.clauses | {name: text}).items() if own}
        return replace(self, clauses=clauses, known=Environment())

    def where(self, condition: str) -> "Inquiry":
        """Return this inquiry for those of its instances that meet the condition."""
        earlier = f"({self.clauses['where']}) and " if "where" in self.clauses else ""
        return self.with_clause("where", earlier + condition)

    def answer(self, query: str) -> Answer:
        if query not in self._answers:
            logging.getLogger("perfkb.progress").debug(query)
            answer = Interpreter(self.store, self.known).run(*parse_script(query))
            assert answer is not None
            self._answers[query] = answer
        return self._answers[query]

    def part(self, question: str, *charts: Kind, more: str = "") -> Part:
        """Return the answer with those of the `charts` that suit it, or why it was refused."""
        query = f"{question} {self.ending} {more}".strip()
        try:
            answer = self.answer(query)
        except PerfkbError as error:
            return Part(query, remark=refusal(error))
        return Part(query, answer, self.drawn(answer, charts), self.worded(answer.caption))

    def picture(self, question: str, *charts: Kind, more: str = "") -> Part:
        return self.part(question, *charts, more=more)._replace(table=NO_TABLE)

    def drawn(self, answer: Answer, charts: Sequence[Kind]) -> list[Plot]:
        plots = []
        for kind in charts:
            with suppress(PerfkbError):
                plots.append(chart_of(self.store, answer, kind, for_report=True))
        return plots

    def worded(self, caption: str) -> str:
        """Give each count of algorithms or instances its noun. A lone workload is left out."""
        nouns = {"algorithm": "job" if self.has_jobs else self.algorithm, "instance": self.instance}

        def count(found: re.Match[str]) -> str:
            number, owner, plural = found.groups()
            first, *rest = nouns[owner].split()
            return " ".join([number, first + plural, *rest])

        if self.instance == "workload":
            caption = re.sub(r", 1 instance(?=,)", "", caption)
        return _COUNT.sub(count, caption)


def refusal(error: PerfkbError) -> str:
    return "\n".join(filter(None, [f"Not answered: {error.message}.", error.hint]))
