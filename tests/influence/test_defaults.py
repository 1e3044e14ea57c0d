"""What a default model must get right: its scale, corners, curves between levels, and its sign."""

import itertools

import numpy as np
import pytest

from perfkb import PerfkbError
from perfkb.expressions.parser import parse_expression
from perfkb.influence.learners import short_sums
from perfkb.influence.learners.corners import corners_in
from perfkb.influence.learners.methods import learn
from perfkb.influence.learners.sample import Repetitions, Sample
from perfkb.influence.model.conditions import roundest, thresholds
from perfkb.influence.model.export import as_python
from perfkb.influence.model.model import Model, combine
from perfkb.influence.model.options import describe
from perfkb.influence.model.storage import from_json, to_json

pytestmark = pytest.mark.usefixtures("quick_learners")


def grid(switches="", **levels):
    levels = dict.fromkeys(switches, (0, 1)) | levels
    table = np.array([*itertools.product(*levels.values())], float)
    return dict(zip(levels, table.T, strict=True))


def measured(columns, truth, noise=0.02, repeated=False):
    target = truth * np.exp(noise * np.random.default_rng(3).normal(size=len(truth)))
    repetitions = Repetitions(noise * truth, np.full(len(truth), 4)) if repeated else None
    return Sample(describe(columns), columns, target, repetitions)


def worst_error(model, columns, truth):
    return np.abs(model.evaluate(columns, len(truth)) / truth - 1).max()


def written(text, columns):
    return Model.from_formula(parse_expression(text), describe(columns))


def test_a_product_is_learned_as_one_and_a_sum_as_one():
    c = grid("abcde")
    product = learn(measured(c, 2 ** c["a"] * 3 ** c["b"] * 0.4 ** c["c"] * 1.5 ** c["d"]))
    total = learn(measured(c, 1 + 2 * c["a"] + 3 * c["b"] + 4 * c["c"] + c["d"]))
    assert (product.scale, len(product.terms)) == ("log", 5)
    assert (total.scale, len(total.terms)) == ("linear", 5)


@pytest.mark.parametrize("method", ["compact", "accurate", "stepwise"])
@pytest.mark.parametrize("scale", ["linear", "log"])
def test_the_scale_can_be_fixed(method, scale):
    c = grid("abcd")
    truth = 10 + c["a"] + 2 * c["b"]
    model = learn(measured(c, truth, 0.005), method, scale=scale)
    assert model.scale == scale and worst_error(model, c, truth) < 0.03


def test_a_scale_must_exist_and_suit_the_measurements():
    c = grid("ab")
    with pytest.raises(PerfkbError, match="above 0, and one is 0"):
        learn(measured(c, c["a"]), scale="log")
    with pytest.raises(PerfkbError, match="unknown scale"):
        learn(measured(c, c["a"] + 1), scale="ln")


@pytest.mark.parametrize(("method", "factor"), [("compact", 0.1), ("accurate", 6)])
def test_a_corner_of_switches_that_are_off_and_of_a_threshold_is_kept(method, factor):
    c = grid("abcd", x=(1, 2, 3, 4, 5))
    inside = (c["a"] + c["b"] + c["c"] == 0) & (c["x"] > 3)
    truth = (5 + c["d"] + c["x"] / 2) * np.where(inside, factor, 1)
    model = learn(measured(c, truth), method)
    assert worst_error(model, c, truth) < 0.15
    assert from_json(to_json(model)).terms == model.terms


def test_only_repetitions_tell_one_slow_configuration_from_an_outlier():
    c = grid("abcde")
    residuals = np.random.default_rng(0).normal(0, 0.02, 32)
    residuals[21] = 2
    assert corners_in(measured(c, np.ones(32)), residuals) == []
    (corner,) = corners_in(measured(c, np.ones(32), repeated=True), residuals)
    assert np.flatnonzero(corner.rows).tolist() == [21]


def test_outliers_that_fall_anywhere_are_rarely_a_corner():
    random = np.random.default_rng(0)
    sample = measured(grid("abcdefg"), np.ones(128))
    draws = (random.normal(0, 0.02, 128) + (random.random(128) < 0.05) for _ in range(30))
    assert sum(bool(corners_in(sample, residuals)) for residuals in draws) <= 2


def test_spikes_without_an_evident_cause_spoil_no_other_prediction():
    random = np.random.default_rng(0)
    c = {f"o{number}": random.integers(0, 2, 2100) * 1.0 for number in range(16)}
    truth = np.exp(c["o0"] - c["o1"] / 2)
    sample = measured(c, truth).take(np.arange(100))
    sample.target[[5, 50]] *= 300
    assert np.flatnonzero(short_sums.search(sample, ()).weights == 0).tolist() == [5, 50]
    assert worst_error(learn(sample), c, truth) < 0.1


def test_curves_stay_between_their_levels_and_the_error_counts_what_lies_between():
    times = {1: 90, 4: 41, 10: 39, 20: 38.5, 50: 30, 64: 12}
    c = grid("ab", x=list(times))
    model = learn(measured(c, np.array([times[x] for x in c["x"]]) * (1 + c["a"]), noise=0))
    between = {"x": np.arange(1.0, 65), "a": np.zeros(64), "b": np.zeros(64)}
    predicted = model.evaluate(between, 64)
    assert (np.diff(predicted) < 0.2).all() and predicted[[0, 9]] == pytest.approx([90, 39], 0.03)
    assert model.origin.error > 0.03 and "between the measured values of x" in model.origin.notes[0]


@pytest.mark.parametrize("law", [lambda n: 3 + n * np.log(n), lambda n: 1 + 500 / n, np.sqrt])
def test_a_sweep_is_its_law(law):
    sizes = 3.0 ** np.arange(1, 8)
    model = learn(measured({"n": sizes}, law(sizes)))
    assert len(model.terms) <= 2
    assert model.predict({"n": 20_000}) == pytest.approx(law(20_000), rel=0.1)


def test_a_sweep_across_a_cliff_is_no_law():
    c = {"n": np.arange(1.0, 17)}
    truth = np.where(c["n"] > 9, 40, 2.0)
    assert worst_error(learn(measured(c, truth)), c, truth) < 0.1


@pytest.mark.parametrize(
    ("factor", "has_rival", "is_learned"), [(300, False, True), (300, True, False), (6, True, True)]
)
def test_a_high_corner_is_learned_only_if_no_other_condition_could_be_its_cause(
    factor, has_rival, is_learned
):
    random = np.random.default_rng(0)
    c = {f"o{number}": random.integers(0, 2, 400) * 1.0 for number in range(14)}
    inside = c["o2"] * c["o3"] * c["o4"] * c["o5"] * c["o6"] == 1
    if has_rival:
        c["o7"][inside] = 1
    model = learn(measured(c, np.exp(c["o0"] - c["o1"] / 2) * np.where(inside, factor, 1)))
    corner = dict.fromkeys(c, 1.0) | {"o0": 0, "o1": 0}
    assert model.predict(corner) == pytest.approx(factor if is_learned else 1, rel=0.1)


def test_a_sum_stays_above_zero_where_the_sample_has_a_gap():
    c = grid("abcde")
    truth = 10 - 3 * c["a"] - 3 * c["b"] - 3 * c["c"] - 1.1 * c["d"]
    sample = measured(c, truth, noise=0.01).take(truth > 0)
    model = learn(sample, scale="linear")
    assert model.total(c, 32).min() > 0
    assert worst_error(model, sample.columns, sample.target) < 0.5


def test_a_positive_measure_stays_positive_far_outside_the_sample():
    c = grid("a", x=range(1, 9))
    model = from_json(to_json(learn(measured(c, 100 - 5 * c["x"] + c["a"], noise=0))))
    exported = {}
    exec(as_python(model), exported)
    assert model.predict({"a": 0, "x": 19}) == pytest.approx(5)
    assert 0 < model.predict({"a": 0, "x": 64}) == exported["predict"]({"a": 0, "x": 64})


@pytest.mark.parametrize("exponent", ["1 + a - 0.5*a*b", "1 + a + x/4", "b + 0.3*y + x*a"])
def test_a_sum_and_a_product_combine_exactly(exponent):
    c = grid("ab", x=(1, 2, 4), y=(np.nan, 2, 3))
    total, product = written("9 + 2*a + x", c), written(f"exp({exponent})", c)
    first, second = total.evaluate(c, 36), product.evaluate(c, 36)
    assert (total - product).evaluate(c, 36) == pytest.approx(first - second)
    assert combine([(2, product)], 5).evaluate(c, 36) == pytest.approx(2 * second + 5)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(0.4871, 0.5203, 0.5), (-3.2, 7.7, 0), (1234.5, 1299.1, 1250), (-0.0272, -0.0191, -0.02)],
)
def test_the_roundest_number(low, high, expected):
    assert roundest(low, high) == expected


def test_thresholds_are_round_and_each_divides_the_values_anew():
    values = np.sort(np.random.default_rng(0).random(200))
    cuts = thresholds(values, 16)
    assert len({*np.searchsorted(values, cuts, "right")} - {0, 200}) == 16
    assert all(len(f"{cut:g}") <= 5 for cut in cuts)
    assert thresholds(np.array([512.0, 1024, 2048]), 16) == [512, 1024]
