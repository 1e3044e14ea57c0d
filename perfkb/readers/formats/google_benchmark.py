"""Google Benchmark's JSON and CSV. The file is one algorithm, and each benchmark an instance."""

from collections.abc import Hashable, Iterator, Mapping

from perfkb.errors import some
from perfkb.readers.collected import Runs, build_name, left_out, number_in
from perfkb.readers.entries import Entry, entries_of, has_header
from perfkb.readers.formats.google_benchmark_entries import (
    RUN,
    STATISTICS,
    Benchmark,
    benchmarks_of,
    keyed,
)
from perfkb.readers.interface import File
from perfkb.readers.json_documents import is_json, is_json_with, read_json
from perfkb.readers.vocabulary import numbered
from perfkb.store.records import Batch, Value

_PER_SECOND = {"ns": 1e9, "us": 1e6, "ms": 1e3, "s": 1.0}
_RATES = ("bytes_per_second", "items_per_second")
_NO_COUNTERS = {"name", "run_name", "label", "error_message", "real_time", "cpu_time"}
_NO_COUNTERS |= {"family_index", "per_family_instance_index", "repetition_index"}
_NO_COUNTERS |= {"repetitions", "threads", "iterations"}


def recognises(file: File) -> bool:
    json = is_json_with(file.source, "benchmarks", "real_time", "mhz_per_cpu")
    return json or has_header(file.source, "name", "iterations", "real_time", "cpu_time")


def read(file: File) -> Batch:
    """The entries are gone through twice: to find their benchmarks, and then for their figures."""
    source = file.source
    if is_json(source):
        document = read_json(source)
        entries, context = document.parts("benchmarks"), document.part("context")
    else:
        texts = ("name", "time_unit", "label", "error_occurred", "error_message")
        entries = entries_of(source.table, texts, (), counters=True)
        context = Entry({}, source.name)
    first: dict[Hashable, Entry] = {}
    for key, entry in keyed(entries):
        first.setdefault(key, entry)
    found = benchmarks_of(list(first.values()))
    benchmarks = dict(zip(numbered([benchmark.name for benchmark in found]), found, strict=True))
    names = {entry.place: name for name in benchmarks for entry in _taken(benchmarks[name])}

    algorithm = file.request.algorithm or build_name(source)
    facts: dict[str, Value] = {"date": context.text("date"), "host": context.text("host_name")}
    runs = Runs(source, "Google Benchmark", {"time": "lower", "cpu": "lower"})
    skipped: dict[str, None] = {}
    for key, entry in keyed(entries):
        if (name := names.get(first[key].place)) is None:
            continue
        if _is_set(entry, "error_occurred"):
            runs.add(algorithm, name, "crash", {"error": entry.text("error_message"), **facts})
        elif _is_skipped(entry):
            skipped[name] = None
            continue
        else:
            runs.add(algorithm, name, "solved", _measured(entry, runs) | facts)
        runs.describe("instance", name, {"family": benchmarks[name].name.partition("/")[0]})
    runs.notes += [*_notes(benchmarks), *left_out("skipped benchmark", skipped)]
    return runs.batch(repeats=True)


def _taken(benchmark: Benchmark) -> list[Entry]:
    """Return its runs, or else the statistic that stands for them."""
    return benchmark.of_kind(RUN) or benchmark.of_kind("median") or benchmark.of_kind("mean")


def _notes(benchmarks: Mapping[str, Benchmark]) -> Iterator[str]:
    if renamed := [name for name, benchmark in benchmarks.items() if name != benchmark.name]:
        yield f"Benchmarks that share a name are numbered: {some(renamed)}."
    kinds = {kind for benchmark in benchmarks.values() for kind, _ in benchmark.entries}
    if own := sorted(kinds - {RUN, *STATISTICS}):
        yield f"Left out the program's own statistics, which are no runs: {some(own)}."
    without_runs = (name for name in benchmarks if not benchmarks[name].of_kind(RUN))
    if summarised := some(name for name in without_runs if _taken(benchmarks[name])):
        yield f"Only aggregates are given for {summarised}: the median, or mean, is the one run."


def _is_set(entry: Entry, key: str) -> bool:
    return str(entry.values.get(key)).lower() == "true"


def _is_skipped(entry: Entry) -> bool:
    """Tell whether a benchmark was skipped. In CSV, such a row has neither error nor time."""
    no_error = str(entry.values.get("error_occurred")).lower() == "false"
    timeless = entry.values.get("real_time") is None
    return _is_set(entry, "skipped") or bool(entry.text("error_message")) or (no_error and timeless)


def _measured(entry: Entry, runs: Runs) -> dict[str, Value]:
    """Return the times in seconds, and the counters, which become measures."""
    unit = (entry.text("time_unit") or "ns").lower()
    if unit not in _PER_SECOND:
        raise entry.error(f"unknown time_unit '{unit}'")
    values: dict[str, Value] = {
        "time": entry.seconds("real_time") / _PER_SECOND[unit],
        "cpu": entry.seconds("cpu_time") / _PER_SECOND[unit],
    }
    for key, value in entry.values.items():
        if key not in _NO_COUNTERS and number_in(value) is not None:
            name = f"source {key}" if key in ("time", "cpu") else key
            runs.measures.setdefault(name, "higher" if key in _RATES else None)
            values[name] = entry.number(key)
    return values
