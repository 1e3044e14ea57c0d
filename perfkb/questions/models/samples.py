"""What a model learns from: each configuration in scope, with its mean score over the instances in scope."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from perfkb.basis import Basis
from perfkb.errors import PerfkbError, some
from perfkb.expressions.tree import names
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column, Option, Options, describe
from perfkb.influence.model.support import avoided_pairs, values_in
from perfkb.names import VERSIONS, natural, spell_value
from perfkb.questions.clauses import AlgorithmSet, Named
from perfkb.questions.matrix import matrix_of
from perfkb.questions.performances import MissingRuns, Performances
from perfkb.questions.scope import Scope


class Measured(NamedTuple):
    """A sample, with the name of the algorithm in each of its rows."""

    algorithms: list[str]
    sample: Sample
    basis: Basis


def configurations(scope: Scope) -> tuple[list[str], dict[str, Column]]:
    """The names of all the dataset's algorithms, and each option's column.

    Where a dataset has no options, the attributes of its algorithms stand in for them.
    """
    dataset = scope.dataset
    for role in ("option", "attribute", "derived"):
        fields = dataset.fields_of("algorithm", role)
        listed = ", ".join(["name", *(each.column for each in fields.values())])
        arrays = scope.workspace.arrays(
            f"select {listed} from {dataset.table('algorithm')} order by id"
        )
        columns = {
            name: np.array(
                arrays[each.column].tolist(), object if each.field.type == "text" else float
            )
            for name, each in fields.items()
        }
        if role != "option":
            columns = {name: column for name, column in columns.items() if not _is_label(column)}
        if columns:
            return arrays["name"].tolist(), columns
    raise PerfkbError(
        f"the algorithms of '{dataset.name}' have no options to learn from",
        hint="Import a table of configurations, or give each algorithm its options with --attributes.",
    )


def _is_label(column: Column) -> bool:
    """A text that no two algorithms share, such as a description, only renames them."""
    return column.dtype == object and len(set(column)) == len(column)


def measured_in(scope: Scope) -> Measured:
    """Options are described from the whole dataset, so all its models agree on them."""
    algorithms, columns = configurations(scope)
    _refuse_pooled_revisions(scope)
    performances = _performances(scope)
    matrix, position = (
        matrix_of(performances),
        {name: number for number, name in enumerate(algorithms)},
    )
    rows = np.array([position[name] for name in matrix.algorithms])
    target = np.sort(matrix.score, axis=1).mean(axis=1)
    sample = Sample(
        _options(scope, columns), {name: column[rows] for name, column in columns.items()}, target
    )
    stated = scope.clauses.stated()
    stated = replace(
        stated,
        dataset=scope.dataset.name,
        using=stated.using or scope.dataset.criterion,
        missing=scope.policy,
    )
    basis = replace(
        performances.basis, sets={}, group=stated.by, scope=stated, data=_digest(sample)
    )
    return Measured(matrix.algorithms, sample, basis)


def _options(scope: Scope, columns: Mapping[str, Column]) -> Options:
    """Kinds, references and groups are the space's, if the dataset has one. Numbers are those that were measured."""
    if not scope.dataset.space:
        return describe(columns)
    from perfkb.questions.stored_spaces import options_of, stored_space

    stated, by_name = options_of(stored_space(scope.store, scope.dataset.space)), {}
    for name, column in columns.items():
        shown = describe({name: column}).by_name[name]
        option = stated.by_name.get(name, shown)
        values = option.values if option.kind == shown.kind == "categorical" else shown.values
        by_name[name] = Option(option.kind, values, option.may_be_absent or shown.may_be_absent)
    groups = (
        group for group in stated.groups if {*group.members, group.parent} <= {*columns, None}
    )
    return Options(by_name, tuple(groups))


def with_origin(model: Model, scope: Scope, sample: Sample, basis: Basis) -> Model:
    """A model that was just learned, with what it was learned from."""
    measured = {name: values_in(column) for name, column in sample.columns.items()}
    group = sample.options.group_of.get
    pairs = avoided_pairs(sample.columns)
    avoided = tuple(
        (a, b) for a, b in pairs if not group(a.option) or group(a.option) != group(b.option)
    )
    found = model.origin
    origin = replace(
        basis,
        method=found.method,
        error=found.error,
        error_kind=found.error_kind,
        details=found.details,
    )
    origin = origin.noting(*found.notes)
    return replace(
        model, measure=measure_of(scope), origin=origin, measured=measured, avoided=avoided
    )


def measure_of(scope: Scope) -> str:
    """What a model learned in this scope predicts: under minimize(time) the time, under PAR10 a measure of its own."""
    compiled = scope.criterion
    return (
        not any(compiled.quantifications[1:]) and compiled.criterion.measure
    ) or compiled.criterion.name


def configurations_in(scope: Scope) -> dict[str, Column]:
    """Each option's column, for the configurations that have a run in scope."""
    algorithms, columns = configurations(scope)
    ran = set(ran_in(scope))
    rows = [name in ran for name in algorithms]
    return {name: column[rows] for name, column in columns.items()}


def ran_in(scope: Scope) -> list[str]:
    """The algorithms that have a run in scope."""
    ran = scope.workspace.column(
        f"select name from {scope.dataset.table('algorithm')} where id in (select algorithm from {scope.runs()})"
    )
    if not ran:
        raise PerfkbError("no configuration has a run in this scope")
    return ran


def _performances(scope: Scope) -> Performances:
    ran = ran_in(scope)
    try:
        policy = "drop" if scope.policy == "drop" else "refuse"
        return Performances(
            scope, [AlgorithmSet(tuple(map(Named, ran)), "")], policy=policy, directed=False
        )
    except MissingRuns as error:
        error.hint = "A model never fills in missing runs. Add `missing drop`, or choose instances with `where`."
        raise


def _digest(sample: Sample) -> str:
    """Of the configurations and their scores, whatever their names and order."""
    options = sorted(sample.columns)
    rows = zip(
        *(sample.columns[name].tolist() for name in options), sample.target.tolist(), strict=True
    )
    return hashlib.sha256("\n".join([repr(options), *sorted(map(repr, rows))]).encode()).hexdigest()


def _refuse_pooled_revisions(scope: Scope) -> None:
    stated = names(scope.clauses.where) if scope.clauses.where else set()
    for attribute in VERSIONS:
        if attribute in scope.columns("instance") and attribute not in stated:
            values = sorted(
                (str(value) for value in scope.values_of(Named(attribute))), key=natural
            )
            if len(values) > 1:
                raise PerfkbError(
                    f"the runs span {len(values)} values of {attribute} ({some(values)}), "
                    "and their average may be true of none",
                    hint=f"Choose one with `where {attribute} = {spell_value(values[-1])}`, "
                    f"learn each with `by {attribute}`, or pool them with `where {attribute} is not null`.",
                )
