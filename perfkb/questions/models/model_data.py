"""The data and the spaces that a question about a model reads: by default, the model's own."""

from perfkb.errors import PerfkbError
from perfkb.expressions.tree import Node, names
from perfkb.influence.model.model import KeptSpace, Model
from perfkb.influence.model.options import Column
from perfkb.influence.model.own_spaces import LabelledSpace, ModelSpaces, fitted
from perfkb.origin import Origin
from perfkb.questions.clauses import AlgorithmSet, Clauses, Named
from perfkb.questions.models.samples import Measured, configurations_in, measured_in, ran_in
from perfkb.questions.selection import Selection
from perfkb.questions.stored_spaces import stored_space
from perfkb.spaces.space import Space
from perfkb.store.store import Store


def scope_for(selection: Selection, model: Model) -> Selection:
    """The question's clauses over the model's own."""
    stated = model.basis.scope
    return (
        Selection(selection.store, _inherited(selection.clauses, Clauses.of(stated)))
        if stated
        else selection
    )


def _inherited(given: Clauses, own: Clauses) -> Clauses:
    """The model's `own` clauses, of which the `given` ones replace their kind.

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
        group=(*given.group, *(each for each in own.group if each[0].name not in named)),
    )


def _names(condition: Node | AlgorithmSet | None) -> set[str]:
    return set() if isinstance(condition, AlgorithmSet | None) else set(names(condition))


def data_for(selection: Selection, model: Model) -> Selection | None:
    """Like `scope_for`, for a question that can do without data. None if the model has none."""
    basis = model.basis
    datasets = selection.store.dataset_names()
    if selection.clauses.dataset:
        return scope_for(selection, model)
    if basis.scope:
        return scope_for(selection, model) if basis.scope.dataset in datasets else None
    if basis.space or len(datasets) != 1:
        return None
    used = set(model.used_options)
    available = selection.dataset.fields_of("algorithm").keys()
    return selection if used and used <= available else None


def own_clauses(origin: Origin) -> Clauses:
    if not origin.scope:
        hint = "Only a learned model has one. `n - m` subtracts formulas."
        raise PerfkbError("this model has no measurements of its own", hint=hint)
    return Clauses.of(origin.scope)


def own_sample(store: Store, origin: Origin) -> Measured:
    """The sample that a model was learned from, unless it has changed since."""
    clauses = own_clauses(origin)

    def changed(cause: str) -> PerfkbError:
        message = f"the data of '{origin.dataset}' has changed since the model was learned: {cause}"
        return PerfkbError(message, hint="Learn the model again.")

    try:
        measured = measured_in(Selection(store, clauses), origin.attributes)
    except PerfkbError as error:
        raise changed(error.message) from None
    if measured.basis.data != origin.data:
        raise changed("its configurations or scores differ")
    return measured


def compared_samples(selection: Selection, *models: Model) -> list[Measured]:
    """The models' own samples, narrowed by the question's `among` and `by`.

    Any other clause must be one that a model was learned under, since it would have no effect.
    Runs under different time limits are all judged at the lowest.
    """
    samples = [own_sample(selection.store, model.origin) for model in models]
    owns = [own_clauses(model.origin) for model in models]
    narrowing = Clauses(group=selection.clauses.group)
    for clause, text in selection.clauses.ungrouped.stated().as_dict().items():
        if any(own.stated().as_dict().get(clause) == text for own in owns):
            continue
        if clause != "among":
            raise PerfkbError(
                f"`{clause}` cannot apply here: "
                "each model brings the measurements that it was learned from",
                hint=f"Learn the models with this `{clause}`, or narrow them with `by`.",
            )
        narrowing = narrowing._replace(among=selection.clauses.among)
    cutoffs = [Selection(selection.store, own).judging.cutoff for own in owns]
    if len(set(cutoffs)) > 1:
        owns = [own._replace(cutoff=min(filter(None, cutoffs))) for own in owns]
        samples = [
            measured_in(Selection(selection.store, own), model.origin.attributes)
            for own, model in zip(owns, models, strict=True)
        ]
    return [
        _narrowed(selection.store, sample, own, narrowing)
        for sample, own in zip(samples, owns, strict=True)
    ]


def _narrowed(store: Store, measured: Measured, own: Clauses, narrowing: Clauses) -> Measured:
    known = {(attribute.name, value) for attribute, value in own.group}
    group = [(each, value) for each, value in narrowing.group if (each.name, value) not in known]
    if not (narrowing.among or group):
        return measured
    clauses = own._replace(among=narrowing.among or own.among, group=(*own.group, *group))
    ran = set(measured.algorithms) & set(ran_in(Selection(store, clauses)))
    if not ran:
        raise PerfkbError("none of these configurations is in both models' samples")
    chosen = AlgorithmSet(tuple(map(Named, sorted(ran))), "the model's configurations")
    return measured_in(Selection(store, clauses._replace(among=chosen)), measured.basis.attributes)


def columns_in(selection: Selection, model: Model) -> dict[str, Column]:
    """The configurations that have a run in scope, as the model reads them."""
    columns = configurations_in(selection, attributes_for(selection, model))
    return model.checked_columns(columns, f"the dataset '{selection.dataset.name}'")


def attributes_for(selection: Selection, model: Model) -> tuple[str, ...]:
    """The model's options that this dataset has as attributes of its instances."""
    of_instances = selection.dataset.fields_of("instance").keys()
    of_algorithms = selection.dataset.fields_of("algorithm").keys()
    wanted = dict.fromkeys([*model.basis.attributes, *model.used_options])
    return tuple(name for name in wanted if name in of_instances and name not in of_algorithms)


def spaces_for(
    selection: Selection, model: Model, data: Selection | None, named: Named | None
) -> ModelSpaces:
    """The space that the question names, or that of another dataset it names; else the model's."""
    basis = model.basis
    is_elsewhere = selection.clauses.dataset and selection.dataset.name != basis.dataset
    if not named and is_elsewhere and selection.dataset.space and not basis.space:
        named = Named(selection.dataset.space)
    if named:
        try:
            space = stored_space(selection.store, named.name)
        except PerfkbError as error:
            raise error.at(named.span) from None
        return fitted(model, [LabelledSpace(named.name, space)], must_fit=True)
    reached = basis.space or (data.dataset.space if data else None)
    # The space of one part of a derived model need not have the other parts' options.
    return fitted(model, _own_spaces(selection.store, model, reached), must_fit=not model.origin.of)


def _own_spaces(store: Store, model: Model, reached: str | None) -> list[LabelledSpace]:
    """The model's copies come first. A stored space that has changed since counts beside them."""
    if reached and not model.spaces:
        return [LabelledSpace(reached, stored_space(store, reached))]
    stored = store.definitions("space")
    wanted = [*(each.name for each in model.spaces), reached]
    current = [KeptSpace(name, stored[name]) for name in wanted if name and name in stored]
    found = []
    for name, text in dict.fromkeys([*model.spaces, *current]):
        label = name if stored.get(name) == text else f"{name} as the model keeps it"
        found.append(LabelledSpace(label, Space.from_json(text)))
    return found
