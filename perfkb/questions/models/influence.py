"""The question `influence`."""

import itertools
import math
import random
from dataclasses import replace
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.errors import PerfkbError, counted, some
from perfkb.influence.explaining.effects import effects
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column
from perfkb.influence.model.support import avoided_pairs, column_of
from perfkb.names import plain
from perfkb.questions.clauses import Named
from perfkb.questions.models.formulas import basis_of
from perfkb.questions.models.model_data import checked_columns, columns_in, data_for
from perfkb.questions.scope import Scope

MAX_DRAWN = 4096


def influence(scope: Scope, m: Model, space: Named | None = None) -> Answer:
    data = data_for(scope, m)
    if not m.used_options:
        columns, basis, avoided = {}, "", []
    elif data and not space:
        columns = columns_in(data, m)
        basis, avoided = f"measured in {data.dataset.name}", avoided_pairs(columns)
    else:
        columns, basis = _without_data(scope, m, space)
        avoided = avoided_pairs(columns)
    found = effects(m, columns, avoided) if columns else []
    total = sum(effect.influence for effect in found)
    rows = [
        (
            each.option,
            each.influence,
            total and each.influence / total,
            plain(each.lowest),
            plain(each.highest),
        )
        for each in found
    ]
    notes = ["The model is a constant."]
    if columns:
        over = counted(len(next(iter(columns.values()))), "configuration")
        notes = [
            f"Influence is the range of the prediction as one option changes, averaged over {over} {basis}."
        ]
    if tied := [effect.option for effect in found if not effect.free]:
        notes.append(
            f"The data cannot tell these from the options that they always change with: {some(tied, 8)}."
        )
    return Answer.of(
        ("option", "influence", "share", "lowest", "highest"),
        rows,
        replace(basis_of(m), notes=tuple(notes)),
    )


def _without_data(scope: Scope, m: Model, named: Named | None) -> tuple[dict[str, Column], str]:
    """All the valid configurations, or a uniform draw of them."""
    from perfkb.questions.models.own_spaces import spaces_for
    from perfkb.questions.models.regions import known_values
    from perfkb.spaces.sampling import sample

    rows: list[dict[str, Any]]
    if whole := spaces_for(scope, m, None, named).whole:
        rows, basis = sample(whole.space, [f"random:{MAX_DRAWN}"]), f"of the space {whole.label}"
    else:
        rows, basis = _combinations(m, known_values(m)), "of the options' values"
    if not rows:
        raise PerfkbError("the space has no valid configuration")
    columns = {
        name: column_of([row[name] for row in rows], option.kind == "categorical")
        for name, option in m.options.by_name.items()
        if name in rows[0]
    }
    return checked_columns(m, columns, "the space"), basis + ", drawn at random" * (
        len(rows) == MAX_DRAWN
    )


def _combinations(m: Model, values: dict[str, tuple[Any, ...]]) -> list[dict[str, Any]]:
    axes = [
        [{name: value} for value in each]
        for name, each in values.items()
        if name not in m.options.group_of
    ]
    axes += [
        [{name: float(name == on) for name in g.members} for on in g.members]
        for g in m.options.groups
    ]
    chance = random.Random(0)
    drawn = ([chance.choice(axis) for axis in axes] for _ in range(MAX_DRAWN))
    chosen = itertools.product(*axes) if math.prod(map(len, axes)) < MAX_DRAWN else drawn
    rows = [{name: value for part in parts for name, value in part.items()} for parts in chosen]
    return [
        row
        for row in rows
        if not any(all(row.get(s.option) in s.values for s in pair) for pair in m.avoided)
    ]
