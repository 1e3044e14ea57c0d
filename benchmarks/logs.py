"""The CPU time and memory of importing logs, beside those of only reading the same files.

python benchmarks/logs.py [RUNS] [GIGABYTES]
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from processes import PERFKB, cost, print_costs

ALGORITHMS = 10
PATTERN = "logs/{algorithm}/{instance}.*"
METRIC = ("--metric", r"conflicts=c conflicts: +(\d+)")
PROGRESS_LINE = "c -  12.34  17 21   9  412  30211 5120 41%  23 3021 4410 87%\n"
PROGRESS_LINES = 130
"""With these, a log has the 8 kB that CaDiCaL prints in a short run."""
BARE = """import pathlib
for path in pathlib.Path("logs").glob("*/*"):
    with open(path) as file:
        for line in file:
            pass"""


def runlim(seconds: float) -> str:
    lines = {"version": "1.10", "time limit": "60 seconds", "space limit": "8000 MB"}
    lines |= {"status": "ok" if seconds < 60 else "out of time", "result": "0"}
    lines |= {"real": f"{seconds:.2f} seconds", "time": f"{seconds:.2f} seconds", "space": "9 MB"}
    return "".join(f"[runlim] {key}:\t\t{value}\n" for key, value in lines.items())


def write_run(stem: Path, seconds: float, lines: int) -> None:
    """The answer is in the middle of the output."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    stem.with_suffix(".err").write_text(runlim(seconds))
    with stem.with_suffix(".log").open("w") as log:
        for middle in ("s UNSATISFIABLE\n", "c conflicts: 30211\n"):
            for start in range(0, lines // 2, 10_000):
                log.write(PROGRESS_LINE * min(10_000, lines // 2 - start))
            log.write(middle)


def many(folder: Path, runs: int) -> None:
    chance = random.Random(0)
    for number in range(runs):
        stem = folder / "logs" / f"a{number % ALGORITHMS}" / f"f{number // ALGORITHMS}"
        write_run(stem, min(60.1, chance.expovariate(1 / 30)), PROGRESS_LINES)
    subprocess.run(["tar", "czf", "logs.tgz", "logs"], cwd=folder, check=True)
    command = (PERFKB, "import", *METRIC, "--as")
    costs = {
        "Python reads each line": cost(folder, sys.executable, "-c", BARE),
        "`perfkb import`": cost(folder, *command, "d", PATTERN),
        "The same again": cost(folder, *command, "d", PATTERN),
        "From a `.tgz`": cost(folder, *command, "packed", f"logs.tgz/{PATTERN}"),
    }
    assert f"{runs:,} added" in costs["`perfkb import`"].output
    print_costs(f"{runs:,} runs in {2 * runs:,} files", costs)


def large(folder: Path, gigabytes: int) -> None:
    write_run(folder / "logs" / "a" / "f", 1, gigabytes * 10**9 // len(PROGRESS_LINE))
    costs = {
        "Python reads each line": cost(folder, sys.executable, "-c", BARE),
        "`perfkb import`": cost(folder, PERFKB, "import", PATTERN, *METRIC, "--as", "d"),
    }
    assert "1 solved" in costs["`perfkb import`"].output
    print_costs(f"One log of {gigabytes} GB", costs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="?", type=int, default=50_000)
    parser.add_argument("gigabytes", nargs="?", type=int, default=2)
    arguments = parser.parse_args()
    for part, size in ((many, arguments.runs), (large, arguments.gigabytes)):
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["XDG_CACHE_HOME"] = scratch
            part(Path(scratch), size)
