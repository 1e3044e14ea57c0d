"""Estimates how much of each value is due to its job's runner, from the job's other benchmarks.

This is factor analysis with Student's t as the noise, fitted by expectation maximisation. The
factors are what moves benchmarks together, such as a runner's processor or its load. A value that
the others do not explain gets little weight, so one slower benchmark does not look like a runner.
"""

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.analysis.noise import ROUNDING

_MAX_FACTORS = 4
_BENCHMARKS_A_FACTOR, _JOBS_A_FACTOR = 3, 15
_ABOVE_CHANCE = 1.3
"""The first factor must exceed the Marchenko-Pastur limit of independent noise by so much."""
_MAX_LEFT = 0.8
"""Runners differ if no more than this share of some benchmark's noise is left without them."""
_FREEDOM = 4
_ROUNDS = 8
_MIN_OWN_SHARE = 1e-3
"""Of a benchmark's variance, at least this is its own."""


def runner_effects(residuals: Array) -> Array:
    """Return the runners' part of the `residuals` (jobs, benchmarks), in which NaN is a gap.

    It is 0 for a benchmark that is no steadier without it.
    """
    jobs, benchmarks = residuals.shape
    is_known = np.isfinite(residuals)
    filled = np.where(is_known, residuals, 0)
    ordered, tail = np.sort(filled, axis=0), max(jobs // 100, 1)
    clipped = filled.clip(ordered[tail], ordered[-1 - tail])
    scales = np.sqrt(np.square(clipped).sum(axis=0) / is_known.sum(axis=0)) + ROUNDING
    count = min(_MAX_FACTORS, benchmarks // _BENCHMARKS_A_FACTOR, jobs // _JOBS_A_FACTOR)
    loadings = _principal_loadings(clipped / scales, max(count, 1))
    by_chance = (1 + np.sqrt(benchmarks / jobs)) ** 2
    if np.square(loadings[:, 0]).sum() < _ABOVE_CHANCE * by_chance:
        return np.zeros(residuals.shape)
    effects: Array = scales * _predictions(filled / scales, is_known, loadings)
    rough, left = _roughness(residuals), _roughness(residuals - effects)
    return np.where((left < rough) & (left < _MAX_LEFT * rough).any(), effects, 0)


def _roughness(values: Array) -> Array:
    return np.asarray(np.nansum(np.abs(np.diff(values, axis=0)), axis=0))


def _principal_loadings(scores: Array, count: int) -> Array:
    """Find the first principal components by subspace iteration, which suits large suites."""
    axes = np.random.default_rng(0).standard_normal((scores.shape[1], count))
    for _ in range(_ROUNDS):
        axes, _ = np.linalg.qr(scores.T @ (scores @ axes))
    loadings: Array = axes * (scores @ axes).std(axis=0)
    return loadings


def _predictions(scores: Array, is_known: Array, loadings: Array) -> Array:
    """Predict each score from the others of its row."""
    count = loadings.shape[1]
    square, prior = (-1, count, count), np.eye(count)
    own_variances = np.maximum(1 - np.square(loadings).sum(axis=1), 0.1)
    weights = is_known.astype(float)
    for _ in range(_ROUNDS):
        precisions = weights / own_variances
        products = _outer_products(loadings)
        covariances = np.linalg.inv((precisions @ products).reshape(square) + prior)
        factors = np.einsum("nij,nj->ni", covariances, (precisions * scores) @ loadings)
        covariances = covariances.reshape(len(scores), -1)
        variances = covariances @ products.T
        errors = scores - factors @ loadings.T

        squares = np.square(errors) + variances
        weights = is_known * (_FREEDOM + 1) / (_FREEDOM + squares / own_variances)
        moments = (weights.T @ (_outer_products(factors) + covariances)).reshape(square)
        targets = (weights * scores).T @ factors
        loadings = np.linalg.solve(moments + prior, targets[..., None])[..., 0]
        own_variances = (weights * squares).sum(axis=0) / is_known.sum(axis=0)
        own_variances = own_variances.clip(_MIN_OWN_SHARE)
    leverages = precisions * variances
    predictions: Array = scores - errors / (1 - leverages)
    return predictions


def _outer_products(rows: Array) -> Array:
    """Return each row's outer product with itself, flattened."""
    products: Array = (rows[:, :, None] * rows[:, None, :]).reshape(len(rows), -1)
    return products
