"""The selector on planted problems, whose best scores are known."""

import re
import sys

import numpy as np
import pytest

from perfkb import PerfkbError
from perfkb.analysis import intervals, neighbours
from perfkb.questions.algorithms import selector

SIZES = [*range(20), *range(100, 120)]


@pytest.fixture(autouse=True)
def less_work(monkeypatch):
    monkeypatch.setattr(intervals, "_resample_count", lambda _: 199)
    monkeypatch.setattr(selector, "FOLDS", 3)
    monkeypatch.setattr(neighbours, "TREES", 20)


def table(columns):
    return "\n".join(
        ",".join(map(str, row)) for row in [columns, *zip(*columns.values(), strict=True)]
    )


@pytest.fixture
def planted(kb, write):
    """`low` solves the small instances in 60 s and `high` the large ones, so no schedule can solve both."""

    def planted(times=None, **attributes):
        times = times or {"low": [60] * 20 + [None] * 20, "high": [None] * 20 + [60] * 20}
        names = [f"i{at:02}" for at in range(40)]
        runs = "".join(
            f"{a},{name},{'solved' if t else 'timeout'},{t or 100}\n"
            for a, row in times.items()
            for name, t in zip(names, row, strict=True)
        )
        columns = {
            "instance": names,
            "size": SIZES,
            "kind": ["x"] * 20 + ["y"] * 20,
            "fold": [1, 2] * 20,
        } | attributes
        described = write(table({name: values for name, values in columns.items() if values}))
        kb.import_(
            write("algorithm,instance,status,time\n" + runs),
            name="d",
            cutoff=100,
            attributes=described,
        )
        return kb

    return planted


def one(kb, text):
    (row,) = kb.query(text).rows
    return row


@pytest.mark.parametrize(
    ("criterion", "score", "sbs"),
    [
        ("par10", 60, 530),
        ("solved", 1, 0.5),
        ("minimize(time, penalty = 200)", 60, 130),
        ("logpar", 1.7853, 2.3929),
    ],
)
def test_a_telling_feature_closes_the_gap(planted, criterion, score, sbs):
    row = one(planted(), f"selector(features = [kind]) using {criterion}")
    assert [row[name] for name in ("score", "sbs", "vbs")] == pytest.approx(
        [score, sbs, score], abs=1e-4
    )
    assert (row["gap_closed"], row["solved"], row["sbs_solved"]) == (1, 40, 20)


def test_a_measure_that_is_maximised(kb, write):
    runs = "".join(f"{a},i{n},{(n > 50) == (a == 'b'):d}\n" for a in "ab" for n in SIZES)
    sizes = write(
        table({"instance": [f"i{n}" for n in SIZES], "large": [int(n > 50) for n in SIZES]})
    )
    kb.import_(
        write("algorithm,instance,quality\n" + runs),
        name="d",
        using="maximize(quality)",
        attributes=sizes,
    )
    answer = kb.query("selector")
    assert (answer.rows[0]["score"], answer.rows[0]["sbs"]) == (
        1,
        0.5,
    ) and "3 seeded folds" in answer.caption


def test_the_fold_and_the_cost_are_no_features(planted):
    answer = planted(seconds=[1] * 40).query("selector(cost = seconds)")
    assert answer.context["features"] == ["size"] and "the dataset's 2 folds" in answer.caption


def test_costs_are_charged_and_can_cause_a_timeout(planted):
    kb = planted(seconds=[45, 45, *[5] * 37, ""])
    rows = kb.query("selector(features = [kind], cost = seconds, each = true) using par10").rows
    assert [row["score"] for row in rows] == [1000, 1000, *[65] * 37, 1000]


def test_features_that_cost_more_than_they_gain_are_not_computed(planted):
    kb = planted({"low": [50] * 20 + [60] * 20, "high": [61] * 20 + [50] * 20}, seconds=[30] * 40)
    answer = kb.query("selector(cost = seconds)")
    assert answer.rows[0]["gap_closed"] == 0 and "the single best in 2" in answer.caption


def test_slices_solve_what_no_feature_foretells(planted):
    kb = planted(
        {"steady": ([50] * 6 + [None] * 2) * 5, "quick": ([None] * 6 + [0.5] * 2) * 5}, c=[1] * 40
    )
    rows = kb.query("selector(features = [c], each = true)").rows
    assert {(row["algorithm"], row["score"], row["delay"]) for row in rows} == {
        ("steady", 51, 1),
        ("quick", 0.5, 0),
    }
    assert one(kb, "selector(features = [c], slices = false)")["gap_closed"] == 0
    assert one(kb, "select(c = 1)") == {"algorithm": "steady", "before": ["quick"], "seconds": [1]}


def test_a_run_near_the_cutoff_counts_if_it_is_reliable(planted):
    times = {"slow": [99] * 20 + [None] * 20, "lucky": [30, 30, 30, 30, None] * 4 + [30] * 20}
    assert one(planted(times), "selector(features = [kind]) using solved")["solved"] >= 36
    assert one(planted(times), "select(kind = 'y') using solved")["algorithm"] == "lucky"


def test_nothing_is_learned_from_the_fold_that_is_scored(planted):
    """The folds contradict each other, so an honest selector is always wrong."""
    low = [60 if (n < 50) == (at % 2 == 0) else None for at, n in enumerate(SIZES)]
    row = one(
        planted({"low": low, "high": [None if t else 60 for t in low]}),
        "selector(features = [kind])",
    )
    assert (row["solved"], row["gap_closed"]) == (0, -1)


def test_a_cluster_is_never_split(planted):
    rows = planted().query("selector(cluster = kind, each = true)").rows
    assert [len({row["fold"] for row in part}) for part in (rows[:20], rows[20:])] == [1, 1]
    assert not any(row["solved"] for row in rows)


def test_many_algorithms_missing_runs_and_repetitions(kb, write):
    idle = [f"idle{a},i{n},timeout,100" for a in range(40) for n in SIZES]
    runs = [f"{'low' if n < 50 else 'high'},i{n},solved,{t}" for n in SIZES for t in (55, 60, 99)]
    columns = {
        "instance": [f"i{n}" for n in SIZES],
        "large": [int(n > 50) for n in SIZES],
        "seconds": [2] * 40,
    }
    text = "\n".join(["algorithm,instance,status,time", *idle, *runs])
    kb.import_(
        write(text), name="d", cutoff=100, attributes=write(table(columns | {"fold": [1, 2] * 20}))
    )
    with pytest.raises(PerfkbError, match="missing worst"):
        kb.query("selector")
    # With 2 s for the features, the slowest repetition passes the cutoff.
    score = one(kb, "selector(cost = seconds) missing worst")["score"]
    assert score == pytest.approx((57 + 62 + 200) / 3)


def test_a_scenario_pays_for_the_steps_that_it_needs_and_no_others(kb, write):
    def arff(name, attributes, rows):
        head = "".join(
            f"@attribute {each}\n"
            for each in ("instance_id string", "repetition numeric", *attributes)
        )
        write(
            f"@relation r\n{head}@data\n" + "\n".join(f"i{n},1,{row}" for n, row in rows),
            f"s/{name}.arff",
        )

    steps, outcomes = ("parse", "count", "probe"), ("100,timeout", "60,ok")
    runs = [
        (n, f"{a},{outcomes[(n < 50) == (a == 'low')]}") for n in SIZES for a in ("low", "high")
    ]
    arff("algorithm_runs", ["algorithm string", "runtime numeric", "runstatus string"], runs)
    arff(
        "feature_values",
        [f"{f} numeric" for f in "ab"],
        [(n, f"{n > 50:d},{n > 50:d}") for n in SIZES],
    )
    arff("feature_costs", [f"{step} numeric" for step in steps], [(n, "1,2,20") for n in SIZES])
    statuses = [(n, "ok,ok,ok" if n else "presolved,ok,ok") for n in SIZES]
    arff("feature_runstatus", [f"{step} string" for step in steps], statuses)
    arff("cv", ["fold numeric"], [(n, n % 2 + 1) for n in SIZES])
    description = """{
        performance_measures: runtime, maximize: no, performance_type: runtime, algorithm_cutoff_time: 100,
        feature_steps: {parse: {provides: []}, count: {provides: a, requires: parse}, probe: {provides: b}}}"""
    folder = write(description, "s/description.txt").parent
    kb.import_(folder, name="d")
    first, *others = kb.query("selector(each = true)").rows
    assert (first["algorithm"], first["score"], {row["score"] for row in others}) == (None, 3, {63})
    chosen = kb.select(folder / "feature_values.arff")
    assert [row["algorithm"] for row in chosen.rows] == ["low"] * 20 + ["high"] * 20
    assert chosen.context["features"] == ["a"]


def test_new_instances(planted, write):
    kb, new = planted(), write("size;instance;kind\n3;small;x\n5000;large;y\n;blank;z\n")
    assert [one(kb, f"select(size = {size})")["algorithm"] for size in (-4, 7.5, 111)] == [
        "low",
        "low",
        "high",
    ]
    assert one(kb, "performance(select(kind = 'y'), i39)")["performance"] == 60
    rows = kb.select(new, "from d using par10").rows
    assert [(row["instance"], row["algorithm"]) for row in rows[:2]] == [
        ("small", "low"),
        ("large", "high"),
    ]
    assert "No known instance has kind 'z'" in kb.select(new, features=["kind"]).caption
    assert [row["row"] for row in kb.select(write("size,other\n1,1\n2,2\n")).rows] == [1, 2]


def test_the_order_of_the_runs_does_not_matter(kb, write):
    random = np.random.default_rng(0)
    runs = [
        f"{a},i{n},solved,{random.lognormal(n % 3 == a):.2f}" for a in range(3) for n in range(30)
    ]
    described = write(
        table({"instance": [f"i{n}" for n in range(30)], "x": [n % 3 for n in range(30)]})
    )
    for name, lines in (("d", runs), ("e", runs[::-1])):
        text = "\n".join(["algorithm,instance,status,time", *lines])
        kb.import_(write(text), name=name, cutoff=100, attributes=described)
    assert (
        kb.query("selector(each = true) from d").rows
        == kb.query("selector(each = true) from e").rows
    )


def test_refusals(planted, write):
    kb = planted(size=None)
    for text, message in [
        ("selector", r"no numeric features[^$]*features = \[kind\]"),
        ("selector(features = [knd])", "Did you mean 'kind'"),
        ("selector(features = [])", "at least one feature"),
        ("selector(features = [kind], cost = kind)", "numbers of 0 or more"),
        ("selector(features = [kind], slices = 3)", "true or false"),
        ("selector(features = [kind]) among [low]", "no choice"),
        ("selector(features = [kind]) where name = 'i00'", "only 1 instance"),
        ("select", "needs the features"),
        ("select(kind = 3)", "kind must be a text"),
    ]:
        with pytest.raises(PerfkbError, match=message):
            kb.query(text)
    kb.import_(
        name="d",
        attributes=write(table({"instance": [f"i{n:02}" for n in range(40)], "size": SIZES})),
    )
    for text, clauses, message in [
        ("instance,sise\na,1\n", "", "needs the feature 'size'"),
        ("instance,size\na,1\nb,big\n", "", "line 3, column 'size': 'big' is not a number"),
        ("instance,size\na,1\n", "by kind", "expected the clauses"),
    ]:
        with pytest.raises(PerfkbError, match=message):
            kb.select(write(text), clauses)


def test_without_the_extra(planted, monkeypatch):
    for name in [
        *filter(
            re.compile(r"perfkb.*\.(algorithms|analysis)\.(sel|nei|fea|tra)").match, sys.modules
        )
    ]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "sklearn", None)
    kb = planted()
    for text in ("selector", "select(size = 1)"):
        with pytest.raises(PerfkbError, match=r"pip install .*\[select\]"):
            kb.query(text)
