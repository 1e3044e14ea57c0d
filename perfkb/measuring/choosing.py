"""Active learning: which configurations to measure next, given those that are. Arrays in, row numbers out."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from scipy import special

from perfkb.analysis.arrays import Array
from perfkb.influence.learners import methods
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.options import Column
from perfkb.measuring.surrogate import Kernel, Posterior, coordinates, fitted

_GROWTH = {"model": 3, "best": 10}
"""A round adds one configuration for so many that are measured."""
_COMPARED = 500
"""Candidates that a round weighs against each other for a model, beyond those that it takes."""
_GAP = 0.5
"""The scale shrinks until candidates lie this far from the measured, so that a dense sample goes on filling gaps."""


def round_size(goal: str, measured: int) -> int:
    return max(2, measured // _GROWTH[goal])


class Evidence:
    """A sample whose target is NaN where a configuration failed. `sign` is 1 if a lower target is better, else -1."""

    def __init__(self, sample: Sample, sign: int = 1) -> None:
        self._sample, self._scored = sample, np.isfinite(sample.target)
        self._known = self._points(sample.columns)
        losses = sign * sample.target
        self.losses = np.where(self._scored, losses, max(losses[self._scored], default=0))
        """Lower is better, and a failure is as bad as the worst result."""

    def choose(self, goal: str, candidates: Mapping[str, Column], size: int) -> list[int]:
        """So many rows of the candidates, which should come in random order. While all results are equal there is no
        direction to follow, and the choice spreads out.
        """
        size = min(size, len(next(iter(candidates.values()))))
        if goal == "best" and self.has_direction:
            return self._promising(candidates, size)
        return self._informative(
            {name: column[: size + _COMPARED] for name, column in candidates.items()}, size
        )

    @property
    def has_direction(self) -> bool:
        return bool(np.ptp(self.losses))

    def promise(self, candidates: Mapping[str, Column]) -> Array:
        """Each one's expected improvement on the best so far."""
        return _improvement(self._posterior(candidates), self._warped.min())

    def _promising(self, candidates: Mapping[str, Column], size: int) -> list[int]:
        posterior, best, chosen = self._posterior(candidates), self._warped.min(), list[int]()
        for _ in range(size):
            chosen.append(_highest(_improvement(posterior, best), chosen))
            posterior.assume(chosen[-1])
            best = min(best, posterior.mean[chosen[-1]])
        return chosen

    def _informative(self, candidates: Mapping[str, Column], size: int) -> list[int]:
        """Each is the one that most lowers the variance of all (Cohn's criterion)."""
        weights, points = self._relevance(candidates), self._points(candidates)
        gap = Kernel(weights).distances(points, self._known).min(axis=1).mean()
        kernel = Kernel(weights * max(1, _GAP / (gap + 1e-6)) ** 2)
        posterior = Posterior(kernel, self._known, np.zeros(len(self._known)), points)
        covariance, chosen = posterior.covariance(slice(None)), list[int]()
        for _ in range(size):
            gains = np.einsum("ij,ij->i", covariance, covariance) / (
                posterior.variance + posterior.noise
            )
            chosen.append(_highest(gains, chosen))
            explained = posterior.assume(chosen[-1])
            covariance -= np.outer(explained, explained)
        return chosen

    def _relevance(self, candidates: Mapping[str, Column]) -> Array:
        """A weight for each axis: its option's share in the influence model's variation, and a floor for surprises."""
        axes, scored = (
            coordinates(self._sample.options, candidates),
            self._sample.take(self._scored),
        )
        moves, rows = np.zeros(len(axes)), len(next(iter(axes.values())))
        if len(set(scored.target)) > 1:
            model = methods.learn(scored)

            def predicted(columns: Mapping[str, Column]) -> Array:
                values = np.clip(
                    model.evaluate(columns, rows), scored.target.min(), scored.target.max()
                )
                return np.log(np.abs(values)) if scored.is_relative else values

            before = predicted(candidates)
            for number, name in enumerate(axes):
                if name in model.used_options:
                    after = predicted({**candidates, name: np.roll(candidates[name], 1)})
                    moves[number] = np.nansum(np.abs(after - before))
        shares = moves / (moves.sum() or 1) + 0.5 / len(axes)
        return np.repeat(shares, [each.shape[1] for each in axes.values()])

    def _posterior(self, candidates: Mapping[str, Column]) -> Posterior:
        return Posterior(self._kernel, self._known, self._warped, self._points(candidates))

    @cached_property
    def _warped(self) -> Array:
        """The losses, stretched near the best and pressed together far from it, where differences matter little."""
        excess = self.losses - self.losses.min()
        logs = np.log(excess + (np.median(excess) or excess.mean()))
        return np.asarray((logs - logs.mean()) / logs.std())

    @cached_property
    def _kernel(self) -> Kernel:
        return fitted(self._known, self._warped)

    def _points(self, columns: Mapping[str, Column]) -> Array:
        return np.hstack([*coordinates(self._sample.options, columns).values()])


def _improvement(posterior: Posterior, best: float) -> Array:
    deviation = np.sqrt(posterior.variance)
    gain = (best - posterior.mean) / deviation
    return np.asarray(
        deviation * (gain * special.ndtr(gain) + np.exp(-(gain**2) / 2) / np.sqrt(2 * np.pi))
    )


def _highest(merits: Array, taken: list[int]) -> int:
    merits[taken] = -np.inf
    return int(merits.argmax())
