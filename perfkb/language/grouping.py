"""The clause `by`, which gives one answer from the answers for each group."""

import logging
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from perfkb.answers.answer import Answer
from perfkb.basis import Basis, added_up
from perfkb.errors import PerfkbError, some
from perfkb.language.top import TIED
from perfkb.names import spell_value
from perfkb.questions.clauses import Clauses, Named
from perfkb.questions.performances import NothingLeft
from perfkb.questions.scope import Scope, whole_scope
from perfkb.questions.splitting import Key
from perfkb.store.store import Store

MAX_NOTES = 5
_PROGRESS = logging.getLogger("perfkb.progress")


def per_group(
    store: Store, clauses: Clauses, by: Sequence[Named], ask: Callable[[Clauses], Answer]
) -> Answer:
    """The first group's question reads the runs of all groups. The others take their share."""
    scope = Scope(store, clauses) if clauses.group else whole_scope(store, clauses)
    names = tuple(attribute.name for attribute in by)
    keys = scope.groups_by(by)
    groups: dict[Key, Answer] = {}
    emptied: dict[Key, NothingLeft] = {}
    for number, key in enumerate(keys, 1):
        _PROGRESS.debug("Group %d of %d: %s", number, len(keys), _label(names, key))
        try:
            groups[key] = ask(clauses._replace(group=(*clauses.group, *zip(by, key, strict=True))))
        except NothingLeft as error:
            emptied[key] = error
            error.at(place=f"for {_label(names, key)}")
        except PerfkbError as error:
            raise error.at(place=f"for {_label(names, key)}") from None
    if not groups:
        raise next(iter(emptied.values()))

    owners = {scope.owner_of(attribute) for attribute in by}
    basis = _basis(groups, names, owners if len(owners) == 1 else set())
    if emptied:
        dropped = basis.dropped + sum(error.dropped for error in emptied.values())
        labels = some(_label(names, key) for key in emptied)
        note = f"`missing drop` leaves nothing for {labels}."
        basis = replace(basis, dropped=dropped).noting(note)
    return _stacked(groups, names, basis, clauses)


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
    )


def _basis(groups: Mapping[Key, Answer], names: tuple[str, ...], split: set[str]) -> Basis:
    """The groups share out the instances or algorithms that are `split`, so those add up."""
    each = [
        replace(answer.basis, group=tuple(zip(names, key, strict=True)))
        for key, answer in groups.items()
    ]
    whole = added_up([answer.basis for answer in groups.values()], split)
    return replace(whole, by=names, each=tuple(each), notes=_notes(groups, names))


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
