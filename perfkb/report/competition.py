"""The sections of a report on algorithms that compete on instances."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from perfkb.answers.answer import Answer, Row
from perfkb.answers.captions import caption
from perfkb.answers.cells import cell_text, printable, solved_text
from perfkb.answers.presentation import CURVES
from perfkb.errors import PerfkbError, counted
from perfkb.names import abbreviated, spell_value
from perfkb.questions.algorithms.commit_order import commits_of
from perfkb.questions.algorithms.outcomes import outcomes_of
from perfkb.report import families, scatter, style
from perfkb.report.curves import offered_of
from perfkb.report.further_sections import mean_ranks, winners_of
from perfkb.report.inquiry import Inquiry
from perfkb.report.page import Part, Section
from perfkb.report.wording import MAX_ROWS, listed, only_first, with_unit

_LARGEST_PORTFOLIO = 5
_MAX_POINTS = 50_000
_OVERSTATED = "Resamples only repeat the results at hand, so a few make a rank look too certain."


def sections(inquiry: Inquiry, are_rivals: bool = True) -> Iterator[Section]:
    """Only of rivals would anyone make a portfolio."""
    ranked = inquiry.part("rank")
    if not ranked.table:
        hint = "Give `perfkb report` the clause that settles it, after the dataset's name."
        findings = [f"The {inquiry.algorithm}s are not ranked.", ranked.remark]
        yield Section("Ranking", findings, [Part(ranked.query, caption=hint)])
        yield from mean_ranks(inquiry)
        return
    names, instances = ranked.table["algorithm"], ranked.table.basis.instances
    if instances > 1 and (curves := inquiry.picture("rank", *CURVES)).charts:
        yield Section("Cactus plot", parts=[curves])
    is_lone = min(len(names), instances) == 1
    by_family = [] if is_lone else list(families.sections(inquiry, names))
    yield _ranking(inquiry, ranked.table, by_family[0].standings if by_family else {})
    yield from mean_ranks(inquiry)
    if is_lone:
        noun = inquiry.algorithm if len(names) == 1 else inquiry.instance
        lacking = "families, portfolios, contributions or pairs to compare"
        yield Section("Comparisons", remark=f"With one {noun} there are no {lacking}.")
        return
    yield from by_family
    if are_rivals:
        yield _portfolios(inquiry, min(_LARGEST_PORTFOLIO, len(names)))
        yield _contributions(inquiry)
    yield any_two(inquiry, names)


def _ranking(inquiry: Inquiry, ranking: Answer, strengths: Mapping[str, list[str]]) -> Section:
    criterion, instances = inquiry.selection.criterion, ranking.basis.instances
    stated, sharing = criterion.criterion, Counter(ranking["rank"])
    is_mean = stated.name.startswith(("minimize(", "maximize("))
    is_mean = is_mean and not any(criterion.quantifications[1:])
    kind, scope = f"mean {stated.measure}" if is_mean else f"{stated.name} score", ""
    if is_mean and ranking.basis.repetitions not in (None, "mean"):
        kind = f"{ranking.basis.repetitions} {stated.measure}"
        scope = f" on average over the {inquiry.instance}s" if instances > 1 else ""
    counts_tell = instances > 1 and min(ranking["solved"]) < instances

    def score(row: Row) -> str:
        return f"{'an' if kind[0] in 'aeiou' else 'a'} {kind} of {cell_text(row['score'])}{scope}"

    def solved(row: Row) -> str:
        count = f" and {solved_text(row['solved'])} of {instances:,} instances solved"
        return count if counts_tell else ""

    winners = winners_of(ranking)
    result = f"{score(ranking[0])} ({'higher' if criterion.score_rises else 'lower'} is better)"
    if not any(ranking["solved"]):
        findings = [f"No {inquiry.algorithm} solves anything."]
    elif len(winners) > 1:
        findings = [f"{listed(winners)} tie for first of {len(ranking):,}, with {result}."]
    else:
        place = f"ranks first of {len(ranking):,}"
        if len(ranking) == 1:
            place = f"is the only {inquiry.algorithm}"
        findings = [f"{winners[0]} {place}, with {result}{solved(ranking[0])}."]
    if unsound := [row["algorithm"] for row in ranking if row.get("wrong")]:
        findings.append(f"{listed(unsound)} gave {counted(ranking.basis.wrong, 'wrong answer')}.")
    if len(ranking) == 1:
        return Section("Ranking", findings, [inquiry.part("rank")])

    standings = {}
    for row in ranking.rows[:MAX_ROWS]:
        name, rank = row["algorithm"], "Shares rank" if sharing[row["rank"]] > 1 else "Rank"
        sentence = f"{rank} {row['rank']:,} of {len(ranking):,}, with {score(row)}{solved(row)}."
        if row.get("wrong"):
            sentence += f" It gave {counted(row['wrong'], 'wrong answer')}."
        standings[name] = [sentence, *strengths.get(name, [])]
    table = inquiry.part("rank", "bars") if instances == 1 else inquiry.part("rank")
    certainty = _certainty(inquiry, ranking)
    return certainty._replace(
        findings=[*findings, *certainty.findings],
        parts=[table._replace(role="ranking"), *certainty.parts],
        choices=list(standings),
        standings=standings,
    )


def _certainty(inquiry: Inquiry, ranking: Answer) -> Section:
    stability = inquiry.part("stability", "ranks")
    if not stability.table or stability.table[0]["first"] is None:
        remark = "Nothing can be resampled, so it is not known how certain this is."
        return Section("Ranking", remark=remark)
    first, second, *_ = ranking["algorithm"]
    lead = inquiry.part(f"compare({spell_value(first)}, {spell_value(second)})")
    findings = [f"{first} comes first in {stability.table[0]['first']:.1%} of resamples."]
    if lead.table and lead.table[0]["low"] is not None:
        interval = f"The 95% interval of its lead over {second}"
        if lead.table[0]["low"] > 0:
            findings.append(f"{interval} is above 0.")
        else:
            # The interval allows for results that were not seen, so it alone gives the verdict.
            findings = [f"{interval} is not wholly above 0, so the lead may be chance."]
            stability = stability._replace(caption=f"{stability.caption}\n{_OVERSTATED}")
    return Section("Ranking", findings if ranking[1]["rank"] > 1 else [], [stability, lead])


def _portfolios(inquiry: Inquiry, size: int) -> Section:
    potential = inquiry.part("potential")
    best = inquiry.part(f"portfolio({size}, all = true, budget = 2)", "sizes")
    findings = []
    if potential.table and best.table:
        findings = _gap(inquiry, potential.table[0], best.table[1])
    return Section("Portfolios", findings, [potential, best])


def _gap(inquiry: Inquiry, whole: Row, pair: Row) -> list[str]:
    if not whole["gap"]:
        return [f"No choice per {inquiry.instance} would beat the single best {inquiry.algorithm}."]
    result = f"score {cell_text(whole['vbs'])}"
    if whole["vbs_solved"] > whole["sbs_solved"]:
        result += f" and solve {solved_text(whole['vbs_solved'])}"
    subject = "The best pair" if pair["proven"] else "The best pair found"
    closed = abs(pair["score"] - whole["sbs"]) / whole["gap"]
    return [
        f"Picking the best {inquiry.algorithm} for each {inquiry.instance} would {result}.",
        f"{subject}, {' with '.join(pair['algorithms'])}, closes {closed:.0%} of that gap.",
    ]


def _contributions(inquiry: Inquiry) -> Section:
    part = inquiry.part("contribution", "bars")
    most = max(part.table, key=lambda row: row["marginal"], default=None)
    if not (most and most["marginal"]):
        return Section("Contributions", parts=[part])
    name = most["algorithm"]
    finding = f"No {inquiry.algorithm} would be missed more from the virtual best than {name}"
    if most["unique"]:
        unique = counted(round(most["unique"], 2), inquiry.instance)
        finding += f", which solves {unique} that no other does"
    return Section("Contributions", [f"{finding}."], [part])


def any_two(
    inquiry: Inquiry, names: Sequence[str], rival: Literal["first", "next"] = "first"
) -> Section:
    """An algorithm that the reader chooses alone is drawn against its `rival` among the `names`.

    The benchmarks of a history come and go, so two commits meet on those that both ran.
    """
    title = f"Any two {inquiry.algorithm}s"
    try:
        outcomes = outcomes_of(inquiry.selection, gaps=rival == "next")
    except PerfkbError as error:
        return Section(title, remark=f"There is no scatter plot: {error.message}.")
    if len(outcomes.instances) > _MAX_POINTS:
        remark = f"There is no scatter plot of more than {_MAX_POINTS:,} instances."
        return Section(title, remark=remark)
    offered = offered_of(names, outcomes)
    chart, picker = scatter.Square(inquiry.selection, outcomes).blank()
    inquiry = inquiry.with_clause("missing", "drop") if outcomes.absent else inquiry
    picker |= {"clauses": inquiry.ending, "rival": rival, "noun": inquiry.instance}
    commits = commits_of(inquiry.selection) if rival == "next" else {}
    shown = [commits.get(name, name) for name in offered]
    labels = style.labels(map(abbreviated, shown))
    picker["algorithms"] = [
        {
            "name": printable(own),
            "label": label,
            "spelled": spell_value(name),
            "axis": f"{label}: {with_unit(outcomes.measure)}",
            "values": scatter.exact(outcomes.values[name]),
            "absent": outcomes.absent.get(name, []),
        }
        for name, own, label in zip(offered, shown, labels, strict=True)
    ]
    query = f"compare({spell_value(offered[0])}, {spell_value(offered[1])}) {inquiry.ending}"
    basis, which = inquiry.worded(caption(outcomes.basis)), "best" if rival == "first" else "last"
    limit = " ".join(only_first(len(offered), names, f"{inquiry.algorithm}s", which))
    part = Part(query, charts=[chart], caption=basis, remark=limit, picker=picker)
    return Section(title, parts=[part])
