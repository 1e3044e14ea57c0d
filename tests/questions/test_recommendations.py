"""What `optimize` recommends for a learned model, and the intervals of `predict`."""

import itertools
import json
import math
import random
from dataclasses import replace

import pytest

import perfkb
from perfkb import PerfkbError
from perfkb.influence.model.storage import from_json, to_json

pytestmark = pytest.mark.usefixtures("quick_learners")
FACTORS = {"a": 0.5, "b": 0.7, "c": 0.6, "d": 1.4, "e": 1.6, "f": 0.75}
GRID = list(itertools.product((0, 1), repeat=6))
OPTIMUM = (1, 1, 1, 0, 0, 1)
WORST = (0, 0, 0, 1, 1, 0)


def table(configurations, factors=FACTORS, noise=0.01, failing=()):
    chance = random.Random(1)
    lines = [",".join([*factors, "status", "time"])]
    for values in configurations:
        time = 50 * chance.gauss(1, noise) * math.prod(map(pow, factors.values(), values))
        outcome = ("crash", "") if values in failing else ("solved", time)
        lines.append(",".join(map(str, [*values, *outcome])))
    return "\n".join(lines)


def settings(configuration):
    return tuple(configuration.values())


def without(*left_out):
    return [values for values in GRID if values not in left_out]


@pytest.fixture(scope="module")
def sparse(tmp_path_factory):
    """The model `m` has seen all but the best and the worst configuration."""
    folder = tmp_path_factory.mktemp("sparse")
    (folder / "t.csv").write_text(table(without(OPTIMUM, WORST)))
    kb = perfkb.open(folder / "kb.duckdb")
    kb.import_(folder / "t.csv", name="d")
    kb.model.learn("m")
    return kb


@pytest.mark.parametrize(("goal", "wanted"), [("lowest", OPTIMUM), ("highest", WORST)])
def test_an_unmeasured_configuration_is_recommended_on_evidence(sparse, goal, wanted):
    (row,) = sparse.query(f"optimize(m, goal = {goal})")
    assert (settings(row["configuration"]), row["measured"], row["try_next"]) == (
        wanted,
        None,
        None,
    )
    assert row["low"] < 50 * math.prod(map(pow, FACTORS.values(), wanted)) < row["high"]


def test_a_lead_within_the_error_is_only_worth_a_try(load):
    kb = load(table(without(OPTIMUM), FACTORS | {"f": 0.95}, noise=0.05))
    answer = kb.query("optimize(learn(scale = log))")
    (row,) = answer
    assert (row["configuration"], row["measured"]) == (row["best_measured"], row["best_score"])
    assert settings(row["try_next"]) == OPTIMUM
    notes = " ".join(answer.context["notes"])
    assert "within the model's error" in notes and "`proven` is about the search" in notes


def test_a_pair_of_values_that_never_ran_needs_a_space(load, write):
    rows = [(x, y) for x in range(6) for y in range(6) if x + y and (x + 2 * y) % 5]
    kb = load("x,y,time\n" + "\n".join(f"{x},{y},{10 + 3 * x + 2 * y}" for x, y in rows))
    kb.model.learn("m")
    (row,) = kb.query("optimize(m)")
    assert (row["configuration"], row["try_next"]) == ({"x": 0, "y": 1}, {"x": 0, "y": 0})
    kb.space.add(write("[options]\nx = {min = 0, max = 5}\ny = {min = 0, max = 5}", "s.toml"), "s")
    assert kb.query("optimize(m, space = s)")[0]["configuration"] == {"x": 0, "y": 0}


def test_a_failure_is_neither_recommended_nor_worth_a_try(load):
    kb = load(table(GRID, failing=[OPTIMUM]))
    kb.model.learn("m", "among solved = 1")
    answer = kb.query("optimize(m)")
    assert (settings(answer[0]["configuration"]), answer[0]["try_next"]) == (
        (1, 1, 1, 0, 0, 0),
        None,
    )
    assert "Left out as known to fail: 1 configuration." in answer.context["notes"]
    with pytest.raises(PerfkbError, match="is known to fail"):
        kb.query("optimize(m, require = a and b and c and f and not (d or e))")


def test_the_neighbour_of_a_failure_is_only_worth_a_try(load):
    kb = load(table(without(OPTIMUM), failing=[(1, 1, 1, 1, 0, 1)]))
    (row,) = kb.query("optimize(learn) among solved = 1")
    assert (row["configuration"], settings(row["try_next"])) == (row["best_measured"], OPTIMUM)


def test_a_model_that_was_stored_without_intervals_predicts_and_is_not_trusted(sparse):
    document = json.loads(to_json(sparse.model.get("m")))
    del document["held_out"]
    sparse.model.save("old", from_json(json.dumps(document)))
    (row,) = sparse.query("predict(old, a = 1, b = 0, c = 0, d = 0, e = 0, f = 0)")
    assert row["prediction"] == pytest.approx(25, rel=0.02) and "low" not in row
    (row,) = sparse.query("optimize(old)")
    assert (row["low"], settings(row["try_next"])) == (None, OPTIMUM)


def test_intervals_survive_storage_and_belong_to_the_whole_model_only(sparse):
    model = sparse.query("learn").as_model()
    configuration = dict.fromkeys(FACTORS, 1)
    assert from_json(to_json(model)).interval(configuration) == model.interval(configuration)
    assert model.project("a").interval(configuration) is (model - model).interval({}) is None
    shorter = replace(model.held_out, measured=model.held_out.measured[1:])
    with pytest.raises(PerfkbError, match="damaged"):
        from_json(to_json(replace(model, held_out=shorter)))
