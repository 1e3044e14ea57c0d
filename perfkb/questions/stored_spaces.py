"""Stored spaces, and what they say about models and imported configurations."""

from dataclasses import replace
from typing import TYPE_CHECKING

from perfkb.errors import PerfkbError, counted, some, suggestion
from perfkb.expressions.domains import Value
from perfkb.spaces.completion import Completion
from perfkb.spaces.soundness import indented
from perfkb.spaces.space import Configuration, Option, Space, spell
from perfkb.store.records import Attribute, Batch, Field
from perfkb.store.store import Store

if TYPE_CHECKING:
    from perfkb.influence.model.model import Model
    from perfkb.influence.model.options import Options

MAX_LISTED = 1000
_SWITCHES = {"true": 1, "false": 0, "yes": 1, "no": 0, "on": 1, "off": 0}


def stored_space(store: Store, name: str) -> Space:
    if not store.definitions("space"):
        raise PerfkbError(
            f"unknown space '{name}'", hint=f"Add it with: perfkb space add FILE --as {name}"
        )
    return Space.from_json(store.definition("space", name))


def keeping_space(store: Store, name: str | None, model: "Model") -> "Model":
    """The model with its own copy of the stored space, if one is named."""
    from perfkb.influence.model.model import KeptSpace

    if not name:
        return model
    return replace(model, spaces=(KeptSpace(name, store.definition("space", name)),))


def options_of(space: Space) -> "Options":
    """What a model needs to know of the space. A long range gives `MAX_LISTED` values, evenly spread."""
    from perfkb.influence.model import options

    def values(option: Option) -> tuple[float | str, ...]:
        if option.kind == "categorical":
            return tuple(option.values)
        listed = min(option.size, MAX_LISTED)
        return tuple(
            float(option.values[at * (option.size - 1) // max(1, listed - 1)])
            for at in range(listed)
        )

    return options.Options(
        {
            name: options.Option(each.kind, values(each), each.when is not None)
            for name, each in space.options.items()
        },
        tuple(options.Group(group.members, group.name, group.parent) for group in space.groups),
    )


def check_configurations(store: Store, space_name: str, batch: Batch) -> Batch:
    """Refuses a batch with a configuration that is not in the space.

    The result has the options typed and ordered as in the space, with those that the file leaves out wherever the
    space decides them. A column `root`, always on, need not be in the space, nor one that is always off.
    """
    space = stored_space(store, space_name)
    given, others, notes = {}, [], []
    for attribute in batch.algorithm_attributes:
        name = attribute.field.name
        if name in space.options:
            given[name] = attribute.values
        elif attribute.field.role != "option":
            others.append(attribute)
        elif set(attribute.values.values()) == {0}:
            notes.append(f"Left out '{name}', which is always off and no option of the space.")
        elif name != "root" or set(attribute.values.values()) != {1}:
            raise PerfkbError(
                f"the space '{space_name}' has no option '{name}'",
                hint=suggestion(name, space.options),
            )
    if not given:
        hint = f"It needs a column for each option: {some(space.options, 8)}."
        raise PerfkbError(
            f"the file has none of the options of the space '{space_name}'", hint=hint
        )
    algorithms = dict.fromkeys(algorithm for values in given.values() for algorithm in values)
    configurations = {
        algorithm: {
            name: _typed(space.options[name], values.get(algorithm))
            for name, values in given.items()
        }
        for algorithm in sorted(algorithms)
    }
    undecided = _complete(
        space, space_name, configurations, [name for name in space.options if name not in given]
    )
    attributes = [
        Attribute(
            Field(name, "text" if option.kind == "categorical" else "number", "option"),
            {algorithm: _stored(values[name]) for algorithm, values in configurations.items()},
        )
        for name, option in space.options.items()
        if name not in undecided
    ]
    notes += (
        [f"The file does not say how {some(undecided, 8)} of the space were set."]
        if undecided
        else []
    )
    return replace(batch, algorithm_attributes=attributes + others, notes=batch.notes + notes)


def refuse_stranding(store: Store, dataset_name: str, space_name: str) -> None:
    """Refuses a changed space that no longer has all the configurations of a dataset that uses it."""
    dataset, attributes = store.dataset(dataset_name), []
    for each in dataset.fields_of("algorithm", "option").values():
        values = store.workspace.rows(
            f"select name, {each.column} from {dataset.table('algorithm')}"
        )
        attributes.append(Attribute(each.field, dict(values)))
    try:
        check_configurations(store, space_name, Batch("", "", [], algorithm_attributes=attributes))
    except PerfkbError as error:
        error.hint = "Add the changed space under another name."
        raise error.at(place=f"the dataset '{dataset_name}'") from None


def _complete(
    space: Space, name: str, configurations: dict[str, Configuration], missing: list[str]
) -> list[str]:
    """Checks the configurations and fills in the missing options. Returns those that the space does not decide."""
    completion = Completion(space, missing) if missing else None
    invalid = []
    for algorithm, values in configurations.items():
        whole = (
            completion.complete(values) if completion else None if space.broken(values) else values
        )
        if whole is None:
            invalid.append(algorithm)
        else:
            configurations[algorithm] = whole
    if invalid:
        values = configurations[invalid[0]]
        stray = space.stray(values)
        rules = (
            [stray]
            if stray
            else completion.broken(values)
            if completion
            else [str(space.broken(values))]
        )
        raise PerfkbError(
            f"the configuration '{invalid[0]}' breaks {'this rule' if len(rules) == 1 else 'these rules together'} "
            f"of the space '{name}':{indented(rules)}",
            hint=f"Not in the space: {len(invalid):,} of {counted(len(configurations), 'configuration')}.",
        )
    return [option for option in missing if completion and option in completion.undecided]


def _typed(option: Option, cell: Value) -> Value:
    """The option's value that a cell stands for, where the reader took text for a number or a number for text."""
    if cell is None or isinstance(cell, str) == (option.kind == "categorical"):
        return cell
    if isinstance(cell, str):
        return _number(cell)
    meant = [value for value in option.values if _number(value) == cell]
    return meant[0] if len(meant) == 1 else spell(cell)


def _number(text: str) -> float | str:
    try:
        return float(_SWITCHES.get(text.lower(), text))
    except ValueError:
        return text


def _stored(value: Value) -> float | str | None:
    return float(value) if isinstance(value, int) else value
