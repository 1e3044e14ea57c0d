"""Writes a table in ARFF. liac-arff's writer leaves names such as `?` and `{a}` bare, which then read as others."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from perfkb.errors import PerfkbError
from perfkb.names import spell_number
from perfkb.store.records import Value

_ESCAPES = str.maketrans({"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "\t": "\\t"})
Column = tuple[str, Sequence[Value]]
"""An ARFF attribute's type, and its cells."""


def write_arff(file: Path, relation: str, columns: Mapping[str, Column], comment: str = "") -> None:
    with file.open("w", encoding="utf-8", newline="\n") as out:
        out.writelines(f"% {line}\n" for line in comment.splitlines())
        out.write(f"@RELATION {re.sub(r'[^0-9A-Za-z.-]', '_', relation)}\n\n")
        out.writelines(
            f"@ATTRIBUTE {_heading(name)} {kind}\n" for name, (kind, _) in columns.items()
        )
        out.write("\n@DATA\n")
        rows: Iterable[Sequence[Value]] = zip(
            *(cells for _, cells in columns.values()), strict=True
        )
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
