"""The verbs for configuration spaces."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.answers.column_types import SETTING
from perfkb.api.definitions import define
from perfkb.api.verbs import File, Verbs
from perfkb.basis import Basis
from perfkb.errors import PerfkbError, counted, some
from perfkb.expressions.domains import Runs, complement, holds, pairs, size_of
from perfkb.options import several
from perfkb.questions.stored_spaces import stored_space
from perfkb.spaces.counting import count
from perfkb.spaces.limits import spell_count
from perfkb.spaces.sampling import Sampling
from perfkb.spaces.soundness import Reasons, indented, possible_positions
from perfkb.spaces.space import KINDS, Option, Space, spell
from perfkb.store.database import reading, write
from perfkb.store.store import Store

_LISTED = 20
"""Constraints, or dead options, that a note names."""
_EXPLAINED = 10
"""Dead options whose cause is looked for."""
_CAUSES = 3
_DEAD = "dead"


class Spaces(Verbs):
    def add(self, file: File, name: str, replace: bool = False) -> Answer:
        """Store the space in a TOML, SPL Conqueror XML, UVL or DIMACS file."""
        from perfkb.readers.spaces.files import read_space

        if not name.strip():
            raise PerfkbError("a space needs a name")
        space = read_space(Path(file))
        write(self.path, lambda store: define(store, "space", name, space.to_json(), replace))
        return _listing({name: space}, _summary(name, space))

    def show(self, name: str, constraints: bool = False) -> Answer:
        """List the options, with what the constraints leave of them; or all the constraints."""
        space = self._stored(name)
        if not constraints:
            return description(name, space)
        rows = [[str(constraint)] for constraint in space.constraints]
        return Answer.of(["constraint"], rows, _basis(name, [_summary(name, space)]))

    def count(self, name: str) -> Answer:
        """Count the valid configurations. Unless `exact`, the count is an upper bound."""
        space = self._stored(name)
        found = count(space)
        row = {"count": found.high, "exact": found.exact}
        notes = [_summary(name, space)]
        if not found.exact:
            row["at_least"] = found.low
            notes.append(
                "The count is an upper bound: the constraints are too hard to count. "
                f"There are at least {spell_count(found.low)}."
            )
        return Answer.one(row, _basis(name, notes))

    def sample(
        self, name: str, binary: str | Sequence[str] = (), numeric: str | None = None, seed: int = 0
    ) -> Answer:
        """List configurations: the union of the binary strategies, crossed with the design."""
        space = self._stored(name)
        sampling = Sampling(space, several(binary), numeric, seed)
        strategies = list(map(str, sampling.strategies))
        design = str(sampling.design) if sampling.design else None
        method = " + ".join(strategies)
        if design:
            method += f", crossed with {design}"
        size = counted(len(sampling.configurations), "configuration")
        notes = [f"{name}: {size}; {method}; seed {seed}", *sampling.notes]
        basis = _basis(name, notes, binary=strategies, numeric=design, seed=seed)
        return Answer(
            list(space.options),
            sampling.configurations,
            basis,
            dict.fromkeys(space.options, SETTING),
        )

    def drop(self, name: str) -> None:
        """Remove a space that no dataset uses. Models keep their copies of it."""

        def change(store: Store) -> None:
            if users := store.datasets_in(name):
                raise PerfkbError(
                    f"the space '{name}' is in use by these datasets: {some(users, 8)}",
                    hint="Drop those first, or change the space with: perfkb space add --replace",
                )
            store.undefine("space", name)

        write(self.path, change)

    def list(self) -> Answer:
        with reading(self.path) as store:
            spaces = {name: stored_space(store, name) for name in store.definitions("space")}
        return _listing(spaces, "Spaces, with their numbers of options")

    def _stored(self, name: str) -> Space:
        with reading(self.path) as store:
            return stored_space(store, name)


def _listing(spaces: dict[str, Space], note: str) -> Answer:
    rows = [
        (name, *(len(space.names(kind)) for kind in KINDS), len(space.constraints))
        for name, space in spaces.items()
    ]
    return Answer.of(("space", *KINDS, "constraints"), rows, Basis(notes=(note,)))


def _summary(name: str, space: Space) -> str:
    options = counted(len(space.options), "option")
    kinds = ", ".join(f"{len(space.names(kind)):,} {kind}" for kind in KINDS if space.names(kind))
    return f"{name}: {options} ({kinds}), {counted(len(space.constraints), 'constraint')}"


def description(name: str, space: Space) -> Answer:
    """Return a row for each option. A dead one is never on, or never has a value."""
    possible = possible_positions(space)
    remarks = {label: _remark(option, possible[label]) for label, option in space.options.items()}
    groups = {
        member: group.name or group.members[0] for group in space.groups for member in group.members
    }
    rows = [
        (label, option.kind, option.spell_values(), option.when, groups.get(label), remarks[label])
        for label, option in space.options.items()
    ]
    dead = [label for label, remark in remarks.items() if remark == _DEAD]
    constraints = list(map(str, space.constraints))
    heading = _summary(name, space)
    notes = [f"{heading}:{indented(constraints, _LISTED)}" if constraints else heading]
    if len(constraints) > _LISTED:
        notes.append("All constraints are listed by --constraints.")
    if dead:
        notes.append(f"Dead, since no valid configuration uses them: {some(dead, _LISTED)}.")
        notes += _causes(space, dead)
    basis = _basis(name, notes, dead=dead, constraints=constraints)
    return Answer.of(("option", "kind", "values", "when", "group", "remark"), rows, basis)


def _basis(name: str, notes: list[str], **details: Any) -> Basis:
    return Basis(notes=tuple(notes)).with_details(space=name, **details)


def _remark(option: Option, possible: Runs) -> str | None:
    """Say what the constraints take from an option's values."""
    never = [
        (start, min(stop, option.size))
        for start, stop in pairs(complement(possible, option.size + 1))
        if start < option.size
    ]
    if never == [(0, option.size)] or (option.kind == "binary" and not holds(possible, 1)):
        return _DEAD
    if not never:
        return None
    if size_of(possible) == 1:
        value = "on" if option.kind == "binary" else spell(option.values[possible[0]])
        return f"always {value}"
    spelled = []
    for start, stop in never:
        if option.kind == "numeric" and stop - start > 2:
            spelled.append(f"{spell(option.values[start])} to {spell(option.values[stop - 1])}")
        else:
            spelled += map(spell, option.values[start:stop])
    return f"never {some(spelled, 6)}"


def _causes(space: Space, dead: list[str]) -> list[str]:
    reasons = Reasons(space)
    killed_by: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name in dead[:_EXPLAINED]:
        option = space.options[name]
        first_in_use = 1 if option.kind == "binary" else 0
        used = reasons.encoding.test(name, (first_in_use, option.size))
        killed_by[tuple(reasons.against([used]))].append(name)
    causes = []
    for rules, names in killed_by.items():
        verb = "is" if len(names) == 1 else "are"
        causes.append(f"{some(names, 8)} {verb} dead because of:{indented(rules, 12)}")
    return causes[:_CAUSES]
