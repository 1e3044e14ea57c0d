"""A table with one run per row as a batch, once every column has its role."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from perfkb.errors import PerfkbError, some
from perfkb.expressions.sql import literal
from perfkb.readers import vocabulary
from perfkb.readers.doubts import Doubt, as_role
from perfkb.readers.request import KEYS, MEASURES, Role
from perfkb.readers.tables import hints
from perfkb.readers.tables.attributes import attributes_of, typed
from perfkb.readers.tables.cells import notation
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.cells.units import BYTES, PER_SECOND, SECONDS, split_unit, unit_of
from perfkb.readers.tables.naming import Names
from perfkb.readers.tables.outcomes import Outcomes, outcomes_of
from perfkb.store.records import Attribute, Batch, Field

_TAKEN = ("status", "answer", "cutoff", "measured_cutoff", "time")


@dataclass
class Runs:
    """`measures` has the SQL for each measure's numbers, the main one first."""

    table: Table
    roles: Mapping[int, Role]
    algorithms: Names
    instances: Names
    measures: dict[int, str]
    outcomes: Outcomes

    @classmethod
    def of(cls, table: Table, roles: Mapping[int, Role], algorithms: Names, instances: Names) -> "Runs":
        stated = [vocabulary.position(name, table.header) for name in table.request.measures]
        columns = [at for at in [*stated, *sorted(roles, key=lambda at: roles[at].kind != "time")] if at is not None]
        measures = {at: _measure(table, at, roles) for at in columns if roles[at].kind in MEASURES}
        return cls(table, roles, algorithms, instances, measures, outcomes_of(table, roles, measures))

    def having(self, *kinds: str) -> list[int]:
        return [column for column, role in self.roles.items() if role.kind in kinds]

    def select(self, columns: str, rest: str = "") -> str:
        """SQL over the rows, in which the names can be used."""
        join = self.algorithms.join
        return f"select {columns} from {self.table.rows_for(f'{columns} {join} {rest}')} {join} {rest}"

    def depends_on(self, name: str, column: int, condition: str = "true") -> bool:
        """Whether the column has one value for each of these names, in the rows for which the condition holds."""
        groups = self.select(f"min(c{column}) = max(c{column}) as same", f"where {condition} group by {name}")
        return self.table.workspace.value(f"select bool_and(same) from ({groups})") is not False

    def batch(self, layout: str) -> Batch:
        table = self.table
        fields = [_field(table.header[at], self.roles[at]) for at in self.measures]
        cells, taken = list(self.measures.values()), {field.name for field in fields}
        if len(taken) < len(fields):
            raise PerfkbError("two columns stand for the same measure", place=table.name)
        order, numbering = self._repetitions()
        described = self._described()
        dropped = {*self.measures, *self.having(*KEYS[:2], "option", "ignore", "metric"), *numbering}
        dropped |= {*self.having("attribute")} & {*described["instance"], *described["algorithm"]}
        if len(self.having("status", "result", "answer", "checker")) == 1:
            dropped |= {*self.having("status")}
        for column in (at for at in table.columns if at not in dropped):
            field, cell = typed(table, column, "source")
            if self.roles[column].kind in ("result", "checker"):
                field, cell = Field(vocabulary.normal(field.name), "text", "source"), f"c{column}"
            while field.name.lower() in _TAKEN or field.name in taken:
                field = field._replace(name=f"source {field.name}")
            fields.append(field)
            cells.append(cell)
            taken.add(field.name)
        runs = self.select(
            f"""{self.algorithms.sql} as algorithm, {self.instances.sql} as instance, {order} as repetition,
            {self.outcomes.status} as status, {self.outcomes.answer} as answer
            {"".join(f", {cell} as v{number}" for number, cell in enumerate(cells))}"""
        )
        if self.algorithms.join or "(select" in " ".join(cells):  # the store reads the runs several times
            runs = f"from {table.workspace.stage(runs)}"
        batch = Batch(layout, runs, fields, numbered=bool(numbering), configured=bool(self.having("option")))
        batch.algorithm_attributes = self._attributes(self.algorithms, described["algorithm"])
        batch.instance_attributes = self._attributes(self.instances, described["instance"])
        batch.names = {"algorithm": [*self.algorithms.all], "instance": [*self.instances.all]}
        return batch

    def _repetitions(self) -> tuple[str, list[int]]:
        """SQL for their order, and the column that numbers them. Without one, they count in the file's order."""
        table, columns = self.table, self.having("repetition")
        if len(columns) != 1 or notation.words(table, columns[0]):
            return "row", []
        number = notation.number_sql(table, columns[0])
        if place := table.place_where(f"({number} = round({number}) and abs({number}) < 1e15) is not true", columns[0]):
            header = table.header[columns[0]]
            raise Doubt(
                "a repetition must be a whole number", [as_role([header], "attribute", f"'{header}' is none")], place
            )
        return number, columns

    def _described(self) -> dict[str, list[int]]:
        """The columns that are attributes, by their owner."""
        described: dict[str, list[int]] = {"instance": [], "algorithm": []}
        owners = {"instance": self.instances, "algorithm": self.algorithms}
        for column, role in self.roles.items():
            header, possible = self.table.header[column], []
            if role.kind == "attribute":
                possible = list(owners)
            elif role.kind == "expected" and self.having("instance"):
                answers = set(map(vocabulary.answer_of, self.table.counts(column)))
                possible = ["instance"] if answers & {"sat", "unsat"} else []
            elif role.kind == "keep" and hints.says(header, hints.INSTANCE_PART) and self.having("instance"):
                possible = ["instance"]
            elif role.kind == "keep" and hints.says(header, hints.ALGORITHM_PART) and self.having("algorithm"):
                possible = ["algorithm"]
            for owner in (owner for owner in possible if not owners[owner].join):
                if self.depends_on(owners[owner].sql, column):
                    described[owner].append(column)
                    break
        return described

    def _attributes(self, names: Names, columns: list[int]) -> list[Attribute]:
        return [*names.attributes, *attributes_of(self.table, names.sql, columns)]

    def within(self, limit: str, time: str) -> "Runs":
        """The runs with those as timeouts that took longer than their own limit."""
        status = f"if({self.outcomes.status} = 'solved' and {time} > {limit}, 'timeout', {self.outcomes.status})"
        return replace(self, outcomes=self.outcomes._replace(status=status))


def _measure(table: Table, column: int, roles: Mapping[int, Role]) -> str:
    """SQL for its numbers: times in seconds, memory in bytes, and anything else in one unit."""
    role, header = roles[column], table.header[column]
    base, unit = {"time": SECONDS, "memory": BYTES}.get(role.kind), role.unit
    if vocabulary.key(header) in vocabulary.TIME and not base:
        base, unit = SECONDS, unit or split_unit(header)[1]
    number = notation.number_sql(table, column, base, unit)
    units = [at for at, each in roles.items() if each.kind == "unit" and table.counts(at)]
    measures = [at for at, each in roles.items() if each.kind in MEASURES]
    # A column of units is about the time, or else about the measures before it.
    timed = any(each.kind == "time" for each in roles.values())
    if units and not unit and (role.kind == "time" or (not timed and (column < units[0] or min(measures) > units[0]))):
        number = _in_units(table, units[0], number, role.kind == "time")
    return notation.without_marks(table, column, number) if role.kind == "time" or column == measures[0] else number


def _in_units(table: Table, column: int, number: str, is_time: bool) -> str:
    """Operations per time become seconds per operation, where they stand among times."""
    units = {word: unit_of(word) for word in table.counts(column)}
    if len(units) == 1 and not is_time:
        return number
    bases = {unit.base if unit else word for word, unit in units.items()}
    if not (bases <= {"s", PER_SECOND} if is_time else len(bases) == 1):
        message = f"the rows have units that cannot be compared: {some(units, 6)}"
        raise Doubt(message, [as_role([table.header[column]], "metric", "each unit is a measure")], table.name)
    table.refuse_where(f"c{column} is null and {number} is not null", column, "this number has no unit")
    cases = []
    for word, unit in units.items():
        value = notation.scaled(number, unit.size) if unit else number
        inverse = is_time and unit is not None and unit.base == PER_SECOND
        cases.append(f"when {literal(word)} then {f'1 / nullif({value}, 0)' if inverse else value}")
    table.note(f"the units under '{table.header[column]}' are converted to {'s' if is_time else min(bases)}.")
    return f"(case c{column} {' '.join(cases)} end)"


def _field(header: str, role: Role) -> Field:
    if role.kind != "measure":
        return Field(role.kind, "number", "measure", "lower" if role.kind == "time" else None)
    if better := vocabulary.DIRECTIONS.get(header[:2]):
        return Field(header[2:].strip(), "number", "measure", better)
    if vocabulary.key(header) in vocabulary.TIME:
        name = split_unit(header)[0]
        return Field("source time" if name.lower() == "time" else name, "number", "measure", "lower")
    return Field(header, "number", "measure")
