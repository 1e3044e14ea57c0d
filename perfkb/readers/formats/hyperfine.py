"""hyperfine's JSON, in the schemas of versions 1 and 2, and the CSV summary of version 1."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from perfkb.errors import unknown
from perfkb.readers.collected import Runs, settings_of
from perfkb.readers.entries import Entry, entries_of, has_header, is_json, is_json_with, read_json
from perfkb.readers.request import Request
from perfkb.readers.source import Source
from perfkb.readers.vocabulary import ONLY_INSTANCE, numbered
from perfkb.store.records import Batch, Value

_PARAMETER = re.compile("parameter[_ ](.+)", re.IGNORECASE)
_RENAMED = {"time_wall_clock": "time", "time_cpu": "cpu", "memory_peak_resident": "memory"}
_MEMORY_SO_FAR = "peak_memory_so_far"
"""Version 1 reports the peak of all processes since it started, which is no measure of a run."""
_ONLY_MEDIANS = (
    "Each median is one solved run, since only hyperfine's JSON has all runs and exit codes."
)


class _Variant(NamedTuple):
    """Which of the user's commands, under which parameters other than the workloads."""

    position: int
    settings: tuple[tuple[str, str], ...]


def recognises(source: Source, request: Request) -> bool:
    timed = is_json_with(source, "results", "mean", "times", "time_wall_clock")
    summary = has_header(source, "command", "mean", "stddev", "median", "user", "system")
    return summary or (timed and is_json_with(source, "results", "command"))


def read(source: Source, request: Request) -> list[Batch]:
    """Commands are algorithms, on the instances that `--instance PARAMETER` names.

    Where the user names the algorithm, the file is one build and the commands are its instances.
    """
    if is_json(source):
        results = read_json(source).parts("results")
    else:
        results = entries_of(source.table, ["command"], ["median", "user", "system"])
    runs = Runs(source, "hyperfine", dict.fromkeys(("time", "cpu", "user", "system"), "lower"))
    workloads = () if request.algorithm else request.instances
    if workloads and _starts_with_reference(results):
        reference, *results = results
        name = reference.name("name", "command")
        runs.notes.append(f"Left out the reference '{name}', which ran on no instance.")
    spelled = [_parameters(result) for result in results]
    for name in workloads:
        if not all(name in each for each in spelled):
            raise unknown("parameter", name, {name for each in spelled for name in each})
    commands = [result.name("name", "command") for result in results]
    positions = _positions(spelled)
    labels = _command_labels(results, positions)
    names = _names(commands, spelled, positions, workloads)
    for result, name, label, texts, settings in zip(
        results, names, labels, spelled, settings_of(spelled), strict=True
    ):
        if request.algorithm:
            algorithm, instance = request.algorithm, name
            runs.describe("instance", instance, settings)
        else:
            algorithm = name
            instance = "/".join(texts[key] for key in workloads) or ONLY_INSTANCE
            runs.describe("instance", instance, {key: settings.pop(key) for key in workloads})
            runs.describe("algorithm", name, {"command": label, **settings}, "option")
        for status, values in _runs(result, runs):
            runs.add(algorithm, instance, status, values)
    return [runs.batch(request, repeats=True)]


def _parameters(result: Entry) -> dict[str, str]:
    """As the user spelled them. In CSV they are columns, and in version 2 each is an object."""
    if "parameters" in result.values:
        given = result.part("parameters")
    else:
        columns = {}
        for key, value in result.values.items():
            if found := _PARAMETER.fullmatch(key):
                columns[found[1]] = value
        given = Entry(columns, result.place)
    parameters = {}
    for key, value in given.values.items():
        text = given.part(key).text("value") if isinstance(value, dict) else given.text(key)
        parameters[key] = text or ""
    return parameters


def _starts_with_reference(results: Sequence[Entry]) -> bool:
    """The command of `--reference` runs first and once, without the parameters of a sweep."""
    return len(results) > 1 and not _parameters(results[0]) and bool(_parameters(results[1]))


def _command_labels(results: Sequence[Entry], positions: Sequence[int]) -> Sequence[str | None]:
    """The values of the option `command`, for a sweep whose parameters do not say what ran."""
    labels = [f"#{position + 1}" for position in positions]
    if _starts_with_reference(results):
        return ["reference", *labels[1:]]
    if any(positions) and _parameters(results[0]):
        return labels
    return [None] * len(results)


def _positions(spelled: Sequence[Mapping[str, str]]) -> list[int]:
    """Which of the user's commands each result is: hyperfine runs all, in order, per setting."""
    seen: Counter[frozenset[tuple[str, str]]] = Counter()
    positions = []
    for parameters in spelled:
        setting = frozenset(parameters.items())
        positions.append(seen[setting])
        seen[setting] += 1
    return positions


def _names(
    commands: Sequence[str],
    spelled: Sequence[Mapping[str, str]],
    positions: Sequence[int],
    workloads: Sequence[str],
) -> list[str]:
    """One name for each command and setting, even where texts are equal, as under `--prepare`."""
    variants = []
    texts: dict[_Variant, str] = {}
    for position, command, parameters in zip(positions, commands, spelled, strict=True):
        settings = sorted(item for item in parameters.items() if item[0] not in workloads)
        variant = _Variant(position, tuple(settings))
        variants.append(variant)
        texts[variant] = _with_placeholders(command, parameters, workloads)
    uses = Counter(texts.values())
    for variant, text in texts.items():
        if uses[text] > 1 and variant.settings:
            listed = ", ".join(f"{name}={value}" for name, value in variant.settings)
            texts[variant] = f"{text} ({listed})"
    names = dict(zip(texts, numbered(list(texts.values())), strict=True))
    return [names[variant] for variant in variants]


def _with_placeholders(
    command: str, parameters: Mapping[str, str], workloads: Sequence[str]
) -> str:
    """`cat a.txt` becomes `cat {file}.txt` again. A value inside a longer word stays."""
    placeholders = {parameters[name]: f"{{{name}}}" for name in workloads if parameters[name]}
    if not placeholders:
        return command
    values = "|".join(map(re.escape, placeholders))
    parts = re.split(rf"(?<![^\W_])({values})(?![^\W_])", command)
    return "".join(placeholders.get(part, part) for part in parts)


def _runs(result: Entry, runs: Runs) -> Iterator[tuple[str, dict[str, Value]]]:
    """The status and values of each."""
    cpu = _cpu_times(result)
    if "measurements" in result.values:
        for measurement in result.parts("measurements"):
            yield _status(measurement), _metrics(measurement, runs)
    elif result.array("times"):
        for run in _runs_of_version_1(result):
            memory = run.number("memory") or None
            yield _status(run), {"time": run.seconds("times"), _MEMORY_SO_FAR: memory, **cpu}
    else:
        if _ONLY_MEDIANS not in runs.notes:
            runs.notes.append(_ONLY_MEDIANS)
        yield "solved", {"time": result.seconds("median"), **cpu}


def _cpu_times(result: Entry) -> dict[str, Value]:
    """Version 1 has only their means, which then stand for each run."""
    user, system = result.number("user"), result.number("system")
    if user is None or system is None:
        return {}
    return {"cpu": user + system, "user": user, "system": system}


def _runs_of_version_1(result: Entry) -> Iterator[Entry]:
    """An exit code of null stands for a signal. Old versions wrote none, and stopped on failure."""
    times = result.array("times")
    codes = result.array("exit_codes") or [0.0] * len(times)
    peaks = result.array("memory_usage_byte")
    if len(codes) != len(times) or len(peaks) not in (0, len(times)):
        raise result.error("'times', 'exit_codes' and 'memory_usage_byte' differ in length")
    for time, code, peak in zip_longest(times, codes, peaks):
        yield Entry({"times": time, "exit_code": code, "memory": peak}, result.place)


def _status(run: Entry) -> str:
    return "solved" if run.number("exit_code") == 0 else "crash"


def _metrics(measurement: Entry, runs: Runs) -> dict[str, Value]:
    wall = measurement.part("time_wall_clock")
    if wall.text("unit") != "second":
        raise wall.error("the unit must be 'second'")
    keys = [key for key, value in measurement.values.items() if isinstance(value, dict)]
    values: dict[str, Value] = {
        _RENAMED.get(key, key): measurement.part(key).number("value") for key in keys
    }
    runs.measures |= dict.fromkeys(values, "lower")
    return values | {"time": wall.seconds("value")}
