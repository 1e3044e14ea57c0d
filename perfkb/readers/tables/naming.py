"""The names of a table's algorithms and instances, made of one column, of several, or of options."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from perfkb.errors import PerfkbError, some
from perfkb.expressions.sql import literal
from perfkb.names import folded, spell_number
from perfkb.readers import vocabulary
from perfkb.readers.tables import hints
from perfkb.readers.tables.attributes import attributes_of, spelled_alike, typed
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.reshaping import HEADERS
from perfkb.readers.tables.sampled_rows import Column
from perfkb.store.records import Attribute, Field, NameParts, Value

_ON, _OFF = ("1", "1.0"), ("0", "0.0")


class Names(NamedTuple):
    """`sql` gives a row's name, once `join` follows the rows. `all` are the names, where they are known."""

    sql: str
    attributes: Sequence[Attribute] = ()
    all: Sequence[str] = ()
    join: str = ""
    parts: NameParts | None = None


def joined(table: Table, columns: Sequence[int]) -> str:
    """SQL for a name made of these columns, none of which may be empty."""
    for column in columns:
        table.require_filled(column)
    return " || '/' || ".join(f"c{column}" for column in columns) or literal(
        vocabulary.ONLY_INSTANCE
    )


def names_of(table: Table, columns: Sequence[int]) -> Names:
    """Where several columns make a name, each is an attribute too. A one-hot group gives its member's name."""
    if not columns:
        return Names(literal(vocabulary.ONLY_INSTANCE))
    group = _one_hot_group(table, columns)
    plain = [column for column in columns if column not in group]
    if len(plain) == 1 and not group:
        known = list(table.counts(plain[0]))
        sql = joined(table, plain)
        is_workload = vocabulary.key(table.header[plain[0]]) in vocabulary.WORKLOAD
        return Names(
            sql, attributes_of(table, sql, plain, verbatim=True) if is_workload else (), known
        )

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
    """The switches among them, if one is on in each row, beside a parent that always is."""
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
            f"no column names the algorithm, so it is called '{file_name}'. --algorithm gives another name."
        )
    return Names(literal(stated or file_name))


def after_rows(table: Table, file_name: str | None, runs_in_a_row: int) -> Names:
    """Nothing says that two files without a key have the same rows, so the file's name is part of the row's."""
    table.note(
        "no column names the instances, so they are named after their rows. --instance names one."
    )
    return Names(f"{literal(file_name or 'table')} || ' row ' || (row // {runs_in_a_row} + 1)")


def spelled(table: Table, columns: Sequence[int], names: Names, partners: Names) -> Names:
    """The names of one column, with the spellings merged that the user has called the same."""
    sql = spelled_alike(table, columns[0], partners.sql) if names.all else names.sql
    return names if sql == names.sql else Names(sql)


def with_parts(
    table: Table,
    base: Names,
    base_header: str | None,
    parts: Sequence[int],
    keys: Collection[int],
    leading: bool,
) -> Names:
    """The names beside columns such as `domain` or `version`, which join them where they tell two apart.

    Those among the `keys` are known to. The store settles the rest, since it sees the dataset's other files.
    """
    fields = {column: typed(table, column, "attribute", verbatim=True) for column in parts}
    extremes = "".join(f", min({cell}), max({cell})" for _, cell in fields.values())

    def grouped(joining: Sequence[int]) -> tuple[str, list[tuple[Any, ...]]]:
        cells = [f"c{column}" for column in joining]
        pieces = [*cells, base.sql] if leading else [base.sql, *cells]
        sql = f"concat_ws('/', {', '.join(pieces)})" if joining else base.sql
        return sql, table.select(f"{sql}, any_value({base.sql}), count(*) {extremes}", "group by 1")

    def ranges(rows: list[tuple[Any, ...]], column: int) -> list[tuple[Any, ...]]:
        start = 3 + 2 * parts.index(column)
        return [(row[2], *row[start : start + 2]) for row in rows]

    joining = [column for column in parts if column in keys]
    sql, rows = grouped(joining)
    further = [
        each
        for each in parts
        if each not in keys and _tells_apart(table.header[each], ranges(rows, each))
    ]
    if further:
        joining = sorted([*joining, *further])
        sql, rows = grouped(joining)

    bases = {row[0]: row[1] for row in rows}
    values = []
    for column, (field, _) in fields.items():
        agreed = [
            low if _meaning(low) == _meaning(high) else None
            for _, low, high in ranges(rows, column)
        ]
        values.append(Attribute(field, dict(zip(bases, agreed, strict=True))))
    attributes = [
        Attribute(field, {name: own.get(bases[name]) for name in bases})
        for field, own in base.attributes
    ]
    required = [fields[column][0].name for column in joining]
    return Names(
        sql, attributes, list(bases), parts=NameParts(bases, base_header, values, required)
    )


def _meaning(value: Value) -> Value:
    return folded(value) if isinstance(value, str) else value


def _tells_apart(header: str, ranges: list[tuple[Any, ...]]) -> bool:
    """For a column in which no two runs of a pair differ. `ranges` has each name's runs, and its extreme values.

    Two versions are always two algorithms, but a configuration may have been tuned for each instance.
    A few instances with two labels are rather slips.
    """
    disputed = sum(_meaning(low) != _meaning(high) for _, low, high in ranges)
    agreed = sum(runs > 1 and _meaning(low) == _meaning(high) for runs, low, high in ranges)
    if hints.says(header, hints.ALGORITHM_PART):
        return disputed > 0 and hints.mentions(header, "version")
    return disputed > agreed


def configurations(table: Table, options: Sequence[int]) -> Names:
    """A configuration is named after the binary options that are on, and the values of the others."""
    if table.request.algorithm:
        raise PerfkbError(
            "a configuration is named after its settings, so --algorithm cannot name it"
        )
    fields, cells = zip(*(typed(table, column, "option") for column in options), strict=True)
    key = "concat(" + ", chr(31), ".join(f"c{column}" for column in options) + ")"
    firsts = f"where row in (select min(row) from {table.rows_for(key)} group by {key})"
    listed = ", ".join(
        f"{cell}::double" if field.type == "number" else cell
        for field, cell in zip(fields, cells, strict=True)
    )
    found = table.select(f"row, {key}, {listed}", firsts)
    for row, _, *settings in found:
        if len(options) > 1 and all(value is None for value in settings):
            raise PerfkbError("this row has no option's value", place=table.place(row))

    _, keys, *columns = zip(*found, strict=True)
    pieces = [
        _in_name(field.name, values, table) for field, values in zip(fields, columns, strict=True)
    ]
    names = [",".join(filter(None, each)) or "(none)" for each in zip(*pieces, strict=True)]
    lookup = table.workspace.stage_columns(
        {"settings": ("text", keys), "configuration": ("text", names)}
    )
    attributes = [
        Attribute(field, dict(zip(names, values, strict=True)))
        for field, values in zip(fields, columns, strict=True)
    ]
    return Names(
        "configuration",
        attributes,
        list(dict.fromkeys(names)),
        f"join {lookup} on settings = {key}",
    )


def _in_name(option: str, values: Sequence[Value], table: Table) -> list[str | None]:
    distinct = set(values)
    if distinct <= {0, 1} and table.request.options.get(option, "binary") == "binary":
        shown = 0 if option == "root" else 1
        return [option if value == shown else None for value in values]
    texts = {
        each: each if isinstance(each, str) else spell_number(each)
        for each in distinct
        if each is not None
    }
    return [None if value is None else f"{option}={texts[value]}" for value in values]
