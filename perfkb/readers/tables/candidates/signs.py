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
    beside_rivals,
    both,
    count,
    differs,
    first_measure,
    further,
    headers,
    last_option,
    names,
    some,
)
from perfkb.readers.tables.candidates.traits import mentions, says, styled

THRESHOLD = 0.94
"""A layout with this probability is taken unasked."""
NONE_OF_THESE = -3.2
"""The score of the case that no candidate is right."""

ALGORITHM, INSTANCE, REPETITION, OPTION = "algorithm", "instance", "repetition", "option"
_SWEEP = some(OPTION)
_METHOD_OPTION = some(OPTION, traits.holds_algorithms)
_SIZE_OPTION = some(OPTION, traits.is_size)


class Sign(NamedTuple):
    """The `test` says how far the sign holds: 0 or 1, a share, or a small count."""

    name: str
    test: Test
    weight: float


SIGNS = (
    # The experiment as a whole
    Sign("one program", evidence.has_one_program, -2.0),
    Sign("one program under a name", evidence.has_constant_name, 3.6),
    Sign("one instance", evidence.has_one_instance, -1.5),
    Sign("more algorithms than instances", evidence.has_more_algorithms, -1.3),
    Sign("many runs are missing", evidence.emptiness, -6.0),
    Sign("no instance is shared", evidence.has_no_rivalry, -1.9),
    Sign("repetitions have no number", evidence.has_repeats, -1.9),
    Sign("repetitions are uneven", evidence.unevenness, -3.5),
    Sign("numbers that tell no rows apart", evidence.needless_numbers, -4.6),
    Sign("keys among the results", evidence.keys_among_results, -1.6),
    # What is left unexplained
    Sign("repetitions differ in a name", some("unused", traits.is_text), -4.5),
    Sign("repetitions differ in round numbers", some("unused", traits.is_round), -2.7),
    Sign("repetitions differ in planned values", some("unused", traits.is_balanced), -2.4),
    Sign("the rows' names are unused", some("other", traits.names_rows), -1.0),
    Sign("numbers that no header explains", evidence.nameless_measures, -0.9),
    Sign("the times of algorithms are not ranked", evidence.has_unranked_methods, -8.5),
    # The algorithms
    Sign("a header for algorithms", count(ALGORITHM, traits.suggests_algorithm), 2.7),
    Sign("a header such as model", some(ALGORITHM, traits.may_name_either), 2.1),
    Sign("a header such as parser", some(ALGORITHM, traits.names_agents), 5.9),
    Sign("algorithms are words", some(ALGORITHM, styled("words")), 2.9),
    Sign("algorithms have known names", some(ALGORITHM, traits.lists_methods), 1.1),
    Sign("algorithms headed as instances", count(ALGORITHM, traits.suggests_instance), -3.7),
    Sign("algorithms are a long list", some(ALGORITHM, traits.is_long_list), -1.4),
    Sign("algorithms are files", some(ALGORITHM, styled("files")), -1.7),
    Sign("algorithms are numbers", count(ALGORITHM, styled("numbers")), -1.5),
    Sign("algorithms of several columns", further(ALGORITHM), -3.3),
    Sign("algorithms in versions", some(ALGORITHM, says(hints.ALGORITHM_PART)), 3.0),
    Sign("algorithms with settings", count(ALGORITHM, traits.is_setting), 3.0),
    # The instances
    Sign("a header for instances", count(INSTANCE, traits.suggests_instance), 2.9),
    Sign("a header such as dataset", some(INSTANCE, says(hints.INSTANCE_TOO)), 0.9),
    Sign("instances come first", some(INSTANCE, traits.is_first), 1.0),
    Sign("instances are sizes", count(INSTANCE, traits.is_size), 2.3),
    Sign("instances are files", some(INSTANCE, styled("files")), 2.3),
    Sign("instances are numbered names", some(INSTANCE, styled("serial")), 3.3),
    Sign("instances have known names", some(INSTANCE, traits.lists_inputs), 1.1),
    Sign("instances are irregular numbers", count(INSTANCE, traits.is_irregular), -1.6),
    Sign(
        "instances come unevenly", both(further(INSTANCE), count(INSTANCE, traits.is_uneven)), -0.5
    ),
    Sign("instances headed as repetitions", some(INSTANCE, says(hints.REPETITION_TOO)), -3.0),
    Sign("instances headed as algorithms", count(INSTANCE, traits.suggests_algorithm), -4.4),
    Sign("instances have algorithms' names", some(INSTANCE, traits.lists_methods), -2.7),
    Sign("instances of several columns", further(INSTANCE), -1.7),
    # The repetitions
    Sign("numbered repetitions", some(REPETITION), -2.1),
    Sign("a header for repetitions", some(REPETITION, traits.numbers_runs), 6.1),
    # Options and measures
    Sign("a sweep of numbers alone", both(_SWEEP, evidence.has_only_numbers), 2.9),
    Sign("a sweep on instances", both(_SWEEP, some(INSTANCE, traits.is_no_workload)), -5.3),
    Sign("numbers between the options and the time", evidence.numbers_before_the_time, -5.1),
    Sign("one option for several measures", evidence.has_lone_option, -3.8),
    Sign("options are words", some(OPTION, traits.is_text), -0.5),
    Sign("options are switches", count(OPTION, traits.is_switch), 4.5),
    Sign("options have round levels", count(OPTION, traits.has_round_levels), 0.8),
    Sign("headers for options", count(OPTION, traits.is_setting), 2.9),
    Sign("headers for numeric options", count(OPTION, traits.is_numeric_setting), 2.2),
    Sign("options headed as instances", count(OPTION, traits.suggests_instance), -1.2),
    Sign("options are algorithms and sizes", both(_METHOD_OPTION, _SIZE_OPTION), -5.0),
    Sign("an option is a time", count(OPTION, traits.is_time), -6.2),
    Sign("an option is an identifier", some(OPTION, traits.is_identifier), -2.5),
    Sign("the last option is irregular", last_option(traits.is_irregular), -4.3),
    Sign("the last option never repeats", last_option(traits.is_unique_number), -2.4),
    Sign("a marked measure follows the options", first_measure(traits.is_marked), 5.3),
    Sign("a time follows the options", first_measure(traits.is_time), 2.0),
    Sign("round levels follow the options", first_measure(traits.has_round_levels), -3.2),
    # What a wide table's headers name
    Sign("the only result has a name", evidence.has_one_header, 3.6),
    Sign("headers name algorithms", headers(across=ALGORITHM), 0.6),
    Sign("headers name repetitions", headers(across=REPETITION), -2.8),
    Sign("headers name instances", headers(across=INSTANCE), -2.7),
    Sign("headers have known names", names(traits.is_method, ALGORITHM), 4.6),
    Sign("headers are quantities or phases", names(is_no_name), -4.6),
    Sign("one header is a quantity or phase", both(names(is_no_name), headers()), -3.9),
    Sign("headers mention quantities", names(traits.mentions_a_quantity), -2.9),
    Sign("algorithms without names", headers(evidence.is_unnamed, ALGORITHM), -2.6),
    Sign("instances without names", headers(evidence.is_unnamed, INSTANCE), -1.0),
    Sign("a header comes twice", both(names(vocabulary.is_namesake), headers()), -4.6),
    Sign("headers are sizes", headers(lambda spread: spread.headers.is_numeric, INSTANCE), 3.5),
    Sign("headers are files", headers(lambda s: s.headers.style == "files", INSTANCE), 3.1),
    Sign("headers such as run 1", names(traits.is_like_run, REPETITION), 5.6),
    Sign("headers count up", headers(lambda spread: spread.headers.counts_up, REPETITION), 4.0),
    Sign("repetitions agree", headers(lambda spread: spread.columns_agree, REPETITION), 4.8),
    Sign("headers have a name and a field", headers(lambda spread: bool(spread.field)), -0.8),
    Sign("names have different fields", headers(lambda spread: spread.gaps), -4.0),
    Sign("the field is a quantity", headers(lambda spread: is_quantity(spread.field or "")), 3.9),
    # Whether its columns hold one quantity
    Sign("rivals under a cutoff", both(headers(), evidence.has_cutoff), 2.8),
    Sign("rivals differ in scale", headers(lambda s: min(s.variances[0] ** 0.5, 4) / 2), -2.4),
    Sign("a rival is text", headers(lambda s: not all(map(spreads.holds_results, s.rivals))), -3.2),
    Sign("a rival is headed as a property", differs(spreads.has_other_name), -1.2),
    Sign("a rival has other digits", differs(spreads.has_other_digits), -4.5),
    Sign("the first column is ranked", both(headers(), some("rival", traits.is_first)), -0.8),
    Sign("the last column is ranked", both(headers(), evidence.ranks_the_last), 1.8),
    Sign("columns like the rivals are left out", evidence.rivals_left_out, -3.7),
    Sign(
        "rivals beside other numbers", both(headers(), count("other", traits.may_be_result)), -1.6
    ),
    Sign("rivals beside measurements", beside_rivals(traits.is_own_result), -2.0),
    Sign("rivals beside a time", beside_rivals(traits.is_time), -2.2),
    Sign("rivals beside a column called time", beside_rivals(traits.is_the_time), -1.5),
    Sign("rivals are parts of a total", both(headers(), evidence.has_one_total), -4.2),
    Sign("rivals beside a phase", beside_rivals(mentions(hints.PHASE)), -2.4),
    Sign("rivals beside one status", beside_rivals(traits.tells_how_runs_ended), -3.5),
)
