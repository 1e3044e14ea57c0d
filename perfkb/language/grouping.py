"""The clause `by`, which asks a question once for each group."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.answers.captions import COUNTS, agreed
from perfkb.errors import PerfkbError, some
from perfkb.language.top import TIED
from perfkb.names import spell_value
from perfkb.questions.clauses import Clauses, Named
from perfkb.questions.performances import NothingLeft
from perfkb.questions.scope import Scope
from perfkb.store.store import Store

MAX_NOTES = 5
_PROGRESS = logging.getLogger("perfkb.progress")


def per_group(store: Store, clauses: Clauses, by: Sequence[Named], ask: Callable[[Clauses], Answer]) -> Answer:
    """One answer from the answers for each combination of the attributes' values."""
    names, groups = [attribute.name for attribute in by], {}
    emptied: dict[str, NothingLeft] = {}
    noted: dict[str, list[str]] = {}
    narrowings = list(_groups(store, clauses, by))
    for number, narrowed in enumerate(narrowings, 1):
        values = tuple(value for _, value in narrowed.group[len(clauses.group) :])
        label = ", ".join(f"{name} = {spell_value(value)}" for name, value in zip(names, values, strict=True))
        _PROGRESS.debug("Group %d of %d: %s", number, len(narrowings), label)
        try:
            groups[values] = ask(narrowed)
            for note in groups[values].context.get("notes", []):
                noted.setdefault(note, []).append(label)
        except PerfkbError as error:
            error.at(place=f"for {label}")
            if not isinstance(error, NothingLeft):
                raise
            emptied[label] = error
    if not groups:
        raise next(iter(emptied.values()))
    answers = list(groups.values())
    labels = [f"by {name}" if name in answers[0].columns else name for name in names]
    rows = [
        {**dict(zip(labels, values, strict=True)), **answer.omitted, **row}
        for values, answer in groups.items()
        for row in answer.rows
    ]
    contexts = [answer.context for answer in answers]
    context: dict[str, Any] = agreed([*contexts]) | {"by": names, "groups": len(groups)}
    context["each"] = [{"group": dict(zip(names, values, strict=True)), **a.context} for values, a in groups.items()]
    split = {f"{Scope(store, clauses).owner_of(attribute)}s" for attribute in by}
    for key in (*COUNTS, *(split if len(split) == 1 else ())):
        if any(key in each for each in contexts):
            context[key] = sum(each.get(key, 0) for each in contexts)
    notes = _notes(noted, len(groups))
    if emptied:
        context["dropped"] = context.get("dropped", 0) + sum(error.dropped for error in emptied.values())
        notes.append(f"`missing drop` leaves nothing for {some(emptied)}.")
    if notes:
        context["notes"] = notes
    asked = answers[0].asked and answers[0].asked._replace(clauses=clauses)
    columns = list(dict.fromkeys([*labels, *(column for answer in answers for column in answer.columns)]))
    columns.sort(key=lambda column: column == TIED)
    rows = [{column: row.get(column) for column in columns} for row in rows]
    return Answer(
        columns,
        rows,
        context,
        groups=groups,
        asked=asked,
        holds=all(answer.holds for answer in answers),
        omitted={name: value for name, value in answers[0].omitted.items() if name not in columns},
        sorted_by=(*labels, *answers[0].sorted_by) if answers[0].sorted_by else (),
    )


def _notes(noted: Mapping[str, list[str]], groups: int) -> list[str]:
    """A note that holds for only some groups names them."""
    partial = [f"For {some(labels, 2)}: {note}" for note, labels in noted.items() if len(labels) < groups]
    if len(partial) > MAX_NOTES:
        partial[MAX_NOTES - 1 :] = [f"--format json has {len(partial) - MAX_NOTES + 1} more notes on single groups."]
    return [*(note for note, labels in noted.items() if len(labels) >= groups), *partial]


def _groups(store: Store, clauses: Clauses, by: Sequence[Named]) -> Iterator[Clauses]:
    if not by:
        yield clauses
        return
    for value in Scope(store, clauses).values_of(by[0]):
        yield from _groups(store, clauses._replace(group=(*clauses.group, (by[0], value))), by[1:])
