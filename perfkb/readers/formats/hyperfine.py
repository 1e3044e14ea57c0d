"""hyperfine's JSON, in the schemas of versions 1 and 2, and the CSV summary of version 1."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from perfkb.errors import unknown
from perfkb.readers.collected import Repeated, Runs, settings_of
from perfkb.readers.entries import Entry, entries_of, has_header
from perfkb.readers.interface import File
from perfkb.readers.json_documents import is_json, is_json_with, read_json
from perfkb.readers.vocabulary import ONLY_INSTANCE, numbered
from perfkb.store.batch import Batch
from perfkb.store.records import Value

_PARAMETER = re.compile("parameter[_ ](.+)", re.IGNORECASE)
_RENAMED = {"time_wall_clock": "time", "time_cpu": "cpu", "memory_peak_resident": "memory"}
_MEMORY_SO_FAR = "peak_memory_so_far"
"""Version 1 reports the peak of all processes since it started, which is no measure of a run."""
_ONLY_MEDIANS = (
    "Each median is one solved run, since only hyperfine's JSON has all runs and exit codes."
)


class _Command(NamedTuple):
    """A result's command, with its parameters as the user spelled them.

    hyperfine runs all of the user's commands under each setting. `position` says which this is.
    """

    text: str
    parameters: dict[str, str]
    position: int


def recognises(file: File) -> bool:
    source = file.source
    timed = is_json_with(source, "results", "mean", "times", "time_wall_clock")
    summary = has_header(source, "command", "mean", "stddev", "median", "user", "system")
    return summary or (timed and is_json_with(source, "results", "command"))


def read(file: File) -> Batch:
    """Commands are algorithms, on the instances that `--instance PARAMETER` names.

    Where the user names the algorithm, the file is one build and the commands are its instances.
    """
    source, build = file.source, file.request.algorithm
    results: Iterable[Entry]
    if is_json(source):
        results = read_json(source).parts("results")
    else:
        results = entries_of(source.table, ["command"], ["median", "user", "system"])
    runs = Runs(source, "hyperfine", dict.fromkeys(("time", "cpu", "user", "system"), "lower"))
    commands = list(_commands(results))
    workloads = () if build else file.request.instances
    if workloads and _starts_with_reference(commands):
        reference = commands.pop(0)
        runs.notes.append(f"Left out the reference '{reference.text}', which ran on no instance.")
        results = itertools.islice(results, 1, None)
    spelled = [command.parameters for command in commands]
    for name in workloads:
        if not all(name in parameters for parameters in spelled):
            raise unknown("parameter", name, set().union(*spelled))
    names, labels = _names(commands, workloads), _labels(commands)
    for result, name, label, texts, settings in zip(
        results, names, labels, spelled, settings_of(spelled), strict=True
    ):
        if build:
            algorithm, instance = build, name
            runs.describe("instance", instance, settings)
        else:
            algorithm, instance = name, "/".join(texts[key] for key in workloads) or ONLY_INSTANCE
            runs.describe("instance", instance, {key: settings.pop(key) for key in workloads})
            runs.describe("algorithm", name, {"command": label, **settings}, "option")
        for status, values in _runs(result, runs):
            runs.add(algorithm, instance, status, values)
    return runs.batch(repeats=True)


def _commands(results: Iterable[Entry]) -> Iterator[_Command]:
    seen: Counter[frozenset[tuple[str, str]]] = Counter()
    for result in results:
        parameters = _parameters(result)
        setting = frozenset(parameters.items())
        yield _Command(result.name("name", "command"), parameters, seen[setting])
        seen[setting] += 1


def _parameters(result: Entry) -> dict[str, str]:
    """Return the parameters, which are columns in CSV, and objects in version 2."""
    given = result.part("parameters")
    if not given.values:
        columns = filter(None, map(_PARAMETER.fullmatch, result.values))
        given = Entry({column[1]: result.values[column[0]] for column in columns}, result.place)
    parameters = {}
    for key, value in given.values.items():
        text = given.part(key).text("value") if isinstance(value, dict) else given.text(key)
        parameters[key] = text or ""
    return parameters


def _starts_with_reference(commands: Sequence[_Command]) -> bool:
    """The command of `--reference` runs first and once, without the parameters of a sweep."""
    return len(commands) > 1 and not commands[0].parameters and bool(commands[1].parameters)


def _labels(commands: Sequence[_Command]) -> Sequence[str | None]:
    """Return the option `command`, for a sweep whose parameters do not say what ran."""
    labels = [f"#{command.position + 1}" for command in commands]
    if _starts_with_reference(commands):
        return ["reference", *labels[1:]]
    return labels if "#2" in labels and commands[0].parameters else [None] * len(commands)


def _names(commands: Sequence[_Command], workloads: Sequence[str]) -> list[str]:
    """Name each command and setting apart, even where texts are equal, as under `--prepare`."""
    variants = []
    texts = {}
    for text, parameters, position in commands:
        settings = sorted(item for item in parameters.items() if item[0] not in workloads)
        variant = (position, ", ".join(f"{name}={value}" for name, value in settings))
        variants.append(variant)
        texts[variant] = _with_placeholders(text, parameters, workloads)
    uses = Counter(texts.values())
    distinct = [
        f"{text} ({listed})" if uses[text] > 1 and listed else text
        for (_, listed), text in texts.items()
    ]
    names = dict(zip(texts, numbered(distinct), strict=True))
    return [names[variant] for variant in variants]


def _with_placeholders(
    command: str, parameters: Mapping[str, str], workloads: Sequence[str]
) -> str:
    """Turn `cat a.txt` back into `cat {file}.txt`. A value inside a longer word stays."""
    placeholders = {parameters[name]: f"{{{name}}}" for name in workloads if parameters[name]}
    if not placeholders:
        return command
    values = "|".join(map(re.escape, placeholders))
    parts = re.split(rf"(?<![^\W_])({values})(?![^\W_])", command)
    return "".join(placeholders.get(part, part) for part in parts)


def _runs(result: Entry, runs: Runs) -> Iterator[tuple[str | list[str], Repeated]]:
    """Yield the statuses and values. An exit code of null stands for a signal."""
    cpu = _cpu_times(result)
    if "measurements" in result.values:
        for measurement in result.parts("measurements"):
            yield _status(measurement.number("exit_code")), _metrics(measurement, runs)
    elif times := result.amounts("times"):
        # Old versions wrote no exit codes, and stopped at a failure.
        codes = result.numbers("exit_codes") or [0.0] * len(times)
        peaks = [peak or None for peak in result.numbers("memory_usage_byte")]
        if len(codes) != len(times) or len(peaks) not in (0, len(times)):
            raise result.error("'times', 'exit_codes' and 'memory_usage_byte' differ in length")
        yield list(map(_status, codes)), {"time": times, _MEMORY_SO_FAR: peaks or None, **cpu}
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


def _status(code: float | None) -> str:
    return "solved" if code == 0 else "crash"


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
