"""The models that `require` names in `optimize`, and what the answer says of them."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from perfkb.errors import PerfkbError, some, unknown
from perfkb.expressions.tree import Name, Node, rewritten, walk
from perfkb.influence.model.model import Model
from perfkb.influence.model.outside import outside
from perfkb.influence.model.support import column_of
from perfkb.names import spell_name
from perfkb.questions.requirement import Requirement
from perfkb.questions.selection import Selection
from perfkb.spaces.space import Configuration


class Bounded(NamedTuple):
    """A `condition` in which each of the `models` stands as a plain name."""

    condition: Node | None
    models: dict[str, Model]


def bounded_in(
    require: Requirement | None,
    options: Collection[str],
    selection: Selection,
    data: Selection | None,
) -> Bounded:
    """A name that is among the `options` means the option, even if a model has it too."""
    if require is None:
        return Bounded(None, {})
    models: dict[str, Model] = {}

    def as_name(part: Node) -> Node | None:
        if isinstance(part, Name) and part.name in options:
            return part
        name = part.name if isinstance(part, Name) else " ".join(part.span.text.split())
        model = models.get(name) or require.model_of(part)
        if model is None:
            return None
        models[name] = model
        return Name(name, part.span)

    condition = rewritten(require.condition, as_name)
    known = {*options, *(name for model in models.values() for name in model.used_options)}
    for part in walk(condition):
        if isinstance(part, Name) and part.name not in known and part.name not in models:
            raise _unknown(part, known, selection, data)
    return Bounded(condition, models)


def _unknown(
    name: Name, options: Collection[str], selection: Selection, data: Selection | None
) -> PerfkbError:
    if data and name.name in data.dataset.fields_of("run", "measure"):
        measure = spell_name(name.name)
        clauses = f"from {spell_name(data.dataset.name)} using minimize({measure})"
        return PerfkbError(
            f"'{name.name}' is a measure, and only a model of it can be bounded",
            span=name.span,
            hint=f"Store one with `model learn`, or write `(learn {clauses})` in its place.",
        )
    stored = selection.store.definitions("model")
    kind = "option or model" if len(stored) > 1 else "option"
    return unknown(kind, name.name, [*options, *stored], name.span)


def with_options_of(model: Model, others: Mapping[str, Model]) -> Model:
    """A stand-in for the model that needs the others' options too, and keeps to their spaces.

    Its coefficients mean nothing.
    """
    for name, other in others.items():
        try:
            options = model.options.merged(other.options)
        except PerfkbError as error:
            raise error.at(place=f"model '{name}'") from None
        model = replace(
            model,
            terms={**other.terms, **model.terms},
            options=options,
            measured={**other.measured, **model.measured},
            avoided=tuple(dict.fromkeys([*model.avoided, *other.avoided])),
            spaces=tuple(dict.fromkeys([*model.spaces, *other.spaces])),
        )
    return model


def predictions_for(configuration: Configuration, models: Mapping[str, Model]) -> dict[str, float]:
    predictions = {}
    for name, model in models.items():
        try:
            predictions[name] = model.predict(configuration)
        except PerfkbError as error:
            raise error.at(place=f"model '{name}'") from None
    return predictions


def notes_on_bounds(configuration: Configuration, models: Mapping[str, Model]) -> list[str]:
    """A bound holds for a prediction, and the program may yet break it."""
    columns = {
        name: column_of([value], isinstance(value, str)) for name, value in configuration.items()
    }
    notes = []
    for name, model in models.items():
        origin = model.origin
        if origin.error is not None and float(origin.spelled_error.rstrip("%")):
            notes.append(
                f"The bound is on what {name} predicts, with a mean {origin.error_kind} error "
                f"of {origin.spelled_error}: leave room for that."
            )
        if strays := outside(model, columns, 1)[0]:
            notes.append(f"For {name}, this is outside what was measured, in {some(strays, 8)}.")
    return notes
