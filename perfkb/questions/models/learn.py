"""The question `learn`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from perfkb.answers.answer import Answer
from perfkb.expressions.tree import Node, names
from perfkb.influence.learners import methods
from perfkb.influence.model.from_formula import read_formula
from perfkb.influence.model.model import Model
from perfkb.influence.model.support import avoided_beyond_groups, values_in
from perfkb.influence.model.terms import ONE
from perfkb.questions.clauses import Named
from perfkb.questions.models.formulas import keeping_space, model_answer
from perfkb.questions.models.instance_options import check_attribute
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
    _, sample, basis, _ = measured_in(selection, _attributes(selection, attributes, terms))
    given = (term for node in terms for term in read_formula(node, sample.options))
    knowledge = [term for term in dict.fromkeys(given) if term != ONE]
    method_name = method.name if method else methods.DEFAULT
    scale_name = scale.name if scale else None
    if like:
        from perfkb.influence.transfer.beside import learn_beside  # SciPy is slow to load

        model = learn_beside(sample, like, method_name, knowledge, scale_name)
    else:
        model = methods.learn(sample, method_name, knowledge, scale_name)

    # The learner knows how the model was made, and the scope knows from what.
    made = model.origin
    origin = replace(
        basis.noting(*made.notes),
        method=made.method,
        error=made.error,
        error_at_values=made.error_at_values,
        error_kind=made.error_kind,
        like=made.like,
        details=made.details,
    )
    model = replace(
        model,
        measure=measure_of(selection),
        origin=origin,
        measured={name: values_in(column) for name, column in sample.columns.items()},
        avoided=avoided_beyond_groups(sample.columns, sample.options),
    )
    return model_answer(keeping_space(selection.store, selection.dataset.space, model))


def _attributes(
    selection: Selection, named: Sequence[Named], terms: Sequence[Node]
) -> tuple[str, ...]:
    """Those of instances that are named, or that a term mentions."""
    for attribute in named:
        check_attribute(selection, attribute)
    mentioned = {name for term in terms for name in names(term)}
    mentioned &= selection.dataset.fields_of("instance").keys()
    mentioned -= selection.dataset.fields_of("algorithm").keys()
    return tuple(sorted({*(attribute.name for attribute in named), *mentioned}))
