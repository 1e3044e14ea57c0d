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
from perfkb.names import SETTINGS, abbreviated, spell_name, spell_value
from perfkb.questions.algorithms.commit_order import commits_of
from perfkb.questions.algorithms.timelines import Timelines, timelines_of
from perfkb.questions.clauses import Named
from perfkb.report import competition
from perfkb.report.further_sections import other_measures
from perfkb.report.history_charts import single_histories, stacked
from perfkb.report.history_evidence import Sequencing
from perfkb.report.inquiry import Inquiry, refusal
from perfkb.report.lasting_changes import Step, by_commit, net_changes, steps_of, told
from perfkb.report.page import Part, Section
from perfkb.report.wording import MAX_ROWS, agreeing, listed, only_first, short_names

_MAX_BENCHMARKS, _MAX_POINTS = 300, 60_000
"""The page holds a chart for each benchmark, up to these limits."""
_FEW_COMMITS = 12
"""So few, such as the releases of a solver, are also ranked."""
_UNTOLD = "The history cannot be searched for lasting changes."
_NAMED_REGRESSIONS, _NAMED_FOR_OTHER_MEASURES = 5, 2
_MAX_OTHER_MEASURES = 5
_SUBJECT_LENGTH = 60
_OTHER_FATES = {
    "undone": ("was later undone", "were later undone"),
    "a return": ("only ends a short dip", "only end short dips"),
    "discontinued": ("is in benchmarks that no longer run", "are in benchmarks that no longer run"),
}
_COLUMNS = ("after", "ratio", "low", "high", "direction", "certain", "leeway", "subject")
"""With the benchmark, a phone shows the first two. A laptop has room for all."""


class _Changes(NamedTuple):
    """The steps of one measure, with the `inquiry` into its benchmarks and the `part` shown."""

    inquiry: Inquiry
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
    found = changes.found
    first, *others = _sections(inquiry, order, changes)
    yield from (first._replace(choices=found.commits[::-1][:MAX_ROWS]), *others)
    inquiry = changes.inquiry
    if inquiry.has_jobs:
        yield Section("Then and now", list(_net(changes)), remark=_one_machine(inquiry))
        return
    algorithms = {commit: name for name, commit in commits_of(inquiry.selection).items()}
    newest_first = [algorithms[commit] for commit in found.commits[::-1]]

    # Benchmarks come and go, and two commits can be compared only on those that both ran.
    has_gaps = any(len(timeline.places) < len(found.commits) for timeline in found.timelines)
    common = inquiry
    if has_gaps and not inquiry.selection.policy:
        common = inquiry.with_clause("missing", "drop")
    yield _ends(common, changes, newest_first)
    if len(found.commits) <= _FEW_COMMITS:
        yield from competition.sections(common, are_rivals=False)
    elif len(found.timelines) > 1:
        yield competition.any_two(inquiry, newest_first, rival="next")


def of_its_unit(inquiry: Inquiry) -> Inquiry:
    """Leave out the benchmarks of units that never have the measure, such as bytes for a time."""
    selection = inquiry.selection
    unit = selection.dataset.fields_of("instance").get("unit")
    measure = selection.dataset.fields_of("run").get(selection.criterion.criterion.measure)
    if not (unit and measure):
        return inquiry
    units = selection.workspace.column(
        f"""select distinct {unit.column} from {selection.groups.chosen("instance")}
        where id in (select instance from {selection.runs()} where {measure.column} is not null)
        order by 1"""
    )
    if None in units or not 0 < len(units) < len(selection.values_of(Named("unit"))):
        return inquiry
    spelled = ", ".join(map(spell_value, units))
    return inquiry.where(agreeing(units, f"unit = {spelled}", f"unit in [{spelled}]"))


def _one_machine(inquiry: Inquiry) -> str:
    """Say why no two commits are compared, with the clause for the machine of the last job."""
    selection, settings = inquiry.selection, {}
    for name in filter(selection.dataset.fields_of("algorithm").get, SETTINGS):
        *earlier, last = selection.described("algorithm", name).values()
        if set(earlier) - {last}:
            settings[name] = last
    if "machine" in settings:
        settings.pop("host", None)  # the real name, which a page does not publish
    clause = " and ".join(f"{name} = {spell_value(value)}" for name, value in settings.items())
    return (
        f"No two {inquiry.algorithm}s are compared as wholes, since some ran on several machines "
        f'or in several environments. For that, add "among {clause}".'
    )


def of_releases(inquiry: Inquiry, along: str) -> Iterator[Section]:
    """Yield the sections of a dataset whose instances are the same benchmarks in each release."""
    order = Sequencing("release", along)
    for section in _sections(inquiry, order, _changes(inquiry, order)):
        yield section._replace(standings={})


def _changes(inquiry: Inquiry, order: Sequencing) -> _Changes:
    inquiry = of_its_unit(inquiry)
    selection = inquiry.selection
    found = timelines_of(selection, Named(order.along) if order.along else None)
    part = inquiry.part(f"steps(along = {spell_name(order.along)})" if order.along else "steps")
    steps = steps_of(part.table.rows, found, short_names(selection))
    return _Changes(inquiry, found._replace(along=order.noun), part, steps)


def _sections(inquiry: Inquiry, order: Sequencing, changes: _Changes) -> list[Section]:
    """Return the lasting changes of each measure, and a chart of any one benchmark."""
    _, found, part, steps = changes
    selection = changes.inquiry.selection
    if part.remark and len(found.commits) < SHORTEST:
        remark = f"Lasting changes can be told from noise once there are {SHORTEST} {order.noun}s."
        return [Section("Changes", remark=remark)]
    if part.remark:
        return [Section("Changes", [_UNTOLD, part.remark], [Part(part.query)])]
    every, sections, steady = [changes], [], [] if steps else [found.measure]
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
            elif not other.part.remark:
                steady.append(measure.name)

    most = max(min(_MAX_BENCHMARKS, _MAX_POINTS // len(found.commits)), 1)
    histories = single_histories(selection, found, [step.row for step in steps], found.commits)
    charts = list(islice(histories, most))
    if charts and len(found.timelines) > 1:
        limit = only_first(most, found.timelines, "benchmarks")
        if len(charts) < min(most, len(found.timelines)):
            limit = [f"A benchmark needs {SHORTEST} successful runs to be drawn."]
        menu = Part(part.query, charts=charts, remark=" ".join(limit), title="Benchmark")
        sections.append(Section("Any benchmark", parts=[menu]))

    first, last = (abbreviated(found.commits[end]) for end in (0, -1))
    span = f"{counted(len(found.commits), order.noun)} from {first} to {last}, {order.basis}"
    findings = list(_highlights(changes, _NAMED_REGRESSIONS)) if steps else []
    if steady:
        findings.append(f"No lasting change is found in {listed(steady, len(steady))}.")
    if inquiry.has_jobs:
        span += f", measured in {len(selection.described('algorithm')):,} jobs"
    findings.append(f"The history has {span}.")
    return [Section("Changes", findings, _shown(changes), standings=_standings(every)), *sections]


def _shown(changes: _Changes) -> list[Part]:
    inquiry, found, part, steps = changes
    columns = [*found.timelines[0].names, *_COLUMNS, "bisect" if found.order.subjects else "before"]
    table = replace(part.table, columns=[name for name in columns if name in part.table.columns])
    parts, rows = [part._replace(table=table)], [step.row for step in steps]
    with suppress(PerfkbError):
        parts.append(Part(charts=[stacked(inquiry.selection, found, rows, found.commits)]))
    return parts


def _highlights(changes: _Changes, most: int) -> Iterator[str]:
    """Yield the regressions in force, by commit and largest first, and the largest improvement."""
    found, steps = changes.found, changes.steps

    def sentence(group: Sequence[Step]) -> str:
        row = group[0].row
        place = "Near" if all(step.row["leeway"] for step in group) else "At"
        if subject := str(row.get("subject") or ""):
            subject = f' ("{shorten(subject, _SUBJECT_LENGTH, placeholder=" …")}")'
        return f"{place} {abbreviated(row['after'])}{subject}, {told(group, found)}."

    regressions = by_commit(step for step in steps if step.loss > 0)
    if in_force := [group for group in regressions if group[0].fate == "in force"]:
        limit = f", of which these are the {most} largest" if len(in_force) > most else ""
        verb = agreeing(in_force, "is", "are")
        yield f"{counted(len(in_force), 'regression')} {verb} still in force{limit}."
        yield from map(sentence, in_force[:most])
    else:
        yield f"No regression of {found.measure} is in force."
    for fate, verbs in _OTHER_FATES.items():
        if groups := [group for group in regressions if group[0].fate == fate]:
            noun = counted(len(groups), "other regression" if in_force else "regression")
            yield f"{noun} {agreeing(groups, *verbs)}."
    if gains := by_commit(step for step in steps if step.loss < 0 and step.fate == "in force"):
        which, first = agreeing(gains, "improvement", "largest improvement"), sentence(gains[0])
        yield f"The {which} that lasts: {first[0].lower()}{first[1:]}"


def _net(changes: _Changes) -> Iterator[str]:
    found, counts = changes.found, net_changes(changes.steps)
    if ways := [f"{way} on {count:,}" for way, count in counts.items() if count]:
        benchmarks = counted(len(found.timelines), "benchmark")
        yield f"Lasting changes leave the last {found.along} {listed(ways)} of {benchmarks}."


def _ends(inquiry: Inquiry, changes: _Changes, newest_first: Sequence[str]) -> Section:
    """The steps say which benchmarks differ. Comparing the two ends also shows a slow drift."""
    newest, oldest = spell_value(newest_first[0]), spell_value(newest_first[-1])
    part = inquiry.part(f"compare({newest}, {oldest})")
    findings, last = list(_net(changes)), f"last {inquiry.algorithm}"
    if part.table and (row := part.table[0])["low"] is not None:
        if row["low"] > 0 or row["high"] < 0:
            way = "better" if row["low"] > 0 else "worse"
            findings.append(f"On the benchmarks that both ran, the {last} is {way} than the first.")
        elif not findings:
            findings.append(f"The {last} is not clearly better or worse than the first.")
    return Section("Then and now", findings, [part])


def _standings(measures: Sequence[_Changes]) -> dict[str, list[str]]:
    """Tell what begins with each commit, or may do so, since a step's place has some leeway."""
    sentences = defaultdict[int, list[str]](list)
    for _, found, _, steps in measures:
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
