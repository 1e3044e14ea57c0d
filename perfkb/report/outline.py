"""Which sections a dataset's report has."""

from collections import Counter
from collections.abc import Iterator

from perfkb.answers.answer import Answer
from perfkb.answers.cells import cell_text
from perfkb.errors import counted
from perfkb.names import VERSIONS, spell_value
from perfkb.questions.clauses import Named
from perfkb.questions.scope import Scope
from perfkb.report import competition_sections, configuration_sections
from perfkb.report.inquiry import Inquiry
from perfkb.report.page import Part, Section, page
from perfkb.store.store import Store


def report(store: Store, dataset: str | None, clauses: str) -> tuple[str, list[Section]]:
    """The page, and its sections. A fault in the clauses is refused; a question that the data refuses says why."""
    name = store.dataset(dataset).name
    inquiry = Inquiry.of(store, name, clauses)
    check = inquiry.answer("check")
    scope = inquiry.scope()
    if {"using", "cutoff"} & inquiry.clauses.keys():
        _ = scope.criterion
    problems = Section(
        "Data", [_problems(check)], [Part(f"check {inquiry.ending}", check, caption=check.caption)]
    )
    sections = [*_sections(inquiry, scope)]
    sections.insert(0 if check.rows else len(sections), problems)
    return page(name, check.caption, sections), sections


def _sections(inquiry: Inquiry, scope: Scope) -> Iterator[Section]:
    if not scope.dataset.fields_of("algorithm", "option"):
        yield from competition_sections.sections(inquiry, scope)
        return
    # An average over revisions may be true of none, so all but the changes is about the last one.
    latest, of, moving = inquiry, [], []
    for name in (name for name in VERSIONS if name in scope.columns("instance")):
        values = [value for value in scope.values_of(Named(name)) if value is not None]
        if len(values) > 1:
            latest = latest.where(f"{name} = {spell_value(values[-1])}")
            scope = latest.scope()
            of.append(f" in {name} {cell_text(values[-1])}")
            moving.append(name)
    yield from configuration_sections.sections(latest, ",".join(of))
    yield from (configuration_sections.changes(inquiry, name) for name in moving[:1])
    if len(scope.values_of(Named("instance"))) > 1:
        yield from competition_sections.sections(latest, scope)


def _problems(check: Answer) -> str:
    if not check.rows:
        return "The checks of the data find no problem."
    kinds = ", ".join(
        f"{count:,} {kind}" for kind, count in Counter(row["problem"] for row in check.rows).items()
    )
    found = counted(len(check.rows), "problem")
    return f"The checks of the data find {found} ({kinds}), which may affect all that follows."
