import numpy as np

from perfkb.influence.choice import Candidate, choose


def chosen(**candidates):
    """The candidates are given from the simplest to the most complex."""
    rivals = [
        Candidate(name, np.array(errors, float), complexity)
        for complexity, (name, errors) in enumerate(candidates.items())
    ]
    return choose(rivals[::-1]).fit


def test_a_small_lead_does_not_pay_for_complexity():
    assert chosen(line=[0.1, 0.3, 0.2, 0.1], curve=[0.2, 0.1, 0.2, 0.15]) == "line"


def test_a_clear_lead_does():
    assert chosen(line=[0.2, 0.3, 0.2, 0.25], curve=[0.1, 0.15, 0.12, 0.1]) == "curve"


def test_rounding_is_no_lead():
    assert chosen(line=[1e-13] * 5, curve=[1e-15] * 5) == "line"


def test_only_rows_that_all_held_out_count():
    assert chosen(line=[9, 9, 9, 0.1, 0.1], curve=[np.nan] * 3 + [0.1, 0.1]) == "line"
    assert chosen(line=[9, np.nan], curve=[np.nan, 0]) == "line"


def test_an_infinite_error_is_only_a_large_one():
    assert chosen(line=[np.inf, 0.3, 0.3, 0.3], curve=[0.1] * 4) == "curve"


def test_of_equally_simple_candidates_the_more_accurate_wins():
    rivals = [Candidate("a", np.array([0.1, 0.3]), 1), Candidate("b", np.array([0.2, 0.1]), 1)]
    assert choose(rivals).fit == "b"
