"""The section on the best trade-offs, for a dataset with a second measure."""

from dataclasses import replace

from perfkb.answers.cells import cell_text
from perfkb.errors import PerfkbError, counted
from perfkb.expressions.parser import parse_expression
from perfkb.names import spell_name
from perfkb.questions.algorithms.pareto import TradeOffs, trade_offs
from perfkb.questions.selection import Selection
from perfkb.report.front_chart import front
from perfkb.report.inquiry import Inquiry
from perfkb.report.other_measures import other_measures
from perfkb.report.sections import Part, Section
from perfkb.report.wording import listed

_LONG_NAME = 40
_MAX_TRIED = 3
"""Of the other measures. Logs may have dozens, and each try reads all runs."""


def sections(inquiry: Inquiry, selection: Selection, of: str = "") -> list[Section]:
    """One, if a second measure tells the algorithms apart. `of` names the release, if any.

    Where nobody has said which way a measure is better, the findings name what they assume.
    """
    dataset = selection.dataset
    measures = dataset.fields_of("run", "measure")
    first = selection.criterion.criterion.measure
    if first not in measures:
        return []
    using = inquiry.clauses.get("using") or dataset.criterion or f"minimize({spell_name(first)})"
    plain = inquiry.with_clause("using", None)
    for second in other_measures(selection)[:_MAX_TRIED]:
        criteria = [using, second.criterion]
        try:
            found = trade_offs(plain.selection(), [parse_expression(text) for text in criteria])
        except PerfkbError:
            continue
        if len(set(found.scores[:, 1].tolist())) < 2:
            continue
        assumed = [] if selection.judging.is_directed else [first]
        if second.is_assumed:
            assumed.append(second.name)
        findings = _findings(found, assumed, inquiry.nouns.algorithm, of)
        part = plain.part(f"pareto({', '.join(criteria)})")
        return [Section("Trade-offs", findings, [_drawn(part, found, assumed)])]
    return []


def _drawn(part: Part, found: TradeOffs, assumed: list[str]) -> Part:
    """Names that only list the options are left out, since those have columns of their own."""
    assert part.table is not None
    table = part.table
    named = {row["algorithm"] for row in table.rows}
    has_options = len(table.columns) > 1 + len(found.columns)
    if has_options and max(map(len, named)) > _LONG_NAME:
        table, named = table.only(table.columns[1:]), set()
    chart = front(found, found.algorithms, named)
    if assumed:
        chart = chart._replace(notes=[*chart.notes, f"That is assumed for {listed(assumed)}."])
    return replace(part, table=table, charts=[chart])


def _findings(found: TradeOffs, assumed: list[str], noun: str, of: str) -> list[str]:
    first, second = found.columns
    among = counted(len(found.algorithms), noun)
    if len(found.algorithms) < found.basis.algorithms:
        among += " without a failed run"
    best, last = found.scores[found.front[0]].tolist(), found.scores[found.front[-1]].tolist()
    count = len(found.front)
    if best == last:
        verb = "is" if count == 1 else "are"
        findings = [f"{count:,} of the {among} {verb} best in both {first} and {second}{of}."]
    else:
        findings = [
            f"{count:,} of the {among} are beaten by no other in both {first} and {second}{of}.",
            f"Among them, {first} worsens from {cell_text(best[0])} to {cell_text(last[0])} "
            f"as {second} improves from {cell_text(best[1])} to {cell_text(last[1])}.",
        ]
    if assumed:
        findings[0] = f"If lower values of {listed(assumed)} are better, {findings[0]}"
    return findings
