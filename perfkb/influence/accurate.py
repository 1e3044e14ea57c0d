"""The `accurate` learner: a few Gaussian processes predict around the sample, and a formula copies their mean.

Each process is tuned without one fifth of the rows and then given all rows. What it predicts for a row of that fifth,
from the other rows, has in no way seen that row: the error on unseen data comes at no further cost.
"""

import logging
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from perfkb.influence import compact, process
from perfkb.influence.atoms import Atoms, piecewise
from perfkb.influence.canonical import Algebra, rounded
from perfkb.influence.coordinates import Coordinates, coordinates
from perfkb.influence.distillation import distil
from perfkb.influence.options import Column
from perfkb.influence.robust import WILD, usual_error
from perfkb.influence.sample import Learned, Sample
from perfkb.influence.surroundings import surroundings
from perfkb.influence.terms import Term
from perfkb.influence.validation import FOLDS, folds_of, validated

MIN_ROWS = 10
FEW_ROWS = 400
"""On more rows, three processes agree so well that two more are not worth their time."""
MAX_TUNED, MAX_GIVEN = 800, 3000
"""The most rows that one process is tuned on, and is given. Beyond that, each takes its own random choice."""
POINTS, CHECKS = 9000, 1000
TOLERANCE = 0.2
"""How far the formula may be from the processes, as a share of their own error. Errors add in squares."""
PLAINLY = 1.5
"""The compact model is returned if its errors are smaller by so many standard errors."""
_PROGRESS = logging.getLogger("perfkb.progress")
_DRAWS = 16
_T = 2.0
"""The 97.5% point of Student's distribution, for a deviation that is estimated from 50 to 80 draws."""


def learn(sample: Sample, knowledge: Sequence[Term]) -> Learned:
    short = validated(compact.learn, sample, knowledge)
    exact = np.nanmax(short.errors) <= 1e-9 * np.abs(sample.target * sample.scale).max()
    if exact or len(sample.target) < MIN_ROWS or not len(Atoms(sample, piecewise(sample, ())).terms):
        return short
    long = _long(sample, knowledge)
    errors = np.array([long.errors, short.errors])
    errors = errors[:, ~np.isnan(errors).any(axis=0)]
    gains = np.subtract(*np.minimum(errors, WILD * usual_error(errors)))
    return short if gains.mean() > PLAINLY * gains.std() / np.sqrt(len(gains)) else long


def _long(sample: Sample, knowledge: Sequence[Term]) -> Learned:
    rows, random = len(sample.target), np.random.default_rng(0)
    columns = surroundings(sample, max(POINTS - rows, POINTS // 2) + CHECKS, random)
    space = coordinates(sample.options, columns, rows, knowledge)
    usable = np.isfinite(space.values).all(axis=1)  # domain knowledge may have no value at a new point
    columns = {name: column[usable] for name, column in columns.items()}
    space = space._replace(values=space.values[usable])

    warped = np.log(np.abs(sample.target)) if sample.is_relative else sample.target
    centre, spread = warped.mean(), warped.std()
    functions, tested, unseen = _committee(space, (warped - centre) / spread, sample.units, random)
    missed = unseen - (warped[tested] - centre) / spread
    scale, weights = "log" if (sample.target > 0).all() else "linear", np.ones(len(functions))
    if sample.is_relative and scale == "linear":  # a sum of negative measurements, fitted to relative errors
        functions = -np.exp(spread * functions) / spread
        weights, centre, spread = -1 / spread / functions[:, 0], 0, spread * np.exp(centre)

    _PROGRESS.debug("Fitting the formula")
    points = Sample(sample.options, columns, functions[:, 0])
    atoms = Atoms(points, piecewise(points, knowledge))
    sizes = np.abs(atoms.values).max(axis=1)
    atoms.values /= sizes[:, None]
    checks = np.arange(len(functions))[-min(CHECKS, len(functions) - rows) :]
    fitted = np.sort(np.unique(atoms.values[:, : checks[0]].T @ random.normal(size=len(sizes)), return_index=True)[1])
    total, gaps = distil(atoms, functions[:, 0], weights, fitted, checks, TOLERANCE * usual_error(np.abs(missed)))

    coefficients = spread * total.solve(functions[fitted])
    coefficients[0] += centre
    algebra, terms = Algebra(sample.options), defaultdict[Term, Column](lambda: np.zeros(functions.shape[1]))
    for feature, values in zip(total.features, coefficients, strict=True):
        for term, share in rounded(algebra.expand(atoms.term(feature))).items():
            terms[term] += share * values / sizes[list(feature)].prod()
    # The formula's own distance from the processes is part of its error.
    predicted = warped[tested] + warped.std() * (missed + random.choice(gaps, len(missed)))
    if sample.is_relative:
        predicted = np.sign(sample.target[0]) * np.exp(predicted)
    margins = {term: _T * float(np.sqrt(np.mean((each[1:] - each[0]) ** 2))) for term, each in terms.items()}
    errors = np.full(rows, np.nan)
    errors[tested] = np.abs(predicted - sample.target[tested]) * sample.scale[tested]
    return Learned({term: float(each[0]) for term, each in terms.items()}, scale, errors, margins)


def _committee(
    space: Coordinates, target: Column, units: Column, random: np.random.Generator
) -> tuple[Column, Column, Column]:
    """At each point the mean and then draws from the posteriors; the rows that were tested; and their predictions."""
    folds, functions, tested, unseen = folds_of(units), [], [], []
    for fold in range(FOLDS if len(target) <= FEW_ROWS else 3):
        _PROGRESS.debug("Tuning Gaussian process %d", fold + 1)
        given = random.permutation(len(target))[:MAX_GIVEN]
        held = folds[given] == fold
        settings = process.tune(space, given[~held][:MAX_TUNED], target, random)
        known = settings, space.values[given], target[given]
        posterior = process.Posterior(*known, process.doubts(*known))
        functions.append(posterior.at(space.values, _DRAWS, random))
        tested.append(given[held])
        unseen.append(posterior.left_out(units[given])[held])
    mean = np.mean([each[:, 0] for each in functions], axis=0)
    return np.column_stack([mean, *(each[:, 1:] for each in functions)]), np.concatenate(tested), np.concatenate(unseen)
