"""The CPU time and peak memory of importing a large file of each tool, beside a table's.

python benchmarks/tool_files.py [FOLDER [TOOL ...]]

The files are generated. A FOLDER keeps them for the next run.
"""

import json
import random
import sys
import tempfile
from pathlib import Path

from processes import PERFKB, cost, generate_runs, print_table

RUNS = 2_000_000
BENCHMARKS = 2000
ENTRIES = 200_000
"""The runs in a file that has an object for each."""
TRIALS = 50_000
CHANCE = random.Random(0)


def samples(count: int = RUNS // BENCHMARKS) -> list[float]:
    return [CHANCE.gauss(1, 0.02) for _ in range(count)]


def hyperfine() -> object:
    codes = [0] * (RUNS // BENCHMARKS)
    results = [
        {"command": f"c{n}", "times": samples(), "exit_codes": codes} for n in range(BENCHMARKS)
    ]
    return {"results": results}


def jmh() -> object:
    return [
        {
            "benchmark": f"b{n}",
            "mode": "avgt",
            "primaryMetric": {"scoreUnit": "ms/op", "rawData": [samples()]},
        }
        for n in range(BENCHMARKS)
    ]


def pyperf() -> object:
    benchmarks = [
        {"metadata": {"name": f"b{n}"}, "runs": [{"values": samples(20)} for _ in range(50)]}
        for n in range(BENCHMARKS)
    ]
    return {"benchmarks": benchmarks}


def pytest_benchmark() -> object:
    benchmarks = [
        {"fullname": f"t{n}", "stats": {"rounds": RUNS // BENCHMARKS, "data": samples()}}
        for n in range(BENCHMARKS)
    ]
    return {"machine_info": {}, "benchmarks": benchmarks}


def google_benchmark() -> object:
    entries = [
        {"name": f"b{n // 100}", "family_index": n // 100, "run_type": "iteration"}
        | {"iterations": 9, "real_time": time, "cpu_time": time, "time_unit": "ms"}
        for n, time in enumerate(samples(ENTRIES))
    ]
    return {"context": {}, "benchmarks": entries}


def smtcomp() -> object:
    results = [
        {"track": "SingleQuery", "solver": f"s{n % 6}", "result": "sat", "memory_usage": 9}
        | {"file": {"logic": "QF_BV", "family": ["f"], "name": f"{n // 6}.smt2"}}
        | {"cpu_time": time, "wallclock_time": time}
        for n, time in enumerate(samples(ENTRIES))
    ]
    return {"results": results}


def lab() -> object:
    counters = {f"counter{n}": n for n in range(20)}
    return {
        f"run{n}": {"algorithm": f"a{n % 20}", "problem": f"p{n // 20}", "coverage": 1}
        | {"total_time": time, **counters}
        for n, time in enumerate(samples(TRIALS))
    }


def minizinc() -> object:
    """Nearly all of such a file is its scores, of each solver against each."""
    solvers, instances = range(100), range(500)
    results = {
        "solvers": [f"s{n}" for n in solvers],
        "fd_solvers": [True for _ in solvers],
        "problems": ["p"],
        "kind": ["MIN"],
        "instances": [list(instances)],
        "benchmarks": [f"i{n}" for n in instances],
        "results": [["SC" for _ in instances] for _ in solvers],
        "times": [[CHANCE.randrange(10**6) for _ in instances] for _ in solvers],
        "objectives": [[1 for _ in instances] for _ in solvers],
        "scores": [[[0.5 for _ in instances] for _ in solvers] for _ in solvers],
    }
    return {"results": results}


def options(number: int) -> dict[str, int]:
    return {f"x{at}": number // 4**at % 4 for at in range(8)}


def optuna() -> object:
    return [
        {"number": n, "value": value, "params": options(n), "state": "COMPLETE"}
        for n, value in enumerate(samples(TRIALS))
    ]


def smac() -> object:
    data = [
        {"config_id": n % 500, "instance": f"i{n // 500}", "cost": value, "time": 1, "status": 1}
        for n, value in enumerate(samples(ENTRIES))
    ]
    return {"data": data, "configs": {n: options(n) for n in range(500)}}


def write_asv(folder: Path) -> None:
    """Write 1,000 commits with 40 samples of each of 50 benchmarks."""
    (folder / "machine").mkdir(parents=True)
    for number in range(1000):
        document = {
            "commit_hash": f"{number:08x}" * 5,
            "date": 1_600_000_000_000 + 1000 * number,
            "result_columns": ["result", "samples"],
            "results": {f"suite.time_{n}": [[1.0], [samples(40)]] for n in range(50)},
        }
        (folder / "machine" / f"{number}.json").write_text(json.dumps(document))


DOCUMENTS = (hyperfine, jmh, pyperf, pytest_benchmark, google_benchmark, smtcomp, lab, minizinc)
DOCUMENTS += (optuna, smac)


def write_files(folder: Path) -> None:
    generate_runs(folder, 100, RUNS // 100)
    write_asv(folder / "asv")
    for document in DOCUMENTS:
        (folder / document.__name__).write_text(json.dumps(document()))


def main(folder: Path, tools: list[str]) -> None:
    folder.mkdir(exist_ok=True)
    if not (folder / "runs.csv").exists():
        # In another process, since this one's peak memory would count for all its children.
        cost(folder, sys.executable, Path(__file__).resolve(), "--write")
    rows: list[list[object]] = []
    for name in ["runs.csv", *(tools or ["asv", *(document.__name__ for document in DOCUMENTS)])]:
        (folder / "kb.duckdb").unlink(missing_ok=True)
        spent = cost(folder, PERFKB, "import", name, "--as", "d", "--cutoff", 5000)
        runs = spent.output.partition("\nruns")[2].partition(":")[0].strip()
        rows.append([f"`{name}`", runs, f"{spent.cpu:.1f}", f"{spent.megabytes:.0f}"])
    print_table(["File", "Runs", "CPU s", "Peak MB"], rows)


if __name__ == "__main__":
    if sys.argv[1:] == ["--write"]:
        write_files(Path())
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(sys.argv[1] if sys.argv[1:] else scratch), sys.argv[2:])
