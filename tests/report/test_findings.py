import html
import re

import pytest

from perfkb import PerfkbError

GAP = "algorithm,instance,status,time\na,i,solved,9\nb,i,solved,2\na,j,solved,7\n"


def findings(answer):
    return {row["section"]: row["findings"] for row in answer.rows}


def test_a_planted_model_is_found_and_each_query_on_the_page_runs(shown, reported):
    answer, file = reported("tool", "where revision != 2")
    found = findings(answer)
    assert "in revision 3" in found["Model"]
    assert next(iter(found)) == "What the options do"
    assert "in revision 3: cache raises time by 4" in found["What the options do"]
    assert re.match(r"cache moves time most, by (40|39\.9)", found["Influences"])
    assert "The best measurement is 80" in found["Best configuration"]
    assert "for cache, from 1 to 3" in found["Changes"]
    queries = re.findall(r'<pre class="query"><code>(.*?)</code>', file.read_text("utf-8"))
    assert len(queries) == 8
    assert all("revision != 2" in shown.query(html.unescape(query)).caption for query in queries)


def test_missing_runs_come_first_and_rank_nobody_until_a_clause_settles_them(load, tmp_path):
    kb = load(GAP, cutoff=10)
    file = tmp_path / "r.html"
    found = findings(kb.report("d", file))
    assert next(iter(found)) == "Data" and "1 missing" in found["Data"]
    assert "not ranked" in found["Ranking"] and "missing worst" in found["Ranking"]
    for clause, winner in (("missing worst", "a"), ("missing drop", "b")):
        assert findings(kb.report("d", file, clause))["Ranking"].startswith(f"{winner} ranks first")


def test_a_report_is_the_same_every_time(shown, reported, tmp_path):
    _, first = reported("odd", "")
    shown.report("odd", tmp_path / "second.html")
    assert (tmp_path / "second.html").read_bytes() == first.read_bytes()


@pytest.mark.parametrize(
    ("dataset", "clauses", "message"),
    [
        ("solver", "", "Did you mean 'solvers'"),
        ("solvers", "top 3", "expected the clauses"),
        ("solvers", "using par3", "unknown criterion"),
        ("solvers", "where famly = 'a'", "Did you mean 'family'"),
        ("solvers", "cutoff 50", "cut off at 2 s"),
        ("solvers", "among [nobody]", "nobody"),
    ],
)
def test_a_refusal_keeps_the_old_report(shown, write, dataset, clauses, message):
    file = write("old", "r.html")
    with pytest.raises(PerfkbError, match=message):
        shown.report(dataset, file, clauses)
    assert file.read_text() == "old"
