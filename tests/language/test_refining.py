"""`having` and `order by`."""

import pytest

from perfkb import PerfkbError

TIMES = {"a": (1, 9, 20), "b": (2, 2, 2), "c": (20, 20, 1), "a10": (3, 3, 3), "a9": (4, 4, 4)}


@pytest.fixture
def kb(kb, write):
    lines = [
        f"{name},i{at},{'x' if at < 2 else 'y'},{time}\n"
        for name, times in TIMES.items()
        for at, time in enumerate(times)
    ]
    kb.import_(write("algorithm,instance,family,time\n" + "".join(lines)), name="d", cutoff=10)
    return kb


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("rank having solved < 3", "a c"),
        ("rank order by algorithm", "a a9 a10 b c"),
        ("rank order by solved, score desc", "c a a9 a10 b"),
        ("rank order by solved desc top 2", "b a10"),
        ("rank having wrong = 0 and total / 3 > 2.5 * vbs.score order by -score", "c a a9"),
        ("rank by family having family = 'y' top 1", "c"),
        ("rank by family order by score desc top 1", "c a"),
        ("rank by family top 1 order by score", "c b"),
        ("table(solved, vbs) order by solved top 1", "c virtual best"),
        ("rank among (rank having solved < 3) order by rank desc", "c a"),
    ],
)
def test_rows(kb, question, expected):
    assert " ".join(row["algorithm"] for row in kb.query(question).rows) == expected


def test_top_names_those_that_tie_in_the_new_order(kb):
    assert kb.query("rank order by solved desc top 1").rows[0]["tied"] == ["a10", "a9"]


def test_the_best_stay_marked_when_rows_move(kb):
    table = kb.query("table(solved) by family order by family desc")
    best = [[name for name in table.columns if name in line.best] for line in table.lines]
    assert [row["family"] for row in table.rows] == ["y", "x", "total"]
    assert best == [["b", "a10", "a9", "c"], ["b", "a10", "a9", "a"], ["b", "a10", "a9"]]


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ("rank having solvd > 1", "Did you mean 'solved'"),
        ("rank having score", "needs a condition"),
        ("rank order by 'score'", "not a column"),
        ("vbs order by algorithms", "several values"),
    ],
)
def test_refusals(kb, question, message):
    with pytest.raises(PerfkbError, match=message):
        kb.query(question)


def test_a_configurations_options_are_data_of_its_row(load):
    kb = load("fsync,rank,time\n1,4,3\n0,4,1\n0,8,2\n1,8,5\n", name="c", reader="configurations")
    answer = kb.query("rank from c having fsync = 1")
    assert answer.to_pandas()[["rank", "fsync", "rank_"]].values.tolist() == [[3, 1, 4], [4, 1, 8]]


def test_having_finds_a_commit_by_a_short_hash(kb, write):
    old, new = "0020265" + "a" * 33, "1234567" + "b" * 33
    kb.import_(write(f"algorithm,instance,time\n{old},i,1\n{new},i,2\n"), name="commits")
    assert kb.query("rank from commits having algorithm = '1234567'")["algorithm"] == [new]
    assert kb.query("rank from commits having algorithm = 0020265")["algorithm"] == [old]


def test_a_question_as_a_column_narrows_the_table(kb):
    table = kb.query("table(v = (vbs.solved where name != 'i0')) where family = 'x' top 1")
    assert table["v"] == [1]


def test_a_group_stays_where_a_column_has_no_runs(kb):
    table = kb.query("table(solved, v = (vbs.solved where family = 'x')) among [b] by family")
    assert [list(row.values()) for row in table] == [
        ["x", 2, 2, 2],
        ["y", 1, 1, None],
        ["total", 3, 3, 2],
    ]
