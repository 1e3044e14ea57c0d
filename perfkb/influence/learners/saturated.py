"""Samples with one measurement for each effect, such as an option-wise one or a sweep over one categorical option.

Nothing is left over to tell an effect from noise, so a search drops the smallest ones however large they are.
"""

import numpy as np

from perfkb.influence.learners.atoms import switches
from perfkb.influence.learners.sample import Learned, Sample
from perfkb.influence.learners.validation import predicted_by
from perfkb.influence.model.canonical import canonical
from perfkb.influence.model.terms import ONE, Evaluator, Term

TOLERANCE = 0.05
"""A model may miss a measurement by this share, which could be noise."""
_MOST_ROWS = 1000


def through_measurements(found: Learned, sample: Sample, most_terms: float) -> Learned:
    """For such a sample, the sum that meets every measurement, if the search's result misses one. Else that result."""
    rows = len(sample.target)
    if rows > min(most_terms, _MOST_ROWS):
        return found
    evaluate, terms = Evaluator(sample.columns, rows), {np.ones(rows).tobytes(): ONE}
    for atom in switches(sample):
        if (values := evaluate(atom.term) + 0.0).any():
            terms.setdefault(values.tobytes(), atom.term)
    design = np.column_stack([np.frombuffer(values) for values in terms])
    # A random sample may be square by chance, but has many options on in each row.
    if (
        design.shape[1] != rows
        or design[:, 1:].sum() > 1.5 * rows
        or np.linalg.matrix_rank(design) < rows
    ):
        return found
    fitted = predicted_by(found.terms.items(), sample)
    missed = np.abs((np.exp(fitted) if found.scale == "log" else fitted) - sample.target)
    if (missed <= TOLERANCE * np.abs(sample.target)).all():
        return found
    coefficients = np.linalg.solve(design, sample.target)
    coefficients[np.abs(coefficients) < 1e-12 * np.abs(sample.target).max()] = 0
    exact: list[tuple[Term, float]] = list(zip(terms.values(), coefficients.tolist(), strict=True))
    return Learned(canonical(exact, sample.options), "linear", found.errors, {})
