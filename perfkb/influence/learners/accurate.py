"""The `accurate` learner: a few Gaussian processes predict around the sample, and a formula copies their mean.

Each process is tuned without one fifth of the rows and then given all rows. What it predicts for a row of that fifth,
from the other rows, has in no way seen that row: the error on unseen data comes at no further cost.
"""

import logging
from collections.abc import Sequence

import numpy as np

from perfkb.influence.learners import compact, gaussian_process, large_samples
from perfkb.influence.learners.atoms import Atoms, piecewise
from perfkb.influence.learners.coordinates import Coordinates, coordinates
from perfkb.influence.learners.distillation import distil, spelled_out
from perfkb.influence.learners.robust import WILD, usual_error
from perfkb.influence.learners.sample import Learned, Sample
from perfkb.influence.learners.surroundings import surroundings
from perfkb.influence.learners.validation import FOLDS, folds_of, predicted_by
from perfkb.influence.model.options import Column
from perfkb.influence.model.terms import Term

MIN_ROWS = 10
FEW_ROWS = 400
"""On more rows, three processes agree so well that two more are not worth their time."""
MAX_ROWS = 3000
MAX_TUNED = 800
"""Of more rows, each process is tuned on its own random choice."""
POINTS, CHECKS = 9000, 1000
TOLERANCE = 0.07
"""How far the formula may be from the processes, as a share of their own error."""
PLAINLY = 1.5
"""The compact model is returned if its errors are smaller by so many standard errors."""
_PROGRESS = logging.getLogger("perfkb.progress")
_DRAWS = 16
_T = 2.0
"""The 97.5% point of Student's distribution, for a deviation that is estimated from 50 to 80 draws."""


def learn(sample: Sample, knowledge: Sequence[Term]) -> Learned:
    short = compact.learn(sample, knowledge)
    exact = np.nanmax(short.errors) <= 1e-9 * np.abs(sample.target * sample.scale).max()
    atoms = Atoms(sample, piecewise(sample, knowledge))
    if exact or len(sample.target) < MIN_ROWS or not atoms.terms:
        return short
    if len(sample.target) > MAX_ROWS:
        long = large_samples.learn(sample, atoms, predicted_by(short.terms.items(), sample))
    else:
        long = _long(sample, knowledge)
    errors = np.array([long.errors, short.errors])
    errors = errors[:, ~np.isnan(errors).any(axis=0)]
    gains = np.subtract(*np.minimum(errors, WILD * usual_error(errors)))
    return short if gains.mean() > PLAINLY * gains.std() / np.sqrt(len(gains)) else long


def _long(sample: Sample, knowledge: Sequence[Term]) -> Learned:
    rows, random = len(sample.target), np.random.default_rng(0)
    columns = surroundings(sample, POINTS - rows + CHECKS, random)
    space = coordinates(sample.options, columns, rows, knowledge)
    usable = np.isfinite(space.values).all(
        axis=1
    )  # domain knowledge may have no value at a new point
    columns = {name: column[usable] for name, column in columns.items()}
    space = space._replace(values=space.values[usable])

    warped = np.log(np.abs(sample.target)) if sample.is_relative else sample.target
    centre, spread = warped.mean(), warped.std()
    functions, unseen = _committee(space, (warped - centre) / spread, sample.units, random)
    tested = ~np.isnan(unseen)
    missed = (unseen - (warped - centre) / spread)[tested]
    scale, weights = "log" if (sample.target > 0).all() else "linear", np.ones(len(functions))
    if (
        sample.is_relative and scale == "linear"
    ):  # a sum of negative measurements, fitted to relative errors
        functions = -np.exp(spread * functions) / spread
        weights, centre, spread = -1 / spread / functions[:, 0], 0, spread * np.exp(centre)

    _PROGRESS.debug("Fitting the formula")
    points = Sample(sample.options, columns, functions[:, 0])
    atoms = Atoms(points, piecewise(points, knowledge))
    checks = np.arange(len(functions))[-min(CHECKS, len(functions) - rows) :]
    fitted = np.sort(
        np.unique(
            atoms.values[:, : checks[0]].T @ random.normal(size=len(atoms.terms)), return_index=True
        )[1]
    )
    total, gaps = distil(
        atoms, functions[:, 0], weights, fitted, checks, TOLERANCE * usual_error(np.abs(missed))
    )

    coefficients = spread * total.solve(functions[fitted])
    coefficients[0] += centre
    terms, margins = spelled_out(atoms, total.features, coefficients, sample.options, _T)
    # The formula's own distance from the processes is part of its error.
    predicted = warped[tested] + warped.std() * (missed + random.choice(gaps, len(missed)))
    if sample.is_relative:
        predicted = np.sign(sample.target[0]) * np.exp(predicted)
    errors = np.full(rows, np.nan)
    errors[tested] = np.abs(predicted - sample.target[tested]) * sample.scale[tested]
    return Learned(terms, scale, errors, margins)


def _committee(
    space: Coordinates, target: Column, units: Column, random: np.random.Generator
) -> tuple[Column, Column]:
    """At each point the mean and then draws from the posteriors; and for each tested row, its prediction."""
    rows, folds = len(target), folds_of(units)
    functions, unseen = [], np.full(rows, np.nan)
    for fold in range(FOLDS if rows <= FEW_ROWS else 3):
        _PROGRESS.debug("Tuning Gaussian process %d", fold + 1)
        order = random.permutation(rows)
        settings = gaussian_process.tune(
            space, order[folds[order] != fold][:MAX_TUNED], target, random
        )
        known = settings, space.values[:rows], target
        posterior = gaussian_process.Posterior(*known, gaussian_process.doubts(*known))
        functions.append(posterior.at(space.values, _DRAWS, random))
        unseen[folds == fold] = posterior.left_out(units)[folds == fold]
    mean = np.mean([each[:, 0] for each in functions], axis=0)
    return np.column_stack([mean, *(each[:, 1:] for each in functions)]), unseen
