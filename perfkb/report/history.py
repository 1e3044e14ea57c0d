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
from perfkb.report import competition
from perfkb.report.further_sections import other_measures
from perfkb.report.history_charts import single_histories, stacked
from perfkb.report.history_evidence import Sequencing
from perfkb.report.inquiry import Inquiry, refusal
from perfkb.report.lasting_changes import Step, by_commit, net_changes, steps_of, told
from perfkb.report.page import Part, Section
from perfkb.report.wording import MAX_ROWS, agreeing, listed, only_first

_MAX_BENCHMARKS, _MAX_POINTS = 300, 60_000
"""The page holds a chart for each benchmark, up to these limits."""
_FEW_COMMITS = 12
"""So few, such as the releases of a solver, are also ranked."""
_UNTOLD = "The history cannot be searched for lasting changes."
_NAMED_REGRESSIONS, _NAMED_FOR_OTHER_MEASURES = 5, 2
_MAX_OTHER_MEASURES = 5
_SUBJECT_LENGTH = 60


class _Changes(NamedTuple):
    """The steps of one measure, with the `part` that shows them."""

    found: Timelines
    part: Part
    steps: list[Step]


def of_commits(inquiry: Inquiry, order: Sequencing) -> Iterator[Section]:
    """Yield the sections of a dataset whose algorithms are the commits."""
    try:
        changes = _changes(inquiry, order)
    except PerfkbError as error:
        yield Section("Changes", [_UNTOLD, refusal(error)])
        yield from competition.sections(inquiry, are_rivals=False)
        return
    found, selection = changes.found, inquiry.selection
    first, *others = _sections(inquiry, order, changes)
    yield from (first._replace(choices=found.commits[::-1][:MAX_ROWS]), *others)
    if not selection.described("algorithm").keys() >= set(found.commits):
        return  # a commit is an algorithm for each machine, so two cannot be compared as wholes

    # Benchmarks come and go, and two commits can be compared only on those that both ran.
    has_gaps = any(len(timeline.places) < len(found.commits) for timeline in found.timelines)
    if has_gaps and not selection.policy:
        inquiry = inquiry.with_clause("missing", "drop")
    yield _ends(inquiry, changes)
    if len(found.commits) <= _FEW_COMMITS:
        yield from competition.sections(inquiry, are_rivals=False)
    elif len(found.timelines) > 1:
        yield competition.any_two(inquiry, found.commits[::-1], rival="next")


def of_releases(inquiry: Inquiry, along: str) -> Iterator[Section]:
    """Yield the sections of a dataset whose instances are the same benchmarks in each release."""
    order = Sequencing("release", along)
    for section in _sections(inquiry, order, _changes(inquiry, order)):
        yield section._replace(standings={})


def _changes(inquiry: Inquiry, order: Sequencing) -> _Changes:
    found = timelines_of(inquiry.selection, Named(order.along) if order.along else None)
    part = inquiry.part(f"steps(along = {spell_name(order.along)})" if order.along else "steps")
    return _Changes(found._replace(along=order.noun), part, steps_of(part.table.rows, found))


def _sections(inquiry: Inquiry, order: Sequencing, changes: _Changes) -> list[Section]:
    """Return the lasting changes of each measure, and a chart of any one benchmark."""
    found, part, steps = changes
    if part.remark and len(found.commits) < SHORTEST:
        remark = f"Lasting changes can be told from noise once there are {SHORTEST} {order.noun}s."
        return [Section("Changes", remark=remark)]
    if part.remark:
        return [Section("Changes", [_UNTOLD, part.remark], [Part(part.query)])]
    every, sections = [changes], []
    for measure in other_measures(inquiry.selection)[:_MAX_OTHER_MEASURES]:
        with suppress(PerfkbError):
            other = _changes(inquiry.with_clause("using", measure.criterion), order)
            # A run that fails has no value of any measure, and is told once.
            if moves := [step for step in other.steps if step.event in ("moves", "leaves zero")]:
                every.append(other._replace(steps=moves))
                findings = list(_highlights(every[-1], _NAMED_FOR_OTHER_MEASURES))
                if measure.is_assumed:
                    findings.append(f"That assumes that lower values of {measure.name} are better.")
                sections.append(Section(f"Changes in {measure.name}", findings, _shown(every[-1])))

    most = max(min(_MAX_BENCHMARKS, _MAX_POINTS // len(found.commits)), 1)
    histories = single_histories(found, [step.row for step in steps], found.commits)
    charts = list(islice(histories, most))
    if charts and len(found.timelines) > 1:
        limit = only_first(len(charts), found.timelines, "benchmarks")
        menu = Part(part.query, charts=charts, remark=" ".join(limit), title="Benchmark")
        sections.append(Section("Any benchmark", parts=[menu]))

    first, last = (abbreviated(found.commits[end]) for end in (0, -1))
    span = f"{counted(len(found.commits), order.noun)} from {first} to {last}, {order.basis}"
    findings = [*_highlights(changes, _NAMED_REGRESSIONS), f"The history has {span}."]
    if not steps:
        findings = [f"In the {span}, no lasting change of {found.measure} is found."]
    return [Section("Changes", findings, _shown(changes), standings=_standings(every)), *sections]


def _shown(changes: _Changes) -> list[Part]:
    found, part, steps = changes
    # With `before` at the end, a phone shows the benchmark, the commit and the ratio together.
    columns = sorted(part.table.columns, key=lambda column: column == "before")
    parts = [part._replace(table=replace(part.table, columns=columns))]
    with suppress(PerfkbError):
        parts.append(Part(charts=[stacked(found, [step.row for step in steps], found.commits)]))
    return parts


def _highlights(changes: _Changes, most: int) -> Iterator[str]:
    """Yield the regressions in force, by commit and largest first, and the largest improvement."""
    found, _, steps = changes

    def sentence(group: Sequence[Step]) -> str:
        row = group[0].row
        place = "Near" if all(step.row["leeway"] for step in group) else "At"
        if subject := str(row.get("subject") or ""):
            subject = f' ("{shorten(subject, _SUBJECT_LENGTH, placeholder=" …")}")'
        return f"{place} {abbreviated(row['after'])}{subject}, {told(group, found)}."

    regressions = by_commit(step for step in steps if step.loss > 0)
    if in_force := [group for group in regressions if not group[0].undone_at]:
        limit = f", of which these are the {most} largest" if len(in_force) > most else ""
        verb = agreeing(in_force, "is", "are")
        yield f"{counted(len(in_force), 'regression')} {verb} still in force{limit}."
        yield from map(sentence, in_force[:most])
    else:
        yield f"No regression of {found.measure} is in force."
    if undone := [group for group in regressions if group[0].undone_at]:
        noun = counted(len(undone), "other regression" if in_force else "regression")
        yield f"{noun} {agreeing(undone, 'was', 'were')} later undone."
    lasting = (step for step in steps if not (step.undone_at or step.is_recovery))
    if gains := by_commit(step for step in lasting if step.loss < 0):
        which, first = agreeing(gains, "improvement", "largest improvement"), sentence(gains[0])
        yield f"The {which} that lasts: {first[0].lower()}{first[1:]}"


def _ends(inquiry: Inquiry, changes: _Changes) -> Section:
    """The steps say which benchmarks differ. Comparing the two ends also shows a slow drift."""
    (found, _, steps), last = changes, f"last {inquiry.algorithm}"
    newest, oldest = spell_value(found.commits[-1]), spell_value(found.commits[0])
    part = inquiry.part(f"compare({newest}, {oldest})")
    findings = []
    if ways := [f"{way} on {count:,}" for way, count in net_changes(steps).items() if count]:
        benchmarks = counted(len(found.timelines), "benchmark")
        findings.append(f"Lasting changes leave the {last} {listed(ways)} of {benchmarks}.")
    if part.table and (row := part.table[0])["low"] is not None:
        if row["low"] > 0 or row["high"] < 0:
            way = "better" if row["low"] > 0 else "worse"
            findings.append(f"Over all benchmarks, the {last} is {way} than the first.")
        elif not ways:
            findings.append(f"The {last} is not clearly better or worse than the first.")
    return Section("Then and now", findings, [part])


def _standings(measures: Sequence[_Changes]) -> dict[str, list[str]]:
    """Tell what begins with each commit, or may do so, since a step's place has some leeway."""
    sentences = defaultdict[int, list[str]](list)
    for found, _, steps in measures:
        for group in by_commit(steps):
            row, what = group[0].row, told(group, found)
            leeway = min(step.row["leeway"] for step in group)
            if group[0].event == "moves":
                what += f", which is {row['direction']}"
            if group[0].undone_at:
                what += f". That was undone at {abbreviated(group[0].undone_at)}"
            for age in range(row["age"] - leeway, row["age"] + leeway + 1):
                place = f"Near it, at {abbreviated(row['after'])}"
                if age == row["age"]:
                    place = "From about here on" if leeway else "From here on"
                sentences[age].append(f"{place}, {what}.")
    found = measures[0].found
    commits, subjects, noun = found.commits, found.order.subjects, found.along.capitalize()
    standings = {}
    for age, commit in enumerate(commits[::-1][:MAX_ROWS]):
        subject = f": {subjects[-1 - age]}" if subjects and subjects[-1 - age] else "."
        position = f"{noun} {len(commits) - age:,} of {len(commits):,}{subject}"
        standings[commit] = [position, *(sentences[age] or ["No lasting change was found here."])]
    return standings
