"""The tests on ranks against SciPy, and the effects of a sparse design against least squares."""

import itertools

import numpy as np
import pytest
from scipy import stats

from perfkb.analysis import rank_tests, two_way


def sample(random, size, tied):
    return random.integers(5, size=size).astype(float) if tied else random.normal(size=size)


@pytest.mark.parametrize(("m", "n", "tied"), [(3, 4, 0), (5, 30, 0), (25, 25, 0), (12, 9, 1)])
def test_mann_whitney(m, n, tied):
    random = np.random.default_rng(m)
    for shift in (0, 1, 3):
        first, second = sample(random, m, tied) + shift, sample(random, n, tied)
        expected, found = stats.mannwhitneyu(first, second), rank_tests.mann_whitney(first, second)
        assert found.p == pytest.approx(expected.pvalue)
        assert found.a12 == pytest.approx(expected.statistic / (m * n))


def test_small_tied_samples_get_the_permutation_test():
    first, second = np.array([1.0, 1, 1, 2]), np.array([2.0, 3, 3])
    ranks = stats.rankdata([*first, *second])
    sums = np.array([sum(chosen) for chosen in itertools.combinations(ranks, 4)])
    assert rank_tests.mann_whitney(first, second).p == 2 * (sums <= ranks[:4].sum()).mean()
    assert rank_tests.mann_whitney(np.ones(20), np.ones(20)) == (0, 1, 0.5)


@pytest.mark.parametrize(("n", "tied"), [(6, 0), (8, 1), (50, 0), (51, 0), (40, 1)])
def test_signed_ranks(n, tied):
    random = np.random.default_rng(n)
    for shift in (0, 1):
        differences = sample(random, n, tied) - sample(random, n, tied) + shift
        expected = stats.wilcoxon(differences).pvalue
        assert rank_tests.signed_ranks(differences[None])[0].p == pytest.approx(expected)


def test_four_wins_among_many_ties_are_no_finding():
    assert rank_tests.signed_ranks(np.array([1.0] * 4 + [0] * 20)[None])[0].p == 0.125
    assert rank_tests.signed_ranks(np.zeros(5)[None])[0] == (0, 1, 0.5)


@pytest.mark.parametrize(("k", "tied"), [(3, 0), (4, 1), (7, 1), (40, 0)])
def test_friedman(k, tied):
    values = sample(np.random.default_rng(k), (15, k), tied) + np.arange(k) // 3
    ranks = stats.rankdata(values, axis=1)
    found = rank_tests.friedman(ranks.mean(axis=0), 15, (ranks**2).sum())
    assert found == pytest.approx(tuple(stats.friedmanchisquare(*values.T)))


def test_nemenyi():
    for k, difference in [(2, 0.4), (7, 1.0), (7, 4.0), (100, 40)]:
        width = difference / np.sqrt(k * (k + 1) / (12 * 12))
        expected = stats.studentized_range.sf(width, k, np.inf)
        assert rank_tests.nemenyi(difference, k, 12) == pytest.approx(expected, rel=1e-5)
    # Demšar (2006) has 1.25 for 4 classifiers on 14 data sets.
    assert rank_tests.critical_difference(4, 14) == pytest.approx(1.25, abs=0.005)


@pytest.mark.parametrize("tied", [0, 1])
def test_equal_algorithms_are_seldom_told_apart(tied):
    random, trials = np.random.default_rng(0), 600
    critical, alarms = rank_tests.critical_difference(6, 12), np.zeros(3)
    for _ in range(trials):
        values = sample(random, (12, 6), tied)
        alarms += [
            rank_tests.mann_whitney(values[:, 0], values[:, 1]).p < 0.05,
            rank_tests.signed_ranks((values[:, 0] - values[:, 1])[None])[0].p < 0.05,
            np.ptp(stats.rankdata(values, axis=1).mean(axis=0)) >= critical,
        ]
    assert (alarms / trials < 0.07).all() and alarms.all()


def test_effects_are_those_of_least_squares():
    random = np.random.default_rng(0)
    rows, columns = np.nonzero(np.tril(np.ones((12, 8)), 1))
    values = random.normal(size=len(rows))
    design = np.hstack([np.eye(12)[rows], np.eye(8)[columns]])
    expected = np.linalg.lstsq(design, values)[0]
    found = two_way.effects_of(rows, columns, values)
    assert not found.is_product
    assert found.algorithms[:, None] + found.instances == pytest.approx(
        expected[:12, None] + expected[12:]
    )
