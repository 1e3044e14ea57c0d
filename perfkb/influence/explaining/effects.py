"""How much each option moves a model's prediction."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from perfkb.influence.explaining.alternatives import (
    Value,
    Varied,
    choices_of,
    row_count,
)
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column
from perfkb.influence.model.support import Pair


class Effect(NamedTuple):
    """`lowest` and `highest` are the values with the lowest and the highest mean prediction.

    An option that is not `free` can change in no configuration unless another does too.
    """

    option: str
    influence: float
    lowest: Value | None
    highest: Value | None
    free: bool


def effects(model: Model, columns: Mapping[str, Column], avoided: list[Pair]) -> list[Effect]:
    """For each option, the range of the prediction as it alone changes; largest first.

    The range is averaged over the columns' configurations. A one-hot group is one option, and no
    change leads into an `avoided` pair. The options that are nested under one follow its changes.
    """
    total = model.total(columns, row_count(columns))
    found = []
    for label, choices in choices_of(model, columns).items():
        varied = Varied(columns, choices)
        predictions, allowed = varied.predictions(model, total), varied.allowed(avoided)
        found.append(_effect(label, list(choices), predictions, allowed))
    return sorted(found, key=lambda effect: -effect.influence)


def _effect(label: str, values: list[Value], predictions: Column, allowed: Column) -> Effect:
    """`predictions` and `allowed` are values by configurations."""
    defined = np.isfinite(predictions)
    free = bool(((allowed & defined).sum(axis=0) > 1).any())
    usable = allowed & defined if free else defined
    has_choice = usable.sum(axis=0) > 1
    table = np.ma.masked_array(predictions, ~usable)[:, has_choice]
    with np.errstate(over="ignore"):
        mean_range = (table.max(axis=0) - table.min(axis=0)).mean() if table.size else 0.0
        if not mean_range:
            return Effect(label, 0.0, lowest=None, highest=None, free=True)
        means = (table - table.mean(axis=0)).mean(axis=1)
    influence = float(f"{mean_range:.12g}")  # so that rounding does not order equal ones
    return Effect(label, influence, values[means.argmin()], values[means.argmax()], free)
