"""The columns that tell a table's rows apart, and the evidence for what each of them names."""

import re
from collections.abc import Mapping

from perfkb.readers import vocabulary
from perfkb.readers.request import KEYS, Role
from perfkb.readers.tables import hints
from perfkb.readers.tables.cells.table import FEW_VALUES
from perfkb.readers.tables.cells.units import unit_of
from perfkb.readers.tables.sample import MOST, Column, Sample

Stated = Mapping[Column, Role]
# Evidence is counted in points. A reading needs a lead of two over every other to be taken without asking.
USUAL_WORD, LIKELY_WORD, VAGUE_WORD = 4, 2.5, 1.5
_BY_STYLE: dict[str, dict[str, float]] = {
    "algorithm": {"words": 1, "serial": 0, "files": -3, "numbers": -3},
    "instance": {"words": 0, "serial": 1, "files": 2.5, "numbers": 1},
    "repetition": {"words": -4, "serial": -3, "files": -3, "numbers": -2},
}
_SOME_CROSSING = 0.3
_MANY_NAMES = 30
_HASH = re.compile(r"[0-9a-f]+|\w*\d\w*")
_DOER = re.compile(r"\w{4,}(er|or)")
"""An agent noun, such as `parser`."""


def affinity(column: Column, role: str) -> float:
    """The points for a column as the algorithm, the instance or the repetition, from its cells and its header."""
    points = _BY_STYLE[role][column.style]
    if role == "repetition":
        points = 0 if column.counts_up else points
        if hints.says(column.header, hints.REPETITION):
            return 2 * USUAL_WORD + points
        return points + USUAL_WORD * hints.mentions(column.header, f"{hints.REPETITION}|{hints.REPETITION_TOO}")
    if role == "instance" and column.is_text and len(column.counts) >= _MANY_NAMES:
        points += 1
    own = _by_header(column)
    other = own["instance" if role == "algorithm" else "algorithm"]
    if role == "algorithm" and own[role] >= LIKELY_WORD:
        points = max(points, 0)
    return points + (own[role] or -other * (other >= LIKELY_WORD))


def _by_header(column: Column) -> dict[str, float]:
    header, points = column.header, {"algorithm": 0.0, "instance": 0.0}
    if hints.says(header, hints.ALGORITHM):
        points["algorithm"] = USUAL_WORD
    elif hints.says(header, hints.INSTANCE) or _is_hash(column):
        points["instance"] = USUAL_WORD
    elif hints.says(header, hints.EITHER):
        return dict.fromkeys(points, VAGUE_WORD)
    elif column.is_numeric:
        sized = hints.mentions(header, f"{hints.SIZE}|{hints.INSTANCE}|{hints.INSTANCE_TOO}")
        points["instance"] = LIKELY_WORD * (sized and not hints.mentions(header, hints.OPTION))
    else:
        algorithm = f"{hints.ALGORITHM}|{hints.ALGORITHM_TOO}|{hints.ALGORITHM_PART}"
        points["algorithm"] = LIKELY_WORD * hints.mentions(header, algorithm)
        points["instance"] = LIKELY_WORD * hints.mentions(header, f"{hints.INSTANCE}|{hints.INSTANCE_TOO}|{hints.SIZE}")
        if not any(points.values()) and any(map(_DOER.fullmatch, hints.words_of(header))):
            points["algorithm"] = 1
    return points


def named_as(column: Column, role: str) -> float:
    """The points from the header alone."""
    return _by_header(column)[role]


def _is_hash(column: Column) -> bool:
    return hints.says(column.header, "hash|md5") and column.share(_HASH) > MOST


def is_about_runs(column: Column) -> bool:
    """Whether a column tells how, when or in what unit a run was measured, and so names nothing."""
    if hints.says(column.header, f"{hints.ALGORITHM}|{hints.INSTANCE}"):
        return False
    about = hints.says(column.header, f"{hints.CIRCUMSTANCE}|{hints.STATUS}|{hints.EXIT_CODE}|result|answer|units?")
    flag = column.is_truth and any(hints.says(column.header, words) for words in hints.FLAGS.values())
    return about or flag or column.is_outcome or column.is_stamp or holds_units(column) or holds_metrics(column)


def holds_units(column: Column) -> bool:
    if not column.is_text:
        return False
    return hints.says(column.header, "units?") or all(unit_of(cell) and len(cell) > 1 for cell in column.counts)


def holds_metrics(column: Column) -> bool:
    """Whether its cells name what is measured, one quantity a row."""
    named = sum(hints.mentions(cell, hints.QUANTITY) for cell in list(column.counts)[:_MANY_NAMES])
    if not column.is_text or len(column.counts) < 2 or column.style != "words":
        return False
    return hints.says(column.header, hints.METRIC) or named > MOST * len(column.counts)


def is_measured(column: Column) -> bool:
    """Whether its header or its cells speak of a measurement."""
    if not column.is_numeric:
        return False
    named = hints.names_a_time(column.header) or vocabulary.is_marked(column.header)
    counted = hints.mentions(column.header, f"{hints.QUANTITY}|{hints.STATISTIC}|{hints.DERIVED}")
    setting = hints.mentions(column.header, f"{hints.SIZE}|{hints.OPTION}")
    setting = setting or (hints.mentions(column.header, "rate|max|min") and 2 * len(column.counts) <= len(column.cells))
    return named or bool(column.failures) or (counted and not setting) or (column.fractions > 0.5 and column.is_unique)


def keys_of(sample: Sample, columns: list[Column], stated: Stated) -> list[Column]:
    """The fewest columns whose values cross, once or evenly often. Usual names and the user's word come first."""
    keys = [each for each in columns if each in stated and stated[each].kind in KEYS]
    free = [each for each in columns if each not in stated or stated[each].kind in ("text", "number", "keep")]
    free = [each for each in free if each.counts and not is_about_runs(each)]
    for role, usual in (("algorithm", vocabulary.ALGORITHM), ("instance", vocabulary.INSTANCE)):
        named = [each for each in free if named_as(each, role) == USUAL_WORD and not each.failures]
        first = sample.table.find(usual)
        if named and not any(stated[each].kind == role for each in keys if each in stated):
            keys.append(next((each for each in named if each.at == first), named[0]))
    if columns[0] in free and columns[0].is_unnamed and not columns[-1].is_unnamed and columns[0] not in keys:
        keys.append(columns[0])  # the corner above the names of rows is empty
    fixed = list(keys)
    for column in _likely_first(sample, [each for each in free if each not in keys]):
        aimless = column.is_unique and sum(each.varies for each in keys) > 1 and not _is_numbering(column)
        if not sample.determines(keys, column) and not aimless:
            keys.append(column)
    for column in sorted(set(keys) - set(fixed), key=lambda each: (each.is_text, len(each.counts), -each.at)):
        others = [each for each in keys if each is not column]
        if sample.determines(others, column) or not _is_designed(sample, column, others):
            keys.remove(column)
    if not keys and columns[0] in free and columns[0].is_text:
        keys = [columns[0]]
    return sorted(keys, key=lambda each: each.at)


def _is_numbering(column: Column) -> bool:
    return hints.says(column.header, hints.REPETITION)


def _likely_first(sample: Sample, free: list[Column]) -> list[Column]:
    """Those that could be keys. One of the numeric columns at least holds results."""
    numeric = [each for each in free if each.is_numeric]
    measured = [each for each in numeric if is_measured(each) and not _is_scale(each, numeric)] or numeric[-1:]
    results = min((each.at for each in measured), default=len(sample.columns))
    algorithms = any(named_as(each, "algorithm") >= LIKELY_WORD for each in sample.columns if not each.is_unique)
    wide = len(numeric) > 1 and not any(hints.names_a_time(each.header) for each in numeric)

    def hinted(column: Column) -> bool:
        return max(named_as(column, "algorithm"), named_as(column, "instance")) > 0

    early, late = [each for each in free if each.at < results], [each for each in free if each.at > results]
    names = [each for each in free if each.is_text and not each.is_unique]
    settings = [each for each in numeric if not each.is_unique and each is not measured[-1]]
    settings = [each for each in settings if each not in measured or not each.fractions]
    tiers = [
        # A column that names every row is the key where no algorithms have to be found among the rows.
        [each for each in early if each.is_text and each.is_unique and (hinted(each) or wide) and not algorithms],
        [each for each in names if hinted(each)],
        [each for each in names if each in early],
        [each for each in settings if hinted(each) and each not in measured],
        [each for each in settings if each in early],
        [each for each in numeric if _is_numbering(each) and not each.fractions],
        [each for each in early if each.is_text],
        [each for each in early if each.is_numeric and (each is numeric[0] or hinted(each))],
        [each for each in late if each in names],
        settings,
        [each for each in late if each.is_text],
    ]
    return list(dict.fromkeys(column for tier in tiers for column in tier))


def _is_scale(column: Column, numeric: list[Column]) -> bool:
    """Whether the first column's numbers were chosen, as 0.1, 0.2, 0.5, and not measured."""

    def is_round(each: Column) -> bool:
        return all(len(cell.strip("0.").replace(".", "")) <= 2 for cell in each.counts)

    ordered = column.values in (sorted(column.values), sorted(column.values, reverse=True))
    unnamed = column.at == 0 and not column.failures and not hints.names_a_time(column.header)
    return unnamed and len(column.values) > 2 and is_round(column) and (ordered or not any(map(is_round, numeric[1:])))


def _is_designed(sample: Sample, column: Column, others: list[Column]) -> bool:
    """Whether an experimenter set this column's values. A result splits repetitions too, but not evenly."""
    if not others or _is_numbering(column):
        return not others or sample.distinct([*others, column]) >= MOST * sample.size
    parts = f"{hints.INSTANCE_PART}|{hints.ALGORITHM_PART}"
    if column.is_text and (hints.says(column.header, parts) or named_as(column, "instance") >= LIKELY_WORD):
        return True
    if all(each.is_numeric for each in others) and hints.mentions(column.header, hints.SIZE):
        return True
    evenness = sample.evenness([*others, column])
    doubles = sample.distinct([*others, column]) >= 1.5 * sample.distinct(others)
    if evenness < sample.evenness(others) and not (doubles and evenness >= 0.5):
        return False
    # A sample of a space does not cross, but each of its configurations comes equally often.
    completes = evenness == 1 > sample.evenness(others) and len(column.counts) <= FEW_VALUES and not column.is_unique
    if column.is_text or (completes and not is_measured(column) and len(others) > 1):
        return True
    crossings = (
        sample.crossing([key], [column, *(each for each in others if each is not key)])
        / max(sample.crossing([key], [each for each in others if each is not key]), _SOME_CROSSING)
        for key in others
        if key.varies
    )
    needed = 1 if is_measured(column) else _SOME_CROSSING
    return max(sample.crossing([column], others), *crossings, 0) >= needed
