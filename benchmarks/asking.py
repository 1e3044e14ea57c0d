"""The CPU time of a whole `perfkb query` process, beside plain DuckDB, pandas and the peer tools.

python benchmarks/asking.py [DATA] [--peers PYTHON]

PYTHON is an interpreter that has the packages gbd-tools and asf.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from processes import PERFKB, Cost, cost, generate_runs, plain_sql, print_costs, print_table

RANK = """select algorithm, favg(if(status = 'solved', time, 10000)) as score
from runs group by 1 order by 2"""
PANDAS_LONG = """import pandas
runs = pandas.read_csv("runs.csv")
scores = runs.time.where(runs.status == "solved", 10000)
print(scores.groupby(runs.algorithm).mean().sort_values())"""
WIDE = """import pandas, sys
times = pandas.read_csv(sys.argv[1], index_col="hash").drop(columns="vresult")
"""
PANDAS_WIDE = WIDE + "print(times.mean().sort_values())"
ASF_VBS = f"""{WIDE}from asf.metrics.baselines import virtual_best_solver
print(virtual_best_solver(times, par=2) / len(times))"""
ASF_THREE = f"""{WIDE}from asf.pre_selector.brute_force_pre_selection import BruteForcePreSelector
best = BruteForcePreSelector(lambda chosen: chosen.min(axis=1).mean(), 3).fit_transform(times)
print(best.min(axis=1).mean())"""
GROUPED = (
    "rank among entered",
    "diff(vbs, sbs)",
    "contribution",
    "borda",
    "compare(a1, a2)",
    "portfolio(2)",
    "schedule",
    "ranks",
    "alike",
    "pareto(par2, solved)",
    "table",
    "stability",
    "versus(a1)",
)
GBD = """import sys
from gbd_core.api import GBD
with GBD(sys.argv[1:]) as gbd:
    others = ("vresult", "author", "family", "filename")
    solvers = [name for name in gbd.get_features() if name not in others]
    times = gbd.query("family = miter", resolve=solvers)
print(min(times[solver].cast(float).mean() for solver in solvers))"""


def beside_the_start(folder: Path, question: str) -> tuple[Cost, Cost]:
    """The least costs of the question and of the start. Taking turns, both meet the same load."""
    turns = [
        (cost(folder, PERFKB, "query", question), plain_sql(folder, "select 1")) for _ in range(9)
    ]
    return min(ours for ours, _ in turns), min(start for _, start in turns)


def competition(folder: Path, data: Path, peers: str | None) -> None:
    results, instances = (data.resolve() / f"sat/2023-{name}.csv" for name in ("main", "instances"))
    cost(
        folder, PERFKB, "import", results, "--as", "d", "--cutoff", 5000, "--attributes", instances
    )
    rows: list[list[object]] = []
    for question, peer, python, script in (
        ("rank", "pandas", sys.executable, PANDAS_WIDE),
        ("rank where family = 'miter'", "gbd-tools", peers, GBD),
        ("vbs", "asf", peers, ASF_VBS),
        ("portfolio(3)", "asf, exhaustive", peers, ASF_THREE),
        ("rank by family", "", None, ""),
    ):
        ours, start = beside_the_start(folder, question)
        rows.append([f"`{question}`", f"{ours.cpu:.2f}", f"{ours.cpu / start.cpu:.1f}", "", ""])
        if python:
            theirs = cost(folder, python, "-c", script, results, instances, repeat=3)
            score = float(theirs.output.split("\n")[0].split()[-1])
            assert f"{score:.3f}" in ours.output, (ours.output, theirs.output)
            rows[-1][3:] = [peer, f"{theirs.cpu:.2f}"]
    print_table(
        ["SAT Competition 2023", "CPU s", "Ratio to the start", "The same answer from", "CPU s"],
        rows,
    )


def thousand_groups(folder: Path) -> None:
    generate_runs(folder, 10, 5000, families=1000)
    options = ("--as", "d", "--cutoff", 5000, "--attributes", "instances.csv")
    cost(folder, PERFKB, "import", "runs.csv", *options)
    rows: list[list[object]] = []
    for question in GROUPED:
        ours, start = beside_the_start(folder, f"{question} by family")
        rows.append([f"`{question} by family`", f"{ours.cpu:.2f}", f"{ours.cpu / start.cpu:.1f}"])
    print_table(["1,000 groups of 50 runs", "CPU s", "Ratio to the start"], rows)


def ten_thousand_algorithms(folder: Path) -> None:
    generate_runs(folder, 10_000, 100, families=20)
    options = ("--as", "d", "--cutoff", 5000, "--attributes", "instances.csv")
    cost(folder, PERFKB, "import", "runs.csv", *options)
    costs = {
        f"`{question}`": cost(folder, PERFKB, "query", question, repeat=3)
        for question in ("rank top 3", "rank by family top 3", "borda top 3")
    }
    print_costs("10,000 algorithms on 100 instances", costs, decimals=2)


def ten_million(folder: Path) -> None:
    generate_runs(folder, 200, 50_000)
    plain_sql(folder, "create table runs as from 'runs.csv'")
    cost(folder, PERFKB, "import", "runs.csv", "--as", "d", "--cutoff", 5000)
    costs = {
        "Hand-written SQL": plain_sql(folder, RANK, repeat=5),
        "`rank`": cost(folder, PERFKB, "query", "rank", repeat=5),
        "pandas, from the CSV": cost(folder, sys.executable, "-c", PANDAS_LONG),
    }
    print_costs("Ranking 10 million runs", costs, decimals=2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--peers")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        competition(Path(scratch), arguments.data, arguments.peers)
    for part in (thousand_groups, ten_thousand_algorithms, ten_million):
        with tempfile.TemporaryDirectory() as scratch:
            part(Path(scratch))
