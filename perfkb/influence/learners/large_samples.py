"""The long formula for a sample that is too large for a Gaussian process, and needs none."""

import numpy as np
from scipy.special import ndtri

from perfkb.influence.arrays import ALPHA, Column
from perfkb.influence.learners import robust
from perfkb.influence.learners.distillation import LongSum, spelled_out
from perfkb.influence.learners.factors import Factors, piecewise
from perfkb.influence.learners.sample import Fit, Task
from perfkb.influence.learners.validation import folds_of

PRICE = 12
"""A term must gain so many times the mean squared error."""
_MIN_GAIN = 1e-6
_DRAWS = 80


def long_sum(short: Fit, task: Task) -> Fit:
    """Find the formula without one fold, to test it, and then anew from all rows.

    The `short` formula shows which rows are outliers.
    """
    sample, on_scale = task.sample, task.scales[-1]
    factors = Factors(sample, piecewise(sample, task.knowledge))
    rows = len(sample.target)
    target, pilot = sample.target, short.predicted(sample)
    scale = sample.scale / sample.scale.mean()
    if on_scale == "log":
        target, pilot = sample.log_target, sample.log_target - sample.log_residuals(pilot)
        scale = np.ones(rows)
    centre = np.median(target)
    spread = np.abs(target - centre).mean()
    target = (target - centre) / spread

    held_out = folds_of(sample.units) == 0
    _, fitted = _grow(factors, target, scale, (pilot - centre) / spread, ~held_out)
    predicted = centre + spread * fitted
    if on_scale == "linear":
        predicted = sample.log_target - sample.log_residuals(predicted)
    total, fitted = _grow(factors, target, scale, fitted, np.ones(rows, bool))

    # A wild bootstrap, at a level that is shared among all candidates.
    signs = np.random.default_rng(0).choice([-1, 1], (rows, _DRAWS))
    replicates = fitted[:, None] + (target - fitted)[:, None] * signs
    coefficients = spread * total.solve(np.column_stack([target, replicates]))
    coefficients[0] += centre
    critical = -ndtri(ALPHA / 2 / (len(total.features) * len(factors.terms)))
    terms, margins = spelled_out(factors, total.features, coefficients, sample.options, critical)
    predicted = np.where(held_out, predicted, np.nan)
    return Fit(terms, on_scale, predicted, margins, short.errors_between)


def _grow(
    factors: Factors, target: Column, scale: Column, pilot: Column, used: Column
) -> tuple[LongSum, Column]:
    """Add terms while they pay on the `used` rows. Return the sum, and its value in every row."""
    rows = np.flatnonzero(used)
    weights = robust.weights(pilot, target, scale, robust.LOSS_CAP)
    total = LongSum(factors, rows, weights[rows])
    while True:
        coefficients = total.solve(target[rows])
        mean_square = np.mean(total.residual(target[rows], coefficients) ** 2)
        if not total.grow(target[rows], coefficients, PRICE * mean_square + _MIN_GAIN):
            break
    fitted = np.zeros(len(target))
    for feature, coefficient in zip(total.features, coefficients, strict=True):
        fitted += coefficient * factors.column(feature)
    return total, fitted
