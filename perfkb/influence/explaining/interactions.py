"""Which pairs of options interact: how far one changes the effect of the other."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from perfkb.influence.explaining.alternatives import (
    Choices,
    Settings,
    allowed_in,
    kind_of,
    names_in,
    row_count,
    with_settings,
)
from perfkb.influence.explaining.contexts import Background
from perfkb.influence.explaining.ties import joined
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column
from perfkb.influence.model.support import Pair
from perfkb.influence.model.terms import Term, mentioned

_CONTEXTS = 128
_NUMBERS = 5
"""A numeric option is tried at so many values."""
_MAX_LOG = 700


class Interaction(NamedTuple):
    """`strength` is a share of the prediction, or in its unit if that is not of one sign."""

    option: str
    other: str
    strength: float


def interactions_in(background: Background) -> list[Interaction]:
    """Strongest first.

    In each context, the strength is the most that a change of both options departs from the sum of
    the two changes alone, or on the log scale from their product.
    """
    model, columns, avoided = background.model, background.columns, background.avoided
    rows = np.random.default_rng(0).permutation(row_count(columns))[:_CONTEXTS]
    contexts = {name: column[rows] for name, column in columns.items()}
    unit = np.nanmean(np.abs(model.evaluate(contexts, len(rows)))) if background.is_relative else 1
    choices = {label: _fewer(own, model) for label, own in joined(model, columns).choices.items()}
    found = []
    for (first, second), terms in _shared_terms(model, choices).items():
        table = _table(
            replace(model, terms=terms), contexts, avoided, choices[first], choices[second]
        )
        # For two values of the first option, the range of their difference over the second.
        differences = table[:, None] - table[None, :]
        departures = (differences.max(axis=2) - differences.min(axis=2)).max(axis=(0, 1))
        mean = float(np.ma.filled(departures.mean(), 0))
        strength = np.expm1(min(mean, _MAX_LOG)) if model.scale == "log" else mean / unit
        if strength := float(f"{strength:.9g}"):
            found.append(Interaction(first, second, strength))
    return sorted(found, key=lambda interaction: -interaction.strength)


def _fewer(choices: Choices, model: Model) -> Choices:
    """Of a numeric option, a few values from its lowest to its highest."""
    if kind_of(choices, model.options) != "numeric":
        return choices
    values = list(choices)
    places = np.unique(np.linspace(0, len(values) - 1, _NUMBERS).round().astype(int))
    return {values[place]: choices[values[place]] for place in places}


def _shared_terms(
    model: Model, choices: Mapping[str, Choices]
) -> dict[tuple[str, str], dict[Term, float]]:
    """For each pair of options or groups, the terms that mention both."""
    order = {label: place for place, label in enumerate(choices)}
    label_of = {name: label for label, each in choices.items() for name in names_in(each)}
    shared: dict[tuple[str, str], dict[Term, float]] = defaultdict(dict)
    for term in model.ordered_terms:
        labels = {label_of[name] for name in mentioned(term) if name in label_of}
        for pair in combinations(sorted(labels, key=order.__getitem__), 2):
            shared[pair][term] = model.terms[term]
    return shared


def _table(
    model: Model,
    contexts: Mapping[str, Column],
    avoided: list[Pair],
    first: Choices,
    second: Choices,
) -> Column:
    """The sum of the terms, by the first option's values, the second's and contexts.

    Configurations that are not allowed are masked.
    """
    settings: list[tuple[Settings, Settings]] = list(product(first.values(), second.values()))
    changed = [with_settings(contexts, one | other) for one, other in settings]
    allowed = [
        allowed_in(one, columns, avoided) & allowed_in(other, columns, avoided)
        for (one, other), columns in zip(settings, changed, strict=True)
    ]
    stacked = {
        name: np.concatenate([each[name] for each in changed]) for name in model.used_options
    }
    totals = model.total(stacked, len(changed) * row_count(contexts))
    masked = np.ma.masked_array(totals, ~np.concatenate(allowed) | ~np.isfinite(totals))
    return masked.reshape(len(first), len(second), -1)
