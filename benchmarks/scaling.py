"""The CPU time and peak memory of every question as a whole process, at growing sizes.

python benchmarks/scaling.py [--size ALGORITHMSxINSTANCES]... [--only WORD]... [--folder FOLDER]

The runs are random, which is the hardest case for the exact searches: they stop at their budgets.
"""

import argparse
import re
import tempfile
from importlib.resources import files
from pathlib import Path

from processes import PERFKB, cost, generate_runs, generate_sweep, print_table

ON_RUNS = [
    "performance(a1, instance1)",
    "better(a1, a2, instance1)",
    "harder(instance1, instance2, a1)",
    "bestPerformance",
    "diff(a1, a2)",
    "rank",
    "rank by family",
    "vbs",
    "sbs",
    "check",
    "potential",
    "portfolio(3)",
    "contribution",
    "schedule(3)",
    "compare(a1, a2)",
    "regressions(a1, a2)",
    "versus(a1) among [a1, a2, a3, a4]",
    "table(score, solved) by family",
    "borda",
    "pareto(par2, solved)",
    "stability",
    "alike",
    "selector(features = [family])",
    "select(family = 'f1')",
]
ON_CONFIGURATIONS = [
    "learn where revision = '1'",
    "evaluate(m) where revision = '1'",
    "residuals(m) where revision = '1'",
    "influence(m)",
    "changes(along = revision)",
    "optimize(m)",
    "project(m, o1)",
    f"predict(m, {', '.join(f'o{n} = 1' for n in range(14))})",
    "formula(2 + x*y)",
    "models",
]


def prepare(folder: Path, algorithms: int, instances: int, with_sweep: bool) -> dict[str, str]:
    figures = {}
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "kb.duckdb").exists():
        generate_runs(folder, algorithms, instances)
        arguments = (
            "import",
            "runs.csv",
            "--as",
            "runs",
            "--cutoff",
            5000,
            "--attributes",
            "instances.csv",
        )
        figures["import"] = figure(folder, *arguments)
        if with_sweep:
            generate_sweep(folder, algorithms, instances)
            figures["import of configurations"] = figure(
                folder, "import", "sweep.csv", "--as", "sweep"
            )
            cost(folder, PERFKB, "model", "learn", "m", "from sweep where revision = '1'")
        for table in folder.glob("*.csv"):
            table.unlink()
    return figures


def figure(folder: Path, *arguments: object) -> str:
    try:
        spent = cost(folder, PERFKB, *arguments)
    except RuntimeError as error:
        print(error, flush=True)
        return "refused"
    return f"{spent.cpu:.1f} s, {spent.megabytes:,.0f} MB"


def main(folder: Path, sizes: list[str], only: list[str]) -> None:
    questions = dict.fromkeys(ON_RUNS, "runs") | dict.fromkeys(ON_CONFIGURATIONS, "sweep")
    catalogue = {
        file.name.split(".")[0] for file in files("perfkb.queries").iterdir() if file.name[0] != "_"
    }
    if unmeasured := catalogue - {re.split(r"\W", question)[0] for question in questions}:
        print("Not measured:", *sorted(unmeasured))
    questions = {
        text: name for text, name in questions.items() if not only or text.startswith(tuple(only))
    }
    columns = []
    for size in sizes:
        figures = prepare(
            folder / size, *map(int, size.split("x")), with_sweep="sweep" in questions.values()
        )
        for text, dataset in questions.items():
            label = re.sub(r"(o0 = 1).*", r"\1, ...)", text)
            figures[f"`{label}`"] = figure(folder / size, "query", f"{text} from {dataset}")
        columns.append(figures)
    header = [
        "Algorithms x instances",
        *(" x ".join(f"{int(n):,}" for n in size.split("x")) for size in sizes),
    ]
    print_table(
        header, [[name, *(figures.get(name, "") for figures in columns)] for name in columns[0]]
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", action="append")
    parser.add_argument(
        "--only", action="append", default=[], help="only the questions that begin so"
    )
    parser.add_argument(
        "--folder", type=Path, help="keep the knowledge bases here, for the next run"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(
            arguments.folder or Path(scratch),
            arguments.size or ["200x5000", "200x50000", "10000x100"],
            arguments.only,
        )
