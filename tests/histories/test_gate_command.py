"""The gate, from files to verdicts."""

import json
import random

import pytest

from perfkb import PerfkbError

TIMES = {"parse": 2e-6, "index": 0.03, "sort": 4.0}


def history(commits, machine=lambda at: "a", factor=lambda at, name: 1):
    noise = random.Random(2)
    rows = [
        f"{commit},{machine(at)},{name},{time * factor(at, name) * noise.gauss(1, 0.005)}\n"
        for at, commit in enumerate(commits)
        for name, time in TIMES.items()
    ]
    return "algorithm,machine,instance,time\n" + "".join(rows)


def build(machine="a", speed=1, **factors):
    rows = [
        f"{machine},{name},{speed * time * factors.get(name, 1)}\n" for name, time in TIMES.items()
    ]
    return "machine,benchmark,time\n" + "".join(rows)


def verdicts(answer):
    return dict(zip(answer["instance"], answer["verdict"], strict=True))


def hyperfine(write, **commands):
    """Each command has its wall times, and its CPU time."""
    results = [
        {"command": name, "times": times, "user": cpu, "system": 0}
        for name, (times, cpu) in commands.items()
    ]
    return write(json.dumps({"results": results}))


COMMITS = [f"c{at:02}" for at in range(30)]


def test_a_comment_leads_with_what_changed_and_nothing_is_stored(load, write, cli):
    kb = load(history(COMMITS))
    stored = kb.path.read_bytes()
    file = write(build(parse=1.5) + "a,<b>|new,1\n")
    done = cli("gate", file, "--history", "d", "--format", "markdown")
    shown, folded = done.stdout.split("<details>")
    assert done.returncode == 1
    assert "Failed: 1 worse, 1 new, 2 same" in shown
    assert "| 3 µs | +50." in shown or "| 3 µs | +49." in shown
    assert "sort" not in shown
    assert r"\<b\>\|new" in folded
    assert cli("gate", file, "--history", "d", "--threshold", "60%").returncode == 0
    assert kb.path.read_bytes() == stored


def test_a_new_failure_fails_and_a_missing_benchmark_is_not_the_same(load, write):
    file = write("benchmark,status,time\nparse,crash,0\nsort,ok,4\n")
    answer = load(history(COMMITS)).gate(file, history="d")
    assert verdicts(answer) == {"parse": "worse", "index": "unclear", "sort": "same"}


def test_higher_may_be_better_and_a_count_may_be_zero(load, write):
    rows = [f"{commit},hits,100\n{commit},spare,0\n" for commit in COMMITS]
    kb = load("algorithm,instance,score\n" + "".join(rows), using="maximize(score)")
    answer = kb.gate(write("instance,score\nhits,90\nspare,3\n"), history="d")
    assert verdicts(answer) == {"hits": "worse", "spare": "better"}
    assert answer["ratio"] == [pytest.approx(0.9), None]
    assert verdicts(kb.gate(write("instance,score\nhits,100\nspare,0\n"), history="d")) == {
        "hits": "same",
        "spare": "same",
    }


def test_a_build_is_judged_by_its_own_machine(load, write):
    kb = load(history(COMMITS, lambda at: "ab"[at >= 20], lambda at, _: 2 if at >= 20 else 1))
    assert set(kb.gate(write(build("b", 2)), history="d")["verdict"]) == {"same"}
    assert verdicts(kb.gate(write(build("a", sort=2)), history="d"))["sort"] == "worse"
    assert set(kb.gate(write(build("c", 3)), history="d")["verdict"]) == {"unclear"}


def test_a_branch_is_not_blamed_for_lacking_a_later_speedup(load, write, git, tmp_path):
    hashes = git.commits(30)
    measured = [commit for at, commit in enumerate(hashes) if at != 18]
    kb = load(history(measured, factor=lambda at, _: 0.5 if at >= 20 else 1))
    file = write(build())
    assert not kb.gate(file, history="d").holds
    assert kb.gate(file, history="d", base=hashes[17][:8]).holds
    with pytest.raises(PerfkbError, match="unknown commit"):
        kb.gate(file, history="d", base=hashes[18])
    assert kb.gate(file, history="d", base=hashes[18], git=tmp_path).holds
    git.run("checkout", "--quiet", hashes[19])
    assert kb.gate(file, history="d", git=tmp_path).holds


def test_without_a_history_cpu_time_sees_through_a_busy_machine(kb, write):
    quiet, busy = [1.0, 1.01, 0.99, 1.0], [2.0, 2.02, 1.98, 2.0]
    base = hyperfine(write, docs=(quiet, 0.9), slower=(busy, 0.9), waits=(quiet, 0.01))
    new = hyperfine(write, docs=(busy, 0.9), slower=(busy, 1.2), waits=(busy, 0.01))
    answer = kb.gate(new, base=base)
    assert verdicts(answer) == {"docs": "unclear", "slower": "worse", "waits": "worse"}
    assert verdicts(kb.gate(new, base=base, using="minimize(time)"))["docs"] == "worse"
    assert set(kb.gate(base, base=base)["verdict"]) == {"same"}
    assert not kb.path.exists()


def test_single_runs_are_judged_once_there_are_rounds_of_them(kb, write):
    bases = [write(build(speed=speed)) for speed in (1, 1.01, 0.99)]
    news = [write(build(speed=speed, sort=1.3)) for speed in (1.002, 1.011, 0.992)]
    assert set(kb.gate(news[0], base=bases[0])["verdict"]) == {"unclear"}
    assert verdicts(kb.gate(*news, base=bases)) == {
        "sort": "worse",
        "parse": "same",
        "index": "same",
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "nothing to compare with"),
        ({"history": "e"}, "unknown dataset"),
        ({"history": "d", "threshold": "much"}, "--threshold takes"),
    ],
)
def test_what_cannot_be_judged_is_refused(load, write, options, message):
    with pytest.raises(PerfkbError, match=message):
        load(history(COMMITS)).gate(write(build()), **options)


def test_a_build_that_shares_no_benchmark_never_passes(load, write):
    kb = load(history(COMMITS))
    with pytest.raises(PerfkbError, match="no benchmark of this build"):
        kb.gate(write("benchmark,time\nx,1\ny,2\n"), history="d")
    base, new = (
        write("".join(f"BenchmarkSum-{procs} 1000 {time + at} ns/op\n" for at in range(5)))
        for procs, time in ((8, 100), (4, 200))
    )
    with pytest.raises(PerfkbError, match="BenchmarkSum-4, and before there were BenchmarkSum-8"):
        kb.gate(new, base=base)
    assert not kb.gate(new, base=base, columns={"procs": "ignore"}).holds


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("algorithm,instance,time\na,i,1\nb,i,2\n", "judges one build: a, b"),
        ("instance,time,status\ni,1,solved\nj,60.2,timeout\n", "states no cutoff"),
    ],
)
def test_a_refusal_names_no_flag_that_the_gate_lacks(kb, write, text, message):
    with pytest.raises(PerfkbError, match=message) as refusal:
        kb.gate(write(text), base=write(text))
    assert "--algorithm" not in str(refusal.value)
    assert "--cutoff" not in str(refusal.value)
