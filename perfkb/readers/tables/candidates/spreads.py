"""Columns of results whose headers are names, one for each algorithm."""

import math
from dataclasses import dataclass, field
from statistics import fmean, pvariance

from perfkb.readers import vocabulary
from perfkb.readers.request import Request, Role
from perfkb.readers.tables import hints
from perfkb.readers.tables.candidates.evidence import is_about_runs
from perfkb.readers.tables.candidates.oddity import IN_DOUBT, MOST_COMPARED, OUT, has_levels, oddity
from perfkb.readers.tables.cells.units import bracketed_unit, is_time_unit, split_unit
from perfkb.readers.tables.sampled_rows import MOST, Column
from perfkb.readers.tables.totals import is_function, is_in_doubt, is_summary

_EDGE = 4
"""Totals and properties stand among this many columns at either end."""
_UNRELATED = 1000
"""A ratio between two columns that is too large for most times."""
_VALUE = "value"

# The points for the view that the columns are algorithms, and not the measures of one run.
_BESIDE_A_TIME = -6
_NAMED_AS_QUANTITIES = -3
_OTHER_SCALES = -2
_UNNAMED = -1
_ALIKE = 1
_SAME_UNIT = 2
_RACING = 3
"""Several have failures, or there is a cutoff or a virtual best."""


@dataclass
class Spread:
    """`members` has, for each column, what it holds and whose it is.

    `field` is one that all groups have.
    """

    members: dict[Column, Role]
    points: float = 0
    totals: list[Column] = field(default_factory=list)
    doubtful: list[Column] = field(default_factory=list)
    field: str | None = None

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(role.of or "" for role in self.members.values()))

    @property
    def columns_differ_more(self) -> bool:
        """Whether the columns differ much more than the rows, as instances beside algorithms do."""
        columns = [each.numbers[:MOST_COMPARED] for each in list(self.members)[:MOST_COMPARED]]
        positive = [
            row for row in zip(*columns, strict=True) if all(each and each > 0 for each in row)
        ]
        if self.field or len(positive) < 2:
            return False
        logs = [[math.log(value) for value in row] for row in positive]
        between_columns = pvariance([fmean(column) for column in zip(*logs, strict=True)])
        return between_columns > 2 * pvariance([fmean(row) for row in logs])


def block_of(free: list[Column], forced: list[Column], request: Request) -> Spread | None:
    """The columns that hold one quantity. The user has said that those which are `forced` do."""
    results = [each for each in free if _holds_results(each)]
    if not any(each.is_numeric for each in results):
        results = [
            each
            for each in free
            if each.is_outcome and not hints.says(each.header, hints.STATUS, "result")
        ]
    peers = _peers(results, forced)
    if not peers:
        return None
    spread = _sorted_out(results, peers, forced, request)
    if not spread.members or len(spread.names) < len(spread.members):
        return None
    _add_unreadable(spread, [each for each in free if each not in results], forced)
    _name_the_cells(spread, request)
    spread.points = _points(spread, free, request)
    return spread


def _holds_results(column: Column) -> bool:
    """A solver that solved nothing has no number."""
    header = column.header
    if hints.says(header, hints.STATUS, hints.EXIT_CODE) or hints.is_limit(header, column.varies):
        return False
    if column.is_numeric:
        return not column.is_stamp
    if hints.names_a_quantity(header) or vocabulary.key(header) in vocabulary.KNOWN_ANSWER:
        return False
    outcomes = map(column.table.outcome, column.words[:MOST_COMPARED])
    if not column.values and any(each and each.status == "solved" for each in outcomes):
        return False
    return bool(column.failures) or (bool(column.counts) and not column.words)


def _peers(results: list[Column], forced: list[Column]) -> list[Column]:
    """The likeliest results, with which the other columns are compared."""
    named = [each for each in results if each in forced or not hints.names_a_quantity(each.header)]
    named = [each for each in named if each.failures or not has_levels(each)] or named
    fractional = [each for each in named if each.fractions > 1 - MOST]
    if len(fractional) > 1 or (fractional and len(named) <= 2):
        return fractional
    return [each for each in named if each not in fractional]


def _sorted_out(
    results: list[Column], peers: list[Column], forced: list[Column], request: Request
) -> Spread:
    spread, edges = Spread({}), {*results[:_EDGE], *results[-_EDGE:]}
    for column in results:
        if column in forced:
            spread.members[column] = _role(column)
            continue
        if (column in edges or is_summary(column.header)) and _is_total(
            column, results, peers, request
        ):
            spread.totals.append(column)
            continue
        others = [each for each in peers[: MOST_COMPARED + 1] if each is not column]
        first = (
            bool(others)
            and column.at < others[0].at
            and len(spread.members) == len(spread.doubtful)
        )
        points = oddity(column, others, column in edges, first, request)
        if points < OUT:
            spread.members[column] = _role(column)
            if points >= IN_DOUBT or vocabulary.is_namesake(column.header):
                spread.doubtful.append(column)
    return spread


def _add_unreadable(spread: Spread, others: list[Column], forced: list[Column]) -> None:
    """A column of results that cannot be read must not pass for a remark."""
    places = [each.at for each in spread.members]
    for column in others:
        if min(places) < column.at < max(places):
            may_be_results = _has_digits(column) or _is_one_unknown_word(column)
        else:
            may_be_results = column.at == max(places) + 1 and (
                _mixes(column) or _is_one_unknown_word(column)
            )
        if may_be_results and not hints.is_limit(column.header, column.varies):
            spread.members[column] = _role(column)
            if column not in forced:
                spread.doubtful.append(column)


def _mixes(column: Column) -> bool:
    return (
        column.is_text
        and bool(column.values)
        and bool(column.words)
        and not vocabulary.is_text(column.header)
    )


def _has_digits(column: Column) -> bool:
    return bool(column.values) or any(word[0].isdigit() for word in column.words)


def _is_one_unknown_word(column: Column) -> bool:
    """As an algorithm has that failed everywhere, in a script's own word."""
    if (
        len(column.words) != 1
        or not column.words[0].isalpha()
        or is_about_runs(column)
        or column.is_truth
    ):
        return False
    return not hints.names_a_key(column.header) and not hints.names_a_quantity(column.header)


def _is_total(column: Column, results: list[Column], peers: list[Column], request: Request) -> bool:
    if request.totals == "keep":
        return False
    if vocabulary.key(column.header) in vocabulary.VIRTUAL or (
        request.totals and is_in_doubt(column.header)
    ):
        return True
    for candidates in (peers, results):
        if is_function(
            column,
            [each for each in candidates if each is not column and not is_summary(each.header)],
        ):
            return True
    return False


def _role(column: Column) -> Role:
    """`kissat (ms)` and `kissat_ms` have a unit, but `model (S)` and `plan_h` are names."""
    name, unit = split_unit(column.header)
    if (
        is_time_unit(unit)
        and unit != "S"
        and (len(unit or "") > 1 or bracketed_unit(column.header))
    ):
        return Role(_VALUE, unit, name)
    unit = hints.time_unit(column.header) if hints.mentions(column.header, hints.TIME) else None
    return Role(_VALUE, unit, column.header)


def _name_the_cells(spread: Spread, request: Request) -> None:
    """No header says what the cells are, but a title may."""
    table = next(iter(spread.members)).table
    titles = [title for title in [*table.titles, table.header[0]] if hints.names_a_time(title)]
    name = "time" if titles or request.cutoff is not None or _hold_times(spread) else _VALUE
    unit = next(filter(None, map(hints.time_unit, titles)), None)
    if request.measures:
        bare, stated_unit = split_unit(request.measures[0])
        name, unit = (bare, stated_unit or unit) if bare == "time" else (request.measures[0], None)
    if all(each.is_outcome and each.failures != each.words for each in spread.members):
        name = "status"
    spread.members = {
        each: Role(name, role.unit or unit, role.of) for each, role in spread.members.items()
    }


def _hold_times(spread: Spread) -> bool:
    """Whether a unit, a timeout, all the headers or the names of SAT instances show it."""
    columns = list(spread.members)
    table = columns[0].table
    failures = (table.outcome(word) for each in columns for word in each.failures)
    return (
        any(role.unit or column.has_time_units for column, role in spread.members.items())
        or any(outcome is None or outcome.status == "timeout" for outcome in failures)
        or all(hints.names_a_time(each.header) for each in columns)
        or table.find(["hash", "cnf"]) is not None
    )


def _points(spread: Spread, free: list[Column], request: Request) -> float:
    members = list(spread.members)
    for column in free:
        if (
            column.is_numeric
            and column not in spread.totals
            and _is_main_measure(column, column in spread.members)
        ):
            return _BESIDE_A_TIME
    if _named_as_quantities(members) or 2 * len(spread.doubtful) > len(members):
        return _NAMED_AS_QUANTITIES
    if any(each.is_unnamed for each in members):
        return _UNNAMED
    if (
        request.cutoff is not None
        or spread.totals
        or sum(bool(each.failures) for each in members) > 1
    ):
        return _RACING
    units = {bracketed_unit(each.header) or hints.rate_in(each.header) for each in members}
    if len(units) == 1 and None not in units:
        return _SAME_UNIT
    typical = [each.typical for each in members if each.typical]
    unrelated = (
        bool(typical) and max(typical) > _UNRELATED * min(typical) and len(members) <= 2 * _EDGE
    )
    return _OTHER_SCALES if unrelated or len(units) > 2 else _ALIKE


def _is_main_measure(column: Column, is_member: bool) -> bool:
    """Among the members, `ash time` still names an algorithm."""
    header = column.header
    timed = hints.names_a_time(header) and (not is_member or hints.names_a_quantity(header))
    return timed or vocabulary.is_marked(header)


def _named_as_quantities(members: list[Column]) -> bool:
    """Whether most headers name a quantity, and not all the same one."""
    quantities = (hints.QUANTITY, hints.SIZE, hints.STATISTIC, hints.DERIVED)
    named = [each for each in members if hints.mentions(each.header, *quantities)]
    words = {
        word
        for each in members
        for word in hints.words_of(each.header)
        if hints.says(word, *quantities)
    }
    return 2 * len(named) >= len(members) and len(words) > 1
