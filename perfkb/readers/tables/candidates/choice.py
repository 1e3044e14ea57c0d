"""The choice among a table's layouts: the one that is all but certain, or else a question."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from perfkb.errors import PerfkbError, some, unknown
from perfkb.names import common_prefix
from perfkb.readers import vocabulary
from perfkb.readers.doubts import MOST_OFFERS, Choice, Doubt
from perfkb.readers.request import KEYS, Request, Role
from perfkb.readers.tables.candidates import signs
from perfkb.readers.tables.candidates.layouts import Candidate, candidates_of, fits
from perfkb.readers.tables.candidates.traits import Stated
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.sampled_rows import Column, Sample

_NEGLIGIBLE = 0.002
"""A layout that is so much less likely than another is neither offered nor ruled out beside it."""
_SPARSE = 0.1
"""A layout with runs for a smaller share of its cells compares next to nothing."""


class Ranked(NamedTuple):
    """The likeliest of the candidates with one effect, and the probability of them all."""

    candidate: Candidate
    probability: float

    def grounds(self) -> dict[str, str]:
        """Return the probability and the signs that held, the weightiest first, for a dry run."""
        points = [(sign.weight * sign.test(self.candidate), sign.name) for sign in signs.SIGNS]
        points.sort(key=lambda point: -abs(point[0]))
        return {
            "probability": f"{math.floor(100 * self.probability)}%",
            "signs for": "; ".join(name for point, name in points if point > 0),
            "signs against": "; ".join(name for point, name in points if point < 0),
        }


def choose_layout(sample: Sample, stated: Stated, request: Request) -> Ranked:
    candidates = candidates_of(sample, stated, request)
    if not candidates:
        raise _unreadable(sample.table.header, request)
    scores = {candidate: _score(candidate) for candidate in candidates}
    guided = is_guided(sample.table, stated)
    ranking = ranked(scores, guided)
    best = ranking[0]
    if best.probability >= signs.THRESHOLD and (guided or not _is_sparse(best.candidate)):
        return best

    likely = [
        rival
        for rival in ranking[: 2 * MOST_OFFERS]
        if rival.probability > _NEGLIGIBLE * ranking[0].probability
    ]
    plain = list(_plain_readings(ranking))
    choices = [
        Choice(
            str(rival.candidate),
            _flags(rival.candidate, scores, stated, request),
            cost=math.log(ranking[0].probability / rival.probability),
            always=rival in plain,
        )
        for rival in dict.fromkeys(likely + plain)
    ]
    raise Doubt("the columns can be read in several ways", choices)


def _score(candidate: Candidate) -> float:
    return sum(sign.weight * sign.test(candidate) for sign in signs.SIGNS)


def _is_sparse(candidate: Candidate) -> bool:
    """Whether few pairs have a run. A sample of single rows seems so, which all rows may refute."""
    algorithms, instances = candidate.algorithms, candidate.columns["instance"]
    return all(
        distinct(algorithms + instances) < _SPARSE * distinct(algorithms) * distinct(instances)
        for distinct in (candidate.sample.distinct, candidate.sample.distinct_in_all_rows)
    )


def is_guided(table: Table, stated: Stated) -> bool:
    """Whether the user or the usual headers say so much that one of the candidates is meant."""
    are_named = None not in (table.find(vocabulary.ALGORITHM), table.find(vocabulary.INSTANCE))
    has_keys = any(role.of or role.kind in KEYS for role in stated.values())
    return are_named or has_keys or bool(table.request.reader or table.request.algorithm)


def ranked(scores: dict[Candidate, float], is_guided: bool) -> list[Ranked]:
    """Return the layouts, likeliest first. Unless it `is_guided`, all of them may be wrong."""
    top = max(scores.values())
    odds: dict[Hashable, float] = defaultdict(float)
    best: dict[Hashable, Candidate] = {}
    # Of two that differ only in names, one that calls instances after their files is the better.
    for candidate in sorted(scores, key=lambda c: (_names_files(c), scores[c]), reverse=True):
        odds[candidate.effect] += math.exp(scores[candidate] - top)
        best.setdefault(candidate.effect, candidate)
    total = sum(odds.values()) + (0 if is_guided else math.exp(signs.NONE_OF_THESE - top))
    ranking = [Ranked(best[effect], odds[effect] / total) for effect in odds]
    return sorted(ranking, key=lambda rival: -rival.probability)


def _names_files(candidate: Candidate) -> bool:
    instances = candidate.columns["instance"]
    return len(instances) == 1 and instances[0].is_first and instances[0].style == "files"


def _plain_readings(ranking: list[Ranked]) -> Iterator[Ranked]:
    """Yield the likeliest with every number a measure, with one program, and with options."""
    long = [rival for rival in ranking if not rival.candidate.has_rivals]
    yield from [rival for rival in long if rival.candidate.layout != "configurations"][:1]
    yield from [rival for rival in long if rival.candidate.shape[0] == 1][:1]
    yield from [rival for rival in long if rival.candidate.layout == "configurations"][:1]


def _unreadable(header: list[str], request: Request) -> PerfkbError:
    for name in request.measures:
        if vocabulary.position(name, header) is None:
            return unknown("column", name, header)
    wanted = f"a {request.reader} table" if request.reader else "a table of results"
    return PerfkbError(
        f"this cannot be read as {wanted}: {some(header, 8)}",
        hint="Say what its columns are with --column. "
        "A file that describes instances goes with --attributes.",
    )


def _flags(
    candidate: Candidate, scores: dict[Candidate, float], stated: Stated, request: Request
) -> dict[str, Any]:
    """Return the options that state a layout, with no more roles than rule out its rivals."""
    request = replace(request, reader=candidate.layout)
    rivals = [
        rival
        for rival, score in scores.items()
        if score > scores[candidate] + math.log(_NEGLIGIBLE)
        and rival.effect != candidate.effect
        and rival.layout == candidate.layout
    ]
    flags: dict[str, Any] = {"reader": candidate.layout}
    if any(rival.across != candidate.across for rival in rivals):
        flags["across"] = candidate.across
        rivals = [rival for rival in rivals if rival.across == candidate.across]
    roles, all_rivals = {}, rivals
    for column, role in _roles(candidate):
        left = [rival for rival in rivals if fits(rival, {column: role}, request)]
        is_name = role.kind in ("algorithm", "instance") and candidate.layout != "wide"
        is_left_out = role.kind == "attribute" and any(
            column in rival.columns["rival"] for rival in all_rivals
        )
        if column not in stated and (len(left) < len(rivals) or is_name or is_left_out):
            roles[column.header], rivals = str(role), left
    return flags | {"columns": _with_patterns(roles, candidate.sample.table.header)}


def _roles(candidate: Candidate) -> Iterator[tuple[Column, Role]]:
    """Yield what can be said of each column. The first measure says where the options end."""
    spread, keys = candidate.spread, candidate.keys
    yield from ((column, Role(role)) for column, role in keys.items() if role != "option")
    for column in candidate.columns["other"]:
        is_setting = candidate.layout == "long" and column in candidate.possible
        is_measure = column.is_numeric and not spread and not is_setting
        yield column, Role("measure" if is_measure else "attribute")
    for column, role in spread.members.items() if spread else ():
        yield column, role if spread and spread.field else Role("measure")
    yield from ((column, Role(role)) for column, role in keys.items() if role == "option")


def _with_patterns(roles: dict[str, str], header: Sequence[str]) -> dict[str, str]:
    """Return the roles, with one pattern for several columns that alone have some prefix."""
    for role in set(roles.values()):
        names = [name for name in roles if roles[name] == role]
        pattern = f"{common_prefix(names)}*"
        if len(names) > 2 and set(vocabulary.matching(pattern, header)) == set(names):
            roles = {name: roles[name] for name in roles if name not in names} | {pattern: role}
    return roles
