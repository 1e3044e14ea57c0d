"""The configurations at which a formula must be right: also those that only earlier models saw."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from perfkb.influence.arrays import Column, column_of, values_in
from perfkb.influence.learners.factors import knots
from perfkb.influence.learners.sample import Sample
from perfkb.influence.learners.surroundings import surroundings
from perfkb.influence.model.model import Model
from perfkb.influence.model.support import Pair, rows_with
from perfkb.influence.transfer.earlier_models import known_values, shared_options

_ROWS_PER_VALUE = 4
"""The more rows lack a value, the less it is expected: so many count like one further value."""
_REPAIRS = 12
_Variable = tuple[str, ...]


def wider_points(
    sample: Sample, models: Sequence[Model], fixed: Collection[str], count: int
) -> Sample:
    """Return the measured configurations, followed by up to `count` others, which may repeat.

    The `fixed` options keep the one value that they have in the sample.
    """
    random = np.random.default_rng(0)
    rows = len(sample.target)
    columns = surroundings(sample, count, random)
    is_free = np.arange(rows + count) >= rows
    _keep_in_range(columns, sample, models)
    choices = {}
    for names in sample.options.variables:
        is_fixed = all(name in fixed for name in names)
        seen, new = _values(names, sample, [] if is_fixed else models)
        choices[names] = [*seen, *new]
        share = len(new) / (len(choices[names]) + rows / _ROWS_PER_VALUE)
        _draw(columns, names, new, is_free & (random.random(rows + count) < share), random)

    avoided = _avoided(sample, models)
    variable_of = {name: names for names in choices for name in names}
    for _ in range(_REPAIRS):
        for pair in avoided:
            is_broken = rows_with(pair, columns)
            mends_first = random.random(rows + count) < 1 / 2
            for setting, is_mended in zip(pair, (mends_first, ~mends_first), strict=True):
                names = variable_of[setting.option]
                _draw(columns, names, choices[names], is_broken & is_mended, random)
    is_valid = np.ones(rows + count, bool)
    for pair in avoided:
        is_valid &= ~rows_with(pair, columns)
    return Sample(sample.options, columns, np.zeros(rows + count)).take(is_valid)


def _keep_in_range(columns: dict[str, Column], sample: Sample, models: Sequence[Model]) -> None:
    """Beyond the numbers that either side had, an earlier model's trend cannot be trusted."""
    shared = {name for model in models for name in shared_options(model, sample.options)}
    for name in shared & sample.numeric_values.keys():
        known = [*sample.options.by_name[name].values, *_known(name, sample, models)]
        if numbers := [value for value in known if value is not None]:
            columns[name] = np.clip(columns[name], min(numbers), max(numbers))


def _values(
    names: _Variable, sample: Sample, models: Sequence[Model]
) -> tuple[list[Any], list[Any]]:
    """Return the sample's values or group members, and those that only the models had."""
    if len(names) > 1:
        on = [name for name in names if (sample.columns[name] == 1).any()]
        had = [name for name in names if 1 in _known(name, sample, models)]
        return on, [name for name in had if name not in on]
    (name,) = names
    seen = values_in(sample.columns[name])
    theirs = _known(name, sample, models)
    if sample.options.by_name[name].kind == "numeric":
        numbers = np.unique([value for value in theirs if value is not None])
        theirs = [*knots(numbers).tolist(), *(value for value in theirs if value is None)]
    return list(seen), [value for value in dict.fromkeys(theirs) if value not in seen]


def _known(name: str, sample: Sample, models: Sequence[Model]) -> list[Any]:
    sharing = (model for model in models if name in shared_options(model, sample.options))
    return [value for model in sharing for value in known_values(model, name)]


def _draw(
    columns: dict[str, Column],
    names: _Variable,
    values: list[Any],
    where: Column,
    random: np.random.Generator,
) -> None:
    """Give the variable one of the values at these points. A group that is off stays so."""
    if len(names) > 1:
        where = where & np.any([columns[name] == 1 for name in names], axis=0)
    if not values or not where.any():
        return
    is_worded = len(names) > 1 or columns[names[0]].dtype == object
    drawn = random.choice(column_of(values, is_worded), where.sum())
    for name in names:
        columns[name][where] = drawn == name if len(names) > 1 else drawn


def _avoided(sample: Sample, models: Sequence[Model]) -> list[Pair]:
    """Return the pairs that the sample lacks, and that each model with both options avoided."""
    learned = [(model, shared_options(model, sample.options)) for model in models if model.measured]
    found = []
    for pair in dict.fromkeys(pair for model in models for pair in model.avoided):
        names = {setting.option for setting in pair}
        judges = [model for model, shared in learned if names.issubset(shared)]
        is_agreed = judges and all(pair in model.avoided for model in judges)
        if is_agreed and not rows_with(pair, sample.columns).any():
            found.append(pair)
    return found
