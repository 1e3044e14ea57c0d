"""The data and the spaces that a question about a model reads: by default, the model's own."""

import numpy as np

from perfkb.errors import PerfkbError, counted
from perfkb.expressions.tree import Node, names
from perfkb.influence.arrays import Column, Columns, row_count
from perfkb.influence.explaining.backgrounds import MAX_DRAWN, drawn_configurations
from perfkb.influence.explaining.contexts import Background
from perfkb.influence.model.model import KeptSpace, Model
from perfkb.influence.model.own_spaces import LabelledSpace, ModelSpaces, spaces_of
from perfkb.origin import Origin
from perfkb.questions.clauses import AlgorithmSet, Clauses, Named
from perfkb.questions.models.samples import Measured, configurations_in, measured_in
from perfkb.questions.selection import Selection
from perfkb.questions.stored_spaces import stored_space
from perfkb.spaces.space import Space
from perfkb.store.store import Store


def scope_for(selection: Selection, model: Model) -> Selection:
    """Return the question's clauses over the model's own."""
    if not model.basis.scope:
        return selection
    return Selection(selection.store, _inherited(selection.clauses, Clauses.of(model.basis.scope)))


def _inherited(given: Clauses, own: Clauses) -> Clauses:
    """Return the model's `own` clauses, of which the `given` ones replace their kind.

    A `by` replaces the condition that mentions its attribute, and the model's own group lasts until
    the question mentions the group's attribute. Of another dataset, only the criterion carries
    over.
    """
    assert own.dataset
    clauses = given._replace(
        datasets=given.datasets or own.datasets, using=given.using or own.using
    )
    if given.dataset and given.dataset.name != own.dataset.name:
        return clauses._replace(cutoff=given.cutoff or (None if given.using else own.cutoff))
    split = {attribute.name for attribute, _ in given.group}
    named = split | _names(given.where) | _names(given.among)
    return clauses._replace(
        where=given.where or (None if split & _names(own.where) else own.where),
        among=given.among or (None if split & _names(own.among) else own.among),
        cutoff=given.cutoff or own.cutoff,
        missing=given.missing or own.missing,
        group=(*given.group, *((key, value) for key, value in own.group if key.name not in named)),
    )


def _names(condition: Node | AlgorithmSet | None) -> set[str]:
    return set() if isinstance(condition, AlgorithmSet | None) else set(names(condition))


def data_for(selection: Selection, model: Model) -> Selection | None:
    """Return the scope of `scope_for`, or None if the model has no data."""
    basis = model.basis
    datasets = selection.store.dataset_names()
    if selection.clauses.dataset or (basis.scope and basis.scope.dataset in datasets):
        return scope_for(selection, model)
    if basis.scope or basis.space or len(datasets) != 1:
        return None
    used = set(model.used_options)
    available = selection.dataset.fields_of("algorithm").keys()
    return selection if used and used <= available else None


def own_scope(store: Store, origin: Origin) -> Selection:
    if not origin.scope:
        hint = "Only a learned model has one. `n - m` subtracts formulas."
        raise PerfkbError("this model has no measurements of its own", hint=hint)
    return Selection(store, Clauses.of(origin.scope))


def own_sample(store: Store, origin: Origin) -> Measured:
    """Return the sample that a model was learned from, and refuse if it has changed since."""
    scope = own_scope(store, origin)
    try:
        measured = measured_in(scope, origin.attributes)
        if measured.basis.data == origin.data:
            return measured
        cause = "its configurations or scores differ"
    except PerfkbError as error:
        cause = error.message
    message = f"the data of '{origin.dataset}' has changed since the model was learned: {cause}"
    raise PerfkbError(message, hint="Learn the model again.")


def measured_for(data: Selection, model: Model) -> Measured:
    """Return the sample in scope, with the attributes of instances that the model takes."""
    return measured_in(data, _attributes(data, model))


def checked_sample(data: Selection, model: Model) -> Measured:
    """Return that sample as the model reads it. Refuse a row that the formula has no value for."""
    measured = measured_for(data, model)
    columns = columns_in(data, model, measured.sample.columns)
    undefined = np.flatnonzero(np.isnan(model.evaluate(columns, len(measured.labels))))
    if undefined.size:
        raise PerfkbError(f"the formula has no finite value for '{measured.labels[undefined[0]]}'")
    return measured._replace(sample=measured.sample._replace(columns=columns))


def columns_in(data: Selection, model: Model, columns: Columns | None = None) -> dict[str, Column]:
    """Return configurations as the model reads them: by default, those with a run in scope."""
    if columns is None and _attributes(data, model):
        columns = measured_for(data, model).sample.columns
    owner = f"the dataset '{data.dataset.name}'"
    return model.checked_columns(columns or configurations_in(data), owner)


def _attributes(selection: Selection, model: Model) -> tuple[str, ...]:
    wanted = dict.fromkeys([*model.basis.attributes, *model.used_options])
    known = instance_attributes(selection)
    return tuple(name for name in wanted if name in known)


def instance_attributes(selection: Selection) -> set[str]:
    """Return the names of the instances' attributes that no option hides."""
    return selection.dataset.fields_of("instance").keys() - selection.dataset.fields_of("algorithm")


def background_of(
    selection: Selection, model: Model, space: Named | None
) -> tuple[Background, str]:
    """Return the configurations to average over, and words that count them and name their source.

    They are those of the `space`, else the measured ones, else those that the model knows of.
    """
    data = data_for(selection, model)
    if data and not space:
        columns, source = columns_in(data, model), f"measured in {data.dataset.name}"
    else:
        whole = spaces_for(selection, model, None, space).whole
        columns = drawn_configurations(model, whole.space if whole else None)
        source = f"of the space {whole.label}" if whole else "of the options' values"
        if row_count(columns) == MAX_DRAWN:
            source += ", drawn at random"
    return Background(model, columns), f"{counted(row_count(columns), 'configuration')} {source}"


def spaces_for(
    selection: Selection, model: Model, data: Selection | None, named: Named | None
) -> ModelSpaces:
    """Return the space that the question names, or that of its other dataset, or the model's."""
    basis = model.basis
    is_elsewhere = selection.clauses.dataset and selection.dataset.name != basis.dataset
    if not named and is_elsewhere and selection.dataset.space and not basis.space:
        named = Named(selection.dataset.space)
    if named:
        try:
            space = stored_space(selection.store, named.name)
        except PerfkbError as error:
            raise error.at(named.span) from None
        return spaces_of(model, [LabelledSpace(named.name, space)], must_fit=True)
    reached = basis.space or (data.dataset.space if data else None)
    # The space of one part of a derived model need not have the other parts' options.
    own = _own_spaces(selection.store, model, reached)
    return spaces_of(model, own, must_fit=not model.origin.of)


def _own_spaces(store: Store, model: Model, reached: str | None) -> list[LabelledSpace]:
    """The model's copies come first. A stored space that has changed since counts beside them."""
    if reached and not model.spaces:
        return [LabelledSpace(reached, stored_space(store, reached))]
    stored = store.definitions("space")
    wanted = [*(kept.name for kept in model.spaces), reached]
    current = [KeptSpace(name, stored[name]) for name in wanted if name and name in stored]
    found = []
    for name, text in dict.fromkeys([*model.spaces, *current]):
        label = name if stored.get(name) == text else f"{name} as the model keeps it"
        found.append(LabelledSpace(label, Space.from_json(text)))
    return found
