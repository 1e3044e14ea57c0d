import json

import pandas
import pytest

from perfkb import PerfkbError

WIDE = pandas.DataFrame({"instance": ["i", "j"], "a": [1.5, 2.5], "b": [3.5, 4.5]})
RUNS = [
    ("a", "i", "solved", 1.5),
    ("a", "j", "solved", 2.5),
    ("b", "i", "solved", 3.5),
    ("b", "j", "solved", 4.5),
]


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table"])
def test_what_pandas_writes(read, orient):
    assert read(WIDE.to_json(orient=orient)).runs == RUNS


def test_an_object_of_arrays(read):
    assert read(json.dumps(WIDE.to_dict("list"), indent=1)).runs == RUNS


def test_runs_under_a_key_share_what_stands_beside_them(read):
    runs = [{"instance": "i", "time": 1.5}, {"instance": "j", "time": 2.5}]
    assert read(json.dumps({"solver": "a", "runs": runs}, indent=1)).runs == RUNS[:2]


def test_names_both_ways_are_ambiguous(read):
    with pytest.raises(PerfkbError, match=r"outer keys \(a, b\) or the inner ones \(i, j\)"):
        read(WIDE.set_index("instance").to_json())
