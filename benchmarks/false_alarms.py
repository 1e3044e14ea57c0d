"""How often `changes` reports what is not there, and how often it finds what is, by simulation.

python benchmarks/false_alarms.py [TRIALS]
"""

import sys
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import sympy
from processes import print_table

from perfkb.influence.arrays import ALPHA, Column
from perfkb.influence.explaining.differences import Pairs, changes_between
from perfkb.influence.model.options import describe

Columns = dict[str, Column]
Noise = Callable[[np.random.Generator, Column, Columns], Column]
NOISES: dict[str, Noise] = {
    "even": lambda rng, y, _: y + rng.normal(0, 2, len(y)),
    "2% of the value": lambda rng, y, _: y * rng.normal(1, 0.02, len(y)),
    "heavy tails": lambda rng, y, _: y * (1 + 0.01 * rng.standard_t(2, len(y))),
    "slow outliers": lambda rng, y, _: (
        y * rng.normal(1, 0.01, len(y)) * np.where(rng.random(len(y)) < 0.03, 1.5, 1)
    ),
    "tenfold with one option": lambda rng, y, c: y + rng.normal(0, 0.5 + 4.5 * c["c"]),
    "coarse clock": lambda rng, y, _: np.round(y / 5 + rng.normal(0, 0.1, len(y))) * 5,
}
SIZES = (16, 64, 256)
REVISIONS = 6
ROWS_PER_REVISION = 64
PLANTED = sympy.Symbol("a") * sympy.Symbol("b")
CHANGE = 20


def system(rng: np.random.Generator, rows: int) -> tuple[Columns, Column]:
    """Random settings of eight binary options, a numeric and a categorical one, and true times."""
    c = {name: rng.integers(0, 2, rows).astype(float) for name in "abcdefgh"}
    c["x"] = rng.choice([1.0, 2, 4, 8, 16], rows)
    c["codec"] = rng.choice(np.array(["lz4", "none", "zstd"], object), rows)
    return c, 40 + 30 * c["a"] + 60 * c["c"] * c["d"] + 4 * c["x"] + 25 * (c["codec"] == "zstd")


def alarms(rng: np.random.Generator, noise: Noise, rows: int, revisions: int = 2) -> bool:
    """Whether any change is reported among revisions that are all the same."""
    columns, truth = system(rng, rows)
    options = describe(columns)
    measured = [noise(rng, truth, columns) for _ in range(revisions)]
    alpha = ALPHA / (revisions - 1)
    steps = (Pairs(options, columns, *pair) for pair in pairwise(measured))
    return any(changes_between(step, alpha) for step in steps)


def verdicts(rng: np.random.Generator, noise: Noise, rows: int) -> tuple[bool, bool]:
    """Whether the planted change is the first row, and whether any interval misses the truth."""
    columns, truth = system(rng, rows)
    before = noise(rng, truth, columns)
    after = noise(rng, truth + CHANGE * columns["a"] * columns["b"], columns)
    found = changes_between(Pairs(describe(columns), columns, before, after))
    covered = [each.low <= (CHANGE if each.term == PLANTED else 0) <= each.high for each in found]
    return bool(found) and found[0].term == PLANTED, not all(covered)


def main(trials: int) -> None:
    rng = np.random.default_rng(0)
    rows = []
    for name, noise in NOISES.items():
        shares = []
        for size in SIZES:
            shares.append(np.mean([alarms(rng, noise, size) for _ in range(trials)]))
        histories = [alarms(rng, noise, ROWS_PER_REVISION, REVISIONS) for _ in range(trials // 2)]
        shares.append(np.mean(histories))
        for size in SIZES[1:]:
            shares.extend(np.mean([verdicts(rng, noise, size) for _ in range(trials // 2)], axis=0))
        rows.append([name, *(f"{share:.1%}" for share in shares)])
    header = [
        "Noise",
        *(f"False alarms, {size}" for size in SIZES),
        f"Along {REVISIONS} revisions, {ROWS_PER_REVISION}",
        *(f"{what}, {size}" for size in SIZES[1:] for what in ("Found", "Wrong")),
    ]
    print_table(header, rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400)
