"""Planted models, in tables with all that makes real ones awkward."""

import math

import numpy as np
import pytest

from perfkb import PerfkbError
from perfkb.influence.learners import ensemble, stages, validation
from perfkb.influence.learners.methods import learn, model_of
from perfkb.influence.learners.sample import Sample, Task
from perfkb.influence.model.options import describe
from perfkb.influence.model.terms import spell

pytestmark = pytest.mark.usefixtures("quick_learners")
PLANTED = {"1": 50, "a": 20, "b": 15, "c": 5, "x": 2, "a*b": -10, "a*x": 1.5}
with_every_sign = pytest.mark.parametrize(
    "change", [lambda y: y, lambda y: -y, lambda y: y - 40], ids=["positive", "negative", "mixed"]
)


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    """One fold is enough for a test that does not look at the error."""
    monkeypatch.setattr(validation, "ENOUGH_TESTED", 1)


@pytest.fixture
def all_folds(quick, monkeypatch):
    """For tests of the intervals and of the reported error, which come from the folds."""
    monkeypatch.setattr(validation, "ENOUGH_TESTED", 2000)
    monkeypatch.setattr(ensemble, "FEW_ROWS", 400)


def configurations(rows, seed=0, binary="abcde"):
    random = np.random.default_rng(seed)
    columns = {name: random.integers(0, 2, rows) * 1.0 for name in binary}
    return columns | {"x": random.integers(1, 9, rows) * 1.0}


def planted(columns, terms=PLANTED):
    ones = np.ones(len(columns["a"]))
    return sum(
        c * math.prod(columns.get(name, ones) for name in term.split("*"))
        for term, c in terms.items()
    )


def curved(c):
    """No short sum of the learners' atoms."""
    return 10 + 30 * np.exp(np.sin(c["x"] / 2 + c["a"]) + 0.4 * c["b"] - 0.7 * c["b"] * c["c"])


def noisy(target, size, seed=0):
    return target * (1 + size * np.random.default_rng([seed, 1]).normal(size=len(target)))


def learned(columns, target, method="compact"):
    return learn(Sample(describe(columns), columns, target), method)


def terms(model):
    return dict(model.spelled_terms())


def mean_error(predicted, measured, relative):
    errors = np.abs(predicted - measured)
    return np.mean(errors / np.abs(measured) if relative else errors)


def error(model, columns, truth):
    return mean_error(model.evaluate(columns, len(truth)), truth, relative=True)


@pytest.mark.parametrize("method", ["compact", "accurate"])
@pytest.mark.parametrize(("sign", "constant"), [(-1, 50), (1, -20), (1, -2), (1e-9, 0), (1e12, 50)])
def test_a_planted_model_is_recovered_whatever_its_signs_and_size(method, sign, constant):
    columns = configurations(120)
    truth = {term: sign * c for term, c in (PLANTED | {"1": constant}).items() if c}
    model = learned(columns, planted(columns, truth), method)
    assert terms(model) == pytest.approx(truth, rel=1e-9, abs=0)


def test_options_that_matter_only_together():
    columns = configurations(200) | {"y": configurations(200, 1)["x"]}
    x, y = columns["x"], columns["y"]
    model = learned(columns, 40 + x**2 + 3 * y**2 + 2 * x * y)
    assert terms(model) == pytest.approx({"1": 40, "x^2": 1, "y^2": 3, "x*y": 2})


def test_constant_and_collinear_columns_change_nothing_and_twins_are_named():
    columns = configurations(100)
    columns |= {
        "on": np.ones(100),
        "size": np.full(100, 7.0),
        "twin": columns["a"],
        "y": 2 * columns["x"] + 1,
    }
    model = learned(columns, planted(columns))
    assert len(model.terms) == len(PLANTED)
    assert error(model, columns, planted(columns)) < 1e-9
    assert "a and twin" in " ".join(model.origin.notes)


def test_fewer_rows_than_options():
    columns = configurations(40, binary=["a", "b", "c", *(f"o{number}" for number in range(77))])
    truth = {"1": 10, "a": 8, "b": 3, "a*c": 5}
    assert terms(learned(columns, planted(columns, truth))) == pytest.approx(truth)


@pytest.mark.parametrize("factor", [30, 0.01, -1])
def test_outliers_bend_no_coefficient(factor):
    columns = configurations(200)
    target = planted(columns)
    target[:8] *= factor
    assert terms(learned(columns, target)) == pytest.approx(PLANTED, abs=1e-3)


@pytest.mark.parametrize("factor", [30, 0.01])
def test_outliers_hardly_bend_an_accurate_model(factor):
    columns, others = configurations(150), configurations(300, 1)
    target = noisy(curved(columns), 0.01)
    target[:5] *= factor
    assert error(learned(columns, target, "accurate"), others, curved(others)) < 0.03


def test_a_categorical_option_and_its_one_hot_columns_give_the_same_predictions():
    columns = configurations(90)
    codec = np.random.default_rng(3).choice(np.array(["gzip", "lz4", "zstd"], object), 90)
    target = 9 + 4 * (codec == "lz4") + 2 * (codec == "gzip") * columns["x"]
    one_hot = columns | {f"codec_{value}": (codec == value) * 1.0 for value in set(codec)}
    for table in (columns | {"codec": codec}, one_hot):
        model = learned(table, target)
        assert error(model, table, target) < 1e-9
        assert not any("gzip" in term for term in terms(model)), "the reference has no terms"


@pytest.mark.parametrize("method", ["compact", "accurate", "stepwise"])
def test_the_order_of_rows_and_columns_does_not_matter(method):
    columns, order = configurations(60), np.random.default_rng(1).permutation(60)
    columns |= {"twin": columns["b"], "codec": np.array(["p", "q", "r"] * 20, object)}
    target = noisy(curved(columns), 0.02)
    first = learned(columns, target, method)
    shuffled = {name: columns[name][order] for name in reversed(columns)}
    second = learned(shuffled, target[order], method)
    assert first.terms == second.terms
    assert first.intervals == second.intervals
    assert first.origin == second.origin


@with_every_sign
@pytest.mark.usefixtures("all_folds")
def test_accurate_beats_a_short_search_and_knows_its_error(change):
    columns, others = configurations(120), configurations(500, 1)
    target = change(noisy(curved(columns), 0.01))
    truth = change(noisy(curved(others), 0.01, 1))
    relative = (truth > 0).all() or (truth < 0).all()
    long = learned(columns, target, "accurate")
    real = mean_error(long.evaluate(others, 500), truth, relative)
    sample = Sample(describe(columns), columns, target)
    short = model_of(stages.sum_or_product(Task(sample)), sample, "compact")
    beaten = mean_error(short.evaluate(others, 500), truth, relative)
    assert real < 0.8 * beaten
    assert 0.6 * real < long.origin.error < 1.6 * real
    assert long.intervals.keys() == long.terms.keys()


def test_accurate_bridges_values_that_were_not_measured(monkeypatch):
    monkeypatch.setattr(ensemble, "FEW_ROWS", 400)  # all five processes
    columns, others = configurations(120), configurations(200, 1)
    columns["x"] = np.resize([1.0, 3, 5, 7], 120)

    def truth(c):
        return 20 * np.exp(0.2 * c["x"] + 0.5 * c["a"] - 0.3 * c["b"] + 0.2 * c["c"] + 0.1 * c["d"])

    model = learned(columns, truth(columns), "accurate")
    assert model.scale == "log"
    assert error(model, others, truth(others)) < 0.02


def test_an_option_that_exists_only_in_some_configurations():
    columns = configurations(100)
    level = np.where(columns["a"] == 1, columns["x"], np.nan)
    target = curved(columns | {"x": np.nan_to_num(level)})
    columns["x"] = level
    assert error(learned(columns, target, "accurate"), columns, target) < 0.01


@pytest.mark.usefixtures("all_folds")
def test_intervals_cover_the_planted_coefficients_and_zero_for_the_rest():
    covered, found = [], []
    for seed in range(10):
        columns = configurations(100, seed)
        model = learned(columns, noisy(planted(columns), 0.02, seed))
        intervals = {spell(term, model.options): ends for term, ends in model.intervals.items()}
        covered += [low <= PLANTED.get(term, 0) <= high for term, (low, high) in intervals.items()]
        found += [math.prod(intervals.get(term, [0])) > 0 for term in PLANTED]
    assert np.mean(covered) >= 0.95
    assert np.mean(found) >= 0.95


@pytest.mark.usefixtures("all_folds")
def test_no_interval_finds_an_effect_in_noise():
    for seed in range(3):
        columns = configurations(40, seed, "abcdefghijklmno")
        model = learned(columns, noisy(np.full(40, 9.0), 0.1, seed))
        shown = [term for term, (low, high) in model.intervals.items() if low * high > 0]
        assert [spell(term, model.options) for term in shown] in ([], ["1"])
        assert model.origin.error > 0.05


@pytest.mark.usefixtures("all_folds")
def test_a_design_is_tested_on_numeric_settings_that_it_did_not_see():
    random = np.random.default_rng(0)
    setting = np.repeat(np.arange(8), 8)
    columns = configurations(64) | {name: random.permutation(8)[setting] * 1.0 for name in "xy"}
    target = random.uniform(10, 30, 8)[setting]  # easy to remember, and impossible to predict
    for method in ("compact", "accurate"):
        assert learned(columns, target, method).origin.error > 0.15


@pytest.mark.parametrize("method", ["compact", "accurate", "stepwise"])
@pytest.mark.parametrize("value", [0.0, 7.0])
def test_a_constant_measurement(method, value):
    model = learned(configurations(20), np.full(20, value), method)
    assert terms(model) == pytest.approx({"1": value} if value else {})


@pytest.mark.parametrize("method", ["compact", "accurate", "stepwise"])
def test_the_smallest_samples(method):
    two_rows = learned({"a": np.array([0.0, 1])}, np.array([2.0, 5]), method)
    assert terms(two_rows) == pytest.approx({"1": 2, "a": 3})
    one_setting = learned({"a": np.ones(12)}, noisy(np.ones(12), 0.01), method)
    assert terms(one_setting) == pytest.approx({"1": 1}, rel=0.02)
    with pytest.raises(PerfkbError, match="at least two"):
        learned({"a": np.ones(1)}, np.ones(1), method)


def test_an_accurate_model_is_one_formula_that_survives_storage_and_spelling(load):
    columns = configurations(80)
    columns["x"] *= 2
    rows = {row[:-1]: row for row in zip(*columns.values(), curved(columns), strict=True)}.values()
    kb = load("\n".join(["a,b,c,d,e,x,time", *(",".join(map(str, row)) for row in rows)]))
    kb.model.learn("m", method="accurate")
    stored = kb.query("m").model
    binary = ", ".join(name for name in stored.used_options if name != "x")
    written = kb.query(f"formula({stored}, binary = [{binary}])").model
    assert "min(" in str(stored)
    assert written.terms == pytest.approx(stored.terms)
    assert error(stored, columns, curved(columns)) < 0.02


def test_a_huge_option_value_is_learned_and_a_huge_measurement_refused():
    columns = configurations(40)
    columns["x"] = np.where(columns["x"] > 4, 1e75, 0)
    target = 3 + columns["a"] + 2e-75 * columns["x"]
    expected = {"1": 3, "a": 1, "x": 2e-75}
    assert terms(learned(columns, target)) == pytest.approx(expected, rel=1e-9, abs=0)
    with pytest.raises(PerfkbError, match=r"one is 3e\+200"):
        learned(columns, np.full(40, 3e200))


@with_every_sign
def test_a_large_sample_with_outliers_is_learned_to_its_noise(change, monkeypatch):
    monkeypatch.setattr(stages, "MAX_ROWS", 500)
    columns, others = configurations(800, binary="abcdefgh"), configurations(500, 1, "abcdefgh")
    target = change(noisy(curved(columns), 0.01))
    target[:8] *= 30
    model = learned(columns, target, "accurate")
    missed = np.abs(model.evaluate(others, 500) - change(curved(others)))
    assert missed.mean() < 0.01 * curved(others).mean()
    assert any("min(" in term for term in terms(model)), "not the compact model"
    assert model.intervals.keys() == model.terms.keys()
