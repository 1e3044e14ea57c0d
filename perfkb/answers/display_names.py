"""Puts display names in the place of algorithms' names."""

from dataclasses import replace
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.answers.presentation import Presentation
from perfkb.errors import PerfkbError

_OF_ALGORITHMS = ("algorithm", "algorithms", "single_best", "nearest", "before", "after")
"""The columns that name algorithms. So does `tied`, beside one of them."""


def with_presentation(answer: Answer, presentation: Presentation) -> Answer:
    """For an answer that has its display names already."""
    groups = {key: with_presentation(each, presentation) for key, each in answer.groups.items()}
    return replace(answer, presentation=presentation, groups=groups)


def presented(answer: Answer, presentation: Presentation) -> Answer:
    """The answer as it is to be shown. Its caption keeps the names that questions use."""
    groups = {key: presented(each, presentation) for key, each in answer.groups.items()}
    answer = replace(answer, presentation=presentation, groups=groups)
    if not presentation.names:
        return answer
    names = presentation.names
    naming = [column for column in answer.columns if column in _OF_ALGORITHMS]
    if naming and "tied" in answer.columns:
        naming.append("tied")
    cells = [row[column] for row in answer.rows for column in naming]
    presentation.display_names(name for cell in cells for name in _names_in(cell))

    def shown(cell: Any) -> Any:
        return [shown(each) for each in cell] if isinstance(cell, list) else names.get(cell, cell)

    rows = [row | {column: shown(row[column]) for column in naming} for row in answer.rows]
    options = {name: each for name, each in answer.options.items() if name not in names}
    options |= {names[name]: answer.options[name] for name in names.keys() & answer.options}
    return _with_heads(replace(answer, rows=rows, options=options))


def _names_in(cell: Any) -> list[str]:
    return [each for each in (cell if isinstance(cell, list) else [cell]) if isinstance(each, str)]


def _with_heads(answer: Answer) -> Answer:
    if not (answer.grid and answer.grid.heads):
        return answer
    shown = answer.presentation.display_names(each.algorithm for each in answer.grid.heads.values())
    columns = list(answer.columns)
    heads = {}
    for (at, head), name in zip(answer.grid.heads.items(), shown, strict=True):
        heads[at] = head._replace(algorithm=name)
        if name != head.algorithm:
            columns[at] = heads[at].column
    for column in columns:
        if columns.count(column) > 1:
            raise PerfkbError(f"two columns would both be shown as '{column}'")
    renamed = dict(zip(answer.columns, columns, strict=True))
    return replace(
        answer,
        columns=columns,
        rows=[{renamed[column]: cell for column, cell in row.items()} for row in answer.rows],
        seconds=frozenset(renamed[column] for column in answer.seconds),
        grid=answer.grid._replace(heads=heads),
    )
