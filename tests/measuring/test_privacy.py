"""What a program inherits from perfkb, and what a campaign leaves in the file."""

import json
import platform
import subprocess
import sys
from pathlib import Path

import pytest

from perfkb import PerfkbError
from perfkb.measuring import recording
from perfkb.measuring.credentials import credentials_in, without_credentials
from perfkb.measuring.journal import journal_of
from perfkb.store import database

SECRET = "made-up-123"


def is_stored(text=SECRET):
    return any(text.encode() in file.read_bytes() for file in Path().glob("kb.duckdb*"))


@pytest.mark.parametrize(
    ("own", "five_runs"),
    [
        ({}, ["--option=x=1..40", "--budget=5"]),
        ({"LC_CTYPE": "C"}, ["--option=x=1..5"]),
        ({"LC_CTYPE": "C.UTF-8", "OMP_NUM_THREADS": "1"}, ["--option=x=1..5"]),
    ],
)
def test_a_program_gets_exactly_the_users_environment(kb, lines, own, five_runs):
    """With a budget, the libraries for learning are loaded between the runs."""
    given = {"PATH": "/usr/bin:/bin", "PYTHONPATH": ":".join(sys.path), **own}
    flags = ["--as", "d", "--repeat", "1", *five_runs]
    program = ["sh", "-c", "env >> seen", "sh", "{x}"]
    command = ["-m", "perfkb", "--kb", kb.path, "measure", *flags, "--", *program]
    subprocess.run([sys.executable, *command], env=given, check=True, capture_output=True)
    subprocess.run(["sh", "-c", "env > plain"], env=given, check=True)
    assert sorted(lines("seen")) == sorted(lines("plain") * 5)


def test_what_a_calling_program_sets_is_passed_on(measure, lines, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    measure("echo $OMP_NUM_THREADS > seen")
    assert lines("seen") == ["1"]


def test_no_word_of_the_command_is_stored_yet_a_change_is_noticed(measure, write):
    file = write("", f"{SECRET}.key").name
    measure("true", SECRET, file, repeat=2)
    assert not is_stored()
    assert measure("true", SECRET, file, repeat=3).rows[0]["value"] == "1 run"
    with pytest.raises(PerfkbError, match="measured in another way"):
        measure("true", "another", file)


def test_a_command_that_was_stored_as_plain_text_is_hashed_when_it_resumes(kb, measure):
    def as_plain_text(store):
        record = json.loads(store.definition("campaign", "d"))
        record["settings"]["command"], record["files"] = f"sh -c true sh {SECRET}", {}
        store.define("campaign", "d", json.dumps(record), replace=True)

    measure("true", SECRET)
    database.write(kb.path, as_plain_text)
    assert SECRET in str(kb.describe("d").rows)
    for _ in range(2):
        assert measure("true", SECRET).rows[0]["value"] == "0 runs"
        assert not is_stored()


def test_a_failed_runs_output_reaches_neither_journal_nor_file_with_a_secret(
    measure, runs, monkeypatch
):
    def save(recorder):
        assert not is_stored()
        original(recorder)

    original = recording.Recorder.save
    monkeypatch.setattr(recording.Recorder, "save", save)
    monkeypatch.setenv("DB_PASSWORD", f"{SECRET}-a")
    measure('echo "$DB_PASSWORD refused; $2"; exit 1', "--token", f"{SECRET}-b", repeat=3)
    assert runs("distinct output") == [("[hidden] refused; [hidden]",)] and not is_stored()


@pytest.mark.parametrize(
    ("words", "environment", "printed", "stored"),
    [
        (["env", "LICENCE=abcd-efgh"], {}, "bad abcd-efgh", "bad [hidden]"),
        (["sh", "-c", "API_KEY=abcd run --password 'efgh'"], {}, "abcd efgh", "[hidden] [hidden]"),
        (["run", "--secret=two words"], {}, "two words", "[hidden]"),
        (["curl", "-H", "Authorization: Bearer abcd"], {}, "abcd", "[hidden]"),
        (["run"], {"DATABASE": "db://ada:abcd@host"}, "abcd", "[hidden]"),
        (["run"], {"GH": "x1" * 12}, "x1" * 12, "[hidden]"),
        (
            ["run"],
            {},
            'a {"access_token": "abcd"} ?key=efgh&n=1',
            'a {"access_token": "[hidden]"} ?key=[hidden]&n=1',
        ),
        (
            ["run", "--max-tokens", "1024", "--author", "Ada L"],
            {"PWD": "/home"},
            "1024 Ada /home",
            "1024 Ada /home",
        ),
        (["run"], {}, "unexpected token: comma", "unexpected token: comma"),
    ],
)
def test_what_counts_as_a_credential(words, environment, printed, stored):
    assert without_credentials(printed, credentials_in(words, environment)) == stored


def test_dropping_takes_the_journal_and_the_space_along(kb, measure):
    measure("true", "{x}", options=[f"x={SECRET},other"])
    kb.export("d", "out.csv")
    kb.import_("out.csv", name="copy")
    measure("true", "{y}", options=["y"], replace=True)
    assert kb.query("rank from copy").rows and kb.space.show("measured:d").rows[0]["option"] == "x"
    with journal_of(kb.path, "d") as journal:
        journal.append(SECRET)
    kb.drop("d")
    kb.drop("copy")
    assert not is_stored() and kb.space.list().rows == []


def test_describe_shows_all_that_the_dataset_holds(kb, measure):
    metrics = [f"m{n}=x" for n in range(12)]
    measure(
        "echo oops; exit $1", "{x}", options=["x"], metrics=metrics, ok_exits=["0=sat"], repeat=2
    )
    shown = {row["property"]: row["value"] for row in kb.describe().rows}
    assert (
        shown["measures"].endswith("m10, m11") and "hashes of the command" in shown["measured with"]
    )
    assert [shown[name] for name in ("host names", "raw output", "answers", "repetitions")] == [
        platform.node(),
        "4 runs in 'output'",
        "2 sat",
        "2",
    ]
