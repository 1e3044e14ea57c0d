"""The question `influence`."""

from dataclasses import replace

from perfkb.answers.answer import Answer
from perfkb.errors import counted, some
from perfkb.influence.explaining.backgrounds import MAX_DRAWN, background
from perfkb.influence.explaining.effects import effects
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column
from perfkb.influence.model.support import avoided_pairs
from perfkb.names import plain
from perfkb.questions.clauses import Named
from perfkb.questions.models.model_data import columns_in, data_for, spaces_for
from perfkb.questions.scope import Scope

_COLUMNS = ("option", "influence", "share", "lowest", "highest")


def influence(scope: Scope, m: Model, space: Named | None = None) -> Answer:
    data = data_for(scope, m)
    if not m.used_options:
        return Answer.of(_COLUMNS, [], replace(m.basis, notes=("The model is a constant.",)))
    if data and not space:
        columns, source = columns_in(data, m), f"measured in {data.dataset.name}"
    else:
        columns, source = _without_data(scope, m, space)
    found = effects(m, columns, avoided_pairs(columns))

    total = sum(effect.influence for effect in found)
    rows = []
    for each in found:
        share = each.influence / total if total else 0.0
        rows.append((each.option, each.influence, share, plain(each.lowest), plain(each.highest)))
    notes = [
        "Influence is the range of the prediction as one option changes, "
        f"averaged over {counted(_size(columns), 'configuration')} {source}."
    ]
    if tied := [effect.option for effect in found if not effect.free]:
        notes.append(
            "The data cannot tell these from the options that they always change with: "
            f"{some(tied, 8)}."
        )
    return Answer.of(_COLUMNS, rows, replace(m.basis, notes=tuple(notes)))


def _without_data(scope: Scope, m: Model, named: Named | None) -> tuple[dict[str, Column], str]:
    """The configurations to average over, and the words that say where they come from."""
    whole = spaces_for(scope, m, None, named).whole
    columns = background(m, whole.space if whole else None)
    source = f"of the space {whole.label}" if whole else "of the options' values"
    if _size(columns) == MAX_DRAWN:
        source += ", drawn at random"
    return columns, source


def _size(columns: dict[str, Column]) -> int:
    return len(next(iter(columns.values())))
