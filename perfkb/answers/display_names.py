"""Puts display names in the place of algorithms' names."""

from collections import Counter
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.answers.presentation import Presentation
from perfkb.basis import changed
from perfkb.errors import PerfkbError


def presented(answer: Answer, presentation: Presentation) -> Answer:
    """Return the answer as it is to be shown. Its caption keeps the names that questions use."""
    groups = {key: presented(group, presentation) for key, group in answer.groups.items()}
    answer = changed(answer, presentation=presentation, groups=groups)
    names = presentation.names
    if not names:
        return answer
    named = [head.algorithm for head in answer.heads.values()]

    def shown(cell: Any) -> Any:
        if isinstance(cell, list):
            return [shown(name) for name in cell]
        named.append(cell)
        return names.get(cell, cell)

    naming = [column for column in answer.columns if answer.type_of(column).names_algorithms]
    rows = [row | {column: shown(row[column]) for column in naming} for row in answer.rows]
    presentation.display_names(named)
    options = {name: own for name, own in answer.options.items() if name not in names}
    options |= {names[name]: answer.options[name] for name in names.keys() & answer.options}

    types, columns = dict(answer.types), {}
    for column, head in answer.heads.items():
        if head.algorithm in names:
            head = head._replace(algorithm=names[head.algorithm])
            types[column], columns[column] = types[column]._replace(head=head), head.column
    for column, count in Counter(columns.get(name, name) for name in answer.columns).items():
        if count > 1:
            raise PerfkbError(f"two columns would both be shown as '{column}'")
    return changed(answer, rows=rows, options=options, types=types).renamed(columns)
