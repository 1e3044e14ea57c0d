"""The questions on portfolios and schedules, from the text of a query to its rows."""

import itertools

import numpy as np
import pytest

from perfkb import PerfkbError

HEADER = "algorithm,instance,status,time\n"
# The winner is in no best pair, which is what misleads a greedy search.
TIMES = {
    "allrounder": [8, 8, 8, 8, None],
    "left": [1, 2, None, None, None],
    "right": [None, None, 2, 3, None],
    "twin": [None, None, 2, 3.5, None],
}


def runs(times):
    lines = (
        f"{a},i{at},{'solved' if t else 'timeout'},{t or 10}\n"
        for a in times
        for at, t in enumerate(times[a])
    )
    return HEADER + "".join(lines)


@pytest.fixture
def small(load):
    return load(runs(TIMES), cutoff=10)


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
    assert cells(
        small.query("portfolio(2, all = true)"), "algorithms", "score", "solved", "proven"
    ) == [
        (["allrounder"], 10.4, 4, True),
        (["left", "right"], 5.6, 4, True),
    ]
    assert cells(small.query("portfolio(2, including = [twin])"), "algorithms", "score") == [
        (["left", "twin"], 5.7)
    ]
    assert "No portfolio is larger than the 4" in small.query("portfolio(9)").caption


def test_a_portfolio_stands_for_an_algorithm(small):
    assert small.query("diff(portfolio(2), sbs)").rows[0]["diff"] == 24
    assert cells(small.query("compare(portfolio(2), sbs)"), "wins", "ties", "losses") == [(4, 1, 0)]
    assert cells(small.query("regressions(sbs, portfolio(2)) top 1"), "instance", "loss") == [
        ("i0", 7)
    ]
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
def test_any_criterion_and_clause_against_every_pair(load, clauses, score):
    times = np.random.default_rng(3).choice([1, 2, 3.5, 6, 9, np.inf, np.inf], (6, 10))
    kb = load(
        runs({f"a{at}": [t if t <= 10 else None for t in row] for at, row in enumerate(times)}),
        cutoff=10,
    )
    q = score(times)
    best = max(np.maximum(a, b).mean() for a, b in itertools.combinations(q, 2))
    assert kb.query(f"portfolio(2) {clauses}").rows[0]["score"] == pytest.approx(abs(best))
    marginal = [
        (q.max(axis=0) - np.delete(q, at, axis=0).max(axis=0)).mean() for at in range(len(q))
    ]
    rows = sorted(cells(kb.query(f"contribution {clauses}"), "algorithm", "marginal"))
    assert [value for _, value in rows] == pytest.approx(marginal)


def test_a_search_that_runs_out_of_budget_says_so_and_gives_a_true_bound(load):
    times = np.random.default_rng(0).uniform(0.1, 10, (25, 80)).round(2)
    kb = load(runs({f"a{at}": list(row) for at, row in enumerate(times)}), cutoff=10)
    early, (exact,) = kb.query("portfolio(5, budget = 0.0001)"), kb.query("portfolio(5)").rows
    assert (
        exact["proven"] and early.rows[0]["proven"] is False and "used up `budget" in early.caption
    )
    assert early.rows[0]["bound"] <= exact["score"] == exact["bound"] <= early.rows[0]["score"]


def test_shapley_values_share_out_the_gain_over_a_timeout(load):
    kb = load(runs({"a": [2, 5], "b": [8, None]}), cutoff=10)
    assert cells(kb.query("contribution"), "algorithm", "shapley", "marginal", "unique") == [
        ("a", (6 + 6 + 15) / 2, (6 + 15) / 2, 1),
        ("b", 6 / 2, 0, 0),
    ]


def test_a_schedule_fills_the_cutoff(small):
    assert cells(
        small.query("schedule among name != 'allrounder' cutoff 5"),
        "algorithm",
        "seconds",
        "solved",
    ) == [
        ("left", 2, 2),
        ("right", 3, 4),
    ]
    assert cells(small.query("schedule(1) using solved"), "algorithm", "seconds", "solved") == [
        ("allrounder", 10, 4)
    ]
    assert "No algorithm solves" in small.query("schedule where name = 'i4'").caption


def test_missing_runs_are_refused_or_settled(load):
    kb = load(runs(TIMES), cutoff=10)
    load(runs(TIMES).replace("left,i2,timeout,10\n", ""), name="gap", cutoff=10)
    with pytest.raises(PerfkbError, match="1 run is missing"):
        kb.query("portfolio(2) from gap")
    questions = ("potential", "portfolio(2)", "contribution", "schedule", "alike")
    filled, whole = (
        kb.script(";".join(f"{q} from {end}" for q in questions))
        for end in ("gap missing worst", "d")
    )
    assert [each.rows for each in filled] == [each.rows for each in whole]
    dropped, fewer = kb.script(
        "portfolio(2) from gap missing drop; portfolio(2) from d where name != 'i2'"
    )
    assert dropped.rows == fewer.rows


def test_refusals(small, load):
    load("algorithm,instance,time\na,i,1\nb,i,2\n", name="open", using="minimize(time)")
    for text, message in [
        ("portfolio(0) from d", "whole number above 0"),
        ("portfolio(1.5) from d", "whole number above 0"),
        ("portfolio(2, budget = 0) from d", "seconds above 0"),
        ("portfolio(2, all = 1) from d", "true or false"),
        ("portfolio(1, including = [left, right]) from d", "cannot include 2"),
        ("portfolio(2, including = [left]) from d among name != 'left'", "leaves out"),
        ("schedule from open", "has none"),
        ("alike from d among [left]", "only algorithm"),
    ]:
        with pytest.raises(PerfkbError, match=message):
            small.query(text)


def test_the_time_sliced_portfolios_of_2018(kb, data):
    """The competition's slides have 242 and 252, which is the best that equal slices do."""
    kb.import_(data / "sat/2018-main.csv", name="d", cutoff=5000)
    found = [
        cells(kb.query(f"schedule({k}) using satcomp2018"), "solved", "proven")[-1] for k in (2, 3)
    ]
    equal = [
        kb.query(f"portfolio({k}) using solved cutoff {5000 / k}").rows[0]["solved"] for k in (2, 3)
    ]
    assert (equal, found) == ([242, 252], [(256, True), (262, True)])
