"""Quantiles of Student's t. Loading SciPy for them would take a sixth of the time of a whole `learn`."""

import math
from functools import cache

import numpy as np

_POINTS, _DEPTH = 20_001, 60


@cache
def critical_value(freedom: int, alpha: float) -> float:
    """The size that t exceeds with the chance `alpha`, to five digits.

    With `t = sqrt(freedom) * sinh(u)`, the density of `u` is proportional to `cosh(u)^-freedom`, which falls so quickly
    that the trapezoid rule sums it.
    """
    grid = np.linspace(math.acosh(math.exp(_DEPTH / freedom)), 0, _POINTS)
    density = np.cosh(grid) ** -freedom
    tails = np.cumsum(density[1:] + density[:-1])
    return math.sqrt(freedom) * math.sinh(
        np.interp(math.log(alpha), np.log(tails / tails[-1]), grid[1:])
    )
