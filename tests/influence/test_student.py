import math

import pytest
from scipy.special import stdtr, stdtrit

from perfkb.expressions.student import critical_value, p_value

FREEDOMS = [1, 1.3, 2, 3, 7.5, 10, 100, 20_000, 10**6]


@pytest.mark.parametrize("freedom", FREEDOMS)
def test_critical_values_are_scipys(freedom):
    for alpha in (0.9, 0.5, 0.05, 1e-4, 1e-8, 1e-12):
        expected = -stdtrit(freedom, alpha / 2)
        assert critical_value(freedom, alpha) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("freedom", FREEDOMS)
def test_p_values_are_scipys(freedom):
    for t in (0, 1e-200, 1e-4, -0.5, 1, 1.73, 2, -6, 30, math.inf):
        expected = 2 * stdtr(freedom, -abs(t))
        assert p_value(freedom, t) == pytest.approx(expected, rel=1e-8, abs=0)
