"""The signs for and against a layout, with their weights.

A layout's score is the sum of weight times test over all signs, and its probability is in
proportion to exp(score). `benchmarks/table_signs.py --write` fits every number in this file, so a
new sign needs only the direction of its weight, and a case in tests/tables/cases that shows it.
"""

from typing import NamedTuple

from perfkb.readers import vocabulary
from perfkb.readers.tables import hints
from perfkb.readers.tables.candidates import evidence, spreads, traits
from perfkb.readers.tables.candidates.column_groups import is_no_name, is_quantity
from perfkb.readers.tables.candidates.evidence import (
    Test,
    both,
    count,
    first_measure,
    further,
    headers,
    last_option,
    names,
    odd,
    some,
)
from perfkb.readers.tables.candidates.traits import mentions, says, styled

THRESHOLD = 0.91
"""A layout with this probability is taken unasked."""
NONE_OF_THESE = -2.7
"""The score of the case that no candidate is right."""

ALGORITHM, INSTANCE, REPETITION, OPTION = "algorithm", "instance", "repetition", "option"
_SWEEP, _WIDE = some(OPTION), headers()


class Sign(NamedTuple):
    """The `test` says how far the sign holds: 0 or 1, a share, or a small count."""

    name: str
    test: Test
    weight: float


SIGNS = (
    # The experiment as a whole
    Sign("one program", evidence.has_one_program, -1.8),
    Sign("one program under a name", evidence.has_constant_name, 3.7),
    Sign("one instance", evidence.has_one_instance, -1.4),
    Sign("more algorithms than instances", evidence.has_more_algorithms, -2.3),
    Sign("many runs are missing", evidence.emptiness, -5.2),
    Sign("repetitions have no number", evidence.has_repeats, -2.8),
    Sign("repetitions are uneven", evidence.unevenness, -3.2),
    # What is left unexplained
    Sign("repetitions differ in a name", some("unused", traits.is_text), -5.5),
    Sign("repetitions differ in round numbers", some("unused", traits.is_round), -5.0),
    Sign("repetitions differ in a setting", evidence.hides_a_setting, -3.4),
    Sign("the rows' names are unused", some("other", traits.names_rows), -2.0),
    Sign("numbers that no header explains", evidence.nameless_measures, -0.8),
    # The algorithms
    Sign("a header for algorithms", count(ALGORITHM, traits.suggests_algorithm), 4.0),
    Sign("a header such as model", some(ALGORITHM, says(hints.EITHER)), 3.8),
    Sign("a header such as parser", some(ALGORITHM, mentions(r"\w{4,}(er|or)")), 2.9),
    Sign("algorithms are words", some(ALGORITHM, styled("words")), 2.6),
    Sign("algorithms have known names", some(ALGORITHM, traits.lists_methods), 1.0),
    Sign("algorithms headed as instances", count(ALGORITHM, traits.suggests_instance), -3.9),
    Sign("algorithms are files", some(ALGORITHM, styled("files")), -2.2),
    Sign("algorithms are numbers", count(ALGORITHM, styled("numbers")), -1.0),
    Sign("algorithms of several columns", further(ALGORITHM), -4.9),
    Sign("algorithms in versions", some(ALGORITHM, says(hints.ALGORITHM_PART)), 3.3),
    # The instances
    Sign("a header for instances", count(INSTANCE, traits.suggests_instance), 3.1),
    Sign("a header such as dataset", some(INSTANCE, says(hints.INSTANCE_TOO)), 2.4),
    Sign("instances come first", some(INSTANCE, lambda column: column.at == 0), 1.5),
    Sign("instances are sizes", count(INSTANCE, traits.is_size), 5.7),
    Sign("instances are files", some(INSTANCE, styled("files")), 2.1),
    Sign("instances are numbered names", some(INSTANCE, styled("serial")), 2.5),
    Sign("instances headed as algorithms", count(INSTANCE, traits.suggests_algorithm), -5.7),
    Sign("instances have algorithms' names", some(INSTANCE, traits.lists_methods), -4.2),
    Sign("instances of several columns", further(INSTANCE), -3.8),
    # The repetitions
    Sign("numbered repetitions", some(REPETITION), -2.1),
    Sign("a header for repetitions", some(REPETITION, traits.numbers_runs), 2.9),
    # Options and measures
    Sign("a sweep", _SWEEP, 0.7),
    Sign("options are words", some(OPTION, traits.is_text), -2.1),
    Sign("a sweep of numbers alone", both(_SWEEP, evidence.has_only_numbers), 3.4),
    Sign("one option for several measures", evidence.has_lone_option, -3.2),
    Sign("a sweep on instances", both(_SWEEP, some(INSTANCE, traits.is_no_workload)), -8.3),
    Sign("options are switches", count(OPTION, traits.is_switch), 3.5),
    Sign("options have round levels", count(OPTION, traits.has_round_levels), 0.8),
    Sign("headers for options", count(OPTION, traits.is_setting), 6.7),
    Sign("a sweep under a cutoff", both(_SWEEP, evidence.has_cutoff), -0.8),
    Sign("an option is a file", some(OPTION, styled("files")), -2.8),
    Sign("an option is a time", some(OPTION, traits.is_time), -4.5),
    Sign("options are fractions", count(OPTION, traits.is_continuous), -0.8),
    Sign("the last option is irregular", last_option(traits.is_irregular), -2.9),
    Sign("the last option never repeats", last_option(traits.is_unique_number), -5.6),
    Sign("the last option follows from a grid", evidence.follows_from_options, -3.5),
    Sign("a marked measure follows the options", first_measure(traits.is_marked), 5.4),
    Sign("a time follows the options", first_measure(traits.is_time), 4.3),
    Sign("round levels follow the options", first_measure(traits.has_round_levels), -2.0),
    # What a wide table's headers name
    Sign("the only result has a name", evidence.has_one_header, 3.2),
    Sign("headers name algorithms", headers(across=ALGORITHM), 2.3),
    Sign("headers name repetitions", headers(across=REPETITION), -1.3),
    Sign("headers name instances", headers(across=INSTANCE), -2.3),
    Sign("many headers", headers(lambda spread: min(len(spread.names), 8) / 4), 1.5),
    Sign("headers have known names", names(traits.is_method, ALGORITHM), 2.4),
    Sign("headers are quantities or phases", names(is_no_name), -7.4),
    Sign("headers mention quantities", names(traits.mentions_a_quantity), -3.9),
    Sign("algorithms without names", headers(lambda s: s.rivals[-1].is_unnamed, ALGORITHM), -2.3),
    Sign(
        "a header comes twice", headers(lambda s: any(map(vocabulary.is_namesake, s.names))), -3.7
    ),
    Sign("headers are sizes", headers(lambda s: s.headers.is_numeric, INSTANCE), 4.1),
    Sign("headers such as run 1", names(traits.is_like_run, REPETITION), 4.7),
    Sign("headers are files", headers(lambda s: s.headers.style == "files", INSTANCE), 3.6),
    Sign("headers count up", headers(lambda s: s.headers.counts_up, REPETITION), 2.6),
    Sign("repetitions agree", headers(lambda s: s.columns_agree, REPETITION), 6.0),
    Sign("headers have a name and a field", headers(lambda spread: bool(spread.field)), -1.6),
    Sign("the field is a quantity", headers(lambda s: is_quantity(s.field or "")), 4.2),
    Sign("each name has several fields", headers(evidence.has_several_fields), 0.9),
    # Whether its columns hold one quantity
    Sign("rivals under a cutoff", both(_WIDE, evidence.has_cutoff), 3.2),
    Sign("a rival is far beyond the cutoff", headers(evidence.exceeds_the_cutoff), -4.6),
    Sign("rivals differ in scale", headers(lambda s: min(s.variances[0] ** 0.5, 4) / 2), -4.0),
    Sign("a rival is text", headers(lambda s: not all(map(spreads.holds_results, s.rivals))), -3.6),
    Sign("a rival is headed as a property", odd(spreads.has_other_name), -4.1),
    Sign("a rival has other digits", odd(spreads.has_other_digits), -3.2),
    Sign("a rival looks chosen, or a bound", odd(spreads.looks_chosen, spreads.is_bound), -0.4),
    Sign("columns like the rivals are left out", evidence.rivals_left_out, -5.4),
    Sign("a column among the rivals is left out", evidence.has_holes, -4.4),
    Sign("rivals beside a time", both(_WIDE, some("other", traits.is_time)), -4.4),
    Sign("rivals beside fractions", both(_WIDE, some("other", traits.is_continuous)), -3.1),
    Sign("rivals beside one status", both(_WIDE, some("other", traits.tells_how_runs_ended)), -4.8),
)
