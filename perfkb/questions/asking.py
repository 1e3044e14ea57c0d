"""Asks one question of the catalogue."""

from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any

from perfkb.answers.answer import Answer, Asked
from perfkb.questions.catalogue import Question
from perfkb.questions.named import run_named
from perfkb.questions.scope import Scope


def ask(question: Question, scope: Scope, arguments: Mapping[str, Any]) -> Answer:
    """A Python question's module is imported only now, so that its libraries slow down no other
    question.
    """
    if question.function:
        module, name = question.function.split(":")
        answer: Answer = getattr(import_module(f"perfkb.questions.{module}"), name)(
            scope, **arguments
        )
    else:
        answer = run_named(question, scope, arguments)
    sorted_by = (question.sorted_by,) if question.sorted_by in answer.columns else ()
    return replace(
        answer, asked=Asked(question.name, arguments, scope.clauses.stated()), sorted_by=sorted_by
    )
