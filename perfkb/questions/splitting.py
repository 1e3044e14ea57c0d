"""Splits the instances and algorithms in scope by the attributes of `by`."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from perfkb.names import natural, plain
from perfkb.questions.clauses import Named
from perfkb.questions.columns import NamedColumns
from perfkb.questions.partition import OWNERS, Members, Partition, restricted
from perfkb.store.memo import Memo
from perfkb.store.records import Dataset, Value
from perfkb.store.workspace import Workspace

Key = tuple[Value, ...]
"""A group's value of each attribute."""


class Split:
    """The `partition`, each group's id by its key, and what was worked out for all its groups.

    These `results` are by question, and then by the question's arguments.
    """

    def __init__(
        self,
        workspace: Workspace,
        dataset: Dataset,
        columns: NamedColumns,
        members: Members,
        attributes: Sequence[Named],
    ) -> None:
        self.results: defaultdict[str, Memo] = defaultdict(Memo)
        split_by: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for attribute in attributes:
            owner = columns.owner_of(attribute)
            split_by[owner][attribute.name] = columns.of[owner][attribute.name].text

        parts: dict[str, str] = {}
        values: dict[str, list[dict[str, Value]]] = {owner: [{}] for owner in OWNERS}
        for owner, own in split_by.items():
            chosen = restricted(dataset.table(owner), id=members[owner])
            parts[owner], values[owner] = _parts(workspace, chosen, own)
        counts = {owner: len(each) for owner, each in values.items()}
        self.partition = Partition(workspace, dataset, members, parts, counts)

        self.group_ids: dict[Key, int] = {}
        for instance, of_instance in enumerate(values["instance"]):
            for algorithm, of_algorithm in enumerate(values["algorithm"]):
                of_group = of_instance | of_algorithm
                key = tuple(of_group[attribute.name] for attribute in attributes)
                part = {"instance": instance, "algorithm": algorithm}
                self.group_ids[key] = self.partition.group_id(part)

    def keys_after(self, start: Key) -> list[Key]:
        """The rest of each key that has this start, in natural order, with None last."""
        found = [key[len(start) :] for key in self.group_ids if key[: len(start)] == start]
        return sorted(found, key=lambda key: [_in_order(value) for value in key])


def _parts(
    workspace: Workspace, chosen: str, columns: dict[str, str]
) -> tuple[str, list[dict[str, Value]]]:
    """A subquery of each `chosen` row's id and part, and the attributes' values in each part."""
    listed = ", ".join(f"{column} as v{number}" for number, column in enumerate(columns.values()))
    part = f"(dense_rank() over (order by {', '.join(columns.values())}))::int - 1"
    table = workspace.stage(f"select id, {part} as part, {listed} from {chosen}")
    rows = workspace.rows(f"select distinct * exclude (id) from {table} order by part")
    values: list[dict[str, Value]] = [
        dict(zip(columns, map(plain, row), strict=True)) for _, *row in rows
    ]
    return f"(select id, part from {table})", values


def _in_order(value: Value) -> tuple[bool, Any]:
    return value is None, natural(value) if isinstance(value, str) else value
