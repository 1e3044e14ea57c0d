"""The `results.json` of a MiniZinc Challenge."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from perfkb.errors import some, unknown
from perfkb.names import spell_number
from perfkb.readers import vocabulary
from perfkb.readers.entries import Entry
from perfkb.readers.interface import File, Results, Values
from perfkb.readers.json_documents import is_json_with, read_json
from perfkb.readers.spool import Spool

_ENDINGS = {
    **dict.fromkeys(("SC", "SOL COMP"), "SC"),
    **dict.fromkeys(("S", "SU", "SOL UNCOMP"), "S"),
    **dict.fromkeys(("C", "UC", "UNSOL COMP"), "C"),
    **dict.fromkeys(("", "UU", "UNK", "UNKNOWN", "UNSOL UNCOMP"), "UNK"),
    **dict.fromkeys(("E", "ERR", "ERROR", "MZN", "FLATTENING_ERROR"), "ERR"),
    **dict.fromkeys(("INC", "INCORRECT", "ERROR Incorrect"), "INC"),
}
"""The spellings of all years. S is a solution, and C a complete search."""
_FAILURES = {"ERR": "crash", "INC": "wrong"}
_SIGNS = {"MIN": 1, "MAX": -1, "SAT": 0}
_CLASSES = ("fd", "free", "par", "open", "local")
_ROW = ("kind", "problem", "instance", "solver", "solution", "search", "time", "objective")
"""In 2010, each run is such a list."""
_MAX_SECONDS = 1800
"""Times are seconds until 2012, under a limit of 900, and milliseconds since."""
_NEAR_THE_LIMIT = 0.95
_SCORE_ROUNDING = 0.01


class _Run(NamedTuple):
    """A run with the time as the file has it. `ending` is one of the values of `_ENDINGS`."""

    solver: str
    problem: str
    instance: str
    kind: str
    ending: str
    time: float | None
    objective: float | None

    @property
    def is_finished(self) -> bool:
        return self.ending in ("SC", "C") or (self.ending == "S" and self.kind == "SAT")


def recognises(file: File) -> bool:
    by_solver = is_json_with(file.source, "solvers", "fd_solvers", "free_solvers")
    return by_solver or (
        is_json_with(file.source, "results", "results") and '"UNCOMP"' in file.head
    )


def read(file: File) -> Results:
    """An objective is kept as it is, and as a `cost` that is better when lower."""
    document = read_json(file.source)
    if isinstance(document.values.get("results"), Mapping):
        document = document.part("results")
    runs = Spool(_by_solver(document) if "solvers" in document.values else _by_row(document))
    in_seconds = all((run.time or 0) <= _MAX_SECONDS for run in runs)
    unfinished = Counter(
        run.time for run in runs if run.time and run.ending in ("S", "UNK") and not run.is_finished
    )
    limit = max(unfinished, key=lambda time: (unfinished[time], time), default=0)

    exact_times = {"exact_times": 1.0} if not in_seconds and _shares_exactly(document) else {}

    results = Results("MiniZinc Challenge", {"time": "lower", "objective": None, "cost": "lower"})
    results.notes.append(f"The file's times are {'seconds' if in_seconds else 'milliseconds'}.")
    if file.request.cutoff is None and unfinished[limit] > max(1, unfinished.total() / 2):
        results.cutoff = limit if in_seconds else limit / 1000
        cutoff = spell_number(results.cutoff)
        results.notes.append(f"The cutoff is {cutoff} s: most unfinished runs hold this value.")
    classes = _classes(document)
    for run in runs:
        time, objective = run.time, run.objective
        results.add(
            _status(run, time is not None and time >= _NEAR_THE_LIMIT * limit),
            {
                "time": time if in_seconds or time is None else time / 1000,
                "objective": objective,
                "cost": None if objective is None else _SIGNS[run.kind] * objective + 0.0,
                "result": run.ending,
            },
            algorithm=run.solver,
            instance=f"{run.problem}/{run.instance}",
            instance_attributes={"family": run.problem, "kind": run.kind, **exact_times},
            algorithm_attributes=classes.get(run.solver, {}),
        )
    results.notes += _contradictions(runs)
    return results


def _by_solver(results: Entry) -> Iterator[_Run]:
    solvers = results.texts("solvers")
    instances = _instances(results)
    tables = {key: results.stream(key) for key in ("results", "times", "objectives")}
    width = len(results.texts("benchmarks"))
    for key, table in tables.items():
        if [isinstance(row, list) and len(row) for row in table] != [width] * len(solvers):
            raise results.error(f"'{key}' must have a value for each solver and benchmark")
    for solver, *rows in zip(solvers, *tables.values(), strict=True):
        for number, (problem, instance, kind) in instances.items():
            result, time, objective = (row[number] for row in rows)
            place = f"{results.place}, '{solver}' on '{problem}/{instance}'"
            entry = Entry({"result": result, "time": time, "objective": objective}, place)
            yield _Run(solver, problem, instance, kind, *_outcome(entry))


def _classes(results: Entry) -> dict[str, Values]:
    members = {name: results.array(f"{name}_solvers") for name in _CLASSES}
    return {
        solver: {name: float(flags[at] is True) for name, flags in members.items() if flags[at:]}
        for at, solver in enumerate(results.texts("solvers"))
    }


def _shares_exactly(results: Entry) -> bool:
    """Tell whether the file's scores share a point by milliseconds, as they did before 2018.

    The first pair of solvers for which that matters decides.
    """
    times, scores = results.arrays("times"), results.stream("scores")
    for own, against in zip(times, scores, strict=False):
        for other, points in zip(times, against if isinstance(against, list) else (), strict=False):
            for cells in zip(own, other, points if isinstance(points, list) else (), strict=False):
                if not all(isinstance(cell, int | float) for cell in cells):
                    continue
                a, b, score = cells
                if min(a, b) >= 1000 and 0 < score < 1 and score != 0.5:
                    exact, whole = b / (a + b), (b // 1000) / (a // 1000 + b // 1000)
                    if abs(exact - whole) > _SCORE_ROUNDING:
                        return bool(abs(score - exact) < abs(score - whole))
    return False


def _instances(results: Entry) -> dict[int, tuple[str, str, str]]:
    """Return the problem, name and kind of each, by its position in a solver's results."""
    problems, kinds = results.texts("problems"), results.texts("kind")
    members, names = results.arrays("instances"), results.texts("benchmarks")
    if not len(problems) == len(kinds) == len(members):
        raise results.error("'problems', 'kind' and 'instances' differ in length")
    instances = {}
    for problem, kind, numbers in zip(vocabulary.numbered(problems), kinds, members, strict=True):
        if not all(number in range(len(names)) for number in numbers):
            raise results.error("'instances' must hold positions in 'benchmarks'")
        own = vocabulary.numbered([names[int(number)] for number in numbers])
        for number, name in zip(numbers, own, strict=True):
            instances[int(number)] = (problem, name, _kind(kind, results))
    return instances


def _by_row(document: Entry) -> Iterator[_Run]:
    for at, cells in enumerate(document.arrays("results")):
        row = Entry(dict(zip(_ROW, cells, strict=False)), f"{document.place}, results[{at}]")
        result = f"{row.text('solution') or ''} {row.text('search') or ''}"
        entry = Entry({**row.values, "result": result}, row.place)
        solver, problem, instance = map(row.name, ("solver", "problem", "instance"))
        yield _Run(solver, problem, instance, _kind(row.name("kind"), row), *_outcome(entry))


def _kind(word: str, entry: Entry) -> str:
    if word not in _SIGNS:
        raise unknown("kind", word, _SIGNS).at(place=entry.place)
    return word


def _number(entry: Entry, key: str) -> float | None:
    """Return the number, for whose absence a space may stand."""
    value = entry.values.get(key)
    return None if isinstance(value, str) and not value.strip() else entry.number(key)


def _outcome(entry: Entry) -> tuple[str, float | None, float | None]:
    """Return the ending, time and objective. An objective without a word is a solution."""
    word = (entry.text("result") or "").strip()
    if word not in _ENDINGS:
        raise unknown("result", word, filter(None, _ENDINGS)).at(place=entry.place)
    ending = "S" if not word and _number(entry, "objective") is not None else _ENDINGS[word]
    time = _number(entry, "time")
    if time is not None and time < 0:
        raise entry.error("a time cannot be negative")
    return ending, time, _number(entry, "objective") if ending in ("S", "SC") else None


def _status(run: _Run, reached_limit: bool) -> str:
    if run.is_finished:
        return "solved"
    return _FAILURES.get(run.ending, "timeout" if reached_limit else "unknown")


def _contradictions(runs: Iterable[_Run]) -> list[str]:
    seen = defaultdict(set)
    for run in runs:
        seen[f"{run.problem}/{run.instance}"].add(run.ending)
    disputed = [name for name, ends in seen.items() if "C" in ends and ends & {"S", "SC"}]
    if not disputed:
        return []
    return [
        f"Some solvers found a solution and others proved that there is none: {some(disputed)}. "
        "Both count as solved, as the organisers have them."
    ]
