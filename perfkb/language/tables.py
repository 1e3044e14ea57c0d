"""What `table` needs of the language: its arguments, and its own `by`."""

from collections.abc import Mapping, Sequence
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.basis import changed
from perfkb.errors import PerfkbError, counted
from perfkb.expressions.spelling import name_of
from perfkb.expressions.tree import (
    Bound,
    Call,
    Items,
    Literal,
    Name,
    Node,
    Scoped,
    unwrapped,
)
from perfkb.language.context import Context
from perfkb.language.data_names import algorithms_of
from perfkb.language.folding import refuse_ambiguous
from perfkb.language.refining import Refinement, refinements
from perfkb.language.table_figures import (
    DEFAULT_FIGURES,
    OF_BASELINE,
    VBS,
    Figures,
    Given,
    is_word,
    text_of,
)
from perfkb.language.values import Datum, Value, datum_of
from perfkb.questions.algorithms.figures import FIGURES, Figure, figure
from perfkb.questions.algorithms.results_table import MARK, TableFigures, across_groups
from perfkb.questions.clauses import VIRTUAL_BEST, Clauses
from perfkb.questions.per_group import Nothing, PerGroup, mapped
from perfkb.questions.performances import MissingRuns
from perfkb.questions.selection import Selection

_AGAINST = "against"
_NAMING_SETS = ("portfolio", "sbs", "vbs")


def figures_of(context: Context, given: Given, clauses: Clauses) -> PerGroup[TableFigures]:
    baseline = next((node for name, node in given if name == _AGAINST), None)
    figures = Figures(context, baseline)
    listed = []
    for name, node in given:
        node = node if name == _AGAINST else _as_word(node)
        if not name and is_word(node, VBS):
            figures.sets[VIRTUAL_BEST] = None
        elif name != _AGAINST and _is_set(node):
            figures.sets[name or text_of(node)] = algorithms_of(context, node, clauses)
        elif name != _AGAINST:
            listed.append((name, node))
    notes = []
    for name, node in listed:
        refuse_ambiguous(node, lambda: [*FIGURES, *figures.named])
        text = text_of(node)
        if (name or text) in ("algorithm", *figures.named, *([MARK] if baseline else [])):
            raise PerfkbError(f"two columns are called '{name or text}'", span=node.span)
        found = figures.of(node, clauses)
        figures.named[name or text] = found if name else figures.beside_centre(node, found, clauses)
        if name and text not in (*FIGURES, *OF_BASELINE):
            notes.append((name, f"{name} = {text}"))
        elif not name and isinstance(unwrapped(node), Scoped):
            notes.append((text, text))
    for name in () if listed else DEFAULT_FIGURES:
        figures.named[name] = figure(Selection(context.store, clauses), name, figures.sets)
    explained: PerGroup[Any] = dict.fromkeys(clauses.keys, ())
    if baseline:
        figures.named[MARK], explained = figures.marks(listed, clauses)

    def of_group(on_marks: Sequence[str], *parts: Any) -> TableFigures:
        named = dict(zip(figures.named, parts, strict=False))
        sets = dict(zip(figures.sets, parts[len(named) :], strict=True))
        is_grouped = clauses.by or clauses.group
        told = [f"{text}{'' if is_grouped else _extent(named[name])}." for name, text in notes]
        optional = () if listed else DEFAULT_FIGURES[1:]
        return TableFigures(named, sets, [*told, *on_marks], optional, has_marks=bool(baseline))

    members = (own or dict.fromkeys(clauses.keys) for own in figures.sets.values())
    return mapped(clauses, of_group, explained, *figures.named.values(), *members)


def _as_word(node: Node) -> Node:
    """A text names a figure, as it does any other column."""
    inner = unwrapped(node)
    text = inner.value if isinstance(inner, Literal) else datum_of(inner)
    return name_of(text) if isinstance(text, str) else node


def _is_set(given: Node) -> bool:
    """Whether it names algorithms, and so is a row."""
    match unwrapped(given):
        case Scoped(subject=subject):
            return _is_set(subject)
        case Bound(meaning=Answer() as answer):
            return "algorithms" in answer.columns
        case Bound(meaning=Datum(value=value)):
            return isinstance(value, list)
        case Name(name) | Call(name):
            return name in _NAMING_SETS
        case node:
            return isinstance(node, Items)


def _extent(found: Figure) -> str:
    return "" if found.instances is None else f", on {counted(found.instances, 'instance')}"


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
        if len(kept.rows) in (len(complete.rows), len(kept.body)):
            return kept
        return changed(kept, basis=kept.basis.noting("The total is over all groups."))

    return mapped(clauses, across, stacked, wholes, refinements(context, node.clauses, clauses))
