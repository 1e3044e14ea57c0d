"""Asks a report's questions in the language, so that the query shown is the one that ran."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from perfkb.answers.answer import Answer
from perfkb.answers.presentation import Kind
from perfkb.errors import PerfkbError
from perfkb.expressions.parser import parse_clauses, parse_script
from perfkb.language.environment import Environment
from perfkb.language.statements import Interpreter
from perfkb.names import spell_name, spell_value
from perfkb.questions.selection import Selection
from perfkb.report.group_charts import chart_of
from perfkb.report.sections import Part
from perfkb.report.wording import Nouns
from perfkb.store.store import Store

_CLAUSES = ("using", "where", "among", "cutoff", "missing")


@dataclass(frozen=True)
class Inquiry:
    """`clauses` holds the text of each clause. A word in `known` is not asked again."""

    store: Store
    clauses: dict[str, str]
    known: Environment = field(default_factory=Environment)
    nouns: Nouns = field(default_factory=Nouns)

    @classmethod
    def of(cls, store: Store, dataset: str, clauses: str) -> "Inquiry":
        texts = {"from": dataset if spell_name(dataset) == dataset else spell_value(dataset)}
        for name, node in parse_clauses(clauses, _CLAUSES).items():
            texts[name] = node.span.text
        return cls(store, texts)

    @property
    def ending(self) -> str:
        return " ".join(f"{name} {text}" for name, text in self.clauses.items())

    def selection(self) -> Selection:
        return Interpreter(self.store).selection(parse_clauses(self.ending))

    def where(self, condition: str) -> "Inquiry":
        """The same, on fewer instances."""
        if "where" in self.clauses:
            condition = f"({self.clauses['where']}) and {condition}"
        return self.with_clause("where", condition)

    def with_clause(self, name: str, text: str | None) -> "Inquiry":
        """The same, with another clause of that kind, or with none."""
        clauses = {word: own for word, own in (self.clauses | {name: text}).items() if own}
        return replace(self, clauses=clauses, known=Environment())

    def calling(self, nouns: Nouns) -> "Inquiry":
        return replace(self, nouns=nouns)

    def answer(self, question: str, more: str = "") -> Answer:
        text = self._text(question, more)
        logging.getLogger("perfkb.progress").debug(text)
        answer = Interpreter(self.store, self.known).run(*parse_script(text))
        assert answer is not None
        return answer

    def part(self, question: str, more: str = "", charts: Sequence[Kind] = ()) -> Part:
        """The answer as a table, with those of the `charts` that suit it; or why it was refused."""
        query = self._text(question, more)
        try:
            answer = self.answer(question, more)
        except PerfkbError as error:
            return Part(query, remark=refusal(error))
        drawn = []
        for kind in charts:
            with suppress(PerfkbError):
                drawn.append(chart_of(self.store, answer, kind))
        return Part(query, answer, drawn, self.nouns.put_into(answer.caption))

    def _text(self, question: str, more: str) -> str:
        return f"{question} {self.ending} {more}".strip()


def refusal(error: PerfkbError) -> str:
    return "\n".join(filter(None, [f"Not answered: {error.message}.", error.hint]))
