"""Whole campaigns: what is stored, and what survives an interruption or a change."""

import logging
import platform
import signal
from pathlib import Path

import pytest

from perfkb import PerfkbError
from perfkb.measuring import progress
from perfkb.measuring.outcomes import Outcome

FIFTH_HANGS = """echo $1 >> calls
if [ $(wc -l < calls) = 5 ]; then sleep 300 & echo $! > hanging; wait; fi"""


def test_a_small_competition_is_one_command(kb, measure, runs, write, caplog):
    files = [write(code, f"{code}.cnf") for code in ("10", "20")]
    script = """case $1 in good) exit $(cat "$2");; shy) exit 0;; slow) sleep 300;; esac
    seq 5000; echo oops >&2; exit 3"""
    with caplog.at_level(logging.INFO, "perfkb"):
        settings = {"instances": files, "cutoff": 1, "ok_exits": ["10=sat", "20=unsat"], "jobs": 2}
        settings["keep_output"] = True
        measure(
            script, "{solver}", "{instance}", options=["solver=good,shy,slow,broken"], **settings
        )
    assert caplog.messages[0] == "8 runs: 4 configurations (all) x 2 instances x 1 repetition."
    assert sum("exited with 3" in message for message in caplog.messages) == 1
    assert runs("distinct algorithm, status, answer, exit, right(output, 9), machine") == [
        ("solver=broken", "crash", None, 3, "5000\noops", platform.node()),
        ("solver=good", "solved", "sat", 10, None, platform.node()),
        ("solver=good", "solved", "unsat", 20, None, platform.node()),
        ("solver=shy", "unknown", None, 0, "", platform.node()),
        ("solver=slow", "timeout", None, None, "", platform.node()),
    ]
    assert [(row["solved"], row["score"] == 2) for row in kb.query("rank").rows] == [
        (2, False),
        *[(0, True)] * 3,
    ]


def test_runs_take_turns_unless_jobs_says_otherwise(measure, runs):
    measure("mkdir mine && sleep 0.05 && rmdir mine", "{x}", options=["x=1..4"])
    assert runs("status") == [("solved",)] * 4
    meeting = "touch here$1; until [ -e here0 -a -e here1 ]; do sleep 0.02; done"
    measure(meeting, "{x}", options=["x"], jobs=2, cutoff=60, replace=True)
    assert runs("status") == [("solved",)] * 2


def test_a_value_is_one_word_and_never_shell_text(kb, lines, write, tmp_path):
    values = ["$(touch ran)", "a b", "'", "*", "{x}", "é;touch ran"]
    write('printf "%s\\n" "$@" >> words', "p.sh")
    kb.measure("sh p.sh {x}", name="d", options=[f"x={','.join(values)}"], repeat=1)
    assert sorted(lines("words")) == sorted(values)
    assert not (tmp_path / "ran").exists()


def test_a_program_that_cannot_start_stops_the_campaign_at_once(kb, write, lines):
    write("#!/bin/sh\necho >> calls", "good").chmod(0o755)
    with pytest.raises(PerfkbError, match=r"cannot start '\./absent': there is no such file"):
        kb.measure("./{program}", name="d", options=["program=good,absent"])
    assert not lines("calls") and not kb.path.exists()


@pytest.fixture
def hanging(start, until, lines):
    """A campaign in its fifth run, and a child of that run."""
    flags = ["--as", "d", "--option", "x=1..8", "--repeat", 1]
    process = start("perfkb", "measure", *flags, "--", "sh", "-c", FIFTH_HANGS, "sh", "{x}")
    return process, *until(lambda: lines("hanging"))


def test_ctrl_c_ends_the_whole_tree_and_saves_what_is_finished(hanging, runs, until, is_gone):
    process, child = hanging
    process.send_signal(signal.SIGINT)
    assert "4 of 8 runs saved" in process.communicate()[1]
    assert (process.returncode, len(runs("*"))) == (130, 4)
    assert until(lambda: is_gone(child))


def test_questions_work_meanwhile_and_a_kill_loses_one_run(
    hanging, kb, measure, runs, until, lines, is_gone
):
    process, child = hanging
    assert kb.query("rank").rows
    with pytest.raises(PerfkbError, match="another perfkb is measuring 'd'"):
        measure(FIFTH_HANGS, "{x}", options=["x=1..8"])
    process.kill()
    process.wait()
    assert until(lambda: is_gone(child))
    [journal] = Path().glob("*.runs")
    journal.write_bytes(journal.read_bytes() + b'\n["cut sho')
    measure(FIFTH_HANGS, "{x}", options=["x=1..8"])
    assert sorted(lines("calls")) == sorted([*"12345678", lines("calls")[4]])
    assert runs("algorithm, status") == [(f"x={x}", "solved") for x in range(1, 9)]
    assert not list(Path().glob("*.runs"))


def test_more_values_and_repetitions_add_only_what_is_missing(kb, measure, lines):
    measure("echo $1 >> calls", "{x}.{repetition}", options=["x=1..3"])
    measure("echo $1 >> calls", "{x}.{repetition}", options=["x=3..4"], repeat=2)
    assert sorted(lines("calls")) == ["1.1", "2.1", "3.1", "3.2", "4.1", "4.2"]
    assert kb.space.count("measured:d").rows[0]["count"] == 4


def test_retry_repeats_only_the_crashes(measure, runs, lines, write):
    script = "echo $1 >> calls; [ $1 = 0 -o -e mended ]"
    measure(script, "{x}", options=["x"])
    write("", "mended")
    measure(script, "{x}", options=["x"], retry=True)
    assert sorted(lines("calls")) == ["0", "1", "1"]
    assert runs("status") == [("solved",)] * 2


def test_runs_that_were_made_in_another_way_are_not_mixed(kb, runs, write):
    script, instance = write("echo 1", "p.sh"), write("", "a.cnf")
    same = {
        "command": "sh p.sh {x} {instance}",
        "name": "d",
        "options": ["x"],
        "instances": instance,
        "repeat": 1,
    }
    kb.measure(**same)
    for change, message in [
        ({"command": "sh -e p.sh {x} {instance}"}, "way:\n  the command\n"),
        ({"cutoff": 5, "allow_changes": True}, "cutoff: none then, 5 s now"),
        ({"options": ["x", "y"], "allow_changes": True}, "options: x then, x, y now"),
        ({"ok_exits": [1]}, "exit codes"),
        ({"metrics": ["n=."]}, "metrics"),
        ({"jobs": 2}, "runs at a time: 1 then, 2 now"),
    ]:
        with pytest.raises(PerfkbError, match=message):
            kb.measure(**same | change)
    script.write_text("echo 22")
    instance.write_text("other")
    with pytest.raises(PerfkbError, match=r"the content of .*(p\.sh.*a\.cnf|a\.cnf.*p\.sh)"):
        kb.measure(**same)
    kb.measure(**same | {"repeat": 2}, allow_changes=True)
    assert runs("stdout_bytes") == [(2,), (2,), (3,), (3,)]
    kb.measure(**same, replace=True)
    assert runs("stdout_bytes") == [(3,), (3,)]


def test_an_instance_that_changes_stops_the_campaign_but_an_output_does_not(measure, runs, write):
    instance = write("", "a.cnf")
    measure('echo >> "$1"', write("", "out").name, repeat=3)
    with pytest.raises(PerfkbError, match=r"a\.cnf changed while it was being measured"):
        measure('echo >> "$1"', "{instance}", instances=instance, replace=True)
    assert len(runs("*")) == 3


def test_a_new_criterion_is_kept_although_no_run_is_left(measure):
    measure("true")
    assert measure("true", using="minimize(memory)").context["criterion"] == "minimize(memory)"


def test_imported_runs_are_not_joined(load, measure):
    load("algorithm,instance,time\na,i,1\n")
    with pytest.raises(PerfkbError, match="holds imported runs"):
        measure("true")


def test_progress_tells_the_time_left(monkeypatch, caplog):
    clock = iter([0, 60])
    monkeypatch.setattr(progress, "time", type("Clock", (), {"monotonic": lambda: next(clock)}))
    with caplog.at_level(logging.INFO, "perfkb"):
        progress.Progress(5, [], None).count("x=1", Outcome("timeout", None, {}))
    assert caplog.messages == ["1 of 5 runs, 1 unsolved, about 4 min left"]


def test_instances_get_their_size_unless_the_user_gave_them_another(kb, measure, write):
    files = [str(write("x" * size, f"in{size}").name) for size in (3, 40)]

    def sizes():
        return [row["size"] for row in kb.query("rank by size").rows]

    measure("true", "{instance}", instances=files)
    assert sizes() == [3, 40]
    kb.import_(name="d", attributes=write("instance,size\nin3,1\nin40,2\n"), replace=True)
    measure("true", "{instance}", instances=files, repeat=2)
    assert sizes() == [1, 2]
