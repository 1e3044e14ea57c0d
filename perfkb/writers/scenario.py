"""A dataset as a scenario of ASlib, the algorithm selection library."""

import json
import random
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from perfkb.errors import PerfkbError, counted, some
from perfkb.expressions.sql import literal
from perfkb.names import plain, spell_number
from perfkb.questions.clauses import Clauses, Named
from perfkb.questions.selection import Selection
from perfkb.readers.formats.aslib_files import IMPUTED
from perfkb.store.records import Dataset, StoredField
from perfkb.store.store import Store
from perfkb.writers.arff import Column, write_arff

FOLDS = 10
_RUN_STATUS = "{ok, timeout, memout, not_applicable, crash, other}"
_STATUS_LEGEND = (
    "A runstatus of `other` is a wrong, unverified or unknown answer, "
    "and `not_applicable` a missing run."
)
_STEP_STATUS = "{ok, timeout, memout, presolved, crash, other, unknown}"
_RUN_KEYS = {"instance_id": "STRING", "repetition": "NUMERIC", "algorithm": "STRING"}
_NO_FEATURE = re.compile("(^|[ _])id$|^repetition$")


class _Measure(NamedTuple):
    column: str
    maximize: bool


def write(store: Store, dataset: Dataset, folder: Path) -> tuple[int, list[str]]:
    """Make the folder, and return the number of runs and what the user should know."""
    import yaml

    scenario = _Scenario(Selection(store, Clauses((Named(dataset.name),))))
    runs, steps = scenario.runs(), scenario.steps()
    folder.mkdir()
    comment = IMPUTED + json.dumps(scenario.imputed) if scenario.imputed else ""
    write_arff(folder / "algorithm_runs.arff", f"ALGORITHM_RUNS_{dataset.name}", runs, comment)
    for name, columns in scenario.instance_tables(steps).items():
        write_arff(folder / f"{name}.arff", f"{name.upper()}_{dataset.name}", columns)
    description = yaml.safe_dump(scenario.description(steps), sort_keys=False, allow_unicode=True)
    (folder / "description.txt").write_text(description, "utf-8")
    about = [f"The dataset {dataset.name}, exported by perfkb.", _STATUS_LEGEND, *scenario.notes]
    (folder / "readme.txt").write_text("\n".join(about) + "\n", "utf-8")
    return len(runs["algorithm"].cells), scenario.notes


class _Scenario:
    def __init__(self, selection: Selection) -> None:
        selection.judging.require_direction()
        self._selection = selection
        self._dataset = selection.dataset
        self._db = selection.workspace
        self.notes: list[str] = []
        self.imputed: dict[str, float] = {}
        self._algorithms = self._db.column(
            f"select name from {self._dataset.table('algorithm')} order by name"
        )
        self._instances = self._complete_instances()
        self._measures = self._directed_measures()
        if selection.judging.traces.columns:
            self.notes.append("Left out the traces, which ASlib lacks. CSV and Parquet keep them.")

    def _complete_instances(self) -> str:
        """Stage the instances to write. ASlib has a run of every algorithm on each."""
        dataset = self._dataset
        full = f"""select instance from {dataset.table("run")}
            group by 1 having count(distinct algorithm) = {len(self._algorithms)}"""
        gaps = self._db.column(
            f"select name from {dataset.table('instance')} where id not in ({full}) order by name"
        )
        if gaps and dataset.missing not in ("worst", "drop"):
            raise PerfkbError(
                f"an ASlib scenario has no missing runs, but there are some on {some(gaps)}",
                hint="Say what to do with them first: "
                f"perfkb import --as {dataset.name} --missing worst|drop",
            )
        if gaps:
            fate = "they are left out" if dataset.missing == "drop" else "those count as failed"
            self.notes.append(f"Runs are missing on {counted(len(gaps), 'instance')}: {fate}.")
        kept = f"id in ({full})" if dataset.missing == "drop" else "true"
        table = self._db.stage(f"from {dataset.table('instance')} where {kept}")
        if not self._db.value(f"select count(*) from {table}"):
            raise PerfkbError("no instance was run by every algorithm")
        return table

    def _directed_measures(self) -> dict[str, _Measure]:
        """Return the measures that have a direction, the criterion's first."""
        fields = self._dataset.fields_of("run")
        criterion = self._selection.criterion.criterion
        measures = {}
        if criterion.measure in fields:
            maximize = criterion.classes[0].sign > 0
            measures[criterion.measure] = _Measure(fields[criterion.measure].column, maximize)
        stated = self._dataset.fields_of("run", "measure")
        for name, stored in stated.items():
            if stored.field.better:
                measures.setdefault(name, _Measure(stored.column, stored.field.better == "higher"))
        if not measures:
            raise PerfkbError(
                "an ASlib scenario needs a measure, and to know whether lower or higher is better"
            )
        if left := [name for name in stated if name not in measures]:
            self.notes.append(
                f"Left out {some(left)}: nothing says whether lower or higher is better."
            )
        return measures

    def runs(self) -> dict[str, Column]:
        """Return the columns of algorithm_runs.arff."""
        cells = iter(zip(*self._run_rows(), strict=True))
        columns = {name: Column(kind, next(cells)) for name, kind in _RUN_KEYS.items()}
        for name, measure in self._measures.items():
            spelled = self._spelled(name)
            values = self._completed(spelled, next(cells), measure.maximize)
            columns[spelled] = Column("NUMERIC", values)
        columns["runstatus"] = Column(_RUN_STATUS, next(cells))
        return columns

    def _run_rows(self) -> Sequence[Sequence[Any]]:
        """Fetch the runs. One is `ok` only if the criterion counts it, and a failure has a time."""
        criterion = self._selection.criterion
        cutoff = literal(self._dataset.cutoff)
        table = self._db.stage(f"from {self._selection.runs()}")  # with their answers judged
        # `judged` passes on no other key, so each run's row number stands in for its algorithm.
        judged = criterion.judged(f"(select * replace (rowid as algorithm) from {table})")
        runs = f"""select r.* replace (status::text as status), j.counts from {table} r
            join (select algorithm, {criterion.solved} as counts from ({judged})) j
            on j.algorithm = r.rowid"""
        cells = {
            name: f"if(counts, r.{measure.column}, null)"
            for name, measure in self._measures.items()
        }
        late = "false"
        if time := self._measures.get("time"):
            late = f"r.{time.column} > {cutoff}"
            cells["time"] = f"coalesce(r.{time.column}, {cutoff})"
        # A quality that was reached by the limit counts in ASlib, and keeps its status.
        is_by_time = next(iter(self._measures)) == "time"
        stands = "counts" if is_by_time else "counts and status = 'solved'"
        return self._db.rows(
            f"""select i.name, row_number() over (partition by i.id, a.id order by repetition),
                a.name, {", ".join(cells.values())},
                case when status is null then 'not_applicable' when {stands} then 'ok'
                    when status in ('timeout', 'memout', 'crash') then status
                    when status = 'solved' and {late} then 'timeout' else 'other' end
            from {self._instances} i cross join {self._dataset.table("algorithm")} a
            left join ({runs}) r on r.instance = i.id and r.algorithm = a.id order by 1, 3, 2"""
        )

    def _completed(self, name: str, cells: Sequence[Any], maximize: bool) -> Sequence[float]:
        """Fill the gaps, since ASlib forbids `?` and judges a quality by its value alone."""
        known = [cell for cell in cells if cell is not None]
        if len(known) == len(cells):
            return cells
        stand_in = self.imputed[name] = _worse_than_all(known, maximize)
        lacking = counted(len(cells) - len(known), "run")
        self.notes.append(
            f"ASlib needs a value of {name} for every run, so {lacking} without one that counts "
            f"got {spell_number(stand_in)}, which is worse than all others."
        )
        return [stand_in if cell is None else cell for cell in cells]

    def _spelled(self, measure: str) -> str:
        if measure == "time" and "runtime" not in self._measures:
            return "runtime"
        return f"measure_{measure}" if measure in (*_RUN_KEYS, "runstatus") else measure

    def _features(self) -> dict[str, StoredField]:
        """Return a scenario's own features, or else the numeric attributes."""
        attributes = self._dataset.fields_of("instance", "attribute", "derived").items()
        numeric = {
            name: stored
            for name, stored in attributes
            if stored.field.type == "number" and name != "fold" and not _NO_FEATURE.search(name)
        }
        return self._dataset.fields_of("instance", "feature") or numeric

    def steps(self) -> dict[str, dict[str, Any]]:
        known = self._dataset.fields_of("instance", "step").items()
        steps = {
            name.removeprefix("status "): json.loads(stored.field.detail or "{}")
            for name, stored in known
        }
        if not self._features():
            self.notes.append(
                "The instances have no numeric attributes, "
                "so the scenario has no features to select by."
            )
        return steps or {"all": {"provides": [*self._features()], "default": True}}

    def instance_tables(self, steps: Mapping[str, object]) -> dict[str, dict[str, Column]]:
        fields = self._dataset.fields_of("instance")
        features = self._features()
        names = self._db.column(f"select name from {self._instances} order by name")
        key = {"instance_id": Column("STRING", names)}
        keys = {**key, "repetition": Column("NUMERIC", [1] * len(names))}

        def column(name: str) -> Column:
            cells = self._db.column(
                f"select {fields[name].column} from {self._instances} order by name"
            )
            return Column("NUMERIC" if fields[name].field.type == "number" else "STRING", cells)

        def status(step: str) -> Column:
            if f"status {step}" in fields:
                return Column(_STEP_STATUS, column(f"status {step}").cells)
            return Column(_STEP_STATUS, ["ok"] * len(names))

        folds = column("fold") if "fold" in fields else None
        if folds is None or folds.type != "NUMERIC" or None in folds.cells:
            folds = _folds(len(names))
        tables = {
            "feature_values": keys | {name: column(name) for name in features},
            "feature_runstatus": keys | {step: status(step) for step in steps},
            "cv": keys | {"fold": folds},
        }
        if costs := self._dataset.fields_of("instance", "cost"):
            tables["feature_costs"] = keys | {
                name.removeprefix("cost "): column(name) for name in costs
            }
        facts = self._dataset.fields_of("instance", "attribute")
        if truth := [name for name in facts if name not in (*features, *keys, "fold")]:
            tables["ground_truth"] = key | {name: column(name) for name in truth}
        return tables

    def description(self, steps: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
        """Return description.txt. An algorithm with repetitions is called stochastic."""
        dataset = self._dataset
        repeated = self._db.column(
            f"""select name from {dataset.table("algorithm")} where id in (
            select algorithm from {dataset.table("run")}
            group by algorithm, instance having count(*) > 1)"""
        )
        return {
            "scenario_id": dataset.name,
            "performance_measures": [*map(self._spelled, self._measures)],
            "maximize": [measure.maximize for measure in self._measures.values()],
            "performance_type": [
                "runtime" if name == "time" else "solution_quality" for name in self._measures
            ],
            "algorithm_cutoff_time": plain(dataset.cutoff) or "?",
            "algorithm_cutoff_memory": "?",
            "features_cutoff_time": "?",
            "features_cutoff_memory": "?",
            "features_deterministic": [*self._features()],
            "features_stochastic": None,
            "number_of_feature_steps": len(steps),
            "feature_steps": {name: _described(step) for name, step in steps.items()},
            "default_steps": [name for name, step in steps.items() if step.get("default")],
            "metainfo_algorithms": {
                name: {"configuration": "", "deterministic": name not in repeated}
                for name in self._algorithms
            },
        }


def _described(step: Mapping[str, Any]) -> dict[str, Any]:
    description = {"provides": step.get("provides", [])}
    if step.get("requires"):
        description["requires"] = step["requires"]
    return description


def _worse_than_all(values: Sequence[float], maximize: bool) -> float:
    """Go beyond the worst value by its own size: twice the highest cost, or 0 for an accuracy."""
    low, high = min(values, default=0.0), max(values, default=0.0)
    worst = low if maximize else high
    margin = abs(worst) or high - low or 1.0
    return worst - margin if maximize else worst + margin


def _folds(instances: int) -> Column:
    folds = [number % FOLDS + 1 for number in range(instances)]
    random.Random(0).shuffle(folds)
    return Column("NUMERIC", folds)
