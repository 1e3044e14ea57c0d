import itertools

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from perfkb import PerfkbError
from perfkb.expressions.parser import parse_expression
from perfkb.expressions.values import value_of
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Options
from perfkb.influence.model.storage import from_json, to_json
from perfkb.spaces.space import Group, Option

OPTIONS = Options(
    {
        **dict.fromkeys(["a", "g1", "g2", "g3"], Option("binary", (0, 1))),
        "x": Option("numeric", ()),
        "codec": Option("categorical", ("lz4", "zstd")),
    },
    (Group("g", ("g1", "g2", "g3")),),
)
VALID = [
    {"a": a, "g1": g == 1, "g2": g == 2, "g3": g == 3, "x": x, "codec": codec}
    for a, g, x, codec in itertools.product((0, 1), (1, 2, 3), (1.0, 4.0), ("lz4", "zstd"))
]
ATOMS = [
    "a",
    "(not a)",
    "g1",
    "g2",
    "g3",
    "x",
    "log(x)",
    "1/x",
    "sqrt(x + a)",
    "(x > 2)",
    "(codec = 'lz4')",
    "0.1",
    "3",
]
FORMULAS = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: st.builds("({} {} {})".format, inner, st.sampled_from("+-*"), inner),
    max_leaves=8,
)


def model(text):
    return Model.from_formula(parse_expression(text), OPTIONS)


@settings(max_examples=30)
@given(FORMULAS)
def test_the_canonical_form_predicts_what_the_formula_says_and_survives_storage_and_print(text):
    canonical = model(text)
    expected = [float(value_of(parse_expression(text), each)) for each in VALID]
    assert canonical.predict(VALID) == pytest.approx(expected, abs=1e-9)
    assert from_json(to_json(canonical)) == canonical
    assert model(str(canonical)).terms == canonical.terms


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("a*a*x", "x*a"),
        ("0.1*x + 0.2*x", "0.3*x"),
        ("g1 + g2 + g3", "1"),
        ("g2*g3", "0"),
        ("a or g2", "a + g2 - a*g2"),
        ("(x + 1)^2", "x*x + 2*x + 1"),
        ("(codec != 'lz4')", "(codec = 'zstd')"),
        ("(x > 1)*(x > 2)", "(x > 2)"),
    ],
)
def test_spelling_never_matters(first, second):
    assert (model(first) - model(second)).terms == {}


def test_projection_by_option_and_by_group():
    whole = model("5 + 2*a + 3*a*g2 + 4*g3*x + x")
    assert whole.project("a").spelled_terms() == [("a", 2), ("a*g2", 3)]
    assert whole.project("g").spelled_terms() == [("a*g2", 3), ("g3*x", 4)]


def test_log_minus_log_is_a_ratio():
    ratio = model("exp(1 + a)") - model("exp(1)")
    assert (ratio.origin.method, ratio.expression) == ("ratio", sympy.exp(sympy.Symbol("a")))
    with pytest.raises(PerfkbError, match="log scale"):
        ratio - model("a")


def test_options_keep_their_names_and_floats_their_digits(kb):
    kb.model.add("m", '0.1234567890123456*E + I*"page size"')
    stored = kb.model.get("m")
    assert str(stored) == '0.1234567890123456*E + I*"page size"'
    assert {symbol.name for symbol in stored.expression.free_symbols} == {"E", "I", "page size"}


@pytest.mark.parametrize(
    ("name", "formula", "message"),
    [
        ("rank", "x", "name of a question"),
        ("m", "9^9^9^9 * x", "no finite value"),
        ("m", "x^1000", "at most 32"),
        ("m", "x / 0", "divides by zero"),
        ("m", "open(x)", "unknown function"),
    ],
)
def test_refused_formulas(kb, name, formula, message):
    with pytest.raises(PerfkbError, match=message):
        kb.model.add(name, formula)


def test_predictions_that_cannot_be_made(kb, write):
    kb.model.add("m", "a + log(x)", binary=["a"])
    refusals = {
        "a\n1\n": "needs the column 'x'",
        "a,x\n1,1\n2,1\n": "line 3.*0 or 1",
        "a,x\n1,0\n": "line 2.*no finite value",
    }
    for text, message in refusals.items():
        with pytest.raises(PerfkbError, match=message):
            kb.model.predict("m", write(text))
