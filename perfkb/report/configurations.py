"""The sections of a report on the configurations of one system."""

from collections.abc import Iterator

from perfkb.errors import counted, some
from perfkb.questions.cells import cell_text
from perfkb.report.inquiry import Inquiry
from perfkb.report.page import Part, Section


def sections(inquiry: Inquiry, of: str) -> Iterator[Section]:
    """`of` says which revision they are about, if there are several."""
    learned = inquiry.part("learn", charts=["terms"])
    if not (model := learned.table):
        yield Section("Model", ["There is no model.", learned.remark], [Part(learned.query)])
        return
    inquiry.known["learn"] = model
    context = model.context
    finding = f"A model with {counted(len(model.rows), 'term')} describes {context['measure']}{of}."
    if context.get("error") is not None:
        error = f"{context['error']:.2%}" if context["error_kind"] == "relative" else f"{context['error']:.3g}"
        finding += f" On configurations that it has not seen, it is off by {error} on average."
    yield Section("Model", [finding], [learned])
    yield _influences(inquiry, context["measure"])
    yield Section("Fit", parts=[inquiry.part("evaluate(learn)", charts=["fit"])])
    yield _best(inquiry)


def _influences(inquiry: Inquiry, measure: str) -> Section:
    part, findings = inquiry.part("influence(learn)", charts=["bars"]), []
    if part.table:
        moving = [row for row in part.table.rows if row["influence"]]
        findings = [f"The model finds no option that moves {measure}."]
        if moving:
            findings = [
                f"{moving[0]['option']} moves {measure} most, by {cell_text(moving[0]['influence'])} on average."
            ]
            findings += [f"Next: {some(row['option'] for row in moving[1:3])}."] * (len(moving) > 1)
    return Section("Influences", findings, [part])


def _best(inquiry: Inquiry) -> Section:
    part = inquiry.part("optimize(learn)")
    if not part.table:
        return Section("Best configuration", ["No configuration is called best.", part.remark], [Part(part.query)])
    row = part.table.rows[0]
    finding = f"The model predicts {cell_text(row['prediction'])} for its best configuration"
    finding += (
        ", which was not measured." if row["measured"] is None else f", which measured {cell_text(row['measured'])}."
    )
    findings = [finding]
    if row["best_score"] is not None:
        findings.append(f"The best measurement is {cell_text(row['best_score'])}.")
    return Section("Best configuration", findings, [part])


def changes(inquiry: Inquiry, along: str) -> Section:
    part = inquiry.part(f"changes(along = {along})", charts=["revisions", "terms"])
    findings = [f"The data supports no change from one {along} to the next."] if part.table else []
    if part.table and (rows := part.table.rows):
        top = rows[0]
        term = "all configurations" if top["term"] == "1" else top["term"]
        share = "" if top["relative"] is None else f" ({top['relative']:+.1%})"
        findings = [
            f"The data supports {counted(len(rows), 'change')} from one {along} to the next. The largest is "
            f"{cell_text(top['change'])}{share} for {term}, from {top['before']} to {top['after']}."
        ]
    return Section("Changes", findings, [part])
