"""Predictions for the configurations in a file."""

from pathlib import Path

import numpy as np

from perfkb.errors import PerfkbError, suggestion
from perfkb.influence.model import Model
from perfkb.names import plain
from perfkb.questions.answer import Answer
from perfkb.questions.models import basis_of
from perfkb.readers.attributes import typed
from perfkb.readers.source import Source
from perfkb.readers.table import Table
from perfkb.store.workspace import Workspace


def predict_file(model: Model, file: Path) -> Answer:
    with Workspace() as workspace:
        table = Source(file, workspace).table
        for name in model.used_options:
            if name not in table.header:
                message = f"the model needs the column '{name}'"
                raise PerfkbError(message, place=table.name, hint=suggestion(name, table.header))
        cells = ", ".join(_cell(model, table, column) for column in range(len(table.header)))
        rows = table.select(f"{cells}, row", "order by row")
        columns = {}
        for name in model.used_options:
            column, values = table.header.index(name), []
            for row in rows:
                try:
                    values.append(model.setting(name, row[column]))
                except PerfkbError as error:
                    raise error.at(place=table.place(row[-1], column)) from None
            columns[name] = np.array(values, object if model.options.by_name[name].kind == "categorical" else float)
        predictions = model.evaluate(columns, len(rows))
        for at in np.flatnonzero(np.isnan(predictions)):
            raise PerfkbError("the formula has no finite value for this configuration", place=table.place(rows[at][-1]))
    header = ["source prediction" if name == "prediction" else name for name in table.header]
    answered = [(*map(plain, row[:-1]), value) for row, value in zip(rows, predictions.tolist(), strict=True)]
    return Answer.of([*header, "prediction"], answered, basis_of(model.origin))


def _cell(model: Model, table: Table, column: int) -> str:
    option = model.options.by_name.get(table.header[column])
    if option and option.kind == "categorical":
        return f"c{column}"
    field, cell = typed(table, column, "option" if option else "source")
    if field.type == "text" and table.header[column] in model.used_options:
        table.require_numbers(column)
    return cell
