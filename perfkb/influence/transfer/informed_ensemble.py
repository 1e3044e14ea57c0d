"""Informed processes, each tuned without one fold, as those of the `accurate` learner are."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perfkb.influence.learners.between_levels import sparse_levels
from perfkb.influence.learners.coordinates import Coordinates
from perfkb.influence.learners.ensemble import DRAWS, FEW_ROWS, FEWER_PROCESSES, MAX_TUNED, Blend
from perfkb.influence.learners.gaussian_process import Posterior, noise_inflation
from perfkb.influence.learners.sample import Sample
from perfkb.influence.learners.validation import FOLDS, folds_of
from perfkb.influence.model.options import Column
from perfkb.influence.transfer.earlier_models import Opinion
from perfkb.influence.transfer.informed_process import InformedPrior, comparable

_PROBES = 300
"""Reliance is measured at so many points."""
_MAX_LOG_ERROR = 50
_PROGRESS = logging.getLogger("perfkb.progress")


class _Process(NamedTuple):
    prior: InformedPrior
    posterior: Posterior

    def mean(self, values: Column, earlier: Column) -> Column:
        fit = self.posterior
        difference = fit.kernel(self.prior.points(values, earlier), fit.points) @ fit.alpha
        return np.asarray(self.prior.mean(earlier) + self.prior.spread * difference)


class InformedEnsemble:
    """Of the sample's `log_target`, or if it `is_additive`, of the target itself.

    The `space` and the `opinions` are about the same points, of which the sample's come first.
    Without opinions, it is a plain ensemble.
    """

    def __init__(
        self, sample: Sample, space: Coordinates, opinions: Sequence[Opinion], is_additive: bool
    ) -> None:
        self._sample = sample
        self._space = space
        self._is_additive = is_additive and sample.is_relative
        target = np.abs(sample.target) if self._is_additive else sample.log_target
        self._target = target
        self._earlier = np.zeros((len(space.values), 1))
        if opinions:
            self._earlier = comparable(opinions, target, sample.is_relative and not is_additive)
        self._processes: list[_Process] = []
        rows, units = len(target), sample.units
        random = np.random.default_rng(0)
        folds = folds_of(units)
        unseen = np.full(rows, np.nan)
        for fold in range(min(rows, FOLDS if rows <= FEW_ROWS else FEWER_PROCESSES)):
            _PROGRESS.debug("Tuning informed Gaussian process %d", fold + 1)
            order = random.permutation(rows)
            tuning = order[folds[order] != fold][:MAX_TUNED]
            prior = InformedPrior(space, self._earlier, target, tuning)
            kernel = prior.tuned(random)
            measured, differences = prior.space.values[:rows], prior.standardised
            inflation = noise_inflation(kernel, measured, differences)
            posterior = Posterior(kernel, measured, differences, inflation)
            self._processes.append(_Process(prior, posterior))
            unseen[folds == fold] = self._left_out(self._processes[-1], units)[folds == fold]
        self.unseen = unseen
        """Each row's prediction from the other rows, on the scale of `log_target`."""

    @property
    def errors(self) -> Column:
        sample = self._sample
        return np.asarray(np.abs(sample.from_log(self.unseen) - sample.target) * sample.scale)

    def blend(self, random: np.random.Generator) -> Blend | None:
        """On the scale of `log_target`. None if a sum for a positive measure reaches zero."""
        each = [
            prior.mean(self._earlier)[:, None]
            + prior.spread * posterior.mean_and_draws(prior.space.values, DRAWS, random)
            for prior, posterior in self._processes
        ]
        mean = np.mean([functions[:, 0] for functions in each], axis=0)[:, None]
        functions = np.column_stack([mean, *(functions[:, 1:] for functions in each)])
        if self._is_additive:
            if mean.min() <= 0:
                return None
            functions = np.log(mean) + (functions - mean) / mean
        between = {name: self._between(name) for name in sparse_levels(self._sample)}
        return Blend(functions, self.unseen, between, compact_weight=0)

    def reliance(self) -> tuple[float, Column]:
        """How far predictions move if all earlier models say nothing, and if each one does not.

        In the unit of the `errors`, roughly.
        """
        values, earlier = self._space.values[-_PROBES:], self._earlier[-_PROBES:]

        def predicted(silenced: Column) -> Column:
            said = np.where(silenced, earlier.mean(axis=0), earlier)
            return np.asarray(
                np.mean([each.mean(values, said) for each in self._processes], axis=0)
            )

        count = earlier.shape[1]
        whole = predicted(np.zeros(count, bool))
        unit = np.abs(self._sample.target).mean() if self._is_additive else 1
        masks = np.vstack([np.ones(count, bool), np.eye(count, dtype=bool)])
        moves = np.array([(predicted(mask) - whole).std() for mask in masks]) / unit
        return float(moves[0]), moves[1:]

    def _left_out(self, process: _Process, units: Column) -> Column:
        """What the rows of the other units predict, on the scale of `log_target`."""
        prior, posterior = process
        predicted = self._target + prior.spread * (posterior.left_out(units) - prior.standardised)
        if self._is_additive:
            predicted = np.log(np.maximum(predicted, self._target * np.exp(-_MAX_LOG_ERROR)))
        if self._sample.is_relative:
            predicted = np.minimum(predicted, self._sample.log_target + _MAX_LOG_ERROR)
        return np.asarray(predicted)

    def _between(self, name: str) -> Column:
        """The predictions for an option's inner values, when each is held out as a whole."""
        column = self._sample.columns[name]
        _, levels = np.unique(column, return_inverse=True)
        is_inner = (column > np.nanmin(column)) & (column < np.nanmax(column))
        return np.where(is_inner, self._left_out(self._processes[0], levels), np.nan)
