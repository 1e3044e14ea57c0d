"""What a test or a bootstrap observes: instances, clusters of them, or repetitions."""

from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.errors import PerfkbError, counted
from perfkb.questions.clauses import Named
from perfkb.questions.performance_table import PerformanceTable
from perfkb.questions.performances import Performances
from perfkb.questions.stacks import Stack


class Clusters(NamedTuple):
    """Instances that are resampled or held out together, since they are not independent.

    `numbers` has each instance's cluster, from 0, in the order of their names.
    """

    numbers: Array
    label: str


class Repetitions(NamedTuple):
    """An algorithm's runs on one instance. Their `places` are in their order, higher for better."""

    q: Array
    score: Array
    classes: Array
    places: Array


def clusters_of(stack: Stack, cluster: Named | None) -> Clusters:
    """An instance without a value is a cluster of its own."""
    if cluster is None:
        return Clusters(np.arange(stack.instances), counted(stack.instances, "instance"))
    owner = stack.selection.owner_of(cluster)
    if owner != "instance":
        message = f"'{cluster.name}' describes {owner}s, but `cluster` groups instances"
        raise PerfkbError(message, span=cluster.span)
    values = stack.values_of(cluster.name)
    seen: dict[object, int] = {}
    numbers = [seen.setdefault(object() if value is None else value, len(seen)) for value in values]
    label = f"{counted(len(seen), 'group')} by {cluster.name}"
    if None in values:
        label += f", {values.count(None):,} of them an instance without one"
    return Clusters(np.array(numbers), label)


def observes_repetitions(stack: Stack) -> bool:
    return stack.instances == 1 and stack.whole.groups.has_repetitions


def repetitions_of(stack: Stack, quantified: bool = True) -> list[list[Repetitions]]:
    """Return each group's runs of each algorithm, on its one instance.

    An algorithm without runs has that of `missing worst`, which is worse than any other.
    """
    whole, matrix = stack.whole, stack.matrix
    fetched = stack.selection.store.remembered(("repetitions", whole), lambda: _repetitions(whole))

    def of_group(performances: Performances, column: int) -> list[Repetitions]:
        found = []
        for row, name in enumerate(matrix.algorithms):
            cell = row, [column]
            runs = fetched.get((performances.group, name)) or Repetitions(
                matrix.q[cell], matrix.score[cell], matrix.classes[cell], np.zeros(1)
            )
            if quantified and np.isnan(runs.q).any():
                raise PerfkbError(
                    f"a repetition of '{name}' failed, "
                    f"and {stack.criterion.criterion.name} has no score for a failed run",
                    hint="Give failed runs a value with `penalty = NUMBER`, "
                    "or use a criterion such as `solved` or `par2`.",
                )
            found.append(runs)
        return found

    return stack.each(of_group, range(len(stack.groups)))


def _repetitions(whole: PerformanceTable) -> dict[tuple[int, str], Repetitions]:
    criterion = whole.criterion
    place = f"dense_rank() over (partition by group_id order by -class, {criterion.merit})"
    rows = whole.groups.workspace.rows(
        f"""select group_id, name, list([q, score, class, place] order by class, value) from (
            select group_id, algorithm as id, class, value,
                {criterion.q} as q, {criterion.score} as score, {place} as place
            from ({criterion.judged(whole.runs)})
        ) join (select id, name from {whole.groups.dataset.table("algorithm")}) using (id)
        group by 1, 2"""
    )
    return {(group, name): Repetitions(*np.array(runs, float).T) for group, name, runs in rows}
