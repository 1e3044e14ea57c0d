"""`scaling`, and attributes of instances in `learn`, on planted laws."""

import math
import random

import numpy as np
import pytest

import perfkb
from perfkb import PerfkbError
from perfkb.influence.growth.laws import Law
from perfkb.influence.growth.levels import levels_of

SIZES = [10 * 3**power for power in range(6)]
LAWS = {
    "merge": lambda n: 0.01 + 1e-4 * n * math.log(n),
    "bubble": lambda n: 2e-5 * n**2,
    "lookup": lambda n: 0.5,
}
CUTOFF = 20


@pytest.fixture(scope="module")
def sorts(tmp_path_factory):
    """`bubble` runs out of time at the largest size, and `broken` crashes beyond two sizes."""
    folder, chance = tmp_path_factory.mktemp("sorts"), random.Random(0)
    lines = ["algorithm,instance,n,status,time"]
    for n in SIZES * 4:
        for name, law in LAWS.items():
            time = law(n) * math.exp(chance.gauss(0, 0.02))
            outcome = f"solved,{time}" if time < CUTOFF else f"timeout,{CUTOFF}"
            lines.append(f"{name},i{n},{n},{outcome}")
        lines.append(f"broken,i{n},{n},{'solved,1' if n < 50 else 'crash,'}")
    (folder / "t.csv").write_text("\n".join(lines))
    kb = perfkb.open(folder / "kb.duckdb")
    kb.import_(folder / "t.csv", name="sorts", cutoff=CUTOFF)
    return kb


def test_each_law_is_found_and_its_interval_holds_the_truth_far_away(sorts):
    answer = sorts.query("scaling(n, at = 50000)")
    rows = {row["algorithm"]: row for row in answer.rows}
    assert list(rows) == ["lookup", "merge", "bubble", "broken"]
    assert rows["bubble"]["formula"].endswith("*n^2") and "log(n)*n" in rows["merge"]["formula"]
    for name, law in LAWS.items():
        assert rows[name]["prediction"] == pytest.approx(law(50_000), rel=0.03)
        assert rows[name]["low"] < law(50_000) < rows[name]["high"] < 1.5 * law(50_000)
    assert rows["broken"]["formula"] is None
    assert "4 timeouts" in answer.caption and "may flatter broken (16)" in answer.caption
    layers = sorts.plot(answer).chart.panels[0].layers
    assert [y for layer in layers if hasattr(layer, "text") for y in layer.y] == [CUTOFF] * 4


def test_laws_are_stored_as_models(sorts):
    sorts.script("scaling(n) among name in ('merge', 'lookup')", save="law")
    assert sorts.model.get("law_merge").predict({"n": 1e4}) == pytest.approx(9.22, rel=0.03)
    assert sorts.model.evaluate("law_merge").rows[0]["error"] < 0.03
    (row,) = sorts.query("predict((scaling(n) among [lookup]), n = 5)").rows
    assert row["prediction"] == pytest.approx(0.5, rel=0.02)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("scaling(name)", "not a number"),
        ("scaling(m)", "unknown attribute"),
        ("scaling(n, at = 0)", "above 0"),
        ("scaling(n) where n < 50", "at 3 values of n"),
        ("predict(scaling(n), n = 3)", "one model per algorithm"),
        ("learn(attributes = [m])", "unknown attribute of instances"),
    ],
)
def test_refusals(sorts, query, message):
    with pytest.raises(PerfkbError, match=message):
        sorts.query(query)


def test_the_size_may_be_an_option(load):
    lines = [f"{pin},{t},{3 - pin + 64 / t}" for pin in (0, 1) for t in (1, 2, 4, 8, 16)]
    rows = load("\n".join(["pin,threads,time", *lines])).query("scaling(threads)").rows
    assert [tuple(row.values()) for row in rows] == [
        ("pin=0", "3 + 64*threads^-1"),
        ("pin=1", "2 + 64*threads^-1"),
    ]


def test_attributes_of_instances_enter_a_model(sorts):
    sorts.model.learn("both", "among name in ('merge', 'lookup')", terms=["n * log(n)"])
    predicted = sorts.model.get("both").predict({"algorithm": "merge", "n": 5000})
    assert predicted == pytest.approx(LAWS["merge"](5000), rel=0.05)
    assert sorts.model.evaluate("both").rows[0]["configurations"] == 12
    assert "merge" in sorts.query("explain(both) having option = 'n'").rows[0]["when"]


def law_of(sizes, values, cutoff=np.inf):
    values = np.array(values, float)
    return Law(levels_of(np.array(sizes, float), np.minimum(values, cutoff), values > cutoff))


@pytest.mark.parametrize(
    "law", [lambda n: 5 + 2.0**n, lambda n: 3 * n**2.81, lambda n: 40 + 9 * n + n**3]
)
def test_exact_laws_beyond_the_usual_ones(law):
    sizes = np.arange(2.0, 20, 2)
    assert law_of(sizes, law(sizes)).at(60).prediction == pytest.approx(law(60), rel=1e-4)


def test_timeouts_rule_out_the_laws_that_stay_below_them():
    sizes = np.repeat([1, 2, 3, 4, 20], 3)
    times = (100 + (sizes / 3) ** 4) * np.exp(np.random.default_rng(0).normal(0, 0.05, 15))
    assert law_of(sizes[:12], times[:12]).at(20).prediction < 200
    assert law_of(sizes, times, cutoff=500).at(20).prediction > 480


def test_a_cliff_among_the_sizes_widens_the_interval():
    sizes = np.repeat(2.0 ** np.arange(8), 4)
    smooth = sizes * np.exp(np.random.default_rng(0).normal(0, 0.01, 32))
    laws = law_of(sizes, smooth), law_of(sizes, smooth * np.where(sizes > 10, 2, 1))
    narrow, wide = (law.at(2048).high / law.at(2048).low for law in laws)
    assert narrow < 1.1 and wide > 2 and laws[1].misfit > 0.05 > laws[0].misfit


def test_many_timeouts_leave_an_exponential_law_as_it_is(load):
    lines = ["algorithm,instance,n,status,time"]
    for n in range(10, 60, 5):
        for noise in (0.98, 1.0, 1.02):
            time = 0.001 * 2 ** (n / 2) * noise
            lines.append(f"a,i{n},{n},solved,{time}" if time < 60 else f"a,i{n},{n},timeout,60")
    (row,) = (
        load("\n".join(lines), name="hard", cutoff=60).query("scaling(n, at = 80) from hard").rows
    )
    assert "exp" in row["formula"]
    assert row["low"] < 0.001 * 2**40 < row["high"]
