"""Every plausible layout of a table that agrees with what the user has said."""

import itertools
from collections.abc import Iterator

from perfkb.readers import vocabulary
from perfkb.readers.request import KEYS, MEASURES, NAMING, Request, Role
from perfkb.readers.tables import hints
from perfkb.readers.tables.candidates.column_groups import groups_of
from perfkb.readers.tables.candidates.configurations import Sweep, sweep_of
from perfkb.readers.tables.candidates.evidence import LEAD, Stated, affinity, named_as
from perfkb.readers.tables.candidates.keys import keys_of
from perfkb.readers.tables.candidates.oddity import MOST_COMPARED
from perfkb.readers.tables.candidates.scores import (
    UNUSUAL,
    Candidate,
    cannot_be_measures,
    points_of_headers,
    points_of_keys,
)
from perfkb.readers.tables.candidates.spreads import Spread, block_of
from perfkb.readers.tables.sampled_rows import Column, Sample

_MOST_FREE_KEYS = 4
_SOME_RESULTS_LEFT = -4
"""The points for a sweep whose measures may be algorithms."""
_PLAIN_RESULTS_LEFT = -5.5
_ROW_IS_ONE_RUN = -3
_TIE_BREAK = 0.1


def candidates_of(
    sample: Sample, columns: list[Column], stated: Stated, request: Request
) -> list[Candidate]:
    keys = keys_of(sample, columns, stated)
    spreads = _spreads(sample, columns, keys, stated, request)
    candidates = []
    sweep = sweep_of(sample, columns, keys, stated, request)
    if sweep and (request.reader or not _is_column_of_algorithms(sweep, stated)):
        points = sweep.points + _results_left_over(spreads)
        candidates.append(Candidate("configurations", sweep.keys, points, doubtful=sweep.doubtful))
    if not any(role.kind == "option" for role in stated.values()):
        for roles in _assignments(keys, stated):
            candidates += _long_and_wide(sample, roles, spreads, stated)
    return [each for each in candidates if _fits(each, sample, stated, request)]


def _is_column_of_algorithms(sweep: Sweep, stated: Stated) -> bool:
    first, *others = [each for each in sweep.options if each.varies] or sweep.options
    return not others and first.is_text and not first.is_truth and first not in stated


def _results_left_over(spreads: list[Spread]) -> float:
    compared = [each.points for each in spreads if len(each.members) - len(each.doubtful) > 1]
    best = max(compared, default=0)
    if best > LEAD:
        return _PLAIN_RESULTS_LEFT
    return _SOME_RESULTS_LEFT if best > 0 else 0


def _long_and_wide(
    sample: Sample, roles: dict[Column, str], spreads: list[Spread], stated: Stated
) -> Iterator[Candidate]:
    long = Candidate("long", roles)
    long.points = points_of_keys(sample, long, stated)
    if any(cannot_be_measures(each, sample) for each in spreads):
        long.points += UNUSUAL
    yield long
    for spread in spreads:
        if len(spread.members) == 1 and not long.having("algorithm"):
            # The same as one build, but named after the column.
            points = long.points + (_TIE_BREAK if spread.points >= 0 else -_TIE_BREAK)
            yield Candidate("wide", roles, points, spread, "algorithm", spread.doubtful)
        if len(spread.names) > 1 or any(role.of for role in stated.values()):
            for across in NAMING:
                wide = Candidate("wide", roles, 0, spread, across, spread.doubtful)
                wide.points = points_of_keys(sample, wide, stated) + points_of_headers(
                    sample, wide, spread
                )
                yield wide


def _spreads(
    sample: Sample, columns: list[Column], keys: list[Column], stated: Stated, request: Request
) -> list[Spread]:
    """One column that is stated to be `of` a name shows how all the headers are split."""
    described = {column: role for column, role in stated.items() if role.of}
    if len(described) > 1:
        return [Spread(described)]
    forced = [
        each for each in columns if request.reader == "wide" and stated.get(each) == Role("measure")
    ]
    allowed = {*forced, *described, *(each for each in stated if stated[each].kind == "keep")}
    free = [each for each in columns if each not in stated or each in allowed]
    if len(free) < MOST_COMPARED:
        free = [each for each in free if each in stated or not _describes_a_key(sample, each, keys)]
    free = [each for each in free if each not in keys]

    groups = []
    if not forced:
        groups = [
            each for names_first in (True, False) if (each := groups_of(free, names_first, request))
        ]
    for column, role in described.items():
        fitting = [
            each for each in groups if column in each.members and each.members[column].of == role.of
        ]
        return fitting[:1] or [Spread(described)]
    if wanted := [each for each in groups if each.field in request.measures]:
        return wanted
    block = block_of(free, forced, request)
    spreads = [*groups, block] if block else groups
    for spread in spreads:
        if any(_tells_how_runs_ended(each) for each in free if each not in spread.members):
            spread.points = min(spread.points + _ROW_IS_ONE_RUN, 0)
    return spreads


def _describes_a_key(sample: Sample, column: Column, keys: list[Column]) -> bool:
    """A result depends on all the keys.

    It shows only for a key that has several values, each in several rows.
    """
    varying = [each for each in keys if each.varies]
    telling = [
        each for each in varying if 2 < sample.distinct([each]) <= sample.distinct(varying) / 2
    ]
    if not column.varies or hints.names_a_time(column.header):
        return False
    return any(sample.determines([key], column) for key in telling)


def _tells_how_runs_ended(column: Column) -> bool:
    """One such column for a whole row says that the row is one run.

    An instance's answer says nothing of that.
    """
    has_answers = any(vocabulary.answer_of(word) in ("sat", "unsat") for word in column.words)
    if has_answers and all(vocabulary.answer_of(word) == "unknown" for word in column.failures):
        return False
    is_named = column.is_text and hints.says(column.header, hints.STATUS)
    return column.varies and (column.is_outcome or is_named)


def _assignments(keys: list[Column], stated: Stated) -> Iterator[dict[Column, str]]:
    """Of many keys, only those with the least evidence take each role in turn."""
    ways = {column: _roles_open_to(column, stated) for column in keys}
    free = [each for each in keys if len(ways[each]) > 1]
    free.sort(key=lambda each: affinity(each, ways[each][0]))
    for column in free[_MOST_FREE_KEYS:]:
        ways[column] = ways[column][:1]
    for roles in itertools.product(*ways.values()):
        yield dict(zip(keys, roles, strict=True))


def _roles_open_to(column: Column, stated: Stated) -> list[str]:
    """The likeliest first."""
    if column in stated and stated[column].kind in KEYS:
        return [stated[column].kind]
    possible = ("algorithm", "instance") if column.fractions else NAMING
    return sorted(possible, key=lambda role: -affinity(column, role))


def _fits(candidate: Candidate, sample: Sample, stated: Stated, request: Request) -> bool:
    """Whether it agrees with all that the user has said."""
    if request.reader not in (None, candidate.layout) or request.across not in (
        None,
        candidate.across,
    ):
        return False
    if any(
        role.kind in KEYS and candidate.keys.get(column) != role.kind
        for column, role in stated.items()
    ):
        return False
    if request.algorithm:
        guessed = [
            each for each in candidate.having("algorithm") if not named_as(each, "algorithm")
        ]
        if candidate.layout == "configurations" or any(each.varies for each in guessed):
            return False

    spread = candidate.spread
    if not spread:
        has_results = any(each not in candidate.keys for each in sample.columns)
        has_measures = _has_all(sample.table.header, request.measures)
        return has_results and has_measures and not any(role.of for role in stated.values())
    if spread.field and not _has_all(
        [role.kind for role in spread.members.values()], request.measures
    ):
        return False
    has_one_measure = any(role.kind in MEASURES and not role.of for role in stated.values())
    return request.reader is not None or not has_one_measure


def _has_all(header: list[str], names: tuple[str, ...]) -> bool:
    return all(vocabulary.position(name, header) is not None for name in names)
