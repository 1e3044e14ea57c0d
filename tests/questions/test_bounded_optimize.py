"""`optimize` under bounds on other models, against trying every configuration."""

import itertools
import random

import numpy as np
import pytest

from perfkb import PerfkbError
from perfkb.expressions.parser import parse_expression
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import options_of
from perfkb.influence.optimizing import best_configuration as searching
from perfkb.influence.optimizing.model_bounds import ModelBounds
from perfkb.influence.optimizing.objective import Optimum
from perfkb.spaces.encoding import Encoding
from perfkb.spaces.space import Constraint, Option, Space

pytestmark = pytest.mark.usefixtures("quick_learners")
SPACE = Space(
    {
        **dict.fromkeys("abc", Option()),
        "x": Option("numeric", (1, 2, 3, 5, 8)),
        "codec": Option("categorical", ("lz4", "none", "zstd")),
        "level": Option("numeric", (1, 2, 3), "codec = 'zstd'"),
    },
    (Constraint("a -> b"), Constraint("x + 3*c <= 8")),
)
VALID = [
    {"a": a, "b": b, "c": c, "x": x, "codec": codec, "level": level}
    for a, b, c, x in itertools.product((0, 1), (0, 1), (0, 1), (1, 2, 3, 5, 8))
    for codec, level in [("lz4", None), ("none", None), ("zstd", 1), ("zstd", 2), ("zstd", 3)]
    if b >= a and x + 3 * c <= 8
]
ATOMS = [*"abc", "(not a)", "x", "log(x)", "(x > 2)", "sqrt(x + b)", "(codec = 'lz4')", "level"]
# P and Q become limits that some configuration reaches exactly.
PLAIN = {
    "p <= P": lambda c, p, q, at_p, at_q: p <= at_p,
    "P < p": lambda c, p, q, at_p, at_q: p > at_p,
    "2*p - 1 >= 2*P - 1 and q < Q": lambda c, p, q, at_p, at_q: p >= at_p and q < at_q,
    "q between Q / 2 and Q": lambda c, p, q, at_p, at_q: at_q / 2 <= q <= at_q,
    "p = P": lambda c, p, q, at_p, at_q: p == at_p,
}
MIXED = {
    "not (p > P or q > Q)": lambda c, p, q, at_p, at_q: p <= at_p and q <= at_q,
    "p + q <= P + Q": lambda c, p, q, at_p, at_q: p + q <= at_p + at_q + 1e-9,
    "q / (p + 0.5) < Q / 9": lambda c, p, q, at_p, at_q: q / (p + 0.5) < at_q / 9,
    "p * q > x - 3": lambda c, p, q, at_p, at_q: p * q > c["x"] - 3,
    "level < 3 or p < P": lambda c, p, q, at_p, at_q: (c["level"] or 3) < 3 or p < at_p,
    "level > 1 -> q != Q": lambda c, p, q, at_p, at_q: c["level"] == 1 or q != at_q,
}


def written(formula, space=SPACE):
    return Model.from_formula(parse_expression(formula), options_of(space))


def random_sum(chance):
    return " + ".join(
        "*".join([f"{chance.uniform(-1, 1):.2f}", *chance.sample(ATOMS, chance.randint(1, 3))])
        for _ in range(6)
    )


def best_within(model, sign, condition, models, space=SPACE):
    encoding = Encoding(space)
    bounds = ModelBounds(parse_expression(condition), models, encoding)
    return searching.best_configuration(model, sign, encoding, {}, bounds)


@pytest.mark.parametrize(
    ("method", "condition"),
    [*(("branching", each) for each in PLAIN | MIXED), *(("programme", each) for each in PLAIN)],
)
def test_the_best_configuration_within_bounds_is_found(method, condition, monkeypatch):
    if method == "programme":
        monkeypatch.setattr(searching, "branch_and_bound", lambda *_: Optimum(None, False))
    chance = random.Random(condition)
    cost, p = written(random_sum(chance)), written(random_sum(chance))
    q = written(f"exp(({random_sum(chance)}) / 9)")
    ps, qs = p.predict(VALID).round(12), q.predict(VALID).round(12)
    limits = [float(np.sort(each)[len(each) // 2]) for each in (ps, qs)]
    meets = (PLAIN | MIXED)[condition]
    within = [c for c, *values in zip(VALID, ps, qs, strict=True) if meets(c, *values, *limits)]
    stated = condition.replace("P", f"({limits[0]})").replace("Q", f"({limits[1]})")
    for sign in (1, -1):
        found, doubts = best_within(cost, sign, stated, {"p": p, "q": q})
        assert found in within and not doubts
        assert sign * cost.predict(found) == pytest.approx(min(sign * cost.predict(within)))


def test_a_knapsack_too_large_to_list_is_proven(monkeypatch):
    monkeypatch.setattr(searching, "_FIRST_ATTEMPT", 100_000)
    chance = random.Random(0)
    items = [(chance.randint(1, 99), chance.randint(1, 40)) for _ in range(50)]
    space = Space({f"o{n}": Option() for n in range(50)})
    gain, weight = (
        written(" + ".join(f"{each}*o{n}" for n, each in enumerate(column)), space)
        for column in zip(*items, strict=True)
    )
    best = [0] * 301
    for worth, size in items:
        best = [max(best[r], best[r - size] + worth if r >= size else 0) for r in range(301)]
    found, doubts = best_within(gain, -1, "weight <= 300", {"weight": weight}, space)
    assert (gain.predict(found), doubts) == (best[300], [])


def test_a_bound_inside_a_long_range_is_reached_but_not_proven(kb, write):
    kb.space.add(write("[options]\nx = { min = 1, max = 1000000000 }", "s.toml"), "s")
    kb.model.add("m", "-x", space="s")
    kb.model.add("bytes", "3*x + 1", space="s")
    (row,) = kb.model.optimize("m", require="bytes <= 1234567890", goal="lowest").rows
    assert (row["configuration"], row["proven"]) == ({"x": 411_522_629}, False)


@pytest.fixture
def levels(load):
    rows = [f"{n},{slow},{n + 5 * slow},{100 - 8 * n}" for n in range(1, 10) for slow in (0, 1)]
    kb = load("\n".join(["level,slow,time,size", *rows]))
    kb.model.add("speed", "level + 5*slow", binary=["slow"])
    kb.model.add("bytes", "100 - 8*level")
    return kb


def test_a_model_is_stored_bound_or_learned_in_place_and_an_option_hides_it(levels):
    asked = "optimize(speed, require = {}) from d using minimize(time)"
    for query in (
        asked.format("bytes <= 60"),
        "let b = 2 * bytes; " + asked.format("b < 121 and not slow"),
        asked.format("(learn using minimize(size)) <= 60"),
    ):
        (row,) = levels.query(query).rows
        assert row["configuration"] == row["best_measured"] == {"level": 5, "slow": 0}
        assert row["proven"]
    assert levels.query(asked.format("bytes <= 59")).rows[0]["bytes"] == 52
    with pytest.raises(PerfkbError, match="'size' is a measure"):
        levels.query(asked.format("size <= 60"))

    levels.model.add("level", "50 - slow", binary=["slow"])
    (row,) = levels.model.optimize("speed", "from d", require="level >= 3").rows
    assert row["configuration"] == {"level": 3, "slow": 0}


def test_a_word_that_the_bounded_model_never_saw_is_left_out(load):
    rows = [
        f"{codec},{x},{9 * n + x},{90 - n - x}"
        for n, codec in enumerate(["raw", "lz4", "zstd"])
        for x in (1, 2, 3)
    ]
    kb = load("\n".join(["codec,x,time,size", *rows]), reader="configurations")
    kb.model.learn("bytes", "using minimize(size) among codec != 'raw'")
    answer = kb.query("optimize(learn, require = bytes < 100)")
    assert answer.rows[0]["configuration"] == {"codec": "lz4", "x": 1}
    assert any("codec = 'raw'" in note for note in answer.context["notes"])


def test_a_bound_that_cannot_work_is_refused(kb):
    kb.model.add("speed", "5*slow - 3*fast", binary=["slow", "fast"])
    kb.model.add("bytes", "92 - 64*slow", binary=["slow"])
    for condition, message in [
        ("bytes < 28", "(?s)no configuration.*bytes go from 28 to 92"),
        ("bytes", "no comparison"),
        ("bytes = 'small'", "only with a number"),
        ("log(bytes) < 4", "can only be added"),
        ("byte < 60", "Did you mean 'bytes'"),
        ("formula(2 * threads) < 9", "which values threads can take"),
        ("formula(7) < 3", "no configuration"),
    ]:
        with pytest.raises(PerfkbError, match=message):
            kb.model.optimize("speed", require=condition, goal="lowest")
