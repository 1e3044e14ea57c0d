"""Repetitions as one performance for each algorithm and instance, in SQL.

The runs of each class become one *part*. Most pairs have a single part, which is then their
performance. Any other pair is a *blend*: its quantification is that of its parts, weighted by their
share of its runs.
"""

from collections.abc import Callable

from perfkb.criteria.compiled import Columns, CompiledCriterion, by_class
from perfkb.expressions.sql import literal

_PAIR = "group_id, algorithm, instance"


def averages_quantifications(criterion: CompiledCriterion) -> bool:
    """Whether a part's quantification is not that of its value, as for a mean under `logpar`."""
    curved = any(
        quantification and not quantification.line for quantification in criterion.quantifications
    )
    return curved and criterion.criterion.repetitions == "mean"


def parts(criterion: CompiledCriterion, judged: str, mean: Callable[[str], str]) -> str:
    """Rows of group_id, algorithm, instance, class, value, unmeasured and runs.

    A value is null if any run lacks it. `mean` gives the aggregate for the mean of a number.
    """
    rule = criterion.criterion.repetitions
    if rule in ("best", "worst"):
        best = rule == "best"
        order = f"class, {criterion.merit} desc" if best else f"class desc, {criterion.merit}"
        return (
            f"from {judged} qualify row_number() over (partition by {_PAIR} order by {order}) = 1"
        )
    if rule == "median":
        # Sorting can spill to disk, where DuckDB's median holds all values in memory.
        return f"""
            select {_PAIR}, class,
                if(bool_and(valued), (min(value) + max(value)) / 2, null) as value,
                bool_or(unmeasured) as unmeasured, max(n) as runs
            from (
                select {_PAIR}, class, value, row_number() over part as place,
                    count(*) over whole as n, count(value) over whole = n as valued, unmeasured
                from {judged}
                window part as (partition by {_PAIR}, class order by value, unmeasured),
                    whole as (part rows between unbounded preceding and unbounded following)
            )
            where place in ((n + 1) // 2, n // 2 + 1) group by {_PAIR}, class"""

    def of_all(number: str) -> str:
        return f"if(count({number}) = count(*), {mean(number)}, null)"

    mean_q = f", {of_all(criterion.q)} as mean_q" if averages_quantifications(criterion) else ""
    return f"""
        select {_PAIR}, class, {of_all("value")} as value, bool_or(unmeasured) as unmeasured,
            count(*) as runs {mean_q}
        from {judged} group by {_PAIR}, class"""


def blends(criterion: CompiledCriterion, parts: str) -> str:
    """A row for each blend. Its `worst` class stands for it wherever a run is solved or not."""
    plain = criterion.columns
    averaged = averages_quantifications(criterion)
    pairs = f"select {_PAIR}, sum(runs) as total from {parts} group by all having count(*) > 1"
    if averaged:
        pairs += " or total > 1"
    q, score = ("mean_q", criterion.score_of("mean_q")) if averaged else (plain.q, plain.score)
    numbers = range(1, len(criterion.classes) + 1)
    each_class = ", ".join(
        f"max({column}) filter (class = {n}) as {column}_{n}"
        for n in numbers
        for column in ("runs", "value")
    )

    def weighted(number: str) -> str:
        """Class by class, since the order of a plain sum changes from run to run."""
        terms = (f"coalesce(max(runs / total * {number}) filter (class = {n}), 0)" for n in numbers)
        return f"if(count({number}) = count(*), {' + '.join(terms)}, null)"

    # Where both ways agree, the sum of the scores keeps digits that a large penalty takes from q.
    blend_score = weighted(score) if criterion.score_line else criterion.score_of(weighted(q))
    return f"""
        select {_PAIR}, max(class) as worst, count(*) > 1 as mixed,
            {weighted(q)} as blend_q, {blend_score} as blend_score,
            sum(runs * {plain.solved}::int) / sum(runs) as blend_solved,
            bool_and({plain.solved}) as all_solved,
            sum(runs * {_tier(criterion)}) / sum(runs) as blend_tier,
            {weighted(criterion.merit)} as blend_merit,
            max(total) as all_runs, {each_class}
        from {parts} join ({pairs}) using ({_PAIR}) group by {_PAIR}"""


def one_per_pair(parts: str, blends: str) -> str:
    """A subquery with the worst part of each pair."""
    return f"""(from {parts} p anti join {blends} b
        on p.group_id = b.group_id and p.algorithm = b.algorithm and p.instance = b.instance
        and p.class != b.worst)"""


def with_blends(table: str, blends: str) -> str:
    """A subquery of the performances, from which `blended_columns` can be read."""
    return f"(from {table} left join {blends} using ({_PAIR}))"


def blended_columns(criterion: CompiledCriterion) -> Columns:
    """Performances compare by quantification, or else by how often they fell in a worse class."""
    plain = criterion.columns
    q = f"if(worst is null, {plain.q}, blend_q)"
    tier = f"coalesce(blend_tier, {_tier(criterion)})"
    merit = f"coalesce({q}, blend_merit, {criterion.merit})"
    outcomes = f"{_outcomes(criterion)}::union(number double, word text)"
    return Columns(
        q=q,
        score=f"if(worst is null, {plain.score}, blend_score)",
        solved=f"coalesce(all_solved, {plain.solved})",
        solved_share=f"coalesce(blend_solved, {plain.solved_share})",
        standing=f"struct_pack(class := -{tier}, merit := {merit})",
        performance=f"if(mixed, {outcomes}, {plain.performance})",
    )


def _outcomes(criterion: CompiledCriterion) -> str:
    """A blend in words, such as `1.5 (3 of 4), TIMEOUT (1 of 4)`."""
    outcomes = (
        f"coalesce(format('{{:g}}', value_{n}), {literal(kind.name)})"
        f" || format(' ({{}} of {{}})', runs_{n}, all_runs)"
        for n, kind in enumerate(criterion.classes, 1)
    )
    return f"concat_ws(', ', {', '.join(outcomes)})"


def _tier(criterion: CompiledCriterion) -> str:
    """Numbers the classes, best first. Neighbours with quantifications share a number."""
    tiers = [0]
    quantified_before = False
    for quantification in criterion.quantifications:
        joins = quantified_before and quantification is not None
        tiers.append(tiers[-1] if joins else tiers[-1] + 1)
        quantified_before = quantification is not None
    return by_class(literal(float(tier)) for tier in tiers[1:])
