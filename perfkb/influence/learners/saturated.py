"""Saturated samples: one measurement for each effect, as in an option-wise sample or a sweep.

Nothing is left over to tell an effect from noise, so a search drops the smallest effects however
large they are.
"""

import numpy as np

from perfkb.influence.learners.atoms import switches
from perfkb.influence.learners.lowest_sum import reaches_zero
from perfkb.influence.learners.sample import Learned, Sample
from perfkb.influence.learners.validation import fitted_by
from perfkb.influence.model.canonical import canonical
from perfkb.influence.model.options import Column
from perfkb.influence.model.terms import ONE, Evaluator, Term

TOLERANCE = 0.05
"""A model may miss a measurement by this share, which could be noise."""
_MAX_ROWS = 1000
_MAX_SWITCHES_ON = 1.5
"""On average in a row. A random sample may be square by chance, but has many more on."""
_ROUNDING = 1e-12


def through_measurements(
    found: Learned, sample: Sample, max_terms: int, scale: str | None
) -> Learned:
    """The model that meets all of a saturated sample, if what was `found` does not. Else `found`.

    Unless the `scale` is given, it is the sum, or the product where the sum can reach zero.
    """
    if len(sample.target) > min(max_terms, _MAX_ROWS):
        return found
    terms, design = _main_effects(sample)
    if not _is_saturated(design):
        return found
    missed = np.abs(fitted_by(found, sample) - sample.target)
    if (missed <= TOLERANCE * np.abs(sample.target)).all():
        return found

    def through(target: Column) -> dict[Term, float]:
        coefficients = np.linalg.solve(design, target)
        coefficients[np.abs(coefficients) < _ROUNDING * np.abs(target).max()] = 0
        return canonical(list(zip(terms, coefficients.tolist(), strict=True)), sample.options)

    total = through(sample.target)
    if scale == "log" or (not scale and sample.is_positive and reaches_zero(total, sample)):
        return Learned(through(sample.log_target), "log", found.errors, margins={})
    return Learned(total, "linear", found.errors, margins={})


def _main_effects(sample: Sample) -> tuple[list[Term], Column]:
    """The constant and the distinct switches, and their values as rows by terms."""
    rows = len(sample.target)
    evaluate = Evaluator(sample.columns, rows)
    by_values = {np.ones(rows).tobytes(): ONE}
    for atom in switches(sample):
        values = evaluate(atom.term) + 0.0  # -0.0 has other bytes than 0.0
        if values.any():
            by_values.setdefault(values.tobytes(), atom.term)
    design = np.column_stack([np.frombuffer(values) for values in by_values])
    return list(by_values.values()), design


def _is_saturated(design: Column) -> bool:
    rows, terms = design.shape
    is_sparse = design[:, 1:].sum() <= _MAX_SWITCHES_ON * rows
    return bool(terms == rows and is_sparse and np.linalg.matrix_rank(design) == rows)
