"""What a model learns from: each configuration in scope, with its mean score over the instances.

A question and the `learn` inside it read the same sample, so the store remembers what was fetched.
"""

import hashlib
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from perfkb.basis import StatedScope
from perfkb.errors import PerfkbError, some
from perfkb.expressions.tree import names
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.options import Column, Options, describe, describe_in
from perfkb.influence.model.support import column_of, listed
from perfkb.names import VERSIONS, natural, spell_value
from perfkb.origin import Origin
from perfkb.questions.clauses import AlgorithmSet, Named
from perfkb.questions.facts import outcome_facts
from perfkb.questions.groups import Members
from perfkb.questions.matrix import Matrix, matrix_of
from perfkb.questions.models.instance_options import groups_of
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


class _Configurations(NamedTuple):
    """All of a dataset's algorithms, with a column for each option."""

    algorithms: list[str]
    columns: dict[str, Column]

    def rows(self, rows: Column) -> dict[str, Column]:
        return {name: column[rows] for name, column in self.columns.items()}


def measured_in(selection: Selection, attributes: tuple[str, ...] = ()) -> Measured:
    """With `attributes` of instances, a configuration has a row for each of their settings."""
    key = ("sample", stated_in(selection), attributes)
    measured = selection.store.remembered(key, lambda: _fetch_sample(selection, attributes))
    # The same algorithms may have been asked for in other words.
    return measured._replace(basis=replace(measured.basis, among=selection.basis.among))


def measure_of(selection: Selection) -> str:
    """What a model predicts: under minimize(time) the time, under PAR10 a measure of its own."""
    criterion = selection.criterion.criterion
    has_penalties = any(selection.criterion.quantifications[1:])
    return criterion.measure if criterion.measure and not has_penalties else criterion.name


def configurations_in(selection: Selection, attributes: tuple[str, ...] = ()) -> dict[str, Column]:
    """Each option's column, for the configurations that have a run in scope."""
    if attributes:
        return dict(measured_in(selection, attributes).sample.columns)
    configurations = _configurations(selection)
    ran = set(ran_in(selection))
    return configurations.rows(np.array([name in ran for name in configurations.algorithms]))


def ran_in(selection: Selection) -> list[str]:
    """The algorithms that have a run in scope."""

    def fetch() -> list[str]:
        return selection.workspace.column(
            f"select name from {selection.dataset.table('algorithm')} "
            f"where id in (select algorithm from {selection.runs()})"
        )

    ran = selection.store.remembered(("ran", stated_in(selection)), fetch)
    if not ran:
        raise PerfkbError("no configuration has a run in this scope")
    return ran


def failed_in(selection: Selection) -> dict[str, Column]:
    """Each option's column, for the configurations that are known to fail.

    They solve nothing, or they have an unsolved run that no score counts, as `among` left them out.
    """
    everyone = selection.groups.having("algorithm", Members())
    facts = outcome_facts(selection.judging, "algorithm", everyone)
    unsolved = f"from {everyone.tagged(selection.judging.runs)} where status != 'solved'"
    failed = set(
        selection.workspace.column(
            f"""select name from {everyone.rows("algorithm")}
            where {facts["entered"].text} and {facts["solved"].text} = 0
            or id not in (select id from {selection.groups.chosen("algorithm")})
            and id in (select algorithm {unsolved})"""
        )
    )
    algorithms, columns = configurations = _configurations(selection, may_lack_options=True)
    # An algorithm that was left out may have the same options as one that works.
    settings = dict(zip(algorithms, zip(*map(listed, columns.values()), strict=True), strict=True))
    working = {settings[name] for name in ran_in(selection) if name not in failed}
    is_failure = [name in failed and settings[name] not in working for name in algorithms]
    return configurations.rows(np.array(is_failure))


def stated_in(selection: Selection) -> StatedScope:
    """The clauses with the dataset's defaults filled in, which is how a model keeps them."""
    stated = selection.clauses.stated()
    using = stated.using or selection.dataset.criterion
    dataset = stated.dataset or selection.dataset.name
    return replace(stated, dataset=dataset, using=using, missing=selection.policy)


def _fetch_sample(selection: Selection, attributes: tuple[str, ...]) -> Measured:
    configurations = _configurations(selection, may_lack_options=bool(attributes))
    refuse_pooled_revisions(selection, attributes)
    performances = _performances(selection)
    matrix = matrix_of(performances)
    groups = groups_of(selection, matrix.instances, attributes)
    position = {name: number for number, name in enumerate(configurations.algorithms)}
    algorithms = matrix.algorithms * len(groups.positions)
    columns = configurations.rows(np.array([position[name] for name in algorithms]))
    options = _options(selection, configurations)
    if shared := columns.keys() & groups.columns.keys():
        raise PerfkbError(f"'{min(shared)}' is both an option and an attribute of instances")
    for name, column in groups.columns.items():
        columns[name] = np.repeat(column, len(matrix.algorithms))
    if attributes:
        options = Options({**options.by_name, **describe(groups.columns).by_name}, options.groups)
    means = [_mean_scores(selection, matrix, instances) for instances in groups.positions]
    repetitions = repetitions_of(performances, matrix, groups.positions)
    sample = Sample(options, columns, np.concatenate(means), repetitions)
    stated = stated_in(selection)
    basis = Origin.on(
        performances.basis,
        sets={},
        group=stated.by,
        scope=stated,
        data=_digest(sample),
        attributes=attributes,
    )
    labels = [
        f"{name} at {label}" if label else name
        for label in groups.labels
        for name in matrix.algorithms
    ]
    return Measured(algorithms, sample, basis, labels)


def _mean_scores(selection: Selection, matrix: Matrix, instances: list[int]) -> Column:
    """Sorted first, so that the order of the instances leaves no trace in the last digits."""
    if selection.criterion.score_line:
        return np.asarray(np.sort(matrix.score[:, instances]).mean(axis=1))
    means = np.sort(matrix.q[:, instances]).mean(axis=1)
    return np.array([selection.criterion.score_at(q) for q in means])


def _configurations(selection: Selection, may_lack_options: bool = False) -> _Configurations:
    """Algorithms that `may_lack_options` have their name as the one option."""
    key = ("configurations", selection.dataset.name)
    found = selection.store.remembered(key, lambda: _fetch_configurations(selection))
    if found.columns:
        return found
    if may_lack_options:
        return found._replace(columns={"algorithm": column_of(found.algorithms, categorical=True)})
    hint = "Import a table of configurations, or give each algorithm its options with --attributes."
    if selection.dataset.fields_of("instance"):
        hint += " To learn from attributes of the instances, ask learn(attributes = [NAME])."
    message = f"the algorithms of '{selection.dataset.name}' have no options to learn from"
    raise PerfkbError(message, hint=hint)


def _fetch_configurations(selection: Selection) -> _Configurations:
    """Where a dataset has no options, the attributes of its algorithms stand in for them."""
    dataset = selection.dataset
    for role in ("option", "attribute", "derived"):
        fields = dataset.fields_of("algorithm", role)
        selected = ", ".join(["name", *(each.column for each in fields.values())])
        query = f"select {selected} from {dataset.table('algorithm')} order by id"
        arrays = selection.workspace.arrays(query)
        columns = {
            name: column_of(arrays[each.column].tolist(), each.field.type == "text")
            for name, each in fields.items()
        }
        if role != "option":
            columns = {name: column for name, column in columns.items() if not _is_label(column)}
        if columns:
            break
    return _Configurations(arrays["name"].tolist(), columns)


def _is_label(column: Column) -> bool:
    """A text that no two algorithms share, such as a description, only renames them."""
    return column.dtype == object and len(set(column)) == len(column)


def _options(selection: Selection, configurations: _Configurations) -> Options:
    """They are described from the whole dataset, so that all its models agree on them."""

    def described() -> Options:
        columns = configurations.columns
        if selection.dataset.space:
            return describe_in(stored_space(selection.store, selection.dataset.space), columns)
        return describe(columns)

    return selection.store.remembered(("options", selection.dataset.name), described)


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
    """Of the configurations and their scores, whatever their names and order. Models store it."""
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
