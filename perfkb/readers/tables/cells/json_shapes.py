"""The rows in one JSON document, however pandas or a script has arranged them."""

from collections.abc import Iterable
from typing import Any

from perfkb.errors import PerfkbError, some
from perfkb.readers import vocabulary

_INDEX = "column 1"
_HEADERS = {
    *vocabulary.ALGORITHM,
    *vocabulary.INSTANCE,
    *vocabulary.TIME,
    *vocabulary.STATUS,
    *vocabulary.RESULT,
}


def rows_in(document: Any, name: str) -> Iterable[Any]:
    """An object that has none of the known shapes is itself the one row."""
    if isinstance(document, list):
        return document
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    tables = [rows for rows in lists.values() if isinstance(rows[0], dict)]
    if len(tables) == 1:
        shared = {
            key: value for key, value in document.items() if not isinstance(value, list | dict)
        }
        return (shared | row if isinstance(row, dict) else row for row in tables[0])
    if {"columns", "data"} <= lists.keys() and all(isinstance(row, list) for row in lists["data"]):
        index = [(_INDEX, lists["index"])] if "index" in lists else []
        columns = zip(*_alike([*lists["data"], lists["columns"]], name), strict=True)
        return _by_columns([*index, *((str(column[-1]), column[:-1]) for column in columns)], name)
    if lists and len(lists) == len(document) and not tables:
        return _by_columns(list(lists.items()), name)
    parts = list(document.values())
    if (
        len(parts) > 1
        and all(isinstance(part, dict) for part in parts)
        and parts[0].keys() & parts[1].keys()
    ):
        return _nested(document, name)
    return [document]


def _alike(lists: list[Any], name: str) -> list[Any]:
    if len(set(map(len, lists))) > 1:
        raise PerfkbError("the arrays of this table differ in length", place=name)
    return lists


def _by_columns(columns: list[tuple[str, Any]], name: str) -> Iterable[dict[str, Any]]:
    header = [key for key, _ in columns]
    if len(set(header)) < len(header):
        raise PerfkbError("two columns have the same name", place=name)
    rows = zip(*_alike([cells for _, cells in columns], name), strict=True)
    return (dict(zip(header, row, strict=True)) for row in rows)


def _nested(outer: dict[str, dict[str, Any]], name: str) -> Iterable[dict[str, Any]]:
    """Read an object of objects. Row numbers or the usual headers show which keys are rows."""
    inner = list(dict.fromkeys(key for part in outer.values() for key in part))
    by_rows = _is_header(inner) or (all(map(str.isdigit, outer)) and not _is_header(outer))
    by_columns = _is_header(outer) or (all(map(str.isdigit, inner)) and not _is_header(inner))
    deeper = any(isinstance(cell, dict) for part in outer.values() for cell in part.values())
    if by_rows == by_columns or (by_columns and deeper):
        raise PerfkbError(
            f"it is not clear whether the outer keys ({some(outer, 2)}) "
            f"or the inner ones ({some(inner, 2)}) are rows",
            place=name,
            hint="Write an array with one object per run: "
            '[{"algorithm": "a", "instance": "i", "time": 1.5}, ...].',
        )
    if by_rows:
        return ({_INDEX: key, **row} for key, row in outer.items())
    rows: dict[str, dict[str, Any]] = {key: {_INDEX: key} for key in inner}
    for column, cells in outer.items():
        for key, cell in cells.items():
            rows[key][column] = cell
    return rows.values()


def _is_header(keys: Iterable[str]) -> bool:
    return any(vocabulary.key(key) in _HEADERS for key in keys)
