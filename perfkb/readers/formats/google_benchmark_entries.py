"""Which benchmark each entry of Google Benchmark belongs to, and if it is a run or a statistic.

Current JSON says both. CSV and old JSON have only names, iteration counts and the order of rows.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from perfkb.readers.entries import Entry

RUN = "run"
_OF_REPETITIONS = ("mean", "median", "stddev", "cv")
_OF_COMPLEXITY = ("BigO", "RMS")
STATISTICS = (*_OF_REPETITIONS, *_OF_COMPLEXITY)
"""The library's own. A program may add others."""
_MAX_SUFFIX_WORDS = 8
_IDENTITY = (
    "name",
    "run_name",
    "run_type",
    "aggregate_name",
    "family_index",
    "per_family_instance_index",
)


class Benchmark(NamedTuple):
    """A benchmark with its entries in order, each with its kind: `RUN`, or a statistic."""

    name: str
    entries: list[tuple[str, Entry]]

    def of_kind(self, kind: str) -> list[Entry]:
        return [entry for own, entry in self.entries if own == kind]


def keyed(entries: Iterable[Entry]) -> Iterator[tuple[Hashable, Entry]]:
    """Entries with one key are repetitions, so the first can stand for all in `benchmarks_of`.

    That is known only where they state their benchmark and kind. Any other has a key of its own.
    """
    for position, entry in enumerate(entries):
        if entry.values.get("run_type") and "family_index" in entry.values:
            yield repr([*map(entry.values.get, _IDENTITY)]), entry
        else:
            yield position, entry


def benchmarks_of(entries: Sequence[Entry]) -> list[Benchmark]:
    """A program may register one name several times. Those come in the order of registration."""
    suffixes = _Suffixes(entries)
    by_name: dict[str, Benchmark] = {}
    for entry in entries:
        name, kind = entry.name("run_name", "name"), RUN
        if entry.text("run_type") == "aggregate":
            kind = entry.text("aggregate_name") or "aggregate"
        elif not entry.text("run_type"):
            name, kind = suffixes.split(entry)
        # A complexity describes a family, whose name a benchmark may have too.
        if kind not in _OF_COMPLEXITY:
            by_name.setdefault(name, Benchmark(name, [])).entries.append((kind, entry))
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
        return name, RUN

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


def _split_by_index(named: Benchmark) -> list[Benchmark]:
    """Random interleaving reports in any order, so the indices also decide which is the first."""
    found: dict[tuple[float, float], Benchmark] = {}
    for kind, entry in named.entries:
        index = (entry.number("family_index") or 0, entry.number("per_family_instance_index") or 0)
        found.setdefault(index, Benchmark(named.name, [])).entries.append((kind, entry))
    return [found[index] for index in sorted(found)]


def _times_reported(named: Benchmark) -> int:
    return len(named.of_kind("stddev")) or len(named.of_kind(RUN))


def _split_by_order(named: Benchmark) -> Iterator[Benchmark]:
    """A benchmark ends with its statistics, or without any where the iteration count changes."""
    summaries = len(named.of_kind("stddev"))
    if summaries == 1:
        yield named
        return
    current = Benchmark(named.name, [])
    kinds: set[str] = set()
    iterations = None
    for kind, entry in named.entries:
        if summaries:
            ended = "stddev" in kinds and (kind == RUN or kind in kinds)
        else:
            own = entry.number("iterations") if kind == RUN else None
            ended = bool(own and iterations and own != iterations)
            iterations = own or iterations
        if ended:
            yield current
            current, kinds = Benchmark(named.name, []), set()
        current.entries.append((kind, entry))
        kinds.add(kind)
    yield current
