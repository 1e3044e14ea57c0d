"""From a table's cells to its runs: find the layout, give each column its role, check, and record the plan."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from perfkb.errors import PerfkbError
from perfkb.readers import cutoffs, vocabulary
from perfkb.readers.request import KEPT, KEYS, MEASURES, Role
from perfkb.readers.tables import checks, hints, naming, reshaping
from perfkb.readers.tables.candidates.keys import holds_metrics, holds_units
from perfkb.readers.tables.candidates.layouts import choose_layout
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.naming import Names
from perfkb.readers.tables.plan import Plan
from perfkb.readers.tables.roles import Roles, complete_roles, empty_columns, stated_roles, under_options_names
from perfkb.readers.tables.runs import Runs
from perfkb.readers.tables.sample import Sample
from perfkb.readers.tables.totals import without_total_rows
from perfkb.store.records import Batch

_LAYOUTS = {"long": "long table", "wide": "wide table", "configurations": "configurations"}


class Layout(NamedTuple):
    """`roles` are those of the keys, of the columns whose headers are names, and those that the user stated."""

    name: str
    roles: Roles
    across: str | None


def tidy(table: Table) -> Table:
    """The table with nothing but rows of data."""
    return reshaping.filled_down(without_total_rows(under_options_names(table)))


def plain_columns(table: Table) -> tuple[Table, list[int]]:
    """A table that holds no runs, such as one of attributes, and its columns without those that hold no data."""
    table = tidy(table)
    checks.check_whole_rows(table)
    roles = stated_roles(table)
    roles |= empty_columns(Sample(table), roles)
    return table, [column for column in table.columns if roles.get(column) != Role("ignore")]


def layout_of(tables: Sequence[Table]) -> Layout:
    """Files with one header are looked at together, so that it does not matter how the rows are split over them."""
    sample, request = Sample(*tables), tables[0].request
    roles = stated_roles(tables[0])
    for name in request.instances:
        parent = sample.columns[tables[0].named(name)]
        roles |= {each.at: Role("instance") for each in naming.members_after(parent, sample.columns)}
    roles |= empty_columns(sample, roles)
    best = choose_layout(sample, {sample.columns[at]: role for at, role in roles.items()}, request)
    roles |= {column.at: Role(role) for column, role in best.keys.items()}
    if best.spread:
        roles |= {column.at: role for column, role in best.spread.members.items()}
        for column in best.spread.totals:
            tables[0].note(f"left out the column '{column.header}', which follows from the others.")
            roles[column.at] = Role("ignore")
    return Layout(best.layout, roles, best.across)


def read_table(table: Table, layout: Layout, build: str | None) -> tuple[Batch, Plan]:
    """`build` names the algorithm of a table that names none."""
    configured = layout.name == "configurations"
    long, given, shared = _one_run_per_row(table, layout)
    sample = Sample(long)
    roles = planned = complete_roles(sample, given, configured)
    if Role("metric") in roles.values():
        long, given = _one_measure_per_column(long, roles, given)
        sample = Sample(long)
        roles = complete_roles(sample, given, configured)
        planned = roles | {at: role for at, role in planned.items() if roles[at].kind == "ignore"}
    unstated = [at for at, role in roles.items() if role.kind == "keep"]
    unstated += [at for at, column in enumerate(shared) if roles[at].kind == "attribute" and column not in layout.roles]
    kinds = {role.kind for role in roles.values()}
    if layout.name == "wide" or not kinds & {"status", "result"}:
        checks.check_whole_rows(table)

    runs, cutoff = checks.stated_cutoff(Runs.of(long, roles, *_names(long, roles, build, layout)))
    request = replace(table.request, cutoff=cutoff, across=layout.across)
    checks.check(replace(runs, table=_under_cutoff(long, cutoff)), sample, [sample.columns[at] for at in unstated])
    # Where nothing says how a run ended, a failure may hide among the times.
    baked = not kinds & {"status", "result", "answer", "solved"} and (not configured or cutoff is not None)
    batch = cutoffs.settle(table.workspace, runs.batch(_LAYOUTS[layout.name]), request, baked=baked)

    planned = planned | dict.fromkeys(unstated, Role("keep"))
    columns = {table.header[column]: planned[at] for at, column in enumerate(shared)}
    columns |= {
        table.header[column]: role for column, role in layout.roles.items() if role.kind != "measure" or role.of
    }
    holds = {long.header[at]: planned[at] for at in long.columns[len(shared) :] if long.header[at] != reshaping.HEADERS}
    plan = Plan.of(
        layout.name, {name: columns[name] for name in table.header}, holds, replace(request, cutoff=batch.cutoff)
    )
    batch.columns = {name: str(role) for name, role in {**plan.columns, **holds}.items()}
    return batch, plan


def _under_cutoff(table: Table, cutoff: float | None) -> Table:
    return table if cutoff == table.request.cutoff else replace(table, request=replace(table.request, cutoff=cutoff))


def _one_run_per_row(table: Table, layout: Layout) -> tuple[Table, Roles, list[int]]:
    """That table, the roles that its columns have so far, and the file's columns with which it starts."""
    members = {at: role for at, role in layout.roles.items() if role.of}
    if not members or layout.across is None:
        return table, dict(layout.roles), list(table.columns)
    shared = [at for at in table.columns if at not in members and layout.roles.get(at) != Role("ignore")]
    long = reshaping.melted(table, members, shared)
    given = {at: role for at, role in stated_roles(long).items() if at > len(shared) and not role.of}
    given[len(shared)] = Role(layout.across)
    holders = Counter(role.kind for role in members.values())
    for at, count in enumerate(holders.values(), len(shared) + 1):
        if 2 * count <= max(holders.values()) and hints.names_a_time(long.header[at]):
            given.setdefault(at, Role("number"))  # runs cannot be judged by a time that most algorithms lack
    sample = Sample(table)
    for at, column in enumerate(shared):
        own = sample.columns[column]
        about_all = holds_units(own) or holds_metrics(own) or vocabulary.key(own.header) in vocabulary.CUTOFF
        role = layout.roles.get(column, Role("keep"))
        if role.kind not in KEPT or not about_all:
            given[at] = Role("attribute") if role.kind in KEPT else role
    return long, given, shared


def _one_measure_per_column(table: Table, roles: Roles, given: Roles) -> tuple[Table, Roles]:
    having = {kind: [at for at, role in roles.items() if role.kind == kind] for kind in ("metric", "unit", *KEYS)}
    values = [at for at, role in roles.items() if role.kind in MEASURES]
    if not values:
        raise PerfkbError(f"no column holds the values for '{table.header[having['metric'][0]]}'")
    keys = [at for kind in KEYS for at in having[kind]]
    long = reshaping.pivoted(table, having["metric"][0], values[0], next(iter(having["unit"]), None), keys)
    used = dict.fromkeys([*having["metric"], *having["unit"], *values], Role("ignore"))
    return long, {at: role for at, role in stated_roles(long).items() if at >= len(table.header)} | given | used


def _names(table: Table, roles: Roles, build: str | None, layout: Layout) -> tuple[Names, Names]:
    having = {kind: [at for at, role in roles.items() if role.kind == kind] for kind in KEYS}
    instances = naming.names_of(table, having["instance"])
    if having["option"]:
        return naming.configurations(table, having["option"]), instances
    algorithms = naming.algorithms_of(table, having["algorithm"], build)
    if layout.name == "long":
        algorithms = naming.spelled(table, having["algorithm"], algorithms, instances)
        return algorithms, naming.spelled(table, having["instance"], instances, algorithms)
    if not any(role.kind in KEYS for role in layout.roles.values()) and layout.across == "algorithm":
        instances = naming.after_rows(table, build, len({role.of for role in layout.roles.values()} - {None}))
    return algorithms, instances
