"""Merged resamples against the plain ones, and shared ranks against SciPy."""

import numpy as np
import pytest
from scipy import stats

from perfkb.analysis.arrays import midranks
from perfkb.analysis.resampling import order_statistics, resampled_sums


@pytest.mark.parametrize("count", [2, 5, 7, 8])
def test_merging_equal_resamples_changes_no_quantile(count):
    values, places = np.random.default_rng(count).normal(size=(3, count)), [0, 24, 500, 998]
    drawn = np.random.default_rng(0).integers(count, size=(999, count))
    expected = np.sort(values[:, drawn].sum(axis=2))[:, places].T
    assert order_statistics(*resampled_sums(values, 999), places) == pytest.approx(expected)


def test_midranks():
    values = np.random.default_rng(0).integers(4, size=(3, 5, 6))
    assert (midranks(values) == stats.rankdata(values, axis=-1)).all()
