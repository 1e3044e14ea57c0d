"""Whether a lower or a higher prediction is better. It is never guessed."""

from perfkb.criteria.definition import Criterion, apply
from perfkb.errors import PerfkbError, unknown
from perfkb.expressions.linear import as_line
from perfkb.expressions.values import value_of
from perfkb.influence.model.model import Model
from perfkb.names import spell_name
from perfkb.questions.clauses import Named
from perfkb.questions.models.model_data import scope_for
from perfkb.questions.models.samples import measure_of
from perfkb.questions.scope import Scope, criterion_texts

GOALS = {"lowest": 1, "highest": -1}
"""The sign with which a prediction is minimised."""


def goal_of(scope: Scope, model: Model, data: Scope | None, stated: Named | None) -> str:
    """The stated goal, or else that of the criterion: the question's, the model's, or a named dataset's."""
    if stated:
        if stated.name not in GOALS:
            raise unknown("goal", stated.name, GOALS, stated.span)
        return stated.name
    using = scope_for(scope, model).clauses.using
    if data and model.measure and (measure := measure_of(data)) != model.measure:
        raise PerfkbError(
            f"the model predicts {model.measure}, but the criterion is about {measure}"
        )
    if using:
        return _better(apply(using, criterion_texts(scope.store)))
    if data and data.is_directed and (model.measure or scope.clauses.dataset):
        return _better(data.criterion.criterion)
    hint = "Add `goal = lowest` or `goal = highest`."
    if model.measure:
        measure = spell_name(model.measure)
        hint = f"Add `using minimize({measure})` or `using maximize({measure})`, or import with --using."
    raise PerfkbError(
        f"nothing says whether a lower or a higher {model.measure or 'prediction'} is better",
        hint=hint,
    )


def _better(criterion: Criterion) -> str:
    """A higher quantification is always better, so it is a matter of whether the score rises with it."""
    cutoffs = {"cutoff": 1000.0, "measured_cutoff": 1000.0}
    if (line := as_line(criterion.score, "q", cutoffs)) and line.slope:
        return "highest" if line.slope > 0 else "lowest"
    rises = set()
    for q in (-1e4, -100, -2, -0.5, 0.25, 1, 100, 1e4):
        try:
            low, high = (
                value_of(criterion.score, {**cutoffs, "q": at}) for at in (q, q + abs(q) / 2)
            )
        except PerfkbError:
            continue
        if isinstance(low, float) and isinstance(high, float) and low != high:
            rises.add(high > low)
    if len(rises) != 1:
        message = (
            f"it is not evident whether a lower or a higher score of {criterion.name} is better"
        )
        raise PerfkbError(message, hint="Add `goal = lowest` or `goal = highest`.")
    return "highest" if True in rises else "lowest"
