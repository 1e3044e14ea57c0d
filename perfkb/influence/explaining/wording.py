"""The conditions under which an effect holds, and their words, which read one way only."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from perfkb.influence.arrays import Column, Columns, row_count
from perfkb.influence.explaining.contrasts import numbers_in
from perfkb.influence.model.conditions import Condition, conditions_in
from perfkb.influence.model.options import Options
from perfkb.names import natural, spell_name


class Stretch(NamedTuple):
    """One of these `members` of a numbered group is on, and none of the `others`."""

    members: tuple[str, ...]
    others: tuple[str, ...]

    @property
    def option(self) -> str:
        return self.members[0]

    @property
    def opposite(self) -> "Stretch":
        return Stretch(self.others, self.members)

    def holds(self, columns: Columns) -> Column:
        return np.asarray(sum(columns[member] == 1 for member in self.members)) > 0


Clause: TypeAlias = Condition | Stretch
Conjunction: TypeAlias = tuple[Clause, ...]


def clauses_in(options: Options, columns: Columns) -> list[Clause]:
    """Return the conditions on single options, and the thresholds of numbered groups."""
    clauses: list[Clause] = [*conditions_in(options, columns)]
    for group in options.groups_in(columns):
        names = tuple(member for member in group.members if member in columns)
        if numbers_in(list(names)) is not None and Stretch(names, ()).holds(columns).all():
            clauses += [Stretch(names[cut:], names[:cut]) for cut in range(2, len(names) - 1)]
    return clauses


def any_holds(alternatives: Sequence[Conjunction], columns: Columns) -> Column:
    always = np.ones(row_count(columns), bool)
    met = [[always, *(clause.holds(columns) for clause in own)] for own in alternatives]
    return np.asarray(np.any([np.all(own, axis=0) for own in met], axis=0))


def spelled(alternatives: Sequence[Conjunction], options: Options) -> str:
    """Spell a condition as `among` reads it. A `not` comes last, so its reach is plain."""
    texts = []
    for conjunction in alternatives:
        parts = sorted(_parts(conjunction, options), key=_is_negation)
        if len(parts) > 1:
            parts = [f"({part})" if " or " in part and part[0] != "(" else part for part in parts]
        text = " and ".join(parts)
        texts.append(f"({text})" if len(parts) > 1 and len(alternatives) > 1 else text)
    return " or ".join(sorted(sorted(texts, key=natural), key=_is_negation))


def _parts(conjunction: Conjunction, options: Options) -> list[str]:
    """Spell the clauses in the options' order. Stretches of one group become one."""
    parts: dict[object, str] = {}
    for clause in sorted(conjunction, key=lambda clause: options.position[clause.option]):
        if isinstance(clause, Condition):
            parts[clause] = clause.spelled(options)
            continue
        excluded = {name for own in conjunction if isinstance(own, Stretch) for name in own.others}
        members = [spell_name(member) for member in clause.members if member not in excluded]
        parts[options.group_of[clause.option]] = " or ".join(members)
    return list(parts.values())


def _is_negation(text: str) -> bool:
    return text.startswith("not ")
