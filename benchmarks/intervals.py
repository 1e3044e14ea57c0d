"""How often the 95% interval of `compare` holds the truth, beside the percentile bootstrap.

python benchmarks/intervals.py [DATA] [--trials N]

Instances are drawn from SAT Competition 2023, for a random pair of solvers in each trial; the
difference on all 400 is the truth. Repetitions are drawn from known distributions.
"""

import argparse
import csv
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from processes import print_table

from perfkb.analysis import intervals

RANDOM = np.random.default_rng(1)
CUTOFF = 5000
PENALTIES = {"par2": 10_000, "par10": 50_000, "solved": None}
NOISES = {
    "Normal": (lambda n: RANDOM.normal(1, 0.05, n), 1),
    "Log-normal, sigma 0.5": (lambda n: RANDOM.lognormal(0, 0.5, n), np.exp(0.125)),
    "Exponential": (lambda n: RANDOM.exponential(1, n), 1),
    "One run in ten 50% slower": (
        lambda n: RANDOM.normal(1, 0.02, n) + 0.5 * (RANDOM.random(n) < 0.1),
        1.05,
    ),
    "One in twenty 3 times as slow": (
        lambda n: RANDOM.normal(1, 0.02, n) + 2 * (RANDOM.random(n) < 0.05),
        1.1,
    ),
}
"""Each draws so many times, and comes with their true mean."""
OUTLIERS = NOISES["One run in ten 50% slower"]
TICK = 0.01


def holds(truth: float, interval: tuple[float, ...], resampled: np.ndarray) -> list[bool]:
    """Whether perfkb's interval holds the truth, and whether the percentiles do."""
    percentiles = np.quantile(resampled, [0.025, 0.975])
    return [low - 1e-9 <= truth <= high + 1e-9 for low, high, *_ in (interval, percentiles)]


def means(values: np.ndarray) -> np.ndarray:
    return RANDOM.choice(values, (1000, len(values))).mean(axis=1)


def over_clusters(
    times: np.ndarray, penalty: int | None, clusters: np.ndarray, count: int
) -> list[bool]:
    """`times` is NaN where unsolved. Without a penalty, the criterion is `solved`."""
    pair = RANDOM.choice(times, 2, replace=False)
    parts = [np.flatnonzero(clusters == each) for each in RANDOM.choice(np.unique(clusters), count)]
    drawn = np.concatenate(parts)
    numbers = np.repeat(np.arange(count), [len(part) for part in parts])
    if penalty:
        a, b = penalty - np.nan_to_num(pair, nan=penalty)
        step = intervals.unseen_step(np.maximum(a, b)[drawn].max(), *pair[:, drawn], CUTOFF)
        first, second = a[drawn] - penalty, b[drawn] - penalty
        interval = intervals.over_instances(first, second, numbers, step, timed=True)
    else:
        a, b = np.isfinite(pair).astype(float)
        interval = intervals.paired((a - b)[drawn], numbers, step=1)
    return holds((a - b).mean(), interval, means((a - b)[drawn]))


def between(a: np.ndarray, b: np.ndarray, truth: float, timed: bool = True) -> list[bool]:
    """Of two samples of times, or else of throughputs."""
    interval = intervals.over_repetitions(a, b, timed, lower_is_better=timed)
    return holds(truth, interval, means(a) - means(b))


def over_repetitions(
    noise: Callable[[int], np.ndarray], mean: float, count: int, factor: float = 2
) -> list[bool]:
    """One side is slower by the factor, and so that much noisier."""
    return between(factor * noise(count), noise(count), (factor - 1) * mean)


def over_throughputs(count: int) -> list[bool]:
    a, b = RANDOM.normal(1, 0.02, (2, count)) * np.where(RANDOM.random((2, count)) < 0.1, 0.5, 1)
    return between(2 * a, b, 0.95, timed=False)


def over_ticks(count: int) -> list[bool]:
    """A run starts anywhere between two ticks of the clock, and reads the number that pass."""
    ticks = RANDOM.uniform(1, 3, 2)
    a, b = TICK * np.floor(ticks[:, None] + RANDOM.random((2, count)))
    return between(a, b, TICK * (ticks[0] - ticks[1]))


def tabulate(
    title: str, counts: tuple[int, ...], trials: int, cases: dict[str, Callable[[int], list[bool]]]
) -> None:
    def cell(trial: Callable[[int], list[bool]], count: int) -> str:
        ours, plain = np.mean([trial(count) for _ in range(trials)], axis=0)
        return f"{ours:.1%} ({plain:.0%})"

    rows = [[name, *(cell(trial, count) for count in counts)] for name, trial in cases.items()]
    print_table([title, *map(str, counts)], rows)


def main(data: Path, trials: int) -> None:
    with (data / "sat/2023-main.csv").open() as file:
        rows = list(csv.DictReader(file))
    with (data / "sat/2023-instances.csv").open() as file:
        family = {row["hash"]: row["family"] for row in csv.DictReader(file)}
    solvers = [name for name in rows[0] if name not in ("hash", "vresult")]
    times = np.array([[row[name] for row in rows] for name in solvers], float)
    times[times > CUTOFF] = np.nan
    families = np.unique([family[row["hash"]] for row in rows], return_inverse=True)[1]
    for title, clusters, counts in (
        ("Instances", np.arange(len(rows)), (5, 10, 30, 100)),
        ("Families, with `cluster`", families, (5, 10, 30)),
    ):
        criteria = {
            name: partial(over_clusters, times, penalty, clusters)
            for name, penalty in PENALTIES.items()
        }
        tabulate(title, counts, trials, criteria)
    noises = {name: partial(over_repetitions, *noise) for name, noise in NOISES.items()}
    noises["One in ten 50% slower, equal sides"] = partial(over_repetitions, *OUTLIERS, factor=1)
    noises["Throughput, halved in one of ten"] = over_throughputs
    noises["One to three clock ticks"] = over_ticks
    tabulate("Repetitions on one instance", (2, 3, 5, 10, 30), trials, noises)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--trials", type=int, default=2000)
    arguments = parser.parse_args()
    main(arguments.data, arguments.trials)
