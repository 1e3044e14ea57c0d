"""The tests of a layout that the signs are made of."""

import math
from collections.abc import Callable

from perfkb.readers.tables.candidates import traits
from perfkb.readers.tables.candidates.layouts import Candidate
from perfkb.readers.tables.candidates.spreads import (
    MAX_COMPARED,
    Difference,
    Spread,
    holds_results,
    names_no_algorithm,
)
from perfkb.readers.tables.candidates.traits import Trait
from perfkb.readers.tables.hints import words_of
from perfkb.readers.tables.sampled_rows import Column

Test = Callable[[Candidate], float]
_FIRST_KEYS = 12


def some(part: str, trait: Trait = traits.is_any) -> Test:
    """Test whether a column that plays a part has a trait. `Candidate.columns` has the parts."""
    return lambda layout: any(column.has(trait) for column in layout.columns[part])


def count(part: str, trait: Trait = traits.is_any) -> Test:
    """Test how many such columns there are. Each further one counts less."""
    return lambda layout: math.log2(1 + sum(column.has(trait) for column in layout.columns[part]))


def further(part: str) -> Test:
    return lambda layout: max(len(layout.columns[part]) - 1, 0)


def both(first: Test, second: Test) -> Test:
    """Return the `second` test, where the `first` holds at all."""
    return lambda layout: first(layout) and second(layout)


def headers(test: Callable[[Spread], float] = bool, across: str | None = None) -> Test:
    """Test a wide table's headers, if they give several names, and those are of `across`."""

    def of_layout(layout: Candidate) -> float:
        spread = layout.spread
        if not spread or not layout.has_rivals or across not in (None, layout.across):
            return 0
        if test not in spread.tested:
            spread.tested[test] = test(spread)
        return spread.tested[test]

    return of_layout


def names(is_such: Callable[[str], bool], across: str | None = None) -> Test:
    """Test what share of the names in a wide table's headers are of some kind."""

    def share(spread: Spread) -> float:
        first = spread.names[:MAX_COMPARED]
        return sum(map(is_such, first)) / len(first)

    return headers(share, across)


def differs(difference: Difference) -> Test:
    return headers(lambda spread: difference in spread.differences)


def beside_rivals(trait: Trait) -> Test:
    """Test whether a wide table has such a column that it does not rank."""
    return both(headers(), some("other", trait))


def last_option(trait: Trait) -> Test:
    return lambda layout: any(column.has(trait) for column in layout.columns["option"][-1:])


def first_measure(trait: Trait) -> Test:
    def test(layout: Candidate) -> bool:
        options = layout.columns["option"]
        numeric = [c for c in layout.columns["other"] if c.is_numeric and c.varies and options]
        return any(column.has(trait) for column in [c for c in numeric if c.at > options[0].at][:1])

    return test


def has_one_program(layout: Candidate) -> bool:
    return layout.shape[0] == 1


def has_one_instance(layout: Candidate) -> bool:
    return layout.shape[1] == 1 and layout.layout != "configurations"


def has_more_algorithms(layout: Candidate) -> bool:
    return layout.shape[0] > layout.shape[1] > 1 and layout.layout != "configurations"


def has_constant_name(layout: Candidate) -> bool:
    constant = [column for column in layout.sample.columns if not column.varies]
    return has_one_program(layout) and any(map(traits.suggests_algorithm, constant))


def has_repeats(layout: Candidate) -> bool:
    is_named_by_rows = layout.across == "algorithm" and not layout.keys
    return layout.sample.distinct(layout.keys) < layout.sample.size and not is_named_by_rows


def has_only_numbers(layout: Candidate) -> bool:
    return not any(map(traits.is_text, layout.sample.columns))


def has_lone_option(layout: Candidate) -> bool:
    measures = sum(column.is_numeric for column in layout.columns["other"])
    return len(layout.columns["option"]) == 1 and measures > 1


def numbers_before_the_time(layout: Candidate) -> bool:
    """Whether several options and a last column of times have other whole numbers between them."""
    others = [column for column in layout.columns["other"] if column.varies and column.is_numeric]
    if len(layout.columns["option"]) < 3 or not others or not others[-1].has(traits.is_time):
        return False
    return any(not column.fractions and not column.has(traits.is_time) for column in others[:-1])


def has_unranked_methods(layout: Candidate) -> bool:
    """Whether columns such as `serial_ms` and `cuda_ms` are measures of one run."""
    times = [column for column in layout.columns["other"] if column.has(traits.is_time_of_a_method)]
    return len({tuple(filter(traits.is_method, words_of(time.header))) for time in times}) > 1


def has_one_total(layout: Candidate) -> bool:
    """Whether a single column is a total time, so that the other times are its parts."""
    return sum(column.has(traits.is_total_time) for column in layout.sample.columns) == 1


def has_cutoff(layout: Candidate) -> bool:
    return layout.sample.table.request.cutoff is not None


def has_one_header(layout: Candidate) -> bool:
    return layout.spread is not None and len(layout.spread.names) == 1


def has_no_rivalry(layout: Candidate) -> bool:
    """Whether there are several algorithms, but no two that ran on the same instance."""
    instances, distinct = layout.columns["instance"], layout.sample.distinct
    are_apart = distinct(layout.algorithms + instances) == distinct(instances)
    return bool(layout.algorithms) and are_apart


def needless_numbers(layout: Candidate) -> float:
    """Count the numeric keys that follow from the keys before them, and do not look chosen."""
    keys = [key for key in layout.keys if key.varies][:_FIRST_KEYS]
    needless = [
        key
        for at, key in enumerate(keys)
        if key.is_numeric and not key.has(traits.is_chosen)
        if layout.sample.determines(keys[:at], key) and _is_planned(layout, keys[:at])
    ]
    return math.log2(1 + len(needless))


def _is_planned(layout: Candidate, keys: list[Column]) -> bool:
    """Whether the keys repeat, or start with a grid. Random settings determine all by chance."""
    sample = layout.sample
    for end in range(1, len(keys) + 1):
        if sample.distinct(keys[:end]) == sample.size:
            is_grid = math.prod(len(key.counts) for key in keys[:end]) <= 2 * sample.size
            return is_grid and (end > 1 or keys[0].is_text or keys[0].is_sorted)
    return True


def keys_among_results(layout: Candidate) -> float:
    """Count the numeric keys that come after a column of measurements."""
    results = (column.at for column in layout.columns["other"] if column.has(traits.is_own_result))
    first = next(results, math.inf)
    keys = layout.algorithms + layout.columns["instance"]
    return math.log2(1 + sum(key.is_numeric and key.at > first for key in keys))


def ranks_the_last(layout: Candidate) -> bool:
    last = layout.sample.columns[-1]
    return last not in layout.keys and last not in layout.columns["other"]


def emptiness(layout: Candidate) -> float:
    """Return how far the pairs of an algorithm and an instance are from all having a run."""
    return 1 - layout.sample.crossing(layout.algorithms, layout.columns["instance"])


def unevenness(layout: Candidate) -> float:
    return 1 - layout.sample.evenness([*layout.algorithms, *layout.columns["instance"]])


def nameless_measures(layout: Candidate) -> float:
    nameless = sum(column.has(traits.is_nameless) for column in layout.columns["other"])
    return math.log2(max(nameless, 1)) if layout.layout == "long" else 0


def rivals_left_out(layout: Candidate) -> float:
    """Count the columns that are not ranked, though nothing tells them from those that are."""
    spread = layout.spread
    if not spread or not layout.has_rivals:
        return 0
    results = [c for c in [*layout.columns["other"], *layout.keys] if c.has(holds_results)]
    results = [column for column in results if column.varies and not column.has(names_no_algorithm)]
    return math.log2(1 + sum(not spread.differences_of(column) for column in results))


def is_unnamed(spread: Spread) -> bool:
    return spread.rivals[-1].is_unnamed
