"""Performances as arrays, for the questions that need numerics."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from perfkb.questions.performances import Performances

Array: TypeAlias = np.ndarray[Any, Any]


class Matrix(NamedTuple):
    """Each array has a row per algorithm and a column per instance, both in the order of their ids.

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


def matrix_of(performances: Performances) -> Matrix:
    """The arrays of performances without gaps."""
    workspace, criterion = performances.scope.workspace, performances.criterion
    ids, names = {}, {}
    for owner in ("algorithm", "instance"):
        rows = workspace.rows(f"select id, name from {performances.chosen(owner)} order by id")
        ids[owner], names[owner] = np.array([row[0] for row in rows]), [row[1] for row in rows]
    numbers = {"q": criterion.q, "score": criterion.score, "v": "value"}
    listed = ", ".join(f"coalesce({sql}, 'nan'::double) as {name}" for name, sql in numbers.items())
    cells = workspace.arrays(f"select algorithm, instance, class::tinyint as c, {listed} from {performances.table}")
    where = tuple(_positions(ids[owner])[cells[owner]] for owner in ids)

    def grid(name: str) -> Array:
        filled = np.zeros((len(ids["algorithm"]), len(ids["instance"])), cells[name].dtype)
        filled[where] = cells[name]
        return filled

    classes = grid("c")
    solved = np.array([False, *(each.solved for each in criterion.classes)])[classes]
    return Matrix(names["algorithm"], names["instance"], grid("q"), grid("score"), solved, classes, grid("v"))


def _positions(ids: Array) -> Array:
    positions = np.zeros(ids.max() + 1, np.int32)
    positions[ids] = np.arange(len(ids))
    return positions
