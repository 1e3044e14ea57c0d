"""The selector on planted problems, whose best scores are known."""

import sys

import numpy as np
import pytest

import perfkb
from perfkb import PerfkbError
from perfkb.analysis import cross_validation, intervals, neighbours

SIZES = [*range(20), *range(100, 120)]
NAMES = [f"i{at:02}" for at in range(40)]
HEADER = "algorithm,instance,status,time"
LOW_AT_ODDS = [60 if (size < 50) == (at % 2 == 0) else None for at, size in enumerate(SIZES)]
TIMES = {
    # `low` solves the small instances and `high` the large ones, and no schedule solves both.
    "low": [60] * 20 + [None] * 20,
    "high": [None] * 20 + [60] * 20,
    "near_low": [50] * 20 + [60] * 20,
    "near_high": [61] * 20 + [50] * 20,
    "steady": ([50] * 6 + [None] * 2) * 5,
    "quick": ([None] * 6 + [0.5] * 2) * 5,
    "slow": [99] * 20 + [None] * 20,
    "lucky": [30, 30, 30, 30, None] * 4 + [30] * 20,
    # What holds in one fold is the other way round in the other.
    "odd_low": LOW_AT_ODDS,
    "odd_high": [None if time else 60 for time in LOW_AT_ODDS],
}
KINDS = {"instance": NAMES, "kind": ["x"] * 20 + ["y"] * 20, "fold": [1, 2] * 20}
SIZED = "from sized among [low, high]"
COSTED = "from costed among [low, high]"


@pytest.fixture(autouse=True)
def less_work(monkeypatch):
    monkeypatch.setattr(intervals, "_RESAMPLES", 199)
    monkeypatch.setattr(cross_validation, "FOLDS", 3)
    monkeypatch.setattr(neighbours, "TREES", 20)


def table(columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "\n".join(",".join(map(str, row)) for row in rows)


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """The runs of TIMES: `bare` with no numeric feature, `sized` with one, `costed` with more."""
    folder = tmp_path_factory.mktemp("planted")
    lines = [HEADER]
    for algorithm, times in TIMES.items():
        for name, time in zip(NAMES, times, strict=True):
            lines.append(f"{algorithm},{name},{'solved' if time else 'timeout'},{time or 100}")
    (folder / "runs.csv").write_text("\n".join(lines))
    costs = {"uneven": [45, 45, *[5] * 37, ""], "dear": [30] * 40, "constant": [1] * 40}
    datasets = {"bare": {}, "sized": {"size": SIZES}, "costed": {"size": SIZES, **costs}}
    kb = perfkb.open(folder / "kb.duckdb")
    for name, numbers in datasets.items():
        described = folder / f"{name}.csv"
        described.write_text(table(KINDS | numbers))
        kb.import_(folder / "runs.csv", name=name, cutoff=100, attributes=described)
    return kb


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
    row = one(planted, f"selector(features = [kind]) {SIZED} using {criterion}")
    assert (row["score"], row["sbs"], row["vbs"]) == pytest.approx((score, sbs, score), abs=1e-4)
    assert (row["gap_closed"], row["solved"], row["sbs_solved"]) == (1, 40, 20)


def test_a_measure_that_is_maximised(load, write):
    runs = "".join(f"{a},i{n},{(n > 50) == (a == 'b'):d}\n" for a in "ab" for n in SIZES)
    sizes = table({"instance": [f"i{n}" for n in SIZES], "large": [int(n > 50) for n in SIZES]})
    text = "algorithm,instance,quality\n" + runs
    answer = load(text, using="maximize(quality)", attributes=write(sizes)).query("selector")
    assert (answer.rows[0]["score"], answer.rows[0]["sbs"]) == (1, 0.5)
    assert "3 seeded folds" in answer.caption


def test_the_fold_and_the_cost_are_no_features(planted):
    answer = planted.query(f"selector(cost = constant) {COSTED}")
    assert answer.context["features"] == ["dear", "size", "uneven"]
    assert "the dataset's 2 folds" in answer.caption


def test_costs_are_charged_and_can_cause_a_timeout(planted):
    text = f"selector(features = [kind], cost = uneven, each = true) {COSTED} using par10"
    assert [row["score"] for row in planted.query(text).rows] == [1000, 1000, *[65] * 37, 1000]


def test_features_that_cost_more_than_they_gain_are_not_computed(planted):
    answer = planted.query(
        "selector(features = [size], cost = dear) from costed among [near_low, near_high]"
    )
    assert answer.rows[0]["gap_closed"] == 0
    assert "the single best in 2" in answer.caption


def test_slices_solve_what_no_feature_foretells(planted):
    scope = "from costed among [steady, quick]"
    rows = planted.query(f"selector(features = [constant], each = true) {scope}").rows
    found = {(row["algorithm"], row["score"], row["delay"]) for row in rows}
    assert found == {("steady", 51, 1), ("quick", 0.5, 0)}
    unsliced = one(planted, f"selector(features = [constant], slices = false) {scope}")
    assert unsliced["gap_closed"] == 0
    plan = one(planted, f"select(constant = 1) {scope}")
    assert plan == {"algorithm": "steady", "before": ["quick"], "seconds": [1]}


def test_a_run_near_the_cutoff_counts_if_it_is_reliable(planted):
    scope = "from sized among [slow, lucky] using solved"
    assert one(planted, f"selector(features = [kind]) {scope}")["solved"] >= 36
    assert one(planted, f"select(kind = 'y') {scope}")["algorithm"] == "lucky"


def test_nothing_is_learned_from_the_fold_that_is_scored(planted):
    """The folds contradict each other, so an honest selector is always wrong."""
    row = one(planted, "selector(features = [kind]) from sized among [odd_low, odd_high]")
    assert (row["solved"], row["gap_closed"]) == (0, -1)


def test_a_cluster_is_never_split(planted):
    rows = planted.query(f"selector(cluster = kind, each = true) {SIZED}").rows
    assert [len({row["fold"] for row in part}) for part in (rows[:20], rows[20:])] == [1, 1]
    assert not any(row["solved"] for row in rows)


def test_many_algorithms_missing_runs_and_repetitions(load, write):
    idle = [f"idle{a},i{n},timeout,100" for a in range(40) for n in SIZES]
    runs = [f"{'low' if n < 50 else 'high'},i{n},solved,{t}" for n in SIZES for t in (55, 60, 99)]
    columns = {
        "instance": [f"i{n}" for n in SIZES],
        "large": [int(n > 50) for n in SIZES],
        "seconds": [2] * 40,
        "fold": [1, 2] * 20,
    }
    kb = load("\n".join([HEADER, *idle, *runs]), cutoff=100, attributes=write(table(columns)))
    with pytest.raises(PerfkbError, match="missing worst"):
        kb.query("selector")
    # With 2 s for the features, the slowest repetition passes the cutoff.
    score = one(kb, "selector(cost = seconds) missing worst")["score"]
    assert score == pytest.approx((57 + 62 + 200) / 3)


def test_a_scenario_pays_for_the_steps_that_it_needs_and_no_others(kb, write):
    def arff(name, attributes, rows):
        columns = ("instance_id string", "repetition numeric", *attributes)
        head = [f"@attribute {each}" for each in columns]
        data = [f"i{n},1,{row}" for n, row in rows]
        write("\n".join(["@relation r", *head, "@data", *data]), f"s/{name}.arff")

    steps = ("parse", "count", "probe")
    runs = [(n, "low,60,ok" if n < 50 else "low,100,timeout") for n in SIZES]
    runs += [(n, "high,100,timeout" if n < 50 else "high,60,ok") for n in SIZES]
    arff("algorithm_runs", ["algorithm string", "runtime numeric", "runstatus string"], runs)
    values = [(n, "0,0" if n < 50 else "1,1") for n in SIZES]
    arff("feature_values", ["a numeric", "b numeric"], values)
    arff("feature_costs", [f"{step} numeric" for step in steps], [(n, "1,2,20") for n in SIZES])
    statuses = [(n, "ok,ok,ok" if n else "presolved,ok,ok") for n in SIZES]
    arff("feature_runstatus", [f"{step} string" for step in steps], statuses)
    arff("cv", ["fold numeric"], [(n, n % 2 + 1) for n in SIZES])
    description = """{
        performance_measures: runtime, maximize: no, performance_type: runtime,
        algorithm_cutoff_time: 100,
        feature_steps: {
            parse: {provides: []}, count: {provides: a, requires: parse}, probe: {provides: b}}}"""
    folder = write(description, "s/description.txt").parent
    kb.import_(folder, name="d")
    first, *others = kb.query("selector(each = true)").rows
    assert (first["algorithm"], first["score"], {row["score"] for row in others}) == (None, 3, {63})
    chosen = kb.select(folder / "feature_values.arff")
    assert [row["algorithm"] for row in chosen.rows] == ["low"] * 20 + ["high"] * 20
    assert chosen.context["features"] == ["a"]


def test_a_new_instance(planted):
    chosen = [one(planted, f"select(size = {size}) {SIZED}") for size in (-4, 7.5, 111)]
    assert [row["algorithm"] for row in chosen] == ["low", "low", "high"]
    assert one(planted, f"performance(select(kind = 'y'), i39) {SIZED}")["performance"] == 60


def test_a_file_of_new_instances(planted, write):
    new = write("size;instance;kind\n3;small;x\n5000;large;y\n;blank;z\n")
    rows = planted.select(new, f"{SIZED} using par10").rows
    chosen = [(row["instance"], row["algorithm"]) for row in rows[:2]]
    assert chosen == [("small", "low"), ("large", "high")]
    assert "No known instance has kind 'z'" in planted.select(new, SIZED, features=["kind"]).caption
    unnamed = planted.select(write("size,other\n1,1\n2,2\n"), SIZED)
    assert [row["row"] for row in unnamed.rows] == [1, 2]


def test_the_order_of_the_runs_does_not_matter(kb, load, write):
    random = np.random.default_rng(0)
    runs = [
        f"{a},i{n},solved,{random.lognormal(n % 3 == a):.2f}" for a in range(3) for n in range(30)
    ]
    columns = {"instance": [f"i{n}" for n in range(30)], "x": [n % 3 for n in range(30)]}
    for name, lines in (("d", runs), ("e", runs[::-1])):
        load("\n".join([HEADER, *lines]), name, cutoff=100, attributes=write(table(columns)))
    forwards, backwards = (kb.query(f"selector(each = true) from {name}") for name in "de")
    assert forwards.rows == backwards.rows


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("selector", r"no numeric features[^$]*features = \[kind\]"),
        ("selector(features = [knd])", "Did you mean 'kind'"),
        ("selector(features = [])", "at least one feature"),
        ("selector(features = [kind], cost = kind)", "numbers of 0 or more"),
        ("selector(features = [kind], slices = 3)", "true or false"),
        ("selector(features = [kind]) among [low]", "no choice"),
        ("selector(features = [kind]) where name = 'i00'", "only 1 instance"),
        ("select", "needs the features"),
        ("select(kind = 3)", "kind must be a text"),
    ],
)
def test_refused_questions(planted, text, message):
    with pytest.raises(PerfkbError, match=message):
        planted.query(f"{text} from bare")


@pytest.mark.parametrize(
    ("text", "clauses", "message"),
    [
        ("instance,sise\na,1\n", SIZED, "needs the feature 'size'"),
        ("instance,size\na,1\nb,big\n", SIZED, "line 3, column 'size': 'big' is not a number"),
        ("instance,size\na,1\n", "by kind", "expected the clauses"),
    ],
)
def test_refused_files(planted, write, text, clauses, message):
    with pytest.raises(PerfkbError, match=message):
        planted.select(write(text), clauses)


def test_without_the_extra(planted, monkeypatch):
    for name in list(sys.modules):
        if name.startswith(("perfkb.analysis.", "perfkb.questions.algorithms.")):
            monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "sklearn", None)
    for text in ("selector", "select(size = 1)"):
        with pytest.raises(PerfkbError, match=r"pip install .*\[select\]"):
            planted.query(f"{text} {SIZED}")
