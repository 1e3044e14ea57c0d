import csv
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


@pytest.fixture(scope="session")
def shown(tmp_path_factory):
    """The demo's `solvers`; `odd`, with odd names; and `tool`, whose option `cache` costs 30 more from revision 2."""
    folder, demo = tmp_path_factory.mktemp("shown"), files("perfkb.demo")
    kb = perfkb.open(folder / "kb.duckdb")
    kb.import_(demo / "solvers.csv", name="solvers", cutoff=2, attributes=demo / "formulas.csv")
    odd = [
        (a, i, "solved", 1 + m + n) for m, a in enumerate(NAMES) for n, i in enumerate(NAMES[:4])
    ]
    tool = [
        (
            revision,
            *bits,
            100
            + bits[0] * (10 + 30 * (revision > 1))
            - 20 * bits[1]
            + 5 * bits[2]
            + n * 7 % 5 / 10,
        )
        for revision in (1, 2, 3)
        for n in range(32)
        for bits in [[n >> at & 1 for at in range(5)]]
    ]
    for name, header, rows, options in (
        ("odd", "algorithm instance status time", odd, {"cutoff": 10}),
        ("tool", "revision cache index log x y time", tool, {}),
    ):
        with open(folder / f"{name}.csv", "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header.split(), *rows])
        kb.import_(folder / f"{name}.csv", name=name, **options)
    return kb


@pytest.fixture(scope="session")
def solver_times():
    """Each of the demo's solvers with its time on the instances that it solved, straight from the file."""
    times = {}
    for row in csv.DictReader(
        files("perfkb.demo").joinpath("solvers.csv").read_text().splitlines()
    ):
        if row["result"] in ("sat", "unsat"):
            times.setdefault(row["solver"], {})[row["instance"]] = float(row["time"])
    return times


@pytest.fixture(scope="session")
def program():
    return lambda name: shutil.which(name) or pytest.skip(f"{name} is not installed")
