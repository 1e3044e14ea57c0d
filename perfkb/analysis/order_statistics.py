"""How far the median and the highest of a sample may be off, whatever its distribution."""

import math

import numpy as np

from perfkb.analysis.arrays import Array

_ERRORS_IN_A_MARGIN = 2


def errors_of_median(values: Array) -> Array:
    """Return its standard errors downwards and upwards.

    They come from the values that enclose it with about 95% confidence, as in Price and Bonett
    (2001). Each side has its own, since runs are skewed.
    """
    count = len(values)
    if count < 2:
        return np.zeros(2)
    place = max(1, round((count + 1) / 2 - math.sqrt(count)))
    enclosing = np.sort(values)[[place - 1, -place]]
    errors_away = (count + 1 - 2 * place) / math.sqrt(count)
    return np.asarray(np.abs(enclosing - np.median(values)) / errors_away)


def error_of_highest(values: Array) -> float:
    """Return its standard error, from its lead over the first value that is not among the top few.

    The few, a square root of all, may be outliers that another sample would lack.
    """
    few = min(math.ceil(math.sqrt(len(values))), len(values) - 1)
    ordered = np.sort(values)
    return float(ordered[-1] - ordered[-1 - few]) / min(math.sqrt(few), _ERRORS_IN_A_MARGIN)
