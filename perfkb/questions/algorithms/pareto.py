"""The question `pareto`: what is the best trade-off?"""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.analysis.fronts import front_of
from perfkb.answers.answer import Answer
from perfkb.answers.column_types import SECONDS
from perfkb.basis import Basis, changed
from perfkb.criteria.compiled import CompiledCriterion
from perfkb.errors import PerfkbError, counted, some
from perfkb.expressions.parser import parse_expression
from perfkb.expressions.spelling import items_of
from perfkb.expressions.tree import Items, Name, Node
from perfkb.names import spell_name
from perfkb.questions.algorithms.figures import over_groups
from perfkb.questions.asking import options_in
from perfkb.questions.clauses import Clauses
from perfkb.questions.directions import measure_signs
from perfkb.questions.judging import criterion_texts
from perfkb.questions.named_members import Arguments
from perfkb.questions.per_group import PerGroup, mapped, only, together
from perfkb.questions.performance_table import PerformanceTable
from perfkb.questions.performances import Performances
from perfkb.questions.selection import Selection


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
    """Each algorithm's mean quantification and score, which are None if some run has none.

    `members` has its name, and a hash of its instances.
    """

    performances: Performances
    members: tuple[tuple[str, int], ...]
    merits: tuple[float | None, ...]
    scores: tuple[float | None, ...]


def pareto(selection: Selection, arguments: PerGroup[Arguments]) -> PerGroup[Answer]:
    options = options_in(selection)

    def as_answer(found: TradeOffs) -> Answer:
        columns = ("algorithm", *found.columns)
        rows = [(found.algorithms[at], *found.scores[at].tolist()) for at in found.front]
        records = Answer.of(columns, rows, found.basis, options=options).records
        return Answer(list(records[0]), records, found.basis, dict.fromkeys(found.seconds, SECONDS))

    def under(clauses: Clauses, criteria: Items) -> PerGroup[TradeOffs]:
        return _trade_offs(selection.of(clauses), criteria.items)

    criteria = mapped(selection.clauses, lambda given: items_of(*given["criteria"]), arguments)
    return mapped(selection.clauses, as_answer, together(selection.clauses, criteria, under))


def trade_offs(selection: Selection, criteria: Sequence[Node]) -> TradeOffs:
    """Return the trade-offs in a selection of one group."""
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
    groups, members, merits, scores = zip(*judged, strict=True)
    criteria = [performances.criterion for performances in groups]
    names = [criterion.criterion.name for criterion in criteria]
    if len(set(names)) < len(names):
        raise PerfkbError("a criterion is given twice")
    if len(set(members)) > 1:
        message = "under these criteria, `where` and `among` choose different runs"
        raise PerfkbError(message, hint="Choose them by names or attributes.")
    complete = [None not in row for row in zip(*merits, strict=True)]
    if not any(complete):
        hint = "Give failed runs a value with `penalty = NUMBER`, or choose instances with `where`."
        raise PerfkbError("every algorithm has a failed run, which has no score", hint=hint)

    algorithms = [name for name, _ in members[0]]
    merit_rows, score_rows = np.array([merits, scores], float).mT[:, complete]
    front = front_of(merit_rows)
    notes = [note for performances in groups for note in performances.basis.notes]
    if failed := [name for name, is_kept in zip(algorithms, complete, strict=True) if not is_kept]:
        notes.append(f"Left out for failed runs: {some(failed)}.")
    notes.append(f"On the front: {len(front):,} of {counted(len(algorithms), 'algorithm')}.")
    columns = _columns(criteria)
    return TradeOffs(
        list(compress(algorithms, complete)),
        columns,
        score_rows,
        [criterion.score_rises for criterion in criteria],
        frozenset(compress(columns, (criterion.scores_seconds for criterion in criteria))),
        front,
        changed(groups[0].basis, criterion=" and ".join(names), notes=tuple(dict.fromkeys(notes))),
    )


def _columns(criteria: Sequence[CompiledCriterion]) -> list[str]:
    """A plain mean has its measure's name, and any other score that of its criterion."""
    columns = ["algorithm"]
    for compiled in criteria:
        is_plain = compiled.score_line and not any(compiled.quantifications[1:])
        name, measure = compiled.criterion.name, compiled.criterion.measure
        columns.append(measure if is_plain and measure not in ("", *columns) else name)
    return columns[1:]


def _under(selection: Selection, node: Node) -> PerGroup[_Judged]:
    def means(whole: PerformanceTable) -> Mapping[int, list[Any]]:
        return whole.groups.fetch(
            f"""select group_id, (name, bit_xor(hash(instance))),
                if(count(q) = count(*), {whole.mean("q")}, null), {whole.mean_score("q", "score")}
            from (select group_id, algorithm as id, instance, {whole.columns.listed("q", "score")}
                from {whole.table})
            join (select id, name from {selection.dataset.table("algorithm")}) using (id)
            group by group_id, name order by name"""
        )

    def judged(performances: Performances, rows: list[Any]) -> _Judged:
        return _Judged(performances, *zip(*rows, strict=True))

    own = selection.of(selection.clauses._replace(using=_criterion(selection, node)))
    return over_groups(own, means, judged)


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
