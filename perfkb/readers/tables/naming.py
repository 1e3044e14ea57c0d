"""The names of a table's algorithms and instances, made of one column, of several, or of options."""

from collections.abc import Sequence
from typing import NamedTuple

from perfkb.errors import PerfkbError, some
from perfkb.expressions.sql import literal
from perfkb.names import spell_number
from perfkb.readers import vocabulary
from perfkb.readers.tables import hints
from perfkb.readers.tables.attributes import attributes_of, spelled_alike, typed
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.reshaping import HEADERS
from perfkb.readers.tables.sample import Column
from perfkb.store.records import Attribute, Field, Value

_ON, _OFF = ("1", "1.0"), ("0", "0.0")


class Names(NamedTuple):
    """`sql` gives a row's name, once `join` follows the rows. `all` are the names, where they are known."""

    sql: str
    attributes: Sequence[Attribute] = ()
    all: Sequence[str] = ()
    join: str = ""


def joined(table: Table, columns: Sequence[int]) -> str:
    """SQL for a name made of these columns, none of which may be empty."""
    for column in columns:
        table.require_filled(column)
    return " || '/' || ".join(f"c{column}" for column in columns) or literal(vocabulary.ONLY_INSTANCE)


def names_of(table: Table, columns: Sequence[int]) -> Names:
    """The parts of a name are attributes too. A family stands before the name, and a version after it."""
    group = [column for column in columns if table.first_cells(column).keys() <= {*_ON, *_OFF}]
    group = group if _is_one_hot(table, group) else []
    parts = sorted(set(columns) - set(group), key=lambda column: (_place_in_name(table.header[column]), column))
    if len(parts) == 1 and not group:
        known = list(table.counts(parts[0]))
        workload = vocabulary.key(table.header[parts[0]]) in vocabulary.WORKLOAD
        sql = joined(table, parts)
        return Names(sql, attributes_of(table, sql, parts) if workload else (), known)
    for column in parts:
        if not table.counts(column):
            table.require_filled(column)
    cells = [f"c{column}" for column in parts]
    members = " ".join(f"when c{n} in {_ON} then {literal(table.header[n])}" for n in group if _varies(table, n))
    member = f"(case {members} end)" if group else None
    if parts:
        table.refuse_where(f"coalesce({', '.join(cells)}) is null", parts[-1], "this cell is empty")
    sql = f"concat_ws('/', {', '.join([member, *cells] if member else cells)})" if columns else joined(table, [])
    attributes = attributes_of(table, sql, [column for column in parts if table.header[column] != HEADERS])
    if member:
        values = dict(table.select(f"distinct {sql}, {member}"))
        attributes.append(Attribute(Field("workload", "text", "attribute"), values))
    return Names(sql, attributes)


def algorithms_of(table: Table, columns: Sequence[int], build: str | None) -> Names:
    """A table that names none is one build, which is called as the user says, or after the file."""
    stated = table.request.algorithm if table.request.algorithm not in table.header else None
    if columns:
        names = names_of(table, columns)
        if not stated:
            return names
        if len(found := [name for (name,) in table.select(f"distinct {names.sql}", "order by 1")]) > 1:
            raise PerfkbError(f"this holds several algorithms, so --algorithm cannot name it: {some(found)}")
    if not stated and not build:
        raise PerfkbError("no column names the algorithm", hint="Name it with --algorithm NAME.")
    if not stated:
        table.note(f"no column names the algorithm, so it is called '{build}'. --algorithm gives another name.")
    return Names(literal(stated or build))


def after_rows(table: Table, build: str | None, runs_in_a_row: int) -> Names:
    """Nothing says that two files without a key have the same rows, so the file's name is part of the row's."""
    table.note("no column names the instances, so they are named after their rows. --instance names one.")
    return Names(f"{literal(build or 'table')} || ' row ' || (row // {runs_in_a_row} + 1)")


def spelled(table: Table, columns: Sequence[int], names: Names, partners: Names) -> Names:
    """The names of one column, with the spellings merged that the user has called the same."""
    sql = spelled_alike(table, columns[0], partners.sql) if names.all else names.sql
    return names if sql == names.sql else Names(sql)


def _place_in_name(header: str) -> int:
    return -1 if hints.says(header, hints.INSTANCE_PART) else int(hints.says(header, hints.ALGORITHM_PART))


def _varies(table: Table, column: int) -> bool:
    return len(table.counts(column)) > 1


def _is_one_hot(table: Table, columns: list[int]) -> bool:
    """Whether one of them is on in each row, beside a parent that always is."""
    members = [f"(c{column} in {_ON})::int" for column in columns if _varies(table, column)]
    return len(members) > 1 and bool(table.select(f"bool_and({' + '.join(members)} = 1)")[0][0])


def members_after(parent: Column, columns: Sequence[Column]) -> list[Column]:
    """The one-hot group that follows a column which is always on."""
    if not parent.counts.keys() <= set(_ON):
        return []
    totals, members = [0.0] * len(parent.cells), []
    for column in columns[parent.at + 1 :]:
        totals = [total + (number or 0) for total, number in zip(totals, column.numbers, strict=True)]
        members.append(column)
        if min(totals) >= 1:
            break
    return members if len(members) > 1 and set(totals) == {1} else []


def configurations(table: Table, options: Sequence[int]) -> Names:
    """A configuration is named after the binary options that are on, and the values of the others."""
    if table.request.algorithm:
        raise PerfkbError("a configuration is named after its settings, so --algorithm cannot name it")
    settings = [typed(table, column, "option") for column in options]
    key = "concat(" + ", chr(31), ".join(f"c{column}" for column in options) + ")"
    firsts = f"where row in (select min(row) from {table.rows_for(key)} group by {key})"
    cells = ", ".join(f"{cell}::double" if field.type == "number" else cell for field, cell in settings)
    rows, keys, *columns = zip(*table.select(f"row, {key}, {cells}", firsts), strict=True)
    parts = [_parts(field.name, values, table) for (field, _), values in zip(settings, columns, strict=True)]
    names = [",".join(filter(None, each)) or "(none)" for each in zip(*parts, strict=True)]
    for row, *values in zip(rows, *columns, strict=True) if len(options) > 1 else ():
        if all(value is None for value in values):
            raise PerfkbError("this row has no option's value", place=table.place(row))
    lookup = table.workspace.stage_columns({"settings": ("text", keys), "configuration": ("text", names)})
    attributes = [
        Attribute(field, dict(zip(names, values, strict=True)))
        for (field, _), values in zip(settings, columns, strict=True)
    ]
    return Names("configuration", attributes, list(dict.fromkeys(names)), f"join {lookup} on settings = {key}")


def _parts(option: str, values: Sequence[Value], table: Table) -> list[str | None]:
    distinct = set(values)
    if distinct <= {0, 1} and table.request.options.get(option, "binary") == "binary":
        shown = 0 if option == "root" else 1
        return [option if value == shown else None for value in values]
    spelled = {each: each if isinstance(each, str) else spell_number(each) for each in distinct if each is not None}
    return [None if value is None else f"{option}={spelled[value]}" for value in values]
