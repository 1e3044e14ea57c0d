"""The clauses `by` and `top`, which shape an answer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from perfkb.errors import PerfkbError, some
from perfkb.names import spell_value
from perfkb.questions.answer import Answer
from perfkb.questions.captions import agreed
from perfkb.questions.clauses import Clauses, Named
from perfkb.questions.performances import NothingLeft
from perfkb.questions.scope import Scope
from perfkb.store.store import Store


def first_rows(answer: Answer, count: int | None) -> Answer:
    """A model that lost terms is only a table."""
    if count is None or count >= len(answer.rows):
        return answer
    return replace(answer, rows=answer.rows[:count], model=None)


def per_group(store: Store, clauses: Clauses, by: Sequence[Named], ask: Callable[[Clauses], Answer]) -> Answer:
    """One answer from the answers for each combination of the attributes' values."""
    names, groups = [attribute.name for attribute in by], {}
    emptied: dict[str, NothingLeft] = {}
    for narrowed in _groups(store, clauses, by):
        values = tuple(value for _, value in narrowed.group[len(clauses.group) :])
        try:
            groups[values] = ask(narrowed)
        except PerfkbError as error:
            label = ", ".join(f"{name} = {spell_value(value)}" for name, value in zip(names, values, strict=True))
            error.at(place=f"for {label}")
            if not isinstance(error, NothingLeft):
                raise
            emptied[label] = error
    if not groups:
        raise next(iter(emptied.values()))
    answers = list(groups.values())
    labels = [f"by {name}" if name in answers[0].columns else name for name in names]
    rows = [dict(zip(labels, values, strict=True)) | row for values, answer in groups.items() for row in answer.rows]
    contexts = [answer.context for answer in answers]
    context: dict[str, Any] = agreed([*contexts]) | {"by": names, "groups": len(groups)}
    context["each"] = [{"group": dict(zip(names, values, strict=True)), **a.context} for values, a in groups.items()]
    split = {f"{Scope(store, clauses).owner_of(attribute)}s" for attribute in by}
    for key in ("filled", "dropped", "absent", *(split if len(split) == 1 else ())):
        if any(key in each for each in contexts):
            context[key] = sum(each.get(key, 0) for each in contexts)
    notes = list(dict.fromkeys(note for each in contexts for note in each.get("notes", [])))
    if emptied:
        context["dropped"] = context.get("dropped", 0) + sum(error.dropped for error in emptied.values())
        notes.append(f"`missing drop` leaves nothing for {some(emptied)}.")
    if notes:
        context["notes"] = notes
    asked = answers[0].asked and answers[0].asked._replace(clauses=clauses)
    columns = list(dict.fromkeys([*labels, *(column for answer in answers for column in answer.columns)]))
    rows = [{column: row.get(column) for column in columns} for row in rows]
    return Answer(columns, rows, context, groups=groups, asked=asked, holds=all(answer.holds for answer in answers))


def _groups(store: Store, clauses: Clauses, by: Sequence[Named]) -> Iterator[Clauses]:
    if not by:
        yield clauses
        return
    for value in Scope(store, clauses).values_of(by[0]):
        yield from _groups(store, clauses._replace(group=(*clauses.group, (by[0], value))), by[1:])
