"""One run: its figures, its output, and the end of all that it started."""

import shutil
import signal
import sys

import pytest

from perfkb import PerfkbError
from perfkb.measuring.outcomes import Judge
from perfkb.measuring.process import Ended, Job, Launcher, LauncherEnded, Machine

linux = pytest.mark.skipif(
    sys.platform != "linux", reason="only Linux hands orphans to the launcher"
)


@pytest.fixture(scope="module")
def launcher():
    with Launcher() as launcher:
        yield launcher


@pytest.fixture
def run(launcher, tmp_path):
    def run(*words, **settings):
        launcher.start(Job(words, str(tmp_path), **settings))
        return launcher.result()

    return run


def test_sleeping_costs_wall_time_and_no_cpu(run):
    ended = run("sleep", "0.2")
    assert ended.cpu < 0.1 < 0.2 <= ended.time


def test_cpu_and_memory_agree_with_what_a_child_of_the_program_saw(run):
    code = "import time; held = b'x' * 60_000_000; print(time.process_time())"
    ended = run("sh", "-c", '"$0" -S -c "$1"; true', sys.executable, code)
    assert ended.cpu >= float(ended.stdout)
    assert 60e6 < ended.memory < 90e6


@linux
def test_the_floor_of_memory_is_low_and_does_not_rise_with_earlier_output(run):
    floor = run("true").memory
    assert floor < 20e6
    for _ in range(2):
        assert run("seq", "1000000", keep=8 << 20, warmups=1).memory < floor + 1.5e6


@linux
def test_a_run_dies_with_a_killed_launcher(tmp_path, until, lines, is_gone):
    with Launcher() as launcher:
        script = "sleep 300 & sleep 0.1; echo $! > pid; kill -KILL $PPID; wait"
        launcher.start(Job(("sh", "-c", script), str(tmp_path)))
        with pytest.raises(LauncherEnded):
            launcher.result()
    assert until(lambda: is_gone(*lines("pid")))


def test_a_program_inherits_nothing_of_the_launcher(run):
    assert run("cat").stdout == b""
    assert run("sh", "-c", "kill -PIPE $$").exit == -signal.SIGPIPE
    assert run("ls", "/dev/fd").stdout.split()[:-1] == [b"0", b"1", b"2"] or sys.platform != "linux"


def test_long_output_keeps_whole_lines_from_both_ends(run):
    ended = run("seq", "300000", keep=20)
    assert ended.stdout.split() == [
        *(b"%d" % n for n in range(1, 10)),
        b"...",
        b"299999",
        b"300000",
    ]
    assert ended.written == sum(len(f"{n}\n") for n in range(1, 300001))


def test_warm_ups_come_first_and_are_not_reported(run):
    assert run("sh", "-c", "echo >> calls; wc -l < calls", warmups=2).stdout.strip() == b"3"


def test_the_cutoff_ends_a_tree_that_ignores_signals(run, until, is_gone):
    ended = run("sh", "-c", "trap '' TERM INT; sleep 300 & echo $!; wait", cutoff=1)
    assert ended.exit is None and 1 <= ended.time < 100
    assert until(lambda: is_gone(ended.stdout))


@linux
@pytest.mark.skipif(not shutil.which("setsid"), reason="needs setsid")
def test_a_daemon_does_not_outlive_its_run(run, is_gone, lines):
    ended = run(
        "sh",
        "-c",
        "setsid sh -c 'echo $$ > pid; exec sleep 300' & until [ -s pid ]; do sleep 0.02; done",
    )
    assert ended.exit == 0
    assert is_gone(*lines("pid"))


@pytest.mark.parametrize(
    ("text", "mode", "word", "reason"),
    [
        ("#!/bin/sh\n", 0o644, "./p", "not executable"),
        ("#!/bin/sh\n", 0o755, "p", "write ./p"),
        ("#!/no/such/shell\n", 0o755, "./p", "interpreter or loader"),
        ("echo\n", 0o755, "./p", "no script that begins with #!"),
        ("", 0o755, "echo a", "No shell splits"),
    ],
)
def test_a_program_that_cannot_start_says_why(run, write, text, mode, word, reason):
    write(text, "p").chmod(mode)
    with pytest.raises(PerfkbError, match=reason):
        run(word)


def judged(code=0, stdout=b"", stderr=b"", metrics=(), exits=()):
    return Judge(metrics, exits, False)(
        Ended(1, 1, 1, code, stdout, stderr, 0, Machine("host", "chip"))
    )


@pytest.mark.parametrize(
    ("code", "exits", "verdict"),
    [
        (0, [], ("solved", None)),
        (1, [], ("crash", None)),
        (-11, [], ("crash", None)),
        (None, [], ("timeout", None)),
        (1, [1], ("solved", None)),
        (0, [1], ("solved", None)),
        (20, ["10=sat", "20=UNSAT"], ("solved", "unsat")),
        (0, ["10=sat"], ("unknown", None)),
        (3, ["3=unknown"], ("unknown", None)),
    ],
)
def test_exit_codes(code, exits, verdict):
    assert judged(code, exits=exits)[:2] == verdict


@pytest.mark.parametrize(
    ("stdout", "stderr", "number"),
    [
        (b"n: 1\nn: 2\n", b"n: 3\n", 2),
        (b"\xff\n", b"n: -1.5e3\r\n", -1500),
        (b"n: 1,234,567\n", b"", 1234567),
        (b"n: 1,5\n", b"", None),
        (b"n: nan\n", b"", None),
    ],
)
def test_a_metric_is_the_last_match(stdout, stderr, number):
    assert judged(0, stdout, stderr, [r"n=^n: (\S+)$"]).values["n"] == number
