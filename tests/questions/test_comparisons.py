"""The questions that say how sure a difference or a ranking is."""

import numpy as np
import pytest
from scipy import stats

from perfkb import PerfkbError


def runs(times):
    """A row of times per algorithm, one for each instance. 100 s is a timeout."""
    rows = ((a, at, t) for a in times for at, t in enumerate(times[a]))
    lines = (f"{a},i{at:03},{'solved' if t < 100 else 'timeout'},{t}\n" for a, at, t in rows)
    return "algorithm,instance,status,time\n" + "".join(lines)


def repetitions(times):
    return "algorithm,instance,time\n" + "".join(f"{a},i,{t}\n" for a in times for t in times[a])


def test_on_normal_differences_the_interval_is_students(load):
    a, b = np.random.default_rng(0).normal([[5], [5.2]], 0.5, (2, 80)).round(3)
    kb = load(runs({"a": a, "b": b}), using="minimize(time)")
    (row,), (mirrored,), test = (
        kb.query("compare(a, b)").rows,
        kb.query("compare(b, a)").rows,
        stats.ttest_rel(b, a),
    )
    assert (row["wins"], row["losses"]) == ((a < b).sum(), (a > b).sum())
    assert (row["low"], row["high"]) == pytest.approx(tuple(test.confidence_interval()), abs=0.01)
    assert row["relative"] == pytest.approx(1 - a.mean() / b.mean())
    assert row["p"] == pytest.approx(test.pvalue, abs=0.01)
    assert mirrored["low"] == pytest.approx(-row["high"], abs=0.01)


def test_instances_of_one_family_are_one_observation(load, write):
    families = write("instance,family\n" + "".join(f"i{at:03},f{at // 20}\n" for at in range(80)))
    kb = load(
        runs({"a": [5] * 80, "b": np.repeat([9, 8, 4, 5], 20)}),
        using="minimize(time)",
        attributes=families,
    )
    assert (
        kb.query("compare(a, b)").rows[0]["low"]
        > 0
        > kb.query("compare(a, b, cluster = family)").rows[0]["low"]
    )
    assert (
        kb.query("stability").rows[0]["high"] == 1
        and kb.query("stability(cluster = family)").rows[0]["high"] == 2
    )
    with pytest.raises(PerfkbError, match="describes algorithms"):
        kb.query("compare(a, b, cluster = algorithm)")


def test_repetitions_on_one_instance(load):
    kb = load(
        repetitions({"a": [1.0, 1.1, 0.9], "b": [2.0, 2.1, 1.9, 2.0], "once": [3]}),
        using="minimize(time)",
    )
    answer = kb.query("compare(a, b)")
    assert (
        0.5 < answer.rows[0]["low"] < 1 < answer.rows[0]["high"] < 2
        and "3 and 4 repetitions" in answer.caption
    )
    assert kb.query("compare(a, once)").rows[0]["low"] is None
    with pytest.raises(AssertionError):
        kb.query("assert compare(a, once).low > 0")
    assert [(row["low"], row["high"]) for row in kb.query("stability").rows] == [
        (1, 1),
        (2, 2),
        (3, 3),
    ]


def test_a_few_instances_do_not_rule_out_a_timeout(load):
    times = {
        "a": [10, 20, 30, 40, 50, 100],
        "b": [31, 40, 52, 60, 69, 100],
        "rebuilt": [10.1, 20, 30, 39.9, 50, 100],
    }
    kb = load(runs(times), cutoff=100)
    assert kb.query("compare(a, b) using par10").rows[0]["low"] < 0
    assert kb.query("compare(rebuilt, a)").rows[0]["relative_low"] > -0.02
    assert [kb.query("compare(a, a)").rows[0][name] for name in ("ties", "low", "high", "p")] == [
        6,
        0,
        0,
        1,
    ]


def test_regressions_are_the_losses_worst_first(load):
    kb = load(runs({"new": [3, 100, 1, 100, 9], "old": [2, 50, 4, 100, 5]}), cutoff=100)
    found = [(row["instance"], row["loss"]) for row in kb.query("regressions(new, old)").rows]
    assert found == [("i001", 150), ("i004", 4), ("i000", 1)]
    assert kb.query("compare(new, old)").rows[0]["losses"] == 3


def test_the_chance_of_being_first_is_binomial(load):
    kb = load(
        runs({"a": [1] * 6 + [2] * 3, "b": [2] * 6 + [1] * 3, "slow": [9] * 9, "twin": [9] * 9}),
        cutoff=100,
    )
    rows = kb.query("stability").rows
    assert [(row["rank"], row["low"], row["high"]) for row in rows] == [
        (1, 1, 2),
        (2, 1, 2),
        (3, 3, 3),
        (3, 3, 3),
    ]
    chance = stats.binom.sf(4, 9, 2 / 3)
    assert [row["first"] for row in rows] == pytest.approx([chance, 1 - chance, 0, 0], abs=0.03)


def test_alike_finds_planted_families(load):
    random = np.random.default_rng(0)
    bases = dict(zip("xy", random.uniform(1, 90, (2, 30)), strict=True))
    times = {
        f"{kind}{n}": (bases[kind] + random.uniform(0, 5, 30)).round(1)
        for kind in bases
        for n in range(3)
    }
    kb = load(runs(times), cutoff=100)
    rows = kb.query("alike").rows
    assert (
        len({row["group"] for row in rows})
        == len({(row["group"], row["algorithm"][0]) for row in rows})
        == 2
    )
    for row in rows:
        mine, theirs = times[row["algorithm"]], times[row["nearest"]]
        assert row["correlation"] == pytest.approx(stats.spearmanr(mine, theirs).statistic)
        assert row["distance"] == pytest.approx(np.sqrt(np.mean((mine - theirs) ** 2)))
    assert [row["algorithm"][0] for row in kb.query("alike(y0)").rows] == [*"yyxxx"]


@pytest.mark.parametrize(
    ("fast", "slow"), [(0.01, 0.02), (0.016, 0.031), (3, 4), (12.34, 12.35), (1 / 3, 2 / 3)]
)
@pytest.mark.parametrize("table", [repetitions, runs])
def test_one_tick_of_the_clock_proves_nothing(load, table, fast, slow):
    kb = load(table({"a": [fast] * 2, "b": [slow] * 2, "twin": [fast] * 2}), using="minimize(time)")
    (row,) = kb.query("compare(a, b)").rows
    assert (
        row["p"] > 0.05
        and row["low"] < 0 < row["difference"] < row["high"]
        and row["relative_high"] <= 1
    )
    assert kb.query("compare(a, twin)").rows[0]["p"] == 1


def test_equal_readings_of_a_coarse_clock_rule_out_no_slowdown(load):
    kb = load(repetitions({"a": [0.01] * 5, "b": [0.01] * 5}), using="minimize(time)")
    assert kb.query("compare(a, b)").rows[0]["relative_low"] < -0.05


def test_many_runs_a_tick_apart_and_exact_sizes_do_differ(load):
    kb = load(repetitions({"a": [0.01] * 20, "b": [0.02] * 20}), using="minimize(time)")
    assert kb.query("compare(a, b)").rows[0]["p"] < 0.001
    sizes = repetitions({"a": [80_123] * 3, "b": [100_000] * 3, "twin": [100_000] * 3}).replace(
        "time", "memory"
    )
    load(sizes, name="sizes", using="minimize(memory)")
    assert kb.query("compare(a, b) from sizes").rows[0]["relative_low"] == pytest.approx(
        0.19877, abs=0.001
    )
    assert kb.query("compare(twin, b) from sizes").rows[0]["relative_low"] == 0


def test_no_interval_allows_the_impossible(load):
    kb = load(runs({"a": [1, 2, 1], "b": [3, 100, 100]}), cutoff=100)
    assert [kb.query("compare(a, b)").rows[0][name] for name in ("high", "relative_high")] == [
        200,
        1,
    ]
    assert kb.query("compare(a, b) using solved").rows[0]["high"] == 1
    assert kb.query("compare(a, b) using maximize(time, penalty = 0)").rows[0]["relative_low"] == -1
    assert kb.query("compare(b, a)").rows[0]["relative"] < -1


def test_on_one_instance_the_means_decide_who_wins(load):
    kb = load(
        repetitions({"spiky": [1, 1, 1, 1, 20], "even": [2] * 5, "slow": [3] * 5}),
        using="minimize(time)",
    )
    (row,) = kb.query("compare(spiky, even)").rows
    assert (row["wins"], row["losses"], row["difference"]) == (0, 1, pytest.approx(-2.8))
    assert kb.query("compare([spiky, even], slow)").rows[0]["difference"] == 1
