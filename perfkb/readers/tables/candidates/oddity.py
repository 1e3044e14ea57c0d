"""The suspicion that a column holds another quantity than its peers, such as a size or bound."""

from collections.abc import Sequence
from statistics import median

from perfkb.readers.request import Request
from perfkb.readers.tables import hints
from perfkb.readers.tables.cells.units import bracketed_unit
from perfkb.readers.tables.sampled_rows import MOST, Column
from perfkb.readers.tables.totals import is_in_doubt, is_summary

_HINT, _SIGN = 1, 2
IN_DOUBT = _SIGN
"""The points at which a column is asked about."""
OUT = _SIGN + _HINT
"""Those at which it is no result."""
_CLOSE = 1.5
"""A ratio such as that between two algorithms' costs on one problem."""
FAR = 3
MOST_COMPARED = 200
_LEVELS = 4
"""A column whose values each come so often holds settings."""
_UNLIKELY, _RARE = 0.3, 0.02
_LARGEST_PENALTY = 10


def has_levels(column: Column) -> bool:
    return _LEVELS * len(column.counts) <= len(column.cells)


def oddity(
    column: Column, peers: Sequence[Column], at_edge: bool, first: bool, request: Request
) -> int:
    """`first` says that it stands before all the results, where properties usually do."""
    points = _of_header(column, peers, request)
    if not peers or not column.values:
        return points + _HINT if points >= _SIGN and column.is_numeric else points
    if _shows_runs(column, request.cutoff):
        return points - _SIGN
    points += _of_digits(column, peers, suspected=points > 0)
    points += _of_values(column, peers, request.cutoff)
    if at_edge and len(column.values) > 2:
        points += _at_edge(column, peers, first)
    if first and points > 0 and not is_summary(column.header):
        points += _HINT
    return points


def _shows_runs(column: Column, cutoff: float | None) -> bool:
    """Whether it has failures, units of time, or the values that stand for a timeout."""
    if column.failures or column.has_time_units:
        return True
    timeouts = {cutoff, 2 * cutoff, _LARGEST_PENALTY * cutoff} if cutoff else set()
    return column.varies and not timeouts.isdisjoint(column.values)


def _of_header(column: Column, peers: Sequence[Column], request: Request) -> int:
    header = column.header
    if is_summary(header):
        return _SIGN if is_in_doubt(header) and request.totals != "keep" else 0
    lacks_unit = (
        len(peers) > 1
        and not bracketed_unit(header)
        and all(bracketed_unit(each.header) for each in peers)
    )
    points = _SIGN if lacks_unit else 0
    if hints.names_a_quantity(header):
        return points + _SIGN
    is_second_size = header == "m" and column.table.find(["n"]) is not None
    if is_second_size or hints.says(header, hints.OPTION, hints.REPETITION):
        return points + (_HINT if column.fractions else _SIGN)
    words = (hints.PROPERTY, hints.DERIVED, hints.QUANTITY, "best")
    is_marked = hints.mentions(header, *words) or header.startswith("#")
    if is_marked and not any(hints.mentions(each.header, *words) for each in peers):
        points += _HINT
    return points


def _of_digits(column: Column, peers: Sequence[Column], suspected: bool) -> int:
    """Whole numbers among fractions, or the other way round."""
    fractions = median(each.fractions for each in peers)
    if not column.fractions and column.varies:
        chance = (1 - fractions) ** len(
            column.values
        )  # that all are whole, if it is like its peers
        if chance < _RARE and len(column.values) > 2:
            return _SIGN
        return _HINT if chance < _UNLIKELY and suspected else 0
    return _HINT if column.fractions > MOST and not fractions else 0


def _of_values(column: Column, peers: Sequence[Column], cutoff: float | None) -> int:
    signs = [
        column.varies and has_levels(column) and all(each.is_unique for each in peers),
        cutoff is not None
        and column.typical > _LARGEST_PENALTY * cutoff >= max(each.typical for each in peers),
        all(each.has_time_units for each in peers),
    ]
    return _SIGN * sum(signs)


def _at_edge(column: Column, peers: Sequence[Column], first: bool) -> int:
    """Row numbers, a bound on the results, or chosen numbers beside measured ones."""
    if first and not column.fractions and (column.counts_up or not column.varies):
        return _SIGN if column.is_unique else _HINT
    rows = _beside_peers(column, peers)
    if not rows:
        return 0
    if len(peers) > 1 and _is_bound(rows):
        ties = sum(own in others for own, others in rows)
        is_copy = any(each.values == column.values for each in peers)
        if ties == len(rows) and column.fractions > MOST and not is_copy:
            return _SIGN
        if first and ties:
            return _HINT

    ratios = [abs(own / median(others)) for own, others in rows if median(others)]
    ratio = median(ratios or [1]) or 1
    distance = max(ratio, 1 / ratio)
    if distance < _CLOSE:
        return 0 if column.fractions else -_HINT
    if not first:
        return 0
    spans = [abs(max(others) / (min(others) or 1)) for _, others in rows]
    stands_apart = distance > FAR and len(peers) > 1 and median(spans) < _CLOSE
    is_chosen = _looks_chosen(column) and not any(map(_looks_chosen, peers))
    return _HINT * sum([stands_apart, is_chosen])


def _beside_peers(column: Column, peers: Sequence[Column]) -> list[tuple[float, list[float]]]:
    """Its number and theirs, in each row that has both."""
    rows = []
    for row, own in enumerate(column.numbers[:MOST_COMPARED]):
        others = [value for each in peers if (value := each.numbers[row]) is not None]
        if own is not None and others:
            rows.append((own, others))
    return rows


def _is_bound(rows: list[tuple[float, list[float]]]) -> bool:
    return all(own <= min(others) for own, others in rows) or all(
        own >= max(others) for own, others in rows
    )


def _looks_chosen(column: Column) -> bool:
    return not column.fractions and (column.values == sorted(column.values) or not column.is_unique)
