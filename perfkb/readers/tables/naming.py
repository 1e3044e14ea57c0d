"""The names of a table's algorithms and instances, made of columns or of options."""

from collections.abc import Sequence
from typing import NamedTuple

from perfkb.errors import PerfkbError, some
from perfkb.expressions.sql import literal
from perfkb.readers import vocabulary
from perfkb.readers.tables.attributes import attributes_of, spelled_alike, typed
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.reshaping import HEADERS
from perfkb.readers.tables.sampled_rows import Column
from perfkb.store.matching import configuration_names
from perfkb.store.records import Attribute, Field, NameParts

_ON, _OFF = ("1", "1.0"), ("0", "0.0")


class Names(NamedTuple):
    """`sql` gives a row's name once `join` follows the rows. `all` lists the names, if known."""

    sql: str
    attributes: Sequence[Attribute] = ()
    all: Sequence[str] = ()
    join: str = ""
    parts: NameParts | None = None


def joined(table: Table, columns: Sequence[int]) -> str:
    """SQL for a name made of these columns, none of which may be empty."""
    for column in columns:
        table.require_filled(column)
    name = " || '/' || ".join(f"c{column}" for column in columns)
    return name or literal(vocabulary.ONLY_INSTANCE)


def names_of(table: Table, columns: Sequence[int]) -> Names:
    """Where several columns make a name, each is an attribute too.

    A one-hot group gives its member's name.
    """
    if not columns:
        return Names(literal(vocabulary.ONLY_INSTANCE))
    group = _one_hot_group(table, columns)
    plain = [column for column in columns if column not in group]
    if len(plain) == 1 and not group:
        known = list(table.counts(plain[0]))
        sql = joined(table, plain)
        if vocabulary.key(table.header[plain[0]]) in vocabulary.WORKLOAD:
            return Names(sql, attributes_of(table, sql, plain, verbatim=True), known)
        return Names(sql, (), known)

    for column in plain:
        if not table.counts(column):
            table.require_filled(column)
    cells = [f"c{column}" for column in plain]
    if plain:
        table.refuse_where(f"coalesce({', '.join(cells)}) is null", plain[-1], "this cell is empty")
    member = _member(table, group)
    sql = f"concat_ws('/', {', '.join([member, *cells] if group else cells)})"
    described = [column for column in plain if table.header[column] != HEADERS]
    attributes = attributes_of(table, sql, described, verbatim=True)
    if group:
        members = dict(table.select(f"distinct {sql}, {member}"))
        attributes.append(Attribute(Field("workload", "text", "attribute"), members))
    return Names(sql, attributes)


def _one_hot_group(table: Table, columns: Sequence[int]) -> list[int]:
    """Return the switches among these if one is on in each row, beside a parent that always is."""
    switches = [column for column in columns if table.first_cells(column).keys() <= {*_ON, *_OFF}]
    members = [f"(c{column} in {_ON})::int" for column in switches if len(table.counts(column)) > 1]
    is_one_hot = len(members) > 1 and table.select(f"bool_and({' + '.join(members)} = 1)")[0][0]
    return switches if is_one_hot else []


def _member(table: Table, group: list[int]) -> str:
    members = [column for column in group if len(table.counts(column)) > 1]
    cases = " ".join(
        f"when c{column} in {_ON} then {literal(table.header[column])}" for column in members
    )
    return f"(case {cases} end)"


def members_after(parent: Column, columns: Sequence[Column]) -> list[Column]:
    """The one-hot group that follows a column which is always on."""
    if not parent.counts.keys() <= set(_ON):
        return []
    totals, members = [0.0] * len(parent.cells), []
    for column in columns[parent.at + 1 :]:
        totals = [
            total + (number or 0) for total, number in zip(totals, column.numbers, strict=True)
        ]
        members.append(column)
        if min(totals) >= 1:
            break
    return members if len(members) > 1 and set(totals) == {1} else []


def one_build(table: Table, found: Names | None, file_name: str | None) -> Names:
    """The table's only algorithm, which is called as the user says, or else after the file."""
    stated = table.request.algorithm
    if found:
        names = [name for (name,) in table.select(f"distinct {found.sql}", "order by 1")]
        if len(names) > 1:
            raise PerfkbError(
                f"this holds several algorithms, so --algorithm cannot name it: {some(names)}"
            )
    if not stated and not file_name:
        raise PerfkbError("no column names the algorithm", hint="Name it with --algorithm NAME.")
    if not stated:
        table.note(
            f"no column names the algorithm, so it is called '{file_name}'. "
            "--algorithm gives another name."
        )
    return Names(literal(stated or file_name))


def after_rows(table: Table, file_name: str | None, runs_in_a_row: int) -> Names:
    """Files without a key need not have the same rows, so a row's name includes its file's."""
    table.note(
        "no column names the instances, so they are named after their rows. --instance names one."
    )
    return Names(f"{literal(file_name or 'table')} || ' row ' || (row // {runs_in_a_row} + 1)")


def spelled(table: Table, columns: Sequence[int], names: Names, partners: Names) -> Names:
    """The names of one column, with the spellings merged that the user has called the same."""
    sql = spelled_alike(table, columns[0], partners.sql) if names.all else names.sql
    return names if sql == names.sql else Names(sql)


def configurations(table: Table, options: Sequence[int]) -> Names:
    """A configuration is named after its settings."""
    if table.request.algorithm:
        message = "a configuration is named after its settings, so --algorithm cannot name it"
        raise PerfkbError(message)
    columns = [typed(table, column, "option") for column in options]
    cells = [f"{cell}::double" if field.type == "number" else cell for field, cell in columns]
    key = "concat(" + ", chr(31), ".join(f"c{column}" for column in options) + ")"
    firsts = f"where row in (select min(row) from {table.rows_for(key)} group by {key})"
    found = table.select(f"row, {key}, {', '.join(cells)}", firsts)
    for row, _, *setting in found:
        if len(options) > 1 and setting.count(None) == len(setting):
            raise PerfkbError("this row has no option's value", place=table.place(row))

    _, keys, *values = zip(*found, strict=True)
    settings = {field.name: column for (field, _), column in zip(columns, values, strict=True)}
    numeric = [name for name, kind in table.request.options.items() if kind != "binary"]
    names = configuration_names(settings, numeric)
    attributes = [
        Attribute(field, dict(zip(names, settings[field.name], strict=True)))
        for field, _ in columns
    ]
    lookup = table.workspace.stage_columns(
        {"settings": ("text", keys), "configuration": ("text", names)}
    )
    join = f"join {lookup} on settings = {key}"
    return Names("configuration", attributes, list(dict.fromkeys(names)), join)
