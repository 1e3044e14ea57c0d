"""What the whole-process benchmarks share: the cost of a command, and generated runs."""

import itertools
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

PERFKB = Path(sys.executable).with_name("perfkb")


class Cost(NamedTuple):
    cpu: float
    megabytes: float
    output: str


def cost(folder: Path, *command: object, repeat: int = 1) -> Cost:
    """The least CPU time of some runs, with that run's peak memory."""
    costs = []
    env = {**os.environ, "PERFKB_KB": "kb.duckdb"}
    for _ in range(repeat):
        with tempfile.TemporaryFile("w+") as output:
            process = subprocess.Popen(
                [*map(str, command)], cwd=folder, env=env, stdout=output, stderr=output
            )
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            if status:
                raise RuntimeError(f"{command} failed: {output.read()[-2000:]}")
            unit = 2**20 if sys.platform == "darwin" else 2**10
            costs.append(
                Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit, output.read(2000))
            )
    return min(costs)


def plain_sql(folder: Path, sql: str, repeat: int = 1) -> Cost:
    """The cost of starting Python, and running the SQL in DuckDB."""
    code = "import duckdb, sys; duckdb.connect('plain.duckdb').execute(sys.argv[1]).fetchall()"
    return cost(folder, sys.executable, "-c", code, sql, repeat=repeat)


def generate_runs(folder: Path, algorithms: int, instances: int, families: int = 50) -> None:
    """Writes runs.csv, a quarter timeouts at 5000 s, and instances.csv with their families."""
    plain_sql(
        folder,
        f"""copy (
            select 'a' || a as algorithm, 'instance' || i as instance,
                if(hash(a, i) % 4 = 0, 'timeout', 'solved') as status,
                hash(i, a) % 500000 / 100 as time
            from range({algorithms}) x(a), range({instances}) y(i)
        ) to 'runs.csv';
        copy (
            select 'instance' || i as instance, 'f' || i % {families} as family,
                hash(i) % 1000 as size
            from range({instances}) y(i)
        ) to 'instances.csv'""",
    )


def generate_sweep(folder: Path, configurations: int, instances: int) -> None:
    """Writes sweep.csv: 14 binary options in four revisions. The last makes one option slower."""
    options = ", ".join(f"(a * 7919 >> {n}) & 1 as o{n}" for n in range(14))
    model = "50 + 9 * o0 + 20 * o1 * o2 - 7 * o3 + if(i % 4 = 3, 5 * o4, 0)"
    time = f"({model}) * (1 + hash(a, i) % 100 / 5000)"
    plain_sql(
        folder,
        f"""copy (
            select {options}, i % 4 as revision, 'w' || i // 4 as workload,
                round({time}, 3) as time
            from range({configurations}) x(a), range({instances}) y(i)
        ) to 'sweep.csv'""",
    )


def print_costs(title: str, costs: dict[str, Cost], decimals: int = 1) -> None:
    """Each with its ratio to the first."""
    base = next(iter(costs.values())).cpu
    rows = [
        [name, f"{c.cpu:.{decimals}f}", f"{c.cpu / base:.1f}", f"{c.megabytes:.0f}"]
        for name, c in costs.items()
    ]
    print_table([title, "CPU s", "Ratio", "Peak MB"], rows)


def print_table(header: list[str], rows: Iterable[list[object]]) -> None:
    for row in itertools.chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
