"""Several columns per algorithm, headed by name and field: `ashTime, ashCost, elmTime`."""

import re
from collections import defaultdict
from collections.abc import Iterator

from perfkb.readers import vocabulary
from perfkb.readers.request import Request, Role
from perfkb.readers.tables import hints
from perfkb.readers.tables.candidates.oddity import FAR
from perfkb.readers.tables.candidates.spreads import Spread
from perfkb.readers.tables.cells.units import bracketed_unit, is_time_unit, split_unit
from perfkb.readers.tables.sampled_rows import MOST, Column
from perfkb.readers.tables.totals import is_function, is_in_doubt, is_summary

_GAP = re.compile(
    r"""[ _.:|,@-]+
    | /(?!s\b|sec\b|op\b)           # a slash, but not that of a rate
    | (?<=[a-z0-9])(?=[A-Z][a-z])   # z3Time
    | (?<=[a-z]{2})(?=[A-Z])        # timeDFS
    | (?<=\w)(?=\()                 # time(ash)
    """,
    re.VERBOSE,
)
_LONGEST = 200
_TELLING = (hints.QUANTITY, hints.STATUS, "answer|solved|t")
_COLUMNS_A_NAME = 1.5
"""Headers factor if the names have so many columns on average."""

# The points for the view that the columns are groups.
_FACTORING = 2
_QUANTITY = 2.5
"""For a field such as `time` or `cost`."""
_STATISTIC = 1.25
"""For one such as `mean` or `nodes`."""
_FIELDS_ALIKE = 2.5
_FIELDS_UNLIKE = -1.5
_RESULT_LEFT_OVER = -3


def groups_of(free: list[Column], names_first: bool, request: Request) -> Spread | None:
    """The names are those that share the most telling field, the anchor."""
    holders = _shared_fields(free, names_first)
    if not holders:
        return None
    wanted = next(iter(request.measures), "")

    def how_telling(held: str) -> tuple[bool, bool, int, bool, int]:
        is_wanted = vocabulary.position(wanted, [held]) is not None
        return (
            is_wanted,
            _named(held) == _QUANTITY,
            len(holders[held]),
            hints.names_a_time(held),
            len(held),
        )

    anchor = max(holders, key=how_telling)
    names = holders[anchor]
    members = {}
    for column in free:
        fitting = [split for split in _splits(column.header, names_first) if split[0] in names]
        if column.header in names:
            members[column] = Role(_under_bare_name(column, anchor, request), None, column.header)
        elif fitting:
            name, held = max(fitting, key=lambda split: len(split[0]))
            members[column] = Role(_without_time_unit(held), hints.time_unit(held), name)
    if len({(role.kind, role.of) for role in members.values()}) < len(members):
        return None
    spread = Spread(members, _points(members, anchor, free), field=anchor)
    return _without_totals(spread, names, request) if spread.points > 0 else None


def _shared_fields(free: list[Column], names_first: bool) -> dict[str, dict[str, Column]]:
    """For each field that several names have, their columns."""
    holders: dict[str, dict[str, Column]] = defaultdict(dict)
    for column in free:
        if not hints.is_limit(column.header, column.varies):
            for name, held in _splits(column.header, names_first):
                holders[_without_time_unit(held)][name] = column
    headers = {each.header for each in free}
    return {
        held: own
        for held, own in holders.items()
        if len(own) > 1 and (any(each.is_numeric for each in own.values()) or own.keys() <= headers)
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


def _named(held: str) -> float:
    """The points for a field's name."""
    if hints.rate_in(held) or bracketed_unit(held):
        return _QUANTITY
    if not hints.names_a_quantity(held) and not hints.says(held, *_TELLING):
        return 0
    return _QUANTITY if hints.mentions(held, *_TELLING) else _STATISTIC


def _points(members: dict[Column, Role], anchor: str, free: list[Column]) -> float:
    """From the anchor's name, and from columns that look alike only within their field."""
    fields: dict[str, list[Column]] = defaultdict(list)
    for column, role in members.items():
        fields[role.kind].append(column)
    names = {role.of or "" for role in members.values()}
    left = [each for each in free if each not in members and each.is_numeric]
    if not _accounts_for_results(fields, len(names), anchor, left):
        return 0
    if 2 * sum(map(_is_no_name, names)) > len(names):
        return 0

    points = _FACTORING + _named(anchor)
    looks = [
        {_look(each) for each in columns if each.values or each.words}
        for columns in fields.values()
    ]
    if len(fields) > 1 and len(set().union(*looks)) > 1:
        if sum(len(each) <= 1 for each in looks) >= MOST * len(looks):
            points += _FIELDS_ALIKE
        elif not _named(anchor):
            points += _FIELDS_UNLIKE

    typical = [each.typical for each in fields[anchor]]
    for column in left:
        if hints.names_a_quantity(column.header):
            is_result = hints.names_a_time(column.header)
        else:
            in_range = min(typical) / FAR <= column.typical <= max(typical) * FAR
            is_result = in_range and looks == [{_look(column)}]
        if is_result:
            return points + _RESULT_LEFT_OVER
    return points


def _accounts_for_results(
    fields: dict[str, list[Column]], names: int, anchor: str, left: list[Column]
) -> bool:
    """The less the anchor's name says, the fewer numeric columns may be `left` over."""
    members = sum(map(len, fields.values()))
    results = [each for each in left if each.fractions or each.failures]
    if len(results) > members:
        return False
    if _named(anchor) == _QUANTITY or (_named(anchor) and not left):
        return True
    shared_fields = sum(len(columns) > 1 for columns in fields.values())
    factors = shared_fields > 1 and members >= _COLUMNS_A_NAME * names
    return factors and (not results or len(left) < members * (1 - MOST))


def _is_no_name(name: str) -> bool:
    """In `user time, system time`, the first words name no algorithms."""
    return (
        hints.names_a_quantity(name)
        or hints.mentions(name, hints.TIME)
        or bool(hints.rate_in(name))
    )


def _look(column: Column) -> str:
    if not column.is_numeric:
        return "words"
    return "fractions" if column.fractions else "whole"


def _without_totals(spread: Spread, anchors: dict[str, Column], request: Request) -> Spread:
    """A group such as `best_time` may be no algorithm's."""
    if request.totals == "keep":
        return spread
    others = [column for name, column in anchors.items() if not is_summary(name)]
    for name, column in anchors.items():
        own = [each for each, role in spread.members.items() if role.of == name]
        is_virtual = name.lower() in vocabulary.VIRTUAL
        if is_summary(name) and (
            is_virtual or request.totals == "drop" or is_function(column, others)
        ):
            spread.totals += own
            spread.members = {
                each: role for each, role in spread.members.items() if each not in own
            }
        elif is_in_doubt(name) or hints.says(name, hints.PROPERTY, hints.DERIVED):
            spread.doubtful += own
    return spread
