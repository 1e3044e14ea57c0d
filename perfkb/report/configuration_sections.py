"""The sections of a report on the configurations of one system."""

from collections.abc import Iterator

from perfkb.answers.answer import Answer
from perfkb.answers.cells import cell_text
from perfkb.basis import Basis
from perfkb.errors import counted, some
from perfkb.report.inquiry import Inquiry
from perfkb.report.sections import Part, Section
from perfkb.report.term_charts import changed

_LEADING = 3
"""So many sentences of `explain` open the report."""
_PAIRS = 5


def sections(inquiry: Inquiry, of: str) -> Iterator[Section]:
    """`of` says which revision they are about, if there are several."""
    learned = inquiry.part("learn", charts=["terms"])
    model = learned.table
    if not model:
        yield Section("Model", ["There is no model.", learned.remark], [Part(learned.query)])
        return
    inquiry.known["learn"] = model
    basis = model.basis
    finding = f"A model with {counted(len(model.rows), 'term')} describes {basis.measure}{of}."
    if basis.error is not None:
        error = basis.spelled_error
        finding += f" On configurations that it has not seen, it is off by {error} on average."
    yield _explanation(inquiry, of)
    yield Section("Model", [finding], [learned])
    yield _influences(inquiry, basis.measure or "")
    yield Section("Fit", parts=[inquiry.part("evaluate(learn)", charts=["fit"])])
    yield _best(inquiry)


def _explanation(inquiry: Inquiry, of: str) -> Section:
    title = "What the options do"
    part = inquiry.part("explain(learn)", charts=["ratios", "effects"])
    if not (part.table and part.table.sentences):
        return Section(title, parts=[part])
    sentences = [part.table.sentences.of(row) for row in part.table.rows[:_LEADING]]
    findings = [f"The largest effects{of}: {'; '.join(sentences)}."]
    if not sentences:
        findings = [f"No option has an effect beyond noise{of}."]
    return Section(title, findings, [part])


def _influences(inquiry: Inquiry, measure: str) -> Section:
    part = inquiry.part("influence(learn)", charts=["bars"])
    pairs = inquiry.part("interactions(learn)", more=f"top {_PAIRS}")
    return Section(
        "Influences", _strongest(part.table, measure) if part.table else [], [part, pairs]
    )


def _strongest(influences: Answer, measure: str) -> list[str]:
    moving = [row for row in influences.rows if row["influence"]]
    if not moving:
        return [f"The model finds no option that moves {measure}."]
    most = cell_text(moving[0]["influence"])
    first = [row["option"] for row in moving if cell_text(row["influence"]) == most]
    verb = "moves" if len(first) == 1 else "each move"
    findings = [f"{some(first)} {verb} {measure} most, by {most} on average."]
    following = [row["option"] for row in moving[len(first) :]]
    if following:
        findings.append(f"Next: {some(following[:2])}.")
    return findings


def _best(inquiry: Inquiry) -> Section:
    title = "Best configuration"
    part = inquiry.part("optimize(learn)")
    if not part.table:
        return Section(title, ["No configuration is called best.", part.remark], [Part(part.query)])
    row = part.table.rows[0]
    predicted = f"The model predicts {cell_text(row['prediction'])} for its best configuration"
    if row["measured"] is None:
        findings = [f"{predicted}, which was not measured."]
    else:
        findings = [f"{predicted}, which measured {cell_text(row['measured'])}."]
    if row["best_score"] is not None:
        findings.append(f"The best measurement is {cell_text(row['best_score'])}.")

    # The two configurations get a table of their own, with a row for each option.
    sides = [name for name in ("configuration", "best_measured") if isinstance(row[name], dict)]
    options = dict.fromkeys(option for side in sides for option in row[side])
    lines = [[option, *(row[side].get(option) for side in sides)] for option in options]
    settings = Answer.of(["option", *sides], lines, Basis())
    numbers = Answer.one({name: value for name, value in row.items() if name not in sides}, Basis())
    parts = [Part(part.query, numbers), Part(table=settings, caption=part.caption)]
    return Section(title, findings, parts)


def changes(inquiry: Inquiry, along: str) -> Section:
    part = inquiry.part(f"changes(along = {along})", charts=["revisions", "terms"])
    return Section("Changes", [_largest_change(part.table, along)] if part.table else [], [part])


def _largest_change(found: Answer, along: str) -> str:
    if not found.rows:
        return f"The data supports no change from one {along} to the next."
    top = found.rows[0]
    size = cell_text(top["change"])
    if top["relative"] is not None:
        size += f" ({top['relative']:+.1%})"
    return (
        f"The data supports {counted(len(found.rows), 'change')} from one {along} to the next. "
        f"The largest is {size} for {changed(top['term'])}, from {top['before']} to {top['after']}."
    )
