"""Searches for the closed form that the runs at all sizes support best.

Each form is fitted by least squares on the log scale. Its posterior probability comes from its
likelihood and its price, summed over the unknown variance of the noise.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perfkb.influence.arrays import MAX_LOG, Column
from perfkb.influence.growth.forms import (
    Form,
    finer_forms,
    first_forms,
    neighbouring_forms,
    saturating_forms,
)
from perfkb.influence.growth.laws import CONSTANT, Law, values_of
from perfkb.influence.growth.levels import Levels

MIN_SIZES = 3
_WIDTH = 3
"""The most products in a law, the constant included."""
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
_FAR = 16
_NEGLIGIBLE = 1e-3
_NEARLY_BEST = 0.03
_PREFERENCE = 0.05
"""A law that is e times as probable may be so much further from the others."""
_ROUNDS = 3
"""With two parameters, the search moves on to the best form's neighbours so many times."""


class _Fits(NamedTuple):
    """By form: the weighted sum of squared residuals, and the rest of the negative log posterior.

    That `surprise` is infinite for a form that is out.
    """

    coefficients: Column
    squares: Column
    surprise: Column


class _Scored(NamedTuple):
    log_posterior: float
    coefficients: Column


def closed_form(levels: Levels) -> tuple[Law, int]:
    """Return the most probable law, and the number of forms that were compared.

    The levels need solved runs at `MIN_SIZES` values of each parameter.
    """
    scored: dict[Form, _Scored] = {}

    def ranked_with(forms: list[Form], target: Levels = levels) -> list[Form]:
        if new := [form for form in forms if form not in scored]:
            fits = _fit(new, target)
            posteriors = _log_posterior(new, fits, target)
            scored.update(zip(new, map(_Scored, posteriors, fits.coefficients), strict=True))
        return sorted(scored, key=lambda form: -scored[form].log_posterior)

    ranked = ranked_with(first_forms(levels.sizes))
    if levels.sizes.shape[1] > 1:
        for _ in range(_ROUNDS):
            ranked = ranked_with(neighbouring_forms(ranked[0], levels.sizes))
    else:
        ranked = ranked_with(finer_forms(ranked, levels.sizes))
        if not levels.is_bound.any():
            ranked = ranked_with(saturating_forms(), levels._replace(logs=-levels.logs))
    lowest = scored[ranked[0]].log_posterior + math.log(_NEGLIGIBLE)
    likely = [form for form in ranked if scored[form].log_posterior > lowest]
    laws = [_law(form, scored[form].coefficients) for form in likely]
    chances = np.exp([scored[form].log_posterior - lowest for form in likely])
    return _most_central(laws, chances / chances.sum(), levels), len(scored)


def _law(form: Form, coefficients: Column) -> Law:
    return Law(dict(zip(form.products, coefficients.tolist(), strict=False)), form.is_reciprocal)


def _most_central(laws: list[Law], chances: Column, levels: Levels) -> Law:
    """Find, among the most probable laws, the one that is nearest to all at a far size."""
    far = _FAR * levels.sizes.max(axis=0, keepdims=True)
    logs = np.concatenate([law.log_at(far) for law in laws])
    logs = np.nan_to_num(logs, nan=MAX_LOG, posinf=MAX_LOG, neginf=-MAX_LOG)
    costs = np.abs(logs[:, None] - logs) @ chances - _PREFERENCE * np.log(chances)
    costs[chances < _NEARLY_BEST * chances.max()] = np.inf
    return laws[int(costs.argmin())]


def _design(forms: Sequence[Form], sizes: Column) -> Column:
    """Return the values of the products, by form, size and product, filled up with zeros."""
    products = list(dict.fromkeys(shapes for form in forms for shapes in form.products))
    numbers = {shapes: number for number, shapes in enumerate(products, 1)}
    values = np.array([np.zeros(len(sizes)), *(values_of(shapes, sizes) for shapes in products)])
    places = [[*map(numbers.get, form.products), *[0] * _WIDTH][:_WIDTH] for form in forms]
    return np.asarray(values[np.array(places)].transpose(0, 2, 1))


def _fit(forms: Sequence[Form], levels: Levels) -> _Fits:
    """Fit by Gauss-Newton steps. Bounds join after the first, and weigh as much as they press."""
    measured = ~levels.is_bound
    spare = measured.sum() - np.array([len(form.products) for form in forms])
    observed = np.exp(levels.logs)
    with np.errstate(all="ignore"):
        design = _design(forms, levels.sizes)
        units = np.abs(design / observed[:, None]).max(axis=1)
        units[units == 0] = 1
        design = np.nan_to_num(design / units[:, None])
        coefficients = np.zeros((len(forms), _WIDTH))
        fitted = np.zeros(design.shape[:2])
        around = np.broadcast_to(observed, fitted.shape)
        residuals = np.zeros(fitted.shape)
        weights = np.tile(levels.weights * measured, (len(forms), 1))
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
    surprise += [_price(form, own) for form, own in zip(forms, coefficients.tolist(), strict=True)]
    is_out = (spare < 1) | ~(fitted > 0).all(axis=1) | ~np.isfinite(squares + surprise)
    surprise[is_out] = np.inf
    return _Fits(coefficients / units, np.where(is_out, 0, squares), surprise)


def _inverse(grams: Column) -> Column:
    """A shape that a law lacks has a row of zeros, and gets none of the coefficient."""
    grams = np.nan_to_num(grams, posinf=0, neginf=0)
    diagonals = np.einsum("kpp->kp", grams)
    ridges = np.where(diagonals > 0, _RIDGE * diagonals, 1)
    return np.linalg.inv(grams + ridges[:, :, None] * np.eye(_WIDTH))


def _apply_bounds(residuals: Column, weights: Column, deviations: Column, levels: Levels) -> Column:
    """Give bounds the residuals and weights of a Newton step.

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


def _price(form: Form, coefficients: list[float]) -> float:
    """A law must stay positive as the size grows. Only the lesser of two terms may be negative,
    if it does not grow.
    """
    *slower, fastest = zip(form.products, coefficients, strict=False)
    negative = [max(shapes) for shapes, coefficient in slower if coefficient < 0]
    if fastest[1] <= 0 or any(shape > CONSTANT or len(slower) > 1 for shape in negative):
        return math.inf
    return form.price + _TERM_PRICE * _coefficients_in(form) + _NEGATIVE_PRICE * len(negative)


def _coefficients_in(form: Form) -> float:
    return sum(_CONSTANT_FREEDOM if set(shapes) == {CONSTANT} else 1 for shapes in form.products)


def _log_posterior(forms: Sequence[Form], fits: _Fits, levels: Levels) -> Column:
    """Return each form's log posterior, summed over the variances, up to a constant."""
    count = np.count_nonzero(~levels.is_bound)
    likelihood = -(count * np.log(_VARIANCES) + fits.squares[:, None] / _VARIANCES) / 2
    # The less noise there is, the less of a coefficient's range fits: Occam's factor.
    likelihood += np.outer([*map(_coefficients_in, forms)], np.minimum(np.log(_VARIANCES), 0) / 2)
    joint = likelihood + _log_prior(levels)
    highest = joint.max(axis=1)
    rest = np.log(np.exp(joint - highest[:, None]).sum(axis=1))
    return np.asarray(highest + rest - fits.surprise)


def _log_prior(levels: Levels) -> Column:
    """Return the prior of each variance: that of the repetitions, or with a misfit a larger one."""
    if not levels.freedom:
        return np.zeros(len(_VARIANCES))
    ratios = max(levels.variance, _VARIANCES[0]) / _VARIANCES
    log_repeated = levels.freedom / 2 * (np.log(ratios) - ratios)
    repeated = np.exp(log_repeated - log_repeated.max())
    larger = np.cumsum(repeated)
    prior = (1 - _MISFIT_SHARE) * repeated / repeated.sum() + _MISFIT_SHARE * larger / larger.sum()
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(prior))
