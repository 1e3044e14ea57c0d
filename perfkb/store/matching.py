"""Which of a dataset's instances or algorithms a file means, where it calls them something else."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from perfkb.errors import PerfkbError, some, suggestion
from perfkb.names import folded, spell_number, spell_value
from perfkb.store.entities import RESERVED, Entities
from perfkb.store.records import Attribute, Value


def meant_by(entities: Entities, names: Collection[str], attribute: str | None) -> dict[str, str]:
    """For those names that can mean only one entity, that one: by name, by the attribute, or spelled otherwise."""
    meant = {name: name for name in names if name in entities.ids}
    holders, loosely = (
        _holders(entities, attribute) if attribute else {},
        defaultdict[str, list[str]](list),
    )
    for name in entities.ids.keys() - meant.keys():
        loosely[folded(name)].append(name)
    found = {
        name: holders.get(name) or loosely[folded(name)] for name in names if name not in meant
    }
    return meant | {name: held[0] for name, held in found.items() if len(held) == 1}


def _holders(entities: Entities, attribute: str) -> dict[str, list[str]]:
    if attribute not in (*entities.fields, *RESERVED):
        hint = suggestion(attribute, [*entities.fields, "name"])
        raise PerfkbError(
            f"the dataset's {entities.owner}s have no attribute '{attribute}' to match", hint=hint
        )
    holders: dict[str, list[str]] = {}
    for name, value in entities.values.get(
        attribute, {name: name for name in entities.stored_names()}
    ).items():
        holders.setdefault(value if isinstance(value, str) else spell_value(value), []).append(name)
    return holders


def matching(entities: Entities, names: Sequence[str], attribute: str) -> dict[str, str]:
    """The entity whose attribute has each of these values, if need be without folder and compression suffix."""
    if not entities.earlier:
        raise PerfkbError(
            "--match joins a file to a dataset that exists, and there is none of this name"
        )
    holders, loosely = _holders(entities, attribute), defaultdict[str, list[str]](list)
    for value, held in holders.items():
        loosely[_bare_file_name(value)] += held
    found = {
        n: holders.get(n) or ([n] if n in entities.ids else loosely.get(_bare_file_name(n), []))
        for n in names
    }
    if absent := [name for name in names if not found[name]]:
        message = f"no {entities.owner} of the dataset has the {attribute} {some(absent)}"
        raise PerfkbError(message, hint=suggestion(absent[0], holders))
    matched: dict[str, str] = {}
    for name, held in found.items():
        if len(held) > 1:
            message = f"'{name}' is the {attribute} of several {entities.owner}s: {some(held)}"
            raise PerfkbError(
                message, hint="Write one of these names in its place; the two kinds can be mixed."
            )
        if matched.setdefault(held[0], name) != name:
            raise PerfkbError(
                f"'{matched[held[0]]}' and '{name}' both match the {entities.owner} '{held[0]}'"
            )
    return {name: entity for entity, name in matched.items()}


def configured_as(
    entities: Entities, names: Sequence[str], attributes: Sequence[Attribute]
) -> dict[str, str]:
    """For each of these configurations that the dataset already has, its name there.

    A new one whose name is taken, since an option looked binary in its file, gets all its settings as a name.
    """
    mine = {
        name: entities.values[name]
        for name, field in entities.fields.items()
        if field.role == "option"
    }
    theirs = {each.field.name: each.values for each in attributes if each.field.role == "option"}
    if not mine:
        return {}
    if differing := sorted(mine.keys() ^ theirs.keys()):
        message = f"the file and the dataset have different options: {some(differing, 8)}"
        raise PerfkbError(
            message, hint="Add the missing columns, or import it as a dataset of its own."
        )

    def settings(
        names: Iterable[str], options: Mapping[str, Mapping[str, Value]]
    ) -> dict[str, tuple[Value, ...]]:
        columns = []
        for option in mine:
            values = list(map(options[option].get, names))
            columns.append(
                [_text(v) for v in values] if entities.fields[option].type == "text" else values
            )
        return dict(zip(names, zip(*columns, strict=True), strict=True))

    known, renamed = {values: name for name, values in settings(entities.ids, mine).items()}, {}
    for name, values in settings(names, theirs).items():
        if values in known:
            renamed[name] = known[values]
        elif name in entities.ids:
            renamed[name] = ",".join(
                f"{o}={_text(v)}" for o, v in zip(mine, values, strict=True) if v is not None
            )
    return renamed


def _text(value: Value) -> str | None:
    return value if value is None or isinstance(value, str) else spell_number(value)


def _bare_file_name(path: str) -> str:
    return re.sub(r"^.*[/\\]|\.(xz|gz|bz2|lzma|zst)$", "", path)
