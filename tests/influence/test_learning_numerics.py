"""The incremental numerics of the learners, against refitting from scratch."""

import numpy as np
import pytest

from perfkb.influence.learners import gaussian_process
from perfkb.influence.learners.atoms import Atoms, piecewise, readable
from perfkb.influence.learners.coordinates import coordinates
from perfkb.influence.learners.distillation import distil
from perfkb.influence.learners.sample import Sample
from perfkb.influence.learners.search import Search
from perfkb.influence.learners.surroundings import surroundings
from perfkb.influence.model.options import describe


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def sample(random):
    columns = {name: random.integers(0, 2, 80) * 1.0 for name in "abc"} | {
        "x": 2.0 ** random.integers(1, 5, 80)
    }
    return Sample(
        describe(columns),
        columns,
        columns["a"] + np.sin(columns["x"]) + 0.1 * random.normal(size=80),
    )


@pytest.fixture
def posterior(sample, random):
    space = coordinates(sample.options, sample.columns, 80, ())
    return gaussian_process.Posterior(
        gaussian_process.tune(space, np.arange(80), sample.target, random),
        space.values,
        sample.target,
    )


def test_a_search_knows_every_gain_and_loss_after_any_moves(sample, random):
    atoms, weights = Atoms(sample, readable(sample, ())), random.uniform(0.5, 2, 80)
    search = Search(atoms, sample.target, weights, atoms.costs, 3, [(), (0,)])

    def refitted(features):
        return np.linalg.lstsq(atoms.design(features) * weights[:, None], sample.target * weights)[
            1
        ][0]

    for move in range(18):
        if move % 3 == 2:
            search.remove(random.integers(1, len(search.features)))
        else:
            assert search.add(
                search.candidate(random.choice(np.flatnonzero(search.candidates()[0])))
            )
    gains, chosen = search.candidates()[0], search.features
    for number in np.flatnonzero(gains):
        assert search.loss - gains.flat[number] == pytest.approx(
            refitted([*chosen, search.candidate(number)])
        )
    without = [refitted(chosen[:at] + chosen[at + 1 :]) for at in range(len(chosen))]
    assert search.loss + search.losses() == pytest.approx(without)


def test_the_gradient_of_the_likelihood(sample, random, monkeypatch):
    from scipy.optimize import approx_fprime, minimize

    def checked(cost, start, arguments, *others, **options):
        numeric = approx_fprime(start, lambda at: cost(at, *arguments)[0], 1e-6)
        assert cost(start, *arguments)[1] == pytest.approx(numeric, abs=0.01)
        return minimize(cost, start, arguments, *others, **options)

    monkeypatch.setattr(gaussian_process, "minimize", checked)
    gaussian_process.tune(
        coordinates(sample.options, sample.columns, 80, ()), np.arange(80), sample.target, random
    )


def test_leaving_a_unit_out_equals_fitting_without_it(posterior, random):
    points, held = posterior.points, np.arange(80) < 4
    without = gaussian_process.Posterior(posterior.settings, points[~held], posterior.target[~held])
    expected = without.at(points[held], 1, random)[:, 0]
    assert posterior.left_out(np.arange(80) // 4)[held] == pytest.approx(expected, abs=1e-5)


def test_draws_have_the_variance_of_the_posterior(posterior, random):
    exact = posterior.noise - posterior.noise**2 * posterior.inverse.diagonal()
    draws = np.hstack([posterior.at(posterior.points, 100, random)[:, 1:] for _ in range(10)])
    assert draws.var(axis=1) == pytest.approx(exact, rel=0.3)


def test_walks_keep_groups_and_implications_and_reach_new_values(random):
    member, parent = random.integers(0, 3, 100), random.integers(0, 2, 100) * 1.0
    columns = {f"m_{each}": (member == each) * 1.0 for each in range(3)} | {
        "x": random.choice([0.0, 4, 8], 100)
    }
    columns |= {"parent": parent, "child": parent * random.integers(0, 2, 100)}
    points = surroundings(Sample(describe(columns), columns, np.ones(100)), 2000, random)
    assert (points["m_0"] + points["m_1"] + points["m_2"] == 1).all()
    assert (points["child"] <= points["parent"]).all()
    assert set(points["x"]) == {0, 2, 4, 6, 8, 12, 16}


def test_any_function_of_a_small_space_is_distilled(sample, random):
    points = np.unique(np.array(list(sample.columns.values())), axis=1)
    count = points.shape[1]
    sample = Sample(
        sample.options, dict(zip(sample.columns, points, strict=True)), random.normal(size=count)
    )
    atoms, rows = Atoms(sample, piecewise(sample, ())), np.tile(np.arange(count), 20)
    total, _ = distil(atoms, sample.target, np.ones(count), rows, rows, 1e-4)
    assert atoms.design(total.features) @ total.solve(sample.target[rows]) == pytest.approx(
        sample.target, abs=0.01
    )
