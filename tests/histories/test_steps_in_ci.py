"""`steps` on histories with machines, gaps, dates out of order, and a repository."""

import random

import pytest

NAMES = ("parse", "index", "search", "sort", "hash")
ROLES = {"commit": "algorithm"}


def table(jobs, header="commit"):
    """`jobs` has the leading cells of each, and a function from a benchmark to its factor."""
    noise = random.Random(1)
    rows = [
        f"{cells},{name},{factor(name) * (at + 1) * noise.gauss(1, 0.01)}\n"
        for cells, factor in jobs
        for at, name in enumerate(NAMES)
    ]
    return f"{header},benchmark,time\n" + "".join(rows)


def slower(benchmark, is_slower, speed=1):
    return lambda name: speed * (1.5 if is_slower and benchmark in (name, "all") else 1)


@pytest.mark.parametrize(
    ("column", "role"), [("machine", "algorithm"), ("machine", "repetition"), ("host", "text")]
)
def test_machines_side_by_side_have_a_history_each(load, column, role):
    jobs = [
        (f"c{at:02},{machine}", slower("sort", at >= 20 and machine == "arm", speed))
        for at in range(30)
        for machine, speed in (("x86", 1), ("arm", 3))
    ]
    (row,) = load(table(jobs, f"commit,{column}"), columns=ROLES | {column: role}).query("steps")
    assert (row["instance"], row[column], row["after"]) == ("sort", "arm", "c20")
    assert row["ratio"] == pytest.approx(1.5, rel=0.02)


def test_a_new_machine_is_no_step_even_if_a_commit_ran_on_both(load):
    jobs = [(f"c{at:02},old", slower("sort", False)) for at in range(21)]
    jobs += [(f"c{at:02},new", slower("sort", at >= 35, 1.3)) for at in range(20, 50)]
    (row,) = load(table(jobs, "commit,host"), columns=ROLES).query("steps")
    assert (row["instance"], row["after"]) == ("sort", "c35")


def test_a_name_for_each_job_hides_no_step(load):
    jobs = [(f"c{at:02},vm{at}", slower("sort", at >= 20)) for at in range(30)]
    assert load(table(jobs, "commit,host"), columns=ROLES).query("steps")["after"] == ["c20"]


def test_a_job_that_finished_early_leaves_the_culprit_open(load):
    order = [*range(12), 14, 12, 13, *range(15, 28)]
    jobs = [(f"x{at * 7 % 29},2026-03-{at + 1:02}", slower("sort", at >= 15)) for at in order]
    kb = load(table(jobs, "commit,date"), columns=ROLES)
    assert kb.query("steps")["leeway"] == [1]
    assert kb.query("steps(along = date)")["leeway"] == [0]


def test_git_gives_the_order_and_counts_the_commits_that_nobody_measured(load, git, tmp_path):
    hashes = git.commits(24)
    jobs = [(hashes[at][:9], slower("sort", at >= 12)) for at in (*range(10), *range(13, 24))]
    kb = load(table(jobs[::-1]), columns=ROLES, git=tmp_path)
    findings = kb.report("d", tmp_path / "report.html")[0]["findings"]
    assert '("Change 13"), time is' in findings and "in git's order" in findings
    (row,) = kb.query("steps")
    assert (row["bisect"], row["leeway"]) == (f"{hashes[9][:9]}..{hashes[13][:9]}", 3)
    assert (row["subject"], row["direction"]) == ("Change 13", "worse")


def test_a_commit_that_moves_every_benchmark_is_one_line_of_a_table(load):
    jobs = [(f"c{at:02}", slower("all", at >= 20)) for at in range(30)]
    answer = load(table(jobs), columns=ROLES).query("steps having direction = 'worse'")
    assert answer["after"] == ["c20"] * 5
    assert str(answer).count("c20") == 1
    assert "5 benchmarks" in answer.to_markdown()
