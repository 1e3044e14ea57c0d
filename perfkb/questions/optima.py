"""Finds the proofs of optimality that a known optimum or a better solution refutes."""

from typing import NamedTuple

from perfkb.expressions.sql import literal
from perfkb.questions.directions import measure_signs
from perfkb.store.records import Dataset
from perfkb.words import OPTIMAL, normal

_OBJECTIVES = (
    "cost",
    "objective",
    "objective value",
    "obj",
    "obj value",
    "objval",
    "primal bound",
    "makespan",
)
_KNOWN_OPTIMA = ("optimum", "known optimum", "optimal", "opt", "answer", "expected")
KNOWN_SOLUTIONS = ("best known", "bks")
_UNPROVEN = "not proven optimal"
"""The `result` of a log that ends with a solution, but without a proof."""
_GAP = 1e-4
"""Objectives with fractions differ beyond this share, at which MIP solvers stop by default."""
_OUTVOTED = "if(rival_votes >= votes, rival_votes > votes, null)"
"""True if more algorithms prove another optimum, and false if as many do."""


class Optima(NamedTuple):
    """SQL over the columns of a run: its `objective`, and whether it `claims` that none is better.

    `sign` is 1 if a higher objective is better, -1 if a lower one is, and 0 if nobody has said.
    """

    objective: str
    claims: str
    has_solution: str
    sign: int

    def refuted(self, dataset: Dataset, runs: str, voter: str) -> str:
        """Return a query for the `instance`, `objective` and `wrong` of each claim that is doubted.

        Where nothing says which way is better, claims that differ vote as answers do.
        """
        optimum = number_attribute(dataset, _KNOWN_OPTIMA)
        best_known = number_attribute(dataset, KNOWN_SOLUTIONS)
        merit = f"{self.sign} * objective"
        best = f"greatest(found, {self.sign} * best_known)"
        is_beaten = f"nullif({_differ(merit, best)}, false)" if self.sign else _OUTVOTED
        differ = _differ("own.objective", "other.objective")
        return f"""
            with claims as materialized (
                select distinct instance, {self.objective} as objective, {voter} as voter
                from {runs} where {self.claims}
            ), claimed as (select distinct instance, objective from claims),
            supported as materialized (
                select instance, own.objective,
                    count(distinct voter) filter (not ({differ})) as votes
                from claimed own join claims other using (instance) group by all
            ), contested as (
                select instance, own.objective, own.votes,
                    max(other.votes) filter ({differ}) as rival_votes
                from supported own join supported other using (instance) group by all
            )
            select instance, objective,
                if(optimum is null, {is_beaten}, nullif({_differ("objective", "optimum")}, false))
                    as wrong
            from contested
            join (select instance, max({self.sign} * {self.objective}) as found
                from {runs} where {self.has_solution} group by 1) using (instance)
            join (select id as instance, {optimum} as optimum, {best_known} as best_known
                from {dataset.table("instance")}) using (instance)
            where wrong is not null"""


def optima_of(dataset: Dataset) -> Optima | None:
    """Return None if the runs have no objective."""
    fields = dataset.fields_of("run")
    numbers = {normal(name): name for name in fields if fields[name].field.type == "number"}
    objective = next((numbers[name] for name in _OBJECTIVES if name in numbers), None)
    if objective is None:
        return None
    result = f"{fields['result'].column}::text" if "result" in fields else "null::text"
    claims = " or ".join(
        f"regexp_full_match(lower({said}), {literal(OPTIMAL)})" for said in ("answer", result)
    )
    return Optima(
        fields[objective].column,
        f"status = 'solved' and ({claims})",
        f"status in ('solved', 'timeout', 'memout') or {result} = {literal(_UNPROVEN)}",
        measure_signs(dataset).get(objective, 0),
    )


def number_attribute(dataset: Dataset, names: tuple[str, ...]) -> str:
    """Return SQL for the first of these attributes that the instances have as a number."""
    columns = {
        normal(name): stored.column
        for name, stored in dataset.fields_of("instance").items()
        if stored.field.type == "number"
    }
    return next((columns[name] for name in names if name in columns), "null::double")


def _differ(a: str, b: str) -> str:
    are_whole = f"{a} = round({a}) and {b} = round({b})"
    return f"abs({a} - {b}) > if({are_whole}, 0, {_GAP} * greatest(abs({a}), abs({b}), 1))"
