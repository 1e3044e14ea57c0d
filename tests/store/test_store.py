import duckdb
import pytest

from perfkb import PerfkbError
from perfkb.store.selects import check_select
from perfkb.store.workspace import Workspace

RUNS = "algorithm,instance,status,time\n"
FIRST = RUNS + "a,i,solved,1\nb,i,solved,2\n"


def runs(kb):
    return [
        tuple(row.values())
        for row in kb.sql("select algorithm, repetition, time from runs order by all").rows
    ]


def test_reading_and_refused_writes_create_nothing(kb, load, tmp_path):
    assert kb.list().rows == []
    with pytest.raises(PerfkbError, match="unknown column"):
        load(FIRST, using="minimize(nothing)")
    load(FIRST, dry_run=True)
    assert {path.suffix for path in tmp_path.iterdir()} == {".csv"}


@pytest.mark.parametrize("content", ["text", "empty", "database", "newer"])
def test_another_file_is_refused_and_left_alone(kb, load, content):
    if content in ("text", "empty"):
        kb.path.write_text("a,b\n" * 5000 if content == "text" else "")
    else:
        with duckdb.connect(kb.path) as db:
            db.execute(
                f"create table {'perfkb' if content == 'newer' else 'other'} as select 3 as format"
            )
    before = kb.path.read_bytes()
    with pytest.raises(
        PerfkbError, match="has format 3" if content == "newer" else "not a perfkb knowledge base"
    ):
        load(FIRST)
    assert kb.path.read_bytes() == before


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"replace": True}, [("a", 1, 1), ("b", 1, 3), ("c", 1, 4)]),
        (
            {"as_repetitions": True},
            [("a", 1, 1), ("a", 2, 1), ("b", 1, 2), ("b", 2, 3), ("c", 1, 4)],
        ),
    ],
)
def test_differing_runs_need_a_decision(load, options, expected):
    load(FIRST)
    second = RUNS + "a,i,solved,1\nb,i,solved,3\nc,i,solved,4\n"
    with pytest.raises(PerfkbError, match=r"'b' on 'i' has time 2 there, and 3 here"):
        load(second)
    assert runs(load(FIRST)) == [("a", 1, 1), ("b", 1, 2)]
    assert runs(load(second, **options)) == expected


@pytest.mark.parametrize(
    ("text", "cutoff", "message"),
    [(RUNS + "c,j,solved,1\n", 9, "--match"), (RUNS + "c,i,solved,1\n", 8, "cutoff 9")],
)
def test_a_file_that_does_not_belong_is_refused(load, text, cutoff, message):
    kb = load(FIRST, cutoff=9)
    with pytest.raises(PerfkbError, match=message):
        load(text, cutoff=cutoff)
    assert len(runs(kb)) == 2


def test_instances_are_matched_by_an_attribute(load, write):
    load(FIRST, attributes=write("instance,filename\ni,one.cnf\n"))
    assert load(RUNS + "c,one.cnf,solved,0.5\n", match="filename").query("sbs").rows[0][
        "algorithms"
    ] == ["c"]


def test_a_configuration_is_the_same_in_any_column_order(load):
    load("x,level,revision,time\n1,3,1.0,5\n0,3,1.0,6\n")
    kb = load("level,x,revision,time\n3.0,1,1.10,7\n3,0,1.10,8\n")
    assert [row["score"] for row in kb.query("rank").rows] == [6, 7]


def test_a_known_answer_changes_no_run_and_can_be_corrected_or_taken_back(kb, load, write):
    def stored():
        statuses = [row["status"] for row in kb.sql("select status from runs").rows]
        return statuses, kb.sql("select answer from instances").rows[0]["answer"]

    text = "algorithm,instance,result,time\na,i,SAT,1\nb,i,UNSAT,2\n"
    load(text, cutoff=3, attributes=write("instance,answer\ni,UNSATISFIABLE\n"))
    assert stored() == (["solved", "solved"], "unsat")
    with pytest.raises(PerfkbError, match="--replace"):
        kb.import_(name="d", attributes=write("instance,answer\ni,sat\n"))
    for given, replace, known in (
        ("sat", True, "sat"),
        ("unknown", False, "sat"),
        ("unknown", True, "unknown"),
    ):
        kb.import_(name="d", attributes=write(f"instance,answer\ni,{given}\n"), replace=replace)
        assert stored() == (["solved", "solved"], known)


def test_drop_leaves_the_other_datasets(load):
    load(FIRST, name="one")
    kb = load(RUNS + "z,i,solved,7\n", name="two")
    kb.drop("one")
    assert runs(kb) == [("z", 1, 7)]


@pytest.mark.parametrize(
    "sql", ["drop view runs", "select 1; select 2", "from read_text('{}')", "set threads = 1"]
)
def test_sql_is_one_select_without_files(load, write, sql):
    with pytest.raises(PerfkbError, match=r"one SELECT|no access to files"):
        load(FIRST).sql(sql.format(write("secret")))


def test_names_are_text_in_sql(load):
    kb = load('"a""; drop",A,a,time\n1,1,0,1\n0,2,1,2\n', name="d'); --")
    assert kb.query('rank among "a""; drop" and A = 1 and not a').rows[0]["score"] == 1
    assert kb.sql("from algorithms").columns == ["dataset", "algorithm", 'a"; drop', "A", "a_"]


def test_a_run_that_ends_after_the_cutoff_is_not_counted_as_solved(kb, write):
    runs = "algorithm,instance,status,time\na,i,solved,10\na,j,solved,11\na,k,timeout,12\n"
    summary = kb.import_(write(runs), name="d", cutoff=10)
    assert summary.context["statuses"] == {"solved": 1, "over the cutoff": 1, "timeout": 1}
    assert kb.query("rank").rows[0]["solved"] == 1


def test_a_condition_on_the_dataset_is_found_in_sql():
    with Workspace() as workspace:
        select = check_select(workspace, "from runs where time > 1 and dataset in ('a', 'b')")
    assert select.datasets == {"runs": {"a", "b"}}


@pytest.mark.parametrize(
    ("rest", "count"),
    [
        ("runs where dataset = 'a' and cost is null", 1),
        ("runs where dataset in ('a', 'b')", 3),
        ("runs where dataset = 'a' or cost > 0", 3),
        ("runs where not dataset = 'a'", 2),
        ("runs join instances using (dataset, instance) where dataset = 'b'", 2),
        ("runs where dataset = 'a' and (select count(*) from runs) = 3", 1),
        ("runs t(other, dataset) where dataset = 'x'", 3),
        ("runs where dataset = 'none'", 0),
    ],
)
def test_sql_plans_only_the_datasets_that_it_can_see(kb, write, rest, count):
    kb.import_(write("algorithm,instance,time\nx,i,1\n"), name="a")
    kb.import_(write("algorithm,instance,cost\nx,i,5\nx,j,6\n"), name="b")
    assert kb.sql(f"select count(*) as n from {rest}").rows == [{"n": count}]
