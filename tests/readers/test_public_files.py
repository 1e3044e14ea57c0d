"""Public files agree with the totals that they state. benchmarks/public_files.py reads them all."""

import bz2


def test_benchexec_counts_as_its_categories_do(kb, data):
    (file,) = (data / "tools").glob("*.xml.bz2")
    text = bz2.decompress(file.read_bytes()).decode()
    statuses = kb.import_(file, name="d").context["statuses"]
    for status, category in (("solved", "correct"), ("wrong", "wrong"), ("unknown", "unknown")):
        assert statuses[status] == text.count(f'title="category" value="{category}"')


def test_a_benchexec_table_ranks_as_the_files_that_it_was_made_from(kb, data):
    kb.import_(data / "tools/benchexec-table.csv", name="table", cutoff=10)
    kb.import_(*(data / "tools").glob("*_1004.results.xml"), name="files")
    assert kb.query("rank from 'table'").rows == kb.query("rank from files").rows


def test_the_best_of_a_maxsat_evaluation_is_its_vbs_column(kb, data):
    file = data / "tools/maxsat2024-weighted.csv"
    kb.import_(file, name="d", cutoff=3600)
    published = {}
    for line in file.read_text().splitlines()[1:]:
        name, *_, vbs = line.split(",")
        published[name] = "TIMEOUT" if vbs == "FAILED" else float(vbs)
    best = {row["instance"]: row["performance"] for row in kb.query("bestPerformance").rows}
    assert best == published
