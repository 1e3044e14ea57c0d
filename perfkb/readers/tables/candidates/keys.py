"""The columns that tell a table's rows apart."""

from perfkb.readers import vocabulary
from perfkb.readers.request import KEYS
from perfkb.readers.tables import hints
from perfkb.readers.tables.candidates.evidence import (
    LIKELY_WORD,
    USUAL_WORD,
    Stated,
    is_about_runs,
    is_measured,
    named_as,
)
from perfkb.readers.tables.cells.table import FEW_VALUES
from perfkb.readers.tables.sampled_rows import MOST, Column, Sample

_SOME_CROSSING = 0.3
"""Keys cross at least so well, even where many runs are missing."""
_SPLITS = 1.5
"""A column that multiplies the groups of rows by so much may split them unevenly."""
_HALF_EVEN = 0.5
_ROUND_DIGITS = 2


def keys_of(sample: Sample, columns: list[Column], stated: Stated) -> list[Column]:
    """The fewest columns whose values cross, once or evenly often."""
    free = [
        each for each in open_columns(columns, stated) if each.counts and not is_about_runs(each)
    ]
    certain = _certain_keys(sample, columns, free, stated)
    others = [each for each in free if each not in certain]
    results = _results_among(others)
    first_result = min((each.at for each in results), default=len(sample.columns))

    keys = list(certain)
    for column in _likely_first(sample, others, results, first_result):
        # Beside two keys, a column that differs in every row would only split their repetitions.
        crossed = sum(each.varies for each in keys) > 1
        aimless = crossed and column.is_unique and not _numbers_runs(column)
        if not aimless and not sample.determines(keys, column):
            keys.append(column)

    least_likely_first = sorted(
        keys[len(certain) :], key=lambda each: (each.is_text, len(each.counts), -each.at)
    )
    for column in least_likely_first:
        rest = [each for each in keys if each is not column]
        is_early = column.at < first_result
        if sample.determines(rest, column) or not _is_designed(sample, column, rest, is_early):
            keys.remove(column)
    if not keys and columns[0] in free and columns[0].is_text:
        keys = [columns[0]]
    # The results on one file are of that instance, though it tells no rows apart.
    only_file = [
        each
        for each in others
        if each.at < first_result and each.style == "files" and not each.varies
    ]
    if len(keys) == 1 and keys[0].style == "words" and named_as(keys[0], "instance") < LIKELY_WORD:
        keys += only_file[:1]
    return sorted(keys, key=lambda each: each.at)


def open_columns(columns: list[Column], stated: Stated) -> list[Column]:
    """Those whose role the user has left open. A type is no role."""
    return [
        each
        for each in columns
        if each not in stated or stated[each].kind in ("text", "number", "keep")
    ]


def _certain_keys(
    sample: Sample, columns: list[Column], free: list[Column], stated: Stated
) -> list[Column]:
    """Those that the user named, those with the usual names, and a pivot table's row names."""
    keys = [each for each in columns if each in stated and stated[each].kind in KEYS]
    given = {stated[each].kind for each in keys if not _only_completes(each)}
    for role, usual in (("algorithm", vocabulary.ALGORITHM), ("instance", vocabulary.INSTANCE)):
        named = [each for each in free if named_as(each, role) == USUAL_WORD and not each.failures]
        if named and role not in given:
            likeliest = sample.table.find(usual)
            keys.append(next((each for each in named if each.at == likeliest), named[0]))
    corner = columns[0]
    if corner.is_unnamed and not columns[-1].is_unnamed and corner in free and corner not in keys:
        keys.append(corner)
    return keys


def _only_completes(column: Column) -> bool:
    """Whether it is a part of a name, as `threads` or `version` is beside `solver`."""
    is_setting = column.is_numeric and hints.mentions(column.header, hints.OPTION, hints.SIZE)
    return is_setting or hints.names_a_part(column.header)


def _numbers_runs(column: Column) -> bool:
    return hints.says(column.header, hints.REPETITION)


def _results_among(free: list[Column]) -> list[Column]:
    """One of the numeric columns at least holds results."""
    numeric = [each for each in free if each.is_numeric]
    measured = [each for each in numeric if is_measured(each) and not _is_scale(each, numeric)]
    return measured or numeric[-1:]


def _is_scale(column: Column, numeric: list[Column]) -> bool:
    """Whether the first column's numbers were chosen, as 0.1, 0.2, 0.5, and not measured."""
    if column.at > 0 or column.failures or hints.names_a_time(column.header):
        return False
    if len(column.values) <= 2 or not _is_round(column):
        return False
    ordered = column.values in (sorted(column.values), sorted(column.values, reverse=True))
    return ordered or not any(map(_is_round, numeric[1:]))


def _is_round(column: Column) -> bool:
    return all(len(cell.strip("0.").replace(".", "")) <= _ROUND_DIGITS for cell in column.counts)


def _is_hinted(column: Column) -> bool:
    return named_as(column, "algorithm") > 0 or named_as(column, "instance") > 0


def _likely_first(
    sample: Sample, free: list[Column], results: list[Column], first_result: int
) -> list[Column]:
    """Those that could be keys.

    Text is likelier than numbers, and a column before the results than one after.
    """
    early = [each for each in free if each.at < first_result]
    late = [each for each in free if each.at > first_result]
    numeric = [each for each in free if each.is_numeric]
    names = [each for each in free if each.is_text and not each.is_unique]
    settings = [
        each
        for each in numeric
        if not each.is_unique
        and each is not results[-1]
        and not (each in results and each.fractions)
    ]
    hinted_settings = [each for each in settings if _is_hinted(each) and each not in results]
    tiers = [
        _names_of_rows(sample, early, numeric),
        [each for each in names if _is_hinted(each)],
        [each for each in names if each in early],
        [each for each in hinted_settings if each in early],
        [each for each in settings if each in early],
        hinted_settings,
        [each for each in numeric if _numbers_runs(each) and not each.fractions],
        [each for each in early if each.is_text],
        [each for each in early if each.is_numeric and (each is numeric[0] or _is_hinted(each))],
        [each for each in late if each in names],
        settings,
        [each for each in late if each.is_text],
    ]
    return list(dict.fromkeys(column for tier in tiers for column in tier))


def _names_of_rows(sample: Sample, early: list[Column], numeric: list[Column]) -> list[Column]:
    """A column that names every row is the key, unless the algorithms are among the rows."""
    repeating = [each for each in sample.columns if not each.is_unique]
    if any(named_as(each, "algorithm") >= LIKELY_WORD for each in repeating):
        return []
    looks_wide = len(numeric) > 1 and not any(hints.names_a_time(each.header) for each in numeric)
    names = [
        each
        for each in early
        if each.is_unique and each.is_text and (looks_wide or _is_hinted(each))
    ]
    has_labels = any(each.is_text and each.varies for each in early)
    sizes = [each for each in early[:1] if each.is_unique and _is_hinted(each) and not has_labels]
    return names or sizes


def _is_designed(sample: Sample, column: Column, others: list[Column], is_early: bool) -> bool:
    """Whether an experimenter set this column's values.

    A result splits repetitions too, but not evenly.
    """
    if not others:
        return True
    together = [*others, column]
    if _numbers_runs(column):
        return sample.distinct(together) >= MOST * sample.size
    if column.is_text and (
        hints.names_a_part(column.header) or named_as(column, "instance") >= LIKELY_WORD
    ):
        return True
    if (
        is_early
        and hints.mentions(column.header, hints.SIZE)
        and all(each.is_numeric for each in others)
    ):
        return True

    before, after = sample.evenness(others), sample.evenness(together)
    splits = sample.distinct(together) >= _SPLITS * sample.distinct(others)
    if after < before and not (splits and after >= _HALF_EVEN):
        return False
    if column.is_text:
        return True
    # A sample of a space does not cross, but each of its configurations comes equally often.
    has_levels = (
        len(column.counts) <= FEW_VALUES and not column.is_unique and not is_measured(column)
    )
    if before < after == 1 and has_levels and len(others) > 1:
        return True
    return _best_crossing(sample, column, others) >= (1 if is_measured(column) else _SOME_CROSSING)


def _best_crossing(sample: Sample, column: Column, others: list[Column]) -> float:
    """With all the other keys, or as part of a compound that crosses one of them."""
    best = max(sample.crossing([column], others), 0)
    for key in others:
        if key.varies:
            rest = [each for each in others if each is not key]
            without = max(sample.crossing([key], rest), _SOME_CROSSING)
            best = max(best, sample.crossing([key], [column, *rest]) / without)
    return best
