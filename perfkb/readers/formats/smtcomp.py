"""SMT-COMP's `results-TRACK-YEAR.json`, published since 2024. Earlier tables are StarExec's."""

from perfkb.errors import unknown
from perfkb.readers import cutoffs
from perfkb.readers.collected import Runs
from perfkb.readers.entries import Entry
from perfkb.readers.interface import File
from perfkb.readers.json_documents import is_json_with, read_json
from perfkb.store.batch import Batch
from perfkb.store.records import Value

_STATUSES = {
    "sat": "solved",
    "unsat": "solved",
    "unknown": "unknown",
    "Timeout": "timeout",
    "OutOfMemory": "memout",
    "ModelUnsat": "wrong",
    "UnsatCoreNotValidated": "wrong",
    "ModelNotValidated": "unverified",
    "ModelParsingError": "unverified",
    "ModelPartialFunctionMissing": "unverified",
    "ModelValidatorException": "unverified",
    "ModelValidatorBenchmarkStrictTyping": "unverified",
    "ModelValidatorTimeout": "unverified",
}
_REFUTED = {("UnsatCore", "sat"), ("ModelValidation", "unsat")}
"""These tracks have only benchmarks of the other answer."""


def recognises(file: File) -> bool:
    return all(is_json_with(file.source, "results", key) for key in ("wallclock_time", "logic"))


def read(file: File) -> Batch:
    """The time is the wall time, which is what the competition limits."""
    source = file.source
    runs = Runs(source, "SMT-COMP", dict.fromkeys(("time", "cpu", "memory"), "lower"))
    results = read_json(source).parts("results")
    tracks = {result.name("track") for result in results}
    for result in results:
        track = result.name("track")
        word = result.name("result")
        benchmark = result.part("file")
        if track == "Incremental":
            message = "the incremental track counts answers, so it has no solved runs to rank"
            raise result.error(message)
        if word not in _STATUSES:
            raise unknown("result", word, _STATUSES).at(place=result.place)
        logic = benchmark.name("logic")
        folders = benchmark.texts("family")
        instance = "/".join([logic, *folders, benchmark.name("name")])
        if len(tracks) > 1:
            instance = f"{track}/{instance}"
        values = _measured(result)
        status = "wrong" if (track, word) in _REFUTED else _STATUSES[word]
        answer = word if word in ("sat", "unsat") else None
        runs.add(result.name("solver"), instance, status, values, answer)
        family = folders[0] if folders else None
        runs.describe("instance", instance, {"logic": logic, "family": family, "track": track})
    return cutoffs.settle(source.workspace, runs.batch(), file.request)


def _measured(result: Entry) -> dict[str, Value]:
    """Cloud runs have only a wall time, and 0 for the rest. No process runs in no memory."""
    cpu, memory = result.number("cpu_time"), result.number("memory_usage")
    if not memory:
        cpu, memory = cpu or None, None
    return {"time": result.seconds("wallclock_time"), "cpu": cpu, "memory": memory}
