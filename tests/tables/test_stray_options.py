"""Tables of configurations whose options and measures are not where they usually are."""

import itertools

import pytest

from perfkb import PerfkbError


def table(header, *values):
    rows = [
        ",".join(map(str, [*row, 1.5 + at])) for at, row in enumerate(itertools.product(*values))
    ]
    return "\n".join([header, *rows])


def test_an_option_named_like_a_time_is_not_lost(read):
    text = table("a,duration,b,PERF", (0, 1), (10, 20, 30), (0, 1))
    assert [*read(text).attributes] == ["a", "duration", "b"]


def test_a_switch_after_the_measure_is_not_lost(read):
    assert [*read("a,time,b\n0,1.5,0\n0,2.5,1\n1,3.5,0\n1,4.5,1").attributes] == ["a", "b"]


def test_what_follows_a_full_grid_was_not_set(read):
    rows = [f"{a},{b},{100 * a // b},{a * b + 0.5}" for a in (2, 3, 4) for b in (2, 4, 8)]
    assert [*read("\n".join(["kw,kq,zed,why", *rows]), cutoff=None).attributes] == ["kw", "kq"]


def test_a_size_that_a_run_reports_is_no_option(read):
    settings = itertools.product((0, 1), (8, 16, 32), range(3))
    rows = [f"{a},{b},{1.5 + at},{9000 - 7 * b - a}" for at, (a, b, _) in enumerate(settings)]
    assert [*read("\n".join(["tree,nice,time,size", *rows])).attributes] == ["tree", "nice"]


def test_parameters_may_follow_the_results(read):
    rows = [f"{n},{0.5 + n / 37},{2 ** (n % 3)},{0.0013 * (n + 7) % 0.01}" for n in range(8)]
    found = read("\n".join(["number,value,param_width,param_decay", *rows]), cutoff=None)
    assert [*found.attributes] == ["param_width", "param_decay"]


def test_repetitions_with_several_measures_are_read(read):
    text = "a,time,faults,PERF\n0,1.5,7,3.1\n0,1.6,8,3.2\n1,3.5,20,4.1\n1,3.4,21,4.2"
    assert len(read(text).runs) == 4


@pytest.mark.parametrize(("prefix", "best"), [("$<", "(none)"), ("$>", "a,b")])
def test_the_dollar_may_come_first(kb, load, prefix, best):
    load(table(f"a,b,{prefix}score", (0, 1), (0, 1)))
    assert kb.query("rank").rows[0]["algorithm"] == best


@pytest.mark.parametrize("label", ["{}", "run-{}.log"])
def test_a_column_that_names_the_rows_is_no_option(read, label):
    header, *rows = table(
        "a,b,c,Performance (ops)", ("Y", "N"), ("enabled", "disabled"), (1, 2, 4)
    ).splitlines()
    found = read(
        "\n".join(
            [f"sample,{header}", *(f"{label.format(at)},{row}" for at, row in enumerate(rows))]
        )
    )
    assert [*found.attributes] == ["a", "b", "c"]
    assert ("a,b,c=1", "all", "solved", 1.5) in found.runs


def test_a_column_that_counts_up_never_turns_settings_into_repetitions(load):
    rows = "".join(f"{number},{number % 3},{number}.5\n" for number in range(1, 8))
    assert load("level,mode,time\n" + rows).query("rank").basis.algorithms == 7
    with pytest.raises(PerfkbError, match="zeta"):
        load("zeta,mode,time\n" + rows, name="unclear", reader="configurations")
