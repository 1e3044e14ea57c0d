"""The questions `influence` and `interactions`."""

from dataclasses import replace

from perfkb.answers.answer import Answer
from perfkb.errors import some
from perfkb.influence.explaining.effects import effects
from perfkb.influence.explaining.interactions import Interaction, interactions_in
from perfkb.influence.model.model import Model
from perfkb.influence.model.support import avoided_pairs
from perfkb.names import plain
from perfkb.questions.clauses import Named
from perfkb.questions.models.model_background import averaged_over
from perfkb.questions.selection import Selection

_COLUMNS = ("option", "influence", "share", "lowest", "highest")
CONSTANT = "The model is a constant."


def influence(selection: Selection, m: Model, space: Named | None = None) -> Answer:
    if not m.used_options:
        return Answer.of(_COLUMNS, [], replace(m.basis, notes=(CONSTANT,)))
    columns, words = averaged_over(selection, m, space)
    found = effects(m, columns, avoided_pairs(columns))

    total = sum(effect.influence for effect in found)
    rows = []
    for each in found:
        share = each.influence / total if total else 0.0
        rows.append((each.option, each.influence, share, plain(each.lowest), plain(each.highest)))
    notes = [
        f"Influence is the range of the prediction as one option changes, averaged over {words}."
    ]
    notes += notes_on_ties([effect.option for effect in found if not effect.free])
    return Answer.of(_COLUMNS, rows, replace(m.basis, notes=tuple(notes)))


def interactions(selection: Selection, m: Model, space: Named | None = None) -> Answer:
    if not m.used_options:
        return Answer.of(Interaction._fields, [], replace(m.basis, notes=(CONSTANT,)))
    averaged = averaged_over(selection, m, space)
    background = averaged.background_of(m)
    found = interactions_in(background)
    alone = "product" if m.scale == "log" else "sum"
    unit = "as a share of the prediction, " if background.is_relative else ""
    note = (
        f"Strength is how far two options together depart from the {alone} of their own effects, "
        f"{unit}averaged over {averaged.words}."
    )
    if not found:
        note = f"The model is a {alone} of the options' own effects."
    return Answer.of(Interaction._fields, found, replace(m.basis, notes=(note,)))


def notes_on_ties(tied: list[str]) -> list[str]:
    if not tied:
        return []
    names = some(tied, 8)
    return [f"The data cannot tell these from the options that they always change with: {names}."]
