"""A Gaussian process that learns which coordinates matter, how they interact, and where measurements are noisy.

The covariance is a linear part plus two squared-exponential parts, a broad and a narrow one, each with a weight per
coordinate. The logarithm of a weight is a sum of standard normal parameters: one for all coordinates, one for the
variable, one for the family and one of its own. A small sample thus sets few weights and a large one many. Parameters
maximise the marginal likelihood times that prior (Rasmussen and Williams 2006, chapter 5).
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.optimize import minimize

from perfkb.influence.learners.coordinates import Coordinates
from perfkb.influence.model.options import Column

STEPS = 20
"""Evaluations of the likelihood in each of two rounds. Outliers are weighed down before each."""
FREEDOM = 4
"""Noise has Student's distribution with so many degrees of freedom."""
_WEIGHTS = np.array([[-2.5], [-1.0], [-3.0]])
"""Where the logarithms of the weights start: in the broad, the narrow and the linear part."""
_HEIGHTS = np.array([0.0, -3.0])
_NOISE, _NOISE_LEVEL, _NOISE_SLOPE = -4.0, 3.0, 0.7
_WAVES = 256
_BLOCK = 512


class Settings(NamedTuple):
    """`weights` is parts by coordinates. The logarithm of the noise's variance is linear in the coordinates."""

    weights: Column
    heights: Column
    noise_level: float
    noise_slopes: Column

    def curved(self, first: Column, second: Column) -> list[Column]:
        parts = []
        for weights, height in zip(self.weights, self.heights, strict=False):
            left = np.column_stack(
                [2 * weights * first, height - first**2 @ weights, np.ones(len(first))]
            )
            exponent = (
                left @ np.column_stack([second, np.ones(len(second)), -(second**2) @ weights]).T
            )
            # Smaller covariances would only slow the arithmetic down, as subnormal numbers.
            parts.append(np.exp(np.maximum(exponent, -50, out=exponent), out=exponent))
        return parts

    def covariance(self, first: Column, second: Column, curved: list[Column]) -> Column:
        total: Column = (first * self.weights[-1]) @ second.T
        for part in (1, *curved):
            total += part
        return total


class Posterior:
    """The process, given a target of variance 1 at some points. `doubt` multiplies the noise of each."""

    def __init__(
        self, settings: Settings, points: Column, target: Column, doubt: Column | float = 1.0
    ) -> None:
        self.settings, self.points, self.target = settings, points, target
        self.usual = np.exp(np.minimum(settings.noise_level + points @ settings.noise_slopes, 10))
        self.noise = self.usual * doubt
        self.curved = settings.curved(points, points)
        covariance = settings.covariance(points, points, self.curved)
        covariance.flat[:: len(points) + 1] += self.noise + 1e-8 * covariance.diagonal()
        factor, _ = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
        self.log_size = np.log(factor.diagonal()).sum()
        half, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
        self.inverse = half + half.T
        self.inverse.flat[:: len(points) + 1] /= 2
        self.pull = self.inverse @ target

    def left_out(self, units: Column) -> Column:
        """For each point, what the points of the other units predict."""
        predicted = self.target.copy()
        for unit in np.unique(units):
            own = np.flatnonzero(units == unit)
            predicted[own] -= np.linalg.solve(self.inverse[np.ix_(own, own)], self.pull[own])
        return predicted

    @property
    def doubt(self) -> Column:
        """One step of expectation-maximisation for Student's noise."""
        square = (self.noise * self.pull) ** 2 + np.maximum(
            self.noise - self.noise**2 * self.inverse.diagonal(), 0
        )
        return np.asarray((FREEDOM + square / self.usual) / (FREEDOM + 1))

    def at(self, points: Column, draws: int, random: np.random.Generator) -> Column:
        """Points by 1 + `draws`: the mean, then functions drawn from the posterior.

        A draw is one from the prior, made of random waves, corrected by the data (Matheron's rule).
        """
        settings, size = self.settings, points.shape[1]
        waves = np.hstack(
            [
                np.sqrt(2 * w)[:, None] * random.normal(size=(size, _WAVES))
                for w in settings.weights[:-1]
            ]
        )
        heights = np.sqrt(np.tile(np.repeat(np.exp(settings.heights), _WAVES), 2) / _WAVES)
        shares = np.concatenate([heights, np.sqrt(settings.weights[-1]), [1]])
        shares = shares[:, None] * random.normal(size=(len(shares), draws))

        def prior(block: Column) -> Column:
            angles = (block @ waves).astype(np.float32)
            return np.asarray(
                np.column_stack([np.cos(angles), np.sin(angles), block, np.ones(len(block))])
                @ shares
            )

        noise = np.sqrt(self.noise)[:, None] * random.normal(size=(len(self.points), draws))
        pulls = np.column_stack(
            [self.pull, self.pull[:, None] - self.inverse @ (prior(self.points) + noise)]
        )
        found = []
        for start in range(0, len(points), _BLOCK):
            block = points[start : start + _BLOCK]
            found.append(
                settings.covariance(block, self.points, settings.curved(block, self.points)) @ pulls
            )
            found[-1][:, 1:] += prior(block)
        return np.vstack(found)


def doubts(settings: Settings, points: Column, target: Column) -> Column:
    """How many times the usual noise each point seems to have: much for an outlier."""
    doubt = np.ones(len(target))
    for _ in range(3):
        doubt = Posterior(settings, points, target, doubt).doubt
    return doubt


def tune(space: Coordinates, rows: Column, target: Column, random: np.random.Generator) -> Settings:
    points, target, size = space.values[rows], target[rows], len(space.families)
    own = sparse.eye_array(size, format="csr")
    shared = np.flatnonzero(np.bincount(space.families)[space.families] > 1)
    by_variable, by_family = (
        own[each][:, : each.max() + 1] for each in (space.variables, space.families)
    )
    prior = sparse.hstack(
        [np.ones((size, 1)), by_variable, 1.5 * by_family, own[:, shared]], format="csr"
    )
    cuts = np.cumsum([len(_WEIGHTS) * prior.shape[1], len(_HEIGHTS), 1])

    def settings_of(parameters: Column) -> Settings:
        weights, heights, level, slopes = np.split(parameters, cuts)
        weights = np.exp(np.minimum(_WEIGHTS + (prior @ weights.reshape(len(_WEIGHTS), -1).T).T, 5))
        heights = np.minimum(_HEIGHTS + 2 * heights, 15)
        return Settings(weights, heights, _NOISE + _NOISE_LEVEL * level[0], _NOISE_SLOPE * slopes)

    def cost(parameters: Column, doubt: Column) -> tuple[float, Column]:
        fit = Posterior(settings_of(parameters), points, target, doubt)
        slope = fit.inverse
        slope -= np.outer(fit.pull, fit.pull)
        weights, heights = [], []
        for part in fit.curved:
            part *= slope
            sums = part.sum(axis=1)
            weights.append(np.einsum("ij,ij->j", points, part @ points) - sums @ points**2)
            heights.append(sums.sum())
        weights.append(np.einsum("ij,ij->j", points, slope @ points) / 2)
        noise = slope.diagonal() * fit.noise / 2
        by_weight = (prior.T @ (np.array(weights) * fit.settings.weights).T).T.ravel()
        gradient = np.concatenate(
            [by_weight, heights, [_NOISE_LEVEL * noise.sum()], _NOISE_SLOPE * noise @ points]
        )
        return fit.log_size + (
            target @ fit.pull + parameters @ parameters
        ) / 2, gradient + parameters

    parameters = 0.3 * random.normal(size=cuts[-1] + size)
    limits = {"maxfun": STEPS, "maxiter": STEPS, "ftol": 1e-5, "maxcor": STEPS}
    for _ in range(2):
        doubt = doubts(settings_of(parameters), points, target)
        parameters = minimize(cost, parameters, (doubt,), "L-BFGS-B", True, options=limits).x
    return settings_of(parameters)
