"""A scope as data that a model keeps, so that its sample can be found again."""

from collections.abc import Mapping
from typing import Any

from perfkb.errors import PerfkbError
from perfkb.expressions.parser import parse_expression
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

    Of another dataset, only the criterion carries over.
    """
    given = scope.clauses
    assert own.dataset
    clauses = given._replace(dataset=given.dataset or own.dataset, using=given.using or own.using)
    if given.dataset and given.dataset.name != own.dataset.name:
        return Scope(scope.store, clauses._replace(cutoff=given.cutoff or (None if given.using else own.cutoff)))
    owner_of = Scope(scope.store, clauses).owner_of
    chosen = {owner_of(attribute) for attribute, _ in given.group}
    chosen |= {owner for owner, stated in (("instance", given.where), ("algorithm", given.among)) if stated}
    clauses = clauses._replace(
        where=given.where if "instance" in chosen else own.where,
        among=given.among if "algorithm" in chosen else own.among,
        cutoff=given.cutoff or own.cutoff,
        missing=given.missing or own.missing,
        group=(*given.group, *(each for each in own.group if owner_of(each[0]) not in chosen)),
    )
    return Scope(scope.store, clauses)
