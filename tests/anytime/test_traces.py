"""Traces from tables: their questions against brute force, and their way through the store."""

import random
import shutil
import statistics

import pytest

import perfkb
from perfkb import PerfkbError

HEADER = "solver,instance,time,cost\n"
ROWS = "A,i,1,400\nA,i,5,200\nA,i,50,100\nB,i,8,125\nA,j,2,20\nA,j,30,10\nB,j,4,10\n"
AT_TEN = {"A": 110, "B": 67.5}


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("traced")
    (folder / "runs.csv").write_text(HEADER + ROWS)
    kb = perfkb.open(folder / "kb.duckdb")
    kb.import_(folder / "runs.csv", name="d", cutoff=60, trace="time")
    return kb.path


@pytest.fixture
def traced(kb, template):
    shutil.copy(template, kb.path)
    return kb


def scores(kb, clauses=""):
    return {row["algorithm"]: row["score"] for row in kb.query(f"rank {clauses}")}


@pytest.mark.parametrize("question", ["ert(150)", "convergence", "ecdf"])
def test_a_group_gets_what_it_gets_alone(traced, question):
    grouped, alone = traced.script(f"{question} by name; {question} where name = 'j'")
    assert grouped.groups["j",].rows == alone.rows


def test_rows_that_look_like_traces_are_asked_about(load):
    with pytest.raises(PerfkbError, match="look like traces") as refusal:
        load(HEADER + ROWS, cutoff=60)
    assert [offer.options["trace"] for offer in refusal.value.offers[:2]] == ["time", "none"]


def test_repetitions_are_not_asked_about(load):
    kb = load(HEADER + "A,i,1,400\nA,i,5,200\nA,i,3,300\nA,i,7,500\nA,i,8,100\n")
    assert kb.list().rows[0]["runs"] == 5


@pytest.mark.parametrize("cutoff", ["10", "10 s", "10000ms", "1 / 6 min"])
def test_a_cutoff_has_units(traced, cutoff):
    assert scores(traced, f"cutoff {cutoff}") == AT_TEN


def test_without_statuses_a_run_is_solved_from_its_first_solution(traced):
    assert scores(traced, "using minimize(cost) cutoff 10") == AT_TEN
    assert scores(traced, "using minimize(cost, penalty = 1000) cutoff 3") == {"A": 210, "B": 1000}


def test_with_statuses_a_run_is_solved_only_at_its_end(load):
    rows = "A,i,1,9,solved\nA,i,20,5,solved\nB,i,2,6,timeout\nC,i,1,1,solved\nC,i,30,1,wrong\n"
    kb = load("solver,instance,time,cost,status\n" + rows, cutoff=60, trace="time")
    assert scores(kb) == {"A": 20, "B": 120, "C": 120}
    assert scores(kb, "cutoff 10") == {"A": 20, "B": 20, "C": 20}
    assert scores(kb, "using lowest(cost, penalty = 99) cutoff 10") == {"A": 9, "B": 6, "C": 99}
    assert scores(kb, "using primal_integral(cost)")["C"] == 60


def test_a_solution_after_the_datasets_cutoff_does_not_count(load):
    assert scores(load(HEADER + ROWS, cutoff=20, trace="time")) == AT_TEN


@pytest.mark.parametrize("sign", [1, -1])
def test_every_question_against_brute_force(load, sign):
    chance, budget = random.Random(sign), 70
    runs = {
        (algorithm, instance, seed): [
            (spent, chance.randint(-5, 40)) for spent in chance.sample(range(1, 100), 12)
        ]
        for algorithm in "ab"
        for instance in "ij"
        for seed in (1, 2, 3)
    }
    lines = [f"{a},{i},{s},{t},{v}\n" for (a, i, s), points in runs.items() for t, v in points]
    using = f"{'highest' if sign > 0 else 'lowest'}(y, repetitions = mean)"
    text = "algorithm,instance,seed,evaluations,y\n" + "".join(lines)
    kb = load(text, trace="evaluations", using=using)

    def best(points, until=99):
        return max((v for t, v in points if t <= until), key=lambda v: sign * v, default=None)

    def of(algorithm=None, instance=None):
        return [
            p for (a, i, _), p in runs.items() if algorithm in (None, a) and instance in (None, i)
        ]

    def reaches(points, target, until):
        return any(sign * v >= sign * target for t, v in points if t <= until)

    def gap(value, goal):
        if value is None or value * goal < 0:
            return 1
        return 0 if value == goal else abs(value - goal) / max(abs(value), abs(goal))

    clause = f"cutoff {budget} evaluations"
    expected = {a: statistics.mean(best(p, budget) for p in of(a)) for a in "ab"}
    assert scores(kb, clause) == pytest.approx(expected)

    goals = {i: best([point for p in of(instance=i) for point in p]) for i in "ij"}
    integrals = {
        a: sum(gap(best(p, t), goals[i]) for i in "ij" for p in of(a, i) for t in range(budget)) / 6
        for a in "ab"
    }
    criterion = "primal_integral(y, repetitions = mean)"
    assert scores(kb, f"using {criterion} {clause}") == pytest.approx(integrals)

    target = 36 if sign > 0 else -2
    for row in kb.query(f"ert({target})"):
        own = of(row["algorithm"], row["instance"])
        hits = [min((t for t, _ in p if reaches(p, target, t)), default=None) for p in own]
        spent = sum(hit or max(p)[0] for hit, p in zip(hits, own, strict=True))
        assert row["successes"] == len(hits) - hits.count(None)
        assert row["ert"] == (pytest.approx(spent / row["successes"]) if row["successes"] else None)

    for row in kb.query("ecdf([5, 20, 35])"):
        reached = [
            reaches(p, goal, row["spent"]) for p in of(row["algorithm"]) for goal in (5, 20, 35)
        ]
        assert row["share"] == pytest.approx(statistics.mean(reached))

    for row in kb.query("convergence where name = 'i'"):
        values = [best(p, row["spent"]) for p in of(row["algorithm"], "i")]
        if None not in values:
            quartiles = statistics.quantiles(values, method="inclusive")
            assert [row["q1"], row["median"], row["q3"]] == pytest.approx(quartiles)


def test_a_missing_run_reaches_no_target(load):
    kb = load(HEADER + "A,i,1,5\nA,j,1,5\nB,i,1,5\n", cutoff=9, trace="time")
    with pytest.raises(PerfkbError, match="missing"):
        kb.query("ecdf([5])")
    assert kb.query("ecdf([5]) missing worst among [B]").rows[-1]["share"] == 0.5


def test_a_wide_table_has_a_trace_in_each_column(load):
    text = "generation,ga,sa\n1,90,80\n2,70,75\n3,40,74\n"
    kb = load(text, trace="generation", using="lowest(cost)")
    assert scores(kb, "cutoff 2 evaluations") == {"ga": 70, "sa": 75}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "A,i,1,9\nA,i,5,3\nA,i,2,12\nA,i,6,4\n", "starts again"),
        (HEADER + "A,i,1,9\nA,i,,3\n", "line 3"),
        ("solver,instance,time,y\nA,i,1,9\nA,i,2,3\nA,i,3,5\n", "up and down"),
    ],
)
def test_what_is_no_trace_is_refused(load, text, message):
    with pytest.raises(PerfkbError, match=message):
        load(text, trace="time")


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("rank cutoff 5 evaluations", "no traces in evaluations"),
        ("rank cutoff 2min", "nothing is known"),
        ("rank top 5 s", "Only `cutoff`"),
        ("rank using primal_integral(time)", "traced measure"),
    ],
)
def test_refused_questions(traced, query, message):
    with pytest.raises(PerfkbError, match=message):
        traced.query(query)


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_an_export_keeps_them(traced, tmp_path, name):
    traced.export("d", tmp_path / name)
    traced.import_(tmp_path / name, name="again")
    points = "select * exclude (dataset) from traces where dataset = '{}' order by all"
    assert len(traced.sql(points.format("d"))) == 7
    assert traced.sql(points.format("again")).rows == traced.sql(points.format("d")).rows


def test_a_damaged_export_is_refused(traced, tmp_path, load):
    traced.export("d", tmp_path / "out.csv")
    with pytest.raises(PerfkbError, match="a trace is a list"):
        load((tmp_path / "out.csv").read_text().replace("(5.0, 200.0)", "(5.0, x)"), name="e")


def test_they_are_replaced_with_their_runs(traced, load):
    load(HEADER + ROWS)
    assert traced.list().rows[0]["runs"] == 4
    changed = HEADER + ROWS.replace("5,200", "5,300")
    with pytest.raises(PerfkbError, match="300 at 5"):
        load(changed)
    assert scores(load(changed, replace=True), "cutoff 10")["A"] == 160
    load(HEADER + "A,i,9,50\n", trace="none", replace=True)
    assert scores(traced, "cutoff 10")["A"] == 35
    assert not traced.sql("from traces where algorithm = 'A' and instance = 'i'").rows


def test_they_follow_a_merge_and_a_drop(traced, tmp_path):
    other = perfkb.open(tmp_path / "other.duckdb")
    for _ in range(2):
        other.import_(traced.path)
    assert scores(other, "cutoff 10") == AT_TEN
    other.drop("d", instances=["i"])
    assert scores(other, "cutoff 10") == {"A": 20, "B": 10}


def test_a_join_goes_back_to_the_lowest_cutoff(traced, load):
    load(HEADER + "C,i,1,150\nC,j,1,30\n", name="short", cutoff=10, trace="time")
    assert scores(traced, "from d, short") == AT_TEN | {"C": 90}


def test_the_pictures_and_the_report(traced, tmp_path):
    panel = traced.plot(traced.query("convergence where name = 'i'")).chart.panels[0]
    assert (panel.x.title, panel.y.title) == ("time (s)", "cost")
    assert list(panel.layers[0].x) == [1, 5, 50, 60]
    assert list(panel.layers[0].y) == [400, 200, 100, 100]
    assert traced.plot(traced.query("ecdf")).chart.panels[0].layers[0].y[-1] == 1
    assert "B has the lowest primal integral" in str(
        traced.report("d", file=tmp_path / "r.html").rows
    )


def test_a_mip_solvers_log_is_not_taken_for_a_table(load):
    with pytest.raises(PerfkbError, match="the log of one run"):
        load("Gurobi Optimizer version 12.0.1\nOptimize a model with 5 rows, 9 columns\n")


def test_a_rounded_best_value_is_reached_and_a_whole_one_only_exactly(load, write):
    known = write("instance,best_known\ni,812.3456\nj,50000000\n")
    rows = "A,i,1,812.34564\nB,i,1,812.35\nA,j,1,50000000\nB,j,1,50000001\n"
    kb = load(HEADER + rows, cutoff=60, trace="time", attributes=[known])
    assert kb.query("rank using gap(cost)")["hits"] == [2, 0]
    assert kb.query("ert(best_known)")["successes"] == [1, 0, 1, 0]
    assert kb.query("ert(best_known + 1e-8)")["successes"] == [0, 0, 1, 0]


def test_a_tie_at_a_best_value_of_zero_is_explained(load, write):
    known = write("instance,best_known\ni,0\nj,10\n")
    kb = load(HEADER + ROWS, cutoff=60, trace="time", attributes=[known])
    assert "On 1 instance of the dataset" in kb.query("rank using primal_integral(cost)").caption
    assert "is 0" not in kb.query("rank").caption


def test_an_aslib_export_says_that_it_leaves_them_out(traced, tmp_path):
    assert "Left out the traces" in traced.export("d", tmp_path / "out", to="aslib").caption


def test_a_cost_that_grows_with_the_input_is_no_trace(load):
    rows = "".join(f"{n},{n * 90},{n % 3 + 1},{n * 80},{2**n}\n" for n in range(5, 12))
    header = "Num Cities,Greedy Cost,Greedy Time (ms),Exact Cost,Exact Time (ms)\n"
    kb = load(header + rows, columns={"Num Cities": "instance"})
    assert kb.list().rows[0]["runs"] == 14
