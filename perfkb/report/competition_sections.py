"""The sections of a report on algorithms that compete on instances."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from perfkb.answers.answer import Answer
from perfkb.answers.captions import caption
from perfkb.answers.cells import cell_text
from perfkb.errors import PerfkbError, counted, some
from perfkb.language.top import TIED, first_rows
from perfkb.names import spell_value
from perfkb.questions.clauses import AlgorithmSet, Named
from perfkb.questions.scope import Scope
from perfkb.report import style
from perfkb.report.charts import CURVES
from perfkb.report.drawn_runs import outcomes_of
from perfkb.report.inquiry import Inquiry
from perfkb.report.page import Part, Section
from perfkb.report.scatter import scatter

_LARGEST_PORTFOLIO = 5
_MOST_POINTS, _MOST_VALUES, _MOST_PICKED, _MOST_FAMILIES = 50_000, 1_000_000, 200, 500


def sections(inquiry: Inquiry, scope: Scope) -> Iterator[Section]:
    ranked = inquiry.part("rank", charts=CURVES)
    if not (ranking := ranked.table):
        hint = "Give `perfkb report` the clause that settles it, after the dataset's name."
        yield Section(
            "Ranking",
            ["The algorithms are not ranked.", ranked.remark],
            [Part(ranked.query, caption=hint)],
        )
        return
    if ranked.charts and ranking.basis.instances > 1:
        yield Section("Cactus plot", parts=[replace(ranked, table=None)])
    yield _ranking(inquiry, ranking)
    if lone := [noun for noun in ("algorithm", "instance") if ranking.basis.count_of(noun) == 1]:
        remark = f"With one {lone[0]} there are no families, portfolios, contributions or pairs to compare."
        yield Section("Comparisons", remark=remark)
        return
    if (
        "family" in scope.columns("instance")
        and 1 < len(scope.values_of(Named("family"))) <= _MOST_FAMILIES
    ):
        yield _families(inquiry)
    yield _portfolios(inquiry, ranking)
    yield _contributions(inquiry)
    yield _pairs(inquiry, scope, [row["algorithm"] for row in ranking.rows])


def _ranking(inquiry: Inquiry, ranking: Answer) -> Section:
    rows, basis = ranking.rows, ranking.basis
    first, tied = rows[0], [row["algorithm"] for row in rows if row["rank"] == 1]
    place = "tie for first" if len(tied) > 1 else "ranks first"
    place = "is the only algorithm" if len(rows) == 1 else f"{place} of {len(rows):,}"
    unsolved = any(row["solved"] < basis.instances for row in rows)
    findings = [
        f"{some(tied)} {place}, with a {basis.criterion} score of {cell_text(first['score'])}"
        + f" and {round(first['solved'], 2):,} of {basis.instances:,} instances solved"
        * (unsolved and len(tied) == 1 < basis.instances)
        + "."
    ]
    if liars := [row["algorithm"] for row in rows if row.get("wrong")]:
        findings.append(f"{some(liars)} gave {counted(basis.wrong, 'wrong answer')}.")
    parts = [inquiry.part("rank", charts=["bars"] * (basis.instances == 1 < len(rows)))]
    if len(rows) == 1:
        return Section("Ranking", findings, parts)
    stability = inquiry.part("stability", charts=["ranks"])
    if not stability.table or stability.table.rows[0]["first"] is None:
        return Section(
            "Ranking",
            findings,
            parts,
            "Nothing can be resampled, so it is not known how certain this is.",
        )
    lead = inquiry.part(
        f"compare({spell_value(first['algorithm'])}, {spell_value(rows[1]['algorithm'])})"
    )
    if len(tied) == 1:
        findings.append(f"It comes first in {stability.table.rows[0]['first']:.1%} of resamples.")
        if lead.table and (low := lead.table.rows[0]["low"]) is not None:
            verdict = "is above 0" if low > 0 else "includes 0, so the lead may be chance"
            if lead.table.rows[0]["high"] < 0:
                verdict = (
                    "is below 0: it leads by the median of its repetitions, but not by their mean"
                )
            findings.append(f"The 95% interval of its lead over {rows[1]['algorithm']} {verdict}.")
    return Section("Ranking", findings, [*parts, stability, lead])


def _families(inquiry: Inquiry) -> Section:
    part = inquiry.part("rank", "by family", ["heatmap"])
    if not part.table:
        return Section("Families", parts=[part])
    firsts = [
        [row for row in group.rows if row["rank"] == 1] for group in part.table.groups.values()
    ]
    wins = Counter(rows[0]["algorithm"] for rows in firsts if len(rows) == 1)
    findings = [f"In each of the {len(firsts):,} families several algorithms tie for first."]
    if wins:
        most = max(wins.values())
        leaders = sorted(name for name in wins if wins[name] == most)
        findings = [
            f"{counted(len(wins), 'algorithm')} {'wins' if len(wins) == 1 else 'win'} at least one of the "
            f"{len(firsts):,} families outright. The most wins, {most:,}, go to {some(leaders)}."
        ]
    winners = Part(f"{part.query} top 1", _winners(part.table), caption=part.caption)
    return Section("Families", findings, [replace(part, table=None, caption=""), winners])


def _winners(families: Answer) -> Answer:
    """What `top 1` would give, without asking for every family again."""
    rows = []
    for (family,), group in families.groups.items():
        first = first_rows(group, 1)
        rows.append({"family": family, TIED: [], **first.omitted, **first.rows[0]})
    columns = [*families.columns, TIED]
    return Answer.of(
        columns, ([row[name] for name in columns] for row in rows), families.basis
    ).without({TIED: []})


def _portfolios(inquiry: Inquiry, ranking: Answer) -> Section:
    potential, findings = inquiry.part("potential"), []
    best = inquiry.part(
        f"portfolio({min(_LARGEST_PORTFOLIO, len(ranking.rows))}, all = true, budget = 2)",
        charts=["sizes"],
    )
    if potential.table and best.table:
        whole, pair = potential.table.rows[0], best.table.rows[1]
        findings = ["No choice per instance would beat the single best algorithm."]
        if whole["gap"]:
            more = f" and solve {round(whole['vbs_solved'], 2):,}" * (
                whole["vbs_solved"] > whole["sbs_solved"]
            )
            closed = abs(pair["score"] - whole["sbs"]) / whole["gap"]
            findings = [
                f"Picking the best algorithm for each instance would score {cell_text(whole['vbs'])}{more}. "
                f"The best pair{'' if pair['proven'] else ' found'}, "
                f"{' with '.join(pair['algorithms'])}, closes {closed:.0%} of that gap."
            ]
    return Section("Portfolios", findings, [potential, best])


def _contributions(inquiry: Inquiry) -> Section:
    part, findings = inquiry.part("contribution", charts=["bars"]), []
    if part.table and (most := max(part.table.rows, key=lambda row: row["marginal"]))["marginal"]:
        findings = [
            f"No algorithm would be missed more from the virtual best than {most['algorithm']}"
            + f", which solves {counted(round(most['unique'], 2), 'instance')} that no other does"
            * bool(most["unique"])
            + "."
        ]
    return Section("Contributions", findings, [part])


def _pairs(inquiry: Inquiry, scope: Scope, ranked: list[str]) -> Section:
    title = "Any two algorithms"
    try:
        outcomes = outcomes_of(scope)
    except PerfkbError as error:
        return Section(title, remark=f"There is no scatter plot: {error.message}.")
    if len(outcomes.instances) > _MOST_POINTS:
        return Section(
            title, remark=f"There is no scatter plot of more than {_MOST_POINTS:,} instances."
        )
    offered = ranked[: min(_MOST_PICKED, _MOST_VALUES // len(outcomes.instances))]
    algorithms = [
        {
            "name": cell_text(name),
            "spelled": spell_value(name),
            "axis": f"{label}: {outcomes.measure}",
            "values": style.rounded(outcomes.best_of([name])),
        }
        for name, label in zip(offered, style.labels(offered), strict=True)
    ]
    chart = scatter(outcomes, *(AlgorithmSet((Named(name),), name) for name in offered[:2]))
    query = f"compare({algorithms[0]['spelled']}, {algorithms[1]['spelled']}) {inquiry.ending}"
    picker = {"algorithms": algorithms, "clauses": inquiry.ending}
    remark = f"Only the best {len(offered)} of {len(ranked):,} can be picked." * (
        len(offered) < len(ranked)
    )
    return Section(
        title, parts=[Part(query, None, [chart], caption(outcomes.basis), remark, picker)]
    )
