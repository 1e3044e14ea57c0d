"""`by` works out all groups at once. Each must get what it would get alone."""

import itertools
import random

import pytest

from perfkb import PerfkbError
from perfkb.questions import stacks

USERS = """-- name = "{name}"
-- parameters = {{ a = "algorithm" }}
-- grouped = {grouped}
select {key} steady_sum(a.q - best.q) as behind from a join best using ({key} instance) {groups}
"""
QUESTIONS = ["rank", "vbs", "potential", "contribution", "check", "diff(vbs, sbs)", "borda"]
QUESTIONS += ["compare(vbs, sbs)", "versus(sbs)", "versus(sbs, test = ranks)", "alike(sbs)"]
QUESTIONS += ["portfolio(2, all = true)", "schedule using solved", "stability", "ranks"]


@pytest.fixture
def runs(load):
    rng = random.Random(0)
    lines = ["algorithm,instance,family,team,status,time"]
    for algorithm, instance in itertools.product(range(4), range(40)):
        if instance < 20 or rng.random() < 0.85:
            outcome = rng.choice(["timeout,100", f"solved,{rng.randrange(1, 99)}.5"])
            lines.append(f"a{algorithm},i{instance},f{instance % 20},t{algorithm % 2},{outcome}")
    return load("\n".join(lines), cutoff=100)


def group_of(answer, **values):
    rows = [row for row in answer.rows if values.items() <= row.items()]
    return [{name: cell for name, cell in row.items() if name not in values} for row in rows]


def same(grouped, alone):
    """A column that only some groups show is left out where the group is alone."""
    return [{name: row[name] for name in alone.columns} for row in grouped] == alone.rows


@pytest.mark.parametrize("policy", ["worst", "drop"])
def test_a_group_gets_what_it_gets_alone(runs, policy):
    def script(clauses):
        return runs.script(";".join(f"{each} {clauses} missing {policy}" for each in QUESTIONS))

    by_both = script("by team, family where family in ('f3', 'f7', 'f9')")
    for grouped, alone in zip(
        by_both, script("where family = 'f7' among team = 't1'"), strict=True
    ):
        assert same(group_of(grouped, family="f7", team="t1"), alone)


@pytest.mark.parametrize("question", ["rank using solved", "regressions(sbs, vbs)", "table"])
def test_top_gives_the_same_whether_or_not_the_question_knows_of_it(runs, question):
    clauses = "by family missing worst top"
    told, cut = runs.script(f"let n = 2; {question} {clauses} 2; {question} {clauses} n")
    assert (told.columns, told.rows) == (cut.columns, cut.rows)


def test_a_wrong_answer_below_the_top_keeps_its_column(load):
    runs = "a,i,x,sat,1\nb,i,x,sat,2\nliar,i,x,unsat,1\n"
    kb = load("algorithm,instance,family,result,time\n" + runs, cutoff=10)
    assert kb.query("rank by family top 1")["wrong"] == [0]
    assert "wrong" in kb.query("rank by family top 1").columns


@pytest.mark.parametrize("name", ["rank", "regressions"])
def test_a_copy_of_a_built_in_question_can_be_stored(kb, write, name):
    copy = kb.question.show(name).replace(f'"{name}"', '"mine"')
    assert kb.question.add(write(copy, "mine.sql"))["question"][0].startswith("mine")


def test_many_different_arguments(runs):
    question = "diff((rank top 2), (rank order by rank desc top 1)) missing worst"
    grouped = runs.query(f"{question} by family")
    for family in ("f0", "f19"):
        alone = runs.query(f"{question} where family = '{family}'")
        assert group_of(grouped, family=family) == alone.rows


def test_a_users_query_with_and_without_the_groups_key(runs, write):
    texts = {
        "plain": USERS.format(name="plain", grouped="false", key="", groups=""),
        "keyed": USERS.format(name="keyed", grouped="true", key="group_id,", groups="group by 1"),
    }
    for name, text in texts.items():
        runs.question.add(write(text, f"{name}.sql"))
    plain, keyed, built_in = runs.script(
        ";".join(
            f"{each} by family where family like 'f1%' missing worst"
            for each in ("plain(a1)", "keyed(a1)", "diff(a1, vbs)")
        )
    )
    assert plain.rows == keyed.rows
    assert [row["behind"] for row in plain.rows] == [row["diff"] for row in built_in.rows]


def test_arrays_that_come_in_blocks_give_the_same(runs, monkeypatch):
    script = "contribution missing worst; contribution by family missing worst"
    at_once = runs.script(script)
    monkeypatch.setattr(stacks, "MAX_CELLS", 20)
    for whole, in_blocks in zip(at_once, runs.script(script), strict=True):
        assert in_blocks.rows == [pytest.approx(row) for row in whole.rows]


def test_a_refusal_names_its_own_group_in_a_stack(load):
    rows = "a,i,ok,1\nb,i,ok,2\na,j,ok,1\nb,j,crash,\n"
    kb = load("algorithm,instance,status,cost\n" + rows, using="minimize(cost)")
    with pytest.raises(PerfkbError, match="for name = 'j'"):
        kb.query("compare(a, b) by name")
