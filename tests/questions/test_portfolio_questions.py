"""The questions on portfolios and schedules, from the text of a query to its rows."""

import itertools

import numpy as np
import pytest

import perfkb
from perfkb import PerfkbError

HEADER = "algorithm,instance,status,time\n"
# The winner is in no best pair, which is what misleads a greedy search.
TIMES = {
    "allrounder": [8, 8, 8, 8, None],
    "left": [1, 2, None, None, None],
    "right": [None, None, 2, 3, None],
    "twin": [None, None, 2, 3.5, None],
}
RANDOM_TIMES = np.random.default_rng(3).choice([1, 2, 3.5, 6, 9, np.inf, np.inf], (6, 10))


def runs(times):
    lines = (
        f"{a},i{at},{'solved' if t else 'timeout'},{t or 10}\n"
        for a in times
        for at, t in enumerate(times[a])
    )
    return HEADER + "".join(lines)


def imported(folder, times):
    (folder / "runs.csv").write_text(runs(times))
    kb = perfkb.open(folder / "kb.duckdb")
    kb.import_(folder / "runs.csv", name="d", cutoff=10)
    return kb


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return imported(tmp_path_factory.mktemp("small"), TIMES)


@pytest.fixture(scope="module")
def at_random(tmp_path_factory):
    finite = np.where(np.isfinite(RANDOM_TIMES), RANDOM_TIMES, None)
    times = {f"a{at}": row for at, row in enumerate(finite)}
    return imported(tmp_path_factory.mktemp("random"), times)


def cells(answer, *columns):
    return [tuple(row[column] for column in columns) for row in answer.rows]


def test_potential(small):
    assert cells(small.query("potential"), "sbs", "vbs", "gap", "single_best") == [
        (pytest.approx(10.4), pytest.approx(5.6), pytest.approx(4.8), "allrounder")
    ]


def test_potential_names_those_that_tie_with_the_single_best(load):
    kb = load("algorithm,instance,time\na,i,1\nb,i,1\nc,i,2\n", cutoff=10)
    assert cells(kb.query("potential"), "single_best", "tied") == [("a", ["b"])]
    assert "tied" not in kb.query("potential among [a, c]").columns


def test_every_size_and_including(small):
    every = small.query("portfolio(2, all = true)")
    assert cells(every, "algorithms", "score", "solved", "proven") == [
        (["allrounder"], 10.4, 4, True),
        (["left", "right"], 5.6, 4, True),
    ]
    including = small.query("portfolio(2, including = [twin])")
    assert cells(including, "algorithms", "score") == [(["left", "twin"], 5.7)]
    assert "No portfolio is larger than the 4" in small.query("portfolio(9)").caption


def test_a_portfolio_stands_for_an_algorithm(small):
    assert small.query("diff(portfolio(2), sbs)").rows[0]["diff"] == 24
    assert cells(small.query("compare(portfolio(2), sbs)"), "wins", "ties", "losses") == [(4, 1, 0)]
    worst = small.query("regressions(sbs, portfolio(2)) top 1")
    assert cells(worst, "instance", "loss") == [("i0", 7)]
    assert cells(small.query("rank among portfolio(2)"), "algorithm") == [("left",), ("right",)]


@pytest.mark.parametrize(
    ("clauses", "score"),
    [
        ("using par10", lambda t: -np.where(t <= 10, t, 100)),
        ("using par2 cutoff 4", lambda t: -np.where(t <= 4, t, 8)),
        ("using solved cutoff 3", lambda t: 1.0 * (t <= 3)),
        ("using logpar", lambda t: -np.log10(1 + np.where(t <= 10, t, 100))),
        ("using maximize(time, penalty = -1)", lambda t: np.where(t <= 10, t, -1)),
        ("where name < 'i4' among name != 'a0'", lambda t: -np.where(t <= 10, t, 20)[1:, :4]),
    ],
)
def test_any_criterion_and_clause_against_every_pair(at_random, clauses, score):
    q = score(RANDOM_TIMES)
    best = max(np.maximum(a, b).mean() for a, b in itertools.combinations(q, 2))
    assert at_random.query(f"portfolio(2) {clauses}").rows[0]["score"] == pytest.approx(abs(best))
    without = [np.delete(q, at, axis=0).max(axis=0) for at in range(len(q))]
    marginal = (q.max(axis=0) - without).mean(axis=1)
    rows = sorted(cells(at_random.query(f"contribution {clauses}"), "algorithm", "marginal"))
    assert [value for _, value in rows] == pytest.approx(marginal)


def test_a_search_that_runs_out_of_budget_says_so_and_gives_a_true_bound(load):
    times = np.random.default_rng(0).uniform(0.1, 10, (25, 80)).round(2)
    kb = load(runs({f"a{at}": list(row) for at, row in enumerate(times)}), cutoff=10)
    early = kb.query("portfolio(5, budget = 0.0001)")
    (exact,) = kb.query("portfolio(5)").rows
    assert exact["proven"]
    assert early.rows[0]["proven"] is False
    assert "used up `budget" in early.caption
    assert early.rows[0]["bound"] <= exact["score"] == exact["bound"] <= early.rows[0]["score"]


def test_shapley_values_share_out_the_gain_over_a_timeout(load):
    kb = load(runs({"a": [2, 5], "b": [8, None]}), cutoff=10)
    assert cells(kb.query("contribution"), "algorithm", "shapley", "marginal", "unique") == [
        ("a", (6 + 6 + 15) / 2, (6 + 15) / 2, 1),
        ("b", 6 / 2, 0, 0),
    ]


def test_a_schedule_fills_the_cutoff(small):
    pair = small.query("schedule among name != 'allrounder' cutoff 5")
    assert cells(pair, "algorithm", "seconds", "solved") == [("left", 2, 2), ("right", 3, 4)]
    single = small.query("schedule(1) using solved")
    assert cells(single, "algorithm", "seconds", "solved") == [("allrounder", 10, 4)]
    assert "No algorithm solves" in small.query("schedule where name = 'i4'").caption


def test_missing_runs_are_refused_or_settled(small, load):
    gap = load(runs(TIMES).replace("left,i2,timeout,10\n", ""), cutoff=10)
    with pytest.raises(PerfkbError, match="1 run is missing"):
        gap.query("portfolio(2)")
    for question in ("potential", "portfolio(2)", "contribution", "schedule", "alike"):
        assert gap.query(f"{question} missing worst").rows == small.query(question).rows
    fewer = small.query("portfolio(2) where name != 'i2'")
    assert gap.query("portfolio(2) missing drop").rows == fewer.rows


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("portfolio(0)", "whole number above 0"),
        ("portfolio(1.5)", "whole number above 0"),
        ("portfolio(2, budget = 0)", "seconds above 0"),
        ("portfolio(2, all = 1)", "true or false"),
        ("portfolio(1, including = [left, right])", "cannot include 2"),
        ("portfolio(2, including = [left]) among name != 'left'", "leaves out"),
        ("alike among [left]", "only algorithm"),
    ],
)
def test_refusals(small, text, message):
    with pytest.raises(PerfkbError, match=message):
        small.query(text)


def test_a_schedule_needs_a_cutoff(load):
    kb = load("algorithm,instance,time\na,i,1\nb,i,2\n", using="minimize(time)")
    with pytest.raises(PerfkbError, match="has none"):
        kb.query("schedule")


def test_the_time_sliced_portfolios_of_2018(kb, data):
    """The competition's slides have 242 and 252, which is the best that equal slices do."""
    kb.import_(data / "sat/2018-main.csv", name="d", cutoff=5000)
    for k, equal, best in [(2, 242, 256), (3, 252, 262)]:
        sliced = kb.query(f"portfolio({k}) using solved cutoff {5000 / k}")
        assert sliced.rows[0]["solved"] == equal
        schedule = kb.query(f"schedule({k}) using satcomp2018")
        assert cells(schedule, "solved", "proven")[-1] == (best, True)
