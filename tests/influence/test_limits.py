"""Formulas that would take all memory or time are refused."""

import subprocess
import sys

import pytest

from perfkb import PerfkbError

resource = pytest.importorskip("resource")
SUM = "(" + " + ".join(f"x{n}" for n in range(30)) + ")"
REFUSED = [
    "9^9^9^9 * x",
    "x^1e300",
    "((x^32)^32)^32",
    "(((1e30*x)^30)^30)",
    f"{SUM}^32",
    f"log({SUM}^3)",
    "*".join(f"(a{n} + b{n})" for n in range(40)),
    "log(" * 45 + "x" + ")" * 45,
]
SCRIPT = """
import sys, perfkb
for formula in sys.argv[2:]:
    try:
        perfkb.open(sys.argv[1]).model.add("m", formula)
    except perfkb.PerfkbError:
        print("refused")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_formulas_that_explode_are_refused_under_a_cap_on_memory(kb):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))

    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, kb.path, *REFUSED], preexec_fn=cap, capture_output=True
    )
    assert done.stdout.split() == [b"refused"] * len(REFUSED), done.stderr
    assert not kb.path.exists()


def test_work_inside_a_root_counts_toward_the_limit(kb, monkeypatch):
    monkeypatch.setattr("perfkb.influence.model.canonical.MAX_WORK", 20_000)
    with pytest.raises(PerfkbError, match="over 20,000 steps"):
        kb.model.add("m", f"sqrt({SUM})^32")
