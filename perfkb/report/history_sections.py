"""The sections of a report on a history: one program, commit after commit."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from perfkb.analysis.histories import SHORTEST
from perfkb.answers.answer import Answer
from perfkb.answers.cells import printable
from perfkb.errors import PerfkbError, counted
from perfkb.names import spell_name, spell_value
from perfkb.questions.algorithms.timelines import Timelines, timelines_of
from perfkb.questions.clauses import Named
from perfkb.questions.selection import Selection
from perfkb.report import competition_sections, pair_section
from perfkb.report.history_charts import history, single_histories
from perfkb.report.history_evidence import BY_NAME, Sequencing
from perfkb.report.inquiry import Inquiry, refusal
from perfkb.report.sections import MOST_ROWS, Contents, Part, Section
from perfkb.report.wording import better_way, moved

_MOST_POINTS = 60_000
_MOST_BENCHMARKS = 300
"""The page holds a chart for each benchmark, up to these limits."""
_FEW_COMMITS = 12
"""So few, such as the releases of a solver, are also ranked."""
_UNTOLD = "No lasting changes can be told."
_NAMED_STEPS = 5
_LONG_HASH = 20
_SHORT_HASH = 10

Row = Mapping[str, Any]


def contents(inquiry: Inquiry, selection: Selection, order: Sequencing) -> Contents:
    """Of a dataset whose algorithms are the commits."""
    try:
        found = timelines_of(selection, Named(order.along) if order.along else None)
    except PerfkbError as error:
        ranked = competition_sections.contents(inquiry, selection, are_rivals=False)
        lack = Section("Changes", [_UNTOLD, refusal(error)])
        return replace(ranked, sections=[lack, *ranked.sections])
    steps, *others = sections(inquiry, order, found)
    newest_first = found.commits[::-1]

    # Benchmarks come and go, and two commits can be compared only on those that both ran.
    has_gaps = any(len(each.places) < len(found.commits) for each in found.timelines)
    if has_gaps and not selection.policy:
        inquiry = inquiry.with_clause("missing", "drop")
    offered = newest_first[:MOST_ROWS]
    if steps.parts and steps.parts[0].table is not None:
        steps.standings = _standings(steps.parts[0].table, found, offered, order.noun)
    own = [steps, *others, _ends(inquiry, found, order.noun)]
    if len(found.commits) <= _FEW_COMMITS:
        ranked = competition_sections.contents(inquiry, inquiry.selection(), are_rivals=False)
        return replace(ranked, sections=own + ranked.sections)
    if len(found.timelines) > 1:
        outcomes = pair_section.outcomes_or_refusal(inquiry.selection())
        own.append(pair_section.section(inquiry, outcomes, newest_first, rival="next"))
    return Contents(own, algorithms=offered, noun=order.noun)


def sections(inquiry: Inquiry, order: Sequencing, found: Timelines) -> list[Section]:
    """The lasting changes, and a chart of any one benchmark."""
    question = f"steps(along = {spell_name(order.along)})" if order.along else "steps"
    part = inquiry.part(question)
    if part.table is None and len(found.commits) < SHORTEST:
        remark = f"Lasting changes can be told from noise once there are {SHORTEST} {order.noun}s."
        return [Section("Changes", remark=remark)]
    if part.table is None:
        return [Section("Changes", [_UNTOLD, part.remark], [Part(part.query)])]
    rows = part.table.rows
    findings = [_overview(rows, found, order), *_highlights(rows, found)]
    changes = Section("Changes", findings, [part])
    found = found._replace(along=order.noun)
    measure = "time (s)" if found.measure == "time" else printable(found.measure)
    with suppress(PerfkbError):
        changes.parts.append(Part(charts=[history(found, rows, found.commits, measure)]))
    return [changes, *_benchmarks(part, found, measure)]


def _overview(rows: list[Any], found: Timelines, order: Sequencing) -> str:
    first, last = _short(found.commits[0]), _short(found.commits[-1])
    basis = "in the order of import"
    if order.along:
        basis = f"ordered by {'name' if order.along == BY_NAME else order.along}"
    span = f"{counted(len(found.commits), order.noun)} from {first} to {last}, {basis}"
    if not rows:
        return f"In the {span}, no lasting change is found."
    counts = Counter(row["direction"] for row in rows)
    ways = " and ".join(f"{count:,} for the {way}" for way, count in sorted(counts.items())[::-1])
    sentence = f"The {span}, bring {counted(len(rows), 'change')}"
    if len(found.timelines) > 1:
        changed = len({_benchmark(row) for row in rows})
        sentence += f" to {changed:,} of {len(found.timelines):,} benchmarks"
    sentence += f": {ways}."
    if uncertain := sum(not row["certain"] for row in rows):
        sentence += f" Not yet certain: {uncertain:,}."
    return sentence


def _highlights(rows: list[Any], found: Timelines) -> list[str]:
    """The largest change each way, and the latest regression."""
    sentences = []
    for way, noun in (("worse", "regression"), ("better", "improvement")):
        own = [row for row in rows if row["direction"] == way]
        if not own:
            continue
        largest = max(own, key=_size)
        told = {f"The largest {noun}" if len(own) > 1 else f"The {noun}": largest}
        if way == "worse" and own[0]["age"] < largest["age"]:
            told["The latest regression"] = own[0]
        for subject, row in told.items():
            place = f"{'near' if row['leeway'] else 'at'} {_short(row['after'])}"
            sentences.append(f"{subject} is {place}: {_told(row, found)}.")
    if rows:
        sentences.append(f"For {found.measure}, {better_way(found.sign > 0)}.")
    return sentences


def _size(row: Row) -> float:
    """A change to or from failure is larger than any other."""
    ratio = row["ratio"]
    return abs(math.log(ratio)) if ratio and ratio > 0 else math.inf


def _benchmark(row: Row) -> str:
    names = [row["instance"], *([row["algorithm"]] if "algorithm" in row else [])]
    return ", ".join(names[1:] if names[1:] and names[0] == "all" else names)


def _told(row: Row, found: Timelines) -> str:
    doubt = "" if row["certain"] else " (not yet certain)"
    if row["ratio"] is None:
        return f"{_benchmark(row)} changes to or from failed runs, or from a level of 0{doubt}"
    return f"{found.measure} is {moved(row['ratio'] - 1)} for {_benchmark(row)}{doubt}"


def _short(commit: str) -> str:
    is_hash = len(commit) >= _LONG_HASH and set(commit) <= set("0123456789abcdef")
    return commit[:_SHORT_HASH] if is_hash else commit


def _benchmarks(steps: Part, found: Timelines, measure: str) -> list[Section]:
    assert steps.table is not None
    most = max(min(_MOST_BENCHMARKS, _MOST_POINTS // len(found.commits)), 1)
    charts = list(islice(single_histories(found, steps.table.rows, measure), most))
    if len(found.timelines) == 1 or not charts:
        return []
    part = Part(steps.query, charts=charts, title="Benchmark")
    if len(charts) < len(found.timelines):
        offered = f"{len(charts):,} of {len(found.timelines):,}"
        part.remark = f"Only {offered} can be drawn, those that changed first."
    return [Section("Any benchmark", parts=[part])]


def _ends(inquiry: Inquiry, found: Timelines, noun: str) -> Section:
    """This also shows a slow drift, which is no step."""
    first, last = found.commits[0], found.commits[-1]
    part = inquiry.part(f"compare({spell_value(last)}, {spell_value(first)})")
    title = "Then and now"
    if part.table is None:
        return Section(title, parts=[part])
    row = part.table.rows[0]
    findings = []
    if row["low"] is not None:
        verdict = "differs from the first by no more than may be chance"
        if row["low"] > 0 or row["high"] < 0:
            verdict = f"is {'better' if row['low'] > 0 else 'worse'} than the first"
        elif row["wins"] and row["losses"]:
            verdict = "is neither clearly better nor worse than the first: changes go both ways"
        findings.append(f"On the whole, the last {noun} {verdict}.")
    if (benchmarks := part.table.basis.instances) > 1:
        findings.append(
            f"Counting differences of any size, the last {noun} beats the first on "
            f"{row['wins']:,} and loses on {row['losses']:,} of {benchmarks:,} benchmarks."
        )
    return Section(title, findings, [part])


def _standings(
    steps: Answer, found: Timelines, offered: list[str], noun: str
) -> dict[str, list[str]]:
    """What begins with each commit, or may do so, since a step's place has some leeway."""
    near = defaultdict[int, list[Row]](list)
    for step in sorted(steps.rows, key=_size, reverse=True):
        for age in range(step["age"] - step["leeway"], step["age"] + step["leeway"] + 1):
            near[age].append(step)
    standings = {}
    for age, commit in enumerate(offered):
        total = len(found.commits)
        sentences = [f"{noun.capitalize()} {total - age:,} of {total:,}."]
        for row in near[age][:_NAMED_STEPS]:
            place = f"Near it, at {_short(row['after'])}"
            if row["age"] == age:
                place = "From about here on" if row["leeway"] else "From here on"
            sentences.append(f"{place}, {_told(row, found)}, which is {row['direction']}.")
        if len(near[age]) > _NAMED_STEPS:
            sentences.append(f"The table has {len(near[age]) - _NAMED_STEPS:,} more.")
        if not near[age]:
            sentences.append("No lasting change was found here.")
        standings[commit] = sentences
    return standings
