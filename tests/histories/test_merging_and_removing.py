"""Knowledge bases merge, parts of a dataset go, and git describes the commits."""

import pytest

import perfkb
from perfkb import PerfkbError

RUNS = """select algorithm, instance, repetition, status, time from runs
    where dataset = '{}' order by all"""


def table(*commits, time=1):
    rows = [f"{commit},{name},{time}\n" for commit in commits for name in ("parse", "sort")]
    return "algorithm,instance,time\n" + "".join(rows)


def runs(kb, dataset="d"):
    return [tuple(row.values()) for row in kb.sql(RUNS.format(dataset)).rows]


@pytest.fixture
def other(tmp_path):
    return perfkb.open(tmp_path / "other.duckdb")


def test_a_merge_equals_importing_the_files_and_a_second_adds_nothing(kb, other, write):
    kb.import_(write(table("a", "b")), name="d")
    other.import_(write(table("b", "c", "c")), name="d")
    other.import_(write(table("x")), name="e", cutoff=10)
    kb.import_(write(table("a", "b", "c", "c")), name="expected")
    for _ in range(2):
        kb.import_(other.path)
        assert runs(kb) == runs(kb, "expected")
    assert runs(kb, "e") == runs(other, "e")
    assert kb.query("rank from e").context["cutoff"] == 10


def test_one_dataset_merges_under_another_name(kb, other, write):
    for name in "de":
        other.import_(write(table(name)), name=name)
    with pytest.raises(PerfkbError, match="--member DATASET"):
        kb.import_(other.path, name="f")
    kb.import_(other.path, name="f", members="e")
    assert [row["dataset"] for row in kb.list().rows] == ["f"]
    assert runs(kb, "f") == runs(other, "e")


def test_a_job_that_ran_again_clashes_unless_it_is_a_repetition(kb, other, write):
    kb.import_(write(table("a")), name="d")
    other.import_(write(table("a", time=2)), name="d")
    with pytest.raises(PerfkbError, match="differs from the dataset"):
        kb.import_(other.path)
    for _ in range(2):
        kb.import_(other.path, as_repetitions=True)
    assert [run[-1] for run in runs(kb)] == [1, 2, 1, 2]


def test_what_is_dropped_leaves_the_dataset_as_if_it_never_came(load):
    load(table("a", "c"), name="expected")
    kb = load(table("a", "0123456789abcdef", "c") + "0123456789abcdef,secret,1\n" * 2)
    kb.drop("d", algorithms="0123456")
    assert runs(kb) == runs(kb, "expected")
    assert kb.query("rank from d").rows == kb.query("rank from expected").rows
    assert b"secret" not in kb.path.read_bytes()
    kb.drop("d", instances=["parse"])
    assert [run[:2] for run in runs(kb)] == [("a", "sort"), ("c", "sort")]
    for names, message in ((["sort"], "would be left"), (["srot"], "unknown instance")):
        with pytest.raises(PerfkbError, match=message):
            kb.drop("d", instances=names)


def test_git_describes_commits_however_they_are_abbreviated(load, tmp_path, git):
    hashes = git.commits(3)
    load(table(hashes[2][:8], hashes[0][:8], "stranger"), git=tmp_path)
    kb = load(table(hashes[2], hashes[1]), git=tmp_path)
    described = kb.sql("select algorithm, generation, subject from algorithms order by 2")
    assert [tuple(row.values()) for row in described.rows] == [
        (hashes[0][:8], 1, "Change 0"),
        (hashes[1], 2, "Change 1"),
        (hashes[2][:8], 3, "Change 2"),
        ("stranger", None, None),
    ]
    with pytest.raises(PerfkbError, match="no algorithm is a commit"):
        load(table("stranger"), name="e", git=tmp_path)


def test_a_shallow_clone_is_refused(load, tmp_path, git):
    hashes = git.commits(2)
    git.run("clone", "--depth", "1", tmp_path.as_uri(), "shallow")
    with pytest.raises(PerfkbError, match="fetch-depth: 0"):
        load(table(hashes[1]), git=tmp_path / "shallow")


def test_an_empty_list_drops_nothing(kb, write):
    kb.import_(write(table("a", "b")), name="d")
    before = runs(kb)
    kb.drop("d", algorithms=[])
    assert runs(kb) == before


def test_a_merge_says_what_each_dataset_gained(kb, other, write):
    kb.import_(write(table("a")), name="d")
    for name in "de":
        other.import_(write(table("a", "b")), name=name)
    assert kb.import_(other.path)["this import"] == ["2 added, 2 already there", "4 added"]
