"""hyperfine's JSON, in the schemas of versions 1 and 2, and the CSV summary of version 1."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest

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
"""Version 1 reports the most that any process has used since hyperfine started, so this is no measure of a run."""
_ONLY_MEDIANS = (
    "Each median is one solved run, since only hyperfine's JSON has all runs and exit codes."
)


def recognises(source: Source, request: Request) -> bool:
    timed = is_json_with(source, "results", "mean", "times", "time_wall_clock")
    summary = has_header(source, "command", "mean", "stddev", "median", "user", "system")
    return summary or (timed and is_json_with(source, "results", "command"))


def read(source: Source, request: Request) -> list[Batch]:
    """Commands are algorithms, on the instances that `--instance PARAMETER` names.

    Where the user names the algorithm, the file is one build and the commands are its instances.
    """
    results = (
        read_json(source).parts("results")
        if is_json(source)
        else entries_of(source.table, ["command"], ["median"])
    )
    runs = Runs(source, "hyperfine", {"time": "lower"})
    workloads = () if request.algorithm else request.instances
    if workloads and _starts_with_reference(results):
        reference, *results = results
        runs.notes.append(
            f"Left out the reference '{reference.name('name', 'command')}', which ran on no instance."
        )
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
            algorithm, instance = name, "/".join(texts[key] for key in workloads) or ONLY_INSTANCE
            runs.describe("instance", instance, {key: settings.pop(key) for key in workloads})
            runs.describe("algorithm", name, {"command": label, **settings}, "option")
        for status, values in _runs(result, runs):
            runs.add(algorithm, instance, status, values)
    return [runs.batch(request, repeats=True)]


def _parameters(result: Entry) -> dict[str, str]:
    prefixed = {
        found[1]: value
        for key, value in result.values.items()
        if (found := _PARAMETER.fullmatch(key))
    }
    given = (
        result.part("parameters")
        if "parameters" in result.values
        else Entry(prefixed, result.place)
    )
    return {
        key: (given.part(key).text("value") if isinstance(value, dict) else given.text(key)) or ""
        for key, value in given.values.items()
    }


def _starts_with_reference(results: Sequence[Entry]) -> bool:
    """The command of `--reference` runs first and once, without the parameters of a sweep."""
    return len(results) > 1 and not _parameters(results[0]) and bool(_parameters(results[1]))


def _command_labels(results: Sequence[Entry], positions: Sequence[int]) -> Sequence[str | None]:
    """The values of the option `command`, which a sweep needs if its parameters do not say what ran."""
    labels = [f"#{position + 1}" for position in positions]
    if _starts_with_reference(results):
        return ["reference", *labels[1:]]
    if any(positions) and _parameters(results[0]):
        return labels
    return [None] * len(results)


def _positions(spelled: Sequence[Mapping[str, str]]) -> list[int]:
    """Which of the user's commands each result belongs to: hyperfine runs them all, in order, for each setting."""
    seen: Counter[frozenset[tuple[str, str]]] = Counter()
    positions = []
    for parameters in spelled:
        positions.append(seen[frozenset(parameters.items())])
        seen[frozenset(parameters.items())] += 1
    return positions


def _names(
    commands: Sequence[str],
    spelled: Sequence[Mapping[str, str]],
    positions: Sequence[int],
    workloads: Sequence[str],
) -> list[str]:
    """One name for each command and setting. The text alone may not tell them apart, as under `--prepare`."""
    keys = [
        (position, frozenset(item for item in parameters.items() if item[0] not in workloads))
        for position, parameters in zip(positions, spelled, strict=True)
    ]
    texts = {}
    for key, command, parameters in zip(keys, commands, spelled, strict=True):
        placeholders = {parameters[name]: f"{{{name}}}" for name in workloads if parameters[name]}
        if placeholders:
            parts = re.split(
                rf"(?<![^\W_])({'|'.join(map(re.escape, placeholders))})(?![^\W_])", command
            )
            command = "".join(placeholders.get(part, part) for part in parts)
        texts[key] = command
    uses = Counter(texts.values())
    for key, text in texts.items():
        if uses[text] > 1 and key[1]:
            texts[key] = (
                f"{text} ({', '.join(f'{name}={value}' for name, value in sorted(key[1]))})"
            )
    names = dict(zip(texts, numbered([*texts.values()]), strict=True))
    return [names[key] for key in keys]


def _runs(result: Entry, runs: Runs) -> Iterator[tuple[str, dict[str, Value]]]:
    """An exit code of null stands for a signal. Old versions wrote none, and stopped at a failure."""
    if "measurements" in result.values:
        for measurement in result.parts("measurements"):
            yield _status(measurement), _metrics(measurement, runs)
    elif times := result.array("times"):
        codes, memory = (
            result.array("exit_codes") or [0.0] * len(times),
            result.array("memory_usage_byte"),
        )
        if len(codes) != len(times) or len(memory) not in (0, len(times)):
            raise result.error("'times', 'exit_codes' and 'memory_usage_byte' differ in length")
        for cells in zip_longest(times, codes, memory):
            run = Entry(
                dict(zip(("times", "exit_code", "memory"), cells, strict=True)), result.place
            )
            yield (
                _status(run),
                {"time": run.seconds("times"), _MEMORY_SO_FAR: run.number("memory") or None},
            )
    else:
        if _ONLY_MEDIANS not in runs.notes:
            runs.notes.append(_ONLY_MEDIANS)
        yield "solved", {"time": result.seconds("median")}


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
