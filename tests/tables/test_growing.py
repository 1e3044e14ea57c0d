"""Adding runs to a dataset, and configurations to a space."""

import pytest

from perfkb import PerfkbError

HEAD = "algorithm,instance,status,time\n"
COMPETITION = "hash,filename,a,b\nh1,one.cnf.xz,1,2\nh2,two.cnf.xz,3,4\nh3,two.cnf.xz,5,6\n"
SPACE = """constraints = ["encrypt -> codec != 'none'"]
[options]
encrypt = { type = "binary" }
codec = { values = ["none", "lz4", "zstd"] }
level = { min = 1, max = 9, step = 1, when = "codec = 'zstd'" }
"""


def test_a_file_of_one_build_is_named_by_the_user_or_after_the_file(kb, write, stored):
    path = write("benchmark,time\ni,1\n", "v1.2.csv")
    kb.import_(path, name="d")
    kb.import_(path, name="d", algorithm="mine")
    assert stored("algorithm") == [("mine",), ("v1.2",)]
    with pytest.raises(PerfkbError, match="several algorithms"):
        kb.import_(write(HEAD + "a,i,ok,1\nb,i,ok,1\n"), name="d", algorithm="mine")


def test_matching_overlooks_folders_and_compression_but_never_guesses(load, stored):
    load(COMPETITION, cutoff=9)
    for name, message in (
        ("two.cnf", "several instances: h2, h3"),
        ("onw.cnf.xz", "Did you mean 'one.cnf.xz'"),
    ):
        with pytest.raises(PerfkbError, match=message):
            load(f"{HEAD}mine,{name},ok,1\n", match="filename")
    load(HEAD + "mine,/data/one.cnf,ok,7\nmine,h3,ok,8\n", match="filename")
    assert stored()[6:] == [("mine", "h1", "solved", 7), ("mine", "h3", "solved", 8)]


def test_the_results_of_one_solver_do_not_describe_the_instances(load):
    kb = load("tool,file,family,result,time\na,i,x,sat,1\na,j,y,unsat,2\n")
    assert kb.sql("from instances").columns == ["dataset", "instance", "family"]


def test_as_many_rows_as_pairs_may_still_hold_repetitions(load, stored):
    load(HEAD + "a,i,ok,1\na,i,ok,2\na,j,ok,3\nb,j,ok,4\n")
    assert stored("time, repetition") == [(1, 1), (2, 2), (3, 1), (4, 1)]


def test_replacing_leaves_no_old_repetition_behind(load, stored):
    load(HEAD + "a,i,ok,1\na,i,ok,2\na,j,ok,3\n")
    load(HEAD + "a,i,ok,5\n", replace=True)
    assert stored("instance, time") == [("i", 5), ("j", 3)]


def test_the_same_file_twice_is_no_further_repetition(load, stored):
    for time in (1, 2, 2):
        load(f"{HEAD}a,i,ok,{time}\n", as_repetitions=True)
    assert stored("repetition, time") == [(1, 1), (2, 2)]


def test_one_bad_file_among_several_stores_none(kb, load, write, stored):
    load(HEAD + "a,i,ok,1\n")
    with pytest.raises(
        PerfkbError, match="this measures accuracy, but the dataset 'd' measures time"
    ):
        kb.import_(
            write(HEAD + "b,i,ok,1\n"), write("algorithm,instance,accuracy\nc,i,0.5\n"), name="d"
        )
    assert stored("algorithm") == [("a",)]


def test_a_space_names_the_rule_that_a_configuration_breaks(kb, load, write, stored):
    kb.space.add(write(SPACE, "s.toml"), name="s")
    head = "encrypt,codec,level,speed\n"
    with pytest.raises(
        PerfkbError, match=r"(?s)'encrypt,codec=none' breaks.*encrypt -> codec != 'none'.*1 of 2"
    ):
        load(head + "0,none,,1\n1,none,,2\n", space="s")
    load(head + "yes,zstd,3,1\nno,lz4,,2\n", space="s")
    with pytest.raises(PerfkbError, match=r"(?s)breaks.*level"):  # the dataset remembers its space
        load(head + "0,zstd,12,1\n")
    assert stored("algorithm, speed") == [("codec=lz4", 2), ("encrypt,codec=zstd,level=3", 1)]


def test_a_published_space_that_lacks_a_guard(kb, data):
    kb.space.add(data / "spaces/fastdownward.xml", name="s")
    with pytest.raises(PerfkbError, match=r"(?s)breaks this rule.*beforeShrinking.*311 of 347"):
        kb.import_(data / "releases/fastdownward.csv", name="d", space="s")
