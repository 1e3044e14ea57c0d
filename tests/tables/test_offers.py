"""What the data leaves open is offered as complete commands, and a plan keeps what was settled."""

import os
import random
import shlex
import subprocess
import sys

import pytest

import perfkb
from perfkb import PerfkbError

SWEEP = "codec,effort,time\nlz,1,1.5\nlz,5,5.5\nlz,9,9.5\nxz,1,2.5\nxz,5,6.5\nxz,9,10.5\n"
GERMAN = "Programm;Datei;Ende;Dauer\nalt;{0}.cnf;fertig;1520,5\nneu;{0}.cnf;weg;12,5\n"
FLAGS = {
    "columns": {"Ende": "status", "Dauer": "time (ms)"},
    "statuses": {"fertig": "solved", "weg": "crash"},
}


def commands(message):
    return [
        shlex.split(line)[1:] for line in message.splitlines() if line.startswith("perfkb import ")
    ]


def test_one_round_settles_every_point_and_each_command_works(cli, write, tmp_path):
    text = (
        "tool,file,status,time\nash,a,fine,1\nash,b,stop,60\nelm,a,fine,2\nelm,b,fine,9\nMean,,,7\n"
    )
    write(text, "my runs.csv")
    refused = cli("import", "my runs.csv", "--as", "d", "--cutoff", 60, "--kb", "other.duckdb")
    assert refused.returncode == 2 and not (tmp_path / "other.duckdb").exists()
    assert "'fine' under 'status' (3 runs, typically 2 s)" in refused.stderr
    first, *others = commands(refused.stderr)
    assert {"fine=solved", "stop=timeout"} <= set(first) and len(others) <= 3
    for command in (first, *others):
        assert cli(*command).returncode == 0
        (tmp_path / "other.duckdb").unlink()


def test_a_word_is_no_timeout_without_evidence(load):
    with pytest.raises(perfkb.Unclear) as refused:
        load(
            "tool,file,result,time\nash,a,True,1\nash,b,False,2\nelm,a,True,3\nelm,b,True,4\n",
            cutoff=60,
        )
    assert "=timeout" not in str(refused.value)


def test_a_number_in_a_random_sample_of_few_switches_is_not_taken_for_a_measure(load):
    draw = random.Random(1)
    rows = [
        f"{draw.randrange(2)},{draw.randrange(2)},{x},{10 + x / 64}\n"
        for x in draw.sample(range(1000), 30)
    ]
    with pytest.raises(perfkb.Unclear, match="--column x=measure"):
        load("cache,sync,x,time\n" + "".join(rows))


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("typed", "algorithms"), [("7\n1\n", [2]), ("\n", [])])
def test_a_terminal_asks_for_a_number(kb, write, typed, algorithms):
    keyboard, terminal = os.openpty()
    os.write(keyboard, typed.encode())
    command = [sys.executable, "-m", "perfkb", "import", write(SWEEP), "--as", "d", "--kb", kb.path]
    done = subprocess.run(
        command, stdin=terminal, stderr=terminal, stdout=subprocess.PIPE, timeout=60
    )
    os.close(keyboard), os.close(terminal)
    assert done.returncode == (0 if algorithms else 2)
    assert [row["algorithms"] for row in kb.list().rows] == algorithms


def test_a_plan_is_saved_used_and_remembered(kb, write, tmp_path, stored):
    kb.import_(write(GERMAN.format("a")), name="d", save_plan=tmp_path / "plan.toml", **FLAGS)
    kb.import_(write(GERMAN.format("b")), name="d")
    kb.import_(write(GERMAN.format("c")), name="e", plan=tmp_path / "plan.toml")
    assert set(stored("algorithm, status, time")) == {
        ("alt", "solved", 1.5205),
        ("neu", "crash", 0.0125),
    }
    assert len(stored()) == 6


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ("[[plan]]\nlayout = 'tall'", "unknown layout 'tall'"),
        ("[[plan]]\nlayout = 'long'\ncutoff = 'soon'", "'cutoff' must be a number"),
        (
            "[[plan]]\nlayout = 'long'\n[plan.columns]\nwho = 'algorithm'",
            "the plan is for the columns who",
        ),
        ("layout,", "not a plan in TOML"),
    ],
)
def test_a_plan_that_does_not_fit_is_refused(load, write, plan, message):
    with pytest.raises(PerfkbError, match=message):
        load(SWEEP, plan=write(plan, "plan.toml"))


def test_saving_a_plan_overwrites_nothing_else(kb, write):
    results = write(SWEEP)
    with pytest.raises(PerfkbError, match="does not look as if perfkb"):
        kb.import_(results, name="d", reader="configurations", save_plan=results)
    assert results.read_text() == SWEEP and not kb.path.exists()


@pytest.mark.parametrize(
    ("first", "flags", "later"),
    [
        (
            "tool,file,time\nash,a,5\n",
            {"columns": {"time": "time (ms)"}},
            "tool,file,time,host\nelm,a,5,n1\n",
        ),
        ("file,ash\na,5\n", {"measures": "time (ms)"}, "file,ash,elm\na,5,5\n"),
        ("file,ash\na,5\n", {"measures": "time (ms)"}, "file,elm\na,5\n"),
    ],
)
def test_a_unit_is_remembered_when_the_columns_change(load, stored, first, flags, later):
    load(first, **flags)
    load(later)
    assert stored("algorithm, time") == [("ash", 0.005), ("elm", 0.005)]


WHOLE_ROWS = "instance,solver,time,host\na,ash,1.5,north\nb,ash,2.5,north\na,elm,3.5,north\n"


@pytest.mark.parametrize(
    "rows", ["b,4.5,north", "b,elm, tuned,4.5,north\nc, large,elm,5.5,north", "b,elm,4,5,north"]
)
def test_a_row_with_shifted_cells_gets_no_offer(read, rows):
    with pytest.raises(PerfkbError, match="the header's 4 cells") as refused:
        read(f"{WHOLE_ROWS}{rows}\n")
    assert "line 5" in refused.value.place and "--ragged" not in refused.value.hint


@pytest.mark.parametrize("row", ["b,elm,4.5", "b,elm,4.5,7,run again"])
def test_an_uneven_row_with_its_cells_in_place_is_offered_as_ragged(read, row):
    text = f"instance,solver,time,nodes\na,ash,1.5,8\nb,ash,2.5,9\na,elm,3.5,5\n{row}\n"
    with pytest.raises(PerfkbError, match="the header's 4 cells") as refused:
        read(text)
    assert "--ragged" in refused.value.hint
    assert read(text, ragged=True).runs[-1][:4] == ("elm", "b", "solved", 4.5)


def test_a_share_of_the_time_is_no_time(read):
    text = "solver,instance,Time (%),Time (ms)\nash,a,25.5,1500\nelm,a,74.5,4500\n"
    assert [run[3] for run in read(text).runs] == [1.5, 4.5]


def test_numbers_noted_beside_a_spreadsheets_table_are_offered_as_remarks(read):
    text = "solver,instance,time,\nash,a,1.5,\nash,b,2.5,2.0\nelm,a,3.5,\nelm,b,4.5,\nelm,c,1,\n"
    with pytest.raises(PerfkbError) as refused:
        read(text)
    assert "--ragged" in refused.value.hint
    assert [run[3] for run in read(text, ragged=True).runs] == [1.5, 2.5, 3.5, 4.5, 1]


def test_decimals_in_a_spreadsheets_spare_column_are_no_remark(read):
    with pytest.raises(PerfkbError) as refused:
        read("solver,instance,time,\nash,a,1.5,\nash,b,2,5\nelm,a,3.5,\nelm,b,4.5,\n")
    assert "line 3" in refused.value.place and "--ragged" not in refused.value.hint
