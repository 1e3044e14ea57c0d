"""What an ASlib scenario says of its instances: features, their steps, folds and known answers."""

import json
from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any

from perfkb.readers.formats.aslib_files import Description, Relation
from perfkb.readers.vocabulary import answer_of
from perfkb.store.records import Attribute, Field, Value

FILES = ("feature_values", "feature_costs", "feature_runstatus", "cv", "ground_truth")
_TAKEN = ("name", "instance", "algorithm", "fold", "answer")


def instance_attributes(
    description: Description, tables: Mapping[str, Relation]
) -> Iterator[Attribute]:
    """Yield them all. A step S gives `status S` and `cost S`; the first folds are kept."""
    if values := tables.get("feature_values"):
        yield from feature_attributes(values)
        yield from _steps(description, values, tables.get("feature_runstatus"))
    if costs := tables.get("feature_costs"):
        for step in costs.others:
            costs.require_numeric(step)
            yield _attribute(costs, step, f"cost {step}", "cost")
    if folds := tables.get("cv"):
        folds.require_numeric("fold")
        first = {instance: cells[0] for instance, cells in _by_instance(folds, "fold").items()}
        yield Attribute(Field("fold", "number", "attribute"), first)
    if truth := tables.get("ground_truth"):
        for name in truth.others:
            yield _truth(_attribute(truth, name, name, "attribute"))


def feature_attributes(values: Relation) -> Iterator[Attribute]:
    return (_attribute(values, name, _feature(name), "feature") for name in values.others)


def _feature(name: str) -> str:
    return f"feature {name}" if name in _TAKEN else name


def _by_instance(table: Relation, column: str) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for instance, cell in zip(table.names("instance_id"), table.column(column), strict=True):
        if cell is not None:
            found.setdefault(instance, []).append(cell)
    return found


def _attribute(table: Relation, column: str, name: str, role: str) -> Attribute:
    """Return a column as an attribute, with the mean of a number's repetitions."""
    numeric = table.spelled(column) in table.numeric
    values: dict[str, Value] = {
        instance: fmean(cells) if numeric else cells[0]
        for instance, cells in _by_instance(table, column).items()
    }
    return Attribute(Field(name, "number" if numeric else "text", role), values)


def _steps(
    description: Description, values: Relation, statuses: Relation | None
) -> Iterator[Attribute]:
    steps = description.sections("feature_steps")
    defaults = description.words("default_steps")
    for name, step in steps.items():
        # A list that lacks its first dash is one scalar to YAML: `a - b - c`.
        listed = (part for word in step.words("provides") for part in (word, *word.split(" - ")))
        provided = [feature for feature in dict.fromkeys(listed) if feature in values.columns]
        definition = {
            "provides": [_feature(feature) for feature in provided],
            "requires": [required for required in step.words("requires") if required in steps],
            "default": name in defaults,
        }
        field = Field(f"status {name}", "text", "step", detail=json.dumps(definition))
        if statuses and name in statuses.columns:
            yield Attribute(field, _attribute(statuses, name, name, "step").values)
        else:
            yield Attribute(field, {})


def _truth(attribute: Attribute) -> Attribute:
    answers = {instance: answer_of(str(value)) for instance, value in attribute.values.items()}
    if answers and set(answers.values()) <= {"sat", "unsat", "unknown"}:
        return Attribute(Field("answer", "text", "attribute"), answers)
    return attribute
