"""Performances as arrays, for the questions that need numerics."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array as Array
from perfkb.questions.performances import SHARE_DIGITS, Performances


class Matrix(NamedTuple):
    """Each array has a row per algorithm and a column per instance.

    `q` is the quantification (higher is better), `classes` counts from 1 (best), and `value` is NaN where a class
    has none. Repetitions that fell in several classes have the class and value of the worst, are `solved` only if
    all are, and count in `solved_share` by the share that is.
    """

    algorithms: list[str]
    instances: list[str]
    q: Array
    score: Array
    solved: Array
    solved_share: Array
    classes: Array
    value: Array

    def rows_of(self, algorithms: Iterable[str]) -> list[int]:
        rows = {name: at for at, name in enumerate(self.algorithms)}
        return [rows[name] for name in algorithms]

    def best_of(self, rows: Sequence[int]) -> tuple[Array, Array]:
        """The cells of these algorithms' virtual best, as an index into any of the arrays."""
        chosen = np.array(rows)
        return chosen[self.q[chosen].argmax(axis=0)], np.arange(len(self.instances))


def solved_count(shares: Array) -> float:
    """How many instances are solved, given each one's `solved_share`. A whole number is an int."""
    count = round(float(shares.sum()), SHARE_DIGITS)
    return int(count) if count.is_integer() else count


def matrix_of(performances: Performances, order: str = "id") -> Matrix:
    """The arrays of performances without gaps. In the `order` "name", they do not depend on how the runs came in."""
    workspace, criterion = performances.scope.workspace, performances.criterion
    ids, names = {}, {}
    for owner in ("algorithm", "instance"):
        rows = workspace.rows(f"select id, name from {performances.chosen(owner)} order by {order}")
        ids[owner], names[owner] = np.array([row[0] for row in rows]), [row[1] for row in rows]
    numbers = {"q": performances.columns.q, "score": performances.columns.score, "v": "value"}
    if performances.blended:
        numbers["share"] = performances.columns.solved_share
    listed = ", ".join(f"coalesce({sql}, 'nan'::double) as {name}" for name, sql in numbers.items())
    cells = workspace.arrays(f"select algorithm, instance, class::tinyint as c, {listed} from {performances.table}")
    where = tuple(_positions(ids[owner])[cells.pop(owner)] for owner in ids)

    def grid(name: str) -> Array:
        filled = np.zeros((len(ids["algorithm"]), len(ids["instance"])), cells[name].dtype)
        filled[where] = cells.pop(name)
        return filled

    classes = grid("c")
    solved = share = np.array([False, *(each.solved for each in criterion.classes)])[classes]
    if performances.blended:
        share = grid("share")
        solved = share == 1
    return Matrix(names["algorithm"], names["instance"], grid("q"), grid("score"), solved, share, classes, grid("v"))


def _positions(ids: Array) -> Array:
    positions = np.zeros(ids.max() + 1, np.int32)
    positions[ids] = np.arange(len(ids))
    return positions
