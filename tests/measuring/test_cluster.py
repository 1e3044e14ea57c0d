"""A real Dask scheduler and real workers, all on the loopback interface."""

import signal
import socket
from collections import Counter

import psutil
import pytest

from perfkb import PerfkbError
from perfkb.measuring import cluster

distributed = pytest.importorskip("distributed")

# Without these, each would serve its HTTP pages on every interface.
LOOPBACK = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
WORKER = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0 --no-nanny --nthreads 2 --memory-limit 0"


@pytest.fixture
def scheduler(tmp_path, monkeypatch):
    """In a thread of this process."""
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))
    settings = {"dashboard_address": LOOPBACK["dashboard_address"], "scheduler_kwargs": LOOPBACK}
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", protocol="tcp://", **settings) as local:
        yield local


@pytest.fixture
def worker(scheduler, start, until):
    def worker():
        known = len(scheduler.scheduler.workers)
        process = start("dask", "worker", scheduler.scheduler_address, *WORKER.split())
        until(lambda: len(scheduler.scheduler.workers) > known)
        sockets = [each for pid in (None, process.pid) for each in psutil.Process(pid).net_connections()]
        assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
        return process

    return worker


def test_a_killed_worker_loses_no_run_and_doubles_none(scheduler, worker, start, runs, until, lines, is_gone):
    workers = {process.pid: process for process in (worker(), worker())}
    script = """mkdir busy$(ps -o ppid= -p $PPID | tr -d ' ') || exit 1
    if [ $1 = 7 ] && mkdir once; then echo $$ > hanging; exec sleep 300; fi
    echo $1 >> finished; echo $(($1 * $1)); rmdir busy$(ps -o ppid= -p $PPID | tr -d ' ')"""
    flags = ["--as", "d", "--option", "x=1..12", "--repeat", 2, "--metric", r"square=\d+"]
    flags += ["--scheduler", scheduler.scheduler_address]
    caller = start("perfkb", "measure", *flags, "--", "sh", "-c", script, "sh", "{x}")
    [program] = until(lambda: lines("hanging"))
    workers[psutil.Process(int(program)).parent().ppid()].kill()
    assert caller.wait(120) == 0, caller.stderr.read()
    assert is_gone(program)
    expected = [(x * x, f"x={x}", repetition, "solved") for x in range(1, 13) for repetition in (1, 2)]
    assert runs("square, algorithm, repetition, status") == expected
    assert Counter(lines("finished")) >= Counter(2 * [*map(str, range(1, 13))])


def test_the_caller_waits_for_workers_and_its_end_is_the_end_of_their_runs(
    scheduler, worker, start, kb, measure, runs, write, until, lines, is_gone
):
    address = scheduler.scheduler_address
    caller = start(
        "perfkb", "measure", "--as", "d", "--scheduler", address, "--", "sh", "-c", "echo $$ >> pid; exec sleep 300"
    )
    assert any("Waiting for a worker" in line for line in caller.stderr)
    worker()
    [program] = until(lambda: lines("pid"))
    caller.send_signal(signal.SIGINT)
    assert caller.wait(120) == 130
    assert until(lambda: is_gone(program))

    with pytest.raises(PerfkbError, match="cannot start 'no-such-program'"):
        kb.measure("no-such-program", name="d", scheduler=address)
    file = write(f'{{"address": "{address}"}}', "scheduler.json")
    measure("exec sleep $1", "{nap}", options=["nap=0,300"], cutoff=1, scheduler=str(file))
    assert runs("algorithm, status") == [("nap=0", "solved"), ("nap=300", "timeout")]
    assert lines("pid") == [program]


def test_a_scheduler_that_is_not_there_is_refused(kb, measure, monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(PerfkbError, match="cannot reach a scheduler"):
            measure("true", scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
    assert not kb.path.exists()
