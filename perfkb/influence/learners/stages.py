"""The stages of the learners: each proposes fits, and most let `choose` pick one."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import sympy

from perfkb.influence.arrays import Column
from perfkb.influence.choice import choose
from perfkb.influence.growth.closed_forms import MIN_SIZES, closed_form
from perfkb.influence.growth.levels import MAX_LEVELS, Levels
from perfkb.influence.learners import short_sums
from perfkb.influence.learners.factors import Factors, switches
from perfkb.influence.learners.sample import Fit, Sample, Task, candidate, first_adequate
from perfkb.influence.learners.surroundings import points_around
from perfkb.influence.learners.validation import CrossValidation, Regression
from perfkb.influence.model.canonical import canonical
from perfkb.influence.model.terms import ONE, Term

MIN_ROWS = 10
"""Fewer rows cannot tune a Gaussian process."""
MAX_ROWS = 3000
"""More rows are too many for a Gaussian process, and need none."""
MAX_SMOOTHED_ROWS = 250
"""On more rows, a short formula is held back by its length, and not by chance in its search."""
_COMPARED_ROWS = 80
"""So many held-out rows settle the choice between a sum and a product."""
_NEARLY_ALL = 0.85
"""A blend in which the short formula has this weight is not worth copying."""
_TOLERANCE = 0.025
"""A model of a saturated sample may miss by this share: a difference of 5% could be noise."""
_MAX_SATURATED_ROWS = 1000
_MAX_SWITCHES_ON = 1.5
"""A saturated sample has so many in its average row. One that is square by chance has more."""
_NEGLIGIBLE = 1e-12


def sum_or_product(task: Task) -> Fit:
    """Return a short sum, or a short product if the sum is clearly worse."""
    brief = partial(short_sums.search, is_brief=True)
    candidates = []
    for complexity, scale in enumerate(task.scales):
        validation = CrossValidation(short_sums.search, task, scale, in_folds=brief)
        held_out = validation.held_out(_COMPARED_ROWS)
        candidates.append(candidate(validation, held_out, task.sample, complexity))
        if task.sample.is_met_by(held_out):
            break
    return choose(candidates).fit.fit()


def try_short_copy(fit: Fit, task: Task) -> Fit:
    """Propose short formulas that copy a blend of the fit and Gaussian processes.

    A search in a small sample owes much to chance, which the blend averages out.
    """
    sample = task.sample
    if len(sample.target) > MAX_SMOOTHED_ROWS or _needs_no_processes(fit, task):
        return fit
    from perfkb.influence.learners import copies, ensemble  # SciPy is slow to load

    blend = ensemble.blend_with(fit, task, points_around(sample, copies.SHORT_POINTS))
    if blend.formula_weight >= _NEARLY_ALL:
        return fit
    return first_adequate([fit, *copies.short_copies(blend, task)], sample)


def try_long_copy(fit: Fit, task: Task) -> Fit:
    """Propose a long formula: a copy of such a blend, or a direct fit to a large sample."""
    sample = task.sample
    if _needs_no_processes(fit, task):
        return fit
    from perfkb.influence.learners import copies, ensemble, large_samples  # SciPy is slow to load

    if len(sample.target) > MAX_ROWS:
        long = large_samples.long_sum(fit, task)
    else:
        points = points_around(sample, copies.LONG_POINTS - len(sample.target), beyond=True)
        blend = ensemble.blend_with(fit, task, points)
        if blend.formula_weight >= _NEARLY_ALL:
            return fit
        long = copies.long_copy(blend, task)
    # The user has asked for accuracy, so the shorter formula gets no advantage.
    return choose([candidate(found, found.held_out, sample, 0) for found in (fit, long)]).fit


def _needs_no_processes(fit: Fit, task: Task) -> bool:
    sample = task.sample
    return len(sample.target) < MIN_ROWS or not sample.varying or sample.is_met_by(fit.held_out)


def try_law_of_growth(fit: Fit, task: Task) -> Fit:
    """Where one size varies and nothing else, propose its law. Across a cliff, the fit wins."""
    sample = task.sample
    if task.scale == "log" or task.knowledge or not _is_sweep(sample):
        return fit
    law = CrossValidation(_search_law, task, "linear").fit()
    return first_adequate([law, fit], sample)


def _is_sweep(sample: Sample) -> bool:
    """Tell whether one size varies, over enough values for each fold to find a law."""
    varying = sample.varying
    if len(varying) != 1 or varying[0] not in sample.numeric_values or not sample.is_positive:
        return False
    sizes = sample.columns[varying[0]]
    is_distinct = len(np.unique(sizes)) == len(sizes)
    return bool(is_distinct and MIN_SIZES < len(sizes) <= MAX_LEVELS and (sizes > 0).all())


def _search_law(sample: Sample, knowledge: Sequence[Term]) -> Regression:
    (name,) = sample.varying
    rows = len(sample.target)
    sizes = sample.columns[name][:, None]
    levels = Levels(sizes, sample.log_target, np.ones(rows), np.zeros(rows, bool))
    if sample.repetitions and sample.repetitions.freedom.any():
        errors, freedom = sample.repetitions
        variance = float(np.nanmean((errors / sample.target) ** 2))
        levels = levels._replace(variance=variance, freedom=float(freedom.sum()))
    law, compared = closed_form(levels)
    return Regression(law.terms([sympy.Symbol(name)]), sample.scale, compared)


def meet_saturated_sample(fit: Fit, task: Task, max_terms: int = _MAX_SATURATED_ROWS) -> Fit:
    """Return the formula that meets all of a saturated sample, if the fit misses any of it.

    Such a sample has one measurement for each effect, as an option-wise one has. Nothing is left
    over to tell an effect from noise, so a search drops the smallest however large they are.
    Unless the scale is given, the formula is the sum, or the product where the sum can reach zero.
    """
    sample = task.sample
    if len(sample.target) > max_terms:
        return fit
    terms = [ONE, *Factors(sample, switches(sample)).terms]
    design = sample.design(terms)
    missed = np.abs(fit.predicted(sample) - sample.target) > _TOLERANCE * np.abs(sample.target)
    if not (_is_saturated(design) and missed.any()):
        return fit

    def through(target: Column) -> dict[Term, float]:
        coefficients = np.linalg.solve(design, target)
        coefficients[np.abs(coefficients) < _NEGLIGIBLE * np.abs(target).max()] = 0
        return canonical(list(zip(terms, coefficients.tolist(), strict=True)), sample.options)

    total = through(sample.target)
    reaches_zero = points_around(sample).total(total.items()).min() <= 0
    if "log" in task.scales and (task.scale or reaches_zero):
        return Fit(through(sample.log_target), "log", fit.held_out)
    return Fit(total, "linear", fit.held_out)


def _is_saturated(design: Column) -> bool:
    rows, terms = design.shape
    is_sparse = design[:, 1:].sum() <= _MAX_SWITCHES_ON * rows
    return bool(terms == rows and is_sparse and np.linalg.matrix_rank(design) == rows)
