"""Asks one question of the catalogue."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from perfkb.answers.answer import Answer, Asked
from perfkb.basis import changed
from perfkb.criteria.compiled import CompiledCriterion
from perfkb.names import plain
from perfkb.questions.catalogue import Question
from perfkb.questions.named import run_named
from perfkb.questions.scope import Scope
from perfkb.store.records import Value


def ask(question: Question, scope: Scope, arguments: Mapping[str, Any]) -> Answer:
    """A Python question's module is imported only now, so its libraries slow down no other."""
    if question.function:
        module, name = question.function.split(":")
        function = getattr(import_module(f"perfkb.questions.{module}"), name)
        answer: Answer = function(scope, **arguments)
    else:
        answer = run_named(question, scope, arguments)
    asked = Asked(question.name, arguments, scope.clauses.stated())
    sorted_by = question.sorted_by if set(question.sorted_by) <= set(answer.columns) else ()
    seconds = answer.seconds
    if question.units and answer.basis.criterion:
        seconds = _in_seconds(question.units, scope.criterion)
    options = options_in(scope) if question.options else {}
    return changed(answer, asked=asked, sorted_by=sorted_by, seconds=seconds, options=options)


def _in_seconds(units: Mapping[str, str], criterion: CompiledCriterion) -> frozenset[str]:
    kinds = set()
    if criterion.scores_seconds:
        kinds.add("score")
        if criterion.score_line and abs(criterion.score_line.slope) == 1:
            kinds.add("q")
    return frozenset(column for column, kind in units.items() if str(kind) in kinds)


def options_in(scope: Scope) -> dict[str, dict[str, Value]]:
    """Each configuration's options. Empty if the algorithms are no configurations."""
    dataset = scope.dataset
    fields = dataset.fields_of("algorithm", "option")

    def fetch() -> dict[str, dict[str, Value]]:
        columns = ", ".join(each.column for each in fields.values())
        rows = scope.workspace.rows(f"select name, {columns} from {dataset.table('algorithm')}")
        return {name: dict(zip(fields, map(plain, values), strict=True)) for name, *values in rows}

    return scope.store.remembered(("options", dataset.id), fetch) if fields else {}
