"""A short formula that copies Gaussian processes, as far as their own error makes that worth it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from perfkb.influence.learners import compact, robust
from perfkb.influence.learners.accurate import CHECKS, CRITICAL_VALUE
from perfkb.influence.learners.ensemble import Blend
from perfkb.influence.learners.sample import Learned, Sample
from perfkb.influence.model.canonical import canonical
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column
from perfkb.influence.model.terms import Evaluator, Term, factors, mentioned
from perfkb.influence.transfer.earlier_models import shared_options

_SEARCHED = 800
"""The search sees so many points."""
_FITTED = 4000
"""The coefficients are fitted at so many."""
_BLUR = 1.5
"""The searched points get noise of so many typical errors of the processes.

A term is then found only if it moves predictions by about a sixth of that error.
"""
_LEAST_BLUR = 0.01
"""As a share of the measurements' spread. Smaller terms would only clutter the formula."""
_CLEARLY_LESS = 0.9
"""A formula gives way to a less preferred one that has under this share of its error."""
_MAX_LOG_GAP = 50
_ROUNDING = 1e-9
"""A term that never adds this share of the processes' range is left over from rounding."""


class _Copy(NamedTuple):
    """`gaps` are its distances from the processes at points that it was not fitted to."""

    terms: dict[Term, float]
    scale: str
    margins: dict[Term, float]
    gaps: Column
    is_possible: bool


def short_copy(
    sample: Sample,
    knowledge: Sequence[Term],
    scale: str | None,
    columns: Mapping[str, Column],
    blend: Blend,
    closest: Model,
) -> Learned:
    """The `blend` is at the points in `columns`.

    It prefers the scale and curves of the `closest` earlier model, then a sum, then a product.
    """
    residuals = blend.unseen - sample.log_target
    blur = _BLUR * robust.typical_error(np.abs(residuals[~np.isnan(residuals)]))
    blur = max(blur, _LEAST_BLUR * sample.log_target.std())
    scales = [scale] if scale else ["linear", "log"][: 1 + sample.is_positive]
    attempts = [(knowledge, each) for each in scales]
    inherited = _curves_of(closest, sample, columns)
    if inherited and closest.scale in scales:
        attempts.insert(0, (list(dict.fromkeys([*knowledge, *inherited])), closest.scale))
    copies = [_copy(sample, *each, columns, blend.functions, blur) for each in attempts]
    copies = [each for each in copies if each.is_possible] or copies
    misfits = [np.hypot(blur / _BLUR, np.abs(each.gaps).mean()) for each in copies]
    is_good = _CLEARLY_LESS * np.array(misfits) <= min(misfits)
    best = copies[int(is_good.argmax())]
    between = {
        name: float(np.nanmean(_errors(each, best.gaps, sample)))
        for name, each in blend.between.items()
    }
    errors = _errors(blend.unseen, best.gaps, sample)
    return Learned(best.terms, best.scale, errors, best.margins, between)


def _curves_of(model: Model, sample: Sample, columns: Mapping[str, Column]) -> list[Term]:
    """A short model's functions of numeric options, such as `1/threads`, that fit the points."""
    if len(model.terms) > compact.MAX_TERMS:
        return []
    numeric = sample.numeric_values.keys() & set(shared_options(model, sample.options))
    evaluate = Evaluator(columns, len(next(iter(columns.values()))))
    used = dict.fromkeys(factor for term in model.ordered_terms for factor in factors(term))
    return [
        factor
        for factor in used
        if mentioned(factor) <= numeric and np.isfinite(evaluate(factor)).all()
    ]


def _errors(unseen: Column, gaps: Column, sample: Sample) -> Column:
    """The formula's own distance from the processes is part of its error."""
    errors = (unseen - sample.log_target)[:, None] + gaps
    if sample.is_relative:
        errors = np.expm1(np.minimum(errors, _MAX_LOG_GAP))
    return np.asarray(np.abs(errors).mean(axis=1))


def _copy(
    sample: Sample,
    knowledge: Sequence[Term],
    scale: str,
    columns: Mapping[str, Column],
    functions: Column,
    blur: float,
) -> _Copy:
    random = np.random.default_rng(0)
    count, mean = len(functions), functions[:, 0]
    checks = np.arange(count)[-min(CHECKS, count // 2) :]
    fitted = random.permutation(checks[0])[:_FITTED]
    noisy = mean + blur * random.normal(size=count)
    weights = np.ones(count)
    is_relative_sum = sample.is_relative and scale == "linear"
    if is_relative_sum:
        sizes = np.sign(sample.target[0]) * np.exp(mean)
        noisy = sizes * np.exp(noisy - mean)
        functions = sizes[:, None] * (1 + functions - mean[:, None])
        weights = 1 / np.abs(sizes)
    points = Sample(sample.options, columns, noisy, is_logarithm=scale == "log")
    found = compact.search(points.take(np.sort(fitted[:_SEARCHED])), knowledge, brief=True)
    terms = list(canonical(found.terms, sample.options))

    evaluate = Evaluator(columns, count)
    design = np.array([evaluate(term) * weights for term in terms]).reshape(-1, count).T
    lengths = np.maximum(np.linalg.norm(design[fitted], axis=0), robust.TINY)
    targets = functions * weights[:, None]
    fits = np.linalg.lstsq(design[fitted] / lengths, targets[fitted], rcond=None)[0]
    fits /= lengths[:, None]
    margins = CRITICAL_VALUE * np.sqrt(np.mean((fits[:, 1:] - fits[:, :1]) ** 2, axis=1))
    gaps = design @ fits[:, 0] - targets[:, 0]
    is_possible = True
    if is_relative_sum:
        shares = 1 + gaps / targets[:, 0]
        is_possible = bool(shares.min() > 0)
        gaps = np.log(np.maximum(shares, np.exp(-_MAX_LOG_GAP)))
    matters = np.abs(design * fits[:, 0]).max(axis=0) > _ROUNDING * np.abs(targets[:, 0]).max()
    coefficients = {terms[at]: float(fits[at, 0]) for at in np.flatnonzero(matters)}
    spelled = dict(zip(terms, margins.tolist(), strict=True))
    return _Copy(coefficients, scale, spelled, gaps[checks], is_possible)
