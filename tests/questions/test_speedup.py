"""`speedup`, against figures worked out by hand and SciPy's interval."""

import numpy as np
import pytest
from scipy import stats


def test_speedup_and_efficiency_are_over_the_smallest_value(load):
    answer = load("nodes,cores,time\n2,48,90\n4,96,50\n8,192,30\n").query("speedup(nodes)")
    assert list(answer.columns) == ["nodes", "score", "speedup", "efficiency"]
    assert answer["speedup"] == pytest.approx([1, 1.8, 3])
    assert answer["efficiency"] == pytest.approx([1, 0.9, 0.75])


@pytest.mark.parametrize("roles", [("algorithm", "instance"), ("instance", "algorithm")])
def test_the_workers_may_be_a_name(load, roles):
    columns = dict(zip(("program", "threads"), roles, strict=True))
    kb = load("program,threads,time\nx,1,8\nx,2,5\nx,4,4\n", columns=columns, reader="long")
    assert kb.query("speedup(threads)")["speedup"] == pytest.approx([1, 1.6, 2])


def test_in_weak_scaling_an_unchanged_time_is_ideal(load):
    kb = load("p,n,time\n1,100,10\n2,200,10\n4,400,12.5\n", reader="configurations")
    answer = kb.query("speedup(p, weak = true)")
    assert answer["efficiency"] == pytest.approx([1, 1, 0.8])
    assert answer["speedup"] == pytest.approx([1, 2, 3.2])
    assert "efficiency" in str(kb.plot(answer).spec)


def test_a_rate_speeds_up_as_it_rises(load):
    kb = load("threads,throughput\n1,100\n2,180\n4,300\n", using="maximize(throughput)")
    for weak in ("true", "false"):
        answer = kb.query(f"speedup(threads, weak = {weak})")
        assert answer["efficiency"] == pytest.approx([1, 0.9, 0.75])


def test_no_failure_flatters_a_speedup(load):
    runs = "1,a,solved,40 1,b,solved,90 2,a,solved,10 2,b,solved,90 "
    runs += "4,a,solved,5 4,b,crash, 8,a,solved,2"
    text = "\n".join(["threads,instance,status,time", *runs.split()])
    kb = load(text, columns={"threads": "option"})
    assert kb.query("speedup(threads)")["speedup"] == [1, 2, None, None]
    assert kb.query("speedup(threads) where name = 'a'")["speedup"] == [1, 4, 8, 20]


def test_the_interval_is_welchs_on_the_logarithms(load):
    times = {1: [10, 11, 10.4, 9.8], 2: [5.5, 6.5, 6.1]}
    lines = [f"{threads},{time}" for threads in times for time in times[threads]]
    kb = load("\n".join(["threads,time", *lines]))
    row = kb.query("speedup(threads) using minimize(time, repetitions = mean)").rows[1]
    ends = stats.ttest_ind(
        np.log(times[1]), np.log(times[2]), equal_var=False
    ).confidence_interval()
    assert row["speedup"] == pytest.approx(np.mean(times[1]) / np.mean(times[2]))
    assert np.log(row["high"] / row["low"]) == pytest.approx(ends.high - ends.low)
