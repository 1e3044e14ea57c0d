"""Failed repetitions count by their share, in every question."""

import math
import random
from itertools import product
from statistics import mean, median

import pytest

from perfkb import PerfkbError

CUTOFF = 100
FLAKY = {"flaky": [1, 1, 1, None, None], "steady": [2, 2, 2, 2, 2]}


def table(times):
    """From the times of each algorithm and instance. None is a timeout."""
    rows = ((*pair, time) for pair, each in times.items() for time in each)
    lines = (f"{a},{i},{'solved' if time else 'timeout'},{time or CUTOFF}\n" for a, i, time in rows)
    return "algorithm,instance,status,time\n" + "".join(lines)


def cells(kb, query, *columns):
    return [tuple(row[name] for name in columns) for row in kb.query(query).rows]


@pytest.fixture
def flaky(shared):
    """One solver is twice as fast, but fails 12 of its 30 runs."""
    return shared(table({(a, f"i{n}"): FLAKY[a] for a in FLAKY for n in range(6)}), cutoff=CUTOFF)


def test_no_question_hides_failed_repetitions(flaky):
    ranking = [("steady", 2, 6), ("flaky", pytest.approx(80.6), 3.6)]
    assert cells(flaky, "rank", "algorithm", "score", "solved") == ranking
    assert (
        "6 mixed outcomes" in flaky.query("rank").caption
        and "6 mixed" in flaky.query("rank by instance").caption
    )
    for query in ("sbs", "vbs", "portfolio(1)", "portfolio(2)"):
        assert cells(flaky, query, "score", "solved") == [(2, 6)]
    for query in ("sbs", "vbs", "portfolio(1)"):
        assert cells(flaky, f"{query} among [flaky]", "solved") == [(3.6,)]
    assert cells(flaky, "rank using solved", "score") == [(1,), (pytest.approx(0.6),)]
    assert cells(flaky, "schedule", "algorithm", "solved") == [("steady", 6)]
    assert cells(flaky, "compare(flaky, steady)", "losses", "difference") == [
        (6, pytest.approx(-78.6))
    ]
    assert (
        cells(flaky, "regressions(flaky, steady)", "a") == [("1 (3 of 5), TIMEOUT (2 of 5)",)] * 6
    )
    assert cells(flaky, "contribution", "algorithm", "marginal", "unique")[1] == ("flaky", 0, 0)
    assert cells(flaky, "stability where name = 'i0'", "algorithm", "first")[1][1] == pytest.approx(
        0.6**5, abs=0.03
    )


@pytest.mark.parametrize("by", ["", "by name"])
def test_the_gate_stays_shut(flaky, by):
    with pytest.raises(AssertionError):
        flaky.query(f"assert compare(flaky, steady).relative_low > -0.05 {by}")
    with pytest.raises(PerfkbError, match=r"runs cannot be added up, .* ends as FAILED"):
        flaky.query(f"assert compare(flaky, steady).relative_low > -0.05 using minimize(time) {by}")


def test_without_a_penalty_fewer_failures_are_better_and_then_the_faster(load):
    times = {
        "a": [9, 9, 9],
        "b": [1, 1, None],
        "c": [2, 2, None],
        "d": [1, None, None],
        "e": [None] * 3,
    }
    kb = load(table({(a, "i"): each for a, each in times.items()}), using="minimize(time)")
    pairs = list(product(times, times))
    answers = kb.script("; ".join(f"better({a}, {b}, i)" for a, b in pairs))
    assert [answer[0]["better"] for answer in answers] == [a < b for a, b in pairs]


def test_the_laws_hold_for_the_solved_part_of_a_mixed_outcome(load):
    kb = load(table({("a", "i"): [50, None], ("b", "i"): [1, 1]}), cutoff=CUTOFF)
    with pytest.raises(PerfkbError, match="scores the worse run"):
        kb.query("rank using minimize(time, penalty = 20)")


def test_a_score_that_is_no_line_is_that_of_the_weighted_quantification(load, write):
    kb = load(table({("a", "i"): [2, None], ("b", "i"): [4, 4]}), cutoff=CUTOFF)
    solved = 'name = "s"\nsolved = true\nwhen = "status = \'solved\'"\n'
    solved += 'value = "time"\nbetter = "lower"\n'
    failed = '[[class]]\nname = "f"\nquantify = "-log(200)"\n'
    classes = f'[[class]]\n{solved}quantify = "-log(value)"\n{failed}'
    kb.criterion.add(write(f'name = "own"\nscore = "exp(-q)"\n{classes}', "own.toml"))
    assert [score for (score,) in cells(kb, "rank using own", "score")] == pytest.approx([4, 20])


def test_a_model_learns_the_cost_of_failing(load):
    runs = ((a, b, c, n) for a, b, c, n in product((0, 1), (0, 1), (0, 1), range(4)))
    lines = (
        f"{a},{b},{c},{n},{'timeout,100' if a and not n else 'solved,8'}\n" for a, b, c, n in runs
    )
    kb = load("a,b,c,repetition,status,time\n" + "".join(lines), cutoff=CUTOFF)
    assert dict(cells(kb, "learn", "term", "coefficient")) == pytest.approx({"1": 8, "a": 48})


def test_a_selector_pays_for_failed_repetitions_after_feature_costs(load, write):
    fast = {"a": range(10), "b": range(10, 20)}
    times = {
        (a, f"i{n}"): [1, 1, 1, None] if n in fast[a] else [None] * 4
        for a in fast
        for n in range(20)
    }
    features = write("instance,size,price\n" + "".join(f"i{n},{n // 10},0.5\n" for n in range(20)))
    kb = load(table(times), cutoff=CUTOFF, attributes=features)
    found = cells(
        kb, "selector(features = [size], cost = price, slices = false)", "score", "solved", "vbs"
    )
    assert found == [(0.75 * 1.5 + 50, 15, 50.75)]


@pytest.mark.parametrize("policy", ["worst", "drop"])
@pytest.mark.parametrize(
    ("criterion", "cost"), [("par(2", float), ("logpar(2", lambda time: math.log10(1 + time))]
)
@pytest.mark.parametrize("rule", ["median", "mean"])
def test_against_the_definition(load, rule, criterion, cost, policy):
    chance, algorithms, instances = (
        random.Random(rule + criterion),
        "abc",
        [f"i{n}" for n in range(12)],
    )
    times = {
        pair: [chance.choice([None, 1, 2, 7, 30, 90]) for _ in range(chance.randint(1, 5))]
        for pair in product(algorithms, instances)
        if chance.random() < 0.9
    }
    kb, using = (
        load(table(times), cutoff=CUTOFF, missing=policy),
        f"using {criterion}, repetitions = {rule})",
    )
    kept = [i for i in instances if policy == "worst" or all((a, i) in times for a in algorithms)]

    def share(a, i):
        return mean(time is not None for time in times.get((a, i), [None]))

    def score(a, i):
        solved = [time for time in times.get((a, i), []) if time] or [0]
        typical = cost(median(solved)) if rule == "median" else mean(map(cost, solved))
        return share(a, i) * typical + (1 - share(a, i)) * cost(2 * CUTOFF)

    questions = ("rank", "vbs", "portfolio(3)", "regressions(a, b)", "compare(a, b)")
    rank, vbs, portfolio, regressions, compared = kb.script(
        "; ".join(f"{question} {using}" for question in questions)
    )
    for row in rank:
        a = row["algorithm"]
        assert (row["score"], row["solved"]) == pytest.approx(
            (mean(score(a, i) for i in kept), sum(share(a, i) for i in kept))
        )
    best = mean(min(score(a, i) for a in algorithms) for i in kept)
    assert vbs["score"] == [pytest.approx(best)] == portfolio["score"]
    both = [i for i in instances if policy == "worst" or {("a", i), ("b", i)} <= times.keys()]
    lost = {i for i in both if score("a", i) > score("b", i) + 1e-9}
    assert set(regressions["instance"]) == lost
    assert compared["losses"] == [len(lost)]
