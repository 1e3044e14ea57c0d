"""Gaussian process regression, for the `accurate` learner and for active learning.

The covariance is a constant, a linear part and two squared-exponential parts, a broad and a narrow
one. Each part has a weight per coordinate, which says how much that coordinate matters. The method
is that of Rasmussen and Williams, "Gaussian Processes for Machine Learning" (2006).
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack, solve_triangular

from perfkb.influence.arrays import Column

_NOISE_FREEDOM = 4
"""Noise follows Student's t with so many degrees of freedom, which allows for outliers."""
_EM_STEPS = 3
_JITTER = 1e-8
"""This share is added to each variance, so that the covariance stays positive definite."""
_MAX_LOG_NOISE = 10
_MIN_LOG_COVARIANCE = -50
"""Smaller covariances would only slow the arithmetic down, as subnormal numbers."""
_MIN_VARIANCE = 1e-12
_MATERN_RATES = np.array([0.36, 1.34])
_MATERN_SHARES = np.array([0.59, 0.41])
"""Two squared exponentials, fitted to the Matérn 5/2 kernel by least squares up to distance 3."""
_FREQUENCIES = 256
"""Random Fourier features for each squared-exponential part, in a draw from the prior."""
_BLOCK = 512
"""Points that are predicted at a time, which bounds the memory."""


class Kernel(NamedTuple):
    """The hyperparameters, for a target of variance 1. Points are arrays of rows by coordinates.

    `weights` is parts by coordinates: the squared-exponential parts, and then the linear one.
    `log_amplitudes` has the log variance of each squared-exponential part. The log variance of the
    noise is linear in the coordinates.
    """

    weights: Column
    log_amplitudes: Column
    log_noise: float
    noise_slopes: Column
    constant: float = 1.0

    @classmethod
    def matern(cls, weights: Column, signal: float, noise: float) -> "Kernel":
        """Return a stationary kernel with even noise, within 1% of the `signal` of Matérn's 5/2.

        `weights` are the inverse squares of the length scales. The other two are variances.
        """
        zeros = np.zeros(len(weights))
        return cls(
            weights=np.vstack([np.outer(_MATERN_RATES, weights), zeros]),
            log_amplitudes=np.log(signal * _MATERN_SHARES),
            log_noise=np.log(noise),
            noise_slopes=zeros,
            constant=0,
        )

    def __call__(self, first: Column, second: Column) -> Column:
        """Return the covariance of each first point with each second one, without noise."""
        return self.total(first, second, self.exponential_parts(first, second))

    def exponential_parts(self, first: Column, second: Column) -> list[Column]:
        """Each part is `exp(log_amplitude - sum(weights * (x - y)^2))`."""
        parts = []
        for weights, log_amplitude in zip(self.weights[:-1], self.log_amplitudes, strict=True):
            # With the square multiplied out, all exponents are one matrix product.
            own = log_amplitude - first**2 @ weights
            left = np.column_stack([2 * weights * first, own, np.ones(len(first))])
            right = np.column_stack([second, np.ones(len(second)), -(second**2) @ weights])
            exponent = left @ right.T
            np.maximum(exponent, _MIN_LOG_COVARIANCE, out=exponent)
            parts.append(np.exp(exponent, out=exponent))
        return parts

    def total(self, first: Column, second: Column, exponential_parts: list[Column]) -> Column:
        total: Column = (first * self.weights[-1]) @ second.T
        total += self.constant
        for part in exponential_parts:
            total += part
        return total

    def variance(self, points: Column) -> Column:
        linear = points**2 @ self.weights[-1]
        return np.asarray(self.constant + linear + np.exp(self.log_amplitudes).sum())

    def noise(self, points: Column) -> Column:
        """Return the variance of a measurement's noise at each point."""
        logs = self.log_noise + points @ self.noise_slopes
        return np.asarray(np.exp(np.minimum(logs, _MAX_LOG_NOISE)))


class Gradient(NamedTuple):
    """Derivatives by the logarithms of a kernel's weights and amplitudes, and of each noise."""

    weights: Column
    amplitudes: Column
    noises: Column


class Posterior:
    """The process, given its `target` at some points. `inflation` multiplies the noise of each."""

    def __init__(
        self, kernel: Kernel, points: Column, target: Column, inflation: Column | float = 1.0
    ) -> None:
        self.kernel = kernel
        self.points = points
        self.target = target
        self.noise = kernel.noise(points) * inflation
        self._parts = kernel.exponential_parts(points, points)
        cholesky = _cholesky(kernel.total(points, points, self._parts), self.noise)
        self._half_log_determinant = np.log(cholesky.diagonal()).sum()
        triangle, _ = lapack.dpotri(cholesky, lower=True, overwrite_c=True)
        self.precision = triangle + triangle.T
        """The inverse of the measurements' covariance."""
        self.precision[np.diag_indices(len(points))] /= 2
        self.alpha = self.precision @ target
        """The mean at a new point is its covariance with the measured ones times this."""

    def loss(self, penalty: float) -> float:
        """Return the negative log likelihood, up to a constant, plus half the `penalty`."""
        return float(self._half_log_determinant + (self.target @ self.alpha + penalty) / 2)

    def into_gradient(self) -> Gradient:
        """Return the gradient of the loss. To save copies, this uses the posterior up."""
        points = self.points
        by_covariance = self.precision  # becomes twice the derivative by each covariance
        by_covariance -= np.outer(self.alpha, self.alpha)
        by_weight = []
        by_amplitude = []
        for part in self._parts:
            part *= by_covariance
            sums = part.sum(axis=1)
            by_weight.append(np.einsum("ij,ij->j", points, part @ points) - sums @ points**2)
            by_amplitude.append(sums.sum() / 2)
        by_weight.append(np.einsum("ij,ij->j", points, by_covariance @ points) / 2)
        del self.precision, self._parts
        return Gradient(
            weights=np.array(by_weight) * self.kernel.weights,
            amplitudes=np.array(by_amplitude),
            noises=by_covariance.diagonal() * self.noise / 2,
        )

    def left_out(self, units: Column) -> Column:
        """Return, for each point, what the points of the other units predict."""
        predicted = self.target.copy()
        for unit in np.unique(units):
            own = np.flatnonzero(units == unit)
            predicted[own] -= np.linalg.solve(self.precision[np.ix_(own, own)], self.alpha[own])
        return predicted

    def next_inflation(self) -> Column:
        """Take one step of expectation-maximisation for noise that follows Student's t."""
        residual = self.noise * self.alpha
        variance = np.maximum(self.noise - self.noise**2 * self.precision.diagonal(), 0)
        surprise = (residual**2 + variance) / self.kernel.noise(self.points)
        return np.asarray((_NOISE_FREEDOM + surprise) / (_NOISE_FREEDOM + 1))

    def mean_and_draws(self, points: Column, draws: int, random: np.random.Generator) -> Column:
        """Return a column with the mean at the points, and one for each draw from the posterior.

        Each is a draw from the prior, corrected by the data (Matheron's rule).
        """
        prior = _PriorDraws(self.kernel, draws, random)
        noise = np.sqrt(self.noise)[:, None] * random.normal(size=(len(self.points), draws))
        corrections = self.alpha[:, None] - self.precision @ (prior.at(self.points) + noise)
        alphas = np.column_stack([self.alpha, corrections])
        blocks = []
        for start in range(0, len(points), _BLOCK):
            block = points[start : start + _BLOCK]
            values = self.kernel(block, self.points) @ alphas
            values[:, 1:] += prior.at(block)
            blocks.append(values)
        return np.vstack(blocks)


def noise_inflation(kernel: Kernel, points: Column, target: Column) -> Column:
    """Estimate how many times the usual noise each measurement has: many for an outlier."""
    inflation = np.ones(len(target))
    for _ in range(_EM_STEPS):
        inflation = Posterior(kernel, points, target, inflation).next_inflation()
    return inflation


class Forecast:
    """The joint distribution at new points, and how it narrows as some of them are measured."""

    def __init__(self, kernel: Kernel, measured: Column, target: Column, points: Column) -> None:
        self._kernel = kernel
        self._points = points
        # Small variances are differences of large ones, and would drown in an inverse's rounding.
        cholesky = _cholesky(kernel(measured, measured), kernel.noise(measured))
        self._explained = solve_triangular(cholesky, kernel(measured, points), lower=True)
        self.mean = solve_triangular(cholesky, target, lower=True) @ self._explained
        self.noise = kernel.noise(points)
        remaining = kernel.variance(points) - (self._explained**2).sum(axis=0)
        self.variance = np.maximum(remaining, _MIN_VARIANCE)

    def covariance(self, rows: slice) -> Column:
        """Return the covariance of the points in these rows with all points."""
        prior = self._kernel(self._points[rows], self._points)
        return np.asarray(prior - self._explained[:, rows].T @ self._explained)

    def assume(self, row: int) -> Column:
        """Act as if this point had been measured at its mean.

        The covariance falls by the outer product of the result with itself.
        """
        deviation = np.sqrt(self.variance[row] + self.noise[row])
        explained: Column = self.covariance(slice(row, row + 1))[0] / deviation
        self._explained = np.vstack([self._explained, explained])
        self.variance = np.maximum(self.variance - explained**2, _MIN_VARIANCE)
        return explained


def _cholesky(covariance: Column, noise: Column) -> Column:
    """Return the lower factor of the measurements' covariance. It overwrites `covariance`."""
    covariance[np.diag_indices(len(noise))] += noise + _JITTER * covariance.diagonal()
    factor, _ = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
    return np.asarray(factor)


class _PriorDraws:
    """Functions drawn from the prior, as sums of random Fourier features."""

    def __init__(self, kernel: Kernel, draws: int, random: np.random.Generator) -> None:
        frequencies = [
            np.sqrt(2 * weights)[:, None] * random.normal(size=(len(weights), _FREQUENCIES))
            for weights in kernel.weights[:-1]
        ]
        self._frequencies = np.hstack(frequencies)
        waves = np.repeat(np.exp(kernel.log_amplitudes), _FREQUENCIES) / _FREQUENCIES
        variances = np.concatenate([waves, waves, kernel.weights[-1], [kernel.constant]])
        normal = random.normal(size=(len(variances), draws))
        self._coefficients = np.sqrt(variances)[:, None] * normal

    def at(self, points: Column) -> Column:
        """Return the values by point and draw."""
        angles = (points @ self._frequencies).astype(np.float32)
        features = np.column_stack([np.cos(angles), np.sin(angles), points, np.ones(len(points))])
        return np.asarray(features @ self._coefficients)
