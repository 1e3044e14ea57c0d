import itertools
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perfkb import PerfkbError
from perfkb.report import style
from perfkb.report.layout import layout_of
from perfkb.report.plot import Points
from perfkb.report.style import look

RUNS = "algorithm,instance,status,time\n"


def chart(kb, query, kind=None):
    return kb.plot(kb.query(query), chart=kind).chart


def panel(kb, query, kind=None):
    (only,) = chart(kb, query, kind).panels
    return only


def curves(kb, query, kind=None):
    lines = panel(kb, query, kind).layers
    return {line.name: {"x": line.x.tolist(), "y": line.y.tolist()} for line in lines}


def texts(picture):
    svg = ElementTree.fromstring(picture.as_bytes(".svg"))
    return [node.text for node in svg.iter() if node.text]


def fastest(solver_times):
    instances = {instance for times in solver_times.values() for instance in times}
    return {
        name: min(times.get(name, np.inf) for times in solver_times.values()) for name in instances
    }


def test_a_cactus_holds_the_sorted_times_and_the_virtual_best_of_all(shown, solver_times):
    drawn = curves(shown, "rank from solvers top 2")
    assert drawn.pop("virtual best of 7")["y"] == sorted(fastest(solver_times).values())
    assert drawn.keys() == {"kissat404", "cadical195"}
    for name, line in drawn.items():
        assert line["x"] == list(range(1, len(solver_times[name]) + 1))
        assert line["y"] == sorted(solver_times[name].values())


def test_a_cdf_and_a_profile_count_what_their_definitions_say(shown, solver_times):
    times, best = solver_times["glucose3"], fastest(solver_times)
    cdf = curves(shown, "rank from solvers cutoff 1", "cdf")["glucose3"]
    assert cdf["x"][-1] == 1
    assert cdf["y"] == [sum(time <= x for time in times.values()) for x in cdf["x"]]
    profile = curves(shown, "rank from solvers", "profile")["glucose3"]
    floor = min(time for own in solver_times.values() for time in own.values() if time)
    ratios = [max(time, floor) / max(best[name], floor) for name, time in times.items()]
    shares = [sum(ratio <= x * 1.00001 for ratio in ratios) / 42 for x in profile["x"]]
    assert profile["y"] == pytest.approx(shares, abs=1e-5)


def test_a_scatter_has_every_instance_and_counts_the_unsolved(shown, solver_times):
    drawn = chart(shown, "compare(lingeling, glucose3) from solvers")
    a, b = solver_times["lingeling"], solver_times["glucose3"]
    (square,) = drawn.panels
    places = {}
    for family in (layer for layer in square.layers if isinstance(layer, Points)):
        assert all(
            name.startswith(family.look.label.split()[0]) for name in family.tips["instance"]
        )
        places |= zip(family.tips["instance"], zip(family.x, family.y, strict=True), strict=True)
    assert len(places) == 42 and square.x.log
    for instance, place in places.items():
        for times, drawn_at in zip((a, b), place, strict=True):
            assert drawn_at == times[instance] if instance in times else drawn_at > 2
    first, second, both = len(b.keys() - a), len(a.keys() - b), 42 - len(a | b)
    note = f"Unsolved: {first} by the first only, {second} by the second only, {both} by both."
    assert note in drawn.notes


def test_a_scatter_states_the_difference_only_where_it_was_estimated(shown):
    for test, start in (("", "Difference"), (", test = ranks", "Unsolved")):
        notes = chart(shown, f"compare(lingeling, glucose3{test}) from solvers").notes
        assert notes[0].startswith(start)


def test_accuracies_get_linear_axes_a_profile_of_their_own_and_scores_as_labels(load):
    rows = ["a,i,0.02", "a,j,0.9", "a,k,0.8", "b,i,0.5", "b,j,0.7", "b,k,0.95"]
    kb = load("\n".join(["algorithm,instance,accuracy", *rows]), using="maximize(accuracy)")
    assert not panel(kb, "compare(a, b)").x.log
    assert panel(kb, "rank", "profile").x.title == "factor by which the best accuracy is higher"
    assert panel(kb, "portfolio(2)").layers[3].text == ["0.7167", "0.7833"]


@pytest.mark.parametrize("worst", [1_000_900, 1_500_000])
def test_a_profile_of_ratios_near_1_uses_its_whole_axis(load, worst):
    costs = [1_000_000 + 20 * number for number in range(1, 30)] + [worst]
    rows = [f"a,i{cost},1000000\nb,i{cost},{cost}\n" for cost in costs]
    kb = load("algorithm,instance,cost\n" + "".join(rows), using="minimize(cost)")
    drawn = panel(kb, "rank", "profile")
    behind = drawn.layers[-1].x[1:-1]
    assert behind == pytest.approx([cost / 1e6 - 1 for cost in costs])
    across = layout_of(drawn).x
    assert 0.2 < np.median(across.shares(behind)) < 0.8
    assert all(label.endswith("%") for label in across.ticks.values())


def test_a_planted_change_is_drawn_at_its_revision(shown):
    line, *_ = panel(shown, "changes(along = revision) from tool").layers
    assert line.look.label == "cache" and line.y == pytest.approx([0, 30, 30], abs=0.1)


@pytest.mark.parametrize(
    ("query", "title"),
    [
        (
            "rank from solvers where family in ('parity', 'pigeons') by family top 2",
            "Cactus plot, by family",
        ),
        ("rank from solvers by size", "Rank by size"),
        ("portfolio(2) from solvers", "The best portfolio of each size"),
        ("stability from odd", "How certain the ranking is"),
        ("schedule from odd", "Schedule"),
        ("first", "Terms of the model"),
        ("evaluate(first)", "Predicted against measured"),
        (
            "influence(learn) from tool where revision < 3 by revision",
            "Influence over each revision",
        ),
    ],
)
def test_an_answer_gets_its_picture_with_its_caption(shown, asked, query, title):
    answer = asked(query)
    drawn = " ".join(texts(shown.plot(answer)))
    assert title in drawn
    assert " ".join(answer.caption.split()) in drawn


@pytest.mark.parametrize("query", ["rank", "contribution", "compare({}, {})"])
def test_names_stay_text(shown, names, query):
    answer = shown.query(query.format(f"'{names[2]}'", f"'{names[0]}'") + " from odd")
    drawn = texts(shown.plot(answer))
    expected = [f"{names[at]}: time (s)" for at in (0, 2)] if "compare" in query else names
    assert set(expected) <= set(drawn)


def test_of_sixty_long_names_ten_are_told_apart(load):
    name = "/home/someone/experiments/solvers/build-{}/bin/solver --with-a-long-list-of-flags"
    lines = (f"{name.format(a)},i{i},solved,{a + i}\n" for a in range(60) for i in (1, 2))
    kb = load(RUNS + "".join(lines), cutoff=100)
    series = panel(kb, "rank").series
    best, *named, rest = (own.label for own in series)
    assert (best, rest, len(named)) == ("virtual best of 60", "50 others", 10)
    assert all(f"ild-{at}/" in label and len(label) <= 44 for at, label in enumerate(named))
    assert len({own.colour for own in series}) == 12


@given(st.lists(st.text("ab ", max_size=70), max_size=8))
def test_labels_are_short_and_differ(names):
    labels = style.labels(names, 24)
    assert len({*labels}) == len(names) and all(len(label.split(" #")[0]) <= 24 for label in labels)


def test_no_two_series_look_alike():
    assert all(a != b for a, b in itertools.combinations(map(look, range(70)), 2))


@pytest.mark.parametrize(
    ("suffix", "start"), [("PNG", b"\x89PNG"), ("pdf", b"%PDF"), ("html", b"<!DOCTYPE")]
)
def test_files(shown, asked, tmp_path, suffix, start):
    file = tmp_path / f"picture.{suffix}"
    shown.plot(asked("schedule from odd"), file)
    assert file.read_bytes().lstrip().startswith(start) and list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize(
    ("query", "file", "kind", "message"),
    [
        ("rank", "runs.csv", None, "must end in .png"),
        ("rank", "nowhere/a.png", None, "does not exist"),
        ("rank", "a.png", "cactsu", "Did you mean 'cactus'"),
        ("rank", "a.png", "scatter", "These do: cactus, cdf"),
        ("check", "a.png", None, "no rows"),
        ("performance(glucose3, pigeons_8)", "a.png", None, "no chart suits"),
    ],
)
def test_a_refusal_writes_nothing(shown, asked, tmp_path, query, file, kind, message):
    with pytest.raises(PerfkbError, match=message):
        shown.plot(asked(f"{query} from solvers"), tmp_path / file, kind)
    assert not any(tmp_path.iterdir())


def test_a_chart_names_the_column_that_was_left_out(shown):
    with pytest.raises(PerfkbError, match="needs the column 'term'"):
        chart(shown, "first with columns = [coefficient]")


def test_a_constant_has_no_effects_to_draw(shown):
    with pytest.raises(PerfkbError, match="is a constant"):
        chart(shown, "formula(3)", "effects")


def test_an_old_answer_is_not_drawn_from_new_runs(load):
    kb = load(RUNS + "a,i,solved,1\na,j,solved,2\n", cutoff=10)
    answer = kb.query("rank")
    load(RUNS + "a,k,solved,3\n")
    with pytest.raises(PerfkbError, match="has changed"):
        kb.plot(answer)


def test_without_the_extra_a_report_keeps_its_tables(shown, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "vl_convert", None)
    with pytest.raises(PerfkbError, match="plots"):
        shown.plot(shown.query("rank from odd"), tmp_path / "a.svg")
    file = tmp_path / "a.html"
    assert (
        "pictures are left out" in shown.report("odd", file, "where name = '</script><!--'").caption
    )
    assert "<table>" in file.read_text("utf-8")
    assert "<figure>" not in file.read_text("utf-8")


def test_bars_say_how_many_rows_have_no_number(kb, write):
    kb.import_(write(RUNS + "a,i,solved,1\na,j,timeout,9\na,k,solved,2\n"), name="d", cutoff=9)
    assert list(chart(kb, "bestPerformance").notes) == ["Left out for having no number: 1 row."]


def test_a_fit_marks_the_configurations_that_the_model_has_seen(shown):
    for revision, label in ((1, "seen in learning"), (2, "not seen")):
        points, _ = panel(shown, f"evaluate(first) from tool where revision = {revision}").layers
        assert (points.look.label, len(points.x)) == (label, 32)


def test_the_potential_shows_the_single_best_against_the_field(shown):
    drawn = panel(shown, "potential from solvers")
    labels = [look.label for look in drawn.series]
    assert labels == ["virtual best of 7 (38)", "kissat404 (36)", "6 others"]


def test_groups_of_one_number_are_bars_of_one_chart(shown):
    query = "sbs.score from field by family"
    drawn = panel(shown, query)
    assert list(drawn.layers[0].x2) == shown.query(query)["value"]
    assert drawn.y.names == ["even", "hard", "mine", "plain", "theirs"]


def test_a_long_name_of_a_row_is_wrapped_and_not_cut(load):
    first, second = "delayedFlushOfTheRedoLogAtCommit", "delayedWriteOfTheRedoLogAtCommit"
    rows = [
        f"{a},{b},{c},{d},{5 + 5 * a * b}" for a, b, c, d in itertools.product((0, 1), repeat=4)
    ]
    kb = load("\n".join([f"{first},{second},c,d,time", *rows]))
    lines = texts(kb.plot(kb.query("explain(learn)")))
    assert {f"{first}, when", second} <= set(map(str.strip, lines))


def test_a_portfolio_that_gains_nothing_has_one_label(shown):
    layers = panel(shown, "portfolio(3) from odd").layers
    (labels,) = (layer for layer in layers if hasattr(layer, "text"))
    assert list(map(bool, labels.text)) == [True, False, False]


def test_boxes_of_mostly_zeros_get_a_linear_axis(load):
    rows = [f"a,i{number},{max(number - 5, 0)}\n" for number in range(8)]
    kb = load("algorithm,instance,cost\n" + "".join(rows), using="minimize(cost)")
    assert not panel(kb, "rank", "box").x.log
