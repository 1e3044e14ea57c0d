"""The CPU time and memory of a whole `perfkb import` process, beside DuckDB's bare load and pandas.

python benchmarks/importing.py [MILLIONS]
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from processes import (
    PERFKB,
    Cost,
    cost,
    generate_runs,
    generate_sweep,
    plain_sql,
    print_costs,
    print_table,
)

import perfkb

ALGORITHMS = 200
BARE = "DuckDB's bare load"
PANDAS = """import pandas
categories = dict.fromkeys(["algorithm", "instance", "status"], "category")
runs = pandas.read_csv("runs.csv", dtype=categories)
assert not runs.duplicated(["algorithm", "instance"]).any()
runs.to_parquet("runs.parquet")"""
COMPETITION = """copy (
    select 'benchmarks/family_' || i % 37 || '/' || md5(i::text)[:12] || '.cnf.xz' as instance,
        'solver-' || a as solver, seed,
        if(hash(a, i, seed) % 4 = 0, 'TIMEOUT', if(i % 2 = 0, 'SAT', 'UNSAT')) as result,
        if(result = 'TIMEOUT', 5000.1, hash(i, a, seed) % 5000000 / 1000) as "cpu time",
        hash(seed, a, i) % 8000000 / 1000 as "memory (MB)",
        hash(a, seed, i) % 900000 as conflicts
    from range({instances}) x(i), range(50) y(a), range(3) z(seed) order by i, a, seed
) to 'seeds.csv'"""


def fresh(folder: Path, measure: Callable[[], Cost], repeat: int = 2) -> Cost:
    """The least cost of some loads, each into a new database."""
    costs = []
    for _ in range(repeat):
        for database in folder.glob("*.duckdb"):
            database.unlink()
        costs.append(measure())
    return min(costs)


def compare(folder: Path, millions: int) -> None:
    generate_runs(folder, ALGORITHMS, millions * 10**6 // ALGORITHMS)
    command = (PERFKB, "import", "runs.csv", "--as", "d", "--cutoff", 5000)
    costs = {
        BARE: fresh(folder, lambda: plain_sql(folder, "create table runs as from 'runs.csv'")),
        "pandas: read, check for duplicates, write Parquet": fresh(
            folder, lambda: cost(folder, sys.executable, "-c", PANDAS)
        ),
        "`perfkb import`": fresh(folder, lambda: cost(folder, *command)),
    }
    assert f"{millions * 10**6:,} added" in costs["`perfkb import`"].output
    print_costs(f"{millions} million runs of algorithms", costs)


def beside_bare_load(folder: Path, title: str, file: str, *flags: object) -> None:
    bare = fresh(folder, lambda: plain_sql(folder, f"create table runs as from '{file}'"))
    ours = fresh(folder, lambda: cost(folder, PERFKB, "import", file, "--as", "d", *flags))
    print_costs(title, {BARE: bare, "`perfkb import`": ours})


def compare_configurations(folder: Path, millions: int) -> None:
    generate_sweep(folder, ALGORITHMS, millions * 10**6 // ALGORITHMS)
    beside_bare_load(folder, f"{millions} million runs of configurations", "sweep.csv")


def compare_competition(folder: Path, millions: int) -> None:
    plain_sql(folder, COMPETITION.format(instances=millions * 10**6 // 150))
    beside_bare_load(folder, f"{millions} million runs with seeds", "seeds.csv", "--cutoff", 5000)


def small_datasets(folder: Path) -> None:
    generate_runs(folder, 5, 20)
    for number in range(20):
        cost(folder, PERFKB, "import", "runs.csv", "--as", f"d{number}", "--cutoff", 5000)
    print(f"Twenty datasets of 100 runs take {(folder / 'kb.duckdb').stat().st_size / 1e6:.1f} MB.")


def many_datasets(folder: Path, count: int) -> None:
    generate_runs(folder, 5, 20)
    commands = [
        ("list",),
        ("sql", "select avg(time) from runs where dataset = 'd1'"),
        ("sql", "select avg(time) from runs"),
    ]
    seconds = []
    for numbers in (range(2), range(2, count)):
        for number in numbers:
            perfkb.open(folder / "kb.duckdb").import_(
                folder / "runs.csv", name=f"d{number}", cutoff=5000
            )
        seconds.append([cost(folder, PERFKB, *command).cpu for command in commands])
    rows: list[list[object]] = [
        [f"`{' '.join(command)}`", f"{few:.2f}", f"{many:.2f}", f"{many / few:.1f}"]
        for command, few, many in zip(commands, *seconds, strict=True)
    ]
    print_table(["CPU s", "2 datasets", f"{count} datasets", "Ratio"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("millions", nargs="?", type=int, default=10)
    for part in (compare, compare_competition, compare_configurations):
        with tempfile.TemporaryDirectory() as scratch:
            part(Path(scratch), parser.parse_args().millions)
    with tempfile.TemporaryDirectory() as scratch:
        small_datasets(Path(scratch))
    with tempfile.TemporaryDirectory() as scratch:
        many_datasets(Path(scratch), 550)
