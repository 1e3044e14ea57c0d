"""The questions about models, on planted measurements whose answers are known."""

import itertools
import random

import pytest

import perfkb
from perfkb import PerfkbError
from perfkb.questions.matrix import matrix_of
from perfkb.questions.models import samples

pytestmark = pytest.mark.usefixtures("quick_learners")
GRID = list(itertools.product((0, 1), (0, 1), ("lz4", "none", "zstd"), (1, 2, 4, 8)))
REVISIONS = ("9.6", "10.0", "11.0")


def planted(sync, cache, codec, threads, revision="9.6", workload="read"):
    slower = 30 * sync * (revision != "9.6") * (workload == "write")
    switches = 20 * sync - 8 * cache + 6 * sync * cache
    return 100 + switches + 15 * (codec == "zstd") + 5 * threads + slower


def joined(cells):
    return ",".join(map(str, cells))


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    """Sync got slower on writes in 10.0. `exact` has no noise, and no zstd without the cache."""
    folder, noise = tmp_path_factory.mktemp("db"), random.Random(0)
    kb = perfkb.open(folder / "kb.duckdb")
    rows = itertools.product(GRID, REVISIONS, ("read", "write"))
    noisy = [(*c, r, w, planted(*c, r, w) + noise.gauss(0, 0.3)) for c, r, w in rows]
    exact = [(*c, "read", planted(*c)) for c in GRID if c[1] or c[2] != "zstd"]
    for name, labels, table in (("db", "revision,workload", noisy), ("exact", "workload", exact)):
        lines = [f"sync,cache,codec,threads,{labels},time", *(joined(row) for row in table)]
        (folder / "table.csv").write_text("\n".join(lines))
        kb.import_(folder / "table.csv", name=name)
    kb.model.learn("v", "from db by revision")
    kb.model.learn("m", "from exact")
    return kb


def test_by_stores_a_model_per_group(db):
    for name, revision in (("v_9_6", "9.6"), ("v_11_0", "11.0")):
        expected = (planted(1, 0, "lz4", 4) + planted(1, 0, "lz4", 4, revision, "write")) / 2
        configuration = {"sync": 1, "cache": 0, "codec": "lz4", "threads": 4}
        assert db.model.get(name).predict(configuration) == pytest.approx(expected, abs=0.5)


def test_learning_from_par10_on_one_family(kb, write):
    grid = list(itertools.product((0, 1), repeat=4))
    runs, configurations = [], ["algorithm,a,b,c,d"]
    for n, c in enumerate(grid):
        configurations.append(f"c{n},{joined(c)}")
        for instance in ("m1", "m2", "x"):
            status = "timeout" if c[0] and instance == "m2" else "solved"
            runs.append(f"c{n},{instance},{status},{10 + 4 * c[1] + 50 * (instance == 'x')}")
    options = write("\n".join(configurations))
    families = write("instance,family\nm1,miter\nm2,miter\nx,other\n")
    table = write("\n".join(["algorithm,instance,status,time", *runs]))
    kb.import_(table, name="d", cutoff=100, attributes=[options, families])
    answer = kb.query("learn using par10 where family = 'miter'")
    found = {row["term"]: row["coefficient"] for row in answer.rows}
    assert found == pytest.approx({"1": 10, "a": 495, "b": 4, "a*b": -2})


def test_influence_is_the_mean_range_of_each_option(db):
    formula = "20*sync - 8*cache + 6*sync*cache + 15*(codec = 'zstd') + 5*threads"
    rows = db.query(f"influence(formula({formula}, binary = [sync, cache])) from db").rows
    assert [(r["option"], r["influence"], r["highest"]) for r in rows] == [
        ("threads", 35, 8),
        ("sync", 23, 1),
        ("codec", 15, "zstd"),
        ("cache", 5, 0),
    ]
    assert sum(row["share"] for row in rows) == pytest.approx(1)


def test_changes_between_two_models(db):
    (row,) = db.query("changes(v_9_6, v_10_0)").rows
    assert row["term"] == "sync" and 14 < row["low"] < 15 < row["high"] < 16
    assert db.query("changes(v_10_0, v_11_0)").rows == []


def test_changes_along_revisions_in_natural_order(db):
    (row,) = db.query("changes(along = revision) from db where workload = 'write'").rows
    assert (row["before"], row["after"], row["term"]) == ("9.6", "10.0", "sync")
    assert row["low"] < 30 < row["high"] and row["direction"] == "worse"


def test_among_and_by_narrow_the_changes_between_stored_models(db):
    assert db.query("changes(v_9_6, v_10_0) among not sync").rows == []
    (row,) = db.query("changes(v_9_6, v_10_0) by workload").rows
    assert (row["workload"], row["term"]) == ("write", "sync") and row["low"] < 30 < row["high"]


def test_evaluate_tells_training_data_from_unseen(db):
    own, other = db.model.evaluate("m"), db.model.evaluate("m", "from db where revision = '10.0'")
    errors = [15 * c[0] / (planted(*c) + 15 * c[0]) for c in GRID]
    assert own.context["training"] and own.rows[0]["error"] < 1e-9 and own.rows[0]["unseen"] == 0
    assert other.rows[0]["unseen"] == len(GRID)
    assert other.rows[0]["error"] == pytest.approx(sum(errors) / len(errors), abs=0.002)
    worst = db.query("residuals(m) from db where revision = '10.0' top 1").rows[0]
    assert worst["error"] == pytest.approx(-max(errors), abs=0.005)


def test_a_models_scope_lasts_until_the_question_mentions_it(db):
    unseen = {
        row["revision"]: row["unseen"] for row in db.query("evaluate(v_10_0) by revision").rows
    }
    assert unseen == {"9.6": len(GRID), "10.0": 0, "11.0": len(GRID)}
    assert [row["unseen"] for row in db.query("evaluate(v_10_0) by workload").rows] == [0, 0]


def test_optimize_keeps_to_what_the_data_supports(db):
    (row,) = db.model.optimize("m", require="not sync", goal="highest").rows
    best = {"sync": 0, "cache": 1, "codec": "zstd", "threads": 8}
    assert row["configuration"] == best == row["best_measured"]
    assert (row["prediction"], row["measured"], row["proven"]) == (pytest.approx(147), 147, True)


@pytest.mark.parametrize(
    ("settings", "outside"),
    [
        ("cache = 1, codec = 'zstd', threads = 3", None),
        ("cache = 1, codec = 'lz4', threads = 16", "threads"),
        ("cache = 0, codec = 'zstd', threads = 1", "cache with codec"),
    ],
)
def test_predict_marks_what_was_not_measured(db, settings, outside):
    assert db.query(f"predict(m, sync = 0, {settings})").rows[0]["outside"] == outside


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("sync,cache,codec,threads\n1,1,zstd,2.5\n0,1,lz4,16\n", "utf-8"),
        (
            "My plan\r\n\r\nThreads; Codec ;SYNC;cache\r\n"
            "2,5;zstd;yes;TRUE\r\n\r\n16;lz4;no;TRUE\r\n;;;\r\n",
            "utf-16",
        ),
        (",sync,cache,codec,threads,note\n0,1,1,zstd,2.5,caf\xe9\n1,0,1,lz4,16,\n", "cp1252"),
        ("sync,cache,codec,threads\n1,1,zstd,2.5\n0,1,lz4,16\nTotal,2,,18.5\n", "utf-8-sig"),
        (
            '[{"sync":true,"cache":1,"codec":"zstd","threads":2.5},'
            '{"sync":0,"cache":1,"codec":"lz4","threads":16}]',
            "utf-8",
        ),
    ],
)
def test_predict_reads_files_as_people_save_them(db, write, text, encoding):
    rows = db.model.predict("m", write(text, encoding=encoding)).rows
    assert [row["prediction"] for row in rows] == pytest.approx(
        [planted(1, 1, "zstd", 2.5), planted(0, 1, "lz4", 16)]
    )
    assert [row["outside"] for row in rows] == [None, "threads"]


def test_predict_takes_a_data_frame(db):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame([{"sync": 0, "cache": 1, "codec": "lz4", "threads": 16}])
    predictions = db.model.predict("m", frame)["prediction"]
    assert predictions == pytest.approx([planted(0, 1, "lz4", 16)])


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("changes(m)", "two models or `along`"),
        ("changes(m, formula(x))", "no measurements of its own"),
        ("changes(v_9_6, v_10_0) where workload = 'read'", "`where` cannot apply"),
        ("changes(along = workload) from exact", "1 value of workload"),
        ("evaluate(project(m, sync))", "predicts no measurement"),
        ("optimize(m, require = threads > 8)", "no configuration that the data supports"),
        ("optimize(formula(x))", "lower or a higher"),
        ("influence(formula(x))", "which values x can take"),
        ("predict(m, sync = 1, cache = 1, codec = 'zst', threads = 1)", "Did you mean"),
        ("predict(m, sync = 1)", "a value for 'cache', 'codec', 'threads'"),
        ("optimize(m, require = zz)", "Known: sync, cache, codec, threads, "),
        ("learn from db", "span 3 values of revision"),
    ],
)
def test_refusals(db, query, message):
    with pytest.raises(PerfkbError, match=message):
        db.query(query)


@pytest.mark.parametrize("query", ["optimize(learn)", "evaluate(learn) among threads < 4"])
def test_a_question_and_the_learn_inside_it_fetch_the_sample_once(db, monkeypatch, query):
    fetched = []
    monkeypatch.setattr(samples, "matrix_of", lambda read: fetched.append(1) or matrix_of(read))
    assert db.query(f"{query} from exact").rows
    assert len(fetched) == 1


def test_changes_refuses_a_model_whose_data_has_changed(load, write):
    table = "a,x,time\n" + "".join(f"{a},{x},{1 + a + x}\n" for a in (0, 1) for x in range(4))
    kb = load(table)
    kb.model.learn("m")
    kb.import_(write("a,x,time\n1,9,11\n"), name="d")
    with pytest.raises(PerfkbError, match="has changed since"):
        kb.query("changes(m, learn)")
