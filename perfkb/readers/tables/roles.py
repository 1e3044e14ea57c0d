"""The roles of the columns that are no keys: as the user states them, or as their cells and headers show."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from perfkb.errors import PerfkbError, some
from perfkb.readers import vocabulary
from perfkb.readers.doubts import Doubt, as_role
from perfkb.readers.request import KEYS, MEASURES, VERDICTS, Role
from perfkb.readers.tables import hints
from perfkb.readers.tables.candidates.keys import holds_metrics, holds_units, is_measured
from perfkb.readers.tables.cells.table import FEW_VALUES, Table
from perfkb.readers.tables.cells.units import is_time_unit, split_unit
from perfkb.readers.tables.sample import MOST, Column, Sample

Roles = dict[int, Role]
_COUNTERS = ("#", "index", "idx", "id", "no", "no.", "nr", "nr.", "row", "level 0")
_CODES = ({"0", "10", "20", "30"}, {"-1", "0", "1"})
"""What solvers exit with, or print, for no answer and for their two answers."""
_AGREEMENT = 0.9


def under_options_names(table: Table) -> Table:
    """A header may differ from its option in case and spacing, unless it could be another option's too.

    One with a unit of its own does not count: `cache (MB)` may not be what a space or model calls `cache`.
    """
    options = table.request.options
    keys, wanted = Counter(map(vocabulary.normal, table.header)), Counter(map(vocabulary.normal, options))
    meant = {key: name for name in options if keys[key := vocabulary.normal(name)] == 1 == wanted[key]}
    header = [name if name in options else meant.get(vocabulary.normal(name), name) for name in table.header]
    return table if header == table.header else replace(table, header=header)


def stated_roles(table: Table) -> Roles:
    request = table.request
    roles = {column: Role("option") for column, name in enumerate(table.header) if name in request.options}
    if request.algorithm in table.header:
        roles[table.header.index(request.algorithm)] = Role("algorithm")
    stated = [*((name, Role("measure")) for name in request.measures), *request.columns.items()]
    for name, role in [*stated, *((name, Role("instance")) for name in request.instances)]:
        if (column := vocabulary.position(name, table.header)) is not None:
            typing = role.kind in ("text", "number") and roles.get(column) == Role("option")
            roles[column] = roles[column] if typing else role
    return roles


def empty_columns(sample: Sample, stated: Mapping[int, Role]) -> Roles:
    """Unnamed columns without cells, and the row numbers that pandas, R and people put in front.

    Row numbers stay where nothing else could name a row.
    """
    free = [each for each in sample.columns if each.at not in stated]
    ignored = [each for each in free if each.is_unnamed and not each.counts]
    free = [each for each in free if each not in ignored]
    named = sample.table.find(vocabulary.INSTANCE) is not None or len(free) < len(sample.columns) - len(ignored)
    for column, following in zip(free[:2], free[1:], strict=False):
        whole = column.is_numeric and not column.words and all(map(str.isdigit, column.counts))
        numbering = column.header.lower() in _COUNTERS and len(column.counts) == sample.size > 2
        headless = all(each.is_unnamed for each in free)
        keyed = named or any(each.is_text or not each.is_unique for each in free if each.at > column.at)
        if whole and keyed and (numbering or (column.is_unnamed and not headless and following.at > column.at)):
            sample.table.note(f"left out '{column.header}', which only numbers the rows.")
            ignored.append(column)
    return {each.at: Role("ignore") for each in ignored}


def complete_roles(sample: Sample, given: Roles, configured: bool) -> Roles:
    """A role for every column of a table with one run per row."""
    roles = {at: role for at, role in given.items() if role.kind != "keep"}
    instances = [each for each in sample.columns if roles.get(each.at) == Role("instance")]
    for column in sample.columns:
        if column.at not in roles and (kind := _evident_role(sample, column, instances)):
            roles[column.at] = Role(kind)
    if any(role.kind in ("status", "result", "answer") for role in roles.values()):
        roles = {at: role for at, role in roles.items() if role.kind not in ("exit code", "error") or at in given}
    if Role("repetition") not in roles.values():
        keys = [each for each in sample.columns if each.at in roles and roles[each.at].kind in KEYS]
        for column in (each for each in sample.columns if hints.says(each.header, hints.REPETITION)):
            whole = column.is_numeric and not column.fractions and len(column.values) == sample.size
            if column.at not in roles and whole and sample.distinct([*keys, column]) == sample.size:
                roles[column.at] = Role("repetition")
                break
    roles |= _measures(sample, roles, instances, configured)
    for at, role in roles.items():
        header = sample.table.header[at]
        if role.kind in ("time", "cutoff") and not role.unit:
            roles[at] = role._replace(unit=hints.time_unit(header))
        elif role.kind == "memory" and not role.unit:
            roles[at] = role._replace(unit=split_unit(header)[1])
    if not any(role.kind in (*MEASURES, *VERDICTS) for role in roles.values()):
        raise PerfkbError("no column holds a status or a measure", hint="Name the measure with --measure COLUMN.")
    return {at: roles.get(at, Role("keep")) for at in sample.table.columns}


def _evident_role(sample: Sample, column: Column, instances: list[Column]) -> str | None:
    header, key = column.header, vocabulary.key(column.header)
    few = 0 < len(column.counts) <= FEW_VALUES
    if key in vocabulary.CUTOFF and column.is_numeric and not column.is_truth and min(column.values, default=0) > 0:
        return "cutoff"
    if key in vocabulary.EXPECTED and column.is_text:
        return "expected"
    if key in vocabulary.CHECKER and few:
        return "checker"
    if holds_units(column):
        return "unit"
    if holds_metrics(column):  # instances may each have their own
        return None if instances and sample.determines(instances, column) else "metric"
    flag = next((role for role, words in hints.FLAGS.items() if hints.says(header, words)), None)
    timed = any(hints.names_a_time(each.header) for each in sample.columns)
    if flag and column.is_truth and (key != "coverage" or timed) and (key != "status" or column.is_text):
        return flag
    if hints.says(header, hints.EXIT_CODE) and column.is_numeric and not column.fractions:
        return "exit code"
    if key == "error" and column.is_text and not column.is_outcome:
        return "error"
    if key in vocabulary.RESULT and few and (column.is_text or (timed and _holds_codes(column))):
        return "answer" if _agree(sample, column, instances) else "result"
    if column.is_numeric:
        return "status" if key in vocabulary.STATUS and few and column.varies and not column.fractions else None
    if key in vocabulary.STATUS and column.counts:
        return "status"
    answers = {vocabulary.answer_of(word) for word in column.words}
    constant = bool(instances) and sample.determines(instances, column) and sample.size > sample.distinct(instances)
    if column.is_outcome and not (constant and answers <= {"sat", "unsat", "unknown"}):
        if hints.names_a_time(header):
            return None
        return "answer" if _agree(sample, column, instances) else "status"
    named = hints.mentions(header, hints.STATUS) or flag is not None
    return "status" if named and few and not column.is_truth and (column.varies or flag) and not constant else None


def _holds_codes(column: Column) -> bool:
    return column.varies and any(column.counts.keys() <= codes for codes in _CODES)


def _agree(sample: Sample, column: Column, instances: list[Column]) -> bool:
    """Whether the unknown words are answers: the algorithms that give one on an instance give the same."""
    unknown = {word for word in column.words if column.table.outcome(word) is None}
    said: dict[tuple[str | None, ...], list[str]] = {}
    for cell, *instance in zip(column.cells, *(each.cells for each in instances), strict=True):
        if cell in unknown:
            said.setdefault(tuple(instance), []).append(cell.lower())
    shared = [words for words in said.values() if len(words) > 1]
    agreed = [words[0] for words in shared if len(set(words)) == 1]
    failing = any(each and each.status == "solved" for each in map(column.table.outcome, column.words))
    enough = len(agreed) >= max(4, _AGREEMENT * len(shared)) and set(agreed) == {word.lower() for word in unknown}
    return enough and len(set(agreed)) > 1 and not failing


def _measures(sample: Sample, roles: Roles, instances: list[Column], configured: bool) -> Roles:
    """Beside a time, further numbers are measures only if their names say so. The others are kept with the runs."""
    free = [each for each in sample.columns if each.at not in roles and not each.is_stamp]
    numeric = [each for each in free if each.is_numeric or (each.failures and hints.names_a_time(each.header))]
    stated = [each for each in sample.columns if roles.get(each.at) == Role("measure")]
    found: Roles = {}
    if not any(role.kind == "time" for role in roles.values()) and (
        time := _time(sample, numeric, stated, free, roles)
    ):
        found[time.at] = Role("time")
    memories = [each for each in [*stated, *numeric] if vocabulary.key(each.header) in vocabulary.MEMORY]
    if memories and not any(role.kind == "memory" for role in roles.values()):
        found.setdefault(memories[0].at, Role("memory"))
    numeric = [each for each in numeric if each.at not in found and not each.words[len(each.failures) :]]
    shared = sample.size > sample.distinct(instances)
    by_run = [each for each in numeric if not (shared and sample.determines(instances, each))]
    named = [
        each for each in numeric if vocabulary.is_marked(each.header) or vocabulary.key(each.header) in vocabulary.TIME
    ]
    known = bool(stated or named) or any(role.kind == "time" for role in (roles | found).values())
    if configured:
        chosen = [each for each in numeric if each in named or not hints.says(each.header, "id|config id")]
        chosen = [each for each in chosen if not (each.counts_up and each.is_unique and known and each not in named)]
    elif known:
        chosen = [*named, *(each for each in by_run if is_measured(each) and not each.is_truth)]
    else:
        chosen = by_run or numeric or [each for each in free if each.is_numeric][-1:]
    return found | {each.at: Role("measure") for each in chosen}


def _time(
    sample: Sample, numeric: list[Column], stated: list[Column], free: list[Column], roles: Roles
) -> Column | None:
    """The column by which runs are judged under a time limit."""
    request, columns = sample.table.request, [*stated, *numeric]
    for name in vocabulary.TIME:
        for column in columns:
            if vocabulary.key(column.header).replace(" ", "") == name.replace(" ", ""):
                return column
    timed = [each for each in columns if hints.names_a_time(each.header) or each.has_time_units]
    timed = [each for each in timed if not hints.mentions(each.header, hints.SPREAD)] or timed
    timed = [each for each in timed if each.varies] or timed
    timed = [each for each in timed if hints.time_unit(each.header) or each.has_time_units] or timed
    timed = timed or [each for each in columns if hints.says(each.header, "t") and each.fractions]
    for word in (*hints.CENTRE, "wall", "time") if len(timed) > 1 else ():
        if len(marked := [each for each in timed if word in hints.words_of(each.header)]) == 1:
            return marked[0]
    units = [each for each in sample.columns if roles.get(each.at) == Role("unit")]
    if not timed and units and any(map(is_time_unit, units[0].counts)):
        before = [each for each in columns if each.at < units[0].at and not hints.mentions(each.header, hints.SPREAD)]
        timed = (before or columns)[-1:]
    if not timed and not columns:
        timed = [each for each in free if hints.names_a_time(each.header)][:1]
    limited = request.cutoff is not None and request.needs_cutoff
    if not timed and limited and not stated and not any(vocabulary.is_marked(each.header) for each in numeric):
        timed = [each for each in numeric if not hints.mentions(each.header, f"{hints.QUANTITY}|{hints.SIZE}")]
        timed += [each for each in numeric if hints.says(each.header, r"cpu|value|result|par ?\d*")]
        fractional = [each for each in timed if each.fractions > 1 - MOST]
        timed = fractional if len(fractional) == 1 else sorted(timed, key=lambda each: each not in fractional)
    if len(timed) > 1 and limited:
        choices = [as_role([each.header], "time", f"the time is '{each.header}'", at) for at, each in enumerate(timed)]
        raise Doubt(f"it is not clear which column the cutoff is for: {some(each.header for each in timed)}", choices)
    return timed[0] if len(timed) == 1 else None
