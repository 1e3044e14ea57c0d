"""The `data.js` of github-action-benchmark. Commits are algorithms, in the order of their dates.

Benchmarks get the names and measures that the harnesses' own files give them, so that a history
can go on with those.
"""

import re
from datetime import UTC, datetime

from perfkb.readers.collected import mixed_units
from perfkb.readers.entries import Entry
from perfkb.readers.formats.go import UNITS as GO_UNITS
from perfkb.readers.interface import File, Results
from perfkb.readers.json_documents import parse_json
from perfkb.store.records import Value

_START = re.compile(r"\s*window\.BENCHMARK_DATA\s*=")
_SECONDS = {"ps": 1e-12, "ns": 1e-9, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ms": 1e-3, "s": 1.0}
_SECONDS |= {"sec": 1.0, "seconds": 1.0, "milliseconds": 1e-3, "min": 60.0}
_ONCE = ("", "op", "ops", "iter")
_HIGHER_IS_BETTER = ("customBiggerIsBetter", "benchmarkjs", "pytest")
"""The action's own rule, for units that are neither a time nor a rate."""
_JMH_PARAMETERS = re.compile(r"(.+) \( (\{.*\}) \)")
_GO_PROCESSORS = re.compile(r"^(\d+) procs$", re.MULTILINE)


def recognises(file: File) -> bool:
    return bool(_START.match(file.head))


def read(file: File) -> Results:
    text = _START.sub("", file.text(), count=1).rstrip().removesuffix(";")
    suites = parse_json(text, file.name).part("entries")
    jobs = [(_date(job), suite, job) for suite in suites.values for job in suites.parts(suite)]
    results = Results("github-action-benchmark", {"time": "lower"})
    commits: dict[str, dict[str, Value]] = {}
    measures = {}
    for date, suite, job in sorted(jobs, key=lambda job: job[0]):
        commit = job.part("commit")
        subject = (commit.text("message") or "").partition("\n")[0]
        facts = commits.setdefault(
            commit.name("id"), {"date": date.isoformat(), "subject": subject}
        )
        for (name, parameters), (unit, values) in _benchmarks(job, results).items():
            measures[unit] = next(iter(values))
            results.add(
                "unknown" if values[measures[unit]] is None else "solved",
                values,
                algorithm=commit.name("id"),
                instance=name,
                parameters=dict(parameters),
                qualifiers={"suite": suite},
                instance_attributes={"unit": unit},
                algorithm_attributes=facts,
            )
    if len(set(measures.values())) > 1:
        results.notes += mixed_units(measures)
    return results


def _date(job: Entry) -> datetime:
    """Return the commit's time, or else the job's."""
    stamp = job.part("commit").text("timestamp")
    try:
        if stamp:
            return datetime.fromisoformat(stamp).astimezone(UTC)
        return datetime.fromtimestamp(job.seconds("date") // 1000, UTC)
    except (ValueError, OverflowError, OSError):
        raise job.error("the commit's 'timestamp' or the 'date' is no time") from None


_Benchmark = tuple[str, tuple[tuple[str, Value], ...]]


def _benchmarks(job: Entry, results: Results) -> dict[_Benchmark, tuple[str, dict[str, Value]]]:
    """Return the unit and the values of each. Go has an entry for each measure, `NAME - UNIT`."""
    found: dict[_Benchmark, tuple[str, dict[str, Value]]] = {}
    tool = job.text("tool")
    for bench in job.parts("benches"):
        name, unit = bench.name("name"), (bench.text("unit") or "").partition("\t")[0].strip()
        measure, better, value = _measured(bench.number("value"), unit, tool)
        results.measures.setdefault(measure, better)
        parameters: dict[str, Value] = {}
        if tool == "go":
            processors = _GO_PROCESSORS.search(bench.text("extra") or "")
            name = name.removesuffix(f" - {unit}") + (f"-{processors[1]}" if processors else "")
        elif tool == "jmh" and (parts := _JMH_PARAMETERS.fullmatch(name)):
            name, listed = parts[1], parse_json(parts[2], bench.place)
            parameters = {key: listed.plain(key) for key in listed.values}
        key = (name, tuple(parameters.items()))
        _, values = found.setdefault(key, ("seconds" if measure == "time" else unit, {}))
        values[measure] = value
    return found


def _measured(
    value: float | None, unit: str, tool: str | None
) -> tuple[str, str | None, float | None]:
    """Return the measure, the way that is better, and the value. A rate becomes a time."""
    above, _, below = unit.partition("/")
    if above in _SECONDS and below in _ONCE:
        return "time", "lower", value and value * _SECONDS[above]
    if above in _ONCE and below in _SECONDS:
        return "time", "lower", _SECONDS[below] / value if value else None
    if tool == "go":
        measure, factor, _divisor, better = GO_UNITS.get(unit, (unit or "value", 1, 1, None))
        return measure, better, value and value * factor
    if tool in _HIGHER_IS_BETTER:
        return "throughput", "higher", value
    return "value", "lower", value
