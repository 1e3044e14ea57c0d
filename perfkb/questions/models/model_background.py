"""The configurations over which a question averages what a model says."""

from typing import NamedTuple

import numpy as np

from perfkb.errors import counted
from perfkb.influence.explaining.alternatives import row_count
from perfkb.influence.explaining.backgrounds import MAX_DRAWN, background
from perfkb.influence.explaining.contexts import Background
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column
from perfkb.influence.model.support import avoided_pairs
from perfkb.questions.clauses import Named
from perfkb.questions.models.model_data import columns_in, data_for, spaces_for
from perfkb.questions.selection import Selection


class Averaged(NamedTuple):
    """`words` say how many they are, and where they come from."""

    columns: dict[str, Column]
    words: str

    def background_of(self, model: Model) -> Background:
        """For the model by itself, without measurements."""
        avoided = avoided_pairs(self.columns)
        return Background(model, self.columns, avoided, self._are_of_one_sign(model), None)

    def _are_of_one_sign(self, model: Model) -> bool:
        """Whether the predictions for them are, so that effects can be shares of those."""
        predicted = model.evaluate(self.columns, row_count(self.columns))
        signs = set(np.sign(predicted[~np.isnan(predicted)]))
        return signs in ({1}, {-1}) and (model.is_whole or model.scale == "log")


def averaged_over(selection: Selection, model: Model, space: Named | None) -> Averaged:
    """Those of the `space`, else the measured ones, else those that the model knows of."""
    data = data_for(selection, model)
    if data and not space:
        columns, source = columns_in(data, model), f"measured in {data.dataset.name}"
    else:
        whole = spaces_for(selection, model, None, space).whole
        columns = background(model, whole.space if whole else None)
        source = f"of the space {whole.label}" if whole else "of the options' values"
        if row_count(columns) == MAX_DRAWN:
            source += ", drawn at random"
    return Averaged(columns, f"{counted(row_count(columns), 'configuration')} {source}")
