"""What `table` needs of the language: figures, which are expressions, and its own `by`."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.basis import changed
from perfkb.errors import PerfkbError, counted, unknown
from perfkb.expressions.tree import Name, Node, Scoped, children, conjunction, unwrapped
from perfkb.expressions.values import NotFinite, compute, is_computed
from perfkb.language.context import Context
from perfkb.language.folding import refuse_ambiguous
from perfkb.language.refining import ON_ANSWERS, Refinement, refinements
from perfkb.language.scoping import under
from perfkb.language.values import Value, label_of, scalar
from perfkb.questions.algorithms.figures import FIGURES, Figure, figure
from perfkb.questions.algorithms.results_table import TableFigures, across_groups
from perfkb.questions.clauses import Clauses
from perfkb.questions.per_group import Nothing, PerGroup, mapped
from perfkb.questions.performances import MissingRuns
from perfkb.questions.selection import Selection

_VBS = "vbs"
_DEFAULT = ("score", "solved")

Given = Sequence[tuple[str | None, Node]]
"""The arguments of `table`, each with its name if it has one."""


def figures_of(context: Context, given: Given, clauses: Clauses) -> PerGroup[TableFigures]:
    listed = [(name, node) for name, node in given if name or not _is_word(node, _VBS)]
    figures = _Figures(context, with_vbs=len(listed) < len(given))
    notes = []
    for name, node in listed:
        refuse_ambiguous(node, lambda: [*FIGURES, *figures.named])
        text = _text(node)
        if (name or text) in ("algorithm", *figures.named):
            raise PerfkbError(f"two columns are called '{name or text}'", span=node.span)
        figures.named[name or text] = figures.of(node, clauses)
        if text not in FIGURES:
            notes.append((name or text, f"{name} = {text}" if name else text))
    for name in () if listed else _DEFAULT:
        figures.named[name] = figure(Selection(context.store, clauses), name, figures.with_vbs)

    def of_group(*own: Figure) -> TableFigures:
        named = dict(zip(figures.named, own, strict=True))
        is_grouped = clauses.by or clauses.group
        told = [f"{text}{'' if is_grouped else _extent(named[name])}." for name, text in notes]
        return TableFigures(named, figures.with_vbs, told)

    return mapped(clauses, of_group, *figures.named.values())


def _is_word(node: Node, word: str) -> bool:
    inner = unwrapped(node)
    return isinstance(inner, Name) and inner.name == word


def _text(node: Node) -> str:
    text = label_of(node)
    return text[1:-1].strip() if isinstance(node, Scoped) else text


def _extent(found: Figure) -> str:
    return "" if found.instances is None else f", on {counted(found.instances, 'instance')}"


class _Figures:
    """A figure can use those that are `named` before it."""

    def __init__(self, context: Context, with_vbs: bool) -> None:
        self._context, self.with_vbs = context, with_vbs
        self.named: dict[str, PerGroup[Figure]] = {}

    def of(self, given: Node, clauses: Clauses, narrowed: bool = False) -> PerGroup[Figure]:
        node = unwrapped(given)
        if isinstance(node, Name):
            return self._word(node, clauses, narrowed)
        if isinstance(node, Scoped) and _has_figure(node):
            return self._scoped(node, clauses)
        if _has_figure(node):
            operands = (self.of(part, clauses, narrowed) for part in children(node))
            return mapped(clauses, partial(_computed, node), *operands)

        def for_all(value: Value) -> Figure:
            return Figure({}, default=scalar(value, given.span))

        return mapped(clauses, for_all, self._context.value(given, clauses))

    def _word(self, node: Name, clauses: Clauses, narrowed: bool) -> PerGroup[Figure]:
        if node.name in self.named and not narrowed:
            return self.named[node.name]
        if node.name == _VBS:
            hint = "Its figures are values, as in `vbs.score`."
            raise PerfkbError("`vbs` takes neither a name nor clauses", span=node.span, hint=hint)
        if node.name not in FIGURES:
            known = [*FIGURES, _VBS, *(() if narrowed else self.named)]
            raise unknown("figure", node.name, known, node.span)
        try:
            return figure(Selection(self._context.store, clauses), node.name, self.with_vbs)
        except PerfkbError as error:
            raise error.at(node.span) from None

    def _scoped(self, node: Scoped, table: Clauses) -> PerGroup[Figure]:
        """Its `where` and `among` narrow the table's. Other clauses replace their kind."""
        given = dict(node.clauses)
        for keyword in sorted(given.keys() & ON_ANSWERS):
            message = f"`{keyword}` can follow a table, but not one of its figures"
            raise PerfkbError(message, span=given[keyword].span)
        if "from" not in given:
            table = table._replace(where=None, among=None, within=table.ungrouped)
        elif table.where and "where" in given:
            given["where"] = conjunction(table.where, given["where"])
        return under(self._context, given, table, partial(self.of, node.subject, narrowed=True))


def _has_figure(given: Node) -> bool:
    """Whether it has a value for each algorithm, and not one for the whole table."""
    node = unwrapped(given)
    if isinstance(node, Scoped):
        return _has_figure(node.subject)
    return isinstance(node, Name) or (is_computed(node) and any(map(_has_figure, children(node))))


def _computed(node: Node, *operands: Figure) -> Figure:
    """A cell without a finite value, as after a division by 0, is empty."""

    def cell(algorithm: str | None) -> Any:
        cells = (
            operand.default if algorithm is None else operand.of(algorithm) for operand in operands
        )
        values = dict(zip(map(id, children(node)), cells, strict=True))
        try:
            return compute(node, lambda part: values[id(part)])
        except NotFinite:
            return None

    algorithms = {algorithm for operand in operands for algorithm in operand.cells}
    return Figure({algorithm: cell(algorithm) for algorithm in algorithms}, default=cell(None))


def table_across(
    context: Context,
    node: Scoped,
    clauses: Clauses,
    stacked: PerGroup[Answer],
    owners: Sequence[str],
) -> PerGroup[Value]:
    """A row for each group, among which `having`, `order by` and `top` choose."""
    wholes: Mapping[Any, Any] = dict.fromkeys(clauses.keys)
    try:
        found = context.value(node.subject, clauses)
        wholes = {
            key: None if isinstance(whole, Nothing) else whole for key, whole in found.items()
        }
    except MissingRuns:  # between the groups, as under `among entered`
        pass

    def across(groups: Answer, whole: Answer | None, refinement: Refinement) -> Answer:
        complete = across_groups(groups, whole, owners)
        kept = refinement.applied(complete)
        if len(kept.rows) == len(complete.rows):
            return kept
        return changed(kept, basis=kept.basis.noting("The total is over all groups."))

    return mapped(clauses, across, stacked, wholes, refinements(context, node.clauses, clauses))
