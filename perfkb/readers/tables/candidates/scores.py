"""A candidate layout, and the points for one that is long or wide."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from perfkb.errors import some
from perfkb.readers.request import NAMING
from perfkb.readers.tables import hints
from perfkb.readers.tables.candidates.evidence import LEAD, LIKELY_WORD, Stated, affinity, named_as
from perfkb.readers.tables.candidates.oddity import MOST_COMPARED
from perfkb.readers.tables.candidates.spreads import Spread
from perfkb.readers.tables.sampled_rows import MOST, Column, Sample

_LACKING = -1.5
"""The points for a layout without algorithms, and for one without instances."""
UNUSUAL = -3.5
"""Those for a second column in the algorithm's name, and for headers that only complete a name."""
_NUMERIC_SETTING = 4.5
"""A column such as `threads` makes up for being a number in an algorithm's name."""
_SETTING = 1
_MOST_SIZES = 3
"""More numbers than these are rather options than the name of an instance."""
_NUMBERED_RUNS = 1.25
_NO_CROSSING = -4
_FEWER_ALGORITHMS = 0.5
_HEADERS_AS_ALGORITHMS = 1
"""Headers name algorithms more often than instances."""
_HEADERS_NUMBER_RUNS = 3 * LEAD


@dataclass(eq=False)
class Candidate:
    """`keys` has the role of each column that tells rows apart.

    The headers of a `spread` name what is `across`.
    """

    layout: str
    keys: dict[Column, str]
    points: float = 0
    spread: Spread | None = None
    across: str | None = None
    doubtful: list[Column] = field(default_factory=list)

    def having(self, *roles: str) -> list[Column]:
        return [column for column, role in self.keys.items() if role in roles]

    @property
    def effect(self) -> Hashable:
        """Two candidates with the same effect differ in names at most."""
        algorithms = frozenset(each for each in self.having("algorithm", "option") if each.varies)
        instances = frozenset(each for each in self.having("instance") if each.varies)
        if not self.spread or len(self.spread.names) == 1:
            return algorithms, instances
        members = self.spread.members
        groups = frozenset(
            frozenset(column for column in members if members[column].of == name)
            for name in self.spread.names[:MOST_COMPARED]
        )
        return algorithms, instances, self.across, groups

    def __str__(self) -> str:
        parts = []
        for role in ("option", *NAMING):
            sources = [f"'{each.header}'" for each in self.having(role)]
            if role == self.across:
                sources.append("the headers")
            if sources:
                parts.append(f"{role}s from {some(sources)}")
        return ", ".join(parts)


def points_of_keys(sample: Sample, candidate: Candidate, stated: Stated) -> float:
    algorithms, instances = candidate.having("algorithm"), candidate.having("instance")
    points = sum(affinity(column, role) for column, role in candidate.keys.items())
    for role in ("algorithm", "instance"):
        if not candidate.having(role) and candidate.across != role:
            points += _LACKING
    points -= max(sum(each.is_numeric for each in instances) - _MOST_SIZES, 0)
    further = sorted(algorithms, key=lambda each: -affinity(each, "algorithm"))[1:]
    for column in further:
        if column not in stated and not hints.says(column.header, hints.ALGORITHM_PART):
            points += _as_part_of_algorithm(column, instances)
    if not algorithms or not instances:
        return points

    if any(each.counts_up for each in candidate.having("repetition")):
        points += _NUMBERED_RUNS
    points += _NO_CROSSING * (1 - sample.crossing(algorithms, instances))
    if len(candidate.keys) == 2 and algorithms[0].is_text and instances[0].is_text:
        points += _fewer(len(algorithms[0].counts), len(instances[0].counts))
    return points


def _as_part_of_algorithm(column: Column, instances: list[Column]) -> float:
    """It is less unusual where another column plainly names the instances."""
    are_plain = any(
        each.is_text and affinity(each, "instance") >= LIKELY_WORD + 1 for each in instances
    )
    points = _LACKING if are_plain else UNUSUAL
    if column.is_truth or hints.mentions(column.header, hints.OPTION):
        points += _NUMERIC_SETTING if column.is_numeric else _SETTING
    return points


def _fewer(algorithms: int, instances: int) -> float:
    """There are usually fewer algorithms than instances."""
    if algorithms == instances:
        return 0
    return _FEWER_ALGORITHMS if algorithms < instances else -_FEWER_ALGORITHMS


def _headers(spread: Spread, sample: Sample) -> Column:
    """The names in the headers, as if they were a column."""
    return Column(-1, "", spread.names, dict.fromkeys(spread.names, 1), sample.table)


def _numbers_runs(spread: Spread) -> bool:
    """Whether the headers are like `run 1, run 2`."""
    stem = rf"({hints.REPETITION}|{hints.REPETITION_TOO}|{hints.TIME}|r|t|exec\w*) ?\d+"
    return len(spread.names) > 1 and all(hints.says(name, stem) for name in spread.names)


def cannot_be_measures(spread: Spread, sample: Sample) -> bool:
    if len(spread.names) < 2:
        return False
    return _headers(spread, sample).style in ("numbers", "files") or _numbers_runs(spread)


def points_of_headers(sample: Sample, candidate: Candidate, spread: Spread) -> float:
    headers, across = _headers(spread, sample), candidate.across or ""
    if _numbers_runs(spread):
        return _HEADERS_NUMBER_RUNS if across == "repetition" else _LACKING
    if across == "repetition":
        numbered = headers.style == "serial" or headers.counts_up
        return 0 if numbered and spread.points > -LEAD else 2 * UNUSUAL

    are_named = not any(each.is_unnamed for each in spread.members)
    points = affinity(headers, across) if are_named else 0
    if candidate.having(across):
        are_sizes = across == "instance" and are_named and headers.style != "words"
        return points + min(spread.points, 0) + (0 if are_sizes else UNUSUAL)
    points += spread.points
    if across == "algorithm":
        return points + _as_algorithms(sample, candidate, spread)
    return points - _HEADERS_AS_ALGORITHMS if headers.style == "words" else points


def _as_algorithms(sample: Sample, candidate: Candidate, spread: Spread) -> float:
    """The points for headers that name the algorithms, less the signs that the rows do."""
    instances = candidate.having("instance")
    points = _HEADERS_AS_ALGORITHMS + _fewer(len(spread.names), sample.distinct(instances))
    if all(each.is_text and affinity(each, "instance") < LIKELY_WORD for each in instances):
        texts = [
            each
            for each in sample.columns
            if each.is_text and each not in (*instances, *spread.members)
        ]
        signs = [
            spread.columns_differ_more,
            any(named_as(each, "algorithm") >= LIKELY_WORD for each in texts),
        ]
        points -= sum(signs)
    # Plain words that cross with the other keys are likelier the algorithms.
    for column in instances:
        others = [each for each in instances if each is not column and each.varies]
        are_words = column.varies and column.style == "words" and not named_as(column, "instance")
        if are_words and others and sample.crossing([column], others) >= MOST:
            return points + UNUSUAL
    return points
