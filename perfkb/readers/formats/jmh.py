"""JMH's JSON and CSV. The file is one build, and each benchmark an instance."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from perfkb.errors import counted, some
from perfkb.readers.entries import PARAMETER, Entry, entries_of, has_header
from perfkb.readers.interface import File, Results, Values
from perfkb.readers.json_documents import is_json_array_with, read_json_array
from perfkb.readers.parameters import describes_other_columns
from perfkb.store.records import Value
from perfkb.words import normal

_RESULTS = ("score", "unit")
_COLUMNS = ("benchmark", "mode", *_RESULTS)
_OWN = (*_COLUMNS, "threads", "samples", "column ")
"""How the headers begin that JMH writes, and that of a column which has none."""
_SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "hr": 3600.0, "day": 86400.0}
_UNIT = re.compile(r"ops/(?P<rate>\w+)|(?P<time>\w+)(?:/op)?")
"""Single shots of old versions have no `/op`."""
_SEPARATOR = "\N{MIDDLE DOT}"
"""Before version 1.37, it starts the names of a profiler's results and of percentiles."""
_DIGEST_LENGTH = 6
_LOWER = ("gc.alloc.rate.norm",)
_SUMS = ("gc.count", "gc.time")
"""Their score is a sum over the iterations, where others have a mean."""
_ONLY_SCORES = "Each score is one run: only JMH's JSON, with its raw data, has the iterations."


class _Metric(NamedTuple):
    """A result for each iteration, or else only the score. Times are in seconds."""

    values: list[float | None]
    is_time: bool


class _Benchmark(NamedTuple):
    entry: Entry
    parameters: Values
    primary: _Metric
    secondary: dict[str, _Metric]


def recognises(file: File) -> bool:
    if is_json_array_with(file.source, "benchmark", "primaryMetric"):
        return True
    if not has_header(file.source, *_COLUMNS) or describes_other_columns(file, _RESULTS):
        return False
    # Anyone might use those four headers.
    return "thrpt" in file.head or "avgt" in file.head or has_header(file.source, "samples")


def read(file: File) -> Results:
    is_json = file.head.startswith("[")
    entries = read_json_array(file.source) if is_json else ()
    benchmarks = map(_from_json, entries) if is_json else _from_csv(file)
    results = Results("JMH", {"time": "lower"})
    differing = _differing_jvms(entries)
    unmeasured: Counter[str] = Counter()
    for entry, parameters, primary, secondary in benchmarks:
        name = entry.name("benchmark")
        if not primary.is_time:
            raise entry.error("the unit must be a time per operation, or operations per time")
        jvm = _jvm(entry)
        values: dict[str, Any] = {"time": primary.values}
        if "jdk" not in differing:
            values["jdk"] = jvm["jdk"]
        for label, metric in secondary.items():
            results.measures[label] = "lower" if metric.is_time or label in _LOWER else None
            # A profiler may have been silent in some iterations, which leaves only its score.
            values[label] = metric.values if len(metric.values) > 1 else metric.values[0]
        qualifiers = {"mode": entry.name("mode"), "threads": entry.number("threads")}
        results.add(
            ["unknown" if time is None else "solved" for time in primary.values],
            values,
            instance=name,
            parameters=parameters,
            qualifiers=qualifiers | {key: jvm[key] for key in differing},
            instance_attributes={"family": name},
        )
        unmeasured += Counter({name: primary.values.count(None)})
        if not _has_iterations(entry.part("primaryMetric")) and _ONLY_SCORES not in results.notes:
            results.notes.append(_ONLY_SCORES)
    if unmeasured:
        results.notes.append(
            f"Not solved, since the score is 0 or no number: {counted(unmeasured.total(), 'run')} "
            f"of {some(unmeasured)}. CSV rounds to six decimals; JSON does not."
        )
    return results


def _jvm(entry: Entry) -> dict[str, Value]:
    """Return the JVM's version, and a digest of its arguments, which may hold secrets."""
    digest = hashlib.sha256(repr(entry.array("jvmArgs")).encode()).hexdigest()
    return {"jdk": entry.text("jdkVersion"), "jvm": digest[:_DIGEST_LENGTH]}


def _differing_jvms(entries: Iterable[Entry]) -> list[str]:
    """Return what differs between the JVMs of one benchmark, whose results are no repetitions."""
    seen: defaultdict[tuple[str, object], set[Value]] = defaultdict(set)
    for entry in entries:
        run = (entry.name("benchmark"), entry.name("mode"), entry.number("threads"))
        for key, value in _jvm(entry).items():
            seen[key, (*run, *_parameters(entry).items())].add(value)
    return sorted({key for (key, _), values in seen.items() if len(values) > 1})


def _parameters(entry: Entry) -> Values:
    given = entry.part("params")
    return {name: given.plain(name) for name in sorted(given.values)}


def _from_json(entry: Entry) -> _Benchmark:
    primary = entry.part("primaryMetric")
    scores = _iterations(primary) or [primary.number("score")]
    metrics = entry.part("secondaryMetrics")
    parts = {_measure_name(entry, label): metrics.part(label) for label in metrics.values}
    secondary = {}
    for name, metric in parts.items():
        values = _iterations(metric)
        if len(values) != len(scores):
            values = [metric.number("score")]
        secondary[name] = _metric(values, metric.text("scoreUnit"), metric)
    if "gc.count" in parts or "gc.time" in parts:
        secondary |= _collections(entry, parts, len(scores))
    primary_metric = _metric(scores, primary.name("scoreUnit"), primary, is_primary=True)
    return _Benchmark(entry, _parameters(entry), primary_metric, secondary)


def _collections(entry: Entry, parts: Mapping[str, Entry], runs: int) -> dict[str, _Metric]:
    """Return `gc.count` and `gc.time` for each iteration. JMH omits the time where none ran."""
    absent = Entry({}, entry.place)
    count, time = (parts.get(name, absent) for name in _SUMS)
    counts, times = _iterations(count), _iterations(time)
    if len(counts) == runs and len(times) == sum(map(bool, counts)):
        unplaced = iter(times)
        times = [next(unplaced) if collections else 0.0 for collections in counts]
    iterations = float(runs)
    if not _has_iterations(entry.part("primaryMetric")):
        iterations = (entry.number("forks") or 1) * (entry.number("measurementIterations") or 1)
    if len(counts) != runs:
        counts = [_divided(count.number("score"), iterations)]
    if len(times) != runs:
        times = [_divided(time.number("score") or 0.0, iterations)]
    return {
        "gc.count": _Metric(counts, is_time=False),
        "gc.time": _metric(times, time.text("scoreUnit") or "ms", time),
    }


def _divided(total: float | None, iterations: float) -> float | None:
    return None if total is None else total / iterations


def _has_iterations(metric: Entry) -> bool:
    return any(metric.array("rawData")) or any(metric.array("rawDataHistogram"))


def _iterations(metric: Entry) -> list[float | None]:
    """Return the scores of all forks. In the mode `sample` each is a histogram's mean."""
    scores = []
    for fork in metric.arrays("rawData"):
        scores += metric.as_numbers("rawData", fork)
    for fork in metric.arrays("rawDataHistogram"):
        for histogram in Entry({"rawDataHistogram": fork}, metric.place).arrays("rawDataHistogram"):
            scores.append(_mean(Entry({"histogram": histogram}, metric.place)))
    return scores


def _mean(histogram: Entry) -> float | None:
    total = samples = 0.0
    for pair in histogram.arrays("histogram"):
        if len(pair) != 2 or not all(isinstance(item, float) for item in pair):
            raise histogram.error("'rawDataHistogram' must hold pairs of a value and a count")
        total += pair[0] * pair[1]
        samples += pair[1]
    return total / samples if samples else None


def _from_csv(file: File) -> list[_Benchmark]:
    """A row `BENCHMARK:LABEL` is a secondary result of the row `BENCHMARK` before it."""
    table = file.source.table
    columns = {found[1]: name for name in table.header if (found := PARAMETER.fullmatch(name))}
    entries = entries_of(table, ["benchmark", "mode", "unit"], ["threads", "score", "samples"])
    columns |= {name: name for name in _added(table.header, entries, columns.values())}
    benchmarks: list[_Benchmark] = []
    latest: dict[tuple[object, ...], _Benchmark] = {}
    iterations = 1.0
    for entry in entries:
        name, _, label = entry.name("benchmark").partition(":")
        parameters = {key: entry.text(columns[key]) for key in sorted(columns)}
        key = (name, entry.name("mode"), entry.number("threads"), *parameters.values())
        metric = _metric([entry.number("score")], entry.text("unit"), entry, is_primary=not label)
        if not label:
            iterations = entry.number("samples") or 1
            latest[key] = _Benchmark(entry, parameters, metric, {})
            benchmarks.append(latest[key])
        elif key in latest:
            secondary, measure = latest[key].secondary, _measure_name(latest[key].entry, label)
            if measure == "gc.count":  # in the mode `sample`, only this row counts iterations
                iterations = entry.number("samples") or iterations
                secondary.setdefault("gc.time", _Metric([0.0], is_time=True))
            if measure in _SUMS:
                metric = metric._replace(values=[_divided(metric.values[0], iterations)])
            secondary[measure] = metric
        else:
            raise entry.error(f"this is a secondary result, but no row before it is '{name}'")
    return benchmarks


def _added(header: Sequence[str], entries: Iterable[Entry], given: Collection[str]) -> list[str]:
    """Return the columns that tell rows apart, which someone added when joining several files."""
    keys = ["benchmark", "mode", "threads", *given]

    def distinct(*further: str) -> int:
        return len({tuple(map(entry.values.get, (*keys, *further))) for entry in entries})

    others = (name for name in header if not normal(name).startswith(_OWN))
    return [name for name in others if distinct() < distinct(name) and name not in given]


def _measure_name(benchmark: Entry, label: str) -> str:
    """Return a name that all versions share: `gc.count`, or `p0.99` without the method."""
    method = benchmark.name("benchmark").rpartition(".")[2]
    name = label.removeprefix(f"{method}{_SEPARATOR}").removeprefix(_SEPARATOR)
    name = name.replace(_SEPARATOR, ":")
    return f"source {name}" if name in ("time", "jdk") else name


def _metric(
    values: list[float | None], unit: str | None, entry: Entry, is_primary: bool = False
) -> _Metric:
    """Turn times and rates into seconds per operation. A primary result of 0 is none."""
    found = _UNIT.fullmatch(unit or "")
    seconds = _SECONDS.get(found["rate"] or found["time"]) if found else None
    if not found or seconds is None:
        return _Metric(values, is_time=False)
    if min(filter(None, values), default=0) < 0:
        if is_primary:
            raise entry.error("a score cannot be negative")
        return _Metric(values, is_time=False)
    if found["rate"]:
        return _Metric([seconds / value if value else None for value in values], is_time=True)
    # Dividing by 1000 gives the double that the user would have typed, unlike a factor 0.001.
    factor, divisor = (seconds, 1) if seconds >= 1 else (1, round(1 / seconds))
    times = [value and value * factor / divisor for value in values]
    return _Metric([time or None for time in times] if is_primary else times, is_time=True)
