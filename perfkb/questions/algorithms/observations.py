"""What a bootstrap resamples: instances, groups of instances, or the repetitions on a single instance."""

from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.errors import PerfkbError, counted
from perfkb.questions.clauses import Named
from perfkb.questions.matrix import Matrix
from perfkb.questions.performances import Performances


class Groups(NamedTuple):
    """A number from 0 for each instance, in the order of their names."""

    numbers: Array
    label: str


class Repetitions(NamedTuple):
    q: Array
    score: Array
    classes: Array


def groups_of(performances: Performances, cluster: Named | None) -> Groups:
    """An instance without a value is a group of its own."""
    count, scope = performances.basis.instances, performances.scope
    if cluster is None:
        return Groups(np.arange(count), counted(count, "instance"))
    if scope.owner_of(cluster) != "instance":
        raise PerfkbError(
            f"'{cluster.name}' describes algorithms, but `cluster` groups instances",
            span=cluster.span,
        )
    column = scope.columns("instance")[cluster.name].text
    values = scope.workspace.column(
        f"select {column} from {performances.chosen('instance')} order by name"
    )
    seen: dict[object, int] = {}
    numbers = [
        seen.setdefault((at,) if value is None else value, len(seen))
        for at, value in enumerate(values)
    ]
    alone = f", {values.count(None):,} of them an instance without one" if None in values else ""
    return Groups(np.array(numbers), f"{counted(len(seen), 'group')} by {cluster.name}{alone}")


def runs_on_one_instance(performances: Performances, matrix: Matrix) -> list[Repetitions]:
    """For each of the matrix's algorithms. One that has no run has the one that `missing worst` gave it."""
    scope, criterion = performances.scope, performances.criterion
    lists = ", ".join(
        f"list({each} order by class, value)" for each in (criterion.q, criterion.score, "class")
    )
    rows = scope.workspace.rows(
        f"""select name, {lists} from ({criterion.judged(scope.runs_of(performances.members))}) r
        join {scope.dataset.table("algorithm")} on id = r.algorithm group by 1 order by 1"""
    )
    for name, q, *_ in rows:
        if None in q:
            raise PerfkbError(
                f"a repetition of '{name}' failed, and {criterion.criterion.name} gives it no quantification",
                hint="Give failed runs a value with `penalty = NUMBER`, or use a criterion such as `solved` or `par2`.",
            )
    found = {name: Repetitions(*map(np.array, columns)) for name, *columns in rows}
    return [
        found.get(name, Repetitions(matrix.q[at], matrix.score[at], matrix.classes[at]))
        for at, name in enumerate(matrix.algorithms)
    ]
