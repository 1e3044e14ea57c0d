"""How often the 95% interval of `compare` holds the truth, beside the percentile bootstrap.

python benchmarks/intervals.py [DATA] [--trials N]

Instances are drawn from SAT Competition 2023, for a random pair of solvers in each trial; the
difference on all 400 is the truth. Repetitions are drawn from a population of runs, made up or
measured. The truth is its median or mean, or what its best or worst of so many runs is on average.
"""

import argparse
import csv
import json
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
from processes import print_table

from perfkb.analysis import intervals
from perfkb.analysis.resolution import tick

RANDOM = np.random.default_rng(1)
CUTOFF = 5000
PENALTIES = {"par2": 10_000, "par10": 50_000, "solved": None}
POPULATION = 20_000
TICK = 0.01
RULES = {"median": np.median, "mean": np.mean, "best": np.max, "worst": np.min}
REPETITIONS = (2, 3, 5, 10, 30)
Populations = list[tuple[np.ndarray, np.ndarray]]
"""Pairs of all the runs that two algorithms may have. Times are negative, so higher is better."""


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
        step = np.maximum(step, tick(np.append(first, second), first - second))
    else:
        a, b = np.isfinite(pair).astype(float)
        step = 1
    (interval,) = intervals.paired((a - b)[None, drawn], numbers, step)
    return holds((a - b).mean(), interval, means((a - b)[drawn]))


def made_up_runs() -> dict[str, Populations]:
    """One side is twice the other, and so twice as noisy, except where the name says otherwise."""

    def disturbed(share: float, factor: float) -> np.ndarray:
        is_struck = RANDOM.random(POPULATION) < share
        return RANDOM.normal(1, 0.02, POPULATION) * np.where(is_struck, factor, 1)

    runs = {
        "Normal": -RANDOM.normal(1, 0.05, POPULATION),
        "Log-normal, sigma 0.5": -RANDOM.lognormal(0, 0.5, POPULATION),
        "Exponential": -RANDOM.exponential(1, POPULATION),
        "One run in ten 50% slower": -disturbed(0.1, 1.5),
        "One in twenty 3 times as slow": -disturbed(0.05, 3),
        "Throughput, halved in one of ten": disturbed(0.1, 0.5),
    }
    cases = {name: [(2 * values, values)] for name, values in runs.items()}
    cases["One in ten 50% slower, equal sides"] = [(runs["One run in ten 50% slower"],) * 2]
    # A run starts anywhere between two ticks of the clock, and reads the number that pass.
    readings = -TICK * np.floor(RANDOM.uniform(1, 3, (100, 2, 1)) + RANDOM.random((100, 2, 201)))
    return cases | {"One to three clock ticks": [tuple(pair) for pair in readings]}


def measured_runs(data: Path) -> dict[str, Populations]:
    volumes = defaultdict(lambda: defaultdict(list))
    with (data / "optimisers/swarm.csv").open() as file:
        for row in csv.DictReader(file):
            volumes[row["instance"]][row["algorithm"]].append(float(row["HV"]))
    times = defaultdict(dict)
    for version in ("3.10", "3.11"):
        document = json.loads((data / f"tools/pyperf-{version}.json").read_text())
        for benchmark in document["benchmarks"]:
            values = [-value for run in benchmark["runs"] for value in run.get("values", ())]
            times[benchmark["metadata"]["name"]][version] = values
    return {
        name: [
            (np.array(a), np.array(b))
            for algorithms in instances.values()
            for a, b in combinations(algorithms.values(), 2)
        ]
        for name, instances in {"swarm.csv": volumes, "pyperf, 3.10 and 3.11": times}.items()
    }


def expected(population: np.ndarray, rule: str, count: int) -> float:
    if rule in ("median", "mean"):
        return RULES[rule](population)
    best_last = np.sort(population)
    chances = np.diff(np.linspace(0, 1, len(population) + 1) ** count)
    return chances @ (best_last if rule == "best" else best_last[::-1])


def over_repetitions(populations: Populations, rule: str, count: int) -> list[bool]:
    pair = populations[RANDOM.integers(len(populations))]
    samples = [RANDOM.choice(population, count) for population in pair]
    a, b = (intervals.Runs(runs, np.ones(count), RULES[rule](runs)) for runs in samples)
    timed = pair[0].max() < 0
    interval = intervals.over_repetitions(a, b, rule, timed, lower_is_better=timed)
    first, second = (RULES[rule](RANDOM.choice(runs, (1000, count)), axis=1) for runs in samples)
    truth = expected(pair[0], rule, count) - expected(pair[1], rule, count)
    return holds(truth, interval, first - second)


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
    populations = made_up_runs() | measured_runs(data)
    for rule in RULES:
        cases = {name: partial(over_repetitions, runs, rule) for name, runs in populations.items()}
        tabulate(f"Repetitions, by their {rule}", REPETITIONS, trials, cases)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--trials", type=int, default=2000)
    arguments = parser.parse_args()
    main(arguments.data, arguments.trials)
