"""Columns of results whose headers are names, one for each algorithm. The columns beside them are told apart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean, median, pvariance

from perfkb.readers import vocabulary
from perfkb.readers.request import Request, Role
from perfkb.readers.tables import hints
from perfkb.readers.tables.cells.units import is_time_unit, split_unit
from perfkb.readers.tables.sample import MOST, Column
from perfkb.readers.tables.totals import is_function, is_in_doubt, is_summary

_IN_DOUBT, _OUT = 2, 3
"""The points of oddity at which a column is asked about, and at which it is no result."""
CLOSE, FAR, _UNRELATED = 1.5, 3, 1000
"""Ratios between two columns: as between costs of one problem, too far for those, and too far for most times."""
_EDGE = 4
"""Totals and properties stand among this many columns at either end."""
_MOST_COMPARED = 200
_FEW = 4
"""A column whose values each come so often holds settings."""
_UNLIKELY, _RARE = 0.3, 0.02


@dataclass
class Spread:
    """`members` has, for each column, what it holds and whose it is. `field` is one that all groups have."""

    members: dict[Column, Role]
    points: float
    totals: list[Column] = field(default_factory=list)
    doubtful: list[Column] = field(default_factory=list)
    field: str | None = None

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(role.of or "" for role in self.members.values()))

    @property
    def columns_differ_more(self) -> bool:
        """Whether the columns differ much more than the rows do. Instances usually differ more than algorithms."""
        columns = [each.numbers[:_MOST_COMPARED] for each in list(self.members)[:_MOST_COMPARED]]
        rows = [
            [math.log(value) for value in row]
            for row in zip(*columns, strict=True)
            if all(each and each > 0 for each in row)
        ]
        if self.field or len(rows) < 2:
            return False
        return pvariance(list(map(fmean, zip(*rows, strict=True)))) > 2 * pvariance(list(map(fmean, rows)))


def block_of(free: list[Column], forced: list[Column], request: Request) -> Spread | None:
    """The columns that hold one quantity. The user has said that those which are `forced` do."""
    results = [each for each in free if _holds_results(each)]
    if not any(each.is_numeric for each in results):
        results = [each for each in free if each.is_outcome and not hints.says(each.header, f"{hints.STATUS}|result")]
    named = [each for each in results if not hints.names_a_quantity(each.header) or each in forced]
    if not named:
        return None
    named = [each for each in named if _FEW * len(each.counts) > len(each.cells) or each.failures] or named
    fractional = [each for each in named if each.fractions > 1 - MOST]
    mostly = len(fractional) > 1 or 2 * len(fractional) >= len(named)
    peers = fractional if fractional and mostly else [each for each in named if each not in fractional]
    edges, spread = {*results[:_EDGE], *results[-_EDGE:]}, Spread({}, 0)
    for column in results:
        others = [each for each in peers[: _MOST_COMPARED + 1] if each is not column]
        first = bool(others) and column.at < others[0].at and len(spread.members) == len(spread.doubtful)
        oddity = 0 if column in forced else _oddity(column, others, column in edges, first, request)
        if (
            column not in forced
            and (column in edges or is_summary(column.header))
            and _is_total(column, results, peers, request)
        ):
            spread.totals.append(column)
        elif oddity < _OUT:
            name, unit = _name_and_unit(column.header)
            spread.members[column] = Role("value", unit, name)
            if oddity >= _IN_DOUBT or (" #" in column.header and column not in forced):
                spread.doubtful.append(column)
    if not spread.members or len(spread.names) < len(spread.members):
        return None
    places = [each.at for each in spread.members]
    for column in (each for each in free if min(places) < each.at < max(places) and each not in results):
        if column.values or any(word[0].isdigit() for word in column.words):  # results that cannot be read
            spread.members[column] = Role("value", *_name_and_unit(column.header)[::-1])
            spread.doubtful += [column] if column not in forced else []
    _name_the_cells(spread, request)
    spread.points = _points(spread, free, request)
    return spread


def _holds_results(column: Column) -> bool:
    """A solver that solved nothing has no number, and one whose cells cannot be read must not pass for a remark."""
    if hints.says(column.header, f"{hints.STATUS}|{hints.EXIT_CODE}") or hints.is_limit(column.header, column.varies):
        return False
    if column.is_numeric:
        return not column.is_stamp
    if hints.names_a_quantity(column.header) or vocabulary.key(column.header) in vocabulary.KNOWN_ANSWER:
        return False
    answers = any(
        outcome and outcome.status == "solved" for outcome in map(column.table.outcome, column.words[:_MOST_COMPARED])
    )
    return bool(column.failures or (column.counts and not column.words)) and (not answers or bool(column.values))


def _is_total(column: Column, results: list[Column], peers: list[Column], request: Request) -> bool:
    if request.totals == "keep":
        return False
    if vocabulary.key(column.header) in vocabulary.VIRTUAL or (request.totals and is_in_doubt(column.header)):
        return True
    others = (
        [each for each in some if each is not column and not is_summary(each.header)] for some in (peers, results)
    )
    return any(is_function(column, each) for each in others)


def _name_and_unit(header: str) -> tuple[str, str | None]:
    """`kissat (ms)` has a unit, but `model (S)` and `plan (b)` are names."""
    name, unit = split_unit(header, bracketed=True)
    return (name, unit) if is_time_unit(unit) and unit != "S" else (header, None)


def _name_the_cells(spread: Spread, request: Request) -> None:
    """No header says what the cells are. They are times only if a cutoff, a unit, a timeout or a title shows it."""
    columns = list(spread.members)
    table = columns[0].table
    titles = [title for title in [*table.titles, table.header[0]] if hints.names_a_time(title)]
    outcomes = (table.outcome(word) for each in columns for word in each.failures)
    timed = (
        request.cutoff is not None
        or bool(titles)
        or any(role.unit or column.has_time_units for column, role in spread.members.items())
        or any(outcome is None or outcome.status == "timeout" for outcome in outcomes)
        or all(hints.names_a_time(each.header) for each in columns)
        or table.find(["hash", "cnf"]) is not None
    )
    name, unit = "time" if timed else "value", next(filter(None, map(hints.time_unit, titles)), None)
    if request.measures:
        name, unit = split_unit(request.measures[0])[0], split_unit(request.measures[0])[1] or unit
        name, unit = (name, unit) if name == "time" else (request.measures[0], None)
    if all(each.is_outcome and not each.failures == each.words for each in columns):
        name = "status"
    spread.members = {each: Role(name, role.unit or unit, role.of) for each, role in spread.members.items()}


def _points(spread: Spread, free: list[Column], request: Request) -> float:
    """For the view that the columns are algorithms, against that they are the measures of one run."""
    members, others = list(spread.members), [each for each in free if each not in (*spread.members, *spread.totals)]
    for column in (each for each in (*members, *others) if each.is_numeric):
        timed = hints.names_a_time(column.header) and (column in others or hints.names_a_quantity(column.header))
        if timed or vocabulary.is_marked(column.header):
            return -6
    words = f"{hints.QUANTITY}|{hints.SIZE}|{hints.STATISTIC}|{hints.DERIVED}"
    counted = sum(hints.mentions(each.header, words) for each in members)
    units = {split_unit(each.header, bracketed=True)[1] or hints.rate_in(each.header) for each in members}
    same_words = len({word for each in members for word in hints.words_of(each.header) if hints.says(word, words)}) < 2
    if (2 * counted >= len(members) and not same_words) or 2 * len(spread.doubtful) > len(members):
        return -3
    if any(each.is_unnamed for each in members):
        return -1
    if request.cutoff is not None or sum(bool(each.failures) for each in members) > 1 or spread.totals:
        return 3
    typical = [each.typical for each in members if each.typical]
    unrelated = bool(typical) and max(typical) > _UNRELATED * min(typical) and len(members) <= 2 * _EDGE
    return 2 if None not in units and len(units) == 1 else -2 if unrelated or len(units) > 2 else 1


def _oddity(column: Column, peers: Sequence[Column], at_edge: bool, first: bool, request: Request) -> int:
    """Points for the suspicion that a column holds another quantity than its peers: a size, a bound, a parameter."""
    points, limit = _oddity_of_header(column, peers, request), request.cutoff
    if not peers or not column.values:
        return points + (points > 1 and column.is_numeric)
    if (
        column.failures
        or column.has_time_units
        or (limit and {limit, 2 * limit, 10 * limit} & set(column.values) and column.varies)
    ):
        return points - 2
    fractions = median(each.fractions for each in peers)
    if not column.fractions and column.varies:
        chance = (1 - fractions) ** len(column.values)  # that its numbers are all whole, if it is like its peers
        points += 2 if chance < _RARE and len(column.values) > 2 else chance < _UNLIKELY and points > 0
    elif column.fractions > MOST and not fractions:
        points += 1
    if column.varies and _FEW * len(column.counts) <= len(column.cells) and all(each.is_unique for each in peers):
        points += 2
    if limit and column.typical > 10 * limit >= max(each.typical for each in peers):
        points += 2
    if all(each.has_time_units for each in peers) and not column.has_time_units:
        points += 2
    if at_edge and len(column.values) > 2:
        points += _oddity_at_edge(column, peers, first)
    return points + (first and points > 0 and not is_summary(column.header))


def _oddity_of_header(column: Column, peers: Sequence[Column], request: Request) -> int:
    header, words = column.header, f"{hints.PROPERTY}|{hints.DERIVED}|{hints.QUANTITY}|best"
    if is_summary(header):
        return 2 * (is_in_doubt(header) and request.totals != "keep")
    units = {split_unit(each.header, bracketed=True)[1] is None for each in peers}
    points = 2 * (len(peers) > 1 and units == {False} and split_unit(header, bracketed=True)[1] is None)
    if hints.names_a_quantity(header):
        return points + 2
    if hints.says(header, f"{hints.OPTION}|{hints.REPETITION}") or (
        header == "m" and column.table.find(["n"]) is not None
    ):
        return points + (1 if column.fractions else 2)
    marked = hints.mentions(header, words) or header.startswith("#")
    return points + (marked and not any(hints.mentions(each.header, words) for each in peers))


def _oddity_at_edge(column: Column, peers: Sequence[Column], first: bool) -> int:
    """Row numbers, a bound on the results, or chosen numbers beside measured ones."""
    if first and not column.fractions and (column.counts_up or not column.varies):
        return 2 if column.is_unique else 1
    rows = [
        (own, others)
        for row, own in enumerate(column.numbers[:_MOST_COMPARED])
        if own is not None and (others := [value for each in peers if (value := each.numbers[row]) is not None])
    ]
    if not rows:
        return 0
    ties = sum(own in others for own, others in rows) / len(rows)
    if len(peers) > 1 and any(all(extreme(own, *others) == own for own, others in rows) for extreme in (min, max)):
        if ties == 1 and column.fractions > MOST and not any(each.values == column.values for each in peers):
            return 2
        if first and ties > 0:
            return 1
    ratio = median([abs(own / median(others)) for own, others in rows if median(others)] or [1]) or 1
    if max(ratio, 1 / ratio) < CLOSE:
        return -(not column.fractions)
    agreeing = len(peers) > 1 and median(abs(max(others) / (min(others) or 1)) for _, others in rows) < CLOSE
    chosen = _looks_chosen(column) and not any(map(_looks_chosen, peers))
    return first * ((max(ratio, 1 / ratio) > FAR and agreeing) + chosen)


def _looks_chosen(column: Column) -> bool:
    return not column.fractions and (column.values == sorted(column.values) or not column.is_unique)
