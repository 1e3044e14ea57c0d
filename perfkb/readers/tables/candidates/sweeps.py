"""The ways to read a table as configurations: options, and then measures."""

from collections.abc import Iterator

from perfkb.readers import vocabulary
from perfkb.readers.request import MEASURES
from perfkb.readers.tables import hints
from perfkb.readers.tables.candidates import traits
from perfkb.readers.tables.candidates.keys import Keys, open_columns
from perfkb.readers.tables.candidates.traits import Stated
from perfkb.readers.tables.sampled_rows import Column, Sample

_MAX_MEASURES = 12
"""The first measure is sought among so many last columns, and where the numbers look measured."""
_FEW_ROWS = 4
_ADDRESS = 1e11
"""Numbers as large as this identify something, and set nothing."""


def sweeps_of(sample: Sample, possible: list[Column], stated: Stated) -> Iterator[Keys]:
    """Yield the keys for each place where the measures may start, the last place first."""
    kinds = ("option", "instance", "repetition")
    fixed = {column: role.kind for column, role in stated.items() if role.kind in kinds}
    free = [column for column in open_columns(sample, stated) if _can_be_set(column)]
    for column in free:
        if traits.numbers_runs(column) and "repetition" not in fixed.values():
            fixed[column] = "repetition"
        elif _names_instances(column, possible):
            fixed[column] = "instance"
    instances = [column for column in fixed if fixed[column] == "instance"]
    free = [c for c in free if c not in fixed and not hints.says(c.header, hints.REPETITION)]
    if any(map(traits.is_no_workload, instances)):
        free = [c for c in free if not c.varies or not sample.determines(instances, c)]

    for start in _starts_of_measures(sample, free, stated):
        early = [column for column in free if column.at < start or _is_parameter(column)]
        if sample.table.request.options:  # a constant that the space does not know is no option
            early = [column for column in early if column.varies or column.header == "root"]
        labels = [column for column in early[:2] + early[-1:] if _is_label(sample, column, early)]
        keys = fixed | {column: "option" for column in early if column not in labels}
        late = [
            column
            for column in possible
            if column.at > start and column in free and not sample.determines([*keys], column)
        ]
        is_measure = traits.is_measured(sample.columns[start]) or sample.columns[start] in stated
        for options in ([], late) if late and is_measure else ([],):
            with_late = keys | dict.fromkeys(options, "option")
            if "option" in with_late.values():
                yield dict(sorted(with_late.items(), key=lambda key: key[0].at))


def _can_be_set(column: Column) -> bool:
    is_switch = column.is_truth and not hints.says(
        column.header, "solved|success|status|timed? ?out"
    )
    return bool(column.counts) and (is_switch or not column.has(traits.is_about_runs))


def _names_instances(column: Column, possible: list[Column]) -> bool:
    if not traits.is_no_workload(column) or traits.says_instance(column):
        return not column.is_numeric or (column in possible and not column.is_truth)
    if not column.is_text or column.is_truth or hints.mentions(column.header, hints.OPTION):
        return False
    # Among many options, one called `input` or `map` is just another.
    stands_out = len(possible) <= _FEW_ROWS or column.style == "files"
    return column in possible and stands_out and traits.suggests_instance(column)


def _starts_of_measures(sample: Sample, free: list[Column], stated: Stated) -> list[int]:
    numeric = [column for column in free if column.is_numeric and not column.is_stamp]
    numeric = [column for column in numeric if not _is_parameter(column)] or numeric
    given = [column.at for column, role in stated.items() if role.kind in MEASURES]
    marked = [column.at for column in numeric if vocabulary.is_marked(column.header)]
    if given:
        return [min(given + marked)]
    if not numeric:
        return []
    last = min(marked, default=numeric[-1].at)
    numeric = [column for column in numeric if column.at <= last]
    if sample.table.request.options.keys() - {"root", *sample.table.header}:
        # A column before the measure may be the option of the space that the file lacks.
        return [next((column.at for column in numeric if traits.is_time(column)), last)]
    starts = [column for column in numeric[-_MAX_MEASURES:] if not column.is_truth]
    starts += [column for column in numeric if column.has(traits.is_measured)][:2]
    return sorted({last, *(column.at for column in starts)}, reverse=True)


def _is_parameter(column: Column) -> bool:
    """Tuners put `param` before an option's name, and the options after the results."""
    first, *rest = hints.words_of(column.header) or ("",)
    is_prefixed = bool(rest) and hints.says(first, "(hyper)?param(eter)?s?")
    return is_prefixed and not hints.says(" ".join(rest), "count|size|m")


def _is_label(sample: Sample, column: Column, options: list[Column]) -> bool:
    """A name that stands for the other options' values would explain all and predict nothing."""
    others = [option for option in options if option is not column]
    if not others or len(column.counts) <= 2 or traits.says_algorithm(column):
        return False
    if hints.says(column.header, "id|name|label|config(uration)?"):
        return sample.determines(others, column) and sample.determines([column], others[0])
    if len(column.counts) < sample.size or sample.size < _FEW_ROWS or sample.distinct(others) <= 2:
        return False
    counts_rows = column.counts_up and not hints.mentions(column.header, hints.OPTION, hints.SIZE)
    numbers_rows = column.style in ("serial", "files") or counts_rows or column.typical > _ADDRESS
    return numbers_rows or (column.is_text and sample.distinct(others) == sample.size)
