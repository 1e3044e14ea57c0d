"""A table of configurations: options, then measures."""

from dataclasses import dataclass

from perfkb.readers import vocabulary
from perfkb.readers.request import MEASURES, Request
from perfkb.readers.tables import hints
from perfkb.readers.tables.candidates.keys import (
    LIKELY_WORD,
    USUAL_WORD,
    VAGUE_WORD,
    Stated,
    affinity,
    is_about_runs,
    named_as,
)
from perfkb.readers.tables.cells.table import FEW_VALUES
from perfkb.readers.tables.sample import Column, Sample

_SIGN = 3
"""The points for each thing that only sweeps have: switches, a revision, a marked measure, numbers alone."""
_OPTION_WORD = 1.25
_BY_STYLE = {"words": 1, "numbers": 1, "serial": 0, "files": -3}
_SEVERAL = 4
_LABEL = r"id|name|label|config(uration)?"
_BLOCKS = r"batch|block|chunk|buffer|cache|window|tile|page"
"""Their sizes are settings. Any other size is that of an input."""
_ADDRESS = 1e11


@dataclass
class Sweep:
    """`doubtful` options differ in nearly every row, so they may be measures."""

    keys: dict[Column, str]
    points: float
    doubtful: list[Column]


def sweep_of(
    sample: Sample, columns: list[Column], found: list[Column], stated: Stated, request: Request
) -> Sweep | None:
    """`found` are the columns that tell the rows apart. A sample of a space has more options than those."""
    keys = {each: role.kind for each, role in stated.items() if role.kind in ("option", "instance", "repetition")}
    free = [each for each in columns if each not in stated or stated[each].kind in ("text", "number", "keep")]
    first = _first_measure(sample, columns, found, stated)
    for column in (each for each in free if each.counts):
        before = column.at < first and (not request.options or column.header == "root" or column.varies)
        if is_about_runs(column) and not (before and _is_switch(column)):
            continue
        if hints.says(column.header, hints.REPETITION) and "repetition" not in keys.values():
            keys[column] = "repetition"
        elif _names_workload(column, found):
            keys[column] = "instance"
        elif before or (column in found and column not in stated):
            keys[column] = "option"
    instances = [each for each in keys if keys[each] == "instance"]
    options = [each for each in keys if keys[each] == "option"]
    unstated = [each for each in options if each not in stated]
    labels = [each for each in unstated if _is_label(sample, each, options)]
    named = any(vocabulary.key(each.header) not in vocabulary.WORKLOAD for each in instances)
    described = [each for each in unstated if named and each.varies and sample.determines(instances, each)]
    options = [each for each in options if each not in labels and each not in described]
    varying = [each for each in options if each.varies]
    if not options or (
        not varying
        and sample.size > 1
        and not set(options) & stated.keys()
        and not request.reader
        and (labels or described)
    ):
        return None
    keys = {each: role for each, role in keys.items() if role != "option" or each in options}
    loose = [each for each in varying if each not in stated and _is_loose(sample, each)]
    doubtful = loose if loose == options[-1:] and len(varying) > 1 and not request.measures else []
    return Sweep(
        keys,
        _points(columns, keys, found, labels, loose) + 3 * _SIGN * bool(set(options) & stated.keys() - set(free)),
        doubtful,
    )


def _is_switch(column: Column) -> bool:
    return column.is_truth and not hints.says(column.header, "solved|success|status|timed? ?out")


def _is_loose(sample: Sample, column: Column) -> bool:
    """Whether it differs in nearly every row, as a measure does."""
    chosen = hints.mentions(column.header, f"{hints.OPTION}|{hints.SIZE}|rate") or not column.is_numeric
    if column.is_numeric and (column.failures or (column.fractions > 0.5 and len(column.counts) > FEW_VALUES)):
        return not chosen
    return column.is_unique and sample.size >= _SEVERAL and not chosen and (column.at > 0 or column.fractions > 0)


def _names_workload(column: Column, found: list[Column]) -> bool:
    if vocabulary.key(column.header) in vocabulary.WORKLOAD or named_as(column, "instance") == USUAL_WORD:
        return (column in found or not column.is_numeric) and (not column.is_truth or not column.is_numeric)
    sized = hints.mentions(column.header, f"{hints.SIZE}|{hints.OPTION}")
    named = column.is_text and not column.is_truth and not sized and named_as(column, "instance") >= LIKELY_WORD
    return named and column in found and (len(found) <= _SEVERAL or column.style == "files")


def _first_measure(sample: Sample, columns: list[Column], found: list[Column], stated: Stated) -> int:
    """Its place: as stated or named, or where the columns begin that look measured and tell no rows apart."""
    numeric = [each for each in columns if each.is_numeric and not each.is_stamp and each not in stated]
    named = [each for each in columns if each in stated and stated[each].kind in MEASURES]
    if named:
        return min(each.at for each in [*named, *(each for each in numeric if vocabulary.is_marked(each.header))])
    named = [each for each in numeric if vocabulary.is_marked(each.header)]
    timed = [each for each in numeric if hints.names_a_time(each.header) and each not in found]
    named += [each for each in timed if each.fractions or each.is_unique or not (named or each is not timed[-1])]
    first = min((each.at for each in named), default=numeric[-1].at if numeric else 0)
    for column in reversed([each for each in columns[1:] if each.at < first and not is_about_runs(each)]):
        settings = [each for each in columns if each.at < column.at and not each.is_unique]
        if column not in numeric or column in found or hints.mentions(column.header, f"{hints.OPTION}|rate"):
            break
        worded = hints.mentions(column.header, f"{hints.QUANTITY}|{hints.STATISTIC}|{hints.DERIVED}|size")
        finer = len(column.counts) > max((len(each.counts) for each in found), default=0)
        if worded:
            measured = column.is_unique or (finer and sample.distinct(settings) >= sample.distinct(found))
        else:
            measured = column.is_unique and bool(settings) and (column.fractions > 0 or not named)
        if not measured:
            break
        first = column.at
    return first


def _is_label(sample: Sample, column: Column, options: list[Column]) -> bool:
    """A name that only stands for the other options' values would explain everything, and predict nothing."""
    others = [each for each in options if each is not column]
    if not others or len(column.counts) <= 2 or named_as(column, "algorithm") == USUAL_WORD:
        return False
    if hints.says(column.header, _LABEL) and sample.distinct([column]) == sample.distinct(others):
        return sample.determines(others, column)
    numbering = column.style in ("serial", "files") or column.counts_up or column.typical > _ADDRESS
    named = column.is_text and sample.distinct(others) == sample.size
    return len(column.counts) == sample.size >= _SEVERAL and (numbering or named) and sample.distinct(others) > 2


def _points(
    columns: list[Column], keys: dict[Column, str], found: list[Column], labels: list[Column], loose: list[Column]
) -> float:
    """An option counts if it tells rows apart. Others may only describe an algorithm."""
    options = [each for each in keys if keys[each] == "option" and each.varies]
    chosen = [each for each in options if each not in loose]
    telling = [each for each in chosen if each in found or (labels and not each.is_unique)]
    points = sum(affinity(each, role) for each, role in keys.items() if role != "option" and each in found)
    for column in telling:
        points += _BY_STYLE[column.style] + _OPTION_WORD * hints.mentions(column.header, hints.OPTION)
    if any(named_as(each, "algorithm") >= LIKELY_WORD for each in [*keys, *labels] if each.varies):
        points -= VAGUE_WORD
    workloads = [vocabulary.key(each.header) in vocabulary.WORKLOAD for each in keys if keys[each] == "instance"]
    points -= VAGUE_WORD * (not all(workloads))
    switches = sum(each.is_truth for each in options)
    signs = [
        any(each.is_truth for each in telling) or switches >= _SEVERAL - 1,
        any(workloads) and set(found) > {each for each in found if keys.get(each) == "instance"},
        any(vocabulary.is_marked(each.header) for each in columns),
        all(each.is_numeric for each in options)
        and not any(each.is_text for each in labels)
        and (bool(telling) or not set(found) - set(options)),
        len(telling) >= _SEVERAL or sum(hints.mentions(each.header, hints.OPTION) for each in options) >= _SEVERAL - 1,
    ]
    sizes = [hints.mentions(each.header, hints.SIZE) and not hints.mentions(each.header, _BLOCKS) for each in options]
    sized = (bool(labels) and any(sizes)) or (bool(workloads) and not any(workloads) and all(sizes))
    return points + _SIGN * (sum(signs) - sized)
