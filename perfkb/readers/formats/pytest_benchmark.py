"""pytest-benchmark's JSON and CSV. The file is one algorithm, and each benchmark an instance.

It lists a test whose assertion failed after the timing just like one that passed. Only pytest's own
report, in JUnit's XML, says how each test ended.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from perfkb.errors import PerfkbError, at_place, some
from perfkb.names import spell_number
from perfkb.readers.collected import Runs, are_finite, build_name
from perfkb.readers.entries import Entry, entries_of, has_header
from perfkb.readers.interface import File
from perfkb.readers.json_documents import is_json, is_json_with, read_json
from perfkb.readers.markup import read_xml, root_tag
from perfkb.readers.source import Source
from perfkb.store.batch import Batch
from perfkb.store.records import Value

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_NO_OUTCOMES = (
    "The file does not say whether its tests passed. "
    "To count those that failed, import what pytest --junitxml wrote together with it."
)
_PROLOG_BYTES = 1024


def recognises(file: File) -> bool:
    """pytest's report of outcomes counts too, in the same import as a file of benchmarks."""
    candidates = file.source.siblings if _is_report(file.source) else [file.source]
    return any(map(_has_benchmarks, candidates))


def _has_benchmarks(source: Source) -> bool:
    json = is_json_with(source, "benchmarks", "machine_info", "fullname")
    return json or has_header(source, "name", "min", "max", "mean", "stddev", "median", "iqr")


def read(file: File) -> Batch | None:
    source = file.source
    if _is_report(source):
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
    builds = [sibling for sibling in source.siblings if not _is_report(sibling)]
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
        statuses = _statuses_of(names, reports)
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
    reports = list(filter(_is_report, source.siblings))
    files = list(filter(_has_benchmarks, builds)) if reports else []
    return [report for report, file in _paired(reports, files) if file is source]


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


def _is_report(source: Source) -> bool:
    return root_tag(source.head[:_PROLOG_BYTES]) in ("testsuites", "testsuite")


def _paired(reports: Sequence[Source], files: Sequence[Source]) -> Iterator[tuple[Source, Source]]:
    """Pair each report with the only file that shares its folder and name, or else one or none."""
    candidates: dict[tuple[Path | None, str | None], list[Source]] = {}
    for file in files:
        for key in _keys(file):
            candidates.setdefault(key, []).append(file)
    for report in reports:
        found = [candidates[key][0] for key in _keys(report) if len(candidates.get(key, ())) == 1]
        if not found:
            raise PerfkbError(
                "it is not clear which file of benchmarks this report of pytest belongs to",
                place=report.name,
                hint="Give the two one name, such as main.json and main.xml, "
                "or import them by themselves.",
            )
        yield report, found[0]


def _keys(source: Source) -> list[tuple[Path | None, str | None]]:
    folder, name = source.path.parent, source.stem
    return [(folder, name), (folder, None), (None, name), (None, None)]


def _statuses_of(tests: Sequence[str], reports: Sequence[Source]) -> list[str]:
    """Return the status of each test, given as in `test_a.py::TestSort::test_list[8]`."""
    cases: dict[str, list[Element]] = {}
    for report in reports:
        with at_place(report.name):
            for case in read_xml(report).iter("testcase"):
                cases.setdefault(case.get("name", ""), []).append(case)
    statuses = []
    for test in tests:
        module, name = _address(test)
        alike = cases.get(name, [])
        exact = [case for case in alike if case.get("classname", "") == module]
        # --junit-prefix puts something before the module.
        prefixed = [case for case in alike if case.get("classname", "").endswith(f".{module}")]
        if not exact and not prefixed:
            hint = "Both files must come from one run of pytest."
            raise PerfkbError(f"the report has no test '{test}'", place=reports[0].name, hint=hint)
        statuses.append(_status(exact or prefixed))
    return statuses


def _address(test: str) -> tuple[str, str]:
    """Return the `classname` and `name` under which pytest reports a node id."""
    path, bracket, parameters = test.partition("[")
    file, *inner = path.split("::")
    module = file.removesuffix(".py").replace("/", ".")
    *outer, name = [module, *inner]
    return ".".join(outer), name + bracket + parameters


def _status(cases: Sequence["Element"]) -> str:
    """A test that fails, and then has an error in its teardown, is reported twice."""
    ends = [end for case in cases for end in case]
    if any(end.tag == "failure" or end.get("type") == "pytest.xfail" for end in ends):
        return "wrong"
    return "crash" if any(end.tag == "error" for end in ends) else "solved"
