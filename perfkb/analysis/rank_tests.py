"""Tests on ranks: Mann-Whitney, Wilcoxon's signed ranks, Friedman and Nemenyi. All are two-sided.

`scipy.stats` has them too, but takes two seconds to load. Small samples get exact p-values, also
with ties. Larger ones get the normal approximation, in the same form as SciPy's.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array

LEVEL = 0.05
_EXACT_RUNS = 8
_EXACT_POOL = 200
"""Mann-Whitney is exact if both sides have at most 8 runs, or one has among 200 without ties."""
_EXACT_PAIRS = 50
_EXACT_TIED_PAIRS = 13
_GRID = np.linspace(-8, 24, 321)
"""Of the largest of several standard normal variables."""
_BISECTIONS = 30


class Outcome(NamedTuple):
    """`lead` is positive if the first side ranks higher. `a12` is its chance of doing so.

    A tie counts half (Vargha and Delaney 2000).
    """

    lead: float
    p: float
    a12: float


def midranks(values: Array) -> tuple[Array, float]:
    """Return ranks from 1, which ties share, and the sum of t^3 - t over ties of size t."""
    _, position, sizes = np.unique(values, return_inverse=True, return_counts=True)
    ranks = np.cumsum(sizes) - (sizes - 1) / 2
    return ranks[position], float((sizes.astype(float) ** 3 - sizes).sum())


def mann_whitney(first: Array, second: Array) -> Outcome:
    """Test two independent samples."""
    ranks, ties = midranks(np.concatenate([first, second]))
    m, n, total = len(first), len(second), len(ranks)
    lead = float(ranks[:m].sum()) - m * (total + 1) / 2
    fewer = min(m, n)
    if max(m, n) <= _EXACT_RUNS or (fewer <= _EXACT_RUNS and not ties and total <= _EXACT_POOL):
        own = ranks[:m] if m == fewer else ranks[m:]
        p = _tails(_subset_sums(ranks, fewer)[fewer], own.sum())
    else:
        variance = m * n / 12 * (total + 1 - ties / (total * (total - 1)))
        p = _normal_tails(abs(lead) - 0.5, variance)
    return Outcome(lead, p, 0.5 + lead / (m * n))


def signed_ranks(differences: Array) -> Outcome:
    """Test paired differences. Zeros are left out, as Wilcoxon did."""
    unequal = differences[differences != 0]
    ranks, ties = midranks(np.abs(unequal))
    n, positive = len(ranks), float(ranks[unequal > 0].sum())
    lead = positive - n * (n + 1) / 4
    if n <= _EXACT_TIED_PAIRS or (n == len(differences) <= _EXACT_PAIRS and not ties):
        p = _tails(_subset_sums(ranks, n).sum(axis=0), positive)
    else:
        p = _normal_tails(abs(lead), n * (n + 1) * (2 * n + 1) / 24 - ties / 48)
    return Outcome(lead, p, float(1 + np.sign(differences).mean()) / 2)


def _subset_sums(ranks: Array, largest: int) -> Array:
    """Count the subsets of the ranks, by their size and by twice their sum."""
    doubled = np.rint(2 * np.sort(ranks)).astype(int)
    counts = np.zeros((largest + 1, doubled[len(doubled) - largest :].sum() + 1))
    counts[0, 0] = 1
    for rank in doubled:
        counts[1:, rank:] += counts[:-1, :-rank].copy()
    return counts


def _tails(counts: Array, rank_sum: float) -> float:
    at = round(2 * rank_sum)
    return min(float(2 * min(counts[: at + 1].sum(), counts[at:].sum()) / counts.sum()), 1.0)


def _normal_tails(distance: float, variance: float) -> float:
    return math.erfc(distance / math.sqrt(2 * variance)) if distance > 0 else 1.0


def friedman(mean_ranks: Sequence[float], instances: int, squares: float) -> tuple[float, float]:
    """Return the statistic, corrected for ties, and its p-value.

    `squares` is the sum of all squared ranks.
    """
    k = len(mean_ranks)
    middle = (k + 1) / 2
    spread = squares - instances * k * middle**2
    between = instances**2 * math.fsum((rank - middle) ** 2 for rank in mean_ranks)
    statistic = (k - 1) * between / spread if between else 0.0
    return statistic, _chi_squared_tail(statistic, k - 1)


def _chi_squared_tail(statistic: float, freedom: int) -> float:
    if not statistic:
        return 1.0
    half = statistic / 2
    powers = (freedom / 2 - step for step in range(1, freedom // 2 + 1))
    terms = (math.exp(power * math.log(half) - half - math.lgamma(power + 1)) for power in powers)
    return min(math.fsum(terms) + freedom % 2 * math.erfc(math.sqrt(half)), 1.0)


def nemenyi(difference: float, algorithms: int, instances: int) -> float:
    """Return the p-value of a difference of mean ranks, adjusted for all pairs of algorithms.

    That is the chance of so wide a range among as many standard normal variables.
    """
    if not difference:
        return 1.0
    width = abs(difference) / math.sqrt(algorithms * (algorithms + 1) / (12 * instances))
    below, far_below = _normal_cdf(_GRID), _normal_cdf(_GRID - width)
    density = algorithms * np.exp(-(_GRID**2) / 2) * below ** (algorithms - 1)
    with np.errstate(divide="ignore"):
        any_far = -np.expm1((algorithms - 1) * np.log1p(-far_below / below))
    return min(float(density @ any_far / density.sum()), 1.0)


def critical_difference(algorithms: int, instances: int) -> float:
    """Return the difference of mean ranks at which Nemenyi's test reaches the `LEVEL`."""
    low, high = 0.0, 3.0 * algorithms
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        if nemenyi(middle, algorithms, instances) > LEVEL:
            low = middle
        else:
            high = middle
    return high


def _normal_cdf(values: Array) -> Array:
    return np.array([math.erfc(-value / math.sqrt(2)) / 2 for value in values.tolist()])
