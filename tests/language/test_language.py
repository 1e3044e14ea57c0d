import pytest

import perfkb
from perfkb import PerfkbError

TIMES = "instance,a,b,c-1,vbs2\ni,1,2,3,timeout\nj,8,4,timeout,9\nk,timeout,6,5,\n"
ATTRIBUTES = "instance,family,size,revision\ni,x,5,9.6\nj,x,10,10.0\nk,y,20,1.10\n"


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("language")
    (folder / "t.csv").write_text(TIMES)
    (folder / "a.csv").write_text(ATTRIBUTES)
    kb = perfkb.open(folder / "kb.duckdb")
    kb.import_(folder / "t.csv", name="d", cutoff=10, attributes=folder / "a.csv")
    return kb


@pytest.mark.parametrize(
    ("text", "column", "expected"),
    [
        ("rank among [a, b]", "score", [4, 29 / 3]),
        ("rank among name like 'c%' where size > 5", "score", [12.5]),
        ("rank top 1 missing drop from 'd'", "algorithm", ["b"]),
        ("rank where revision > '9.6' top 1", "score", [4]),
        ("rank where revision = 1.10 among [a]", "score", [20]),
        ("rank where not family = 'y' and size < 10 top 1", "algorithm", ["a"]),
        ("rank missing worst by family top 1", "algorithm", ["b", "c-1"]),
        ("diff(a, b) by revision", "revision", ["1.10", "9.6", "10.0"]),
        ("rank missing drop by family top 1", "family", ["x"]),
        ("diff(a, b)", "diff", [-17]),
        ("diff(vbs, sbs) missing worst by family", "diff", [1, 0]),
        ("diff((sbs where size = 5), b) where family = 'x' top 1", "diff", [-3]),
        ("let s = sbs where size = 5; diff(s, b) by family", "diff", [-3, -14]),
        ("let a = 'b'; diff(a, 'a')", "diff", [17]),
        ("let two = rank missing drop top 2; vbs among two", "algorithms", [["a", "b"]]),
        ("harder(k, i, a)", "difference", [19]),
        ("performance([a, 'c-1'], k)", "performance", [5]),
        ("performance(a, j) cutoff 5", "performance", ["TIMEOUT"]),
        ("(rank top 1).score * 2 - 1 missing drop", "value", [5]),
        ("assert diff(b, a).diff > 0 by family", "holds", [True, True]),
        ("assert (rank top 1).algorithm = b missing worst", "holds", [True]),
        ("project(formula(2*x*y + z) - formula(x*y), x)", "coefficient", [1]),
        ("predict(2 * formula(x^2) + 1, x = 3)", "prediction", [19]),
    ],
)
def test_answers(kb, text, column, expected):
    assert [row[column] for row in kb.query(text).rows] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rnak", "Did you mean 'rank'"),
        ("rank from e", "unknown dataset 'e'"),
        ("rank", "'vbs2' on 'k'"),
        ("performance(vbs2, k)", "missing"),
        ("rank where famly = 'x'", "(?s)column 12.*Did you mean 'family'"),
        ("rank where family in ('x', 'yy')", "never 'yy'"),
        ("rank where family = x", "quote it: 'x'"),
        ("rank where size = '5'", "is a number"),
        ("rank where size", "expected a condition"),
        ("rank where size > 99", "no instance"),
        ("rank among family = 'x'", "Use `where`"),
        ("rank by famly", "Did you mean 'family'"),
        ("rank by family", "for family = 'y'"),
        ("table(score / solved as ratio)", "ratio = score / solved"),
        ("rank top 1.5", "whole number"),
        ("rank missing best", "unknown policy"),
        ("diff(c-1, a)", "quote it: 'c-1'"),
        ("diff(a)", "needs its argument 'b'"),
        ("diff(a, b) among [a]", "leaves out the algorithm 'b'"),
        ("rank.score + 1 missing drop", "a list of 4 values"),
        ("diff(a, b).dif", "Did you mean 'diff'"),
        ("assert 3", "needs a condition"),
        ("project(diff(a, b), x)", "not a model"),
        ("learn", "no options"),
    ],
)
def test_errors(kb, text, message):
    with pytest.raises(PerfkbError, match=message):
        kb.query(text)


def test_the_context_says_what_an_answer_rests_on(kb):
    answer = kb.query("rank using par10 missing worst cutoff 5 where size > 5")
    assert (
        answer.caption == "d, par10, cutoff 5 s, where size > 5, 2 instances, 4 algorithms, "
        "1 missing run counted as worst"
    )
    assert kb.query("rank missing drop").context["dropped"] == 1
    assert list(answer.to_pandas().columns) == ["rank", "algorithm", "score", "solved", "total"]


def test_a_false_assertion_raises_in_the_library(kb):
    with pytest.raises(AssertionError, match="-17"):
        kb.query("assert diff(a, b) > 0; 1")


def test_a_note_on_one_group_names_it_and_a_measure_is_no_attribute(load):
    kb = load(
        "algorithm,instance,status,time,family\na,i,solved,,x\nb,i,solved,1,x\na,j,solved,2,y\nb,j,solved,3,y\n",
        name="e",
        cutoff=5,
        statuses={"": "solved"},
    )
    assert "For family = x: 1 solved run without a time" in kb.query(
        "rank from e by family"
    ).caption.replace("'", "")
    with pytest.raises(PerfkbError, match="'time' describes runs"):
        kb.query("rank from e where time < 2")
