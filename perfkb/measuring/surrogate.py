"""A Gaussian process over configurations, which says how sure one can be of those that were not measured.

The method is that of Rasmussen and Williams, "Gaussian Processes for Machine Learning", with a Matérn 5/2 kernel.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize

from perfkb.analysis.arrays import Array
from perfkb.influence.model.options import Column, Options

_JITTER, _NOISE = 1e-6, 0.01
_SPREAD = 2.0
"""The standard deviation of the prior on each parameter's logarithm."""


def coordinates(options: Options, columns: Mapping[str, Column]) -> dict[str, Array]:
    """For each option, configurations by axes from 0 to 1.

    A number goes by its place among the option's values, so that 1, 2, 4, 8 are evenly spaced.
    """
    found = {}
    for name, option in options.by_name.items():
        column = columns[name]
        if option.kind == "categorical":
            found[name] = np.column_stack([column == value for value in option.values]) / np.sqrt(2)
        else:
            places = np.interp(column, option.values, np.linspace(0, 1, len(option.values)))
            absent = [np.isnan(column)] * option.may_be_absent
            found[name] = np.column_stack([np.nan_to_num(places), *absent])
    return found


class Kernel(NamedTuple):
    """`weights` say how much each axis matters. `signal` and `noise` are variances, for a target whose own is 1."""

    weights: Array
    signal: float = 1.0
    noise: float = _NOISE

    def __call__(self, first: Array, second: Array) -> Array:
        distances = self.distances(first, second)
        return np.asarray(self.signal * (1 + distances + distances**2 / 3) * np.exp(-distances))

    def distances(self, first: Array, second: Array) -> Array:
        squares = (
            (first**2 @ self.weights)[:, None]
            + second**2 @ self.weights
            - 2 * (first * self.weights) @ second.T
        )
        return np.asarray(np.sqrt(5 * np.maximum(squares, 0)))

    def factor(self, points: Array) -> Array:
        """The lower Cholesky factor of the covariance of measurements at these points."""
        return np.linalg.cholesky(
            self(points, points) + (self.noise + _JITTER) * np.eye(len(points))
        )


def fitted(points: Array, target: Array) -> Kernel:
    """The most probable kernel for a standardised target."""
    axes = points.shape[1]
    prior = np.log([*[1 / axes] * axes, 1, _NOISE])

    def kernel_of(logs: Array) -> Kernel:
        return Kernel(np.exp(logs[:axes]), *np.exp(logs[axes:]))

    def loss(logs: Array) -> tuple[float, Array]:
        kernel = kernel_of(logs)
        factor, distances = kernel.factor(points), kernel.distances(points, points)
        inverse = linalg.cho_solve((factor, True), np.eye(len(points)))
        solved, away = inverse @ target, (logs - prior) / _SPREAD
        by_covariance = (inverse - np.outer(solved, solved)) / 2
        decayed = by_covariance * kernel.signal * np.exp(-distances)
        by_square = -5 / 6 * decayed * (1 + distances)
        by_weight = 2 * (
            by_square.sum(axis=1) @ points**2 - (by_square @ points * points).sum(axis=0)
        )
        by_signal = np.sum(decayed * (1 + distances + distances**2 / 3))
        gradient = np.array(
            [*by_weight * kernel.weights, by_signal, np.trace(by_covariance) * kernel.noise]
        )
        return target @ solved / 2 + np.log(
            factor.diagonal()
        ).sum() + away @ away / 2, gradient + away / _SPREAD

    limits = [(-14, 6)] * len(prior)
    return kernel_of(
        optimize.minimize(loss, prior, jac=True, bounds=limits, options={"maxiter": 25}).x
    )


class Posterior:
    """What measurements at the `known` points say of the `points`."""

    def __init__(self, kernel: Kernel, known: Array, target: Array, points: Array) -> None:
        self._kernel, self._points, factor = kernel, points, kernel.factor(known)
        self._explained = linalg.solve_triangular(factor, kernel(known, points), lower=True)
        self.mean = linalg.solve_triangular(factor, target, lower=True) @ self._explained
        self.variance = np.maximum(kernel.signal - (self._explained**2).sum(axis=0), 1e-12)
        self.noise = kernel.noise + _JITTER

    def covariance(self, rows: slice) -> Array:
        """Of these points with all."""
        before = self._kernel(self._points[rows], self._points)
        return np.asarray(before - self._explained[:, rows].T @ self._explained)

    def assume(self, row: int) -> Array:
        """Acts as if this point had been measured at its mean. The covariance loses the result's outer square."""
        explained: Array = self.covariance(slice(row, row + 1))[0] / np.sqrt(
            self.variance[row] + self.noise
        )
        self._explained = np.vstack([self._explained, explained])
        self.variance = np.maximum(self.variance - explained**2, 1e-12)
        return explained
