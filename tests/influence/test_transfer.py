"""Learning beside earlier models, on planted laws."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from perfkb import PerfkbError
from perfkb.expressions.parser import parse_expression
from perfkb.influence.arrays import values_in
from perfkb.influence.learners import methods
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.from_formula import options_of_formula
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import describe, options_of
from perfkb.influence.model.storage import from_json, to_json
from perfkb.influence.model.support import Setting
from perfkb.influence.transfer.beside import learn_beside
from perfkb.influence.transfer.earlier_models import known_values, prediction_of, widened
from perfkb.influence.transfer.wider_points import wider_points
from perfkb.measuring import active
from perfkb.measuring.option_flags import read_options

pytestmark = pytest.mark.usefixtures("quick_learners")
GRID = list(itertools.product(*[(0.0, 1.0)] * 5, (1.0, 2.0, 4.0, 8.0), ("lz4", "raw", "xz")))
ALL = {
    name: np.array(values, object if name == "codec" else float)
    for name, values in zip([*"abcde", "x", "codec"], zip(*GRID, strict=True), strict=True)
}
OLD = "20 + 9*a + 14*b + 5*c + 12*a*d + 3*x + 7*e*b + 30*(codec = 'xz')"
UNRELATED = "50 - 9*c + 20*e - 2*x*d + 8*(codec = 'raw')"


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(active, "_POOL", 300)


def written(formula):
    """As if it had been learned from the whole grid."""
    model = Model.from_formula(parse_expression(formula), describe(ALL))
    return replace(model, measured={name: values_in(column) for name, column in ALL.items()})


def times(formula):
    return written(formula).evaluate(ALL, len(GRID))


def drawn(target, rows, noise=0.01, among=True):
    random = np.random.default_rng(0)
    chosen = random.permutation(np.flatnonzero(np.broadcast_to(among, len(GRID))))[:rows]
    columns = {name: column[chosen] for name, column in ALL.items()}
    measured = target[chosen] * np.exp(noise * random.normal(size=rows))
    return Sample(describe(columns), columns, measured)


def error_of(model, target):
    return np.mean(np.abs(model.evaluate(ALL, len(GRID)) / target - 1))


def test_few_runs_show_what_changed_and_the_right_model_is_picked():
    target = 3 * times(OLD) * (1 + 0.5 * ALL["c"])
    earlier = {"other": written(UNRELATED), "old": written(OLD)}
    model = learn_beside(drawn(target, 12), earlier, "accurate")
    assert error_of(model, target) < 0.02
    assert model.origin.error == pytest.approx(error_of(model, target), abs=0.015)
    assert "Next to nothing is taken from other." in model.origin.notes


def test_an_added_cost_and_an_unseen_word_keep_the_earlier_terms():
    new = f"{OLD} + 25*d"
    sample = drawn(times(new), 12, noise=0, among=ALL["codec"] != "xz")
    model = learn_beside(sample, {"old": written(OLD)})
    largest = {term: value for term, value in model.spelled_terms() if abs(value) > 1}
    assert largest == pytest.approx(dict(written(new).spelled_terms()), rel=0.1)
    stored = replace(model, measured={"codec": ("lz4", "raw")})
    assert "xz" in known_values(from_json(to_json(stored)), "codec")  # for the next release


@pytest.mark.parametrize(
    "change", [lambda old: 1000 / old, lambda old: -old, lambda old: 0.001 * (old - 60)]
)
def test_the_earlier_measure_may_be_turned_round_or_in_another_unit(change):
    target = change(times(OLD))
    model = learn_beside(drawn(target, 7, noise=0.001), {"old": written(OLD)})
    missed = model.evaluate(ALL, len(GRID)) - target
    assert np.abs(missed).mean() < 0.1 * target.std()


def test_a_switch_is_borrowed_if_the_data_lacks_it_but_not_if_the_scope_fixes_it():
    sample = drawn(2 * times(OLD), 6, noise=0, among=ALL["c"] == 0)
    borrowing = learn_beside(sample, {"old": written(OLD)})
    assert dict(borrowing.spelled_terms())["c"] == pytest.approx(10)
    assert "taken on trust: c." in borrowing.origin.notes[-1]
    narrowed = learn_beside(sample._replace(options=describe(ALL)), {"old": written(OLD)})
    assert narrowed.origin.like and "c" not in narrowed.used_options


def test_a_model_that_does_not_help_changes_nothing():
    sample = drawn(times(OLD), 9)
    model = learn_beside(sample, {"other": written(UNRELATED), "flat": written("7")})
    assert model.terms == methods.learn(sample).terms
    assert "Learned without other, flat" in model.origin.notes[-1]


def test_a_model_is_averaged_over_what_it_cannot_be_told():
    columns = {"b": np.array([0.0, 1, 1]), "codec": np.array(["xz", "lz4", "new"], object)}
    model = written("exp(4*a + b + 8*(codec = 'xz'))")
    values, is_logarithm = prediction_of(model, describe(columns), columns)
    assert is_logarithm
    assert values == pytest.approx([2 + 8, 2 + 1, 2 + 1 + 8 / 3], abs=0.4)


def test_groups_and_constraints_come_from_the_earlier_model():
    members = np.eye(4)[np.arange(24) % 4]
    columns = {f"mode_{n}": members[:, n] for n in range(4)} | {"fast": 1.0 * (np.arange(24) > 11)}
    model = replace(
        Model({}, describe(columns)),
        measured=dict.fromkeys(columns, (0.0, 1.0)),
        avoided=((Setting("fast", (1.0,)), Setting("mode_3", (1.0,))),),
    )
    few = {name: column[[0, 1, 2, 12, 13, 14, 16, 17]] for name, column in columns.items()}
    options = widened(describe(few), few, [model])
    sample = Sample(options, few, np.ones(8))
    points = wider_points(sample, [model], (), 200).columns
    assert (sum(points[f"mode_{n}"] for n in range(4)) == 1).all()
    assert points["mode_3"].any() and not (points["mode_3"] * points["fast"]).any()


@pytest.mark.parametrize(
    ("formula", "method", "message"),
    [
        ("a + 1", "stepwise", "stepwise cannot"),
        ("threads + 1", "compact", "shares no option"),
        ("a + threads", "compact", "needs a value for threads"),
    ],
)
def test_what_cannot_work_is_refused(formula, method, message):
    node = parse_expression(formula)
    earlier = {"old": Model.from_formula(node, options_of_formula(node, []))}
    with pytest.raises(PerfkbError, match=message):
        learn_beside(drawn(times(OLD), 9), earlier, method)


@pytest.mark.parametrize(("sign", "flip"), [(1, 1), (-1, 1), (1, -1)])
def test_a_budget_finds_a_narrow_optimum_that_the_earlier_model_knows(sign, flip):
    space = read_options([*"abcdef", "x=1..4"]).space
    formula = "50 + 2*x + 3*f - 40*a*b*c*(not d)*e + 60*d*(not a)*(not b)*c*f"
    old = Model.from_formula(parse_expression(formula), options_of(space))
    explorer = active.Explorer(space, options_of(space), "best", 8, 0, [old])
    measured = explorer.first(4)
    for _ in range(2):
        scores = 3 * flip * old.predict(measured)
        measured += explorer.choose(measured, scores, sign, 2)
    predictions = old.predict(measured)
    assert predictions.min() == 12 if sign == flip else predictions.max() == 121


@pytest.mark.parametrize("goal", ["model", "best"])
def test_a_misleading_model_and_failures_do_not_stop_a_budget(goal):
    space = read_options(["a", "x=1..40"]).space
    wrong = Model.from_formula(parse_expression("9 + 5*a + (x - 3)^2"), options_of(space))
    explorer = active.Explorer(space, options_of(space), goal, 12, 0, [wrong])
    measured = explorer.first(4)
    while len(measured) < 12:
        scores = [np.nan if c["x"] < 6 else 20 - 9 * c["a"] + abs(c["x"] - 25) for c in measured]
        measured += explorer.choose(measured, np.array(scores), 1, 2)
    assert len({tuple(each.values()) for each in measured}) == 12
    assert any(each["a"] and abs(each["x"] - 25) <= 5 for each in measured)
