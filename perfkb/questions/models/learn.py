"""The question `learn`."""

from collections.abc import Sequence
from dataclasses import replace

from perfkb.answers.answer import Answer
from perfkb.expressions.tree import Node
from perfkb.influence.learners import methods
from perfkb.influence.model.from_formula import read_formula
from perfkb.influence.model.support import avoided_beyond_groups, values_in
from perfkb.influence.model.terms import ONE
from perfkb.questions.clauses import Named
from perfkb.questions.models.formulas import keeping_space, model_answer
from perfkb.questions.models.samples import measure_of, measured_in
from perfkb.questions.scope import Scope


def learn(scope: Scope, method: Named | None = None, terms: Sequence[Node] = ()) -> Answer:
    _, sample, basis = measured_in(scope)
    given = (term for node in terms for term in read_formula(node, sample.options))
    knowledge = [term for term in dict.fromkeys(given) if term != ONE]
    model = methods.learn(sample, method.name if method else methods.DEFAULT, knowledge)

    # The learner knows how the model was made, and the scope knows from what.
    made = model.origin
    origin = replace(
        basis.noting(*made.notes),
        method=made.method,
        error=made.error,
        error_kind=made.error_kind,
        details=made.details,
    )
    model = replace(
        model,
        measure=measure_of(scope),
        origin=origin,
        measured={name: values_in(column) for name, column in sample.columns.items()},
        avoided=avoided_beyond_groups(sample.columns, sample.options),
    )
    return model_answer(keeping_space(scope.store, scope.dataset.space, model))
