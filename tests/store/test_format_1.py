"""A knowledge base of format 1, with every kind of thing in it. Every later perfkb must open it."""

import lzma
import math
from pathlib import Path

import pytest

from perfkb import PerfkbError

RACE = [
    ("a", "i", 1, "solved", "sat", 1, 100, "first"),
    ("a", "i", 2, "solved", "sat", 3, 120, "it's"),
    ("a", "j", 1, "timeout", None, 10, 300, None),
    ("a", "k", 1, "solved", "unsat", 7, 50, None),
    ("b", "i", 1, "memout", None, 4, 900, None),
    ("b", "j", 1, "solved", "unsat", 3, 70, None),
    ("b", "k", 1, "crash", None, 0.5, 10, None),
    ("b", "l", 1, "unknown", None, 2, 2, None),
    ('ü "c"', "i", 1, "wrong", None, 1, 1, None),
    ('ü "c"', "j", 1, "unverified", None, 2, 2, None),
]
SETTING = {"encrypt": 1, "codec": "zstd", "level": 2, "cache": 4}


@pytest.fixture(params=["as it was written", "built anew"])
def old(kb, request):
    kb.path.write_bytes(
        lzma.decompress((Path(__file__).with_name("format_1") / "kb.duckdb.xz").read_bytes())
    )
    if request.param == "built anew":
        kb.model.add("passing", "1")
        kb.model.drop("passing")
    return kb


def cells(answer, *columns):
    return [tuple(row[column] for column in columns or answer.columns) for row in answer.rows]


def test_datasets(old):
    assert cells(old.sql("from datasets order by 1")) == [
        ("echo", None, "minimize(time)", None, "measured:echo"),
        ("product", None, "minimize(time)", None, None),
        ("race", 10, "double", "worst", None),
        ("scenario", 100, "par10", None, None),
        ("sweep", None, "minimize(time)", None, "store"),
    ]
    columns = "algorithm, instance, repetition, status, answer, time, memory, note"
    assert cells(old.sql(f"select {columns} from runs where dataset = 'race' order by all")) == RACE
    sources = old.sql("select file, length(sha256), layout from sources where dataset = 'race'")
    assert ("race.csv", 64, "long table") in cells(sources)
    asked = "rank from race where family = 'x' and size < 2 among author = 'first team'"
    assert cells(old.query(asked), "rank", "algorithm", "score", "solved") == [(1, "a", 2, 1)]


def test_a_scenarios_features_costs_and_folds(old):
    asked = """select instance, width, "cost basic", "status basic", fold
        from instances where dataset = 'scenario'"""
    assert sorted(cells(old.sql(asked))) == [("i", 5, 0.5, "ok", 1), ("j", None, 2, "timeout", 2)]
    assert cells(old.query("potential from scenario"), "sbs", "vbs") == [(20, 15)]


def test_criteria_and_questions(old):
    assert cells(old.query("rank from race"), "score") == [
        ((2 + 40 + 7 + 40) / 4,),
        ((3 + 3 * 40) / 4,),
        (40,),
    ]
    assert old.query("diff(a, b) from race using frugal(2)").rows[0]["diff"] == pytest.approx(
        1 / 4 + 1 / 9 - 1 / 5
    )
    assert old.query("faster(a, 5) from race").rows == [{"n": 1}]


def test_spaces(old):
    assert [
        old.space.count(name).rows[0]["count"] for name in ("store", "car", "measured:echo")
    ] == [44, 3, 2]


def test_models(old):
    predicted = {
        name: old.model.get(name).predict(SETTING) for name in ("old", "classic", "new", "part")
    }
    assert predicted == pytest.approx({"old": 80, "classic": 80, "new": 90, "part": 20})
    assert old.model.get("hand").predict({"a": 1, "x": 9}) == pytest.approx(
        0.1 + 2 * math.log(9) - 1 + 4 + 81
    )
    assert old.model.get("fuel").predict({"Car": 1, "Petrol": 0, "Electric": 1, "Radio": 1}) == 6
    factors = old.model.get("factors")
    assert (factors.scale, factors.predict(dict.fromkeys("abcde", 1))) == (
        "log",
        pytest.approx(37.802165919),
    )
    assert ("encrypt", pytest.approx(20), pytest.approx(20)) in cells(
        old.model.show("old"), "term", "low", "high"
    )


def test_models_still_find_their_samples(old):
    assert cells(old.query("changes(old, new)"), "term", "change") == [
        ("encrypt", pytest.approx(10))
    ]
    assert old.query("optimize(old, require = encrypt)").rows[0]["prediction"] == pytest.approx(75)


def test_a_campaign_is_remembered(old):
    assert sorted(cells(old.sql("select algorithm, said from runs where dataset = 'echo'"))) == [
        ("n=1", 1),
        ("n=2", 2),
    ]
    with pytest.raises(PerfkbError, match="the command"):
        old.measure(["echo", "-n", "{n}"], name="echo", options=["n=1..2"])


def test_it_can_be_written(old, write):
    old.import_(write("algorithm,instance,status,time\nd,i,solved,1\n"), name="race")
    old.drop("echo")
    assert cells(old.space.list(), "space") == [("car",), ("store",)]
    assert cells(old.query("bestPerformance(i) from race"), "algorithms") == [(["d"],)]


def test_a_model_is_given_its_space_before_that_goes(old):
    best = cells(old.query("optimize(old, require = encrypt)"), "prediction")
    old.drop("sweep")
    old.space.drop("store")
    answer = old.query("optimize(old, require = encrypt)")
    assert cells(answer, "prediction") == best and "in the space store" in answer.caption
