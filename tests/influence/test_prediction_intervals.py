"""Intervals for new measurements, from the errors on configurations that were held out."""

import numpy as np
import pytest

from perfkb.influence.model.held_out import HeldOut


def draw(random, rows):
    """Configurations, their true logarithms, and measured ones. One codec is ten times as noisy."""
    columns = {
        "codec": random.choice(np.array(["lz4", "xz", None], object), rows),
        "x": np.where(random.random(rows) < 0.1, np.nan, random.integers(1, 9, rows)),
    }
    truth = np.nan_to_num(columns["x"]) / 8 + (columns["codec"] == "xz")
    noise = np.where(columns["codec"] == "xz", 0.2, 0.02) * random.standard_t(4, rows)
    return columns, truth, truth + noise


def held_out(random, rows, is_relative=True):
    columns, truth, measured = draw(random, rows)
    return HeldOut(columns, measured, truth, is_relative)


@pytest.mark.parametrize(("rows", "least"), [(8, 0.88), (40, 0.93), (300, 0.93)])
@pytest.mark.parametrize("scale", [np.exp, lambda logs: -np.exp(logs), np.asarray])
def test_intervals_cover_new_measurements(rows, least, scale):
    random = np.random.default_rng(0)
    covered = []
    for _ in range(20):
        columns, truth, measured = draw(random, 200)
        errors = held_out(random, rows, is_relative=scale is not np.asarray)
        low, high = errors.intervals(columns, scale(truth))
        covered.append((low <= scale(measured)) & (scale(measured) <= high))
    assert least <= np.mean(covered) <= 0.98


def test_an_interval_is_wider_where_errors_were_large_and_beyond_the_sample():
    errors = held_out(np.random.default_rng(0), 200)
    columns = {"codec": np.array(["lz4", "xz", "lz4"], object), "x": np.array([4.0, 4, 40])}
    low, high = errors.intervals(columns, np.exp([0.5, 1.5, 1]))
    quiet, noisy, beyond = np.log(high / low)
    assert noisy > 2 * quiet and beyond > 2 * quiet


def test_one_outlier_among_exact_predictions_gives_a_finite_interval():
    exact = np.arange(30.0)
    errors = HeldOut({}, exact + 5 * (exact == 7), exact, is_relative=False)
    low, high = errors.intervals({}, np.array([7.0]))
    assert high - low == pytest.approx(10, rel=0.3)
