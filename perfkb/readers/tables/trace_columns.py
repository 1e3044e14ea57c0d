"""Recognises the columns of a table whose rows are points along a clock, several to a run."""

from perfkb.readers import vocabulary
from perfkb.readers.doubts import Choice, Doubt
from perfkb.readers.request import NO_TRACE, Role
from perfkb.readers.tables import hints
from perfkb.readers.tables.cells import notation
from perfkb.readers.tables.roles import Roles
from perfkb.readers.tables.sampled_rows import Column, Sample

_COUNTS = r"f?evals?|evaluations?|n?fes?|nfev|gen|generations?|epochs?"
"""Clocks that nobody takes for a repetition's number."""
_STEPS = r"iter|iterations?|steps?|t"
OBJECTIVES = (
    r"costs?|obj|objective|best|incumbent|primal|fitness|f|fx|y|value|loss|score|accuracy|gap"
    r"|makespan|quality|regret|length"
)
_FIRST_ROWS = 20_000
_LEAST_STEPS = 3
"""Repetitions are in order of both their time and their value by chance, but seldom more often."""


def trace_roles(sample: Sample, stated: Roles) -> Roles:
    """Return the roles that `--trace` implies. Without it, ask about rows that look like points."""
    table, clock = sample.table, sample.table.request.trace
    free = [column for column in sample.columns if column.at not in stated]
    if clock is None:
        _ask_if_traced(sample, [column for column in free if column.is_numeric])
    if clock is None or clock == NO_TRACE:
        return {}
    roles = {}
    for column in free:
        if _numbers_runs(column):
            roles[column.at] = Role("repetition")
        elif column.is_numeric and _may_be_value(column):
            roles[column.at] = Role("measure")
        elif column.is_numeric and hints.mentions(column.header, _COUNTS, _STEPS):
            roles[column.at] = Role("number")
    at = table.named(clock)
    others = [c for c in free if c.is_numeric and c.at not in (at, *roles) and not _names_runs(c)]
    has_value = Role("measure") in (role for own, role in (stated | roles).items() if own != at)
    if not has_value and len(others) == 1:
        roles[others[0].at] = Role("measure")
    elif not has_value and table.find(vocabulary.ALGORITHM) is None:  # a column for each algorithm
        named = [*table.request.measures, *sorted(table.request.judged), "value"]
        roles |= {column.at: Role(named[0], of=column.header) for column in others}
        roles |= {c.at: Role("instance") for c in free if c.at not in roles and _names_runs(c)}
    is_time = hints.names_a_time(table.header[at]) or hints.says(table.header[at], "t")
    is_stated = stated.get(at, Role("keep")).kind in ("time", "measure")
    return roles | {at: stated[at] if is_stated else Role("time" if is_time else "measure")}


def _numbers_runs(column: Column) -> bool:
    return hints.says(column.header, hints.REPETITION) and not hints.says(column.header, _STEPS)


def _names_runs(column: Column) -> bool:
    if hints.mentions(column.header, _COUNTS, _STEPS):
        return False
    is_name = column.is_text and not column.is_outcome and not column.is_stamp
    return is_name or _numbers_runs(column) or hints.names_a_key(column.header)


def _may_be_value(column: Column) -> bool:
    is_judged = column.header in column.table.request.judged
    return is_judged or hints.mentions(column.header, OBJECTIVES)


def _ask_if_traced(sample: Sample, free: list[Column]) -> None:
    """Within each run the clock rises, and the value keeps to one way unless the clock counts."""
    table = sample.table
    values = [column for column in sample.columns if column.is_numeric and _may_be_value(column)]
    for clock in free if values else ():
        counts = hints.mentions(clock.header, _COUNTS)
        if not (counts or hints.names_a_time(clock.header) or hints.says(clock.header, _STEPS)):
            continue
        keys = [f"c{column.at}" for column in sample.columns if _names_runs(column)]
        for value in (value for value in values if value is not clock):
            spent, found = (notation.number_sql(table, column.at) for column in (clock, value))
            first = f"(from {table.rows_for(' '.join([spent, found, *keys]))} limit {_FIRST_ROWS})"
            ((rising, falling, up, down),) = table.workspace.rows(
                f"""select count(*) filter (step > 0), count(*) filter (step < 0),
                    count(*) filter (change > 0), count(*) filter (change < 0)
                from (select {spent} - lag({spent}) over run as step,
                    {found} - lag({found}) over run as change
                from {first} window run as (partition by {", ".join(keys) or 0} order by row))"""
            )
            is_monotone = max(up, down) >= _LEAST_STEPS and not min(up, down)
            if up and not keys and hints.mentions(value.header, "costs?"):
                is_monotone = False  # one series whose cost grows with its time has growing inputs
            if rising >= _LEAST_STEPS and not falling and (is_monotone or (counts and up + down)):
                choices = [
                    Choice("a run's rows are its progress", {"trace": clock.header}, cost=-1),
                    Choice("each row is a run", {"trace": NO_TRACE}, cost=2),
                ]
                message = f"these rows look like traces of '{value.header}' along '{clock.header}'"
                raise Doubt(message, choices)
