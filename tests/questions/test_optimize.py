"""`optimize` against trying every configuration."""

import itertools
import random

import pytest

from perfkb import PerfkbError
from perfkb.expressions.parser import parse_expression
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import options_of
from perfkb.influence.optimizing import best_configuration as searching
from perfkb.influence.optimizing.objective import Optimum
from perfkb.spaces.encoding import Encoding
from perfkb.spaces.space import Constraint, Option, Space

pytestmark = pytest.mark.usefixtures("quick_learners")
OPTIONS = {
    **dict.fromkeys("abcd", Option()),
    "x": Option("numeric", (1, 2, 3, 5, 8)),
    "codec": Option("categorical", ("lz4", "none", "zstd")),
    "level": Option("numeric", (1, 2, 3), "codec = 'zstd'"),
}
RULES = {
    "a -> b": lambda c: not c["a"] or c["b"],
    "not (b and c)": lambda c: not (c["b"] and c["c"]),
    "c or d": lambda c: c["c"] or c["d"],
    "x + 3*a <= 6": lambda c: c["x"] + 3 * c["a"] <= 6,
    "d -> codec != 'none'": lambda c: not c["d"] or c["codec"] != "none",
    "x != 3": lambda c: c["x"] != 3,
}
ATOMS = [
    *"abcd",
    "(not a)",
    "x",
    "x^2",
    "log(x)",
    "1/x",
    "(x > 2)",
    "sqrt(x + b)",
    "(codec = 'lz4')",
    "level",
]
EVERY = [
    dict(zip(OPTIONS, (*values, codec, level), strict=True))
    for values in itertools.product(*(OPTIONS[name].values for name in "abcdx"))
    for codec, level in [("lz4", None), ("none", None), ("zstd", 1), ("zstd", 2), ("zstd", 3)]
]


@pytest.mark.parametrize("method", ["branch and bound", "programme"])
@pytest.mark.parametrize("seed", range(12))
def test_each_method_finds_the_best_valid_configuration(seed, method, monkeypatch):
    if method == "programme":
        monkeypatch.setattr(searching, "branch_and_bound", lambda *_: Optimum(None, False))
    chance = random.Random(seed)
    rules, sign = chance.sample(list(RULES), 3), chance.choice([1, -1])
    space = Space(OPTIONS, tuple(map(Constraint, rules)))
    terms = [
        "*".join([f"{chance.uniform(-1, 1):.2f}", *chance.sample(ATOMS, chance.randint(1, 3))])
        for _ in range(9)
    ]
    formula = " + ".join(terms) if seed % 4 else f"exp(({' + '.join(terms)}) / 50)"
    model = Model.from_formula(parse_expression(formula), options_of(space))
    valid = [each for each in EVERY if all(RULES[rule](each) for rule in rules)]
    configuration, doubts = searching.best_configuration(model, sign, Encoding(space), {})
    assert configuration in valid and not doubts
    assert sign * model.predict(configuration) == pytest.approx(min(sign * model.predict(valid)))


def test_a_space_too_large_to_list_is_proven(monkeypatch):
    """No two neighbours on a path of 60 may be on, which dynamic programming solves."""
    monkeypatch.setattr(searching, "_FIRST_ATTEMPT", 1_000_000)
    gains = [random.Random(n).randint(1, 99) for n in range(60)]
    rules = [Constraint(f"not (o{n} and o{n + 1})") for n in range(59)]
    space = Space({f"o{n}": Option() for n in range(60)}, tuple(rules))
    formula = " + ".join(f"{gain}*o{n}" for n, gain in enumerate(gains))
    model = Model.from_formula(parse_expression(formula), options_of(space))
    without = best = 0
    for gain in gains:
        without, best = best, max(best, without + gain)
    configuration, doubts = searching.best_configuration(model, -1, Encoding(space), {})
    assert (model.predict(configuration), doubts) == (best, [])


@pytest.mark.parametrize(
    ("formula", "x", "proven"), [("-x", 777_777, True), ("(x - 40)^2", 40, False)]
)
def test_a_long_range_is_proven_only_where_the_model_is_linear(kb, write, formula, x, proven):
    kb.space.add(write("[options]\nx = { min = 1, max = 1000000000 }", "s.toml"), "s")
    kb.model.add("m", formula, space="s")
    (row,) = kb.model.optimize("m", require="x <= 777777", goal="lowest").rows
    assert (row["configuration"], row["proven"]) == ({"x": x}, proven)


def test_without_a_space_one_member_of_a_group_is_on_and_the_direction_is_not_guessed(load):
    rows = [
        f"{g == 0:d},{g == 1:d},{g == 2:d},{x},{50 + 9 * g + x}"
        for g in range(3)
        for x in (2, 4, 8, 16)
    ]
    kb = load("\n".join(["mode_a,mode_b,mode_c,x,performance", *rows]))
    (row,) = kb.query("optimize(learn) using maximize(performance)").rows
    assert row["configuration"] == {"mode_a": 0, "mode_b": 0, "mode_c": 1, "x": 16}
    with pytest.raises(PerfkbError, match="lower or a higher performance"):
        kb.query("optimize(learn)")


def test_without_a_space_an_option_stays_at_the_default_that_another_forces(load):
    chance = random.Random(0)
    rows = {
        (n < 12, 0 if n < 12 else chance.randrange(16), chance.randrange(50)) for n in range(120)
    }
    lines = [f"{a:d},{p},{x},{99 - 30 * a - p + x}" for a, p, x in rows]
    kb = load("\n".join(["array,padding,x,time", *lines]))
    best = kb.query("optimize(learn)").rows[0]["configuration"]
    assert (best["array"], best["padding"]) == (1, 0)


def test_a_group_under_an_optional_parent_is_one_option(load):
    costs = {None: 0, "a": 10, "b": 30, "c": 70, "d": 20}
    rows = [
        ",".join(map(str, [int(bool(on)), *(int(on == each) for each in "abcd"), x, 5 + cost + x]))
        for on, cost in costs.items()
        for x in (1, 2, 3)
    ]
    kb = load("\n".join(["pack,a,b,c,d,x,time", *rows]))
    kb.model.learn("m")
    (row,) = kb.query("optimize(m, goal = highest)").rows
    assert row["configuration"] == {"pack": 1, "a": 0, "b": 0, "c": 1, "d": 0, "x": 3}
    assert kb.query("optimize(m, require = pack)").rows[0]["prediction"] == pytest.approx(16)
    found = [
        (row["option"], row["influence"], row["lowest"], row["highest"])
        for row in kb.query("influence(m)").rows
    ]
    assert found == [("pack", pytest.approx(70), "(off)", "c"), ("x", pytest.approx(2), 1, 3)]


def test_an_impossible_prediction_is_pointed_out(load):
    kb = load("a,b,time\n0,0,10\n1,0,2\n0,1,3")
    formula = "formula(10 - 8*a - 7*b, binary = [a, b])"
    notes = kb.query(f"optimize({formula}) using minimize(time)").context["notes"]
    assert any("the model is wrong here" in note for note in notes)
