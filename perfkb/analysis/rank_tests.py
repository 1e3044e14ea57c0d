"""Tests on ranks: Mann-Whitney, Wilcoxon's signed ranks, Friedman and Nemenyi. All are two-sided.

`scipy.stats` has them too, but takes two seconds to load. Small samples get exact p-values, also
with ties. Larger ones get the normal approximation, in the same form as SciPy's.
"""

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array, midranks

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


def mann_whitney(first: Array, second: Array) -> Outcome:
    """Test two independent samples."""
    ranks = midranks(np.concatenate([first, second]))
    m, n, total = len(first), len(second), len(ranks)
    centred = ranks - (total + 1) / 2
    lead = float(centred[:m].sum())
    fewer, has_ties = min(m, n), len(set(ranks.tolist())) < total
    if max(m, n) <= _EXACT_RUNS or (fewer <= _EXACT_RUNS and total <= _EXACT_POOL and not has_ties):
        own = ranks[:m] if m == fewer else ranks[m:]
        p = _exact_tails(tuple(sorted(ranks.tolist())), fewer)[round(2 * own.sum())]
    else:
        variance = m * n * float(centred @ centred) / (total * (total - 1))
        p = _normal_tails(abs(lead) - 0.5, variance)
    return Outcome(lead, p, 0.5 + lead / (m * n))


def signed_ranks(differences: Array) -> list[Outcome]:
    """Test each row of paired differences. Zeros are left out, as Wilcoxon did."""
    pairs, signs = differences.shape[1], np.sign(differences)
    zeros = np.count_nonzero(signs == 0, axis=1)
    ranks = (midranks(np.abs(differences)) - zeros[:, None]).clip(0)
    leads, variances = np.vecdot(signs, ranks) / 2, np.vecdot(ranks, ranks) / 4
    positive = np.vecdot(signs > 0, 2 * ranks).astype(int)
    untied_variance = pairs * (pairs + 1) * (2 * pairs + 1) / 24
    is_exact = pairs - zeros <= _EXACT_TIED_PAIRS
    is_exact |= (pairs <= _EXACT_PAIRS) & (variances == untied_variance)

    p = np.empty(len(differences))
    largest = map(tuple, np.sort(ranks[is_exact])[:, -_EXACT_PAIRS:].tolist())
    p[is_exact] = [
        _exact_tails(own)[at] for own, at in zip(largest, positive[is_exact], strict=True)
    ]
    p[~is_exact] = list(map(_normal_tails, np.abs(leads[~is_exact]), variances[~is_exact]))
    return list(map(Outcome, leads.tolist(), p.tolist(), ((1 + signs.mean(axis=1)) / 2).tolist()))


@lru_cache(1024)
def _exact_tails(ranks: tuple[float, ...], size: int | None = None) -> list[float]:
    """Return the p-values of subsets of the sorted ranks, by twice their sum."""
    doubled = [round(2 * rank) for rank in ranks if rank]
    largest = size or len(doubled)
    by_size = np.zeros((largest + 1, sum(doubled[-largest:]) + 1))
    by_size[0, 0] = 1
    for rank in doubled:
        by_size[1:, rank:] += by_size[:-1, :-rank].copy()
    counts = by_size[size] if size else by_size.sum(axis=0)
    tails = np.minimum(np.cumsum(counts), np.cumsum(counts[::-1])[::-1])
    return list((2 * tails / counts.sum()).clip(max=1).tolist())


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


@lru_cache(4096)
def nemenyi(difference: float, algorithms: int, instances: int) -> float:
    """Return the p-value of a difference of mean ranks, adjusted for all pairs of algorithms.

    That is the chance of so wide a range among as many standard normal variables.
    """
    if not difference:
        return 1.0
    width = abs(difference) / math.sqrt(algorithms * (algorithms + 1) / (12 * instances))
    below, far_below = _normal_cdf(0), _normal_cdf(width)
    density = algorithms * np.exp(-(_GRID**2) / 2) * below ** (algorithms - 1)
    with np.errstate(divide="ignore"):
        any_far = -np.expm1((algorithms - 1) * np.log1p(-far_below / below))
    return min(float(density @ any_far / density.sum()), 1.0)


@cache
def critical_difference(algorithms: int, instances: int) -> float:
    """Return the difference of mean ranks at which Nemenyi's test reaches the `LEVEL`."""
    if instances > 1:
        return critical_difference(algorithms, 1) / math.sqrt(instances)
    low, high = 0.0, 3.0 * algorithms
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        if nemenyi(middle, algorithms, 1) > LEVEL:
            low = middle
        else:
            high = middle
    return high


@lru_cache(2)
def _normal_cdf(mean: float) -> Array:
    """Return the distribution function on the `_GRID`."""
    return np.array([math.erfc((mean - x) / math.sqrt(2)) / 2 for x in _GRID.tolist()])
