"""From cells to runs: find the layout, give each column its role, check, and record the plan."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from perfkb.errors import PerfkbError
from perfkb.readers import cutoffs, vocabulary
from perfkb.readers.request import KEPT, KEYS, MEASURES, Role
from perfkb.readers.tables import checks, hints, naming, reshaping
from perfkb.readers.tables.candidates.choice import choose_layout
from perfkb.readers.tables.candidates.traits import holds_metrics, holds_units
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.naming import Names
from perfkb.readers.tables.plan import Plan
from perfkb.readers.tables.qualified_names import parts_among, qualified
from perfkb.readers.tables.roles import (
    Roles,
    complete_roles,
    empty_columns,
    having,
    stated_roles,
    under_options_names,
)
from perfkb.readers.tables.runs import Runs
from perfkb.readers.tables.sampled_rows import Column, Sample
from perfkb.readers.tables.totals import without_total_rows
from perfkb.readers.tables.trace_columns import trace_roles
from perfkb.readers.tables.trace_rows import folded
from perfkb.store.batch import Batch

_LAYOUTS = {"long": "long table", "wide": "wide table", "configurations": "configurations"}


class Layout(NamedTuple):
    """`roles` has the keys, the columns whose headers are names, and what the user stated."""

    name: str
    roles: Roles
    across: str | None
    grounds: dict[str, str]


class _Long(NamedTuple):
    """A table with one run per row, and the roles that its columns have so far.

    It starts with the `shared` columns of the file. Any further ones were made by reshaping.
    """

    table: Table
    given: Roles
    shared: list[int]


def tidy(table: Table) -> Table:
    """Return the table with nothing but rows of data."""
    if (request := table.request.for_header(table.header)) is not table.request:
        table = replace(table, request=request)
    return reshaping.filled_down(without_total_rows(under_options_names(table)))


def plain_columns(table: Table) -> tuple[Table, list[int]]:
    """A table without runs, such as one of attributes, and those of its columns that hold data."""
    table = tidy(table)
    checks.check_whole_rows(table)
    roles = stated_roles(table)
    roles |= empty_columns(Sample.of(table), roles)
    return table, [column for column in table.columns if roles.get(column) != Role("ignore")]


def given_roles(sample: Sample) -> dict[Column, Role]:
    """Return the roles that are settled before a layout is chosen."""
    table = sample.table
    roles = stated_roles(table)
    for name in table.request.instances:
        members = naming.members_after(sample.columns[table.named(name)], sample.columns)
        roles |= {column.at: Role("instance") for column in members}
    roles |= empty_columns(sample, roles)
    return {sample.columns[at]: role for at, role in roles.items()}


def layout_of(tables: Sequence[Table]) -> Layout:
    """Files with one header are looked at together, so that the split of the rows is immaterial."""
    table = tables[0]
    sample = Sample(*tables) if len(tables) > 1 else Sample.of(table)
    given = given_roles(sample)
    roles = {column.at: role for column, role in given.items()}
    roles |= trace_roles(sample, roles)
    if table.request.is_traced and any(role.of for role in roles.values()):
        return Layout("wide", dict(sorted(roles.items())), "algorithm", {})
    given = {sample.columns[at]: role for at, role in roles.items()}
    chosen = choose_layout(sample, given, table.request)
    best = chosen.candidate
    roles |= {column.at: Role(role) for column, role in best.keys.items()}
    if best.spread:
        roles |= {column.at: role for column, role in best.spread.members.items()}
        for column in best.spread.totals:
            table.note(f"left out the column '{column.header}', which follows from the others.")
            roles[column.at] = Role("ignore")
    return Layout(best.layout, dict(sorted(roles.items())), best.across, chosen.grounds())


def read_table(table: Table, layout: Layout, file_name: str | None) -> tuple[Batch, Plan]:
    """A table that names no algorithm is one build, which is called after the file."""
    configured = layout.name == "configurations"
    long = _one_run_per_row(table, layout)
    roles = planned = complete_roles(Sample.of(long.table), long.given, configured)
    if having(roles, "metric"):
        long = _one_measure_per_column(long, roles)
        roles = complete_roles(Sample.of(long.table), long.given, configured)
        planned = roles | {at: role for at, role in planned.items() if roles[at].kind == "ignore"}
    unstated = having(roles, "keep")
    for at, column in enumerate(long.shared):
        if roles[at].kind == "attribute" and column not in layout.roles:
            unstated.append(at)
    failures_may_end_early = layout.name != "wide" and having(roles, "status", "result")
    if not failures_may_end_early:
        checks.check_whole_rows(table)

    names = _names(long.table, roles, unstated, layout, file_name)
    runs, cutoff = checks.stated_cutoff(Runs.of(long.table, roles, *names))
    if failures_may_end_early and long.table is table:
        checks.check_whole_rows(table, among=f"{runs.outcomes.status} = 'solved'")
    checks.check(runs, unstated, cutoff)
    # Where nothing says how a run ended, a failure may hide among the times.
    silent = not having(roles, "status", "result", "answer", "solved")
    baked = silent and (not configured or cutoff is not None)
    request = replace(table.request, cutoff=cutoff, across=layout.across)
    batch = runs.batch(_LAYOUTS[layout.name], describes_parts=layout.name == "wide")
    if request.is_traced:
        batch, baked = folded(runs, batch, cutoff), False
    batch = cutoffs.settle(table.workspace, batch, request, baked=baked)

    planned = planned | dict.fromkeys(unstated, Role("keep"))
    columns, holds = _by_header(table, layout, long, planned)
    plan = Plan.of(layout.name, columns, holds, replace(request, cutoff=batch.cutoff))
    return batch, replace(plan, grounds=layout.grounds)


def _by_header(
    table: Table, layout: Layout, long: _Long, roles: Roles
) -> tuple[dict[str, Role], dict[str, Role]]:
    """The roles of the file's columns, and those of the columns that reshaping made."""
    of_file = {column: roles[at] for at, column in enumerate(long.shared)}
    of_file |= {
        column: role for column, role in layout.roles.items() if role.kind != "measure" or role.of
    }
    made = {long.table.header[at]: roles[at] for at in long.table.columns[len(long.shared) :]}
    made.pop(reshaping.HEADERS, None)
    return {table.header[column]: of_file[column] for column in table.columns}, made


def _one_run_per_row(table: Table, layout: Layout) -> _Long:
    members = {at: role for at, role in layout.roles.items() if role.of}
    if not members or layout.across is None:
        return _Long(table, dict(layout.roles), list(table.columns))
    shared = [
        at for at in table.columns if at not in members and layout.roles.get(at) != Role("ignore")
    ]
    long = reshaping.melted(table, members, shared)
    headers_at = len(shared)
    given = {at: role for at, role in stated_roles(long).items() if at > headers_at and not role.of}
    given[headers_at] = Role(layout.across)
    holders = Counter(role.kind for role in members.values())
    for at, count in enumerate(holders.values(), headers_at + 1):
        # Runs cannot be judged by a time that most algorithms lack.
        if 2 * count <= max(holders.values()) and hints.names_a_time(long.header[at]):
            given.setdefault(at, Role("number"))
    for at, column in enumerate(shared):
        role = layout.roles.get(column, Role("keep"))
        if role.kind not in KEPT:
            given[at] = role
        elif not _qualifies_values(Sample.of(table).columns[column]):
            given[at] = Role("attribute")
    return _Long(long, given, shared)


def _qualifies_values(column: Column) -> bool:
    """Whether it says of a row's values what they measure, in which unit, or under which limit."""
    is_cutoff = vocabulary.key(column.header) in vocabulary.CUTOFF
    return holds_units(column) or holds_metrics(column) or is_cutoff


def _one_measure_per_column(long: _Long, roles: Roles) -> _Long:
    table = long.table
    metrics = having(roles, "metric")
    units = having(roles, "unit")
    values = having(roles, *MEASURES)
    if not values:
        raise PerfkbError(f"no column holds the values for '{table.header[metrics[0]]}'")
    pivoted = reshaping.pivoted(
        table, metrics[0], values[0], next(iter(units), None), having(roles, *KEYS)
    )
    stated = {at: role for at, role in stated_roles(pivoted).items() if at >= len(table.header)}
    stated = dict.fromkeys(pivoted.columns[len(table.header) :], Role("measure")) | stated
    used = dict.fromkeys([*metrics, *units, *values], Role("ignore"))
    return _Long(pivoted, stated | long.given | used, long.shared)


def _names(
    table: Table, roles: Roles, unstated: Collection[int], layout: Layout, file_name: str | None
) -> tuple[Names, Names]:
    """Return the names of the algorithms and of the instances."""
    owners = ("algorithm", "instance")
    keys = {owner: having(roles, owner) for owner in owners}
    parts = {owner: parts_among(table, roles, unstated, owner) for owner in owners}
    bases = {owner: [at for at in keys[owner] if at not in parts[owner]] for owner in owners}
    options = having(roles, "option")

    instances = naming.names_of(table, bases["instance"])
    if options:
        algorithms = naming.configurations(table, options)
    else:
        algorithms = naming.names_of(table, bases["algorithm"])
    if layout.name == "long":
        algorithms = naming.spelled(table, bases["algorithm"], algorithms, instances)
        instances = naming.spelled(table, bases["instance"], instances, algorithms)
    instances = qualified(table, instances, "instance", keys["instance"], parts["instance"])
    if options:
        return algorithms, instances
    algorithms = qualified(table, algorithms, "algorithm", keys["algorithm"], parts["algorithm"])

    if not keys["algorithm"]:
        algorithms = naming.one_build(table, None, file_name)
    elif table.request.algorithm and table.request.algorithm not in table.header:
        algorithms = naming.one_build(table, algorithms, file_name)
    is_row_a_run = layout.across == "algorithm" and not table.request.is_traced
    if is_row_a_run and not having(layout.roles, *KEYS):
        runs_in_a_row = len({role.of for role in layout.roles.values() if role.of})
        instances = naming.after_rows(table, file_name, runs_in_a_row)
    return algorithms, instances
