"""Stored spaces, and the check of imported configurations against them."""

from collections.abc import Mapping
from dataclasses import replace

from perfkb.errors import PerfkbError, counted, some, suggestion
from perfkb.expressions.domains import Value
from perfkb.spaces.space import Configuration, Option, Space, spell
from perfkb.store.batch import Batch
from perfkb.store.records import Attribute, Field
from perfkb.store.store import Store
from perfkb.words import SWITCHES


def stored_space(store: Store, name: str) -> Space:
    if not store.definitions("space"):
        hint = f"Add it with: perfkb space add FILE --as {name}"
        raise PerfkbError(f"unknown space '{name}'", hint=hint)
    text = store.definition("space", name)
    try:
        return Space.from_json(text)
    except PerfkbError as error:
        raise error.at(place=f"the space '{name}'") from None


def check_configurations(store: Store, space_name: str, batch: Batch) -> Batch:
    """Refuses a batch with a configuration that is not in the space.

    The result has the options typed and ordered as in the space, with those that the file leaves
    out wherever the space decides them. A column `root`, always on, need not be in the space, nor
    one that is always off.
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
            hint = suggestion(name, space.options)
            raise PerfkbError(f"the space '{space_name}' has no option '{name}'", hint=hint)
    if not given:
        raise PerfkbError(
            f"the file has none of the options of the space '{space_name}'",
            hint=f"It needs a column for each option: {some(space.options, 8)}.",
        )

    configurations = _configurations(space, given)
    missing = [name for name in space.options if name not in given]
    undecided = _complete(space, space_name, configurations, missing)
    if undecided:
        notes.append(f"The file does not say how {some(undecided, 8)} of the space were set.")
    attributes = [
        Attribute(
            Field(name, "text" if option.kind == "categorical" else "number", "option"),
            {algorithm: _stored(values[name]) for algorithm, values in configurations.items()},
        )
        for name, option in space.options.items()
        if name not in undecided
    ]
    return replace(batch, algorithm_attributes=attributes + others, notes=batch.notes + notes)


def refuse_stranding(store: Store, dataset_name: str, space_name: str) -> None:
    """Refuses a changed space that lacks a configuration of a dataset that uses it."""
    dataset = store.dataset(dataset_name)
    attributes = []
    for stored in dataset.fields_of("algorithm", "option").values():
        query = f"select name, {stored.column} from {dataset.table('algorithm')}"
        attributes.append(Attribute(stored.field, dict(store.workspace.rows(query))))
    try:
        check_configurations(store, space_name, Batch("", "", [], algorithm_attributes=attributes))
    except PerfkbError as error:
        error.hint = "Add the changed space under another name."
        raise error.at(place=f"the dataset '{dataset_name}'") from None


def _configurations(
    space: Space, cells: Mapping[str, Mapping[str, Value]]
) -> dict[str, Configuration]:
    """Return each algorithm's configuration, from each option's cells."""
    algorithms = sorted({algorithm for column in cells.values() for algorithm in column})
    return {
        algorithm: {name: _typed(space.options[name], cells[name].get(algorithm)) for name in cells}
        for algorithm in algorithms
    }


def _complete(
    space: Space, name: str, configurations: dict[str, Configuration], missing: list[str]
) -> list[str]:
    """Checks the configurations and fills in the missing options. Returns the undecided ones."""
    from perfkb.spaces.completion import Completion
    from perfkb.spaces.soundness import indented

    completion = Completion(space, missing)
    invalid = []
    for algorithm, values in configurations.items():
        whole = completion.complete(values)
        if whole is None:
            invalid.append(algorithm)
        else:
            configurations[algorithm] = whole
    if invalid:
        rules = completion.broken(configurations[invalid[0]])
        which = "this rule" if len(rules) == 1 else "these rules together"
        total = counted(len(configurations), "configuration")
        raise PerfkbError(
            f"the configuration '{invalid[0]}' breaks {which} of the space '{name}':"
            + indented(rules),
            hint=f"Not in the space: {len(invalid):,} of {total}.",
        )
    return [option for option in missing if option in completion.undecided]


def _typed(option: Option, cell: Value) -> Value:
    """The value that a cell stands for, where the reader took text for a number or the reverse."""
    if cell is None or isinstance(cell, str) == (option.kind == "categorical"):
        return cell
    if isinstance(cell, str):
        return _number(cell)
    meant = [value for value in option.values if _number(value) == cell]
    return meant[0] if len(meant) == 1 else spell(cell)


def _number(text: str) -> float | str:
    try:
        return float(SWITCHES.get(text.lower(), text))
    except ValueError:
        return text


def _stored(value: Value) -> float | str | None:
    return float(value) if isinstance(value, int) else value
