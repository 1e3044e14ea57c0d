"""Google Benchmark's JSON and CSV. The file is one algorithm, and each benchmark an instance."""

from perfkb.errors import counted, some
from perfkb.readers.collected import Runs, build_name
from perfkb.readers.entries import (
    Entry,
    entries_of,
    has_header,
    is_json,
    is_json_with,
    number_in,
    read_json,
)
from perfkb.readers.formats.google_benchmark_entries import RUN, STATISTICS, benchmarks_of
from perfkb.readers.request import Request
from perfkb.readers.source import Source
from perfkb.readers.vocabulary import numbered
from perfkb.store.records import Batch, Value

_PER_SECOND = {"ns": 1e9, "us": 1e6, "ms": 1e3, "s": 1.0}
_RATES = ("bytes_per_second", "items_per_second")
_NO_COUNTERS = (
    *(
        "name",
        "run_name",
        "label",
        "family_index",
        "per_family_instance_index",
        "repetitions",
        "repetition_index",
    ),
    *("threads", "iterations", "real_time", "cpu_time", "error_message"),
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
    benchmarks = benchmarks_of(entries)
    names = numbered([benchmark.name for benchmark in benchmarks])
    for name, benchmark in zip(names, benchmarks, strict=True):
        taken = benchmark.of_kind(RUN) or benchmark.of_kind("median") or benchmark.of_kind("mean")
        if taken and not benchmark.of_kind(RUN):
            summarised.append(name)
        for entry in taken:
            failed = _is_set(entry, "error_occurred")
            if not failed and _is_skipped(entry):
                skipped.append(name)
                continue
            values = {"error": entry.text("error_message")} if failed else _measured(entry, runs)
            runs.add(algorithm, name, "crash" if failed else "solved", {**values, **facts})
            runs.describe("instance", name, {"family": benchmark.name.partition("/")[0]})
    if namesakes := [
        name for name, each in zip(names, benchmarks, strict=True) if name != each.name
    ]:
        runs.notes.append(f"Benchmarks that share a name are numbered: {some(namesakes)}.")
    if own := sorted(
        {kind for each in benchmarks for kind, _ in each.entries} - {RUN, *STATISTICS}
    ):
        runs.notes.append(f"Left out the program's own statistics, which are no runs: {some(own)}.")
    if summarised:
        runs.notes.append(
            f"Only aggregates are given for {some(summarised)}: the median, or mean, is the one run."
        )
    if skipped := [*dict.fromkeys(skipped)]:
        runs.notes.append(
            f"Left out {counted(len(skipped), 'skipped benchmark')}: {some(skipped)}."
        )
    return [runs.batch(request, repeats=True)]


def _csv_entries(source: Source) -> list[Entry]:
    texts = ("name", "time_unit", "label", "error_occurred", "error_message")
    numbers = ("iterations", "real_time", "cpu_time", *_RATES)
    return entries_of(source.table, texts, numbers, counters=True)


def _is_set(entry: Entry, key: str) -> bool:
    return str(entry.values.get(key)).lower() == "true"


def _is_skipped(entry: Entry) -> bool:
    """CSV has no column for it: such a row has no error, and no time."""
    no_error = str(entry.values.get("error_occurred")).lower() == "false"
    timeless = entry.values.get("real_time") is None
    return _is_set(entry, "skipped") or bool(entry.text("error_message")) or (no_error and timeless)


def _measured(entry: Entry, runs: Runs) -> dict[str, Value]:
    """The times in seconds, and the counters, which become measures."""
    unit = (entry.text("time_unit") or "ns").lower()
    if unit not in _PER_SECOND:
        raise entry.error(f"unknown time_unit '{unit}'")
    values: dict[str, Value] = {"time": entry.seconds("real_time") / _PER_SECOND[unit]}
    values["cpu"] = entry.seconds("cpu_time") / _PER_SECOND[unit]
    for key, value in entry.values.items():
        if key not in _NO_COUNTERS and number_in(value) is not None:
            name = f"source {key}" if key in ("time", "cpu") else key
            runs.measures.setdefault(name, "higher" if key in _RATES else None)
            values[name] = entry.number(key)
    return values
