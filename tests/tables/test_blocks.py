"""Sheets that are not one rectangle, and the flags that pick lines and columns."""

import pytest

import perfkb
from perfkb import PerfkbError

ASH, ELM = "i.cnf,1.5\nj.cnf,2.5\n", "i.cnf,3.5\nj.cnf,4.5\n"
HEAD = "instance,time\n"
RUNS = [
    ("ash", "i.cnf", "solved", 1.5),
    ("ash", "j.cnf", "solved", 2.5),
    ("elm", "i.cnf", "solved", 3.5),
    ("elm", "j.cnf", "solved", 4.5),
]
STACKED = {
    "titles": f"ash\n{HEAD}{ASH}\nelm\n{HEAD}{ELM}",
    "banners": f"== solver: ash ==\n{HEAD}{ASH}== solver: elm ==\n{HEAD}{ELM}",
    "one header": f"{HEAD}ash,\n{ASH}elm,\n{ELM}",
    "swapped columns": f"ash\n{HEAD}{ASH}elm\ntime,instance\n3.5,i.cnf\n4.5,j.cnf\n",
    "summary rows": f"ash\n{HEAD}{ASH}Total,4.0\n\nelm\n{HEAD}{ELM}Total,8.0\n",
    "appended": "solver,instance,time\nash,i.cnf,1.5\nash,j.cnf,2.5\n"
    "*** again ***\ntime,solver,instance\n3.5,elm,i.cnf\n4.5,elm,j.cnf\n",
    "same rows": f"instance,ash\n{ASH}\ninstance,elm\n{ELM}",
}


@pytest.mark.parametrize("form", STACKED)
def test_blocks_are_one_table(read, form):
    assert read(STACKED[form], cutoff=60).runs == RUNS


def test_unrelated_blocks_are_offered_by_their_lines(load):
    text = f"{HEAD}{ASH}\nmachine,cores,memory\nbig,64,512\n"
    with pytest.raises(perfkb.Unclear, match="--rows 1-3"):
        load(text)


@pytest.mark.parametrize("rows", ["1,3-4", "3-4"])
def test_rows_come_with_their_header(read, rows):
    found = read(f"{HEAD}warm.cnf,9.5\n{ASH}late.cnf,x\n", rows=rows, algorithm="ash")
    assert found.runs == RUNS[:2]


def test_the_only_text_column_may_hold_commas(read):
    found = read("instance,time\nf(1,x),1.5\ng,2.5\nh(a,b,c),3.5\n", algorithm="a")
    assert [run[1::2] for run in found.runs] == [("f(1,x)", 1.5), ("g", 2.5), ("h(a,b,c)", 3.5)]


def test_a_second_header_row_names_the_statistics(read):
    text = "case,time,,\n,min,mean,max\nc1,1.5,2.5,3.5\nc2,4.5,5.5,9.5\n"
    found = read(text, cutoff=None, algorithm="a", reader="long")
    assert [run[3] for run in found.runs] == [2.5, 5.5]


def test_a_name_overrules_a_pattern(read):
    text = "instance,f_a,f_b,ash,f_elm\ni.cnf,1,2,1.5,3.5\nj.cnf,3,4,2.5,4.5\n"
    found = read(text, columns={"f_elm": "time of elm", "ash": "time of ash", "f_*": "attribute"})
    assert (found.runs, set(found.attributes)) == (RUNS, {"f_a", "f_b"})


def test_columns_that_the_user_has_explained_cast_no_doubt(read):
    text = "instance,f_a,f_b,ash,elm\ni.cnf,1,2,1.5,3.5\nj.cnf,3,4,2.5,4.5\n"
    assert read(text, cutoff=10, columns={"f_*": "attribute"}).runs == RUNS


def test_an_appended_experiment_may_number_its_runs_anew(load):
    text = "solver,instance,run,time\n" + "".join(
        f"{solver},i,{run},{run + half}\n"
        for half in (0.25, 0.5)
        for solver in "ab"
        for run in (1, 2)
    )
    with pytest.raises(perfkb.Unclear, match="same number under 'run' twice") as refusal:
        load(text)
    assert load(text, **refusal.value.offers[0].options).describe().context["runs"] == 8


def test_no_cutoff_is_invented(load):
    text = "solver,instance,status,time\na,i,ok,7.5\nb,i,timeout,\n"
    with pytest.raises(perfkb.Unclear) as refusal:
        load(text)
    assert [offer.options for offer in refusal.value.offers] == [{"cutoff": "none"}]
    load(text, cutoff="none")
    kb = load(text.replace(",i,", ",j,"))  # the plan remembers that there was none
    assert (kb.describe().context["cutoff"], kb.describe().context["runs"]) == (None, 4)
    load(text, name="limited", cutoff=60)
    with pytest.raises(PerfkbError, match="but these runs have none"):
        load(text, name="limited", cutoff="none")


def test_the_usual_percentile_is_the_time(load):
    header = "tool,file,memory_mb,startup_time,p50_ms,p99_ms\n"
    kb = load(header + "a,i,10,0.5,900,950\nb,i,20,2.5,100,990\n")
    assert kb.query("rank").rows[0]["score"] == 0.1


def test_a_dry_run_lists_the_signs(kb, write):
    rows = kb.import_(write("tool,file,time\na,i,1\nb,i,2\n"), name="d", dry_run=True).rows
    assert "a header for algorithms" in {row["property"]: row["value"] for row in rows}["signs for"]


def test_a_markdown_document_is_its_tables_under_their_headings(read, write):
    def table(rows):
        lines = [HEAD.strip(), "---,---", *rows.split()]
        return "".join(f"| {line.replace(',', ' | ')} |\n" for line in lines)

    prose = "We ran it, twice, on 2 machines where |V| is small.\n\n"
    text = f"# Results\n\n{prose}## ash\n\n{prose}{table(ASH)}\n## elm\n{table(ELM)}\n# Licence\n"
    assert read(write(text + prose, "README.md"), cutoff=60).runs == RUNS


def test_a_second_number_of_the_run_is_no_measure(read):
    rows = (
        f"{threads},{100 + run},{run},{9 / threads + run / 7:.3f}\n"
        for threads in (1, 2, 4)
        for run in (1, 2, 3)
    )
    found = read("threads,seed,run,time\n" + "".join(rows), reader="configurations")
    assert found.measures == ["time"]
