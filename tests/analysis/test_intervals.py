"""A quick simulation of the intervals' coverage. benchmarks/intervals.py has the long one."""

import numpy as np
import pytest

from perfkb.analysis import intervals

TRIALS = 300


@pytest.fixture
def random(monkeypatch):
    monkeypatch.setattr(intervals, "_resample_count", lambda _: 399)
    return np.random.default_rng(0)


def check(found, truth, most=0.99):
    """0.915 is three standard errors below 95%."""
    assert 0.915 <= np.mean([each.low <= truth <= each.high for each in found]) <= most
    assert all((each.p <= 0.05) == (not each.low <= 0 <= each.high) for each in found)


@pytest.mark.parametrize("count", [2, 3, 5, 20])
@pytest.mark.parametrize("sigma", [0.05, 0.5])
def test_few_repetitions(random, count, sigma):
    samples = random.lognormal(0, sigma, (TRIALS, 2, count))
    check(
        [intervals.unpaired(1.2 * a, b) for a, b in samples],
        0.2 * np.exp(sigma**2 / 2),
        1 if count < 5 else 0.99,
    )


@pytest.mark.parametrize("count", [3, 10, 50])
def test_skewed_differences(random, count):
    check(
        [
            intervals.paired(each - 0.8, np.arange(count))
            for each in random.gamma(2, 0.5, (TRIALS, count))
        ],
        0.2,
    )


def test_groups_of_unequal_size(random):
    groups = np.repeat(np.arange(8), [1, 1, 2, 3, 5, 8, 13, 21])
    samples = random.normal(size=(TRIALS, 8))[:, groups] + random.normal(size=(TRIALS, len(groups)))
    check([intervals.paired(each, groups) for each in samples], 0)


@pytest.mark.parametrize("count", [5, 15, 60])
def test_rare_timeouts_under_par10(random, count):
    def drawn(size):
        times = np.exp(random.normal(-2, 2, size) + random.normal([[0], [0.5]], 1, (2, size)))
        return np.where(times <= 1, times, np.nan), np.subtract(
            *np.where(times <= 1, 10 - times, 0)
        )

    samples = [drawn(count) for _ in range(TRIALS)]
    found = [
        intervals.paired(d, np.arange(count), intervals.unseen_step(10, *times, 1))
        for times, d in samples
    ]
    check(found, drawn(1_000_000)[1].mean(), 1)


@pytest.mark.parametrize("count", [3, 5, 10, 30])
@pytest.mark.parametrize(("factor", "lower_is_better"), [(1.5, True), (0.5, False)])
def test_rare_slow_runs(random, count, factor, lower_is_better):
    shape = (TRIALS, 2, count)
    samples = random.normal(1, 0.02, shape) * np.where(random.random(shape) < 0.1, factor, 1)
    found = [
        intervals.over_repetitions(2 * a, b, lower_is_better, lower_is_better) for a, b in samples
    ]
    check(found, 0.9 + 0.1 * factor, 1)
