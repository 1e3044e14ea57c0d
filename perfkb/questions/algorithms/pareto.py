"""The question `pareto`: what is the best trade-off?"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.analysis.fronts import front_of
from perfkb.answers.answer import Answer
from perfkb.answers.column_types import SECONDS
from perfkb.basis import Basis
from perfkb.criteria.compiled import CompiledCriterion
from perfkb.errors import PerfkbError, counted, some
from perfkb.expressions.parser import parse_expression
from perfkb.expressions.spelling import items_of
from perfkb.expressions.tree import Items, Name, Node
from perfkb.names import spell_name
from perfkb.questions.algorithms.figures import in_order
from perfkb.questions.asking import options_in
from perfkb.questions.clauses import Clauses
from perfkb.questions.directions import measure_signs
from perfkb.questions.judging import criterion_texts
from perfkb.questions.named_members import Arguments
from perfkb.questions.per_group import PerGroup, mapped, only, together
from perfkb.questions.performances import Performances
from perfkb.questions.selection import Selection
from perfkb.questions.stacks import Stack, over_stacks


class TradeOffs(NamedTuple):
    """`scores` has a row for each algorithm that has all of them, and a column per criterion."""

    algorithms: list[str]
    columns: list[str]
    scores: Array
    rises: list[bool]
    seconds: frozenset[str]
    front: list[int]
    basis: Basis


class _Judged(NamedTuple):
    """Each algorithm's mean quantification and score, which are NaN if some run has none."""

    criterion: CompiledCriterion
    members: tuple[list[str], list[str]]
    merits: Array
    scores: Array
    basis: Basis


def pareto(selection: Selection, arguments: PerGroup[Arguments]) -> PerGroup[Answer]:
    options = options_in(selection)

    def as_answer(found: TradeOffs) -> Answer:
        rows = [(found.algorithms[at], *found.scores[at].tolist()) for at in found.front]
        records = Answer.of(
            ("algorithm", *found.columns), rows, found.basis, options=options
        ).records
        return Answer(list(records[0]), records, found.basis, dict.fromkeys(found.seconds, SECONDS))

    def under(clauses: Clauses, criteria: Items) -> PerGroup[TradeOffs]:
        return _trade_offs(selection.of(clauses), criteria.items)

    criteria = mapped(selection.clauses, lambda given: items_of(*given["criteria"]), arguments)
    return mapped(selection.clauses, as_answer, together(selection.clauses, criteria, under))


def trade_offs(selection: Selection, criteria: Sequence[Node]) -> TradeOffs:
    """Those of a selection of one group."""
    return only(_trade_offs(selection, criteria))


def _trade_offs(selection: Selection, criteria: Sequence[Node]) -> PerGroup[TradeOffs]:
    if len(criteria) < 2:
        hint = "As in: pareto(minimize(time), minimize(size))"
        raise PerfkbError("a trade-off needs two criteria or more", hint=hint)
    if selection.clauses.using:
        message = "`pareto` judges by its own criteria, so `using` cannot apply"
        raise PerfkbError(message, span=selection.clauses.using.span)
    return mapped(selection.clauses, _of_group, *(_under(selection, node) for node in criteria))


def _of_group(*judged: _Judged) -> TradeOffs:
    names = [each.criterion.criterion.name for each in judged]
    if len(set(names)) < len(names):
        raise PerfkbError("a criterion is given twice")
    first = judged[0]
    if any(each.members != first.members for each in judged):
        message = "under these criteria, `where` and `among` choose different runs"
        raise PerfkbError(message, hint="Choose them by names or attributes.")

    merits = np.column_stack([each.merits for each in judged])
    complete = np.isfinite(merits).all(axis=1)
    if not complete.any():
        hint = "Give failed runs a value with `penalty = NUMBER`, or choose instances with `where`."
        raise PerfkbError("every algorithm has a failed run, which has no score", hint=hint)
    algorithms = np.array(first.members[0], object)
    front = front_of(merits[complete])
    notes = [note for each in judged for note in each.basis.notes]
    if failed := algorithms[~complete].tolist():
        notes.append(f"Left out for failed runs: {some(failed)}.")
    notes.append(f"On the front: {len(front):,} of {counted(len(algorithms), 'algorithm')}.")
    basis = replace(first.basis, criterion=" and ".join(names), notes=tuple(dict.fromkeys(notes)))
    columns = _columns([each.criterion for each in judged])
    timed = [each.criterion.scores_seconds for each in judged]
    return TradeOffs(
        algorithms[complete].tolist(),
        columns,
        np.column_stack([each.scores for each in judged])[complete],
        [each.criterion.score_rises for each in judged],
        frozenset(compress(columns, timed)),
        front,
        basis,
    )


def _columns(criteria: Sequence[CompiledCriterion]) -> list[str]:
    """A plain mean has its measure's name, and any other score that of its criterion."""
    columns = ["algorithm"]
    for each in criteria:
        is_plain = each.score_line and not any(each.quantifications[1:])
        measure = each.criterion.measure
        columns.append(
            measure if is_plain and measure not in ("", *columns) else each.criterion.name
        )
    return columns[1:]


def _under(selection: Selection, node: Node) -> PerGroup[_Judged]:
    own = selection.of(selection.clauses._replace(using=_criterion(selection, node)))
    no_arguments: PerGroup[Arguments] = {key: {} for key in own.clauses.keys}
    return over_stacks(own.clauses, _judged, in_order(own), no_arguments)


def _judged(stack: Stack) -> list[_Judged]:
    matrix, count = stack.matrix, stack.instances
    q, score = stack.by_group(matrix.q), stack.by_group(matrix.score)
    scores = np.array(stack.mean_scores(q.reshape(-1, count), score.reshape(-1, count)))

    def judged(performances: Performances, at: int, merits: Array, own: Array) -> _Judged:
        members = matrix.algorithms, matrix.instances[at * count : (at + 1) * count]
        return _Judged(stack.criterion, members, merits, own, performances.basis)

    return stack.each(judged, range(len(q)), q.mean(axis=2), scores.reshape(len(q), -1))


def _criterion(selection: Selection, node: Node) -> Node:
    """A measure stands for itself, if the dataset knows which way it is better."""
    if not isinstance(node, Name) or node.name in criterion_texts(selection.store):
        return node
    if node.name not in selection.dataset.fields_of("run"):
        return node
    name = spell_name(node.name)
    if sign := measure_signs(selection.dataset).get(node.name):
        return parse_expression(f"{'maximize' if sign > 0 else 'minimize'}({name})")
    message = f"nothing says whether a lower or a higher {node.name} is better"
    raise PerfkbError(message, span=node.span, hint=f"Write minimize({name}) or maximize({name}).")
