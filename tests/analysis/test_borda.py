import numpy as np
import pytest

from perfkb.analysis.borda import borda_points


def by_definition(classes, values, has_result, times):
    points = np.zeros(len(classes))
    for a, i in zip(*np.nonzero(has_result), strict=True):
        for b in set(range(len(classes))) - {a}:
            mine, theirs = (-classes[a, i], values[a, i]), (-classes[b, i], values[b, i])
            together = times[a, i] + times[b, i]
            share = times[b, i] / together if together > 0 else 0.5
            points[a] += share if mine == theirs else mine > theirs
    return points


@pytest.mark.parametrize("algorithms", [7, 420])
def test_points_follow_the_definition(algorithms):
    rng = np.random.default_rng(algorithms)
    shape = (algorithms, 3)
    classes = rng.choice([1, 2, 3], shape, p=[0.8, 0.1, 0.1]).astype(np.int8)
    values = np.where(classes == 2, rng.integers(0, 9, shape), 0.0)
    times = np.exp(rng.uniform(-12, 9, shape))
    times[rng.random(shape) < 0.05] = 0
    times[rng.random(shape) < 0.05] = np.nan
    times[:, 2] = 4
    found = borda_points(classes, values, classes < 3, times).sum(axis=1)
    assert found == pytest.approx(by_definition(classes, values, classes < 3, times), rel=1e-12)
