"""`scaling`, and attributes of instances in `learn`, on planted laws."""

import itertools
import math
import random

import numpy as np
import pytest

import perfkb
from perfkb import PerfkbError
from perfkb.influence.growth.extrapolation import growth_of
from perfkb.influence.growth.levels import levels_of

pytestmark = pytest.mark.usefixtures("quick_learners")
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
        assert rows[name]["low"] < law(50_000) < rows[name]["high"] < 4 * law(50_000)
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
        ("scaling(n, at = [1, 2])", "needs 1 number"),
        ("scaling([n, n])", "are the same"),
        ("scaling([])", "one size or two"),
        ("speedup(n, weak = 2)", "true or false"),
        ("speedup(n) where n = 10", "two values of n"),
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


def grown(sizes, values, at, cutoff=np.inf, is_rate=False):
    values, sizes = np.array(values, float), np.array(sizes, float).reshape(len(values), -1)
    levels = levels_of(sizes, np.minimum(values, cutoff), values > cutoff)
    return growth_of(levels, np.array(at, float, ndmin=1), is_rate)


@pytest.mark.parametrize(
    "law",
    [
        lambda n: 5 + 2.0**n,
        lambda n: 3 * n**2.81,
        lambda n: 40 + 9 * n + n**3,
        lambda n: 100 * (0.9 / n + 0.1 + 0.002 * n),
        lambda n: 100 * n / (1 + 0.1 * (n - 1)),
        lambda n: 100 * n / (1 + 0.05 * (n - 1) + 0.002 * n * (n - 1)),
    ],
)
def test_exact_laws_beyond_the_usual_ones(law):
    sizes = np.arange(2.0, 20, 2)
    assert grown(sizes, law(sizes), 60).estimate.prediction == pytest.approx(law(60), rel=1e-4)


def test_timeouts_rule_out_the_laws_that_stay_below_them():
    sizes = np.repeat([1, 2, 3, 4, 20], 3)
    times = (100 + (sizes / 3) ** 4) * np.exp(np.random.default_rng(0).normal(0, 0.05, 15))
    assert grown(sizes[:12], times[:12], 20).estimate.prediction < 200
    assert grown(sizes, times, 20, cutoff=500).estimate.prediction > 480


def test_a_cliff_among_the_sizes_widens_the_interval():
    sizes = np.repeat(2.0 ** np.arange(8), 4)
    smooth = sizes * np.exp(np.random.default_rng(0).normal(0, 0.01, 32))
    even, cliff = (grown(sizes, smooth * np.where(sizes > 40, by, 1), 256) for by in (1, 3))
    assert not even.curve.lines and even.estimate.high / even.estimate.low < 1.6
    assert cliff.estimate.prediction == pytest.approx(3 * 256, rel=0.05)
    assert cliff.estimate.high / cliff.estimate.low > 3


def test_a_zigzag_between_close_sizes_is_noise():
    sizes = np.arange(20.0, 40, 2)
    growth = grown(sizes, 2 ** (sizes / 2) * np.tile([1.5, 1 / 1.5], 5), 50)
    assert not growth.curve.lines and growth.estimate.low < 2**25 < growth.estimate.high


def test_a_cliff_that_is_too_steep_for_a_power_shifts_no_other_size():
    sizes, times = np.array([1, 2, 4, 8, 8.5, 16, 32]), [1, 2, 4, 8, 85, 160, 320]
    assert grown(sizes, times, 2).estimate.prediction == pytest.approx(2, rel=0.01)


def test_many_noisy_sizes_keep_their_closed_form():
    chance = np.random.default_rng(0)
    sizes = np.sort(chance.uniform(10, 1000, 80))
    growth = grown(sizes, sizes**2 * np.exp(chance.normal(0, 0.4, 80)), 4000)
    assert growth.estimate.prediction == pytest.approx(4000**2, rel=0.15)


def test_a_law_that_bends_follows_the_runs_and_is_stored_so(load):
    times = {1: 900, 2: 300, 4: 210, 8: 80, 16: 48, 32: 32, 64: 24}  # from 8 on, 16 + 512 / nodes
    kb = load("\n".join(["nodes,time", *(f"{nodes},{time}" for nodes, time in times.items())]))
    answer = kb.query("scaling(nodes, at = 256)")
    assert answer.rows[0]["formula"] == "16 + 512*nodes^-1" and "largest" in answer.caption
    kb.script("scaling(nodes)", save="law")
    predicted = kb.model.get("law").predict([{"nodes": nodes} for nodes in (*times, 256)])
    assert predicted == pytest.approx([*times.values(), 18], rel=0.002)
    (between,) = kb.query("scaling(nodes, at = 3)").rows
    assert 210 < between["prediction"] < 300


def test_a_throughput_follows_amdahls_law(load):
    lines = [f"{p},{100 * p / (1 + 0.1 * (p - 1))}" for p in (1, 2, 4, 8, 16)]
    kb = load(
        "\n".join(["p,throughput", *lines]), reader="configurations", using="maximize(throughput)"
    )
    (row,) = kb.query("scaling(p, at = 91)").rows
    assert (row["formula"], row["prediction"]) == ("(0.001 + 0.009*p^-1)^-1", pytest.approx(910))


def test_a_rate_that_bends_saturates():
    rates = [10, 30, 35, *(1 / (0.004 + 0.08 / n) for n in (8, 16, 32, 64))]
    estimate = grown(2 ** np.arange(7), rates, 1024, is_rate=True).estimate
    assert estimate.prediction == pytest.approx(1 / (0.004 + 0.08 / 1024), rel=0.01)


def test_two_parameters(load):
    laws = {
        "all": lambda p, n: 2 + 0.001 * n**1.5 / p,
        "tree": lambda p, n: 0.01 * n / p + 3 * math.log(p),
        "odd": lambda p, n: 1e-7 * n**2.8 / p**0.5,
    }
    grid = itertools.product(laws, (1, 2, 4, 8), (1000, 2000, 4000, 8000))
    lines = [f"{name},{p},{n},{laws[name](p, n)}" for name, p, n in grid]
    kb = load("\n".join(["law,p,n,time", *lines]), reader="configurations")
    answer = kb.query("scaling([p, n], at = [64, 50000])")
    predictions = dict(zip(answer["algorithm"], answer["prediction"], strict=True))
    assert "n = 50000" in str(kb.plot(answer).spec)
    for name, law in laws.items():
        assert predictions[f"law={name}"] == pytest.approx(law(64, 50_000), rel=1e-4)
        model = answer.row_models[f"law={name}"]
        assert model.predict({"p": 3, "n": 500}) == pytest.approx(law(3, 500), rel=1e-4)


def test_two_parameters_that_changed_together_are_refused(load):
    lines = [f"{p},{100 * p},{1 + p / 10}" for p in (1, 2, 4, 8)]
    kb = load("\n".join(["p,n,time", *lines]), reader="configurations")
    with pytest.raises(PerfkbError, match="only changed together"):
        kb.query("scaling([p, n])")
    assert kb.query("scaling(p)").rows == [{"algorithm": "(all)", "formula": "1 + 0.1*p"}]


def test_the_size_may_name_the_instance(load):
    lines = [f"{name},{n},{n**power}" for name, power in (("a", 1), ("b", 2)) for n in (2, 4, 8, 9)]
    answer = load("\n".join(["algorithm,n,time", *lines])).query("scaling(n)")
    assert [row["formula"] for row in answer.rows] == ["n", "n^2"]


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


def test_a_power_in_thirds_is_shown_with_four_digits(kb, write):
    rows = [f"a,{n},{0.25 * n ** (5 / 3)}\n" for n in SIZES]
    kb.import_(write("algorithm,n,time\n" + "".join(rows)), name="d")
    (row,) = kb.query("scaling(n, at = 8000)").rows
    assert row["formula"] == "0.25*n^1.667"
    assert row["prediction"] == pytest.approx(0.25 * 20**5, rel=1e-4)
