"""What an import of logs tells the user beside its summary: each kind of doubt, with examples."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from perfkb.errors import counted, some
from perfkb.readers.logs.endings import NO_ANSWER, NOT_PROVEN
from perfkb.readers.logs.mip_logs import NO_STATUS
from perfkb.readers.logs.reports import CUT_OFF, Ending
from perfkb.readers.logs.scanning import Log, Scan
from perfkb.store.records import Value

_NAMED = 3
_NAMED_STRAYS = 10
_MAX_KINDS = 8
_ADVICE = {
    CUT_OFF: "Importing again reads them anew.",
    NO_ANSWER: "If they need none, add --status =solved.",
    NO_STATUS: "If they came to their end, add --status 'no status=solved'.",
    NOT_PROVEN: "To count them, add --status SATISFIABLE=solved.",
}
_SELF_EVIDENT = ("out of time", "out of memory", "exit code 124", "time limit")


def about_files(scan: Scan) -> Iterator[str]:
    if scan.strays:
        files = counted(len(scan.strays), "file")
        yield f"Left out, since no pattern matches: {files}: {some(scan.strays, _NAMED_STRAYS)}."
    for path, values in list(scan.ambiguous.items())[:1]:
        reading = ", ".join(f"{name} '{value}'" for name, value in values.items())
        yield (
            f"{counted(len(scan.ambiguous), 'path')} could be split otherwise. "
            f"{path} is read as {reading}. To settle it, list a name's values: {{algorithm:a,b}}."
        )


def about_endings(logs: Sequence[Log], endings: Sequence[Ending]) -> Iterator[str]:
    paths = defaultdict[tuple[str, str], list[str]](list)
    for log, (status, result, _) in zip(logs, endings, strict=True):
        if status != "solved" and result and result not in _SELF_EVIDENT:
            paths[status, result].append(log.path)
    commonest = sorted(paths, key=lambda kind: -len(paths[kind]))[:_MAX_KINDS]
    for status, result in commonest:
        own = paths[status, result]
        advice = _ADVICE.get(result, "")
        if status == "crash" and result.startswith("exit code"):
            advice = f"If that is no failure, add --status {result.split()[-1]}=solved."
        runs = f"{counted(len(own), 'run')} {status} ({result})"
        yield f"{runs}: {some(own, _NAMED)}. {advice}".strip()

    unchecked = [
        log
        for log, ending in zip(logs, endings, strict=True)
        if ending == Ending("solved", None) and log.figures.exit is None and not log.matches
    ]
    if unchecked:
        yield (
            "Solved, although the logs have neither an exit code nor an answer: "
            f"{counted(len(unchecked), 'run')}. "
            "--metric 'status=REGEX' finds a word that shows success."
        )


def about_twins(instances: Sequence[str]) -> Iterator[str]:
    """A run's files p.out and p.runlim.log pass for the instances p and p.runlim."""
    names = set(instances)
    twins = sorted(name for name in names if name.rpartition(".")[0] in names)
    if twins and 2 * len(twins) >= len(names):
        first, _, ending = twins[0].rpartition(".")
        yield (
            f"'{first}' and '{twins[0]}' are two instances. If their files are of one run, give "
            f"a pattern for each, such as one that ends in {{instance}}.{ending}.*"
        )


def about_metric(
    name: str, values: Sequence[Value], logs: Sequence[Log], endings: Sequence[Ending]
) -> Iterator[str]:
    lacking = [
        log.path
        for value, log, ending in zip(values, logs, endings, strict=True)
        if value is None and ending.status == "solved"
    ]
    if lacking:
        runs = counted(len(lacking), "solved run")
        yield f"{runs} printed no number for '{name}': {some(lacking, _NAMED)}."
