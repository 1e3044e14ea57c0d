"""Every plausible layout of a table that agrees with what the user has said."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from perfkb.errors import some
from perfkb.readers import vocabulary
from perfkb.readers.request import KEYS, MEASURES, NAMING, Request, Role
from perfkb.readers.tables import hints
from perfkb.readers.tables.candidates import traits
from perfkb.readers.tables.candidates.column_groups import groups_of
from perfkb.readers.tables.candidates.keys import Keys, assignments, possible_keys
from perfkb.readers.tables.candidates.spreads import MAX_COMPARED, Spread, blocks_of
from perfkb.readers.tables.candidates.sweeps import sweeps_of
from perfkb.readers.tables.candidates.traits import Stated
from perfkb.readers.tables.sampled_rows import Column, Sample


@dataclass(eq=False)
class Candidate:
    """A layout. The headers of a `spread` name what is `across`.

    `possible` are the columns that might have been keys.
    """

    sample: Sample
    stated: Stated
    possible: list[Column]
    keys: Keys
    spread: Spread | None = None
    across: str | None = None

    @cached_property
    def layout(self) -> str:
        if self.spread:
            return "wide"
        return "configurations" if "option" in self.keys.values() else "long"

    @cached_property
    def columns(self) -> dict[str, list[Column]]:
        """The columns that the signs look at, by the part that they play.

        Beside the keys' roles, a `rival` is ranked against others in a wide table. An `unused` one
        splits what would count as repetitions. Any `other` is a measure, or is only kept.
        """
        parts = defaultdict(list)
        for column, role in self.keys.items():
            if column.varies or self.sample.size == 1:
                parts[role].append(column)
        taken = {*self.keys, *(self.spread.members if self.spread else ())}
        parts["rival"] = self.spread.rivals if self.spread else []
        parts["unused"] = [c for c in self.possible if c not in taken and not self._follows(c)]
        taken.update(self.spread.totals if self.spread else ())
        taken.update(c for c, role in self.stated.items() if role.kind in ("attribute", "ignore"))
        parts["other"] = [column for column in self.sample.columns if column not in taken]
        del parts["other"][MAX_COMPARED:-MAX_COMPARED]
        return parts

    def _follows(self, column: Column) -> bool:
        """Whether the keys determine a column.

        A run's number explains no name that comes again. If it never repeats, it explains nothing.
        """
        is_name = column.is_text and not column.is_unique
        telling = [
            key
            for key, role in self.keys.items()
            if role != "repetition" or not (key.is_unique or is_name)
        ]
        return self.sample.determines(telling, column)

    @property
    def has_rivals(self) -> bool:
        """Whether several columns are ranked against each other."""
        return self.spread is not None and len(self.spread.names) > 1

    @cached_property
    def algorithms(self) -> list[Column]:
        return self.columns["algorithm"] + self.columns["option"]

    @cached_property
    def shape(self) -> tuple[int, int]:
        """The numbers of algorithms and of instances in the sample."""
        algorithms = self.sample.distinct(self.algorithms)
        instances = self.sample.distinct(self.columns["instance"])
        names = len(self.spread.names) if self.spread else 1
        if self.across == "algorithm":
            return algorithms * names, instances if self.keys else self.sample.size
        return algorithms, instances * (names if self.across == "instance" else 1)

    @cached_property
    def effect(self) -> Hashable:
        """Two candidates with the same effect differ in names at most."""

        def described_by(keys: list[Column]) -> frozenset[Column]:
            described = [column for column in self.possible if self.sample.determines(keys, column)]
            return frozenset(described or keys)

        algorithms = self.algorithms
        varying = algorithms + self.columns["instance"]
        if len(varying) == 1 and varying[0].is_numeric and not self.has_rivals:
            return described_by(varying)  # one series, be its points settings or instances
        named = frozenset(algorithms) if len(algorithms) > 1 else described_by(algorithms)
        keys = named, described_by(self.columns["instance"])
        if not self.spread or not self.has_rivals:
            return keys
        firsts = {role.of: column for column, role in reversed(self.spread.members.items())}
        return keys, self.across, frozenset(firsts.values())

    def __str__(self) -> str:
        parts = []
        for role in ("option", *NAMING):
            sources = [f"'{column.header}'" for column in self.keys if self.keys[column] == role]
            if role == self.across:
                sources.append("the headers")
            if sources:
                parts.append(f"{role}s from {some(sources)}")
        return ", ".join(parts)


def candidates_of(sample: Sample, stated: Stated, request: Request) -> list[Candidate]:
    possible = possible_keys(sample, stated)
    candidates = []
    for keys in sweeps_of(sample, possible, stated):
        sweep = Candidate(sample, stated, possible, keys)
        first, *others = sweep.columns["option"] or [c for c in keys if keys[c] == "option"]
        is_list_of_names = not others and (traits.is_text(first) or traits.says_algorithm(first))
        is_sweep = not is_list_of_names and (first.varies or sample.size == 1)
        if is_sweep or request.reader or first in stated:
            candidates.append(sweep)
    has_options = any(role.kind == "option" for role in stated.values())
    if not has_options and request.reader != "configurations":
        spreads = _spreads(sample, stated, request)
        for keys in assignments(sample, possible, stated):
            candidates += _long_and_wide(Candidate(sample, stated, possible, keys), spreads)
    return [candidate for candidate in candidates if fits(candidate, stated, request)]


def _long_and_wide(long: Candidate, spreads: list[Spread]) -> Iterator[Candidate]:
    keys, stated, request = long.keys, long.stated, long.sample.table.request
    algorithms = [column for column in long.columns["algorithm"] if column not in stated]
    spreads = [spread for spread in spreads if spread.members.keys().isdisjoint(keys)]
    is_described = any(role.of for role in stated.values())
    for spread in spreads:
        for across in NAMING if len(spread.names) > 1 or is_described else ():
            if _can_name(spread, across, long):
                own = {c: r for c, r in keys.items() if c.varies or r != across or c in stated}
                yield replace(long, keys=own, spread=spread, across=across)

    lone = [spread for spread in spreads if _is_only_result(spread, long)]
    if lone and request.reader != "long" and "algorithm" not in keys.values():
        yield replace(long, spread=lone[0], across="algorithm")
    are_settings = algorithms and all(
        (column.is_numeric or column.is_truth)
        and not (traits.says_algorithm(column) or traits.suggests_algorithm(column))
        for column in keys
        if keys[column] == "algorithm"
    )
    if not are_settings or request.reader or algorithms != long.columns["algorithm"]:
        yield long
    elif any(map(traits.is_no_workload, long.columns["instance"])):  # else it is among the sweeps
        yield replace(long, keys=keys | dict.fromkeys(algorithms, "option"))


def _can_name(spread: Spread, across: str, long: Candidate) -> bool:
    """Headers complete another name only if they are numbered, and never that of an algorithm."""
    rivals = [column for column in long.columns[across] if column not in long.stated]
    if across == "algorithm":
        return not rivals
    if spread.headers.style != "words" or long.sample.table.request.across == across:
        return True
    return across == "instance" and not rivals


def _is_only_result(spread: Spread, long: Candidate) -> bool:
    """Whether the table is one program's, and its only column of results has that one's name."""
    first, *others = spread.members
    stated = long.stated
    if others or hints.names_a_quantity(first.header) or hints.mentions(first.header, hints.TIME):
        return not others and first in stated
    if first not in stated and (first.is_unnamed or len(long.keys) > 1 or first.is_first):
        return False
    return all(
        column is first or column in stated or hints.says(column.header, hints.PROPERTY, "m")
        for column in long.columns["other"]
        if column.is_numeric
    )


def _spreads(sample: Sample, stated: Stated, request: Request) -> list[Spread]:
    """One column that is stated to be `of` a name shows how all the headers are split."""
    described = {column: role for column, role in stated.items() if role.of}
    if len(described) > 1:
        return [Spread(described)]
    is_wide = request.reader == "wide"
    forced = [column for column, role in stated.items() if is_wide and role == Role("measure")]
    allowed = {*forced, *described, *(c for c, role in stated.items() if role.kind == "keep")}
    free = [column for column in sample.columns if column not in stated or column in allowed]
    groups = [] if forced else list(groups_of(free, request))
    for column, role in described.items():
        fitting = [g for g in groups if column in g.members and g.members[column].of == role.of]
        return fitting or [Spread(described)]
    wanted = [group for group in groups if group.field in request.measures]
    return wanted or [*groups, *blocks_of(free, forced, request)]


def fits(candidate: Candidate, stated: Stated, request: Request) -> bool:
    """Whether a layout agrees with all that the user has said."""
    if request.reader not in (None, candidate.layout):
        return False
    if request.across not in (None, candidate.across):
        return False
    members = candidate.spread.members if candidate.spread else {}
    if not all(_agrees(candidate, column, role, request) for column, role in stated.items()):
        return False
    if request.algorithm and not all(
        traits.suggests_algorithm(column) or column in stated for column in candidate.algorithms
    ):
        return False
    if candidate.spread and not candidate.spread.field:
        return True
    held = [role.kind for role in members.values()] or candidate.sample.table.header
    has_measures = all(vocabulary.position(name, held) is not None for name in request.measures)
    return has_measures and len(candidate.keys) < len(candidate.sample.columns)


def _agrees(candidate: Candidate, column: Column, role: Role, request: Request) -> bool:
    spread = candidate.spread
    member = spread.members.get(column) if spread else None
    if role.of:
        return member is not None and member.of == role.of
    if role.kind in KEYS:
        return candidate.keys.get(column) == role.kind
    if spread and role.kind in MEASURES:
        is_ranked = member is not None and not spread.field
        return request.reader is not None and (is_ranked or role.kind != "measure")
    return role.kind in ("text", "number", "keep") or not (member or column in candidate.keys)
