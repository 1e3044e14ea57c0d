"""The `results.json` of a MiniZinc Challenge."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from perfkb.errors import some, unknown
from perfkb.names import spell_number
from perfkb.readers import vocabulary
from perfkb.readers.entries import Entry, is_json_with, read_json
from perfkb.readers.interface import File, Results, Values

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
_MOST_SECONDS = 1800
"""Times are seconds until 2012, under a limit of 900, and milliseconds since."""
_NEAR_THE_LIMIT = 0.95
_SCORE_ROUNDING = 0.01


class _Run(NamedTuple):
    """`entry` has the `result`, `time` and `objective`, as the file has them."""

    solver: str
    problem: str
    instance: str
    kind: str
    entry: Entry
    classes: Values


def recognises(file: File) -> bool:
    by_solver = is_json_with(file.source, "solvers", "fd_solvers", "free_solvers")
    return by_solver or (
        is_json_with(file.source, "results", "results") and '"UNCOMP"' in file.head
    )


def read(file: File) -> Results:
    """An objective is kept as it is, and as a `cost` that is better when lower."""
    document = read_json(file.source)
    if isinstance(document.values.get("results"), dict):
        document = document.part("results")
    runs = list(_by_solver(document) if "solvers" in document.values else _by_row(document))
    times = [_number(run.entry, "time") for run in runs]
    in_seconds = max(filter(None, times), default=0) <= _MOST_SECONDS
    endings = [_ending(run) for run in runs]
    unfinished = Counter(
        time
        for run, ending, time in zip(runs, endings, times, strict=True)
        if time and ending in ("S", "UNK") and not _finishes(ending, run.kind)
    )
    limit = max(unfinished, key=lambda time: (unfinished[time], time), default=0)

    exact_times = {"exact_times": 1.0} if not in_seconds and _shares_exactly(document) else {}

    results = Results("MiniZinc Challenge", {"time": "lower", "objective": None, "cost": "lower"})
    results.notes.append(f"The file's times are {'seconds' if in_seconds else 'milliseconds'}.")
    if file.request.cutoff is None and unfinished[limit] > max(1, unfinished.total() / 2):
        results.cutoff = limit if in_seconds else limit / 1000
        cutoff = spell_number(results.cutoff)
        results.notes.append(f"The cutoff is {cutoff} s: most unfinished runs hold this value.")
    for run, ending, time in zip(runs, endings, times, strict=True):
        if time is not None and time < 0:
            raise run.entry.error("a time cannot be negative")
        objective = _number(run.entry, "objective") if ending in ("S", "SC") else None
        results.add(
            _status(ending, run.kind, time is not None and time >= _NEAR_THE_LIMIT * limit),
            {
                "time": time if in_seconds or time is None else time / 1000,
                "objective": objective,
                "cost": None if objective is None else _SIGNS[run.kind] * objective + 0.0,
                "result": ending,
            },
            algorithm=run.solver,
            instance=f"{run.problem}/{run.instance}",
            instance_attributes={"family": run.problem, "kind": run.kind, **exact_times},
            algorithm_attributes=run.classes,
        )
    results.notes += _contradictions(runs, endings)
    return results


def _by_solver(results: Entry) -> Iterator[_Run]:
    solvers = results.texts("solvers")
    instances = _instances(results)
    tables = {key: results.arrays(key) for key in ("results", "times", "objectives")}
    width = len(results.texts("benchmarks"))
    for key, table in tables.items():
        if [len(row) for row in table] != [width] * len(solvers):
            raise results.error(f"'{key}' must have a value for each solver and benchmark")
    members = {name: results.array(f"{name}_solvers") for name in _CLASSES}
    for at, solver in enumerate(solvers):
        classes = {name: float(flags[at] is True) for name, flags in members.items() if flags[at:]}
        for number, (problem, instance, kind) in instances.items():
            cells = (table[at][number] for table in tables.values())
            values = dict(zip(("result", "time", "objective"), cells, strict=True))
            place = f"{results.place}, '{solver}' on '{problem}/{instance}'"
            yield _Run(solver, problem, instance, kind, Entry(values, place), classes)


def _shares_exactly(results: Entry) -> bool:
    """Whether the file's own scores share a point by milliseconds, as they did before 2018.

    The first pair of solvers for which that matters tells.
    """
    times, scores = results.arrays("times"), results.arrays("scores")
    for own, against in zip(times, scores, strict=False):
        for other, points in zip(times, against, strict=False):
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
    """The problem, name and kind of each, by its position in a solver's results."""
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
        yield _Run(solver, problem, instance, _kind(row.name("kind"), row), entry, {})


def _kind(word: str, entry: Entry) -> str:
    if word not in _SIGNS:
        raise unknown("kind", word, _SIGNS).at(place=entry.place)
    return word


def _number(entry: Entry, key: str) -> float | None:
    """A space stands for none."""
    value = entry.values.get(key)
    return None if isinstance(value, str) and not value.strip() else entry.number(key)


def _ending(run: _Run) -> str:
    """No word beside an objective is a solution that the time limit cut short."""
    word = (run.entry.text("result") or "").strip()
    if not word and _number(run.entry, "objective") is not None:
        return "S"
    if word not in _ENDINGS:
        raise unknown("result", word, filter(None, _ENDINGS)).at(place=run.entry.place)
    return _ENDINGS[word]


def _finishes(ending: str, kind: str) -> bool:
    return ending in ("SC", "C") or (ending == "S" and kind == "SAT")


def _status(ending: str, kind: str, reached_limit: bool) -> str:
    if _finishes(ending, kind):
        return "solved"
    return _FAILURES.get(ending, "timeout" if reached_limit else "unknown")


def _contradictions(runs: Sequence[_Run], endings: Sequence[str]) -> list[str]:
    seen = defaultdict(set)
    for run, ending in zip(runs, endings, strict=True):
        seen[f"{run.problem}/{run.instance}"].add(ending)
    disputed = [name for name, ends in seen.items() if "C" in ends and ends & {"S", "SC"}]
    if not disputed:
        return []
    return [
        f"Some solvers found a solution and others proved that there is none: {some(disputed)}. "
        "Both count as solved, as the organisers have them."
    ]
