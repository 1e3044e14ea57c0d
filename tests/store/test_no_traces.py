"""What is dropped, replaced or refused cannot be read in the file, and nothing else is lost."""

import os
import stat
import subprocess
import sys

import duckdb
import pytest

import perfkb
from perfkb import PerfkbError
from perfkb.store import database
from perfkb.store.batch import Batch
from perfkb.store.loading import Loader
from perfkb.store.merging import Merging
from perfkb.store.records import Field
from perfkb.store.workspace import Workspace

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files and signals")
HEAD = "algorithm,instance,status,time,note\n"
PUBLIC = HEAD + "a,i,solved,1,x\nb,i,solved,2,y\n"
SECRET = "acme_corp"
SPACE = '[options]\n{} = {{ type = "binary" }}'


def is_readable(kb, text=SECRET):
    files = [
        file for file in kb.path.parent.glob("*") if file.name.startswith((kb.path.name, ".perfkb"))
    ]
    return any(file.is_dir() or text.encode() in file.read_bytes() for file in files)


def runs(kb):
    return [
        tuple(row.values())
        for row in kb.sql("select dataset, algorithm, time from runs order by all").rows
    ]


def test_a_dropped_dataset_with_its_file_name_and_plan(kb, load, write):
    load(PUBLIC)
    kb.import_(write(f"{HEAD}{SECRET},{SECRET},solved,1,{SECRET}\n", f"{SECRET}.csv"), name=SECRET)
    database.write(
        kb.path, lambda store: store.define("plan", SECRET, f"header = '{SECRET}'", replace=True)
    )
    assert is_readable(kb)
    kb.drop(SECRET)
    assert not is_readable(kb) and runs(kb) == [("d", "a", 1), ("d", "b", 2)]


@pytest.mark.parametrize("replacement", ["a,j,solved,3,z\na,j,solved,4,z\n", "a,j,solved,3,z\n"])
def test_a_replaced_or_removed_run(load, replacement):
    load(f"{PUBLIC}a,j,solved,3,z\n")
    assert is_readable(load(f"{HEAD}a,j,solved,4,{SECRET}\n", as_repetitions=True))
    assert not is_readable(load(HEAD + replacement, replace=True))


def test_a_run_that_is_replaced_within_the_first_import(kb, write):
    kb.import_(write(PUBLIC.replace("x", SECRET)), write(PUBLIC), name="d", replace=True)
    assert not is_readable(kb) and len(runs(kb)) == 2


def test_a_replaced_attribute(kb, load, write):
    assert is_readable(load(PUBLIC, attributes=write(f"instance,customer\ni,{SECRET}\n")))
    kb.import_(name="d", attributes=write("instance,customer\ni,someone\n"), replace=True)
    assert not is_readable(kb) and is_readable(kb, "someone")


@pytest.mark.parametrize("kind", ["model", "space", "criterion", "question"])
@pytest.mark.parametrize("is_dropped", [False, True])
def test_a_definition(kb, write, kind, is_dropped):
    add = {
        "model": lambda word: kb.model.add("x", f"2*{word}", replace=True),
        "space": lambda word: kb.space.add(write(SPACE.format(word), "s.toml"), "x", replace=True),
        "criterion": lambda word: kb.criterion.add(
            write(f'name = "x"\nis = "minimize({word})"'), replace=True
        ),
        "question": lambda word: kb.question.add(
            write(f'-- name = "x"\nselect 1 as {word}'), replace=True
        ),
    }[kind]
    add(SECRET)
    assert is_readable(kb)
    getattr(kb, kind).drop("x") if is_dropped else add("other")
    assert not is_readable(kb)


def test_a_large_import_that_is_rolled_back(load):
    def change(store):
        select = f"""select 'a' as algorithm, 'i' as instance, range as repetition,
            'solved' as status,
            '{SECRET}' as answer, 1 as v0 from range(1300000)"""
        loader = Loader(store, "large", Merging())
        loader.add(Batch("made", select, [Field("time", "number", "measure")], numbered=True))
        loader.finish()

    kb = load(PUBLIC)
    before = kb.path.read_bytes()
    database.write(kb.path, change, keep=False)
    assert kb.path.read_bytes() == before


@posix
def test_the_log_of_a_killed_command(load):
    kb = load(PUBLIC)
    dies = f"""import os, sys, duckdb
db = duckdb.connect(sys.argv[1])
db.execute("insert into definitions values ('model', 'm', '{SECRET}'), ('question', 'q', 'kept')")
os._exit(0)"""
    subprocess.run([sys.executable, "-c", dies, kb.path], check=True)
    assert SECRET.encode() in kb.path.with_suffix(".duckdb.wal").read_bytes()
    kb.model.drop("m")
    assert not is_readable(kb) and kb.sql("select definition from questions").rows == [
        {"definition": "kept"}
    ]


@posix
def test_links_permissions_and_the_users_own_tables_stay(load, tmp_path):
    kb, link = load(PUBLIC), tmp_path / "elsewhere" / "link.duckdb"
    load(PUBLIC.replace("x", SECRET), name="e")
    with duckdb.connect(kb.path) as db:
        db.execute('create schema mine; create table mine."a b" as select [1, 2] as numbers')
    kb.path.chmod(0o640)
    link.parent.mkdir()
    link.symlink_to(kb.path)
    perfkb.open(link).drop("e")
    assert (
        link.is_symlink() and stat.S_IMODE(kb.path.stat().st_mode) == 0o640 and not is_readable(kb)
    )
    with duckdb.connect(kb.path) as db:
        assert db.sql('from mine."a b"').fetchall() == [([1, 2],)]


def test_a_drop_that_cannot_be_finished_changes_nothing(load, monkeypatch, tmp_path):
    def disk_is_full(*_):
        raise OSError(28, "No space left on device")

    kb = load(PUBLIC)
    before = sorted(tmp_path.iterdir())
    monkeypatch.setattr(os, "replace", disk_is_full)
    with pytest.raises(PerfkbError, match="unchanged: No space left"):
        kb.drop("d")
    assert len(runs(kb)) == 2 and sorted(tmp_path.iterdir()) == before


@posix
def test_a_writer_that_locks_the_old_file_starts_again(load, tmp_path, monkeypatch):
    """As if another process had renamed its new file between this one's opening and locking."""
    kb, newer, run = load(PUBLIC), perfkb.open(tmp_path / "newer"), Workspace.run
    newer.model.add("theirs", "1")

    def overtaken(workspace, sql, *parameters):
        run(workspace, sql, *parameters)
        if "read_only False" in sql and newer.path.exists():
            newer.path.replace(kb.path)

    monkeypatch.setattr(Workspace, "run", overtaken)
    kb.model.add("mine", "2")
    assert [row["model"] for row in kb.model.list().rows] == ["mine", "theirs"]


def test_writers_that_wait_for_each_others_drops_lose_nothing(load):
    churn = """import sys, pathlib
from perfkb.store.database import reading, write
path, me = pathlib.Path(sys.argv[1]), sys.argv[2]
for n in range(6):
    write(path, lambda store: store.define("question", f"{me}{n}", "kept"))
    write(path, lambda store: store.define("model", me, f"body {n}.", replace=True))
    with reading(path) as store:
        assert store.definition("model", me) == f"body {n}." """
    kb = load(PUBLIC)
    writers = [subprocess.Popen([sys.executable, "-c", churn, kb.path, name]) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert len(kb.sql("from questions").rows) == 18 and not is_readable(kb, "body 4.")
