"""The data that a question about a model reads: by default, what the model was learned from."""

from collections.abc import Mapping

from perfkb.basis import Basis
from perfkb.errors import PerfkbError, suggestion
from perfkb.expressions.tree import Node, names
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column
from perfkb.influence.model.support import column_of, listed, values_in
from perfkb.questions.clauses import AlgorithmSet, Clauses, Named
from perfkb.questions.models.formulas import basis_of
from perfkb.questions.models.samples import Measured, configurations_in, measured_in, ran_in
from perfkb.questions.scope import Scope
from perfkb.store.store import Store


def scope_for(scope: Scope, model: Model) -> Scope:
    """The question's clauses over the model's own."""
    stated = basis_of(model).scope
    return Scope(scope.store, _inherited(scope.clauses, Clauses.of(stated))) if stated else scope


def _inherited(given: Clauses, own: Clauses) -> Clauses:
    """The model's `own` clauses, of which the `given` ones replace their kind.

    A `by` replaces the condition that mentions its attribute, and the model's own group lasts until the question
    mentions the group's attribute. Of another dataset, only the criterion carries over.
    """
    assert own.dataset
    clauses = given._replace(dataset=given.dataset or own.dataset, using=given.using or own.using)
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


def data_for(scope: Scope, model: Model) -> Scope | None:
    """Like `scope_for`, for a question that can do without data: None where there is none that is the model's."""
    basis, datasets = basis_of(model), scope.store.dataset_names()
    if scope.clauses.dataset:
        return scope_for(scope, model)
    if basis.scope:
        return scope_for(scope, model) if basis.scope.dataset in datasets else None
    if basis.space or len(datasets) != 1:
        return None
    used = set(model.used_options)
    available = scope.dataset.fields_of("algorithm").keys()
    return scope if used and used <= available else None


def own_clauses(origin: Basis) -> Clauses:
    if not origin.scope:
        hint = "Only a learned model has one. `n - m` subtracts formulas."
        raise PerfkbError("this model has no measurements of its own", hint=hint)
    return Clauses.of(origin.scope)


def own_sample(store: Store, origin: Basis) -> Measured:
    """The sample that a model was learned from, unless it has changed since."""
    clauses = own_clauses(origin)
    try:
        measured = measured_in(Scope(store, clauses))
        cause = "" if measured.basis.data == origin.data else "its configurations or scores differ"
    except PerfkbError as error:
        cause = error.message
    if cause:
        message = f"the data of '{origin.dataset}' has changed since the model was learned: {cause}"
        raise PerfkbError(message, hint="Learn the model again.")
    return measured


def compared_samples(scope: Scope, *models: Model) -> list[Measured]:
    """The models' own samples, narrowed by the question's `among` and `by`.

    Any other clause must be one that a model was learned under, since it would have no effect.
    """
    samples = [own_sample(scope.store, model.origin) for model in models]
    owns, given = [own_clauses(model.origin) for model in models], scope.clauses
    among = None
    for clause, text in given.stated().as_dict().items():
        if clause == "by" or any(own.stated().as_dict().get(clause) == text for own in owns):
            continue
        if clause != "among":
            message = f"`{clause}` cannot apply here: each model brings the measurements that it was learned from"
            raise PerfkbError(
                message, hint=f"Learn the models with this `{clause}`, or narrow them with `by`."
            )
        among = given.among
    for at, own in enumerate(owns):
        known = {(attribute.name, value) for attribute, value in own.group}
        group = [
            (attribute, value)
            for attribute, value in given.group
            if (attribute.name, value) not in known
        ]
        if among or group:
            narrowed = own._replace(among=among or own.among, group=(*own.group, *group))
            ran = set(samples[at].algorithms) & set(ran_in(Scope(scope.store, narrowed)))
            if not ran:
                raise PerfkbError("none of these configurations is in both models' samples")
            chosen = AlgorithmSet(tuple(map(Named, sorted(ran))), "the model's configurations")
            samples[at] = measured_in(Scope(scope.store, narrowed._replace(among=chosen)))
    return samples


def columns_in(scope: Scope, model: Model) -> dict[str, Column]:
    """The configurations that have a run in scope, as the model reads them."""
    return checked_columns(model, configurations_in(scope), f"the dataset '{scope.dataset.name}'")


def checked_columns(model: Model, columns: Mapping[str, Column], owner: str) -> dict[str, Column]:
    """The columns, with those that the model reads as it reads them. `owner` names where they come from."""
    checked = dict(columns)
    for name in model.used_options:
        if name not in columns:
            raise PerfkbError(
                f"{owner} lacks the model's option '{name}'", hint=suggestion(name, columns)
            )
        try:
            settings = {value: model.setting(name, value) for value in values_in(columns[name])}
        except PerfkbError as error:
            raise error.at(place=owner) from None
        categorical = model.options.by_name[name].kind == "categorical"
        checked[name] = column_of([settings[value] for value in listed(columns[name])], categorical)
    return checked
