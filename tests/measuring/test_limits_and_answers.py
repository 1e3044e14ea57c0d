"""`--memory-limit`, and the `s` line of a measured solver."""

import json
import sys

import pytest

from perfkb import PerfkbError
from perfkb.measuring.settings import bytes_in
from perfkb.store import database

MIB = 2**20
HOLDER = """import os, sys, time
early = b"x" * (int(sys.argv[1]) << 20)
child = os.fork()
late = b"x" * (int(sys.argv[2]) << 20)
time.sleep(float(sys.argv[3]))
child and os.wait()"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux stops a run at its memory limit")
def test_the_limit_is_on_all_processes_and_counts_shared_pages_once(measure, runs, write):
    script = f"""case $1 in
        shared) set 40 0 0.2;; both) set 0 40 300;; one) set 80 0 300;;
    esac; exec {sys.executable} -S {write(HOLDER, "holder.py")} "$@" """
    measure(script, "{way}", options=["way=shared,both,one"], memory_limit="70M", cutoff=100)
    assert runs(f"algorithm, status, memory > {70 * MIB}") == [
        ("way=both", "memout", True),
        ("way=one", "memout", True),
        ("way=shared", "solved", False),
    ]
    with pytest.raises(PerfkbError, match="memory limit: 73,400,320 bytes then, none now"):
        measure(script, "{way}", options=["way=shared,both,one"], cutoff=100)


def test_sizes():
    sizes = {"8G": 8192 * MIB, "500MB": 5 * 10**8, "1.5 GiB": 1536 * MIB, 4096: 4096}
    assert {size: bytes_in(size) for size in sizes} == sizes


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"memory_limit": "8000"}, "with its unit"),
        ({"memory_limit": "8 s"}, "takes a size"),
        ({"partition": "main"}, "--partition needs --slurm"),
        ({"slurm": True, "scheduler": "file"}, "exclude each other"),
        ({"slurm": True, "partition": "a\nb"}, "takes a name"),
        ({"slurm": True, "sbatch": ["--a\nb"]}, "on one line"),
        ({"slurm": True, "workers": 0}, "1 or more"),
    ],
)
def test_refusals(measure, settings, message):
    with pytest.raises(PerfkbError, match=message):
        measure("true", **settings)


def test_a_solver_answers_by_its_s_line(measure, runs):
    script = """case $1 in
        sat) yes c 1 | head -n 30000; echo s SATISFIABLE; yes v 1 | head -n 30000; exit 10;;
        unsat) echo s UNSATISFIABLE;; mismatch) echo s UNSATISFIABLE; exit 10;;
        unproven) echo o 3; echo s SATISFIABLE; exit 10;; silent) echo c UNKNOWN;;
    esac"""
    measure(script, "{x}", options=["x=sat,unsat,mismatch,unproven,silent"])
    assert runs("algorithm, status, answer") == [
        ("x=mismatch", "crash", None),
        ("x=sat", "solved", "sat"),
        ("x=silent", "unknown", None),
        ("x=unproven", "unknown", None),
        ("x=unsat", "solved", "unsat"),
    ]


def test_a_campaign_that_began_without_reading_answers_goes_on_so(kb, measure, runs):
    def forget(store):
        record = json.loads(store.definitions("campaign")["d"])
        del record["reads_answers"]
        store.define("campaign", "d", json.dumps(record), replace=True)
        store.workspace.run("update kb.main.perfkb set format = 1")

    script = "[ $1 = 1 ] || echo s SATISFIABLE"
    measure(script, "{repetition}")
    database.write(kb.path, forget)
    measure(script, "{repetition}", repeat=2)
    assert runs("status, answer") == [("solved", None)] * 2


def test_a_measured_optimum_can_be_refuted(kb, measure):
    script = 'echo "o $1"; echo s OPTIMUM FOUND; exit 30'
    measure(script, "{claim}", options=["claim=100,120"], metrics=[r"cost=^o (\d+)"], cutoff=9)
    ranked = [(row["algorithm"], row["wrong"]) for row in kb.query("rank").rows]
    assert ranked == [("claim=100", 0), ("claim=120", 1)]
