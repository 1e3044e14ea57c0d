import itertools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import perfkb

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=50,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def kb(tmp_path):
    return perfkb.open(tmp_path / "kb.duckdb")


@pytest.fixture
def write(tmp_path):
    """Writes a file and returns its path."""
    numbers = itertools.count()

    def write(text, name=None, encoding="utf-8"):
        path = tmp_path / (name or f"file{next(numbers)}.csv")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def load(kb, write):
    """Imports a table's text as the dataset `d`, and returns the knowledge base."""

    def load(text, name="d", **options):
        kb.import_(write(text), name=name, **options)
        return kb

    return load


@pytest.fixture(scope="session")
def forked():
    """Runs a perfkb command in a fork of fork_server.py, with files for its output."""

    def forked(args, cwd, env):
        with tempfile.NamedTemporaryFile("r") as out, tempfile.NamedTemporaryFile("r") as err:
            streams = [os.devnull, out.name, err.name]
            command = {"args": args, "cwd": str(cwd), "env": env, "streams": streams}
            print(json.dumps(command), file=server.stdin, flush=True)
            status = int(server.stdout.readline())
            return subprocess.CompletedProcess(args, status, out.read(), err.read())

    with subprocess.Popen(
        [sys.executable, Path(__file__).with_name("fork_server.py")],
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        yield forked


@pytest.fixture
def cli(kb, tmp_path, forked):
    """Runs the command on `kb`. The result's `.rows()` reads the last line of JSON output.

    The command is a fork. With any option of `subprocess.run`, it is a new Python with real pipes.
    """

    def cli(*args, **options):
        args = [str(each) for each in args]
        env = {**os.environ, "PERFKB_KB": str(kb.path)}
        if options or sys.platform != "linux":
            command = [sys.executable, "-m", "perfkb", *args]
            done = subprocess.run(
                command, cwd=tmp_path, env=env, text=True, capture_output=True, **options
            )
        else:
            done = forked(args, tmp_path, env)
        assert "Traceback" not in done.stderr, done.stderr
        done.rows = lambda: json.loads(done.stdout.splitlines()[-1])["rows"]
        return done

    return cli


@pytest.fixture(scope="module")
def quick_learners():
    """Fewer Gaussian processes, points and random features than in earnest."""
    learners = "perfkb.influence.learners"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(f"{learners}.ensemble.FEW_ROWS", 0)
        patch.setattr(f"{learners}.gaussian_process._FREQUENCIES", 32)
        patch.setattr(f"{learners}.copies.LONG_POINTS", 600)
        patch.setattr(f"{learners}.copies.SHORT_POINTS", 400)
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of other people's measurements, which is not part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not at ../shared/data")
    return folder
