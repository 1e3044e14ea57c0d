"""How a ranking changes when its observations are resampled."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array, resamples, size_of
from perfkb.expressions.rounding import TIE

RESAMPLES = 1000
_TAIL = RESAMPLES // 40
_MERGES: dict[str, Callable[..., Array]] = {"mean": np.mean, "best": np.max, "worst": np.min}


class Stability(NamedTuple):
    """Per algorithm: the middle 95% of its ranks, and its share of first places. Those that tie share one."""

    low: Array
    high: Array
    first: Array


def over_instances(q: Array, groups: Array) -> Stability:
    """`q` is algorithms by instances. Whole groups of instances, numbered from 0, are resampled."""
    count = int(groups.max()) + 1
    totals, sizes = np.array([np.bincount(groups, row, count) for row in q]), np.bincount(groups)
    drawn = resamples(count, RESAMPLES, np.random.default_rng(0), 1 << 22)
    return _of(np.concatenate([block @ totals.T / (block @ sizes)[:, None] for block in drawn]), q)


def over_repetitions(samples: Sequence[tuple[Array, Array]], rule: str) -> Stability:
    """Each algorithm's quantifications, given with their classes, are resampled on their own and merged by the rule."""
    random, merged = np.random.default_rng(0), []
    for q, classes in samples:
        drawn = random.choice(np.argsort(q, kind="stable"), (RESAMPLES, len(q)))
        if rule == "median":
            merged.append(_weighted_medians(q[drawn], classes[drawn]))
        else:
            merged.append(_MERGES[rule](q[drawn], axis=1))
    return _of(np.stack(merged, axis=1), [q for q, _ in samples])


def _weighted_medians(q: Array, classes: Array) -> Array:
    """For each row, the median within each class, with the classes weighted by their share."""
    merged = np.zeros(len(q))
    for number in np.unique(classes):
        inside = classes == number
        rows = inside.any(axis=1)
        merged[rows] += inside[rows].mean(axis=1) * np.nanmedian(
            np.where(inside, q, np.nan)[rows], axis=1
        )
    return merged


def _of(means: Array, observed: Array | Sequence[Array]) -> Stability:
    rounding = TIE * np.array([size_of(each) for each in observed])
    ranks, first = np.empty(means.shape, np.int32), np.zeros(means.shape[1])
    for at, mean in enumerate(means):
        order = np.argsort(-mean)
        apart = -np.diff(mean[order], prepend=np.inf) > rounding[order]
        ranks[at, order] = np.maximum.accumulate(apart * np.arange(1, len(mean) + 1))
        first += (ranks[at] == 1) / np.count_nonzero(ranks[at] == 1)
    ranks.sort(axis=0)
    return Stability(ranks[_TAIL], ranks[-_TAIL - 1], first / RESAMPLES)
