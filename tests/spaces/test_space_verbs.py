"""Stored spaces, from adding one to importing the measurements of its sample."""

import csv
import io
import shutil

import pytest

import perfkb
from perfkb.errors import PerfkbError

STORE = """constraints = [
    "encrypt -> codec != 'none'", "legacy -> encrypt", "legacy -> codec = 'none'", "ratio < 1",
]
[options]
encrypt = { type = "binary" }
legacy = { type = "binary" }
codec = { values = ["none", "lz4", "zstd"] }
level = { min = 1, max = 9, when = "codec = 'zstd'" }
ratio = { min = 0.1, max = 1, step = 0.3 }
"""
AWKWARD = """[options]
"7" = { type = "binary" }
"a, b" = { values = ["1.10", "1.1", "007"] }
version = { values = ["on", "off"] }
memory = { min = 1, max = 9223372036854775807 }
mode = { values = ["NA", "null", "-"], when = '"7"' }
timeout = { type = "binary", when = '"7"' }
"""


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    (folder / "store.toml").write_text(STORE)
    perfkb.open(folder / "kb.duckdb").space.add(folder / "store.toml", "store")
    return folder / "kb.duckdb"


@pytest.fixture
def store(kb, template):
    shutil.copy(template, kb.path)
    return kb


def test_show_names_dead_options_and_why(store):
    answer = store.space.show("store")
    assert {row["option"]: row["remark"] for row in answer.rows if row["remark"]} == {
        "legacy": "dead",
        "ratio": "never 1",
    }
    assert answer.context["dead"] == ["legacy"]
    cause = answer.context["notes"][-1]
    assert "legacy -> encrypt" in cause and "ratio" not in cause


def test_a_count_says_whether_it_is_exact(store, monkeypatch):
    assert store.space.count("store").rows == [{"count": (1 + 2 + 2 * 9) * 3, "exact": True}]
    monkeypatch.setattr("perfkb.spaces.counting.MAX_STEPS", 0)
    answer = store.space.count("store")
    (row,) = answer.rows
    assert not row["exact"] and row["at_least"] <= 63 <= row["count"]
    assert "upper bound" in answer.context["notes"][-1]


@pytest.mark.parametrize(
    ("text", "spaces"), [(STORE, [None, "s"]), (AWKWARD, ["s"])], ids=["plain", "awkward"]
)
def test_a_filled_in_sample_imports_as_it_is(kb, cli, write, text, spaces):
    kb.space.add(write(text, "s.toml"), "s")
    printed = cli("space", "sample", "s", "--binary", "pair-wise", "--format", "csv").stdout
    header, *lines = printed.splitlines()
    cells = list(csv.reader(io.StringIO("\n".join(lines))))
    assert len(cells) == len(kb.space.sample("s", "pair-wise").rows)
    filled = [f"{header},time", *(f"{line},{number}" for number, line in enumerate(lines, 1))]
    for space in spaces:
        kb.import_(write("\n".join(filled)), name=f"in_{space}", space=space)
        scores = [row["score"] for row in kb.query(f"rank from in_{space}").rows]
        assert scores == list(range(1, len(lines) + 1))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("encrypt,legacy,codec,level,ratio,time\n1,0,none,,0.1,5", "encrypt -> codec != 'none'"),
        (
            "encrypt,legacy,codec,level,ratio,time\n1,0,lz4,3,0.1,5",
            "level has a value exactly when codec = 'zstd'",
        ),
        (
            "encrypt,legacy,codec,level,ratio,time\n1,0,lz4,,0.2,5",
            "ratio is one of .* but here it is 0.2",
        ),
        ("legacy,ratio,time\n1,0.1,5", "these rules together"),
        ("codex,encrypt,time\nlz4,1,5", "no option 'codex'"),
    ],
)
def test_measurements_outside_the_space_are_refused(store, load, table, message):
    with pytest.raises(PerfkbError, match=message):
        load(table, space="store")


def test_a_space_in_use_keeps_its_configurations(store, load, write):
    load("encrypt,codec,ratio,time\n1,lz4,0.1,5\n0,none,0.7,6", space="store")
    with pytest.raises(PerfkbError, match="in use"):
        store.space.drop("store")
    with pytest.raises(PerfkbError, match=r"ratio < 0\.5"):
        store.space.add(write(STORE.replace("< 1", "< 0.5"), "less.toml"), "store", replace=True)
    store.space.add(write(STORE.replace("< 1", "< 2"), "more.toml"), "store", replace=True)
    assert store.space.count("store").rows[0]["count"] == 84


def test_a_refused_space_changes_nothing(kb, cli, write):
    done = cli("space", "add", write(STORE.replace("ratio < 1", "legacy"), "s.toml"), "--as", "s")
    assert (done.returncode, done.stdout, kb.path.exists()) == (2, "", False)
    assert "These constraints conflict" in done.stderr


@pytest.mark.parametrize(
    "header", ["encrypt,codec,ration,time", "encrypt,codec,share,time", "encrypt,codec,ratios,ops"]
)
def test_a_misspelled_last_option_is_refused(store, load, header):
    with pytest.raises(PerfkbError, match=f"no option '{header.split(',')[2]}'"):
        load(f"{header}\n1,lz4,0.1,5\n1,lz4,0.4,6", space="store")


@pytest.mark.parametrize("option", ["algorithm", "name"])
def test_an_option_may_be_called_algorithm(kb, load, write, tmp_path, option):
    text = f'[options]\n{option} = {{ values = ["a", "b"] }}\nx = {{ min = 1, max = 3 }}'
    kb.space.add(write(text, "s.toml"), "s")
    rows = "".join(f"{word},{x},{x + 5 * (word == 'b')}\n" for word in "ab" for x in (1, 2, 3))
    kb.import_(write(f"{option},x,time\n{rows}", "m.csv"), name="d", space="s")
    kb.export("d", tmp_path / "out.csv")
    kb.import_(tmp_path / "out.csv", name="again")
    best = kb.query(f"optimize(learn, require = {option} = 'b') from again").rows[0]
    assert (best["configuration"], best["prediction"]) == ({option: "b", "x": 1}, pytest.approx(6))
    assert len(kb.query(f"rank from d among {option} = 'a'").rows) == 3


def test_a_header_may_differ_from_its_option_in_case(store, load):
    load("Encrypt,CODEC,Ratio,time\n1,lz4,0.1,5", space="store")
    assert store.sql("select encrypt, codec, ratio from algorithms").rows == [
        {"encrypt": 1, "codec": "lz4", "ratio": 0.1}
    ]


def test_a_table_never_rounds_a_setting(kb, write):
    kb.space.add(write("[options]\nrate = { values = [0.03125, 1024] }", "s.toml"), "s")
    kb.model.add("m", "rate", space="s")
    assert "0.03125" in str(kb.space.sample("s"))
    assert "rate=0.03125" in str(kb.model.optimize("m", goal="lowest"))


def test_a_column_that_counts_repetitions_is_no_stray_option(store, load):
    rows = "".join(f"{on},lz4,0.1,{n},5.{n}\n" for on in (0, 1) for n in (1, 2))
    load(f"encrypt,codec,ratio,iteration,time\n{rows}", space="store")
    assert len(store.sql("from runs").rows) == 4
