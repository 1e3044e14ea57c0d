"""Sweeps: samples in which one size varies, and nothing else. Their model is a law of growth."""

from collections.abc import Sequence

import numpy as np
import sympy

from perfkb.influence.growth.closed_forms import MIN_SIZES, closed_form
from perfkb.influence.growth.levels import MAX_LEVELS, Levels
from perfkb.influence.learners.coefficient_intervals import Regression
from perfkb.influence.learners.sample import Fit, Sample, Task, first_adequate
from perfkb.influence.learners.validation import CrossValidation
from perfkb.influence.model.support import values_in
from perfkb.influence.model.terms import Term


def try_law_of_growth(fit: Fit, task: Task) -> Fit:
    """Return a sweep's law, unless the fit is clearly better, as it is across a cliff."""
    sample = task.sample
    if task.scale == "log" or task.knowledge or not _is_sweep(sample):
        return fit
    law = CrossValidation(_search, task, "linear").fit()
    return first_adequate([law, fit], sample)


def _is_sweep(sample: Sample) -> bool:
    """With enough sizes that each fold of the cross-validation can find a law."""
    varying = _varying(sample)
    if len(varying) != 1 or varying[0] not in sample.numeric_values or not sample.is_positive:
        return False
    sizes = sample.columns[varying[0]]
    is_distinct = len(np.unique(sizes)) == len(sizes)
    return bool(is_distinct and MIN_SIZES < len(sizes) <= MAX_LEVELS and (sizes > 0).all())


def _varying(sample: Sample) -> list[str]:
    return [name for name, column in sample.columns.items() if len(values_in(column)) > 1]


def _search(sample: Sample, knowledge: Sequence[Term]) -> Regression:
    (name,) = _varying(sample)
    rows = len(sample.target)
    sizes = sample.columns[name][:, None]
    levels = Levels(sizes, sample.log_target, np.ones(rows), np.zeros(rows, bool))
    if sample.repetitions and sample.repetitions.freedom.any():
        errors, freedom = sample.repetitions
        variance = float(np.nanmean((errors / sample.target) ** 2))
        levels = levels._replace(variance=variance, freedom=float(freedom.sum()))
    law, compared = closed_form(levels)
    return Regression(law.terms([sympy.Symbol(name)]), sample.scale, compared)
