"""What a chart is drawn from: an answer, and the selection that it was asked in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from perfkb.answers.answer import Answer, Asked
from perfkb.answers.cells import cell_text
from perfkb.answers.display_names import presented
from perfkb.answers.presentation import Presentation
from perfkb.basis import Basis, StatedScope
from perfkb.errors import PerfkbError
from perfkb.questions.algorithms.outcomes import Outcomes, outcomes_of
from perfkb.questions.asking import ask_one
from perfkb.questions.catalogue import Catalogue, Question
from perfkb.questions.clauses import AlgorithmSet, Clauses
from perfkb.questions.selection import Selection
from perfkb.store.store import Store

_NO_QUESTION = Question("", "", (), "")


@dataclass(frozen=True)
class Drawing:
    """Panels take their colours from one `order` of algorithms.

    A chart `for_report` brings along the curves that its reader may choose.
    """

    store: Store
    answer: Answer
    shown: Presentation
    order: Sequence[str] = ()
    for_report: bool = False

    @property
    def _asked(self) -> Asked:
        return self.answer.asked or Asked("", {}, StatedScope())

    @property
    def arguments(self) -> Mapping[str, Any]:
        return self._asked.arguments

    @property
    def sets(self) -> dict[str, AlgorithmSet]:
        """The arguments that name algorithms."""
        return {name: own for name, own in self.arguments.items() if isinstance(own, AlgorithmSet)}

    @cached_property
    def question(self) -> Question:
        """The question that declares the charts. Those do not suit a column per algorithm."""
        name, catalogue = self._asked.question, Catalogue(self.store)
        return catalogue[name] if name in catalogue and not self.answer.heads else _NO_QUESTION

    @cached_property
    def selection(self) -> Selection:
        return Selection(self.store, Clauses.of(self._asked.scope))

    @property
    def score(self) -> str:
        return f"{self.answer.basis.criterion} score"

    @property
    def measure(self) -> str:
        return cell_text(self.answer.basis.measure or "the prediction")

    def ask(self, question: str, **arguments: object) -> Answer:
        return presented(ask_one(question, self.selection, **arguments), self.shown)

    def outcomes(self, *sets: AlgorithmSet) -> Outcomes:
        found = outcomes_of(self.selection, sets)
        return found._replace(values=self.by_display_name(found.values, found.basis))

    def by_display_name(self, values: Mapping[str, Any], basis: Basis) -> dict[str, Any]:
        """Rename what was asked for each algorithm, if its `basis` is still the answer's."""
        self.check_unchanged(basis)
        return dict(zip(self.shown.display_names(values), values.values(), strict=True))

    def check_unchanged(self, now: Basis) -> None:
        then = self.answer.basis
        if (now.instances, now.algorithms) != (then.instances, then.algorithms):
            raise outdated()

    def label_of(self, algorithms: AlgorithmSet) -> str:
        first, *others = self.shown.display_names(algorithms.names)
        return algorithms.label if others else first

    def best_first(self, known: Mapping[str, Any]) -> list[str]:
        """Return the algorithms of the answer's rows, or those of its last set, or else all."""
        named = self.answer.algorithms or [None]
        if not isinstance(named[-1], str):
            members = named[-1] or known
            named = [name for name in self.ask("rank")["algorithm"] if name in members]
        if not known.keys() >= set(named):
            raise outdated()
        return named


def outdated() -> PerfkbError:
    message = "the dataset has changed since this answer was given"
    return PerfkbError(message, hint="Ask the question again.")
