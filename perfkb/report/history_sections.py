"""The sections of a report on a history: one program, commit after commit."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from textwrap import shorten
from typing import NamedTuple

from perfkb.analysis.histories import SHORTEST
from perfkb.errors import PerfkbError, counted
from perfkb.names import abbreviated, spell_name, spell_value
from perfkb.questions.algorithms.timelines import Timelines, timelines_of
from perfkb.questions.clauses import Named
from perfkb.questions.selection import Selection
from perfkb.report import competition_sections, hashes, pair_section
from perfkb.report.history_charts import history, single_histories
from perfkb.report.history_evidence import Sequencing
from perfkb.report.inquiry import Inquiry, refusal
from perfkb.report.lasting_changes import Step, by_commit, net_changes, steps_of, told
from perfkb.report.other_measures import other_measures
from perfkb.report.sections import MOST_ROWS, Contents, Part, Section
from perfkb.report.wording import listed

_MAX_POINTS = 60_000
_MAX_BENCHMARKS = 300
"""The page holds a chart for each benchmark, up to these limits."""
_FEW_COMMITS = 12
"""So few, such as the releases of a solver, are also ranked."""
_UNTOLD = "The history cannot be searched for lasting changes."
_NAMED_REGRESSIONS = 5
_NAMED_FOR_OTHER_MEASURES = 2
_MAX_OTHER_MEASURES = 5
_SUBJECT_LENGTH = 60


class _Changes(NamedTuple):
    """The steps of one measure, with the `part` that shows them."""

    found: Timelines
    part: Part
    steps: list[Step]


def contents(inquiry: Inquiry, selection: Selection, order: Sequencing) -> Contents:
    """Of a dataset whose algorithms are the commits."""
    try:
        changes = _changes(inquiry, order)
    except PerfkbError as error:
        ranked = competition_sections.contents(inquiry, selection, are_rivals=False)
        lack = Section("Changes", [_UNTOLD, refusal(error)])
        return replace(ranked, sections=[lack, *ranked.sections])
    found = changes.found
    own = _sections(inquiry, order, changes)
    newest_first = found.commits[::-1]

    # Benchmarks come and go, and two commits can be compared only on those that both ran.
    has_gaps = any(len(timeline.places) < len(found.commits) for timeline in found.timelines)
    if has_gaps and not selection.policy:
        inquiry = inquiry.with_clause("missing", "drop")
    aliases = hashes.commit_aliases(selection)
    offered = newest_first[:MOST_ROWS]
    if not set(found.commits).issubset(selection.values_of(Named("algorithm"))):
        # A commit is an algorithm for each machine, so two commits cannot be compared as wholes.
        return Contents(own, algorithms=offered, noun=order.noun, aliases=aliases)
    own.append(_ends(inquiry, changes, order.noun))
    if len(found.commits) <= _FEW_COMMITS:
        ranked = competition_sections.contents(inquiry, inquiry.selection(), are_rivals=False)
        return replace(ranked, sections=own + ranked.sections, aliases=aliases)
    if len(found.timelines) > 1:
        outcomes = pair_section.outcomes_or_refusal(inquiry.selection())
        own.append(pair_section.section(inquiry, outcomes, newest_first, rival="next"))
    return Contents(own, algorithms=offered, noun=order.noun, aliases=aliases)


def of_releases(inquiry: Inquiry, along: str) -> list[Section]:
    """Of a dataset whose instances are the same benchmarks in one release after another."""
    order = Sequencing("release", along)
    sections = _sections(inquiry, order, _changes(inquiry, order))
    return [replace(section, standings={}) for section in sections]


def _changes(inquiry: Inquiry, order: Sequencing) -> _Changes:
    found = timelines_of(inquiry.selection(), Named(order.along) if order.along else None)
    part = inquiry.part(f"steps(along = {spell_name(order.along)})" if order.along else "steps")
    steps = [] if part.table is None else steps_of(part.table.rows, found)
    return _Changes(found._replace(along=order.noun), part, steps)


def _sections(inquiry: Inquiry, order: Sequencing, changes: _Changes) -> list[Section]:
    """The lasting changes of each measure, and a chart of any one benchmark."""
    found, part, _ = changes
    if part.table is None and len(found.commits) < SHORTEST:
        remark = f"Lasting changes can be told from noise once there are {SHORTEST} {order.noun}s."
        return [Section("Changes", remark=remark)]
    if part.table is None:
        return [Section("Changes", [_UNTOLD, part.remark], [Part(part.query)])]
    findings = [*_highlights(changes, _NAMED_REGRESSIONS), _overview(changes, order)]
    sections = [Section("Changes", findings, _shown(changes))]
    every = [changes]
    for measure in other_measures(inquiry.selection())[:_MAX_OTHER_MEASURES]:
        with suppress(PerfkbError):
            other = _changes(inquiry.with_clause("using", measure.criterion), order)
            # A run that fails has no value of any measure, and is told once.
            moves = [step for step in other.steps if step.event in ("moves", "leaves zero")]
            if moves:
                every.append(other._replace(steps=moves))
                findings = list(_highlights(every[-1], _NAMED_FOR_OTHER_MEASURES))
                if measure.is_assumed:
                    findings.append(f"That assumes that lower values of {measure.name} are better.")
                sections.append(Section(f"Changes in {measure.name}", findings, _shown(every[-1])))
    sections[0].standings = _standings(every, order.noun)
    return [*sections, *_benchmarks(changes)]


def _shown(changes: _Changes) -> list[Part]:
    found, part, steps = changes
    assert part.table is not None
    # With `before` at the end, a phone shows the benchmark, the commit and the ratio together.
    columns = sorted(part.table.columns, key=lambda column: column == "before")
    part = replace(part, table=replace(part.table, columns=columns))
    try:
        return [part, Part(charts=[history(found, [step.row for step in steps], found.commits)])]
    except PerfkbError:
        return [part]


def _highlights(changes: _Changes, most: int) -> Iterator[str]:
    """The regressions in force, by commit and largest first, and then the largest improvement."""
    found, _, steps = changes

    def sentence(group: Sequence[Step]) -> str:
        commit = group[0].row["after"]
        place = "Near" if all(step.row["leeway"] for step in group) else "At"
        if subject := str(group[0].row.get("subject") or ""):
            subject = f' ("{shorten(subject, _SUBJECT_LENGTH, placeholder=" …")}")'
        return f"{place} {abbreviated(commit)}{subject}, {told(group, found)}."

    regressions = by_commit(step for step in steps if step.loss > 0)
    in_force = [group for group in regressions if not group[0].undone_at]
    if in_force:
        verb = "is" if len(in_force) == 1 else "are"
        limit = f", of which these are the {most} largest" if len(in_force) > most else ""
        yield f"{counted(len(in_force), 'regression')} {verb} still in force{limit}."
        yield from map(sentence, in_force[:most])
    elif steps:
        yield f"No regression of {found.measure} is in force."
    if undone := len(regressions) - len(in_force):
        noun = counted(undone, "other regression" if in_force else "regression")
        yield f"{noun} {'was' if undone == 1 else 'were'} later undone."
    gains = by_commit(
        step for step in steps if step.loss < 0 and not (step.undone_at or step.is_recovery)
    )
    if gains:
        which = "The largest improvement" if len(gains) > 1 else "The improvement"
        first = sentence(gains[0])
        yield f"{which} that lasts: {first[0].lower()}{first[1:]}"


def _overview(changes: _Changes, order: Sequencing) -> str:
    found, _, steps = changes
    first, last = (abbreviated(found.commits[end]) for end in (0, -1))
    span = f"{counted(len(found.commits), order.noun)} from {first} to {last}, {order.basis}"
    if not steps:
        return f"In the {span}, no lasting change of {found.measure} is found."
    return f"The history has {span}."


def _benchmarks(changes: _Changes) -> list[Section]:
    found, shown, steps = changes
    most = max(min(_MAX_BENCHMARKS, _MAX_POINTS // len(found.commits)), 1)
    charts = list(islice(single_histories(found, [step.row for step in steps]), most))
    if len(found.timelines) == 1 or not charts:
        return []
    part = Part(shown.query, charts=charts, title="Benchmark")
    if len(charts) < len(found.timelines):
        offered = f"{len(charts):,} of {len(found.timelines):,}"
        part.remark = f"Only {offered} can be drawn, those that changed first."
    return [Section("Any benchmark", parts=[part])]


def _ends(inquiry: Inquiry, changes: _Changes, noun: str) -> Section:
    """The steps say which benchmarks differ. Comparing the two ends also shows a slow drift."""
    found, _, steps = changes
    first, last = found.commits[0], found.commits[-1]
    part = inquiry.part(f"compare({spell_value(last)}, {spell_value(first)})")
    counts = dict(zip(("worse", "better"), net_changes(steps), strict=True))
    findings = []
    if ways := [f"{way} on {count:,}" for way, count in counts.items() if count]:
        benchmarks = counted(len(found.timelines), "benchmark")
        findings.append(f"Lasting changes leave the last {noun} {listed(ways)} of {benchmarks}.")
    row = None if part.table is None else part.table.rows[0]
    if row and row["low"] is not None:
        if row["low"] > 0 or row["high"] < 0:
            way = "better" if row["low"] > 0 else "worse"
            findings.append(f"Over all benchmarks, the last {noun} is {way} than the first.")
        elif not ways:
            findings.append(f"The last {noun} is not clearly better or worse than the first.")
    return Section("Then and now", findings, [part])


def _standings(measures: Sequence[_Changes], noun: str) -> dict[str, list[str]]:
    """What begins with each commit, or may do so, since a step's place has some leeway."""
    sentences = defaultdict[int, list[str]](list)
    for found, _, steps in measures:
        for group in by_commit(steps):
            row = group[0].row
            leeway = min(step.row["leeway"] for step in group)
            what = told(group, found)
            if group[0].event == "moves":
                what += f", which is {row['direction']}"
            if group[0].undone_at:
                what += f". That was undone at {abbreviated(group[0].undone_at)}"
            for age in range(row["age"] - leeway, row["age"] + leeway + 1):
                place = f"Near it, at {abbreviated(row['after'])}"
                if age == row["age"]:
                    place = "From about here on" if leeway else "From here on"
                sentences[age].append(f"{place}, {what}.")
    commits, subjects = measures[0].found.commits, measures[0].found.order.subjects
    standings = {}
    for age, commit in enumerate(commits[::-1][:MOST_ROWS]):
        subject = f": {subjects[-1 - age]}" if subjects and subjects[-1 - age] else "."
        position = f"{noun.capitalize()} {len(commits) - age:,} of {len(commits):,}{subject}"
        standings[commit] = [position, *(sentences[age] or ["No lasting change was found here."])]
    return standings
