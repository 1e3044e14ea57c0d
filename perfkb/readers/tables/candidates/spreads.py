"""The sets of columns that may hold one quantity, under the names of algorithms or instances."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean, median, pvariance

from perfkb.readers import vocabulary
from perfkb.readers.request import Request, Role
from perfkb.readers.tables import hints
from perfkb.readers.tables.candidates import traits
from perfkb.readers.tables.cells.units import bracketed_unit, is_time_unit, split_unit
from perfkb.readers.tables.sampled_rows import NEARLY_ALL, Column
from perfkb.readers.tables.totals import is_function, is_in_doubt, is_summary

MAX_COMPARED = 60
"""Of a large table, so many rows and columns are compared with each other."""
_EDGE = 4
"""Totals and properties stand among so many columns at either end."""
_FEW_ROWS = 3
_FAR = 10
_RARE = 0.1
_ALIKE = 200
Difference = Callable[[Column, list[Column]], bool]
"""A test whether a column holds another quantity than its peers."""


@dataclass(eq=False)
class Spread:
    """`members` has, for each column, what it holds and whose it is.

    Where each name has several columns, `field` is one that all have. `totals` follow from the
    members, and are left out. `tested` has the results of the signs' tests so far.
    """

    members: dict[Column, Role]
    totals: list[Column] = field(default_factory=list)
    tested: dict[object, float] = field(default_factory=dict, init=False)
    _differences: dict[Column, list[Difference]] = field(default_factory=dict, init=False)
    field: str | None = None

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(role.of or "" for role in self.members.values()))

    @cached_property
    def headers(self) -> Column:
        """The names, as if they were a column."""
        table = next(iter(self.members)).table
        return Column(-1, "", self.names, dict.fromkeys(self.names, 1), table)

    @cached_property
    def rivals(self) -> list[Column]:
        """The columns that would be ranked against each other; of very many, those at the ends."""
        own = [column for column, role in self.members.items() if self.field in (None, role.kind)]
        return own if len(own) <= MAX_COMPARED else own[: MAX_COMPARED - _EDGE] + own[-_EDGE:]

    @cached_property
    def differences(self) -> set[Difference]:
        """The ways in which a column at either end differs from its rivals."""
        ends = {*self.rivals[:_EDGE], *self.rivals[-_EDGE:]}
        return {difference for column in ends for difference in self.differences_of(column)}

    def differences_of(self, column: Column) -> list[Difference]:
        if column not in self._differences:
            peers = [rival for rival in self.rivals if rival is not column and rival.values]
            can_differ = bool(peers and column.values) and not shows_runs(column)
            self._differences[column] = [
                test for test in DIFFERENCES if can_differ and test(column, peers)
            ]
        return self._differences[column]

    @cached_property
    def variances(self) -> tuple[float, float]:
        """The variance of the cells' logarithms between the rivals, and that between the rows."""
        columns = [column.numbers[:MAX_COMPARED] for column in self.rivals if column.values]
        rows = [[abs(number or 0) for number in row] for row in zip(*columns, strict=True)]
        logs = [list(map(math.log, row)) for row in rows if all(row)]
        if not logs:
            return 0, 0
        return pvariance(map(fmean, zip(*logs, strict=True))), pvariance(map(fmean, logs))

    @property
    def gaps(self) -> float:
        """The share of the pairs of a name and a field that have no column."""
        fields = {role.kind for role in self.members.values()}
        return 1 - len(self.members) / (len(self.names) * len(fields))

    @property
    def columns_agree(self) -> bool:
        """Whether the rivals differ far less than the rows do, as repetitions would."""
        return 0 < _ALIKE * self.variances[0] < self.variances[1]


def shows_runs(column: Column) -> bool:
    """Whether it has failures, or the values that stand for a timeout."""
    cutoff = column.table.request.cutoff
    timeouts = {cutoff, 2 * cutoff, 10 * cutoff} if cutoff else set()
    return bool(column.failures) or (column.varies and not timeouts.isdisjoint(column.values))


def has_other_name(column: Column, peers: list[Column]) -> bool:
    return names_no_algorithm(column) and not all(map(names_no_algorithm, peers))


def has_other_digits(column: Column, peers: list[Column]) -> bool:
    """Whether it has whole numbers among fractions, or the other way round."""
    fractions = median(peer.fractions for peer in peers)
    if column.fractions:
        return column.fractions > NEARLY_ALL and not fractions and len(column.values) > 2
    is_whole = not any("." in cell for cell in column.counts)
    return is_whole and (1 - fractions) ** len(column.values) < _RARE and len(column.values) > 2


def has_other_unit(column: Column, peers: list[Column]) -> bool:
    return {peer.has(traits.has_unit) for peer in peers} == {not column.has(traits.has_unit)}


def has_other_scale(column: Column, peers: list[Column]) -> bool:
    typical = [peer.typical for peer in peers]
    return not min(typical) / _FAR <= column.typical <= max(typical) * _FAR


def looks_chosen(column: Column, peers: list[Column]) -> bool:
    """Whether it comes first with levels, or round numbers in order, and its peers have not."""

    def is_set(column: Column) -> bool:
        return traits.has_levels(column) or (column.has(traits.is_round) and column.is_sorted)

    is_first = column.at < peers[0].at and len(column.values) > _FEW_ROWS
    return is_first and is_set(column) and not all(map(is_set, peers))


def is_bound(column: Column, peers: list[Column]) -> bool:
    """Whether no peer ever beats it, though some tie with it, as with a best known value."""
    margins = [
        own - other
        for peer in peers
        for own, other in zip(column.numbers[:MAX_COMPARED], peer.numbers, strict=False)
        if own is not None and other is not None
    ]
    return len(peers) > 1 and 0 in margins and any(margins) and min(margins) * max(margins) == 0


DIFFERENCES = (
    has_other_name,
    has_other_digits,
    has_other_unit,
    has_other_scale,
    looks_chosen,
    is_bound,
)


def names_no_algorithm(column: Column) -> bool:
    header = column.header
    if is_summary(header):
        return is_in_doubt(header) and column.table.request.totals != "keep"
    if traits.ends_in_a_method(header):
        return False
    is_second_size = header == "m" and column.table.find(["n"]) is not None
    return (
        is_second_size
        or header.startswith(("#", "|"))
        or hints.names_a_quantity(header)
        or hints.says(header, hints.OPTION, hints.REPETITION, hints.INSTANCE)
        or (hints.mentions(header, hints.PROPERTY) and not shows_runs(column))
        or hints.mentions(header, hints.DERIVED, "best|gap")
    )


def blocks_of(free: list[Column], forced: list[Column], request: Request) -> Iterator[Spread]:
    """Yield the plausible sets of columns, one for each name. The user has named the `forced`."""
    results = [column for column in free if column in forced or holds_results(column)]
    if not any(column.is_numeric for column in results):
        results = [
            column
            for column in free
            if column.is_outcome and not hints.says(column.header, hints.STATUS, "result")
        ]
    if not forced and 2 * sum(column.is_truth for column in results) > len(results) > 2:
        return  # they are switches
    totals = [column for column in _totals_among(results, request) if column not in forced]
    results = [column for column in results if column not in totals]
    always_failing = [column for column in results if column.failures and not column.values]
    seen = set()
    for subset in _subsets(results):
        chosen = {*subset, *forced, *always_failing}
        for unreadable in ([], _unreadable_beside(chosen, free)) if chosen else ():
            members = tuple(sorted({*chosen, *unreadable}, key=lambda column: column.at))
            roles = _roles(members, request)
            if members not in seen and len({role.of for role in roles.values()}) == len(members):
                seen.add(members)
                yield Spread(roles, totals)


def _subsets(results: list[Column]) -> Iterator[list[Column]]:
    """Yield all the results, those of one kind, and those without the columns at either end."""
    named = [column for column in results if not names_no_algorithm(column)]
    yield from (results, results[1:], named, named[:-1])
    yield from (named[start:] for start in range(1, _EDGE))
    yield [column for column in named if column.fractions or shows_runs(column)]
    yield [column for column in results if traits.is_time(column)]
    yield [column for n, column in enumerate(named) if column.at == named[0].at + n]
    families = defaultdict(list)
    for column in results:
        families[hints.words_of(column.header)[:1]].append(column)
    yield from (family for family in list(families.values())[:_FAR] if len(family) > 2)


def holds_results(column: Column) -> bool:
    """Whether it may be an algorithm's results. One that solved nothing has no number."""
    header = column.header
    if hints.says(header, hints.STATUS, hints.EXIT_CODE) or hints.is_limit(header, column.varies):
        return False
    if column.is_numeric:
        return not column.is_stamp
    if hints.names_a_quantity(header) or vocabulary.key(header) in vocabulary.KNOWN_ANSWER:
        return False
    outcomes = map(column.table.outcome, column.words[:MAX_COMPARED])
    if not column.values and any(outcome and outcome.status == "solved" for outcome in outcomes):
        return False
    return bool(column.counts) and 2 * len(column.failures) >= min(len(column.words), MAX_COMPARED)


def _unreadable_beside(members: set[Column], free: list[Column]) -> list[Column]:
    """Return the text columns that may be results with a slip, or with a script's own word."""
    places = [column.at for column in members]
    unreadable = []
    for column in free:
        if not column.is_text or not min(places) < column.at <= max(places) + 1:
            continue
        is_one_word = len(column.words) == 1 and column.words[0].isalpha() and not column.is_truth
        has_digits = column.values or all(word[0].isdigit() for word in column.words)
        is_named = hints.names_a_key(column.header) or hints.names_a_quantity(column.header)
        if (is_one_word or has_digits) and not is_named and not traits.is_about_runs(column):
            unreadable.append(column)
    return unreadable


def _totals_among(results: list[Column], request: Request) -> Iterator[Column]:
    if request.totals == "keep":
        return
    plain = [column for column in results if not is_summary(column.header)]
    named = [column for column in plain if not names_no_algorithm(column)]
    for column in results:
        if column not in (*results[:_EDGE], *results[-_EDGE:]) and not is_summary(column.header):
            continue
        is_virtual = vocabulary.key(column.header) in vocabulary.VIRTUAL
        follows = (
            is_function(column, [peer for peer in peers if peer is not column])
            for peers in (named, plain)
        )
        if is_virtual or (request.totals and is_in_doubt(column.header)) or any(follows):
            yield column


def _roles(columns: tuple[Column, ...], request: Request) -> dict[Column, Role]:
    """No header says what the cells are, but a title, a unit, a timeout or a cutoff may."""
    table = columns[0].table
    named = {column: _name_and_unit(column.header) for column in columns}
    titles = [title for title in [*table.titles, table.header[0]] if hints.names_a_time(title)]
    failures = (table.outcome(word) for column in columns for word in column.failures)
    are_times = (
        bool(titles or request.cutoff)
        or any(unit or column.has_time_units for column, (_, unit) in named.items())
        or any(outcome is None or outcome.status == "timeout" for outcome in failures)
        or all(hints.names_a_time(column.header) for column in columns)
        or table.find(["hash", "cnf"]) is not None
    )
    held = "time" if are_times else "value"
    unit = next(filter(None, map(hints.time_unit, titles)), None)
    if request.measures:
        bare, stated_unit = split_unit(request.measures[0])
        held, unit = (bare, stated_unit or unit) if bare == "time" else (request.measures[0], None)
    if all(column.is_outcome and column.failures != column.words for column in columns):
        held = "status"
    return {column: Role(held, own or unit, name) for column, (name, own) in named.items()}


def _name_and_unit(header: str) -> tuple[str, str | None]:
    """`kissat (ms)` and `kissat_ms` have a unit, but `model (S)` and `plan_h` are names."""
    name, unit = split_unit(header)
    if is_time_unit(unit) and unit != "S" and (len(unit or "") > 1 or bracketed_unit(header)):
        return name, unit
    return header, hints.time_unit(header) if hints.mentions(header, hints.TIME) else None
