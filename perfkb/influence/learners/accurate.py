"""The `accurate` learner: Gaussian processes predict around the sample, and a formula copies them.

Each process is tuned without one fold of the rows and then given all rows. What it predicts for a
row of that fold, from the other rows, has in no way seen that row. So the error on unseen data
comes at no further cost.
"""

import logging
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from perfkb.influence.learners import compact, large_samples
from perfkb.influence.learners.atoms import Atoms, piecewise
from perfkb.influence.learners.coordinates import Coordinates, coordinates
from perfkb.influence.learners.distillation import distil, spelled_out
from perfkb.influence.learners.gaussian_process import Posterior, noise_inflation
from perfkb.influence.learners.hyperparameters import tune_hierarchical
from perfkb.influence.learners.robust import LOSS_CAP, typical_error
from perfkb.influence.learners.sample import Learned, Sample
from perfkb.influence.learners.surroundings import surroundings
from perfkb.influence.learners.validation import FOLDS, fitted_by, folds_of
from perfkb.influence.model.options import Column
from perfkb.influence.model.terms import Term

MIN_ROWS = 10
FEW_ROWS = 400
"""On more rows, three processes agree so well that two more are not worth their time."""
FEWER_PROCESSES = 3
MAX_ROWS = 3000
MAX_TUNED = 800
"""Of more rows, each process is tuned on its own random choice."""
POINTS = 9000
"""The formula is fitted at so many configurations, the measured ones included."""
CHECKS = 1000
"""The formula is compared with the processes at so many further configurations."""
TOLERANCE = 0.07
"""How far the formula may be from the processes, as a share of their own error."""
CLEAR_LEAD = 1.5
"""The compact model is returned if its errors are smaller by so many standard errors."""
_EXACT = 1e-9
DRAWS = 16
"""Functions drawn from each posterior, for the intervals."""
CRITICAL_VALUE = 2.0
"""The 97.5% point of Student's t, for a deviation that is estimated from 48 or 80 draws."""
_PROGRESS = logging.getLogger("perfkb.progress")


class Ensemble(NamedTuple):
    """`functions` is points by functions: the mean of the processes, and then their draws.

    `unseen` is each measured row's prediction from the other rows, or NaN if it was not tested.
    """

    functions: Column
    unseen: Column


def learn(sample: Sample, knowledge: Sequence[Term], scale: str | None) -> Learned:
    short = compact.learn(sample, knowledge, scale)
    exact = np.nanmax(short.errors) <= _EXACT * np.abs(sample.target * sample.scale).max()
    atoms = Atoms(sample, piecewise(sample, knowledge))
    if exact or len(sample.target) < MIN_ROWS or not atoms.terms:
        return short
    if len(sample.target) > MAX_ROWS:
        long = large_samples.learn(sample, atoms, fitted_by(short, sample))
    else:
        long = _distilled(sample, knowledge)
    return short if _clearly_beats(short, long) else long


def _clearly_beats(winner: Learned, loser: Learned) -> bool:
    """A paired test on the rows that both were tested on, where outliers have limited effect."""
    errors = np.array([loser.errors, winner.errors])
    errors = errors[:, ~np.isnan(errors).any(axis=0)]
    capped = np.minimum(errors, LOSS_CAP * typical_error(errors))
    gains = capped[0] - capped[1]
    return bool(gains.mean() > CLEAR_LEAD * gains.std() / np.sqrt(len(gains)))


def _distilled(sample: Sample, knowledge: Sequence[Term]) -> Learned:
    random = np.random.default_rng(0)
    columns, space = _points_around(sample, knowledge, random)

    warped = sample.log_target
    centre, spread = warped.mean(), warped.std()
    standardised = (warped - centre) / spread
    ensemble = _ensemble(space, standardised, sample.units, random)
    return _copied(sample, knowledge, columns, ensemble, random)


def long_copy(
    sample: Sample,
    knowledge: Sequence[Term],
    columns: Mapping[str, Column],
    ensemble: Ensemble,
    random: np.random.Generator,
) -> Learned:
    """The formula for other processes of the `log_target`, at the points in `columns`."""
    centre, spread = sample.log_target.mean(), sample.log_target.std()
    standardised = Ensemble(*((each - centre) / spread for each in ensemble))
    return _copied(sample, knowledge, columns, standardised, random)


def _copied(
    sample: Sample,
    knowledge: Sequence[Term],
    columns: Mapping[str, Column],
    ensemble: Ensemble,
    random: np.random.Generator,
) -> Learned:
    """The `ensemble` is about the standardised `log_target`."""
    rows = len(sample.target)
    warped = sample.log_target
    centre, spread = warped.mean(), warped.std()
    standardised = (warped - centre) / spread
    functions, unseen = ensemble
    tested = ~np.isnan(unseen)
    residuals = (unseen - standardised)[tested]

    weights = np.ones(len(functions))
    if (sample.target < 0).all():
        # No formula on the log scale is negative, so this one is a sum, fitted to relative errors.
        functions = -np.exp(spread * functions) / spread
        weights = -1 / spread / functions[:, 0]
        spread *= np.exp(centre)
        centre = 0

    _PROGRESS.debug("Fitting the formula")
    points = Sample(sample.options, columns, functions[:, 0])
    atoms = Atoms(points, piecewise(points, knowledge))
    checks = np.arange(len(functions))[-min(CHECKS, len(functions) - rows) :]
    fitted = _distinct_points(atoms.values[:, : checks[0]], random)
    tolerance = TOLERANCE * typical_error(np.abs(residuals))
    total, gaps = distil(atoms, points.target, weights, fitted, checks, tolerance)

    coefficients = spread * total.solve(functions[fitted])
    coefficients[0] += centre
    terms, margins = spelled_out(
        atoms, total.features, coefficients, sample.options, CRITICAL_VALUE
    )
    # The formula's own distance from the processes is part of its error.
    residuals += random.choice(gaps, len(residuals))
    predicted = np.full(rows, np.nan)
    predicted[tested] = warped[tested] + warped.std() * residuals
    errors = np.abs(sample.from_log(predicted) - sample.target) * sample.scale
    return Learned(terms, "log" if (sample.target > 0).all() else "linear", errors, margins)


def errors_of_processes(sample: Sample, space: Coordinates) -> Column:
    """On each row when it was unseen, without any formula. The `space` begins with the rows."""
    warped = sample.log_target
    measured = space.take(np.arange(len(warped)))
    standardised = (warped - warped.mean()) / warped.std()
    unseen = _ensemble(measured, standardised, sample.units, np.random.default_rng(0)).unseen
    predicted = sample.from_log(warped.mean() + warped.std() * unseen)
    return np.asarray(np.abs(predicted - sample.target) * sample.scale)


def _points_around(
    sample: Sample, knowledge: Sequence[Term], random: np.random.Generator
) -> tuple[dict[str, Column], Coordinates]:
    """The measured configurations and then others, as columns and as coordinates."""
    rows = len(sample.target)
    columns = surroundings(sample, POINTS - rows + CHECKS, random)
    space = coordinates(sample.options, columns, rows, knowledge)
    # Domain knowledge may have no value at a new point.
    usable = np.flatnonzero(np.isfinite(space.values).all(axis=1))
    return {name: column[usable] for name, column in columns.items()}, space.take(usable)


def _distinct_points(values: Column, random: np.random.Generator) -> Column:
    """The first of each kind of point, in atoms by points. A random projection tells them apart."""
    fingerprints = values.T @ random.normal(size=len(values))
    _, firsts = np.unique(fingerprints, return_index=True)
    return np.sort(firsts)


def _ensemble(
    space: Coordinates, target: Column, units: Column, random: np.random.Generator
) -> Ensemble:
    rows = len(target)
    measured = space.values[:rows]
    folds = folds_of(units)
    functions = []
    unseen = np.full(rows, np.nan)
    for fold in range(min(rows, FOLDS if rows <= FEW_ROWS else FEWER_PROCESSES)):
        _PROGRESS.debug("Tuning Gaussian process %d", fold + 1)
        order = random.permutation(rows)
        tuning = order[folds[order] != fold][:MAX_TUNED]
        kernel = tune_hierarchical(space.take(tuning), target[tuning], random)
        posterior = Posterior(kernel, measured, target, noise_inflation(kernel, measured, target))
        functions.append(posterior.mean_and_draws(space.values, DRAWS, random))
        unseen[folds == fold] = posterior.left_out(units)[folds == fold]
    mean = np.mean([each[:, 0] for each in functions], axis=0)
    draws = [each[:, 1:] for each in functions]
    return Ensemble(np.column_stack([mean, *draws]), unseen)
