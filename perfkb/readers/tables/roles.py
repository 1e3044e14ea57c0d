"""The roles of the columns that are no keys: as stated, or as their cells and headers show."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace

from perfkb.errors import PerfkbError, some
from perfkb.readers import vocabulary
from perfkb.readers.doubts import Doubt, as_role
from perfkb.readers.request import KEYS, MEASURES, VERDICTS, Role
from perfkb.readers.tables import hints
from perfkb.readers.tables.candidates.traits import holds_metrics, holds_units, is_measured
from perfkb.readers.tables.cells.table import FEW_VALUES, Table
from perfkb.readers.tables.cells.units import is_time_unit, split_unit
from perfkb.readers.tables.sampled_rows import NEARLY_ALL, Column, Sample
from perfkb.words import EXPECTED, normal

Roles = dict[int, Role]
_COUNTERS = ("#", "index", "idx", "id", "no", "no.", "nr", "nr.", "row", "level 0")
_CODES = ({"0", "10", "20", "30"}, {"-1", "0", "1"})
"""What solvers exit with, or print, for no answer and for their two answers."""
_AGREEMENT = 0.9
_MIN_AGREEING = 4
_PRECISE_DIGITS = 6
_MOST_MARKS = 3


def having(roles: Mapping[int, Role], *kinds: str) -> list[int]:
    """The columns with these roles, from left to right."""
    return sorted(column for column, role in roles.items() if role.kind in kinds)


def under_options_names(table: Table) -> Table:
    """Respells each header that differs from exactly one option only in case and spacing.

    A header with a unit is left alone: `cache (MB)` may not be what a space calls `cache`.
    """
    options = table.request.options
    in_header = Counter(map(normal, table.header))
    in_options = Counter(map(normal, options))
    meant = {}
    for name in options:
        key = normal(name)
        if in_header[key] == 1 and in_options[key] == 1:
            meant[key] = name
    header = [name if name in options else meant.get(normal(name), name) for name in table.header]
    return table if header == table.header else replace(table, header=header)


def stated_roles(table: Table) -> Roles:
    request = table.request
    roles = {
        column: Role("option")
        for column, name in enumerate(table.header)
        if name in request.options
    }
    if request.algorithm in table.header:
        roles[table.header.index(request.algorithm)] = Role("algorithm")
    stated = [
        *((name, Role("measure")) for name in request.measures),
        *request.columns.items(),
        *((name, Role("instance")) for name in request.instances),
    ]
    for name, role in stated:
        column = vocabulary.position(name, table.header)
        if column is None:
            continue
        types_an_option = role.kind in ("text", "number") and roles.get(column) == Role("option")
        if not types_an_option:
            roles[column] = role
    return roles


def empty_columns(sample: Sample, stated: Mapping[int, Role]) -> Roles:
    """Unnamed columns without cells, and the row numbers that pandas, R and people put in front.

    Row numbers stay where nothing else could name a row.
    """
    unstated = [column for column in sample.columns if column.at not in stated]
    ignored = [column for column in unstated if column.is_unnamed and not column.counts]
    free = [column for column in unstated if column not in ignored]
    has_names = bool(stated) or sample.table.find(vocabulary.INSTANCE) is not None
    has_header = not all(column.is_unnamed for column in free)
    for column in free[:-1][:2]:
        if not column.is_numeric or column.words or not all(map(str.isdigit, column.counts)):
            continue
        is_counter = column.header.lower() in _COUNTERS and len(column.counts) == sample.size > 2
        later_keys = [
            other
            for other in free
            if other.at > column.at and (other.is_text or not other.is_unique)
        ]
        if (is_counter or (column.is_unnamed and has_header)) and (has_names or later_keys):
            sample.table.note(f"left out '{column.header}', which only numbers the rows.")
            ignored.append(column)
    return {column.at: Role("ignore") for column in ignored}


def complete_roles(sample: Sample, given: Roles, configured: bool) -> Roles:
    """A role for every column of a table with one run per row."""
    roles = {at: role for at, role in given.items() if role.kind != "keep"}
    instances = [sample.columns[at] for at in having(roles, "instance")]
    for column in sample.columns:
        if column.at not in roles and (kind := _evident_role(sample, column, instances)):
            roles[column.at] = Role(kind)
    if having(roles, "status", "result", "answer"):
        for at in having(roles, "exit code", "error"):
            if at not in given:
                del roles[at]
    if not having(roles, "repetition") and (numbering := _numbering(sample, roles)):
        roles[numbering.at] = Role("repetition")
    roles |= _measures(sample, roles, instances, configured)
    if not having(roles, *MEASURES, *VERDICTS):
        raise PerfkbError(
            "no column holds a status or a measure", hint="Name the measure with --measure COLUMN."
        )
    return {
        at: _with_unit(roles.get(at, Role("keep")), header)
        for at, header in enumerate(sample.table.header)
    }


def _with_unit(role: Role, header: str) -> Role:
    if role.kind in ("time", "cutoff"):
        return role._replace(unit=role.unit or hints.time_unit(header))
    if role.kind == "memory":
        return role._replace(unit=role.unit or split_unit(header)[1])
    return role


def _numbering(sample: Sample, roles: Roles) -> Column | None:
    """A column such as `seed` numbers the repetitions even where this file has only one of each."""
    keys = [sample.columns[at] for at in having(roles, *KEYS)]
    for column in sample.columns:
        if column.at in roles or not hints.says(column.header, hints.REPETITION):
            continue
        is_whole = column.is_numeric and not column.fractions and len(column.values) == sample.size
        if is_whole and sample.distinct([*keys, column]) == sample.size:
            return column
    return None


def _evident_role(sample: Sample, column: Column, instances: list[Column]) -> str | None:
    key = vocabulary.key(column.header)
    is_limit = column.is_numeric and not column.is_truth and min(column.values, default=0) > 0
    if key in vocabulary.CUTOFF and is_limit:
        return "cutoff"
    if key in EXPECTED and column.is_text:
        return "expected"
    if key in vocabulary.CHECKER and _has_few_values(column):
        return "checker"
    if holds_units(column):
        return "unit"
    if holds_metrics(column):  # instances may each have their own
        return None if instances and sample.determines(instances, column) else "metric"
    if column.is_truth and (flag := _flag(sample, column)):
        return flag
    if column.is_numeric:
        return _verdict_in_numbers(sample, column)
    return _verdict_in_words(sample, column, instances)


def _has_few_values(column: Column) -> bool:
    return 0 < len(column.counts) <= FEW_VALUES


def _has_a_time(sample: Sample) -> bool:
    return any(hints.names_a_time(column.header) for column in sample.columns)


def _flag(sample: Sample, column: Column) -> str | None:
    """Without a time, `coverage` is the measure. A `status` of 0 and 1 may be an exit code."""
    key = vocabulary.key(column.header)
    if (key == "coverage" and not _has_a_time(sample)) or (key == "status" and column.is_numeric):
        return None
    return next(
        (role for role, words in hints.FLAGS.items() if hints.says(column.header, words)), None
    )


def _verdict_in_numbers(sample: Sample, column: Column) -> str | None:
    key = vocabulary.key(column.header)
    if column.fractions:
        return None
    if hints.says(column.header, hints.EXIT_CODE):
        return "exit code"
    if not column.varies or not _has_few_values(column):
        return None
    are_codes = any(column.counts.keys() <= codes for codes in _CODES)
    if key in vocabulary.RESULT and are_codes and _has_a_time(sample):
        return "result"
    return "status" if key in vocabulary.STATUS else None


def _verdict_in_words(sample: Sample, column: Column, instances: list[Column]) -> str | None:
    header, key = column.header, vocabulary.key(column.header)
    if hints.says(header, hints.ALGORITHM_PART):  # a preset may be called sat
        return None
    if key == "error" and column.is_text and not column.is_outcome:
        return "error"
    if key in vocabulary.RESULT and column.is_text and _has_few_values(column):
        return "answer" if _are_answers(column, instances) else "result"
    if key in vocabulary.STATUS and column.counts:
        return "status"

    has_rivals = bool(instances) and sample.size > sample.distinct(instances)
    is_of_instance = has_rivals and sample.determines(instances, column)
    only_answers = all(
        vocabulary.answer_of(word) in ("sat", "unsat", "unknown") for word in column.words
    )
    if column.is_outcome and not (is_of_instance and only_answers):
        if hints.names_a_time(header):
            return None
        return "answer" if _are_answers(column, instances) else "status"
    if is_of_instance or column.is_truth or not _has_few_values(column):
        return None
    if hints.says(header, *hints.FLAGS.values()):
        return "status"
    return "status" if column.varies and hints.mentions(header, hints.STATUS) else None


def _are_answers(column: Column, instances: list[Column]) -> bool:
    """Whether the unknown words are answers, on which the algorithms agree for each instance."""
    outcomes = {word: column.table.outcome(word) for word in column.words}
    if any(meaning and meaning.status == "solved" for meaning in outcomes.values()):
        return False
    unknown = {word for word, outcome in outcomes.items() if outcome is None}
    if unknown and all(re.fullmatch(r"[\d.]+([eE]\+?\d+)?", word) for word in unknown):
        return True  # counts that are too large for a double
    said = defaultdict(list)
    for cell, *instance in zip(column.cells, *(key.cells for key in instances), strict=True):
        if cell in unknown:
            said[tuple(instance)].append(cell.lower())
    shared = [words for words in said.values() if len(words) > 1]
    agreed = [words[0] for words in shared if len(set(words)) == 1]
    if len(agreed) < max(_MIN_AGREEING, _AGREEMENT * len(shared)):
        return False
    return len(set(agreed)) > 1 and set(agreed) == {word.lower() for word in unknown}


def _measures(sample: Sample, roles: Roles, instances: list[Column], configured: bool) -> Roles:
    """Return the measures. Beside a time, further numbers are such only if their names say so."""
    free = [column for column in sample.columns if column.at not in roles and not column.is_stamp]
    numeric = [
        column
        for column in free
        if column.is_numeric or (column.failures and hints.names_a_time(column.header))
    ]
    stated = [column for column in sample.columns if roles.get(column.at) == Role("measure")]
    found: Roles = {}
    if not having(roles, "time") and (time := _time(sample, roles, stated, numeric, free)):
        found[time.at] = Role("time")
    memories = [
        column
        for column in [*stated, *numeric]
        if vocabulary.key(column.header) in vocabulary.MEMORY
    ]
    if memories and not having(roles, "memory"):
        found.setdefault(memories[0].at, Role("memory"))

    numeric = [
        column
        for column in numeric
        if column.at not in found and len(column.words) == len(column.failures)
    ]
    has_rivals = sample.size > sample.distinct(instances)
    by_run = [
        column for column in numeric if not (has_rivals and sample.determines(instances, column))
    ]
    named = [
        column
        for column in numeric
        if vocabulary.is_marked(column.header) or vocabulary.key(column.header) in vocabulary.TIME
    ]
    has_main = bool(stated or named or having(roles | found, "time"))
    if configured:
        chosen = [
            column
            for column in numeric
            if column in named or not _identifies_rows(column, has_main)
        ]
    elif has_main:
        chosen = [
            *named,
            *(column for column in by_run if is_measured(column) and not column.is_truth),
        ]
    else:
        varying = [column for column in by_run if column.varies]  # a version is no measure
        chosen = (
            varying or by_run or numeric or [column for column in free if column.is_numeric][-1:]
        )
    return found | {column.at: Role("measure") for column in chosen}


def _identifies_rows(column: Column, beside_a_measure: bool) -> bool:
    numbers_rows = column.counts_up and column.is_unique and not is_measured(column)
    is_named = hints.says(column.header, "id|config id", hints.REPETITION)
    return is_named or (beside_a_measure and numbers_rows)


def _time(
    sample: Sample, roles: Roles, stated: list[Column], numeric: list[Column], free: list[Column]
) -> Column | None:
    """The column by which runs are judged under a time limit."""
    request = sample.table.request
    columns = [*stated, *numeric]
    if request.cutoff is None:  # a column that the criterion names keeps its name
        columns = [c for c in columns if c.header == "time" or c.header not in request.judged]
    usual = [
        column
        for name in vocabulary.TIME
        for column in columns
        if vocabulary.key(column.header).replace(" ", "") == name.replace(" ", "")
    ]
    if usual:
        return next((c for c in usual if c in stated or not _is_computed(c)), usual[0])
    timed = _named_as_times(columns) or _before_units_of_time(sample, roles, columns)
    if not stated and not numeric:
        timed = [column for column in free if hints.names_a_time(column.header)][:1]
    is_limited = request.cutoff is not None and request.needs_cutoff
    has_marked = any(vocabulary.is_marked(column.header) for column in numeric)
    if is_limited and not (timed or stated or has_marked):
        timed = _could_be_times(numeric)
    if is_limited and len(timed) > 1:
        choices = [
            as_role([column.header], "time", f"the time is '{column.header}'", at)
            for at, column in enumerate(timed)
        ]
        raise Doubt(
            f"it is not clear which column the cutoff is for: "
            f"{some(column.header for column in timed)}",
            choices,
        )
    return timed[0] if len(timed) == 1 else None


def _is_computed(column: Column) -> bool:
    """Whether its times repeat to more digits than a clock's do, like those of a simulation."""
    precise = [
        count
        for cell, count in column.counts.items()
        if len(re.sub(r"[eE].*|\D", "", cell).strip("0")) >= _PRECISE_DIGITS
    ]
    return sum(count for count in precise if count > 1) > NEARLY_ALL * len(column.cells)


def _named_as_times(columns: list[Column]) -> list[Column]:
    """Return the columns of times, narrowed down to the main one as far as their names go."""
    timed = [c for c in columns if hints.names_a_time(c.header) or c.has_time_units]
    for is_main in (
        lambda column: not hints.mentions(column.header, hints.PREPARATION),
        lambda column: not hints.mentions(column.header, hints.SPREAD),
        lambda column: column.varies,
        lambda column: hints.time_unit(column.header) or column.has_time_units,
    ):
        timed = list(filter(is_main, timed)) or timed
    for word in (*hints.CENTRE, "wall", "latency", "time"):
        marked = [column for column in timed if word in hints.words_of(column.header)]
        if len(marked) == 1:
            return marked
    return timed or [c for c in columns if hints.says(c.header, "t") and c.fractions]


def _before_units_of_time(sample: Sample, roles: Roles, columns: list[Column]) -> list[Column]:
    units = having(roles, "unit")
    if not units or not any(map(is_time_unit, sample.columns[units[0]].counts)):
        return []
    before = [column for column in columns if column.at < units[0]]
    before = [column for column in before if not hints.mentions(column.header, hints.SPREAD)]
    return (before or columns)[-1:]


def _could_be_times(numeric: list[Column]) -> list[Column]:
    """A cutoff says that one is. Fractions are likelier than whole numbers."""
    unnamed = [
        column
        for column in numeric
        if not hints.mentions(column.header, hints.QUANTITY, hints.SIZE)
    ]
    vague = [
        column for column in numeric if hints.says(column.header, r"cpu|value|result|par ?\d*")
    ]
    possible = [column for column in [*unnamed, *vague] if not _has_negative_values(column)]
    fractional = [column for column in possible if column.fractions > 1 - NEARLY_ALL]
    if len(fractional) == 1:
        return fractional
    return [*fractional, *(column for column in possible if column not in fractional)]


def _has_negative_values(column: Column) -> bool:
    """Whether it has more negative numbers than would serve as marks of failure."""
    return len({value for value in column.values if value < 0}) > _MOST_MARKS
