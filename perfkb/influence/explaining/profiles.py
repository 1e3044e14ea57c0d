"""What pictures of a model are drawn from: each option's effect by value, and each term's span."""

from typing import NamedTuple

import numpy as np

from perfkb.influence.arrays import column_of
from perfkb.influence.explaining.alternatives import Value, joined
from perfkb.influence.explaining.contexts import Background, Contexts
from perfkb.influence.model.model import Model
from perfkb.influence.model.terms import Evaluator, Term, factors, mentioned
from perfkb.names import OFF

SPREAD = 0.8
"""The share of the contexts between a point's `low` and `high`."""
_MAX_COMBINATIONS = 100_000


class Point(NamedTuple):
    """The effect of a value beside the option's first: its mean, and its spread over contexts."""

    value: Value
    mean: float
    low: float
    high: float


class Profile(NamedTuple):
    option: str
    is_number: bool
    points: list[Point]

    @property
    def extent(self) -> float:
        return max(point.high for point in self.points) - min(point.low for point in self.points)


def profiles_of(background: Background) -> list[Profile]:
    """Profile the options that have any effect, largest first. Ratios are logarithms."""
    profiles = []
    for option, choices in joined(background.model, background.columns).choices.items():
        choices = {value: choices[value] for value in sorted(choices, key=lambda key: key != OFF)}
        contexts = Contexts(background, choices)
        points = []
        for value, effects in zip(choices, contexts.table - contexts.table[0], strict=True):
            known = effects[np.isfinite(effects)]
            if known.size:
                low, high = np.quantile(known, [(1 - SPREAD) / 2, (1 + SPREAD) / 2]).tolist()
                mean = float(known.mean())
                points.append(Point(value, mean, min(low, mean), max(high, mean)))
        if len(points) > 1 and contexts.names & set(background.model.used_options):
            profiles.append(Profile(option, contexts.kind == "numeric", points))
    return sorted(profiles, key=lambda profile: -profile.extent)


def span_of(model: Model, term: Term) -> float | None:
    """Return the range of the term over the values that the model knows. None if it knows none."""
    ends = np.ones(1)
    by_options: dict[tuple[str, ...], list[Term]] = {}
    for factor in factors(term):
        by_options.setdefault(tuple(sorted(mentioned(factor))), []).append(factor)
    for names, own in by_options.items():
        known = [model.measured.get(name) or model.options.by_name[name].settings for name in names]
        sizes = list(map(len, known))
        if not 0 < np.prod(sizes, dtype=float) <= _MAX_COMBINATIONS:
            return None
        places = np.indices(sizes).reshape(len(sizes), -1)
        columns = {
            name: column_of(values, model.options.is_categorical(name))[at]
            for name, values, at in zip(names, known, places, strict=True)
        }
        values = Evaluator(columns, places.shape[1]).product(own)
        values = values[np.isfinite(values)]
        if not values.size:
            return None
        products = np.outer(ends, [values.min(), values.max()])
        ends = np.array([products.min(), products.max()])
    return float(np.ptp(ends) or abs(ends[0]))
