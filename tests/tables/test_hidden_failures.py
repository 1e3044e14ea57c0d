"""A fast failure must not pass for a fast run, nor two things of one name for repetitions."""

import re

import pytest

from perfkb import PerfkbError


@pytest.mark.parametrize(
    ("header", "good", "bad", "status", "words"),
    [
        ("valid", "1", "0", "wrong", {}),
        ("coverage", "1", "0", "unknown", {}),
        ("result,verified", "sat,yes", "unsat,no", "unverified", {}),
        ("status,result,expected", "ok,red,red", "ok,blue,red", "wrong", {}),
        ("result", "s SATISFIABLE", "s UNKNOWN", "unknown", {}),
        ("rc", "0", "139", "crash", {"139": "crash"}),
        ("exit code", "10", "0", "unknown", {"10": "sat"}),
        ("result", "10", "0", "unknown", {"10": "sat", "0": "unknown"}),
        ("status,result", "ok,20", "ok,0", "unknown", {"20": "unsat", "0": "unknown"}),
        ("status,result", "finished,SAT", "finished,", "crash", {"": "crash"}),
        ("output", "SAT", "UNKNOWN", "unknown", {}),
        ("solver_status", "optimal", "trouble", "crash", {"trouble": "crash"}),
        ("IsSolved", "true", "false", "unknown", {}),
        ("solved", "yes", "", "timeout", {"": "timeout"}),
        ("status", "OPTIMUM FOUND", "SATISFIABLE", "unknown", {"SATISFIABLE": "unknown"}),
    ],
)
def test_a_failure_is_seen_or_asked_about(read, header, good, bad, status, words):
    text = f"solver,instance,time,{header}\na,i,9,{good}\nb,i,1,{bad}\n"
    if words:
        with pytest.raises(PerfkbError, match="--status"):
            read(text)
    assert [run[2] for run in read(text, statuses=words).runs] == ["solved", status]


def test_a_penalty_beside_the_time_is_asked_about(read):
    text = "solver,instance,time,PAR-2\na,i,9,9\nb,i,1,200\n"
    with pytest.raises(PerfkbError, match="line 3, column 'PAR-2': this looks like a penalty"):
        read(text, cutoff=100)
    assert [run[2] for run in read(text, cutoff=100, columns={"PAR-2": "time"}).runs] == [
        "solved",
        "timeout",
    ]


def test_versions_of_a_solver_are_no_repetitions(read):
    rows = "".join(f"s{n},{n}.{minor},i,1\n" for n in range(5) for minor in (1, 10))
    assert [run[0] for run in read("solver,version,instance,time\n" + rows).runs[:2]] == [
        "s0/0.1",
        "s0/0.10",
    ]


def test_instances_of_one_name_in_two_families_are_no_repetitions(load):
    rows = "".join(f"a,f{n},p{n % 8},1\n" for n in range(9))
    instances = (
        load("solver,family,instance,time\n" + rows)
        .sql("select instance, family from instances")
        .rows
    )
    assert len(instances) == 9
    assert {"instance": "f8/p0", "family": "f8"} in instances


def test_repetitions_may_run_on_different_hosts(read):
    assert len(read("solver,instance,host,time\na,i,n1,1\na,i,n2,2\n").runs) == 2


def test_sizes_in_a_wide_table_are_no_algorithms(read):
    assert set(read("instance,n,m,num_vars,a\ni,5,9,7,1.5\n").attributes) == {"n", "m", "num_vars"}


def test_empty_repetitions_flatter_nobody(load, kb, write):
    text = "solver,instance,rep,time\na,i,1,1\na,i,2,\na,i,3,\nb,i,1,2\nc,i,1,\n"
    with pytest.raises(PerfkbError, match="'a' on 'i' has a result in some repetitions"):
        load(text, cutoff=10)
    for policy, best in (("worst", "b"), ("drop", "a")):
        kb.import_(write(text), name=policy, cutoff=10, missing=policy)
        assert kb.query(f"sbs from '{policy}' among [a, b]").rows[0]["algorithms"] == [best]


def test_wall_times_do_not_join_cpu_times(load):
    load("solver,instance,cpu_time,wall_time\na,i,8,1\n")
    with pytest.raises(PerfkbError, match="the only time here is 'Wall Time'"):
        load("solver,instance,Wall Time\nb,i,2\n")
    kb = load("solver,instance,Wall Time\nb,i,2\n", columns={"Wall Time": "time"})
    assert kb.query("performance(b, i)").rows[0]["performance"] == 2


def test_expected_answers_judge_later_runs(load, stored):
    kb = load("solver,instance,result,expected,time\na,i,SAT,SAT,8\n")
    assert kb.query("assert regressions(a, a).rows = 0").holds
    load("solver,instance,result,time\nb,i,UNSAT,1\n")
    assert stored("status") == [("solved",), ("solved",)]
    assert [(row["algorithm"], row["wrong"]) for row in kb.query("rank using solved").rows] == [
        ("a", 0),
        ("b", 1),
    ]
    with pytest.raises(AssertionError):
        kb.query("assert check.rows = 0")


def test_a_wide_table_with_a_status_beside_each_algorithm(read):
    found = read("family,instance,a,a_status,b,b_status\nf,i,1,SAT,0.5,ERROR\ng,i,2,SAT,3,SAT\n")
    assert found.runs[1:3] == [("a", "g/i", "solved", 2), ("b", "f/i", "crash", 0.5)]


def test_a_category_of_verdicts_is_the_status(read):
    found = read("tool,task,category,time\na,i,correct,1\na,i,wrong,2\n")
    assert [run[1:3] for run in found.runs] == [("i", "solved"), ("i", "wrong")]


def test_a_lone_coverage_is_the_measure(read):
    assert read("tool,task,coverage\na,i,0\na,j,1\n").runs == [
        ("a", "i", "solved", 0),
        ("a", "j", "solved", 1),
    ]


def test_exit_codes_under_any_name_are_asked_about(read):
    text = "solver,instance,time,zork\na,i,9.5,0\nb,i,0.3,139\na,j,7.5,0\nb,j,8.5,0\n"
    with pytest.raises(PerfkbError, match="'zork' looks like exit codes"):
        read(text)
    found = read(text, columns={"zork": "exit code"}, statuses={"139": "crash"})
    assert [run[2] for run in found.runs] == ["solved", "solved", "crash", "solved"]


def test_zeros_among_long_times_are_asked_about(read):
    text = "instance,a,b\ni,0,4.5\nj,7.25,12.5\n"
    with pytest.raises(PerfkbError, match=r"line 2, column 'a'.*'0'"):
        read(text)
    assert read(text, statuses={"0": "crash"}).runs[0] == ("a", "i", "crash", None)
    assert read(text, statuses={"0": "solved"}).runs[0] == ("a", "i", "solved", 0)


def test_a_time_at_the_cutoff_is_a_timeout_beside_other_failures(read):
    found = read("instance,a,b\ni,60,4.5\nj,7.25,MO\n", cutoff=60)
    assert [run[2] for run in found.runs] == ["timeout", "solved", "solved", "memout"]


@pytest.mark.parametrize("header", ["quicksort_ms", "quicksort (ms)", "sortMs", "sort_time_ms_avg"])
def test_the_only_column_of_times_keeps_its_unit(read, header):
    found = read(f"instance,{header}\nsmall,900\nlarge,1100\n", cutoff=None)
    assert [run[-1] for run in found.runs] == [1.1, 0.9]


@pytest.mark.parametrize("time", ["inf", ">100"])
def test_an_endless_time_leaves_a_stated_failure_as_it_is(read, time):
    text = (
        f"solver,file,status,time\na,i,crash,{time}\na,j,memout,{time}\na,k,ok,{time}\na,l,ok,1\n"
    )
    assert [run[2] for run in read(text, cutoff=100).runs] == [
        "crash",
        "memout",
        "timeout",
        "solved",
    ]


@pytest.mark.parametrize("mark", ["-1", "-1.0", "-999", "2147483647", "1e+20", "1.79769e+308"])
@pytest.mark.parametrize("columns", ["cost", "time,cost"])
def test_a_mark_for_no_solution_is_asked_about(read, mark, columns):
    time = "2.5," if "time" in columns else ""
    text = f"solver,instance,{columns}\na,i,{time}100\nb,i,{time}{mark}\n"
    with pytest.raises(PerfkbError, match=f"line 3, column 'cost'.*'{re.escape(mark)}'"):
        read(text, cutoff=None)
    failed = read(text, cutoff=None, statuses={mark: "unknown"}).runs[1]
    assert (failed[2], failed[-1]) == ("unknown", None)
    solved = read(text, cutoff=None, statuses={mark: "solved"}).runs[1]
    assert (solved[2], solved[-1]) == ("solved", float(mark))


def test_a_failed_run_has_no_solution_at_a_mark(read):
    text = "solver,instance,status,time,cost\na,i,timeout,9,70\nb,i,timeout,9,-1\n"
    assert [run[2:] for run in read(text, cutoff=9).runs] == [
        ("timeout", 9, 70),
        ("timeout", 9, None),
    ]


def test_minus_one_among_negative_costs_is_a_cost(read):
    found = read("solver,instance,cost\na,i,-7.5\nb,i,-1\n", cutoff=None)
    assert [run[2:] for run in found.runs] == [("solved", -7.5), ("solved", -1)]


@pytest.mark.parametrize(
    "word", ["optimal solution", "integer optimal solution", '"integer optimal, tolerance"']
)
def test_the_ways_in_which_cplex_says_optimal_are_known(read, word):
    text = f"solver,instance,time,status\na,i,9,{word}\nb,i,5000,time limit exceeded\n"
    assert [run[2] for run in read(text).runs] == ["solved", "timeout"]


def test_a_negative_time_marks_a_failure_beside_times_in_another_unit(read):
    text = "instance,ash time (s),elm time (ms)\ni,1.5,2500\nj,2.5,-1.0\nk,3.5,4500\n"
    with pytest.raises(PerfkbError, match=r"--status.*-1\.0"):
        read(text)
    runs = read(text, statuses={"-1.0": "crash"}).runs
    assert [run[2:] for run in runs[3:]] == [("solved", 2.5), ("crash", None), ("solved", 4.5)]


def test_a_solved_run_whose_row_was_cut_off_is_asked_about(read):
    rows = "tool,file,status,time,nodes\na,i,solved,2.5,70\na,j,timeout\nb,i,solved,3.5,80\n"
    assert len(read(f"{rows}b,j,solved,17.5,90\n").runs) == 4
    with pytest.raises(PerfkbError, match=r"(?s)line 5.*fewer than the header's 5 cells"):
        read(f"{rows}b,j,solved,1")
