"""Axes, and what the two writers make of one plot."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perfkb.answers.presentation import PLAIN
from perfkb.report.axes import scale_of
from perfkb.report.layout import layout_of
from perfkb.report.pgfplots import pgfplots
from perfkb.report.plot import Axis, Band, Line, Panel, Plot, Points, Segments
from perfkb.report.vega_lite import vega_lite


@pytest.mark.parametrize(
    ("axis", "values", "labels"),
    [
        (Axis(), [1, 3], "1 2 3"),
        (Axis(low=0), [0.5, 2.2], "0 0.5 1 1.5 2"),
        (Axis(), [1234561, 1234564], "1,234,561 1,234,562 1,234,563 1,234,564"),
        (Axis(log=True), [1e-6, 1e-4], "1e-6 1e-5 0.0001"),
        (Axis(log=True), [0.4, 2.2], "0.5 1 2"),
        (Axis(low=0, percent=True), [0.0007], "0% 0.01% 0.02% 0.03% 0.04% 0.05% 0.06% 0.07%"),
    ],
)
def test_ticks_are_round_and_tell_the_values_apart(axis, values, labels):
    assert list(scale_of(axis, np.array(values, float)).ticks.values()) == labels.split()


@given(st.lists(st.floats(-1e30, 1e30).filter(lambda x: not 0 < abs(x) < 1e-30)), st.booleans())
def test_any_values_lie_on_their_axis(values, log):
    scale = scale_of(Axis(log=log), np.array(values))
    assert all(scale.low <= value <= scale.high for value in values if value > 0 or not log)
    assert scale.low < scale.high and len(set(scale.ticks.values())) == len(scale.ticks) > 0


def test_beyond_a_range_points_go_and_strokes_end():
    layers = [Points([1, 9], 0), Segments(-math.inf, 0, x2=9)]
    stroke, points = layout_of(Panel(Axis(low=0, high=5), Axis(), layers)).marks
    assert np.isnan(points.at["x"]).tolist() == [False, True]
    assert (stroke.at["x"], stroke.at["x2"]) == (0, 5)


def test_a_long_line_keeps_its_ends_and_its_jump():
    x = np.arange(100_000)
    (line,) = layout_of(Panel(Axis(), Axis(), [Line(x, x > 70_000)])).marks
    assert len(line.at["x"]) <= 402 and {0, 70_000, 70_001, 99_999} <= set(line.at["x"])


def test_both_writers_keep_values_apart_that_differ_in_late_digits():
    costs = [123456781, 123456785]
    plot = Plot("", [Panel(Axis(), Axis(low=123456780), [Points([0, 1], costs)])])
    assert vega_lite(plot)["layer"][0]["data"]["values"][0]["y"] == costs
    source = pgfplots(plot, "", PLAIN)
    assert "(0,1) (1,5)" in source and "{123,456,785}" in source


def test_a_band_of_steps_is_one_outline():
    band = Band([0, 1, 2], [1, 2, math.nan], y2=[3, 4, 5], steps=True)
    source = pgfplots(Plot("", [Panel(Axis(), Axis(), [band])]), "", PLAIN)
    assert "(0,1) (1,1) (1,2) (1,4) (1,3) (0,3)\n" in source
