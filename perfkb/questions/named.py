"""Runs a named query over the views of its scope."""

import re
from collections.abc import Mapping
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.errors import PerfkbError
from perfkb.expressions.sql import identifier
from perfkb.questions.catalogue import Question
from perfkb.questions.clauses import AlgorithmSet, Named
from perfkb.questions.performances import SHARE_DIGITS, Performances, members_read
from perfkb.questions.scope import Scope, restricted
from perfkb.store.views import RUN_COLUMNS, named_fields
from perfkb.store.workspace import DatabaseError

TIE = 1e-14
"""Mean quantifications this close, relative to their size, differ only by rounding."""
_OF_ALL = {"ordered", "quantified", "ranking", "best", "runs", "algorithms"}


def run_named(question: Question, scope: Scope, arguments: Mapping[str, Any]) -> Answer:
    """A question that reads only the views of its parameters is judged on those algorithms alone."""
    sets = {name: value for name, value in arguments.items() if isinstance(value, AlgorithmSet)}
    instances = [value for value in arguments.values() if isinstance(value, Named)]
    words = set(re.findall(r"\w+", re.sub(r"--.*", "", question.text).lower()))
    read = [] if words & _OF_ALL else list(sets.values())
    if question.reads == "runs":
        members, views = members_read(scope, read, instances), {}
        context = scope.context() | {f"{owner}s": scope.count(owner, ids) for owner, ids in members.items()}
    else:
        performances = Performances(scope, read, instances, question.reads, question.gaps)
        members, context, views = performances.members, performances.context, performance_views(performances)
        for name, each in sets.items():
            views[name] = _virtual_best(performances, scope.table_of(scope.ids("algorithm", each.members)))
    for name, select in (_data_views(scope, members) | views).items():
        if name.lower() in words:
            scope.workspace.run(f"create or replace temp view {identifier(name)} as {select}")
    values = {parameter.name: _bound(arguments.get(parameter.name)) for parameter in question.parameters}
    values |= {"cutoff": scope.cutoff, "measured_cutoff": scope.dataset.cutoff, "repeated": scope.dataset.repeated}
    try:
        result = scope.workspace.select(question.text, values | {"narrowed": any(members.values())})
    except DatabaseError as error:
        raise PerfkbError(f"the question {question.name} failed: {error.message}") from None
    for name in words & {*_OF_ALL, "instances", *map(str.lower, sets)}:
        scope.workspace.run(f"drop view if exists {identifier(name)}")
    return Answer.of(*result, context).without(question.omit)


def _bound(value: object) -> object:
    return value.label if isinstance(value, AlgorithmSet) else value.name if isinstance(value, Named) else value


def _data_views(scope: Scope, members: Mapping[str, str | None]) -> dict[str, str]:
    dataset, views = scope.dataset, {}
    for owner, ids in members.items():
        fields = named_fields(dataset, owner, (owner, f"{owner}_id"))
        views[f"{owner}s"] = (
            f"select name as {owner}, id as {owner}_id {fields} from {restricted(dataset.table(owner), id=ids)} t"
        )
    fields = named_fields(dataset, "run", (*RUN_COLUMNS, "algorithm_id", "instance_id", "stored_status"))
    time = "" if "time" in dataset.fields_of("run") else ", null::double as time"
    columns = f"repetition, status, answer {fields} {time}, stored_status"
    views["runs"] = _with_names(scope, scope.runs_of(members), columns)
    return views


def _with_names(scope: Scope, table: str, columns: str) -> str:
    return f"""
        select a.name as algorithm, i.name as instance, t.algorithm as algorithm_id, t.instance as instance_id,
            {columns}
        from {table} t
        join {scope.dataset.table("algorithm")} a on a.id = t.algorithm
        join {scope.dataset.table("instance")} i on i.id = t.instance"""


def performance_views(performances: Performances) -> dict[str, str]:
    scope = performances.scope
    totals = f"""
        select algorithm as id, {performances.mean("p.q")} as q, {performances.mean("p.score")} as score,
            max(abs(p.q)) as size, {_solved(performances)} as solved
        from (
            select algorithm, {performances.columns.listed("q", "score", "solved", "solved_share")}
            from {performances.table}
        ) p group by 1"""
    ranking = f"""
        select max(if(tied, 1, place)) over (order by place) as rank, name as algorithm, id as algorithm_id,
            q, score, solved, {"coalesce(wrong, 0)" if "wrong" in performances.context else "0"} as wrong
        from (
            select *, row_number() over best_first as place,
                lag(q) over best_first - q <= {TIE} * greatest(size, lag(size) over best_first) as tied
            from ({totals}) window best_first as (order by q desc, id)
        ) join (select id, name from {scope.dataset.table("algorithm")}) using (id)"""
    if "wrong" in performances.context:
        ranking += f"""
            left join (
                select algorithm as id, count(*) as wrong
                from {scope.runs_of(performances.members)} where status = 'wrong' group by 1
            ) using (id)"""
    return {
        "ordered": _with_names(scope, performances.table, _columns(performances)),
        "quantified": _with_names(scope, performances.table, _columns(performances, "q", "score")),
        "ranking": ranking,
        "best": _virtual_best(performances, None),
    }


def _solved(performances: Performances) -> str:
    """The aggregate that counts solved instances, each by the share of its repetitions that are."""
    if "mixed" not in performances.context:
        return "count(*) filter (p.solved)"
    return f"round(fsum(p.solved_share), {SHARE_DIGITS})"


def _columns(performances: Performances, *more: str) -> str:
    listed = performances.columns.listed("solved", "solved_share", "standing", "performance", *more)
    return f"class, {performances.criterion.class_name} as class_name, value, {listed}"


def _virtual_best(performances: Performances, ids: str | None) -> str:
    """One row per instance, with the best performance of these algorithms."""
    table, columns = restricted(performances.table, algorithm=ids), performances.columns
    if performances.blended:
        best_first = f"{columns.standing} desc, {columns.solved_share} desc, algorithm"
        best = f"from {table} qualify row_number() over (partition by instance order by {best_first}) = 1"
    else:
        best = f"""
            select instance, class, arg_max_null(value, {performances.criterion.merit}) as value from {table}
            group by instance, class qualify class = min(class) over (partition by instance)"""
    return f"""select name as instance, id as instance_id, {_columns(performances, "q", "score")}
        from ({best}) t join {performances.scope.dataset.table("instance")} on id = t.instance"""
