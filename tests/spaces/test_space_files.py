"""The four formats of spaces: what they mean, and how faulty ones are refused."""

import contextlib
import re
from random import Random

import duckdb
import pytest

from perfkb.api.spaces import description
from perfkb.errors import PerfkbError
from perfkb.readers.spaces.files import read_space
from perfkb.spaces.counting import count
from perfkb.spaces.sampling import sample
from perfkb.spaces.space import Space


def binary(name, parent="", optional=True, excludes=(), implies=(), tag="options"):
    def listed(names):
        return "".join(f"<{tag}>{each}</{tag}>" for each in names)

    return (
        f"<configurationOption><name>{name}</name>"
        f"<parent>{parent}</parent><optional>{optional}</optional>\n"
        f"<impliedOptions>{listed(implies)}</impliedOptions>"
        f"<excludedOptions>{listed(excludes)}</excludedOptions>"
        "</configurationOption>\n"
    )


def numeric(name, low, high, step, off=""):
    return (
        f"<configurationOption><name>{name}</name>"
        f"<minValue>{low}</minValue><maxValue>{high}</maxValue><stepFunction>{step}</stepFunction>"
        f"<deselectedFlag>{off}</deselectedFlag></configurationOption>\n"
    )


def vm(switches=None, numbers="", rest=""):
    switches = binary("a") + binary("b") if switches is None else switches
    return (
        f"<vm>\n<binaryOptions>{switches}</binaryOptions>\n"
        f"<numericOptions>{numbers}</numericOptions>\n{rest}</vm>\n"
    )


def section(tag, text, attributes=""):
    return f"<{tag}Constraints><constraint {attributes}>{text}</constraint></{tag}Constraints>\n"


def toml(*constraints, **options):
    options = options or {"a": 'type = "binary"', "x": "min = 1, max = 4"}
    tables = "".join(f"{name} = {{ {table} }}\n" for name, table in options.items())
    return f"constraints = {list(constraints)}\n[options]\n{tables}"


def uvl(group="optional", constraint=""):
    features = "".join(f"\t\t\t{name} {{cost {cost}}}\n" for cost, name in enumerate("abc", 1))
    text = f"features\n\tr\n\t\t{group}\n{features}"
    return f"{text}constraints\n\t{constraint}\n" if constraint else text


X = numeric("x", 1, 4, "x + 1")
TENS = numeric("x", 1, 1000, "x * 10", off=0)
NESTED = """features
 r {cost 8}
  optional
   p {cost 1}
    optional
     q {cost 2}
   s {cost 4}
constraints
 """
FILES = {
    "toml": toml(
        "a -> codec != 'none'",
        "level * x <= 8",
        a='type = "binary"',
        codec='values = ["none", "größe"]',
        level="min = 0.5, max = 2, step = 0.5, when = 'not a'",
        x='min = 1, max = 8, step = "n * 2"',
    ),
    "xml": vm(
        binary("größe")
        + binary("a", "größe", False, ["b"])
        + binary("b", "größe", False, ["a"], ["a | größe"]),
        X + numeric("y", "0,5", 2, "n * 2"),
        section("boolean", "!a | -b")
        + section("nonBoolean", "x * y &gt;= 1")
        + section("mixed", "a * x = 2"),
    ),
    "uvl": uvl("[1..2]", '!(a & "größe") | (b <=> c)\n\tsum(cost) < 5').replace(
        "\tr\n", '\t"größe" {abstract}\n'
    ),
    "cnf": "c 1 größe\nc 2 b\np cnf 3 3\n1 -2 0\n-1 2\n3 0\n2 3 0\n",
}


@pytest.fixture
def read(write):
    return lambda text, ending="txt", **options: read_space(
        write(text, f"space.{ending}", **options)
    )


def settings(space):
    """Each configuration as the binary options that are on, and the other values."""
    return {
        "".join(
            name * value if space.options[name].kind == "binary" else str(value)
            for name, value in each.items()
        )
        for each in sample(space, ["all"])
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            vm(binary("root", optional=False) + binary("a", "root") + binary("b", "a")),
            "root roota rootab",
        ),
        (vm(binary("a") + binary("b", "a", False)), "- ab"),
        (
            vm(
                binary("p")
                + binary("a", "p", False, "b")
                + binary("b", "p", False, "a", tag="option")
            ),
            "- pa pb",
        ),
        (vm(binary("a", excludes="b") + binary("b")), "- a b"),
        (
            vm(binary("a", implies=["b | c", "c"], tag="option") + binary("b") + binary("c")),
            "- b c bc ac abc",
        ),
        (vm(rest=section("boolean", "!a | b")), "- b ab"),
        (vm(rest=section("boolean", "-a &amp; b")), "b"),
        (vm(binary("7") + binary("O-2"), rest=section("boolean", "7 | -O-2")), "- 7 7O-2"),
        (vm("", numeric("x", 1, 9, "n * 2")), "1 2 4 8"),
        (vm("", numeric("x", "0,1", "0,3", "x + 0,1")), "0.1 0.2 0.3"),
        (
            vm(
                "",
                "<configurationOption><name>x</name><values>5;1;2,5</values></configurationOption>",
            ),
            "1 2.5 5",
        ),
        (vm("", numeric("x", 1, 8, "n * 1,5")), "1 1.5 2.25 3.375 5.062 7.593"),
        (vm("", numeric("x", 0, 1, "n + 1 / 3")), "0 0.333 0.666 0.999"),
        (vm("", numeric("x", "0,0001", 2.5, "n + 1")), "0.0001 1 2"),
        (vm("", numeric("x", 10, 13, "n + [n]")), "10 11 12.041"),
        (vm("", numeric("x", 8, 16, "n + 8", off=-1)), "-1 8 16"),
        (vm("", numeric("x", 0, 1, "n + 1", off=0)), "0 1"),
        (vm("", TENS, section("nonBoolean", "[x] &lt; 2.5")), "0 1 10 100"),
        (vm("", TENS, section("nonBoolean", "2 * [x * [10]] - 1 &gt;= 3")), "100 1000"),
        (vm("", TENS, section("nonBoolean", "log10(x) = 0")), "0 1"),
        (vm("", TENS, section("nonBoolean", "1 + 2 * 50 / (x) / 2 &gt; 2")), "1 10"),
        (vm("", X, section("nonBoolean", "x * x &gt; 5")), "3 4"),
        (vm("", X, section("numeric", "x * x &gt; 5")), "3 4"),
        (vm(binary("a"), X, section("mixed", "a * x = 2", 'req="all"')), "1 2 3 4 a2"),
        (vm(binary("a"), X, section("mixed", "a * x = 2", 'req="none"')), "a2"),
        (
            vm(binary("a"), X, section("mixed", "a * x &gt; 1", 'req="all" exprKind="neg"')),
            "1 2 3 4 a1",
        ),
        ('<?xml version="1.0"?>\n<!DOCTYPE vm SYSTEM "vm.dtd">\n' + vm(), "- a b ab"),
        (uvl("mandatory"), "rabc"),
        (uvl("alternative"), "ra rb rc"),
        (uvl("or", "!a"), "rb rc rbc"),
        (uvl("[2..*]"), "rab rac rbc rabc"),
        (uvl("[0..1]"), "r ra rb rc"),
        (uvl(constraint="a | b & !c => c <=> b"), "ra rbc rabc"),
        (uvl(constraint="sum(cost) == 3"), "rab rc"),
        (NESTED + "sum(cost, p) == 3", "rpq rpqs"),
        (NESTED + "sum(p, cost) == 3", "rpq rpqs"),
        (NESTED + "p & avg(cost, p) == 1", "rp rps"),
        (NESTED.replace("s {", "cost {") + "sum(cost, p) == 1", "rp rpcost"),
        (uvl("or /* one */", "!a /* two */"), "rb rc rbc"),
        (uvl("or", "/* x */ !a /* and\n\n*/ & /**/ !b\n\t/* !c */"), "rc"),
        (uvl("or // no /* start", "!a // no */ end\n\t/* // */ !b"), "rc"),
        (
            uvl("or", "!a\n/* c\n\tc\n*/\n\t!c").replace(
                "features", "/* it's\n*/\nfeatures /* all */"
            ),
            "rb",
        ),
        (uvl("or", "!a & !c").replace("b {", "\"/*b\" {url 'http://x/*', "), "r/*b"),
        (uvl("or", "!a' /* it's */ & !c").replace("a {", "a' {"), "rb"),
        (uvl(constraint="a.cost + c.cost > 3"), "rac rabc"),
        ("// a model\n" + uvl("alternative").replace("\t", "    ") + "\n// the end\n", "ra rb rc"),
        ("c 1 a\nc 2$ b\np cnf 2 1\n-1\n2 0\n", "- b ab"),
        ("c 2 variables in all\np cnf 2 1\n1 0\n%\n0\n", "x1 x1x2"),
        (
            toml("x < 3", a="values = [true, false]", x="values = [3, 1, 2], when = 'a'"),
            "None a1 a2",
        ),
        (toml("x + 0.2 <= 0.3", x="min = 0, max = 1, step = 0.1"), "0 0.1"),
        (toml(x='type = "categorical", values = [1, 10]'), "1 10"),
        (toml("2 ^ x <= 8", x="min = 1, max = 900"), "1 2 3"),
    ],
)
def test_meaning(read, text, expected):
    assert settings(read(text)) == {"" if each == "-" else each for each in expected.split()}


@pytest.mark.parametrize("ending", FILES)
def test_a_file_saved_another_way_is_the_same_space(read, ending):
    text = FILES[ending]
    clean = read(text, ending).to_json()
    assert read(text.replace("\n", "\r\n"), encoding="utf-8-sig").to_json() == clean
    assert read(text, ending.upper(), encoding="utf-16").to_json() == clean
    assert read("\n" + text.replace("\n", "  \n").rstrip(), ending).to_json() == clean


REFUSALS = [
    ("toml", "", "'options' is missing"),
    ("toml", "[options]", "no options"),
    ("toml", toml("b"), "unknown option 'b'"),
    ("toml", toml("x"), "expected true or false"),
    ("toml", toml("a ->"), "ends too early"),
    ("toml", toml("c = 'zst'", c='values = ["zstd", "lz4"]'), "Did you mean 'zstd'"),
    ("toml", toml("a", "x > 1", "a -> x = 1", "x < 4"), "conflict:\n  a\n  x > 1\n  a -> x = 1$"),
    ("toml", toml(x="min = 3, max = 1"), "option 'x': the minimum 3"),
    ("toml", toml(x="min = 1, max = 2, step = 0"), "must be positive"),
    ("toml", toml(x="min = 1, max = 2, step = 1e-18"), "too small"),
    ("toml", toml(x="min = 0, max = 2, step = 'n * 2'"), "does not lead from 0"),
    ("toml", toml(x="min = 1, max = inf, step = 1"), "finite number"),
    ("toml", toml(x="min = 1, max = " + "9" * 5000), "too many digits"),
    ("toml", toml(x="vaules = [1]"), "Did you mean 'values'"),
    ("toml", toml(x="values = [1], when = 'y = 1'", y="values = [1], when = 'x = 1'"), "circle"),
    ("toml", toml("2 ^ x <= 64", x="min = 1, max = 9999"), "too large"),
    (
        "toml",
        toml("x * y * z = 7", **dict.fromkeys("xyz", "min = 1, max = 999")),
        "too many values",
    ),
    ("toml", toml("(not " * 99 + "a" + ")" * 99), "nested"),
    ("toml", "a." * 9999 + "b = 1", "nested"),
    ("toml", "a = " + "[" * 9999, "nested"),
    (
        "toml",
        toml(**{f"x{n}": "min = 1, max = 1e200, step = 1" for n in range(30)}),
        "4,000 digits",
    ),
    ("toml", toml(x=f"values = {list(range(100_001))}"), "100,000 listed values"),
    ("xml", "", "not valid XML"),
    ("xml", vm()[:-9], "not valid XML"),
    ("xml", "<results/>", "perfkb import"),
    ("xml", '<!DOCTYPE vm [<!ENTITY e "a">]><vm>&e;</vm>', "entities"),
    ("xml", "<vm>" + "<a>" * 999, "nested"),
    ("xml", vm(binary("a") * 2), "declared twice"),
    ("xml", vm(binary("a", "b") + binary("b", "a")), "circle"),
    ("xml", vm(binary("a", "z")), "option 'a': unknown binary option 'z'"),
    ("xml", vm(rest=section("boolean", "a | z")), "unknown option 'z'"),
    ("xml", vm("", numeric("x", "one", 2, "n + 1")), "option 'x': 'one' is not a number"),
    ("xml", vm(rest=section("boolean", "a | " * 200_001)), "400,000 words"),
    ("xml", vm("", numeric("x", 1, 2, "n + 0,0001")), "does not lead from 1"),
    ("xml", vm("", numeric("x", 1, 2, "n + 1", off="no")), "option 'x': 'no' is not a number"),
    ("xml", vm("", numeric("x", 1, 10**12, "n + 1", off=0)), "100,000 listed values"),
    ("xml", vm("", X, section("numeric", "[" * 40 + "x" + "]" * 40 + " = 1")), "400,000 words"),
    ("uvl", uvl(constraint="a /* open"), "line 8: this comment is never closed"),
    ("uvl", uvl("or /* two\nlines */", "z"), "line 9: unknown feature 'z'"),
    ("uvl", uvl(constraint="sum(cost, z) > 1"), "line 8: unknown feature 'z'"),
    ("uvl", uvl(constraint="sum(price, r) > 1"), "a number called 'price'"),
    ("uvl", "", "no section `features`"),
    ("uvl", uvl(constraint="a &"), "not valid UVL"),
    ("uvl", uvl(constraint="z"), "line 8: unknown feature 'z'"),
    ("uvl", uvl("[4..5]"), "no valid configuration"),
    ("uvl", uvl().replace("b {", "Integer b {"), "line 5: .* typed feature 'b'"),
    ("uvl", "imports\n\tother\n" + uvl(), "imports others"),
    ("uvl", uvl(constraint="(" * 9999), "nested"),
    ("uvl", uvl(constraint="!" * 2000 + "a"), "nested"),
    ("uvl", uvl(constraint="a | " * 80_000), "150,000 words"),
    ("cnf", "1 2 0", "no line `p cnf"),
    ("cnf", "p cnf 2 2\n1 2 0", "states 2 clauses, but the file has 1"),
    ("cnf", "p cnf 2 1\n1 3 0", "line 2: expected a literal from -2 to 2"),
    ("cnf", "p cnf 2 1\n0", "never holds"),
    ("cnf", "c 1 a\nc 2 a\np cnf 2 0", "both called 'a'"),
    ("cnf", "p cnf 99999999999 0", "10,000 options"),
    ("cnf", "p cnf 1 99999999999", "50,000 constraints"),
]


@pytest.mark.parametrize(
    ("ending", "text", "message"), REFUSALS, ids=[f"{each[0]}: {each[2]}" for each in REFUSALS]
)
def test_refusals_name_the_file_and_the_cause(read, ending, text, message):
    with pytest.raises(PerfkbError, match=rf"space\.{ending}(?s:.*){message}"):
        read(text, ending)


def test_what_is_no_small_file_is_refused(tmp_path):
    with (tmp_path / "large.xml").open("wb") as file:
        file.truncate(20_000_001)
    for name, message in (
        ("large.xml", "the limit"),
        (".", "not from a folder"),
        ("absent.toml", "cannot read"),
    ):
        with pytest.raises(PerfkbError, match=message):
            read_space(tmp_path / name)


def test_hard_constraints_are_given_up_on(read, monkeypatch):
    """Nine pigeons in eight holes."""
    monkeypatch.setattr("perfkb.spaces.encoding.MAX_CONFLICTS", 200)
    clauses = [" ".join(str(8 * pigeon + hole) for hole in range(1, 9)) for pigeon in range(9)]
    clauses += [
        f"-{8 * p + hole} -{8 * q + hole}"
        for hole in range(1, 9)
        for p in range(9)
        for q in range(p)
    ]
    with pytest.raises(PerfkbError, match="too hard"):
        read(f"p cnf 72 {len(clauses)}\n" + " 0\n".join(clauses))


ODD = [
    *("", "0", "-1", "1e400", "9" * 30, "nan", "null", "root", "a", "x"),
    *("\0", "\n", "\t", "é", "''", '""', "[]", "{}"),
    *"\"'()[]{}<>=!&|*/^%,.;-",
    *("..", "true", "=>", "->", "//", "/*", "*/", "is null", "log(x)", "avg(cost)", "len(a)"),
]
MUTANTS = 80


def mutated(text, chance):
    words = re.findall(r"\w+|\W", text)
    for _ in range(chance.choice([1, 1, 1, 2, 4])):
        at = chance.randrange(len(words))
        same_kind = [word for word in words if word.isalnum() == words[at].isalnum()]
        words[at] = chance.choice(
            [chance.choice(ODD), words[at] + chance.choice(ODD), chance.choice(same_kind)]
        )
    return "".join(words if chance.random() < 0.95 else words[: chance.randrange(len(words))])


@pytest.mark.parametrize("ending", FILES)
def test_a_damaged_file_is_refused_or_works(read, ending):
    chance, loaded = Random(ending), 0
    for _ in range(MUTANTS):
        try:
            space = read(mutated(FILES[ending], chance), ending)
        except PerfkbError as error:
            assert f"space.{ending}" in str(error)
            continue
        loaded += 1
        assert count(space).low > 0 and description("s", space).rows
        with contextlib.suppress(PerfkbError):
            assert not any(map(space.broken, sample(space, ["option-wise", "random:2"])))
    assert 0 < loaded < MUTANTS


def test_public_spaces_load_and_count_as_many_as_were_measured(data):
    counts = {path.stem: count(read_space(path)) for path in (data / "spaces").iterdir()}
    assert all(each.exact for each in counts.values())
    measured = {
        "berkeleydb": 2560,
        "dune": 2304,
        "hsmgp": 3456,
        "hipacc": 13485,
        "z3": 1024,
        "brotli": 180,
    }
    assert {name: counts[name].high for name in measured} == measured


def test_a_damaged_stored_space_is_refused_and_can_be_dropped(kb, write):
    for body in ("{}", "[1"):
        with pytest.raises(PerfkbError, match="a stored space is damaged"):
            Space.from_json(body)
    kb.space.add(write('[options]\na = { type = "binary" }', "s.toml"), "s")
    with duckdb.connect(kb.path) as file:
        file.execute("update definitions set body = ?", ['{"options": {"a": 1}}'])
    for ask in (kb.space.list, lambda: kb.space.count("s")):
        with pytest.raises(PerfkbError, match="a stored space is damaged"):
            ask()
    kb.space.drop("s")
    assert kb.space.list().rows == []
