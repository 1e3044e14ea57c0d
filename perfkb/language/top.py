"""The clause `top`: an answer's first rows, with the names of the tied rows that it cuts."""

import math
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.basis import changed
from perfkb.errors import some
from perfkb.expressions.rounding import TIE

TIED = "tied"


def first_rows(answer: Answer, count: int | None) -> Answer:
    """Return the first rows. Their column `tied` can be read even where it is not shown."""
    if count is None:
        return answer
    name = _naming_column(answer) if answer.rows else None
    if name:
        answer = changed(answer, types={**answer.types, TIED: answer.type_of(name)})
    shortened = _cut(answer, count, name)
    if TIED in shortened.columns:
        return shortened
    return changed(shortened, omitted={**shortened.omitted, TIED: []})


def _cut(answer: Answer, count: int, name: str | None) -> Answer:
    body = answer.body
    if len(body) <= count:
        return answer
    shortened = answer.picked(range(count))
    if name is None:
        return shortened
    last = answer.sort_key(count - 1)
    cut = takewhile(lambda at: _tie(last, answer.sort_key(at)), range(count, len(body)))
    rivals = [body[at][name] for at in cut]
    if not rivals:
        return shortened
    if answer.heads:  # where a further column would pass for an algorithm
        note = f"`top` cuts a tie, and leaves out {some(rivals)}."
        return changed(shortened, basis=answer.basis.noting(note))
    rows = []
    for at, row in enumerate(shortened.rows):
        cut_now = rivals if at < count and _tie(answer.sort_key(at), last) else []
        cut_earlier = row.get(TIED, [])
        rows.append({**row, TIED: [*cut_now, *cut_earlier]})
    return changed(shortened, columns=list(dict.fromkeys([*answer.columns, TIED])), rows=rows)


def _naming_column(answer: Answer) -> str | None:
    """The first column of text, which says whose row it is. None if the rows cannot tie."""
    first = answer.rows[0]
    if not isinstance(first.get(TIED, []), list):
        return None
    others = (column for column in answer.columns if column not in answer.sorted_by)
    return next((column for column in others if isinstance(first[column], str)), None)


def _tie(one: Sequence[Any], other: Sequence[Any]) -> bool:
    return one[-1] is not None and all(map(_equal, one, other))


def _equal(one: Any, other: Any) -> bool:
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=TIE)
    return bool(one == other)
