"""A real Dask scheduler and real workers, all on the loopback interface."""

import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from perfkb import PerfkbError
from perfkb.measuring import cluster
from perfkb.measuring.process import Job

distributed = pytest.importorskip("distributed")

# Without these, each would serve its HTTP pages on every interface.
LOOPBACK = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
WORKER = (
    "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0 --nthreads 2 --memory-limit 0"
)


@pytest.fixture
def scheduler(tmp_path, monkeypatch):
    """In a thread of this process."""
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))
    settings = {"dashboard_address": LOOPBACK["dashboard_address"], "scheduler_kwargs": LOOPBACK}
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", protocol="tcp://", **settings
    ) as local:
        yield local


@pytest.fixture
def worker(scheduler, start, until):
    def worker(nanny="--no-nanny"):
        known = len(scheduler.scheduler.workers)
        process = start("dask", "worker", scheduler.scheduler_address, nanny, *WORKER.split())
        until(lambda: len(scheduler.scheduler.workers) > known)
        sockets = [
            each for pid in (None, process.pid) for each in psutil.Process(pid).net_connections()
        ]
        assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {
            "127.0.0.1"
        }
        return process

    return worker


def test_a_killed_worker_loses_no_run_and_doubles_none(
    scheduler, worker, measure, runs, until, lines, is_gone
):
    workers = {process.pid: process for process in (worker(), worker())}
    # A run fails if its worker, which has two threads, is making another.
    script = """busy=busy$(ps -o ppid= -p $PPID | tr -d ' '); mkdir $busy || exit 1
    if [ $1 = 3 ] && mkdir once; then echo $$ > hanging; exec sleep 300; fi
    echo $(($1 * $1)); rmdir $busy"""
    settings = {"options": ["x=1..5"], "repeat": 2, "metrics": [r"square=\d+"]}

    def kill():
        [program] = until(lambda: lines("hanging"))
        workers[psutil.Process(int(program)).parent().ppid()].kill()
        return program

    with ThreadPoolExecutor() as background:
        killed = background.submit(kill)
        answer = measure(script, "{x}", scheduler=scheduler.scheduler_address, **settings)
    assert until(lambda: is_gone(killed.result()))
    assert answer.rows[0] == {"property": "measured now", "value": "10 runs"}
    expected = [
        (x * x, f"x={x}", repetition, "solved") for x in range(1, 6) for repetition in (1, 2)
    ]
    assert runs("square, algorithm, repetition, status") == expected


def test_runs_end_with_their_caller_or_scheduler(
    scheduler, worker, start, write, tmp_path, until, lines, is_gone
):
    address, hang = scheduler.scheduler_address, ("sh", "-c", "echo $$ >> pid; exec sleep 300")
    file = write(f'{{"address": "{address}"}}', "scheduler.json")
    caller = start("perfkb", "measure", "--as", "d", "--scheduler", file, "--", *hang)
    assert any("Waiting for a worker" in line for line in caller.stderr)
    worker()
    [program] = until(lambda: lines("pid"))
    caller.send_signal(signal.SIGINT)
    assert caller.wait(60) == 130
    assert until(lambda: is_gone(program))

    def run(*words):
        return [
            ended
            for _, ended in cluster.Cluster(address, 1).run([(None, Job(words, str(tmp_path)))])
        ]

    with pytest.raises(PerfkbError, match="cannot start 'no-such-program'"):
        run("no-such-program")

    # As when a batch job ends: the first attempt and its launcher are both told to stop.
    script = "echo >> attempts; mkdir once || exit 0; kill $PPID $$"
    assert [ended.exit for ended in run("sh", "-c", script)] == [0]
    assert len(lines("attempts")) == 2

    with distributed.Client(address, set_as_default=False) as client:
        distributed.fire_and_forget(
            client.submit(cluster.perform, Job(hang, str(tmp_path))._asdict(), 1, "k", key="k")
        )
        [program] = until(lambda: lines("pid")[1:])
    scheduler.close()
    assert until(lambda: is_gone(program))


def test_runs_get_the_environment_that_the_worker_was_started_in(
    scheduler, worker, measure, lines, monkeypatch
):
    for name in (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "PYTHONHASHSEED",
        "LC_ALL",
        "LC_CTYPE",
        "LANG",
    ):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("MKL_NUM_THREADS", "1")
    process = worker("--nanny")
    given = psutil.Process(process.pid).environ()
    measure("env > seen", scheduler=scheduler.scheduler_address)
    process.terminate()
    seen = dict(line.partition("=")[::2] for line in lines("seen"))
    assert seen.keys() - given.keys() <= {"PWD", "SHLVL", "_"} and seen["MKL_NUM_THREADS"] == "1"


def test_a_scheduler_that_is_not_there_is_refused(kb, measure, monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(PerfkbError, match="cannot reach a scheduler"):
            measure("true", scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
    assert not kb.path.exists()
