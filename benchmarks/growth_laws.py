"""The error of `scaling` at 16 times the largest size, and how often its interval holds the truth.

python benchmarks/growth_laws.py [LAWS]

Each law is c0 + c * n^a * log(n)^b, measured at the seven sizes from 64 to 4,096.
"""

import sys
from typing import NamedTuple

import numpy as np
from processes import print_table

from perfkb.influence.growth.extrapolation import growth_of
from perfkb.influence.growth.levels import levels_of

SIZES = 2.0 ** np.arange(6, 13)
FAR = 16 * SIZES[-1]
USUAL = [(0, 1), (0.5, 0), (1, 0), (1, 1), (1.5, 0), (2, 0), (2, 1), (3, 0)]
ODD = [(0.3, 0), (0.75, 0), (1, 2), (1.2, 1), (4 / 3, 0), (1.585, 0), (2.5, 0), (2.81, 0)]


class Case(NamedTuple):
    """With `timeouts`, the cutoff is the true time at the last size but one."""

    exponents: list[tuple[float, int]]
    noise: float
    repetitions: int = 5
    outliers: float = 0
    timeouts: bool = False


CASES = {
    "usual exponents, 2% noise": Case(USUAL, 0.02),
    "usual exponents, 10% noise": Case(USUAL, 0.1),
    "one run per size, 2% noise": Case(USUAL, 0.02, repetitions=1),
    "5% slow outliers, 2% noise": Case(USUAL, 0.02, outliers=0.05),
    "timeouts, 2% noise": Case(USUAL, 0.02, timeouts=True),
    "odd exponents, 2% noise": Case(ODD, 0.02),
    "odd exponents, 10% noise": Case(ODD, 0.1),
}


def trial(case: Case, number: int) -> tuple[float, bool, float]:
    """The relative error, whether the interval covers, and its high over its low end."""
    random = np.random.default_rng([number, 7])
    power, logs = case.exponents[number % len(case.exponents)]
    sizes = np.append(SIZES, FAR)
    shape = sizes**power * np.log(sizes) ** logs
    *truth, far = shape + shape[0] * random.uniform(0, 2)
    runs = np.repeat(truth, case.repetitions)
    runs *= np.exp(case.noise * random.normal(size=len(runs)))
    runs *= np.where(random.random(len(runs)) < case.outliers, random.uniform(1.3, 4), 1)
    cutoff = truth[-2] if case.timeouts else np.inf
    sizes = np.repeat(SIZES, case.repetitions)[:, None]
    levels = levels_of(sizes, np.minimum(runs, cutoff), runs > cutoff)
    prediction, low, high = growth_of(levels, np.array([FAR])).estimate
    return abs(prediction / far - 1), low <= far <= high, high / low


def main(count: int) -> None:
    rows = []
    for name, case in CASES.items():
        errors, covers, widths = np.transpose([trial(case, number) for number in range(count)])
        shares = [f"{errors.mean():.1%}", f"{np.median(errors):.1%}", f"{covers.mean():.0%}"]
        rows.append([name, *shares, f"{np.median(widths):.2f}"])
    print_table(
        ["Laws", "Mean error", "Median error", "Intervals that cover", "High over low"], rows
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 120)
