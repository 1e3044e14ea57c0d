"""The `runhistory.json` of SMAC 1 and 2, or the folder of a run that holds one."""

from collections.abc import Iterator, Mapping
from typing import Any

from perfkb.readers.entries import Entry
from perfkb.readers.interface import File, Results
from perfkb.readers.json_documents import is_json_with, read_json
from perfkb.readers.spool import Spool
from perfkb.readers.trials import UNFINISHED, Trial, add_trials
from perfkb.store.records import Value

_HISTORY = "runhistory.json"
_STATUSES = {
    **dict.fromkeys(("SUCCESS", "DONOTADVANCE"), "solved"),
    **dict.fromkeys(("CRASHED", "ABORT"), "crash"),
    **dict.fromkeys(("MEMOUT", "MEMORYOUT"), "memout"),
    **dict.fromkeys(("RUNNING", "CAPPED", "STOP", "BUDGETEXHAUSTED"), UNFINISHED),
    "TIMEOUT": "timeout",
}
_NUMBERED_STATES = ("RUNNING", "SUCCESS", "CRASHED", "TIMEOUT", "MEMORYOUT")
"""Version 2 writes a state's position here."""
_KEY = ("config_id", "instance", "seed", "budget")
_LISTED = {
    10: (*_KEY, "cost", "time", "status"),
    11: (*_KEY, "cost", "time", "cpu_time", "status"),
}
"""Early releases of version 2 write a trial as a list. By its length, how that starts."""
_STAND_IN = 2**31 - 1
"""The cost of a crash in version 1, unless the scenario has another."""


def recognises(file: File) -> bool:
    source = file.source
    if file.path.is_dir():
        return (file.path / _HISTORY).is_file()
    has_trials = is_json_with(source, "data", "submitted", "config_origins", "config_id")
    return has_trials or (is_json_with(source, "data", "__enum__") and "StatusType." in file.head)


def read(file: File) -> Results:
    """Seeds are repetitions. Costs under different budgets are not, so the budget is an option."""
    source = file.source.or_inside(_HISTORY)
    document = read_json(source)
    configs = document.part("configs")
    settings = {number: _settings(configs.part(number)) for number in configs.values}
    has_budgets = len({entry.number("budget") for entry in _entries(document)}) > 1
    trials = Spool(_trial(entry, settings, has_budgets) for entry in _entries(document))
    costs = dict.fromkeys(name for trial in trials for name in trial.objectives)
    results = Results("SMAC", dict.fromkeys([*costs, "time", "cpu"], "lower"))
    results.origins = [source.origin]
    if has_budgets:
        results.notes.append("Trials had different budgets, so the budget is an option.")
    add_trials(results, file, trials, _STATUSES, costs)
    configurations = {tuple(case.options.values()) for case in results.cases}
    if len(results.cases) < len(configurations) * len({case.instance for case in results.cases}):
        results.notes.append(
            "SMAC has not tried each configuration on each instance. "
            "Rank them, or learn from them, with `missing estimate`."
        )
    return results


def _entries(document: Entry) -> Iterator[Entry]:
    """Yield each trial as the latest version writes it."""
    for at, given in enumerate(document.stream("data")):
        place = f"{document.place}, data[{at}]"
        values: dict[str, Any]
        match given:
            case dict():
                values = given
            case [list(key), list(outcome)]:
                values = dict(zip(_KEY, key, strict=False))
                values |= zip(("cost", "time", "status"), outcome, strict=False)
            case list() if len(given) in _LISTED:
                values = dict(zip(_LISTED[len(given)], given, strict=False))
            case _:
                raise Entry({}, place).error("this is not a trial of SMAC 1 or 2")
        yield Entry(values, place)


def _settings(config: Entry) -> dict[str, Value]:
    return {name: config.plain(name) for name in config.values}


def _trial(entry: Entry, settings: Mapping[str, dict[str, Value]], has_budgets: bool) -> Trial:
    number = f"{entry.number('config_id') or 0:.0f}"
    if number not in settings:
        raise entry.error(f"'configs' has no configuration {number}")
    options = settings[number]
    if has_budgets:
        name = "source budget" if "budget" in options else "budget"
        options = options | {name: entry.number("budget")}
    if isinstance(entry.values.get("cost"), list):
        costs = entry.numbers("cost")
    else:
        costs = [entry.number("cost")]
    if costs == [_STAND_IN] * len(costs):
        costs = [None] * len(costs)
    names = [f"cost_{at}" for at in range(len(costs))] if len(costs) > 1 else ["cost"]
    others: dict[str, Value] = {
        "time": entry.number("time"),
        "cpu": entry.number("cpu_time") or None,
        "seed": entry.number("seed"),
    }
    objectives = dict(zip(names, costs, strict=False))
    state = _state(entry)
    if _STATUSES.get(state, "solved") != "solved" and len(costs) < 2:
        objectives = {}  # one stand-in, however many objectives there are
    return Trial(state, options, objectives, others, entry.place, entry.text("instance"))


def _state(entry: Entry) -> str:
    if isinstance(entry.values.get("status"), dict):
        return entry.part("status").name("__enum__").removeprefix("StatusType.")
    number = entry.number("status")
    if number is None:
        raise entry.error("'status' is missing")
    return (
        _NUMBERED_STATES[int(number)] if number in range(len(_NUMBERED_STATES)) else f"{number:g}"
    )
