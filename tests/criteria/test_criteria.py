import math

import pytest

import perfkb
from perfkb import PerfkbError

RUNS = "algorithm,instance,status,time\n"
TWO = RUNS + "a,i,solved,9\nb,i,solved,50\nc,i,timeout,100\n"
OWN = """name = "own"
[[class]]
name = "solved"
when = "status = 'solved'"
value = "time"
better = "lower"
quantify = "{}"
[[class]]
name = "TIMEOUT"
quantify = "{}"
"""


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    """A knowledge base with TWO, for the tests that only read."""
    folder = tmp_path_factory.mktemp("two")
    (folder / "runs.csv").write_text(TWO)
    kb = perfkb.open(folder / "kb.duckdb")
    kb.import_(folder / "runs.csv", name="d", cutoff=100)
    return kb


def scores(kb, clauses):
    return {row["algorithm"]: row["score"] for row in kb.query(f"rank {clauses}").rows}


def test_par10_is_the_quantification_of_the_paper(load):
    kb = load(RUNS + "a,i,solved,0\nb,i,solved,5000\nc,i,timeout,5000\nd,i,crash,1\n", cutoff=5000)
    gains = [kb.query(f"diff({name}, c) using par10").rows[0]["diff"] for name in "abd"]
    assert gains == [50000, 45000, 0]


@pytest.mark.parametrize(
    ("criterion", "expected"),
    [
        ("par2", [9, 50, 200]),
        ("par(k = 3)", [9, 50, 300]),
        ("par2 cutoff 10", [9, 20, 20]),
        ("solved", [1, 1, 0]),
        ("solved cutoff 10", [1, 0, 0]),
        ("logpar(10)", [1, math.log10(51), math.log10(1001)]),
        ("minimize(time, penalty = 70)", [9, 50, 70]),
        ("maximize(2 * time, penalty = -1)", [18, 100, -1]),
    ],
)
def test_built_in_scores(two, criterion, expected):
    assert scores(two, f"using {criterion}") == pytest.approx(
        dict(zip("abc", expected, strict=True))
    )


def test_a_small_time_loses_no_digits_to_a_large_cutoff(load):
    assert scores(load(RUNS + "a,i,solved,1.23456789e-9\n", cutoff=5000), "using par10") == {
        "a": 1.23456789e-9
    }


@pytest.mark.parametrize(
    ("clauses", "message"),
    [
        ("using minimize(time)", "(?s)'c' on 'i'.*penalty"),
        ("using minimize(time, penalty = 20)", "FAILED, better than 50 .solved."),
        ("using minimize(tiem)", "Did you mean 'time'"),
        ("using minimize", "needs its 'measure'"),
        ("using minimize(time, penalty = 200) cutoff 50", "ignores the cutoff"),
        ("using par(0.1)", "penalty must be worse than 50"),
        ("using par3", "unknown criterion"),
        ("cutoff 101", "cut off at 100"),
    ],
)
def test_refusals(two, clauses, message):
    with pytest.raises(PerfkbError, match=message):
        scores(two, clauses)


def test_repetitions(load):
    cases = [
        ("median", "1 9 2", 2),
        ("median", "1 2 4 timeout", "2 (3 of 4), TIMEOUT (1 of 4)"),
        ("median", "1 2 4 9", 3),
        ("mean", "1 2 9", 4),
        ("mean", "1 timeout", "1 (1 of 2), TIMEOUT (1 of 2)"),
        ("best", "timeout 3 5", 3),
        ("worst", "1 3", 3),
        ("worst", "1 timeout 3", "TIMEOUT"),
    ]
    runs = [f"a,i{n},{time}\n" for n, (_, times, _) in enumerate(cases) for time in times.split()]
    kb = load("algorithm,instance,time\n" + "".join(runs), cutoff=100)
    script = [
        f"performance(a, i{n}) using par2(repetitions = {rule})"
        for n, (rule, _, _) in enumerate(cases)
    ]
    found = [answer.rows[0]["performance"] for answer in kb.script(";".join(script))]
    assert found == [expected for _, _, expected in cases]


@pytest.mark.parametrize("quantify", ["1 + value", "7", "log(value)"])
def test_what_no_data_could_make_lawful_is_refused_when_added(kb, write, quantify):
    with pytest.raises(PerfkbError, match=r"worse run, 2 .solved., .* 1 .solved."):
        kb.criterion.add(write(OWN.format(quantify, 0)))
    assert not kb.path.exists()


@pytest.mark.parametrize(
    ("quantify", "worst"),
    [
        ("(value - 20)^2", 0),
        ("10 - floor(value / 60)", 0),
        ("1 / value", 0.05),
        ("log(20 - value)", -9),
    ],
)
def test_the_laws_are_checked_on_the_data(load, write, quantify, worst):
    kb = load(TWO, cutoff=100)
    kb.criterion.add(write(OWN.format(quantify, worst)))
    with pytest.raises(PerfkbError, match=r"scores the worse run|no finite score"):
        scores(kb, "using own")


def test_an_order_without_quantification_answers_the_questions_of_order(load, write):
    kb = load(TWO, cutoff=100)
    kb.criterion.add(write("\n".join(line for line in OWN.splitlines() if "quantify" not in line)))
    assert kb.query("better(b, c, i) using own").rows == [
        {"better": True, "difference": None, "a": 50, "b": "TIMEOUT"}
    ]
    with pytest.raises(PerfkbError, match="cannot be added up"):
        scores(kb, "using own")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"own"', '"par2"', "built-in"),
        ("better", "beter", "Did you mean 'better'"),
        ("= 'solved'", "= = 1", "class 1 in 'when'"),
        ("when = ", "# ", "every class but the last"),
        ("[[class]]", "[[class", "not valid TOML"),
    ],
)
def test_faults_in_a_definition(kb, write, old, new, message):
    with pytest.raises(PerfkbError, match=message):
        kb.criterion.add(write(OWN.format("1 / value", 0).replace(old, new)))


def test_a_condition_on_a_cutoff_that_is_not_there_is_refused(load, write):
    kb = load(RUNS + "a,i,solved,9\n")
    kb.criterion.add(
        write(OWN.format("1 / value", 0).replace("status = 'solved'", "time <= cutoff"))
    )
    with pytest.raises(PerfkbError, match="needs a cutoff"):
        scores(kb, "using own")
    assert scores(kb, "using solved") == {"a": 1}
    kb.criterion.drop("own")
    assert "own" not in [row["criterion"] for row in kb.criterion.list().rows]


def test_a_criterion_sees_the_attributes_of_the_instance(load, write):
    best = write("instance,best\ni,10\nj,100\n")
    kb = load("solver,instance,cost\na,i,20\na,j,100\nb,i,10\nb,j,150\n", attributes=best)
    ranking = kb.query("rank using minimize(cost / best)").rows
    assert [(row["algorithm"], row["score"]) for row in ranking] == [("b", 1.25), ("a", 1.5)]
