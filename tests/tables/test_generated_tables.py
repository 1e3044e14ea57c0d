"""Generated tables come back as they were, and damaged ones are imported or refused."""

import csv
import gzip
import io
import json
import random

import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perfkb import PerfkbError
from perfkb.store.records import STATUSES
from perfkb.store.workspace import DatabaseError

NAMES = st.text("abü字0123.,;'\"\\%*{}$ \t|", max_size=5).map("x{}z".format) | st.sampled_from(
    ["1.1", "1.10", "007"]
)
TIMES = st.floats(0, 4000, allow_subnormal=False) | st.integers(0, 4000).map(float)


@st.composite
def tables(draw):
    algorithms, instances = (
        draw(st.lists(NAMES, min_size=1, max_size=3, unique=True)) for _ in range(2)
    )
    outcome = st.tuples(st.just("solved"), TIMES) | st.tuples(
        st.sampled_from(STATUSES[1:]), st.none()
    )
    return [(a, i, *draw(outcome)) for a in algorithms for i in instances]


def saved(runs, wide, form, comma):
    rows = [["algorithm", "instance", "status", "time"], *runs]
    if wide:
        cells = {(a, i): status if time is None else time for a, i, status, time in runs}
        algorithms, instances = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
        rows = [
            ["instance", *algorithms],
            *([i, *(cells[a, i] for a in algorithms)] for i in instances),
        ]
    if form == "json":
        return "\n".join(json.dumps(dict(zip(rows[0], row, strict=True))) for row in rows[1:])
    text = io.StringIO()
    spelled = (
        [repr(c).replace(".", ",") if comma and isinstance(c, float) else c for c in row]
        for row in rows
    )
    csv.writer(text, delimiter=form).writerows(spelled)
    return text.getvalue()


@settings(max_examples=60)
@given(
    tables(), st.booleans(), st.sampled_from([",", ";", "\t", "json"]), st.booleans(), st.booleans()
)
def test_a_table_comes_back_as_it_was(read, runs, wide, form, comma, utf16):
    content = saved(runs, wide, form, comma).encode("utf-16" if utf16 else "utf-8")
    layout = {}
    if wide:  # a header such as 1.1 could as well be a size
        layout = {"reader": "wide", "across": "algorithm"}
        layout["columns"] = {"*": "measure", "instance": "instance"}
    try:
        found = read(content, **layout)
    except PerfkbError as error:
        assert "is ambiguous" in error.message
        found = read(content, **layout, decimal="," if comma else ".")
    assert found.runs == sorted(runs)


SEEDS = [
    "algorithm,instance,repetition,status,time,memory (MB)\n"
    "a,i,1,sat,1.5,12\na,i,2,sat,2 s,13\nb,i,1,timeout,9,\n",
    "Title;;\ninstance;family;a;b\ni;x;1,5;TO\nj;y;2;3\nTotal;;3,5;3\n",
    ',a,,b,\ninstance,time,status,time,status\n"i",1,ok,9,timeout\n',
    "fast,codec,level,revision,time\n1,lz4,3,1.9,5\n0,none,,1.10,6\n",
    '{"solver": "a", "file": "i", "solved": true, "more": {"time": 1.5}}\n'
    '{"solver": "b", "file": "i", "time": 2}\n',
]
SCRAPS = [
    *"\n,;\t\"' -#{}[]\0\x01",
    "\r",
    "1e999",
    "nan",
    "9" * 30,
    "time",
    "status",
    "instance",
    "Total",
    "mean",
    "c1",
    "<$",
]


def damaged(seed):
    rng = random.Random(seed)
    text = rng.choice(SEEDS)
    for _ in range(rng.choice([1, 1, 2, 4])):
        cuts = [n + side for n, mark in enumerate(text) if mark in ",;\n" for side in (0, 1)] or [0]
        at = rng.randrange(len(cuts))
        start, end = cuts[at], cuts[min(at + rng.choice([0, 1, 1, 2, 8]), len(cuts) - 1)]
        text = text[:start] + rng.choice(["", rng.choice(SCRAPS), text[start:end] * 2]) + text[end:]
    data = text.encode()
    if seed % 10 == 0:
        parquet = pandas.read_csv(io.StringIO(SEEDS[0])).to_parquet()
        data = bytearray(rng.choice([data, gzip.compress(data, mtime=0), parquet]))
        data[rng.randrange(len(data))] = rng.randrange(256)
    return bytes(data)


@pytest.mark.parametrize("seed", range(30))
def test_a_damaged_table_is_imported_or_refused(kb, tmp_path, seed):
    (tmp_path / "r.csv").write_bytes(damaged(seed))
    try:
        kb.import_(tmp_path / "r.csv", name="d", cutoff=9 if seed % 3 else None)
    except PerfkbError as error:
        assert not isinstance(error, DatabaseError) and "cannot write" not in error.message
        assert "r.csv" in error.place and not kb.path.exists()
    else:
        assert kb.describe().context["runs"] > 0
