"""Finds the answers that cannot be believed.

Nothing is stored, so a corrected known answer restores its runs.

An answer is wrong against the instance's known `answer`, or else against more algorithms, at least
two. Where as many algorithms give one answer as the other, both are unverified.
"""

from typing import NamedTuple

from perfkb.errors import counted
from perfkb.expressions.sql import literal
from perfkb.store.records import Dataset
from perfkb.store.store import Store

OPPOSITES = {"sat": "unsat", "unsat": "sat", "true": "false", "false": "true"}
"""Only these answers contradict each other. Two different costs or plans may both be right."""
LEAST_MAJORITY = 2


class Verdicts(NamedTuple):
    """`table` has the instance, answer and `wrong` of each wrong or disputed answer, if any is.

    `any_doubted` is also true if a source has marked a run as wrong.
    """

    table: str | None
    any_doubted: bool

    def applied(self, runs: str) -> str:
        """A subquery of the runs with their `status` judged, beside their `stored_status`."""
        if self.table is None:
            return f"(select *, status as stored_status from {runs})"
        return f"""(
            select r.* replace (
                case when v.wrong then 'wrong'
                    when not v.wrong and r.status = 'solved' then 'unverified'
                    else r.status end as status
            ), r.status as stored_status
            from {runs} r
            left join {self.table} v on v.instance = r.instance and v.answer = r.answer)"""


def verdicts_of(store: Store, dataset: Dataset) -> Verdicts:
    """All runs have their say, so that no choice of algorithms hides a contradiction."""
    workspace, runs = store.workspace, dataset.table("run")

    def judge() -> Verdicts:
        if workspace.rows(f"select 1 from {runs} where answer is not null limit 1"):
            table = workspace.stage(_doubted_answers(dataset))
            if workspace.rows(f"from {table} limit 1"):
                return Verdicts(table, True)
        marked_wrong = workspace.rows(f"select 1 from {runs} where status = 'wrong' limit 1")
        return Verdicts(None, bool(marked_wrong))

    return store.remembered(("verdicts", dataset.id), judge)


def overruled(store: Store, dataset: Dataset) -> str:
    """Counts the runs that are stored as solved but judged otherwise, in words.

    Empty if there are none.
    """
    verdicts = verdicts_of(store, dataset)
    if verdicts.table is None:
        return ""
    ((wrong, disputed),) = store.workspace.rows(
        f"""select count(*) filter (status = 'wrong'), count(*) filter (status = 'unverified')
        from {verdicts.applied(dataset.table("run"))} where stored_status = 'solved'"""
    )
    counts = {"wrong answer": wrong, "disputed answer": disputed}
    return " and ".join(counted(count, noun) for noun, count in counts.items() if count)


def _doubted_answers(dataset: Dataset) -> str:
    """Only solved runs vote, and an algorithm has one vote for an answer however often given."""
    runs = dataset.table("run")
    attribute = dataset.fields_of("instance").get("answer")
    known = "null::text"
    if attribute and attribute.field.type == "text":
        known = f"lower({attribute.column})"
    known_answers = f"select id as instance, {known} as known from {dataset.table('instance')}"
    opposites = ", ".join(
        f"({literal(answer)}, {literal(other)})" for answer, other in OPPOSITES.items()
    )
    return f"""
        with given as materialized (
            select instance, answer, opposite, known
            from (select distinct instance, answer from {runs})
            join (values {opposites}) opposites(answer, opposite) using (answer)
            join ({known_answers}) using (instance)
        ), contested as (
            select one.instance from given one
            join given other on other.instance = one.instance and other.answer = one.opposite
        ), votes as materialized (
            select instance, answer, count(distinct algorithm) as votes
            from {runs} semi join contested using (instance) where status = 'solved' group by all
        )
        select given.instance, given.answer,
            case when known in (given.answer, opposite) then if(known = opposite, true, null)
                when others.votes >= {LEAST_MAJORITY}
                    and others.votes > coalesce(own.votes, 0) then true
                when others.votes = own.votes then false end as wrong
        from given
        left join votes own on own.instance = given.instance and own.answer = given.answer
        left join votes others on others.instance = given.instance and others.answer = opposite
        where wrong is not null"""
