"""The clause `by`, which gives one answer from the answers for each group."""

import logging
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from typing import NamedTuple

from perfkb.answers.answer import Answer
from perfkb.basis import Basis, added_up, changed
from perfkb.errors import PerfkbError, some
from perfkb.expressions.tree import Node, Operation, children, word
from perfkb.language.top import TIED
from perfkb.names import spell_value
from perfkb.questions.clauses import Clauses, Named
from perfkb.questions.performances import NothingLeft
from perfkb.questions.scope import NoneMeets, Scope, shared_scope
from perfkb.questions.splitting import Key
from perfkb.store.records import Value
from perfkb.store.store import Store

MAX_NOTES = 5
_COUNTED = {"instances": "instance", "dropped": "instance", "algorithms": "algorithm"}
_PROGRESS = logging.getLogger("perfkb.progress")


class Grouping(NamedTuple):
    """One attribute of `by`, and the name of its column."""

    attribute: Named
    label: str


def groupings(by: Node) -> list[Grouping]:
    found = []
    for part in children(by):
        label = None
        if isinstance(part, Operation) and part.operator == "as":
            part, named = part.operands
            label = word(named)
        attribute = as_attribute(part)
        found.append(Grouping(attribute, label or word(part) or " ".join(part.span.text.split())))
    return found


def as_attribute(node: Node) -> Named:
    return Named(word(node) or f"({node.span.text})", node.span)


def per_group(
    store: Store,
    clauses: Clauses,
    by: Sequence[Grouping],
    ask: Callable[[Clauses, Mapping[str, Value]], Answer],
) -> Answer:
    """The first group's question reads the runs of all groups. The others take their share.

    `ask` gets a group's clauses, and its values by their labels.
    """
    scope = shared_scope(store, clauses)
    attributes = [each.attribute for each in by]
    names = tuple(each.label for each in by)
    keys = scope.groups_by(attributes)
    may_be_empty = scope.sets_apart(attributes)
    groups: dict[Key, Answer] = {}
    emptied: dict[Key, NothingLeft] = {}
    unmet: dict[Key, NoneMeets] = {}
    for number, key in enumerate(keys, 1):
        if _PROGRESS.isEnabledFor(logging.DEBUG):
            _PROGRESS.debug("Group %d of %d: %s", number, len(keys), _label(names, key))
        own = clauses._replace(group=(*clauses.group, *zip(attributes, key, strict=True)))
        try:
            if may_be_empty and (reason := _why_empty(shared_scope(store, own))):
                unmet[key] = reason
            else:
                groups[key] = ask(own, dict(zip(names, key, strict=True)))
        except NothingLeft as error:
            emptied[key] = error
            error.at(place=f"for {_label(names, key)}")
        except PerfkbError as error:
            raise error.at(place=f"for {_label(names, key)}") from None
    if not groups:
        raise next(iter((emptied or unmet).values()))

    basis = _basis(groups, names, [scope.owner_of(attribute) for attribute in attributes])
    if emptied:
        dropped = basis.dropped + sum(error.dropped for error in emptied.values())
        labels = some(_label(names, key) for key in emptied)
        note = f"`missing drop` leaves nothing for {labels}."
        basis = changed(basis, dropped=dropped).noting(note)
    if unmet:
        labels = some(_label(names, key) for key in unmet)
        basis = basis.noting(f"`where` and `among` leave nothing for {labels}.")
    return _stacked(groups, names, basis, clauses)


def _why_empty(scope: Scope) -> NoneMeets | None:
    try:
        _ = scope.members
    except NoneMeets as error:
        return error
    return None


def _label(names: Sequence[str], key: Key) -> str:
    return ", ".join(
        f"{name} = {spell_value(value)}" for name, value in zip(names, key, strict=True)
    )


def _stacked(
    groups: Mapping[Key, Answer], names: Sequence[str], basis: Basis, clauses: Clauses
) -> Answer:
    """The groups' rows one after another, each led by its group's values."""
    first = next(iter(groups.values()))
    labels = [f"by {name}" if name in first.columns else name for name in names]
    theirs = [column for answer in groups.values() for column in answer.columns]
    columns = sorted(dict.fromkeys([*labels, *theirs]), key=lambda column: column == TIED)
    rows = []
    for key, answer in groups.items():
        shared = {**dict(zip(labels, key, strict=True)), **answer.omitted}
        rows += [
            {column: row.get(column, shared.get(column)) for column in columns}
            for row in answer.rows
        ]
    return Answer(
        columns,
        rows,
        basis,
        groups=groups,
        asked=first.asked._replace(scope=clauses.stated()) if first.asked else None,
        holds=all(answer.holds for answer in groups.values()),
        omitted={name: value for name, value in first.omitted.items() if name not in columns},
        sorted_by=(*labels, *first.sorted_by) if first.sorted_by else (),
        seconds=first.seconds,
        options=first.options,
        sentences=first.sentences,
    )


def _basis(groups: Mapping[Key, Answer], names: tuple[str, ...], owners: list[str]) -> Basis:
    """`owners` says whom each of the attributes describes."""
    each = [
        changed(answer.basis, group=tuple(zip(names, key, strict=True)))
        for key, answer in groups.items()
    ]
    totals = {}
    for count, owner in _COUNTED.items():
        # Groups with the same part of the instances or algorithms count it once.
        parts = defaultdict(set)
        is_owners = [each == owner for each in owners]
        for key, answer in groups.items():
            parts[tuple(compress(key, is_owners))].add(getattr(answer.basis, count))
        is_known = count == "dropped" or all(len(sizes) == 1 for sizes in parts.values())
        totals[count] = sum(map(max, parts.values())) if is_known else 0
    whole = added_up([answer.basis for answer in groups.values()])
    return changed(whole, **totals, by=names, each=tuple(each), notes=_notes(groups, names))


def _notes(groups: Mapping[Key, Answer], names: Sequence[str]) -> tuple[str, ...]:
    """A note that holds for only some groups names them."""
    noted = defaultdict(list)
    for key, answer in groups.items():
        for note in answer.basis.notes:
            noted[note].append(_label(names, key))
    general = [note for note, labels in noted.items() if len(labels) >= len(groups)]
    partial = [
        f"For {some(labels, 2)}: {note}" for note, labels in noted.items() if note not in general
    ]
    if len(partial) > MAX_NOTES:
        shown = partial[: MAX_NOTES - 1]
        more = len(partial) - len(shown)
        partial = [*shown, f"--format json has {more} more notes on single groups."]
    return (*general, *partial)
