import csv

import pytest

RUNS = "algorithm,instance,time\n=cmd(),i,1.23456789\n[b]a|*[/b]\x1b,i,2\n"


def test_formats_keep_names_as_text_and_carry_the_caption(load, cli):
    load(RUNS)
    table, sheet, markdown, lines = (
        cli("query", "rank", "--format", f) for f in ("table", "csv", "markdown", "json")
    )
    assert "[b]a|*[/b]\\x1b" in table.stdout
    assert list(csv.reader(sheet.stdout.splitlines()))[1][:3] == ["1", "'=cmd()", "1.23456789"]
    assert r"\[b\]a\|\*" in markdown.stdout
    assert list(lines.rows()[0].values()) == [1, "=cmd()", 1.23456789, 1, 1.23456789]
    assert all(
        "d, minimize(time), 1 instance" in text
        for text in (table.stdout, sheet.stderr, markdown.stdout)
    )


def test_exit_statuses(load, cli, write):
    load(RUNS)
    script = write("let s = sbs;\nassert s.score < 2;\nassert s.score < 1", "gate.pkb")
    done = cli("query", "--file", script, "--format", "json")
    assert (done.returncode, len(done.stdout.splitlines()), done.rows()[0]["holds"]) == (
        1,
        2,
        False,
    )
    refused = cli("query", "rank; rnak")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "column 7" in refused.stderr


def test_the_demo_leaves_the_users_knowledge_base_alone(kb, cli):
    done = cli("demo")
    assert (done.returncode, kb.path.exists()) == (0, False)
    assert '$ perfkb query "diff(kissat404, cadical195) from solvers using par10"' in done.stdout


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_a_shell_completes_commands(cli, monkeypatch, shell):
    monkeypatch.setenv("_PERFKB_COMPLETE", f"complete_{shell}")
    monkeypatch.setenv("_TYPER_COMPLETE_FISH_ACTION", "get-args")
    for words in ("COMP_WORDS", "_TYPER_COMPLETE_ARGS"):
        monkeypatch.setenv(words, "perfkb qu")
    monkeypatch.setenv("COMP_CWORD", "1")
    offered = cli().stdout
    assert "query" in offered and "question" in offered and "import" not in offered


def test_the_shell_explains_a_criterion(cli):
    told = cli("shell", input="help par2\n").stdout
    assert "par2 is par(2)" in told and "cutoff" in told
