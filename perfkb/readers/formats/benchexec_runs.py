"""What BenchExec's result files and tables share: statuses, units and the names of tasks."""

import re
from collections.abc import Mapping, Sequence

from perfkb.errors import PerfkbError, at_place, unknown
from perfkb.readers import cutoffs
from perfkb.readers.collected import Runs, numeric_names, with_numbers
from perfkb.readers.interface import Values
from perfkb.readers.source import Source
from perfkb.readers.spool import Spool
from perfkb.readers.vocabulary import numbered
from perfkb.store.batch import Batch

MEASURES = {
    "cputime": "time",
    "walltime": "walltime",
    "memory": "memory",
    "memUsage": "memory",
    "cpuenergy": "energy",
}
_SECONDS = {"s": 1, "ms": 1e-3, "min": 60, "h": 3600}
_BYTES = {"B": 1, "kB": 1e3, "MB": 1e6, "GB": 1e9}
_JOULES = {"J": 1, "kJ": 1e3}
_UNITS = {"": 1, **_SECONDS, **_BYTES, **_JOULES}
_QUANTITY = re.compile(r"(\d{1,30}\.?\d*(?:[eE][-+]?\d{1,2})?) ?([a-zA-Z]*)")
_VERDICT = re.compile(r"(true|false|sat|unsat)(?:\(.*\))?")
_CATEGORIES = {
    "correct": "solved",
    "missing": "solved",  # an answer for which the task states no expectation
    "correct-unconfirmed": "unverified",
    "wrong": "wrong",
    "unknown": "unknown",
}
_ERRORS = {"timeout": "timeout", r"out of (\w+ )?memory": "memout", "witness": "unverified"}


class BenchExecRuns:
    """Collects runs from their columns as BenchExec spells them."""

    def __init__(self, source: Source, layout: str) -> None:
        self.runs = Runs(source, layout, dict.fromkeys(MEASURES.values(), "lower"))
        self._source = source
        self._added = Spool[tuple[str, str, str | None, str | None, Values, dict[str, str]]]()
        """Each run's keys, its measures, and its other columns, whose types are not yet known."""
        self._measured: set[str] = set()

    def add(
        self,
        algorithm: str,
        task: str,
        columns: Mapping[str, str],
        expected: str | None,
        place: str,
    ) -> None:
        given = {title: text for title, text in columns.items() if text}
        measured = {}
        with at_place(place):
            status, answer = _outcome(given.get("status"), given.get("category"), expected)
            for title, measure in MEASURES.items():
                if title in given:
                    measured[measure] = quantity(title, given.pop(title))
        others = {
            f"source {title}" if title in self.runs.measures else title: text
            for title, text in given.items()
        }
        self._measured.update(measured)
        self._added.append((algorithm, task, status, answer, measured, others))

    def batch(self, cutoff: float | None = None) -> Batch:
        by_wall = "time" not in self._measured
        numeric = numeric_names(others for *_, others in self._added)
        for algorithm, task, status, answer, measured, others in self._added:
            time = {"time": measured.get("walltime")} if by_wall else {}
            values = {**measured, **time, **with_numbers(others, numeric)}
            self.runs.add(algorithm, task, status, values, answer)
        if by_wall and "walltime" in self._measured:
            self.runs.notes.append("There are no CPU times, so the time is the wall time.")
        batch = self.runs.batch()
        batch.cutoff = cutoff
        if cutoff or "timeout" not in self.runs.statuses:
            return batch
        return cutoffs.settle(self._source.workspace, batch, self._source.request)


def quantity(title: str, text: str) -> float:
    """Return the value in seconds, bytes or joules."""
    found = _QUANTITY.fullmatch(text.strip())
    if not found or found[2] not in _UNITS:
        raise PerfkbError(f"the {title} '{text}' is not a number with a known unit")
    return float(found[1]) * _UNITS[found[2]]


def task_names(tasks: Sequence[tuple[str, str]]) -> list[str]:
    """Return an instance's name for each file and property.

    A task definition (.yml) can have several properties, so its name always has one. A task that
    comes again, in another task set, counts again, as it does in BenchExec's totals.
    """
    properties: dict[str, set[str]] = {}
    for file, checked in tasks:
        properties.setdefault(file, set()).add(checked)
    names = []
    for file, checked in tasks:
        # Without the way up from wherever the results were written.
        name = re.sub(r"^(\.\.?/)+", "", file)
        if checked and (file.endswith(".yml") or len(properties[file]) > 1):
            name += f" [{checked}]"
        names.append(name)
    return numbered(names)


def algorithm_name(tool: str, version: str, run_set: str) -> str:
    name = f"{tool} {version}".strip()
    adds_nothing = run_set.lower() in ("", name.lower().partition(" ")[0])
    return name if adds_nothing else f"{name}/{run_set}"


def _outcome(
    said: str | None, category: str | None, expected: str | None
) -> tuple[str | None, str | None]:
    """Return the status and the answer, from what BenchExec calls the status and the category."""
    if said is None:
        return None, None
    verdict = _VERDICT.fullmatch(said)
    # table-generator says `missing` of any run whose file states no category, even of a timeout.
    if category is None or category == "missing":
        category = _category(said, expected)
    if category == "error":
        for start, status in _ERRORS.items():
            if re.match(start, said.lower()):
                return status, None
        return "crash", None
    if category not in _CATEGORIES:
        raise unknown("category", category, [*_CATEGORIES, "error"])
    return _CATEGORIES[category], verdict and verdict[1]


def _category(said: str, expected: str | None) -> str:
    """Apply BenchExec's own rule, for a table that leaves the category out."""
    if not _VERDICT.fullmatch(said):
        return {"unknown": "unknown", "done": "missing"}.get(said, "error")
    if not expected:
        return "missing"
    if said.partition("(")[0] != expected.partition("(")[0]:
        return "wrong"
    return "correct" if "(" not in expected or said == expected else "unknown"
