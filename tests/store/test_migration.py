"""From format 1 to format 2: with the first change, whole or not at all."""

import lzma
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

import perfkb

TRACE = "algorithm,instance,time,cost\na,i,1,9\na,i,2,5\n"
KILLED = """
import os, sys, perfkb
from perfkb.store import workspace

def run(self, sql, *parameters, run=workspace.Workspace.run):
    run(self, sql, *parameters)
    if sys.argv[2] in sql:
        os._exit(9)

workspace.Workspace.run = run
perfkb.open(sys.argv[1]).import_(sys.argv[3], name="new", trace="time")
"""


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old.duckdb"
    path.write_bytes(
        lzma.decompress(Path(__file__).with_name("format_1").joinpath("kb.duckdb.xz").read_bytes())
    )
    return perfkb.open(path)


def format_of(kb):
    with duckdb.connect(kb.path, read_only=True) as connection:
        return connection.execute("from perfkb").fetchone()[0]


def contents(kb):
    views = ("runs", "instances", "algorithms", "models", "criteria", "spaces", "questions")
    return [kb.sql(f"from {view} order by all").rows for view in views]


def test_asking_and_dry_runs_leave_the_file_alone(old, write):
    before = old.path.read_bytes()
    old.import_(write(TRACE), name="new", trace="time", dry_run=True)
    old.path.chmod(0o444)
    assert all(contents(old)) and not old.sql("from traces").rows and old.describe("echo").rows
    assert old.path.read_bytes() == before


@pytest.mark.parametrize("moment", ["into kb.main.definitions", "set format", "insert into draft"])
def test_a_killed_migration_changes_nothing(old, write, moment):
    before, file = contents(old), write(TRACE)
    killed = subprocess.run([sys.executable, "-c", KILLED, old.path, moment, file])
    assert killed.returncode == 9
    assert format_of(old) == 1 and contents(old) == before

    old.import_(file, name="new", trace="time")
    assert format_of(old) == 2 and len(old.sql("from traces")) == 2
    old.drop("new")
    assert contents(old) == before
    assert "plain text" not in str(old.describe("echo").rows)
