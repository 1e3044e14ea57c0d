"""JSON Lines, or one JSON array or object, as a table. Numbers keep their spelling."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from perfkb.errors import PerfkbError
from perfkb.readers.tables.cells.json_shapes import rows_in
from perfkb.readers.tables.cells.staging import MOST_COLUMNS, table_of_rows
from perfkb.readers.tables.cells.table import Table
from perfkb.store.workspace import Workspace

START = re.compile(r'\s*(\[\s*)?\{\s*["}]')


def read_json_rows(blocks: Iterable[str], is_array: bool, name: str, workspace: Workspace) -> Table:
    """Read keys as columns. A nested key gets its parent's in front only where two clash."""
    keys: dict[tuple[str, ...], int] = {}
    header: list[str] = []
    blocks = iter(blocks)
    first = list(itertools.islice(blocks, 2))
    line, _, more = "".join(first).strip().partition("\n")
    blocks = itertools.chain(first, blocks)
    if is_array or not more or not line.rstrip().endswith("}"):
        unit, entries = "entry", rows_in(_parsed("".join(blocks), name, 1), name)
    else:
        unit, entries = "line", _lines(blocks, name)

    def rows() -> Iterator[list[str]]:
        for number, entry in enumerate(entries, 1):
            if not isinstance(entry, dict):
                raise PerfkbError("this is not a JSON object", place=f"{name}, {unit} {number}")
            cells = {keys.setdefault(path, len(keys)): text for path, text in _flat(entry, ())}
            if len(keys) > MOST_COLUMNS:
                raise PerfkbError(
                    f"the objects have more than {MOST_COLUMNS:,} different keys, the limit",
                    place=name,
                )
            yield [cells.get(column, "") for column in range(max(cells, default=0) + 1)]
        last = Counter(path[-1] for path in keys)
        header.extend(path[-1] if last[path[-1]] == 1 else ".".join(path) for path in keys)

    return table_of_rows(name, header, rows(), workspace, lambda row: f"{unit} {row + 1}")


def _lines(blocks: Iterable[str], name: str) -> Iterator[Any]:
    lines = (line for block in blocks for line in block.removesuffix("\n").split("\n"))
    for number, line in enumerate(lines, 1):
        yield _parsed(line, name, number) if line.strip() else {}


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entry = dict(pairs)
    if len(entry) < len(pairs):
        raise ValueError(
            f"an object has the key '{Counter(key for key, _ in pairs).most_common(1)[0][0]}' twice"
        )
    return entry


_DECODER = json.JSONDecoder(
    parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_unique
)


def _parsed(text: str, name: str, line: int) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        hint = "A table in JSON is one object on each line, or one array of objects."
        place = f"{name}, line {line + error.lineno - 1}"
        raise PerfkbError(
            f"this is not a table in JSON: {error.msg.lower()}", place=place, hint=hint
        ) from None
    except (ValueError, RecursionError) as error:
        message = "this is nested too deeply" if isinstance(error, RecursionError) else str(error)
        raise PerfkbError(message, place=name if "\n" in text else f"{name}, line {line}") from None


def _flat(entry: dict[str, Any], path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    for key, value in entry.items():
        if isinstance(value, dict) and len(path) < 3:
            yield from _flat(value, (*path, key.strip()))
        elif value is None or isinstance(value, str):
            yield (*path, key.strip()), value or ""
        else:
            yield (*path, key.strip()), json.dumps(value, ensure_ascii=False)
