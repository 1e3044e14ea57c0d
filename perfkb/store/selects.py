"""The rule for SQL that users write: one SELECT that only reads tables."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from perfkb.errors import PerfkbError
from perfkb.expressions.parser import check_text
from perfkb.store.workspace import Workspace

TABLE_FUNCTIONS = ("generate_series", "json_each", "json_tree", "range", "repeat", "unnest")
"""The others reach files or raw memory, run SQL from a string, or change the state of the
connection.
"""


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
        if node.get("type") == "BASE_TABLE":
            select.tables.add(node["table_name"].lower())
        if node.get("type") == "FUNCTION":
            select.functions.add(node["function_name"].lower())
        if (
            node.get("type") == "TABLE_FUNCTION"
            and (name := node["function"]["function_name"]) not in TABLE_FUNCTIONS
        ):
            message = f"SQL has no access to files or settings, so it cannot call {name}"
            raise PerfkbError(
                message, hint=f"The table functions are {', '.join(TABLE_FUNCTIONS)}."
            )
    return select


def _nodes(root: Any) -> Iterator[dict[str, Any]]:
    stack = [root]
    while stack:
        node = stack.pop()
        if isinstance(node, dict):
            yield node
            stack += node.values()
        elif isinstance(node, list):
            stack += node
