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
    """What a SELECT names: its `$parameters`, and in lower case the `tables` and `functions`.

    `datasets` has the tables that it reads only `where dataset` is one of certain names.
    """

    parameters: set[str]
    tables: set[str]
    functions: set[str]
    datasets: dict[str, set[str]]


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
    select = Select(parameters, set(), set(), {})
    limits: dict[int, set[str]] = {}
    unlimited = set()
    for node in _nodes(parsed):
        match node:
            case {"type": "SELECT_NODE", "from_table": source, "where_clause": condition}:
                if not node.get("sample") and (names := _datasets_in(condition)):
                    limits |= {id(table): names for table in _sharing_dataset(source)}
            case {"type": "BASE_TABLE", "table_name": name}:
                select.tables.add(name.lower())
                if id(node) in limits:
                    select.datasets.setdefault(name.lower(), set()).update(limits[id(node)])
                else:
                    unlimited.add(name.lower())
            case {"type": "FUNCTION", "function_name": name}:
                select.functions.add(name.lower())
            case {"type": "TABLE_FUNCTION", "function": {"function_name": name}}:
                _check_table_function(name)
    for name in unlimited:
        select.datasets.pop(name, None)
    return select


def _datasets_in(condition: Any) -> set[str] | None:
    """Return the names of `dataset = 'a'` or `dataset in ('a', 'b')`, if a row must meet that."""
    match condition:
        case {"type": "CONJUNCTION_AND", "children": parts}:
            return next(filter(None, map(_datasets_in, parts)), None)
        case {"type": "COMPARE_EQUAL", "left": column, "right": value}:
            values = [value]
        case {"type": "COMPARE_IN", "children": [column, *values]}:
            pass
        case _:
            return None
    names = set()
    for value in values:
        match value:
            case {"class": "CONSTANT", "value": {"value": str(name)}}:
                names.add(name)
            case _:
                return None
    return names if column.get("column_names") == ["dataset"] else None


def _sharing_dataset(source: Any) -> list[Any]:
    """Return the tables of a FROM clause whose own column `dataset` is the clause's."""
    if source.get("sample") or source.get("column_name_alias"):
        return []
    match source:
        case {"type": "BASE_TABLE"}:
            return [source]
        case {"type": "JOIN", "join_type": "INNER", "using_columns": keys} if "dataset" in keys:
            return [*_sharing_dataset(source["left"]), *_sharing_dataset(source["right"])]
    return []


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
