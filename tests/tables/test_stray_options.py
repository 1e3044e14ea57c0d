"""Tables of configurations whose options and measures are not where they usually are."""

import itertools

import pytest

from perfkb.errors import PerfkbError


def table(header, *values):
    rows = [",".join(map(str, [*row, 1.5 + at])) for at, row in enumerate(itertools.product(*values))]
    return "\n".join([header, *rows])


def test_an_option_named_like_a_time_is_not_lost(read):
    text = table("a,duration,b,PERF", (0, 1), (10, 20, 30), (0, 1))
    with pytest.raises(PerfkbError, match="'duration', which looks like an option"):
        read(text)
    assert [*read(text, columns={"duration": "option"}).attributes] == ["a", "duration", "b"]


def test_a_switch_after_the_measure_is_not_lost(read):
    with pytest.raises(PerfkbError, match="'b', which looks like an option"):
        read("a,time,b\n0,1.5,0\n0,2.5,1\n1,3.5,0\n1,4.5,1")


def test_repetitions_with_several_measures_are_read(read):
    text = "a,time,faults,PERF\n0,1.5,7,3.1\n0,1.6,8,3.2\n1,3.5,20,4.1\n1,3.4,21,4.2"
    assert len(read(text).runs) == 4


@pytest.mark.parametrize(("prefix", "best"), [("$<", "(none)"), ("$>", "a,b")])
def test_the_dollar_may_come_first(kb, load, prefix, best):
    load(table(f"a,b,{prefix}score", (0, 1), (0, 1)))
    assert kb.query("rank").rows[0]["algorithm"] == best


@pytest.mark.parametrize("label", ["{}", "run-{}.log"])
def test_a_column_that_names_the_rows_is_no_option(read, label):
    header, *rows = table("a,b,c,Performance (ops)", ("Y", "N"), ("enabled", "disabled"), (1, 2, 4)).splitlines()
    found = read("\n".join([f"sample,{header}", *(f"{label.format(at)},{row}" for at, row in enumerate(rows))]))
    assert [*found.attributes] == ["a", "b", "c"]
    assert ("a,b,c=1", "all", "solved", 1.5) in found.runs
