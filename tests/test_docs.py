"""Runs the examples of the manual, one page at a time, in a folder that holds the demo's data.

- A `console` block's `$ ` lines run in a shell. Each line shown under one must be in its output; `...` is skipped.
  A command that is meant to fail ends in `# exit N`.
- A block with `title="NAME"` is written to that file.
- A `python` block runs. Other blocks, such as `sh`, do not.
"""

import os
import re
import runpy
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```', re.M | re.S)
RUNNING = [
    page for page in PAGES if re.search(r"^```(console|python)", page.read_text("utf-8"), re.M)
]


@pytest.mark.parametrize("page", RUNNING, ids=lambda page: page.stem)
def test_examples(page, tmp_path):
    for file in files("perfkb.demo").iterdir():
        if file.name.endswith(".csv"):
            shutil.copy(file, tmp_path)
    env = {name: value for name, value in os.environ.items() if name != "PERFKB_KB"}
    env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), env["PATH"]])

    def run(*command):
        return subprocess.run(command, cwd=tmp_path, env=env, text=True, capture_output=True)

    for language, title, body in BLOCK.findall(page.read_text("utf-8")):
        if title:
            (tmp_path / title).write_text(body, "utf-8")
        elif language == "python":
            done = run(sys.executable, "-c", body)
            assert done.returncode == 0, done.stderr
        elif language == "console":
            for example in re.split(r"^\$ ", body.replace("\\\n", ""), flags=re.M)[1:]:
                command, *shown = example.splitlines()
                done, status = run("bash", "-c", command), re.search(r"# exit (\d)$", command)
                assert done.returncode == int(status[1] if status else 0), (command, done.stderr)
                printed = " ".join((done.stdout + done.stderr).split())
                for line in shown:
                    assert " ".join(line.split()) in printed or line.strip() == "...", (
                        command,
                        done.stdout,
                    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", BLOCK.sub("", page.read_text("utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", ["commands", "questions"])
def test_the_references_are_current(name):
    written = runpy.run_path(str(ROOT / "docs" / "references.py"))[name]()
    assert (ROOT / "docs" / f"{name}.md").read_text("utf-8") == written, (
        "run: python docs/references.py"
    )


def test_the_readme_lists_every_page():
    assert [
        page.name for page in PAGES[1:] if f"/{page.name})" not in PAGES[0].read_text("utf-8")
    ] == []
