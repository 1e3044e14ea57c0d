import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perfkb import PerfkbError
from perfkb.expressions.linear import as_line
from perfkb.expressions.parser import parse_expression, parse_script
from perfkb.expressions.sql import Translator, constant, literal
from perfkb.expressions.values import value_of
from perfkb.names import natural

KNOWN = {
    "t": True,
    "f": False,
    "n": None,
    "x": 3.0,
    "s": "it's",
    "odd name": 2.0,
    "cutoff": 5.0,
    "notable": 1.0,
}
DB = duckdb.connect()


def in_sql(text, kind):
    translator = Translator({name: constant(value) for name, value in KNOWN.items()}, "name")
    return DB.execute(f"select {getattr(translator, kind)(parse_expression(text))}").fetchone()[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2^-1", 0.5),
        ("10 - 2 - 3", 5),
        ("12 / 2 * 3", 18),
        ("1 / 2", 0.5),
        ("7 % 4", 3),
        ("log(exp(2))", 2),
        ("min(x, 2) + max(x, 2)", 5),
        ("min(x, n)", None),
        ('"odd name" * cutoff + notable # a comment', 11),
        ("not f and f", False),
        ("t or t and f", True),
        ("f -> f -> f", True),
        ("n or t", True),
        ("n and t", None),
        ("NOT n IS NULL", False),
        ("x between 1 and 5 and t", True),
        ("x not in (1, 2)", True),
        ("x in [3]", True),
        ("s = 'it''s'", True),
        ("s like 'i_''%'", True),
        ("s not like '*'", True),
    ],
)
def test_python_and_sql_agree_with_the_expected_value(text, expected):
    assert value_of(parse_expression(text), KNOWN) == expected
    is_condition = isinstance(expected, bool) or " and " in text
    assert in_sql(text, "condition" if is_condition else "number") == expected


LOGIC = st.recursive(
    st.sampled_from(["true", "false", "null", "1 < 2"]),
    lambda inner: st.one_of(
        st.builds("not {}".format, inner),
        st.builds("({})".format, inner),
        st.builds("{} {} {}".format, inner, st.sampled_from(["and", "or"]), inner),
    ),
)


@given(LOGIC)
def test_conditions_mean_what_they_mean_in_plain_sql(text):
    expected = DB.execute(f"select {text}").fetchone()[0]
    assert value_of(parse_expression(text), {}) == in_sql(text, "condition") == expected


@given(st.one_of(st.text(), st.floats(allow_nan=False)))
def test_a_value_stays_a_value_in_sql(value):
    assert DB.execute(f"select {literal(value)}").fetchone()[0] == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rank\nwher x", "(?s)line 2, column 1.*Did you mean 'where'"),
        ("diff(kissat-3.1.0, b)", "quote it: 'kissat-3.1.0'"),
        ("diff(a, b", "parenthesis is still open"),
        ("rank where x = 'a", "never closed"),
        ("rank top 1 top 2", "'top' is given twice"),
        ("f(a = 1, a = 2)", "'a' is given twice"),
        ("1e999", "too large"),
        ("rank limit 3", "Did you mean 'top'"),
        ("rank where 1 < n < 3", "column 18: unexpected '<'"),
        ("rank where not a = b = c", "column 22: unexpected '='"),
        ("(rank top 1, sbs)", "unexpected ','"),
        ("rank top 3 s", "Only `cutoff` takes a unit"),
        ("let f(x, x) = 1", "parameter 'x' is given twice"),
        pytest.param("(" * 3000 + "x" + ")" * 3000, "nested more than 64", id="parentheses"),
        pytest.param("not (" * 3000 + "x" + ")" * 3000, "nested more than 64", id="deep"),
    ],
)
def test_syntax_errors(text, message):
    with pytest.raises(PerfkbError, match=message):
        parse_script(text)


@pytest.mark.parametrize("word", ["let", "show", "with", "into", "top", "order", "in", "as", "s"])
def test_a_keyword_is_a_name_where_a_value_is_expected(word):
    (statement,) = parse_script(f"({word}) where {word} > 1 by {word}")
    assert statement.subject.name == statement.clauses["by"].items[0].name == word
    assert value_of(statement.clauses["where"], {word: 2.0}) is True


def test_lines_are_recognised():
    assert as_line(parse_expression("2 * (x - v) / 4"), "v", KNOWN) == (-0.5, 1.5)
    assert as_line(parse_expression("v * v"), "v", KNOWN) is None
    assert as_line(parse_expression("1 / (1 + v)"), "v", KNOWN) is None


def test_versions_sort_naturally():
    assert sorted(["10.0", "9.6.0", "9.10", "9.6"], key=natural) == ["9.6", "9.6.0", "9.10", "10.0"]
