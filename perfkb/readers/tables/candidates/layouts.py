"""Every plausible layout of a table, ranked by its evidence, and the choice among them."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from perfkb.errors import PerfkbError, some, unknown
from perfkb.readers import vocabulary
from perfkb.readers.doubts import Choice, Doubt, as_role
from perfkb.readers.request import KEYS, MEASURES, Request, Role
from perfkb.readers.tables import hints
from perfkb.readers.tables.candidates.configurations import sweep_of
from perfkb.readers.tables.candidates.groups import groups_of
from perfkb.readers.tables.candidates.keys import LIKELY_WORD, Stated, affinity, keys_of, named_as
from perfkb.readers.tables.candidates.spreads import Spread, block_of
from perfkb.readers.tables.sample import MOST, Column, Sample

LEAD = 2
"""The points by which a layout must lead every other one to be taken without asking."""
_MOST_OFFERED, _OUT_OF_SIGHT = 4, 6
_MOST_FREE_KEYS = 4
_MOST_CHECKED = 200
_NONE = -1.5
"""The points for a layout without algorithms, and for one without instances."""
_SHARED = -3.5
"""Those for a second column in the name of the algorithm, and for headers that only complete a name."""


@dataclass
class Candidate:
    """`keys` has the role of each column that tells rows apart. The headers of a `spread` name what is `across`."""

    layout: str
    keys: dict[Column, str]
    points: float
    spread: Spread | None = None
    across: str | None = None
    doubtful: list[Column] = field(default_factory=list)

    def having(self, *roles: str) -> list[Column]:
        return [column for column, role in self.keys.items() if role in roles]

    @property
    def effect(self) -> tuple[Any, ...]:
        """Two candidates with the same effect differ in names at most."""
        roles = [("algorithm", "option"), ("instance",)]
        keys = [frozenset(each for each in self.having(*role) if each.varies) for role in roles]
        names = self.spread.names if self.spread else []
        if not self.spread or len(names) == 1:
            return tuple(keys)
        owners = self.spread.members
        return (
            *keys,
            self.across,
            frozenset(frozenset(c for c in owners if owners[c].of == name) for name in names[:_MOST_CHECKED]),
        )

    def __str__(self) -> str:
        parts = []
        for role in ("option", *KEYS[:3]):
            sources = [f"'{each.header}'" for each in self.having(role)]
            sources += ["the headers"] if role == self.across else []
            parts += [f"{role}s from {some(sources)}"] if sources else []
        return ", ".join(parts)


def choose_layout(sample: Sample, stated: Stated, request: Request) -> Candidate:
    columns = [each for each in sample.columns if each not in stated or stated[each].kind != "ignore"]
    if not columns:
        raise PerfkbError("every column is left out")
    fitting = [each for each in _candidates(sample, columns, stated, request) if _fits(each, sample, stated, request)]
    ranked: dict[tuple[Any, ...], Candidate] = {}
    for candidate in sorted(fitting, key=lambda each: -each.points):
        ranked.setdefault(candidate.effect, candidate)
    if not ranked:
        for name in request.measures:
            if vocabulary.position(name, sample.table.header) is None:
                raise unknown("column", name, sample.table.header)
        wanted = f"a {request.reader} table" if request.reader else "a table of results"
        hint = "Say what its columns are with --column. A file that describes instances goes with --attributes."
        raise PerfkbError(f"this cannot be read as {wanted}: {some(sample.table.header, 8)}", hint=hint)
    best, *others = ranked.values()
    if others and (best.points - others[0].points < LEAD or _lacks_a_side(best, sample, stated, request)):
        rivals = [best, others[0], *(each for each in others[1:] if best.points - each.points < _OUT_OF_SIGHT)]
        choices = [
            Choice(str(each), _flags(each, fitting), min(best.points - each.points, LEAD) + at / 2)
            for at, each in enumerate(rivals[:_MOST_OFFERED])
        ]
        raise Doubt("the columns can be read in several ways", choices)
    _ask_about_odd_columns(best)
    return best


def _candidates(sample: Sample, columns: list[Column], stated: Stated, request: Request) -> Iterator[Candidate]:
    keys = keys_of(sample, columns, stated)
    spreads = _spreads(sample, columns, keys, stated, request)
    # Results that a candidate leaves over count against it.
    compared = max((each.points for each in spreads if len(each.members) - len(each.doubtful) > 1), default=0)
    sweep = sweep_of(sample, columns, keys, stated, request)
    if sweep:
        options = [each for each, role in sweep.keys.items() if role == "option"]
        # One option of names is a column of algorithms.
        if len(options) > 1 or not options[0].is_text or options[0].is_truth or options[0] in stated or request.reader:
            points = sweep.points - 4 * (compared > 0) - 1.5 * (compared > LEAD)
            yield Candidate("configurations", sweep.keys, points, doubtful=sweep.doubtful)
    if any(role.kind == "option" for role in stated.values()):
        return
    for roles in _assignments(keys, stated):
        candidate = Candidate("long", roles, 0)
        candidate.points = _points(sample, candidate, stated)
        if any(_cannot_be_measures(each, sample) for each in spreads):
            candidate.points += _SHARED
        yield candidate
        for spread in spreads:
            if len(spread.names) == 1 and "algorithm" not in roles.values() and len(spread.members) == 1:
                # The same as one build, but named after the column.
                points = candidate.points + (0.1 if spread.points >= 0 else -0.1)
                yield Candidate("wide", roles, points, spread, "algorithm", spread.doubtful)
            for across in KEYS[:3] if len(spread.names) > 1 or any(role.of for role in stated.values()) else ():
                wide = Candidate("wide", roles, 0, spread, across, spread.doubtful)
                wide.points = _points(sample, wide, stated) + _points_of_headers(sample, wide, spread)
                yield wide


def _spreads(
    sample: Sample, columns: list[Column], keys: list[Column], stated: Stated, request: Request
) -> list[Spread]:
    """One column that is stated to be `of` a name shows how all the headers are split."""
    described = {column: role for column, role in stated.items() if role.of}
    if len(described) > 1:
        return [Spread(described, 0)]
    forced = [each for each in columns if request.reader == "wide" and stated.get(each) == Role("measure")]
    free = [
        each for each in columns if each not in stated or stated[each].kind == "keep" or each in (*forced, *described)
    ]
    # A result depends on all the keys.
    varying = [each for each in keys if each.varies]
    for key in varying if len(varying) > 1 and len(free) < _MOST_CHECKED else ():
        if sample.distinct(varying) >= 2 * sample.distinct([key]) > 2 * LEAD:
            free = [each for each in free if each in stated or not each.varies or not sample.determines([key], each)]
    free = [each for each in free if each not in keys]
    groups = [each for first in (True, False) if not forced and (each := groups_of(free, first, request))]
    if described:
        ((column, role),) = described.items()
        fitting = [each for each in groups if column in each.members and each.members[column].of == role.of]
        return fitting[:1] or [Spread(described, 0)]
    if named := [each for each in groups if each.field in request.measures]:
        return named
    spreads = [*groups, *filter(None, [block_of(free, forced, request)])]
    for spread in spreads:
        if any(_tells_how_runs_ended(each) for each in free if each not in spread.members):
            spread.points = min(spread.points - 3, 0)
    return spreads


def _tells_how_runs_ended(column: Column) -> bool:
    """One such column for a whole row says that the row is one run. An instance's answer says nothing of that."""
    answers = set(map(vocabulary.answer_of, column.words)) & {"sat", "unsat"}
    named = column.is_text and hints.says(column.header, hints.STATUS)
    answers = answers if all(vocabulary.answer_of(word) == "unknown" for word in column.failures) else set()
    return column.varies and not answers and (column.is_outcome or named)


def _assignments(keys: list[Column], stated: Stated) -> Iterator[dict[Column, str]]:
    """Of many keys, only those with the least evidence take each role in turn."""
    ways = {}
    for column in keys:
        given = stated[column].kind if column in stated and stated[column].kind in KEYS else None
        possible = KEYS[:2] if column.fractions else KEYS[:3]
        ways[column] = [given] if given else sorted(possible, key=lambda role: -affinity(column, role))
    free = sorted((each for each in keys if ways[each][1:]), key=lambda each: affinity(each, ways[each][0]))
    for column in free[_MOST_FREE_KEYS:]:
        ways[column] = ways[column][:1]
    return (dict(zip(keys, roles, strict=True)) for roles in itertools.product(*ways.values()))


def _points(sample: Sample, candidate: Candidate, stated: Stated) -> float:
    algorithms, instances = candidate.having("algorithm"), candidate.having("instance")
    points = sum(affinity(column, role) for column, role in candidate.keys.items())
    points += _NONE * (not algorithms and candidate.across != "algorithm")
    points += _NONE * (not instances and candidate.across != "instance")
    explicit = any(each.is_text and affinity(each, "instance") >= LIKELY_WORD + 1 for each in instances)
    for column in sorted(algorithms, key=lambda each: -affinity(each, "algorithm"))[1:]:
        if column not in stated and not hints.says(column.header, hints.ALGORITHM_PART):
            setting = hints.mentions(column.header, hints.OPTION) or column.is_truth
            points += (_NONE if explicit else _SHARED) + (4.5 if column.is_numeric else 1) * setting
    if algorithms and instances:
        points += 1.25 * any(each.counts_up for each in candidate.having("repetition"))
        points -= 4 * (1 - sample.crossing(algorithms, instances))
        if len(candidate.keys) == 2 and algorithms[0].is_text and instances[0].is_text:
            points += _fewer(len(algorithms[0].counts), len(instances[0].counts))
    return points


def _fewer(algorithms: int, instances: int) -> float:
    """There are usually fewer algorithms than instances."""
    return 0.5 * ((instances > algorithms) - (algorithms > instances))


def _headers(spread: Spread, sample: Sample) -> Column:
    """The names in the headers, as if they were a column."""
    return Column(-1, "", spread.names, dict.fromkeys(spread.names, 1), sample.table)


def _numbers_runs(spread: Spread) -> bool:
    stem = rf"({hints.REPETITION}|{hints.REPETITION_TOO}|{hints.TIME}|r|t|exec\w*) ?\d+"
    return len(spread.names) > 1 and all(hints.says(name, stem) for name in spread.names)


def _cannot_be_measures(spread: Spread, sample: Sample) -> bool:
    return len(spread.names) > 1 and (_headers(spread, sample).style in ("numbers", "files") or _numbers_runs(spread))


def _points_of_headers(sample: Sample, candidate: Candidate, spread: Spread) -> float:
    headers, across = _headers(spread, sample), candidate.across or ""
    named = not any(each.is_unnamed for each in spread.members)
    if _numbers_runs(spread):
        return 3 * LEAD if across == "repetition" else _NONE
    if across == "repetition":
        numbered = (headers.style == "serial" or headers.counts_up) and spread.points > -LEAD
        return 0 if numbered else 2 * _SHARED
    if candidate.having(across):
        completing = across == "instance" and headers.style != "words" and named
        return affinity(headers, across) * named + min(spread.points, 0) + (0 if completing else _SHARED)
    points = spread.points + affinity(headers, across) * named
    if across == "algorithm":
        instances = candidate.having("instance")
        points += 1 + _fewer(len(spread.names), sample.distinct(instances))
        if all(each.is_text and affinity(each, "instance") < LIKELY_WORD for each in instances):
            describing = [each for each in sample.columns if each.is_text and each not in (*instances, *spread.members)]
            points -= spread.columns_differ_more + any(
                named_as(each, "algorithm") >= LIKELY_WORD for each in describing
            )
        # Names that cross with the other keys are likelier the algorithms.
        for column in (each for each in instances if each.style == "words" and not named_as(each, "instance")):
            others = [each for each in instances if each is not column and each.varies]
            if others and column.varies and sample.crossing([column], others) >= MOST:
                return points + _SHARED
    elif headers.style == "words":
        points -= 1
    return points


def _fits(candidate: Candidate, sample: Sample, stated: Stated, request: Request) -> bool:
    """Whether it agrees with all that the user has said."""
    if request.reader not in (None, candidate.layout) or request.across not in (None, candidate.across):
        return False
    if any(role.kind in KEYS and candidate.keys.get(column) != role.kind for column, role in stated.items()):
        return False
    spread = candidate.spread
    if any(role.of for role in stated.values()) and not spread:
        return False
    several = any(each.varies for each in candidate.having("algorithm", "option") if not named_as(each, "algorithm"))
    if request.algorithm and (several or candidate.layout == "configurations"):
        return False
    fields = [role.kind for role in spread.members.values()] if spread else sample.table.header
    if any(vocabulary.position(name, fields) is None for name in request.measures) and not (
        spread and not spread.field
    ):
        return False
    measured = any(role.kind in MEASURES and not role.of for role in stated.values())
    if spread and measured and request.reader is None:
        return False
    return bool(spread) or any(each not in candidate.keys for each in sample.columns)


def _lacks_a_side(best: Candidate, sample: Sample, stated: Stated, request: Request) -> bool:
    """Whether it has one algorithm although two columns cross, or one instance although each row may be another."""
    if best.spread and not best.having("instance") and best.across == "algorithm":
        return any(each not in stated for each in best.having("repetition"))
    keys = [each for each in best.having("instance") if each.varies]
    several = best.having("algorithm", "option") or (
        best.spread and len(best.spread.names) > 1 and best.across == "algorithm"
    )
    if several or request.algorithm or len(keys) < 2:
        return False
    return not set(keys) <= stated.keys() and sample.crossing(keys[:1], keys[1:]) >= MOST


def _flags(candidate: Candidate, fitting: Sequence[Candidate]) -> dict[str, Any]:
    """What tells this candidate from the others."""
    keys = {column.header: role for column, role in candidate.keys.items() if role != "option"}
    flags: dict[str, Any] = {"reader": candidate.layout, "columns": keys}
    alike = [each for each in fitting if each.spread and each.keys == candidate.keys and each is not candidate]
    alike = [each for each in alike if each.points > candidate.points - LEAD]
    if candidate.spread and any(each.across != candidate.across for each in alike):
        flags["across"] = candidate.across
    if candidate.spread and any(each.spread is not candidate.spread for each in alike):
        column, role = next(iter(candidate.spread.members.items()))
        keys[column.header] = str(role) if candidate.spread.field else "measure"
    return flags


def _ask_about_odd_columns(best: Candidate) -> None:
    headers = [each.header for each in best.doubtful]
    if not headers:
        return
    listed = some(f"'{header}'" for header in headers)
    if not best.spread:
        choices = [
            as_role(headers, "measure", f"{listed} is a measure"),
            as_role(headers, "option", f"{listed} is an option"),
        ]
        raise Doubt(f"{listed} differs in nearly every row, so it may be a measure and no option", choices)
    ranked = {"reader": "wide", "columns": dict.fromkeys(headers, "measure")}
    if best.spread.field:
        ranked = {"totals": "keep"}
    choices = [as_role(headers, "attribute", f"{listed} is not ranked", 0), Choice(f"{listed} is ranked", ranked, 0.75)]
    if 1 < len(headers) <= _MOST_OFFERED and not best.spread.field:
        choices += [as_role([header], "attribute", f"'{header}' is not ranked", 1.5) for header in headers]
    raise Doubt(f"{listed} may hold something else than the results beside it", choices)
