"""Tunes a Gaussian process: which coordinates matter, and how noisy the measurements are.

Parameters maximise the marginal likelihood times a prior (Rasmussen and Williams 2006, chapter 5).
The hierarchical prior predicts best, and may pass a surprising measurement off as noise. A search
for the optimum must follow such surprises, so it takes the plain prior of a Matérn kernel.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from perfkb.influence.arrays import Column
from perfkb.influence.learners.coordinates import Coordinates
from perfkb.influence.learners.gaussian_process import Kernel, Posterior, noise_inflation

_ROUNDS = 2
"""Outliers are weighed down before each round."""
_STEPS = 20
_LIMITS = {"maxfun": _STEPS, "maxiter": _STEPS, "ftol": 1e-5, "maxcor": _STEPS}
_START_SPREAD = 0.3

# The means and standard deviations of the hierarchical prior, all on the log scale.
_WEIGHT_MEANS = np.array([[-2.5], [-1.0], [-3.0]])  # the broad, the narrow and the linear part
USUAL_SLOPE = float(np.exp(_WEIGHT_MEANS[-1, 0]))
"""The variance of a coordinate's slope that the prior expects."""
_FAMILY_SPREAD = 1.5
_AMPLITUDE_MEANS = np.array([0.0, -3.0])
_AMPLITUDE_SPREAD = 2
_NOISE_MEAN = -4.0
_NOISE_SPREAD = 3.0
_NOISE_SLOPE_SPREAD = 0.7

_MAX_LOG_WEIGHT = 5
_MAX_LOG_AMPLITUDE = 15

USUAL_NOISE = 0.01
"""The variance of the noise that a Matérn kernel expects, where that of the target is 1."""
_MATERN_SPREAD = 2.0
"""The standard deviation of the prior on each parameter's logarithm."""
_MATERN_BOUNDS = (-14, 6)
_MATERN_STEPS = 25


def tune_hierarchical(
    space: Coordinates, target: Column, random: np.random.Generator, emphasis: Column | float = 1.0
) -> Kernel:
    """Return the most probable kernel for a standardised target at the space's points."""
    objective = HierarchicalObjective(space, target, emphasis)
    parameters = _START_SPREAD * random.normal(size=objective.size)
    for _ in range(_ROUNDS):
        inflation = noise_inflation(objective.kernel(parameters), space.values, target)
        parameters = minimize(
            objective, parameters, args=(inflation,), method="L-BFGS-B", jac=True, options=_LIMITS
        ).x
    return objective.kernel(parameters)


def tune_matern(points: Column, target: Column) -> Kernel:
    """Return the most probable Matérn kernel, for a standardised target at the points."""
    objective = MaternObjective(points, target)
    bounds = [_MATERN_BOUNDS] * len(objective.means)
    found = minimize(
        objective, objective.means, jac=True, bounds=bounds, options={"maxiter": _MATERN_STEPS}
    )
    return objective.kernel(found.x)


class MaternObjective:
    """The negative log posterior of the logarithms of the weights, the signal and the noise."""

    def __init__(self, points: Column, target: Column) -> None:
        self._points = points
        self._target = target
        axes = points.shape[1]
        self.means = np.log([*np.full(axes, 1 / axes), 1, USUAL_NOISE])

    def kernel(self, parameters: Column) -> Kernel:
        values = np.exp(parameters)
        return Kernel.matern(weights=values[:-2], signal=values[-2], noise=values[-1])

    def __call__(self, parameters: Column) -> tuple[float, Column]:
        """Return the value and its gradient."""
        fit = Posterior(self.kernel(parameters), self._points, self._target)
        z = (parameters - self.means) / _MATERN_SPREAD
        loss = fit.loss(penalty=z @ z)
        by = fit.into_gradient()
        gradient = np.append(by.weights.sum(axis=0), [by.amplitudes.sum(), by.noises.sum()])
        return loss, gradient + z / _MATERN_SPREAD


class HierarchicalObjective:
    """The negative log posterior of `size` parameters, whose prior is standard normal.

    In order, they set the weights, the amplitudes, the level of the noise, and its slopes. The
    logarithm of a weight is a sum of parameters: one for all coordinates, one for the variable, one
    for the family and one of its own. A small sample thus sets few weights and a large one many.
    `emphasis` (parts by coordinates) multiplies the weights that the prior expects.
    """

    def __init__(self, space: Coordinates, target: Column, emphasis: Column | float = 1.0) -> None:
        self._emphasis = emphasis
        self._points = space.values
        self._target = target
        self._hierarchy = _hierarchy(space)
        for_weights = len(_WEIGHT_MEANS) * self._hierarchy.shape[1]
        self._sections = np.cumsum([for_weights, len(_AMPLITUDE_MEANS), 1])
        self.size = int(self._sections[-1]) + len(space.families)

    def kernel(self, parameters: Column) -> Kernel:
        weights, amplitudes, noise, slopes = np.split(parameters, self._sections)
        by_part = weights.reshape(len(_WEIGHT_MEANS), -1)
        log_weights = _WEIGHT_MEANS + (self._hierarchy @ by_part.T).T
        log_amplitudes = _AMPLITUDE_MEANS + _AMPLITUDE_SPREAD * amplitudes
        return Kernel(
            weights=self._emphasis * np.exp(np.minimum(log_weights, _MAX_LOG_WEIGHT)),
            log_amplitudes=np.minimum(log_amplitudes, _MAX_LOG_AMPLITUDE),
            log_noise=_NOISE_MEAN + _NOISE_SPREAD * noise[0],
            noise_slopes=_NOISE_SLOPE_SPREAD * slopes,
        )

    def __call__(self, parameters: Column, inflation: Column) -> tuple[float, Column]:
        """Return the value and its gradient."""
        fit = Posterior(self.kernel(parameters), self._points, self._target, inflation)
        loss = fit.loss(penalty=float(parameters @ parameters))
        by = fit.into_gradient()
        sections = [
            (self._hierarchy.T @ by.weights.T).T.ravel(),
            _AMPLITUDE_SPREAD * by.amplitudes,
            [_NOISE_SPREAD * by.noises.sum()],
            _NOISE_SLOPE_SPREAD * by.noises @ self._points,
        ]
        return loss, np.concatenate(sections) + parameters


def _hierarchy(space: Coordinates) -> sparse.csr_array:
    """Return what each parameter adds to the log weights of a part, by coordinate."""
    size = len(space.families)
    identity = sparse.eye_array(size, format="csr")
    by_variable = identity[space.variables][:, : space.variables.max() + 1]
    by_family = identity[space.families][:, : space.families.max() + 1]
    has_siblings = np.bincount(space.families)[space.families] > 1
    own = identity[:, np.flatnonzero(has_siblings)]
    levels = [np.ones((size, 1)), by_variable, _FAMILY_SPREAD * by_family, own]
    return sparse.hstack(levels, format="csr")
