"""The section on what changed from one release of a configurable system to the next."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.answers.cells import cell_text
from perfkb.errors import counted
from perfkb.influence.model.options import Options, describe
from perfkb.names import spell_name
from perfkb.questions.clauses import Named
from perfkb.questions.models.samples import configurations_in
from perfkb.questions.scope import Scope
from perfkb.report import term_charts, trends
from perfkb.report.inquiry import Inquiry
from perfkb.report.sections import Part, Section
from perfkb.report.wording import listed, moved

_TITLE = "Changes"
_MATTERS = 0.05
"""A change matters from this share of the values before it."""
_MOST_LISTED = 10
_KINDS = {"better": ", an improvement,", "worse": ", a regression,"}
_LEVEL = re.compile(r"\(([^()]+ [=>] [^()]+)\)")
"""A factor such as `(codec = 'lz4')`."""

Row = Mapping[str, Any]


def section(inquiry: Inquiry, scope: Scope, along: str) -> Section:
    part = inquiry.part(f"changes(along = {along})")
    found = part.table
    if not found:
        return Section(_TITLE, parts=[part])
    if not found.rows:
        return Section(
            _TITLE, ["The data supports no change from one release to the next."], [part]
        )
    measure = cell_text(found.basis.measure)
    options = describe(configurations_in(scope))
    releases = [value for value in scope.values_of(Named(along)) if value is not None]

    def in_order(rows: Sequence[Row]) -> list[Row]:
        """In one release, the change for all configurations comes before those on top of it."""
        return sorted(rows, key=lambda row: (releases.index(row["after"]), row["term"] != "1"))

    large = sorted((row for row in found.rows if _share(row) >= _MATTERS), key=_share, reverse=True)
    short_list = in_order(large[:_MOST_LISTED])
    findings = [_overview(len(found.rows), len(large))]
    if large:
        together = [row for row in in_order(large) if row["after"] == large[0]["after"]]
        findings.append(_largest(large[0], together, measure, options))
        if not large[0]["direction"]:
            findings.append("Whether that is an improvement depends on which way is better.")

    drawn = large[:_MOST_LISTED] or found.rows[:_MOST_LISTED]
    charts = [
        term_charts.changes(in_order(drawn), measure),
        trends.drift(found.rows, along, [cell_text(each) for each in releases], measure),
    ]
    parts = [Part(part.query, charts=charts, caption=part.caption)]
    if short_list:
        caption = "The changes of one release add up."
        parts.insert(0, Part(table=_in_words(short_list, measure, options), caption=caption))
    every = [{**row, "term": term_charts.changed(row["term"])} for row in in_order(found.rows)]
    columns = [name for name in found.columns if any(row[name] is not None for row in every)]
    table = replace(found, rows=every).only(["after", *(c for c in columns if c != "after")])
    parts.append(Part(table=table, title=f"All {counted(len(every), 'change')}", folded=True))
    return Section(_TITLE, findings, parts)


def _share(row: Row) -> float:
    """Where the values were 0 before, any change matters."""
    return 1 if row["relative"] is None else abs(float(row["relative"]))


def _overview(supported: int, large: int) -> str:
    if not large:
        return (
            f"No change from one release to the next reaches {_MATTERS:.0%}. "
            f"The data supports {counted(supported, 'smaller one')}."
        )
    verb = "reaches" if large == 1 else "reach"
    sentence = f"{counted(large, 'change')} from one release to the next {verb} {_MATTERS:.0%}"
    if large > _MOST_LISTED:
        sentence += f", of which the {_MOST_LISTED} largest are listed"
    return f"{sentence}."


def _largest(row: Row, together: Sequence[Row], measure: str, options: Options) -> str:
    """Other changes of the same release may offset it, so it is not told without them."""
    kind = _KINDS.get(row["direction"], "")
    sentence = (
        f"The largest{kind} comes with {row['after']}: {_whom(row['term'], options)} have "
        f"{_size(row, options)} values of {measure} than in {row['before']}"
    )
    if len(together) > 1:
        others = counted(len(together) - 1, "other such change")
        sentence += f", apart from {others} in that release"
    return f"{sentence}."


def _in_words(rows: Sequence[Row], measure: str, options: Options) -> Answer:
    lines = [
        {
            "release": f"{row['before']} to {row['after']}",
            f"values of {measure}": ", ".join(
                filter(None, [_size(row, options), row["direction"]])
            ),
            "for": _whom(row["term"], options),
        }
        for row in rows
    ]
    return Answer(list(lines[0]), lines)


def _conditions(term: str, options: Options) -> list[str] | None:
    """What a term's factors ask of a configuration, unless one of them is a number."""
    switches = {spell_name(name): name for name in options.by_name if options.is_binary(name)}
    conditions = []
    for factor in term.split("*") if term != "1" else ():
        level = _LEVEL.fullmatch(factor)
        if not (level or factor in switches):
            return None
        conditions.append(level[1] if level else switches[factor])
    return conditions


def _whom(term: str, options: Options) -> str:
    conditions = _conditions(term, options)
    if conditions is None:
        return f"configurations at the high end of {term}"
    if not conditions:
        return term_charts.changed(term)
    return f"configurations with {listed(conditions, len(conditions))}"


def _size(row: Row, options: Options) -> str:
    """A term over a number changes each configuration by another share, so none is told."""
    if row["relative"] is None:
        return f"{cell_text(abs(row['change']))} {'higher' if row['change'] > 0 else 'lower'}"
    if _conditions(row["term"], options) is None:
        return "higher" if row["change"] > 0 else "lower"
    return moved(row["relative"])
