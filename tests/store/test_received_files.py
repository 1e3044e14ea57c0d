"""What comes from someone else cannot read files, run code or redefine anything."""

import duckdb
import pytest

import perfkb
from perfkb import PerfkbError

RUNS = "algorithm,instance,time\na,i,1\nb,i,2\n"


def tampered(kb, sql, *parameters):
    with duckdb.connect(kb.path) as db:
        db.execute(sql, parameters)
    return kb


@pytest.mark.parametrize(
    "sql",
    [
        "drop table definitions; create view definitions as "
        "select 'model' kind, 'm' as name, content body from read_text('{}')",
        "alter table sources alter name set default 'x' || 1",
        "create table extra (a int, b as (a + 1))",
        "create table extra (a int check (a > 0))",
    ],
)
def test_a_file_with_code_is_refused(load, write, sql):
    kb = tampered(load(RUNS), sql.format(write("canary")))
    for verb in (lambda: kb.sql("from models"), lambda: kb.drop("d")):
        with pytest.raises(PerfkbError, match="will not run"):
            verb()


def test_a_file_with_a_trigger_is_not_changed(load, write, tmp_path):
    kb, newer = load(RUNS), tmp_path / "newer.duckdb"
    with duckdb.connect() as db:
        db.execute(f"attach '{kb.path}' as old; attach '{newer}' as new (storage_version 'latest')")
        db.execute("copy from database old to new; use new")
        db.execute("create trigger t after insert on sources for each statement delete from runs_1")
    received = perfkb.open(newer)
    with pytest.raises(PerfkbError, match="the trigger t, which"):
        received.import_(write(RUNS), name="more")
    assert len(received.query("rank")) == 2


def test_macros_and_stored_definitions_hide_nothing_built_in(load):
    kb = tampered(load(RUNS), "create macro favg(x) as 42; create macro count_star() as 0")
    own = [
        ("question", "rank", '-- name = "rank"\nselect 42'),
        ("criterion", "minimize", 'name = "minimize"\nis = "solved"'),
    ]
    for definition in own:
        tampered(kb, "insert into definitions values (?, ?, ?)", *definition)
    assert [row["score"] for row in kb.query("rank").rows] == [1, 2]


@pytest.mark.parametrize(
    "sql",
    [
        "from read_text('{}')",
        "from '{}'",
        "from query('select 1')",
        "from enable_logging()",
        "copy (select 1) to '{}'",
        "select 1; create temp macro favg(x) as 42",
    ],
)
def test_a_planted_question_only_reads_tables(load, write, sql):
    private = write("canary\n1\n")
    body = '-- name = "q"\n' + sql.format(private)
    kb = tampered(load(RUNS), "insert into definitions values ('question', 'q', ?)", body)
    with pytest.raises(PerfkbError, match=r"no access|one SELECT|Permission") as refusal:
        kb.query("q")
    assert "canary" not in str(refusal.value) and private.read_text() == "canary\n1\n"


def test_a_question_cannot_name_a_python_function(kb, write):
    with pytest.raises(PerfkbError, match="unknown key 'function'"):
        kb.question.add(write('-- name = "q"\n-- function = "os:system"\nselect 1'))


def test_a_criterion_cannot_grow_without_bound(kb, write):
    many = " + ".join(["k"] * 900)
    head = f'name = "c"\nparameters = {{ k = "{many.replace("k", "1")}" }}\n'
    text = f'{head}[[class]]\nname = "a"\nquantify = "{many}"'
    with pytest.raises(PerfkbError, match="more than 2,000 parts"):
        kb.criterion.add(write(text))
    with pytest.raises(PerfkbError, match="stands for itself"):
        kb.criterion.add(write('name = "c"\nis = "c"'))
