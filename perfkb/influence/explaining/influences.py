"""How far each option moves a model's prediction, and how far one changes another's effect."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from perfkb.influence.arrays import MAX_LOG, Column, Columns, row_count, significant, take_rows
from perfkb.influence.explaining.alternatives import (
    Choices,
    Value,
    Varied,
    allowed_in,
    choices_of,
    evenly_spread,
    joined,
    kind_of,
    names_in,
    with_settings,
)
from perfkb.influence.explaining.contexts import Background
from perfkb.influence.model.model import Model
from perfkb.influence.model.support import Pair
from perfkb.influence.model.terms import Term, mentioned

_CONTEXTS = 128
_NUMBERS = 5
"""A numeric option is tried at so many values."""


class Influence(NamedTuple):
    """`lowest` and `highest` are the values with the lowest and the highest mean prediction.

    An option that is not `free` can change in no configuration unless another does too.
    """

    option: str
    influence: float
    lowest: Value | None
    highest: Value | None
    free: bool


def influences_in(background: Background) -> list[Influence]:
    """Return the range of the prediction as each option alone changes, largest first.

    The range is averaged over the configurations. A one-hot group is one option, and no change
    leads into an avoided pair. The options that are nested under one follow its changes.
    """
    model, columns = background.model, background.columns
    total = model.total(columns, row_count(columns))
    found = []
    for label, choices in choices_of(model, columns).items():
        varied = Varied(columns, choices)
        predictions, allowed = varied.predictions(model, total), varied.allowed(background.avoided)
        found.append(_influence(label, list(choices), predictions, allowed))
    return sorted(found, key=lambda option: -option.influence)


def _influence(label: str, values: list[Value], predictions: Column, allowed: Column) -> Influence:
    """`predictions` and `allowed` are values by configurations."""
    defined = np.isfinite(predictions)
    free = bool(((allowed & defined).sum(axis=0) > 1).any())
    usable = allowed & defined if free else defined
    has_choice = usable.sum(axis=0) > 1
    table = np.ma.masked_array(predictions, ~usable)[:, has_choice]
    with np.errstate(over="ignore"):
        mean_range = (table.max(axis=0) - table.min(axis=0)).mean() if table.size else 0.0
        if not mean_range:
            return Influence(label, 0.0, lowest=None, highest=None, free=True)
        means = (table - table.mean(axis=0)).mean(axis=1)
    return Influence(
        label, significant(mean_range), values[means.argmin()], values[means.argmax()], free
    )


class Interaction(NamedTuple):
    """`strength` is a share of the prediction, or in its unit if that is not of one sign."""

    option: str
    other: str
    strength: float


def interactions_in(background: Background) -> list[Interaction]:
    """Return the pairs of options that interact, strongest first.

    In each context, the strength is the most that a change of both options departs from the sum of
    the two changes alone, or on the log scale from their product.
    """
    model, columns, avoided = background.model, background.columns, background.avoided
    rows = np.random.default_rng(0).permutation(row_count(columns))[:_CONTEXTS]
    contexts = take_rows(columns, rows)
    unit = np.nanmean(np.abs(model.evaluate(contexts, len(rows)))) if background.is_relative else 1
    choices = {label: _fewer(own, model) for label, own in joined(model, columns).choices.items()}
    found = []
    for (first, second), terms in _shared_terms(model, choices).items():
        part = replace(model, terms=terms)
        table = _table(part, contexts, avoided, choices[first], choices[second])
        # For two values of the first option, the range of their difference over the second.
        differences = table[:, None] - table[None, :]
        departures = (differences.max(axis=2) - differences.min(axis=2)).max(axis=(0, 1))
        mean = float(np.ma.filled(departures.mean(), 0))
        strength = np.expm1(min(mean, MAX_LOG)) if model.scale == "log" else mean / unit
        if strength := significant(strength, 9):
            found.append(Interaction(first, second, strength))
    return sorted(found, key=lambda interaction: -interaction.strength)


def _fewer(choices: Choices, model: Model) -> Choices:
    """Keep only a few values of a numeric option, from its lowest to its highest."""
    if kind_of(choices, model.options) != "numeric":
        return choices
    return {value: choices[value] for value in evenly_spread(list(choices), _NUMBERS)}


def _shared_terms(
    model: Model, choices: Mapping[str, Choices]
) -> dict[tuple[str, str], dict[Term, float]]:
    """Return, for each pair of options or groups, the terms that mention both."""
    order = {label: place for place, label in enumerate(choices)}
    label_of = {name: label for label, own in choices.items() for name in names_in(own)}
    shared: dict[tuple[str, str], dict[Term, float]] = defaultdict(dict)
    for term in model.ordered_terms:
        labels = {label_of[name] for name in mentioned(term) if name in label_of}
        for pair in combinations(sorted(labels, key=order.__getitem__), 2):
            shared[pair][term] = model.terms[term]
    return shared


def _table(
    model: Model, contexts: Columns, avoided: list[Pair], first: Choices, second: Choices
) -> Column:
    """Return the sum of the terms, by the first option's values, the second's and contexts.

    Configurations that are not allowed are masked.
    """
    settings = list(product(first.values(), second.values()))
    changed = [with_settings(contexts, one | other) for one, other in settings]
    allowed = [
        allowed_in(one, columns, avoided) & allowed_in(other, columns, avoided)
        for (one, other), columns in zip(settings, changed, strict=True)
    ]
    stacked = {name: np.concatenate([own[name] for own in changed]) for name in model.used_options}
    totals = model.total(stacked, len(changed) * row_count(contexts))
    masked = np.ma.masked_array(totals, ~np.concatenate(allowed) | ~np.isfinite(totals))
    return masked.reshape(len(first), len(second), -1)
