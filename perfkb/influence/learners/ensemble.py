"""Gaussian processes on two scales and a short formula, blended by how well each predicts.

Each process is tuned without one fold of the rows and then given all rows. What it predicts for a
row of that fold, from the other rows, has in no way seen that row. So the error on unseen data
comes at no further cost. Everything here is on the scale of the sample's `log_target`.
"""

import logging
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from perfkb.influence.arrays import TINY, Column
from perfkb.influence.learners.between_levels import sparse_levels
from perfkb.influence.learners.coordinates import Coordinates, coordinates
from perfkb.influence.learners.corners import corners_in, stray_spikes
from perfkb.influence.learners.factors import Factors, readable
from perfkb.influence.learners.gaussian_process import Posterior, noise_inflation
from perfkb.influence.learners.hyperparameters import tune_hierarchical
from perfkb.influence.learners.robust import LOSS_CAP, typical_error
from perfkb.influence.learners.sample import Fit, Sample, Task
from perfkb.influence.learners.validation import FOLDS, folds_of
from perfkb.influence.model.conditions import all_hold
from perfkb.influence.model.terms import Term

FEW_ROWS = 400
"""On more rows, three processes agree so well that two more are not worth their time."""
_MAX_TUNED = 800
"""Of more rows, each process is tuned on its own random choice."""
_DRAWS = 16
"""Functions drawn from each posterior, for the intervals."""
_REACH = 3
"""A sum's predictions count within this factor of the measured range."""
_STEPS = 10
"""Weights are tried in so many steps."""
_SHARPNESS = 0.4
"""The power of its mean error, per row, by which a blend counts. Laplace's likelihood has 1."""
_MINOR = 0.3
"""A scale with less of the processes' weight tells nothing about the error."""
_PROGRESS = logging.getLogger("perfkb.progress")


class Prior(NamedTuple):
    """What a process expects before it sees the rows.

    `mean` has a value for each point of the `space`. The target differs from it by about `spread`.
    `emphasis` (parts of the kernel by coordinates) multiplies the weights that it expects.
    """

    space: Coordinates
    mean: Column
    spread: float
    emphasis: Column | float = 1.0


Expectation = Callable[[Column, Column, bool], Prior]
"""Gives the prior for a target, from the rows that it may read, and whether it holds logarithms."""


class Member(NamedTuple):
    """A predictor's `mean` at all points, and its prediction of each row when `left_out`."""

    mean: Column
    left_out: Column


class Blend(NamedTuple):
    """`functions` is `points` by functions: the blend, and then draws that scatter around it.

    `held_out` is each measured row's prediction from the other rows, or NaN if it was not tested.
    `between` is the same for options whose inner values were each held out as a whole.
    `corners` are factors that a copy needs beside the usual ones.
    """

    points: Sample
    functions: Column
    held_out: Column
    between: dict[str, Column]
    formula_weight: float
    corners: tuple[Term, ...] = ()

    def typical_error(self, sample: Sample) -> float:
        residuals = self.held_out - sample.log_target
        return typical_error(np.abs(residuals[~np.isnan(residuals)]))


class Process:
    """A process for a `power` of the measurements. 0 stands for logarithms, where factors add up.

    A larger power is kinder to costs that add up.
    """

    def __init__(self, sample: Sample, expect: Expectation, fold: int, power: float) -> None:
        _PROGRESS.debug("Tuning Gaussian process %d", fold + 1)
        random = np.random.default_rng(fold)
        units, rows = sample.units, len(sample.target)
        self.power = power
        self.is_held_out = folds_of(units) == fold
        self._middle = sample.log_target.mean()
        warped = np.exp(power * (sample.log_target - self._middle)) if power else sample.log_target
        self._lowest = warped.min() / _REACH**power
        tuning = random.permutation(np.flatnonzero(~self.is_held_out))[:_MAX_TUNED]
        self._prior = prior = expect(warped, tuning, sample.is_relative and not power)
        target = (warped - prior.mean[:rows]) / prior.spread
        kernel = tune_hierarchical(prior.space.take(tuning), target[tuning], random, prior.emphasis)
        measured = prior.space.values[:rows]
        inflation = noise_inflation(kernel, measured, target)
        self._posterior = Posterior(kernel, measured, target, inflation)
        functions = self._unwarped(
            self._posterior.mean_and_draws(prior.space.values, _DRAWS, random)
        )
        self.member = Member(functions[:, 0], self.left_out(units))
        self.draws = functions[:, 1:]

    def left_out(self, units: Column) -> Column:
        """Return what the rows of the other units predict for each row."""
        return self._unwarped(self._posterior.left_out(units)[:, None])[:, 0]

    def _unwarped(self, standardised: Column) -> Column:
        prior = self._prior
        warped = prior.mean[: len(standardised), None] + prior.spread * standardised
        if not self.power:
            return np.asarray(warped)
        return np.asarray(self._middle + np.log(np.maximum(warped, self._lowest)) / self.power)


def blend_with(formula: Fit, task: Task, points: Sample) -> Blend:
    """Blend a formula with processes, at `points` of which the first are the sample's rows."""
    sample = task.sample
    points = where_defined(points, task)
    space = coordinates(sample.options, points.columns, len(sample.target), task.knowledge)

    def expect(target: Column, tuning: Column, is_logarithm: bool) -> Prior:
        return Prior(space, np.full(len(points.target), target.mean()), target.std())

    mean, left_out = formula.predicted(points), formula.held_out
    if sample.is_relative:
        sizes = np.abs(sample.target)
        reach = sizes.min() / _REACH, sizes.max() * _REACH
        mean = np.log(np.clip(mean * np.sign(sample.target[0]), *reach))
        left_out = np.clip(left_out, *np.log(reach))
    return _with_corners(blended(sample, points, expect, 1 / 2, Member(mean, left_out)), sample)


def _with_corners(blend: Blend, sample: Sample) -> Blend:
    """Add the corners that the blend misses, since processes take them for outliers."""
    spikes = stray_spikes(sample, Factors(sample, readable(sample, ())))
    residuals = sample.log_target - blend.functions[: len(sample.target), 0]
    corners = corners_in(sample, np.where(spikes, 0, residuals))
    functions = blend.functions.copy()
    for corner in corners:
        functions[all_hold(corner.conditions, blend.points.columns)] += corner.residual
    return blend._replace(functions=functions, corners=tuple(corner.term for corner in corners))


def where_defined(points: Sample, task: Task) -> Sample:
    """Return the points at which all the terms of domain knowledge have a value."""
    return points.take(np.flatnonzero(np.isfinite(points.design(task.knowledge)).all(axis=1)))


def blended(
    sample: Sample, points: Sample, expect: Expectation, power: float, formula: Member | None = None
) -> Blend:
    """Blend processes for logarithms, processes for this `power`, and a formula if there is one."""
    rows = len(sample.target)
    processes: list[Process] = []
    # The limit on threads reaches only the libraries that are loaded when it is set.
    with threadpool_limits(1):
        for fold in range(min(rows, FOLDS if rows <= FEW_ROWS else 3)):
            is_due = sample.is_relative and _is_power_due(processes, sample)
            processes.append(Process(sample, expect, fold, power if is_due else 0))
    by_scale = _by_scale(processes)
    members = [_averaged(own) for own in by_scale]
    if formula:
        # A curve may have no value at a point outside the sample.
        filled = np.where(np.isfinite(formula.mean), formula.mean, members[0].mean)
        members.append(formula._replace(mean=filled))
    weights = _weights(members, sample)
    mean = weights @ [member.mean for member in members]
    shares = weights[: len(by_scale)]
    major = [
        process
        for own, share in zip(by_scale, shares, strict=True)
        if share >= _MINOR * shares.sum()
        for process in own
    ]
    centre = np.mean([process.member.mean for process in major], axis=0)
    draws = [process.draws + (mean - centre)[:, None] for process in major]

    held_out = np.full(rows, np.nan)
    for process in major:
        held_out[process.is_held_out] = process.member.left_out[process.is_held_out]
    if formula:
        held_out += weights[-1] * np.nan_to_num(formula.left_out - held_out)
    between = {name: _between(major[0], sample, name) for name in sparse_levels(sample)}
    return Blend(points, np.column_stack([mean, *draws]), held_out, between, 1 - shares.sum())


def _is_power_due(processes: list[Process], sample: Sample) -> bool:
    """Each scale gets one process. The others go to the scale that has fewer than it deserves."""
    by_scale = _by_scale(processes)
    if len(by_scale) < 2:
        return len(processes) == 1
    _, deserved = _weights([_averaged(own) for own in by_scale], sample)
    return bool(deserved * (len(processes) + 1) > len(by_scale[1]) + 0.5)


def _by_scale(processes: list[Process]) -> list[list[Process]]:
    powers = sorted({process.power for process in processes})
    return [[process for process in processes if process.power == power] for power in powers]


def _averaged(processes: list[Process]) -> Member:
    members = [process.member for process in processes]
    return Member(*(np.mean(values, axis=0) for values in zip(*members, strict=True)))


def _weights(members: list[Member], sample: Sample) -> Column:
    """Return the mean of all blends, each counted by how well it predicts left-out rows."""
    steps = product(range(_STEPS + 1), repeat=len(members))
    blends = np.array([blend for blend in steps if sum(blend) == _STEPS]) / _STEPS
    errors = sample.errors(blends @ [member.left_out for member in members])
    errors = errors[:, np.isfinite(errors).all(axis=0)]
    cap = LOSS_CAP * min(map(typical_error, errors))
    losses = np.log(np.minimum(errors, cap).mean(axis=1) + TINY)
    chances = np.exp(-_SHARPNESS * (sample.units.max() + 1) * (losses - losses.min()))
    return np.asarray(chances @ blends / chances.sum())


def _between(process: Process, sample: Sample, name: str) -> Column:
    """Return the predictions for an option's inner values, when each is held out as a whole."""
    column = sample.columns[name]
    _, levels = np.unique(column, return_inverse=True)
    is_inner = (column > np.nanmin(column)) & (column < np.nanmax(column))
    return np.where(is_inner, process.left_out(levels), np.nan)
