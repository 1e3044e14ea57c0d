"""How often the tests on ranks find a difference between equal algorithms, at the 5% level."""

import numpy as np
from scipy.stats import rankdata

from perfkb.analysis import rank_tests

TRIALS = 2000
ALGORITHMS = 6


def draw(random: np.random.Generator, kind: str, size: int) -> np.ndarray:
    values = random.lognormal(size=(size, ALGORITHMS))
    if kind == "whole numbers":
        return values.round()
    return np.where(values > 1.5, 1e9, values) if kind == "a third fail" else values


def main() -> None:
    random = np.random.default_rng(0)
    print("| Values | Observations | Mann-Whitney | Wilcoxon | Friedman | Any `p` of `ranks` |")
    print("|---|---:|---:|---:|---:|---:|")
    for kind in ("continuous", "whole numbers", "a third fail"):
        for size in (5, 12, 30):
            critical, alarms = rank_tests.critical_difference(ALGORITHMS, size), np.zeros(4)
            for _ in range(TRIALS):
                values = draw(random, kind, size)
                ranks = rankdata(values, axis=1)
                means, (first, second, *_) = ranks.mean(axis=0), values.T
                alarms += [
                    rank_tests.mann_whitney(first, second).p < rank_tests.LEVEL,
                    rank_tests.signed_ranks((first - second)[None])[0].p < rank_tests.LEVEL,
                    rank_tests.friedman(means, size, (ranks**2).sum())[1] < rank_tests.LEVEL,
                    np.ptp(means) >= critical,
                ]
            print(f"| {kind} | {size} |", " | ".join(f"{n / TRIALS:.1%}" for n in alarms), "|")


if __name__ == "__main__":
    main()
