"""Steps in planted histories."""

import numpy as np
import pytest

from perfkb.analysis.histories import histories_of

SIZE = 150


def noise(kind, random):
    values = random.standard_normal(SIZE)
    if kind == "lingering":
        for at in range(1, SIZE):
            values[at] = 0.6 * values[at - 1] + 0.8 * values[at]
    if kind == "drifting":
        values += np.cumsum(random.normal(0, 0.15, SIZE))
    if kind == "creeping":
        values += np.linspace(0, 10, SIZE)
    if kind == "two-level":
        values = 0.2 * values + 2 * (random.random(SIZE) < 0.3)
    if kind == "coarse":
        values = np.round(values / 3) * 3
    values[random.choice(SIZE - 1, 4)] += random.uniform(8, 30, 4)
    return values


@pytest.mark.parametrize(
    "kind", ["plain", "lingering", "drifting", "creeping", "two-level", "coarse"]
)
def test_a_step_is_found_with_its_size_and_noise_is_none(kind):
    random = np.random.default_rng(len(kind))
    places = random.integers(10, SIZE - 10, 20)
    changed = [noise(kind, random) + 6 * (np.arange(SIZE) >= at) for at in places]
    unchanged = [noise(kind, random) for _ in places]
    found = [each.steps for each in histories_of(changed + unchanged)]
    hits = [
        step
        for at, steps in zip(places, found, strict=False)
        for step in steps
        if abs(step.after - at) <= 1
    ]
    assert len(hits) >= 19
    assert sum(abs(step.change - 6) <= step.margin for step in hits) >= 16
    assert sum(map(len, found)) - len(hits) <= 3


def test_exact_counts_show_every_lasting_change_and_no_short_one():
    values = np.repeat([100.0, 101, 100, 500, 100], [10, 10, 10, 3, 10])
    steps = histories_of([values])[0].steps
    assert [(step.after, step.change) for step in steps] == [
        (10, pytest.approx(1)),
        (20, pytest.approx(-1)),
    ]


def test_a_change_becomes_certain_as_it_lasts():
    quiet = np.random.default_rng(0).standard_normal(60)
    found = [
        histories_of([quiet[: 50 + new] + 20 * (np.arange(50 + new) >= 50)])[0] for new in (1, 3, 5)
    ]
    assert [[(step.after, step.probability >= 0.95) for step in each.steps] for each in found] == [
        [(50, False)],
        [(50, False)],
        [(50, True)],
    ]


def test_a_last_value_like_earlier_outliers_is_no_step():
    values = np.random.default_rng(0).standard_normal(60)
    values[[20, 59]] += 30, 20
    (history,) = histories_of([values])
    assert (history.steps, history.ends_oddly) == ([], True)


def test_a_ramp_is_one_step_of_its_whole_size():
    noise = np.random.default_rng(1).normal(0, 0.01, 120)
    (step,) = histories_of([noise + 0.26 * np.clip((np.arange(120) - 59) / 7, 0, 1)])[0].steps
    assert 58 <= step.before < step.after <= 67
    assert step.change == pytest.approx(0.26, abs=0.01)


def test_a_quiet_period_shows_a_step_that_a_noisy_one_would_hide():
    random = np.random.default_rng(2)
    values = np.concatenate([random.normal(0, 10, 100), random.normal(0, 1, 100)])
    values[150:] += 5
    assert [step.after for step in histories_of([values])[0].steps] == [150]
