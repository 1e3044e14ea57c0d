from importlib.resources import files

import pytest

import perfkb
from perfkb import PerfkbError
from perfkb.questions.catalogue import Catalogue
from perfkb.store.database import reading

RUNS = "algorithm,instance,status,time\n"
OWN = """-- name = "within"
-- parameters = { a = "algorithm", factor = "number" }
select count(*) as n from a join best using (instance) where a.score <= $factor * best.score;
"""
NAMES = sorted(
    f.name.split(".")[0]
    for f in files("perfkb.queries").iterdir()
    if f.name.endswith((".sql", ".toml"))
)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    kb, folder = perfkb.open(tmp_path_factory.mktemp("demo") / "kb.duckdb"), files("perfkb.demo")
    kb.import_(folder / "solvers.csv", name="solvers", cutoff=2, attributes=folder / "formulas.csv")
    kb.import_(folder / "sqlite.csv", name="sqlite")
    kb.import_(folder / "lzma.csv", name="lzma")
    kb.import_(folder / "tours.csv", name="tours", trace="evaluations")
    kb.model.learn("speed", "from sqlite among not batch")
    return kb


@pytest.mark.parametrize("name", NAMES)
def test_every_question_answers_its_example_with_a_caption_and_twice_alike(demo, name):
    with reading(demo.path) as store:
        question = Catalogue(store)[name]
    text = question.example if " from " in question.example else f"{question.example} from solvers"
    first, second = demo.query(text), demo.query(text)
    assert question.name == name and name in question.example and question.description
    assert first.caption and first.rows == second.rows
    assert all(list(row) == list(first.columns) for row in first.rows)


def test_an_own_question_takes_the_clauses_and_the_rule_for_missing_runs(load, write):
    kb = load(
        RUNS + "a,i,solved,3\nb,i,solved,2\na,j,solved,9\nb,j,solved,1\na,k,solved,1\n", cutoff=10
    )
    kb.question.add(write(OWN))
    with pytest.raises(PerfkbError, match="missing worst"):
        kb.query("within(a, 2)")
    assert kb.query("within(a, factor = 2) missing worst").rows == [{"n": 2}]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("within", "rank", "built-in"),
        ("$factor", "$facter", "Did you mean"),
        (";", "; drop view a", "one SELECT"),
    ],
)
def test_faults_in_an_own_question(kb, write, old, new, message):
    with pytest.raises(PerfkbError, match=message):
        kb.question.add(write(OWN.replace(old, new)))


@pytest.mark.parametrize(
    ("lines", "problems"),
    [
        ("a,i,solved,60\nb,i,timeout,100\n", []),
        ("a,i,solved,60\na,j,solved,5\nb,i,solved,3\n", ["missing"]),
        ("a,i,sat,60\nb,i,unsat,3\n", ["conflict"]),
        ("a,i,solved,33\n", ["cutoff"]),
        ("a,i,solved,101\n", ["cutoff"]),
        ("a,i,solved,60\nb,i,solved,\nc,i,wrong,1\n", ["time", "wrong"]),
    ],
)
def test_check(load, lines, problems):
    kb = load(RUNS + lines, cutoff=100, statuses={"": "solved"} if ",solved,\n" in lines else {})
    assert [row["problem"] for row in kb.query("check").rows] == problems
