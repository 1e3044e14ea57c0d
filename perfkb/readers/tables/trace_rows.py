"""Makes one run with a trace of the rows that a table has for it."""

from dataclasses import replace

from perfkb.criteria.measures import SIGNS
from perfkb.errors import PerfkbError
from perfkb.readers import traces
from perfkb.readers.tables import hints
from perfkb.readers.tables.measures import field_of
from perfkb.readers.tables.runs import Runs
from perfkb.readers.tables.trace_columns import OBJECTIVES
from perfkb.store.batch import Batch
from perfkb.store.records import Field
from perfkb.store.traces import TIME, Trace
from perfkb.store.workspace import Workspace


def folded(runs: Runs, batch: Batch, cutoff: float | None) -> Batch:
    """The `batch` has a run for each row. A run's last row gives all but its traced measures."""
    table, request, workspace = runs.table, runs.table.request, runs.table.workspace
    column = table.named(request.trace or "")
    fields, names = list(batch.fields), [field.name for field in batch.fields]
    clock = names.index(field_of(table.header[column], runs.roles[column]).name)
    traced = _traced(fields, clock, {*request.judged, *request.measures})
    seeds = {table.header[at] for at in runs.having("repetition")}
    keys = ["algorithm", "instance", *(f"v{at}" for at, name in enumerate(names) if name in seeds)]
    if batch.numbered:
        keys.append("repetition")
    rows = workspace.stage(_grouped(batch, keys, clock, traced))
    if workspace.rows(f"from {rows} where not has_clock limit 1"):
        is_odd = f"({runs.measures[column]} >= 0) is not true"
        table.refuse_where(is_odd, column, "a clock needs a number of 0 or more")

    for at in traced:
        better = traces.direction(names[at], request.better) or fields[at].better
        sign = SIGNS[better] if better else _trend(workspace, rows, f"v{at}")
        if (not better or not batch.numbered) and _worsens(workspace, rows, f"v{at}", sign):
            if not batch.numbered:
                _refuse_restarts(workspace, batch, keys, f"v{clock}")
            if not better:
                raise traces.unknown_direction(names[at])
        rows = _best_so_far(workspace, rows, f"v{at}", sign)
        fields[at] = fields[at]._replace(better=better)

    main = traced[0]
    is_timed = batch.states_status and names[clock] == TIME and cutoff
    order = sorted(range(len(fields)), key=lambda at: at != (clock if is_timed else main))
    values = {fields[at]: f"v{at}[-1].value" if at in traced else f"v{at}" for at in order}
    for at in traced:
        trace = Trace(names[at], names[clock], batch.states_status)
        values[trace.field(fields[at].better)] = f"v{at}"
    status = "status" if batch.states_status else f"if(v{main} is null, 'unknown', status)"
    listed = ", ".join(f"{sql} as v{at}" for at, sql in enumerate(values.values()))
    return replace(
        batch,
        runs=f"""select algorithm, instance, repetition, {status} as status, answer, {listed}
            from {rows}""",
        fields=list(values),
        repeats=batch.repeats or bool(seeds),
        criterion=None if is_timed else traces.default_criterion(names[main], fields[main].better),
    )


def _traced(fields: list[Field], clock: int, named: set[str]) -> list[int]:
    """Return the measures that the user has named, or else the likeliest."""
    measures = [at for at, field in enumerate(fields) if field.role == "measure" and at != clock]
    if not measures:
        hint = "Name it with --measure."
        raise PerfkbError(f"no column holds the value along '{fields[clock].name}'", hint=hint)
    likeliest = min(
        measures,
        key=lambda at: (
            not hints.mentions(fields[at].name, "best|incumbent|primal"),
            not hints.mentions(fields[at].name, OBJECTIVES),
        ),
    )
    return [at for at in measures if fields[at].name in named] or [likeliest]


def _grouped(batch: Batch, keys: list[str], clock: int, traced: list[int]) -> str:
    """Return a query for the runs, in which a traced measure is the list of its points.

    Of the rows at a run's last moment, one that says more than `solved` goes first.
    """
    spent = f"v{clock}"
    columns = {f"v{at}": f"arg_max_null(v{at}, {spent})" for at in range(len(batch.fields))}
    for at in traced:
        columns[f"v{at}"] = f"list({{spent: {spent}, value: v{at}}}) filter (isfinite(v{at}))"
    status = f"arg_max(status, ({spent}, status != 'solved', repetition))"
    columns |= {
        spent: f"max({spent})",
        "has_clock": f"count({spent}) = count(*) and min({spent}) >= 0",
        "repetition": "min(repetition)",
        "status": status if batch.states_status else "max(status)",
        "answer": f"arg_max(answer, {spent})",
    }
    listed = ", ".join(f"{sql} as {name}" for name, sql in columns.items() if name not in keys)
    return (
        f"""select {", ".join(keys)}, {listed} from ({batch.runs}) r group by {", ".join(keys)}"""
    )


def _trend(workspace: Workspace, rows: str, points: str) -> int:
    """Return 1 if most runs end higher than they start, else -1."""
    change = f"list_max({points}).value - list_min({points}).value"
    return 1 if workspace.value(f"select sum(sign({change})) > 0 from {rows}") else -1


def _each_step(points: str, condition: str, verb: str = "transform") -> str:
    """Apply a condition on a `point` and the one `before` it, which the first point meets."""
    condition = condition.replace("before", "points[place - 1]")
    return f"""list_transform([{points}], lambda points:
        list_{verb}(points, lambda point, place: place = 1 or ({condition})))[1]"""


def _worsens(workspace: Workspace, rows: str, points: str, sign: int) -> bool:
    """Whether some run's value gets worse along the clock. Only disordered runs are sorted."""
    is_kept = f"point.spent >= before.spent and {sign} * (point.value - before.value) >= 0"
    merits = f"list_sort([{{spent: p.spent, merit: {sign} * p.value}} for p in {points}])"
    return bool(
        workspace.rows(
            f"""from {rows} where if(list_bool_and({_each_step(points, is_kept)}), false,
                not list_bool_and({_each_step(merits, "point.merit >= before.merit")})) limit 1"""
        )
    )


def _refuse_restarts(workspace: Workspace, batch: Batch, keys: list[str], clock: str) -> None:
    """Repetitions without a number must not pass for one run with the best of each."""
    earlier = f"lag({clock}) over (partition by {', '.join(keys)} order by repetition)"
    restarts = f"select algorithm, instance from ({batch.runs}) qualify {clock} < {earlier}"
    for algorithm, instance in workspace.rows(f"{restarts} order by repetition limit 1"):
        raise PerfkbError(
            f"the clock of '{algorithm}' on '{instance}' starts again",
            hint="If these are several runs, name the column that tells them apart, "
            "as in --column seed=repetition.",
        )


def _best_so_far(workspace: Workspace, rows: str, points: str, sign: int) -> str:
    """Return the runs with their points in order, and without those that improve nothing.

    Most lists need only a look at each point's neighbour, which is far quicker than sorting.
    """
    improves = f"{sign} * (point.value - before.value) > 0"
    pruned = _each_step(points, f"point.spent < before.spent or {improves}", "filter")
    is_trace = _each_step(points, f"point.spent > before.spent and {improves}")
    is_odd = f"not list_bool_and({is_trace})"
    if not workspace.rows(f"from {rows} where {is_odd} limit 1"):
        return rows
    rows = workspace.stage(f"select * replace ({pruned} as {points}) from {rows}")
    mended = f"""
        select run, list({{spent: spent, value: value}} order by spent) as mended from (
            from (select rowid as run, unnest({points}, recursive := true)
                from {rows} where {is_odd})
            qualify {sign} * value > coalesce(max({sign} * value) over (
                partition by run order by spent, {sign} * value desc
                rows between unbounded preceding and 1 preceding), '-inf')
        ) group by run"""
    return workspace.stage(
        f"""select r.* replace (coalesce(mended, {points}) as {points})
        from {rows} r left join ({mended}) on run = r.rowid"""
    )
