"""`explain` and `interactions`, on planted systems."""

import itertools
import math
import random
import re

import pytest

import perfkb
from perfkb import PerfkbError
from perfkb.answers.effects import sentence

pytestmark = pytest.mark.usefixtures("quick_learners")
LEVELS = {
    "sync": (0, 1),
    "batch": (0, 1),
    "idle": (0, 1),
    "codec": ("lz4", "none", "zstd"),
    "threads": (1, 2, 4, 8),
    "cache": (10, 20, 30, 40),
}
PLANTED = {
    ("sync", "off to on", "not batch"): 3,
    ("batch", "off to on", "sync"): 1 / 3,
    ("codec", "lz4 to zstd", ""): 1.6,
    ("threads", "doubled", ""): 0.7,
    ("cache", "20 to 30", ""): 0.8,
}


def planted(sync, batch, idle, codec, threads, cache):
    time = 50 * (3 if sync and not batch else 1) * (1.6 if codec == "zstd" else 1)
    return time * 0.7 ** math.log2(threads) * (0.8 if cache > 20 else 1)


def table(levels, law, noise=0.02, rows=None, repetitions=1):
    chance = random.Random(0)
    grid = list(itertools.product(*levels.values()))
    lines = [
        ",".join(map(str, [*values, law(*values) * math.exp(chance.gauss(0, noise))]))
        for values in (chance.sample(grid, rows) if rows else grid) * repetitions
    ]
    return "\n".join([",".join([*levels, "time"]), *lines])


def effects(answer):
    return {(row["option"], row["change"], row["when"]): row for row in answer.rows}


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    """The model `m` of 70 random configurations, and the dataset of `all` 384."""
    folder = tmp_path_factory.mktemp("system")
    kb = perfkb.open(folder / "kb.duckdb")
    for name, rows in (("all", None), ("some", 70)):
        (folder / "t.csv").write_text(table(LEVELS, planted, rows=rows))
        kb.import_(folder / "t.csv", name=name)
    kb.model.learn("m", "from some")
    return kb


@pytest.mark.parametrize("dataset", ["all", "some"])
def test_the_planted_effects_are_told_with_their_conditions_and_no_others(system, dataset):
    answer = system.query(f"explain(m) from {dataset}")
    found = effects(answer)
    assert found.keys() == PLANTED.keys()
    assert all(found[key]["low"] < ratio < found[key]["high"] for key, ratio in PLANTED.items())
    assert all(row["high"] < 1.15 * row["low"] for row in answer.rows)
    sizes = [abs(math.log(row["ratio"])) for row in answer.rows]
    assert sizes == sorted(sizes, reverse=True)
    assert "cover 99%" in answer.caption and "misses" not in answer.caption


def test_tables_show_sentences_and_rows_keep_their_parts(system):
    answer = system.query("explain(m) from all by idle top 2")
    assert "sync worsens time by a factor of 3, unless batch" in str(answer)
    assert " ".join(answer.rows[0]) == "idle option change when ratio low high direction"


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (("a", "off to on", "not b or not c", 0.5), "a lowers time by 50%, unless b and c"),
        (("a", "off to on", "c", 12.3), "a raises time by a factor of 12, when c"),
        (("n", "doubled", "x > 4", 1.414), "doubling n raises time by 41%, when x > 4"),
        (("c", "lz4 to zstd", "", 0.1), "c from lz4 to zstd lowers time by a factor of 10"),
        (("p vs q", "p to q", "", 0.93), "going from p to q lowers time by 7%"),
        (("zip", "(off) to gzip", "", 1.5), "zip (with gzip) raises time by 50%"),
    ],
)
def test_sentences(row, expected):
    parts = dict(zip(("option", "change", "when", "ratio"), row, strict=True))
    assert sentence(parts, "time") == expected


@pytest.mark.parametrize(
    ("header", "subject"),
    [
        ("two,a1,a2", "two (with a1)"),
        ("two,a1,a2,b1,b2", "two (with a1 and b1)"),
        ("two,twin,a1,a2", "two with twin (with a1)"),
    ],
)
def test_the_cost_of_a_parent_is_not_credited_to_its_children(load, header, subject):
    lines = set()
    for two, a, b, log, x, y in itertools.product((0, 1), repeat=6):
        on = {"two": 1, "twin": 1, "a1": 1 - a, "a2": a, "b1": 1 - b, "b2": b}
        on = {name: two * on[name] for name in header.split(",")}
        time = 3 ** on["two"] * 1.3 ** on["a2"] * 1.1 ** on.get("b2", 0) * 1.5**log * 1.2 ** (x + y)
        lines.add(",".join(map(str, [*on.values(), log, 1 - log, x, y, time])))
    kb = load("\n".join([f"{header},log,noLog,x,y,time", *sorted(lines)]))
    answer = kb.query("explain(learn)")
    assert f"{subject} worsens time by a factor of 3 " in str(answer)
    assert re.search("cover (99|100)%", answer.caption)
    assert "log vs noLog" in kb.query("influence(learn)")["option"]


def test_a_group_that_the_model_misses_is_named(system, write):
    def slower(*values):
        sync, _, _, codec, threads, _ = values
        return planted(*values) * (4 if sync and codec == "none" and threads > 4 else 1)

    system.import_(write(table(LEVELS, slower)), name="slower")
    caption = system.query("explain(m) from slower").caption
    assert "misses 16 configurations with sync and codec = 'none' and threads > 4: " in caption


def test_a_term_that_no_row_has_leaves_the_intervals_finite(system, write):
    lines = table(LEVELS, planted, rows=90).splitlines()
    system.import_(write("\n".join(line for line in lines if line[:4] != "1,1,")), name="apart")
    rows = system.query("explain(m) from apart").rows
    assert rows and all(0 < row["low"] < row["high"] < math.inf for row in rows)


def test_repetitions_give_intervals_in_a_tiny_design(load):
    levels = dict.fromkeys("ab", (0, 1))
    kb = load(table(levels, lambda a, b: 4 * 2 ** (a * b), repetitions=6))
    found = effects(kb.query("explain(learn)"))
    assert found.keys() == {("a", "off to on", "b"), ("b", "off to on", "a")}
    assert all(1.7 < row["low"] < 2 < row["high"] < 2.3 for row in found.values())


def test_noise_alone_has_nothing_to_tell(load):
    answer = load(table(dict.fromkeys("abcde", (0, 1)), lambda *_: 7, 0.1)).query("explain(learn)")
    assert answer.rows == [] and "Cannot tell whether these matter: a, b, c, d, e" in answer.caption
    assert "not matter" not in answer.caption


def test_an_option_that_surely_does_nothing_is_named(system):
    assert re.search(r"do not matter.*: idle\.", system.query("explain(m) from all").caption)


def test_an_option_wise_sample_shows_its_effects(load):
    chance, factors = random.Random(0), (1, 10, 0.5, 1, 1.5)
    lines = [
        ",".join(
            map(str, [*(int(at == on) for at in range(1, 5)), factor * chance.gauss(1, 0.005)])
        )
        for on, factor in list(enumerate(factors)) * 4
    ]
    answer = load("\n".join(["a,b,c,d,time", *lines])).query("explain(learn)")
    found = {row["option"]: row["ratio"] for row in answer.rows}
    assert found == pytest.approx({"a": 10, "b": 0.5, "d": 1.5}, rel=0.02)
    assert "one setting" in answer.caption and "on average: c." in answer.caption


@pytest.mark.parametrize(
    ("cache", "option"),
    [
        (lambda threads: 64 * threads, "threads with cache"),
        (lambda t: 64 + 64 * (t > 2), "threads"),
    ],
)
def test_options_that_only_changed_together_are_named_together(load, cache, option):
    grid = itertools.product((0, 1), (0, 1), (1, 2, 4, 8))
    lines = [f"{a},{b},{t},{cache(t)},{2**a * 1.2**b / t}" for a, b, t in grid]
    kb = load("\n".join(["a,b,threads,cache,time", *lines]), reader="configurations")
    answer = kb.query("explain(learn)")
    assert (option, "doubled", "") in effects(answer) and "threads and cache" in answer.caption
    assert "not matter" not in answer.caption


def test_where_all_is_measured_the_formula_may_be_poor(load, write):
    def law(level, window):
        return (1 + level) * (window if 3 <= level <= 5 else 1)

    def one_hot(law):
        lines = [",".join([*(f"level_{level}" for level in range(8)), "window", "time"])]
        for line in table({"level": range(8), "window": (1, 2, 4, 8, 16)}, law).split()[1:]:
            level, rest = line.split(",", 1)
            lines.append(",".join([*(str(int(str(at) == level)) for at in range(8)), rest]))
        return "\n".join(lines)

    kb = load(one_hot(lambda *_: 1), name="flat")
    kb.import_(write(one_hot(law)), name="real")
    answer = kb.query("explain((learn from flat)) from real having option = 'window'")
    (row,) = answer.rows
    assert (
        row["when"] == "level_3 or level_4 or level_5" and 1.8 < row["low"] < 2 < row["high"] < 2.2
    )
    assert "when one of level_3 to level_5" in str(answer)


def test_a_negation_comes_last_and_a_direction_is_told(load):
    text = table(
        dict.fromkeys("abc", (0, 1)), lambda a, b, c: 3 if b and c and not a else 1, 0.01, None, 3
    )
    rows = load(text.replace("time", "score"), using="maximize(score)").query("explain(learn)").rows
    (row,) = [row for row in rows if row["option"] == "c"]
    assert (row["when"], row["direction"]) == ("b and not a", "better")


def test_another_time_limit_is_no_change(kb, write):
    for cutoff in (25, 100):
        times = {(a, b, c): 10 * 2**a * 1.5**b for a, b, c in itertools.product((0, 1), repeat=3)}
        lines = [
            f"{a},{b},{c},{'solved' if time < cutoff else 'timeout'},{min(time, cutoff)}"
            for (a, b, c), time in times.items()
        ]
        kb.import_(
            write("\n".join(["a,b,c,status,time", *lines])), name=f"v{cutoff}", cutoff=cutoff
        )
    answer = kb.query("changes((learn from v25), (learn from v100))")
    assert answer.rows == [] and "25" in answer.caption.replace("v25", "")


def test_a_formula_is_explained_exactly_and_one_that_crosses_zero_in_differences(kb):
    product = kb.query("explain(formula(exp(a * (1 - b * c)), binary = [a, b, c]))")
    row = effects(product)["a", "off to on", "not b or not c"]
    assert (row["ratio"], row["low"]) == (pytest.approx(math.e), None)
    crossing = kb.query("explain(formula(5 * a - 2, binary = [a]))")
    assert crossing.rows[0]["difference"] == 5
    assert "a raises the prediction by 5" in str(crossing)


def test_at_most_ten_lines_and_those_that_cover_most(kb):
    names = [f"o{number}" for number in range(12)]
    exponent = " + ".join(f"{0.1 * (number + 1)} * {name}" for number, name in enumerate(names))
    answer = kb.query(f"explain(formula(exp({exponent}), binary = [{', '.join(names)}]))")
    assert [row["option"] for row in answer.rows] == names[:1:-1]
    assert "2 lesser effects" in answer.caption


def test_interactions_are_second_differences(system, kb):
    (row,) = system.query("interactions(m)").rows
    assert row == {"option": "sync", "other": "batch", "strength": pytest.approx(2, rel=0.05)}
    rows = kb.query("interactions(formula(10 + 2*a*b + 8*a*b*c, binary = [a, b, c]))").rows
    strengths = {row["option"] + row["other"]: row["strength"] * 11.5 for row in rows}
    assert strengths == pytest.approx({"ab": 6, "ac": 4, "bc": 4})


def test_pictures_of_effects_and_of_whole_terms(system):
    panels = system.plot(system.query("explain(m)"), chart="effects").chart.panels
    (threads,) = [panel for panel in panels if panel.title == "threads"]
    assert threads.layers[0].y == pytest.approx([1, 0.7, 0.49, 0.343], rel=0.03)
    terms = system.plot(system.query("m top 4")).chart.panels[0].layers[0]
    whole = dict(zip(terms.name, terms.x, strict=True))
    assert whole["sync"] == pytest.approx(3, rel=0.05)
    with pytest.raises(PerfkbError, match="panels of its own"):
        system.plot(system.query("explain(m) by idle"), chart="effects")


def test_the_term_of_a_large_number_is_drawn_at_its_whole_effect(load):
    kb = load(table({"a": (0, 1), "n": range(0, 9001, 1000)}, lambda a, n: 2 + a + n / 100, 0))
    points = kb.plot(kb.query("learn")).chart.panels[0].layers[0]
    assert points.name == ["n", "a"] and points.x == pytest.approx([90, 1])


def test_the_clause_that_a_failure_suggests_works(load):
    runs = [f"{a},{b},solved,{5 + 3 * a + b}" for a in (0, 1) for b in range(6)] * 2
    runs[3] = "0,3,crash,"
    kb = load("\n".join(["a,b,status,time", *runs]), columns=dict.fromkeys("ab", "option"))
    with pytest.raises(PerfkbError) as refusal:
        kb.query("learn among b < 5")
    clause = refusal.value.hint.split("`")[-2]
    assert kb.query(f"learn {clause}").basis.algorithms == 9


def test_an_option_that_exists_only_under_another_follows_it(load):
    levels = {"solver": ("adam", "sgd"), "momentum": (1, 2, 3), **dict.fromkeys("ab", (0, 1))}
    text = table(levels, lambda solver, m, a, b: (3 * m if solver == "sgd" else 2) * 1.5**a, 0.005)
    kb = load(re.sub(r"adam,\d", "adam,", text), reader="configurations")
    found = effects(kb.query("explain(learn)"))
    assert found["momentum", "1 to 3", ""]["ratio"] == pytest.approx(3, rel=0.03)
    assert 2.6 < found["solver", "adam to sgd", ""]["ratio"] < 3.1


def test_two_values_that_share_a_conditional_option_are_compared_with_it_set(load):
    rows = [f"{codec},{level},{10 * level}" for codec in ("gzip", "zstd") for level in (1, 2, 4, 8)]
    kb = load(
        "\n".join(["codec,level,time", *rows, "none,,5"]), name="codecs", reader="configurations"
    )
    changes = [row["change"] for row in kb.query("explain(learn) from codecs").rows]
    assert "doubled" in changes
    assert "gzip to zstd" not in changes
