"""`steps` on planted histories, and `pareto` beside brute force."""

import hashlib
import itertools
import random

import pytest

from perfkb import PerfkbError

COMMITS = [hashlib.sha1(bytes([number])).hexdigest()[:7] for number in range(30)]


def wobble(*seed):
    return 1 + random.Random(str(seed)).gauss(0, 0.01)


def history(order=range(30)):
    """`parse` doubles at 12, `index` crashes from 20 to 24, and `search` comes and goes."""
    lines = ["commit,date,benchmark,status,time"]
    for at, repetition in itertools.product(order, range(2)):
        head = f"{COMMITS[at]},2026-03-{at + 1:02}"
        lines.append(f"{head},parse,ok,{(2 if at >= 12 else 1) * wobble(at, repetition)}")
        status = "crash" if 20 <= at < 25 else "ok"
        lines.append(f"{head},index,{status},{3 * wobble(repetition, at)}")
        if 8 <= at < 22:
            lines.append(f"{head},search,ok,{wobble(at, at, repetition)}")
    return "\n".join(lines)


def changes(answer):
    return [(row["instance"], COMMITS.index(row["after"]), row["direction"]) for row in answer.rows]


EXPECTED = [("index", 25, "better"), ("index", 20, "worse"), ("parse", 12, "worse")]
ROLES = {"commit": "algorithm", "benchmark": "instance", "date": "attribute"}


def test_a_history_in_the_order_of_import(load):
    kb = load(history(), columns=ROLES)
    found = kb.query("steps")
    assert changes(found) == EXPECTED
    doubling = found.rows[-1]
    assert doubling["low"] < 2 < doubling["high"] < 2.05
    assert (doubling["before"], doubling["age"], doubling["certain"]) == (COMMITS[11], 17, True)
    assert found.rows[0]["ratio"] is None
    assert kb.script("assert (steps having direction = 'worse' and age < 5).rows = 0")[0].holds
    picture = kb.plot(found).as_bytes(".svg").decode()
    assert f"{COMMITS[12]}: +" in picture
    assert "search" in kb.plot(kb.query("steps where name = 'search'")).as_bytes(".svg").decode()


def test_a_file_with_the_newest_first_needs_its_order(load):
    kb = load(history(reversed(range(30))), columns=ROLES)
    with pytest.raises(PerfkbError, match="along = date"):
        kb.query("steps")
    assert changes(kb.query("steps(along = date)")) == EXPECTED
    assert {
        row["direction"]
        for row in kb.query("steps(date) where name = 'parse' using maximize(time)").rows
    } == {"better"}


def test_revisions_of_configurations(load):
    lines = ["fsync,revision,workload,time"]
    for fsync, minor, workload in itertools.product((0, 1), range(14), ("read", "write")):
        slow = fsync and workload == "write" and minor >= 10
        lines.append(
            f"{fsync},1.{minor},{workload},{(3 if slow else 1) * wobble(fsync, minor, workload)}"
        )
    kb = load("\n".join(lines))
    for question in ("steps", "steps(along = revision)"):
        (row,) = kb.query(question).rows
        assert [row[name] for name in ("instance", "algorithm", "after")] == [
            "write",
            "fsync",
            "1.10",
        ]


def test_too_short_a_history_is_refused(load):
    with pytest.raises(PerfkbError, match="needs 5 commits"):
        load(history(range(4)), columns=ROLES).query("steps")


@pytest.mark.parametrize("seed", range(3))
def test_the_front_is_that_of_brute_force(load, seed):
    rng = random.Random(seed)
    points = {level: [rng.randint(1, 6) for _ in range(3)] for level in range(1, 41)}
    lines = [f"{level},{level % 3},ok,{a},{b},{c}\n" for level, (a, b, c) in points.items()]
    text = "level,mode,status,time,size,>$score\n" + "".join(lines) + "41,2,crash,0,0,9\n"
    kb = load(text, reader="configurations", measures=["time", "size", ">$score"])

    def beats(one, other):
        return one != other and one[0] <= other[0] and one[1] <= other[1] and one[2] >= other[2]

    front = {
        at for at, own in points.items() if not any(beats(each, own) for each in points.values())
    }
    found = kb.query("pareto(time, minimize(size), score)")
    assert {row["level"]: [row["time"], row["size"], row["score"]] for row in found.rows} == {
        level: points[level] for level in front
    }
    assert [row["time"] for row in found.rows] == sorted(points[level][0] for level in front)
    assert "Left out for failed runs" in found.caption
    assert kb.plot(found).chart.panels[0].series[0].label == found.rows[0]["algorithm"]
    with pytest.raises(PerfkbError, match="lower or a higher size"):
        kb.query("pareto(time, size)")


def doubling(names, dates=None):
    """Oldest first, with a step before the eighth."""
    return [
        f"{name},{date},b,{(2 if at >= 7 else 1) * wobble(at)}"
        for at, (name, date) in enumerate(zip(names, dates or names, strict=True))
    ]


@pytest.mark.parametrize(
    "dates",
    [
        [f"Mon Mar {day} 00:00:00 2025 +0100" for day in range(3, 17)],
        [f"{day} Mar 2025" for day in range(3, 17)],
        [f"2025-03-01T{9 + at + 8 * (at % 2):02}:00:00+0{8 * (at % 2)}:00" for at in range(-8, 6)],
        [1740000000 + 900 * at for at in range(14)],
        [f"2025-03-{1 + at // 3:02}" for at in range(14)],
        [
            *(f"1.{minor}.0" for minor in range(5, 12)),
            "2.0.0-rc1",
            *(f"2.0.{at}" for at in range(6)),
        ],
    ],
)
def test_dates_and_versions_of_any_form_with_the_newest_first(load, dates):
    lines = doubling(COMMITS[:14], dates)[::-1]
    kb = load("\n".join(["commit,date,benchmark,time", *lines]), columns=ROLES)
    with pytest.raises(PerfkbError, match="along = date"):
        kb.query("steps")
    assert changes(kb.query("steps(along = date)")) == [("b", 7, "worse")]


def test_names_that_were_sorted_as_text_are_no_history(load):
    lines = sorted(
        doubling([f"r{number}" for number in range(14)]), key=lambda line: line.split(",")
    )
    kb = load(
        "\n".join(["commit,x,benchmark,time", *lines]),
        columns={"commit": "algorithm", "x": "ignore"},
    )
    with pytest.raises(PerfkbError, match="no order of time"):
        kb.query("steps")
    assert [row["after"] for row in kb.query("steps(along = algorithm)").rows] == ["r7"]


def test_each_build_has_its_own_history(load):
    lines = [
        f"{commit},a,{(2 if at >= 20 and build == 'gcc' else 1) * wobble(at, build)},{build}"
        for at, commit in enumerate(COMMITS)
        for build in ("gcc", "clang")
    ]
    kb = load("\n".join(["commit,benchmark,time,build", *lines]))
    with pytest.raises(PerfkbError, match="by build"):
        kb.query("steps")
    assert [(row["build"], row["age"]) for row in kb.query("steps by build").rows] == [("gcc", 9)]
