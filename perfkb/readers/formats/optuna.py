"""Optuna's trials: `trials_dataframe()`, `optuna trials`, or the CSV of its dashboard."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from perfkb.errors import PerfkbError, some
from perfkb.readers.doubts import Doubt, as_role
from perfkb.readers.entries import PARAMETER, Entry, lines_with, typed_entries
from perfkb.readers.interface import File, Results
from perfkb.readers.json_documents import is_json_array_with, read_json_array
from perfkb.readers.parameters import describes_other_columns, stated_names
from perfkb.readers.spool import Spool
from perfkb.readers.trials import UNFINISHED, Trial, add_trials, convert_switches, fill_in_none
from perfkb.store.records import Value
from perfkb.words import normal

_STATUSES = {
    "COMPLETE": "solved",
    "FAIL": "crash",
    "INFEASIBLE": "wrong",
    **dict.fromkeys(("PRUNED", "RUNNING", "WAITING"), UNFINISHED),
}
_OWN = ("number", "value", "state", "duration", "datetime_start", "datetime_complete")
_OBJECTIVE = re.compile(r"value|(?:values?|objective)[ _.](.+)", re.IGNORECASE)
_USER_ATTRIBUTE = re.compile(r"user[ _]?attr(?:s|ibute)[ _.](.+)", re.IGNORECASE)
_INTERNAL = re.compile(
    r"(system attrs(?! constraints)|distributions|intermediate values|trial id|unnamed:"
    r"|column \d+)\b.*"
)
_CONSTRAINT = re.compile(r"system[ _]attrs[ _.]constraints\b.*", re.IGNORECASE)
_CONSTRAINT_VALUE = re.compile(r"(?<![\w.])-?(?:\d+\.?\d*(?:e[-+]?\d+)?|inf)", re.IGNORECASE)
"""It passes over the 64 of `np.float64(0.5)`."""
_DURATION = re.compile(r"(?:(\d+)\sdays?,?\s)?(\d+):(\d\d):(\d\d(?:\.\d+)?)")
_SECONDS_IN = (86400, 3600, 60, 1)
_NO_STATES = "The file has no column 'state', so every trial with a value counts as complete."


class _Columns(NamedTuple):
    """The table's headers by their names in perfkb.

    `further` are the user attributes, and the columns that someone has `added`, unless they have
    been given a role.
    """

    own: dict[str, str]
    options: dict[str, str]
    objectives: dict[str, str]
    further: dict[str, str]
    added: list[str]
    constraints: list[str]


def recognises(file: File) -> bool:
    if describes_other_columns(file, _OWN):
        return False
    if is_json_array_with(file.source, "number", "state", r"params[^\"]*", r"value[^\"]*"):
        return True
    return any(map(_is_header, lines_with(file.source, "param")))


def _is_header(cells: Sequence[str]) -> bool:
    """People drop the columns that they do not need."""
    names = [cell.strip() for cell in cells]
    own = {normal(name) for name in names} & {"number", "state", "datetime start"}
    if _has_two_rows(names):
        return True
    has_objective = any(map(_OBJECTIVE.fullmatch, names))
    if any(name.lower().startswith("params_") for name in names):
        return len(own) + has_objective > 1
    return any(map(PARAMETER.fullmatch, names)) and {"number", "state"} <= own


def _has_two_rows(cells: Sequence[str]) -> bool:
    """With `multi_index`, the names of the parameters stand below a bare `params`."""
    return "params" in cells and "datetime_start" in cells


def read(file: File) -> Results:
    entries = _entries(file)
    columns = _columns(dict.fromkeys(name for entry in entries for name in entry.values), file)
    _refuse_joined(entries, columns, file.name)
    if not columns.objectives:
        raise PerfkbError("no column is called 'value'", hint="Name the objective with --measure.")
    results = Results("Optuna", {**dict.fromkeys(columns.objectives), "duration": "lower"})
    if "state" not in columns.own:
        results.notes.append(_NO_STATES)
    unused = [name for name in columns.added if name in columns.further]
    if texts := [name for name in unused if _holds_text(entries, name)]:
        results.notes.append(
            f"Left out columns that Optuna does not write: {some(texts)}. "
            "--column NAME=option or NAME=instance keeps one."
        )
    trials = [_trial(entry, columns) for entry in entries]
    finished = [trial for trial in trials if trial.state.upper() in ("COMPLETE", "INFEASIBLE")]
    fill_in_none(trials, finished)
    convert_switches(trials)
    return add_trials(results, file, trials, _STATUSES, columns.objectives)


def _columns(header: Collection[str], file: File) -> _Columns:
    """Sort the columns. The user may make an option or an objective of any further one."""
    own = {normal(name).replace(" ", "_"): name for name in header}
    options = {found[1]: name for name in header if (found := PARAMETER.fullmatch(name))}
    objectives = {
        _objective(found): found[0] for found in map(_OBJECTIVE.fullmatch, header) if found
    }
    attributes = {found[1]: name for name in header if (found := _USER_ATTRIBUTE.fullmatch(name))}
    known = {*options.values(), *objectives.values(), *attributes.values(), *map(own.get, _OWN)}
    constraints = list(filter(_CONSTRAINT.fullmatch, header))
    added = [name for name in header if name not in known and name not in constraints]
    further = attributes | {name: name for name in added}
    for name in dict.fromkeys(stated_names(file.request, further, unless=options)):
        options[name] = further.pop(name)
    objectives |= {name: further.pop(name) for name in file.request.measures if name in further}
    return _Columns(own, options, objectives, further, added, constraints)


def _trial(entry: Entry, columns: _Columns) -> Trial:
    own = columns.own
    others = {name: _number(entry, column) for name, column in columns.further.items()}
    others["trial"] = entry.number(own.get("number", "number"))
    others["duration"] = _seconds(entry.values.get(own.get("duration", "duration")))
    state = entry.name(own["state"]) if "state" in own else "COMPLETE"
    state = state.removeprefix("TrialState.")
    if state.upper() == "COMPLETE" and any(_violates(entry, name) for name in columns.constraints):
        state = "INFEASIBLE"
    return Trial(
        state,
        {name: entry.plain(column) for name, column in columns.options.items()},
        {name: entry.number(column) for name, column in columns.objectives.items()},
        others,
        entry.place,
    )


def _violates(entry: Entry, column: str) -> bool:
    """Tell whether a constraint is above 0. A cell has one value, or a list of them."""
    cell = entry.plain(column)
    if not isinstance(cell, str):
        return cell is not None and cell > 0
    is_list = cell.startswith(("(", "["))
    numbers = _CONSTRAINT_VALUE.findall(cell if is_list else cell.replace(",", "."))
    return any(float(number) > 0 for number in numbers)


def _holds_text(entries: Iterable[Entry], column: str) -> bool:
    return any(isinstance(entry.values.get(column), str) for entry in entries)


def _entries(file: File) -> Iterable[Entry]:
    """Return an entry for each trial, with the columns that `trials_dataframe()` has."""
    if is_json_array_with(file.source):
        return Spool(map(_flat, read_json_array(file.source)))
    table = file.source.table
    if not file.request.header and any(map(_has_two_rows, lines_with(file.source, "param"))):
        table = file.source.table_under(replace(file.request, header="1-2"))
    wanted = [name for name in table.header if not _INTERNAL.fullmatch(normal(name))]
    if not any(map(PARAMETER.fullmatch, wanted)):
        raise PerfkbError("no column is a parameter, such as 'params_lr'")
    texts = [name for name in wanted if normal(name).startswith(("duration", "datetime"))]
    texts += filter(_CONSTRAINT.fullmatch, wanted)
    objectives = list(filter(_OBJECTIVE.fullmatch, wanted))
    return typed_entries(
        table, wanted, texts, objectives, list(filter(PARAMETER.fullmatch, wanted))
    )


def _flat(entry: Entry) -> Entry:
    values: dict[str, object] = {}
    for key, value in entry.values.items():
        if isinstance(value, dict):
            values |= {f"{key}_{name}": item for name, item in value.items()}
        elif isinstance(value, list) and key == "values":
            values |= {f"{key}_{at}": item for at, item in enumerate(value)}
        else:
            values[key] = value
    kept = {key: item for key, item in values.items() if not _INTERNAL.fullmatch(normal(key))}
    return Entry(kept, entry.place)


def _objective(column: re.Match[str]) -> str:
    """Return `value`, `values_0`, or the name that the study has given it."""
    if column[1] is None:
        return "value"
    return f"values_{column[1]}" if column[1].isdigit() else column[1]


def _number(entry: Entry, column: str) -> Value:
    """Return a user's attribute unless it is a text, which may be a path or a host."""
    value = entry.values.get(column)
    return value if isinstance(value, float) else None


def _seconds(duration: object) -> float | None:
    """Parse `0 days 00:01:02.5`. A bare number has no known unit, since pandas writes several."""
    found = _DURATION.fullmatch(duration) if isinstance(duration, str) else None
    if not found:
        return None
    return sum(
        float(part) * size for part, size in zip(found.groups("0"), _SECONDS_IN, strict=True)
    )


def _refuse_joined(entries: Iterable[Entry], columns: _Columns, place: str) -> None:
    """Ask about several studies in one table, which a column that someone added tells apart."""
    number = columns.own.get("number")
    if not number or not set(columns.added).isdisjoint(columns.options.values()):
        return
    numbers = Counter(entry.number(number) for entry in entries)
    if len(numbers) == numbers.total():
        return
    for column in columns.added:
        pairs = {(entry.number(number), entry.plain(column)) for entry in entries}
        labels = {label for _, label in pairs}
        if len(pairs) == numbers.total() and len(labels) == max(numbers.values()):
            choices = [
                as_role([column], "instance", f"each {column} is an instance", 0),
                as_role([column], "option", f"{column} is an option"),
                as_role([column], "repetition", "the studies repeat each other", 2),
            ]
            raise Doubt(f"this joins several studies, one for each '{column}'", choices, place)
