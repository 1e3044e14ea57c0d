"""What the parts of the evaluator share."""

from collections.abc import Callable
from typing import NamedTuple

from perfkb.expressions.tree import Node
from perfkb.language.values import Value
from perfkb.questions.catalogue import Catalogue
from perfkb.questions.clauses import Clauses
from perfkb.questions.per_group import PerGroup
from perfkb.store.store import Store

Evaluate = Callable[[Node, Clauses], PerGroup[Value]]


class Context(NamedTuple):
    """The store, its questions, and the function that evaluates an expression for each group."""

    store: Store
    catalogue: Catalogue
    value: Evaluate
