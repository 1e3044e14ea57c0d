"""Finds the law of growth that the runs support best, and how far others would disagree with it.

Each candidate is fitted by least squares on the log scale. Its posterior probability comes from its
likelihood and its price, summed over the unknown variance of the noise. An interval is taken over
all candidates, so it widens where laws that fit alike part ways.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perfkb.influence.growth.levels import Levels
from perfkb.influence.growth.shapes import CONSTANT, Candidate, candidates, finer_than
from perfkb.influence.model.options import Column
from perfkb.influence.model.terms import Term

MIN_SIZES = 3
ALPHA = 0.05
_WIDTH = 3
"""The most shapes in a law, the constant included."""
_ITERATIONS = 6
_SLACK_AT_BOUND = 2
"""The normal hazard at z exceeds z by at least 1 / (|z| + 2), however it is rounded."""
_RIDGE = 1e-13
_LOWEST_SHARE = 1e-3
"""While a fit is being improved, it counts as at least this share of the measurement."""
_VARIANCES = np.exp(np.arange(-32, 4, 0.125))
_MISFIT_SHARE = 0.15
"""The prior chance that sizes scatter about their law by more than their repetitions explain."""
_TERM_PRICE = 1.0
_CONSTANT_FREEDOM = 0.3
"""Most laws have a constant, so it counts as only this share of a coefficient."""
_NEGATIVE_PRICE = 3.0
_LENIENCE = 0.7
"""An interval waives this share of each shape's price, so that it holds for odd laws too."""
_HIDDEN_MISFIT = 0.6
"""Noise can hide a misfit of this share of a size's standard error."""
_EVIDENT = 4
"""In standard errors."""
_FAR = 16
_NEGLIGIBLE = 1e-3
_NEARLY_BEST = 0.03
_PREFERENCE = 0.05
"""A law that is e times as probable may be so much further from the others."""
_RIVALS = 80
"""So many of the most probable laws enter an interval."""
_DRAWS = 4000
_MAX_LOG = 700


class Estimate(NamedTuple):
    prediction: float
    low: float
    high: float


class _Fits(NamedTuple):
    """By candidate. `inverse` times the variance is the covariance of the `coefficients`.

    `squares` is the weighted sum of squared residuals. `surprise` is the rest of the negative log
    posterior, and infinite for a law that is out.
    """

    coefficients: Column
    inverse: Column
    squares: Column
    surprise: Column


class Law:
    """The most probable law, for levels with at least `MIN_SIZES` sizes that are not bounds."""

    def __init__(self, levels: Levels) -> None:
        self._levels = levels
        self._mean_weight = levels.weights[~levels.is_bound].mean()
        coarse = candidates(levels.sizes)
        fits = _fit(coarse, levels)
        finer = _finer(coarse, _log_posterior(coarse, fits, levels).max(axis=1), levels)
        offered = coarse + finer
        fits = _Fits(*map(np.concatenate, zip(fits, _fit(finer, levels), strict=True)))
        log_posterior = _log_posterior(offered, fits, levels)
        probabilities = np.exp(log_posterior - log_posterior.max()).sum(axis=1)
        prices = np.array([candidate.price for candidate in offered])
        log_posterior += (_LENIENCE * prices * _shows_growth(offered, fits, levels))[:, None]
        posterior = np.exp(log_posterior - log_posterior.max())
        best = np.argsort(-posterior.sum(axis=1), kind="stable")[:_RIVALS]
        chosen = _most_central(offered, fits, probabilities, levels)
        best = np.append(chosen, best[best != chosen])
        self.compared = len(offered)
        self._rivals = [offered[number] for number in best]
        self._fits = _Fits(*(each[best] for each in fits))
        self._posterior = posterior[best]

    def terms(self, name: str) -> list[tuple[Term, float]]:
        """With their coefficients, for a size of this name."""
        shapes, coefficients = self._rivals[0].shapes, self._fits.coefficients[0].tolist()
        return [(each.term(name), c) for each, c in zip(shapes, coefficients, strict=False)]

    @property
    def misfit(self) -> float:
        """The typical log ratio of a size's mean to the law, beyond what repetitions explain."""
        chances = self._posterior[0] / self._posterior[0].sum()
        return float(self._misfits(np.exp(chances @ np.log(_VARIANCES))))

    def at(self, size: float) -> Estimate:
        """Of the typical run at this size. NaN if the law has no positive, finite value there."""
        values = _design(self._rivals, np.array([size]))[:, 0]
        with np.errstate(all="ignore"):
            predictions = np.einsum("kp,kp->k", values, self._fits.coefficients)
            slopes = values / predictions[:, None]
            leverages = np.einsum("kp,kpq,kq->k", slopes, self._fits.inverse, slopes)
        if not 0 < predictions[0] < np.inf:
            return Estimate(math.nan, math.nan, math.nan)
        chances = self._posterior * (predictions > 0)[:, None]
        random = np.random.default_rng(0)
        drawn = random.choice(chances.size, _DRAWS, p=chances.ravel() / chances.sum())
        rival, variance = np.divmod(drawn, len(_VARIANCES))
        # What the law misses among the measured sizes may go on adding up beyond them.
        hidden = _HIDDEN_MISFIT * np.sqrt(_VARIANCES[variance] / self._mean_weight)
        drift = np.hypot(self._misfits(_VARIANCES[variance]), hidden) * self._doublings_beyond(size)
        deviations = np.sqrt(np.nan_to_num(leverages[rival]) * _VARIANCES[variance] + drift**2)
        logs = np.log(predictions[rival]) + deviations * random.normal(size=_DRAWS)
        low, high = np.exp(np.quantile(np.minimum(logs, _MAX_LOG), [ALPHA / 2, 1 - ALPHA / 2]))
        prediction = float(predictions[0])
        return Estimate(prediction, min(float(low), prediction), max(float(high), prediction))

    def _misfits(self, variances: Column) -> Column:
        levels = self._levels
        if not levels.freedom:
            return np.zeros_like(variances)
        explained = levels.variance * (1 + 2 * math.sqrt(2 / levels.freedom))
        return np.asarray(np.sqrt(np.maximum(variances - explained, 0) / self._mean_weight))

    def _doublings_beyond(self, size: float) -> float:
        measured = self._levels.sizes[~self._levels.is_bound]
        return math.log2(max(1, size / measured.max(), measured.min() / size))


def _shows_growth(laws: Sequence[Candidate], fits: _Fits, levels: Levels) -> Column:
    """Whether each law's fastest term is evident, and not just too small to be ruled out."""
    numbers = np.arange(len(laws))
    last = np.array([len(law.shapes) - 1 for law in laws])
    variances = fits.squares / np.maximum(np.count_nonzero(~levels.is_bound) - last - 1, 1)
    with np.errstate(all="ignore"):
        squared_errors = fits.inverse[numbers, last, last] * np.maximum(variances, levels.variance)
        return np.asarray(fits.coefficients[numbers, last] ** 2 > _EVIDENT**2 * squared_errors)


def _most_central(
    laws: Sequence[Candidate], fits: _Fits, probabilities: Column, levels: Levels
) -> int:
    """Of the laws that are nearly the most probable, the one nearest to all at a far size."""
    likely = np.flatnonzero(probabilities > _NEGLIGIBLE * probabilities.max())
    far = np.array([_FAR * levels.sizes.max()])
    values = _design([laws[number] for number in likely.tolist()], far)[:, 0]
    with np.errstate(all="ignore"):
        logs = np.log((values * fits.coefficients[likely]).sum(axis=1))
    logs = np.nan_to_num(logs, nan=_MAX_LOG, posinf=_MAX_LOG)
    distances = np.abs(logs[:, None] - logs) @ probabilities[likely] / probabilities.sum()
    costs = distances - _PREFERENCE * np.log(probabilities[likely])
    costs[probabilities[likely] < _NEARLY_BEST * probabilities.max()] = np.inf
    return int(likely[costs.argmin()])


def _finer(coarse: Sequence[Candidate], merits: Column, levels: Levels) -> list[Candidate]:
    """New candidates around the best plain power, and around the best exponential."""
    best = {}
    for number in np.argsort(merits, kind="stable").tolist():
        shapes = [shape for shape in coarse[number].shapes if shape != CONSTANT]
        if len(shapes) == 1 and not shapes[0].logs:
            best[bool(shapes[0].rate)] = shapes[0]
    known = {candidate.shapes for candidate in coarse}
    near = [each for shape in best.values() for each in finer_than(shape, levels.sizes)]
    return [candidate for candidate in near if candidate.shapes not in known]


def _design(laws: Sequence[Candidate], sizes: Column) -> Column:
    """Laws by sizes by shapes, filled up with zeros."""
    values = {shape: shape.at(sizes) for shape in {each for law in laws for each in law.shapes}}
    design = np.zeros((len(laws), len(sizes), _WIDTH))
    for number, law in enumerate(laws):
        for place, shape in enumerate(law.shapes):
            design[number, :, place] = values[shape]
    return design


def _fit(laws: Sequence[Candidate], levels: Levels) -> _Fits:
    """By Gauss-Newton steps. Bounds join after the first, and weigh as much as they press."""
    measured = ~levels.is_bound
    spare = measured.sum() - np.array([len(law.shapes) for law in laws])
    observed = np.exp(levels.logs)
    with np.errstate(all="ignore"):
        design = _design(laws, levels.sizes)
        units = np.abs(design / observed[:, None]).max(axis=1)
        units[units == 0] = 1
        design = np.nan_to_num(design / units[:, None])
        coefficients = np.zeros((len(laws), _WIDTH))
        fitted = np.zeros(design.shape[:2])
        around = np.broadcast_to(observed, fitted.shape)
        residuals = np.zeros(fitted.shape)
        weights = np.tile(levels.weights * measured, (len(laws), 1))
        for _ in range(_ITERATIONS):
            slopes = design / around[:, :, None]
            weighted = slopes.transpose(0, 2, 1) * weights[:, None, :]
            inverse = _inverse(weighted @ slopes)
            wanted = residuals + 1 - fitted / around
            coefficients += (inverse @ weighted @ wanted[:, :, None])[:, :, 0]
            fitted = (design @ coefficients[:, :, None])[:, :, 0]
            around = np.maximum(fitted, _LOWEST_SHARE * observed)
            residuals = levels.logs - np.log(around)
            squares = residuals[:, measured] ** 2 @ levels.weights[measured]
            variance = np.maximum(squares / np.maximum(spare, 1), levels.variance + _VARIANCES[0])
            surprise = _apply_bounds(residuals, weights, np.sqrt(variance), levels)
        inverse /= units[:, :, None] * units[:, None, :]
    surprise += [_price(law, own) for law, own in zip(laws, coefficients.tolist(), strict=True)]
    is_out = (spare < 1) | ~(fitted > 0).all(axis=1) | ~np.isfinite(squares + surprise)
    surprise[is_out] = np.inf
    return _Fits(coefficients / units, inverse, np.where(is_out, 0, squares), surprise)


def _inverse(grams: Column) -> Column:
    """A shape that a law lacks has a row of zeros, and gets none of the coefficient."""
    grams = np.nan_to_num(grams, posinf=0, neginf=0)
    diagonals = np.einsum("kpp->kp", grams)
    ridges = np.where(diagonals > 0, _RIDGE * diagonals, 1)
    return np.linalg.inv(grams + ridges[:, :, None] * np.eye(_WIDTH))


def _apply_bounds(residuals: Column, weights: Column, deviations: Column, levels: Levels) -> Column:
    """Gives bounds the residuals and weights of a Newton step.

    Returns their negative log likelihood.
    """
    if not levels.is_bound.any():
        return np.zeros(len(residuals))
    from scipy.special import log_ndtr  # slow to load

    z = residuals[:, levels.is_bound] / deviations[:, None]
    log_chances = log_ndtr(-z)
    hazard = np.exp(-(z**2) / 2 - log_chances) / math.sqrt(2 * math.pi)
    hazard = np.clip(hazard, np.maximum(z, 0), np.abs(z) + 1)
    slack = np.maximum(hazard - z, 1 / (np.abs(z) + _SLACK_AT_BOUND))
    residuals[:, levels.is_bound] = deviations[:, None] / slack
    weights[:, levels.is_bound] = levels.weights[levels.is_bound] * np.minimum(hazard * slack, 1)
    return np.asarray(-log_chances @ levels.weights[levels.is_bound])


def _price(law: Candidate, coefficients: list[float]) -> float:
    """A law must stay positive as the size grows. Only the lesser of two terms may be negative,
    if it does not grow.
    """
    *slower, fastest = zip(law.shapes, coefficients, strict=False)
    negative = [shape for shape, coefficient in slower if coefficient < 0]
    if fastest[1] <= 0 or any(shape > CONSTANT or len(slower) > 1 for shape in negative):
        return math.inf
    return law.price + _TERM_PRICE * _coefficients_in(law) + _NEGATIVE_PRICE * len(negative)


def _coefficients_in(law: Candidate) -> float:
    return sum(_CONSTANT_FREEDOM if shape == CONSTANT else 1 for shape in law.shapes)


def _log_posterior(laws: Sequence[Candidate], fits: _Fits, levels: Levels) -> Column:
    """By candidate and variance, up to a constant."""
    count = np.count_nonzero(~levels.is_bound)
    likelihood = -(count * np.log(_VARIANCES) + fits.squares[:, None] / _VARIANCES) / 2
    # The less noise there is, the less of a coefficient's range fits: Occam's factor.
    likelihood += np.outer([*map(_coefficients_in, laws)], np.minimum(np.log(_VARIANCES), 0) / 2)
    return np.asarray(likelihood + _log_prior(levels) - fits.surprise[:, None])


def _log_prior(levels: Levels) -> Column:
    """Of each variance: that of the repetitions, or with a misfit any larger one."""
    if not levels.freedom:
        return np.zeros(len(_VARIANCES))
    ratios = max(levels.variance, _VARIANCES[0]) / _VARIANCES
    log_repeated = levels.freedom / 2 * (np.log(ratios) - ratios)
    repeated = np.exp(log_repeated - log_repeated.max())
    larger = np.cumsum(repeated)
    prior = (1 - _MISFIT_SHARE) * repeated / repeated.sum() + _MISFIT_SHARE * larger / larger.sum()
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(prior))
