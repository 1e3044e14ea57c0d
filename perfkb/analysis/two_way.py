"""Effects of algorithms and instances, from a design in which most pairs were never run."""

from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import TINY, Array

_MAX_STEPS = 1000
_TOLERANCE = 1e-12


class Effects(NamedTuple):
    """An estimate is an algorithm's effect plus an instance's, or their product if `is_product`.

    Only an algorithm and an instance with the same number in `parts` are linked by runs.
    """

    algorithms: Array
    instances: Array
    is_product: bool
    parts: tuple[Array, Array]


def effects_of(algorithms: Array, instances: Array, values: Array) -> Effects:
    """Fit a sum and, for values of one sign, a product, and return the likelier (Box and Cox).

    Each array has an entry for each measured pair. Algorithms and instances are numbered from 0.
    """
    parts = _linked(algorithms, instances)
    rows, columns, error = _least_squares(algorithms, instances, values)
    sign = np.sign(values[0])
    if (values * sign > 0).all():
        logs = np.log(values * sign)
        log_rows, log_columns, log_error = _least_squares(algorithms, instances, logs)
        if log_error * np.exp(logs.mean()) <= error:
            return Effects(np.exp(log_rows), sign * np.exp(log_columns), True, parts)
    return Effects(rows, columns, False, parts)


def _least_squares(rows: Array, columns: Array, values: Array) -> tuple[Array, Array, float]:
    """Return the effects and the norm of the residuals, by conjugate gradients on the rows'."""
    row_counts, column_counts = np.bincount(rows), np.bincount(columns)

    def column_means(cells: Array) -> Array:
        return np.asarray(np.bincount(columns, cells) / column_counts)

    def centred_sums(cells: Array) -> Array:
        return np.bincount(rows, cells - column_means(cells)[columns])

    effects, residual = np.zeros(len(row_counts)), centred_sums(values)
    step = residual / row_counts
    size = residual @ step
    negligible = _TOLERANCE**2 * (values @ values)
    for _ in range(_MAX_STEPS):
        if size <= negligible:
            break
        change = centred_sums(step[rows])
        length = size / max(float(step @ change), TINY)
        effects, residual = effects + length * step, residual - length * change
        previous, size = size, residual @ (residual / row_counts)
        step = residual / row_counts + size / previous * step
    rest = values - effects[rows]
    means = column_means(rest)
    return effects, means, float(np.linalg.norm(rest - means[columns]))


def _linked(rows: Array, columns: Array) -> tuple[Array, Array]:
    """Number the connected parts of the design, each by its first row."""
    of_rows = np.arange(rows.max() + 1)
    while True:
        of_columns = np.full(columns.max() + 1, len(of_rows))
        np.minimum.at(of_columns, columns, of_rows[rows])
        before = of_rows.copy()
        np.minimum.at(of_rows, rows, of_columns[columns])
        if (of_rows == before).all():
            return of_rows, of_columns
        of_rows = of_rows[of_rows]
