"""Which of a dataset's instances or algorithms a file means, where it calls them otherwise."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from perfkb.errors import PerfkbError, some, suggestion
from perfkb.names import folded, spell_number, spell_value
from perfkb.store.entities import RESERVED, Entities
from perfkb.store.records import Attribute, Value

NONE = "None"
"""A choice of a tuner's option, which is not the same as leaving it unset."""
_COMPRESSED = r"\.(xz|gz|bz2|lzma|zst)"
_EXTENSION = re.compile(rf"\.[a-z]+\d?({_COMPRESSED})?$")
Settings = Mapping[str, Sequence[Value]]
"""For each option, its value in each of some configurations."""


def meant_by(entities: Entities, names: Collection[str], attribute: str | None) -> dict[str, str]:
    """Return the entity that each name means, if it can mean only one.

    It has that name, or that value of the attribute, or a name that is only spelled otherwise.
    Failing those, it is an instance whose name adds a file's extension, such as `.mps.gz`.
    """
    meant = {name: name for name in names if name in entities.ids}
    holders = _holders(entities, attribute) if attribute else {}
    loosely, by_stem = defaultdict(list), defaultdict(list)
    for name in entities.ids.keys() - meant.keys():
        loosely[folded(name)].append(name)
        if entities.owner == "instance":
            by_stem[_EXTENSION.sub("", name)].append(name)
    for name in names:
        held = holders.get(name) or loosely[folded(name)] or by_stem[name]
        if name not in meant and len(held) == 1:
            meant[name] = held[0]
    return meant


def _holders(entities: Entities, attribute: str) -> dict[str, list[str]]:
    if attribute not in (*entities.fields, *RESERVED):
        raise PerfkbError(
            f"the dataset's {entities.owner}s have no attribute '{attribute}' to match",
            hint=suggestion(attribute, [*entities.fields, "name"]),
        )
    values: Mapping[str, Value] = {name: name for name in entities.stored_names()}
    holders: dict[str, list[str]] = {}
    for name, value in entities.values.get(attribute, values).items():
        holders.setdefault(value if isinstance(value, str) else spell_value(value), []).append(name)
    return holders


def matching(entities: Entities, names: Sequence[str], attribute: str) -> dict[str, str]:
    """The entity whose attribute has each of these values, if need be as a bare file name."""
    owner = entities.owner
    if not entities.earlier:
        message = "--match joins a file to a dataset that exists, and there is none of this name"
        raise PerfkbError(message)
    holders = _holders(entities, attribute)
    loosely = defaultdict(list)
    for value, held in holders.items():
        loosely[_bare_file_name(value)].extend(held)

    def candidates(name: str) -> list[str]:
        if name in holders:
            return holders[name]
        return [name] if name in entities.ids else loosely[_bare_file_name(name)]

    if absent := [name for name in names if not candidates(name)]:
        message = f"no {owner} of the dataset has the {attribute} {some(absent)}"
        raise PerfkbError(message, hint=suggestion(absent[0], holders))
    matched: dict[str, str] = {}
    for name in names:
        entity, *others = held = candidates(name)
        if others:
            raise PerfkbError(
                f"'{name}' is the {attribute} of several {owner}s: {some(held)}",
                hint="Write one of these names in its place; the two kinds can be mixed.",
            )
        if matched.setdefault(entity, name) != name:
            raise PerfkbError(f"'{matched[entity]}' and '{name}' both match the {owner} '{entity}'")
    return {name: entity for entity, name in matched.items()}


def _bare_file_name(path: str) -> str:
    return re.sub(rf"^.*[/\\]|{_COMPRESSED}$", "", path)


def configuration_names(settings: Settings, numeric: Collection[str] = ()) -> list[str]:
    """Name each configuration after its binary options that are on, and the others' values.

    An option that has only 0 and 1 is binary, unless it is known to be `numeric`.
    """
    pieces = []
    for option, values in settings.items():
        distinct = set(values) - {None}
        if set(values) <= {0, 1} and option not in numeric:
            texts: dict[Value, str] = {0 if option == "root" else 1: option}
        else:
            texts = {value: f"{option}={_text(value)}" for value in distinct}
        pieces.append(map(texts.get, values))
    return [",".join(filter(None, parts)) or "(none)" for parts in zip(*pieces, strict=True)]


def names_from_options(entities: Entities) -> list[str]:
    """Return the names that a dataset's configurations would have if they came in one table."""
    options = _options(entities)
    return configuration_names({name: [*map(options[name].get, entities.ids)] for name in options})


def configured_as(
    entities: Entities,
    names: Sequence[str],
    attributes: Sequence[Attribute],
    conditional: bool = False,
) -> dict[str, str]:
    """Return the dataset's name for each of these configurations that it already has.

    A new one whose name is taken, since an option looked binary in its file, is named after all its
    settings. If options are `conditional`, those of only one side are unset on the other, and what
    seemed unset may prove to be the choice `None` as a study grows.
    """
    _admit_none(entities, attributes)
    mine = _options(entities)
    theirs = {field.name: values for field, values in attributes if field.role == "option"}
    if not mine:
        return {}
    texts = {name for name, field in entities.fields.items() if field.type == "text"}
    if conditional and not mine.keys().isdisjoint(theirs):
        unset: dict[str, dict[str, Value]] = {name: {} for name in (*mine, *theirs)}
        mine, theirs = unset | mine, unset | theirs
    if differing := sorted(mine.keys() ^ theirs.keys()):
        raise PerfkbError(
            f"the file and the dataset have different options: {some(differing, 8)}",
            hint="Add the missing columns, or import it as a dataset of its own.",
        )

    def rows(
        names: Iterable[str], options: Mapping[str, Mapping[str, Value]]
    ) -> Iterable[tuple[Value, ...]]:
        columns = []
        for option in mine:
            values = list(map(options[option].get, names))
            columns.append(list(map(_text, values)) if option in texts else values)
        return zip(*columns, strict=True)

    known = dict(zip(rows(entities.ids, mine), entities.ids, strict=True))
    given = dict(zip(names, rows(names, theirs), strict=True))
    unclaimed = known.keys() - given.values() if conditional else set()
    renamed = {}
    for name, values in given.items():
        if values in known:
            renamed[name] = known[values]
        elif (earlier := tuple(None if value == NONE else value for value in values)) in unclaimed:
            renamed[name] = known[earlier]
        elif name in entities.ids:
            settings = {option: [value] for option, value in zip(mine, values, strict=True)}
            (renamed[name],) = configuration_names(settings, numeric=mine)
    return renamed


def _admit_none(entities: Entities, attributes: Sequence[Attribute]) -> None:
    """Turn the numeric options into categorical ones that now have the choice `None` too."""
    for field, values in attributes:
        stored = entities.fields.get(field.name)
        if stored and (stored.role, stored.type, field.type) == ("option", "number", "text"):
            words = {str(value) for value in values.values() if value is not None}
            if {word for word in words if word[:1].isalpha()} == {NONE}:
                own = entities.values[field.name]
                own |= {name: _text(value) for name, value in own.items()}
                entities.fields[field.name] = field


def _options(entities: Entities) -> dict[str, dict[str, Value]]:
    options = [name for name, field in entities.fields.items() if field.role == "option"]
    return {name: entities.values[name] for name in options}


def _text(value: Value) -> str | None:
    return value if value is None or isinstance(value, str) else spell_number(value)
