"""Names beside columns such as `domain` or `version`, which join them where they tell two apart.

What one file shows is settled here. The store settles the rest, since it sees the other files.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from perfkb.names import folded
from perfkb.readers.tables import hints
from perfkb.readers.tables.attributes import typed
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.naming import Names
from perfkb.readers.tables.reshaping import HEADERS
from perfkb.readers.tables.roles import Roles, having
from perfkb.readers.tables.sampled_rows import Sample
from perfkb.store.records import Attribute, NameParts, Value

_WORDS = {"instance": hints.INSTANCE_PART, "algorithm": hints.ALGORITHM_PART}
_LABELS = "family|category"
"""They may describe an algorithm as well as an instance, and be given otherwise by a slip."""
_CHOICES = "config(uration)?|variant|preset"
"""One may have been chosen for each instance, without making another algorithm."""


class _Named(NamedTuple):
    """The rows with one name. `parts` has the lowest and the highest value of each part."""

    name: str
    base: str
    rows: int
    parts: dict[int, tuple[Value, Value]]

    def agrees_on(self, part: int) -> bool:
        low, high = self.parts[part]
        if low == high or not isinstance(low, str) or not isinstance(high, str):
            return low == high
        return folded(low) == folded(high)


def parts_among(table: Table, roles: Roles, unstated: Collection[int], owner: str) -> list[int]:
    """The columns that may complete the name of an instance or algorithm, if another gives one."""
    sample, keys = Sample.of(table), having(roles, owner)
    parts = [at for at in sorted({*keys, *unstated}) if hints.says(table.header[at], _WORDS[owner])]
    bases = [sample.columns[at] for at in keys if at not in parts]
    if not bases:
        return []
    others = {"algorithm", "instance", "option"} - {owner}
    partners = [sample.columns[at] for at in having(roles, *others)]

    def is_foreign(at: int) -> bool:
        """A `family` may be that of the algorithms, and a `version` that of the instances."""
        column = sample.columns[at]
        if owner == "algorithm":
            may_be = sample.distinct(bases) > 1
        else:
            may_be = hints.says(column.header, _LABELS)
        return may_be and at not in keys and column.varies and sample.determines(partners, column)

    return [at for at in parts if not is_foreign(at)]


def qualified(table: Table, base: Names, owner: str, keys: list[int], parts: list[int]) -> Names:
    """The parts among the `keys` are known to tell two apart."""
    if not parts:
        return base
    columns = {part: typed(table, part, "attribute", verbatim=True) for part in parts}
    cells = {part: cell for part, (_, cell) in columns.items()}
    joining = [part for part in parts if part in keys]
    found = _names(table, _sql(base, owner, joining), base, cells)
    if further := [part for part in parts if part not in keys and _splits(table, part, found)]:
        joining = sorted([*joining, *further])
        found = _names(table, _sql(base, owner, joining), base, cells)

    values = [
        Attribute(field, {named.name: named.parts[at][0] for named in found if named.agrees_on(at)})
        for at, (field, _) in columns.items()
    ]
    first, *others = (at for at in keys if at not in parts)
    name_parts = NameParts(
        bases={named.name: named.base for named in found},
        base_header=None if others or table.header[first] == HEADERS else table.header[first],
        attributes=values,
        required=[columns[part][0].name for part in joining],
        labels=[field.name for field, _ in values if hints.says(field.name, _LABELS)],
    )
    attributes = [
        Attribute(field, {named.name: own.get(named.base) for named in found})
        for field, own in base.attributes
    ]
    return Names(_sql(base, owner, joining), attributes, list(name_parts.bases), parts=name_parts)


def _sql(base: Names, owner: str, joining: Sequence[int]) -> str:
    cells = [f"c{column}" for column in joining]
    pieces = [*cells, base.sql] if owner == "instance" else [base.sql, *cells]
    return f"concat_ws('/', {', '.join(pieces)})" if joining else base.sql


def _names(table: Table, sql: str, base: Names, cells: dict[int, str]) -> list[_Named]:
    extremes = ", ".join(f"min({cell}), max({cell})" for cell in cells.values())
    rows = table.select(
        f"{sql}, any_value({base.sql}), count(*), {extremes}", "group by 1 order by min(row)"
    )
    return [
        _Named(
            name, bare, count, {at: (ends[2 * n], ends[2 * n + 1]) for n, at in enumerate(cells)}
        )
        for name, bare, count, *ends in rows
    ]


def _splits(table: Table, part: int, found: list[_Named]) -> bool:
    """Whether a column tells two apart, although no two runs of a pair differ in it."""
    header = table.header[part]
    disputed = sum(not named.agrees_on(part) for named in found)
    if hints.says(header, _LABELS):
        return disputed > sum(named.rows > 1 and named.agrees_on(part) for named in found)
    return disputed > 0 and not hints.says(header, _CHOICES)
