"""What `go test -bench` prints, plain or with -json. The file is one build."""

import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence

from perfkb.errors import PerfkbError, some
from perfkb.readers.collected import left_out
from perfkb.readers.doubts import Doubt, as_role
from perfkb.readers.formats.go_output import NAME, SKIPPED, Outcome, Output, printed_in
from perfkb.readers.interface import File, Results
from perfkb.readers.parameters import stated_names
from perfkb.store.records import Value

_RESULT = rf"{NAME}[ \t]+\d+[ \t]+[-+\d.e]+[ \t]+"
_SIGNS = re.compile(
    rf"""^{_RESULT}[\w-]+/(op|s)\b
    | ^goos:[ ]\w+\n+goarch:[ ]\w+
    | \A([a-z][^\sA-Z:]*:.*\n+)* {_RESULT}[^\d\s]""",
    re.MULTILINE | re.VERBOSE,
)
"""A result in a usual unit, Go's header, or any result with nothing but settings before it."""
_EVENT = re.compile(r'^\{("Time":"[^"]*",)?"Action":"', re.M)
_PROCESSORS = re.compile(r"(.*?)(?:-([1-9]\d*))?", re.DOTALL)
_UNNAMED = re.compile(r"param\d+")
UNITS = {
    "ns/op": ("time", 1, 1e9, "lower"),
    "sec/op": ("time", 1, 1, "lower"),
    "MB/s": ("bytes_per_second", 1e6, 1, "higher"),
    "B/s": ("bytes_per_second", 1, 1, "higher"),
    "B/op": ("bytes_per_op", 1, 1, "lower"),
    "allocs/op": ("allocs_per_op", 1, 1, "lower"),
}
"""For each: the measure, a factor and a divisor, and the way that is better."""
_KEPT = {"goos": "goos", "goarch": "goarch", "cpu": "processor", "commit": "commit"}
"""Any line `key: value` is a setting, even one that a test has logged, so only these are stored."""
_MAX_OFFERED_SETTINGS = 2


def recognises(file: File) -> bool:
    has_word = "Benchmark" in file.head or "goarch: " in file.head
    return has_word and bool(
        _SIGNS.search(file.head.replace("\r", "\n")) or _EVENT.search(file.head)
    )


def read(file: File) -> Results:
    lines = file.source.lines()
    output = Output(printed_in(lines, file.name) if _EVENT.search(file.head) else lines, file.name)
    kinds = _kinds(output)
    completion = _Completion(kinds)
    outcomes = list(completion.of(kinds))
    if not outcomes:
        raise PerfkbError("no benchmark has run here", hint="Run go test with -bench .")
    settings = dict.fromkeys(
        key for outcome in outcomes for key in outcome.settings if key != "pkg"
    )
    stated = stated_names(file.request, settings)
    _refuse_mixing([outcome for outcome in outcomes if outcome.values], stated, file)

    counts = _processor_counts({outcome.name for outcome in outcomes})
    kept = {name: key for key, name in _KEPT.items() if key not in stated}
    results = Results("Go benchmarks", {"time": "lower"}, spell=_spelled)
    for _, alike in itertools.groupby(completion.of(output), _kind):
        runs = list(alike)
        first = runs[0]
        if first.status == SKIPPED:
            continue
        benchmark, parameters = _parts(first.name, counts)
        facts = {name: first.settings.get(key) or None for name, key in kept.items()}
        results.add(
            first.status if _has_time(first) else "unknown",
            [facts | _measured(run, output.better, results, file) for run in runs],
            instance=benchmark,
            parameters=parameters,
            qualifiers={key: first.settings.get(key) or None for key in (*stated, "pkg")},
            instance_attributes={"family": benchmark},
        )
    skipped = dict.fromkeys(outcome.name for outcome in outcomes if outcome.status == SKIPPED)
    results.notes += left_out("skipped benchmark", skipped)
    return results


def _kinds(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """Return the first of the outcomes that differ only in their values."""
    first: dict[Hashable, Outcome] = {}
    for outcome in outcomes:
        first.setdefault(_kind(outcome), outcome)
    return list(first.values())


def _kind(outcome: Outcome) -> Hashable:
    state = (outcome.status, outcome.complete, _has_time(outcome))
    return outcome.name, state, *outcome.settings.items()


def _has_time(outcome: Outcome) -> bool:
    return math.isfinite(outcome.values.get("ns/op", 0))


class _Completion:
    """Gives failures the names that they would have had, and drops parents, which fail too."""

    def __init__(self, outcomes: Iterable[Outcome]) -> None:
        processors = defaultdict(set)
        self._parents = set()
        for outcome in outcomes:
            name, count = _without_processors(outcome.name)
            if outcome.values:
                processors[name].add(f"-{count}" if count else "")
            while outcome.status == "crash" and "/" in name:
                name = name.rpartition("/")[0]
                self._parents.add((outcome.settings.get("pkg"), name))
        self._usual = sorted(set.intersection(*processors.values())) if processors else []

    def of(self, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
        suffixes = tuple(filter(None, self._usual))
        for outcome in outcomes:
            if outcome.complete or outcome.name.endswith(suffixes) or outcome.status == SKIPPED:
                yield outcome
            elif (outcome.settings.get("pkg"), outcome.name) not in self._parents:
                for suffix in self._usual or [""]:
                    yield outcome._replace(name=outcome.name + suffix)


def _without_processors(name: str) -> tuple[str, str]:
    found = _PROCESSORS.fullmatch(name)
    return (found[1], found[2] or "") if found else (name, "")


def _processor_counts(names: Collection[str]) -> set[str]:
    """Return the suffixes that count processors. Most benchmarks have those, unlike `sha-256`."""
    pairs = set(map(_without_processors, names))
    benchmarks = len({path for path, _ in pairs})
    seen = Counter(count for _, count in pairs if count != "1")
    return {count for count, times in seen.items() if 2 * times > benchmarks}


def _parts(name: str, counts: Collection[str]) -> tuple[str, dict[str, Value]]:
    """`BenchmarkSum/sha1/size=8-4` has the parameters `param1`, `size` and `procs`."""
    path, processors = _without_processors(name)
    if processors not in counts:
        path, processors = name, ""
    benchmark, *steps = path.split("/")
    parameters: dict[str, Value] = {}
    for number, step in enumerate(steps, 1):
        key, is_named, value = step.partition("=")
        if not (is_named and key) or key in (*parameters, "procs") or _UNNAMED.fullmatch(key):
            key, value = f"param{number}", step
        parameters[key] = value
    return benchmark, parameters | {"procs": processors or None}


def _spelled(benchmark: str, parameters: Mapping[str, str]) -> str:
    """Name a benchmark as Go does."""
    steps = [
        value if _UNNAMED.fullmatch(key) else f"{key}={value}"
        for key, value in parameters.items()
        if key != "procs"
    ]
    path = "/".join([benchmark, *steps] if benchmark else steps)
    if "procs" not in parameters:
        return path
    return f"{path}-{parameters['procs']}" if path else f"procs={parameters['procs']}"


def _measured(
    outcome: Outcome, better: Mapping[str, str], results: Results, file: File
) -> dict[str, Value]:
    """Return a run's values. A unit of the benchmark's own becomes a measure of that name."""
    values: dict[str, Value] = {}
    for unit, value in outcome.values.items():
        own = f"source {unit}" if unit in ("time", *_KEPT.values()) else unit
        name, factor, divisor, usually = UNITS.get(unit, (own, 1, 1, None))
        if name == "time" and value < 0:
            raise PerfkbError(
                "a time cannot be negative", place=f"{file.name}, line {outcome.line}"
            )
        results.measures[name] = usually or better.get(unit)
        values[name] = value * factor / divisor
    return values


def _refuse_mixing(outcomes: Sequence[Outcome], stated: Sequence[str], file: File) -> None:
    """Ask about results under different settings, such as commits, which are no repetitions."""
    first: dict[tuple[str | None, ...], Outcome] = {}
    for outcome in outcomes:
        own = outcome.settings
        earlier = first.setdefault((outcome.name, *map(own.get, ("pkg", *stated))), outcome)
        keys = [key for key in earlier.settings | own if earlier.settings.get(key) != own.get(key)]
        if not keys:
            continue
        choices = [
            as_role([key], role, meaning.format(key), cost + at)
            for at, key in enumerate(keys[:_MAX_OFFERED_SETTINGS])
            for role, meaning, cost in (
                ("algorithm", "each {} is a build", 0),
                ("instance", "each {} has instances of its own", 1),
                ("ignore", "{} makes no difference", 2),
            )
        ]
        message = f"{outcome.name} has run on line {earlier.line} too, with another {some(keys)}"
        raise Doubt(message, choices, f"{file.name}, line {outcome.line}")
