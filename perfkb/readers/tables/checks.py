"""Checks on all the rows that a reading accounts for them. Each raises a doubt where it may not."""

import difflib

from perfkb.errors import PerfkbError, counted, some, suggestion
from perfkb.names import spell_number
from perfkb.readers import vocabulary
from perfkb.readers.cutoffs import PENALTIES
from perfkb.readers.doubts import Choice, Doubt, as_role
from perfkb.readers.request import KEYS, Request
from perfkb.readers.tables import hints
from perfkb.readers.tables.candidates.traits import is_measured
from perfkb.readers.tables.cells import notation
from perfkb.readers.tables.cells.numbers import plain_sql
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.cells.units import SECONDS, unit_of
from perfkb.readers.tables.open_words import ANSWER_CODES, CRASH_CODES, KILL_CODES
from perfkb.readers.tables.reshaping import HEADERS
from perfkb.readers.tables.runs import Runs
from perfkb.readers.tables.sampled_rows import NEARLY_ALL, Column, Sample
from perfkb.words import TRUTH

_FEW_WORDS = 6
_FAR_BEYOND = 3
"""A solved run may overshoot its limit, but not so many times."""
_STRAYS = 0.01
"""In any unit but seconds, more than this share of the runs would be far beyond the cutoff."""
_PENALISED = 1.5
"""A score of so many times the run's time, and a second more, looks like a penalty."""
_MIN_SHORT_ROWS = 3
"""So many rows that end early are a script's habit, and no slip."""
_ROW_NUMBER = r"id|idx|index|no|nr|num|number|row|line|config(uration)?|sample|step|unnamed"
_MILLI = 1000


def check_whole_rows(table: Table, among: str = "true") -> None:
    """Check the rows for which a condition holds.

    A cell that was lost in the middle of a row would shift the rest into the wrong columns, and a
    row that was cut off may end in half a number.
    """
    if not table.has_short_rows or table.request.ragged:
        return
    is_short = f"fit = -1 and {among}"
    ((short,),) = table.select("count(*)", f"where {is_short}")
    if not short:
        return
    if short < _MIN_SHORT_ROWS or table.delimiter == " ":
        message = f"this row has fewer than the header's {len(table.header)} cells"
        if shifted := _place_of_shifted_row(table):
            hint = "It has a number where other rows have text, so a cell before that is missing."
            raise PerfkbError(message, place=shifted, hint=hint)
        choice = Choice("the last cells of a short row are empty", {"ragged": True})
        raise Doubt(message, [choice], table.place_where(is_short))
    table.note(f"{counted(short, 'row')} end early; their last cells are empty.")


def _place_of_shifted_row(table: Table) -> str:
    """Return the place of a short row with a number where the whole rows have text."""
    for column in Sample.of(table).columns:
        is_number = plain_sql(f"c{column.at}")
        holds_names = column.words and not column.failures
        if not holds_names or table.place_where(f"fit = 0 and {is_number}"):
            continue
        if place := table.place_where(f"fit = -1 and {is_number}"):
            return place
    return ""


def check(runs: Runs, unstated: list[int], cutoff: float | None) -> None:
    """Run all checks. The `unstated` columns are only kept, though the user did not say so."""
    sample = Sample.of(runs.table)
    kept = [sample.columns[at] for at in unstated]
    _check_space(runs, kept)
    _check_repetitions(runs, kept)
    for column in kept:
        _check_explained(runs, column)
        _check_exit_codes(runs, column)
    _check_values(runs)
    for time in runs.having("time"):
        _check_clock(runs.table, time)
        _check_penalties(runs, time, cutoff)
        if runs.roles[time].unit or sample.columns[time].has_time_units or runs.having("unit"):
            continue
        _check_named_unit(runs.table.header[time], runs.table.request)
        if cutoff is not None:
            _check_unit(runs, time, cutoff)


def _check_space(runs: Runs, kept: list[Column]) -> None:
    """An option of the space has no column, and a column that could be it is not in the space."""
    table, request = runs.table, runs.table.request
    lacking = [name for name in request.options if name not in table.header and name != "root"]
    lowered = [name.lower() for name in lacking]
    spare = [table.header[at] for at in runs.having("option", "measure")]
    spare += [column.header for column in kept]
    for name in spare:
        is_open = name not in request.options and name not in request.columns
        if is_open and difflib.get_close_matches(name.lower(), lowered, cutoff=NEARLY_ALL):
            hint = (
                f"{suggestion(name, lacking)} If it is no option, say --column '{name}=attribute'."
            )
            raise PerfkbError(f"the space has no option '{name}'", hint=hint)


def _check_repetitions(runs: Runs, kept: list[Column]) -> None:
    """Runs that differ in a column such as `threads` must not pass for repetitions."""
    sample = Sample.of(runs.table)
    keys = [sample.columns[at] for at in runs.having(*KEYS)]
    guessed = [key.header for key in keys if runs.roles[key.at].kind == "repetition"]
    guessed = [header for header in guessed if header not in runs.table.request.columns]
    may_restart = bool(guessed) and sample.distinct(keys) < sample.size
    suspects = [
        column for column in kept if _could_be_a_setting(column) and not runs.describes(column)
    ]
    if not suspects and not may_restart:
        return
    workspace = runs.table.workspace
    numbering = [f"c{at}" for at in runs.having("repetition")]
    run = ", ".join([runs.algorithms.sql, runs.instances.sql, *numbering])
    if not workspace.value(runs.select(f"count(*) > count(distinct hash({run}))")):
        return
    for column in suspects:
        within = runs.select(f"count(distinct c{column.at}) as n", f"group by hash({run})")
        most = workspace.value(f"select max(n) from ({within})")
        # A count that a run reports differs too, but has many more values than one pair shows.
        has_levels = len(column.counts) <= 2 * most
        describes_row = bool(runs.having("instance")) and runs.roles[column.at].kind == "attribute"
        counts_up = column.counts_up and not hints.mentions(column.header, _ROW_NUMBER)
        is_early = column.at < min(runs.measures, default=0)
        is_named = column.is_text or (is_early and hints.names_a_key(column.header))
        if most > 1 and (has_levels or describes_row or counts_up or is_named):
            raise _may_be_a_key(runs, column)
    if may_restart and guessed != [HEADERS] and not runs.table.request.is_traced:
        choice = as_role(guessed, "attribute", "each row is another repetition")
        raise Doubt(f"a run has the same number under '{guessed[0]}' twice", [choice])


def _could_be_a_setting(column: Column) -> bool:
    if not column.varies or column.is_truth or column.is_stamp or column.is_outcome:
        return False
    if is_measured(column) or hints.says(column.header, hints.CIRCUMSTANCE):
        return False
    return not hints.mentions(column.header, hints.REPETITION)


def _may_be_a_key(runs: Runs, column: Column) -> Doubt:
    header = column.header
    is_late = column.is_unique or column.at > min(runs.measures, default=0)
    own = "option" if runs.having("option") else "algorithm"
    choices = [
        as_role([header], "attribute", f"'{header}' is only kept", cost=0 if is_late else 2),
        as_role([header], "instance", f"'{header}' is part of the instance", cost=0),
        as_role([header], own, f"'{header}' is part of the algorithm", cost=1),
    ]
    message = (
        f"runs of one algorithm on one instance differ in '{header}', "
        "so they may not be repetitions"
    )
    return Doubt(message, choices)


def _check_explained(runs: Runs, column: Column) -> None:
    """A column of truth values or a few words that varies among solved runs may mark failures."""
    if not _could_mark_failures(column) or (column.is_numeric and runs.outcomes.stated):
        return
    table = runs.table
    solved = f"{runs.outcomes.status} = 'solved'"
    counts = dict(
        table.select(f"c{column.at}, count(*)", f"where {solved} group by 1 order by 2 desc, 1")
    )
    words = counts.keys() - {None}
    if len(counts) < 2 or len(words) > NEARLY_ALL * sum(counts.values()) > _FEW_WORDS:
        return
    # An algorithm that is never `feasible` has failed, where one that is never `parallel` has not.
    is_verdict = hints.mentions(column.header, "(in)?feasible", *hints.FLAGS.values())
    owners = [
        names.sql
        for names in ([runs.instances] if is_verdict else [runs.instances, runs.algorithms])
        if table.workspace.value(runs.select(f"count(*) > count(distinct {names.sql})"))
    ]
    if not owners and not column.is_truth:
        return
    is_lone_mark = None in counts and len(words) == 1 and not column.is_truth
    if not is_lone_mark and any(runs.depends_on(name, column.at, solved) for name in owners):
        return
    raise _may_mark_failures(runs, column, counts)


def _could_mark_failures(column: Column) -> bool:
    if hints.says(column.header, hints.CIRCUMSTANCE, hints.REPETITION, "env(ironment)?"):
        return False
    if column.is_truth:
        return True
    has_few_words = column.is_text and not column.values and len(column.counts) <= _FEW_WORDS
    return has_few_words and column.style == "words" and not hints.names_a_key(column.header)


def _likely_success(runs: Runs, column: Column, counts: dict[str | None, int]) -> bool:
    """Return the truth value whose runs are far faster, or else the commoner one."""
    likeliest = max(counts, key=counts.__getitem__)
    for time in runs.having("time"):
        typical = f"median({runs.measures[time]})"
        (fastest, low), *_, (_, high) = runs.table.select(
            f"c{column.at}, {typical}", "group by 1 order by 2"
        )
        if high and high > _FAR_BEYOND * low:
            likeliest = fastest
    return bool(TRUTH.get((likeliest or "").lower()))


def _may_mark_failures(runs: Runs, column: Column, counts: dict[str | None, int]) -> Doubt:
    header = column.header
    choices = [as_role([header], "attribute", f"'{header}' marks no failure", cost=0.5)]
    if column.is_truth:
        is_success = _likely_success(runs, column, counts)
        solved_cost, failed_cost = (0.0, 1.5) if is_success else (1.5, 0.0)
        choices.append(as_role([header], "solved", f"a run failed unless '{header}'", solved_cost))
        choices.append(as_role([header], "failed", f"a run failed if '{header}'", failed_cost))
    else:
        role = "error" if None in counts else "status"
        choices.append(as_role([header], role, f"'{header}' says how a run ended", cost=0.75))
    listed = [
        f"{repr(word) if word else 'empty'} ({counted(count, 'run')})"
        for word, count in counts.items()
    ]
    return Doubt(
        f"'{header}' varies among runs that would count as solved: {some(listed, _FEW_WORDS)}",
        choices,
    )


def _check_values(runs: Runs) -> None:
    """A run without a value or an answer, where others have a value, may not have been solved."""
    table = runs.table
    if not runs.measures or table.outcome(""):
        return
    column, number = next(iter(runs.measures.items()))
    if not notation.odd_cells(table, column) and not table.has_gaps(column):
        return
    lacking = f"{number} is null and {runs.outcomes.status} = 'solved'"
    if not table.place_where(lacking) or not table.place_where(f"{number} is not null"):
        return
    if place := table.place_where(f"{lacking} and {runs.outcomes.answer} is null", column):
        choices = [
            Choice("a run without a value is unsolved", {"statuses": {"": "unknown"}}, cost=0),
            Choice("a run without a value is solved", {"statuses": {"": "solved"}}),
        ]
        raise Doubt("this run would count as solved, but has no value", choices, place)
    ((count,),) = table.select("count(*)", f"where {lacking}")
    table.note(
        f"{counted(count, 'run')} gave an answer, but no value under '{table.header[column]}'."
    )


def _check_clock(table: Table, column: int) -> None:
    """A file with only wall times must not add them to the CPU times of a dataset with both."""
    name, request = table.header[column], table.request
    other_clocks = set(map(vocabulary.key, request.apart)) - {"time"}
    if name not in request.columns and vocabulary.key(name) in other_clocks:
        message = (
            f"the only time here is '{name}', "
            "but the dataset keeps that beside the time by which it judges"
        )
        raise Doubt(message, [as_role([name], "time", "these runs are judged by it")])


def _check_penalties(runs: Runs, time: int, cutoff: float | None) -> None:
    """A column such as `par2` may know of failures that the times do not show."""
    table, seconds = runs.table, runs.measures[time]
    solved = f"{runs.outcomes.status} = 'solved'"
    if cutoff is not None:
        solved += f" and {seconds} < {cutoff}"
    for column in Sample.of(table).columns:
        header = column.header
        is_penalised = column.is_numeric and hints.says(header, r"par ?\d+( score)?")
        if not is_penalised or header in table.request.columns:
            continue
        penalised = f"{notation.number_sql(table, column.at)} > {_PENALISED} * {seconds} + 1"
        if place := table.place_where(f"{penalised} and {solved}", column.at):
            choices = [
                as_role([header], "time", f"'{header}' is the time, with penalties", cost=0),
                as_role([header], "attribute", f"'{header}' marks no failure"),
            ]
            raise Doubt(
                "this looks like a penalty, but the run would count as solved", choices, place
            )


def _check_named_unit(header: str, request: Request) -> None:
    if header not in request.columns and (word := hints.unknown_unit(header)):
        choices = [
            as_role([header], f"time ({unit})", f"'{header}' is in {unit}")
            for unit in ("s", "ms", "min", "h")
        ]
        raise Doubt(f"'{word}' in the header '{header}' may be a unit", choices)


def _check_exit_codes(runs: Runs, column: Column) -> None:
    """Zeros beside the codes of signals are exit codes, whatever the column is called."""
    codes = column.counts.keys() - {"0", "1", "2", "255", "-1", *ANSWER_CODES}
    if runs.outcomes.stated or codes == column.counts.keys():
        return
    if codes and codes <= {*CRASH_CODES, *KILL_CODES}:
        header = column.header
        choices = [
            as_role([header], "exit code", f"'{header}' is the exit code", cost=0),
            as_role([header], "attribute", f"'{header}' marks no failure", cost=2),
        ]
        raise Doubt(f"'{header}' looks like exit codes: {some(column.counts, 6)}", choices)


def _check_unit(runs: Runs, column: int, cutoff: float) -> None:
    """Many times far beyond the cutoff suggest a smaller unit, unless they are all one mark."""
    table, time = runs.table, runs.measures[column]
    beyond = f"{time} > {_FAR_BEYOND * cutoff} and {time} != {max(PENALTIES) * cutoff}"
    # Casting every cell would be slow, but staged numbers have statistics that answer at once.
    is_drawn = "true" if table.is_ordinary(column) else table.draws("row")
    if not table.has_row(f"if({is_drawn}, {beyond}, false)"):
        return
    judged = f"{runs.outcomes.status} in ('solved', 'timeout')"
    ((count, low, high),) = table.select(
        f"count(*), min({time}), max({time})", f"where {beyond} and {judged}"
    )
    is_scaled_cutoff = high in (_MILLI * cutoff, _MILLI**2 * cutoff)
    is_mark = low == high and count > 1
    if not is_scaled_cutoff and (is_mark or count <= _STRAYS * table.size):
        return
    header = table.header[column]
    fitting = [
        word
        for word in ("ms", "us", "ns")
        if high * (unit_of(word) or SECONDS).size <= _FAR_BEYOND * cutoff
    ]
    units = [*fitting[:1], "s", *fitting[1:2]]
    choices = [
        as_role([header], f"time ({word})", f"'{header}' is in {word}", at)
        for at, word in enumerate(units)
    ]
    message = (
        f"{counted(count, 'run')} took up to {high:g}, "
        f"far beyond the cutoff of {spell_number(cutoff)} s"
    )
    raise Doubt(message, choices, table.place_where(f"{time} = {high!r}::double", column))


def stated_cutoff(runs: Runs) -> tuple[Runs, float | None]:
    """Return the cutoff, which a column of limits may give, and the runs held to their limits."""
    table, cutoff = runs.table, runs.table.request.cutoff
    if not runs.having("cutoff"):
        return runs, cutoff
    column = runs.having("cutoff")[0]
    header = table.header[column]
    limit = notation.number_sql(table, column, SECONDS, runs.roles[column].unit)
    rows = table.select(f"distinct {limit}", f"where {limit} is not null order by 1")
    limits = [seconds for (seconds,) in rows]
    is_fair = len(limits) == 1 or runs.depends_on(runs.instances.sql, column)
    if limits and is_fair and limits[0] > 0 and cutoff in (None, limits[-1]):
        if len(limits) > 1:
            table.note(
                "each run is held to its instance's limit. "
                "The largest is the cutoff, on which penalties rest."
            )
            for time in runs.having("time"):
                runs = runs.within(limit, runs.measures[time])
        return runs, limits[-1]

    choices = [as_role([header], "attribute", f"'{header}' is only kept")]
    if limits and cutoff and limits[-1] == _MILLI * cutoff:
        choices.append(as_role([header], "cutoff (ms)", f"'{header}' is in ms", cost=0))
    reason = f"but the cutoff is {spell_number(cutoff or 0)} s"
    if not is_fair:
        choices.append(as_role([header], "instance", f"'{header}' is part of the instance"))
        reason = "which differ on one instance"
    raise Doubt(
        f"the column '{header}' has the limits {some(map(spell_number, limits))}, {reason}", choices
    )
