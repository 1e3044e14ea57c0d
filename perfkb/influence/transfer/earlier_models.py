"""What earlier models say of a new sample's configurations, although their options may differ."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from perfkb.errors import PerfkbError, some
from perfkb.influence.arrays import ROUNDING, Column, Columns, among, column_of, row_count
from perfkb.influence.model.model import Model, floor_under
from perfkb.influence.model.options import Options
from perfkb.spaces.space import Group

_STAND_INS = 8
"""Where a model cannot be told an option's value, its predictions for so many are averaged."""
_BELOW_LOWEST = 0.5
"""A sum that falls below this share of its lowest measurement has left what it can tell."""


class Prediction(NamedTuple):
    """A model's prediction at each point, or the logarithm of that."""

    values: Column
    is_logarithm: bool


def shared_options(model: Model, options: Options) -> list[str]:
    """Return the model's options that the new configurations have too, and of the same kind."""
    return [
        name
        for name in model.options.by_name
        if name in options.by_name
        and options.is_categorical(name) == model.options.is_categorical(name)
    ]


def lacking_options(model: Model, options: Options) -> list[str]:
    """Return the options that the model uses and the new configurations lack."""
    shared = shared_options(model, options)
    return [name for name in model.used_options if name not in shared]


def check_earlier(models: Mapping[str, Model], options: Options) -> None:
    """Refuse a model that is about something else, or that cannot predict without more."""
    for label, model in models.items():
        lacking = lacking_options(model, options)
        if model.used_options and not shared_options(model, options):
            raise PerfkbError(
                f"the model '{label}' shares no option with these configurations",
                hint=f"It has {some(lacking, 5)}, and they have {some(options.by_name, 5)}. "
                "Options are matched by name.",
            )
        if unknown := [name for name in lacking if not known_values(model, name)]:
            raise PerfkbError(
                f"the model '{label}' needs a value for {some(unknown)}, "
                "which these configurations lack"
            )


def known_values(model: Model, name: str) -> tuple[Any, ...]:
    """A model that rests on earlier ones also knows the values that only they had."""
    measured, listed = model.measured.get(name, ()), model.options.by_name[name].values
    if measured and not model.origin.like:
        return measured
    return tuple(dict.fromkeys([*listed, *measured]))


def widened(options: Options, columns: Columns, models: Sequence[Model]) -> Options:
    """Add the values and groups that the models know, since a few rows show only some of them."""
    by_name = dict(options.by_name)
    for model in models:
        theirs = {name: model.options.by_name[name] for name in shared_options(model, options)}
        by_name = dict(Options(by_name).merged(Options(theirs)).by_name)
    wide = Options(by_name)
    offered = [group for model in models for group in model.options.groups]
    own = [group for group in options.groups if not any(_refutes(model, group) for model in models)]
    groups: list[Group] = []
    for group in [*own, *offered]:
        is_free = all(set(group.members).isdisjoint(other.members) for other in groups)
        if is_free and _holds(group, wide, columns):
            groups.append(group)
    return Options(by_name, tuple(groups))


def _refutes(model: Model, group: Group) -> bool:
    """Tell whether the model's sample had all the members, and showed them to be no such group."""
    if not model.measured.keys() >= set(group.members):
        return False
    theirs = [model.options.group_of.get(member) for member in group.members]
    if all(other and set(other.members) == set(group.members) for other in theirs):
        return False
    are_in_larger = all(first and first == second for first, second in combinations(theirs, 2))
    return are_in_larger or all(len(model.measured[member]) > 1 for member in group.members)


def _holds(group: Group, options: Options, columns: Columns) -> bool:
    if not all(map(options.is_binary, [*group.members, *filter(None, [group.parent])])):
        return False
    on = np.sum([columns[member] == 1 for member in group.members], axis=0)
    return bool((on == (columns[group.parent] == 1 if group.parent else 1)).all())


def prediction_of(model: Model, options: Options, columns: Columns) -> Prediction | None:
    """Predict at these points. Return None if the model predicts the same at all of them."""
    points = row_count(columns)
    given = {name: columns[name] for name in shared_options(model, options)}
    unknown = {name: _unknown_in(model, name, given, points) for name in model.used_options}
    stand_ins = _stand_ins(model) if any(map(np.any, unknown.values())) else [{}]
    totals = []
    for settings in stand_ins:
        filled = dict(given)
        for name, value in settings.items():
            column = column_of([value] * points, model.options.is_categorical(name))
            filled[name] = np.where(unknown[name], column, given.get(name, column))
        totals.append(model.total(filled, points))
    return _as_prediction(model, np.mean(totals, axis=0))


def _unknown_in(model: Model, name: str, given: Columns, points: int) -> Column:
    """Mark the points at which the model cannot be told this option."""
    known = known_values(model, name)
    if name not in given:
        return np.ones(points, bool)
    if not known:
        return np.zeros(points, bool)
    option = model.options.by_name[name]
    if option.kind == "categorical":
        return ~among(given[name], [*known, None] if option.may_be_absent else known)
    return np.asarray(np.isnan(given[name]) & (not option.may_be_absent))


def _stand_ins(model: Model) -> list[dict[str, Any]]:
    """Return settings in which each used option goes evenly through the values that it had."""
    random = np.random.default_rng(0)
    settings: list[dict[str, Any]] = [{} for _ in range(_STAND_INS)]
    for names in model.options.variables:
        values = names if len(names) > 1 else known_values(model, names[0])
        used = [name for name in names if name in model.used_options]
        if not values:
            continue
        shares = (random.permutation(_STAND_INS) + 1 / 2) / _STAND_INS
        for setting, share in zip(settings, shares, strict=True):
            value = values[int(share * len(values))]
            setting |= {name: float(name == value) if len(names) > 1 else value for name in used}
    return settings


def _as_prediction(model: Model, total: Column) -> Prediction | None:
    has_value = np.isfinite(total)
    if not has_value.any():
        return None
    total = np.where(has_value, total, np.median(total[has_value]))
    if model.floor is not None:
        total = np.maximum(total, _BELOW_LOWEST * model.floor / floor_under(1))
    is_logarithm = model.scale == "log"
    if not is_logarithm and (total > 0).all():
        total, is_logarithm = np.log(total), True
    is_flat = np.ptp(total) <= ROUNDING * np.abs(total).max()
    return None if is_flat else Prediction(total, is_logarithm)
