"""Runs the examples of the manual, one page at a time, in a folder that holds the demo's data.

- A `console` block's `$ ` lines run. Each line shown under one must be in its output; `...` is
  skipped. A command that is meant to fail ends in `# exit N`. A plain perfkb command runs in a
  fork of a process that has the libraries loaded, also with `> FILE`, and any other in a shell.
- A block with `title="NAME"` is written to that file.
- A `python` block runs. Other blocks, such as `sh`, do not.
"""

import contextlib
import os
import re
import runpy
import shlex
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
QUOTED = re.compile(r"""'[^']*'|"[^"$`\\]*\"""")
"""What a shell leaves as it is."""
REDIRECTED = re.compile(r"(.*?)(?: > ([\w.]+))?")
DEMO_IMPORT = re.compile(r"perfkb import (solvers|sqlite)\.csv ")

PUBLIC_FILES = {"writing-a-paper": ["sat/2023-main.csv", "sat/2023-instances.csv"]}
"""A page is skipped without these, or without LaTeX if it needs that."""


def is_plain_perfkb(command):
    """Whether a shell would do no more than split it into words."""
    return re.fullmatch(r"perfkb [\w ,.:/=+-]*(?: #.*)?", QUOTED.sub("", command))


def check(command, shown, done):
    status = re.search(r"# exit (\d)$", command)
    assert done.returncode == int(status[1] if status else 0), (command, done.stderr)
    printed = " ".join((done.stdout + done.stderr).split())
    for line in shown:
        if line.strip() != "...":
            assert " ".join(line.split()) in printed, (command, done.stdout)


@pytest.fixture(scope="module")
def first_imports():
    """The result and the knowledge base of each import of the demo's data that starts a page."""
    return {}


@pytest.mark.parametrize("page", RUNNING, ids=lambda page: page.stem)
def test_examples(page, tmp_path, forked, first_imports, request):
    for name in PUBLIC_FILES.get(page.stem, ()):
        shutil.copy(request.getfixturevalue("data") / name, tmp_path)
    needs_latex = "$ pdflatex" in page.read_text("utf-8")
    if needs_latex and subprocess.run("kpsewhich pgfplots.sty", shell=True).returncode:
        pytest.skip("LaTeX with pgfplots is not installed")
    for file in files("perfkb.demo").iterdir():
        if file.name.endswith(".csv"):
            shutil.copy(file, tmp_path)
    env = dict(os.environ)
    for name in ("PERFKB_KB", "COLUMNS"):  # pytest's workers may have a width, which wraps tables
        env.pop(name, None)
    env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), env["PATH"]])

    def run(*command):
        return subprocess.run(command, cwd=tmp_path, env=env, text=True, capture_output=True)

    def run_line(command):
        words, output = REDIRECTED.fullmatch(command).groups()
        if not is_plain_perfkb(words) or sys.platform != "linux":
            return run("bash", "-c", command)
        done = forked(shlex.split(words, comments=True)[1:], tmp_path, env)
        if output:
            (tmp_path / output).write_text(done.stdout, "utf-8")
        return done

    def run_once(command):
        kb = tmp_path / "perfkb.duckdb"
        if kb.exists() or not DEMO_IMPORT.match(command):
            return run_line(command)
        if command not in first_imports:
            first_imports[command] = run_line(command), kb.read_bytes()
        done, content = first_imports[command]
        kb.write_bytes(content)
        return done

    for language, title, body in BLOCK.findall(page.read_text("utf-8")):
        if title:
            (tmp_path / title).write_text(body, "utf-8")
        elif language == "python":
            with contextlib.chdir(tmp_path):
                exec(body, {})
        elif language == "console":
            for example in re.split(r"^\$ ", body.replace("\\\n", ""), flags=re.M)[1:]:
                command, *shown = example.splitlines()
                check(command, shown, run_once(command))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    links = re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", BLOCK.sub("", page.read_text("utf-8")))
    for target, anchor in links:
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            assert anchor in anchors_of(file), f"{target}#{anchor}"


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", ["commands", "questions"])
def test_the_references_are_current(name):
    written = runpy.run_path(str(ROOT / "docs" / "references.py"))[name]()
    assert (ROOT / "docs" / f"{name}.md").read_text("utf-8") == written, (
        "run: python docs/references.py"
    )


def test_the_readme_lists_every_page():
    readme, *others = PAGES
    text = readme.read_text("utf-8")
    assert [page.name for page in others if f"/{page.name})" not in text] == []
