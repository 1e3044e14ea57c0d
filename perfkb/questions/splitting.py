"""Splits groups by the attributes of `by`."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from perfkb.expressions.sql import Sql
from perfkb.names import natural, plain
from perfkb.questions.clauses import Key
from perfkb.questions.groups import REPETITION, Groups, Members
from perfkb.store.records import Value

_SQL_TYPES = {"number": "double", "text": "text", "boolean": "boolean", "null": "text"}


class Attribute(NamedTuple):
    """SQL over the table of its `owner`, which is instance, algorithm or repetition."""

    owner: str
    sql: Sql

    @property
    def column(self) -> str:
        return self.sql.text


def keys_in(groups: Groups, attributes: Sequence[Attribute]) -> list[list[Key]]:
    """Return each group's combinations of the attributes' values, in natural order, None last."""
    places = _places(attributes)
    parts: dict[str, list[list[Key]]] = {}
    for owner, own in places.items():
        columns = ", ".join(attributes[at].column for at in own)
        parts[owner] = [[] for _ in range(groups.count)]
        select = f"select distinct group_id, {columns} from {_rows(groups, owner)}"
        for group, *values in groups.workspace.rows(select):
            parts[owner][group].append(tuple(map(plain, values)))
    listed = [at for own in places.values() for at in own]
    order = sorted(range(len(listed)), key=listed.__getitem__)

    def combinations(group: int) -> list[Key]:
        products = itertools.product(*(values[group] for values in parts.values()))
        joined = (sum(product, ()) for product in products)
        keys = [tuple(values[at] for at in order) for values in joined]
        return sorted(keys, key=lambda key: list(map(_in_order, key)))

    return list(map(combinations, range(groups.count)))


def split(whole: Groups, attributes: Sequence[Attribute], keys: Sequence[Key]) -> Groups:
    """The one group of the `whole` as a group for each key."""
    workspace, members = whole.workspace, dict(whole.members)
    for owner, own in _places(attributes).items():
        wanted: dict[str, tuple[str, Any]] = {"group_id": ("integer", range(len(keys)))}
        for at in own:
            wanted[f"v{at}"] = (_SQL_TYPES[attributes[at].sql.type], [key[at] for key in keys])
        values = ", ".join(f"{attributes[at].column} as v{at}" for at in own)
        equal = " and ".join(f"k.v{at} is not distinct from m.v{at}" for at in own)
        table = workspace.stage(
            f"""select group_id, id from (select id, {values} from {_rows(whole, owner)}) m
            join {workspace.stage_columns(wanted)} k on {equal}"""
        )
        members[owner] = Members(table, is_keyed=True)
    return replace(whole, count=len(keys), members=members)


def _places(attributes: Sequence[Attribute]) -> dict[str, list[int]]:
    places = defaultdict(list)
    for at, attribute in enumerate(attributes):
        places[attribute.owner].append(at)
    return places


def _rows(groups: Groups, owner: str) -> str:
    if owner != REPETITION:
        return groups.rows(owner)
    runs = groups.tagged(groups.dataset.table("run"))
    return f"(select distinct group_id, repetition as id, repetition from {runs})"


def _in_order(value: Value) -> tuple[bool, Any]:
    return value is None, natural(value) if isinstance(value, str) else value
