"""`into`, `with` and `show`: a script's files, as a paper needs them."""

import json
import re
import subprocess

import pytest

import perfkb
from perfkb import PerfkbError
from perfkb.answers.cells import number_format

RUNS = """algorithm,instance,family,result,time
a_1&,x/i,f%,sat,0.5
a_1&,x/j,g,unsat,3
a_1&,y/k,g,timeout,10
b,x/i,f%,sat,2
b,x/j,g,timeout,10
b,y/k,g,sat,8.25
"""
NAMES = "show 'a_1&' as 'Ash #1', b as 'Birch';"


@pytest.fixture
def runs(untouched, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return perfkb.open(untouched / "kb.duckdb")


@pytest.fixture(scope="module")
def untouched(tmp_path_factory):
    """A folder with the runs and their knowledge base, for all tests that must change nothing."""
    folder = tmp_path_factory.mktemp("untouched")
    (folder / "file0.csv").write_text(RUNS)
    (folder / "paper.tex").write_text("my paper")
    perfkb.open(folder / "kb.duckdb").import_(folder / "file0.csv", name="d", cutoff=10)
    return folder


def test_one_script_writes_every_format_with_the_display_names(runs, tmp_path):
    question = "table(score, solved) by family"
    files = ["t.tex", "t.md", "t.csv", "t.json"]
    script = (
        NAMES + "with digits = 1;" + ";".join(f"{question} into 'out/{file}'" for file in files)
    )
    runs.script(script)
    tex, markdown, csv, data = ((tmp_path / "out" / file).read_text("utf-8") for file in files)
    assert r"\multicolumn{2}{c}{Ash \#1}" in tex
    assert r"total & 3 & \textbf{7.8} & \textbf{2} & 10.1 & \textbf{2}" in tex
    assert "| f% | 1 | **0.5** | **1** | 2.0 | **1** |" in markdown
    assert csv.splitlines()[::3] == [
        "family,instances,Ash #1 score,Ash #1 solved,Birch score,Birch solved",
        "total,3,7.8,2,10.1,2",
    ]
    assert json.loads(data)["rows"][0]["Birch score"] == 2

    dates = [(tmp_path / "out" / file).stat().st_mtime_ns for file in files]
    runs.script(script)
    assert [(tmp_path / "out" / file).stat().st_mtime_ns for file in files] == dates
    runs.script(script.replace("digits = 1", "digits = 2"))
    assert "7.83" in (tmp_path / "out" / "t.tex").read_text("utf-8")


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("rank into 'paper.tex'", "does not look as if perfkb"),
        ("rank into 'file0.csv'", "does not look as if perfkb"),
        ("rank into 'kb.duckdb'", "must end in"),
        ("rank into './first.tex'", "two statements"),
        ("rank into 'paper.tex/x.tex'", "cannot write"),
        ("rank with digits = 1.5", "whole number"),
        ("rank with widht = column", "Did you mean 'width'"),
        ("rank with label = 'a}\\input{x'", "only letters"),
        ("rank with columns = [scor]", "Did you mean 'score'"),
        ("rank into 'c.tex' with chart = cactus, x = [3, 1]", "lower one first"),
        ("rank into 'c.tex' with chart = profile, x = [0, 5]", "logarithmic"),
        ("show c as 'C'", "unknown algorithm"),
        ("show 'a_1&' as 'b'; rank", "both be shown"),
    ],
)
def test_a_refused_script_changes_no_file(untouched, monkeypatch, statement, message):
    monkeypatch.chdir(untouched)
    before = {file: file.read_bytes() for file in untouched.iterdir()}
    with pytest.raises(PerfkbError, match=message):
        perfkb.open("kb.duckdb").script(f"rank into 'first.tex'; {statement}")
    assert {file: file.read_bytes() for file in untouched.iterdir()} == before


def test_a_mark_changes_the_picture_and_not_the_statistics(runs):
    plain, marked = runs.script(
        f"{NAMES} compare('a_1&', b); compare('a_1&', b) with mark = folder"
    )
    assert marked.rows == plain.rows
    spec = runs.plot(marked, x=(1, 5), bare=True).spec
    assert "title" not in spec
    assert spec["encoding"]["x"]["title"] == "Ash #1: time (s)"
    marks = {row["series"]: row["tip0"] for row in spec["layer"][-1]["data"]["values"]}
    assert marks == {"x (2)": ["x/i", "x/j"], "y (1)": ["y/k"]}
    # The margin for unsolved runs lies beyond the range.
    assert spec["encoding"]["x"]["scale"]["domain"][1] > 5


def test_a_picture_has_the_width_that_was_asked_for(runs):
    picture = runs.plot(runs.query("rank"), width="8.5cm", bare=True, y=(0, 4))
    width = re.search(rb'width="([\d.]+)"', picture.as_bytes(".svg"))[1]
    assert float(width) == pytest.approx(8.5 / 2.54 * 72, abs=1)
    assert picture.spec["encoding"]["y"]["scale"]["domain"] == [0, 4]


def test_tables_and_pgfplots_fit_two_columns(load, program, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runs = load(RUNS, cutoff=10)
    many = "".join(f"solver_{a},i{i},f{i},{1 + a * i % 7}\n" for a in range(16) for i in range(60))
    load("algorithm,instance,family,time\n" + many, name="wide")
    statements = [
        "table(score, solved, vbs) by family from d into '0.tex' with width = page, label = 't:a'",
        "table(total) by family from wide into '1.tex'",
        "versus(b) from d into '2.tex' with columns = [algorithm, difference, p]",
        "rank from d into '3.tex' with chart = cdf, caption = '50% & more'",
        "rank from d into '4.tex' with chart = bars, bare = true",
        "diff('a_1&', b) from d into '5.tex' with chart = scatter",
        "rank from d by family into '6.tex' with chart = heatmap",
        "rank from d by family into '7.tex' with chart = bars",
        "portfolio(2) from d into '8.tex' with chart = sizes",
    ]
    runs.script(f"{NAMES} with width = column; {';'.join(statements)}")
    inputs = "".join(rf"\noindent\input{{{number}}}\clearpage" for number in range(len(statements)))
    (tmp_path / "paper.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage[margin=19mm]{geometry}"
        rf"\usepackage{{booktabs,graphicx,pgfplots}}\begin{{document}}{inputs}\end{{document}}"
    )
    if subprocess.run([program("kpsewhich"), "pgfplots.sty"], capture_output=True).returncode:
        pytest.skip("pgfplots is not installed")
    command = [program("pdflatex"), "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert not re.search("Overfull|too large", done.stdout), done.stdout
    page = subprocess.run([program("pdftotext"), "paper.pdf", "-"], capture_output=True, text=True)
    for text in ("Ash #1", "50% & more", "f59", "unsolved", "Continued"):
        assert text in page.stdout


@pytest.mark.parametrize(
    ("numbers", "digits", "texts"),
    [
        ([883.482, 0.00724], None, ["883.48200", "0.00724"]),
        ([883.482, 7.24e-9, 0], None, ["8.835e+02", "7.240e-09", "0"]),
        ([1.25, 0.004, -0.004, 0], 2, ["1.25", "<0.01", ">-0.01", "0.00"]),
        ([250.5, 3, 1.5, 2e-9], None, ["250.500", "3.000", "1.500", "<0.001"]),
        ([284, 253.0], 2, ["284", "253"]),
    ],
)
def test_a_column_has_one_notation(numbers, digits, texts):
    assert list(map(number_format(numbers, digits), numbers)) == texts


def test_short_times_get_a_unit_that_suits_them(load):
    kb = load("algorithm,instance,time\na,i,0.00000724\nb,i,0.0000885\n")
    assert re.search(r"score \(µs\).*\n.*\n.* 7\.240 ", str(kb.query("rank")))
    assert "(" not in str(kb.query("rank using minimize(time * 2)")).splitlines()[0]
