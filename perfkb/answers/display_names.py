"""Puts display names in the place of algorithms' names."""

from collections import Counter
from dataclasses import replace
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.answers.presentation import Presentation
from perfkb.errors import PerfkbError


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
    naming = [column for column in answer.columns if answer.type_of(column).names_algorithms]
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
    heads = answer.heads
    shown = answer.presentation.display_names(head.algorithm for head in heads.values())
    types, names = dict(answer.types), {}
    for (column, head), name in zip(heads.items(), shown, strict=True):
        if name != head.algorithm:
            types[column] = types[column]._replace(head=head._replace(algorithm=name))
            names[column] = head._replace(algorithm=name).column
    for column, count in Counter(names.get(name, name) for name in answer.columns).items():
        if count > 1:
            raise PerfkbError(f"two columns would both be shown as '{column}'")
    return replace(answer, types=types).renamed(names) if names else answer
