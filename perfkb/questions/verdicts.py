"""Finds the answers that cannot be believed.

Nothing is stored, so a corrected known answer restores its runs.

An answer is wrong against the instance's known answer, or else against more algorithms, at least
two. Where as many algorithms give one answer as another, both are unverified. A proven optimum is
wrong where it is refuted.
"""

from typing import NamedTuple

from perfkb.errors import counted
from perfkb.questions.optima import Optima, number_attribute, optima_of
from perfkb.store.records import Dataset
from perfkb.store.store import Store
from perfkb.words import EXPECTED

LEAST_MAJORITY = 2
_WORDS = (
    ("sat", "satisfiable", 1),
    ("optimal", "satisfiable", 1),
    ("unsat", "satisfiable", 0),
    ("true", "holds", 1),
    ("false", "holds", 0),
)
"""An answer, its topic, and the side that it takes. Other words, such as plans, may all hold."""
_TOLERANCE = 1e-3
"""Numbers agree within this share, since counters print weighted counts to as few as 3 digits."""
_EXACT = r"[-+]?\d{1,6}"
"""A whole number this short is printed in full by every program, so it was not rounded."""
_NUMBER = r"^([-+]?)(\d*)\.?(\d*)(?:e([-+]?\d{1,9}))?$"


class Verdicts(NamedTuple):
    """The answers of a dataset that are not believed.

    `votes` has the instance, answer and `wrong` of each wrong or disputed answer, if any is.

    `refuted` has the instance, objective and `wrong` of each doubted claim among the `optima`.
    `marked_wrong` says that a source has marked a run as wrong.
    """

    votes: str | None = None
    optima: Optima | None = None
    refuted: str | None = None
    marked_wrong: bool = False

    @property
    def any_overruled(self) -> bool:
        return bool(self.votes or self.refuted)

    @property
    def any_doubted(self) -> bool:
        return self.any_overruled or self.marked_wrong

    def applied(self, runs: str) -> str:
        """A subquery of the runs with their `status` judged, beside their `stored_status`."""
        runs = f"(select *, status as stored_status from {runs})"
        if self.votes:
            runs = f"""(
                select r.* replace (
                    case when v.wrong and (r.status = 'solved' or v.topic != 'number') then 'wrong'
                        when not v.wrong and r.status = 'solved' then 'unverified'
                        else r.status end as status
                ) from {runs} r
                left join {self.votes} v on v.instance = r.instance and v.answer = r.answer)"""
        if self.optima and self.refuted:
            is_refuted = f"v.objective is not null and {self.optima.claims}"
            runs = f"""(
                select r.* replace (
                    if({is_refuted}, if(v.wrong, 'wrong', 'unverified'), r.status) as status
                ) from {runs} r left join {self.refuted} v
                on v.instance = r.instance and v.objective = r.{self.optima.objective})"""
        return runs


def verdicts_of(store: Store, dataset: Dataset, voter: str = "algorithm") -> Verdicts:
    """Judge the dataset's answers.

    All runs have their say, so that no choice of algorithms hides a contradiction.

    Runs with the same value in the column `voter` have one vote between them.
    """
    workspace, runs = store.workspace, dataset.table("run")

    def has_run(condition: str) -> bool:
        return bool(workspace.rows(f"select 1 from {runs} where {condition} limit 1"))

    def unless_empty(query: str) -> str | None:
        table = workspace.stage(query)
        return table if workspace.rows(f"from {table} limit 1") else None

    def judge() -> Verdicts:
        verdicts = Verdicts(marked_wrong=has_run("status = 'wrong'"))
        if has_run("answer is not null"):
            sides = _sides_of_words("given")
            if has_run(f"answer not in {tuple(word for word, *_ in _WORDS)}"):
                sides += f" union all {_sides_of_numbers('given')}"
            votes = unless_empty(_doubted_answers(dataset, sides, voter))
            verdicts = verdicts._replace(votes=votes)
        optima = optima_of(dataset)
        if optima and has_run(optima.claims):
            refuted = unless_empty(optima.refuted(dataset, verdicts.applied(runs), voter))
            verdicts = verdicts._replace(optima=optima, refuted=refuted)
        return verdicts

    return store.remembered(("verdicts", dataset.id), judge)


def overruled(store: Store, dataset: Dataset) -> str:
    """Counts the runs that are stored as solved but judged otherwise, in words.

    Empty if there are none.
    """
    verdicts = verdicts_of(store, dataset)
    if not verdicts.any_overruled:
        return ""
    ((wrong, disputed),) = store.workspace.rows(
        f"""select count(*) filter (status = 'wrong'), count(*) filter (status = 'unverified')
        from {verdicts.applied(dataset.table("run"))} where stored_status = 'solved'"""
    )
    counts = {"wrong answer": wrong, "disputed answer": disputed}
    return " and ".join(counted(count, noun) for noun, count in counts.items() if count)


def _doubted_answers(dataset: Dataset, sides: str, voter: str) -> str:
    """Return a query for the answers that are wrong or disputed.

    Only solved runs vote, and a voter has one vote for a side however often it takes it.

    `sides` is a query that gives each answer in the table `given` its topic and side.
    """
    runs = dataset.table("run")
    known = f"{number_attribute(dataset, ('answer', *EXPECTED))}::text"
    attribute = dataset.fields_of("instance").get("answer")
    if attribute and attribute.field.type == "text":
        known = f"lower({attribute.column})"
    return f"""
        with given as materialized (
            select distinct instance, answer, false as is_known from {runs}
            union all select id, {known}, true from {dataset.table("instance")}
        ), contested as materialized (
            from ({sides})
            window topics as (partition by instance, topic)
            qualify min(side) over topics != max(side) over topics
        ), sides as materialized (
            select instance, topic, side, bool_or(is_known) as is_known,
                count(distinct voter) as votes
            from contested left join (
                select instance, answer, {voter} as voter from {runs} where status = 'solved'
            ) using (instance, answer)
            group by all
        ), judged as (
            select instance, topic, side,
                case when is_known then null
                    when bool_or(is_known) over others then true
                    when max(votes) over others >= greatest(votes + 1, {LEAST_MAJORITY}) then true
                    when max(votes) over others = votes and votes > 0 then false end as wrong
            from sides window others as (partition by instance, topic
                rows between unbounded preceding and unbounded following exclude current row)
        )
        select instance, answer, topic, wrong
        from contested join judged using (instance, topic, side)
        where wrong is not null and not is_known"""


def _sides_of_words(given: str) -> str:
    words = ", ".join(f"('{word}', '{topic}', {side})" for word, topic, side in _WORDS)
    return f"""select instance, answer, is_known, topic, side
        from {given} join (values {words}) words(answer, topic, side) using (answer)"""


def _sides_of_numbers(given: str) -> str:
    """Return a query that gives numbers which agree the same side.

    In order of size, a new side begins wherever a number differs from the one before.

    Sizes are logarithms, read from the digits, since model counts exceed the range of a double.
    """
    parts = f"regexp_extract(lower(answer), '{_NUMBER}', ['sign', 'whole', 'fraction', 'power'])"
    sized = f"""
        select instance, answer, is_known,
            ltrim(part.whole || part.fraction, '0') as digits,
            length(digits) - length(part.fraction) + coalesce(try_cast(part.power as int), 0)
                as power,
            if(isinf(number) and digits = '', 2, (digits != '')::int)
                * if(starts_with(answer, '-'), -1, 1) as sign,
            ln(('0.' || coalesce(nullif(left(digits, 17), ''), '1'))::double)
                + if(digits = '', 0, power) * ln(10) as size,
            regexp_full_match(answer, '{_EXACT}') as is_exact
        from (select *, {parts} as part, try_cast(answer as double) as number from {given})
        where not isnan(number) or part.whole != ''"""
    stepped = f"""
        select *, row_number() over rising as place,
            sign != lag(sign) over rising
                or size - lag(size) over rising
                    > if(is_exact and lag(is_exact) over rising, 0, {_TOLERANCE}) as differs
        from ({sized}) window rising as (partition by instance order by sign, size, answer)"""
    return f"""select instance, answer, is_known, 'number' as topic,
            count(*) filter (differs) over (partition by instance order by place) as side
        from ({stepped})"""
