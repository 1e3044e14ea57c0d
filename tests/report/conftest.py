import csv
import functools
import shutil
from importlib.resources import files

import pytest

import perfkb

NAMES = [
    "<img src=x onerror=alert(1)>",
    "</script><!--",
    'a\\"+b+"\\',
    "it's_5%&$#{}~^",
    "constructor",
    "[x]* é日本",
]


@pytest.fixture(scope="session")
def names():
    """Names that mean something in HTML, JavaScript, Vega or LaTeX. They rank in this order."""
    return NAMES


def odd_runs():
    yield "algorithm", "instance", "status", "time"
    for rank, algorithm in enumerate(NAMES, 1):
        for hardness, instance in enumerate(NAMES[:4]):
            yield algorithm, instance, "solved", rank + hardness


def tool_runs():
    """The option `cache` costs 30 more from revision 2 on."""
    yield "revision", "cache", "index", "log", "x", "y", "time"
    for revision, cache_cost in ((1, 10), (2, 40), (3, 40)):
        for number in range(32):
            cache, index, log, x, y = (number >> at & 1 for at in range(5))
            noise = number * 7 % 5 / 10
            time = 100 + cache_cost * cache - 20 * index + 5 * log + noise
            yield revision, cache, index, log, x, y, time


@pytest.fixture(scope="session")
def shown(tmp_path_factory):
    """The demo's `solvers`, and the datasets `odd` and `tool`."""
    folder = tmp_path_factory.mktemp("shown")
    demo = files("perfkb.demo")
    kb = perfkb.open(folder / "kb.duckdb")
    kb.import_(demo / "solvers.csv", name="solvers", cutoff=2, attributes=demo / "formulas.csv")
    for name, rows, cutoff in (("odd", odd_runs(), 10), ("tool", tool_runs(), None)):
        with open(folder / f"{name}.csv", "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
        kb.import_(folder / f"{name}.csv", name=name, cutoff=cutoff)
    return kb


@pytest.fixture(scope="session")
def asked(shown):
    """Answers each query only once."""
    return functools.cache(shown.query)


@pytest.fixture(scope="session")
def reported(shown, tmp_path_factory):
    """Writes each report only once, and gives its findings and its file."""

    @functools.cache
    def reported(dataset, clauses=""):
        file = tmp_path_factory.mktemp("report") / "report.html"
        return shown.report(dataset, file, clauses), file

    return reported


@pytest.fixture(scope="session")
def solver_times():
    """Each of the demo's solvers with its times where it solved, straight from the file."""
    times = {}
    lines = files("perfkb.demo").joinpath("solvers.csv").read_text().splitlines()
    for row in csv.DictReader(lines):
        if row["result"] in ("sat", "unsat"):
            times.setdefault(row["solver"], {})[row["instance"]] = float(row["time"])
    return times


@pytest.fixture(scope="session")
def program():
    return lambda name: shutil.which(name) or pytest.skip(f"{name} is not installed")
