"""Tests proposed cuts of a series against noise that lingers or drifts.

The noise is taken to be autoregressive plus a random walk, and the series may have a slope. In the
cosine basis such noise is nearly independent, so each model of it only gives the frequencies other
weights in a least-squares fit. The model and the cuts with the best penalised likelihood win.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array

_PENALTY = 3.0
_MIN_PENALTY = 13.0
"""A step must gain `_PENALTY` times log(length) in deviance, and in a short series this much."""
_MODELS = tuple(product((0.0, 0.2, 0.4, 0.6, 0.8), (0.0, 0.003, 0.02, 0.1)))
"""The noise's autocorrelation, and the random walk's variance per value as a share of its own."""
_MEMORY_ODDS = 0.35
_DRIFT_ODDS = 0.15
"""Of each such model against plain noise, before any series is seen."""
_PRIOR_SERIES = 2
"""Those odds weigh as much as so many series."""
_MIN_PROBABILITY = 0.5
_POOLING_ROUNDS = 30
_ROUNDING = 1e-18


class Fits(NamedTuple):
    """The best fit under each model. Its terms are the cuts, and last the slope."""

    deviances: Array
    kept: Array
    changes: Array
    errors: Array


class Fit(NamedTuple):
    """`terms` are the positions of the cuts that hold, among those proposed."""

    terms: Array
    changes: Array
    errors: Array
    probabilities: Array
    slope: float
    memory: float


def best_fits(series: Sequence[Array], cuts: Sequence[list[int]]) -> list[Fit]:
    """Series from one machine have the same kind of noise, so the odds of the models are pooled."""
    every = list(map(_fits, series, cuts))
    deviances = np.array([fits.deviances for fits in every])
    likelihoods = np.exp((deviances.min(axis=1, keepdims=True) - deviances) / 2)
    odds = [(_MEMORY_ODDS if m else 1) * (_DRIFT_ODDS if drift else 1) for m, drift in _MODELS]
    shares = prior = np.array(odds) / sum(odds)
    for _ in range(_POOLING_ROUNDS):
        chances = likelihoods * shares
        chances /= chances.sum(axis=1, keepdims=True)
        shares = (chances.sum(axis=0) + _PRIOR_SERIES * prior) / (len(every) + _PRIOR_SERIES)

    best = chances.argmax(axis=1)
    steps = sum(fits.kept[model, :-1].sum() for fits, model in zip(every, best, strict=True))
    # Among many series, one looks like a step by chance. So a step counts less where few have one.
    step_odds = min(1, (steps + 1) / len(every))
    found = []
    for fits, own, model, values in zip(every, chances, best, series, strict=True):
        probabilities = own @ _probabilities(fits, len(values), step_odds)
        terms = np.flatnonzero(fits.kept[model, :-1] & (probabilities[:-1] > _MIN_PROBABILITY))
        changes, errors = fits.changes[model], fits.errors[model]
        slope = float(changes[-1]) if fits.kept[model, -1] else 0.0
        memory, _ = _MODELS[model]
        found.append(Fit(terms, changes[terms], errors[terms], probabilities[terms], slope, memory))
    return found


def _probabilities(fits: Fits, size: int, odds: float) -> Array:
    """Return each term's probability under each model. A gain of the penalty leaves the `odds`."""
    freedom = np.maximum(size - 1 - fits.kept.sum(axis=1, keepdims=True), 1)
    gains = (size - 1) * np.log1p(np.square(fits.changes / (fits.errors + _ROUNDING)) / freedom)
    probabilities: Array = fits.kept * odds / (odds + np.exp((_penalty(size) - gains) / 2))
    return probabilities


def _penalty(size: int) -> float:
    return max(_PENALTY * math.log(size), _MIN_PENALTY)


def _fits(values: Array, cuts: list[int]) -> Fits:
    """Each model drops its weakest term until none is left, and keeps the best fit on the way."""
    size = len(values)
    weights, spreads = _noise_models(size)
    spectrum = _cosine_transform(values - values.mean())
    shapes = np.vstack([_step_spectra(size, cuts), _slope_spectrum(size)])
    covariances = np.linalg.inv((shapes * weights[:, None, :]) @ shapes.T)
    changes = np.einsum("mij,mj->mi", covariances, (weights * spectrum) @ shapes.T)
    squares = (weights * np.square(spectrum - changes @ shapes)).sum(axis=1) + _ROUNDING

    penalty = _penalty(size)
    models = np.arange(len(_MODELS))
    kept = np.ones(changes.shape, bool)
    best = Fits(np.full(len(models), np.inf), kept.copy(), changes.copy(), changes.copy())
    for count in range(len(shapes), -1, -1):
        variances = np.where(kept, np.einsum("mii->mi", covariances), 1)
        deviances = (size - 1) * np.log(squares) + spreads + count * penalty
        errors = np.sqrt(squares[:, None] / max(size - 1 - count, 1) * variances.clip(0))
        is_better = deviances < best.deviances
        for held, new in zip(best, (deviances, kept, changes, errors), strict=True):
            held[is_better] = new[is_better]
        if count:
            losses = np.where(kept, np.square(changes) / variances, np.inf)
            weakest = losses.argmin(axis=1)
            shares = covariances[models, weakest] / variances[models, weakest, None]
            squares = squares + losses[models, weakest]
            changes = changes - shares * changes[models, weakest, None]
            covariances = covariances - shares[:, :, None] * covariances[models, weakest, None, :]
            kept[models, weakest] = False
    return best


@lru_cache(8)
def _noise_models(size: int) -> tuple[Array, Array]:
    """Return for each model the weight of each frequency but 0, and the log of its determinant."""
    cosines = np.cos(np.pi * np.arange(1, size) / size)
    variances = np.array(
        [
            (1 - memory**2) / (1 - 2 * memory * cosines + memory**2) + drift / (2 - 2 * cosines)
            for memory, drift in _MODELS
        ]
    )
    return 1 / variances, np.log(variances).sum(axis=1)


@lru_cache(8)
def _slope_spectrum(size: int) -> Array:
    return _cosine_transform(np.arange(size) - (size - 1) / 2)


def _cosine_transform(values: Array) -> Array:
    """Return the orthonormal DCT-II without its constant."""
    size = len(values)
    turned = np.fft.rfft(values, 2 * size)[1:size] * np.exp(
        -0.5j * np.pi * np.arange(1, size) / size
    )
    spectrum: Array = turned.real * math.sqrt(2 / size)
    return spectrum


def _step_spectra(size: int, cuts: list[int]) -> Array:
    """Return the cosine transform of each series that is 0 before a cut and 1 from there on."""
    angles = np.pi * np.arange(1, size) / size
    spectra: Array = (
        -np.sin(np.outer(cuts, angles)) / (2 * np.sin(angles / 2)) * math.sqrt(2 / size)
    )
    return spectra
