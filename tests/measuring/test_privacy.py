"""What a program inherits from perfkb, and what a campaign leaves in the file."""

import json
import platform
import subprocess
import sys
from pathlib import Path

import pytest

from perfkb import PerfkbError
from perfkb.measuring import recording
from perfkb.measuring.journal import journal_of
from perfkb.measuring.masking import masked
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
        store.workspace.run("update kb.main.perfkb set format = 1")

    measure("true", SECRET)
    database.write(kb.path, as_plain_text)
    described = str(kb.describe("d").rows)
    assert "in plain text" in described and SECRET not in described
    for _ in range(2):
        assert measure("true", SECRET).rows[0]["value"] == "0 runs"
        assert not is_stored()


def test_a_failed_runs_output_reaches_only_a_private_log(kb, measure, monkeypatch, caplog):
    def save(recorder):
        assert not is_stored()
        original(recorder)

    original = recording.Recorder.save
    monkeypatch.setattr(recording.Recorder, "save", save)
    answer = measure('echo "refused $2"; exit 1', "-p", SECRET, repeat=3)
    (log,) = Path().glob("*.log")
    assert log.read_text().count(f"refused {SECRET}") == 3 and log.stat().st_mode & 0o777 == 0o600
    assert log.name in caplog.text and log.name in str(answer.basis.notes)
    assert not is_stored() and SECRET not in f"{caplog.text} {answer.rows} {answer.basis}"
    kb.drop("d")
    assert not log.exists()


def test_output_is_stored_on_request(measure, runs):
    measure("echo oops; exit 1", keep_output=True)
    assert runs("output") == [("oops",)]


@pytest.mark.parametrize(
    "words",
    [
        ["--password", SECRET],
        [f"--api-key={SECRET} two"],
        ["env", f"DB_PASS={SECRET}"],
        ["sh", "-c", f"run --token '{SECRET}'"],
        ["-H", f"Authorization: token {SECRET}"],
        ["-u", f"ada:{SECRET}"],
        [f"db://ada:{SECRET}@host"],
        [f'{{"access_token": "{SECRET}"}}'],
    ],
)
def test_a_dry_run_hides_secrets(measure, words):
    (row,) = measure("true", *words, dry_run=True).rows
    assert SECRET not in row["command"] and "[hidden]" in row["command"]


def test_a_dry_run_names_the_variables_that_a_shell_has_filled_in(measure, monkeypatch, tmp_path):
    for name, value in {
        "DB": SECRET,
        "DATA": str(tmp_path),
        "CODEC": "zstandard",
        "N": "4",
    }.items():
        monkeypatch.setenv(name, value)
    words = [f"-p{SECRET}", f"{tmp_path}/a", "{codec}", "-j4"]
    (row,) = measure("true", *words, options=["codec=zstandard"], dry_run=True).rows
    assert row["command"] == f"sh -c true sh '-p[hidden: $DB]' {tmp_path}/a zstandard -j4"


def test_other_words_are_shown():
    command = "run --max-tokens 1024 --author Ada --keyint=9 --passes 2"
    assert masked(command.split()) == command


@pytest.mark.parametrize(
    "words", [[f"run --password {SECRET}"], [f"TOKEN={SECRET}", "true"], ["true", "-p", SECRET]]
)
def test_a_refusal_quotes_no_secret(kb, measure, words):
    measure("true")
    with pytest.raises(PerfkbError) as refusal:
        kb.measure(words, name="d")
    assert SECRET not in str(refusal.value)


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
        "echo oops; exit $1",
        "{x}",
        options=["x"],
        metrics=metrics,
        ok_exits=["0=sat"],
        repeat=2,
        keep_output=True,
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
