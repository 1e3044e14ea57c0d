"""pytest-benchmark's JSON and CSV. The file is one algorithm, and each benchmark an instance."""

import math
from collections import Counter

from perfkb.errors import PerfkbError, some
from perfkb.names import spell_number
from perfkb.readers.collected import Runs, build_name
from perfkb.readers.entries import Entry, entries_of, has_header, is_json, is_json_with, read_json
from perfkb.readers.request import Request
from perfkb.readers.source import Source
from perfkb.store.records import Batch, Value


def recognises(source: Source, request: Request) -> bool:
    json = is_json_with(source, "benchmarks", "machine_info", "fullname")
    return json or has_header(source, "name", "min", "max", "mean", "stddev", "median", "iqr")


def read(source: Source, request: Request) -> list[Batch]:
    document = read_json(source) if is_json(source) else Entry({}, source.name)
    entries = document.parts("benchmarks") if is_json(source) else entries_of(source.table, ["name"], ["median"])
    algorithm, commit = build_name(source, request), document.part("commit_info")
    runs = Runs(source, "pytest-benchmark", {"time": "lower"})
    facts: dict[str, Value] = {"date": document.text("datetime"), "host": document.part("machine_info").text("node")}
    if commit.text("id") != "unversioned":
        facts |= {"commit": commit.text("id"), "branch": commit.text("branch")}
    names, summarised = [entry.name("fullname", "name") for entry in entries], []
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        hint = "It seems to compare several saved runs. Import their JSON files instead."
        raise PerfkbError(f"the benchmark '{twice[0]}' comes more than once", hint=hint)
    for name, entry in zip(names, entries, strict=True):
        stats = entry.part("stats") if "stats" in entry.values else entry
        times = _rounds(stats)
        summarised += [] if times else [name]
        for time in times or [stats.seconds("median")]:
            runs.add(algorithm, name, "solved", {"time": time, **facts})
        described = {key: _attribute(value) for key, value in entry.part("params").values.items()}
        runs.describe("instance", name, described | {"family": name.partition("[")[0], "group": entry.text("group")})
    if summarised:
        runs.notes.append(f"The rounds of {some(summarised)} are not all in the file: the median is the one run.")
    return [runs.batch(request, repeats=True)]


def _rounds(stats: Entry) -> list[float]:
    """The seconds per iteration of every round. Saved runs leave them out, and a part of them would be biased."""
    times = stats.array("data")
    whole = len(times) == stats.number("rounds") and all(isinstance(t, float) and 0 <= t < math.inf for t in times)
    return times if whole else []


def _attribute(value: object) -> Value:
    """A parameter that is a plain value. pytest-benchmark writes other objects with their address, which varies."""
    if isinstance(value, float):
        return value if math.isfinite(value) else spell_number(value)
    if isinstance(value, bool):
        return float(value)
    return value if isinstance(value, str) and not value.startswith("UNSERIALIZABLE[") else None
