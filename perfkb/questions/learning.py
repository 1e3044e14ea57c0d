"""The question `learn`."""

from collections.abc import Sequence
from dataclasses import replace

from perfkb.expressions.tree import Node
from perfkb.influence import learning
from perfkb.influence.formulas import read_formula
from perfkb.influence.terms import ONE
from perfkb.questions.answer import Answer
from perfkb.questions.clauses import Named
from perfkb.questions.models import model_answer
from perfkb.questions.samples import sample_of
from perfkb.questions.scope import Scope


def learn(scope: Scope, method: Named | None = None, terms: Sequence[Node] = ()) -> Answer:
    sample, context = sample_of(scope)
    knowledge = [term for node in terms for term in read_formula(node, sample.options) if term != ONE]
    model = learning.learn(sample, method.name if method else learning.DEFAULT, list(dict.fromkeys(knowledge)))
    compiled = scope.criterion
    # Under minimize(time) the score is the time itself; under PAR10 it is a measure of its own.
    raw = not any(compiled.quantifications[1:]) and compiled.criterion.measure
    return model_answer(replace(model, measure=raw or compiled.criterion.name, origin=context | dict(model.origin)))
