"""The questions that say how sure a difference or a ranking is."""

import numpy as np
import pytest
from scipy import stats

import perfkb
from perfkb import PerfkbError

NORMAL = np.random.default_rng(0).normal([[5], [5.2]], 0.5, (2, 80)).round(3)
TICKING = {"one": [0.01] * 2, "twin": [0.01] * 2, "two": [0.02] * 2}
REPEATED = {
    "a": [1.0, 1.1, 0.9],
    "b": [2.0, 2.1, 1.9, 2.0],
    "once": [3],
    "five": [0.01] * 5,
    "five_more": [0.01] * 5,
    "one_tick": [0.01] * 20,
    "two_ticks": [0.02] * 20,
    "spiky": [1, 1, 1, 1, 20],
    "even": [2] * 5,
    "slow": [3] * 5,
}


def runs(times):
    """A row of times per algorithm, one for each instance. 100 s is a timeout."""
    lines = ["algorithm,instance,status,time"]
    for name, row in times.items():
        for at, time in enumerate(row):
            lines.append(f"{name},i{at:03},{'solved' if time < 100 else 'timeout'},{time}")
    return "\n".join(lines) + "\n"


def repetitions(values, measure="time"):
    lines = (f"{name},i,{value}\n" for name in values for value in values[name])
    return f"algorithm,instance,{measure}\n" + "".join(lines)


@pytest.fixture(scope="module")
def timed(tmp_path_factory):
    """Times without a cutoff: `repeated` on one instance, and `ticking` on two."""
    folder = tmp_path_factory.mktemp("timed")
    kb = perfkb.open(folder / "kb.duckdb")
    for name, text in (("repeated", repetitions(REPEATED | TICKING)), ("ticking", runs(TICKING))):
        (folder / f"{name}.csv").write_text(text)
        kb.import_(folder / f"{name}.csv", name=name, using="minimize(time)")
    return kb


def one(kb, text):
    (row,) = kb.query(text).rows
    return row


def cells(answer, *columns):
    return [tuple(row[column] for column in columns) for row in answer.rows]


def test_on_normal_differences_the_interval_is_students(load):
    a, b = NORMAL
    kb = load(runs({"a": a, "b": b}), using="minimize(time)")
    row = one(kb, "compare(a, b)")
    test = stats.ttest_rel(b, a)
    assert (row["wins"], row["losses"]) == ((a < b).sum(), (a > b).sum())
    assert (row["low"], row["high"]) == pytest.approx(tuple(test.confidence_interval()), abs=0.01)
    assert row["relative"] == pytest.approx(1 - a.mean() / b.mean())
    assert row["p"] == pytest.approx(test.pvalue, abs=0.01)
    assert one(kb, "compare(b, a)")["low"] == pytest.approx(-row["high"], abs=0.01)


def test_instances_of_one_family_are_one_observation(load, write):
    families = write("instance,family\n" + "".join(f"i{at:03},f{at // 20}\n" for at in range(80)))
    times = {"a": [5] * 80, "b": np.repeat([9, 8, 4, 5], 20)}
    kb = load(runs(times), using="minimize(time)", attributes=families)
    assert one(kb, "compare(a, b)")["low"] > 0
    assert one(kb, "compare(a, b, cluster = family)")["low"] < 0
    assert kb.query("stability").rows[0]["high"] == 1
    assert kb.query("stability(cluster = family)").rows[0]["high"] == 2
    with pytest.raises(PerfkbError, match="describes algorithms"):
        kb.query("compare(a, b, cluster = algorithm)")


def test_repetitions_on_one_instance(timed):
    answer = timed.query("compare(a, b) from repeated")
    assert 0.5 < answer.rows[0]["low"] < 1 < answer.rows[0]["high"] < 2
    assert "3 and 4 repetitions" in answer.caption
    assert one(timed, "compare(a, once) from repeated")["low"] is None
    with pytest.raises(AssertionError):
        timed.query("assert (compare(a, once) from repeated).low > 0")
    stability = timed.query("stability from repeated among [a, b, once]")
    assert cells(stability, "low", "high") == [(1, 1), (2, 2), (3, 3)]


def test_a_few_instances_do_not_rule_out_a_timeout(load):
    times = {
        "a": [10, 20, 30, 40, 50, 100],
        "b": [31, 40, 52, 60, 69, 100],
        "rebuilt": [10.1, 20, 30, 39.9, 50, 100],
    }
    kb = load(runs(times), cutoff=100)
    assert one(kb, "compare(a, b) using par10")["low"] < 0
    assert one(kb, "compare(rebuilt, a)")["relative_low"] > -0.02
    assert cells(kb.query("compare(a, a)"), "ties", "low", "high", "p") == [(6, 0, 0, 1)]


def test_regressions_are_the_losses_worst_first(load):
    kb = load(runs({"new": [3, 100, 1, 100, 9], "old": [2, 50, 4, 100, 5]}), cutoff=100)
    found = cells(kb.query("regressions(new, old)"), "instance", "loss")
    assert found == [("i001", 150), ("i004", 4), ("i000", 1)]
    assert one(kb, "compare(new, old)")["losses"] == 3


def test_the_chance_of_being_first_is_binomial(load):
    times = {"a": [1] * 6 + [2] * 3, "b": [2] * 6 + [1] * 3, "slow": [9] * 9, "twin": [9] * 9}
    answer = load(runs(times), cutoff=100).query("stability")
    assert cells(answer, "rank", "low", "high") == [(1, 1, 2), (2, 1, 2), (3, 3, 3), (3, 3, 3)]
    chance = stats.binom.sf(4, 9, 2 / 3)
    firsts = [row["first"] for row in answer.rows]
    assert firsts == pytest.approx([chance, 1 - chance, 0, 0], abs=0.03)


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
    assert len({row["group"] for row in rows}) == 2
    assert len({(row["group"], row["algorithm"][0]) for row in rows}) == 2
    for row in rows:
        mine, theirs = times[row["algorithm"]], times[row["nearest"]]
        assert row["correlation"] == pytest.approx(stats.spearmanr(mine, theirs).statistic)
        assert row["distance"] == pytest.approx(np.sqrt(np.mean((mine - theirs) ** 2)))
    assert [row["algorithm"][0] for row in kb.query("alike(y0)").rows] == [*"yyxxx"]


@pytest.mark.parametrize("dataset", ["repeated", "ticking"])
def test_one_tick_of_the_clock_proves_nothing(timed, dataset):
    row = one(timed, f"compare(one, two) from {dataset}")
    assert row["p"] > 0.05
    assert row["low"] < 0 < row["difference"] < row["high"]
    assert row["relative_high"] <= 1
    assert one(timed, f"compare(one, twin) from {dataset}")["p"] == 1


def test_equal_readings_of_a_coarse_clock_rule_out_no_slowdown(timed):
    assert one(timed, "compare(five, five_more) from repeated")["relative_low"] < -0.05


def test_many_runs_a_tick_apart_do_differ(timed):
    assert one(timed, "compare(one_tick, two_ticks) from repeated")["p"] < 0.001


def test_sizes_are_exact(load):
    sizes = {"a": [80_123] * 3, "b": [100_000] * 3, "twin": [100_000] * 3}
    kb = load(repetitions(sizes, "memory"), using="minimize(memory)")
    assert one(kb, "compare(a, b)")["relative_low"] == pytest.approx(0.19877, abs=0.001)
    assert one(kb, "compare(twin, b)")["relative_low"] == 0


def test_no_interval_allows_the_impossible(load):
    kb = load(runs({"a": [1, 2, 1], "b": [3, 100, 100]}), cutoff=100)
    assert cells(kb.query("compare(a, b)"), "high", "relative_high") == [(200, 1)]
    assert one(kb, "compare(a, b) using solved")["high"] == 1
    assert one(kb, "compare(a, b) using maximize(time, penalty = 0)")["relative_low"] == -1
    assert one(kb, "compare(b, a)")["relative"] < -1


@pytest.mark.parametrize(
    ("rule", "difference"), [("median", 1), ("mean", -2.8), ("best", 1), ("worst", -18)]
)
def test_on_one_instance_the_rule_for_repetitions_decides(timed, rule, difference):
    clauses = f"from repeated using minimize(time, repetitions = {rule})"
    answer = timed.query(f"compare(spiky, even) {clauses}")
    (row,) = answer.rows
    assert row["difference"] == pytest.approx(difference)
    assert row["difference"] == pytest.approx(one(timed, f"diff(spiky, even) {clauses}")["diff"])
    assert (row["wins"], row["ratio"]) == (difference > 0, pytest.approx(1 - difference / 2))
    assert row["low"] < difference < row["high"] and answer.basis.repetitions == rule


def test_a_set_is_its_best_member(timed):
    assert one(timed, "compare([spiky, even], slow) from repeated")["difference"] == 2


@pytest.mark.parametrize("rule", ["median", "mean", "best", "worst"])
@pytest.mark.parametrize(
    ("base", "head", "relative", "direction"),
    [(4096, 8192, -1, "worse"), (300, 150, 0.5, "better"), (0, 0, 0, "unclear")],
)
def test_counts_have_no_clock_tick(shared, rule, base, head, relative, direction):
    kb = shared(repetitions({"base": [base] * 3, "head": [head] * 3}, "allocations"))
    row = one(kb, f"compare(head, base) using minimize(allocations, repetitions = {rule})")
    assert (row["relative_low"], row["relative_high"]) == (relative, relative)
    assert (row["ratio"], row["direction"]) == (1 - relative, direction)


def test_the_ratio_leads_and_chance_has_no_direction(load):
    kb = load(runs({"new": [1, 6], "old": [2, 2]}), using="minimize(time)")
    for question, names in [("compare(new, old)", []), ("versus(old)", ["algorithm"])]:
        row = one(kb, question)
        assert list(row)[: len(names) + 1] == [*names, "ratio"]
        assert (row["ratio"], row["direction"]) == (1.75, "unclear")
    assert list(one(kb, "regressions(new, old)").values())[:2] == ["i001", 3]
    assert one(kb, "compare(new, old) using geomean(time)")["ratio"] == pytest.approx(6**0.5 / 2)
