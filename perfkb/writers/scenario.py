"""A dataset as a scenario of ASlib, the algorithm selection library."""

import json
import random
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from perfkb.errors import PerfkbError, counted, some
from perfkb.expressions.sql import literal
from perfkb.names import plain, spell_number
from perfkb.questions.clauses import Clauses, Named
from perfkb.questions.scope import Scope
from perfkb.readers.formats.aslib_files import IMPUTED
from perfkb.store.records import Dataset, StoredField
from perfkb.store.store import Store
from perfkb.writers.arff import Column, write_arff

FOLDS = 10
_RUN_STATUS = "{ok, timeout, memout, not_applicable, crash, other}"
_STATUS_LEGEND = "A runstatus of `other` is a wrong, unverified or unknown answer, and `not_applicable` a missing run."
_STEP_STATUS = "{ok, timeout, memout, presolved, crash, other, unknown}"


def write(store: Store, dataset: Dataset, folder: Path) -> tuple[int, list[str]]:
    """Makes the folder, and returns the number of runs and what the user should know."""
    import yaml

    scenario = _Scenario(Scope(store, Clauses(Named(dataset.name))))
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
    return len(runs["algorithm"][1]), scenario.notes


class _Scenario:
    def __init__(self, scope: Scope) -> None:
        scope.require_direction()
        self._scope, self._dataset, self._db = scope, scope.dataset, scope.workspace
        self.notes: list[str] = []
        self.imputed: dict[str, float] = {}
        self._algorithms = self._db.column(
            f"select name from {self._dataset.table('algorithm')} order by name"
        )
        self._instances, self._measures = self._complete_instances(), self._directed_measures()

    def _complete_instances(self) -> str:
        """A table of the instances to write. ASlib has a run of every algorithm on every instance."""
        dataset, everyone = self._dataset, len(self._algorithms)
        full = f"select instance from {dataset.table('run')} group by 1 having count(distinct algorithm) = {everyone}"
        gaps = self._db.column(
            f"select name from {dataset.table('instance')} where id not in ({full}) order by name"
        )
        if gaps and dataset.missing is None:
            raise PerfkbError(
                f"an ASlib scenario has no missing runs, but there are some on {some(gaps)}",
                hint=f"Say what to do with them first: perfkb import --as {dataset.name} --missing worst|drop",
            )
        if gaps:
            fate = "they are left out" if dataset.missing == "drop" else "those count as failed"
            self.notes.append(f"Runs are missing on {counted(len(gaps), 'instance')}: {fate}.")
        kept = f"id in ({full})" if dataset.missing == "drop" else "true"
        table = self._db.stage(f"from {dataset.table('instance')} where {kept}")
        if not self._db.value(f"select count(*) from {table}"):
            raise PerfkbError("no instance was run by every algorithm")
        return table

    def _directed_measures(self) -> dict[str, tuple[StoredField, bool]]:
        """Each with whether to maximize it. The criterion's comes first; one of no known direction cannot be stated."""
        fields, criterion = self._dataset.fields_of("run"), self._scope.criterion.criterion
        measures = {}
        if criterion.measure in fields:
            measures[criterion.measure] = (fields[criterion.measure], criterion.classes[0].sign > 0)
        stated = self._dataset.fields_of("run", "measure")
        for name, each in stated.items():
            if each.field.better:
                measures.setdefault(name, (each, each.field.better == "higher"))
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
        """A run is `ok` only if the dataset's criterion counts it as solved. A failure always has a runtime."""
        dataset, criterion, cutoff = (
            self._dataset,
            self._scope.criterion,
            literal(self._dataset.cutoff),
        )
        table = self._db.stage(f"from {self._scope.runs()}")  # with their answers judged
        judged = criterion.judged(f"(select * replace (rowid as algorithm) from {table})")
        runs = f"""select r.* replace (status::text as status), j.counts from {table} r
            join (select algorithm, {criterion.solved} as counts from ({judged})) j on j.algorithm = r.rowid"""
        time = self._measures.get("time")
        late = f"r.{time[0].column} > {cutoff}" if time else "false"
        cells = [f"if(counts, r.{each.column}, null)" for each, _ in self._measures.values()]
        if time:
            cells[[*self._measures].index("time")] = f"coalesce(r.{time[0].column}, {cutoff})"
        # A quality that was reached by the limit counts in ASlib, and keeps its status.
        stands = (
            "counts" if next(iter(self._measures)) == "time" else "counts and status = 'solved'"
        )
        rows = self._db.rows(
            f"""select i.name, row_number() over (partition by i.id, a.id order by repetition), a.name,
                {", ".join(cells)},
                case when status is null then 'not_applicable' when {stands} then 'ok'
                    when status in ('timeout', 'memout', 'crash') then status
                    when status = 'solved' and {late} then 'timeout' else 'other' end
            from {self._instances} i cross join {dataset.table("algorithm")} a
            left join ({runs}) r on r.instance = i.id and r.algorithm = a.id order by 1, 3, 2"""
        )
        names = [
            "instance_id",
            "repetition",
            "algorithm",
            *map(self._spelled, self._measures),
            "runstatus",
        ]
        kinds = ["STRING", "NUMERIC", "STRING", *["NUMERIC"] * len(cells), _RUN_STATUS]
        columns: dict[str, Column] = dict(
            zip(names, zip(kinds, zip(*rows, strict=True), strict=True), strict=True)
        )
        for measure, (_, maximize) in self._measures.items():
            name = self._spelled(measure)
            columns[name] = "NUMERIC", self._completed(name, columns[name][1], maximize)
        return columns

    def _completed(self, name: str, cells: Sequence[Any], maximize: bool) -> Sequence[float]:
        """ASlib forbids `?` among runs, and its tools judge a quality by the value alone."""
        known = [cell for cell in cells if cell is not None]
        if len(known) == len(cells):
            return cells
        stand_in = self.imputed[name] = _worse_than_all(known, maximize)
        self.notes.append(
            f"ASlib needs a value of {name} for every run, so {counted(len(cells) - len(known), 'run')} "
            f"without one that counts got {spell_number(stand_in)}, which is worse than all others."
        )
        return [stand_in if cell is None else cell for cell in cells]

    def _spelled(self, measure: str) -> str:
        if measure == "time" and "runtime" not in self._measures:
            return "runtime"
        return (
            f"measure_{measure}"
            if measure in ("instance_id", "repetition", "algorithm", "runstatus")
            else measure
        )

    def _features(self) -> dict[str, StoredField]:
        """A scenario's own, or else the numeric attributes."""
        attributes = self._dataset.fields_of("instance", "attribute", "derived").items()
        numeric = {
            name: each
            for name, each in attributes
            if each.field.type == "number" and name != "fold"
        }
        numeric = {
            name: each
            for name, each in numeric.items()
            if not re.search("(^|[ _])id$|^repetition$", name)
        }
        return self._dataset.fields_of("instance", "feature") or numeric

    def steps(self) -> dict[str, dict[str, Any]]:
        known = self._dataset.fields_of("instance", "step").items()
        steps = {
            name.removeprefix("status "): json.loads(each.field.detail or "{}")
            for name, each in known
        }
        if not self._features():
            self.notes.append(
                "The instances have no numeric attributes, so the scenario has no features to select by."
            )
        return steps or {"all": {"provides": [*self._features()], "default": True}}

    def instance_tables(self, steps: Mapping[str, object]) -> dict[str, dict[str, Column]]:
        fields, features = self._dataset.fields_of("instance"), self._features()
        names = self._db.column(f"select name from {self._instances} order by name")
        key: dict[str, Column] = {"instance_id": ("STRING", names)}
        keys: dict[str, Column] = {**key, "repetition": ("NUMERIC", [1] * len(names))}

        def column(name: str) -> Column:
            cells = self._db.column(
                f"select {fields[name].column} from {self._instances} order by name"
            )
            return "NUMERIC" if fields[name].field.type == "number" else "STRING", cells

        def status(step: str) -> Column:
            stated = (
                column(f"status {step}")[1] if f"status {step}" in fields else ["ok"] * len(names)
            )
            return _STEP_STATUS, stated

        folds = column("fold") if "fold" in fields else ("", [None])
        tables = {
            "feature_values": keys | {name: column(name) for name in features},
            "feature_runstatus": keys | {step: status(step) for step in steps},
            "cv": keys
            | {
                "fold": folds
                if folds[0] == "NUMERIC" and None not in folds[1]
                else _folds(len(names))
            },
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
        """An algorithm that ran more than once on an instance is called stochastic."""
        dataset = self._dataset
        repeated = self._db.column(
            f"""select name from {dataset.table("algorithm")} where id in (
            select algorithm from {dataset.table("run")} group by algorithm, instance having count(*) > 1)"""
        )
        return {
            "scenario_id": dataset.name,
            "performance_measures": [*map(self._spelled, self._measures)],
            "maximize": [maximize for _, maximize in self._measures.values()],
            "performance_type": [
                "runtime" if name == "time" else "solution_quality" for name in self._measures
            ],
            "algorithm_cutoff_time": plain(dataset.cutoff) or "?",
            **dict.fromkeys(
                ("algorithm_cutoff_memory", "features_cutoff_time", "features_cutoff_memory"), "?"
            ),
            "features_deterministic": [*self._features()],
            "features_stochastic": None,
            "number_of_feature_steps": len(steps),
            "feature_steps": {
                name: {"provides": step.get("provides", [])}
                | {k: step[k] for k in ["requires"] if step.get(k)}
                for name, step in steps.items()
            },
            "default_steps": [name for name, step in steps.items() if step.get("default")],
            "metainfo_algorithms": {
                name: {"configuration": "", "deterministic": name not in repeated}
                for name in self._algorithms
            },
        }


def _worse_than_all(values: Sequence[float], maximize: bool) -> float:
    """Beyond the worst value by its own size: twice the highest cost, or 0 for an accuracy."""
    low, high = min(values, default=0.0), max(values, default=0.0)
    worst = low if maximize else high
    margin = abs(worst) or high - low or 1.0
    return worst - margin if maximize else worst + margin


def _folds(instances: int) -> Column:
    folds = [number % FOLDS + 1 for number in range(instances)]
    random.Random(0).shuffle(folds)
    return "NUMERIC", folds
