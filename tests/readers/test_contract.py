"""What holds for every reader, on its sample."""

import gzip
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest

from perfkb import PerfkbError
from perfkb.readers.recognition import READERS
from perfkb.readers.tables.plan import LAYOUTS
from perfkb.store.records import STATUSES

SAMPLES = Path(__file__).parent / "samples"
each_reader = pytest.mark.parametrize("reader", [*READERS, *LAYOUTS])


@pytest.fixture(scope="module")
def clean(read):
    return cache(lambda reader: read(SAMPLES / reader))


def changed(reader, folder, change):
    shutil.copytree(SAMPLES / reader, folder, dirs_exist_ok=True)
    for file in filter(Path.is_file, sorted(folder.rglob("*"))):
        file.write_bytes(change(file.read_bytes()))
    return folder


@each_reader
def test_it_is_recognised_by_content_and_is_in_the_manual(read, clean, reader):
    found = clean(reader)
    assert found == read(SAMPLES / reader, reader)
    assert {"solved"} <= {run["status"] for run in found.runs} <= {*STATUSES, None}
    assert f" `{reader}`" in (SAMPLES.parents[2] / "docs/formats.md").read_text("utf-8")


@each_reader
def test_saving_it_another_way_changes_nothing(read, clean, reader, tmp_path):
    for change in (
        lambda data: gzip.compress(b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")),
        lambda data: data.decode().encode("utf-16"),
    ):
        assert read(changed(reader, tmp_path, change)) == clean(reader)


@each_reader
def test_all_its_runs_are_stored_and_a_second_copy_adds_none(kb, clean, reader):
    files = sorted((SAMPLES / reader).iterdir())
    stored = kb.import_(*files, *files, name="d", cutoff=10, dry_run=True).context["runs"]
    assert stored == sum(bool(run["status"]) for run in clean(reader).runs)


@each_reader
def test_forcing_it_on_another_format_never_crashes(read, reader):
    with pytest.raises(PerfkbError):
        read(SAMPLES / ("long" if reader == "benchexec" else "benchexec"), reader)
    for other in ("aslib", "hyperfine"):
        with suppress(PerfkbError):
            read(SAMPLES / other, reader)


def test_a_plain_table_loads_no_parser_of_another_format(kb):
    code = f"""import perfkb, sys
perfkb.open({str(kb.path)!r}).import_({str(SAMPLES / "long/runs.csv")!r}, name="d", cutoff=10)
parsers = ("yaml", "arff", "pyexpat", "xml.etree", "python_calamine")
print([name for name in parsers if name in sys.modules])"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "[]\n"
