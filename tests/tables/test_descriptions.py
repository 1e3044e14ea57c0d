"""Every table that a person could explain can be read without editing it."""

import io
import itertools
import random
import tarfile

import pytest

from perfkb import PerfkbError

RUNS = [("ash", "a.cnf", "solved", 1.5), ("ash", "b.cnf", "solved", 2.25)]
RUNS += [("elm", "a.cnf", "solved", 3.75), ("elm", "b.cnf", "solved", 0.004)]
ROWS = "".join(f"{algorithm},{instance},{time}\n" for algorithm, instance, _, time in RUNS)
FORMS = {
    "no header": (ROWS, {}),
    "a stated header": ("x,y,z\ntool,file,time\n" + ROWS, {"header": "2"}),
    "a time under any name": ("wer,was,lang\n" + ROWS, {}),
    "short rows": ("tool,file,time,remark\n" + ROWS, {}),
    "units by row": (
        "tool,file,took,unit\n" + ROWS.replace("\n", ",s\n").replace("0.004,s", "4,ms"),
        {},
    ),
    "names in their first row only": (
        "tool,file,time\n" + ROWS.replace("ash,b", ",b").replace("elm,b", ",b"),
        {},
    ),
    "a unit after the name": ("file,time_ash_ms,time_elm_ms\na.cnf,1500,3750\nb.cnf,2250,4\n", {}),
    "a row for each algorithm": ("tool,a.cnf,b.cnf\nash,1.5,2.25\nelm,3.75,0.004\n", {}),
    "stated owners": (
        "file,x,y\na.cnf,1.5,3750\nb.cnf,2.25,4\n",
        {"columns": {"x": "time of ash", "y": "time (ms) of elm"}},
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_same_runs(read, form):
    text, options = FORMS[form]
    assert read(text, **options).runs == RUNS


def test_a_metric_in_each_row(read):
    rows = [f"{a},{i},time,{time}\n{a},{i},cost,7\n" for a, i, _, time in RUNS]
    assert read("tool,file,metric,value\n" + "".join(rows)).runs == [(*run, 7) for run in RUNS]


def test_a_member_of_a_tar_archive(read):
    content, packed = f"tool,file,time\n{ROWS}".encode(), io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        member = tarfile.TarInfo("results/r.csv")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    assert read(packed.getvalue()).runs == RUNS


def test_each_run_is_held_to_its_instances_limit(read):
    text = "tool,file,time limit,time\nash,a,10,12.5\nelm,a,10,8.5\nash,b,60,12.5\nelm,b,60,61.5\n"
    assert [run[2] for run in read(text, cutoff=None).runs] == [
        "timeout",
        "solved",
        "solved",
        "timeout",
    ]
    with pytest.raises(PerfkbError, match="which differ on one instance"):
        read(text.replace("elm,a,10", "elm,a,20"), cutoff=None)


def test_one_run_far_beyond_the_cutoff_casts_no_doubt_on_the_unit(read):
    rows = "".join(f"ash,p{n},ok,{n % 50 + 0.5}\n" for n in range(200))
    assert len(read(f"tool,file,status,time\n{rows}ash,q,timeout,400\n", cutoff=60).runs) == 201
    with pytest.raises(PerfkbError, match="far beyond the cutoff"):
        read(f"tool,file,status,time\n{rows}", cutoff=0.06)


@pytest.mark.parametrize("cells", ["04/03/2023 30/11/2022", "3/4/2023 11/30/2022"])
def test_dates_compare_as_dates(load, write, cells):
    first, second = cells.split()
    kb = load(
        "instance,a\ni,1\nj,2\n", attributes=write(f"instance,added\ni,{first}\nj,{second}\n")
    )
    assert [row["added"] for row in kb.sql("from instances order by 2").rows] == [
        "2023-03-04",
        "2022-11-30",
    ]


def test_dates_that_do_not_show_their_order_are_asked_about(load, write):
    with pytest.raises(PerfkbError, match=r"(?s)--dates day-first.*--dates month-first"):
        load(
            "instance,a\ni,1\nj,2\n",
            attributes=write("instance,added\ni,04/03/2023\nj,01/02/2022\n"),
        )


def test_timeouts_at_a_shorter_limit_do_not_join(load):
    load("tool,file,status,time\nash,i,ok,3000\nash,j,timeout,5000\n", cutoff=5000)
    with pytest.raises(PerfkbError, match="the timeouts took about 60 s, but the cutoff is 5000 s"):
        load("tool,file,status,time\nelm,i,timeout,60.02\nelm,j,ok,3\n")


def test_two_columns_of_answers_before_the_solvers(load):
    """The layout of the SAT Competition 2022, where an unsolved run holds two cutoffs."""
    chance, solvers = random.Random(0), [f"kissat_{letter}" for letter in "abcdef"]
    times = [[round(chance.uniform(1, 9000), 2) for _ in solvers] for _ in range(30)]
    times = [[time if time < 5000 else 10000.0 for time in row] for row in times]
    lines = [
        f"{n:032x},f{n}.cnf,unknown,{'un' * (n % 2)}sat,{','.join(map(str, row))}"
        for n, row in enumerate(times)
    ]
    kb = load(
        "\n".join([f"hash,benchmark,verified-result,claimed-result,{','.join(solvers)}", *lines]),
        cutoff=5000,
    )

    def par2(members):
        return sum(min(row[at] for at in members) for row in times) / len(times)

    assert kb.query("rank").rows[0]["score"] == pytest.approx(min(par2([at]) for at in range(6)))
    best = min(map(par2, itertools.combinations(range(6), 3)))
    assert kb.query("portfolio(3)").rows[-1]["score"] == pytest.approx(best)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("время (мс)", 0.012), ("Zeit in Minuten", 720), ("tiempo (milisegundos)", 0.012)],
)
def test_units_in_other_languages(read, header, seconds):
    assert read(f"tool,file,{header}\nash,a,12\n").runs == [("ash", "a", "solved", seconds)]


def test_an_unknown_unit_is_asked_about(read):
    with pytest.raises(PerfkbError, match=r"'Std' in the header 'Zeit \(Std.\)' may be a unit"):
        read("tool,file,Zeit (Std.)\nash,a,12\n")


def test_a_pivot_table_of_two_measures(read):
    text = ",time,time,mem,mem\ntool,ash,elm,ash,elm\nfile,,,,\n"
    text += "a.cnf,1.5,3.75,7,8\nb.cnf,2.25,0.004,9,6\n"
    assert [run[:4] for run in read(text).runs] == RUNS


def test_a_gain_in_percent_is_no_algorithm(read):
    found = read("file,ash,elm,Gewinn\na,7.82,46.69,83.3\nb,42.13,14.4,-192.6\nc,27.5,25.0,-10.0\n")
    assert {run[0] for run in found.runs} == {"ash", "elm"}


def test_gaps_in_brackets_are_one_word(read):
    text = "file,ash,elm\na,1.5,(3.2%)\nb,(0.4%),2.5\nc,3.5,4.5\n"
    with pytest.raises(PerfkbError, match=r"'\(...\)' \(2 runs\)"):
        read(text)
    assert [run[2] for run in read(text, statuses={"(...)": "timeout"}).runs].count("timeout") == 2


def test_a_preset_may_be_called_sat(read):
    found = read("solver,config,file,time\nash,sat,a,1\nash,unsat,a,2\nash,plain,a,3\n")
    assert [run[0] for run in found.runs] == ["ash/plain", "ash/sat", "ash/unsat"]


def test_a_bound_shows_a_shorter_limit(load):
    load("file,ash\na,1.5\nb,>60\n", cutoff=60)
    with pytest.raises(PerfkbError, match="the timeouts took about 10 s, but the cutoff is 60 s"):
        load("file,elm\na,2.5\nb,>10\n")
