"""Checks on all the rows that a reading accounts for them. Each raises a doubt where it may not."""

import difflib

from perfkb.errors import PerfkbError, counted, some, suggestion
from perfkb.names import spell_number
from perfkb.readers import vocabulary
from perfkb.readers.doubts import Choice, Doubt, as_role
from perfkb.readers.tables import hints
from perfkb.readers.tables.candidates.keys import is_measured
from perfkb.readers.tables.cells import notation
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.cells.units import SECONDS, unit_of
from perfkb.readers.tables.runs import Runs
from perfkb.readers.tables.sample import MOST, Column, Sample

_FEW_WORDS = 6
_FAR_BEYOND = 3
"""A solved run may overshoot its limit, but not so many times."""
_PENALISED = 1.5
_HABIT = 3
"""So many rows that end early are a script's habit, and no slip."""


def check_whole_rows(table: Table) -> None:
    """A cell that was lost in the middle of a row would shift the rest into the wrong columns."""
    if not table.short or table.request.ragged or not (place := table.place_where("fit = -1")):
        return
    if table.short < _HABIT or table.delimiter == " ":
        message = f"this row has fewer than the header's {len(table.header)} cells"
        raise Doubt(message, [Choice("the last cells of a short row are empty", {"ragged": True})], place)
    table.note(f"{counted(table.short, 'row')} end early; their last cells are empty.")


def check(runs: Runs, sample: Sample, unstated: list[Column]) -> None:
    """`unstated` are the columns that are only kept, and not because the user said so."""
    _check_space(runs, unstated)
    _check_repetitions(runs, unstated)
    for column in unstated:
        _check_explained(runs, column)
    _check_values(runs)
    for time in runs.having("time"):
        _check_clock(runs.table, time)
        _check_penalties(runs, time, sample)
        if not runs.roles[time].unit and not sample.columns[time].has_time_units and not runs.having("unit"):
            _check_unit(runs, time)


def _check_space(runs: Runs, unstated: list[Column]) -> None:
    """An option of the space has no column, and a column that could be it is not in the space."""
    table = runs.table
    lacking = [name for name in table.request.options if name not in table.header and name != "root"]
    spare = [table.header[at] for at in runs.having("option", "measure")] + [each.header for each in unstated]
    for name in (name for name in spare if lacking and name not in (*table.request.options, *table.request.columns)):
        if difflib.get_close_matches(name.lower(), [each.lower() for each in lacking], cutoff=MOST):
            hint = f"{suggestion(name, lacking)} If it is no option, say --column '{name}=attribute'."
            raise PerfkbError(f"the space has no option '{name}'", hint=hint)


def _check_repetitions(runs: Runs, unstated: list[Column]) -> None:
    """Runs that differ in a column such as `threads` must not pass for repetitions of one another."""
    suspects = [each for each in unstated if each.varies and not is_measured(each) and not each.is_stamp]
    suspects = [each for each in suspects if not hints.says(each.header, hints.CIRCUMSTANCE)]
    suspects = [each for each in suspects if not each.is_outcome and not hints.mentions(each.header, hints.REPETITION)]
    if not suspects:
        return
    workspace = runs.table.workspace
    run = ", ".join([runs.algorithms.sql, runs.instances.sql, *(f"c{at}" for at in runs.having("repetition"))])
    if not workspace.value(runs.select(f"count(*) > count(distinct hash({run}))")):
        return
    for column in suspects:
        within = runs.select(f"count(distinct c{column.at}) as n", f"group by hash({run})")
        most = workspace.value(f"select max(n) from ({within})")
        shared = runs.having("instance") and runs.roles[column.at].kind == "attribute"
        if most > 1 and (len(column.counts) <= 2 * most or shared or column.is_text) and not column.is_truth:
            own = "option" if runs.having("option") else "algorithm"
            ways = {"instance": "is part of the instance", own: "is part of the algorithm", "attribute": "is only kept"}
            choices = [
                as_role([column.header], role, f"'{column.header}' {way}", at)
                for at, (role, way) in enumerate(ways.items())
            ]
            if column.is_unique or column.at > min(runs.measures, default=0):
                choices = [choices[-1]._replace(cost=0), *choices[:-1]]
            message = (
                f"runs of one algorithm on one instance differ in '{column.header}', so they may not be repetitions"
            )
            raise Doubt(message, choices)


def _check_explained(runs: Runs, column: Column) -> None:
    """A column of true and false, or of a few words, that varies among the solved runs may mark failures."""
    header, table, cell = column.header, runs.table, f"c{column.at}"
    words = column.is_text and len(column.counts) <= _FEW_WORDS and column.style == "words" and not column.values
    if not (words or column.is_truth) or hints.says(header, f"{hints.CIRCUMSTANCE}|{hints.REPETITION}"):
        return
    if words and not column.is_truth and hints.names_a_key(header):
        return
    if column.is_numeric and runs.outcomes.stated:
        return
    solved = f"{runs.outcomes.status} = 'solved'"
    counts = dict(table.select(f"{cell}, count(*)", f"where {solved} group by 1 order by 2 desc, 1"))
    if len(counts) < 2 or len(counts.keys() - {None}) > MOST * sum(counts.values()) > _FEW_WORDS:
        return
    named = [each.sql for each in (runs.instances, runs.algorithms)]
    shared = [name for name in named if table.workspace.value(runs.select(f"count(*) > count(distinct {name})"))]
    marks = None not in counts or column.is_truth or len(counts) > 2
    if (not shared and not column.is_truth) or any(
        marks and runs.depends_on(name, column.at, solved) for name in shared
    ):
        return
    choices = [as_role([header], "attribute", f"'{header}' marks no failure", 0.5)]
    if column.is_truth:
        trues = sum(count for word, count in counts.items() if vocabulary.TRUTH.get((word or "").lower()))
        mostly = 2 * trues >= sum(counts.values())
        choices.append(as_role([header], "solved", f"a run failed unless '{header}'", 1.5 - 1.5 * mostly))
        choices.append(as_role([header], "failed", f"a run failed if '{header}'", 1.5 * mostly))
    else:
        role = "error" if None in counts else "status"
        choices.append(as_role([header], role, f"'{header}' says how a run ended", 0.75))
    listed = some(
        (f"{f'{word!r}' if word else 'empty'} ({counted(n, 'run')})" for word, n in counts.items()), _FEW_WORDS
    )
    message = f"'{header}' varies among runs that would count as solved: {listed}"
    raise Doubt(message, sorted(choices, key=lambda choice: choice.cost))


def _check_values(runs: Runs) -> None:
    """A run without a value, where others have one, may not have been solved."""
    table = runs.table
    for column, number in list(runs.measures.items())[: table.outcome("") is None]:
        condition = f"{number} is null and {runs.outcomes.status} = 'solved'"
        if (place := table.place_where(condition, column)) and table.place_where(f"{number} is not null"):
            choices = [
                Choice("a run without a value is unsolved", {"statuses": {"": "unknown"}}, 0),
                Choice("a run without a value is solved", {"statuses": {"": "solved"}}),
            ]
            raise Doubt("this run would count as solved, but has no value", choices, place)


def _check_clock(table: Table, column: int) -> None:
    """A file with wall times alone must not add them to the CPU times of a dataset that has both."""
    name, request = table.header[column], table.request
    if name not in request.columns and vocabulary.key(name) in set(map(vocabulary.key, request.apart)) - {"time"}:
        message = f"the only time here is '{name}', but the dataset keeps that beside the time by which it judges"
        raise Doubt(message, [as_role([name], "time", "these runs are judged by it")])


def _check_penalties(runs: Runs, time: int, sample: Sample) -> None:
    """A column such as `par2` may know of failures that the times do not show."""
    table = runs.table
    for column in (
        each for each in sample.columns if each.is_numeric and hints.says(each.header, r"par ?\d+( score)?")
    ):
        penalty = f"{notation.number_sql(table, column.at)} > {_PENALISED} * {runs.measures[time]} + 1"
        limit = table.request.cutoff or 0
        solved = f"{runs.outcomes.status} = 'solved' and ({limit} = 0 or {runs.measures[time]} < {limit})"
        if column.header not in table.request.columns and (
            place := table.place_where(f"{penalty} and {solved}", column.at)
        ):
            choices = [
                as_role([column.header], "time", f"'{column.header}' is the time, with penalties", 0),
                as_role([column.header], "attribute", f"'{column.header}' marks no failure"),
            ]
            raise Doubt("this looks like a penalty, but the run would count as solved", choices, place)


def _check_unit(runs: Runs, column: int) -> None:
    """Solved runs far beyond the cutoff suggest a smaller unit than seconds. One large value may stand for failure."""
    table, time, cutoff = runs.table, runs.measures[column], runs.table.request.cutoff
    if cutoff is None:
        return
    far = f"where {time} > {_FAR_BEYOND * cutoff} and {time} != {10 * cutoff} and {runs.outcomes.status} in ('solved', 'timeout')"
    ((count, low, high),) = table.select(f"count(*), min({time}), max({time})", far)
    if not count or (low == high and count > 1 and high not in (1e3 * cutoff, 1e6 * cutoff)):
        return
    header = table.header[column]
    fitting = [word for word in ("ms", "us", "ns") if high * (unit_of(word) or SECONDS).size <= _FAR_BEYOND * cutoff]
    choices = [
        as_role([header], f"time ({word})", f"'{header}' is in {word}", at)
        for at, word in enumerate([*fitting[:1], "s", *fitting[1:2]])
    ]
    message = f"{counted(count, 'run')} took up to {high:g}, far beyond the cutoff of {spell_number(cutoff)} s"
    raise Doubt(message, choices, table.place_where(f"{time} = {high!r}::double", column))


def stated_cutoff(runs: Runs) -> tuple[Runs, float | None]:
    """A column of limits gives the cutoff. Where they differ by instance, each run is held to its own."""
    table, cutoff = runs.table, runs.table.request.cutoff
    for column in runs.having("cutoff"):
        header = table.header[column]
        limit = notation.number_sql(table, column, SECONDS, runs.roles[column].unit)
        limits = [each for (each,) in table.select(f"distinct {limit}", f"where {limit} is not null order by 1")]
        fair = len(limits) == 1 or runs.depends_on(runs.instances.sql, column)
        if limits and fair and limits[0] > 0 and cutoff in (None, limits[-1]):
            if len(limits) > 1:
                table.note(
                    "each run is held to its instance's limit. The largest is the cutoff, on which penalties rest."
                )
                runs = next((runs.within(limit, runs.measures[at]) for at in runs.having("time")), runs)
            return runs, limits[-1]
        choices = [as_role([header], "attribute", f"'{header}' is only kept")]
        if limits and cutoff and limits[-1] == 1000 * cutoff:
            choices.insert(0, as_role([header], "cutoff (ms)", f"'{header}' is in ms", 0))
        if not fair:
            choices.append(as_role([header], "instance", f"'{header}' is part of the instance"))
        listed = some(map(spell_number, limits))
        reason = "which differ on one instance" if not fair else f"but the cutoff is {spell_number(cutoff or 0)} s"
        raise Doubt(f"the column '{header}' has the limits {listed}, {reason}", choices)
    return runs, cutoff
