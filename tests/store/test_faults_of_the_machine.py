"""Kills, full disks and locks: the knowledge base always opens, with all of a change or none."""

import random
import subprocess
import sys
import time

import pytest

from perfkb import PerfkbError
from perfkb.store import database

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
SMALL = "algorithm,instance,time\na,i,1\n"
RUNS = 40_000
CHURN = """
import itertools, os, sys, perfkb
kb = perfkb.open(sys.argv[1])
kb.model.add("m", "x + y", replace=True)
print(flush=True)
for n in itertools.count(1):
    name = f"d{os.getpid()}_{n}"
    kb.import_(sys.argv[2], name=name)
    kb.model.add("m", f"{n}*x + {n}*y", replace=True)
    kb.drop(name)
"""
HOLD = "import sys, duckdb; db = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"


@pytest.fixture
def large(write):
    rng = random.Random(0)
    return write(
        "algorithm,instance,time\n"
        + "".join(f"a{n % 20},i{n // 20},{rng.random()}\n" for n in range(RUNS))
    )


def python(code, *args):
    process = subprocess.Popen(
        [sys.executable, "-c", code, *args], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    assert process.stdout.readline()
    return process


def whole(kb):
    """The names of the datasets, after checking that none is partial."""
    rows = kb.list().rows
    assert [(row["algorithms"], row["runs"]) for row in rows] == [(1, 1)] + [(20, RUNS)] * (
        len(rows) - 1
    )
    return [row["dataset"] for row in rows]


def test_imports_drops_and_model_writes_killed_at_random_moments(load, large):
    kb, rng = load(SMALL), random.Random(1)
    for _ in range(5):
        with python(CHURN, kb.path, large) as process:
            time.sleep(rng.uniform(0, 0.9))
            assert process.poll() is None
            process.kill()
        whole(kb)
        x, y = (row["coefficient"] for row in kb.model.show("m").rows)
        assert x == y
    assert "after" in whole(load(large.read_text(), name="after"))


@pytest.mark.parametrize("room", [0, 300_000, 3_000_000])
def test_a_full_disk(load, large, cli, room):
    import resource

    kb = load(SMALL)
    limit = max(kb.path.stat().st_size, large.stat().st_size + 1) + room
    done = cli(
        "import",
        large,
        "--as",
        "e",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert (done.returncode, whole(kb)) in ((0, ["d", "e"]), (2, ["d"]))
    assert whole(load(large.read_text(), name="e")) == ["d", "e"]


def test_a_lock_is_waited_for_with_a_message_and_a_limit(load, monkeypatch, caplog):
    kb = load(SMALL)
    monkeypatch.setattr(database, "PATIENCE", 1.3)
    with python(HOLD, kb.path), pytest.raises(PerfkbError, match="another process has been using"):
        kb.query("rank")
    assert "Waiting up to" in caplog.text
    assert whole(kb) == ["d"]


def test_a_log_without_its_knowledge_base_is_not_replayed(kb, load):
    kb.path.with_suffix(".duckdb.wal").write_text("left over")
    with pytest.raises(PerfkbError, match="no longer there"):
        load(SMALL)
