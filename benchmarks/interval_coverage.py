"""How often the intervals of learned coefficients hold the planted ones.

python benchmarks/interval_coverage.py [SAMPLES]

A term that was not planted has the coefficient 0, even where it stands in for one that was. For
`accurate`, a tenth of the sum is planted on the log scale, and `x` is binary, so that the learner
spells the same terms.
"""

import math
import sys

import numpy as np
from processes import print_table

from perfkb.influence.learners.methods import learn
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.options import describe
from perfkb.influence.model.terms import spell

PLANTED = {"1": 50, "a": 20, "b": 15, "c": 5, "f": 1.5, "x": 2, "a*b": -10, "a*x": 1.5, "c*d*e": 8}
CASES = [
    ("compact", 40, 0.02),
    ("compact", 100, 0.02),
    ("compact", 400, 0.02),
    ("compact", 100, 0.08),
    ("stepwise", 100, 0.02),
    ("accurate", 100, 0.02),
]
"""The method, the number of rows, and the relative noise."""
FIRST_SEED = 100


def trial(method: str, rows: int, noise: float, seed: int) -> tuple[list[bool], int]:
    """Whether each interval covers, and how many exclude zero."""
    random = np.random.default_rng(seed)
    columns = {name: random.integers(0, 2, rows) * 1.0 for name in "abcdefghij"}
    columns |= {"x": random.integers(1, 9, rows) * 1.0, "y": 2.0 ** random.integers(0, 5, rows)}
    if method == "accurate":
        columns["x"] %= 2
        unit, scale = 0.1, "log"
        truth = np.exp(unit * planted_sum(columns))
    else:
        unit, scale = 1, "linear"
        truth = planted_sum(columns)
    measured = truth * (1 + noise * random.normal(size=rows))
    model = learn(Sample(describe(columns), columns, measured), method, scale=scale)
    covers = [
        low <= unit * PLANTED.get(spell(term, model.options), 0) <= high
        for term, (low, high) in model.intervals.items()
    ]
    return covers, sum(low * high > 0 for low, high in model.intervals.values())


def planted_sum(columns: dict[str, np.ndarray]) -> np.ndarray:
    total = 0
    for term, coefficient in PLANTED.items():
        total = total + coefficient * math.prod(columns.get(name, 1) for name in term.split("*"))
    return total


def main(samples: int) -> None:
    table: list[list[object]] = []
    for method, rows, noise in CASES:
        trials = [trial(method, rows, noise, FIRST_SEED + seed) for seed in range(samples)]
        covers, found = zip(*trials, strict=True)
        each = np.concatenate(covers).mean()
        every = np.mean([all(one) for one in covers])
        figures = [f"{each:.1%}", f"{every:.0%}", f"{np.mean(found):.1f}"]
        table.append([f"`{method}`", rows, f"{noise:.0%}", *figures])
    titles = ["Intervals that cover", "Models where all do", "Intervals without 0"]
    print_table(["Method", "Rows", "Noise", *titles], table)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30)
