"""A measure's direction is never guessed, and a solution counts though its run met the limit."""

import pytest

from perfkb import PerfkbError
from perfkb.criteria.measures import is_resource

RATES = "algorithm,instance,ops\nslow,i,100\nfast,i,200\nslow,j,100\nfast,j,300\n"
ANYTIME = """solver,instance,status,time,cost
A,i,timeout,60.2,100
B,i,timeout,60,200
A,j,memout,5,10
B,j,solved,55,9
"""


def winner(kb, clauses):
    return kb.query(f"rank {clauses}").rows[0]["algorithm"]


def scores(kb, clauses):
    return {row["algorithm"]: row["score"] for row in kb.query(f"rank {clauses}").rows}


@pytest.mark.parametrize("call", ["geomean(ops", "quality(ops", "geomean(ops / 1000"])
def test_a_direction_must_be_stated(load, call):
    kb = load(RATES)
    with pytest.raises(PerfkbError, match="nothing says whether"):
        kb.query(f"rank using {call})")
    assert winner(kb, f"using {call}, better = higher)") == "fast"
    assert winner(kb, f"using {call}, better = lower)") == "slow"


def test_best_needs_a_direction_too(load):
    kb = load(RATES)
    with pytest.raises(PerfkbError, match="nothing says whether"):
        kb.query("rank using maximize(ops / best(ops))")
    assert scores(kb, "using maximize(ops / best(ops), better = higher)")["fast"] == 1


def test_a_direction_that_cannot_apply_is_refused(load):
    kb = load(RATES)
    with pytest.raises(PerfkbError, match="itself says"):
        kb.query("rank using minimize(ops, better = higher)")
    with pytest.raises(PerfkbError, match="unknown direction"):
        kb.query("rank using geomean(ops, better = up)")


def test_joined_datasets_keep_the_direction_that_they_state(load):
    load(RATES, name="a", using="maximize(ops)")
    load(RATES, name="b", using="geomean(ops, better = higher)")
    kb = load(RATES, name="c", using="minimize(ops)")
    assert winner(kb, "from a, b using geomean(ops)") == "a/fast"
    with pytest.raises(PerfkbError, match="nothing says whether"):
        kb.query("rank from a, c using geomean(ops)")


def test_names_of_times_and_memory():
    assert all(map(is_resource, ["time", "compileTime", "latency (ms)", "peak_memory_MiB"]))
    assert not any(map(is_resource, ["ops/seconds", "ops_per_cpu", "uptime", "memory_bandwidth"]))


def test_a_solution_counts_though_its_run_met_the_limit(load):
    kb = load(ANYTIME, cutoff=60)
    assert scores(kb, "using quality(cost)") == pytest.approx({"A": 0.95, "B": 0.75})
    assert scores(kb, "using lowest(cost - best(cost))") == {"A": 0.5, "B": 50}
    assert scores(kb, "using quality(cost) cutoff 30") == {"A": 0.5, "B": 0}


def test_the_time_of_an_unfinished_run_is_no_result(load):
    assert scores(load(ANYTIME, cutoff=60), "using quality(time)") == {"A": 0, "B": 0.5}
