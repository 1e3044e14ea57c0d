import csv
import functools
import hashlib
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
HASHES = [hashlib.sha1(bytes([number])).hexdigest() for number in range(24)]
COMMITS = [commit if number in (11, 12) else commit[:8] for number, commit in enumerate(HASHES)]
BENCHMARK = "tests/benchmarks/test_documents.py::TestLargeDocuments::test_{}[unicode-10000-lines]"


@pytest.fixture(scope="session")
def names():
    """Names that mean something in HTML, JavaScript, Vega or LaTeX. They rank in this order."""
    return NAMES


def odd_runs():
    yield "algorithm", "instance", "status", "time"
    for rank, algorithm in enumerate(NAMES, 1):
        for hardness, instance in enumerate(NAMES[:4]):
            yield algorithm, instance, "solved", 1_234_560 + rank + 10 * hardness


def tool_runs():
    """The option `cache` costs 30 more from revision 2 on."""
    yield "revision", "cache", "index", "log", "x", "y", "time"
    for revision, cache_cost in ((1, 10), (2, 40), (3, 40)):
        for number in range(32):
            cache, index, log, x, y = (number >> at & 1 for at in range(5))
            noise = number * 7 % 5 / 10
            time = 100 + cache_cost * cache - 20 * index + 5 * log + noise
            yield revision, cache, index, log, x, y, time


def field_runs():
    """`s00` is best and `s29` worst, but `s20` wins `mine`. All tie in `even` and in `hard`."""
    yield "algorithm", "instance", "filename", "family", "status", "time", "memory"
    for solver in range(30):
        for number in range(12):
            family = ("mine", "theirs", "plain", "even", "hard", "plain")[number % 6]
            time = (1 + solver) * (1 + number) / 4
            if solver == 20 and family in ("mine", "theirs"):
                time = 0.1 if family == "mine" else 99
            result = {"even": ("solved", 5), "hard": ("timeout", 100)}.get(family, ("solved", time))
            yield f"s{solver:02}", HASHES[number], f"i{number}.cnf", family, *result, 50


def nightly_runs():
    """`parse` gets 25% slower with the 13th commit, `print` 10% faster with the 8th.

    `index` is added with the 4th.
    """
    yield "build", "benchmark", "time"
    for number, commit in enumerate(COMMITS):
        noise = 1 + number * 7 % 5 / 500
        yield commit, BENCHMARK.format("parse"), noise * (2.5 if number >= 12 else 2)
        yield commit, BENCHMARK.format("print"), (2.7 if number >= 7 else 3) / noise
        if number >= 3:
            yield commit, "index", noise


@pytest.fixture(scope="session")
def commits():
    """In full. The dataset `nightly` has most of them short."""
    return HASHES


@pytest.fixture(scope="session")
def shown(tmp_path_factory):
    """The demo's `solvers`, and the datasets `odd`, `tool`, `field` and `nightly`.

    The model `first` is that of the first revision of `tool`.
    """
    folder = tmp_path_factory.mktemp("shown")
    demo = files("perfkb.demo")
    kb = perfkb.open(folder / "kb.duckdb")
    kb.import_(demo / "solvers.csv", name="solvers", cutoff=2, attributes=demo / "formulas.csv")
    for name, rows, cutoff in (
        ("odd", odd_runs(), 2_000_000),
        ("tool", tool_runs(), None),
        ("field", field_runs(), 100),
        ("nightly", nightly_runs(), None),
    ):
        with open(folder / f"{name}.csv", "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
        using = "minimize(time)" if name == "odd" else None
        kb.import_(folder / f"{name}.csv", name=name, cutoff=cutoff, using=using)
    kb.query("learn from tool where revision = 1", save="first")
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
