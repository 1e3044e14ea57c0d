"""Formulas that copy a blend of predictors, as closely as its own error makes worthwhile."""

import logging

import numpy as np

from perfkb.expressions.student import critical_value
from perfkb.influence.arrays import ALPHA, Column
from perfkb.influence.learners import robust, short_sums
from perfkb.influence.learners.distillation import distil, scatter, spelled_out
from perfkb.influence.learners.ensemble import Blend
from perfkb.influence.learners.factors import Factors, piecewise
from perfkb.influence.learners.sample import LOWEST_SHARE, Fit, Sample, Task
from perfkb.influence.learners.validation import without_rounding
from perfkb.influence.model.canonical import canonical
from perfkb.influence.model.terms import Term

SHORT_POINTS = 1500
LONG_POINTS = 10_000
"""A short and a long formula are fitted at so many points, of which the last tenth tests them."""
_SEARCHED = 800
"""The search for a short formula sees so many points."""
_BLUR = 1.0
"""Those points get noise of so many typical errors, which hides the terms that matter little."""
_LEAST_BLUR = 0.01
"""Terms below this share of the measurements' spread would only clutter the formula."""
_TOLERANCE = 0.07
"""How far a long formula may be from the blend, as a share of the blend's own error."""
_FLATTERY = 1.1
"""A blend is weighted on the rows that test it, which hides about a tenth of its error."""
_PROGRESS = logging.getLogger("perfkb.progress")


def short_copies(blend: Blend, task: Task) -> list[Fit]:
    """Return a formula of at most `MAX_TERMS` terms for each scale."""
    return [_short_copy(blend, task, scale) for scale in task.scales]


def _short_copy(blend: Blend, task: Task, scale: str) -> Fit:
    sample, random = task.sample, np.random.default_rng(0)
    functions, weights = _on_scale(blend.functions, sample, scale)
    fitted, checks = _split(blend, sample)
    blur = max(_BLUR * blend.typical_error(sample), _LEAST_BLUR * sample.log_target.std())
    noisy = blend.functions[:, :1] + blur * random.normal(size=(len(functions), 1))
    target = _on_scale(noisy, sample, scale)[0][:, 0]
    points = blend.points._replace(target=target, is_logarithm=scale == "log")
    searched = points.take(np.sort(random.permutation(fitted)[:_SEARCHED]))
    regression = short_sums.search(searched, task.knowledge, is_brief=True)
    terms = list(canonical(regression.terms, sample.options))

    design = points.design(terms) * weights[:, None]
    targets = functions * weights[:, None]
    coefficients = robust.least_squares(design[fitted], targets[fitted].T)
    estimates = coefficients[0]
    # The search picked the luckiest of its candidates, so the level is shared among them all.
    critical = critical_value(len(coefficients) - 1, ALPHA / regression.candidates)
    margins = critical * scatter(coefficients)
    gaps = design[checks] @ estimates - targets[checks, 0]
    found = without_rounding(dict(zip(terms, estimates.tolist(), strict=True)), points)
    by_term = dict(zip(terms, margins.tolist(), strict=True))
    return _tested(found, by_term, scale, gaps, blend, sample)


def long_copy(blend: Blend, task: Task) -> Fit:
    """Return a formula with as many terms as it takes, as a product where it can be one."""
    _PROGRESS.debug("Fitting the formula")
    sample, scale = task.sample, task.scales[-1]
    factors = Factors(blend.points, piecewise(blend.points, [*task.knowledge, *blend.corners]))
    functions, weights = _on_scale(blend.functions, sample, scale)
    # The sum is fitted in single precision, so its target and its weights must be about 1.
    spread, size = sample.log_target.std(), np.median(weights)
    centre = np.median(functions[:, 0])
    functions, weights = (functions - centre) * size / spread, weights / size
    fitted, checks = _split(blend, sample)
    fitted = _distinct_points(factors.values[:, fitted])
    tolerance = _TOLERANCE * blend.typical_error(sample) / spread
    total, gaps = distil(factors, functions[:, 0], weights, fitted, checks, tolerance)

    coefficients = total.solve(functions[fitted]) * spread / size
    coefficients[0] += centre
    critical = critical_value(functions.shape[1] - 1, ALPHA)
    terms, margins = spelled_out(factors, total.features, coefficients, sample.options, critical)
    return _tested(terms, margins, scale, spread * gaps, blend, sample)


def _on_scale(functions: Column, sample: Sample, scale: str) -> tuple[Column, Column]:
    """Return the functions on a formula's scale, and weights that make its errors relative."""
    if scale == "log" or not sample.is_relative:
        return functions, np.ones(len(functions))
    values = np.sign(sample.target[0]) * np.exp(functions)
    return values, 1 / np.abs(values[:, 0])


def _split(blend: Blend, sample: Sample) -> list[Column]:
    """Return the numbers of the points to fit a copy at, and of those to test it at."""
    count = len(blend.functions)
    return np.split(np.arange(count), [max(count - count // 10, len(sample.target))])


def _tested(
    terms: dict[Term, float],
    margins: dict[Term, float],
    scale: str,
    gaps: Column,
    blend: Blend,
    sample: Sample,
) -> Fit:
    """Return the copy with its errors, which are the blend's plus its own `gaps` from the blend."""
    if scale == "linear" and sample.is_relative:
        sign = np.sign(sample.target[0])
        gaps = np.log(np.maximum(1 + sign * gaps, LOWEST_SHARE))
    gaps = np.resize(gaps, len(sample.target))
    between = {
        name: float(np.nanmean(sample.errors(predicted + gaps)))
        for name, predicted in blend.between.items()
    }
    residuals = _FLATTERY * (blend.held_out - sample.log_target) + gaps
    return Fit(terms, scale, sample.log_target + residuals, margins, between)


def _distinct_points(values: Column) -> Column:
    """Return the first of each kind of point, from factors by points."""
    fingerprints = values.T @ np.random.default_rng(0).normal(size=len(values))
    _, firsts = np.unique(fingerprints, return_index=True)
    return np.sort(firsts)
