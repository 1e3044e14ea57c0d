"""Brings a table into the shape in which a row is one run, and a column one measure."""

import itertools
from collections.abc import Mapping, Sequence

from perfkb.errors import PerfkbError, some
from perfkb.expressions.sql import literal
from perfkb.readers import vocabulary
from perfkb.readers.request import Role
from perfkb.readers.tables.cells.table import FEW_VALUES, Table
from perfkb.readers.tables.sampled_rows import Sample

HEADERS = "(headers)"
"""The name of the column that a wide table's headers become."""
_MOSTLY_EMPTY = 0.6


def filled_down(table: Table) -> Table:
    """Repeat names that stand only in their first row, as in merged cells and pivot tables."""
    sample = Sample.of(table)
    leading = list(itertools.takewhile(lambda column: None in column.cells, sample.columns[:-1]))
    following = sample.columns[len(leading)]
    are_results = following.is_numeric and following.fractions > 0 and following.is_unique
    if not sample.is_whole or are_results:
        return table
    for column in leading:
        named = sample.size - column.cells.count(None)
        holds_names = column.cells[0] is not None and not column.is_truth and not column.is_outcome
        if not holds_names or not 2 <= named <= _MOSTLY_EMPTY * sample.size:
            break
        table.note(f"an empty cell under '{column.header}' has the name above it.")
        table = table.with_cells(
            column.at, f"last_value(c{column.at} ignore nulls) over (order by row)"
        )
    return table


def melted(table: Table, members: Mapping[int, Role], shared: Sequence[int]) -> Table:
    """Return a table with a row for each name that the `members` are of.

    Its columns are the `shared` ones, the name, and the fields.
    """
    names = list(dict.fromkeys(role.of for role in members.values()))
    units: dict[str, set[str | None]] = {}
    for role in members.values():
        units.setdefault(role.kind, set()).add(role.unit)
    fields = list(units)
    places = {(role.of, role.kind): column for column, role in members.items()}

    def cell_of(name: str | None, held: str) -> str:
        if (column := places.get((name, held))) is None:
            return "null"
        cell = f"cells[{column + 1}]" if table.packed else f"c{column}"
        if len(units[held]) == 1:
            return cell
        # Columns in different units become one, so each bare number gets its column's unit.
        is_bare = f"regexp_matches({cell}, '^[0-9.,eE+-]*[0-9]$')"
        unit = literal(" " + (members[column].unit or "s"))
        return f"if({is_bare}, {cell} || {unit}, {cell})"

    cells = [f"c{column}" for column in shared]
    cells.append(f"unnest([{', '.join(literal(name) for name in names)}])")
    cells += [
        f"unnest([{', '.join(cell_of(name, held) for name in names)}]::text[])" for held in fields
    ]
    listed = ", ".join(f"{cell} as c{at}" for at, cell in enumerate(cells))
    rows = table.rows_for(" ".join(cells))
    staged = table.workspace.stage(
        f"select row * {len(names)} + unnest(range({len(names)})) as row, {listed} from {rows}"
    )
    titles = [
        str(Role(held, next(iter(own)) if len(own) == 1 else None)) for held, own in units.items()
    ]

    def where_in_file(row: int, column: int | None) -> str:
        line, turn = divmod(row, len(names))
        name = names[turn]
        if column is not None and column < len(shared):
            return table.where(line, shared[column])
        held = fields[0]
        if column is not None and column > len(shared):
            held = fields[column - len(shared) - 1]
        return table.where(line, places.get((name, held)))

    header = _distinct([*(table.header[column] for column in shared), HEADERS, *titles])
    return table.holding(
        f"(from {staged})",
        header=header,
        where_in_file=where_in_file,
        packed=False,
        has_short_rows=False,
    )


def pivoted(table: Table, metric: int, value: int, unit: int | None, keys: Sequence[int]) -> Table:
    """Return the table with a further column for each word under `metric`.

    The columns `metric`, `value` and `unit` become empty.
    """
    table.require_filled(metric)
    metrics = list(table.counts(metric))
    if len(metrics) > FEW_VALUES:
        raise PerfkbError(
            f"'{table.header[metric]}' names more than {FEW_VALUES} measures: {some(metrics)}"
        )
    cell = f"c{value}" if unit is None else f"c{value} || coalesce(' ' || c{unit}, '')"
    cells = [
        "null::text" if n in (metric, value, unit) else f"arg_min(c{n}, row)" for n in table.columns
    ]
    cells += [f"any_value({cell}) filter (c{metric} = {literal(name)})" for name in metrics]
    run = "".join(f"c{key}, " for key in keys)
    turn = f"row_number() over (partition by {run} c{metric} order by row)"
    listed = ", ".join(f"{sql} as n{at}" for at, sql in enumerate(cells))
    staged = table.workspace.stage(
        f"""select min(row) as first, {listed} from (select *, {turn} as turn from {table.rows})
        group by {run} turn order by 1"""
    )
    names = ", ".join(f"c{at}" for at in range(len(cells)))
    header = _distinct([*table.header, *metrics])

    def where_in_file(row: int, column: int | None) -> str:
        """A new column's cell is in some row of the run, of which only the first is known."""
        return table.where(row, column if column in table.columns else None)

    staged = f"(from {staged} t(row, {names}))"
    return table.holding(staged, header=header, where_in_file=where_in_file, packed=False)


def _distinct(header: list[str]) -> list[str]:
    """Of two columns with one name, the new one on the right keeps it."""
    return vocabulary.numbered(header[::-1])[::-1]
