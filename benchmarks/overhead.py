"""What `perfkb measure` reports for small programs, beside hyperfine without a shell.

python benchmarks/overhead.py [--rounds N]

The two tools take turns, so that both meet the same load. Each figure is over all rounds' runs.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from statistics import fmean, median

from processes import print_table

import perfkb

RUNS = 50
COMMANDS = ("true", "sleep 0.01", "seq 100000", "xz -kc -1 numbers")
"""The last two write to a pipe in both tools."""


def compared(command: str, rounds: int) -> list[str]:
    kb = perfkb.open("kb.duckdb")
    theirs = []
    for number in range(1, rounds + 1):
        flags = ["-N", "--output=pipe", "--runs", str(RUNS), "--export-json", "hyperfine.json"]
        # In a session of its own, like perfkb's runs: Linux shares out a busy processor by session.
        subprocess.run(
            ["hyperfine", *flags, command], check=True, capture_output=True, start_new_session=True
        )
        theirs += json.loads(Path("hyperfine.json").read_text())["results"]
        kb.measure(command, name="d", repeat=number * RUNS, replace=number == 1)
    ours = kb.sql(
        "select min(time) as least, median(time) as median, avg(cpu) as cpu, "
        "max(memory) as m from runs"
    )
    [row] = ours.rows
    times = [time for each in theirs for time in each["times"]]
    pairs = [
        (row["least"], min(times)),
        (row["median"], median(times)),
        (row["cpu"], fmean(each["user"] + each["system"] for each in theirs)),
    ]
    cells = [f"{1000 * a:.2f} / {1000 * b:.2f} ({1000 * (a - b):+.2f})" for a, b in pairs]
    return [f"`{command}`", *cells, f"{row['m'] / 1e6:.1f} / {peak_megabytes(command)}"]


def peak_megabytes(command: str) -> str:
    """By GNU time, which is small enough not to show in it."""
    if not shutil.which("time"):
        return "no GNU time"
    done = subprocess.run(
        ["time", "-f", "%M", *shlex.split(command)], check=True, capture_output=True
    )
    return f"{int(done.stderr.split()[-1]) * 1024 / 1e6:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=4)
    rounds = parser.parse_args().rounds
    print("Times are in ms: perfkb / hyperfine (difference). Memory is in MB: perfkb / GNU time.\n")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("numbers").write_text("".join(f"{number}\n" for number in range(20_000)))
        header = ["Command", "Least wall time", "Median wall time", "Mean CPU time", "Peak memory"]
        print_table(header, [compared(command, rounds) for command in COMMANDS])


if __name__ == "__main__":
    main()
