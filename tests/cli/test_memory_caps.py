"""Under a cap on memory a command succeeds, or ends with status 2 and names the cause."""

import subprocess
import sys
from importlib.resources import files

import pytest

from perfkb import PerfkbError
from perfkb.cli import failures
from perfkb.store.workspace import Workspace

linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these limits")


def capped(mebibytes):
    import resource

    return {
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (mebibytes << 20,) * 2),
        "timeout": 120,
    }


@linux
def test_a_comparison_under_any_cap(kb, cli):
    kb.import_(files("perfkb.demo") / "solvers.csv", name="d", cutoff=2)
    ended = [
        cli("query", "compare(sbs, vbs)", **capped(cap))
        for cap in (60, 205, 235, 265, 295, 340, 1000)
    ]
    assert (ended[0].returncode, ended[-1].returncode) == (2, 0)
    for done in ended:
        assert done.returncode == 0 or (done.returncode == 2 and "memory" in done.stderr.lower())


@linux
def test_a_library_without_room_is_refused_before_it_loads():
    script = """
import resource, sys
from perfkb.cli import failures
resource.setrlimit(resource.RLIMIT_AS, (250 << 20,) * 2)
failures.prepare_for_cap()
ballast = bytes(130 << 20)
try:
    import numpy
except MemoryError:
    print([name for name in sys.modules if name.startswith("numpy")])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "[]\n"


@linux
def test_a_query_that_outgrows_the_cap(cli):
    done = cli("sql", "select list(range::text) from range(100000000)", **capped(400))
    assert done.returncode == 2 and "more memory than the 400 MiB" in done.stderr


@linux
def test_a_cap_that_the_renderer_would_abort_under(kb, cli, tmp_path):
    pytest.importorskip("vl_convert")
    kb.import_(files("perfkb.demo") / "solvers.csv", name="d", cutoff=2)
    report = cli("report", "d", "--output", tmp_path / "d.html", **capped(2000))
    assert report.returncode == 0 and "pictures are left out" in report.stdout + report.stderr
    picture = cli("query", "rank", "--plot", tmp_path / "d.svg", **capped(2000))
    assert picture.returncode == 2 and "more memory than the 2,000 MiB" in picture.stderr


def test_a_lack_of_memory_is_not_taken_for_a_fault_of_the_input():
    with Workspace() as workspace, pytest.raises(MemoryError):
        workspace.run("set memory_limit = '10MB'; select list(range) from range(100000000)")


def test_it_is_found_behind_another_message(monkeypatch):
    monkeypatch.setattr(failures, "memory_cap", lambda: 1 << 40)
    refusal = PerfkbError("the extra is not installed")
    refusal.__context__ = ImportError("libm.so: failed to map segment from shared object")
    assert failures.lacks_memory(refusal)
    assert not failures.lacks_memory(PerfkbError("unknown status 'out of memory'"))


def test_a_fault_of_perfkbs_is_no_false_assert(capsys):
    assert failures.report(KeyError("slip")) == 70
    assert "fault in perfkb" in capsys.readouterr().err
