"""What a model learns from: each configuration in scope, with its mean score over the instances in scope."""

import hashlib
from typing import Any

import numpy as np

from perfkb.errors import PerfkbError, some
from perfkb.expressions.tree import names
from perfkb.influence.options import Column, describe
from perfkb.influence.sample import Sample
from perfkb.names import VERSIONS, natural, spell_value
from perfkb.questions.clauses import AlgorithmSet, Named
from perfkb.questions.matrix import matrix_of
from perfkb.questions.performances import Performances
from perfkb.questions.scope import Scope


def configurations(scope: Scope) -> tuple[list[str], dict[str, Column]]:
    """The names of all the dataset's algorithms, and each option's column."""
    dataset = scope.dataset
    options = dataset.fields_of("algorithm", "option")
    if not options:
        raise PerfkbError(
            f"the algorithms of '{dataset.name}' have no options to learn from",
            hint="Import a table of configurations, or give each algorithm its options with --attributes.",
        )
    listed = ", ".join(each.column for each in options.values())
    arrays = scope.workspace.arrays(f"select name, {listed} from {dataset.table('algorithm')} order by id")
    columns = {
        name: np.array(arrays[each.column].tolist(), object if each.field.type == "text" else float)
        for name, each in options.items()
    }
    return arrays["name"].tolist(), columns


def sample_of(scope: Scope) -> tuple[Sample, dict[str, Any]]:
    """The sample and its context. Options are described from the whole dataset, so all its models agree on them."""
    algorithms, columns = configurations(scope)
    _refuse_pooled_revisions(scope)
    ran = scope.workspace.column(
        f"select name from {scope.dataset.table('algorithm')} where id in (select algorithm from {scope.runs()})"
    )
    if not ran:
        raise PerfkbError("no configuration has a run in this scope")
    try:
        measured = [AlgorithmSet(tuple(map(Named, ran)), "")]
        policy = "drop" if scope.policy == "drop" else "refuse"
        performances = Performances(scope, measured, policy=policy, directed=False)
    except PerfkbError as error:
        if "missing worst" in error.hint:
            error.hint = "A model never fills in missing runs. Add `missing drop`, or choose instances with `where`."
        raise
    matrix, position = matrix_of(performances), {name: number for number, name in enumerate(algorithms)}
    rows = np.array([position[name] for name in matrix.algorithms])
    target = np.sort(matrix.score, axis=1).mean(axis=1)
    sample = Sample(describe(columns), {name: column[rows] for name, column in columns.items()}, target)
    context = {key: value for key, value in performances.context.items() if key != "sets"}
    if scope.clauses.group:
        context["group"] = {attribute.name: value for attribute, value in scope.clauses.group}
    digest = hashlib.sha256(repr(sorted(zip(matrix.algorithms, target.tolist(), strict=True))).encode())
    return sample, {**context, "data": digest.hexdigest()}


def _refuse_pooled_revisions(scope: Scope) -> None:
    stated = names(scope.clauses.where) if scope.clauses.where else set()
    for attribute in VERSIONS:
        if attribute in scope.columns("instance") and attribute not in stated:
            values = sorted((str(value) for value in scope.values_of(Named(attribute))), key=natural)
            if len(values) > 1:
                raise PerfkbError(
                    f"the runs span {len(values)} values of {attribute} ({some(values)}), "
                    "and their average may be true of none",
                    hint=f"Choose one with `where {attribute} = {spell_value(values[-1])}`, "
                    f"learn each with `by {attribute}`, or pool them with `where {attribute} is not null`.",
                )
