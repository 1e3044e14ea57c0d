"""How the process ends, and that it does not depend on chance."""

import os
import random
import signal
import subprocess
import sys
import time
from importlib.resources import files

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
ENDLESS = "select count(*) from range(1000000000000) where hash(range) = 1"


def start(kb, *args, **env):
    return subprocess.Popen(
        [sys.executable, "-m", "perfkb", "--kb", kb.path, *args],
        env=os.environ | env,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A background job inherits SIG_IGN.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.mark.parametrize("output", ["table", "csv", "json"])
def test_a_closed_pipe_is_no_error_and_no_false_assert(kb, output):
    with start(kb, "sql", "from range(30000)", "--format", output) as process:
        process.stdout.read(10)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


def assert_ctrl_c_ends_quietly(kb, delay, *args):
    with start(kb, *args) as process:
        time.sleep(delay)
        process.send_signal(signal.SIGINT)
        try:
            assert process.communicate(timeout=30)[1].strip() == ""
        finally:
            process.kill()
    assert process.returncode in (130, -signal.SIGINT)


@pytest.mark.parametrize("delay", [0.25, 1.0])
def test_ctrl_c_is_quiet(kb, delay):
    assert_ctrl_c_ends_quietly(kb, delay, "sql", ENDLESS)


def test_ctrl_c_stops_a_stored_question(load, write, cli):
    kb = load("algorithm,instance,time\na,i,1\n", cutoff=5)
    assert cli("question", "add", write(f'-- name = "endless"\n{ENDLESS}', "q.sql")).returncode == 0
    assert_ctrl_c_ends_quietly(kb, 1.0, "query", "endless")


def test_a_pipe_gets_no_progress(write, cli):
    table = write("algorithm,instance,time\na,i,1\n")
    assert cli("import", table, "--as", "d", stdin=subprocess.DEVNULL).stderr == ""


def test_the_same_questions_print_the_same_in_every_process(kb, write):
    demo, rng = files("perfkb.demo"), random.Random(0)
    kb.import_(demo / "solvers.csv", name="solvers", cutoff=2, attributes=demo / "formulas.csv")
    kb.import_(demo / "lzma.csv", name="lzma")
    many = "".join(f"a{n % 3},i{n // 3},{rng.lognormvariate(0, 4)}\n" for n in range(270_000))
    # Enough runs for DuckDB to use several threads.
    kb.import_(write("algorithm,instance,time\n" + many), name="many")
    asked = {
        "many": "rank; vbs; potential; diff(a0, a1); contribution",
        "solvers": "check; portfolio(3); schedule(2); stability; alike; "
        "compare(sbs, vbs, cluster = family)",
        "lzma": "learn; influence(learn); optimize(learn)",
    }
    script = ";".join(
        f"{question} from {name}" for name, text in asked.items() for question in text.split(";")
    )
    processes = [
        start(kb, "query", script, "--format", "json", PYTHONHASHSEED=seed) for seed in "12"
    ]
    first, second = (process.communicate()[0] for process in processes)
    assert first.count("\n") == 14 and first == second
