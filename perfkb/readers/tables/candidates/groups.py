"""Several columns for each algorithm, whose headers factor into names and fields: `ashTime, ashCost, elmTime, ...`."""

import re
from collections import defaultdict
from collections.abc import Iterator

from perfkb.readers import vocabulary
from perfkb.readers.request import Request, Role
from perfkb.readers.tables import hints
from perfkb.readers.tables.candidates.spreads import FAR, Spread
from perfkb.readers.tables.cells.units import is_time_unit, split_unit
from perfkb.readers.tables.sample import MOST, Column
from perfkb.readers.tables.totals import is_function, is_in_doubt, is_summary

_GAP = re.compile(r"[ _.:|,@-]+|/(?!s\b|sec\b|op\b)|(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=[A-Z])|(?<=\w)(?=\()")
_LONGEST = 200
_TELLING = f"{hints.QUANTITY}|{hints.STATUS}|answer|solved|t"


def groups_of(free: list[Column], names_first: bool, request: Request) -> Spread | None:
    """The names are those that share the most telling field. Each further column goes to the longest name that fits."""
    holders: dict[str, dict[str, Column]] = defaultdict(dict)
    bare = {each.header for each in free}
    for column in (each for each in free if not hints.is_limit(each.header, each.varies)):
        for name, held in _splits(column.header, names_first):
            holders[_without_time_unit(held)][name] = column
    shared = {
        held: own
        for held, own in holders.items()
        if len(own) > 1 and (any(each.is_numeric for each in own.values()) or own.keys() <= bare)
    }
    if not shared:
        return None

    def telling(held: str) -> tuple[bool, bool, int, bool, int]:
        stated = vocabulary.position(next(iter(request.measures), ""), [held]) is not None
        return stated, _is_field(held) > 1, len(shared[held]), hints.names_a_time(held), len(held)

    anchor, members = max(shared, key=telling), {}
    for column in free:
        if column.header in shared[anchor]:  # in `a, a_status`, the column with the bare name holds the measure
            timed = request.cutoff is not None and not hints.names_a_time(anchor)
            members[column] = Role(
                "status" if column.is_outcome and column.words != column.failures else "time" if timed else "value",
                None,
                column.header,
            )
        elif fitting := [each for each in _splits(column.header, names_first) if each[0] in shared[anchor]]:
            name, held = max(fitting, key=lambda each: len(each[0]))
            members[column] = Role(_without_time_unit(held), hints.time_unit(held), name)
    if len({(role.kind, role.of) for role in members.values()}) < len(members):
        return None
    spread = Spread(members, _points(members, anchor, free), field=anchor)
    return _without_totals(spread, shared[anchor], request) if spread.points > 0 else None


def _splits(header: str, names_first: bool) -> Iterator[tuple[str, str]]:
    """The ways to take a header as a name and a field. A unit in brackets belongs to the field."""
    bare, unit = split_unit(header[:_LONGEST], bracketed=True)
    suffix = f" ({unit})" if unit else ""
    for gap in _GAP.finditer(bare):
        before, after = bare[: gap.start()], bare[gap.end() :]
        after = after[1:-1] if after[:1] + after[-1:] == "()" else after
        if before and after and after[0] not in "(#":
            yield (before, after + suffix) if names_first else (after, before + suffix)


def _without_time_unit(held: str) -> str:
    if hints.time_unit(held) == held:
        return "time"
    bare, unit = split_unit(held)
    return bare if hints.names_a_time(held) and is_time_unit(unit) else held


def _is_field(held: str) -> int:
    """2 for the name of a quantity, and 1 for that of a statistic or a size."""
    if hints.rate_in(held) or split_unit(held, bracketed=True)[1]:
        return 2
    plain = hints.names_a_quantity(held) or hints.says(held, _TELLING)
    return plain * (1 + hints.mentions(held, _TELLING))


def _points(members: dict[Column, Role], anchor: str, free: list[Column]) -> float:
    """From the field's name, and from columns that look alike within a field and differ between fields."""
    fields: dict[str, list[Column]] = defaultdict(list)
    for column, role in members.items():
        fields[role.kind].append(column)
    names = {role.of or "" for role in members.values()}
    left = [each for each in free if each not in members and each.is_numeric]
    results = [each for each in left if each.fractions or each.failures]
    whole = len(left) < len(members) * (1 - MOST) or not results
    factoring = sum(len(columns) > 1 for columns in fields.values()) > 1 and len(members) >= 1.5 * len(names)
    if len(results) > len(members) or not (
        _is_field(anchor) == 2 or (whole and factoring) or (_is_field(anchor) and not left)
    ):
        return 0
    measured = (
        hints.names_a_quantity(name) or hints.mentions(name, hints.TIME) or hints.rate_in(name) for name in names
    )
    if 2 * sum(map(bool, measured)) > len(names):
        return 0
    looks = [{_look(each) for each in columns if each.values or each.words} for columns in fields.values()]
    alike = sum(len(each) <= 1 for each in looks) >= MOST * len(looks)
    points = 2 + 1.25 * _is_field(anchor)
    if len(fields) > 1 and len(set().union(*looks)) > 1:
        points += 2.5 if alike else -1.5 * (not _is_field(anchor))
    typical = [each.typical for each in fields[anchor]]
    for column in left:
        timed = hints.names_a_time(column.header) and hints.names_a_quantity(column.header)
        similar = (
            len(fields) == 1
            and {_look(column)} == looks[0]
            and min(typical) / FAR <= column.typical <= max(typical) * FAR
        )
        if timed or (similar and not hints.names_a_quantity(column.header)):
            return points - 3
    return points


def _look(column: Column) -> str:
    return "words" if not column.is_numeric else "fractions" if column.fractions else "whole"


def _without_totals(spread: Spread, anchors: dict[str, Column], request: Request) -> Spread:
    """A group such as `best_time` may be no algorithm's."""
    others = [column for name, column in anchors.items() if not is_summary(name)]
    for name, column in anchors.items() if request.totals != "keep" else ():
        own = [each for each, role in spread.members.items() if role.of == name]
        if is_summary(name) and (is_function(column, others) or request.totals or name.lower() in vocabulary.VIRTUAL):
            spread.totals += own
            spread.members = {each: role for each, role in spread.members.items() if each not in own}
        elif is_in_doubt(name) or hints.says(name, f"{hints.PROPERTY}|{hints.DERIVED}"):
            spread.doubtful += own
    return spread
