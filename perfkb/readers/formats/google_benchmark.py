"""Google Benchmark's JSON and CSV. The file is one algorithm, and each benchmark an instance."""

import re
from collections.abc import Sequence

from perfkb.errors import counted, some
from perfkb.readers.collected import Runs, build_name
from perfkb.readers.entries import Entry, entries_of, has_header, is_json, is_json_with, number_in, read_json
from perfkb.readers.request import Request
from perfkb.readers.source import Source
from perfkb.store.records import Batch, Value

_PER_SECOND = {"ns": 1e9, "us": 1e6, "ms": 1e3, "s": 1.0}
_RATES = ("bytes_per_second", "items_per_second")
_AGGREGATE = re.compile(r"(.+)_(mean|median|stddev|cv|BigO|RMS)", re.DOTALL)
_NO_COUNTERS = (
    *("name", "run_name", "label", "family_index", "per_family_instance_index", "repetitions", "repetition_index"),
    *("threads", "iterations", "real_time", "cpu_time", "time", "cpu", "error_message"),
)


def recognises(source: Source, request: Request) -> bool:
    json = is_json_with(source, "benchmarks", "real_time", "mhz_per_cpu")
    return json or has_header(source, "name", "iterations", "real_time", "cpu_time")


def read(source: Source, request: Request) -> list[Batch]:
    document = read_json(source) if is_json(source) else Entry({}, source.name)
    entries = document.parts("benchmarks") if is_json(source) else _csv_entries(source)
    algorithm, context = build_name(source, request), document.part("context")
    runs = Runs(source, "Google Benchmark", {"time": "lower", "cpu": "lower"})
    facts: dict[str, Value] = {"date": context.text("date"), "host": context.text("host_name")}
    summarised, skipped = [], []
    for name, kinds in _by_benchmark(entries).items():
        taken = kinds.get("run") or kinds.get("median") or kinds.get("mean") or []
        summarised += [name] if taken and "run" not in kinds else []
        for entry in taken:
            failed = entry.values.get("error_occurred") in (True, "true", "True", "TRUE")
            if not failed and (entry.values.get("skipped") or entry.text("error_message")):
                skipped.append(name)
                continue
            values = {"error": entry.text("error_message")} if failed else _measured(entry, runs)
            runs.add(algorithm, name, "crash" if failed else "solved", {**values, **facts})
            runs.describe("instance", name, {"family": name.partition("/")[0]})
    if summarised:
        runs.notes.append(f"Only aggregates are given for {some(summarised)}: the median, or mean, is the one run.")
    if skipped := [*dict.fromkeys(skipped)]:
        runs.notes.append(f"Left out {counted(len(skipped), 'skipped benchmark')}: {some(skipped)}.")
    return [runs.batch(request, repeats=True)]


def _csv_entries(source: Source) -> list[Entry]:
    texts = ("name", "time_unit", "label", "error_occurred", "error_message")
    numbers = ("iterations", "real_time", "cpu_time", *_RATES)
    return entries_of(source.table, texts, numbers, counters=True)


def _by_benchmark(entries: Sequence[Entry]) -> dict[str, dict[str, list[Entry]]]:
    """Each benchmark's entries by kind: `run`, or the name of an aggregate."""
    names = {entry.name("name") for entry in entries}
    found: dict[str, dict[str, list[Entry]]] = {}
    for entry in entries:
        name, kind = entry.name("run_name", "name"), "run"
        if entry.text("run_type") == "aggregate":
            kind = entry.text("aggregate_name") or "aggregate"
        elif not entry.text("run_type") and (suffixed := _AGGREGATE.fullmatch(name)):
            # CSV and old JSON mark an aggregate only by its suffix, and a benchmark may be called BM_mean.
            stem, suffix = suffixed.groups()
            if f"{stem}_{'RMS' if suffix in ('BigO', 'RMS') else 'stddev'}" in names:
                name, kind = stem, suffix
        found.setdefault(name, {}).setdefault(kind, []).append(entry)
    return found


def _measured(entry: Entry, runs: Runs) -> dict[str, Value]:
    """The times in seconds, and the counters, which become measures."""
    unit = (entry.text("time_unit") or "ns").lower()
    if unit not in _PER_SECOND:
        raise entry.error(f"unknown time_unit '{unit}'")
    values: dict[str, Value] = {"time": entry.seconds("real_time") / _PER_SECOND[unit]}
    values["cpu"] = entry.seconds("cpu_time") / _PER_SECOND[unit]
    for key, value in entry.values.items():
        if key not in _NO_COUNTERS and number_in(value) is not None:
            runs.measures.setdefault(key, "higher" if key in _RATES else None)
            values[key] = entry.number(key)
    return values
