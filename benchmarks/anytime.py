"""Traces at scale, and `ert` and `ecdf` beside iohinspector.

    python benchmarks/anytime.py [POINTS] [PYTHON_WITH_IOHINSPECTOR]

All times are CPU seconds of whole processes.
"""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import numpy as np

ALGORITHMS, POINTS_A_RUN = 10, 100
FUNCTIONS, RUNS, BUDGET, TARGET = 24, 100, 100_000, 1e-3
PEER = f"""
import json, sys, iohinspector as inspector
manager = inspector.DataManager()
manager.add_folder("ioh")
columns = "data_id", "algorithm_name", "function_id", "evaluations", "raw_y"
data = manager.load(True, True).select(columns)
ert = inspector.metrics.aggregate_running_time(
    data, free_vars=["algorithm_name", "function_id"], f_min={TARGET}, f_max={TARGET}
)
ecdf = inspector.metrics.get_data_ecdf(
    data, f_min=1e-8, f_max=100, eval_values=json.loads(sys.argv[1]), turbo=True
)
print(json.dumps([
    {{f"{{r.algorithm_name}} f{{r.function_id}}_d5": r.ERT for r in ert.itertuples()}},
    {{f"{{r.algorithm_name}} {{r.evaluations}}": r.eaf for r in ecdf.itertuples()}},
]))
"""


def timed(folder, *words):
    """Return the command's CPU seconds and its output."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(words, cwd=folder, stdout=subprocess.PIPE, text=True, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, done.stdout


def perfkb(folder, name, *words):
    return timed(folder, sys.executable, "-m", "perfkb", *words, "--kb", f"{name}.duckdb")


def scale(folder, rows):
    """Both tables have the same columns, and as many rows and instances."""
    tables = {
        "runs": ("range", "round(random() * 99, 2)", "round(random() * 1000)"),
        "points": (
            f"range // {POINTS_A_RUN}",
            "step + round(random() * 0.9, 2)",
            "1000 - 9 * step",
        ),
    }
    seconds = {}
    for name, (run, time, cost) in tables.items():
        algorithms = ALGORITHMS * (1 if name == "points" else POINTS_A_RUN)
        duckdb.execute(
            f"""copy (
                select 'a' || ({run}) % {algorithms} as algorithm,
                    'i' || ({run}) // {algorithms} as instance, {time} as time, {cost} as cost
                from (select range, range % {POINTS_A_RUN} as step from range({rows}))
            ) to '{folder}/{name}.csv'"""
        )
        trace, cutoff = ("time", "cutoff 50") if name == "points" else ("none", "")
        flags = "--as", "d", "--cutoff", "100", "--trace", trace
        seconds[name] = (
            perfkb(folder, name, "import", f"{name}.csv", *flags)[0],
            perfkb(folder, name, "query", f"rank {cutoff}")[0],
        )
    print(f"| {rows:,} rows | As runs | As points | Ratio |\n|---|---|---|---|")
    for task, plain, traced in zip(("import", "rank"), *seconds.values(), strict=True):
        print(f"| `{task}` | {plain:.2f} s | {traced:.2f} s | {traced / plain:.2f} |")


def write_experiment(folder, algorithm, rate):
    chance = np.random.default_rng(rate)
    folder.mkdir(parents=True)
    for function in range(1, FUNCTIONS + 1):
        lines, runs = [], []
        for _ in range(RUNS):
            spent = np.unique([1, *chance.integers(1, BUDGET, POINTS_A_RUN), BUDGET]).tolist()
            values = (10 ** (3 - chance.exponential(rate / 100, len(spent)).cumsum())).tolist()
            lines += ["evaluations raw_y", *map("{} {:.10e}".format, spent, values)]
            best = {"evals": BUDGET, "y": values[-1], "x": [0] * 5}
            runs.append({"instance": 1, "evals": BUDGET, "best": best})
        (folder / f"f{function}.dat").write_text("\n".join([*lines, ""]))
        index = {
            "version": "0.3.18",
            "suite": "BBOB",
            "function_id": function,
            "function_name": f"f{function}",
            "maximization": False,
            "algorithm": {"name": algorithm, "info": ""},
            "attributes": ["evaluations", "raw_y"],
            "scenarios": [{"dimension": 5, "path": f"f{function}.dat", "runs": runs}],
        }
        (folder / f"IOHprofiler_f{function}.json").write_text(json.dumps(index))


def beside_peer(folder, python):
    for algorithm, rate in (("slow", 6), ("fast", 9)):
        write_experiment(folder / "ioh" / algorithm, algorithm, rate)
    importing, _ = perfkb(folder, "ioh", "import", "ioh", "--as", "d")
    asking, output = perfkb(folder, "ioh", "query", f"ert({TARGET}); ecdf", "--format", "json")
    ert, ecdf = (json.loads(line)["rows"] for line in output.splitlines())
    moments = sorted({row["spent"] for row in ecdf})
    theirs, output = timed(folder, python, "-c", PEER, json.dumps(moments))
    their_ert, their_ecdf = json.loads(output)
    ratios = [row["ert"] / their_ert[f"{row['algorithm']} {row['instance']}"] for row in ert]
    gaps = [row["share"] - their_ecdf[f"{row['algorithm']} {row['spent']}"] for row in ecdf]
    print(f"\nperfkb: {importing:.2f} s to import, {asking:.2f} s to ask")
    print(f"iohinspector: {theirs:.2f} s, a ratio of {(importing + asking) / theirs:.2f}")
    print(f"Largest relative difference in ert: {max(abs(ratio - 1) for ratio in ratios):.2g}")
    print(f"Largest difference in ecdf: {max(map(abs, gaps)):.2g}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if rows := int(sys.argv[1]) if sys.argv[1:] else 10_000_000:
            scale(Path(scratch), rows)
        if sys.argv[2:]:
            beside_peer(Path(scratch), sys.argv[2])
