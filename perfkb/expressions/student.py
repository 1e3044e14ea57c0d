"""Student's t distribution, for any positive degrees of freedom.

SciPy has it too, but loading `scipy.special` takes as long as starting Python with DuckDB, and
`learn` needs nothing else of SciPy. The tail is an incomplete beta function.
"""

import math
from functools import lru_cache

_MAX_STEPS = 1000
_FRACTION_TOLERANCE = 1e-15
_NEWTON_TOLERANCE = 1e-7
"""After a step of this size, the error is about its square."""


def p_value(freedom: float, t: float) -> float:
    """The chance of a value at least this far from zero, on either side."""
    if t * t == 0:
        return 1.0
    if math.isinf(t * t):
        return 0.0
    log_p, _ = _log_tails(freedom, t)
    return math.exp(log_p)


@lru_cache(maxsize=1024)
def critical_value(freedom: float, alpha: float) -> float:
    """The positive t whose two-sided `p_value` is `alpha`."""
    # The log of p is concave in the log of t, so Newton's method converges there from any start.
    t = math.sqrt(-2 * math.log(alpha))
    for _ in range(_MAX_STEPS):
        log_p, slope = _log_tails(freedom, t)
        step = (math.log(alpha) - log_p) / slope
        t *= math.exp(step)
        if not abs(step) > _NEWTON_TOLERANCE:
            break
    return t


def _log_tails(freedom: float, t: float) -> tuple[float, float]:
    """The log of the two-sided p-value, and its derivative by the log of t."""
    a, b = freedom / 2, 0.5
    ratio = t * t / freedom
    x = 1 / (1 + ratio)
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    # This is x^a * (1 - x)^b / B(a, b), and also t times the density.
    log_front = b * math.log(ratio) - (a + b) * math.log1p(ratio) - log_beta
    if x < (a + 1) / (a + b + 2):
        log_p = log_front + math.log(_beta_fraction(a, b, x) / a)
    else:  # the fraction of the complement converges faster
        log_p = math.log1p(-math.exp(log_front) * _beta_fraction(b, a, ratio * x) / b)
    return log_p, -2 * math.exp(log_front - log_p)


def _beta_fraction(a: float, b: float, x: float) -> float:
    """The continued fraction of the incomplete beta function, by Lentz's method."""
    upper = 1.0
    lower = 1 / (1 - (a + b) * x / (a + 1))
    value = lower
    for m in range(1, _MAX_STEPS):
        even = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        for numerator in (even, odd):
            upper = 1 + numerator / upper
            lower = 1 / (1 + numerator * lower)
            value *= upper * lower
        if abs(upper * lower - 1) < _FRACTION_TOLERANCE:
            break
    return value
