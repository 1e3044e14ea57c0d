"""Speedup and parallel efficiency: the runs at each number of workers, over those at the fewest."""

import math
from typing import NamedTuple

import numpy as np

from perfkb.expressions.student import critical_value
from perfkb.influence.arrays import ALPHA, MEDIAN_VARIANCE, Column
from perfkb.influence.growth.runs import Runs

_RULES = {"median": np.median, "mean": np.mean, "best": np.min, "worst": np.max}
"""The criteria's rules for repetitions, on values of which a lower one is better."""


class Speedup(NamedTuple):
    """`score` is a geometric mean over the instances. `low` and `high` are the speedup's interval.

    The figures are None where an instance is unsolved or missing: the rest would flatter.
    """

    workers: float
    score: float | None = None
    speedup: float | None = None
    efficiency: float | None = None
    low: float | None = None
    high: float | None = None


class _Mean(NamedTuple):
    """A mean log cost, and the variance that repetitions show it to have."""

    log: float
    variance: float
    freedom: int


def speedups(runs: Runs, rule: str, *, is_rate: bool, weak: bool, paired: bool) -> list[Speedup]:
    """Compare each size with the smallest that is solved. If `paired`, all need the same instances.

    In `weak` scaling the work grows with the workers, so an unchanged time is a full speedup. A
    rate counts that work already.
    """
    sign = -1 if is_rate else 1
    costs = np.where(runs.is_bound | np.isnan(runs.values), np.inf, sign * runs.values)
    needed = len(np.unique(runs.instances)) if paired else 0
    means = {}
    for workers in np.unique(runs.sizes).tolist():
        own = runs.sizes[:, 0] == workers
        means[workers] = _mean(costs[own], runs.instances[own], rule, needed)

    fewest, base = next(((workers, mean) for workers, mean in means.items() if mean), (0, None))
    rows = []
    for workers, mean in means.items():
        if not (base and mean):
            rows.append(Speedup(workers))
            continue
        ideal = workers / fewest
        speedup = math.exp(sign * (base.log - mean.log)) * (ideal if weak and not is_rate else 1)
        row = Speedup(workers, math.exp(mean.log), speedup, speedup / ideal)
        if base.freedom and mean.freedom:
            margin = 0 if mean is base else _margin(base, mean)
            row = row._replace(low=speedup / math.exp(margin), high=speedup * math.exp(margin))
        rows.append(row)
    return rows


def _mean(costs: Column, instances: Column, rule: str, needed: int) -> _Mean | None:
    order = np.argsort(instances, kind="stable")
    repeated = np.split(costs[order], np.flatnonzero(np.diff(instances[order])) + 1)
    typical = np.array([_RULES[rule](own) for own in repeated])  # type: ignore[operator]
    if len(repeated) < needed or np.isinf(typical).any():
        return None
    log = float(np.log(np.abs(typical)).mean())
    # The best or worst run has no such interval, and a failure hides how far the runs scatter.
    if rule not in ("median", "mean") or min(map(len, repeated)) < 2 or np.isinf(costs).any():
        return _Mean(log, 0, 0)
    variance = sum(np.log(np.abs(own)).var(ddof=1) / len(own) for own in repeated)
    variance *= (MEDIAN_VARIANCE if rule == "median" else 1) / len(repeated) ** 2
    return _Mean(log, float(variance), len(costs) - len(repeated))


def _margin(first: _Mean, second: _Mean) -> float:
    """Return half of Welch's interval for the difference."""
    variance = first.variance + second.variance
    if not variance:
        return 0
    freedom = variance**2 / sum(mean.variance**2 / mean.freedom for mean in (first, second))
    return critical_value(freedom, ALPHA) * math.sqrt(variance)
