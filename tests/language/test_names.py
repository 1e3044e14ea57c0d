"""One environment of names serves every clause. Each use must equal its spelled-out twin."""

from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st

import perfkb
from perfkb import PerfkbError
from perfkb.expressions.parser import parse_expression
from perfkb.expressions.spelling import respelled
from perfkb.expressions.values import value_of


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    kb, folder = perfkb.open(tmp_path_factory.mktemp("names") / "kb.duckdb"), files("perfkb.demo")
    kb.import_(folder / "solvers.csv", name="solvers", cutoff=2, attributes=folder / "formulas.csv")
    return kb


@pytest.mark.parametrize(
    ("named", "spelled_out"),
    [
        ("let n = 100; rank where size > n", "rank where size > 100"),
        ("let n = -3; rank where size > n^2 * 9", "rank where size > 81"),
        (
            "let kinds = ['parity', 'random']; rank where family not in kinds",
            "rank where family not in ('parity', 'random')",
        ),
        (
            "let easy = size < 50 or solved_by_all; rank where easy and family = 'random'",
            "rank where (size < 50 or solved_by_all) and family = 'random'",
        ),
        ("let large = size > 100; vbs by large", "vbs by size > 100 as large"),
        ("let c = par10; rank using c", "rank using par10"),
        ("let k = 3; let c = par(k); let k = 4; rank using c", "rank using par(3)"),
        ("let c = solved; pareto(par2, c)", "pareto(par2, solved)"),
        ("let limit = 1; let n = 2; rank cutoff limit top n", "rank cutoff 1 top 2"),
        ("let d = 'solvers'; let rule = worst; rank from d missing rule", "rank"),
        ("let solvers = rank; sbs from solvers", "sbs"),
        ("let pair = [kissat404, glucose3]; vbs among pair", "vbs among [kissat404, glucose3]"),
        ("let good = score < 1.2; rank having good", "rank having score < 1.2"),
        ("rank among solved >= sbs.solved - 2", "rank among solved >= 34"),
        ("rank among name in (rank top 3)", "rank among (rank top 3)"),
        ("rank having algorithm in sbs", "rank top 1"),
        ("vbs where [pigeons_8, pigeons_9]", "vbs where name in ['pigeons_8', 'pigeons_9']"),
        ("let f(k, c) = rank using c top k; f(c = par10, k = 2)", "rank using par10 top 2"),
        ("let gain(a) = diff(a, minisat22); gain(sbs) by family", "diff(sbs, minisat22) by family"),
        ("let on(q, test) = q where test; on(rank, size > 100)", "rank where size > 100"),
        ("let first() = rank top 1; first where size > 100", "rank where size > 100 top 1"),
        ("let n = 9; let f(x) = x + n; let n = 1; f(n)", "10"),
        ("let t() = table(solved); t by family", "table(solved) by family"),
        (
            "let pair = [kissat404, glucose3]; vbs among name in pair",
            "vbs among [kissat404, glucose3]",
        ),
        ("let pair = [sbs, cadical195]; rank having algorithm in pair", "rank top 2"),
        ("let pair = [kissat404, glucose3]; count(pair)", "2"),
        ("let kinds = [parity]; vbs where family in kinds", "vbs where family = 'parity'"),
        ("let good = rank top 3; sbs among not good", "sbs among name not in (rank top 3)"),
        ("rank among not [kissat404] and solved > 33", "rank among solved = 34"),
        (
            "let bad = regressions(sbs, glucose3); vbs where bad and size > 100",
            "vbs where name in regressions(sbs, glucose3) and size > 100",
        ),
        ("let s = sbs; rank among name != s", "rank among name != 'kissat404'"),
        ("sbs = kissat404 and sbs != glucose3 and sbs in portfolio(2)", "true"),
        ("let keys = [family, size]; sbs by keys", "sbs by family, size"),
        ("let sets = ['solvers']; rank from sets", "rank"),
        ("let both = [par2, solved]; pareto(both)", "pareto(par2, solved)"),
        (
            "let k = floor(size / 100); sbs by k having k < 2 order by k desc",
            "sbs by floor(size / 100) as k having k < 2 order by k desc",
        ),
        ("let key = 'score'; rank order by key desc", "rank order by score desc"),
        ("let c = 'solved'; table(c, 'score')", "table(solved, score)"),
        ("let base = 50; formula(base + 2 * x)", "formula(50 + 2 * x)"),
    ],
)
def test_a_name_stands_for_its_value(demo, named, spelled_out):
    assert demo.query(named).rows == demo.query(spelled_out).rows


def test_an_answer_is_a_set_of_its_instances(demo):
    worst = "regressions(cadical195, minisat22) top 3"
    for condition in ("name in bad", "bad", "name in bad.instance"):
        answer = demo.query(f"let bad = {worst}; bestPerformance where {condition}")
        assert set(answer["instance"]) == set(demo.query(worst)["instance"])
    assert (
        "['colouring_105', and 41 more]" in demo.query("rank where name in bestPerformance").caption
    )


def test_a_column_is_a_list(demo):
    solved = sorted(demo.query("rank")["solved"])
    expected = [7, sum(solved), sum(solved) / 7, solved[3], solved[0], solved[-1]]
    functions = ("count", "sum", "mean", "median", "min", "max")
    found = demo.script(";".join(f"{function}(rank.solved)" for function in functions))
    assert [answer["value"][0] for answer in found] == expected
    assert demo.query("count(portfolio(2))")["value"] == [2]
    assert demo.query("max([1, null])")["value"] == [None]
    assert demo.query("assert kissat404 in portfolio(2).algorithms and 36 in rank.solved").holds


def test_each_group_has_its_own_values(demo):
    winners = demo.query("rank by family having score = sbs.score")
    assert winners["algorithm"] == demo.query("rank by family having rank = 1")["algorithm"]
    inner = demo.query("(vbs among (rank top 2)) by family")
    for row in inner:
        where = f"where family = '{row['family']}'"
        assert row["score"] == demo.query(f"vbs among (rank top 2) {where}")["score"][0]


def test_a_cell_with_several_values_is_a_list(demo):
    won = [row for row in demo.query("bestPerformance") if "glucose3" in row["algorithms"]]
    assert won and demo.query("bestPerformance having 'glucose3' in algorithms").rows == won


def test_a_short_hash_names_its_commit(load):
    old, new = "1f" * 20, "2e" * 20
    kb = load(f"algorithm,instance,time\n{old},i,1\n{new},i,3\n{old},j,2\n{new},j,6\n")
    assert kb.query(f"compare('{new[:10]}', '{old[:7]}')")["ratio"] == [3]


def test_computed_columns(demo):
    figures = "fast = (solved cutoff 0.001), each = score / fast, slowdown = score / sbs.score"
    table = demo.query(f"table(score, {figures}, vbs)")
    for row in table:
        assert row["each"] == (row["score"] / row["fast"] if row["fast"] else None)
        assert row["slowdown"] == row["score"] / table[0]["score"]
    by_family = demo.query("table(slowdown = score / sbs.score) by family")
    assert {min(list(row.values())[2:]) for row in by_family} == {1}


def test_a_total_is_over_the_runs_of_its_cells(load):
    lines = ["algorithm,instance,family,status,time"]
    for family in ("f", "total"):
        lines += [f"a,{family}{n},{family},solved,1" for n in (1, 2)]
        lines += [f"b,{family}1,{family},solved,2", f"b,{family}2,{family},timeout,10"]
    table = load("\n".join(lines), cutoff=10, totals="keep").query(
        "table(solved) among solved >= 2 by family"
    )
    assert table["family"] == ["f", "total", "(total)"] and table["a"] == [2, 2, 4]
    assert "b" not in table.columns


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("let size = 3; rank where size > 2", "'size' is ambiguous"),
        ("let score = 3; rank having score > 2", "'score' is ambiguous"),
        ("let time = 3; rank using minimize(time)", "'time' is ambiguous"),
        ("let f(family) = rank where family = family; f('x')", "'family' is ambiguous"),
        ("(rank where size > 9) where size < 99", "`where` reaches no question"),
        ("let r = rank; r using par10", "`using` reaches no question"),
        ("let r = rank; r by family", "`by` reaches no question"),
        ("models where size > 9", "`where` reaches no question"),
        ("predict(formula(2 * x), x = 1) where size > 9", "`where` reaches no question"),
        ("check using nosuch", "unknown criterion 'nosuch'"),
        ("rank having algorithm = 'kisat404'", "Did you mean 'kissat404'"),
        ("rank where score < 5", "Use `having`"),
        ("rank by seed", "by repetition"),
        ("n = 3; rank top n", "let NAME"),
        ("let t = 2min; rank cutoff t", "Only `cutoff` takes a unit"),
        ("diff(2sat, sbs)", "quote it: '2sat'"),
        ("let f(x) = x; f(1, 2)", "too many arguments"),
        ("let f(x) = x; f", "needs its arguments"),
        ("let f(x, x) = x", "given twice"),
        ("let r = rank; rank where size > r", "a table, not a single value"),
        ("let key = 2; rank order by key", "a value, not a column"),
        ("rank having score < mean(score)", "mean takes a list here"),
        ("let on(test) = sbs where test; on(family = 'parity')", "needs parentheses"),
        ("let none = []; rank by none", "names no attribute"),
        ("assert portfolio(2) = kissat404", "a list of 2 values"),
        ("sum(rank.algorithm)", "expected numbers"),
        ("let f(x) = x + x;" + "f(" * 20 + "1" + ")" * 20, "more than 2,000 parts"),
        ("let a = [1, 1];" + "let a = [a, a, a, a, a, a, a, a, a, a];" * 7, "at most 1,000,000"),
    ],
)
def test_refusals(demo, text, message):
    with pytest.raises(PerfkbError, match=message):
        demo.query(text)


def test_values_from_outside_are_never_parsed(demo, load, cli):
    given = {"kinds": ("parity", "random"), "n": 100, "best": demo.query("rank top 2")}
    found = demo.query("rank where family in kinds and size > n among best", let=given)
    assert "where family in ['parity', 'random'] and size > 100" in found.caption
    with pytest.raises(PerfkbError, match="is never"):
        demo.query("sbs where family = f", let={"f": "parity' or family = 'random"})
    with pytest.raises(PerfkbError, match="finite number"):
        demo.query("n", let={"n": float("nan")})
    load("algorithm,instance,revision,time\na,i,1.1,1\na,j,1.10,2\na,k,2,6\n")
    ask = ("query", "--format", "json", "sbs where revision in r", "--let", "r=1.10")
    assert cli(*ask).rows()[0]["score"] == 2
    assert cli(*ask, "--let", "r=2").rows()[0]["score"] == 4


SCRIPT = """let few = 2;
rank;
# What a portfolio of k
# leaves to gain.
let headroom(k) = diff(vbs, portfolio(k));
let usual() = headroom(few) using mine;
"""


def test_stored_functions(load, write):
    kb = load("instance,a,b,c\ni,1,5,5\nj,5,1,5\nk,5,5,2\n", cutoff=9)
    kb.criterion.add(write('name = "mine"\nis = "par(3)"'))
    added = kb.question.add(write(SCRIPT, "mine.pkb"))
    assert added[0] == {
        "question": "headroom(k)",
        "description": "What a portfolio of k leaves to gain.",
    }
    assert kb.query("let few = 1; usual").rows == [{"diff": 3}]
    assert kb.query("headroom(1) by name")["diff"] == [0, 0, 0]
    with pytest.raises(PerfkbError, match="in use by the question 'usual'"):
        kb.criterion.drop("mine")
    for text, message in {
        "let f(x) = f(x)": "cannot call itself",
        "let f(x) = difff(x, sbs)": "Did you mean 'diff'",
        "let rank(x) = 1": "built-in",
        "let x = 1": "defines no question",
    }.items():
        with pytest.raises(PerfkbError, match=message):
            kb.question.add(write(text, "bad.pkb"))


def test_a_model_keeps_the_values_of_its_clauses(load):
    lines = (f"{x},{y},{n},{1 + x + n * y}\n" for x in (0, 1) for y in (0, 1) for n in (1, 2))
    kb = load("x,y,workload,time\n" + "".join(lines))
    kb.query("learn where workload = w", let={"w": "2"}, save="m")
    assert kb.model.evaluate("m").context["where"] == "workload = '2'"


def test_an_answer_in_python(demo):
    answer = demo.query("rank top 2")
    assert len(answer) == 2 and list(answer) == answer.rows and answer["solved"] == [36, 34]
    assert r"\begin{tabular}" in answer.to_latex() and "| kissat404 |" in answer.to_markdown()


NUMBERS = st.recursive(
    st.sampled_from(["1", "2", "(-3)", "0.5"]),
    lambda parts: (
        st.builds("({} {} {})".format, parts, st.sampled_from("+-*/%^"), parts)
        | st.builds("(-{})".format, parts)
    ),
)
CONDITIONS = st.recursive(
    st.builds("({} {} {})".format, NUMBERS, st.sampled_from(["<", "=", "not in"]), NUMBERS),
    lambda parts: (
        st.builds("({} {} {})".format, parts, st.sampled_from(["and", "or", "->"]), parts)
        | st.builds("(not {})".format, parts)
    ),
)


@given(NUMBERS | CONDITIONS)
def test_an_expression_is_spelled_so_that_it_reads_the_same(text):
    def outcome(node):
        try:
            return value_of(node, {})
        except PerfkbError as error:
            return error.message

    node = parse_expression(text)
    assert outcome(parse_expression(respelled(node).span.text)) == outcome(node)


def test_a_let_cannot_hide_a_value_from_outside(demo):
    with pytest.raises(PerfkbError, match="would hide the value that you passed for 'n'"):
        demo.query("let n = 5; rank top n", let={"n": 1})


def test_an_answer_of_one_truth_value_is_that_value(demo):
    assert demo.query("sbs in portfolio(2)") and demo.query("0")
    assert not demo.query("vbs.score > sbs.score")
    assert not demo.query("rank having score < 0")
    assert not demo.script("assert vbs.score > sbs.score")[0]
