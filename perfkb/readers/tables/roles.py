"""The roles that the user gives to columns with --column, and the columns that hold no data."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from perfkb.errors import PerfkbError, some, unknown
from perfkb.readers import vocabulary
from perfkb.readers.request import Request
from perfkb.readers.tables.table import Table
from perfkb.readers.tables.units import split_unit

NAMES = ("time", "memory", "status", "result", "repetition")
"""Roles that a column has by its name, so that giving one renames the column."""
ROLES = (*vocabulary.CLAIMS, *NAMES, "text", "number")
_INDEX = re.compile(r"column \d+|unnamed: \d+(_level_\d)?|\.\.\.1", re.IGNORECASE)
_COUNTERS = ("#", "index", "idx", "id", "no", "no.", "nr", "nr.", "row", "level 0")


def with_roles(table: Table, request: Request) -> Table:
    header = _under_options_names(table.header, request.options)
    roles = {column: "option" for column, name in enumerate(header) if name in request.options}
    for name, role in request.columns.items():
        column = vocabulary.position(name, table.header)
        if column is None:
            continue
        role, unit = split_unit(role)
        if role in NAMES:
            header = [f"source {each}" if vocabulary.key(each) == role else each for each in header]
            unit = unit or (split_unit(table.header[column])[1] if role in ("time", "memory") else None)
            header[column] = f"{role} ({unit})" if unit else role
        roles[column] = role
    return replace(table.renamed(header), roles=roles, request=request)


def _under_options_names(header: Sequence[str], options: Collection[str]) -> list[str]:
    """A header may differ from its option in case and spacing, unless it could be another option's too.

    One with a unit of its own does not count: `cache (MB)` may not be what a space or model calls `cache`.
    """
    keys, wanted = Counter(map(vocabulary.normal, header)), Counter(map(vocabulary.normal, options))
    meant = {key: name for name in options if keys[key := vocabulary.normal(name)] == 1 == wanted[key]}
    return [name if name in options else meant.get(vocabulary.normal(name), name) for name in header]


def check_roles(request: Request, tables: list[Table]) -> None:
    """Each --column must name a column in some file, and a role."""
    headers = [name for table in tables for name in table.header]
    for name, role in request.columns.items():
        if split_unit(role)[0] not in ROLES:
            raise PerfkbError(f"unknown role '{role}' for the column '{name}'", hint=f"Known: {some(ROLES, 20)}.")
        if vocabulary.position(name, headers) is None:
            raise unknown("column", name, headers)


def is_unnamed(table: Table, column: int) -> bool:
    return bool(_INDEX.fullmatch(table.header[column]))


def without_index(table: Table, keep_key: bool = False) -> Table:
    """Without unnamed columns that are empty, and without the row numbers that pandas, R and people put in front.

    With `keep_key` the row numbers stay where nothing else could name a row.
    """
    unnamed = [n for n in table.columns if is_unnamed(table, n) and n not in table.roles]
    contents = table.survey.contents
    table = table.ignoring(n for n in unnamed if not contents(n).numbers and not contents(n).words)
    stated = {*map(table.named, table.request.instances), *table.roles}
    counters = [n for n in table.columns[:1] if table.header[n].lower() in _COUNTERS]
    for column in (n for n in (*unnamed, *counters) if n in table.columns and n not in stated):
        others = [n for n in table.columns if n != column]
        if not others or (keep_key and table.find(vocabulary.INSTANCE) is None and table.is_numeric(others[0])):
            continue
        if column in (*table.columns[:2], table.columns[-1]) and _counts_rows(table, column, column in counters):
            table.note(f"left out '{table.header[column]}', which only numbers the rows.")
            table = table.ignoring([column])
    return table


def _counts_rows(table: Table, column: int, named: bool) -> bool:
    """An unnamed column of whole numbers does, even if sorting or joining has disturbed them."""
    whole = rf"bool_and(coalesce(regexp_full_match(c{column}, '\d+'), false))"
    distinct = f"count(distinct c{column}) = count(*) and count(*) > 2" if named else "true"
    return bool(table.select(f"{whole} and {distinct}")[0][0])


def require_name(table: Table, column: int) -> None:
    if is_unnamed(table, column):
        hint = f"Name it in the header, or leave it out with --column '{table.header[column]}=ignore'."
        raise PerfkbError(f"column {column + 1} has cells but no name", place=table.name, hint=hint)
