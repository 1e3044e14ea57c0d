"""Google Benchmark's JSON and CSV. The file is one algorithm, and each benchmark an instance."""

from collections.abc import Hashable, Iterator

from perfkb.errors import counted, some
from perfkb.readers.collected import Runs, build_name
from perfkb.readers.entries import (
    Entry,
    entries_of,
    has_header,
    is_json,
    is_json_with,
    leading_part,
    number_in,
    streamed_parts,
)
from perfkb.readers.formats.google_benchmark_entries import (
    RUN,
    STATISTICS,
    Benchmark,
    benchmarks_of,
    keyed,
)
from perfkb.readers.request import Request
from perfkb.readers.source import Source
from perfkb.readers.vocabulary import numbered
from perfkb.store.records import Batch, Value

_PER_SECOND = {"ns": 1e9, "us": 1e6, "ms": 1e3, "s": 1.0}
_RATES = ("bytes_per_second", "items_per_second")
_NO_COUNTERS = (
    "name",
    "run_name",
    "label",
    "family_index",
    "per_family_instance_index",
    "repetitions",
    "repetition_index",
    "threads",
    "iterations",
    "real_time",
    "cpu_time",
    "error_message",
)


def recognises(source: Source, request: Request) -> bool:
    json = is_json_with(source, "benchmarks", "real_time", "mhz_per_cpu")
    return json or has_header(source, "name", "iterations", "real_time", "cpu_time")


def read(source: Source, request: Request) -> list[Batch]:
    """The entries are read twice: to find their benchmarks, and then for their figures."""
    rows = None if is_json(source) else _csv_entries(source)

    def entries() -> Iterator[tuple[Hashable, Entry]]:
        return keyed(streamed_parts(source, "benchmarks") if rows is None else rows)

    first: dict[Hashable, Entry] = {}
    for key, entry in entries():
        first.setdefault(key, entry)
    algorithm = build_name(source, request)
    context = leading_part(source, "context") if rows is None else Entry({}, source.name)
    facts: dict[str, Value] = {"date": context.text("date"), "host": context.text("host_name")}
    found = benchmarks_of(list(first.values()))
    benchmarks = list(zip(numbered([benchmark.name for benchmark in found]), found, strict=True))

    runs = Runs(source, "Google Benchmark", {"time": "lower", "cpu": "lower"})
    skipped: dict[str, None] = {}
    taken = {
        entry.place: (name, benchmark)
        for name, benchmark in benchmarks
        for entry in _taken(benchmark)
    }
    for key, entry in entries():
        if first[key].place not in taken:
            continue
        name, benchmark = taken[first[key].place]
        if _is_set(entry, "error_occurred"):
            runs.add(algorithm, name, "crash", {"error": entry.text("error_message"), **facts})
        elif _is_skipped(entry):
            skipped[name] = None
            continue
        else:
            runs.add(algorithm, name, "solved", _measured(entry, runs) | facts)
        runs.describe("instance", name, {"family": benchmark.name.partition("/")[0]})
    runs.notes += _notes(benchmarks, list(skipped))
    return [runs.batch(request, repeats=True)]


def _taken(benchmark: Benchmark) -> list[Entry]:
    """Its runs, or else the statistic that stands for them."""
    return benchmark.of_kind(RUN) or benchmark.of_kind("median") or benchmark.of_kind("mean")


def _notes(benchmarks: list[tuple[str, Benchmark]], skipped: list[str]) -> list[str]:
    renamed = [name for name, benchmark in benchmarks if name != benchmark.name]
    kinds = {kind for _, benchmark in benchmarks for kind, _ in benchmark.entries}
    own = sorted(kinds - {RUN, *STATISTICS})
    summarised = [
        name for name, benchmark in benchmarks if _taken(benchmark) and not benchmark.of_kind(RUN)
    ]
    notes = []
    if renamed:
        notes.append(f"Benchmarks that share a name are numbered: {some(renamed)}.")
    if own:
        notes.append(f"Left out the program's own statistics, which are no runs: {some(own)}.")
    if summarised:
        notes.append(
            f"Only aggregates are given for {some(summarised)}: "
            "the median, or mean, is the one run."
        )
    if skipped:
        notes.append(f"Left out {counted(len(skipped), 'skipped benchmark')}: {some(skipped)}.")
    return notes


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
