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
from perfkb.report.drawn_runs import outcomes_of
from perfkb.report.inquiry import Inquiry
from perfkb.report.kinds import CURVES
from perfkb.report.scatter import scatter
from perfkb.report.sections import Part, Section

_LARGEST_PORTFOLIO = 5
_MOST_FAMILIES = 500
_MOST_POINTS = 50_000
"""Of the scatter plot of any two algorithms."""
_MOST_OFFERED = 200
_MOST_VALUES = 1_000_000
"""The page holds the runs of all algorithms that can be picked for it, up to these limits."""


def sections(inquiry: Inquiry, scope: Scope) -> Iterator[Section]:
    ranked = inquiry.part("rank", charts=CURVES)
    ranking = ranked.table
    if not ranking:
        hint = "Give `perfkb report` the clause that settles it, after the dataset's name."
        findings = ["The algorithms are not ranked.", ranked.remark]
        yield Section("Ranking", findings, [Part(ranked.query, caption=hint)])
        return
    if ranked.charts and ranking.basis.instances > 1:
        yield Section("Cactus plot", parts=[replace(ranked, table=None)])
    yield _ranking(inquiry, ranking)
    for noun in ("algorithm", "instance"):
        if ranking.basis.count_of(noun) == 1:
            lacking = "families, portfolios, contributions or pairs to compare"
            yield Section("Comparisons", remark=f"With one {noun} there are no {lacking}.")
            return
    has_families = "family" in scope.columns("instance")
    if has_families and 1 < len(scope.values_of(Named("family"))) <= _MOST_FAMILIES:
        yield _families(inquiry)
    yield _portfolios(inquiry, ranking)
    yield _contributions(inquiry)
    yield _pairs(inquiry, scope, [row["algorithm"] for row in ranking.rows])


def _ranking(inquiry: Inquiry, ranking: Answer) -> Section:
    rows, basis = ranking.rows, ranking.basis
    winners = [row["algorithm"] for row in rows if row["rank"] == 1]
    findings = [_first_place(ranking, winners)]
    unsound = [row["algorithm"] for row in rows if row.get("wrong")]
    if unsound:
        findings.append(f"{some(unsound)} gave {counted(basis.wrong, 'wrong answer')}.")
    if len(rows) == 1:
        return Section("Ranking", findings, [inquiry.part("rank")])
    table = inquiry.part("rank", charts=["bars"] if basis.instances == 1 else [])
    stability = inquiry.part("stability", charts=["ranks"])
    if not stability.table or stability.table.rows[0]["first"] is None:
        remark = "Nothing can be resampled, so it is not known how certain this is."
        return Section("Ranking", findings, [table], remark)
    first, second = rows[0]["algorithm"], rows[1]["algorithm"]
    lead = inquiry.part(f"compare({spell_value(first)}, {spell_value(second)})")
    if len(winners) == 1:
        findings.append(f"It comes first in {stability.table.rows[0]['first']:.1%} of resamples.")
        if lead.table and lead.table.rows[0]["low"] is not None:
            verdict = _verdict(lead.table.rows[0]["low"], lead.table.rows[0]["high"])
            findings.append(f"The 95% interval of its lead over {second} {verdict}.")
    return Section("Ranking", findings, [table, stability, lead])


def _first_place(ranking: Answer, winners: list[str]) -> str:
    rows, basis = ranking.rows, ranking.basis
    if len(rows) == 1:
        place = "is the only algorithm"
    elif len(winners) > 1:
        place = f"tie for first of {len(rows):,}"
    else:
        place = f"ranks first of {len(rows):,}"
    result = f"a {basis.criterion} score of {cell_text(rows[0]['score'])}"
    any_unsolved = any(row["solved"] < basis.instances for row in rows)
    if any_unsolved and len(winners) == 1 and basis.instances > 1:
        result += f" and {round(rows[0]['solved'], 2):,} of {basis.instances:,} instances solved"
    return f"{some(winners)} {place}, with {result}."


def _verdict(low: float, high: float) -> str:
    if high < 0:
        return "is below 0: it leads by the median of its repetitions, but not by their mean"
    return "is above 0" if low > 0 else "includes 0, so the lead may be chance"


def _families(inquiry: Inquiry) -> Section:
    part = inquiry.part("rank", "by family", ["heatmap"])
    if not part.table:
        return Section("Families", parts=[part])
    winners = Part(f"{part.query} top 1", _winners(part.table), caption=part.caption)
    heatmap = replace(part, table=None, caption="")
    return Section("Families", [_outright_wins(part.table)], [heatmap, winners])


def _outright_wins(families: Answer) -> str:
    wins = Counter[str]()
    for group in families.groups.values():
        first = [row["algorithm"] for row in group.rows if row["rank"] == 1]
        if len(first) == 1:
            wins.update(first)
    count = len(families.groups)
    if not wins:
        return f"In each of the {count:,} families several algorithms tie for first."
    most = max(wins.values())
    leaders = sorted(name for name in wins if wins[name] == most)
    verb = "wins" if len(wins) == 1 else "win"
    return (
        f"{counted(len(wins), 'algorithm')} {verb} at least one of the {count:,} families "
        f"outright. The most wins, {most:,}, go to {some(leaders)}."
    )


def _winners(families: Answer) -> Answer:
    """What `top 1` would give, without asking for every family again."""
    columns = [*families.columns, TIED]
    rows = []
    for (family,), group in families.groups.items():
        first = first_rows(group, 1)
        row = {"family": family, TIED: [], **first.omitted, **first.rows[0]}
        rows.append([row[name] for name in columns])
    winners = Answer.of(columns, rows, families.basis)
    if any(row[TIED] for row in winners.rows):
        return winners
    return winners.only([column for column in columns if column != TIED])


def _portfolios(inquiry: Inquiry, ranking: Answer) -> Section:
    potential = inquiry.part("potential")
    size = min(_LARGEST_PORTFOLIO, len(ranking.rows))
    best = inquiry.part(f"portfolio({size}, all = true, budget = 2)", charts=["sizes"])
    findings = []
    if potential.table and best.table:
        findings.append(_gap(potential.table, best.table))
    return Section("Portfolios", findings, [potential, best])


def _gap(potential: Answer, portfolios: Answer) -> str:
    whole, pair = potential.rows[0], portfolios.rows[1]
    if not whole["gap"]:
        return "No choice per instance would beat the single best algorithm."
    result = f"score {cell_text(whole['vbs'])}"
    if whole["vbs_solved"] > whole["sbs_solved"]:
        result += f" and solve {round(whole['vbs_solved'], 2):,}"
    subject = "The best pair" if pair["proven"] else "The best pair found"
    closed = abs(pair["score"] - whole["sbs"]) / whole["gap"]
    return (
        f"Picking the best algorithm for each instance would {result}. "
        f"{subject}, {' with '.join(pair['algorithms'])}, closes {closed:.0%} of that gap."
    )


def _contributions(inquiry: Inquiry) -> Section:
    part = inquiry.part("contribution", charts=["bars"])
    most = max(part.table.rows, key=lambda row: row["marginal"]) if part.table else None
    if not (most and most["marginal"]):
        return Section("Contributions", parts=[part])
    finding = f"No algorithm would be missed more from the virtual best than {most['algorithm']}"
    if most["unique"]:
        unique = counted(round(most["unique"], 2), "instance")
        finding += f", which solves {unique} that no other does"
    return Section("Contributions", [f"{finding}."], [part])


def _pairs(inquiry: Inquiry, scope: Scope, ranked: list[str]) -> Section:
    title = "Any two algorithms"
    try:
        outcomes = outcomes_of(scope)
    except PerfkbError as error:
        return Section(title, remark=f"There is no scatter plot: {error.message}.")
    if len(outcomes.instances) > _MOST_POINTS:
        remark = f"There is no scatter plot of more than {_MOST_POINTS:,} instances."
        return Section(title, remark=remark)
    offered = ranked[: min(_MOST_OFFERED, _MOST_VALUES // len(outcomes.instances))]
    algorithms = [
        {
            "name": cell_text(name),
            "spelled": spell_value(name),
            "axis": f"{label}: {outcomes.measure}",
            "values": style.rounded(outcomes.best_of([name])),
        }
        for name, label in zip(offered, style.labels(offered), strict=True)
    ]
    a, b = (AlgorithmSet((Named(name),), name) for name in offered[:2])
    part = Part(
        f"compare({spell_value(a.label)}, {spell_value(b.label)}) {inquiry.ending}",
        charts=[scatter(outcomes, a, b)],
        caption=caption(outcomes.basis),
        picker={"algorithms": algorithms, "clauses": inquiry.ending},
    )
    if len(offered) < len(ranked):
        part.remark = f"Only the best {len(offered)} of {len(ranked):,} can be picked."
    return Section(title, parts=[part])
