"""pytest-benchmark's JSON and CSV. The file is one algorithm, and each benchmark an instance."""

import math
from collections import Counter
from copy import copy

from perfkb.errors import PerfkbError, some
from perfkb.names import spell_number
from perfkb.readers.collected import Runs, build_name
from perfkb.readers.entries import Entry, entries_of, has_header, is_json, is_json_with, read_json
from perfkb.readers.formats.pytest_outcomes import is_report, paired, statuses_of
from perfkb.readers.request import Request
from perfkb.readers.source import Source
from perfkb.store.records import Batch, Value

_NO_OUTCOMES = (
    "The file does not say whether its tests passed. "
    "To count those that failed, import what pytest --junitxml wrote together with it."
)


def recognises(source: Source, request: Request) -> bool:
    """A file of benchmarks, or pytest's report of outcomes in the same import as one."""
    if _has_benchmarks(source):
        return True
    return is_report(source) and any(map(_has_benchmarks, source.siblings))


def _has_benchmarks(source: Source) -> bool:
    json = is_json_with(source, "benchmarks", "machine_info", "fullname")
    return json or has_header(source, "name", "min", "max", "mean", "stddev", "median", "iqr")


def read(source: Source, request: Request) -> list[Batch]:
    if is_report(source):
        if not any(map(_has_benchmarks, source.siblings)):
            hint = "Import it with what --benchmark-json wrote."
            raise PerfkbError("this is pytest's report of outcomes", hint=hint)
        return []
    if is_json(source):
        document = read_json(source)
        entries = document.parts("benchmarks")
    else:
        document = Entry({}, source.name)
        entries = entries_of(source.table, ["name"], ["median"])
    algorithm = _build_name(source, request)
    facts = _facts(document)
    names = [entry.name("fullname", "name") for entry in entries]
    twice = [name for name, count in Counter(names).items() if count > 1]
    if twice:
        hint = "It seems to compare several saved runs. Import their JSON files instead."
        raise PerfkbError(f"the benchmark '{twice[0]}' comes more than once", hint=hint)

    runs = Runs(source, "pytest-benchmark", {"time": "lower"})
    reports = _reports_of(source)
    if reports:
        statuses = statuses_of(names, reports)
    else:
        statuses = ["solved"] * len(names)
        runs.notes.append(_NO_OUTCOMES)
    summarised = []
    for name, entry, status in zip(names, entries, statuses, strict=True):
        stats = entry.part("stats") if "stats" in entry.values else entry
        times = _rounds(stats)
        if not times:
            times = [stats.seconds("median")]
            summarised.append(name)
        for time in times:
            runs.add(algorithm, name, status, {"time": time, **facts})
        runs.describe("instance", name, _attributes(name, entry))
    if summarised:
        runs.notes.append(
            f"The rounds of {some(summarised)} are not all in the file: the median is the one run."
        )
    batch = runs.batch(request, repeats=True)
    batch.origins = [each.origin for each in (source, *reports)]
    return [batch]


def _facts(document: Entry) -> dict[str, Value]:
    """What all runs of the file have in common."""
    commit = document.part("commit_info")
    facts: dict[str, Value] = {
        "date": document.text("datetime"),
        "host": document.part("machine_info").text("node"),
    }
    if commit.text("id") != "unversioned":
        facts |= {"commit": commit.text("id"), "branch": commit.text("branch")}
    return facts


def _build_name(source: Source, request: Request) -> str:
    """A report is no other build, so `main.json` beside `main.xml` is still called `main`."""
    build = copy(source)
    build.siblings = [each for each in source.siblings if not is_report(each)]
    return build_name(build, request)


def _reports_of(source: Source) -> list[Source]:
    """Those of pytest's reports in the import that belong to this file of benchmarks."""
    reports = [each for each in source.siblings if is_report(each)]
    if not reports:
        return []
    files = [each for each in source.siblings if not is_report(each) and _has_benchmarks(each)]
    return [report for report, file in paired(reports, files) if file is source]


def _attributes(name: str, entry: Entry) -> dict[str, Value]:
    attributes: dict[str, Value] = {"family": name.partition("[")[0], "group": entry.text("group")}
    parameters = {
        f"source {key}" if key in attributes else key: _attribute(value)
        for key, value in entry.part("params").values.items()
    }
    return parameters | attributes


def _rounds(stats: Entry) -> list[float]:
    """The seconds per iteration of all rounds, or of none, since a part would be biased."""
    times = stats.array("data")
    are_times = all(isinstance(time, float) and 0 <= time < math.inf for time in times)
    return times if len(times) == stats.number("rounds") and are_times else []


def _attribute(value: object) -> Value:
    """A parameter that is a plain value. Other objects are written with a varying address."""
    if isinstance(value, float):
        return value if math.isfinite(value) else spell_number(value)
    if isinstance(value, bool):
        return float(value)
    return value if isinstance(value, str) and not value.startswith("UNSERIALIZABLE[") else None
