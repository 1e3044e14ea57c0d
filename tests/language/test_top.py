"""`top` names the rows that only the alphabet puts behind those it shows."""

import pytest

TIMES = {"a": (1, 2), "b": (1, 2), "c": (1, 2), "d": (9, 1)}


@pytest.fixture
def ask(load):
    lines = (f"{a},{i},{time}\n" for a in TIMES for i, time in zip("ij", TIMES[a], strict=True))
    return load("algorithm,instance,time\n" + "".join(lines), cutoff=10).query


@pytest.mark.parametrize(
    ("query", "tied"),
    [
        ("rank top 1", [["b", "c"]]),
        ("rank top 2", [["c"], ["c"]]),
        ("(rank top 2) top 1", [["b", "c"]]),
        ("rank by instance top 1", [["b", "c"], []]),
        ("rank by instance top 2", [["c"], ["c"], [], ["b", "c"]]),
        ("(rank by instance) top 2", [["c"], ["c"]]),
        ("stability top 1", [["b", "c"]]),
        ("contribution where name = 'i' top 1", [["b", "c"]]),
        ("alike(d) top 1", [["b", "c"]]),
        ("sbs top 1", [["b", "c"]]),
    ],
)
def test_a_tie_that_is_cut(ask, query, tied):
    assert [row["tied"] for row in ask(query).rows] == tied


@pytest.mark.parametrize(
    "query",
    [
        "rank",
        "rank top 3",
        "rank top 9",
        "rank among [a, d] by instance top 1",
        "(rank by algorithm) top 1",
    ],
)
def test_no_column_where_none_is_cut(ask, query):
    assert "tied" not in ask(query).columns


def test_a_script_can_always_read_it(ask):
    assert ask("(rank among [a, d] top 1).tied").rows == [{"value": []}]
