"""What a test or a bootstrap observes: instances, clusters of them, or repetitions."""

from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.analysis.comparisons import Placings, winners
from perfkb.criteria.compiled import CompiledCriterion
from perfkb.errors import PerfkbError, counted
from perfkb.questions.clauses import Named
from perfkb.questions.matrix import Matrix
from perfkb.questions.performances import Performances
from perfkb.store.records import Value

Cells = tuple[Array, Array]
"""An index into a matrix, with one cell for each instance."""


class Clusters(NamedTuple):
    """Instances that are resampled or held out together, since they are not independent.

    `numbers` has each instance's cluster, from 0, in the order of their names.
    """

    numbers: Array
    label: str


class Repetitions(NamedTuple):
    q: Array
    score: Array
    classes: Array


def signs_between(performances: Performances, matrix: Matrix, first: Cells, second: Cells) -> Array:
    """Return a number for each instance, which is positive where the first is better."""
    by_class = winners(
        Placings(matrix.classes[first], matrix.value[first]),
        Placings(matrix.classes[second], matrix.value[second]),
        [kind.sign for kind in performances.criterion.classes],
    )
    if not performances.whole.blended:
        return by_class
    by_q = np.sign(matrix.q[first] - matrix.q[second])
    by_share = np.sign(matrix.solved_share[first] - matrix.solved_share[second])
    return np.where(np.isnan(by_q), np.where(by_share, by_share, by_class), by_q)


def tally(signs: Array) -> dict[str, int]:
    counts = {"wins": signs > 0, "ties": signs == 0, "losses": signs < 0}
    return {name: int(holds.sum()) for name, holds in counts.items()}


def scores_of(
    criterion: CompiledCriterion, matrix: Matrix, first: Cells, second: Cells
) -> tuple[float, float]:
    return (
        criterion.mean_score(matrix.q[first], matrix.score[first]),
        criterion.mean_score(matrix.q[second], matrix.score[second]),
    )


def values_of(performances: Performances, attribute: str) -> list[Value]:
    """For the instances in scope, in the order of their names."""
    selection = performances.selection
    column = selection.attribute(Named(attribute)).column
    instances = performances.chosen("instance")
    return selection.workspace.column(f"select {column} from {instances} order by name")


def clusters_of(performances: Performances, cluster: Named | None) -> Clusters:
    """An instance without a value is a cluster of its own."""
    if cluster is None:
        count = performances.basis.instances
        return Clusters(np.arange(count), counted(count, "instance"))
    owner = performances.selection.owner_of(cluster)
    if owner != "instance":
        message = f"'{cluster.name}' describes {owner}s, but `cluster` groups instances"
        raise PerfkbError(message, span=cluster.span)
    values = values_of(performances, cluster.name)
    seen: dict[object, int] = {}
    numbers = []
    for value in values:
        key = object() if value is None else value
        numbers.append(seen.setdefault(key, len(seen)))
    label = f"{counted(len(seen), 'group')} by {cluster.name}"
    if None in values:
        label += f", {values.count(None):,} of them an instance without one"
    return Clusters(np.array(numbers), label)


def runs_on_one_instance(performances: Performances, matrix: Matrix) -> list[Repetitions]:
    """For each of the matrix's algorithms. One without runs has that of `missing worst`."""
    selection, criterion = performances.selection, performances.criterion
    lists = ", ".join(
        f"list({each} order by class, value)" for each in (criterion.q, criterion.score, "class")
    )
    rows = selection.workspace.rows(
        f"""select name, {lists} from ({criterion.judged(performances.runs)}) r
        join {selection.dataset.table("algorithm")} on id = r.algorithm group by 1 order by 1"""
    )
    for name, q, *_ in rows:
        if None in q:
            raise PerfkbError(
                f"a repetition of '{name}' failed, "
                f"and {criterion.criterion.name} gives it no quantification",
                hint="Give failed runs a value with `penalty = NUMBER`, "
                "or use a criterion such as `solved` or `par2`.",
            )
    found = {name: Repetitions(*map(np.array, columns)) for name, *columns in rows}
    return [
        found.get(name, Repetitions(matrix.q[at], matrix.score[at], matrix.classes[at]))
        for at, name in enumerate(matrix.algorithms)
    ]
