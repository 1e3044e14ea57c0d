"""Splits the instances and algorithms in scope by the attributes of `by`."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from perfkb.names import natural, plain
from perfkb.questions.partition import OWNERS, Members, Partition, restricted
from perfkb.store.memo import Memo
from perfkb.store.records import Dataset, Value
from perfkb.store.workspace import Workspace

Key = tuple[Value, ...]
"""A group's value of each attribute."""


class Attribute(NamedTuple):
    """What `by` splits by: SQL over the `owner`'s table. That of a run is its repetition."""

    name: str
    owner: str
    column: str


class Split:
    """The `partition`, each group's id by its key, and what was worked out for all its groups.

    These `results` are by question, and then by the question's arguments.
    """

    def __init__(
        self,
        workspace: Workspace,
        dataset: Dataset,
        members: Members,
        attributes: Sequence[Attribute],
    ) -> None:
        self.results: defaultdict[str, Memo] = defaultdict(Memo)
        split_by: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for attribute in attributes:
            split_by[attribute.owner][attribute.name] = attribute.column

        of_runs: list[dict[str, Value]] = [{}]
        for name, column in split_by.pop("run", {}).items():
            runs = restricted(dataset.table("run"), **members)
            of_runs = [
                {name: each} for each in workspace.column(f"select distinct {column} from {runs}")
            ]

        parts: dict[str, str] = {}
        values: dict[str, list[dict[str, Value]]] = {owner: [{}] for owner in OWNERS}
        for owner, own in split_by.items():
            chosen = restricted(dataset.table(owner), id=members[owner])
            parts[owner], values[owner] = _parts(workspace, chosen, own)
        counts = {owner: len(each) for owner, each in values.items()}
        self.partition = Partition(workspace, dataset, members, parts, counts)

        self.group_ids: dict[Key, int] = {}
        for (instance, of_instance), (algorithm, of_algorithm), of_run in itertools.product(
            enumerate(values["instance"]), enumerate(values["algorithm"]), of_runs
        ):
            of_group = of_instance | of_algorithm | of_run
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
    part = f"(dense_rank() over (order by {', '.join(f'v{n}' for n in range(len(columns)))}))"
    table = workspace.stage(
        f"select {part}::int - 1 as part, * from (select id, {listed} from {chosen})"
    )
    rows = workspace.rows(f"select distinct * exclude (id) from {table} order by part")
    values: list[dict[str, Value]] = [
        dict(zip(columns, map(plain, row), strict=True)) for _, *row in rows
    ]
    return f"(select id, part from {table})", values


def _in_order(value: Value) -> tuple[bool, Any]:
    return value is None, natural(value) if isinstance(value, str) else value
