"""The question `learn`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from perfkb.answers.answer import Answer
from perfkb.errors import unknown
from perfkb.expressions.tree import Node, names
from perfkb.influence.learners import methods
from perfkb.influence.model.from_formula import read_formula
from perfkb.influence.model.model import Model
from perfkb.influence.model.terms import ONE
from perfkb.questions.clauses import Named
from perfkb.questions.models.formulas import keeping_space, model_answer
from perfkb.questions.models.model_data import instance_attributes
from perfkb.questions.models.samples import measure_of, measured_in
from perfkb.questions.selection import Selection


def learn(
    selection: Selection,
    method: Named | None = None,
    terms: Sequence[Node] = (),
    scale: Named | None = None,
    attributes: Sequence[Named] = (),
    like: Mapping[str, Model] | None = None,
) -> Answer:
    known = selection.dataset.fields_of("instance")
    for name, span in attributes:
        if name not in known:
            raise unknown("attribute of instances", name, known, span)
    taken = {name for term in terms for name in names(term)} & instance_attributes(selection)
    taken.update(attribute.name for attribute in attributes)
    _, sample, basis, _ = measured_in(selection, tuple(sorted(taken)))

    given = (term for node in terms for term in read_formula(node, sample.options))
    knowledge = [term for term in dict.fromkeys(given) if term != ONE]
    method_name = method.name if method else methods.DEFAULT
    scale_name = scale.name if scale else None
    if like:
        from perfkb.influence.transfer.beside import learn_beside  # SciPy is slow to load

        model = learn_beside(sample, like, method_name, knowledge, scale_name)
    else:
        model = methods.learn(sample, method_name, knowledge, scale_name)
    model = replace(model, measure=measure_of(selection), origin=model.origin.resting_on(basis))
    return model_answer(keeping_space(selection.store, selection.dataset.space, model))
