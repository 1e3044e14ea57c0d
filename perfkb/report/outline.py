"""Which sections a dataset's report has."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from perfkb.answers.cells import cell_text
from perfkb.errors import PerfkbError, counted, unknown
from perfkb.expressions.parser import parse_clauses
from perfkb.names import VERSIONS, spell_name, spell_value
from perfkb.questions.algorithms.commit_order import commits_of
from perfkb.questions.clauses import Named
from perfkb.report import competition, configurations, history, history_evidence, releases
from perfkb.report.further_sections import progress, trade_offs
from perfkb.report.inquiry import Inquiry
from perfkb.report.page import Names, Section, page
from perfkb.report.wording import other_names, short_names
from perfkb.store.store import Store

_KINDS = ("competition", "history")
_CLAUSES = ("using", "where", "among", "cutoff", "missing")
_GUESSED = "\nRead as a history, by its names. If they are rivals, add --kind competition."


def report(
    store: Store, dataset: str | None, clauses: str, kind: str | None = None
) -> tuple[str, list[Section]]:
    """Return the page and its sections.

    A fault in the clauses is refused. A question that the data refuses says why in its section.
    """
    if kind is not None and kind not in _KINDS:
        raise unknown("kind of report", kind, _KINDS)
    name = store.dataset(dataset).name
    texts = {word: node.span.text for word, node in parse_clauses(clauses, _CLAUSES).items()}
    source = name if spell_name(name) == name else spell_value(name)
    inquiry = Inquiry(store, {"from": source, **texts})
    check, selection = inquiry.answer(f"check {inquiry.ending}"), inquiry.selection
    if {"using", "cutoff"} & texts.keys():
        # Compiling it now refuses a faulty criterion once, instead of in every section.
        _ = selection.criterion

    inquiry, own = _outline(inquiry, kind)
    sections = [*own, *progress(inquiry)]
    problems, is_urgent = _problems(inquiry)
    sections.insert(0 if is_urgent else len(sections), problems)
    is_history = inquiry.instance == "benchmark"
    caption = inquiry.worded(check.caption) + (_GUESSED if is_history and not kind else "")
    aliases = {}
    if is_history:
        commits = commits_of(selection)
        known = other_names(selection, "algorithm", ("commit", "subject"))
        aliases = {commits[name]: texts for name, texts in known.items()}
    names = Names(inquiry.algorithm, aliases, short_names(selection))
    return page(name, caption, sections, names), sections


def _outline(inquiry: Inquiry, kind: str | None) -> tuple[Inquiry, list[Section]]:
    """Return the inquiry with the nouns that suit the dataset, and the sections of its kind."""
    selection = inquiry.selection
    if kind is None and selection.dataset.fields_of("algorithm", "option"):
        inquiry, latest, along = _split(replace(inquiry, algorithm="configuration"))
        sections = [*configurations.sections(latest), *trade_offs(latest)]
        if along:
            sections.append(releases.section(inquiry, along))
        return inquiry, [*sections, *_rivalry(latest, "instance")]
    if kind != "competition":
        if along := history_evidence.of_instances(selection):
            inquiry, latest, _ = _split(inquiry)
            return inquiry, [*history.of_releases(inquiry, along), *_rivalry(latest, "algorithm")]
        if order := history_evidence.of_algorithms(selection, is_known=kind == "history"):
            commits = commits_of(selection).values()
            has_jobs = len(set(commits)) < len(commits)
            inquiry = replace(
                inquiry, algorithm=order.noun, instance="benchmark", has_jobs=has_jobs
            )
            return history.of_its_unit(inquiry), list(history.of_commits(inquiry, order))
    if kind == "history":
        raise PerfkbError(
            "a history needs several commits, or the same benchmarks in several revisions"
        )
    return inquiry, [*competition.sections(inquiry), *trade_offs(inquiry)]


def _split(inquiry: Inquiry) -> tuple[Inquiry, Inquiry, str | None]:
    """Return the inquiries of all releases and of the last, and the attribute that names them.

    An average over releases may be true of none, so all but the changes is about the last.
    """
    whole = latest = replace(inquiry, instance="workload")
    last_values: dict[str, str] = {}
    for name in filter(inquiry.selection.columns("instance").get, VERSIONS):
        values = [value for value in latest.selection.values_of(Named(name)) if value is not None]
        if len(values) > 1:
            latest = latest.where(f"{name} = {spell_value(values[-1])}")
            last_values[name] = cell_text(values[-1])
    if not last_values:
        return whole, latest, None
    along = next(iter(last_values))
    of_instances = list(inquiry.selection.described("instance", along).values())
    are_releases = len(set(of_instances)) == len(of_instances)
    whole = replace(whole, instance="release" if are_releases else "pair of release and workload")
    return whole, replace(latest, of=f" in release {', '.join(last_values.values())}"), along


def _rivalry(latest: Inquiry, owner: str) -> Iterator[Section]:
    """Yield a competition's sections, if there are several instances or algorithms."""
    if len(latest.selection.described(owner)) > 1:
        for section in competition.sections(latest):
            scope = [f"That is{latest.of}."] if section.findings and latest.of else []
            yield section._replace(findings=[*section.findings, *scope])


def _problems(inquiry: Inquiry) -> tuple[Section, bool]:
    """Return what `check` finds, and whether that should come first."""
    part = inquiry.part("check")
    counts = Counter(part.table["problem"])
    is_sparse = inquiry.instance == "benchmark" or inquiry.selection.policy == "estimate"
    is_urgent = bool(counts.keys() - ({"missing"} if is_sparse else set()))
    finding = "The checks of the data find no problem."
    if is_urgent:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
        found = f"{counted(counts.total(), 'problem')} ({kinds})"
        finding = f"The checks of the data find {found}, which may affect all that follows."
    elif counts:
        gaps = f"Some {inquiry.instance}s did not run every time."
        finding = f"{gaps} The checks find no other problem."
    return Section("Data", [finding], [part]), is_urgent
