"""The clause `by`, which stacks the answers of its groups into one, and the clauses after it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import compress

from perfkb.answers.answer import Answer
from perfkb.basis import Basis, added_up, changed
from perfkb.errors import PerfkbError, some
from perfkb.expressions.tree import (
    Bound,
    Call,
    Literal,
    Name,
    Node,
    Operation,
    Scoped,
    children,
    unwrapped,
)
from perfkb.language.context import Context, Evaluate
from perfkb.language.folding import folded
from perfkb.language.refining import ON_ANSWERS, Refinement, ordered, refinements, with_columns
from perfkb.language.top import TIED
from perfkb.language.values import Value, as_answer, label_of, named_by, spliced
from perfkb.questions.clauses import Clauses, Grouping, Key, Named, as_attribute, spell_group
from perfkb.questions.per_group import Nothing, PerGroup, mapped, only, together
from perfkb.questions.performances import NothingLeft
from perfkb.questions.selection import Selection

MAX_NOTES = 5
_COUNTED = {"instances": "instance", "dropped": "instance", "algorithms": "algorithm"}


def refined(context: Context, node: Scoped, finish: Evaluate, clauses: Clauses) -> PerGroup[Value]:
    """The subject's value after `by`, `having`, `order by` and `top`."""
    if not node.clauses.keys() & ON_ANSWERS:
        return finish(node.subject, clauses)
    node = with_columns(node)
    if "by" not in node.clauses:
        return mapped(
            clauses,
            lambda refinement, value: refinement.applied(as_answer(value)),
            refinements(context, node.clauses, clauses),
            finish(node.subject, clauses),
        )
    clauses = clauses._replace(
        datasets=clauses.datasets or _dataset_of_model(context, node.subject)
    )
    parts = spliced(children(node.clauses["by"]))
    if not parts:
        raise PerfkbError("this names no attribute", span=node.clauses["by"].span)
    by = (_grouping(context, part, clauses) for part in parts)
    return together(
        clauses,
        mapped(clauses, lambda *groupings: groupings, *by),
        partial(_grouped, context, node, finish),
    )


def _grouping(context: Context, part: Node, clauses: Clauses) -> PerGroup[Grouping]:
    label = label_of(part)
    if isinstance(part, Operation) and part.operator == "as":
        label = named_by(part.operands[1]).name
        part = part.operands[0]
    attributes = folded(context, part, clauses, "attribute")
    return mapped(clauses, lambda node: Grouping(as_attribute(node), label), attributes)


def _dataset_of_model(context: Context, subject: Node) -> tuple[Named, ...]:
    """In `evaluate(m) by family`, the groups are those of the model's own dataset."""
    match unwrapped(subject):
        case Call(arguments=[first, *_]):
            first = unwrapped(first)
        case _:
            return ()
    is_stored = isinstance(first, Name) and first.name in context.store.definitions("model")
    if not (is_stored or isinstance(first, Bound)):
        return ()
    model = as_answer(only(context.value(first, Clauses()))).model
    dataset = model.origin.dataset if model else None
    return (Named(dataset),) if dataset and dataset in context.store.dataset_names() else ()


def _grouped(
    context: Context, node: Scoped, finish: Evaluate, outer: Clauses, by: tuple[Grouping, ...]
) -> PerGroup[Value]:
    """Split each of the `outer` groups further, and give it the answers of its own parts."""
    selection = Selection(context.store, outer)
    attributes = [grouping.attribute for grouping in by]
    splits = selection.keys_by(attributes)
    keys = [key for split in splits.values() if not isinstance(split, Nothing) for key in split]
    if not keys:
        return mapped(outer, as_answer, splits)
    inner = outer._replace(by=(*outer.by, *by), keys=tuple(keys))
    owners = list(map(selection.owner_of, attributes))
    cut = inner._replace(top=_top(context, node))
    answers = mapped(inner, as_answer, finish(node.subject, cut))

    def stacked(split: Sequence[Key]) -> Answer:
        return _stacked({key[len(outer.by) :]: answers[key] for key in split}, by, owners)

    subject = unwrapped(node.subject)
    if isinstance(subject, Name | Call) and subject.name == "table":
        from perfkb.language.tables import table_across

        return table_across(context, node, outer, mapped(outer, stacked, splits), owners)
    refining = refinements(context, node.clauses, inner)
    answers = mapped(inner, Refinement.applied, refining, answers)
    if "order by" not in node.clauses:
        return mapped(outer, stacked, splits)
    sort_keys = mapped(inner, Refinement.sort_keys, refining, answers)

    def in_order(split: Sequence[Key]) -> Answer:
        """`order by` sorts all the groups' rows together too."""
        found = [sort_keys[key] for key in split]
        rows = [row for group in found if not isinstance(group, Nothing) for row in group]
        return ordered(stacked(split), rows, children(node.clauses["order by"]))

    return mapped(outer, in_order, splits)


def _top(context: Context, node: Scoped) -> float | None:
    """Return the number after `top`, if it cuts a question's own rows in their own order."""
    match node.subject, node.clauses.get("top"):
        case Name(name) | Call(name), Literal(float(count)) if name in context.catalogue:
            return None if node.clauses.keys() & {"having", "order by"} else count
    return None


def _stacked(parts: PerGroup[Answer], by: Sequence[Grouping], owners: Sequence[str]) -> Answer:
    """The groups' rows one after another, each led by its group's values."""
    groups = {key: part for key, part in parts.items() if not isinstance(part, Nothing)}
    empty = {key: part for key, part in parts.items() if isinstance(part, Nothing)}
    if not groups:
        key, reason = next(iter(empty.items()))
        raise reason.at(
            place=f"for {spell_group(by, key)}" if isinstance(reason, NothingLeft) else ""
        )
    first = next(iter(groups.values()))
    labels = [f"by {label}" if label in first.columns else label for _, label in by]
    theirs = [column for answer in groups.values() for column in answer.columns]
    columns = sorted(dict.fromkeys([*labels, *theirs]), key=lambda column: column == TIED)
    rows = []
    for key, answer in groups.items():
        shared = dict.fromkeys(columns) | dict(zip(labels, key, strict=True))
        shared |= {name: usual for name, usual in answer.omitted.items() if name in shared}
        rows += [shared | row for row in answer.rows]
    basis = _with_empty(_basis(groups, by, owners), empty, by)
    return first.stacking(groups, labels, columns, rows, basis)


def _with_empty(basis: Basis, empty: Mapping[Key, Nothing], by: Sequence[Grouping]) -> Basis:
    dropped = {key: reason for key, reason in empty.items() if isinstance(reason, NothingLeft)}
    if dropped:
        count = basis.dropped + sum(reason.dropped for reason in dropped.values())
        labels = some(spell_group(by, key) for key in dropped)
        basis = changed(basis, dropped=count).noting(f"`missing drop` leaves nothing for {labels}.")
    if len(dropped) < len(empty):
        labels = some(spell_group(by, key) for key in empty if key not in dropped)
        basis = basis.noting(f"`where` and `among` leave nothing for {labels}.")
    return basis


def _basis(groups: Mapping[Key, Answer], by: Sequence[Grouping], owners: Sequence[str]) -> Basis:
    """Return the basis of all groups together. `owners` says whom each attribute describes."""
    labels = tuple(label for _, label in by)
    bases = {
        key: changed(answer.basis, group=tuple(zip(labels, key, strict=True)))
        for key, answer in groups.items()
    }
    totals = {}
    for count, owner in _COUNTED.items():
        # Groups with the same part of the instances or algorithms count it once.
        parts = defaultdict(set)
        is_owners = [other == owner for other in owners]
        for key, basis in bases.items():
            parts[tuple(compress(key, is_owners))].add(getattr(basis, count))
        is_known = count == "dropped" or all(len(sizes) == 1 for sizes in parts.values())
        totals[count] = sum(map(max, parts.values())) if is_known else 0
    whole = added_up([answer.basis for answer in groups.values()])
    return changed(whole, **totals, by=labels, each=tuple(bases.values()), notes=_notes(bases, by))


def _notes(bases: Mapping[Key, Basis], by: Sequence[Grouping]) -> tuple[str, ...]:
    """A note that holds for only some groups names them."""
    noted = defaultdict(list)
    for key, basis in bases.items():
        for note in basis.notes:
            noted[note].append(key)
    general = [note for note, keys in noted.items() if len(keys) >= len(bases)]
    particular = [
        f"For {some((spell_group(by, key) for key in keys), 2)}: {note}"
        for note, keys in noted.items()
        if note not in general
    ]
    if len(particular) > MAX_NOTES:
        shown = particular[: MAX_NOTES - 1]
        more = len(particular) - len(shown)
        particular = [*shown, f"--format json has {more} more notes on single groups."]
    return (*general, *particular)
