"""Every public result file imports. Where its source states totals, they agree."""

import bz2
import zipfile

import pytest

CUTOFFS = {"cloud": 1000, "smtcomp": 43200, "maxsat": 3600}


def imports(data, folder):
    for path in sorted((data / folder).iterdir()):
        if path.suffix == ".zip":
            members = [name for name in zipfile.ZipFile(path).namelist() if name.endswith(".csv")]
            yield from ([path / name] for name in members if "results" in name)
        elif folder == "sat" and path.is_dir():
            yield sorted(path.iterdir())
        elif "instances" not in path.name:
            yield [path]


@pytest.mark.parametrize("folder", ["aslib", "configurations", "releases", "sat", "tools"])
def test_every_file_imports(kb, data, folder):
    found = list(imports(data, folder))
    assert len(found) >= 5
    for number, files in enumerate(found):
        stated = (seconds for word, seconds in CUTOFFS.items() if word in str(files[0].relative_to(data)))
        cutoff = next(stated, 5000 if folder == "sat" else None)
        assert kb.import_(*files, name=f"d{number}", cutoff=cutoff).context["statuses"]["solved"] > 0, files


def test_benchexec_counts_as_its_categories_do(kb, data):
    (file,) = (data / "tools").glob("*.xml.bz2")
    text, statuses = bz2.decompress(file.read_bytes()).decode(), kb.import_(file, name="d").context["statuses"]
    for status, category in (("solved", "correct"), ("wrong", "wrong"), ("unknown", "unknown")):
        assert statuses[status] == text.count(f'title="category" value="{category}"')


def test_a_benchexec_table_ranks_as_the_files_that_it_was_made_from(kb, data):
    kb.import_(data / "tools/benchexec-table.csv", name="table", cutoff=10)
    kb.import_(*(data / "tools").glob("*_1004.results.xml"), name="files")
    assert kb.query("rank from 'table'").rows == kb.query("rank from files").rows


def test_the_best_of_a_maxsat_evaluation_is_its_vbs_column(kb, data):
    file = data / "tools/maxsat2024-weighted.csv"
    kb.import_(file, name="d", cutoff=3600)
    published = {line.split(",")[0]: line.split(",")[-1] for line in file.read_text().splitlines()[1:]}
    best = {row["instance"]: row["performance"] for row in kb.query("bestPerformance").rows}
    assert best == {name: "TIMEOUT" if cell == "FAILED" else float(cell) for name, cell in published.items()}
