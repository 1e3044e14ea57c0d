"""What `table` needs of the language: figures with their own clauses, and its own `by`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from perfkb.answers.answer import Answer
from perfkb.errors import PerfkbError
from perfkb.expressions.tree import Call, Name, Node, Scoped, conjunction
from perfkb.language.grouping import Grouping, per_group
from perfkb.language.refining import ON_ANSWERS, Refinement
from perfkb.language.results import named_by
from perfkb.questions.clauses import Clauses, Figure
from perfkb.questions.scope import shared_scope
from perfkb.store.store import Store


def is_table(node: Node, bound: Collection[str]) -> bool:
    if isinstance(node, Name):
        return node.name == "table" and node.name not in bound
    return isinstance(node, Call) and node.name == "table"


def figure_of(
    name: str | None,
    node: Node,
    clauses: Clauses,
    resolved: Callable[[Mapping[str, Node], Clauses], Clauses],
) -> Figure:
    """A figure's `where` and `among` narrow the table's. Other clauses replace their kind."""
    given = node.clauses if isinstance(node, Scoped) else {}
    for clause in sorted(given.keys() & ON_ANSWERS):
        message = f"`{clause}` can follow a table, but not one of its figures"
        raise PerfkbError(message, span=given[clause].span)
    column = named_by(node.subject if isinstance(node, Scoped) else node)
    own = resolved(given, clauses)
    if "from" in given and clauses.where and "where" in given:
        own = own._replace(where=conjunction(clauses.where, given["where"]))
    elif given and "from" not in given:
        among = own.among if "among" in given else None
        own = own._replace(where=given.get("where"), among=among, within=clauses._replace(group=()))
    text = " ".join(node.span.text[1:-1].split()) if given else column.name
    return Figure(name or text, column, own, text)


def table_by(
    store: Store,
    clauses: Clauses,
    by: Sequence[Grouping],
    table: Callable[[Clauses], Answer],
    refinement: Refinement,
) -> Answer:
    """Here `having`, `order by` and `top` choose among the groups."""
    from perfkb.questions.algorithms.results_table import across_groups

    stacked = per_group(store, clauses, by, lambda narrowed, _: table(narrowed))
    scope = shared_scope(store, clauses)
    splits_instances = all(scope.owner_of(each.attribute) == "instance" for each in by)
    entrants = {
        frozenset(row["algorithm"] for row in each.rows) for each in stacked.groups.values()
    }
    whole = None if splits_instances and len(entrants) > 1 else table(clauses)
    complete = across_groups(stacked, whole, scope)
    refined = refinement.applied(complete, {})
    if len(refined.rows) == len(complete.rows):
        return refined
    return replace(refined, basis=refined.basis.noting("The total is over all groups."))
