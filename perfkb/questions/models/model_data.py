"""The data that a question about a model reads: by default, what the model was learned from."""

from collections.abc import Mapping
from typing import Any

from perfkb.errors import PerfkbError, suggestion
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column
from perfkb.influence.model.support import column_of, listed, values_in
from perfkb.questions.clauses import AlgorithmSet, Named
from perfkb.questions.models.formulas import basis_of
from perfkb.questions.models.recorded import inherit, recorded, spelled
from perfkb.questions.models.samples import Measured, configurations_in, measured_in, ran_in
from perfkb.questions.scope import Scope
from perfkb.store.store import Store


def scope_for(scope: Scope, model: Model) -> Scope:
    """The question's clauses over the model's own."""
    stated = basis_of(model.origin).get("scope")
    return inherit(scope, recorded(stated)) if stated else scope


def data_for(scope: Scope, model: Model) -> Scope | None:
    """Like `scope_for`, for a question that can do without data: None where there is none that is the model's."""
    basis, store = basis_of(model.origin), scope.store
    if scope.clauses.dataset:
        return scope_for(scope, model)
    if "scope" in basis:
        return scope_for(scope, model) if basis["scope"]["from"] in store.dataset_names() else None
    if "space" in basis or len(store.dataset_names()) != 1:
        return None
    return scope if scope.dataset.fields_of("algorithm").keys() >= {*model.used_options} > set() else None


def own_sample(store: Store, origin: Mapping[str, Any]) -> Measured:
    """The sample that a model was learned from, unless it has changed since."""
    if "scope" not in origin:
        hint = "Only a learned model has one. `n - m` subtracts formulas."
        raise PerfkbError("this model has no measurements of its own", hint=hint)
    clauses = recorded(origin["scope"])
    try:
        measured = measured_in(Scope(store, clauses))
        cause = "" if measured.context["data"] == origin.get("data") else "its configurations or scores differ"
    except PerfkbError as error:
        cause = error.message
    if cause:
        message = f"the data of '{origin.get('dataset')}' has changed since the model was learned: {cause}"
        raise PerfkbError(message, hint="Learn the model again.")
    return measured


def compared_samples(scope: Scope, *models: Model) -> list[Measured]:
    """The models' own samples, narrowed by the question's `among` and `by`.

    Any other clause must be one that a model was learned under, since it would have no effect.
    """
    samples = [own_sample(scope.store, model.origin) for model in models]
    owns, given = [recorded(model.origin["scope"]) for model in models], scope.clauses
    among = None
    for clause, text in spelled(given).items():
        if clause == "by" or any(model.origin["scope"].get(clause) == text for model in models):
            continue
        if clause != "among":
            message = f"`{clause}` cannot apply here: each model brings the measurements that it was learned from"
            raise PerfkbError(message, hint=f"Learn the models with this `{clause}`, or narrow them with `by`.")
        among = given.among
    for at, own in enumerate(owns):
        known = {(attribute.name, value) for attribute, value in own.group}
        group = [(attribute, value) for attribute, value in given.group if (attribute.name, value) not in known]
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
            raise PerfkbError(f"{owner} lacks the model's option '{name}'", hint=suggestion(name, columns))
        try:
            settings = {value: model.setting(name, value) for value in values_in(columns[name])}
        except PerfkbError as error:
            raise error.at(place=owner) from None
        categorical = model.options.by_name[name].kind == "categorical"
        checked[name] = column_of([settings[value] for value in listed(columns[name])], categorical)
    return checked
