"""Predictions for the configurations in a file, which is read as an import would read it."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from perfkb.answers.answer import Answer
from perfkb.errors import PerfkbError, suggestion
from perfkb.influence.arrays import column_of
from perfkb.influence.model.model import Model
from perfkb.names import plain
from perfkb.questions.models.formulas import predictions_answer
from perfkb.readers.options import Input
from perfkb.readers.request import Request, checked
from perfkb.readers.source import FRAME, Source, copy_of_frame
from perfkb.readers.tables.attributes import typed
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.reading import plain_columns
from perfkb.store.workspace import Workspace


def predict_file(model: Model, file: Input, request: Request) -> Answer:
    kinds = {name: option.kind for name, option in model.options.by_name.items()}
    request = replace(checked(request), options=kinds)
    with Workspace() as workspace:
        if isinstance(file, str | os.PathLike):
            source = Source(Path(file), workspace, request)
        else:
            source = Source(
                FRAME, workspace, request, copy_of_frame(file, workspace.scratch_file())
            )
        table, kept = plain_columns(source.table)
        for name in model.used_options:
            if name not in table.header:
                message = f"the model needs the column '{name}'"
                raise PerfkbError(message, place=table.name, hint=suggestion(name, table.header))
        header = [table.header[column] for column in kept]
        roles = ["option" if name in kinds else "source" for name in header]
        cells = [typed(table, column, role)[1] for column, role in zip(kept, roles, strict=True)]
        selected = table.select(", ".join(["row", *cells]), "order by row")
        numbers = [row[0] for row in selected]
        rows = [row[1:] for row in selected]

        columns = {}
        for at, name in enumerate(header):
            if name in kinds:
                values = [row[at] for row in rows]
                _check(model, table, kept[at], values, numbers)
                columns[name] = column_of(values, model.options.is_categorical(name))
        predictions = model.evaluate(columns, len(rows))
        undefined = np.flatnonzero(np.isnan(predictions))
        if undefined.size:
            place = table.place(numbers[undefined[0]])
            raise PerfkbError("the formula has no finite value for this configuration", place=place)
    shown = [list(map(plain, row)) for row in rows]
    return predictions_answer(model, header, shown, columns, predictions, table.notes)


def _check(model: Model, table: Table, column: int, values: list[Any], rows: list[int]) -> None:
    """An option that the formula does not use may have any value. It is marked as outside."""
    name = table.header[column]
    if name not in model.used_options:
        return
    for value in dict.fromkeys(values):
        try:
            model.setting(name, value)
        except PerfkbError as error:
            raise error.at(place=table.place(rows[values.index(value)], column)) from None
