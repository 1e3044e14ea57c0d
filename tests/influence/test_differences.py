import itertools

import numpy as np
import pytest

from perfkb.influence.explaining.differences import Pairs, changes_between
from perfkb.influence.learners.sample import Repetitions
from perfkb.influence.model.options import describe
from perfkb.influence.model.terms import spell

A, B, C, X = np.array([*itertools.product((0, 1), (0, 1), (0, 1), (1, 2, 4, 8.0))]).T
COLUMNS = {"a": A, "b": B, "c": C, "x": X}
OPTIONS = describe(COLUMNS)
TRUTH = 40 + 30 * A + 60 * B * C + 4 * X
NOISES = {
    "proportional": lambda rng: TRUTH * rng.normal(1, 0.02, 32),
    "outliers": lambda rng: TRUTH * rng.normal(1, 0.01, 32) * np.where(rng.random(32) < 0.05, 2, 1),
    "uneven": lambda rng: TRUTH + rng.normal(0, 0.5 + 5 * A * B),
    "coarse": lambda rng: np.round(TRUTH / 5 + rng.normal(0, 0.04, 32)) * 5,
}


def changes(before, after):
    found = changes_between(Pairs(OPTIONS, COLUMNS, before, after))
    return {spell(each.term, OPTIONS): each for each in found}


@pytest.mark.parametrize("noise", NOISES)
def test_noise_alone_is_rarely_a_change(noise):
    rng = np.random.default_rng(0)
    assert sum(bool(changes(NOISES[noise](rng), NOISES[noise](rng))) for _ in range(20)) <= 1


def test_planted_changes_come_largest_first_and_inside_their_intervals():
    rng = np.random.default_rng(0)
    planted = {"c*x": -5, "a": 20}
    found = changes(TRUTH + rng.normal(0, 1, 32), TRUTH + rng.normal(0, 1, 32) + 20 * A - 5 * C * X)
    assert list(found) == list(planted)
    assert all(found[term].low < change < found[term].high for term, change in planted.items())


def test_a_change_in_exact_measurements_is_exact():
    found = changes(TRUTH, TRUTH + 100 * A * B)
    assert {term: each.change for term, each in found.items()} == {"a*b": pytest.approx(100)}


def test_equal_ticks_of_a_coarse_clock_are_no_change():
    before = np.round(TRUTH / 5) * 5
    assert changes(before, before + 5 * A * B * (X > 4)) == {}


def test_a_factor_on_fast_configurations_is_seen_beside_a_larger_absolute_change():
    rng = np.random.default_rng(0)
    truth = np.exp(4 * A + B + X / 4)
    before = truth * rng.normal(1, 0.01, 32)
    found = changes(before, truth * 0.8**A * 2**C * rng.normal(1, 0.01, 32))
    assert {term: each.relative for term, each in found.items()} == pytest.approx(
        {"a": -0.2, "c": 1}, abs=0.03
    )


def test_the_first_member_of_a_group_can_be_named():
    member = np.arange(32) % 4
    columns = {f"g{number}": (member == number) * 1.0 for number in range(4)}
    after = TRUTH * np.where(member == 0, 0.5, 1) * np.random.default_rng(0).normal(1, 0.01, 32)
    (change,) = changes_between(Pairs(describe(columns), columns, TRUTH, after))
    assert (str(change.term), change.relative) == ("g0", pytest.approx(-0.5, abs=0.02))


def test_repetitions_show_a_change_in_one_of_three_configurations():
    columns = {"codec": np.array(["lz4", "none", "zstd"], object)}
    before, after = np.array([10.03, 4.99, 20.11]), np.array([13.01, 5.01, 19.93])
    assert changes_between(Pairs(describe(columns), columns, before, after)) == []
    repetitions = Repetitions(0.01 * before, np.full(3, 18))
    (change,) = changes_between(Pairs(describe(columns), columns, before, after, repetitions))
    assert "lz4" in str(change.term) and change.low < 3 < change.high
