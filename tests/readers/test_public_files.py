"""Where a public file's source states totals, they agree. `benchmarks/public_files.py` imports all such files."""

import bz2


def test_benchexec_counts_as_its_categories_do(kb, data):
    (file,) = (data / "tools").glob("*.xml.bz2")
    text, statuses = (
        bz2.decompress(file.read_bytes()).decode(),
        kb.import_(file, name="d").context["statuses"],
    )
    for status, category in (("solved", "correct"), ("wrong", "wrong"), ("unknown", "unknown")):
        assert statuses[status] == text.count(f'title="category" value="{category}"')


def test_a_benchexec_table_ranks_as_the_files_that_it_was_made_from(kb, data):
    kb.import_(data / "tools/benchexec-table.csv", name="table", cutoff=10)
    kb.import_(*(data / "tools").glob("*_1004.results.xml"), name="files")
    assert kb.query("rank from 'table'").rows == kb.query("rank from files").rows


def test_the_best_of_a_maxsat_evaluation_is_its_vbs_column(kb, data):
    file = data / "tools/maxsat2024-weighted.csv"
    kb.import_(file, name="d", cutoff=3600)
    published = {
        line.split(",")[0]: line.split(",")[-1] for line in file.read_text().splitlines()[1:]
    }
    best = {row["instance"]: row["performance"] for row in kb.query("bestPerformance").rows}
    assert best == {
        name: "TIMEOUT" if cell == "FAILED" else float(cell) for name, cell in published.items()
    }
