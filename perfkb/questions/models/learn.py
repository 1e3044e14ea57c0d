"""The question `learn`."""

from collections.abc import Sequence

from perfkb.answers.answer import Answer
from perfkb.expressions.tree import Node
from perfkb.influence.learners import methods
from perfkb.influence.model.from_formula import read_formula
from perfkb.influence.model.terms import ONE
from perfkb.questions.clauses import Named
from perfkb.questions.models.formulas import model_answer
from perfkb.questions.models.samples import measured_in, with_origin
from perfkb.questions.scope import Scope
from perfkb.questions.stored_spaces import keeping_space


def learn(scope: Scope, method: Named | None = None, terms: Sequence[Node] = ()) -> Answer:
    _, sample, basis = measured_in(scope)
    knowledge = [
        term for node in terms for term in read_formula(node, sample.options) if term != ONE
    ]
    model = methods.learn(
        sample, method.name if method else methods.DEFAULT, list(dict.fromkeys(knowledge))
    )
    model = keeping_space(scope.store, scope.dataset.space, model)
    return model_answer(with_origin(model, scope, sample, basis))
