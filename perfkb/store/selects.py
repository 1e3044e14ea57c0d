"""The rule for SQL that users write: one SELECT that only reads tables."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from perfkb.errors import PerfkbError
from perfkb.expressions.parser import check_text
from perfkb.store.workspace import Workspace

TABLE_FUNCTIONS = ("generate_series", "json_each", "json_tree", "range", "repeat", "unnest")
"""The others reach files or raw memory, run SQL from a string, or change the connection."""


class Select(NamedTuple):
    """What a SELECT names: its `$parameters`, and in lower case the `tables` and `functions`."""

    parameters: set[str]
    tables: set[str]
    functions: set[str]


def check_select(workspace: Workspace, sql: str) -> Select:
    """Refuses anything else."""
    check_text(sql)
    parameters = workspace.parameters_of(sql)
    try:
        parsed = json.loads(workspace.value("select json_serialize_sql(?::text)", sql))
    except RecursionError:
        raise PerfkbError("the SQL is nested too deeply") from None
    if parsed["error"]:
        raise PerfkbError("only one SELECT statement is allowed")
    select = Select(parameters, set(), set())
    for node in _nodes(parsed):
        match node:
            case {"type": "BASE_TABLE", "table_name": name}:
                select.tables.add(name.lower())
            case {"type": "FUNCTION", "function_name": name}:
                select.functions.add(name.lower())
            case {"type": "TABLE_FUNCTION", "function": {"function_name": name}}:
                _check_table_function(name)
    return select


def _check_table_function(name: str) -> None:
    if name not in TABLE_FUNCTIONS:
        raise PerfkbError(
            f"SQL has no access to files or settings, so it cannot call {name}",
            hint=f"The table functions are {', '.join(TABLE_FUNCTIONS)}.",
        )


def _nodes(root: Any) -> Iterator[dict[str, Any]]:
    stack = [root]
    while stack:
        node = stack.pop()
        if isinstance(node, dict):
            yield node
            stack += node.values()
        elif isinstance(node, list):
            stack += node
