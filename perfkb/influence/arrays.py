"""What all methods share: tables of configurations as arrays, and the limits of arithmetic."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from perfkb.names import natural

Column: TypeAlias = np.ndarray[Any, Any]
"""An option's values: floats with NaN where it is absent, or objects with None."""
Columns: TypeAlias = Mapping[str, Column]

ALPHA = 0.05
"""The chance that an interval misses, or that noise alone is reported as an effect."""
ROUNDING = 1e-9
"""A difference below this share of what is compared is owed to rounding."""
TINY = 1e-300
"""Keeps a divisor, or the argument of a logarithm, above zero."""
MAX_LOG = 700
"""The exponential of a larger number may overflow."""
VARIANCE_PER_SQUARED_MEAN = math.pi / 2
"""A normal error's variance is so many times the square of its mean size."""
MEDIAN_VARIANCE = 1.4
"""The median of a few runs varies about so many times as much as their mean."""


def significant(value: float, digits: int = 12) -> float:
    """Round to so many digits. By default, only the rounding errors of the arithmetic go."""
    return float(f"{value:.{digits}g}")


def row_count(columns: Columns) -> int:
    return len(next(iter(columns.values())))


def take_rows(columns: Columns, rows: Column | slice) -> dict[str, Column]:
    return {name: column[rows] for name, column in columns.items()}


def column_of(values: Sequence[Any], categorical: bool) -> Column:
    return np.array(values, object if categorical else float)


def columns_of_one(configuration: Mapping[str, Any]) -> dict[str, Column]:
    return {
        name: column_of([value], isinstance(value, str)) for name, value in configuration.items()
    }


def listed(column: Column) -> list[Any]:
    """Return a column's values, with None where the option is absent."""
    return [None if value != value else value for value in column.tolist()]


def rows_of(columns: Columns) -> list[tuple[Any, ...]]:
    return list(zip(*map(listed, columns.values()), strict=True))


def present_values(column: Column) -> list[Any]:
    """Return the distinct values in order, from the rows that have the option."""
    return sorted(set(listed(column)) - {None}, key=natural if column.dtype == object else None)


def values_in(column: Column) -> tuple[Any, ...]:
    """Return the distinct values in order, with None last if any row lacks the option."""
    present = present_values(column)
    return tuple(present) if is_present(column).all() else (*present, None)


def is_present(column: Column) -> Column:
    return ~among(column, [None])


def among(column: Column, values: Sequence[Any]) -> Column:
    if column.dtype == object:
        wanted = set(values)
        return np.fromiter((value in wanted for value in column), bool, len(column))
    numbers = [value for value in values if value is not None]
    return np.isin(column, numbers) | (np.isnan(column) & (None in values))


def sortable(column: Column) -> Column:
    return column.astype(str) if column.dtype == object else column


def numbered(values: Iterable[Hashable]) -> Column:
    """Number the values from 0, in the order of their first appearance."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], int)
