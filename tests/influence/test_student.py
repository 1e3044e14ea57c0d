import pytest
from scipy.stats import t

from perfkb.influence.learners.student import critical_value


@pytest.mark.parametrize("freedom", [1, 2, 3, 10, 100, 20_000, 10**6])
def test_critical_values_are_scipys(freedom):
    for alpha in (0.5, 0.05, 1e-4, 1e-8, 1e-12):
        assert critical_value(freedom, alpha) == pytest.approx(t.isf(alpha / 2, freedom), rel=1e-5)
