"""A table of configurations: options, then measures."""

import math
from dataclasses import dataclass

from perfkb.readers import vocabulary
from perfkb.readers.request import MEASURES, Request
from perfkb.readers.tables import hints
from perfkb.readers.tables.candidates.evidence import (
    LIKELY_WORD,
    USUAL_WORD,
    VAGUE_WORD,
    Stated,
    affinity,
    is_about_runs,
    named_as,
)
from perfkb.readers.tables.candidates.keys import open_columns
from perfkb.readers.tables.candidates.oddity import has_levels
from perfkb.readers.tables.cells.table import FEW_VALUES
from perfkb.readers.tables.sampled_rows import MOST, Column, Sample

_SIGN = 3
"""The points for each sign of a sweep: switches, a revision, a marked measure, numbers alone."""
_STATED = 3 * _SIGN
"""Those for an option that the user or a space names."""
_OPTION_WORD = 1.25
_LOOSE = -1
_ONLY_WORDS = -1
"""Columns of words that cross are rather algorithms and instances."""
_BY_STYLE = {"words": 1, "numbers": 1, "serial": 0, "files": -3}
_SEVERAL = 4
_SEVERAL_SWITCHES = 3
_LABEL = r"id|name|label|config(uration)?"
_BLOCKS = r"batch|block|chunk|buffer|cache|window|tile|page"
"""Their sizes are settings. Any other size is that of an input."""
_PARAMETER = r"(hyper)?param(eter)?s?"
"""Tuners put this before an option's name, and the options after the results."""
_ADDRESS = 1e11
"""Numbers as large as this identify something, and set nothing."""


@dataclass
class Sweep:
    """`doubtful` options differ in nearly every row, so they may be measures."""

    keys: dict[Column, str]
    points: float
    doubtful: list[Column]

    @property
    def options(self) -> list[Column]:
        return _having(self.keys, "option")


def sweep_of(
    sample: Sample, columns: list[Column], found: list[Column], stated: Stated, request: Request
) -> Sweep | None:
    """`found` are the columns that tell the rows apart.

    A sample of a space has more options than those.
    """
    keys = _roles(sample, columns, found, stated, request)
    options, instances = _having(keys, "option"), _having(keys, "instance")
    unstated = [each for each in options if each not in stated]
    labels = [each for each in unstated if _is_label(sample, each, options)]
    properties = []
    if not all(map(_is_workload, instances)):
        properties = [
            each for each in unstated if each.varies and sample.determines(instances, each)
        ]
    for column in {*labels, *properties}:
        del keys[column]

    options = _having(keys, "option")
    varying = [each for each in options if each.varies]
    is_asked_for = request.reader or any(each in stated for each in options)
    only_constants_left = (labels or properties) and not varying and sample.size > 1
    if not options or (only_constants_left and not is_asked_for):
        return None

    loose = [each for each in varying if each not in stated and _is_loose(sample, each)]
    points = _points(columns, keys, found, labels, loose)
    if any(each in stated and stated[each].kind == "option" for each in options):
        points += _STATED
    are_last = bool(loose) and loose == options[-len(loose) :] and len(varying) > len(loose)
    if are_last and not request.measures:
        return Sweep(keys, points + _LOOSE, loose)
    return Sweep(keys, points, [])


def _having(keys: dict[Column, str], role: str) -> list[Column]:
    return [column for column in keys if keys[column] == role]


def _roles(
    sample: Sample, columns: list[Column], found: list[Column], stated: Stated, request: Request
) -> dict[Column, str]:
    keys = {
        each: role.kind
        for each, role in stated.items()
        if role.kind in ("option", "instance", "repetition")
    }
    first_measure = _first_measure(sample, columns, found, stated)
    for column in open_columns(columns, stated):
        is_early = column.at < first_measure
        if request.options and not column.varies and column.header != "root":
            is_early = False  # a constant that the space does not know
        if not column.counts or (is_about_runs(column) and not (is_early and _is_switch(column))):
            continue
        if _numbers_runs(column) and "repetition" not in keys.values():
            keys[column] = "repetition"
        elif _names_instances(column, found):
            keys[column] = "instance"
        elif is_early or _is_parameter(column) or (column in found and column not in stated):
            keys[column] = "option"
    return keys


def _numbers_runs(column: Column) -> bool:
    may_do = (
        column.counts_up and not column.is_truth and hints.says(column.header, hints.REPETITION_TOO)
    )
    return may_do or hints.says(column.header, hints.REPETITION)


def _is_switch(column: Column) -> bool:
    return column.is_truth and not hints.says(column.header, "solved|success|status|timed? ?out")


def _is_parameter(column: Column) -> bool:
    first, *rest = hints.words_of(column.header) or ("",)
    return (
        bool(rest)
        and hints.says(first, _PARAMETER)
        and not hints.says(" ".join(rest), "count|size|m")
    )


def _is_workload(column: Column) -> bool:
    return vocabulary.key(column.header) in vocabulary.WORKLOAD


def _is_loose(sample: Sample, column: Column) -> bool:
    """Whether it differs in nearly every row, as a measure does."""
    if not column.is_numeric or hints.mentions(column.header, hints.OPTION, hints.SIZE, "rate"):
        return False
    if column.failures or (column.is_fractional and len(column.counts) > FEW_VALUES):
        return True
    return column.is_unique and sample.size >= _SEVERAL and (column.at > 0 or column.fractions > 0)


def _names_instances(column: Column, found: list[Column]) -> bool:
    if _is_workload(column) or named_as(column, "instance") == USUAL_WORD:
        return not column.is_numeric or (column in found and not column.is_truth)
    if (
        not column.is_text
        or column.is_truth
        or hints.mentions(column.header, hints.SIZE, hints.OPTION)
    ):
        return False
    # Among many options, one called `input` or `map` is just another.
    stands_out = len(found) <= _SEVERAL or column.style == "files"
    return column in found and stands_out and named_as(column, "instance") >= LIKELY_WORD


def _first_measure(
    sample: Sample, columns: list[Column], found: list[Column], stated: Stated
) -> int:
    """Its place: as stated or named, or where columns start to look measured and not like keys."""
    numeric = [
        each for each in columns if each.is_numeric and not each.is_stamp and each not in stated
    ]
    numeric = [each for each in numeric if not _is_parameter(each)] or numeric
    named = [each for each in numeric if vocabulary.is_marked(each.header)]
    if given := [each for each in columns if each in stated and stated[each].kind in MEASURES]:
        return min(each.at for each in [*given, *named])

    # An option such as `wait time` has a few whole values.
    timed = [each for each in numeric if hints.names_a_time(each.header) and each not in found]
    last_resort = [] if named else timed[-1:]
    named += [each for each in timed if each.fractions or each.is_unique or each in last_resort]
    first = min((each.at for each in named or numeric[-1:]), default=0)
    if sample.table.request.options.keys() - {"root", *sample.table.header}:
        return first  # a column before it may be the option that the file lacks
    for column in reversed(
        [each for each in columns[1:] if each.at < first and not is_about_runs(each)]
    ):
        settings = [each for each in columns if each.at < column.at and not each.is_unique]
        if column not in numeric or not _looks_measured(
            sample, column, settings, found, bool(named)
        ):
            break
        first = column.at
    return min([first, *(each.at for each in _after_a_full_grid(sample, numeric, found))])


def _after_a_full_grid(sample: Sample, numeric: list[Column], found: list[Column]) -> list[Column]:
    """Where the keys cross fully, a later number that depends on several of them was not set."""
    keys = [each for each in found if each.varies]
    if len(keys) < 2 or sample.distinct(keys) < math.prod(sample.distinct([each]) for each in keys):
        return []
    if sample.evenness(keys) < MOST:
        return []  # a random sample covers a few switches fully too, but unevenly
    later = [each for each in numeric if each.at > keys[-1].at and not each.is_truth]
    later = [
        each
        for each in later
        if not hints.mentions(each.header, hints.OPTION) and None not in each.cells
    ]
    return [each for each in later if not any(sample.determines([key], each) for key in keys)]


def _looks_measured(
    sample: Sample, column: Column, settings: list[Column], found: list[Column], beside_named: bool
) -> bool:
    """For a column just before a measure.

    `settings` are those before it whose values come again.
    """
    if hints.mentions(column.header, hints.OPTION, "rate"):
        return False
    if column.is_fractional and _is_loose(sample, column):
        levelled = [each for each in settings if not _is_loose(sample, each)]
        if levelled and sample.distinct(levelled) >= MOST * sample.distinct(found):
            return True
    if column in found:
        return False
    if hints.mentions(column.header, hints.QUANTITY, hints.STATISTIC, hints.DERIVED, "size"):
        finer = len(column.counts) > max((len(each.counts) for each in found), default=0)
        return column.is_unique or (finer and sample.distinct(settings) >= sample.distinct(found))
    return column.is_unique and bool(settings) and (column.fractions > 0 or not beside_named)


def _is_label(sample: Sample, column: Column, options: list[Column]) -> bool:
    """A name that stands for the other options' values would explain all and predict nothing."""
    others = [each for each in options if each is not column]
    if not others or len(column.counts) <= 2 or named_as(column, "algorithm") == USUAL_WORD:
        return False
    settings = sample.distinct(others)
    if hints.says(column.header, _LABEL) and sample.distinct([column]) == settings:
        return sample.determines(others, column)
    if len(column.counts) < sample.size or sample.size < _SEVERAL or settings <= 2:
        return False
    counts_rows = column.counts_up and not hints.mentions(column.header, hints.OPTION, hints.SIZE)
    numbers_rows = column.style in ("serial", "files") or counts_rows or column.typical > _ADDRESS
    return numbers_rows or (column.is_text and settings == sample.size)


def _points(
    columns: list[Column],
    keys: dict[Column, str],
    found: list[Column],
    labels: list[Column],
    loose: list[Column],
) -> float:
    """An option counts if it tells rows apart. Others may only describe an algorithm."""
    options = [each for each in _having(keys, "option") if each.varies]
    instances = _having(keys, "instance")
    chosen = [each for each in options if each not in loose]
    telling = [each for each in chosen if (each in found or (labels and not each.is_unique))]

    points = sum(
        affinity(each, role) for each, role in keys.items() if role != "option" and each in found
    )
    for column in telling:
        points += _BY_STYLE[column.style]
        if hints.mentions(column.header, hints.OPTION):
            points += _OPTION_WORD
    if any(named_as(each, "algorithm") >= LIKELY_WORD for each in [*keys, *labels] if each.varies):
        points -= VAGUE_WORD
    if not all(map(_is_workload, instances)):
        points -= VAGUE_WORD

    has_workloads = any(map(_is_workload, instances))
    only_numbers = all(each.is_numeric for each in options) and not any(
        each.is_text for each in labels
    )
    worded = [each for each in options if hints.mentions(each.header, hints.OPTION)]
    signs = [
        any(each.is_truth for each in telling)
        or sum(each.is_truth for each in options) >= _SEVERAL_SWITCHES,
        any(_is_conditional(each, options) for each in chosen),
        has_workloads and any(each not in instances for each in found),
        any(vocabulary.is_marked(each.header) for each in columns),
        only_numbers and (bool(telling) or set(found) <= set(options)),
        len(telling) >= _SEVERAL or len(worded) >= _SEVERAL_SWITCHES,
    ]
    points += _SIGN * sum(signs)
    if not any(signs) and all(each.is_text for each in options):
        points += _ONLY_WORDS
    sizes = [_is_input_size(each) for each in options]
    if (labels and any(sizes)) or (instances and not has_workloads and all(sizes)):
        points -= _SIGN
    return points


def _is_conditional(column: Column, options: list[Column]) -> bool:
    """Whether it varies only under some values of another option, as a codec's level does."""
    if None not in column.cells or len(column.counts) < 2 or not has_levels(column):
        return False
    for parent in options:
        if parent is not column and not parent.is_unique:
            states = {
                (value, cell is None)
                for value, cell in zip(parent.cells, column.cells, strict=True)
            }
            if len(states) == len(set(parent.cells)):
                return True
    return False


def _is_input_size(column: Column) -> bool:
    return hints.mentions(column.header, hints.SIZE) and not hints.mentions(column.header, _BLOCKS)
