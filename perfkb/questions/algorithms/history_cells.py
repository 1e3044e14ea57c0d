"""The runs of a selection as cells of a history, each with the machine that measured it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.names import SETTINGS, plain
from perfkb.questions.judged_runs import merged
from perfkb.questions.performances import Performances
from perfkb.store.records import Value

Setting = dict[str, Value]
"""The machine and the environment, as far as the data names them."""

_HOSTED = re.compile(r"fv-az|runnervm|pkrvm")
"""How the names of GitHub's runners begin. They say nothing about the hardware."""


class Cells(NamedTuple):
    """Each has its `algorithm`, `instance` and `setting` as a position. A failure is NaN."""

    algorithms: list[str]
    instances: list[str]
    settings: list[Setting]
    algorithm: Array
    instance: Array
    setting: Array
    values: Array


def cells_of(performances: Performances, *, single_runs: bool = False) -> Cells:
    """Merge the repetitions within a setting, unless `single_runs`, and never across settings."""
    selection = performances.selection
    workspace, criterion, runs = selection.workspace, performances.criterion, performances.runs
    run_fields, algorithm_fields = map(selection.dataset.fields_of, ("run", "algorithm"))
    columns = {name: f"a.{own.column}" for name, own in algorithm_fields.items()}
    columns |= {name: f"r.{own.column}" for name, own in run_fields.items()}
    columns = {name: columns[name] for name in SETTINGS if name in columns}
    rows: Sequence[Sequence[Value]] = [()]
    table = f"(select 0 as group_id, * from {performances.table})"
    if columns:
        listed = ", ".join(columns.values())
        source = f"{runs} r join {performances.chosen('algorithm')} a on a.id = r.algorithm"
        rows = workspace.rows(f"select distinct {listed} from {source} order by all")
        number = f"dense_rank() over (order by {listed}) - 1"
        runs = workspace.stage(f"select r.* replace ({number} as group_id) from {source}")
    if single_runs:
        table = f"({criterion.judged(runs)})"
    elif columns:
        table = merged(criterion, selection.groups, runs).table
    cells = workspace.arrays(
        f"""select algorithm, instance, group_id,
            if(class = 1, coalesce(value, 1), 'nan'::double) as value
        from {table}"""
    )
    algorithms, algorithm = _members(performances, "algorithm", cells["algorithm"])
    instances, instance = _members(performances, "instance", cells["instance"])
    settings = [dict(zip(columns, map(plain, row), strict=True)) for row in rows]
    numbers = (algorithm, instance, cells["group_id"])
    return Cells(algorithms, instances, settings, *numbers, cells["value"])


def machine_of(setting: Setting) -> Setting:
    """Leave out what names no machine, and a `host` that `machine` already stands for."""
    return {
        name: value
        for name, value in setting.items()
        if value is not None
        and not _HOSTED.match(str(value))
        and (name != "host" or setting.get("machine") is None)
    }


def _members(performances: Performances, owner: str, ids: Array) -> tuple[list[str], Array]:
    """Return the names in the order of import, and the position of each of the `ids`."""
    select = f"select id, name from {performances.chosen(owner)} order by id"
    known, names = zip(*performances.selection.workspace.rows(select), strict=True)
    positions = np.zeros(known[-1] + 1, int)
    positions[list(known)] = range(len(known))
    return list(names), positions[ids]
