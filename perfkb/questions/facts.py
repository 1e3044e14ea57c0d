"""What the runs tell about an instance or an algorithm, as further columns of those."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from perfkb.expressions.sql import Sql
from perfkb.questions.groups import Groups
from perfkb.questions.judged_runs import SHARE_DIGITS, merged

if TYPE_CHECKING:
    from perfkb.questions.judging import Judging

OUTCOMES = {
    "instance": ("solved_by", "solved_by_all", "best_score"),
    "algorithm": ("entered", "solved", "wrong"),
}
"""The facts that depend on which algorithms, or which instances, are in judging."""
_FOLDER = r"nullif(regexp_extract(name, '^(.*)[/\\]', 1), '')"


def fixed_facts(judging: "Judging", names: Collection[str]) -> dict[str, Sql]:
    """Return SQL for an instance's `answer` and `folder`, if they are among the names."""
    facts = {}
    if "folder" in names:
        facts["folder"] = _with_values(judging, _FOLDER)
    if "answer" in names:
        facts["answer"] = _with_values(judging, _answer(judging))
    return facts


def _with_values(judging: "Judging", column: str) -> Sql:
    listing = f"select distinct {column} from {judging.dataset.table('instance')} order by 1"
    return Sql(column, "text", lambda: judging.workspace.column(listing))


def _answer(judging: "Judging") -> str:
    """The known one, else the one that all solved runs of the dataset agree on."""
    agreed = judging.workspace.stage(
        f"""select instance as key, min(answer) as agreed
        from {judging.runs} where status = 'solved'
        group by 1 having min(answer) = max(answer)"""
    )
    known = judging.dataset.fields_of("instance").get("answer")
    lookup = _lookup(agreed, "agreed")
    return f"coalesce({known.column}, {lookup})" if known else lookup


def outcome_facts(judging: "Judging", owner: str, groups: Groups) -> dict[str, Sql]:
    """The `OUTCOMES` of instances or algorithms, from the runs of each group."""
    runs = groups.tagged(judging.runs)
    judged = merged(judging.criterion, groups, runs)
    listed = judged.columns.listed("solved", "solved_share", "standing", "score")
    readable = judged.readable(judged.table)
    performances = f"(select group_id, algorithm, instance, {listed} from {readable})"
    if owner == "instance":
        facts = _of_instances(performances, groups.rows("algorithm"))
    else:
        facts = _of_algorithms(performances, runs)
    table = judging.workspace.stage(
        f"select group_id as of_group, * exclude (group_id) from {facts}"
    )
    key = "id and facts.of_group = group_id" if groups.count > 1 else "id"

    def count(column: str) -> Sql:
        return Sql(f"coalesce({_lookup(table, column, key)}, 0)::double", "number")

    if owner == "instance":
        return {
            "solved_by": count("solvers"),
            "solved_by_all": Sql(f"coalesce({_lookup(table, 'by_all', key)}, false)", "boolean"),
            "best_score": Sql(_lookup(table, "best", key), "number"),
        }
    entered = Sql(f"({_lookup(table, 'solved', key)} is not null)", "boolean")
    return {"entered": entered, "solved": count("solved"), "wrong": count("wrong")}


def _of_instances(performances: str, algorithms: str) -> str:
    return f"""(
        select *, solvers = everyone as by_all from (
            select group_id, instance as key, count(*) filter (solved) as solvers,
                arg_max_null(score, standing) as best
            from {performances} group by 1, 2
        ) join (
            select group_id, count(*) as everyone from {algorithms} group by 1
        ) using (group_id))"""


def _of_algorithms(performances: str, runs: str) -> str:
    return f"""(
        from (
            select group_id, algorithm as key, round(fsum(solved_share), {SHARE_DIGITS}) as solved
            from {performances} group by 1, 2
        ) join (
            select group_id, algorithm as key, count(*) filter (status = 'wrong') as wrong
            from {runs} group by 1, 2
        ) using (group_id, key))"""


def _lookup(table: str, column: str, key: str = "id") -> str:
    return f"(select facts.{column} from {table} facts where facts.key = {key})"


def on_instance(judging: "Judging", aggregate: str) -> Sql:
    """Return an aggregate over the runs on a run's instance.

    All runs of the dataset count, so that no choice of algorithms flatters those chosen.
    """
    table = judging.workspace.stage(
        f"""select instance as key, {aggregate} as found
        from {judging.runs} group by 1"""
    )
    return Sql(_lookup(table, "found", key="instance"), "number")
