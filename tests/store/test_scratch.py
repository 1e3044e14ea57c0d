"""Scratch folders: those of killed commands are cleared, and no others."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from perfkb.store.scratch import PREFIX, scratch_folder

HOLD = """import sys, pathlib
from perfkb.store.scratch import scratch_folder
with scratch_folder(pathlib.Path(sys.argv[1])) as folder:
    (folder / "copy").write_text("runs")
    print(flush=True)
    sys.stdin.read()"""


@pytest.mark.parametrize("command", [("model", "add", "n", "1"), ("list",)])
def test_any_command_clears_those_of_the_dead_and_leaves_those_of_the_living(
    cli, tmp_path, monkeypatch, command
):
    temporary = tmp_path / "tmp"
    (temporary / "perfkb-mine").mkdir(parents=True)
    monkeypatch.setenv("TMPDIR", str(temporary))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    holders = [
        subprocess.Popen([sys.executable, "-c", HOLD, parent], **pipes)
        for parent in (temporary, tmp_path)
    ]
    for holder in holders:
        holder.stdout.readline()
    cli("model", "add", "m", "1")
    assert len(list(tmp_path.glob(f"**/{PREFIX}*/copy"))) == 2
    for holder in holders:
        holder.kill()
        holder.communicate()
    cli(*command)
    assert not list(tmp_path.glob(f"**/{PREFIX}*")) and os.listdir(temporary) == ["perfkb-mine"]


def test_a_link_is_not_followed(tmp_path, write):
    precious = write("mine", "precious/file")
    (tmp_path / f"{PREFIX}link").symlink_to(precious.parent)
    with scratch_folder(tmp_path):
        assert os.listdir(precious.parent) == ["file"]


def test_folders_that_are_made_at_the_same_time_all_survive(tmp_path):
    def use(_):
        with scratch_folder(tmp_path) as folder:
            (folder / "file").write_text("mine")
            return (folder / "file").read_text()

    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(use, range(400))) == {"mine"}
