"""The clauses that choose and judge runs: from, missing, using, cutoff, where and among."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

from perfkb.basis import Evaluations
from perfkb.errors import PerfkbError, unknown
from perfkb.expressions.spelling import literal_of, name_of, operation_of
from perfkb.expressions.tree import (
    Bound,
    Call,
    Column,
    Items,
    Name,
    Node,
    Operation,
    Scoped,
    children,
    unwrapped,
)
from perfkb.expressions.values import is_computed
from perfkb.language.context import Context
from perfkb.language.data_names import algorithms_of, names_of
from perfkb.language.folding import folded
from perfkb.language.values import Datum, Value, named_by, scalar, spliced
from perfkb.questions.clauses import POLICIES, Clauses, Named
from perfkb.questions.per_group import PerGroup, mapped, together

T = TypeVar("T")
ON_RUNS = ("from", "missing", "using", "cutoff", "where", "among")
"""In this order: a question inside one of them is asked under those before it."""


def under(
    context: Context,
    given: Mapping[str, Node],
    outer: Clauses,
    evaluate: Callable[[Clauses], PerGroup[T]],
) -> PerGroup[T]:
    """Evaluates under the `given` clauses, each of which replaces the outer one of its kind."""
    keyword = next((keyword for keyword in ON_RUNS if keyword in given), None)
    if keyword is None:
        return evaluate(outer)
    rest = {other: node for other, node in given.items() if other != keyword}

    def under_rest(clauses: Clauses, setting: Any) -> PerGroup[T]:
        field = "datasets" if keyword == "from" else keyword
        return under(context, rest, clauses._replace(**{field: setting}), evaluate)

    return together(outer, _settings(context, keyword, given[keyword], outer), under_rest)


def _settings(context: Context, keyword: str, node: Node, clauses: Clauses) -> PerGroup[Any]:
    match keyword:
        case "from":
            return dict.fromkeys(clauses.keys, _datasets(context, node))
        case "missing":
            return dict.fromkeys(clauses.keys, _policy(node))
        case "using":
            return folded(context, node, clauses, "criterion")
        case "cutoff" if isinstance(node, Operation) and node.operator == "evaluations":
            counts = _settings(context, keyword, node.operands[0], clauses)
            return mapped(clauses, Evaluations, counts)
        case "cutoff":
            return mapped(clauses, partial(positive, node), context.value(node, clauses))
        case "where" if _is_set(context, node):
            return mapped(clauses, _one_of, names_of(context, node, "instance", clauses))
        case "where":
            return folded(context, node, clauses, "instance")
    if _is_set(context, node):
        return algorithms_of(context, node, clauses)
    return folded(context, node, clauses, "algorithm")


def _datasets(context: Context, listed: Node) -> tuple[Named, ...]:
    datasets = tuple(map(named_by, spliced(children(listed))))
    if not datasets:
        raise PerfkbError("this names no dataset", span=listed.span)
    for name, span in datasets:
        context.store.remembered(("dataset", name), partial(context.store.dataset, name, span))
    return datasets


def _policy(node: Node) -> str:
    name, span = named_by(node)
    if name.lower() not in POLICIES:
        raise unknown("policy for missing runs", name, POLICIES, span)
    return name.lower()


def positive(node: Node, value: Value, whole: bool = False) -> float:
    number = scalar(value, node.span)
    if not isinstance(number, float) or number <= 0 or (whole and not number.is_integer()):
        raise PerfkbError(f"expected a {'whole ' if whole else ''}number above 0", span=node.span)
    return float(number)


def _is_set(context: Context, node: Node) -> bool:
    """Whether it lists instances or algorithms. Otherwise it is a condition on their attributes."""
    match unwrapped(node):
        case Bound(meaning=Datum(value=bool())):
            return False
        case Call(name) as call:
            return name in context.catalogue and not is_computed(call)
        case Name(name):
            return isinstance(node, Bound) and name in context.catalogue
        case inner:
            return isinstance(inner, Items | Scoped | Column | Bound)


def _one_of(instances: tuple[Named, ...]) -> Node:
    return operation_of("in", name_of("instance"), *(literal_of(name) for name, _ in instances))


def refuse_idle_clauses(context: Context, node: Scoped) -> None:
    """A clause that reaches no question would be ignored, and the answer taken for another."""
    for keyword in (*ON_RUNS, "by"):
        if keyword not in node.clauses or (keyword == "from" and "by" in node.clauses):
            continue
        others = [part for other, part in node.clauses.items() if _is_under(other, keyword)]
        if not any(_reaches(context, part, keyword) for part in (node.subject, *others)):
            raise PerfkbError(
                f"this `{keyword}` reaches no question about runs",
                span=node.clauses[keyword].span,
                hint="An inner clause replaces the outer one of its kind, and `let` has asked its "
                "question already. Put the clause on the question itself, "
                "or name the question with `let NAME() = ...`.",
            )


def _is_under(inner: str, keyword: str) -> bool:
    """Whether a question inside the `inner` clause is asked under its neighbour `keyword`."""
    order = (*ON_RUNS, "by", "having", "order by", "top")
    return order.index(keyword) < order.index(inner)


def _reaches(context: Context, node: Node, keyword: str) -> bool:
    name = node.name if isinstance(node, Name | Call) else ""
    if name in context.catalogue and (keyword == "from" or context.catalogue[name].reads_runs):
        return True
    parts = children(node)
    if isinstance(node, Scoped) and keyword in node.clauses and keyword != "by":
        parts = tuple(part for inner, part in node.clauses.items() if not _is_under(inner, keyword))
    return any(_reaches(context, part, keyword) for part in parts)
