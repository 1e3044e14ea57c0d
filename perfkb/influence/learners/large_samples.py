"""The long formula for a sample that is too large for a Gaussian process, and needs none."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from perfkb.influence.learners import robust
from perfkb.influence.learners.atoms import Atoms
from perfkb.influence.learners.coefficient_intervals import ALPHA
from perfkb.influence.learners.distillation import LongSum, spelled_out
from perfkb.influence.learners.sample import Learned, Sample
from perfkb.influence.learners.validation import folds_of
from perfkb.influence.model.options import Column

PRICE = 12
"""A term must gain so many times the mean squared error."""
_MIN_GAIN = 1e-6
_LOWEST_PILOT = 10
"""The pilot may be negative, so it is raised to the measurement divided by this."""
_DRAWS = 80


class _Grown(NamedTuple):
    """A sum, and its prediction for every row of the sample."""

    total: LongSum
    fitted: Column


def learn(sample: Sample, atoms: Atoms, pilot: Column, on_scale: str) -> Learned:
    """The formula is found without one fold, to test it, and then anew from all rows.

    `pilot` holds a robust model's predictions, which show the outliers.
    """
    rows = len(sample.target)
    logarithmic = on_scale == "log"
    if logarithmic:
        target = np.log(sample.target)
        scale = np.ones(rows)
        pilot = np.log(np.maximum(pilot, sample.target / _LOWEST_PILOT))
    else:
        target = sample.target
        scale = sample.scale / sample.scale.mean()
    centre = np.median(target)
    spread = np.abs(target - centre).mean()
    target = (target - centre) / spread

    held_out = folds_of(sample.units) == 0
    fitted = _grow(atoms, target, scale, (pilot - centre) / spread, ~held_out).fitted
    predicted = centre + spread * fitted
    if logarithmic:
        predicted = np.exp(predicted)
    errors = np.where(held_out, np.abs(predicted - sample.target) * sample.scale, np.nan)
    total, fitted = _grow(atoms, target, scale, fitted, np.ones(rows, bool))

    # A wild bootstrap, at a level that is shared among all candidates.
    signs = np.random.default_rng(0).choice([-1, 1], (rows, _DRAWS))
    replicates = fitted[:, None] + (target - fitted)[:, None] * signs
    coefficients = spread * total.solve(np.column_stack([target, replicates]))
    coefficients[0] += centre
    critical = -ndtri(ALPHA / 2 / (len(total.features) * len(atoms.terms)))
    terms, margins = spelled_out(atoms, total.features, coefficients, sample.options, critical)
    return Learned(terms, on_scale, errors, margins)


def _grow(atoms: Atoms, target: Column, scale: Column, pilot: Column, used: Column) -> _Grown:
    """Adds terms while they pay their price on the `used` rows."""
    rows = np.flatnonzero(used)
    weights = robust.weights(pilot, target, scale, robust.LOSS_CAP)
    total = LongSum(atoms, rows, weights[rows])
    while True:
        coefficients = total.solve(target[rows])
        mean_square = np.mean(total.residual(target[rows], coefficients) ** 2)
        if not total.grow(target[rows], coefficients, PRICE * mean_square + _MIN_GAIN):
            break
    fitted = np.zeros(len(target))
    for feature, coefficient in zip(total.features, coefficients, strict=True):
        fitted += coefficient * atoms.column(feature)
    return _Grown(total, fitted)
