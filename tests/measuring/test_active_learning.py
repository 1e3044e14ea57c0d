"""Planted functions, whose optimum and relevant options are known."""

import itertools

import numpy as np
import pytest

from perfkb import PerfkbError
from perfkb.influence.learners.active_learning import round_size
from perfkb.influence.model.options import options_of
from perfkb.measuring import active
from perfkb.measuring.design import opening
from perfkb.measuring.option_flags import read_options
from perfkb.spaces.space import Constraint, Space


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(active, "_POOL", 500)


def explored(space, function, goal, budget):
    explorer = active.Explorer(space, options_of(space), goal, budget, seed=0)
    measured = opening(space, budget // 2, 0)
    while size := min(round_size(goal, len(measured)), budget - len(measured)):
        scores = np.array([function(**each) for each in measured], float)
        measured += explorer.choose(measured, scores, 1, size)
    assert len({tuple(each.values()) for each in measured}) == budget
    assert not any(map(space.broken, measured))
    return measured


def test_the_opening_pairs_each_option_wise_setting_with_a_point_of_the_design():
    first = opening(read_options(["a", "b", "c", "x=1..9", "y=1..9"]).space, 100, 0)
    switches = {(each["a"], each["b"], each["c"]) for each in first}
    assert switches == {(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)}
    numbers = sorted((each["x"], each["y"]) for each in first)
    assert numbers == list(itertools.product((1, 5, 9), repeat=2))


def test_the_best_of_a_million_is_found_past_constraints_and_failures():
    def cost(x, y, a, b, codec):
        loss = 5 + ((x - 700) / 100) ** 2 + ((y - 20) / 20) ** 2 - 3 * a - 2 * b + (codec != "lz4")
        return np.nan if x < 100 else loss

    options = read_options(["x=1..1000", "y=1..100", "a", "b", "codec=none,lz4,zstd"]).space.options
    measured = explored(Space(options, (Constraint("not (a and b)"),)), cost, "best", 50)
    assert np.nanmin([cost(**each) for each in measured]) < 2.1


def test_a_model_gets_all_combinations_of_the_options_that_matter():
    space = read_options([*"abcdefghijkl"]).space
    measured = explored(
        space, lambda a, b, c, d, **_: 10 + 5 * a + 6 * b + 7 * c + 8 * d + 9 * a * b, "model", 30
    )
    assert len({(each["a"], each["b"], each["c"], each["d"]) for each in measured}) == 16


@pytest.mark.parametrize("goal", ["model", "best"])
def test_equal_results_spread_the_choice_in_the_same_way_each_time(goal):
    space = read_options(["x=1..100", "fixed=3"]).space
    measured = explored(space, lambda **_: 0, goal, 9)
    assert np.diff(sorted(each["x"] for each in measured)).max() < 30
    assert measured == explored(space, lambda **_: 0, goal, 9)


def test_a_budget_is_kept_resumed_and_spent_in_the_criterions_direction(measure, lines, runs):
    script = "echo $1 >> calls; [ $1 -gt 5 ] && echo $((9000 - ($1 - 70) * ($1 - 70)))"
    settings = {
        "options": ["x=1..99"],
        "metrics": [r"v=\d+"],
        "using": "maximize(v)",
        "goal": "best",
        "repeat": 2,
    }
    dry = measure(script, "{x}", budget=11, dry_run=True, **settings)
    assert len(dry.rows) == 4
    assert dry.context["notes"][1] == "The results will decide on 6 more runs."
    for budget, calls in [(11, 10), (18, 18)]:
        answer = measure(script, "{x}", budget=budget, **settings)
        assert len(lines("calls")) == len(runs("*")) == calls
    best = min(runs("distinct algorithm, v"), key=lambda run: -(run[1] or 0))
    assert best[1] >= 9000 - 9
    assert {"property": "best measured", "value": f"{best[0]} ({best[1]:,.0f})"} in answer.rows


def test_a_budget_leads_to_the_planted_model(kb, measure):
    options = ["a", "b", "c", "d", "x=1..9"]
    script = "echo $((100 + 30 * $1 + 7 * $5 + 20 * $1 * $2))"
    arguments = ["{a}", "{b}", "{c}", "{d}", "{x}"]
    measure(script, *arguments, options=options, metrics=[r"v=\d+"], using="minimize(v)", budget=20)
    terms = {row["term"]: row["coefficient"] for row in kb.query("learn").rows}
    assert terms == pytest.approx({"1": 100, "a": 30, "x": 7, "a*b": 20})


def test_a_budget_that_covers_the_space_takes_all_of_it(measure):
    assert len(measure("true", "{x}", options=["x=1..300"], budget=10**6, dry_run=True).rows) == 300


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"like": "old"}, "--like needs a --budget"),
        ({"budget": 0}, "--budget must be"),
        ({"budget": 9, "repeat": 3}, "Give it 12 or more"),
        ({"budget": 5000}, "at most 2,000 configurations"),
        ({"budget": 10, "numeric": "random:20"}, "alone takes 20 runs"),
        ({"budget": 10, "goal": "bets"}, "Did you mean 'best'"),
        ({"budget": 10}, "none of 3 configurations has a score"),
    ],
)
def test_a_budget_that_cannot_work_is_refused(measure, settings, message):
    with pytest.raises(PerfkbError, match=message):
        measure("false", "{x}", options=["x=1..9999"], **settings)


def test_a_budget_beside_an_earlier_model_goes_to_its_optimum(kb, measure, runs):
    kb.model.add("old", "1000 + (x - 371)^2 - 500*a", binary=["a"])
    script = "echo $((2 * (1000 + ($2 - 371) * ($2 - 371) - 500 * $1)))"
    settings = {"options": ["a", "x=300..420"], "metrics": [r"v=\d+"], "using": "minimize(v)"}
    answer = measure(script, "{a}", "{x}", budget=6, goal="best", like="old", **settings)
    assert len(runs("*")) == 6 and min(runs("v")) == (1000,)
    assert "learn(like = [old])" in answer.context["notes"][-1]
