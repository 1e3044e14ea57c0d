"""A file is replaced only if perfkb wrote it, and a knowledge base never."""

import json
import shutil
import struct
import zlib
from functools import cache
from xml.etree import ElementTree

import pytest

import perfkb
from perfkb import PerfkbError

RUNS = "algorithm,instance,time\na,i,1\nb,i,2\na,j,3\nb,j,1\n"
TABLES = ["tex", "md", "csv", "json"]
PICTURES = ["svg", "pdf", "png", "html"]
WAYS = [
    *(("into", suffix) for suffix in TABLES + PICTURES),
    ("plot", "svg"),
    ("plot", "tex"),
    ("report", "html"),
    ("plan", "toml"),
    ("plan", "txt"),
]


@pytest.fixture(scope="module")
def runs_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("own") / "runs.csv"
    file.write_text(RUNS)
    return file


@pytest.fixture(scope="module")
def loaded(runs_file):
    kb = perfkb.open(runs_file.with_name("kb.duckdb"))
    kb.import_(runs_file, name="d", cutoff=10)
    return kb


@pytest.fixture
def writes(loaded, runs_file):
    """Writes a file in one of the `WAYS`, with a content that depends on the cutoff."""
    kb, ranking = loaded, cache(lambda cutoff: loaded.query(f"rank cutoff {cutoff}"))

    def writes(way, file, cutoff):
        if file.suffix[1:] in PICTURES:
            pytest.importorskip("vl_convert")
        if way == "into":
            kb.script(f"rank cutoff {cutoff} into '{file}'")
        elif way == "plot":
            kb.plot(ranking(cutoff), file)
        elif way == "report":
            kb.report("d", file, f"cutoff {cutoff}")
        else:
            kb.import_(runs_file, name="e", cutoff=cutoff, dry_run=True, save_plan=file)

    return writes


@pytest.mark.parametrize(("way", "suffix"), WAYS)
def test_only_its_own_file_is_replaced(writes, loaded, tmp_path, way, suffix):
    file = tmp_path / f"out.{suffix}"
    writes(way, file, 10)
    first = file.read_bytes()
    writes(way, file, 2)
    assert file.read_bytes() != first

    # Neither a likeness to its own files nor one of them inside makes a file perfkb's.
    lookalike = b'{"rows": []}' if suffix == "json" else b"rank,algorithm\n[[plan]]\n"
    for mine in (lookalike, b"<p>" + first + b"</p>" * 100, loaded.path.read_bytes()):
        file.write_bytes(mine)
        with pytest.raises(PerfkbError, match=r"does not look as if|belongs to a knowledge base"):
            writes(way, file, 10)
        assert file.read_bytes() == mine


@pytest.mark.parametrize("suffix", TABLES)
def test_a_checkout_with_other_line_ends_is_still_its_own(writes, tmp_path, suffix):
    writes("into", tmp_path / "a" / f"t.{suffix}", 10)
    file = shutil.copytree(tmp_path / "a", tmp_path / "b") / f"t.{suffix}"
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    writes("into", file, 2)
    assert b"\r" not in file.read_bytes()


def test_a_mark_leaves_the_file_valid(writes, tmp_path):
    for suffix in ("json", "svg", "png", "pdf"):
        writes("into", tmp_path / f"t.{suffix}", 10)
    assert len(json.loads((tmp_path / "t.json").read_text())["rows"]) == 2
    assert ElementTree.parse(tmp_path / "t.svg").getroot().tag.endswith("svg")
    pdf = (tmp_path / "t.pdf").read_bytes()
    *_, offset, end = pdf.split()
    assert end == b"%%EOF" and pdf[int(offset) :].startswith(b"xref")
    chunks = (tmp_path / "t.png").read_bytes()[8:]
    while chunks:
        (size,) = struct.unpack(">I", chunks[:4])
        assert chunks[8 + size : 12 + size] == struct.pack(">I", zlib.crc32(chunks[4 : 8 + size]))
        chunks = chunks[12 + size :]


def test_a_plan_cannot_take_the_place_of_a_new_knowledge_base(kb, write):
    with pytest.raises(PerfkbError, match="is the knowledge base"):
        kb.import_(write(RUNS), name="d", save_plan=kb.path)
    assert not kb.path.exists()
