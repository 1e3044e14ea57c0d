"""Columns such as `domain` and `version` join a name where they tell two entities apart.

That depends on all the rows of a dataset. So names are settled anew with each file, and come out
the same however the rows were split over files.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from perfkb.errors import PerfkbError, counted
from perfkb.names import folded, spell_number
from perfkb.store.entities import Entities
from perfkb.store.records import Attribute, Field, NameParts, Value


class _Entity(NamedTuple):
    """`base` is its name without any part. `shown` are the parts that its name has already."""

    base: str
    parts: Mapping[str, str]
    shown: Collection[str]


class Naming:
    """A part stands before an instance's name, as in `depots/p01`, and after an algorithm's."""

    def __init__(self, entities: Entities, replace: bool) -> None:
        self._entities, self._replace = entities, replace
        self._leads = entities.owner == "instance"
        # Attributes that derive from runs are not known before the import ends.
        self._seen: dict[str, dict[int, Value]] = defaultdict(dict)
        self._bases: dict[str, Value] = {}
        self.notes: list[str] = []

    def settle(self, names: Sequence[str], given: NameParts, reruns: bool) -> dict[str, str]:
        """Renames the stored entities if need be, and returns the dataset's name for those of `names` that differ.

        `reruns` says that the batch has algorithms which the dataset has too.
        """
        self._bases = {}
        if not self._entities.ids and not given.required:
            return {}
        theirs = {each.field.name: each.values for each in given.attributes}
        mine = {part: self._stored_values(part) for part in theirs}
        stored = {name: self._split(name, name, mine) for name in self._entities.ids}
        incoming = {name: self._split(name, given.bases[name], theirs) for name in names}
        joined = [
            part
            for part in theirs
            if part in given.required
            or self._tells_apart(part, stored.values(), incoming.values(), reruns)
        ]
        if not joined:
            return {}
        renamed = {name: self._name(each, joined) for name, each in stored.items()}
        self._rename(renamed)

        known = {_identity(each, joined): renamed[name] for name, each in stored.items()}
        meant = {name: self._name(each, joined) for name, each in incoming.items()}
        for name, each in incoming.items():
            if meant[name] not in self._entities.ids:  # it may be spelled otherwise
                meant[name] = known.get(_identity(each, joined), meant[name])
        self._bases = {renamed[name]: each.base for name, each in stored.items()}
        self._bases |= {meant[name]: each.base for name, each in incoming.items()}
        return meant

    def record(self, given: NameParts, meant: Mapping[str, str]) -> None:
        """Keeps the parts of the entities that were just added. What is left of a joined name is an attribute."""
        entities = self._entities
        for field, values in given.attributes:
            own = {
                meant.get(name, name): value for name, value in values.items() if value is not None
            }
            self._seen[field.name] = {entities.ids[name]: own[name] for name in own} | self._seen[
                field.name
            ]
            if field.name in entities.fields and entities.fields[field.name].role != "derived":
                self._complete(field, own)
        if self._bases and given.base_header:
            self._complete(Field(given.base_header, "text", "attribute"), self._bases)

    def _complete(self, field: Field, values: Mapping[str, Value]) -> None:
        described = self._entities.values.get(field.name, {})
        lacking = {name: value for name, value in values.items() if name not in described}
        self._entities.describe(Attribute(field, lacking), replace=False)

    def _rename(self, renamed: Mapping[str, str]) -> None:
        changed = [name for name in self._entities.stored_names() if renamed[name] != name]
        if changed:
            count, example = counted(len(changed), f"stored {self._entities.owner}"), changed[0]
            self.notes.append(
                f"Renamed {count} to tell them from new ones: '{example}' is now '{renamed[example]}'."
            )
        self._entities.rename(renamed)

    def _stored_values(self, part: str) -> dict[str, Value]:
        seen, described = self._seen[part], self._entities.values.get(part, {})
        return {
            name: described.get(name, seen.get(id_)) for name, id_ in self._entities.ids.items()
        }

    def _split(self, key: str, name: str, values: Mapping[str, Mapping[str, Value]]) -> _Entity:
        parts = {
            part: _text(value) for part in values if (value := values[part].get(key)) is not None
        }
        shown = []
        for part in parts if self._leads else reversed(parts):
            text = parts[part]
            rest = name.removeprefix(f"{text}/") if self._leads else name.removesuffix(f"/{text}")
            if rest != name:
                shown.append(part)
            name = rest
        return _Entity(name, parts, shown)

    def _name(self, entity: _Entity, joined: Collection[str]) -> str:
        parts = [
            text for part, text in entity.parts.items() if part in joined or part in entity.shown
        ]
        return "/".join([*parts, entity.base] if self._leads else [entity.base, *parts])

    def _tells_apart(
        self, part: str, stored: Collection[_Entity], incoming: Collection[_Entity], reruns: bool
    ) -> bool:
        """Whether two entities with one base differ in this part. A few relabelled instances are rather slips."""
        mine, theirs = _labels(part, stored), _labels(part, incoming)
        if any(len(labels) > 1 for labels in (*mine.values(), *theirs.values())):
            return True
        shared = [
            base for base in theirs if base in mine and None not in (*mine[base], *theirs[base])
        ]
        disputed = [base for base in shared if mine[base] != theirs[base]]
        if not disputed:
            return False
        if not self._leads:
            return True
        is_rare = 2 * len(disputed) <= len(shared)
        is_uniform = len({_label(each, part) for each in incoming}) == 1
        if is_rare and (self._replace or not reruns):
            return False
        if not is_rare and (reruns or not is_uniform):
            return True
        base = disputed[0]
        old, new = (
            next(each.parts[part] for each in side if each.base == base)
            for side in (stored, incoming)
        )
        otherwise = f"If it describes the algorithm, say --column '{part}=attribute'."
        if is_rare:
            otherwise = "If this is a correction, add --replace."
        raise PerfkbError(
            f"the instance '{base}' has {part} '{old}' in the dataset, but '{new}' here",
            hint=f"If they are two instances, say --column '{part}=instance'. {otherwise}",
        )


def _labels(part: str, entities: Collection[_Entity]) -> dict[str, set[str | None]]:
    labels = defaultdict(set)
    for entity in entities:
        labels[entity.base].add(_label(entity, part))
    return labels


def _label(entity: _Entity, part: str) -> str | None:
    return folded(entity.parts[part]) if part in entity.parts else None


def _identity(entity: _Entity, joined: Sequence[str]) -> tuple[str | None, ...]:
    return (entity.base, *(_label(entity, part) for part in joined))


def _text(value: float | str) -> str:
    return value if isinstance(value, str) else spell_number(value)
