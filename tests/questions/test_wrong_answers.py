"""Answers are judged when a question is asked."""

import random
from itertools import product

import pytest

from perfkb import PerfkbError

HEADER = "algorithm,instance,result,time\n"
LIAR = HEADER + "liar,i,SAT,0.1\nliar,j,SAT,0.1\nB,i,UNSAT,3\nB,j,SAT,1\nC,i,UNSAT,4\nC,j,SAT,2\n"
STATUSES = """-- name = "statuses"
-- reads = "runs"
select algorithm, instance, repetition, status::text as status from runs"""


def cells(answer, *columns):
    return [tuple(row[name] for name in columns) for row in answer.rows]


def test_an_outvoted_answer_is_wrong_in_every_question(shared):
    kb = shared(LIAR, cutoff=10)
    ranking = kb.query("rank")
    assert cells(ranking, "algorithm", "solved", "wrong") == [
        ("B", 2, 0),
        ("C", 2, 0),
        ("liar", 1, 1),
    ]
    assert "1 wrong answer" in ranking.caption
    assert cells(kb.query("bestPerformance(i)"), "algorithms") == [(["B"],)]
    assert cells(kb.query("vbs"), "score") == cells(kb.query("portfolio(2)"), "score") == [(1.55,)]
    assert cells(kb.query("schedule(1)"), "algorithm", "solved") == [("B", 2)]
    assert cells(kb.query("compare(liar, B)"), "wins", "losses") == [(1, 1)]
    assert [row["problem"] for row in kb.query("check where name = 'i'").rows] == [
        "conflict",
        "wrong",
    ]
    assert cells(kb.sql("select distinct status from runs"), "status") == [("solved",)]


def test_no_clause_lets_a_liar_escape_the_vote(shared):
    kb = shared(LIAR, cutoff=10)
    for clauses in (
        "among [liar]",
        "among [liar, B]",
        "where name = 'i'",
        "cutoff 1",
        "by algorithm",
    ):
        assert ("liar", 1) in cells(kb.query(f"rank {clauses}"), "algorithm", "wrong")


def test_the_column_is_there_only_where_a_run_in_scope_is_wrong(shared):
    kb = shared(LIAR, cutoff=10)
    for clauses in ("where name = 'j'", "among [B, C]", "among [B, C] by instance"):
        answer = kb.query(f"rank {clauses}")
        assert "wrong" not in answer.columns and "wrong" not in answer.caption
    grouped = kb.query("rank among [liar] by instance")
    assert (
        cells(grouped, "instance", "wrong") == [("i", 1), ("j", 0)]
        and "1 wrong answer" in grouped.caption
    )
    assert kb.query("assert (rank among [B]).wrong = 0").holds


def test_an_even_split_counts_for_nobody_however_often_it_is_repeated(load):
    answer = load(HEADER + "a,i,SAT,1\n" * 5 + "b,i,UNSAT,2\n", cutoff=10).query("rank")
    assert cells(answer, "solved", "score") == [(0, 20), (0, 20)]
    assert "wrong" not in answer.columns and "6 disputed answers" in answer.caption


def test_a_run_that_its_source_calls_wrong_stays_so_and_has_no_vote(load):
    kb = load(HEADER + "a,i,SAT-INCORRECT,1\nb,i,SAT-INCORRECT,1\nc,i,UNSAT,2\n", cutoff=10)
    assert cells(kb.query("rank"), "algorithm", "solved", "wrong") == [
        ("c", 1, 0),
        ("a", 0, 1),
        ("b", 0, 1),
    ]


def test_a_known_answer_beats_a_majority_and_can_be_corrected(load, write):
    kb = load(LIAR, cutoff=10)
    before = kb.query("rank").rows
    kb.import_(name="d", attributes=write("instance,answer\ni,sat\nj,unknown\n"))
    assert cells(kb.query("rank"), "algorithm", "wrong") == [("liar", 0), ("B", 1), ("C", 1)]
    kb.import_(name="d", attributes=write("instance,answer\ni,unsat\n"), replace=True)
    assert kb.query("rank").rows == before


def test_a_wrong_answer_is_no_fast_time(shared):
    with pytest.raises(PerfkbError, match=r"cannot be added up.*'liar' on 'i'"):
        shared(LIAR, cutoff=10).query("rank using minimize(time)")


def test_feature_costs_do_not_make_a_wrong_run_solved(load, write):
    said = {"liar": "SAT,0.1", "b": "UNSAT,3", "c": "UNSAT,4"}
    runs = HEADER + "".join(f"{a},i{n},{said[a]}\n" for a, n in product(said, range(12)))
    features = write("instance,size,price\n" + "".join(f"i{n},{n},0.5\n" for n in range(12)))
    (row,) = (
        load(runs, cutoff=10, attributes=features)
        .query("selector(features = [size], cost = price)")
        .rows
    )
    assert row["score"] >= row["vbs"] == 3


@pytest.mark.parametrize("seed", range(3))
def test_against_counting_by_hand(load, write, seed):
    chance, instances = random.Random(seed), [f"i{n}" for n in range(40)]
    known = {i: chance.choice(["sat", "unsat", "unknown", "unknown", "unknown"]) for i in instances}
    words = ["sat", "unsat", "timeout", "wrongsat"]
    runs = {
        key: chance.choices(words, [3, 2, 5, 1])[0] for key in product("abcd", instances, (1, 2))
    }
    lines = "".join(
        f"{a},{i},{n},{word},{10 if word == 'timeout' else 1}\n" for (a, i, n), word in runs.items()
    )
    answers = write("instance,answer\n" + "".join(f"{i},{answer}\n" for i, answer in known.items()))
    kb = load("algorithm,instance,repetition,result,time\n" + lines, cutoff=10, attributes=answers)
    kb.question.add(write(STATUSES, "statuses.sql"))

    def status(instance, word):
        if word not in ("sat", "unsat"):
            return "timeout" if word == "timeout" else "wrong"
        if known[instance] != "unknown":
            return "solved" if word == known[instance] else "wrong"
        own, others = (
            len({a for (a, i, _), said in runs.items() if (i, said) == (instance, answer)})
            for answer in (word, "unsat" if word == "sat" else "sat")
        )
        return "solved" if own > others else "wrong" if own < others else "unverified"

    found = cells(kb.query("statuses"), "algorithm", "instance", "repetition", "status")
    assert sorted(found) == sorted((*key, status(key[1], word)) for key, word in runs.items())


def test_an_aslib_scenario_has_the_judged_statuses(load, tmp_path):
    load(LIAR, cutoff=10).export("d", tmp_path / "scenario")
    lines = (tmp_path / "scenario" / "algorithm_runs.arff").read_text().splitlines()
    assert [line.rpartition(",")[2] for line in lines if "liar" in line] == ["other", "ok"]


def test_describe_and_a_raw_export_count_the_solved_runs_that_are_not_believed(load, tmp_path):
    runs = "x,i,SAT,1\ny,i,UNSAT,2\nz,i,UNSAT,3\nx,j,SAT,1\ny,j,UNSAT,2\nz,j,TIMEOUT,9\n"
    kb = load("algorithm,instance,result,time\n" + runs, cutoff=9)
    counts = "1 wrong answer and 2 disputed answers"
    assert counts in str(kb.describe("d").rows)
    assert counts in kb.export("d", tmp_path / "out.csv").caption


def judged(kb):
    return {row["algorithm"]: (row["solved"], row.get("wrong", 0)) for row in kb.query("rank").rows}


RIGHT, WRONG, UNSOLVED = (1, 0), (0, 1), (0, 0)


@pytest.mark.parametrize(
    ("answers", "verdicts"),
    [
        (["41", "42", "42.0000001"], [WRONG, RIGHT, RIGHT]),
        (["10001", "10000", "10000"], [WRONG, RIGHT, RIGHT]),
        (["41", "42", "43"], [UNSOLVED] * 3),
        (["0", "6.72e-57", "6.72335E-57"], [WRONG, RIGHT, RIGHT]),
        (["-2", "2", "2.0"], [WRONG, RIGHT, RIGHT]),
        (["0", "0.0", "inf"], [RIGHT, RIGHT, WRONG]),
        (["2" + "0" * 400, "1" + "0" * 400, "1e+400"], [WRONG, RIGHT, RIGHT]),
        (["plan-a", "plan-b", "plan-b"], [RIGHT] * 3),
    ],
)
def test_numbers_vote(load, answers, verdicts):
    lines = "".join(f"{name},i,{answer},1\n" for name, answer in zip("abc", answers, strict=True))
    kb = load("solver,instance,count,time\n" + lines, cutoff=10, columns={"count": "answer"})
    assert judged(kb) == dict(zip("abc", verdicts, strict=True))
    problems = {row["problem"] for row in kb.query("check").rows}
    assert ("conflict" in problems) == (verdicts != [RIGHT] * 3)


def test_a_known_count_beats_a_majority(load):
    lines = "a,i,42.00001,42,1\nb,i,41,42,1\nc,i,41,42,1\n"
    kb = load(
        "solver,instance,count,expected,time\n" + lines, cutoff=9, columns={"count": "answer"}
    )
    assert judged(kb) == {"a": RIGHT, "b": WRONG, "c": WRONG}


@pytest.mark.parametrize(
    ("runs", "known", "verdicts"),
    [
        (["optimal,120", "optimal,100"], "", [WRONG, RIGHT]),
        (["OPTIMUM,1000001", "timeout,1000000"], "", [WRONG, UNSOLVED]),
        (["optimal,100", "crash,90"], "", [RIGHT, UNSOLVED]),
        (["optimal,100.001", "optimal,100"], "", [RIGHT, RIGHT]),
        (["solved,120", "solved,100"], "optimum", [RIGHT, RIGHT]),
        (["optimal,80", "optimal,100"], "optimum", [WRONG, RIGHT]),
        (["optimal,120", "optimal,120"], "best_known", [WRONG, WRONG]),
        (["optimal,80", "optimal,80"], "best_known", [RIGHT, RIGHT]),
    ],
)
def test_a_refuted_optimum_is_wrong(load, write, runs, known, verdicts):
    lines = "".join(f"{name},i,{run},10\n" for name, run in zip("ab", runs, strict=True))
    attributes = write(f"instance,{known or 'size'}\ni,100\n")
    kb = load("solver,instance,status,cost,time\n" + lines, cutoff=10, attributes=attributes)
    assert judged(kb) == dict(zip("ab", verdicts, strict=True))
    assert ("wrong" in {row["problem"] for row in kb.query("check").rows}) == (WRONG in verdicts)


@pytest.mark.parametrize(
    ("values", "solved", "wrong"),
    [((120, 100, 100), 2, 1), ((100, 120, 120), 2, 1), ((120, 100), 0, 0), ((100.001, 100), 2, 0)],
)
def test_optima_vote_where_no_direction_is_known(load, values, solved, wrong):
    lines = "".join(f"s{at},i,optimal,{value},1\n" for at, value in enumerate(values))
    kb = load("solver,instance,status,objective,time\n" + lines, cutoff=10)
    sums, first, conflicts = kb.script(
        "[sum(rank.solved), sum(rank.wrong)]; rank having algorithm = 's0'; "
        "check having problem = 'conflict'"
    )
    assert sums["value"] == [[solved, wrong]] and first["wrong"] == [wrong]
    assert conflicts["detail"] == (
        [] if solved else ["i has different optima according to s0 and s1"]
    )


def test_model_counts_in_logs_vote(kb, write, tmp_path):
    lines = {
        "a": "exact arb int 41",
        "b": "exact arb int 42",
        "c": "exact double prec-sci 4.2e+01",
        "d": "approx arb int 40",
    }
    for name, line in lines.items():
        write(f"s SATISFIABLE\nc s {line}\nc seconds 1\n", f"logs/{name}/i.out")
    logs = tmp_path / "logs/{algorithm}/{instance}.out"
    kb.import_(logs, name="d", cutoff=10, metrics=[r"time=seconds (\d+)"])
    assert judged(kb) == {"a": WRONG, "b": RIGHT, "c": RIGHT, "d": RIGHT}


def test_an_unproven_solution_in_a_log_refutes_an_optimum(kb, write, tmp_path):
    write("o 120\ns OPTIMUM FOUND\nc seconds 1\n", "logs/a/i.out")
    write("o 100\ns SATISFIABLE\nc seconds 2\n", "logs/b/i.out")
    logs = tmp_path / "logs/{algorithm}/{instance}.out"
    kb.import_(logs, name="d", cutoff=10, metrics=[r"time=seconds (\d+)"])
    assert judged(kb) == {"a": WRONG, "b": UNSOLVED}


def test_a_solver_in_two_datasets_has_one_vote(load):
    load(HEADER + "rash,i,SAT,1\ncalm,i,UNSAT,2\n", name="a", cutoff=10)
    answer = load(HEADER + "rash,i,SAT,1\n", name="b", cutoff=10).query("rank from a, b")
    assert "wrong" not in answer.columns and "3 disputed answers" in answer.caption


@pytest.mark.parametrize("words", [("true", "false"), ("Yes", "No"), ("1", "0")])
def test_yes_is_one_value_however_joined_datasets_spell_it(load, words):
    for name, (yes, no) in {"a": ("yes", "no"), "b": words}.items():
        lines = "".join(f"{x},{name}1,{yes},1\n{x},{name}2,{no},2\n" for x in "xy")
        text = "algorithm,instance,hard,time\n" + lines
        kb = load(text, name=name, cutoff=10, columns={"hard": "attribute"})
    groups = kb.query("vbs from a, b by hard missing worst")
    assert cells(groups, "hard", "score") == [("no", 2), ("yes", 1)]
