"""Performances as arrays, for the questions that need numerics."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array as Array
from perfkb.questions.performances import Performances


class Matrix(NamedTuple):
    """Each array has a row per algorithm and a column per instance.

    `q` is the quantification (higher is better), `classes` counts from 1 (best), and `value` is NaN where a class
    has none.
    """

    algorithms: list[str]
    instances: list[str]
    q: Array
    score: Array
    solved: Array
    classes: Array
    value: Array

    def rows_of(self, algorithms: Iterable[str]) -> list[int]:
        rows = {name: at for at, name in enumerate(self.algorithms)}
        return [rows[name] for name in algorithms]

    def best_of(self, rows: Sequence[int]) -> tuple[Array, Array]:
        """The cells of these algorithms' virtual best, as an index into any of the arrays."""
        chosen = np.array(rows)
        return chosen[self.q[chosen].argmax(axis=0)], np.arange(len(self.instances))


def matrix_of(performances: Performances, order: str = "id") -> Matrix:
    """The arrays of performances without gaps. In the `order` "name", they do not depend on how the runs came in."""
    workspace, criterion = performances.scope.workspace, performances.criterion
    ids, names = {}, {}
    for owner in ("algorithm", "instance"):
        rows = workspace.rows(f"select id, name from {performances.chosen(owner)} order by {order}")
        ids[owner], names[owner] = np.array([row[0] for row in rows]), [row[1] for row in rows]
    numbers = {"q": criterion.q, "score": criterion.score, "v": "value"}
    listed = ", ".join(f"coalesce({sql}, 'nan'::double) as {name}" for name, sql in numbers.items())
    cells = workspace.arrays(f"select algorithm, instance, class::tinyint as c, {listed} from {performances.table}")
    where = tuple(_positions(ids[owner])[cells.pop(owner)] for owner in ids)

    def grid(name: str) -> Array:
        filled = np.zeros((len(ids["algorithm"]), len(ids["instance"])), cells[name].dtype)
        filled[where] = cells.pop(name)
        return filled

    classes = grid("c")
    solved = np.array([False, *(each.solved for each in criterion.classes)])[classes]
    return Matrix(names["algorithm"], names["instance"], grid("q"), grid("score"), solved, classes, grid("v"))


def _positions(ids: Array) -> Array:
    positions = np.zeros(ids.max() + 1, np.int32)
    positions[ids] = np.arange(len(ids))
    return positions
