"""The incremental numerics of the learners, against refitting from scratch."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from perfkb.influence.learners.coordinates import coordinates
from perfkb.influence.learners.distillation import distil
from perfkb.influence.learners.factors import Factors, piecewise, readable
from perfkb.influence.learners.gaussian_process import Forecast, Kernel, Posterior
from perfkb.influence.learners.hyperparameters import (
    HierarchicalObjective,
    MaternObjective,
    tune_hierarchical,
)
from perfkb.influence.learners.incremental_fit import IncrementalFit
from perfkb.influence.learners.sample import Sample
from perfkb.influence.learners.surroundings import surroundings
from perfkb.influence.model.options import describe


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def sample():
    random = np.random.default_rng(0)
    columns = {name: random.integers(0, 2, 80) * 1.0 for name in "abc"}
    columns["x"] = 2.0 ** random.integers(1, 5, 80)
    target = columns["a"] + np.sin(columns["x"]) + 0.1 * random.normal(size=80)
    return Sample(describe(columns), columns, target)


@pytest.fixture(scope="module")
def space(sample):
    return coordinates(sample.options, sample.columns, 80, ())


@pytest.fixture(scope="module")
def posterior(sample, space):
    kernel = tune_hierarchical(space, sample.target, np.random.default_rng(0))
    return Posterior(kernel, space.values, sample.target)


def test_a_fit_knows_every_gain_and_loss_after_any_moves(sample, random):
    factors = Factors(sample, readable(sample, ()))
    weights = random.uniform(0.5, 2, 80)
    fit = IncrementalFit(factors, sample.target, weights, factors.costs, 3, [(), (0,)])

    def loss_of(features):
        design = factors.design(features) * weights[:, None]
        _, losses, *_ = np.linalg.lstsq(design, sample.target * weights)
        return losses[0]

    for move in range(18):
        if move % 3 == 2:
            fit.remove(random.integers(1, len(fit.features)))
        else:
            gains, _ = fit.candidates()
            assert fit.add(fit.candidate(random.choice(np.flatnonzero(gains))))
    gains, _ = fit.candidates()
    chosen = fit.features
    for number in np.flatnonzero(gains):
        refitted = loss_of([*chosen, fit.candidate(number)])
        assert fit.loss - gains.flat[number] == pytest.approx(refitted)
    without = [loss_of(chosen[:at] + chosen[at + 1 :]) for at in range(len(chosen))]
    assert fit.loss + fit.removal_costs() == pytest.approx(without)


def test_the_gradient_under_the_hierarchical_prior(sample, space, random):
    objective = HierarchicalObjective(space, sample.target)
    parameters = 0.3 * random.normal(size=objective.size)
    inflation = random.uniform(1, 3, 80)
    numeric = approx_fprime(parameters, lambda at: objective(at, inflation)[0], 1e-6)
    assert objective(parameters, inflation)[1] == pytest.approx(numeric, abs=0.01)


def test_the_gradient_under_the_matern_prior(random):
    objective = MaternObjective(random.random((12, 3)), random.normal(size=12))
    parameters = objective.means + np.linspace(-1, 1, len(objective.means))
    numeric = approx_fprime(parameters, lambda at: objective(at)[0])
    assert objective(parameters)[1] == pytest.approx(numeric, rel=1e-3, abs=1e-3)


def test_the_matern_kernel_is_close_to_its_formula():
    points = np.linspace(0, 10, 200)[:, None]
    scaled = np.sqrt(5 * 4) * points[:, 0]
    exact = 3 * (1 + scaled + scaled**2 / 3) * np.exp(-scaled)
    kernel = Kernel.matern(np.array([4.0]), signal=3, noise=0.01)
    assert kernel(points[:1], points)[0] == pytest.approx(exact, abs=0.03)


def test_leaving_a_unit_out_equals_fitting_without_it(posterior, random):
    held = np.arange(80) < 4
    without = Posterior(posterior.kernel, posterior.points[~held], posterior.target[~held])
    expected = without.mean_and_draws(posterior.points[held], 1, random)[:, 0]
    assert posterior.left_out(np.arange(80) // 4)[held] == pytest.approx(expected, abs=1e-5)


def test_draws_have_the_variance_of_the_posterior(posterior, random):
    exact = posterior.noise - posterior.noise**2 * posterior.precision.diagonal()
    draws = [posterior.mean_and_draws(posterior.points, 100, random)[:, 1:] for _ in range(10)]
    assert np.hstack(draws).var(axis=1) == pytest.approx(exact, rel=0.3)


def test_assuming_a_measurement_equals_making_it(posterior):
    kernel, points, target = posterior.kernel, posterior.points, posterior.target
    assumed = Forecast(kernel, points[:10], target[:10], points)
    assumed.assume(10)
    assumed.assume(11)
    measured = np.append(target[:10], assumed.mean[10:12])
    made = Forecast(kernel, points[:12], measured, points)
    covariance = made.covariance(slice(None))
    refitted = Posterior(kernel, points[:12], measured)
    assert made.mean == pytest.approx(kernel(points, points[:12]) @ refitted.alpha, abs=1e-6)
    assert assumed.mean == pytest.approx(made.mean, abs=1e-6)
    assert assumed.variance == pytest.approx(covariance.diagonal(), abs=1e-6)
    assert assumed.covariance(slice(None)).ravel() == pytest.approx(covariance.ravel(), abs=1e-6)


def test_walks_keep_groups_and_implications_and_reach_new_values(random):
    member = random.integers(0, 3, 100)
    columns = {f"m_{each}": (member == each) * 1.0 for each in range(3)}
    columns["parent"] = random.integers(0, 2, 100) * 1.0
    columns["x"] = random.choice([0.0, 4, 8], 100)
    columns["child"] = columns["parent"] * random.integers(0, 2, 100)
    points = surroundings(Sample(describe(columns), columns, np.ones(100)), 2000, random)
    assert (points["m_0"] + points["m_1"] + points["m_2"] == 1).all()
    assert (points["child"] <= points["parent"]).all()
    assert set(points["x"]) == {0, 2, 4, 6, 8, 12, 16}


def test_any_function_of_a_small_space_is_distilled(sample, random):
    points = np.unique(np.array(list(sample.columns.values())), axis=1)
    count = points.shape[1]
    target = random.normal(size=count)
    whole = Sample(sample.options, dict(zip(sample.columns, points, strict=True)), target)
    factors = Factors(whole, piecewise(whole, ()))
    rows = np.tile(np.arange(count), 20)
    total, _ = distil(factors, target, np.ones(count), rows, rows, 1e-4)
    fitted = factors.design(total.features) @ total.solve(target[rows])
    assert fitted == pytest.approx(target, abs=0.01)
