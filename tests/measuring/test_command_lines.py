"""From flags to the commands that would run. Nothing runs here."""

import shlex
from collections import Counter

import pytest

from perfkb import PerfkbError
from perfkb.measuring.design import design
from perfkb.measuring.instances import find_instances
from perfkb.measuring.option_flags import read_options
from perfkb.measuring.planned_runs import plan
from perfkb.measuring.template import Template
from perfkb.spaces.sampling import sample


def filled(command, *options):
    space, spellings = read_options(options)
    template = Template(shlex.split(command), space, spellings)
    return [" | ".join(template.fill(each)) for each in sample(space, ["all"])]


@pytest.mark.parametrize(
    ("option", "kind", "words"),
    [
        ("x", "binary", "0 1"),
        ("x=0,1", "binary", "0 1"),
        ("x=-1..2", "numeric", "-1 0 1 2"),
        ("x=0..0.3:0.1", "numeric", "0 0.1 0.2 0.3"),
        ("x=1..20*4", "numeric", "1 4 16"),
        ("x=9,1..3", "numeric", "1 2 3 9"),
        ("x=0.5,1.0", "numeric", "0.5 1.0"),
        ("x=0.0000001,5", "numeric", "0.0000001 5"),
        ("x=3.9,3.10", "categorical", "3.9 3.10"),
        ("x=007,8", "categorical", "007 8"),
        ("x=lz4, zstd", "categorical", "lz4 zstd"),
        ("x=../a,b=c", "categorical", "../a b=c"),
    ],
)
def test_values_reach_the_command_as_they_were_typed(option, kind, words):
    assert read_options([option]).space.options["x"].kind == kind
    assert filled("{x}", option) == words.split()


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("p {on?-e}", ["p", "p | -e"]),
        ("p {!on?--no-e}", ["p | --no-e", "p"]),
        ("p -9{on?e}", ["p | -9", "p | -9e"]),
        ("p {on=0?x{on}}", ["p | x0", "p"]),
        ("p '' '{on?a b}'", ["p | ", "p |  | a b"]),
        ("p {{on}} {} '{print $1}' ${HOME}", ["p | {on} | {} | {print $1} | ${HOME}"] * 2),
    ],
)
def test_placeholders(command, expected):
    assert filled(command, "on") == expected


@pytest.mark.parametrize(
    ("command", "settings", "message"),
    [
        ("true {levl}", {"options": ["level=1..3"]}, "Did you mean 'level'"),
        ("true {x?-e", {"options": ["x"]}, "not closed"),
        ("true {x=c?-e}", {"options": ["x=a,b"]}, "'x' is never c"),
        ("true " + "{x?" * 20 + "}" * 20, {"options": ["x"]}, "nest at most"),
        ("true {x}", {"options": ["x=9..1"]}, "--option x=9..1: a range goes from"),
        ("true {x}", {"options": ["x=0..1:0"]}, "step above 0"),
        ("true {x}", {"options": ["x=a,,b"]}, "a value is empty"),
        ("true {x}", {"options": ["x=1,1.0"]}, "listed twice"),
        ("true {x}", {"options": ["x", "x"]}, "given twice"),
        ("true", {"options": ["instance=a,b"]}, "cannot be called"),
        ("true {instance}", {}, "there is none"),
        ("true {instance}", {"instances": "nothing.cnf"}, "nothing.cnf does not exist"),
        ("true", {"instances": __file__}, "does not use the instances"),
        ("true", {"metrics": ["time=(.*)"]}, "already has a column"),
        ("true", {"metrics": ["size=("]}, "no regular expression"),
        ("true", {"ok_exits": [256]}, "from 0 to 255"),
        ("true", {"repeat": 0}, "--repeat must be"),
        ("true", {"repeat": 10**9}, "at most 2,000,000"),
        ("true", {"cutoff": float("nan")}, "cutoff must be"),
        ("true", {"space": "nowhere"}, "nowhere"),
        ("true", {"using": "minimize(sise)"}, "sise"),
        ("true", {"goal": "best"}, "needs a --budget"),
        ("", {}, "no command"),
        ("no-such-program", {}, "not on the PATH"),
    ],
)
def test_bad_input_is_refused_before_anything_is_made(kb, tmp_path, command, settings, message):
    with pytest.raises(PerfkbError, match=message):
        kb.measure(command, name="d", **settings)
    assert list(tmp_path.iterdir()) == []


def test_a_small_space_is_measured_whole_and_a_large_one_by_the_papers_trade_off():
    small, strategy = design(read_options(["level=0..9", "extreme"]).space, [], None, 0)
    assert (len(small), strategy) == (20, "all")
    large, strategy = design(read_options(["a", "b", "x=1..100", "y=1..100"]).space, [], None, 0)
    assert strategy == "option-wise, pair-wise, plackett-burman:49,7"
    assert Counter((each["a"], each["b"]) for each in large) == {
        (0, 0): 49,
        (0, 1): 49,
        (1, 0): 49,
        (1, 1): 49,
    }


def test_each_round_is_shuffled_anew_by_the_seed():
    def order(seed):
        return [
            run.configuration["x"]
            for run in plan([{"x": x} for x in range(10)], ["i"], 2, set(), seed)
        ]

    first, second = order(0)[:10], order(0)[10:]
    assert sorted(first) == sorted(second) == list(range(10))
    assert sorted(first) != first != second
    assert order(0) == order(0) != order(1)


def test_an_instance_has_one_spelling(write, tmp_path):
    for name in ("set/b10.cnf", "set/b9.cnf", "set/.hidden", "-x", "r[1].cnf"):
        write("", name)
    given = ["set", "./set/b9.cnf", str(tmp_path / "set/b10.cnf"), "set/*.cnf", "-x", "r[1].cnf"]
    assert find_instances(given) == ["set/b9.cnf", "set/b10.cnf", "./-x", "r[1].cnf"]


def test_a_dry_run_prints_the_commands_and_makes_nothing(cli, write, kb, tmp_path):
    files = [write("", name).name for name in ("a.cnf", "b c.cnf")]
    flags = ["--as=d", "--option=new", "--instances", *files, "--repeat=1", "--dry-run"]
    rows = cli("measure", *flags, "--format=json", "--", "rm", "{new?-f}", "{instance}").rows()
    assert sorted(row["command"] for row in rows) == [
        "rm 'b c.cnf'",
        "rm -f 'b c.cnf'",
        "rm -f a.cnf",
        "rm a.cnf",
    ]
    assert sorted(each.name for each in tmp_path.iterdir()) == files


def test_a_stored_space_keeps_its_constraints_and_drops_absent_options(kb, write):
    text = """constraints = ["check -> codec != 'none'"]
    [options]
    check = { type = "binary" }
    codec = { values = ["none", "zstd"] }
    level = { min = 1, max = 2, step = 1, when = "codec = 'zstd'" }"""
    kb.space.add(write(text, "s.toml"), "s")
    rows = kb.measure(
        "echo {codec} -{level} {check?-C}", name="d", space="s", repeat=1, dry_run=True
    ).rows
    expected = ["none", "zstd -1", "zstd -1 -C", "zstd -2", "zstd -2 -C"]
    assert sorted(row["command"].removeprefix("echo ") for row in rows) == expected
