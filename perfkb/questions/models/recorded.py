"""A scope as data that a model keeps, so that its sample can be found again."""

from collections.abc import Mapping
from typing import Any

from perfkb.errors import PerfkbError
from perfkb.expressions.parser import parse_expression
from perfkb.expressions.tree import Node, names
from perfkb.questions.clauses import AlgorithmSet, Clauses, Named
from perfkb.questions.scope import Scope


def record(scope: Scope) -> dict[str, Any]:
    """The clauses as the user wrote them, with the dataset's defaults filled in."""
    defaults = {"from": scope.dataset.name, "using": scope.dataset.criterion, "missing": scope.policy}
    return {clause: value for clause, value in defaults.items() if value is not None} | spelled(scope.clauses)


def spelled(clauses: Clauses) -> dict[str, Any]:
    """The clauses that are given."""
    among = clauses.among
    stated = {
        "from": clauses.dataset and clauses.dataset.name,
        "using": clauses.using and clauses.using.span.text,
        "where": clauses.where and clauses.where.span.text,
        "among": among.names if isinstance(among, AlgorithmSet) else among and among.span.text,
        "cutoff": clauses.cutoff,
        "missing": clauses.missing,
        "by": [[attribute.name, value] for attribute, value in clauses.group] or None,
    }
    return {clause: value for clause, value in stated.items() if value is not None}


def recorded(stated: Mapping[str, Any]) -> Clauses:
    """The clauses that `record` kept."""
    try:
        among = stated.get("among")
        if isinstance(among, list):
            among = AlgorithmSet(tuple(Named(str(name)) for name in among), "the model's configurations")
        return Clauses(
            Named(str(stated["from"])),
            parse_expression(stated["using"]) if "using" in stated else None,
            parse_expression(stated["where"]) if "where" in stated else None,
            parse_expression(stated["among"]) if among and not isinstance(among, AlgorithmSet) else among,
            float(stated["cutoff"]) if "cutoff" in stated else None,
            stated.get("missing"),
            tuple((Named(str(name)), value) for name, value in stated.get("by", ())),
        )
    except (PerfkbError, LookupError, TypeError, ValueError, AttributeError):
        raise PerfkbError("the stored model is damaged: its scope cannot be read") from None


def inherit(scope: Scope, own: Clauses) -> Scope:
    """The scope of a question about a model: the model's `own` clauses, of which the question's replace their kind.

    A `by` replaces the condition that mentions its attribute, and the model's own group lasts until the question
    mentions the group's attribute. Of another dataset, only the criterion carries over.
    """
    given = scope.clauses
    assert own.dataset
    clauses = given._replace(dataset=given.dataset or own.dataset, using=given.using or own.using)
    if given.dataset and given.dataset.name != own.dataset.name:
        return Scope(scope.store, clauses._replace(cutoff=given.cutoff or (None if given.using else own.cutoff)))
    split = {attribute.name for attribute, _ in given.group}
    named = split | _names(given.where) | _names(given.among)
    clauses = clauses._replace(
        where=given.where or (None if split & _names(own.where) else own.where),
        among=given.among or (None if split & _names(own.among) else own.among),
        cutoff=given.cutoff or own.cutoff,
        missing=given.missing or own.missing,
        group=(*given.group, *(each for each in own.group if each[0].name not in named)),
    )
    return Scope(scope.store, clauses)


def _names(condition: Node | AlgorithmSet | None) -> set[str]:
    return set() if isinstance(condition, AlgorithmSet | None) else set(names(condition))
