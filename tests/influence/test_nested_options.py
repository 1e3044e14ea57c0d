"""Options that are set only under some values of another, as in a tuner's study."""

import numpy as np

from perfkb.influence.arrays import column_of, listed
from perfkb.influence.model.support import Setting, avoided_pairs, following, nested_under

ROWS = 24
COLUMNS = {
    "optimizer": column_of(["adam", "sgd", "sgd"] * 8, categorical=True),
    "nesterov": column_of([None, 0, 1] * 8, categorical=False),
    "momentum": np.array([at if at % 3 == 2 else np.nan for at in range(ROWS)]),
    "lr": np.linspace(0, 1, ROWS),
}


def test_children_and_theirs_are_found():
    assert nested_under(["optimizer", "lr"], COLUMNS) == {
        "nesterov": Setting("optimizer", ("sgd",)),
        "momentum": Setting("nesterov", (1,)),
    }


def test_they_follow_their_parent():
    nesting = nested_under(["optimizer"], COLUMNS)
    swapped = COLUMNS | {"optimizer": column_of(["sgd", "adam", "sgd"] * 8, categorical=True)}
    changed = following(swapped, nesting)
    assert listed(changed["nesterov"])[:3] == [1, None, 1]
    assert listed(changed["momentum"])[:3] == [14, None, 2]


def test_a_value_that_was_drawn_once_avoids_nothing():
    named = {setting.option for pair in avoided_pairs(COLUMNS) for setting in pair}
    assert named == {"optimizer", "nesterov", "momentum"}
