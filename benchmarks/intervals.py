"""How often the 95% interval of `compare` holds the true difference, beside the plain percentile bootstrap.

python benchmarks/intervals.py [DATA] [--trials N]

Instances are drawn from SAT Competition 2023, for a random pair of solvers in each trial; the difference on all 400
is the truth. Repetitions are drawn from known distributions.
"""

import argparse
import csv
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from processes import print_table

from perfkb.analysis.intervals import paired, unpaired, unseen_step

RANDOM = np.random.default_rng(1)
CUTOFF, PENALTIES = 5000, {"par2": 10_000, "par10": 50_000, "solved": None}
NOISES = {
    "Normal": (lambda n: RANDOM.normal(1, 0.05, n), 1),
    "Log-normal, sigma 0.5": (lambda n: RANDOM.lognormal(0, 0.5, n), np.exp(0.125)),
    "Exponential": (lambda n: RANDOM.exponential(1, n), 1),
    "One run in ten 50% slower": (lambda n: RANDOM.normal(1, 0.02, n) + 0.5 * (RANDOM.random(n) < 0.1), 1.05),
}


def holds(truth: float, interval: tuple[float, ...], resampled: np.ndarray) -> list[bool]:
    return [low - 1e-9 <= truth <= high + 1e-9 for low, high, *_ in (interval, np.quantile(resampled, [0.025, 0.975]))]


def means(values: np.ndarray) -> np.ndarray:
    return RANDOM.choice(values, (1000, len(values))).mean(axis=1)


def over_groups(times: np.ndarray, penalty: int | None, groups: np.ndarray, count: int) -> list[bool]:
    """`times` is NaN where unsolved. Without a penalty, the criterion is `solved`."""
    pair = RANDOM.choice(times, 2, replace=False)
    a, b = penalty - np.nan_to_num(pair, nan=penalty) if penalty else 1.0 * ~np.isnan(pair)
    parts = [np.flatnonzero(groups == group) for group in RANDOM.choice(np.unique(groups), count)]
    drawn, numbers = np.concatenate(parts), np.repeat(np.arange(count), [len(part) for part in parts])
    step = unseen_step(np.maximum(a, b)[drawn].max(), *pair[:, drawn], CUTOFF) if penalty else 1
    return holds((a - b).mean(), paired((a - b)[drawn], numbers, step), means((a - b)[drawn]))


def over_repetitions(noise: Callable[[int], np.ndarray], mean: float, count: int) -> list[bool]:
    """One side is twice as slow, and so twice as noisy."""
    a, b = 2 * noise(count), noise(count)
    return holds(mean, unpaired(a, b), means(a) - means(b))


def tabulate(title: str, counts: tuple[int, ...], trials: int, cases: dict[str, Callable[[int], list[bool]]]) -> None:
    def cell(trial: Callable[[int], list[bool]], count: int) -> str:
        ours, plain = np.mean([trial(count) for _ in range(trials)], axis=0)
        return f"{ours:.1%} ({plain:.0%})"

    print_table([title, *map(str, counts)], [[name, *(cell(t, n) for n in counts)] for name, t in cases.items()])


def main(data: Path, trials: int) -> None:
    with (data / "sat/2023-main.csv").open() as runs, (data / "sat/2023-instances.csv").open() as instances:
        rows, family = list(csv.DictReader(runs)), {row["hash"]: row["family"] for row in csv.DictReader(instances)}
    times = np.array([[row[name] for row in rows] for name in rows[0] if name not in ("hash", "vresult")], float)
    times[times > CUTOFF] = np.nan
    families = np.unique([family[row["hash"]] for row in rows], return_inverse=True)[1]
    for title, groups, counts in (
        ("Instances", np.arange(len(rows)), (5, 10, 30, 100)),
        ("Families, with `cluster`", families, (5, 10, 30)),
    ):
        tabulate(title, counts, trials, {n: partial(over_groups, times, k, groups) for n, k in PENALTIES.items()})
    noises = {name: partial(over_repetitions, *noise) for name, noise in NOISES.items()}
    tabulate("Repetitions on one instance", (2, 3, 5, 10, 30), trials, noises)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--trials", type=int, default=500)
    arguments = parser.parse_args()
    main(arguments.data, arguments.trials)
