"""The cells of a wide table as runs, one each."""

from dataclasses import replace

from perfkb.errors import PerfkbError
from perfkb.readers.outcomes import refuse_negative, status_of_cell
from perfkb.readers.request import Request
from perfkb.readers.rows import measure_named
from perfkb.readers.tables.table import Table
from perfkb.readers.tables.units import UNITS, split_unit
from perfkb.store.records import Batch


def batch_of_cells(table: Table, key: str, algorithms: list[int], request: Request, turned: bool) -> Batch:
    """`key` is SQL for what a row is about: the instance or, in a `turned` table, the algorithm."""
    heads = [_without_time_unit(table.header[column]) for column in algorithms]
    if len({name for name, _ in heads}) < len(heads):
        raise PerfkbError("two columns differ only in their unit", place=table.name)
    layout = table.workspace.stage_columns(
        {
            "col": ("integer", algorithms),
            "head": ("text", (request.algorithm or name for name, _ in heads)),
            "unit": ("text", (unit for _, unit in heads)),
        }
    )
    cells = _melted(table, algorithms, layout, {unit for _, unit in heads}, request)
    field, number = measure_named(split_unit(cells.header[0], True)[0]), cells.number(0)
    field = field._replace(name=request.measures[0]) if request.measures and field.name != "time" else field
    if field.name == "time":
        refuse_negative(cells, 0)
    status = status_of_cell(cells, 0, f"if({number} is null, null, 'solved')")
    names = "key as algorithm, head as instance" if turned else "head as algorithm, key as instance"
    lines = table.workspace.stage(f"select row as line, {key} as key from {table.rows_for(key)}")
    runs = f"""select {names}, line as repetition, {status}::text as status, null::text as answer, {number} as v0
        from {cells.rows} join {layout} using (col) join {lines} using (line)"""
    return Batch("wide table", f"from {table.workspace.stage(runs)}", [field])


def _without_time_unit(name: str) -> tuple[str, str | None]:
    """`kissat (ms)` has a unit, but `model (S)` and `plan (b)` are names."""
    bare, unit = split_unit(name, bracketed=True)
    return (bare, unit) if unit in UNITS and UNITS[unit].base == "s" else (name, None)


def _melted(table: Table, columns: list[int], layout: str, units: set[str | None], request: Request) -> Table:
    """The columns' cells as one column, under the name of their measure, so that they are all read alike."""
    width, cells, cell = len(table.header), table.staged_cells(columns), "cell"
    if len(units) > 1:
        cells = f"{cells} join {layout} using (col)"
        cell = r"if(regexp_matches(cell, '^[\d.,]+$'), concat_ws(' ', cell, unit), cell)"
    melted = replace(
        table,
        header=["value"],
        staged=f"(select row * {width} + col as row, row as line, col, {cell} as c0 from {cells})",
        locate=lambda row: table.where(row // width, row % width),
        packed=False,
        roles={},
    )
    # Nothing in the header says what the cells are. They are times only if a cutoff, a unit or a timeout shows it.
    timed = request.cutoff is not None or units != {None} or table.find(["hash", "cnf"]) is not None
    name = request.measures[0] if request.measures else "time" if timed or _shows_times(melted) else "value"
    unit = next(iter(units)) if len(units) == 1 else None
    return replace(melted, header=[f"{name} ({unit})" if unit else name])


def _shows_times(cells: Table) -> bool:
    if any(kind.spelling and kind.spelling.is_time for kind in cells.survey.contents(0).written):
        return True
    return any(outcome.status == "timeout" for outcome in filter(None, map(cells.outcome, cells.words(0))))
