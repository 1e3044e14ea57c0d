import contextlib
import logging
import os
import select
import subprocess
import sys
import time

import pytest

from perfkb.cli import status_line
from perfkb.cli.parameters import Format
from perfkb.cli.session import Session, is_complete
from perfkb.cli.tab_completion import completions, hint

RUNS = "algorithm,instance,status,time\nfast-1,i,solved,1\nslow-1,i,solved,9\n"
on_a_terminal = pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")


@pytest.fixture(scope="module")
def vocabulary(shown):
    return shown.vocabulary()


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("contr", ["contribution"]),
        ("rank wh", ["where"]),
        ("rank; rank from so", ["solvers"]),
        ("rank using par1", ["par10"]),
        ("rank from solvers where fa", ["family"]),
        ("rank from solvers where family = 'p", ["'parity'", "'pigeons'"]),
        ("rank from solvers where family not in ('parity', 'r", ["'random'"]),
        ("rank among [kissat404, glu", ["'glucose3'", "'glucose42'"]),
        ("compare(sbs, 'it", ["'it''s_5%&$#{}~^'"]),
        ("compare(sbs, vbs, cluster = fam", ["family"]),
        ("portfolio(3, incl", ["including = "]),
        ("performance(glucose3, 'colouring_105", ["'colouring_105'"]),
        ("project(learn, cac", ["cache"]),
        ("rank missing ", ["worst", "drop", "estimate"]),
        ("influence(min", ["mine"]),
        (".pl", [".plot"]),
        ("help stab", ["stability"]),
    ],
)
def test_completion(vocabulary, typed, offered):
    assert list(completions(typed, vocabulary, ["mine"])[1]) == offered


def test_the_hint_is_about_the_innermost_question(vocabulary):
    assert hint("diff(portfolio(", vocabulary).startswith("portfolio(k")
    assert hint("diff(portfolio(2), ", vocabulary).startswith("diff(a, b)")


def test_where_a_statement_ends():
    assert all(map(is_complete, ["rank;", "rank; # it's done", "rank\n", ".list", "help rank"]))
    assert not any(map(is_complete, ["rank", "rank where a = ';", "rank # ;", "helper"]))


def test_a_script_keeps_its_names_and_stops_at_the_first_refusal(shown, tmp_path, capsys):
    script = f"""let best = sbs from solvers;
        .format csv
        diff(best, best)

          from solvers;
        help rank
        rank from odd top 1;
        .plot {tmp_path}/my picture.svg cdf
        rnak;
        .list
    """
    assert Session(shown, Format.table).run_lines(script.splitlines(True)) == 2
    out, err = capsys.readouterr()
    assert out.startswith("diff\n0") and "Example: rank" in out and "tool" not in out
    assert "line 9" in err and "Did you mean 'rank'" in err
    assert "Cumulative" in (tmp_path / "my picture.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("assert 1 > 2", 1, ""),
        (".plot a.png", 2, "no answer yet"),
        (".format", 2, "usage: .format NAME"),
        (".fromat csv", 2, "Did you mean '.format'"),
        ("help rnak", 2, "Did you mean 'rank'"),
    ],
)
def test_statuses(kb, capsys, line, status, message):
    assert Session(kb, Format.table).run_lines([line]) == status
    assert message in capsys.readouterr().err


def read_until(terminal, wanted):
    seen = ""
    deadline = time.monotonic() + 120
    while wanted not in seen:
        assert select.select([terminal], [], [], max(deadline - time.monotonic(), 0))[0], seen
        seen += os.read(terminal, 4096).decode(errors="replace")
    return seen


@on_a_terminal
def test_typing_with_completion_and_history_while_another_process_writes(
    load, tmp_path, monkeypatch
):
    kb = load(RUNS, cutoff=10)
    terminal, end = os.openpty()
    history = tmp_path / "history"
    history.write_text("+diff('slow-1', 'fast-1');\n")
    env = {
        **os.environ,
        "PERFKB_HISTORY": str(history),
        "TERM": "xterm",
        "PROMPT_TOOLKIT_NO_CPR": "1",
    }
    command = [sys.executable, "-m", "perfkb", "shell", "--kb", kb.path, "--format", "csv"]
    shell = subprocess.Popen(command, stdin=end, stdout=end, stderr=end, env=env)

    def type_(keys, wanted):
        os.write(terminal, keys.encode())
        seen = read_until(terminal, wanted)
        if keys.endswith(";\r") and "perfkb>" not in seen.partition(wanted)[2]:
            read_until(terminal, "perfkb>")

    try:
        type_("", "perfkb>")
        type_("\x1b[A", "fast-1")
        type_("\x7f;\r", "-8")
        monkeypatch.setattr("perfkb.store.database.PATIENCE", 0)
        load("algorithm,instance,status,time\nnewcomer,i,solved,0.25\n")
        type_("rnak;\r", "Did you mean")
        type_("rank\ramong [new\t", "comer'")
        type_("];\r", "1,newcomer,0.25,1")
        os.write(terminal, b"\x04")
        assert shell.wait(120) == 0
    finally:
        shell.kill()
        os.close(terminal)
        os.close(end)
    assert "+rank\n+among ['newcomer'];" in history.read_text()


@on_a_terminal
def test_slow_work_shows_progress_on_a_terminal_and_leaves_no_trace(monkeypatch):
    terminal, end = os.openpty()
    monkeypatch.setattr(status_line, "PATIENCE", 0)
    monkeypatch.setenv("TERM", "xterm")
    with open(end, "w") as screen, contextlib.redirect_stderr(screen):
        with status_line.status_line():
            logging.getLogger("perfkb.progress").debug("Learning")
            read_until(terminal, " s  Learning")
        print("done", file=screen, flush=True)
        assert "\r\x1b[Kdone" in read_until(terminal, "done")
    os.close(terminal)


def test_a_pipe_gets_no_progress(monkeypatch, capsys):
    monkeypatch.setattr(status_line, "PATIENCE", 0)
    with status_line.status_line():
        time.sleep(0.3)
    assert capsys.readouterr() == ("", "")


def test_a_plain_question_imports_nothing_of_charts_reports_or_the_shell(shown):
    python = [sys.executable, "-X", "importtime"]
    command = [*python, "-m", "perfkb", "query", "rank from odd", "--kb", shown.path]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    spared = (
        "perfkb.report",
        "cli.session",
        "cli.prompt",
        "prompt_toolkit",
        "vl_convert",
        "jinja2",
        "numpy",
    )
    assert "perfkb.questions" in imported and [name for name in spared if name in imported] == []
