"""Text to tree, within the limits of length and depth."""

import re
from collections.abc import Sequence

from perfkb.errors import PerfkbError, Span
from perfkb.expressions import tree
from perfkb.expressions.grammar import MAX_DEPTH, TOO_DEEP, Grammar
from perfkb.expressions.tokens import CLAUSES
from perfkb.expressions.tree import Node

MAX_LENGTH = 1_000_000


def check_text(text: str) -> None:
    """Refuse a text that is too long, or that came from a command line in another encoding."""
    if re.search(r"[\ud800-\udfff]", text):
        raise PerfkbError("the text is not valid UTF-8")
    if len(text) > MAX_LENGTH:
        raise PerfkbError(f"the text has {len(text):,} characters; the limit is {MAX_LENGTH:,}")


def parse_script(text: str) -> list[tree.Statement]:
    check_text(text)
    statements = Grammar(text).script()
    for statement in statements:
        for expression in tree.expressions_of(statement):
            limit_depth(expression)
    return statements


def parse_expression(text: str) -> Node:
    """Parse one expression without clauses: a condition, constraint or formula."""
    match parse_script(text):
        case [node] if isinstance(node, Node) and not isinstance(node, tree.Scoped):
            return node
    raise PerfkbError("expected one expression", span=Span(text, 0, len(text)))


def parse_clauses(
    text: str, allowed: Sequence[str] = CLAUSES, question: str = "question"
) -> dict[str, Node]:
    """Clauses by themselves, as commands take them. A message shows them after the `question`."""
    match parse_script(f"{question} {text}"):
        case [tree.Name()]:
            return {}
        case [tree.Scoped(subject=tree.Name()) as only] if only.clauses.keys() <= {*allowed}:
            return dict(only.clauses)
    raise PerfkbError(f"expected the clauses {', '.join(allowed)}, not: {text}")


def limit_depth(root: Node, span: Span | None = None) -> None:
    level = [root]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in tree.children(node)]
    if level:
        raise PerfkbError(TOO_DEEP, span=span or level[0].span)
