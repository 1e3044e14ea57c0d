"""The CPU time of the search for the best portfolio, beside exhaustive search and SciPy's MILP.

python benchmarks/portfolios.py [DATA]

All three get the same matrix of quantifications, and must agree on the optimum.
"""

import itertools
import math
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from processes import print_table
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

import perfkb
from perfkb.analysis.portfolios import best_portfolios
from perfkb.questions.clauses import Clauses
from perfkb.questions.matrix import matrix_of
from perfkb.questions.performances import performances_of
from perfkb.questions.selection import Selection
from perfkb.store.database import reading

CASES = {"sat/2023-main.csv": (5000, (3, 5)), "aslib/SAT20-MAIN": (None, (3, 5, 10))}
MOST_SUBSETS = 10**7


def branch_and_bound(q: np.ndarray, k: int) -> float:
    ((found,),) = best_portfolios(q[None], [k], [], 60)
    assert found.proven
    return q[found.members].max(axis=0).sum()


def exhaustive(q: np.ndarray, k: int) -> float:
    """The last two members are tried all at once."""
    first, second = np.triu_indices(len(q), 1)
    pairs = np.maximum(q[first], q[second])
    starts = np.searchsorted(first, np.arange(len(q)))
    heads = itertools.combinations(range(len(q) - 2), k - 2)
    return max(
        np.maximum(pairs[starts[head[-1] + 1] :], q[list(head)].max(axis=0)).sum(axis=1).max()
        for head in heads
    )


def mixed_integer(q: np.ndarray, k: int) -> float:
    """A binary for each algorithm, and a share of its instance for each solved run."""
    algorithm, instance = np.nonzero(q)
    m, n = q.shape
    runs = np.arange(len(algorithm))
    of_algorithm = sparse.coo_array((np.ones(len(runs)), (runs, algorithm)), (len(runs), m))
    of_instance = sparse.coo_array((np.ones(len(runs)), (instance, runs)), (n, len(runs)))
    rows = sparse.block_array(
        [
            [-of_algorithm, sparse.eye_array(len(runs))],
            [None, of_instance],
            [sparse.coo_array(np.ones((1, m))), None],
        ]
    )
    limits = np.concatenate([np.zeros(len(runs)), np.ones(n), [k]])
    found = milp(
        np.append(np.zeros(m), -q[algorithm, instance]),
        constraints=LinearConstraint(rows, ub=limits),
        integrality=np.arange(m + len(runs)) < m,
        bounds=Bounds(0, 1),
        options={"mip_rel_gap": 0},
    )
    return q[found.x[:m] > 0.5].max(axis=0).sum()


def timed(search: Callable[[np.ndarray, int], float], q: np.ndarray, k: int) -> tuple[float, float]:
    start = time.process_time()
    return search(q, k), time.process_time() - start


def row(name: str, q: np.ndarray, k: int) -> list[object]:
    optimum, ours = timed(branch_and_bound, q, k)
    cells: list[object] = [f"{name}, {k} of {len(q)}", f"{ours:.3f}"]
    for search in (exhaustive, mixed_integer):
        if search is exhaustive and math.comb(len(q), k) > MOST_SUBSETS:
            cells.append(f"not run: {math.comb(len(q), k):.1e} subsets")
            continue
        value, seconds = timed(search, q, k)
        assert math.isclose(value, optimum, rel_tol=1e-9), (search, value, optimum)
        cells.append(f"{seconds:.2f} ({seconds / ours:.0f}x)")
    return cells


if __name__ == "__main__":
    data = Path(sys.argv[1] if sys.argv[1:] else "../shared/data")
    rows = []
    for name, (cutoff, sizes) in CASES.items():
        with tempfile.TemporaryDirectory() as scratch:
            kb = perfkb.open(Path(scratch, "kb.duckdb"))
            kb.import_(data / name, name="runs", cutoff=cutoff)
            with reading(kb.path) as store:
                q = matrix_of(performances_of(Selection(store, Clauses()))).q
        rows += [row(Path(name).stem, q, k) for k in sizes]
    print_table(["Portfolio", "perfkb, CPU s", "Exhaustive NumPy", "SciPy's MILP"], rows)
