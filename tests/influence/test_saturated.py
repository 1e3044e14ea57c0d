"""Samples with exactly one measurement for each effect."""

import numpy as np
import pytest

from perfkb.influence.learners.methods import METHODS, learn
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.options import describe

OPTION_WISE = {f"o{n}": np.eye(7)[n + 1] for n in range(6)}, [10, 11, 12, 13, 14, 15, 16]
SWEEP = {"codec": np.array(list("abcde"), object)}, [1, 7, 3, 20, 5]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("columns", "target"), [OPTION_WISE, SWEEP])
def test_no_effect_is_dropped(method, columns, target):
    model = learn(Sample(describe(columns), columns, np.array(target, float)), method)
    assert model.evaluate(columns, len(target)) == pytest.approx(target)


def test_what_could_be_noise_is_still_dropped():
    columns, target = OPTION_WISE[0], np.array([10, 10.02, 9.97, 10.01, 30, 9.99, 10.03])
    assert len(learn(Sample(describe(columns), columns, target)).used_options) < 6
