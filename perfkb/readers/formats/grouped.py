"""A wide table with several columns for each algorithm, such as `a_time, a_status, b_time, b_status`."""

import re
from collections.abc import Iterator
from dataclasses import replace

from perfkb.readers import vocabulary
from perfkb.readers.tables.table import Table

_FIELDS = {*vocabulary.TIME, *vocabulary.STATUS, *vocabulary.RESULT, *vocabulary.MEMORY}
Groups = dict[str, dict[str, int]]


def groups_of(table: Table) -> Groups:
    """Each algorithm's columns by what they hold; none unless two or more algorithms have the same ones."""
    for algorithm_first in (True, False):
        splits = {n: list(_splits(table.header[n], algorithm_first)) for n in table.columns if n not in table.roles}
        named = (next((a for a, field in each if vocabulary.key(field) in _FIELDS), None) for each in splits.values())
        groups: Groups = {algorithm: {} for algorithm in named if algorithm}
        for column, each in splits.items():
            if found := [(algorithm, field) for algorithm, field in each if algorithm in groups]:
                algorithm, field = max(found, key=lambda split: len(split[0]))
                groups[algorithm][field] = column
        # In `a, a_status`, the column with the bare name holds the measure.
        for algorithm in groups.keys() & set(table.header):
            timed = table.request.cutoff is not None and not any(map(vocabulary.is_time, groups[algorithm]))
            groups[algorithm] = {"time" if timed else "value": table.header.index(algorithm), **groups[algorithm]}
        if len(groups) > 1 and len({frozenset(fields) for fields in groups.values()}) == 1:
            return groups
    return {}


def _splits(name: str, algorithm_first: bool) -> Iterator[tuple[str, str]]:
    """The ways to take a name as an algorithm and a field, with the longest field first."""
    gaps = list(re.finditer(r"[ _.:/-]+", name[:200]))
    for gap in gaps if algorithm_first else reversed(gaps):
        before, after = name[: gap.start()], name[gap.end() :]
        yield (before, after) if algorithm_first else (after.removeprefix("(").removesuffix(")"), before)


def as_long(table: Table, groups: Groups, keys: list[int]) -> Table:
    """The same runs with one row each. `keys` are the columns that name the instance."""
    algorithms, fields = list(groups), list(next(iter(groups.values())))
    places = [(groups[a][f], at, a, number) for at, a in enumerate(algorithms) for number, f in enumerate(fields)]
    kinds = {"col": "integer", "position": "integer", "algorithm": "text", "field": "integer"}
    layout = table.workspace.stage_columns({k: (kinds[k], [p[n] for p in places]) for n, k in enumerate(kinds)})
    grouped = {column for column, *_ in places}
    shared = [column for column in table.columns if column not in grouped]
    cells = [f"c{column}" for column in shared] + ["algorithm"] + [f"f{number}" for number in range(len(fields))]
    picked = ", ".join(f"any_value(cell) filter (field = {number}) as f{number}" for number in range(len(fields)))
    listed = ", ".join(f"{cell} as c{number}" for number, cell in enumerate(cells))
    melted = table.staged_cells(sorted(grouped))
    lines = table.workspace.stage(f"from {table.rows_for(' '.join(cells))}")
    staged = table.workspace.stage(
        f"""select row * {len(algorithms)} + position as row, {listed}
        from (
            select row, position, algorithm, {picked} from {melted} join {layout} using (col)
            group by all
        ) join {lines} using (row)"""
    )
    roles = {n: "instance" if column in keys else "attribute" for n, column in enumerate(shared)}
    return replace(
        table,
        header=[*(table.header[column] for column in shared), "algorithm", *fields],
        staged=f"(from {staged})",
        locate=lambda row: f"{table.where(row // len(algorithms))}, under '{algorithms[row % len(algorithms)]}'",
        packed=False,
        short=None,
        roles=roles | {len(shared): "algorithm"},
    )
