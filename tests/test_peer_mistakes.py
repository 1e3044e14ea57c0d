"""Mistakes that other tools of this field have made, each on the smallest data that shows it."""

import random
from itertools import product

import pytest

import perfkb
from perfkb import PerfkbError

RUNS = """algorithm,instance,status,time,size,family
steady,i,solved,4,5,miter
steady,j,solved,6,10,miter
steady,k,solved,8,20,planning
twin,i,solved,8,5,miter
twin,j,solved,6,10,miter
twin,k,solved,4,20,planning
crasher,i,crash,0.1,5,miter
crasher,j,crash,0.1,10,miter
crasher,k,solved,9,20,planning
"""


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mistakes")
    (folder / "runs.csv").write_text(RUNS)
    kb = perfkb.open(folder / "kb.duckdb")
    kb.import_(folder / "runs.csv", name="d", cutoff=10)
    return lambda query, *columns: cells(kb, query, *columns)


def cells(kb, query, *columns):
    return [
        tuple(row[name] for name in columns) if columns[1:] else row[columns[0]]
        for row in kb.query(query).rows
    ]


def test_blank_cells_let_no_solver_beat_the_virtual_best(load):
    kb = load("instance,shy,keen\neasy,1,2\nhard,,9\n", cutoff=10)
    with pytest.raises(PerfkbError, match="missing worst"):
        kb.query("rank")
    assert cells(kb, "rank missing worst", "algorithm", "score") == [("keen", 5.5), ("shy", 10.5)]
    assert cells(kb, "vbs missing worst", "score") == [5]
    assert (
        cells(kb, "rank missing drop", "score")[0] == cells(kb, "vbs missing drop", "score")[0] == 1
    )


def test_ten_is_more_than_five(ask):
    assert ask("bestPerformance where size > 5", "instance") == ["j", "k"]


def test_not_binds_tighter_than_and(ask):
    assert ask("bestPerformance where not size = 5 and family = 'miter'", "instance") == ["j"]


def test_a_misspelled_family_is_an_error_with_the_nearest_name(ask):
    with pytest.raises(PerfkbError, match="Did you mean 'miter'"):
        ask("rank where family = 'mitre'", "algorithm")


def test_a_lower_cutoff_unsolves_slower_runs(ask):
    assert ask("rank among [steady] cutoff 5", "solved", "score") == [(1, (4 + 10 + 10) / 3)]


def test_a_fast_crash_is_no_fast_run(ask):
    assert ask("rank", "algorithm", "solved")[-1] == ("crasher", 1)
    assert ask("bestPerformance(i)", "performance") == [4]


def test_accuracies_get_no_par_and_the_baseline_follows_their_direction(load):
    kb = load("algorithm,instance,accuracy\ngood,i,0.9\ngood,j,0.8\npoor,i,0.5\npoor,j,0.85\n")
    for query in ("sbs", "sbs using par10"):
        with pytest.raises(PerfkbError):
            kb.query(query)
    assert cells(kb, "sbs using maximize(accuracy)", "algorithms", "score") == [
        (["good"], pytest.approx(0.85))
    ]
    assert cells(kb, "vbs using maximize(accuracy)", "score") == [0.875]


def test_solvers_that_disagree_are_reported_and_a_known_answer_decides(load, write):
    kb = load("algorithm,instance,result,time\nsays sat,i,SAT,9\nsays unsat,i,UNSAT,8\n", cutoff=10)
    assert cells(kb, "check", "detail") == [
        "i is sat according to says sat, but unsat according to says unsat"
    ]
    assert cells(kb, "rank", "solved") == [0, 0]
    kb.import_(name="d", attributes=write("instance,answer\ni,sat\n"))
    assert cells(kb, "rank", "algorithm", "solved", "wrong") == [
        ("says sat", 1, 0),
        ("says unsat", 0, 1),
    ]


def test_a_cutoff_of_three_times_the_slowest_solved_run_is_reported(load, ask):
    assert cells(load(RUNS, cutoff=27), "check", "problem") == ["cutoff"]
    assert ask("check", "problem") == []


def test_ties_share_a_rank(ask):
    assert ask("rank", "rank", "algorithm") == [(1, "steady"), (1, "twin"), (3, "crasher")]
    assert ask("rank top 1", "algorithm", "tied") == [("steady", ["twin"])]
    assert ask("bestPerformance(j)", "algorithms") == [["steady", "twin"]]


def test_a_selector_is_scored_on_pooled_folds_against_a_baseline_from_training_data(load):
    """On noise, each test fold's own best solver would look far better than any solver is."""
    chance = random.Random(0)
    kb = load(
        "algorithm,instance,time,size\n"
        + "".join(
            f"a{a},i{i},{chance.uniform(1, 9)},{i}\n" for a, i in product(range(6), range(30))
        ),
        cutoff=10,
    )
    ((score, sbs, vbs, closed),) = cells(kb, "selector", "score", "sbs", "vbs", "gap_closed")
    assert sbs >= cells(kb, "sbs", "score")[0] - 1e-9
    assert vbs == pytest.approx(cells(kb, "vbs", "score")[0])
    assert closed == pytest.approx((sbs - score) / (sbs - vbs))
    assert closed < 0.4


def test_the_reported_error_is_on_data_that_the_search_did_not_see(load):
    """No model predicts noise better than the best constant, however well it fits what it saw."""
    chance, settings = random.Random(0), list(product((0, 1), repeat=5))
    times = [chance.uniform(5, 15) for _ in settings]
    rows = (",".join(map(str, (*each, time))) for each, time in zip(settings, times, strict=True))
    kb = load("\n".join(["a,b,c,d,e,time", *rows]))
    floor = min(sum(abs(guess / time - 1) for time in times) / len(times) for guess in times)
    assert kb.query("learn").context["error"] > 0.95 * floor


def test_a_measurement_of_zero_is_learned_on_an_absolute_scale(load):
    rows = (f"{a},{b},{c},{4 * a + b + 2 * c}" for a, b, c in product((0, 1), (0, 1), range(4)))
    model = load("\n".join(["a,b,c,time", *rows])).query("learn")
    found = {"1": 0} | {row["term"]: row["coefficient"] for row in model.rows}
    assert found == pytest.approx({"1": 0, "a": 4, "b": 1, "c": 2}, abs=1e-9)
    assert model.context["error_kind"] == "absolute"
