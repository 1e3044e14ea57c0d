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

Labels = dict[str, set[str | None]]
"""For each base of a name, the values that one part has beside it."""


class _Entity(NamedTuple):
    """An instance or algorithm.

    `base` is its name without any part. `shown` are the parts that its name has already.
    """

    base: str
    parts: Mapping[str, str]
    shown: Collection[str]

    def label(self, part: str) -> str | None:
        return folded(self.parts[part]) if part in self.parts else None

    def identity(self, joined: Sequence[str]) -> tuple[str | None, ...]:
        return (self.base, *map(self.label, joined))


class Naming:
    """A part stands before an instance's name, as in `depots/p01`, and after an algorithm's."""

    def __init__(self, entities: Entities, replace: bool) -> None:
        self._entities, self._replace = entities, replace
        self._leads = entities.owner == "instance"
        # Attributes that derive from runs are not known before the import ends.
        self._seen: dict[str, dict[int, Value]] = defaultdict(dict)
        self._bases: dict[str, Value] = {}
        self.has_renamed = False
        self.notes: list[str] = []

    def settle(
        self, names: Sequence[str], given: NameParts, reruns: bool, columns: Collection[str]
    ) -> dict[str, str]:
        """Renames stored entities if need be, and gives the dataset's names for the batch's.

        `reruns` says that the batch has algorithms which the dataset has too. `columns` are those
        of the dataset's runs, in which an empty part is a value of its own.
        """
        self._bases = {}
        if not self._entities.ids and not given.required:
            return {}
        theirs = {attribute.field.name: attribute.values for attribute in given.attributes}
        mine = {part: self._stored_values(part) for part in theirs}
        stored = {name: self._split(name, name, mine) for name in self._entities.ids}
        incoming = {name: self._split(name, given.bases[name], theirs) for name in names}

        joined = []
        for part in theirs:
            sides = _labels(part, stored.values()), _labels(part, incoming.values())
            empty_differs = part in columns and not self._leads
            varies = any(len(labels) > 1 for side in sides for labels in side.values())
            if part in given.required or varies:
                joined.append(part)
            elif _disputed(*sides, empty_differs):
                may_be_slips = part in given.labels
                if not may_be_slips or self._are_others(part, *sides, reruns):
                    joined.append(part)
        if not joined:
            return {}

        renamed = {name: self._name(entity, joined) for name, entity in stored.items()}
        self.rename(renamed)
        known = {entity.identity(joined): renamed[name] for name, entity in stored.items()}
        meant = {name: self._name(entity, joined) for name, entity in incoming.items()}
        for name, entity in incoming.items():
            if meant[name] not in self._entities.ids:  # it may be spelled otherwise
                meant[name] = known.get(entity.identity(joined), meant[name])
        self._bases = {renamed[name]: entity.base for name, entity in stored.items()}
        self._bases |= {meant[name]: entity.base for name, entity in incoming.items()}
        return meant

    def record(self, given: NameParts, meant: Mapping[str, str]) -> None:
        """Keeps the parts of the entities that were just added, and the bases of joined names."""
        entities = self._entities
        for field, values in given.attributes:
            own = {meant.get(name, name): part for name, part in values.items() if part is not None}
            for name, value in own.items():
                self._seen[field.name].setdefault(entities.ids[name], value)
            if field.name in entities.fields and entities.fields[field.name].role != "derived":
                self._complete(field, own)
        if self._bases and given.base_header:
            self._complete(Field(given.base_header, "text", "attribute"), self._bases)

    def rename(self, renamed: Mapping[str, str]) -> None:
        if changed := [name for name in self._entities.stored_names() if renamed[name] != name]:
            self.has_renamed = True
            count = counted(len(changed), f"stored {self._entities.owner}")
            example = f"'{changed[0]}' is now '{renamed[changed[0]]}'"
            self.notes.append(f"Renamed {count} to tell them from new ones: {example}.")
        self._entities.rename(renamed)

    def _complete(self, field: Field, values: Mapping[str, Value]) -> None:
        described = self._entities.values.get(field.name, {})
        lacking = {name: value for name, value in values.items() if name not in described}
        self._entities.describe(Attribute(field, lacking), replace=False)

    def _stored_values(self, part: str) -> dict[str, Value]:
        seen, described = self._seen[part], self._entities.values.get(part, {})
        ids = self._entities.ids
        return {name: described.get(name, seen.get(ids[name])) for name in ids}

    def _split(self, key: str, name: str, values: Mapping[str, Mapping[str, Value]]) -> _Entity:
        parts = {}
        for part, by_name in values.items():
            if (value := by_name.get(key)) is not None:
                parts[part] = value if isinstance(value, str) else spell_number(value)
        shown = []
        for part in parts if self._leads else reversed(parts):
            text = parts[part]
            rest = name.removeprefix(f"{text}/") if self._leads else name.removesuffix(f"/{text}")
            if rest != name:
                shown.append(part)
            name = rest
        return _Entity(name, parts, shown)

    def _name(self, entity: _Entity, joined: Collection[str]) -> str:
        parts = [entity.parts[part] for part in entity.parts if part in (*joined, *entity.shown)]
        return "/".join([*parts, entity.base] if self._leads else [entity.base, *parts])

    def _are_others(self, part: str, mine: Labels, theirs: Labels, reruns: bool) -> bool:
        """Whether instances with another label, such as a family, are other instances.

        A few of them are rather slips, and one label for a whole file may be the algorithm's.
        """
        disputed = _disputed(mine, theirs, empty_differs=False)
        agreed = [base for base in theirs if mine.get(base) == theirs[base] != {None}]
        are_few = len(disputed) <= len(agreed)
        if are_few and (self._replace or not reruns):
            return False
        if not are_few and (reruns or len(set().union(*theirs.values())) > 1):
            return True
        base = disputed[0]
        (old,), (new,) = mine[base], theirs[base]
        otherwise = f"If it describes the algorithm, say --column '{part}=attribute'."
        if are_few:
            otherwise = "If this is a correction, add --replace."
        raise PerfkbError(
            f"the instance '{base}' has {part} '{old}' in the dataset, but '{new}' here",
            hint=f"If they are two instances, say --column '{part}=instance'. {otherwise}",
        )


def _labels(part: str, entities: Collection[_Entity]) -> Labels:
    labels: Labels = {}
    for entity in entities:
        labels.setdefault(entity.base, set()).add(entity.label(part))
    return labels


def _disputed(mine: Labels, theirs: Labels, empty_differs: bool) -> list[str]:
    differing = [base for base in theirs if base in mine and mine[base] != theirs[base]]
    return [base for base in differing if empty_differs or None not in mine[base] | theirs[base]]
