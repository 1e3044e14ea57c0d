"""The long formula for a sample that is too large for a Gaussian process, and large enough to do without one."""

import numpy as np
from scipy.special import ndtri

from perfkb.influence.learners import robust
from perfkb.influence.learners.atoms import Atoms
from perfkb.influence.learners.coefficient_intervals import ALPHA
from perfkb.influence.learners.distillation import Sum, spelled_out
from perfkb.influence.learners.sample import Learned, Sample
from perfkb.influence.learners.validation import folds_of
from perfkb.influence.model.options import Column

PRICE = 12
"""A term must gain so many times the mean squared error."""
_DRAWS = 80


def learn(sample: Sample, atoms: Atoms, pilot: Column) -> Learned:
    """`pilot` holds a robust model's predictions. The formula is found without one fold, to test it, and then anew."""
    logarithmic, held = bool((sample.target > 0).all()), folds_of(sample.units) == 0
    target, scale = sample.target, sample.scale / sample.scale.mean()
    if logarithmic:
        target, scale, pilot = (
            np.log(target),
            np.ones(len(target)),
            np.log(np.maximum(pilot, target / 10)),
        )
    centre = np.median(target)
    spread = np.abs(target - centre).mean()
    target, fitted = (target - centre) / spread, (pilot - centre) / spread
    errors = np.full(len(target), np.nan)
    for rows in (np.flatnonzero(~held), np.arange(len(target))):
        weights = robust.weights(fitted, target, scale, robust.WILD)
        total = Sum(atoms, rows, weights[rows])
        while True:
            coefficients = total.solve(target[rows])
            square = np.mean(total.residual(target[rows], coefficients) ** 2)
            if not total.grow(target[rows], coefficients, PRICE * square + 1e-6):
                break
        fitted = sum(
            c * atoms.column(feature)
            for feature, c in zip(total.features, coefficients, strict=True)
        )
        if len(rows) < len(target):
            predicted = (
                np.exp(centre + spread * fitted) if logarithmic else centre + spread * fitted
            )
            errors[held] = (np.abs(predicted - sample.target) * sample.scale)[held]

    # A wild bootstrap, at a level that is shared among all candidates.
    noise = (target - fitted)[:, None] * np.random.default_rng(0).choice(
        [-1, 1], (len(target), _DRAWS)
    )
    coefficients = spread * total.solve(np.column_stack([target, fitted[:, None] + noise]))
    coefficients[0] += centre
    reach = -ndtri(ALPHA / 2 / (len(total.features) * len(atoms.terms)))
    terms, margins = spelled_out(atoms, total.features, coefficients, sample.options, reach)
    return Learned(terms, "log" if logarithmic else "linear", errors, margins)
