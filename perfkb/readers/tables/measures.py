"""A table's measures as numbers: times in seconds, memory in bytes, and any other in one unit."""

from perfkb.errors import some
from perfkb.expressions.sql import literal
from perfkb.readers import vocabulary
from perfkb.readers.doubts import Doubt, as_role
from perfkb.readers.request import MEASURES, Role
from perfkb.readers.tables import hints
from perfkb.readers.tables.cells import notation
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.cells.units import BYTES, PER_SECOND, SECONDS, split_unit, unit_of
from perfkb.readers.tables.marks import marks_of
from perfkb.readers.tables.roles import Roles, having
from perfkb.store.records import Field


def measures_of(table: Table, roles: Roles) -> dict[int, str]:
    """Return SQL for each measure's numbers, the one by which runs are ranked first.

    That is one that the user named, or else the time. Memory and preparations come last.
    """
    request = table.request
    named = [vocabulary.position(name, table.header) for name in request.measures]

    def precedence(column: int) -> tuple[int, ...]:
        header = table.header[column]
        return (
            named.index(column) if column in named else len(named),
            roles[column].kind != "time",
            header not in request.judged,
            hints.mentions(header, hints.MEMORY, hints.PREPARATION, hints.SPREAD),
        )

    ordered = sorted(having(roles, *MEASURES), key=precedence)
    return {column: _numbers(table, column, roles) for column in ordered}


def field_of(header: str, role: Role) -> Field:
    if role.kind != "measure":
        return Field(role.kind, "number", "measure", "lower" if role.kind == "time" else None)
    if better := vocabulary.DIRECTIONS.get(header[:2]):
        return Field(header[2:].strip(), "number", "measure", better)
    if vocabulary.key(header) in vocabulary.TIME:
        name = split_unit(header)[0]
        return Field(
            "source time" if name.lower() == "time" else name, "number", "measure", "lower"
        )
    is_time = hints.time_unit(header) and hints.names_a_time(header)
    return Field(header, "number", "measure", "lower" if is_time else None)


def _numbers(table: Table, column: int, roles: Roles) -> str:
    role, header = roles[column], table.header[column]
    base, unit = {"time": SECONDS, "memory": BYTES}.get(role.kind), role.unit
    if vocabulary.key(header) in vocabulary.TIME and not base:
        base, unit = SECONDS, unit or split_unit(header)[1]
    number = notation.number_sql(table, column, base, unit)
    if not unit and (units := _column_of_units(table, column, roles)) is not None:
        number = _in_units(table, units, number, role.kind == "time")
    if marks := marks_of(table, roles, column):
        return f"if({' or '.join(mark.condition for mark in marks)}, null, {number})"
    return number


def _column_of_units(table: Table, measure: int, roles: Roles) -> int | None:
    """Return the column that has a measure's units.

    Such a column is about the time, or else about the measures before it, or else about all.
    """
    units = next((at for at in having(roles, "unit") if table.counts(at)), None)
    if units is None or roles[measure].kind == "time":
        return units
    if having(roles, "time"):
        return None
    before = [at for at in having(roles, *MEASURES) if at < units]
    return units if measure in before or not before else None


def _in_units(table: Table, column: int, number: str, is_time: bool) -> str:
    """Operations per time become seconds per operation, where they stand among times."""
    header, units = table.header[column], {word: unit_of(word) for word in table.counts(column)}
    if len(units) == 1 and not is_time:
        return number
    bases = {unit.base if unit else word for word, unit in units.items()}
    comparable = bases <= {"s", PER_SECOND} if is_time else len(bases) == 1
    if not comparable:
        choice = as_role([header], "metric", "each unit is a measure")
        raise Doubt(
            f"the rows have units that cannot be compared: {some(units, 6)}", [choice], table.name
        )
    table.refuse_where(
        f"c{column} is null and {number} is not null", column, "this number has no unit"
    )
    cases = []
    for word, unit in units.items():
        value = notation.scaled(number, unit.size) if unit else number
        if is_time and unit and unit.base == PER_SECOND:
            value = f"1 / nullif({value}, 0)"
        cases.append(f"when {literal(word)} then {value}")
    table.note(
        f"the units under '{header}' are converted to {'seconds' if is_time else min(bases)}."
    )
    return f"(case c{column} {' '.join(cases)} end)"
