"""A quick simulation of the intervals' coverage. benchmarks/intervals.py has the long one."""

import numpy as np
import pytest

from perfkb.analysis import intervals
from perfkb.analysis.comparisons import relative
from perfkb.analysis.resolution import tick

TRIALS = 200


@pytest.fixture
def random(monkeypatch):
    monkeypatch.setattr(intervals, "_RESAMPLES", 199)
    return np.random.default_rng(0)


def runs(values, merge=np.mean):
    return intervals.Runs(values, np.ones(len(values)), merge(values))


def check(found, truth, most=0.99):
    """0.904 is three standard errors below 95%."""
    assert 0.904 <= np.mean([each.low <= truth <= each.high for each in found]) <= most
    assert all((each.p <= 0.05) == (not each.low <= 0 <= each.high) for each in found)


@pytest.mark.parametrize("count", [2, 3, 5, 20])
@pytest.mark.parametrize("sigma", [0.05, 0.5])
def test_few_repetitions(random, count, sigma):
    samples = random.lognormal(0, sigma, (TRIALS, 2, count))
    found = [intervals.unpaired(runs(1.2 * a), runs(b), "mean") for a, b in samples]
    check(found, truth=0.2 * np.exp(sigma**2 / 2), most=1 if count < 5 else 0.99)


@pytest.mark.parametrize("count", [3, 10, 50])
def test_skewed_differences(random, count):
    samples = random.gamma(2, 0.5, (TRIALS, count)) - 0.8
    check(intervals.paired(samples, np.arange(count)), truth=0.2)


def test_clusters_of_unequal_size(random):
    clusters = np.repeat(np.arange(8), [1, 1, 2, 3, 5, 8, 13, 21])
    shared = random.normal(size=(TRIALS, 8))[:, clusters]
    samples = shared + random.normal(size=shared.shape)
    check(intervals.paired(samples, clusters), truth=0)


@pytest.mark.parametrize("count", [5, 15, 60])
def test_rare_timeouts_under_par10(random, count):
    def drawn(size):
        """Two algorithms' times, NaN beyond the cutoff of 1, and their differences in PAR10."""
        times = np.exp(random.normal(-2, 2, size) + random.normal([[0], [0.5]], 1, (2, size)))
        first, second = np.where(times <= 1, 10 - times, 0)
        return np.where(times <= 1, times, np.nan), first - second

    found = []
    for _ in range(TRIALS):
        times, differences = drawn(count)
        step = intervals.unseen_step(10, *times, cutoff=1)
        found += intervals.paired(differences[None], np.arange(count), step)
    _, population = drawn(1_000_000)
    check(found, truth=population.mean(), most=1)


@pytest.mark.parametrize("count", [3, 5, 10, 30])
@pytest.mark.parametrize(("factor", "lower_is_better"), [(1.5, True), (0.5, False)])
def test_rare_slow_runs(random, count, factor, lower_is_better):
    shape = (TRIALS, 2, count)
    samples = random.normal(1, 0.02, shape) * np.where(random.random(shape) < 0.1, factor, 1)
    found = [
        intervals.over_repetitions(runs(2 * a), runs(b), "mean", lower_is_better, lower_is_better)
        for a, b in samples
    ]
    check(found, 0.9 + 0.1 * factor, 1)


@pytest.mark.parametrize("count", [3, 10, 30])
@pytest.mark.parametrize(
    ("rule", "merge"), [("median", np.median), ("best", np.max), ("worst", np.min)]
)
def test_each_rule_for_repetitions(random, count, rule, merge):
    def drawn(*shape):
        slow = np.where(random.random(shape) < 0.1, 1.5, 1)
        return -random.lognormal(0, 0.1, shape) * slow

    found = [
        intervals.over_repetitions(runs(1.2 * a, merge), runs(b, merge), rule, True, True)
        for a, b in drawn(TRIALS, 2, count)
    ]
    many = drawn(10_000, count)
    truth = np.median(many) if rule == "median" else merge(many, axis=1).mean()
    check(found, 0.2 * truth, most=1)


def test_medians_beside_timeouts(random):
    def drawn(timeouts):
        failed = random.random(30) < timeouts
        values = np.where(failed, -20, -random.lognormal(0, 0.5, 30))
        merged = -20 * failed.mean() + np.median(values[~failed]) * (1 - failed.mean())
        return intervals.Runs(values, failed, merged)

    found = [intervals.unpaired(drawn(0.1), drawn(0.3), "median") for _ in range(TRIALS)]
    check(found, truth=0.2 * 19)


def over_two_instances(first, second):
    step = tick(np.append(first, second), first - second)
    return intervals.paired((first - second)[None], np.arange(2), step)[0]


def over_two_repetitions(first, second):
    return intervals.over_repetitions(
        runs(first), runs(second), "mean", timed=True, lower_is_better=True
    )


@pytest.mark.parametrize(
    "times", [(0.01, 0.02), (0.016, 0.031), (3, 4), (12.34, 12.35), (1 / 3, 2 / 3)]
)
@pytest.mark.parametrize("interval", [over_two_instances, over_two_repetitions])
def test_one_tick_of_any_clock_proves_nothing(random, interval, times):
    fast, slow = (np.full(2, time, float) for time in times)
    found = interval(-fast, -slow)
    assert found.p > 0.05
    assert found.low < 0 < slow[0] - fast[0] < found.high
    assert relative(found.high, times, slope=-1) <= 1
    assert interval(-fast, -fast).p == 1
