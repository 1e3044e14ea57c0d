"""What the runs tell about an instance or an algorithm, as further columns of those."""

from collections.abc import Collection

from perfkb.expressions.sql import Sql
from perfkb.questions.judged_runs import SHARE_DIGITS, Judge, merged
from perfkb.questions.partition import Members, restricted

OUTCOMES = {
    "instance": ("solved_by", "solved_by_all", "best_score"),
    "algorithm": ("entered", "solved", "wrong"),
}
"""The facts that depend on which algorithms, or which instances, are in scope."""
_FOLDER = r"nullif(regexp_extract(name, '^(.*)[/\\]', 1), '')"


def fixed_facts(scope: Judge, names: Collection[str]) -> dict[str, Sql]:
    """Those of an instance's `answer` and `folder` that are named."""
    facts = {}
    if "folder" in names:
        facts["folder"] = _with_values(scope, _FOLDER)
    if "answer" in names:
        facts["answer"] = _with_values(scope, _answer(scope))
    return facts


def _with_values(scope: Judge, column: str) -> Sql:
    listing = f"select distinct {column} from {scope.dataset.table('instance')} order by 1"
    return Sql(column, "text", lambda: scope.workspace.column(listing))


def _answer(scope: Judge) -> str:
    """The known one, else the one that all solved runs of the dataset agree on."""
    agreed = scope.workspace.stage(
        f"""select instance as key, min(answer) as agreed
        from {scope.verdicts.applied(scope.dataset.table("run"))} where status = 'solved'
        group by 1 having min(answer) = max(answer)"""
    )
    known = scope.dataset.fields_of("instance").get("answer")
    lookup = _lookup(agreed, "agreed")
    return f"coalesce({known.column}, {lookup})" if known else lookup


def outcome_facts(scope: Judge, owner: str, members: Members) -> dict[str, Sql]:
    """The `OUTCOMES` of instances or algorithms, from the runs of the `members`."""
    runs = scope.runs_of(members)
    judged = merged(scope, runs)
    listed = judged.columns.listed("solved", "solved_share", "standing", "score")
    performances = f"(select algorithm, instance, {listed} from {judged.readable(judged.table)})"
    if owner == "instance":
        algorithms = restricted(scope.dataset.table("algorithm"), id=members["algorithm"])
        return _of_instances(scope, performances, algorithms)
    return _of_algorithms(scope, performances, runs)


def _of_instances(scope: Judge, performances: str, algorithms: str) -> dict[str, Sql]:
    table = scope.workspace.stage(
        f"""select instance as key, count(*) filter (solved) as solvers,
            arg_max_null(score, standing) as best
        from {performances} group by 1"""
    )
    everyone = scope.workspace.value(f"select count(*) from {algorithms}")
    solvers = f"coalesce({_lookup(table, 'solvers')}, 0)::double"
    return {
        "solved_by": Sql(solvers, "number"),
        "solved_by_all": Sql(f"({solvers} = {everyone})", "boolean"),
        "best_score": Sql(_lookup(table, "best"), "number"),
    }


def _of_algorithms(scope: Judge, performances: str, runs: str) -> dict[str, Sql]:
    table = scope.workspace.stage(
        f"""from (
            select algorithm as key, round(fsum(solved_share), {SHARE_DIGITS}) as solved
            from {performances} group by 1
        ) join (
            select algorithm as key, count(*) filter (status = 'wrong') as wrong
            from {runs} group by 1
        ) using (key)"""
    )
    return {
        "entered": Sql(f"({_lookup(table, 'solved')} is not null)", "boolean"),
        "solved": Sql(f"coalesce({_lookup(table, 'solved')}, 0)::double", "number"),
        "wrong": Sql(f"coalesce({_lookup(table, 'wrong')}, 0)::double", "number"),
    }


def _lookup(table: str, column: str, key: str = "id") -> str:
    return f"(select facts.{column} from {table} facts where facts.key = {key})"


def on_instance(scope: Judge, aggregate: str) -> Sql:
    """Return an aggregate over the runs on a run's instance.

    All runs of the dataset count, so that no choice of algorithms flatters those chosen.
    """
    table = scope.workspace.stage(
        f"""select instance as key, {aggregate} as found
        from {scope.verdicts.applied(scope.dataset.table("run"))} group by 1"""
    )
    return Sql(_lookup(table, "found", key="instance"), "number")
