"""The sections that only some datasets get: on mean ranks, repetitions, traces and trade-offs."""

from collections.abc import Iterator
from typing import NamedTuple

from perfkb.analysis.rank_tests import LEVEL
from perfkb.answers.answer import Answer
from perfkb.answers.cells import cell_text
from perfkb.errors import PerfkbError, counted
from perfkb.expressions.parser import parse_expression
from perfkb.names import spell_name, spell_value
from perfkb.questions.algorithms import pareto
from perfkb.questions.algorithms.results_table import MARK, MARKS
from perfkb.questions.directions import measure_signs
from perfkb.questions.mean_ranks import averages_raw_values
from perfkb.questions.selection import Selection
from perfkb.report.inquiry import Inquiry
from perfkb.report.page import Section
from perfkb.report.scatter import front_of
from perfkb.report.wording import agreeing, listed

_MAX_ALGORITHMS, _MAX_INSTANCES, _MAX_PANELS = 12, 200, 24
"""The limits of the section on repetitions."""
_LONG_NAME = 40
_MAX_TRIED = 3
"""Logs may have dozens of other measures, and each try reads all runs."""


class Measure(NamedTuple):
    """Where nobody has said which way is better, it `is_assumed` that lower is."""

    name: str
    criterion: str
    is_assumed: bool


def other_measures(selection: Selection) -> list[Measure]:
    """Return the measures besides the criterion's, those with a known direction first."""
    signs = measure_signs(selection.dataset)
    measures = []
    for name in selection.dataset.fields_of("run", "measure"):
        if name != selection.criterion.criterion.measure:
            criterion = f"{'maximize' if signs[name] > 0 else 'minimize'}({spell_name(name)})"
            measures.append(Measure(name, criterion, not signs[name]))
    return sorted(measures, key=lambda measure: measure.is_assumed)


def winners_of(ranking: Answer) -> list[str]:
    return [row["algorithm"] for row in ranking if row["rank"] == 1]


def mean_ranks(inquiry: Inquiry) -> Iterator[Section]:
    """Mean ranks suit results whose scale differs by instance, such as those of optimisers."""
    selection = inquiry.selection
    if not (selection.judging.is_directed and averages_raw_values(selection.criterion)):
        return
    part = inquiry.part("ranks", "cd")
    ranks, instances = part.table, part.table.basis.instances
    if min(instances, len(ranks)) <= 1 or ranks.basis.estimated:
        return
    first, best = ranks[0]["algorithm"], ranks[0]["mean_rank"]
    leaders = [row["algorithm"] for row in ranks if row["mean_rank"] == best]
    subject = f"{listed(leaders)} {agreeing(leaders, 'has', 'have')}"
    among = counted(instances, inquiry.instance)
    findings = [f"{subject} the best mean rank on {among}, {best:.2f}."]
    winners = winners_of(inquiry.part("rank").table)
    if winners and not set(winners) & set(leaders):
        findings.append(
            f"The mean and the ranks disagree: the mean favours {listed(winners)}, "
            f"but a few {inquiry.instance}s with large differences can decide it."
        )
    close = [row["algorithm"] for row in ranks.rows[1:] if row["p"] >= LEVEL]
    verdict = f"cannot be told from {listed(close)}" if close else "is ahead of all others"
    yield Section("Ranks", [*findings, f"At the 5% level, {first} {verdict}."], [part])
    is_small = len(ranks) <= _MAX_ALGORITHMS and instances <= _MAX_INSTANCES
    if selection.groups.has_repetitions and is_small:
        yield _repetitions(inquiry, first, instances)


def _repetitions(inquiry: Inquiry, leader: str, instances: int) -> Section:
    findings = []
    for runs in ("score", "score, of = solved"):
        figures = f"median({runs}), iqr({runs}), against = {spell_value(leader)}"
        parts = [inquiry.part(f"table({figures})", more="by instance")]
        if table := parts[0].table:
            marks = [column for column, head in table.heads.items() if head.figure == MARK]
            beaten = sum(MARKS["better"] in map(row.get, marks) for row in table.body)
            share = f"{beaten:,} of {counted(len(table.body), inquiry.instance)}"
            findings = [
                f"Over the repetitions, another is clearly better than {leader} on {share}."
            ]
            break
    if instances <= _MAX_PANELS:
        parts.append(inquiry.picture("ranks", "box", more="by instance"))
    return Section("Repetitions", findings, parts)


def progress(inquiry: Inquiry) -> Iterator[Section]:
    traces = inquiry.selection.judging.traces
    if not traces.columns:
        return
    criterion = f"primal_integral({spell_name(traces.of().measure)})"
    part = inquiry.with_clause("using", criterion).part("rank")
    findings, leaders = [], winners_of(part.table)
    if len(leaders) < len(part.table):
        findings.append(
            f"{listed(leaders)} {agreeing(leaders, 'has', 'have')} the lowest primal integral, "
            f"{cell_text(part.table[0]['score'])}, which rewards good solutions that come early."
        )
    curves = [inquiry.picture("convergence", "convergence"), inquiry.picture("ecdf", "ecdf")]
    yield Section("Progress", findings, [part, *curves])


def trade_offs(inquiry: Inquiry) -> Iterator[Section]:
    """Yield the front of a second measure that tells the algorithms apart, if there is one."""
    selection, plain = inquiry.selection, inquiry.with_clause("using", None)
    dataset, first = selection.dataset, selection.criterion.criterion.measure
    if first not in dataset.fields_of("run", "measure"):
        return
    using = inquiry.clauses.get("using") or dataset.criterion or f"minimize({spell_name(first)})"
    for second in other_measures(selection)[:_MAX_TRIED]:
        try:
            criteria = [parse_expression(using), parse_expression(second.criterion)]
            found = pareto.trade_offs(plain.selection, criteria)
        except PerfkbError:
            continue
        if len(set(found.scores[:, 1].tolist())) < 2:
            continue
        findings = _front(found, inquiry)
        part = plain.part(f"pareto({using}, {second.criterion})")
        table = part.table
        # Names that only list the options are left out, since those have columns of their own.
        has_options = len(table.columns) > 1 + len(criteria)
        if has_options and max(map(len, table.algorithms)) > _LONG_NAME:
            table = table.only(table.columns[1:])
        chart = front_of(found, found.algorithms, table.algorithms)
        is_assumed = {first: not selection.judging.is_directed, second.name: second.is_assumed}
        if assumed := listed([name for name in is_assumed if is_assumed[name]]):
            findings[0] = f"If lower values of {assumed} are better, {findings[0]}"
            chart = chart._replace(notes=[*chart.notes, f"That is assumed for {assumed}."])
        yield Section("Trade-offs", findings, [part._replace(table=table, charts=[chart])])
        return


def _front(found: pareto.TradeOffs, inquiry: Inquiry) -> list[str]:
    first, second = found.columns
    subject = f"{len(found.front):,} of the {counted(len(found.algorithms), inquiry.algorithm)}"
    if len(found.algorithms) < found.basis.algorithms:
        subject += " without a failed run"
    both = f"in both {first} and {second}{inquiry.of}"
    best, last = found.scores[[found.front[0], found.front[-1]]].tolist()
    if best == last:
        return [f"{subject} {agreeing(found.front, 'is', 'are')} best {both}."]
    return [
        f"{subject} are beaten by no other {both}.",
        f"Among them, {first} worsens from {cell_text(best[0])} to {cell_text(last[0])} "
        f"as {second} improves from {cell_text(best[1])} to {cell_text(last[1])}.",
    ]
