"""The section on progress, for a dataset with traces."""

from dataclasses import replace

from perfkb.answers.cells import cell_text
from perfkb.names import spell_name
from perfkb.questions.selection import Selection
from perfkb.report.inquiry import Inquiry
from perfkb.report.sections import Section
from perfkb.report.wording import listed


def sections(inquiry: Inquiry, selection: Selection) -> list[Section]:
    traces = selection.judging.traces
    if not traces.columns:
        return []
    trace = traces.of()
    criterion = f"primal_integral({spell_name(trace.measure)})"
    ranking = inquiry.with_clause("using", criterion).part("rank")
    findings = []
    rows = [] if ranking.table is None else ranking.table.rows
    leaders = [row for row in rows if row["rank"] == 1]
    if len(leaders) < len(rows):
        verb = "has" if len(leaders) == 1 else "have"
        findings.append(
            f"{listed([row['algorithm'] for row in leaders])} {verb} the lowest primal integral, "
            f"{cell_text(leaders[0]['score'])}, which rewards good solutions that come early."
        )
    curves = [
        replace(inquiry.part("convergence", charts=["convergence"]), table=None),
        replace(inquiry.part("ecdf", charts=["ecdf"]), table=None),
    ]
    return [Section("Progress", findings, [ranking, *curves])]
