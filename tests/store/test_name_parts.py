"""The same rows give the same dataset, however they are split over files."""

import itertools
import random

import pytest

import perfkb
from perfkb import PerfkbError

HEAD = "solver,version,domain,problem,time\n"
ROWS = [
    f"{solver},{version},{domain},p{number},{time + 1.5}\n"
    for time, ((solver, version), domain, number) in enumerate(
        itertools.product(
            [("ash", "3.1"), ("ash", "3.10"), ("elm", "1")], ["depots", "gripper"], [1, 2]
        )
    )
]


def contents(kb):
    tables = ("runs", "instances", "algorithms")
    return [
        sorted(sorted(row.items(), key=str) for row in kb.sql(f"from {table}").rows)
        for table in tables
    ]


@pytest.mark.parametrize(
    "columns", [(1,), (2,), (1, 2), (0, 3)], ids=["version", "domain", "both", "the others"]
)
def test_in_any_split_and_order(load, write, tmp_path, columns):
    files = {}
    for row in ROWS:
        files.setdefault(tuple(row.split(",")[at] for at in columns), []).append(row)
    parts = [files[key] for key in sorted(files)]
    parts[2:] = random.Random(0).sample(parts[2:], len(parts[2:]))
    split = perfkb.open(tmp_path / "split.duckdb")
    for rows in parts:
        split.import_(write(HEAD + "".join(rows)), name="d")
    whole = load(HEAD + "".join(ROWS))
    assert contents(split) == contents(whole)
    assert [row["algorithm"] for row in whole.query("rank").rows] == [
        "ash/3.1",
        "ash/3.10",
        "elm/1",
    ]
    assert len(whole.query("rank among solver = 'ash' where domain = 'depots'").rows) == 2


def test_renaming_is_pointed_out(kb, load, write):
    load(HEAD + "ash,3.1,depots,p1,1\n")
    notes = kb.import_(write(HEAD + "ash,4.0,depots,p1,2\n"), name="d").context["notes"]
    assert notes == [
        "Renamed 1 stored algorithm to tell them from new ones: 'ash' is now 'ash/3.1'."
    ]


def test_two_versions_on_different_instances_are_two_algorithms(load):
    kb = load("solver,version,problem,time\nash,3.1,i,1\nash,4.0,j,2\n")
    assert [row["algorithm"] for row in kb.sql("from algorithms order by 2").rows] == [
        "ash/3.1",
        "ash/4.0",
    ]


def test_a_family_of_algorithms_names_no_instance(load):
    kb = load(
        "method,family,instance,time\nash,trees,i,1\nash,trees,j,2\nivy,vines,i,3\nivy,vines,j,4\n"
    )
    assert [
        row["algorithm"] for row in kb.query("rank among family = 'vines' where name = 'i'").rows
    ] == ["ivy"]


def test_a_few_other_labels_may_be_a_correction(load):
    text = "solver,family,instance,time\nash,miter,i,1\nash,graph,j,2\nash,graph,k,3\n"
    load(text)
    with pytest.raises(
        PerfkbError,
        match=r"(?s)'i' has family 'miter' in the dataset, but 'crypto'.*family=instance",
    ):
        load(text.replace("miter", "crypto"))
    kb = load(text.replace("miter", "crypto"), replace=True)
    assert kb.sql("select family from instances where instance = 'i'").rows == [
        {"family": "crypto"}
    ]
    kb = load(text, columns={"family": "instance"})
    assert {row["instance"] for row in kb.sql("from instances").rows} == {
        "crypto/i",
        "miter/i",
        "graph/j",
        "graph/k",
    }


@pytest.mark.parametrize(
    ("header", "files", "names"),
    [
        ("threads,batch,time", ["1,16,1\n1,32,2", "2,16,3"], {"threads=1,batch=16"}),
        ("solver,config,file,time", ["ash,,i,1", "ash,fast,i,2"], {"ash", "ash/fast"}),
        ("solver,commit,file,time", ["ash,ab12f,i,1", "ash,cd34e,i,2"], {"ash/ab12f", "ash/cd34e"}),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_what_one_file_cannot_show(kb, load, header, files, names, step):
    for rows in files[::step]:
        load(f"{header}\n{rows}\n")
    assert names <= {row["algorithm"] for row in kb.sql("from algorithms").rows}


def test_domains_stay_apart_where_runs_are_sparse(load):
    kb = load(
        "planner,domain,problem,time\na,depots,p1,1\na,depots,p2,3\nb,depots,p2,4\nb,rovers,p1,6\n"
    )
    assert len(kb.sql("from instances").rows) == 3


def test_a_clash_names_the_setting_that_differs(load):
    load("solver,threads,file,time\nash,1,i,4\n")
    with pytest.raises(
        PerfkbError, match=r"(?s)has threads 1 there, and 8 here.*another algorithm"
    ):
        load("solver,threads,file,time\nash,8,i,1\n")
