"""The stages of `compact` and `accurate`: each proposes fits, and lets `choose` pick one."""

from functools import partial

from perfkb.influence.choice import choose
from perfkb.influence.learners import short_sums
from perfkb.influence.learners.sample import Fit, Task, candidate, first_adequate
from perfkb.influence.learners.surroundings import points_around
from perfkb.influence.learners.validation import CrossValidation
from perfkb.influence.model.support import values_in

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
    has_one_setting = all(len(values_in(column)) < 2 for column in sample.columns.values())
    return len(sample.target) < MIN_ROWS or has_one_setting or sample.is_met_by(fit.held_out)
