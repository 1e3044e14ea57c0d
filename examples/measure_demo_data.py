"""Measures the data that `perfkb demo` ships with. Takes about five minutes on one core.

python examples/measure_demo_data.py perfkb/demo
"""

import contextlib
import csv
import itertools
import lzma
import multiprocessing
import random
import signal
import sqlite3
import sys
import sysconfig
import tempfile
import time
import zlib
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path

from pysat.examples.genhard import PHP
from pysat.solvers import Solver

INSERTED = 30
PIECE = 1000
PAUSE = 0.15
"""Seconds between runs. A virtual disk slows down under a long burst of writes."""
CUTOFF = 2
SOLVERS = [
    "cadical195",
    "glucose3",
    "glucose42",
    "kissat404",
    "lingeling",
    "maplechrono",
    "minisat22",
]
Clauses = list[list[int]]


def random_3sat(variables: int, rng: random.Random) -> Clauses:
    """Uniform random 3-SAT at the satisfiability threshold."""
    triples = (rng.sample(range(1, variables + 1), 3) for _ in range(round(4.26 * variables)))
    return [[rng.choice((v, -v)) for v in triple] for triple in triples]


def colouring(nodes: int, rng: random.Random, colours: int = 4) -> Clauses:
    """Colouring a random graph whose density is near the threshold."""
    edges = rng.sample(list(itertools.combinations(range(nodes), 2)), round(4.3 * nodes))
    some = [[node * colours + c + 1 for c in range(colours)] for node in range(nodes)]
    return some + [[-a, -b] for u, v in edges for a, b in zip(some[u], some[v], strict=True)]


def parity(bits: int, rng: random.Random) -> Clauses:
    """Two chains add up the same bits in different orders, and must disagree."""
    fresh, clauses, sums = itertools.count(bits + 1), [], []
    for _ in range(2):
        a, *rest = rng.sample(range(1, bits + 1), bits)
        for b in rest:
            c = next(fresh)
            clauses += [[-a, -b, -c], [a, b, -c], [a, -b, c], [-a, b, c]]
            a = c
        sums.append(a)
    return [*clauses, [sums[0]], [-sums[1]]]


def formulas() -> Iterator[tuple[str, str, int, Clauses]]:
    rng = random.Random(0)
    for family, make, sizes in (
        ("random", random_3sat, range(150, 270, 10)),
        ("colouring", colouring, range(70, 154, 7)),
        ("parity", parity, range(18, 42, 2)),
    ):
        for size in sizes:
            yield f"{family}_{size}", family, size, make(size, rng)
    for holes in range(5, 11):
        yield f"pigeons_{holes}", "pigeons", holes, PHP(holes).clauses


def solve(name: str, clauses: Clauses, results: Connection) -> None:
    signal.setitimer(signal.ITIMER_PROF, CUTOFF)
    started = time.process_time()
    with Solver(name=name, bootstrap_with=clauses) as solver:
        results.send(
            ("sat" if solver.solve() else "unsat", round(time.process_time() - started, 4))
        )


def run(name: str, clauses: Clauses) -> tuple[str, float | None]:
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.Process(target=solve, args=(name, clauses, sender))
    process.start()
    process.join()
    if receiver.poll():
        return receiver.recv()
    return ("timeout", CUTOFF) if process.exitcode == -signal.SIGPROF else ("crash", None)


def compressions() -> Iterator[list[object]]:
    """CPU seconds and bytes for compressing the source of Python's asyncio package."""
    text = b"".join(
        path.read_bytes()
        for path in sorted(Path(sysconfig.get_path("stdlib"), "asyncio").glob("*.py"))
    )
    settings = (
        list(itertools.product((0, 1), (0, 1), (8, 16, 32, 64, 128), (12, 14, 16, 18), (4, 16, 64)))
        * 3
    )
    random.Random(0).shuffle(settings)
    for tree, normal, nice, window, depth in settings:
        options = {
            "id": lzma.FILTER_LZMA2,
            "mf": lzma.MF_BT4 if tree else lzma.MF_HC4,
            "mode": lzma.MODE_NORMAL if normal else lzma.MODE_FAST,
            "nice_len": nice,
            "dict_size": 2**window,
            "depth": depth,
        }
        started = time.process_time()
        size = len(lzma.compress(text, filters=[options]))
        yield [tree, normal, nice, window, depth, round(time.process_time() - started, 5), size]


def insert_rows(file: Path, fsync: int, batch: int, wal: int, index: int, compress: int) -> float:
    """The seconds that SQLite takes to store pieces of Python's source, into a new file."""
    text = Path(sysconfig.get_path("stdlib"), "argparse.py").read_bytes()
    with contextlib.closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute(f"pragma journal_mode = {'wal' if wal else 'delete'}")
        database.execute(f"pragma synchronous = {'full' if fsync else 'off'}")
        database.execute("create table pieces (key blob, body blob)")
        if index:
            database.execute("create index by_key on pieces (key)")
        started = time.perf_counter()
        if batch:
            database.execute("begin")
        for number in range(INSERTED):
            body = text[200 * number :][:PIECE]
            stored = zlib.compress(body) if compress else body
            database.execute("insert into pieces values (?, ?)", (body[:32], stored))
        database.commit()
        seconds = time.perf_counter() - started
    file.unlink()
    return seconds


def insertions() -> Iterator[list[object]]:
    settings = list(itertools.product((0, 1), repeat=5)) * 7
    random.Random(0).shuffle(settings)
    with tempfile.TemporaryDirectory(dir=".") as scratch:  # /tmp may be in memory
        for switches in settings:
            time.sleep(PAUSE)
            yield [*switches, round(insert_rows(Path(scratch, "pieces.db"), *switches), 6)]


def write(path: Path, header: str, rows: list[list[object]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(
            [header.split(","), *sorted(rows, key=lambda row: row[:5])]
        )


def main(folder: Path) -> None:
    made = list(formulas())
    write(folder / "formulas.csv", "instance,family,size", [list(formula[:3]) for formula in made])
    runs = [
        [solver, name, *run(solver, clauses)] for name, _, _, clauses in made for solver in SOLVERS
    ]
    write(folder / "solvers.csv", "solver,instance,result,time", runs)
    write(folder / "lzma.csv", "tree,normal,nice,window,depth,time,size", list(compressions()))
    write(folder / "sqlite.csv", "fsync,batch,wal,index,compress,time", list(insertions()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
