import os
import subprocess
import sys
import time

import psutil
import pytest

from perfkb.measuring import cluster, recording
from perfkb.store import private


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """Commands run in the test's folder, and a slow machine makes no campaign save more often."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(recording, "_FRESH", 60)
    monkeypatch.setattr(cluster, "_GLANCE", 0.05)


@pytest.fixture(autouse=True)
def quick_hashes(request, monkeypatch):
    """A command's hash is slow on purpose. It stays so where another process must agree on it."""
    if "start" not in request.fixturenames:
        monkeypatch.setattr(private, "_ROUNDS", 1)


@pytest.fixture
def measure(kb):
    """Measures a shell script as the dataset `d`. The words after it are its $1, $2, ..."""

    def measure(script, *words, **settings):
        return kb.measure(
            ["sh", "-c", script, "sh", *words], **{"name": "d", "repeat": 1, **settings}
        )

    return measure


@pytest.fixture
def runs(kb):
    """The stored runs, as tuples of these columns."""
    return lambda columns: [
        tuple(row.values()) for row in kb.sql(f"select {columns} from runs order by all").rows
    ]


@pytest.fixture
def lines(tmp_path):
    """The lines that programs have written to a file so far."""
    return lambda name: (
        (tmp_path / name).read_text().splitlines() if (tmp_path / name).exists() else []
    )


@pytest.fixture
def until():
    """Waits for a function to give something true, and returns that."""

    def until(condition):
        deadline = time.monotonic() + 60
        while not (found := condition()):
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.05)
        return found

    return until


@pytest.fixture
def is_gone():
    def is_gone(pid):
        try:
            return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return is_gone


@pytest.fixture
def start(kb):
    """Starts a Python module in the background, for as long as the test lasts."""
    started = []

    def start(*args):
        env = {**os.environ, "PERFKB_KB": str(kb.path)}
        command = [sys.executable, "-m", *map(str, args)]
        started.append(
            subprocess.Popen(
                command, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
            )
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        if not process.stderr.closed:
            print(*process.args[2:4], process.communicate()[1])  # shown if the test failed
