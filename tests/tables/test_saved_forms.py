"""A table as people save it gives the clean file's runs, or a message with place and cause."""

import re

import pytest

from perfkb import PerfkbError

HEAD = "algorithm,instance,status,time\n"
LONG = HEAD + "zoë,1.1,solved,1.5\nzoë,1.10,solved,2345.25\nb,1.1,solved,90\nb,1.10,timeout,\n"
WIDE = "instance,zoë,b\n1.1,1.5,90\n1.10,2345.25,timeout\n"
RUNS = [
    ("b", "1.1", "solved", 90),
    ("b", "1.10", "timeout", None),
    ("zoë", "1.1", "solved", 1.5),
    ("zoë", "1.10", "solved", 2345.25),
]
GERMAN = LONG.replace(",", ";").replace("1.5", "1,5")
SAME = {
    "decimal commas": GERMAN.replace("2345.25", "2345,25"),
    "points between thousands": GERMAN.replace("2345.25", "2.345,25"),
    "commas between thousands": LONG.replace("2345.25", '"2,345.25"'),
    "spaces between thousands": LONG.replace("2345.25", "2\u202f345.25"),
    "Excel's sep line": "sep=|\n" + LONG.replace(",", "|"),
    "UTF-16": LONG.replace(",", "\t").encode("utf-16"),
    "Windows-1252": LONG.encode("cp1252"),
    "decomposed accent": LONG.replace("ë", "e\u0308", 1),
    "mark and mixed line ends": "\ufeff" + LONG.replace("\n", "\r\n", 2).replace("90\n", "90\r"),
    "titles": "Results of March,,,\nMachine:,big,,\n,,,\n" + LONG,
    "empty rows and columns": re.sub(r"(?m)^(.+)$", r",\1,,", LONG).replace("\n,b", "\n\n,,,\n,b"),
    "comments and a footer": "# by make\n"
    + LONG
    + "# c,1.1,solved,3\n\nMeasured by the night job\n",
    "stray spaces": LONG.replace(",", " ,\xa0"),
    "quotes after spaces": LONG.replace(",solved", ', "solved"'),
    "letter case": LONG.replace(HEAD, "SOLVER,Benchmark,Status,Run_Time\n").replace(
        "timeout", "Timed out"
    ),
    "deviations": WIDE.replace("1.5", "1.5 ± 0.2").replace("90", "90(3)"),
    "infinity": WIDE.replace("timeout", "inf"),
    "colours": LONG.replace("timeout", "\x1b[31mtimeout\x1b[0m"),
    "units in cells": LONG.replace("1.5", "1500 ms").replace("90", "1m30s").replace(".25", ".25s"),
    "unit in the header": WIDE.replace(",b", ",b (min)")
    .replace("90", "1.5")
    .replace("zoë", "zoë [s]"),
    "row of units": LONG.replace(HEAD, HEAD + ",,,[s]\n"),
    "row of dashes": LONG.replace(HEAD, HEAD + "-,-,-,-\n"),
    "joined files": LONG.replace("b,1.1,", HEAD + "b,1.1,"),
    "sorted with its header": "\n".join(sorted(LONG.splitlines(), reverse=True)),
    "pandas' index": "\n".join(
        f"{n - 1 if n else ''},{line}" for n, line in enumerate(LONG.splitlines())
    ),
    "R's row names": 'zoë b\n"1.1" 1.5 90\n"1.10" 2345.25 timeout\n',
    "totals": WIDE + "Total,2346.75,90\n",
    "virtual best": "instance,zoë,b,VBS\n1.1,1.5,90,1.5\n1.10,2345.25,timeout,2345.25\n",
    "above the limit": WIDE.replace("timeout", ">5000"),
    "lined up": WIDE.replace(",", "    "),
    "Markdown": "```\n| instance | zoë | b |\n|---|--:|--:|\n"
    "| 1.1 | 1.5 | 90 |\n| 1.10 | 2345.25 | TO |\n```\n",
    "quoted Markdown": "> | instance | zoë | b |\n> |---|--:|--:|\n"
    "> | 1.1 | 1.5 | 90 |\n> | 1.10 | 2345.25 | TO |\n",
    "two header rows": ",zoë,,b,\ninstance,time,status,time,status\n"
    "1.1,1.5,ok,90,ok\n1.10,2345.25,ok,,timeout\n",
    "a flag for the status": LONG.replace("status", "timed_out")
    .replace("solved", "no")
    .replace("timeout", "YES"),
    "status under another name": LONG.replace("status", "ending"),
}


@pytest.mark.parametrize("form", SAME)
def test_the_same_runs(read, form):
    assert read(SAME[form]).runs == RUNS


@pytest.mark.parametrize(
    ("form", "note"),
    [
        ("Windows-1252", "read as windows-1252"),
        ("comments and a footer", "(?s)1 comment.*Measured by the night job"),
        ("deviations", "the first number is read"),
        ("units in cells", "converted to seconds"),
        ("joined files", "1 row that repeated the header"),
        ("totals", "left out the rows that are totals or remarks: Total"),
    ],
)
def test_nothing_is_dropped_or_retyped_in_silence(read, form, note):
    assert re.search(note, read(SAME[form]).notes)


@pytest.mark.parametrize(
    ("text", "message", "options", "last"),
    [
        (
            'instance,a\ni,"1,234"\n',
            "line 2, column 'a': '1,234' is ambiguous",
            {"decimal": ","},
            1.234,
        ),
        (
            "instance;a\nh;300\ni;1.234\n",
            "line 3, column 'a': '1.234' is ambiguous",
            {"decimal": ","},
            1234,
        ),
        (
            "instance,a,b\ni,1,DNF\n",
            "several ways.*b=measure",
            {"statuses": {"DNF": "crash"}},
            None,
        ),
        (
            "instance,a\nh,1\ni,DNF\n",
            "line 3, column 'a'.*'DNF'",
            {"statuses": {"DNF": "crash"}},
            None,
        ),
        (
            HEAD + "b,h,ok,1\nB,i,ok,2\n",
            "line 3, column 'algorithm'.*spelling",
            {"spellings": "merge"},
            2,
        ),
        (
            HEAD + "a,i,ok,1\nb,i,ok,n/a\n",
            "line 3, column 'time'.*has no value",
            {"statuses": {"": "crash"}},
            None,
        ),
        ("instance,a\ni,-1\n", "line 2, column 'a'.*'-1'", {"statuses": {"-1": "crash"}}, None),
        (
            HEAD + "a,i,fine,1\n",
            "line 2, column 'status'.*'fine'",
            {"statuses": {"fine": "solved"}},
            1,
        ),
        (
            "tool,file,time,solved\na,i,2,JA\n",
            "line 2, column 'solved'.*'JA'",
            {"statuses": {"ja": "solved"}},
            2,
        ),
        (
            "tool,file,time,exit code\na,i,2,10\n",
            "line 2, column 'exit code'",
            {"statuses": {"10": "sat"}},
            2,
        ),
        ("instance,a\ni,1\nj,2\nmean,7\n", "line 4.*'mean' may be a total", {"totals": "keep"}, 7),
        (
            HEAD + "a,Total,ok,9\na,i,ok,1\n",
            "line 2.*'Total' may be a total",
            {"totals": "drop"},
            1,
        ),
        (
            "instance,a\n求解亜,1\n".encode("shift_jis"),
            "(?s)not text in UTF-8.*--encoding",
            {"encoding": "sjis"},
            1,
        ),
        ("instance,a\ni,1\n".encode("utf-16-le"), "line 1.*NUL", {"encoding": "utf-16-le"}, 1),
    ],
)
def test_what_is_ambiguous_is_refused_until_a_flag_settles_it(read, text, message, options, last):
    with pytest.raises(
        PerfkbError, match=f"r.csv.*{message.removeprefix('(?s)')}".replace(".*", "(?s:.*)")
    ):
        read(text)
    assert read(text, **options).runs[-1][-1] == last


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("instance,a,b\ni,1,2\nj,3\n", "line 3: this row has fewer"),
        ("instance,a,b\ni,1,5,2\n", "line 2: this row has more"),
        ("instance,a\ni,#DIV/0!\nj,1\n", "line 2, column 'a': '#DIV/0!'"),
        ("instance,a\ni,1_000\nj,1\n", "line 2, column 'a': '1_000'"),
        ("instance,a\ni,1:30\nj,1\n", "line 2, column 'a': '1:30'"),
        ("instance,a\ni,5 ms\nj,1\n", "line 2, column 'a': '5 ms' has a unit, but other"),
        (
            "tool,file,ending,time\na,i,ok,1\nb,i,timeout,5\nc,i,,2\n",
            "line 4, column 'ending'.*an empty cell",
        ),
        (HEAD + "a,i,ok,5 MB\n", "line 2, column 'time': the unit of '5 MB' does not fit"),
        (HEAD + 'a,"two\nlines",ok,1\n\na,j,ok,x\n', "line 5, column 'time'"),
        (HEAD + 'a,"i,ok,1\na,j,ok,1\na,k",ok,1\n', "line 2: a quote opens here and swallows"),
        (
            "instance,size,a\ni,1O0,1\nj,200,1\nk,300,1\n",
            "line 2, column 'size': '1O0' is not a number",
        ),
        (
            '{"instance": "i", "a": 1}\n{"instance": "j", "a": 1,}\n',
            "line 2: this is not a table in JSON",
        ),
        ('{"instance": "i", "a": 1, "a": 2}\n', "the key 'a' twice"),
    ],
)
def test_a_fault_is_named_with_its_place(read, text, message):
    with pytest.raises(PerfkbError, match=message):
        read(text)


def test_a_late_row_changes_nothing_about_the_earlier_ones(read):
    rows = "".join(f"a,i{n},ok,{n % 7}\n" for n in range(30_000))
    assert read(HEAD + rows + "z,i,ok,2.7\n").runs[-1] == ("z", "i", "solved", 2.7)
    with pytest.raises(PerfkbError, match="line 30002: this row has more"):
        read(HEAD + rows + "z,i,ok,2,7,1,1\n")


def test_names_that_met_on_an_instance_stay_apart(read):
    assert [run[0] for run in read(HEAD + "abc,i,ok,1\nABC,i,ok,2\n").runs] == ["ABC", "abc"]


def test_the_parts_of_a_name_keep_their_spelling(read):
    found = read(
        "tool,mode,file,time\na,main,i,1\nb,MAIN,i,2\n",
        columns={"tool": "algorithm", "mode": "algorithm"},
    )
    assert found.attributes["mode"] == {"a/main": "main", "b/MAIN": "MAIN"}


def test_merged_labels_take_their_commonest_spelling_but_flags_keep_their_case(read):
    text = "codec,flag,time\nlz4,-O,1\nLZ4,-o,2\nlz4,-x,3\n"
    settings = read(text, spellings="merge", reader="configurations").attributes
    assert (set(settings["codec"].values()), len(set(settings["flag"].values()))) == ({"lz4"}, 3)
    kept = read(text, columns={"codec": "text"}, reader="configurations").attributes
    assert set(kept["codec"].values()) == {"lz4", "LZ4"}


def test_a_message_in_a_column_of_errors_is_a_crash(read):
    found = read("tool,file,time,error\na,i,1,\nb,i,0.1,bad pointer\n")
    assert [run[2] for run in found.runs] == ["solved", "crash"]


def test_a_run_that_answered_without_a_time_is_pointed_out(read):
    assert "1 run gave an answer, but no value" in read(HEAD + "a,i,sat,1\nb,i,sat,n/a\n").notes


@pytest.mark.parametrize(
    "text",
    [
        "Formulas;;\n\nInstance;Family;ratio\n i ;miter;4,25\nbig\xa0one;MITER;1.234,5\n",
        'ratio instance family\n4.25 i miter\n1234.5 "big one" miter\n',
        '{"name": "i", "family": "miter", "ratio": 4.25}\n'
        '{"name": "big one", "family": "miter", "ratio": 1234.5}\n',
    ],
)
def test_attributes_as_people_save_them(load, write, text):
    kb = load("instance,a\ni,1\nbig one,2\n", attributes=write(text), spellings="merge")
    rows = kb.sql("select instance, family, ratio from instances order by 1").rows
    assert [tuple(row.values()) for row in rows] == [
        ("big one", "miter", 1234.5),
        ("i", "miter", 4.25),
    ]


def test_attributes_of_strangers_are_refused(load, write):
    with pytest.raises(PerfkbError, match="describes x, but the instances are called i"):
        load("instance,a\ni,1\n", attributes=write("instance,family\nx,miter\n"))


def test_a_table_of_nothing_but_times_numbers_its_instances(read):
    found = read("a,b\n1.5,2.25\n3.75,timeout\n")
    assert found.runs[1::2] == [("a", "r row 2", "solved", 3.75), ("b", "r row 2", "timeout", None)]
    assert "named after their rows" in found.notes
    assert [run[0] for run in read("level,speed\n1,2.25\n2,3.5\n").runs] == ["level=1", "level=2"]


def test_a_very_wide_table_reads_like_a_narrow_one(read):
    names = [f"a{n:02}" for n in range(40)]
    text = f"instance;family;{';'.join(names)};min\n" + "".join(
        f"{name};x;{';'.join(f'{n + first},5' for n in range(40))};{first},5\n"
        for name, first in (("i", 1), ("j", 2))
    )
    expected = [
        (a, i, "solved", n + first + 0.5)
        for n, a in enumerate(names)
        for i, first in (("i", 1), ("j", 2))
    ]
    assert read(text).runs == expected


def test_a_long_row_is_read_up_to_the_limit(read):
    text = 'algorithm,instance,time,note\na,i,1,"x"\nb,i,2,"{}"\n\n'
    assert len(read(text.format("x" * 200_000), columns={"note": "ignore"}).runs) == 2
    with pytest.raises(PerfkbError, match="line 3: this row has more than 8 MB"):
        read(text.format("x" * 9_000_000))


@pytest.mark.parametrize(
    ("cell", "seconds"), [("341 ms ± 20.9 µs", 0.341), ("2 s ± 3 ms", 2), ("~0.5 s", 0.5)]
)
def test_a_time_with_a_deviation_in_its_own_unit_or_a_tilde(read, cell, seconds):
    runs = read(f"algorithm,instance,time\na,i,{cell}\nb,i,1 s\n").runs
    assert runs[0] == ("a", "i", "solved", pytest.approx(seconds))


def test_a_first_row_with_measured_digits_is_no_header(read):
    runs = read("100,7335.681\n200,9372.411\n300,11550.743\n", cutoff=None).runs
    assert sorted(run[-1] for run in runs) == [7335.681, 9372.411, 11550.743]


def test_a_file_name_without_results_is_no_heading(read):
    found = read("file,cost,time\na.gr,3,1.5\nb.gr\nc.gr,4,2.5\nd.gr\ne.gr\nf.gr,5,1.5\n")
    assert "totals" not in found.notes and len(found.runs) == 3


def test_a_bound_beside_the_time_is_no_value(read):
    runs = read("algorithm,instance,time,conflicts\na,i,1.5,70\nb,i,>5000,>1330\n").runs
    assert runs == [("a", "i", "solved", 1.5, 70), ("b", "i", "timeout", None, None)]


def test_a_column_of_indicators_names_the_measures(read):
    rows = [
        f"{algorithm},ZDT1,{indicator},{run},{value + run}"
        for algorithm in ("NSGAII", "SMPSO")
        for indicator, value in (("EP", 0.25), ("HV", 0.5))
        for run in (0, 1)
    ]
    header = "Algorithm,Problem,IndicatorName,ExecutionId,IndicatorValue"
    runs = read("\n".join([header, *rows]), cutoff=None).runs
    assert runs[:2] == [("NSGAII", "ZDT1", "solved", n + 0.25, n + 0.5) for n in (0, 1)]


def test_a_row_of_units_may_repeat_the_headers_unit(read):
    found = read("algorithm,instance,time,memory (MB)\n,,s,MB\na,i,1.5,2\nb,i,2.5,3\n")
    assert found.runs[0] == ("a", "i", "solved", 1.5, 2e6)


def test_names_that_differ_in_a_no_break_space_are_asked_about(read):
    text = "algorithm,instance,time\na,php 1,1.5\na,php\xa01,1.6\nb,php 1,2.5\nb,php 1,2.6\n"
    with pytest.raises(PerfkbError, match="differ only in their spelling"):
        read(text)
    assert {run[1] for run in read(text, spellings="merge").runs} == {"php 1"}


def test_spaces_do_not_part_a_header_from_its_unit(read):
    runs = read("solver instance Time (ms)\na i 1500\nb i 2500\n").runs
    assert runs == [("a", "i", "solved", 1.5), ("b", "i", "solved", 2.5)]


def test_dollars_are_no_microseconds(read):
    text = "solver,instance,Tempo gasto (s),Custo total (US$)\na,i,1.5,70.25\nb,i,2.5,80.75\n"
    assert read(text, cutoff=None).runs[0] == ("a", "i", "solved", 1.5, 70.25)


def test_an_algorithm_that_is_never_feasible_is_asked_about(read):
    text = "algorithm,seed,cost,feasible\na,1,5,True\na,2,6,True\nb,1,1,False\nb,2,2,False\n"
    with pytest.raises(PerfkbError, match="'feasible' varies"):
        read(text, cutoff=None)
