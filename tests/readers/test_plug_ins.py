"""Readers of other packages, found as pip leaves them: a module beside a `.dist-info`."""

import subprocess
import sys

import pytest

from perfkb import PerfkbError, Unclear
from perfkb.readers import discovery, formats, recognition
from perfkb.readers.interface import Results

LAPS = """
from perfkb.readers.interface import Results

def recognises(file):
    return file.head.startswith("runner,course,millis")

def read(file):
    results = Results("laps", {"time": "lower"}, cutoff=10)
    for row in file.rows():
        status = "solved" if row["millis"] else "timeout"
        values = {"time": row["millis"] and row["millis"] / 1000}
        results.add(status, values, algorithm=row["runner"], instance=row["course"])
    return results
"""
TABLE = "runner,course,millis\nash,hill,1500\nelm,hill,\n"
ORDINARY = "algorithm,instance,time\nash,i,1\nelm,i,2\n"


@pytest.fixture
def install(write, tmp_path, monkeypatch):
    modules = []

    def install(package, code, reader="laps"):
        write(code, f"site/{package}.py")
        folder = f"site/{package}-1.0.dist-info"
        write(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n", f"{folder}/METADATA")
        write(f"[perfkb.readers]\n{reader} = {package}\n", f"{folder}/entry_points.txt")
        monkeypatch.syspath_prepend(tmp_path / "site")
        modules.append(package)
        recognition._plug_ins.cache_clear()

    yield install
    recognition._plug_ins.cache_clear()
    for name in modules:
        sys.modules.pop(name, None)


def test_the_command_finds_an_installed_reader(install, write, kb, tmp_path, monkeypatch):
    install("stopwatch", LAPS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    command = [sys.executable, "-m", "perfkb", "import", write(TABLE), "--as", "d", "--kb", kb.path]
    subprocess.run(command, check=True, capture_output=True)
    scores = {row["algorithm"]: row["score"] for row in kb.query("rank").rows}
    assert scores == {"ash": 1.5, "elm": 20}


@pytest.mark.parametrize("code", ["import absent_library", "def recognises(file): 1 / 0"])
def test_a_broken_one_does_not_stop_other_imports(install, write, kb, code):
    install("broken", code)
    assert "'laps' of the package broken failed" in kb.import_(write(ORDINARY), name="d").caption
    with pytest.raises(PerfkbError, match=r"\.csv: the reader 'laps' of the package broken failed"):
        kb.import_(write(TABLE), name="e", reader="laps")


def test_two_that_recognise_a_file_are_asked_about(install, write, kb):
    install("one", LAPS, "hyperfine")
    install("two", LAPS)
    with pytest.raises(Unclear, match=r"several plug-ins recognise this: one\.hyperfine, laps"):
        kb.import_(write(TABLE), name="d")
    assert kb.import_(write(TABLE), name="d", reader="one.hyperfine").context["runs"] == 2


@pytest.mark.parametrize(
    ("status", "values", "names", "message"),
    [
        ("ok", {}, {}, "unknown status 'ok'"),
        ("solved", {"time": -1}, {}, "cannot be negative"),
        ("solved", {"time": {1}}, {}, "'time' must be a number or a text, not a set"),
        ("solved", {"time": [1, -1]}, {}, "cannot be negative"),
        ("solved", {"time": [1, 2], "cpu": [1]}, {}, "one value for each repetition"),
        (["solved"] * 3, {"time": [1, 2]}, {}, "one value for each repetition"),
        ("solved", {}, {"instance": 7}, "an instance must be a text"),
    ],
)
def test_what_a_reader_adds_is_checked(status, values, names, message):
    with pytest.raises(PerfkbError, match=message):
        Results("laps", {"time": "lower"}).add(status, values, **names)


def test_a_module_among_the_formats_is_built_in(write, monkeypatch):
    folder = write(LAPS, "formats/laps.py").parent
    monkeypatch.setattr(formats, "__path__", [*formats.__path__, str(folder)])
    try:
        assert discovery.built_in().keys() - recognition.READERS.keys() == {"laps"}
    finally:
        del sys.modules[f"{formats.__name__}.laps"], formats.laps


def test_repetitions_may_be_a_list_of_runs_or_lists_of_values(install, write, kb):
    code = """
from perfkb.readers.interface import Results

def recognises(file):
    return file.head == "laps"

def read(file):
    results = Results("laps", {"time": "lower"})
    results.add("solved", [{"time": 1, "lane": "x"}, {"time": 2, "lane": "x"}], algorithm="ash")
    results.add(["solved", "crash"], {"time": [3, None], "lane": "y"}, algorithm="elm")
    return results
"""
    install("stopwatch", code)
    kb.import_(write("laps"), name="d")
    runs = kb.sql("select algorithm, repetition, status, time, lane from runs order by all").rows
    assert [tuple(run.values()) for run in runs] == [
        ("ash", 1, "solved", 1, "x"),
        ("ash", 2, "solved", 2, "x"),
        ("elm", 1, "solved", 3, "y"),
        ("elm", 2, "crash", None, "y"),
    ]
