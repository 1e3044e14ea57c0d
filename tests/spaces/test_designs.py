"""Numeric designs against their definitions, and random samples against equal chances."""

import itertools
from collections import Counter
from random import Random

import numpy as np
import pytest

from perfkb.errors import PerfkbError
from perfkb.expressions.domains import Steps
from perfkb.spaces import box_behnken, plackett_burman
from perfkb.spaces.counting import Search
from perfkb.spaces.drawing import Distances, uniform
from perfkb.spaces.sampling import Sampling, sample
from perfkb.spaces.space import Constraint, Option, Space


def numbers(options, values=3, switches="", constraints=()):
    ranges = {f"x{n}": Option("numeric", Steps(0, 1, values)) for n in range(options)}
    return Space(dict.fromkeys(switches, Option()) | ranges, tuple(map(Constraint, constraints)))


def rows(space, design, binary=(), seed=0):
    return [tuple(each.values()) for each in sample(space, binary, design, seed)]


def test_plackett_burman_is_figure_1_of_the_paper():
    figure = "01120221 10112022 21011202 22101120 02210112 20221011 12022101 11202210 00000000"
    design = rows(numbers(8), "plackett-burman:9,3")
    assert ["".join(map(str, row)) for row in design] == figure.split()


@pytest.mark.parametrize(
    ("design", "table"),
    [
        ("box-behnken", "--0 -+0 +-0 ++0 -0- -0+ +0- +0+ 0-- 0-+ 0+- 0++ 000"),
        ("central-composite", "--- --+ -+- -++ +-- +-+ ++- +++ -00 +00 0-0 0+0 00- 00+ 000"),
    ],
)
def test_response_surface_designs_for_three_factors(design, table):
    """The points of Table 3.24 in NIST's Engineering Statistics Handbook (CCF and Box-Behnken).

    There the first factor changes fastest. The order here is that of earlier releases.
    """
    found = rows(numbers(3), design)
    assert ["".join("-0+"[level] for level in row) for row in found] == table.split()


@pytest.mark.parametrize(
    ("runs", "levels"), [(9, 3), (27, 3), (81, 3), (25, 5), (125, 5), (49, 7), (16, 2)]
)
def test_plackett_burman_is_orthogonal_and_has_full_rank(runs, levels):
    design = rows(numbers((runs - 1) // (levels - 1), levels), f"plackett-burman:{runs},{levels}")
    for first, second in itertools.combinations(zip(*design, strict=True), 2):
        pairs = Counter(zip(first, second, strict=True))
        assert list(pairs.values()) == [runs // levels**2] * levels**2
    widest = np.array(plackett_burman.rows(runs, levels, plackett_burman.capacity(runs, levels)))
    assert np.linalg.matrix_rank(widest - widest.mean(axis=0)) == widest.shape[1]


def test_levels_spread_over_the_values_that_are_left():
    space = numbers(1, 101, "a", ["a -> x0 >= 60"])
    off = {(0, 0), (0, 50), (0, 100)}
    on = {(1, 60), (1, 80), (1, 100)}
    assert set(rows(space, "plackett-burman:9,3")) == off | on


def test_points_that_break_a_constraint_move_and_say_so():
    sampling = Sampling(numbers(2, 11, constraints=["x0 + x1 <= 10"]), (), "plackett-burman:9,3")
    points = {tuple(each.values()) for each in sampling.configurations}
    assert points == {(0, 0), (0, 5), (0, 10), (5, 0), (5, 5), (10, 0)}
    assert "nearest valid" in sampling.notes[0]


@pytest.mark.parametrize(
    ("design", "off_centre"),
    [("central-composite", {0, 1, 4}), ("box-behnken", {0, 2}), ("one-factor:3", {0, 1})],
)
def test_classic_designs(design, off_centre):
    grid = itertools.product(range(3), repeat=4)
    expected = [point for point in grid if 4 - point.count(1) in off_centre]
    assert sorted(rows(numbers(4), design)) == expected


@pytest.mark.parametrize(
    ("options", "runs"),
    [(6, 48), (7, 56), (8, 112), (9, 120), (10, 160), (11, 176), (12, 192), (16, 384)],
)
def test_larger_box_behnken_designs_are_balanced_and_determine_a_quadratic(options, runs):
    design = np.array(box_behnken.rows(options)) - 1
    assert len(design) == runs + 1
    gram = design.T @ design
    assert (gram == gram[0, 0] * np.eye(options)).all()
    products = itertools.combinations_with_replacement([np.ones(len(design)), *design.T], 2)
    terms = np.array([first * second for first, second in products])
    assert np.linalg.matrix_rank(terms) == len(terms)


def test_d_optimal_finds_the_best_determinant():
    def determinant(points):
        return abs(np.linalg.det([[1, x, y, x * x, y * y, x * y] for x, y in points]))

    best = max(map(determinant, itertools.combinations(itertools.product(range(3), repeat=2), 6)))
    assert determinant(rows(numbers(2), "d-optimal:6")) == pytest.approx(best)


@pytest.mark.parametrize(
    ("options", "design"),
    [
        (9, "plackett-burman:9,3"),
        (40, "plackett-burman:49,7"),
        (30, "central-composite"),
        (2, "box-behnken"),
        (5, "d-optimal:4"),
    ],
)
def test_a_design_that_does_not_fit_names_one_that_does(options, design):
    with pytest.raises(PerfkbError, match="This one fits") as error:
        rows(numbers(options), design)
    assert rows(numbers(options), error.value.hint.split()[-1])


def test_each_partial_configuration_gets_the_whole_design():
    partials = rows(numbers(0, switches="abc"), None, ["pair-wise"])
    design = rows(numbers(2, 9), "random:5")
    crossed = rows(numbers(2, 9, "abc"), "random:5", ["pair-wise"])
    assert len(crossed) == 15
    assert crossed == [partial + point for partial in partials for point in design]
    assert crossed != rows(numbers(2, 9, "abc"), "random:5", ["pair-wise"], seed=1)


@pytest.mark.parametrize(
    ("binary", "design", "size"),
    [
        ("all", None, "67,108,864,000,000"),
        ("option-wise", "all", "27,000,000"),
        ("t-wise:8", None, "up to 1,562,275"),
        ("pair-wise", "random:1000", "325,000"),
    ],
)
def test_a_sample_that_is_too_large_is_refused_with_its_size(binary, design, size):
    with pytest.raises(PerfkbError, match=f"would have {size} configurations"):
        rows(numbers(3, 100, "abcdefghijklmnopqrstuvwxyz"), design, [binary])


@pytest.mark.parametrize(
    "strategy", ["pairwise", "random", "random:0", "random:-1", "t-wise:x", "all:3", ""]
)
def test_unreadable_strategies(strategy):
    with pytest.raises(PerfkbError, match="binary strategy"):
        rows(numbers(1), None, [strategy])


LOPSIDED = numbers(0, switches="abcde", constraints=["b or c or d or e -> a"])
"""A coin tossed for `a` would give one of its 17 configurations half of the time."""


def is_even(seen):
    """By Pearson's test at 0.1%, whose critical values are for 16 and 5 degrees of freedom."""
    expected = seen.total() / len(seen)
    statistic = sum((times - expected) ** 2 / expected for times in seen.values())
    return statistic < {17: 39.25, 6: 20.52}[len(seen)]


def test_random_samples_are_uniform():
    diagram, chance = Search(LOPSIDED).diagram(), Random(0)
    seen = Counter()
    for _ in range(1700):
        seen.update(frozenset(each.items()) for each in uniform(diagram, 2, chance))
    assert len(seen) == 17 and is_even(seen)


def test_distances_take_turns_and_are_uniform_within():
    search, chance = Search(LOPSIDED), Random(0)
    distances = Distances(LOPSIDED, search, search.diagram())
    seen = Counter()
    for _ in range(300):
        drawn = distances.draw(6, chance)
        assert sorted(sum(each.values()) for each in drawn) == list(range(6))
        seen.update(frozenset(each.items()) for each in drawn if sum(each.values()) == 3)
    assert len(seen) == 6 and is_even(seen)
