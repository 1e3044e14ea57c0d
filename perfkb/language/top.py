"""The clause `top`: an answer's first rows, with the names of the tied rows that it cuts."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.expressions.rounding import TIE

TIED = "tied"

Row = Mapping[str, Any]


def first_rows(answer: Answer, count: int | None) -> Answer:
    """A model that lost terms is only a table."""
    if count is None or not answer.rows:
        return answer
    kept, cut = answer.rows[:count], answer.rows[count:]
    shortened = replace(answer, rows=kept, model=None) if cut else answer
    name = _naming_column(answer)
    if name is None:
        return shortened
    rivals = [row[name] for row in takewhile(lambda row: _tie(answer, kept[-1], row), cut)]
    rows = []
    for row in kept:
        cut_now = rivals if _tie(answer, row, kept[-1]) else []
        cut_earlier = row.get(TIED, [])
        rows.append({**row, TIED: [*cut_now, *cut_earlier]})
    columns = list(dict.fromkeys([*answer.columns, TIED]))
    return replace(shortened, columns=columns, rows=rows).without({TIED: []})


def _naming_column(answer: Answer) -> str | None:
    """The first column of text, which says whose row it is. None if the rows cannot tie."""
    first = answer.rows[0]
    if not answer.sorted_by or not isinstance(first.get(TIED, []), list):
        return None
    others = (column for column in answer.columns if column not in answer.sorted_by)
    return next((column for column in others if isinstance(first[column], str)), None)


def _tie(answer: Answer, one: Row, other: Row) -> bool:
    """The last column is the one that is sorted by. Those before it name the group."""
    *groups, column = answer.sorted_by
    if one[column] is None or any(one[group] != other[group] for group in groups):
        return False
    if isinstance(one[column], float) and isinstance(other[column], float):
        return math.isclose(one[column], other[column], rel_tol=TIE)
    return bool(one[column] == other[column])
