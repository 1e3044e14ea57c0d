"""Sweeps: samples in which one size varies, and nothing else. Their model is a law of growth."""

from collections.abc import Sequence

import numpy as np
import sympy

from perfkb.influence.growth.closed_forms import MIN_SIZES, closed_form
from perfkb.influence.growth.levels import MAX_LEVELS, Levels
from perfkb.influence.learners.sample import Fit, Learned, Sample
from perfkb.influence.learners.validation import DECISIVE_LEAD, Validation, fitted_by, lead
from perfkb.influence.model.support import values_in
from perfkb.influence.model.terms import Term

_CLOSE_FIT = 0.05
"""A law with this mean error on the measured sizes describes them."""


def is_sweep(sample: Sample) -> bool:
    """With enough sizes that each fold of the cross-validation can find a law."""
    varying = _varying(sample)
    if len(varying) != 1 or varying[0] not in sample.numeric_values or not sample.is_positive:
        return False
    sizes = sample.columns[varying[0]]
    is_distinct = len(np.unique(sizes)) == len(sizes)
    return bool(is_distinct and MIN_SIZES < len(sizes) <= MAX_LEVELS and (sizes > 0).all())


def law_or(searched: Learned, sample: Sample) -> Learned:
    """The sweep's law, unless what was `searched` predicts better, as it does across a cliff."""
    law = Validation(_search, sample, ()).learned()
    if np.mean(np.abs(fitted_by(law, sample) / sample.target - 1)) <= _CLOSE_FIT:
        return searched if lead(searched.errors, law.errors) > DECISIVE_LEAD else law
    return searched if np.nanmedian(searched.errors) < np.nanmedian(law.errors) else law


def _varying(sample: Sample) -> list[str]:
    return [name for name, column in sample.columns.items() if len(values_in(column)) > 1]


def _search(sample: Sample, knowledge: Sequence[Term]) -> Fit:
    (name,) = _varying(sample)
    rows = len(sample.target)
    sizes = sample.columns[name][:, None]
    levels = Levels(sizes, sample.log_target, np.ones(rows), np.zeros(rows, bool))
    if sample.repetitions and sample.repetitions.freedom.any():
        errors, freedom = sample.repetitions
        variance = float(np.nanmean((errors / sample.target) ** 2))
        levels = levels._replace(variance=variance, freedom=float(freedom.sum()))
    law, compared = closed_form(levels)
    return Fit(law.terms([sympy.Symbol(name)]), sample.scale, compared)
