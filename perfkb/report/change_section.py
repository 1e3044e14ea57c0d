"""The section on what changed from one release of a configurable system to the next."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.answers.cells import cell_text
from perfkb.errors import counted
from perfkb.questions.clauses import Named
from perfkb.questions.selection import Selection
from perfkb.report import term_charts, trends
from perfkb.report.inquiry import Inquiry
from perfkb.report.release_changes import MATTERS, Change, that_matter
from perfkb.report.sections import Part, Section
from perfkb.report.wording import listed, moved

_TITLE = "Changes"
_MOST_LISTED = 10
_KINDS = {"better": ", an improvement,", "worse": ", a regression,"}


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
    short_list = sorted(large[:_MOST_LISTED], key=lambda change: place(change.row))
    findings = [_overview(len(found.rows), len(large))]
    parts = []
    if large:
        findings += _largest(large[0], measure)
        caption = "A percentage compares the means of those configurations' measurements."
        parts.append(Part(table=_in_words(short_list, measure), caption=caption))

    drawn = [change.row for change in short_list] or sorted(found.rows[:_MOST_LISTED], key=place)
    terms = term_charts.changes(drawn, measure)
    charts = [
        terms._replace(notes=["A term comes on top of the others of its release.", *terms.notes]),
        trends.drift(found.rows, along, [cell_text(each) for each in releases], measure),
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


def _overview(supported: int, large: int) -> str:
    if not large:
        return (
            f"No change from one release to the next reaches {MATTERS:.0%}. "
            f"The data supports {counted(supported, 'smaller one')}."
        )
    verb = "reaches" if large == 1 else "reach"
    sentence = f"{counted(large, 'change')} from one release to the next {verb} {MATTERS:.0%}"
    if large > _MOST_LISTED:
        sentence += f", of which the {_MOST_LISTED} largest are listed"
    return f"{sentence}."


def _largest(change: Change, measure: str) -> list[str]:
    row = change.row
    sentence = (
        f"The largest{_KINDS.get(row['direction'], '')} comes with {row['after']}: on average, "
        f"{_whom(change)} have {_size(change)} values of {measure} than in {row['before']}."
    )
    if row["direction"]:
        return [sentence]
    return [sentence, "Whether that is an improvement depends on which way is better."]


def _in_words(changes: Sequence[Change], measure: str) -> Answer:
    lines = [
        {
            "release": f"{each.row['before']} to {each.row['after']}",
            f"values of {measure}": ", ".join(filter(None, [_size(each), each.row["direction"]])),
            "for": _whom(each),
        }
        for each in changes
    ]
    return Answer(list(lines[0]), lines)


def _whom(change: Change) -> str:
    term, conditions = change.row["term"], change.conditions
    if conditions is None:
        return f"configurations with high {term} (beside those with low)"
    if not conditions:
        return term_charts.changed(term)
    return f"configurations with {listed(conditions, len(conditions))}"


def _size(change: Change) -> str:
    """A term over a number changes each configuration by another share, so none is told."""
    if change.share is None or change.conditions is None:
        return "higher" if change.row["change"] > 0 else "lower"
    return moved(change.share)
