"""The library takes what the command line takes, under the names that the manual promises."""

import inspect

import pytest
import typer

import perfkb
from perfkb.cli.main import application
from perfkb.store.database import write

VERBS = {"import": "import_", "measure": "measure", "select": "select", "export": "export"}
OF_THE_COMMAND_LINE = {"--kb", "--format", "--help"}
ALREADY_COLLECTIVE = {"attributes", "instances", "binary", "sbatch", "like"}


def keyword_of(option):
    word = option.opts[0].removeprefix("--").replace("-", "_")
    if word == "as":
        return "name"
    if not option.multiple or word in ALREADY_COLLECTIVE:
        return word
    return f"{word}es" if word.endswith("s") else f"{word}s"


@pytest.mark.parametrize(("command", "verb"), VERBS.items())
def test_each_flag_is_a_keyword(command, verb):
    parameters = typer.main.get_command(application()).commands[command].params
    flags = [each for each in parameters if each.param_type_name == "option"]
    wanted = {keyword_of(each) for each in flags if not OF_THE_COMMAND_LINE & set(each.opts)}
    assert (
        wanted - inspect.signature(getattr(perfkb.KnowledgeBase, verb)).parameters.keys() == set()
    )


@pytest.mark.parametrize("verb", ["import_", "measure"])
def test_no_keyword_is_untyped(kb, verb):
    assert "Any" not in str(inspect.signature(getattr(kb, verb)))


def test_a_word_outside_its_literal_is_refused(kb):
    with pytest.raises(perfkb.PerfkbError, match="--totals 'sum'\nKnown: keep, drop"):
        kb.import_("runs.csv", name="d", totals="sum")


def test_memory_is_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(perfkb.PerfkbError, match="always a file"):
        perfkb.open(":memory:")


def test_a_damaged_space_is_named(kb):
    write(kb.path, lambda store: store.define("space", "broken", "[]"))
    with pytest.raises(perfkb.PerfkbError, match="broken"):
        kb.space.list()


def test_a_word_is_never_suggested_for_itself(kb):
    with pytest.raises(perfkb.PerfkbError) as refusal:
        kb.query("rank top 1 like 3 like")
    assert "Did you mean" not in str(refusal.value)
