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
from perfkb.report.page import page
from perfkb.report.sections import Part, Section
from perfkb.store.store import Store


def report(store: Store, dataset: str | None, clauses: str) -> tuple[str, list[Section]]:
    """The page, and its sections.

    A fault in the clauses is refused. A question that the data refuses says why in its section.
    """
    name = store.dataset(dataset).name
    inquiry = Inquiry.of(store, name, clauses)
    check = inquiry.answer("check")
    scope = inquiry.scope()
    if {"using", "cutoff"} & inquiry.clauses.keys():
        # Compiling it now refuses a faulty criterion once, instead of in every section.
        _ = scope.criterion
    checked = Part(f"check {inquiry.ending}", check, caption=check.caption)
    problems = Section("Data", [_problems(check)], [checked])
    others = list(_sections(inquiry, scope))
    sections = [problems, *others] if check.rows else [*others, problems]
    return page(name, check.caption, sections), sections


def _sections(inquiry: Inquiry, scope: Scope) -> Iterator[Section]:
    if not scope.dataset.fields_of("algorithm", "option"):
        yield from competition_sections.sections(inquiry, scope)
        return
    # An average over revisions may be true of none, so all but the changes is about the last one.
    latest = inquiry
    last_values: dict[str, str] = {}
    for name in VERSIONS:
        if name not in scope.columns("instance"):
            continue
        values = [value for value in scope.values_of(Named(name)) if value is not None]
        if len(values) > 1:
            latest = latest.where(f"{name} = {spell_value(values[-1])}")
            scope = latest.scope()
            last_values[name] = cell_text(values[-1])
    of = ",".join(f" in {name} {value}" for name, value in last_values.items())
    yield from configuration_sections.sections(latest, of)
    if last_values:
        yield configuration_sections.changes(inquiry, along=next(iter(last_values)))
    if len(scope.values_of(Named("instance"))) > 1:
        yield from competition_sections.sections(latest, scope)


def _problems(check: Answer) -> str:
    if not check.rows:
        return "The checks of the data find no problem."
    counts = Counter(row["problem"] for row in check.rows)
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
    found = counted(len(check.rows), "problem")
    return f"The checks of the data find {found} ({kinds}), which may affect all that follows."
