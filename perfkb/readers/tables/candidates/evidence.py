"""What a single column's header and cells say about its role. Evidence is counted in points."""

import re
from collections.abc import Mapping

from perfkb.readers import vocabulary
from perfkb.readers.request import Role
from perfkb.readers.tables import hints
from perfkb.readers.tables.cells.units import unit_of
from perfkb.readers.tables.sampled_rows import MOST, Column

Stated = Mapping[Column, Role]

LEAD = 2
"""The points by which a layout must lead every other one to be taken without asking."""
USUAL_WORD = 4
"""For a header such as `solver`."""
LIKELY_WORD = 2.5
"""For one such as `method`."""
VAGUE_WORD = 1.5
"""For one such as `model`, which names an algorithm as often as an instance."""
_AGENT_NOUN = 1
"""For one such as `parser`."""
_BY_STYLE: dict[str, dict[str, float]] = {
    "algorithm": {"words": 1, "serial": 0, "files": -3, "numbers": -3},
    "instance": {"words": 0, "serial": 1, "files": 2.5, "numbers": 1},
    "repetition": {"words": -4, "serial": -3, "files": -3, "numbers": -2},
}
_MANY_NAMES = 30
"""So many names are rather those of instances than of algorithms."""
_HASH = re.compile(r"[0-9a-f]+|\w*\d\w*")
_DOER = re.compile(r"\w{4,}(er|or)")


def affinity(column: Column, role: str) -> float:
    """The points for a column as the algorithm, the instance or the repetition."""
    points = _BY_STYLE[role][column.style]
    if role == "repetition":
        return (0 if column.counts_up else points) + _named_as_repetition(column.header)
    if role == "instance" and column.is_text and len(column.counts) >= _MANY_NAMES:
        points += 1
    named = named_as(column, role)
    if role == "algorithm" and named >= LIKELY_WORD:
        points = max(points, 0)  # a solver may be called by a path or a number
    if named:
        return points + named
    against = named_as(column, "instance" if role == "algorithm" else "algorithm")
    return points - against if against >= LIKELY_WORD else points


def _named_as_repetition(header: str) -> float:
    if hints.says(header, hints.REPETITION):
        return 2 * USUAL_WORD
    if hints.mentions(header, hints.REPETITION, hints.REPETITION_TOO):
        return USUAL_WORD
    return -USUAL_WORD if hints.mentions(header, hints.OPTION, hints.SIZE) else 0


def named_as(column: Column, role: str) -> float:
    """The points for the algorithm or the instance from the header alone."""
    return _by_header(column).get(role, 0)


def _by_header(column: Column) -> dict[str, float]:
    header = column.header
    if hints.says(header, hints.ALGORITHM):
        return {"algorithm": USUAL_WORD}
    if hints.says(header, hints.INSTANCE) or _is_hash(column):
        return {"instance": USUAL_WORD}
    if hints.says(header, hints.EITHER):
        return {"algorithm": VAGUE_WORD, "instance": VAGUE_WORD}
    points: dict[str, float] = {}
    if hints.mentions(header, hints.INSTANCE, hints.INSTANCE_TOO, hints.SIZE):
        points["instance"] = LIKELY_WORD
    if column.is_numeric:
        return {} if hints.mentions(header, hints.OPTION) else points
    if hints.mentions(header, hints.ALGORITHM, hints.ALGORITHM_TOO, hints.ALGORITHM_PART):
        points["algorithm"] = LIKELY_WORD
    if not points and any(map(_DOER.fullmatch, hints.words_of(header))):
        points["algorithm"] = _AGENT_NOUN
    return points


def _is_hash(column: Column) -> bool:
    return hints.says(column.header, "hash|md5") and column.share(_HASH) > MOST


def is_about_runs(column: Column) -> bool:
    """Whether it tells how, when or in what unit a run was measured, and so names nothing."""
    header = column.header
    if hints.says(header, hints.ALGORITHM, hints.INSTANCE, hints.ALGORITHM_PART):
        return False
    return (
        hints.says(
            header, hints.CIRCUMSTANCE, hints.STATUS, hints.EXIT_CODE, "result|answer|units?"
        )
        or (column.is_truth and hints.says(header, *hints.FLAGS.values()))
        or column.is_outcome
        or column.is_stamp
        or holds_units(column)
        or holds_metrics(column)
    )


def holds_units(column: Column) -> bool:
    if not column.is_text:
        return False
    if hints.says(column.header, "units?"):
        return True
    return all(unit_of(cell) and len(cell) > 1 for cell in column.counts)


def holds_metrics(column: Column) -> bool:
    """Whether its cells name what is measured, one quantity a row."""
    if not column.is_text or len(column.counts) < 2 or column.style != "words":
        return False
    cells = list(column.counts)[:_MANY_NAMES]
    quantities = sum(hints.mentions(cell, hints.QUANTITY) for cell in cells)
    return hints.says(column.header, hints.METRIC) or quantities > MOST * len(column.counts)


def is_measured(column: Column) -> bool:
    """Whether its header or its cells speak of a measurement."""
    header = column.header
    if not column.is_numeric:
        return False
    if hints.names_a_time(header) or vocabulary.is_marked(header) or column.failures:
        return True
    if column.is_fractional and column.is_unique:
        return True
    # A `learning rate` or `max iterations` whose values come again is a setting.
    repeats = 2 * len(column.counts) <= len(column.cells)
    if hints.mentions(header, hints.SIZE, hints.OPTION):
        return False
    if repeats and hints.mentions(header, "rate|max|min"):
        return False
    return hints.mentions(header, hints.QUANTITY, hints.STATISTIC, hints.DERIVED)
