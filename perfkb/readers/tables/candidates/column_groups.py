"""Several columns per algorithm, headed by name and field: `ashTime, ashCost, elmTime`."""

import re
from collections import defaultdict
from collections.abc import Iterator

from perfkb.readers import vocabulary
from perfkb.readers.request import Request, Role
from perfkb.readers.tables import hints
from perfkb.readers.tables.candidates.spreads import Spread
from perfkb.readers.tables.candidates.traits import ends_in_a_method
from perfkb.readers.tables.cells.units import bracketed_unit, is_time_unit, split_unit
from perfkb.readers.tables.sampled_rows import Column
from perfkb.readers.tables.totals import is_function, is_summary

_GAP = re.compile(
    r"""[ _.:|,@-]+
    | /(?!s\b|sec\b|op\b)           # a slash, but not that of a rate
    | (?<=[a-z0-9])(?=[A-Z][a-z])   # z3Time
    | (?<=[a-z]{2})(?=[A-Z])        # timeDFS
    | (?<=[A-Za-z])(?=\d+$)         # t0
    | (?<=\w)(?=\()                 # time(ash)
    | (?<=^time)(?!s$|out|step|stamp)(?=[a-z])
    """,
    re.VERBOSE,
)
_LONGEST = 200


def groups_of(free: list[Column], request: Request) -> Iterator[Spread]:
    """Yield ways to group the columns. The names are those that share a field, the anchor."""
    wanted = next(iter(request.measures), "")
    for names_first in (True, False):
        holders = _shared_fields(free, names_first)
        likelihood = {
            held: (
                vocabulary.position(wanted, [held]) is not None,
                is_quantity(held),
                len(columns),
                hints.names_a_time(held),
                len(held),
            )
            for held, columns in holders.items()
        }
        anchors = sorted(holders, key=likelihood.__getitem__, reverse=True)
        seen = []
        for anchor in anchors[:2] + [held for held in anchors if hints.names_a_time(held)][:1]:
            names = _without_totals(holders[anchor], request)
            for own in (names, {name: names[name] for name in names if not is_no_name(name)}):
                members = _members(free, holders[anchor], anchor, names_first, request)
                totals = [column for column, role in members.items() if role.of not in names]
                members = {column: role for column, role in members.items() if role.of in own}
                places = {(role.kind, role.of) for role in members.values()}
                if len(members) == len(own) and all(map(str.isdigit, own)):
                    continue  # `p1, p2` are whole names, unless other fields share the numbers
                if len(own) > 1 and len(places) == len(members) and own.keys() not in seen:
                    seen.append(own.keys())
                    yield Spread(members, totals, anchor)


def _members(
    free: list[Column], names: dict[str, Column], anchor: str, names_first: bool, request: Request
) -> dict[Column, Role]:
    members = {}
    for column in free:
        fitting = [split for split in _splits(column.header, names_first) if split[0] in names]
        if column.header in names:
            members[column] = Role(_under_bare_name(column, anchor, request), None, column.header)
        elif fitting:
            name, held = max(fitting, key=lambda split: len(split[0]))
            members[column] = Role(_without_time_unit(held), _time_unit(held, name), name)
    return members


def _time_unit(held: str, name: str) -> str | None:
    """In `time taken (ms) ash`, the split may leave the unit with the name."""
    bracketed = re.findall(r"[(\[](\w+)[)\]]", name) if hints.names_a_time(held) else []
    return hints.time_unit(held) or next(filter(is_time_unit, bracketed), None)


def is_quantity(held: str) -> bool:
    """Whether a field's name says what was measured."""
    words = (hints.QUANTITY, hints.STATUS, "answer|solved|t")
    is_plain = hints.names_a_quantity(held) and hints.mentions(held, *words)
    return is_plain or hints.says(held, *words) or bool(hints.rate_in(held) or bracketed_unit(held))


def is_no_name(name: str) -> bool:
    """In `user time, system time` and `a vs b time`, the first words name no algorithms."""
    if ends_in_a_method(name):
        return False
    is_derived = hints.mentions(name, hints.TIME, hints.DERIVED) or " - " in name
    return is_derived or hints.names_a_quantity(name) or bool(hints.rate_in(name))


def _shared_fields(free: list[Column], names_first: bool) -> dict[str, dict[str, Column]]:
    """For each field that several names have, their columns."""
    holders: dict[str, dict[str, Column]] = defaultdict(dict)
    for column in free:
        if not hints.is_limit(column.header, column.varies):
            for name, held in _splits(column.header, names_first):
                holders[_without_time_unit(held)][name] = column
    headers = {column.header for column in free}
    return {
        held: own
        for held, own in holders.items()
        if len(own) > 1 and not hints.says(held, hints.REPETITION, hints.REPETITION_TOO)
        if (any(column.is_numeric for column in own.values()) or own.keys() <= headers)
    }


def _under_bare_name(column: Column, anchor: str, request: Request) -> str:
    """What the first column of `ash, ash_status` holds."""
    if column.is_outcome and column.words != column.failures:
        return "status"
    return "time" if request.cutoff is not None and not hints.names_a_time(anchor) else "value"


def _splits(header: str, names_first: bool) -> Iterator[tuple[str, str]]:
    """The ways to take a header as a name and a field.

    A unit belongs to the field, as in `time_ash_ms`.
    """
    bare, unit = split_unit(header[:_LONGEST])
    if not (is_time_unit(unit) and hints.mentions(bare, hints.TIME)):
        bare, unit = split_unit(header[:_LONGEST], bracketed=True)
    suffix = f" ({unit})" if unit else ""
    for gap in _GAP.finditer(bare):
        before, after = bare[: gap.start()], bare[gap.end() :]
        if after.startswith("(") and after.endswith(")"):
            after = after[1:-1]
        if before and after and after[0] not in "(#":
            yield (before, after + suffix) if names_first else (after, before + suffix)


def _without_time_unit(held: str) -> str:
    if hints.time_unit(held) == held:
        return "time"
    bare, unit = split_unit(held)
    return bare if hints.names_a_time(held) and is_time_unit(unit) else held


def _without_totals(anchors: dict[str, Column], request: Request) -> dict[str, Column]:
    """Return the anchors but for one such as `best_time`, which follows from the others."""
    others = [column for name, column in anchors.items() if not is_summary(name)]

    def is_total(name: str) -> bool:
        if request.totals == "keep" or not is_summary(name):
            return False
        is_virtual = name.lower() in vocabulary.VIRTUAL
        return is_virtual or request.totals == "drop" or is_function(anchors[name], others)

    return {name: column for name, column in anchors.items() if not is_total(name)}
