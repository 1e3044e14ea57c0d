"""Predictions for the configurations in a file, which is read as an import would read it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from perfkb.answers.answer import Answer
from perfkb.errors import PerfkbError, suggestion
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column
from perfkb.influence.model.outside import outside
from perfkb.influence.model.support import column_of
from perfkb.names import plain
from perfkb.questions.models.formulas import predictions_answer
from perfkb.readers.request import Request, checked
from perfkb.readers.source import Source
from perfkb.readers.tables.attributes import typed
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.reading import plain_columns
from perfkb.store.workspace import Workspace


def predict_file(model: Model, file: Path, request: Request) -> Answer:
    request = replace(
        checked(request), options={name: each.kind for name, each in model.options.by_name.items()}
    )
    with Workspace() as workspace:
        table, kept = plain_columns(Source(file, workspace, request).table)
        for name in (name for name in model.used_options if name not in table.header):
            hint = suggestion(name, table.header)
            raise PerfkbError(f"the model needs the column '{name}'", place=table.name, hint=hint)
        options = [column for column in kept if table.header[column] in request.options]
        cells = (
            typed(table, column, "option" if column in options else "source")[1] for column in kept
        )
        rows = table.select(", ".join([*cells, "row"]), "order by row")
        columns = {
            table.header[column]: _column(model, table, column, kept.index(column), rows)
            for column in options
        }
        predictions = model.evaluate(columns, len(rows))
        for at in np.flatnonzero(np.isnan(predictions)):
            raise PerfkbError(
                "the formula has no finite value for this configuration",
                place=table.place(rows[at][-1]),
            )
    header, shown = (
        [table.header[column] for column in kept],
        [[*map(plain, row[:-1])] for row in rows],
    )
    strays = outside(model, columns, len(rows))
    return predictions_answer(model, header, shown, predictions.tolist(), strays, table.notes)


def _column(
    model: Model, table: Table, column: int, at: int, rows: list[tuple[Any, ...]]
) -> Column:
    """An option that the formula does not use may have any value, which is then marked as outside the sample."""
    name = table.header[column]
    values = [row[at] for row in rows]
    for value in dict.fromkeys(values) if name in model.used_options else ():
        try:
            model.setting(name, value)
        except PerfkbError as error:
            raise error.at(place=table.place(rows[values.index(value)][-1], column)) from None
    return column_of(values, model.options.by_name[name].kind == "categorical")
