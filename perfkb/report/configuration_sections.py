"""The sections of a report on the configurations of one system."""

from collections.abc import Iterator

from perfkb.answers.answer import Answer
from perfkb.answers.captions import spelled_error
from perfkb.answers.cells import cell_text
from perfkb.basis import Basis
from perfkb.errors import counted, some
from perfkb.report.inquiry import Inquiry
from perfkb.report.page import Part, Section
from perfkb.report.term_charts import changed


def sections(inquiry: Inquiry, of: str) -> Iterator[Section]:
    """`of` says which revision they are about, if there are several."""
    learned = inquiry.part("learn", charts=["terms"])
    if not (model := learned.table):
        yield Section("Model", ["There is no model.", learned.remark], [Part(learned.query)])
        return
    inquiry.known["learn"] = model
    basis = model.basis
    finding = f"A model with {counted(len(model.rows), 'term')} describes {basis.measure}{of}."
    if basis.error is not None:
        finding += f" On configurations that it has not seen, it is off by {spelled_error(basis)} on average."
    yield Section("Model", [finding], [learned])
    yield _influences(inquiry, basis.measure or "")
    yield Section("Fit", parts=[inquiry.part("evaluate(learn)", charts=["fit"])])
    yield _best(inquiry)


def _influences(inquiry: Inquiry, measure: str) -> Section:
    part, findings = inquiry.part("influence(learn)", charts=["bars"]), []
    if part.table:
        moving = [row for row in part.table.rows if row["influence"]]
        findings = [f"The model finds no option that moves {measure}."]
        if moving:
            most = cell_text(moving[0]["influence"])
            first = [row["option"] for row in moving if cell_text(row["influence"]) == most]
            findings = [
                f"{some(first)} {'moves' if len(first) == 1 else 'each move'} {measure} most, by {most} on average."
            ]
            if following := moving[len(first) :][:2]:
                findings.append(f"Next: {some(row['option'] for row in following)}.")
    return Section("Influences", findings, [part])


def _best(inquiry: Inquiry) -> Section:
    part = inquiry.part("optimize(learn)")
    if not part.table:
        return Section(
            "Best configuration",
            ["No configuration is called best.", part.remark],
            [Part(part.query)],
        )
    row = part.table.rows[0]
    finding = f"The model predicts {cell_text(row['prediction'])} for its best configuration"
    finding += (
        ", which was not measured."
        if row["measured"] is None
        else f", which measured {cell_text(row['measured'])}."
    )
    findings = [finding]
    if row["best_score"] is not None:
        findings.append(f"The best measurement is {cell_text(row['best_score'])}.")
    sides = {
        name: row[name]
        for name in ("configuration", "best_measured")
        if isinstance(row[name], dict)
    }
    options = dict.fromkeys(option for side in sides.values() for option in side)
    settings = Answer.of(
        ["option", *sides],
        ([o, *(side.get(o) for side in sides.values())] for o in options),
        Basis(),
    )
    numbers = Answer.one({name: value for name, value in row.items() if name not in sides}, Basis())
    return Section(
        "Best configuration",
        findings,
        [Part(part.query, numbers), Part("", settings, caption=part.caption)],
    )


def changes(inquiry: Inquiry, along: str) -> Section:
    part = inquiry.part(f"changes(along = {along})", charts=["revisions", "terms"])
    findings = [f"The data supports no change from one {along} to the next."] if part.table else []
    if part.table and (rows := part.table.rows):
        top = rows[0]
        share = "" if top["relative"] is None else f" ({top['relative']:+.1%})"
        findings = [
            f"The data supports {counted(len(rows), 'change')} from one {along} to the next. The largest is "
            f"{cell_text(top['change'])}{share} for {changed(top['term'])}, from {top['before']} to {top['after']}."
        ]
    return Section("Changes", findings, [part])
