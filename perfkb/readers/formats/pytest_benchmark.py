"""pytest-benchmark's JSON and CSV. The file is one algorithm, and each benchmark an instance."""

import math
from collections import Counter
from collections.abc import Sequence

from perfkb.errors import PerfkbError, some
from perfkb.names import spell_number
from perfkb.readers.collected import Runs, are_finite, build_name
from perfkb.readers.entries import Entry, entries_of, has_header
from perfkb.readers.formats.pytest_outcomes import is_report, paired, statuses_of
from perfkb.readers.interface import File
from perfkb.readers.json_documents import is_json, is_json_with, read_json
from perfkb.readers.source import Source
from perfkb.store.records import Batch, Value

_NO_OUTCOMES = (
    "The file does not say whether its tests passed. "
    "To count those that failed, import what pytest --junitxml wrote together with it."
)


def recognises(file: File) -> bool:
    """pytest's report of outcomes counts too, in the same import as a file of benchmarks."""
    candidates = file.source.siblings if is_report(file.source) else [file.source]
    return any(map(_has_benchmarks, candidates))


def _has_benchmarks(source: Source) -> bool:
    json = is_json_with(source, "benchmarks", "machine_info", "fullname")
    return json or has_header(source, "name", "min", "max", "mean", "stddev", "median", "iqr")


def read(file: File) -> Batch | None:
    source = file.source
    if is_report(source):
        if not any(map(_has_benchmarks, source.siblings)):
            hint = "Import it with what --benchmark-json wrote."
            raise PerfkbError("this is pytest's report of outcomes", hint=hint)
        return None
    if is_json(source):
        document = read_json(source)
        entries = document.parts("benchmarks")
    else:
        document = Entry({}, source.name)
        entries = entries_of(source.table, ["name"], ["median"])
    # A report is no other build, so `main.json` beside `main.xml` is still called `main`.
    builds = [sibling for sibling in source.siblings if not is_report(sibling)]
    algorithm = file.request.algorithm or build_name(source, builds)
    facts = _facts(document)
    names = [entry.name("fullname", "name") for entry in entries]
    twice = [name for name, count in Counter(names).items() if count > 1]
    if twice:
        hint = "It seems to compare several saved runs. Import their JSON files instead."
        raise PerfkbError(f"the benchmark '{twice[0]}' comes more than once", hint=hint)

    runs = Runs(source, "pytest-benchmark", {"time": "lower"})
    reports = _reports_of(source, builds)
    if reports:
        statuses = statuses_of(names, reports)
    else:
        statuses = ["solved"] * len(names)
        runs.notes.append(_NO_OUTCOMES)
    summarised = []
    for name, entry, status in zip(names, entries, statuses, strict=True):
        stats = entry.part("stats") if "stats" in entry.values else entry
        if not (times := _rounds(stats)):
            summarised.append(name)
        runs.add(algorithm, name, status, {"time": times or stats.seconds("median"), **facts})
        runs.describe("instance", name, _attributes(name, entry))
    if summarised:
        runs.notes.append(
            f"The rounds of {some(summarised)} are not all in the file: the median is the one run."
        )
    batch = runs.batch(repeats=True)
    batch.origins = [source.origin, *(report.origin for report in reports)]
    return batch


def _facts(document: Entry) -> dict[str, Value]:
    """Return what all runs of the file have in common."""
    commit = document.part("commit_info")
    facts: dict[str, Value] = {
        "date": document.text("datetime"),
        "host": document.part("machine_info").text("node"),
    }
    if commit.text("id") != "unversioned":
        facts |= {"commit": commit.text("id"), "branch": commit.text("branch")}
    return facts


def _reports_of(source: Source, builds: Sequence[Source]) -> list[Source]:
    """Return those of pytest's reports in the import that belong to this file of benchmarks."""
    reports = list(filter(is_report, source.siblings))
    files = list(filter(_has_benchmarks, builds)) if reports else []
    return [report for report, file in paired(reports, files) if file is source]


def _attributes(name: str, entry: Entry) -> dict[str, Value]:
    attributes: dict[str, Value] = {"family": name.partition("[")[0], "group": entry.text("group")}
    parameters = {
        f"source {key}" if key in attributes else key: _attribute(value)
        for key, value in entry.part("params").values.items()
    }
    return parameters | attributes


def _rounds(stats: Entry) -> list[float]:
    """Return the seconds per iteration of all rounds, or of none, since a part would be biased."""
    times = stats.array("data")
    are_times = are_finite(times) and min(times, default=0) >= 0
    return times if len(times) == stats.number("rounds") and are_times else []


def _attribute(value: object) -> Value:
    """Return a parameter that is a plain value. Other objects have a varying address."""
    if isinstance(value, float):
        return value if math.isfinite(value) else spell_number(value)
    if isinstance(value, bool):
        return float(value)
    return value if isinstance(value, str) and not value.startswith("UNSERIALIZABLE[") else None
