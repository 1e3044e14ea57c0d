"""What a single column's header and cells show. The signs weigh these traits."""

import math
import re
from collections.abc import Callable, Mapping

from perfkb.names import common_prefix
from perfkb.readers import vocabulary
from perfkb.readers.request import Role
from perfkb.readers.tables import hints
from perfkb.readers.tables.cells.table import FEW_VALUES
from perfkb.readers.tables.cells.units import split_unit, unit_of
from perfkb.readers.tables.sampled_rows import NEARLY_ALL, Column

Stated = Mapping[Column, Role]
Trait = Callable[[Column], bool]

_ROWS_PER_LEVEL = 4
_ROUND_DIGITS = 2
_UNEVEN = 3
_HASH = re.compile(r"[0-9a-f]+|\w*\d\w*")


def says(*patterns: str) -> Trait:
    return lambda column: hints.says(column.header, *patterns)


def mentions(*patterns: str) -> Trait:
    return lambda column: hints.mentions(column.header, *patterns)


def styled(style: str) -> Trait:
    return lambda column: column.style == style


def lists_methods(column: Column) -> bool:
    """Whether a third of its names are known algorithms', in a table without a header for those."""
    names = [] if column.table.find(vocabulary.ALGORITHM) is not None else column.words[:FEW_VALUES]
    if column.style == "files":  # what they all start with names a collection, as in exact_001.gr
        shared = common_prefix(names)
        names = [name.removeprefix(shared) for name in names]
    return 3 * sum(map(is_method, names)) >= len(names) > 0


def lists_inputs(column: Column) -> bool:
    names = column.words[:FEW_VALUES]
    return 3 * sum(hints.mentions(name, hints.INPUT) for name in names) >= len(names) > 0


def is_numeric_setting(column: Column) -> bool:
    return column.is_numeric and is_setting(column)


def is_own_result(column: Column) -> bool:
    """Whether it has times or fractions that were measured, and not worked out from others."""
    return may_be_result(column) and (is_time(column) or is_continuous(column))


def may_be_result(column: Column) -> bool:
    is_explained = hints.mentions(column.header, hints.PROPERTY, hints.DERIVED, "best|gap")
    return column.is_numeric and column.varies and not is_explained and not is_chosen(column)


def is_any(column: Column) -> bool:
    return True


def is_text(column: Column) -> bool:
    return column.is_text and not column.is_truth


def is_first(column: Column) -> bool:
    return column.is_first


def may_name_either(column: Column) -> bool:
    return column.style == "words" and hints.says(column.header, hints.EITHER)


def names_agents(column: Column) -> bool:
    return column.is_text and hints.mentions(column.header, hints.AGENT)


def is_long_list(column: Column) -> bool:
    """Whether it has many names, under a header that does not speak of algorithms."""
    is_telling = suggests_algorithm(column) or hints.mentions(column.header, "model", hints.AGENT)
    return column.is_text and len(column.counts) > FEW_VALUES and not is_telling


def is_switch(column: Column) -> bool:
    return column.is_truth


def is_marked(column: Column) -> bool:
    return vocabulary.is_marked(column.header)


def names_rows(column: Column) -> bool:
    return column.is_first and column.is_unique and not column.fractions


def says_algorithm(column: Column) -> bool:
    return hints.says(column.header, hints.ALGORITHM) and not _is_amount(column)


def says_instance(column: Column) -> bool:
    is_hash = hints.says(column.header, "hash|md5") and column.share(_HASH) > NEARLY_ALL
    return is_hash or (hints.says(column.header, hints.INSTANCE) and not _is_amount(column))


def _is_amount(column: Column) -> bool:
    """Whether it has numbers under a header such as `file (bytes)`, `instances` or `numInst`."""
    header = column.header
    is_count = header.endswith("s") or hints.words_of(header)[:1] == ("num",)
    has_amounts = is_count or bool(split_unit(header)[1])
    return column.is_numeric and has_amounts and not _is_numbering(column)


def _is_numbering(column: Column) -> bool:
    """Whether it counts up, and each number comes equally often."""
    return column.counts_up and column.has(is_balanced)


def suggests_algorithm(column: Column) -> bool:
    words = (hints.ALGORITHM, hints.ALGORITHM_TOO, hints.ALGORITHM_PART)
    if _is_numbering(column):  # numbers may stand for the solvers
        return hints.mentions(column.header, hints.ALGORITHM)
    return column.is_text and hints.mentions(column.header, *words)


def holds_algorithms(column: Column) -> bool:
    return suggests_algorithm(column) or lists_methods(column)


def suggests_instance(column: Column) -> bool:
    is_mentioned = hints.mentions(column.header, hints.INSTANCE, hints.INSTANCE_TOO, "hash")
    return says_instance(column) or (is_mentioned and not _is_amount(column))


def is_no_workload(column: Column) -> bool:
    return vocabulary.key(column.header) not in vocabulary.WORKLOAD


def is_size(column: Column) -> bool:
    """Whether it is named as the size of an input. Nodes may as well be those of a cluster."""
    is_sized = hints.mentions(column.header, hints.SIZE)
    return is_sized and not is_setting(column) and not hints.says(column.header, "nodes")


def is_setting(column: Column) -> bool:
    is_parameter_of_input = hints.says(column.header, f"param ({hints.SIZE})")  # as JMH has it
    return hints.mentions(column.header, hints.OPTION) and not is_parameter_of_input


def numbers_runs(column: Column) -> bool:
    is_mentioned = hints.mentions(column.header, hints.REPETITION, hints.REPETITION_TOO)
    may_do = is_mentioned and column.counts_up and not column.is_truth
    return may_do or hints.says(column.header, hints.REPETITION)


def is_time(column: Column) -> bool:
    is_named = hints.names_a_time(column.header) and not column.is_truth
    return column.is_numeric and (is_named or column.has_time_units)


def is_the_time(column: Column) -> bool:
    return column.is_numeric and vocabulary.key(column.header) in vocabulary.TIME


def is_total_time(column: Column) -> bool:
    words = hints.words_of(column.header)
    return "total" in words and ("t" in words or is_time(column))


def has_unit(column: Column) -> bool:
    header = column.header
    return bool(hints.time_unit(header) or hints.rate_in(header) or column.has_time_units)


def has_levels(column: Column) -> bool:
    """Whether each value comes several times, as a setting's does."""
    return _ROWS_PER_LEVEL * len(column.counts) <= len(column.cells)


def is_balanced(column: Column) -> bool:
    """Whether all its values come equally often, which a plan brings about and chance does not."""
    frequencies = set(column.counts.values())
    return len(column.counts) > 1 and len(frequencies) == 1 and min(frequencies) > 2


def is_uneven(column: Column) -> bool:
    """Whether some of its values come far more often than others."""
    frequencies = column.counts.values()
    return bool(frequencies) and max(frequencies) > _UNEVEN * min(frequencies)


def is_identifier(column: Column) -> bool:
    """Whether it numbers things, as `puzzleID` or a long count from 1 does."""
    is_named = hints.words_of(column.header)[-1:] == ("id",)
    is_long_count = column.counts_up and len(column.counts) > FEW_VALUES
    return column.is_numeric and (is_named or is_long_count) and not numbers_runs(column)


def is_round(column: Column) -> bool:
    """Whether its numbers look chosen: of two digits at most, powers of two, or in a few steps."""
    if not column.is_numeric:
        return False
    step = 0 if column.fractions else math.gcd(*map(int, column.values))
    if step > 1 and len(column.counts) > 2 and max(map(abs, column.values)) <= FEW_VALUES * step:
        return True
    significant = (cell.replace(".", "").strip("0") for cell in column.counts)
    return all(
        len(digits) <= _ROUND_DIGITS or (digits.isdecimal() and int(digits).bit_count() == 1)
        for digits in significant
    )


def has_round_levels(column: Column) -> bool:
    return has_levels(column) and is_round(column)


def is_chosen(column: Column) -> bool:
    """Whether it is a switch, or has round numbers under the name of a size or a setting."""
    return column.is_truth or (is_round(column) and hints.names_a_key(column.header))


def is_irregular(column: Column) -> bool:
    return column.is_numeric and not is_round(column) and not is_identifier(column)


def is_unique_number(column: Column) -> bool:
    return column.is_numeric and column.is_unique and not is_chosen(column)


def is_nameless(column: Column) -> bool:
    """Whether it has numbers that differ by row, under a header that names no quantity."""
    is_named = mentions_a_quantity(column.header) or hints.mentions(column.header, hints.PHASE)
    return column.is_numeric and not (is_named or has_unit(column) or has_levels(column))


def mentions_a_quantity(name: str) -> bool:
    return hints.mentions(name, hints.QUANTITY, hints.PROPERTY, hints.STATISTIC, hints.DERIVED)


def is_method(name: str) -> bool:
    return hints.mentions(name, hints.METHOD)


def is_time_of_a_method(column: Column) -> bool:
    return (
        is_time(column) and is_method(column.header) and not hints.names_a_quantity(column.header)
    )


def ends_in_a_method(name: str) -> bool:
    """Whether it is like `std sort`, which names an algorithm, and unlike `sort time`."""
    return any(map(is_method, hints.words_of(name)[-1:]))


def is_like_run(name: str) -> bool:
    words = rf"{hints.REPETITION}|{hints.REPETITION_TOO}|{hints.TIME}|exec\w*|[rt]"
    return hints.says(name, rf"({words}) ?\d+")


def is_continuous(column: Column) -> bool:
    """Whether it has fractions that differ from row to row, as a measured quantity does."""
    differs = column.is_unique or len(column.counts) > FEW_VALUES
    return column.is_numeric and column.fractions > 0 and differs and not is_round(column)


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


def is_about_runs(column: Column) -> bool:
    """Whether it tells how, when or in what unit a run was measured, and so names nothing."""
    header = column.header
    if hints.says(header, hints.ALGORITHM, hints.INSTANCE, hints.ALGORITHM_PART):
        return False
    words = (hints.CIRCUMSTANCE, hints.STATUS, hints.EXIT_CODE, "result|answer|units?|std(out|err)")
    return (
        hints.says(header, *words)
        or (column.is_truth and hints.says(header, *hints.FLAGS.values()))
        or column.is_outcome
        or column.is_stamp
        or holds_units(column)
        or holds_metrics(column)
    )


def tells_how_runs_ended(column: Column) -> bool:
    """Whether it is a run's status. An instance's answer is none."""
    has_answers = any(vocabulary.answer_of(word) in ("sat", "unsat") for word in column.words[:3])
    if has_answers and all(vocabulary.answer_of(word) == "unknown" for word in column.failures):
        return False
    is_named = column.is_text and hints.says(column.header, hints.STATUS)
    return column.varies and (column.is_outcome or is_named)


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
    if suggests_algorithm(column):
        return False
    cells = list(column.counts)[:FEW_VALUES]
    quantities = sum(hints.mentions(cell, hints.QUANTITY) for cell in cells)
    return hints.says(column.header, hints.METRIC) or quantities > NEARLY_ALL * len(column.counts)
