"""The question `select`: what to run on new instances, given their features."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from perfkb.answers.answer import Answer
from perfkb.errors import PerfkbError, counted, some
from perfkb.names import plain, spell_name, spell_value
from perfkb.questions.algorithms.selection_problem import Selection
from perfkb.questions.clauses import Named
from perfkb.questions.scope import Scope
from perfkb.store.records import Value

Column = Callable[[str, bool], Sequence[Value]]
"""The values of the new instances for a feature, given its name and whether it is a text."""


def select(scope: Scope, features: Mapping[str, Value]) -> Answer:
    if not features:
        hint = "Give them as in `select(size = 120)`, or for a file of instances run: perfkb select FILE"
        raise PerfkbError("select needs the features of the new instance", hint=hint)
    selection = Selection(scope, [Named(name) for name in features], None, None, slices=True)
    for name, value in features.items():
        is_text = name in selection.described.texts
        if value is not None and isinstance(value, str) != is_text:
            kind = "a text in 'quotes'" if is_text else "a number"
            raise PerfkbError(f"{spell_name(name)} must be {kind}, not {spell_value(value)}")
    return selections(selection, lambda name, _: [features[name]], 1)


def selections(selection: Selection, column: Column, count: int) -> Answer:
    """A row for each new instance, from a selector that is trained on all instances in scope."""
    described = selection.described
    trained = selection.trained(np.arange(len(selection.matrix.instances)))
    used = [described.names[at] for at in described.features.columns(trained.steps)]
    values, strange = np.empty((count, len(used))), []
    for at, name in enumerate(used):
        given = column(name, name in described.texts)
        values[:, at] = described.encoded(name, given)
        if name in described.texts:
            strange += [
                f"{name} {spell_value(each)}"
                for each, n in zip(given, values[:, at], strict=True)
                if n < 0
            ]
    names, lengths = (
        [selection.matrix.algorithms[at] for at in trained.algorithms],
        trained.lengths.tolist(),
    )

    def slices(first: Sequence[int]) -> list[tuple[str, float]]:
        return [(names[at], length) for at, length in zip(first, lengths, strict=True) if at >= 0]

    plans, presolving, rows = trained.plans(values), slices(trained.fixed.first[0].tolist()), []
    for first, main in zip(plans.first.tolist(), plans.main.tolist(), strict=True):
        before = [*presolving, *slices(first)]
        rows.append(
            (
                names[main],
                [name for name, _ in before],
                [plain(float(f"{s:.15g}")) for _, s in before],
            )
        )
    selection.notes.append(
        f"Trained on all these instances, it chose {selection.strategy(trained)}."
    )
    if any(before for _, before, _ in rows):
        selection.notes.append(
            "Run each of `before` for its `seconds`, then `algorithm` for the rest of the time."
        )
    if presolving and used:
        selection.notes.append(
            f"Every plan begins with the same {counted(len(presolving), 'slice')}, before features."
        )
    if strange:
        selection.notes.append(f"No known instance has {some(dict.fromkeys(strange))}.")
    return Answer.of(("algorithm", "before", "seconds"), rows, selection.basis(features=used))
