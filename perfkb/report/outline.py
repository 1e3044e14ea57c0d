"""Which sections a dataset's report has."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from perfkb.answers.answer import Answer
from perfkb.answers.cells import cell_text
from perfkb.errors import PerfkbError, counted, some, unknown
from perfkb.names import VERSIONS, spell_value
from perfkb.questions.clauses import Named
from perfkb.questions.selection import Selection
from perfkb.report import (
    anytime_section,
    change_section,
    competition_sections,
    configuration_sections,
    front_section,
    hashes,
    history_evidence,
    history_sections,
)
from perfkb.report.inquiry import Inquiry
from perfkb.report.page import page
from perfkb.report.sections import Contents, Part, Section
from perfkb.report.wording import Nouns, unknown_direction
from perfkb.store.store import Store

_KINDS = ("competition", "history")
_GUESSED = "Read as a history, by its names. If they are rivals, add --kind competition."


class _Latest(NamedTuple):
    """The runs of the last release. `of` names it, and `along` is the attribute, if any."""

    inquiry: Inquiry
    selection: Selection
    of: str
    along: str | None


def report(
    store: Store, dataset: str | None, clauses: str, kind: str | None = None
) -> tuple[str, list[Section]]:
    """The page, and its sections.

    A fault in the clauses is refused. A question that the data refuses says why in its section.
    """
    if kind is not None and kind not in _KINDS:
        raise unknown("kind of report", kind, _KINDS)
    name = store.dataset(dataset).name
    inquiry = Inquiry.of(store, name, clauses)
    check = inquiry.answer("check")
    selection = inquiry.selection()
    if {"using", "cutoff"} & inquiry.clauses.keys():
        # Compiling it now refuses a faulty criterion once, instead of in every section.
        _ = selection.criterion
    contents, nouns = _contents(inquiry, selection, kind)
    contents.sections += anytime_section.sections(inquiry.calling(nouns), selection)
    caption = nouns.put_into(check.caption)
    checked = Part(f"check {inquiry.ending}", check, caption=caption)
    is_sparse = nouns.instance == "benchmark" or selection.policy == "estimate"
    has_expected_gaps = is_sparse and all(row["problem"] == "missing" for row in check.rows)
    problems = Section("Data", [_problems(check, has_expected_gaps, nouns)], [checked])
    place = 0 if check.rows and not has_expected_gaps else len(contents.sections)
    contents.sections.insert(place, problems)
    contents.caption = f"{caption}\n{contents.caption}".strip()
    contents.files = hashes.file_names(selection)
    return page(name, contents), contents.sections


def _contents(inquiry: Inquiry, selection: Selection, kind: str | None) -> tuple[Contents, Nouns]:
    """With what the algorithms and instances of the whole page are called."""
    if kind is None and selection.dataset.fields_of("algorithm", "option"):
        return _configurations(inquiry, selection)
    if kind != "competition":
        if along := history_evidence.of_instances(selection):
            return _releases(inquiry, selection, along)
        if order := history_evidence.of_algorithms(selection, is_known=kind == "history"):
            nouns = Nouns(order.noun, "benchmark")
            contents = history_sections.contents(inquiry.calling(nouns), selection, order)
            if kind is None:
                contents.caption = _GUESSED
            return contents, nouns
    if kind == "history":
        raise PerfkbError(
            "a history needs several commits, or the same benchmarks in several revisions"
        )
    contents = competition_sections.contents(inquiry, selection)
    contents.sections += front_section.sections(inquiry, selection)
    return contents, inquiry.nouns


def _configurations(inquiry: Inquiry, selection: Selection) -> tuple[Contents, Nouns]:
    latest = _latest(inquiry.calling(Nouns("configuration", "workload")), selection)
    nouns = _across_releases(latest, selection)
    sections = [] if selection.judging.is_directed else [_direction(selection)]
    sound, failures = _without_failures(latest)
    sections += failures
    sections += configuration_sections.sections(sound.inquiry, sound.selection, sound.of)
    sections += front_section.sections(latest.inquiry, latest.selection, latest.of)
    if latest.along:
        sections.append(change_section.section(inquiry.calling(nouns), selection, latest.along))
    if len(latest.selection.values_of(Named("instance"))) == 1:
        return Contents(sections), nouns
    return _with_competition(sections, latest), nouns


def _without_failures(latest: _Latest) -> tuple[_Latest, list[Section]]:
    """Where a failed run has no score, the model is of the configurations that never failed."""
    if "among" in latest.inquiry.clauses or latest.selection.criterion.quantifications[-1]:
        return latest, []
    instances = len(latest.selection.values_of(Named("instance")))
    rows = latest.selection.workspace.rows(
        f"""select name from {latest.selection.groups.chosen("algorithm")}
        where id in (select algorithm from {latest.selection.runs()} where status != 'solved')
        order by name"""
    )
    if not rows:
        return latest, []
    inquiry = latest.inquiry.with_clause("among", f"solved = {instances}")
    if inquiry.part("check").table is None:
        return latest, []
    failed = f"{counted(len(rows), 'configuration')} failed{latest.of}"
    finding = f"{failed}: {some(name for (name,) in rows)}. The model is of the others."
    return latest._replace(inquiry=inquiry, selection=inquiry.selection()), [
        Section("Failures", [finding])
    ]


def _direction(selection: Selection) -> Section:
    """A measure called `performance` may well be a time."""
    reading = "Until then, higher and lower say nothing about better or worse."
    return Section("Direction", [unknown_direction(selection.criterion.criterion.measure), reading])


def _releases(inquiry: Inquiry, selection: Selection, along: str) -> tuple[Contents, Nouns]:
    """The same algorithms and workloads in one release after another."""
    latest = _latest(inquiry.calling(Nouns(instance="workload")), selection)
    nouns = _across_releases(latest, selection)
    sections = history_sections.of_releases(inquiry.calling(nouns), along)
    if len(selection.values_of(Named("algorithm"))) == 1:
        return Contents(sections), nouns
    return _with_competition(sections, latest), nouns


def _with_competition(sections: list[Section], latest: _Latest) -> Contents:
    competition = competition_sections.contents(latest.inquiry, latest.selection)
    for section in competition.sections:
        if section.findings and latest.of:
            section.findings = [*section.findings, f"That is{latest.of}."]
    return replace(competition, sections=sections + competition.sections)


def _latest(inquiry: Inquiry, selection: Selection) -> _Latest:
    """An average over releases may be true of none, so all but the changes is about the last."""
    last_values: dict[str, str] = {}
    for name in VERSIONS:
        if name not in selection.columns("instance"):
            continue
        values = [value for value in selection.values_of(Named(name)) if value is not None]
        if len(values) > 1:
            inquiry = inquiry.where(f"{name} = {spell_value(values[-1])}")
            selection = inquiry.selection()
            last_values[name] = cell_text(values[-1])
    of = f" in release {', '.join(last_values.values())}" if last_values else ""
    return _Latest(inquiry, selection, of, next(iter(last_values), None))


def _across_releases(latest: _Latest, selection: Selection) -> Nouns:
    nouns = latest.inquiry.nouns
    if not latest.along:
        return nouns
    releases, instances = (selection.values_of(Named(name)) for name in (latest.along, "instance"))
    noun = "release" if len(releases) == len(instances) else "pair of release and workload"
    return nouns._replace(instance=noun)


def _problems(check: Answer, has_expected_gaps: bool, nouns: Nouns) -> str:
    if not check.rows:
        return "The checks of the data find no problem."
    if has_expected_gaps:
        return f"Some {nouns.instance}s did not run every time. The checks find no other problem."
    counts = Counter(row["problem"] for row in check.rows)
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
    found = counted(len(check.rows), "problem")
    return f"The checks of the data find {found} ({kinds}), which may affect all that follows."
