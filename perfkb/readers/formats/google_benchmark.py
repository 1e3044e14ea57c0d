"""Google Benchmark's JSON and CSV. The file is one algorithm, and each benchmark an instance.

Current JSON says which benchmark an entry belongs to, and whether it is a run or a statistic. CSV
and old JSON have only names, iteration counts and the order of rows.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from perfkb.errors import some
from perfkb.readers.collected import Runs, build_name, left_out, number_in
from perfkb.readers.entries import Entry, entries_of, has_header
from perfkb.readers.interface import File
from perfkb.readers.json_documents import is_json, is_json_with, read_json
from perfkb.readers.vocabulary import numbered
from perfkb.store.batch import Batch
from perfkb.store.records import Value

_PER_SECOND = {"ns": 1e9, "us": 1e6, "ms": 1e3, "s": 1.0}
_RATES = ("bytes_per_second", "items_per_second")
_NO_COUNTERS = {"name", "run_name", "label", "error_message", "real_time", "cpu_time"}
_NO_COUNTERS |= {"family_index", "per_family_instance_index", "repetition_index"}
_NO_COUNTERS |= {"repetitions", "threads", "iterations"}
_RUN = "run"
_OF_REPETITIONS = ("mean", "median", "stddev", "cv")
_OF_COMPLEXITY = ("BigO", "RMS")
_STATISTICS = (*_OF_REPETITIONS, *_OF_COMPLEXITY)
"""The statistics of the library itself. A program may add others."""
_MAX_SUFFIX_WORDS = 8
_IDENTITY = (
    "name",
    "run_name",
    "run_type",
    "aggregate_name",
    "family_index",
    "per_family_instance_index",
)


class _Benchmark(NamedTuple):
    """A benchmark with its entries in order, each with its kind: `_RUN`, or a statistic."""

    name: str
    entries: list[tuple[str, Entry]]

    def of_kind(self, kind: str) -> list[Entry]:
        return [entry for own, entry in self.entries if own == kind]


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
    for key, entry in _keyed(entries):
        first.setdefault(key, entry)
    found = _benchmarks_of(list(first.values()))
    benchmarks = dict(zip(numbered([benchmark.name for benchmark in found]), found, strict=True))
    names = {entry.place: name for name in benchmarks for entry in _taken(benchmarks[name])}

    algorithm = file.request.algorithm or build_name(source)
    facts: dict[str, Value] = {"date": context.text("date"), "host": context.text("host_name")}
    runs = Runs(source, "Google Benchmark", {"time": "lower", "cpu": "lower"})
    skipped: dict[str, None] = {}
    for key, entry in _keyed(entries):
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


def _taken(benchmark: _Benchmark) -> list[Entry]:
    """Return its runs, or else the statistic that stands for them."""
    return benchmark.of_kind(_RUN) or benchmark.of_kind("median") or benchmark.of_kind("mean")


def _notes(benchmarks: Mapping[str, _Benchmark]) -> Iterator[str]:
    if renamed := [name for name, benchmark in benchmarks.items() if name != benchmark.name]:
        yield f"Benchmarks that share a name are numbered: {some(renamed)}."
    kinds = {kind for benchmark in benchmarks.values() for kind, _ in benchmark.entries}
    if own := sorted(kinds - {_RUN, *_STATISTICS}):
        yield f"Left out the program's own statistics, which are no runs: {some(own)}."
    without_runs = (name for name in benchmarks if not benchmarks[name].of_kind(_RUN))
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


def _keyed(entries: Iterable[Entry]) -> Iterator[tuple[Hashable, Entry]]:
    """Entries with one key are repetitions, so the first can stand for all in `_benchmarks_of`.

    That is known only where they state their benchmark and kind. Any other has a key of its own.
    """
    for position, entry in enumerate(entries):
        if entry.values.get("run_type") and "family_index" in entry.values:
            yield repr([*map(entry.values.get, _IDENTITY)]), entry
        else:
            yield position, entry


def _benchmarks_of(entries: Sequence[Entry]) -> list[_Benchmark]:
    """A program may register one name several times. Those come in the order of registration."""
    suffixes = _Suffixes(entries)
    by_name: dict[str, _Benchmark] = {}
    for entry in entries:
        name, kind = entry.name("run_name", "name"), _RUN
        if entry.text("run_type") == "aggregate":
            kind = entry.text("aggregate_name") or "aggregate"
        elif not entry.text("run_type"):
            name, kind = suffixes.split(entry)
        # A complexity describes a family, whose name a benchmark may have too.
        if kind not in _OF_COMPLEXITY:
            by_name.setdefault(name, _Benchmark(name, [])).entries.append((kind, entry))
    named = list(by_name.values())
    if any("family_index" in entry.values for entry in entries):
        return [part for benchmark in named for part in _split_by_index(benchmark)]
    # Where every name recurs, the file joins the output of several runs of the program.
    if math.gcd(*map(_times_reported, named)) > 1:
        return named
    return [part for benchmark in named for part in _split_by_order(benchmark)]


class _Suffixes:
    """Finds the statistics, named BENCHMARK_STATISTIC, though a benchmark may be `sum_max`."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._iterations: dict[str, Counter[float | None]] = {}
        for entry in entries:
            counts = self._iterations.setdefault(entry.name("name"), Counter())
            counts[entry.number("iterations")] += 1

    def split(self, entry: Entry) -> tuple[str, str]:
        """Return the entry's benchmark and kind."""
        name, iterations = entry.name("name"), entry.number("iterations")
        stem, _, suffix = name.rpartition("_")
        if suffix in _OF_COMPLEXITY and not iterations and f"{stem}_RMS" in self._iterations:
            return stem, suffix
        parts = name.rsplit("_", _MAX_SUFFIX_WORDS)
        for cut in reversed(range(1, len(parts))):
            stem, suffix = "_".join(parts[:cut]), "_".join(parts[cut:])
            if self._is_statistic(stem, suffix, iterations):
                return stem, suffix
        return name, _RUN

    def _is_statistic(self, stem: str, suffix: str, iterations: float | None) -> bool:
        """Each statistic comes as often as its benchmark's `stddev`, with the same iterations."""
        means = self._iterations.get(f"{stem}_mean")
        deviations = self._iterations.get(f"{stem}_stddev")
        if not means or not deviations:
            return False
        if stem not in self._iterations and means.keys().isdisjoint(deviations):
            return False
        own = self._iterations[f"{stem}_{suffix}"]
        if suffix in _OF_REPETITIONS and own.total() <= deviations.total():
            return True
        return own[iterations] <= deviations[iterations]


def _split_by_index(named: _Benchmark) -> list[_Benchmark]:
    """Random interleaving reports in any order, so the indices also decide which is the first."""
    found: dict[tuple[float, float], _Benchmark] = {}
    for kind, entry in named.entries:
        index = (entry.number("family_index") or 0, entry.number("per_family_instance_index") or 0)
        found.setdefault(index, _Benchmark(named.name, [])).entries.append((kind, entry))
    return [found[index] for index in sorted(found)]


def _times_reported(named: _Benchmark) -> int:
    return len(named.of_kind("stddev")) or len(named.of_kind(_RUN))


def _split_by_order(named: _Benchmark) -> Iterator[_Benchmark]:
    """A benchmark ends with its statistics, or without any where the iteration count changes."""
    summaries = len(named.of_kind("stddev"))
    if summaries == 1:
        yield named
        return
    current = _Benchmark(named.name, [])
    kinds: set[str] = set()
    iterations = None
    for kind, entry in named.entries:
        if summaries:
            ended = "stddev" in kinds and (kind == _RUN or kind in kinds)
        else:
            own = entry.number("iterations") if kind == _RUN else None
            ended = bool(own and iterations and own != iterations)
            iterations = own or iterations
        if ended:
            yield current
            current, kinds = _Benchmark(named.name, []), set()
        current.entries.append((kind, entry))
        kinds.add(kind)
    yield current
