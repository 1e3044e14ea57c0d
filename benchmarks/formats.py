"""The CPU time and memory of exporting a dataset, and of importing large or runaway documents.

python benchmarks/formats.py [RUNS]
"""

import gzip
import sys
import tempfile
from pathlib import Path

from processes import PERFKB, cost, generate_runs, print_table

TASKS = 30_000


def write_documents(folder: Path) -> None:
    """Write as many results as one tool has in SV-COMP, and two documents past the limits."""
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
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(20))
    root = '<result benchmarkname="b">'
    (folder / "entities.xml").write_text(
        f'<!DOCTYPE result [<!ENTITY e0 "x">{entities}]>{root}&e20;</result>'
    )
    (folder / "tags.xml.gz").write_bytes(gzip.compress(root.encode() + b"<a/>" * 20_000_000, 1))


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
            "import benchexec.xml --as benchexec",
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
