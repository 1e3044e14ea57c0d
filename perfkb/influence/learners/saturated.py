"""Saturated samples: one measurement for each effect, as in an option-wise sample or a sweep.

Nothing is left over to tell an effect from noise, so a search drops the smallest effects however
large they are.
"""

import numpy as np

from perfkb.influence.learners.factors import switches
from perfkb.influence.learners.sample import Fit, Sample, Task
from perfkb.influence.learners.surroundings import points_around
from perfkb.influence.model.canonical import canonical
from perfkb.influence.model.options import Column
from perfkb.influence.model.terms import ONE, Evaluator, Term

TOLERANCE = 0.025
"""A model may miss a measurement by this share: two that differ by 5% could be noise."""
_MAX_ROWS = 1000
_MAX_SWITCHES_ON = 1.5
"""On average in a row. A random sample may be square by chance, but has many more on."""
_ROUNDING = 1e-12


def meet_saturated_sample(fit: Fit, task: Task, max_terms: int = _MAX_ROWS) -> Fit:
    """Return the formula that meets all of a saturated sample, if the fit misses any of it.

    Unless the scale is given, it is the sum, or the product where the sum can reach zero.
    """
    sample = task.sample
    if len(sample.target) > max_terms:
        return fit
    terms, design = _main_effects(sample)
    missed = np.abs(fit.predicted(sample) - sample.target) > TOLERANCE * np.abs(sample.target)
    if not (_is_saturated(design) and missed.any()):
        return fit

    def through(target: Column) -> dict[Term, float]:
        coefficients = np.linalg.solve(design, target)
        coefficients[np.abs(coefficients) < _ROUNDING * np.abs(target).max()] = 0
        return canonical(list(zip(terms, coefficients.tolist(), strict=True)), sample.options)

    total = through(sample.target)
    if "log" in task.scales and (
        task.scale or points_around(sample).total(total.items()).min() <= 0
    ):
        return Fit(through(sample.log_target), "log", fit.held_out)
    return Fit(total, "linear", fit.held_out)


def _main_effects(sample: Sample) -> tuple[list[Term], Column]:
    """The constant and the distinct switches, and their values as rows by terms."""
    rows = len(sample.target)
    evaluate = Evaluator(sample.columns, rows)
    by_values = {np.ones(rows).tobytes(): ONE}
    for factor in switches(sample):
        values = evaluate(factor.term) + 0.0  # -0.0 has other bytes than 0.0
        if values.any():
            by_values.setdefault(values.tobytes(), factor.term)
    design = np.column_stack([np.frombuffer(values) for values in by_values])
    return list(by_values.values()), design


def _is_saturated(design: Column) -> bool:
    rows, terms = design.shape
    is_sparse = design[:, 1:].sum() <= _MAX_SWITCHES_ON * rows
    return bool(terms == rows and is_sparse and np.linalg.matrix_rank(design) == rows)
