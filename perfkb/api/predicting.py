"""Predictions for the configurations in a file."""

from pathlib import Path
from typing import Any

import numpy as np

from perfkb.errors import PerfkbError, suggestion
from perfkb.influence.model import Model
from perfkb.influence.options import Column
from perfkb.influence.support import column_of, outside
from perfkb.names import plain
from perfkb.questions.answer import Answer
from perfkb.questions.models import predictions_answer
from perfkb.readers.attributes import typed
from perfkb.readers.source import Source
from perfkb.readers.table import Table
from perfkb.store.workspace import Workspace


def predict_file(model: Model, file: Path, encoding: str | None = None) -> Answer:
    with Workspace() as workspace:
        table = Source(file, workspace, encoding).table
        for name in model.used_options:
            if name not in table.header:
                message = f"the model needs the column '{name}'"
                raise PerfkbError(message, place=table.name, hint=suggestion(name, table.header))
        cells = ", ".join(_cell(model, table, column) for column in range(len(table.header)))
        rows = table.select(f"{cells}, row", "order by row")
        columns = {name: _column(model, table, name, rows) for name in model.options.by_name if name in table.header}
        predictions = model.evaluate(columns, len(rows))
        for at in np.flatnonzero(np.isnan(predictions)):
            raise PerfkbError("the formula has no finite value for this configuration", place=table.place(rows[at][-1]))
    shown = [[*map(plain, row[:-1])] for row in rows]
    return predictions_answer(model, table.header, shown, predictions.tolist(), outside(model, columns, len(rows)))


def _cell(model: Model, table: Table, column: int) -> str:
    option = model.options.by_name.get(table.header[column])
    if option and option.kind == "categorical":
        return f"c{column}"
    field, cell = typed(table, column, "option" if option else "source")
    if option and field.type == "text":
        table.require_numbers(column)
    return cell


def _column(model: Model, table: Table, name: str, rows: list[tuple[Any, ...]]) -> Column:
    """An option that the formula does not use may have any value, which is then marked as outside the sample."""
    column = table.header.index(name)
    values = [row[column] for row in rows]
    for value in dict.fromkeys(values) if name in model.used_options else ():
        try:
            model.setting(name, value)
        except PerfkbError as error:
            raise error.at(place=table.place(rows[values.index(value)][-1], column)) from None
    return column_of(values, model.options.by_name[name].kind == "categorical")
