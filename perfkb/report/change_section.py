"""The section on what changed from one release of a configurable system to the next."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.answers.cells import cell_text
from perfkb.questions.clauses import Named
from perfkb.questions.selection import Selection
from perfkb.report import term_charts, trends
from perfkb.report.inquiry import Inquiry
from perfkb.report.release_changes import MATTERS, Change, that_matter
from perfkb.report.sections import Part, Section
from perfkb.report.wording import listed, moved

_TITLE = "Changes"
_MAX_LISTED = 10
_MAX_DRAWN = 15
_NAMED_RELEASES = 3


def section(inquiry: Inquiry, selection: Selection, along: str) -> Section:
    part = inquiry.part(f"changes(along = {along})")
    found = part.table
    if found is None:
        return Section(_TITLE, parts=[part])
    if not found.rows:
        finding = "The data supports no change from one release to the next."
        return Section(_TITLE, [finding], [part])
    measure = cell_text(found.basis.measure)
    releases = [value for value in selection.values_of(Named(along)) if value is not None]

    def place(row: Mapping[str, Any]) -> tuple[int, int]:
        """In one release, the change for all configurations comes before the narrower ones."""
        return releases.index(row["after"]), 0 if row["term"] == "1" else 1 + row["term"].count("*")

    large = that_matter(found, selection, along)
    overall = [change for change in large if change.is_for_all]
    narrower = [change for change in large if not change.is_for_all]
    short_list = overall + narrower[:_MAX_LISTED]
    short_list.sort(key=lambda change: (place(change.row)[0], not change.is_for_all))
    findings = [_overview(overall, measure)]
    parts = []
    if narrower:
        findings.append(f"The largest change found for only some: {_told(narrower[0], measure)}.")
    if large:
        if not large[0].direction:
            findings.append("Whether that is better or worse depends on which way is better.")
        caption = "A percentage compares the means of those configurations' measurements."
        if len(narrower) > _MAX_LISTED:
            caption += f" Of the changes for only some, the {_MAX_LISTED} largest are listed."
        parts.append(Part(table=_in_words(short_list, measure), caption=caption))

    drawn = sorted(found.rows[:_MAX_DRAWN], key=place)
    terms = term_charts.changes(drawn, measure)
    charts = [
        terms._replace(notes=["A term comes on top of the others of its release.", *terms.notes]),
        trends.drift(found.rows, along, [cell_text(release) for release in releases], measure),
    ]
    parts.append(Part(part.query, charts=charts, caption=part.caption))
    table = _complete(replace(found, rows=sorted(found.rows, key=place)))
    parts.append(
        Part(table=table, title=f"All supported changes ({len(found.rows):,})", folded=True)
    )
    return Section(_TITLE, findings, parts)


def _complete(found: Answer) -> Answer:
    """With the release first, since that column stays in view, and without empty columns."""
    rows = [{**row, "term": term_charts.changed(row["term"])} for row in found.rows]
    filled = [name for name in found.columns if any(row[name] is not None for row in rows)]
    return replace(found, rows=rows).only(list(dict.fromkeys(["after", *filled])))


def _overview(overall: Sequence[Change], measure: str) -> str:
    """Only changes for all configurations are counted, since no search finds every other."""
    mean = f"the mean {measure} of all configurations by {MATTERS:.0%} or more"
    if not overall:
        return f"No release is found to move {mean}."
    named = [f"{change.row['after']} ({_judged(change)})" for change in overall]
    subject = "1 release moves" if len(overall) == 1 else f"{len(overall):,} releases move"
    return f"{subject} {mean}: {listed(named, _NAMED_RELEASES)}."


def _told(change: Change, measure: str) -> str:
    row = change.row
    verdict = f", which is {change.direction}" if change.direction else ""
    return (
        f"in {row['after']}, {_whom(change)} have {_size(change)} values of {measure} "
        f"than in {row['before']}{verdict}"
    )


def _judged(change: Change) -> str:
    return ", ".join(filter(None, [_size(change), change.direction]))


def _in_words(changes: Sequence[Change], measure: str) -> Answer:
    lines = [
        {
            "release": f"{change.row['before']} to {change.row['after']}",
            f"values of {measure}": _judged(change),
            "for": _whom(change),
        }
        for change in changes
    ]
    return Answer(list(lines[0]), lines)


def _whom(change: Change) -> str:
    term, conditions = change.row["term"], change.conditions
    if conditions is None:
        return f"configurations with high {term} (beside those with low)"
    if not conditions:
        return "all configurations"
    return f"configurations with {listed(conditions, len(conditions))}"


def _size(change: Change) -> str:
    """A term over a number changes each configuration by another share, so none is told."""
    if change.share is None or change.conditions is None:
        return "higher" if change.rises else "lower"
    return moved(change.share)
