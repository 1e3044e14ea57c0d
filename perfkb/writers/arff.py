"""Writes a table in ARFF.

liac-arff's writer leaves names such as `?` and `{a}` bare, which then read as others.
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from perfkb.errors import PerfkbError
from perfkb.names import spell_number
from perfkb.store.records import Value

_ESCAPES = str.maketrans({"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "\t": "\\t"})


class Column(NamedTuple):
    """An ARFF attribute's type, and its cells."""

    type: str
    cells: Sequence[Value]


def write_arff(file: Path, relation: str, columns: Mapping[str, Column], comment: str = "") -> None:
    with file.open("w", encoding="utf-8", newline="\n") as out:
        out.writelines(f"% {line}\n" for line in comment.splitlines())
        out.write(f"@RELATION {re.sub(r'[^0-9A-Za-z.-]', '_', relation)}\n\n")
        for name, column in columns.items():
            out.write(f"@ATTRIBUTE {_heading(name)} {column.type}\n")
        out.write("\n@DATA\n")
        rows = zip(*(column.cells for column in columns.values()), strict=True)
        out.writelines(",".join(map(_cell, row)) + "\n" for row in rows)


def _heading(name: str) -> str:
    if re.search(r"""['"\\\x00-\x1f]""", name):
        raise PerfkbError(
            f"ARFF cannot name a column {name!r}", hint="Export to CSV or Parquet instead."
        )
    return _cell(name)


def _cell(value: Value) -> str:
    if isinstance(value, str):
        return value if re.fullmatch(r"\w[\w./+-]*", value) else f"'{value.translate(_ESCAPES)}'"
    return "?" if value is None else spell_number(value)
