"""What a model learns from: each configuration in scope, with its mean score over the instances.

A question and the `learn` inside it read the same sample, so the store remembers what was fetched.
"""

import hashlib
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from perfkb.basis import StatedScope
from perfkb.errors import PerfkbError, counted, some
from perfkb.expressions.tree import names
from perfkb.influence.arrays import Column, Columns, column_of
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.options import Options, describe, describe_in
from perfkb.names import VERSIONS, natural, spell_name, spell_value
from perfkb.origin import Origin
from perfkb.questions.clauses import AlgorithmSet, Named
from perfkb.questions.matrix import Matrix, matrix_of
from perfkb.questions.models.configurations import configurations_of, ran_in
from perfkb.questions.models.repetition_noise import repetitions_of
from perfkb.questions.performances import MissingRuns, Performances, performances_of
from perfkb.questions.selection import Selection
from perfkb.questions.stored_spaces import stored_space


class Measured(NamedTuple):
    """A sample, with the name of the algorithm in each of its rows, and a label for each row."""

    algorithms: list[str]
    sample: Sample
    basis: Origin
    labels: list[str]


def measured_in(selection: Selection, attributes: tuple[str, ...] = ()) -> Measured:
    """With `attributes` of instances, a configuration has a row for each of their settings."""
    key = ("sample", stated_in(selection), attributes)
    measured = selection.store.remembered(key, lambda: _fetch_sample(selection, attributes))
    # The same algorithms may have been asked for in other words.
    return measured._replace(basis=replace(measured.basis, among=selection.basis.among))


def measure_of(selection: Selection) -> str:
    """Name what a model predicts: the time under minimize(time), and PAR10 under PAR10."""
    criterion = selection.criterion.criterion
    has_penalties = any(selection.criterion.quantifications[1:])
    return criterion.measure if criterion.measure and not has_penalties else criterion.name


def better_in(selection: Selection) -> int | None:
    """Return the sign of a change for the better, if anything says which way that is."""
    if not selection.judging.is_directed:
        return None
    return 1 if selection.criterion.score_rises else -1


def direction_of(change: float, better: int | None) -> str | None:
    if better is None:
        return None
    return "better" if change * better > 0 else "worse"


def configurations_in(selection: Selection) -> dict[str, Column]:
    """Return the configurations that have a run in scope."""
    return configurations_of(selection).of(ran_in(selection))


def stated_in(selection: Selection) -> StatedScope:
    """Return the clauses as a model keeps them, with the dataset's defaults filled in."""
    stated = selection.clauses.stated()
    using = stated.using or selection.dataset.criterion
    dataset = stated.dataset or selection.dataset.name
    return replace(stated, dataset=dataset, using=using, missing=selection.policy)


def _fetch_sample(selection: Selection, attributes: tuple[str, ...]) -> Measured:
    configurations = configurations_of(selection, may_lack_options=bool(attributes))
    if shared := configurations.columns.keys() & attributes:
        raise PerfkbError(f"'{min(shared)}' is both an option and an attribute of instances")
    refuse_pooled_revisions(selection, attributes)
    performances = _performances(selection)
    matrix = matrix_of(performances)
    groups = _instance_groups(selection, matrix.instances, attributes)

    algorithms = matrix.algorithms * len(groups)
    settings = [values for values in groups for _ in matrix.algorithms]
    of_instances = {
        name: column_of(values, isinstance(values[0], str))
        for name, values in zip(attributes, zip(*settings, strict=True), strict=True)
    }
    # Options are described from the whole dataset, so that all its models agree on them.
    key = ("options", selection.dataset.name)
    options = selection.store.remembered(key, lambda: _described(selection, configurations.columns))
    sample = Sample(
        Options({**options.by_name, **describe(of_instances).by_name}, options.groups),
        configurations.of(algorithms) | of_instances,
        np.concatenate([_mean_scores(selection, matrix, group) for group in groups.values()]),
        repetitions_of(performances, matrix, list(groups.values())),
    )
    stated = stated_in(selection)
    basis = Origin.on(performances.basis, sets={}, group=stated.by, scope=stated)
    basis = replace(basis, data=_digest(sample), attributes=attributes)
    labels = []
    for name, values in zip(algorithms, settings, strict=True):
        place = ", ".join(map("{} = {}".format, attributes, map(spell_value, values)))
        labels.append(f"{name} at {place}" if place else name)
    return Measured(algorithms, sample, basis, labels)


def _described(selection: Selection, columns: Columns) -> Options:
    if selection.dataset.space:
        return describe_in(stored_space(selection.store, selection.dataset.space), columns)
    return describe(columns)


def _instance_groups(
    selection: Selection, instances: list[str], attributes: tuple[str, ...]
) -> dict[tuple[float | str, ...], list[int]]:
    """Return the positions of the instances that have each setting of the attributes."""
    if not attributes:
        return {(): list(range(len(instances)))}
    selected = ", ".join(selection.columns("instance")[name].text for name in attributes)
    query = f"select name, {selected} from {selection.groups.chosen('instance')}"
    values_of = {name: tuple(values) for name, *values in selection.workspace.rows(query)}
    for at, name in enumerate(attributes):
        if lacking := sum(values_of[instance][at] is None for instance in instances):
            raise PerfkbError(
                f"{name} is unknown for {counted(lacking, 'instance')}",
                hint=f"Leave them out with `where {spell_name(name)} is not null`.",
            )
    groups = defaultdict(list)
    for position, instance in enumerate(instances):
        groups[values_of[instance]].append(position)
    return dict(sorted(groups.items()))


def _mean_scores(selection: Selection, matrix: Matrix, instances: list[int]) -> Column:
    """Scores are sorted first, so that the order of the instances leaves no trace in the digits."""
    if selection.criterion.score_line:
        return np.asarray(np.sort(matrix.score[:, instances]).mean(axis=1))
    means = np.sort(matrix.q[:, instances]).mean(axis=1)
    return np.array([selection.criterion.score_at(q) for q in means])


def _performances(selection: Selection) -> Performances:
    ran = AlgorithmSet(tuple(map(Named, ran_in(selection))), "")
    policy = selection.policy if selection.policy in ("drop", "estimate") else "refuse"
    try:
        return performances_of(selection, [ran], policy=policy, directed=False)
    except MissingRuns as error:
        error.hint = (
            "A model never counts missing runs as the worst. Add `missing drop`, "
            "choose instances with `where`, or for a race add `missing estimate`."
        )
        raise


def _digest(sample: Sample) -> str:
    """Hash the configurations and their scores, whatever their names and order. Models store it."""
    options = sorted(sample.columns)
    columns = [*(sample.columns[name] for name in options), sample.target]
    rows = zip(*(column.tolist() for column in columns), strict=True)
    text = "\n".join([repr(options), *sorted(map(repr, rows))])
    return hashlib.sha256(text.encode()).hexdigest()


def refuse_pooled_revisions(selection: Selection, attributes: tuple[str, ...] = ()) -> None:
    stated = {*attributes, *(names(selection.clauses.where) if selection.clauses.where else ())}
    for attribute in VERSIONS:
        if attribute not in selection.columns("instance") or attribute in stated:
            continue
        values = sorted(map(str, selection.values_of(Named(attribute))), key=natural)
        if len(values) > 1:
            raise PerfkbError(
                f"the runs span {len(values)} values of {attribute} ({some(values)}), "
                "and their average may be true of none",
                hint=f"Choose one with `where {attribute} = {spell_value(values[-1])}`, "
                f"learn each with `by {attribute}`, "
                f"or pool them with `where {attribute} is not null`.",
            )
