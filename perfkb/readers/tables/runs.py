"""A table with one run per row as a batch, once every column has its role."""

from dataclasses import dataclass, replace

from perfkb.errors import PerfkbError
from perfkb.readers import vocabulary
from perfkb.readers.doubts import Doubt, as_role
from perfkb.readers.tables.attributes import attributes_of, typed
from perfkb.readers.tables.cells import notation
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.measures import field_of, measures_of
from perfkb.readers.tables.naming import Names
from perfkb.readers.tables.roles import Roles, having
from perfkb.readers.tables.sampled_rows import Column, Sample
from perfkb.readers.tables.statuses import Outcomes, outcomes_of
from perfkb.store.batch import Batch
from perfkb.store.records import Attribute, Field, NameParts
from perfkb.words import normal

_TAKEN = ("status", "answer", "cutoff", "measured_cutoff", "time")
_LARGEST_NUMBER = 1e15
"""A larger seed would lose digits, so it is kept like a word, and numbers no repetition."""


@dataclass
class Runs:
    """`measures` has the SQL for each measure's numbers, the main one first."""

    table: Table
    roles: Roles
    algorithms: Names
    instances: Names
    measures: dict[int, str]
    outcomes: Outcomes

    @classmethod
    def of(cls, table: Table, roles: Roles, algorithms: Names, instances: Names) -> "Runs":
        measures = measures_of(table, roles)
        outcomes = outcomes_of(table, roles, measures)
        return cls(table, roles, algorithms, instances, measures, outcomes)

    def having(self, *kinds: str) -> list[int]:
        return having(self.roles, *kinds)

    def select(self, columns: str, rest: str = "") -> str:
        """SQL over the rows, in which the names can be used."""
        join = self.algorithms.join
        rows = self.table.rows_for(f"{columns} {join} {rest}")
        return f"select {columns} from {rows} {join} {rest}"

    def depends_on(self, name: str, column: int, condition: str = "true") -> bool:
        """Whether the column has one value for each of these names, where the condition holds."""
        cell = self.table.held(column)
        groups = self.select(
            f"min({cell}) = max({cell}) as same", f"where {condition} group by {name}"
        )
        return self.table.workspace.value(f"select bool_and(same) from ({groups})") is not False

    def describes(self, column: Column) -> bool:
        """Whether a column is the same in all runs on an instance, or in all of an algorithm."""
        sample = Sample.of(self.table)
        for owner, names in (("instance", self.instances), ("algorithm", self.algorithms)):
            keys = [sample.columns[at] for at in self.having(owner)]
            if names.parts and column.at in self._parts(names) and _are_complete(names.parts):
                return True
            if keys and sample.determines(keys, column) and self.depends_on(names.sql, column.at):
                return True
        return False

    def within(self, limit: str, time: str) -> "Runs":
        """The runs with those as timeouts that took longer than their own limit."""
        status = self.outcomes.status
        status = f"if({status} = 'solved' and {time} > {limit}, 'timeout', {status})"
        return replace(self, outcomes=self.outcomes._replace(status=status, stated=True))

    def batch(self, layout: str, describes_parts: bool = False) -> Batch:
        """A name's part, like `family`, stays with the runs unless the table `describes_parts`."""
        table = self.table
        owners = {"instance": self.instances, "algorithm": self.algorithms}
        order, numbering = self._repetitions()
        described = self._described()
        parts = [at for names in owners.values() for at in self._parts(names)]
        used = {
            *self.measures,
            *numbering,
            *self.having("algorithm", "instance", "option", "ignore", "metric"),
        }
        if describes_parts:
            for owner, columns in described.items():
                columns += [at for at in self.having(owner) if at in parts]
        else:
            used.difference_update(parts)
        for columns in described.values():
            used.update(at for at in columns if self.roles[at].kind == "attribute")
        if len(self.having("status", "result", "answer", "checker")) == 1:
            used.update(self.having("status"))

        fields, cells = self._columns([at for at in table.columns if at not in used])
        values = "".join(f", {cell} as v{number}" for number, cell in enumerate(cells))
        runs = self.select(
            f"""{self.algorithms.sql} as algorithm, {self.instances.sql} as instance,
            {order} as repetition, {self.outcomes.status} as status,
            {self.outcomes.answer} as answer {values}"""
        )
        # The store reads the runs several times, so joins and look-ups are done once.
        if self.algorithms.join or "(select" in values:
            runs = f"from {table.workspace.stage(runs)}"
        return Batch(
            layout,
            runs,
            fields,
            numbered=bool(numbering),
            configured=bool(self.having("option")),
            named_by_options=bool(self.having("option")) and not table.request.options,
            states_status=self.outcomes.stated,
            instance_attributes=self._attributes(self.instances, described["instance"]),
            algorithm_attributes=self._attributes(self.algorithms, described["algorithm"]),
            names={owner: self._in_order(names) for owner, names in owners.items()},
            name_parts={owner: names.parts for owner, names in owners.items() if names.parts},
        )

    def _in_order(self, names: Names) -> list[str]:
        if names.all:
            return list(names.all)
        return [name for (name,) in self.table.select(names.sql, "group by 1 order by min(row)")]

    def _parts(self, names: Names) -> list[int]:
        if not names.parts:
            return []
        wanted = {part.field.name.lower() for part in names.parts.attributes}
        return [at for at in self.table.columns if self.table.header[at].lower() in wanted]

    def _columns(self, kept: list[int]) -> tuple[list[Field], list[str]]:
        """The measures and then the `kept` columns, as fields and as SQL."""
        table = self.table
        fields = [field_of(table.header[at], self.roles[at]) for at in self.measures]
        cells = list(self.measures.values())
        taken = {field.name for field in fields}
        if len(taken) < len(fields):
            raise PerfkbError("two columns stand for the same measure", place=table.name)
        for column in kept:
            field, cell = typed(table, column, "source")
            if self.roles[column].kind in ("result", "checker"):
                field, cell = Field(normal(field.name), "text", "source"), f"c{column}"
            while field.name.lower() in _TAKEN or field.name in taken:
                field = field._replace(name=f"source {field.name}")
            fields.append(field)
            cells.append(cell)
            taken.add(field.name)
        return fields, cells

    def _repetitions(self) -> tuple[str, list[int]]:
        """Return SQL for the order of repetitions, and the column that numbers them, if any."""
        table, columns = self.table, self.having("repetition")
        if len(columns) != 1 or notation.words(table, columns[0]):
            return "row", []
        header, number = table.header[columns[0]], notation.number_sql(table, columns[0])
        is_whole = f"{number} = round({number})"
        if not table.has_row(f"({is_whole} and abs({number}) < {_LARGEST_NUMBER}) is not true"):
            return number, columns
        if place := table.place_where(f"({is_whole}) is not true", columns[0]):
            choice = as_role([header], "attribute", f"'{header}' is no repetition")
            raise Doubt("a repetition must be a whole number", [choice], place)
        return "row", []

    def _described(self) -> dict[str, list[int]]:
        """The columns that are attributes, by their owner."""
        described: dict[str, list[int]] = {"instance": [], "algorithm": []}
        for column in self.having("attribute"):
            if self.depends_on(self.instances.sql, column):
                described["instance"].append(column)
            elif not self.algorithms.join and self.depends_on(self.algorithms.sql, column):
                described["algorithm"].append(column)
        for column in self.having("expected") if self.having("instance") else ():
            answers = set(map(vocabulary.answer_of, self.table.counts(column)))
            are_decided = {answer.lower() for answer in answers} & {"sat", "unsat", "true", "false"}
            if are_decided and self.depends_on(self.instances.sql, column):
                described["instance"].append(column)
        return described

    def _attributes(self, names: Names, columns: list[int]) -> list[Attribute]:
        return [*names.attributes, *attributes_of(self.table, names.sql, columns)]


def _are_complete(parts: NameParts) -> bool:
    """Whether each name has one value of each part."""
    return all(len(part.values) == len(parts.bases) for part in parts.attributes)
