"""How often `changes` reports what is not there, and how often it finds what is, by simulation.

python benchmarks/false_alarms.py [TRIALS]
"""

import sys
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import sympy
from processes import print_table

from perfkb.influence.explaining.differences import ALPHA, changes_between
from perfkb.influence.model.options import Column, describe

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
PLANTED, CHANGE = sympy.Symbol("a") * sympy.Symbol("b"), 20


def system(rng: np.random.Generator, rows: int) -> tuple[Columns, Column]:
    """Random configurations of eight binary options, a numeric and a categorical one, with their true times."""
    c = {name: rng.integers(0, 2, rows).astype(float) for name in "abcdefgh"}
    c["x"] = rng.choice([1.0, 2, 4, 8, 16], rows)
    c["codec"] = rng.choice(np.array(["lz4", "none", "zstd"], object), rows)
    return c, 40 + 30 * c["a"] + 60 * c["c"] * c["d"] + 4 * c["x"] + 25 * (c["codec"] == "zstd")


def alarms(rng: np.random.Generator, noise: Noise, rows: int, revisions: int = 2) -> bool:
    """Whether any change is reported among revisions that are all the same."""
    columns, truth = system(rng, rows)
    options, measured = describe(columns), [noise(rng, truth, columns) for _ in range(revisions)]
    return any(
        changes_between(options, columns, *pair, ALPHA / (revisions - 1))
        for pair in pairwise(measured)
    )


def verdicts(rng: np.random.Generator, noise: Noise, rows: int) -> tuple[bool, bool]:
    """Whether the planted change is the first row, and whether any reported interval misses the truth."""
    columns, truth = system(rng, rows)
    after = truth + CHANGE * columns["a"] * columns["b"]
    found = changes_between(
        describe(columns), columns, noise(rng, truth, columns), noise(rng, after, columns)
    )
    wrong = any(not each.low <= CHANGE * (each.term == PLANTED) <= each.high for each in found)
    return bool(found) and found[0].term == PLANTED, wrong


def main(trials: int) -> None:
    rng = np.random.default_rng(0)

    def shares(trial: Callable[..., object], *arguments: object, count: int = trials) -> list[str]:
        means = np.mean([trial(rng, *arguments) for _ in range(count)], axis=0)
        return [f"{share:.1%}" for share in np.atleast_1d(means)]

    rows: list[list[object]] = []
    for name, noise in NOISES.items():
        rows.append([name, *(shares(alarms, noise, size)[0] for size in SIZES)])
        rows[-1] += shares(alarms, noise, 64, REVISIONS, count=trials // 2)
        rows[-1] += [
            each for size in SIZES[1:] for each in shares(verdicts, noise, size, count=trials // 2)
        ]
    header = [
        "Noise",
        *(f"False alarms, {size}" for size in SIZES),
        f"Along {REVISIONS} revisions, 64",
    ]
    print_table(
        header + [f"{what}, {size}" for size in SIZES[1:] for what in ("Found", "Wrong")], rows
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400)
