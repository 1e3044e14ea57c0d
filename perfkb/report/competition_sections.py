"""The sections of a report on algorithms that compete on instances."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace

from perfkb.answers.answer import Answer
from perfkb.answers.cells import cell_text
from perfkb.answers.presentation import CURVES
from perfkb.errors import PerfkbError, counted, some
from perfkb.names import spell_value
from perfkb.questions.selection import Selection
from perfkb.report import family_section, pair_section, seed_sections
from perfkb.report.curves import curves
from perfkb.report.drawn_runs import Outcomes
from perfkb.report.inquiry import Inquiry
from perfkb.report.sections import MOST_ROWS, Contents, Part, Section
from perfkb.report.wording import better_way, scored

_LARGEST_PORTFOLIO = 5


def contents(inquiry: Inquiry, selection: Selection, are_rivals: bool = True) -> Contents:
    """Only of rivals would anyone make a portfolio."""
    ranked = inquiry.part("rank")
    ranking = ranked.table
    if ranking is None:
        hint = "Give `perfkb report` the clause that settles it, after the dataset's name."
        findings = [f"The {inquiry.nouns.algorithm}s are not ranked.", ranked.remark]
        refusal = Section("Ranking", findings, [Part(ranked.query, caption=hint)])
        return Contents([refusal, *seed_sections.sections(inquiry, selection, None)])
    names = [row["algorithm"] for row in ranking.rows]
    outcomes = pair_section.outcomes_or_refusal(selection)

    sections = []
    if isinstance(outcomes, Outcomes) and ranking.basis.instances > 1:
        sections.append(_curves(ranked, outcomes, names))
    places = _ranking(inquiry, selection, ranking)
    sections += [places, *seed_sections.sections(inquiry, selection, ranking)]
    lone = [noun for noun in ("algorithm", "instance") if ranking.basis.count_of(noun) == 1]
    if lone:
        noun = getattr(inquiry.nouns, lone[0])
        lacking = "families, portfolios, contributions or pairs to compare"
        sections.append(Section("Comparisons", remark=f"With one {noun} there are no {lacking}."))
    else:
        for families in family_section.sections(inquiry, selection, names):
            sections.append(families)
            for name, sentences in families.standings.items():
                places.standings[name] += sentences
        if are_rivals:
            sections += [_portfolios(inquiry, ranking), _contributions(inquiry)]
        sections.append(pair_section.section(inquiry, outcomes, names))
    offered = names[:MOST_ROWS] if len(names) > 1 else []
    return Contents(sections, algorithms=offered, noun=inquiry.nouns.algorithm)


def _curves(ranked: Part, outcomes: Outcomes, names: list[str]) -> Section:
    offered = pair_section.offered_of(names, outcomes)
    charts = []
    for kind in CURVES:
        with suppress(PerfkbError):
            charts.append(curves(kind, outcomes, names, offered=offered))
    return Section("Cactus plot", parts=[replace(ranked, table=None, charts=charts)])


def _ranking(inquiry: Inquiry, selection: Selection, ranking: Answer) -> Section:
    rows, basis = ranking.rows, ranking.basis
    winners = [row["algorithm"] for row in rows if row["rank"] == 1]
    findings = [_first_place(inquiry, selection, ranking, winners)]
    unsound = [row["algorithm"] for row in rows if row.get("wrong")]
    if unsound:
        findings.append(f"{some(unsound)} gave {counted(basis.wrong, 'wrong answer')}.")
    if len(rows) == 1:
        return Section("Ranking", findings, [inquiry.part("rank")])
    table = inquiry.part("rank", charts=["bars"] if basis.instances == 1 else [])
    section = Section("Ranking", findings, [replace(table, role="ranking")])
    section.standings = _standings(selection, ranking)
    stability = inquiry.part("stability", charts=["ranks"])
    if stability.table is None or stability.table.rows[0]["first"] is None:
        section.remark = "Nothing can be resampled, so it is not known how certain this is."
        return section
    first, second = rows[0]["algorithm"], rows[1]["algorithm"]
    lead = inquiry.part(f"compare({spell_value(first)}, {spell_value(second)})")
    if len(winners) == 1:
        share = stability.table.rows[0]["first"]
        findings.append(f"{first} comes first in {share:.1%} of resamples.")
        if lead.table is not None and lead.table.rows[0]["low"] is not None:
            verdict = _verdict(lead.table.rows[0]["low"], lead.table.rows[0]["high"])
            findings.append(f"The 95% interval of its lead over {second} {verdict}.")
    section.parts += [stability, lead]
    return section


def _first_place(
    inquiry: Inquiry, selection: Selection, ranking: Answer, winners: list[str]
) -> str:
    rows = ranking.rows
    if not any(row["solved"] for row in rows):
        return f"No {inquiry.nouns.algorithm} solves anything."
    if len(rows) == 1:
        place = f"is the only {inquiry.nouns.algorithm}"
    elif len(winners) > 1:
        place = f"tie for first of {len(rows):,}"
    else:
        place = f"ranks first of {len(rows):,}"
    result = (
        f"{scored(selection, rows[0]['score'])} ({better_way(selection.criterion.score_rises)})"
    )
    if len(winners) == 1 and _counts_tell(ranking):
        result += _solved(rows[0]["solved"], ranking)
    return f"{some(winners)} {place}, with {result}."


def _counts_tell(ranking: Answer) -> bool:
    instances = ranking.basis.instances
    return instances > 1 and any(row["solved"] < instances for row in ranking.rows)


def _solved(count: float, ranking: Answer) -> str:
    return f" and {round(count, 2):,} of {ranking.basis.instances:,} instances solved"


def _standings(selection: Selection, ranking: Answer) -> dict[str, list[str]]:
    sharing = Counter(row["rank"] for row in ranking.rows)
    shows_counts = _counts_tell(ranking)
    standings = {}
    for row in ranking.rows[:MOST_ROWS]:
        rank = "Shares rank" if sharing[row["rank"]] > 1 else "Rank"
        result = scored(selection, row["score"])
        if shows_counts:
            result += _solved(row["solved"], ranking)
        sentence = f"{rank} {row['rank']:,} of {len(ranking.rows):,}, with {result}."
        if row.get("wrong"):
            sentence += f" It gave {counted(row['wrong'], 'wrong answer')}."
        standings[row["algorithm"]] = [sentence]
    return standings


def _verdict(low: float, high: float) -> str:
    if high < 0:
        return "is below 0: it leads by the median of its repetitions, but not by their mean"
    return "is above 0" if low > 0 else "includes 0, so the lead may be chance"


def _portfolios(inquiry: Inquiry, ranking: Answer) -> Section:
    potential = inquiry.part("potential")
    size = min(_LARGEST_PORTFOLIO, len(ranking.rows))
    best = inquiry.part(f"portfolio({size}, all = true, budget = 2)", charts=["sizes"])
    findings = []
    if potential.table is not None and best.table is not None:
        findings.append(_gap(inquiry, potential.table, best.table))
    return Section("Portfolios", findings, [potential, best])


def _gap(inquiry: Inquiry, potential: Answer, portfolios: Answer) -> str:
    algorithm, instance = inquiry.nouns
    whole, pair = potential.rows[0], portfolios.rows[1]
    if not whole["gap"]:
        return f"No choice per {instance} would beat the single best {algorithm}."
    result = f"score {cell_text(whole['vbs'])}"
    if whole["vbs_solved"] > whole["sbs_solved"]:
        result += f" and solve {round(whole['vbs_solved'], 2):,}"
    subject = "The best pair" if pair["proven"] else "The best pair found"
    closed = abs(pair["score"] - whole["sbs"]) / whole["gap"]
    return (
        f"Picking the best {algorithm} for each {instance} would {result}. "
        f"{subject}, {' with '.join(pair['algorithms'])}, closes {closed:.0%} of that gap."
    )


def _contributions(inquiry: Inquiry) -> Section:
    algorithm, instance = inquiry.nouns
    part = inquiry.part("contribution", charts=["bars"])
    most = max(part.table.rows, key=lambda row: row["marginal"]) if part.table is not None else None
    if not (most and most["marginal"]):
        return Section("Contributions", parts=[part])
    finding = f"No {algorithm} would be missed more from the virtual best than {most['algorithm']}"
    if most["unique"]:
        unique = counted(round(most["unique"], 2), instance)
        finding += f", which solves {unique} that no other does"
    return Section("Contributions", [f"{finding}."], [part])
