"""A column of the runs as an attribute: the same in any split, and never lost unnoticed."""

import random

import pytest

from perfkb import PerfkbError
from perfkb.store import database
from perfkb.store.batch import Batch
from perfkb.store.loading import Loader
from perfkb.store.merging import Merging
from perfkb.store.records import Field

TWO = [(a, i, family) for a in "ab" for i, family in (("i", "miter"), ("j", "graph"))]


def add(kb, rows, name="d", replace=False):
    """Loads rows of algorithm, instance and `family` as they are, and returns the notes."""
    is_text = isinstance(rows[0][2], str)

    def change(store):
        kinds = {"algorithm": "text", "instance": "text", "v0": "text" if is_text else "double"}
        staged = store.workspace.stage_columns(
            {k: (t, [r[n] for r in rows]) for n, (k, t) in enumerate(kinds.items())}
        )
        select = (
            f"select *, 1 as repetition, 'solved' as status, null::text as answer from {staged}"
        )
        loader = Loader(store, name, Merging(replace=replace))
        loader.add(
            Batch("made", select, [Field("family", "text" if is_text else "number", "source")]),
            False,
        )
        loader.finish()
        return " ".join(loader.notes)

    return database.write(kb.path, change)


def families(kb, name="d", owner="instance"):
    rows = kb.sql(f"from {owner}s where dataset = '{name}'").rows
    return {row[owner]: row["family"] for row in rows if row.get("family") is not None}


@pytest.mark.parametrize("later", [("Miter", "graph"), ("MITER", "Graph."), ("crafted", "graph")])
def test_another_spelling_or_a_slip_is_outvoted_and_stays_in_its_run(kb, later):
    add(kb, TWO)
    assert "disagree on 'family'" in add(kb, [("c", "i", later[0]), ("c", "j", later[1])])
    assert families(kb) == {"i": "miter", "j": "graph"}
    assert kb.sql("select family from runs where (algorithm, instance) = ('c', 'i')").rows == [
        {"family": later[0]}
    ]


def test_numbers_too_and_a_tie_gives_no_value(kb):
    add(kb, [("a", "i", 100), ("a", "j", 5)])
    assert "'i' has 100 and 101" in add(kb, [("b", "i", 101), ("b", "j", 5)])
    assert families(kb) == {"j": 5}


def test_a_file_that_contradicts_an_agreed_attribute_throughout_is_refused(kb):
    add(kb, TWO)
    other = [("c", "i", "hardware"), ("c", "j", "theory")]
    with pytest.raises(PerfkbError, match="'i' has 'hardware' and 'miter'"):
        add(kb, other)
    assert families(kb) == {"i": "miter", "j": "graph"}
    assert "No longer attributes of instances" in add(kb, other, replace=True)


def test_a_column_that_turns_out_to_vary_by_run_blocks_no_import(kb):
    add(kb, [("a", "i", 17), ("a", "j", 4)])
    assert "No longer attributes of instances" in add(kb, [("b", "i", 9), ("b", "j", 30)])
    assert families(kb) == {}


def test_a_usual_outcome_with_one_exception_is_no_attribute(kb):
    add(kb, [(a, i, "segfault" if (a, i) == ("c", "k") else "fine") for a in "abc" for i in "ijk"])
    assert families(kb) == families(kb, owner="algorithm") == {}


@pytest.mark.parametrize("seed", range(4))
def test_any_split_and_order_gives_the_same_attributes(kb, seed):
    chance = random.Random(seed)
    planted = {f"i{n}": chance.choice(["miter", "graph", "plan"]) for n in range(20)}
    rows = [(a, i, family) for a in "abc" for i, family in planted.items()]
    for at, instance in enumerate(chance.sample(range(20), 6)):
        a, i, family = rows[20 * (at % 3) + instance]
        rows[20 * (at % 3) + instance] = (a, i, "slip" if at < 2 else family.title())
    add(kb, rows, "whole")
    chance.shuffle(rows)
    for start in range(0, 60, 20):
        add(kb, rows[start : start + 20], "split")
    assert families(kb, "whole") == families(kb, "split") == planted
