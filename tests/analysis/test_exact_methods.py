"""Each exact method against brute force, on small tables full of ties and unsolved runs."""

import functools
import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from perfkb.analysis import portfolios
from perfkb.analysis.contributions import contributions
from perfkb.analysis.likeness import linked_groups, nearest
from perfkb.analysis.schedule_search import searched_schedule
from perfkb.analysis.schedules import best_schedules


@st.composite
def times(draw, algorithms=6, instances=8):
    rows = draw(st.integers(1, algorithms))
    columns = draw(st.integers(1, instances))
    cells = st.sampled_from([math.inf, math.inf, 0, 0.1, 1, 2, 2.5, 3, 5, 7, 10])
    return draw(arrays(float, (rows, columns), elements=cells, fill=st.nothing()))


def worth(q, members):
    return q[list(members)].max(axis=0).mean()


def optimum(q, size, including=()):
    subsets = itertools.combinations(range(len(q)), size)
    every = np.array([each for each in subsets if set(including) <= set(each)])
    return q[every].max(axis=1).mean(axis=1).max()


@given(times(), st.integers(0, 2), st.sampled_from([-50, 0, 20]))
def test_portfolios_of_every_size(table, required, shift):
    q = shift - np.minimum(table, 20)
    including = list(range(len(table)))[:required]
    sizes = range(max(1, len(including)), len(q) + 1)
    enumerated = [found for (found,) in portfolios.best_portfolios(q[None], sizes, including, 10)]
    for method in (enumerated, portfolios._searched(q, sizes, including, 10)):
        for size, found in zip(sizes, method, strict=True):
            assert found.proven
            assert len(set(found.members)) == size
            assert set(including) <= set(found.members)
            assert worth(q, found.members) == pytest.approx(optimum(q, size, including))


@pytest.mark.parametrize("seed", range(6))
def test_portfolios_that_need_branching_and_their_bound_when_cut_short(seed):
    random = np.random.default_rng(seed)
    q = random.random((18, 60)) if seed % 2 else (random.random((18, 60)) < 0.2).astype(float)
    best = optimum(q, 4)
    ((found,),) = portfolios.best_portfolios(q[None], [4], [], 10)
    assert found.proven and worth(q, found.members) == pytest.approx(best)
    for seconds in (1e-9, 0.002, 0.012):
        ((early,),) = portfolios.best_portfolios(q[None], [4], [], seconds)
        assert len(early.members) == 4 and worth(q, early.members) + early.slack >= best - 1e-12


def most_solved(table, cutoff, most):
    ends = [[-1, *sorted(set(row[row <= cutoff]))] for row in table]
    slices = np.array(list(itertools.product(*ends)), float)
    in_time = np.maximum(slices, 0).sum(axis=1) <= cutoff + 1e-9
    few_enough = (slices >= 0).sum(axis=1) <= most
    return (table <= slices[in_time & few_enough, :, None]).any(axis=1).sum(axis=1).max()


def check_schedule(found, table, cutoff, most):
    assert np.maximum(found.slices, 0).sum() <= cutoff + 1e-9
    assert (found.slices >= 0).sum() <= most
    assert (table <= found.slices[:, None]).any(axis=0).sum() == found.solved
    assert found.solved <= most_solved(table, cutoff, most) <= found.bound


@given(times(algorithms=4), st.integers(1, 4), st.sampled_from([3, 7.5, 10]))
def test_schedules(table, most, cutoff):
    tables = np.stack([table, table[::-1, ::-1]])
    for found, own in zip(
        [*best_schedules(tables, cutoff, most, 10), searched_schedule(table, cutoff, most, 10)],
        [*tables, table],
        strict=True,
    ):
        check_schedule(found, own, cutoff, most)
        assert found.solved == found.bound


def test_of_equal_small_schedules_the_one_with_fewest_slices_and_least_time_is_taken():
    table = np.array([[9, 1], [8, 2], [1, math.inf]])
    assert best_schedules(table[None], 10, 3, 10)[0].slices.tolist() == [-1, 8, -1]


@pytest.mark.parametrize("seed", range(6))
def test_schedules_that_need_branching_and_their_bound_when_cut_short(seed):
    random = np.random.default_rng(seed)
    solved = random.random((6, 30)) < 0.35
    table = np.where(solved, random.integers(1, 7, (6, 30)) ** 2 + 10.0, np.inf)
    found = searched_schedule(table, 80, 2 + seed % 3, 10)
    assert found.solved == found.bound
    for schedule in (found, searched_schedule(table, 80, 2 + seed % 3, 0.001)):
        check_schedule(schedule, table, 80, 2 + seed % 3)


@given(times(algorithms=5))
def test_contributions_against_every_order_of_joining(table):
    q = 20 - np.minimum(table, 20)
    marginal, shapley = contributions(q, np.zeros(q.shape[1]))
    everyone = frozenset(range(len(q)))

    @functools.cache
    def value(members):
        return q[list(members)].max(axis=0, initial=0).sum()

    orders = list(itertools.permutations(everyone))
    for a in everyone:
        earlier = [frozenset(order[: order.index(a)]) for order in orders]
        added = [value(members | {a}) - value(members) for members in earlier]
        assert shapley[a].sum() == pytest.approx(np.mean(added))
        assert marginal[a].sum() == pytest.approx(value(everyone) - value(everyone - {a}))


@given(times(algorithms=12, instances=3).filter(lambda table: len(table) > 1))
def test_nearest_neighbours_and_their_groups(table):
    q = 1e6 - np.minimum(table, 20)
    rows = np.arange(len(table))
    apart = ((q[:, None] - q) ** 2).sum(axis=2) + np.diag(np.full(len(q), np.inf))
    (found,) = nearest(q[None])
    assert apart[rows, found] == pytest.approx(apart.min(axis=1))
    graph = coo_array((np.ones(len(q)), (rows, found)), shape=apart.shape)
    _, parts = connected_components(graph, directed=False)
    (groups,) = linked_groups(found[None])
    assert ((groups[:, None] == groups) == (parts[:, None] == parts)).all()
