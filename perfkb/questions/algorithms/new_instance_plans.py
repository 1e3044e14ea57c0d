"""The question `select`: trains a selector on all instances, and plans the runs of new ones."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.analysis.plans import NONE
from perfkb.answers.answer import Answer
from perfkb.errors import PerfkbError, counted, some
from perfkb.names import plain, spell_name, spell_value
from perfkb.questions.algorithms.instance_features import Described
from perfkb.questions.algorithms.selection_problem import SelectionProblem
from perfkb.questions.clauses import Named
from perfkb.questions.selection import Selection
from perfkb.store.records import Value

Column = Callable[[str, bool], Sequence[Value]]
"""The values of the new instances for a feature, given its name and whether it is a text."""


def select(selection: Selection, features: Mapping[str, Value]) -> Answer:
    if not features:
        raise PerfkbError(
            "select needs the features of the new instance",
            hint="Give them as in `select(size = 120)`, "
            "or for a file of instances run: perfkb select FILE",
        )
    problem = SelectionProblem(selection, [Named(name) for name in features])
    for name, value in features.items():
        is_text = name in problem.described.texts
        if value is not None and isinstance(value, str) != is_text:
            kind = "a text in 'quotes'" if is_text else "a number"
            raise PerfkbError(f"{spell_name(name)} must be {kind}, not {spell_value(value)}")
    return plans_for(problem, lambda name, _: [features[name]], 1)


def plans_for(problem: SelectionProblem, column: Column, count: int) -> Answer:
    """Return a row for each of `count` new instances."""
    trained = problem.trained(np.arange(len(problem.matrix.instances)))
    used = problem.features_of(trained)
    values, unknown = _encoded(problem.described, used, column, count)
    plans = trained.plans(values)

    names = [problem.matrix.algorithms[at] for at in trained.algorithms]
    # A share of the cutoff, without the rounding error of that product.
    lengths = [plain(float(f"{length:.15g}")) for length in trained.lengths]

    def slices(first: Sequence[int]) -> list[tuple[str, float | None]]:
        pairs = zip(first, lengths, strict=True)
        return [(names[at], length) for at, length in pairs if at != NONE]

    presolving = slices(trained.fixed.first[0].tolist())
    rows = []
    for first, main in zip(plans.first.tolist(), plans.main.tolist(), strict=True):
        before = presolving + slices(first)
        rows.append((names[main], [name for name, _ in before], [length for _, length in before]))

    notes = [f"Trained on all these instances, it chose {problem.strategy(trained)}."]
    if any(before for _, before, _ in rows):
        notes.append(
            "Run each of `before` for its `seconds`, then `algorithm` for the rest of the time."
        )
    if presolving and used:
        shared = counted(len(presolving), "slice")
        notes.append(f"Every plan begins with the same {shared}, before features.")
    if unknown:
        notes.append(f"No known instance has {some(dict.fromkeys(unknown))}.")
    basis = problem.basis.noting(*notes).with_details(features=used)
    return Answer.of(("algorithm", "before", "seconds"), rows, basis)


def _encoded(
    described: Described, features: Sequence[str], column: Column, count: int
) -> tuple[Array, list[str]]:
    """Return the new instances' features, and their texts that no known instance has."""
    values = np.empty((count, len(features)))
    unknown = []
    for at, name in enumerate(features):
        given = column(name, name in described.texts)
        values[:, at] = described.encoded(name, given)
        if name in described.texts:
            new = np.flatnonzero(values[:, at] < 0).tolist()
            unknown += [f"{name} {spell_value(given[row])}" for row in new]
    return values, unknown
