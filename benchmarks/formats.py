"""The CPU time and memory of exporting a dataset, and of importing large or runaway documents.

python benchmarks/formats.py [RUNS]
"""

import gzip
import json
import random
import sys
import tempfile
from pathlib import Path

from processes import PERFKB, cost, generate_runs, print_table

TASKS, RESULTS = 30_000, 300_000


def write_documents(folder: Path) -> None:
    """As large as one tool's results in SV-COMP, and as a track of SMT-COMP."""
    shown = {
        "status": "true",
        "category": "correct",
        "cputime": "1.5s",
        "walltime": "1.7s",
        "memory": "1024B",
    }
    columns = "".join(
        f'<column title="{title}" value="{value}"/>' for title, value in shown.items()
    )
    columns += "".join(f'<column title="detail{n}" value="{n}" hidden="true"/>' for n in range(20))
    runs = "\n".join(
        f'<run name="t/{n}.yml" properties="reach">{columns}</run>' for n in range(TASKS)
    )
    (folder / "benchexec.xml").write_text(
        f'<result benchmarkname="b" tool="T" timelimit="900s">{runs}</result>'
    )
    result = {
        "track": "SingleQuery",
        "result": "sat",
        "cpu_time": 1.5,
        "wallclock_time": 1.5,
        "memory_usage": 9,
    }
    results = [
        result
        | {
            "solver": f"s{n % 6}",
            "file": {"logic": "QF_BV", "family": ["f"], "name": f"{n // 6}.smt2"},
        }
        for n in range(RESULTS)
    ]
    (folder / "smtcomp.json").write_text(json.dumps({"results": results}))
    write_asv_folder(folder / "asv")
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(20))
    root = '<result benchmarkname="b">'
    (folder / "entities.xml").write_text(
        f'<!DOCTYPE result [<!ENTITY e0 "x">{entities}]>{root}&e20;</result>'
    )
    (folder / "tags.xml.gz").write_bytes(gzip.compress(root.encode() + b"<a/>" * 20_000_000, 1))


def write_asv_folder(folder: Path) -> None:
    """Two million runs: 1,000 commits with 40 samples of each of 50 benchmarks."""
    chance = random.Random(0)
    (folder / "machine").mkdir(parents=True)
    for number in range(1000):
        results = {
            f"suite.time_{benchmark}": [[1.0], [[chance.gauss(1, 0.02) for _ in range(40)]]]
            for benchmark in range(50)
        }
        document = {
            "commit_hash": f"{number:08x}" * 5,
            "date": 1_600_000_000_000 + 1000 * number,
            "result_columns": ["result", "samples"],
            "results": results,
        }
        (folder / "machine" / f"{number}.json").write_text(json.dumps(document))


def main(runs: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        generate_runs(folder, 100, runs // 100)
        # In another process, since this one's peak memory would count for all its children.
        cost(folder, sys.executable, __file__, "--documents")
        commands = [
            "import runs.csv --as d --cutoff 5000 --attributes instances.csv",
            *(f"export d {file}" for file in ("out.csv", "out.parquet", "scenario/")),
            *(f"import out.{kind} --as {kind}" for kind in ("csv", "parquet")),
            *(
                f"import {file} --as {file[:3]}"
                for file in ("benchexec.xml", "smtcomp.json", "asv")
            ),
        ]
        costs = {command: cost(folder, PERFKB, *command.split()) for command in commands}
        for file in ("entities.xml", "tags.xml.gz"):
            refused = f'"$0" import {file} --as x; test $? = 2'
            costs[f"import {file} --as x"] = cost(folder, "sh", "-c", refused, PERFKB)
    plain = costs[commands[0]].cpu
    rows: list[list[object]] = [
        [f"`{command}`", f"{each.cpu:.1f}", f"{each.cpu / plain:.1f}", f"{each.megabytes:.0f}"]
        for command, each in costs.items()
    ]
    print_table([f"With {runs:,} runs", "CPU s", "Ratio to the first", "MB"], rows)


if __name__ == "__main__":
    if sys.argv[1:] == ["--documents"]:
        write_documents(Path())
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
