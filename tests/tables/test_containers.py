"""Workbooks, Parquet, JSON and DataFrames; compressed, archived and piped; limits on unpacking."""

import bz2
import datetime
import gzip
import io
import json
import lzma
import zipfile

import openpyxl
import pandas
import pytest

from perfkb import PerfkbError
from perfkb.readers import archives

TEXT = b"instance,a,b\n1.10,1.5,timeout\n"
RUNS = [("a", "1.10", "solved", 1.5), ("b", "1.10", "timeout", None)]
FRAME = pandas.DataFrame(RUNS, columns=["algorithm", "instance", "status", "time"])


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def open_document(rows, repeats=1):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    head, *body = ("".join(map(cell.format, row)) for row in rows)
    body = "".join(
        f'<table:table-row table:number-rows-repeated="{repeats}">{row}</table:table-row>'
        for row in body
    )
    content = f"<table:table-row>{head}</table:table-row>{body}"
    sheet = f'<table:table table:name="runs">{content}</table:table>'
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
    }
    return zipped({**parts, "content.xml": f"<office:spreadsheet>{sheet}</office:spreadsheet>"})


SHEET = [
    ["March"],
    [],
    ["instance", "a", "b"],
    ["1.10", datetime.timedelta(seconds=1.5), "timeout"],
]
SAME = {
    "gzip": lambda: gzip.compress(TEXT),
    "bzip2": lambda: bz2.compress(TEXT),
    "xz in a zip from macOS": lambda: zipped(
        {"x/r.xz": lzma.compress(TEXT), "__MACOSX/x/._r.xz": b"\0"}
    ),
    "workbook with notes": lambda: workbook(notes=[["Read me"]], runs=SHEET),
    "OpenDocument": lambda: open_document([["instance", "a", "b"], ["1.10", "1.5", "timeout"]]),
    "Parquet": FRAME.to_parquet,
    "JSON Lines": lambda: FRAME.to_json(orient="records", lines=True),
    "JSON array": lambda: FRAME.to_json(orient="records", indent=2),
    "nested JSON": lambda: json.dumps({"instance": "1.10", "times": {"a": 1.5, "b": "timeout"}}),
}


@pytest.mark.parametrize("form", SAME)
def test_a_table_is_recognised_by_its_content(read, form):
    assert read(SAME[form]()).runs == RUNS


@pytest.mark.parametrize(
    "frame", [FRAME, FRAME.set_index(["algorithm", "instance"])], ids=["plain", "indexed"]
)
def test_a_dataframe(kb, stored, frame):
    kb.import_(frame, name="d", cutoff=9)
    assert stored() == RUNS


def test_standard_input_and_the_flags_that_map_words(cli, stored):
    text = "Program;Datei;Ende;Dauer\na;1.10;gut;1,5\nb;1.10;DNF;\n"
    flags = [
        "--column=Program=algorithm",
        "--instance=Datei",
        "--column=Ende=status",
        "--column=Dauer=time",
    ]
    done = cli(
        "import",
        "-",
        "--as=d",
        "--cutoff=9",
        *flags,
        "--status=gut=solved",
        "--status=DNF=timeout",
        input=text,
    )
    assert (done.returncode, stored()) == (0, RUNS)


@pytest.mark.parametrize(
    ("content", "listed"),
    [
        (
            lambda: zipped({"t/main.csv": TEXT, "t/other.csv": b"x"}),
            "2 files: t/main.csv, t/other.csv",
        ),
        (lambda: workbook(other=[["x", "y"]], **{"main.csv": SHEET}), "2 sheets: other, main.csv"),
    ],
)
def test_the_user_picks_among_members(kb, read, stored, tmp_path, content, listed):
    with pytest.raises(PerfkbError, match=listed):
        read(content())
    with pytest.raises(PerfkbError, match=r"Did you mean '.*main.csv'"):
        read(tmp_path / "r.csv" / "main.cvs")
    kb.import_(tmp_path / "r.csv", members=["main.csv"], name="d", cutoff=9)
    assert stored() == RUNS


def test_a_cell_of_a_workbook_is_named_by_its_row(read):
    with pytest.raises(PerfkbError, match=r"row 5, column 'b'.*'slow'"):
        read(workbook(runs=[*SHEET, ["j", 2, "slow"]]))


def test_the_error_of_a_formula_is_no_empty_cell(read):
    with pytest.raises(PerfkbError, match="row 5, column 'b': '#DIV/0!'"):
        read(workbook(runs=[*SHEET, ["j", 2, "#DIV/0!"]]))


def test_a_merged_cell_holds_for_all_its_rows(read):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in [
        [],
        [None, "family", "instance", "a"],
        [None, "miter", "i", 1],
        [None, None, "j", 2],
    ]:
        book.active.append(row)
    book.active.merge_cells("B3:B4")
    book.save(content)
    assert read(content.getvalue()).attributes == {"family": {"i": "miter", "j": "miter"}}


def test_a_dry_run_shows_the_reading_and_stores_nothing(kb, write):
    text = "tool,problem,host,time (ms)\na,i,big,1500\n"
    shown = {
        row["property"]: row["value"]
        for row in kb.import_(write(text), name="d", dry_run=True).rows
    }
    assert shown["role algorithm"] == "'tool'"
    assert shown["measure"] == "time in seconds, from 'time (ms)' in ms"
    assert shown["a run"] == "a on i: solved, time 1.5 s"
    assert not kb.path.exists()


def test_the_summary_hides_the_rounding_of_a_converted_time(kb, write):
    summary = kb.import_(write("tool,problem,time (ms)\na,i,0.14\n"), name="d")
    assert "a on i: solved, time 0.00014 s" in summary["value"]


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        lambda data: gzip.compress(gzip.compress(data)),
        lambda data: zipped({"r.csv": data}),
        lambda data: zipped({"[Content_Types].xml": b"", "xl/sharedStrings.xml": data}),
    ],
    ids=["gzip", "twice", "zip", "workbook"],
)
def test_what_expands_past_the_limit_is_refused(read, monkeypatch, pack):
    monkeypatch.setattr(archives, "FREE_BYTES", 2**20)
    with pytest.raises(PerfkbError, match="unpacks to more than 1 MiB and 200 times its size"):
        read(pack(b"a" * 2**22))


def test_endless_layers_and_damage_are_refused(read):
    packed = TEXT
    for _ in range(4):
        packed = gzip.compress(packed)
    with pytest.raises(PerfkbError, match="packed more than 3 times"):
        read(packed)
    for whole in (gzip.compress(TEXT), zipped({"r.csv": TEXT}), FRAME.to_parquet()):
        with pytest.raises(PerfkbError, match="cannot be read"):
            read(whole[:-9])


def test_too_many_cells_are_refused(read, monkeypatch):
    with pytest.raises(PerfkbError, match="more than 20,000 cells"):
        read("instance,a\ni,1" + "," * 20_000)
    monkeypatch.setattr(archives, "FREE_BYTES", 2**20)
    with pytest.raises(PerfkbError, match="the limit for a Parquet file"):
        read(pandas.DataFrame({"time": [1] * 2**20}).to_parquet())


def test_a_sheet_with_a_stray_cell_far_away_is_refused(read):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD1048576"] = "instance", 1
    book.save(content)
    with pytest.raises(PerfkbError, match="XFD1048576"):
        read(content.getvalue())
    with pytest.raises(PerfkbError, match="cannot be read"):
        read(open_document([["instance", "a"], ["i", *"1" * 200]], repeats=2 * 10**9))
