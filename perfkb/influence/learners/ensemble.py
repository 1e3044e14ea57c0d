"""Gaussian processes on two scales and the compact model, blended by how well each predicts.

Each process is tuned without one fold of the rows and then given all rows. What it predicts for a
row of that fold, from the other rows, has in no way seen that row. So the error on unseen data
comes at no further cost. Everything here is on the scale of the sample's `log_target`.
"""

import logging
from itertools import product
from typing import NamedTuple

import numpy as np

from perfkb.influence.learners.between_levels import sparse_levels
from perfkb.influence.learners.coordinates import Coordinates
from perfkb.influence.learners.gaussian_process import Posterior, noise_inflation
from perfkb.influence.learners.hyperparameters import tune_hierarchical
from perfkb.influence.learners.robust import LOSS_CAP, TINY, typical_error
from perfkb.influence.learners.sample import Sample
from perfkb.influence.learners.validation import FOLDS, folds_of
from perfkb.influence.model.options import Column

FEW_ROWS = 400
"""On more rows, three processes agree so well that two more are not worth their time."""
FEWER_PROCESSES = 3
MAX_TUNED = 800
"""Of more rows, each process is tuned on its own random choice."""
DRAWS = 16
"""Functions drawn from each posterior, for the intervals."""
_LOWEST_ROOT = 0.7
"""A process on the scale of roots predicts no less than this share of the lowest root."""
_STEPS = 10
"""Weights are tried in so many steps."""
_SHARPNESS = 0.4
"""The power of its mean error, per row, by which a blend counts. Laplace's likelihood has 1."""
_MINOR = 0.3
"""A scale with less of the processes' weight tells nothing about the error."""
_MAX_LOG_ERROR = 20
_PROGRESS = logging.getLogger("perfkb.progress")


class Member(NamedTuple):
    """Its `mean` at all points, and its prediction of each measured row when `left_out`."""

    mean: Column
    left_out: Column


class Blend(NamedTuple):
    """`functions` is points by functions: the blend, and then draws that scatter around it.

    `unseen` is each measured row's prediction from the other rows, or NaN if it was not tested.
    `between` is the same for options whose inner values were each held out as a whole.
    """

    functions: Column
    unseen: Column
    between: dict[str, Column]
    compact_weight: float


class _Process:
    """On the scale of logarithms, where factors add up, or of roots, which is kinder to sums."""

    def __init__(
        self,
        sample: Sample,
        space: Coordinates,
        held_out: Column,
        on_roots: bool,
        random: np.random.Generator,
    ) -> None:
        self.held_out = held_out
        self.on_roots = on_roots
        self._middle = sample.log_target.mean()
        warped = np.exp((sample.log_target - self._middle) / 2) if on_roots else sample.log_target
        self._centre, self._spread, self._lowest = warped.mean(), warped.std(), warped.min()
        target = (warped - self._centre) / self._spread
        order = random.permutation(len(target))
        tuning = order[~held_out[order]][:MAX_TUNED]
        kernel = tune_hierarchical(space.take(tuning), target[tuning], random)
        measured = space.values[: len(target)]
        inflation = noise_inflation(kernel, measured, target)
        self._posterior = Posterior(kernel, measured, target, inflation)
        functions = self._unwarped(self._posterior.mean_and_draws(space.values, DRAWS, random))
        self.member = Member(functions[:, 0], self.left_out(sample.units))
        self.draws = functions[:, 1:]

    def left_out(self, units: Column) -> Column:
        return self._unwarped(self._posterior.left_out(units))

    def _unwarped(self, standardised: Column) -> Column:
        warped = self._centre + self._spread * standardised
        if not self.on_roots:
            return np.asarray(warped)
        return np.asarray(
            self._middle + 2 * np.log(np.maximum(warped, _LOWEST_ROOT * self._lowest))
        )


def blend_of(
    sample: Sample, space: Coordinates, compact: Member, random: np.random.Generator
) -> Blend:
    """At the points of the `space`, of which the first are the sample's rows."""
    rows = len(sample.target)
    folds = folds_of(sample.units)
    processes: list[_Process] = []
    for fold in range(FOLDS if rows <= FEW_ROWS else FEWER_PROCESSES):
        _PROGRESS.debug("Tuning Gaussian process %d", fold + 1)
        on_roots = sample.is_relative and _needs_roots(processes, sample)
        processes.append(_Process(sample, space, folds == fold, on_roots, random))

    by_scale = _by_scale(processes)
    # A curve may have no value at a point outside the sample.
    filled = np.where(np.isfinite(compact.mean), compact.mean, processes[0].member.mean)
    members = [*map(_averaged, by_scale), compact._replace(mean=filled)]
    weights = _weights(members, sample)
    mean = weights @ [member.mean for member in members]
    of_processes = 1 - weights[-1]
    shares = weights[:-1] / (of_processes + TINY)
    major = [
        each for own, share in zip(by_scale, shares, strict=True) if share >= _MINOR for each in own
    ]
    centre = np.mean([each.member.mean for each in major], axis=0)
    draws = [each.draws + (mean - centre)[:, None] for each in major]

    unseen = np.full(rows, np.nan)
    for each in major:
        own = each.member.left_out
        blended = of_processes * own + weights[-1] * compact.left_out
        unseen[each.held_out] = np.where(np.isnan(blended), own, blended)[each.held_out]
    between = {name: _between(major[0], sample, name) for name in sparse_levels(sample)}
    return Blend(np.column_stack([mean, *draws]), unseen, between, float(weights[-1]))


def _needs_roots(processes: list[_Process], sample: Sample) -> bool:
    """Each scale gets one process. The others go to the scale that has fewer than it deserves."""
    if len(processes) < 2:
        return bool(processes)
    on_logs, on_roots = _by_scale(processes)
    _, deserved = _weights([_averaged(on_logs), _averaged(on_roots)], sample)
    return bool(deserved * (len(processes) + 1) > len(on_roots) + 0.5)


def _by_scale(processes: list[_Process]) -> list[list[_Process]]:
    scales = ([each for each in processes if each.on_roots == roots] for roots in (False, True))
    return [own for own in scales if own]


def _averaged(processes: list[_Process]) -> Member:
    members = [each.member for each in processes]
    return Member(*(np.mean(values, axis=0) for values in zip(*members, strict=True)))


def _weights(members: list[Member], sample: Sample) -> Column:
    """The mean of all blends, each counted by how well it predicts the rows that were left out."""
    steps = product(range(_STEPS + 1), repeat=len(members))
    blends = np.array([each for each in steps if sum(each) == _STEPS]) / _STEPS
    residuals = blends @ [member.left_out for member in members] - sample.log_target
    residuals = residuals[:, np.isfinite(residuals).all(axis=0)]
    if sample.is_relative:
        residuals = np.expm1(np.minimum(residuals, _MAX_LOG_ERROR))
    errors = np.abs(residuals)
    cap = LOSS_CAP * min(map(typical_error, errors))
    losses = np.log(np.minimum(errors, cap).mean(axis=1) + TINY)
    chances = np.exp(-_SHARPNESS * (sample.units.max() + 1) * (losses - losses.min()))
    return np.asarray(chances @ blends / chances.sum())


def _between(process: _Process, sample: Sample, name: str) -> Column:
    column = sample.columns[name]
    _, levels = np.unique(column, return_inverse=True)
    is_inner = (column > np.nanmin(column)) & (column < np.nanmax(column))
    return np.where(is_inner, process.left_out(levels), np.nan)
