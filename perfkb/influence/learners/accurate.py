"""The `accurate` learner: an ensemble predicts around the sample, and a formula copies it."""

import logging
from collections.abc import Sequence

import numpy as np

from perfkb.influence.learners import compact, large_samples
from perfkb.influence.learners.atoms import Atoms, piecewise
from perfkb.influence.learners.coordinates import Coordinates, coordinates
from perfkb.influence.learners.corners import Corner, corners_in
from perfkb.influence.learners.distillation import distil, spelled_out
from perfkb.influence.learners.ensemble import Blend, Member, blend_of
from perfkb.influence.learners.robust import typical_error
from perfkb.influence.learners.sample import Learned, Sample
from perfkb.influence.learners.spikes import stray_spikes
from perfkb.influence.learners.surroundings import surroundings
from perfkb.influence.learners.validation import CLEAR_LEAD, are_exact, fitted_by, lead
from perfkb.influence.model.conditions import all_hold
from perfkb.influence.model.options import Column
from perfkb.influence.model.terms import Term

MIN_ROWS = 10
MAX_ROWS = 3000
POINTS = 9000
"""The formula is fitted at so many configurations, the measured ones included."""
CHECKS = 1000
"""The formula is compared with the ensemble at so many further configurations."""
TOLERANCE = 0.07
"""How far the formula may be from the ensemble, as a share of its own error."""
_NEARLY_ALL = 0.85
"""The compact model is returned if it has this weight in the ensemble."""
_REACH = 3
"""The compact model's predictions count within this factor of the measured range."""
CRITICAL_VALUE = 2.0
"""The 97.5% point of Student's t, for a deviation that is estimated from 32 to 80 draws."""
_PROGRESS = logging.getLogger("perfkb.progress")


def learn(sample: Sample, knowledge: Sequence[Term], scale: str | None) -> Learned:
    short = compact.learn(sample, knowledge, scale)
    atoms = Atoms(sample, piecewise(sample, knowledge))
    if are_exact(short.errors, sample) or len(sample.target) < MIN_ROWS or not atoms.terms:
        return short
    scale = scale or ("log" if sample.is_positive else "linear")
    if len(sample.target) > MAX_ROWS:
        long = large_samples.learn(sample, atoms, fitted_by(short, sample), scale)
        long = long._replace(errors_between=short.errors_between)
    else:
        long = _blended(sample, knowledge, short, scale)
    return short if long is short or lead(short.errors, long.errors) > CLEAR_LEAD else long


def _blended(sample: Sample, knowledge: Sequence[Term], short: Learned, scale: str) -> Learned:
    random = np.random.default_rng(0)
    columns, space = _points_around(sample, knowledge, random)
    points = Sample(sample.options, columns, np.zeros(len(space.values)))
    assert short.unseen is not None
    member = Member(*(_warped(each, sample) for each in (fitted_by(short, points), short.unseen)))
    blend = blend_of(sample, space, member, random)
    if blend.compact_weight >= _NEARLY_ALL:
        return short
    # The processes take a corner for outliers.
    corners = _missed_corners(sample, blend)
    for corner in corners:
        blend.functions[all_hold(corner.conditions, columns)] += corner.residual
    _PROGRESS.debug("Fitting the formula")
    atoms = Atoms(points, piecewise(points, [*knowledge, *(corner.term for corner in corners)]))
    return distilled(sample, atoms, blend, scale, random)


def _warped(predicted: Column, sample: Sample) -> Column:
    """On the scale of `log_target`, and not far outside its range."""
    if not sample.is_relative:
        return predicted
    sizes = np.abs(sample.target)
    signed = predicted * np.sign(sample.target[0])
    return np.asarray(np.log(np.clip(signed, sizes.min() / _REACH, sizes.max() * _REACH)))


def _missed_corners(sample: Sample, blend: Blend) -> list[Corner]:
    residuals = sample.log_target - blend.functions[: len(sample.target), 0]
    return corners_in(sample, np.where(stray_spikes(sample), 0, residuals))


def distilled(
    sample: Sample, atoms: Atoms, blend: Blend, scale: str, random: np.random.Generator
) -> Learned:
    warped = sample.log_target
    centre, spread = warped.mean(), warped.std()
    functions = (blend.functions - centre) / spread
    tested = ~np.isnan(blend.unseen)
    residuals = (blend.unseen - warped)[tested] / spread

    weights = np.ones(len(functions))
    if sample.is_relative and scale == "linear":
        # A sum is fitted to relative errors.
        functions = np.exp(spread * functions) / spread
        weights = 1 / spread / functions[:, 0]
        functions *= np.sign(sample.target[0])
        spread *= np.exp(centre)
        centre = 0

    checks = np.arange(len(functions))[-min(CHECKS, len(functions) - len(warped)) :]
    fitted = _distinct_points(atoms.values[:, : checks[0]], random)
    tolerance = TOLERANCE * typical_error(np.abs(residuals))
    total, gaps = distil(atoms, functions[:, 0], weights, fitted, checks, tolerance)

    coefficients = spread * total.solve(functions[fitted])
    coefficients[0] += centre
    terms, margins = spelled_out(
        atoms, total.features, coefficients, sample.options, CRITICAL_VALUE
    )
    # The formula's own distance from the ensemble is part of its error.
    predicted = blend.unseen.copy()
    predicted[tested] += warped.std() * random.choice(gaps, len(residuals))
    between = {
        name: float(np.nanmean(_errors(each, sample))) for name, each in blend.between.items()
    }
    return Learned(terms, scale, _errors(predicted, sample), margins, between)


def _errors(predicted: Column, sample: Sample) -> Column:
    return np.asarray(np.abs(sample.from_log(predicted) - sample.target) * sample.scale)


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
