"""The sections of a report on the configurations of one system."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from perfkb.answers.answer import Answer
from perfkb.answers.cells import cell_text
from perfkb.answers.effects import Effects, sentence
from perfkb.errors import counted, some
from perfkb.origin import Origin
from perfkb.questions.models.samples import measured_in
from perfkb.questions.selection import Selection
from perfkb.report import best_section
from perfkb.report.inquiry import Inquiry
from perfkb.report.sections import Part, Section
from perfkb.report.term_charts import changed

_LEADING = 3
"""So many sentences of `explain` open the report."""
_PAIRS = 5
_LARGE_ERROR = 0.2
"""A model with a larger relative error may mistake which of two configurations is better."""
_LARGE_SHARE_OF_SPREAD = 0.5
"""An absolute error is large beyond this share of what the median alone would be off by."""


def sections(inquiry: Inquiry, selection: Selection, of: str) -> Iterator[Section]:
    """`of` says which release they are about, if there are several."""
    learned = inquiry.part("learn", charts=["terms"])
    model = learned.table
    if model is None:
        yield Section("Model", ["There is no model.", learned.remark], [Part(learned.query)])
        yield best_section.measured(inquiry, selection, of)
        return
    inquiry.known.names["learn"] = model
    basis = model.as_model().basis
    findings = [f"A model with {counted(len(model.rows), 'term')} describes {basis.measure}{of}."]
    if basis.error is not None:
        error = basis.spelled_error
        findings.append(f"On configurations that it has not seen, it is off by {error} on average.")
    if basis.error_at_values is not None:
        error = basis.spell_error(basis.error_at_values)
        findings.append(f"At the values of its options that were measured, it is off by {error}.")
    fit = Section("Fit", parts=[inquiry.part("evaluate(learn)", charts=["fit"])])
    terms = [{**row, "term": changed(row["term"])} for row in model.rows]
    learned.table = replace(model, rows=terms)

    if doubt := _doubt(basis, selection):
        findings[0] = f"No reliable model of {basis.measure} was found{of}."
        findings.append(f"{doubt}, so no conclusion is drawn from it.")
        yield best_section.measured(inquiry, selection, of)
        unreliable = replace(learned, charts=[], title="The model's terms", folded=True)
        yield Section("Model", findings, [unreliable])
        yield fit
        return
    yield _explanation(inquiry, of)
    yield best_section.predicted(inquiry, selection, of)
    yield _influences(inquiry, basis.measure or "")
    yield Section("Model", findings, [learned])
    yield fit


def _doubt(basis: Origin, selection: Selection) -> str:
    """Why the model cannot be trusted, if it cannot."""
    if basis.error is None:
        return "There are too few configurations to test it"
    limit = _LARGE_ERROR
    if basis.error_kind != "relative":
        values = measured_in(selection).sample.target
        limit = _LARGE_SHARE_OF_SPREAD * float(np.abs(values - np.median(values)).mean())
    # The report speaks only of values that were measured.
    error = basis.error if basis.error_at_values is None else basis.error_at_values
    return "That error is large" if error > limit else ""


def _explanation(inquiry: Inquiry, of: str) -> Section:
    title = "What the options do"
    part = inquiry.part("explain(learn)", charts=["ratios", "effects"])
    if not isinstance(part.table, Effects):
        return Section(title, parts=[part])
    if not part.table.rows:
        return Section(title, [f"No option has an effect beyond noise{of}."], [part])
    sentences = [sentence(row, part.table.measure) for row in part.table.rows[:_LEADING]]
    return Section(title, [f"The largest effects{of}: {'; '.join(sentences)}."], [part])


def _influences(inquiry: Inquiry, measure: str) -> Section:
    part = inquiry.part("influence(learn)", charts=["bars"])
    pairs = inquiry.part("interactions(learn)", more=f"top {_PAIRS}")
    return Section(
        "Influences",
        _strongest(part.table, measure) if part.table is not None else [],
        [part, pairs],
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
