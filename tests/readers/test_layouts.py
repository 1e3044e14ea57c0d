import pytest

from perfkb import PerfkbError

RUNS = "algorithm,instance,status,time\n"


def runs(kb):
    rows = kb.sql(
        "select algorithm, instance, status, time from runs "
        "order by algorithm, instance, repetition"
    ).rows
    return [tuple(row.values()) for row in rows]


def test_starexec_statuses(load):
    cases = [
        ("complete", "SAT-VERIFIED", "--", "solved"),
        ("complete", "UNSAT", "UNSAT-VERIFIED", "solved"),
        ("memout", "UNSAT", "UNSAT-VERIFIED", "solved"),
        ("complete", "UNSAT", "--", "unverified"),
        ("complete", "UNSAT", "DRATmemout", "unverified"),
        ("complete", "SAT-INCORRECT", "--", "wrong"),
        ("complete", "UNKNOWN", "--", "unknown"),
        ("timeout (cpu)", "UNKNOWN", "--", "timeout"),
    ]
    header = "benchmark,solver,configuration,solver time,status,result,verifier result\r"
    rows = [f"i{at}, s, fast, 3, {', '.join(case[:3])}\r" for at, case in enumerate(cases)]
    kb = load(f"{header}{''.join(rows)}i0,VBS,default,3,complete,SAT,--\r", cutoff=9)
    assert runs(kb) == [("s/fast", f"i{at}", case[3], 3) for at, case in enumerate(cases)]


def test_wide_with_words_and_gaps(load):
    kb = load("cnf,solution,a,b\ni,SATISFIABLE,1.5,TIMEOUT\nj,UNKNOWN,,memout\n", cutoff=9)
    assert runs(kb) == [
        ("a", "i", "solved", 1.5),
        ("b", "i", "timeout", None),
        ("b", "j", "memout", None),
    ]
    assert kb.query("rank where answer = 'sat'").rows[0]["score"] == 1.5


def test_a_baked_penalty_comes_out_before_par10(load):
    text = "hash,a,b\ni,70,200\nj,200,30\n"
    with pytest.raises(PerfkbError, match="suggests a cutoff of 100 s"):
        load(text)
    assert load(text, cutoff=100).query("rank using par10").rows[0]["score"] == 515


def test_wide_numbers_have_no_direction(load):
    with pytest.raises(PerfkbError, match=r"maximize\(accuracy\)"):
        load("instance,a,b\ni,0.7,0.9\n", measures=["accuracy"]).query("rank")


def test_the_2014_pair_with_attempts_gives_its_cutoff(kb, write):
    head = "Experiment: x\nInstance,MD5,a,b\n"
    answers = write(
        head
        + "i attempt #1,0,SAT,time limit exceeded\ni attempt #2,0,SAT,solver SIGSEGV\nj,1,UNSAT,\n"
    )
    times = write(head + "i attempt #1,0,60,100\ni attempt #2,0,70,err\nj,1,5,\n")
    with pytest.raises(PerfkbError, match="its answers too"):
        kb.import_(times, name="d")
    kb.import_(times, answers, name="d", cutoff=100)
    assert [run[2:] for run in runs(kb)] == [
        ("solved", 60),
        ("solved", 70),
        ("solved", 5),
        ("timeout", 100),
        ("crash", None),
    ]


def test_a_cutoff_is_inferred_only_where_there_is_one_reading(load):
    timeouts = RUNS + "a,i,timeout,100\nb,i,timeout,100\n"
    assert load(timeouts + "c,i,solved,60\n").describe().context["cutoff"] == 100
    with pytest.raises(PerfkbError, match=r"(?s)about 100 s.*--cutoff"):
        load(timeouts + "c,i,solved,40\n", name="e")


def test_a_column_that_depends_on_the_instance_is_its_attribute(load):
    kb = load("tool,problem,family,time\na,i,x,1\na,j,y,2\nb,i,x,4\nb,j,y,1\n")
    assert [row["algorithm"] for row in kb.query("rank by family top 1").rows] == ["a", "b"]


def test_configurations_keep_versions_as_text_and_measures_out_of_the_options(load):
    kb = load("root;fast;codec;>$speed;cpu;revision\n1;true;lz4;5;1;1.10\n1;false;none;7;2;1.1\n")
    assert kb.sql("select * exclude (dataset) from algorithms order by 1").rows == [
        {"algorithm": "codec=none", "root": 1, "fast": 0, "codec": "none"},
        {"algorithm": "fast,codec=lz4", "root": 1, "fast": 1, "codec": "lz4"},
    ]
    assert kb.query("performance('fast,codec=lz4', 1.10)").context["criterion"] == "maximize(speed)"


@pytest.mark.parametrize("instances", [["Load"], ["A", "B"]])
def test_a_one_hot_group_names_the_instance(load, instances):
    kb = load(
        "Load,A,B,x,version,time\n1,1,0,0,1,5\n1,0,1,0,1,7\n1,1,0,1,1,6\n1,0,1,1,1,2\n",
        instances=instances,
    )
    assert [(row["workload"], row["score"]) for row in kb.query("rank by workload top 1").rows] == [
        ("A", 5),
        ("B", 2),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RUNS + "a,i,solved,1\n\na,j,solved,fast\n", "line 4, column 'time'.*'fast'"),
        (RUNS + "a,i,great,1\n", "line 2, column 'status'.*'great'"),
        (RUNS + "a,i,,1\na,j,solved,1\n", "line 2.*an empty cell"),
        (RUNS + "a,,solved,1\na,j,solved,1\n", "line 2, column 'instance'.*empty"),
        (RUNS + "a,i,solved,-1\n", "line 2, column 'time'.*'-1'"),
        (
            RUNS + "".join(f"a,i{n},solved,-{n}.5\n" for n in range(5)),
            "line 2, column 'time'.*negative",
        ),
        (RUNS + "a,i,solved,1\na,j,solved,1,5\n", "line 3: this row has more"),
        (RUNS + "a,i,solved,1\na,j,solved,1,5,6,7\n", "line 3: this row has more"),
        (RUNS + 'a,"i,solved,1\na,j,solved,1\n', "line 2: a quote"),
        (RUNS, "no rows"),
        ("", "empty"),
        ("instance,a,a\ni,1,2\n", "can be read in several ways"),
        ("instance,a,b\ni,1,2\nj,1O,3\n", "line 3, column 'a'"),
    ],
)
def test_bad_files_are_refused_with_cause_and_place(kb, load, text, message):
    with pytest.raises(PerfkbError, match=message):
        load(text)
    assert not kb.path.exists()


def test_a_setting_beside_the_algorithm_makes_no_repetitions(load):
    kb = load(
        "solver,threads,instance,time\na,1,i,8\na,2,i,4\na,1,j,9\na,2,j,5\n",
        columns={"threads": "algorithm"},
    )
    assert [row["algorithm"] for row in kb.query("rank").rows] == ["a/2", "a/1"]


def test_a_misplaced_header_and_contradicting_runs(kb, data):
    kb.import_(data / "sat/2018-parallel.csv", name="d", cutoff=5000)
    conflicts = [
        row["detail"] for row in kb.query("check").rows if "in only 1 of 2 runs" in row["detail"]
    ]
    assert (kb.describe().context["runs"], len(conflicts)) == (8403, 3)
