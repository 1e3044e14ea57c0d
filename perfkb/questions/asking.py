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
    """A Python question's module is imported only now, so its libraries slow down no other."""
    if question.function:
        module, name = question.function.split(":")
        function = getattr(import_module(f"perfkb.questions.{module}"), name)
        answer: Answer = function(scope, **arguments)
    else:
        answer = run_named(question, scope, arguments)
    asked = Asked(question.name, arguments, scope.clauses.stated())
    sorted_by = (question.sorted_by,) if question.sorted_by in answer.columns else ()
    return replace(answer, asked=asked, sorted_by=sorted_by)
