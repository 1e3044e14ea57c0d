"""A model in a few statements, each the effect of one change under a condition."""

import math
from typing import NamedTuple

import numpy as np

from perfkb.influence.explaining.alternatives import choices_of, row_count
from perfkb.influence.explaining.cases import Case, Splitter
from perfkb.influence.explaining.contexts import Background, Change, Contexts
from perfkb.influence.model.conditions import conditions_in, spelled_conjunction
from perfkb.influence.model.options import Column, Options

MAX_STATEMENTS = 10
_LEAST_RATIO = 1.02
_LEAST_SHARE = 0.05
"""Of the measure's standard deviation. An effect below this and the ratio above is not told."""
_TIE_BREAK = 1e-3
"""The weight of a statement's own importance, beside what it adds to the others."""
_COLLINEAR = 1e-9


class Statement(NamedTuple):
    """`effect` is a log ratio, or a difference where the measure is not of one sign.

    `margin` is half of its interval. `feature` is how much of the change each row has.
    """

    option: str
    change: str
    when: str
    effect: float
    margin: float | None
    importance: float
    feature: Column


class Explanation(NamedTuple):
    """`covered` is the share of the variance that the statements explain.

    So many more were `left_out`. The options that are `tied` never change by themselves.
    """

    statements: list[Statement]
    covered: float
    left_out: int
    tied: list[str]


def explanation_of(background: Background) -> Explanation:
    """The statements that matter most, largest effect first."""
    model, columns, evidence = background.model, background.columns, background.evidence
    values = background.warped(model.evaluate(columns, row_count(columns)))
    if evidence:
        values = values + evidence.residuals
    least = _LEAST_SHARE * float(np.nanstd(values))
    if background.is_relative:
        least = min(least, math.log(_LEAST_RATIO))

    by_option = {
        option: Contexts(background, choices)
        for option, choices in choices_of(model, columns).items()
    }
    changes = [
        (option, Change(contexts, contrast))
        for option, contexts in by_option.items()
        for contrast in contexts.contrasts()
    ]
    conditions = conditions_in(model.options, columns)
    found = []
    for option, change in changes if least else ():
        splitter = Splitter(change, conditions, least, len(changes))
        for case in splitter.cases():
            found.append(_statement(option, change, case, splitter.margin(case), model.options))
    told = sorted(_most_important(found, values), key=lambda each: -_rounded(abs(each.effect)))
    named = dict.fromkeys(each.option for each in told)
    tied = [option for option in named if not by_option[option].free]
    return Explanation(told, _covered(told, values), len(found) - len(told), tied)


def _statement(
    option: str, change: Change, case: Case, margin: float | None, options: Options
) -> Statement:
    conjunctions = sorted(spelled_conjunction(each, options) for each in case.alternatives)
    if len(conjunctions) > 1:
        conjunctions = [f"({each})" if " and " in each else each for each in conjunctions]
    effect = case.estimate.value
    importance = abs(effect) * change.contrast.times * math.sqrt(case.contexts.mean())
    when = " or ".join(conjunctions)
    feature = case.rows * change.doses
    return Statement(option, change.contrast.change, when, effect, margin, importance, feature)


def _most_important(statements: list[Statement], values: Column) -> list[Statement]:
    """Each is the one that adds most to the variance that those before it cover.

    Two options that act together have a statement each, of which the second adds nothing.
    """
    if len(statements) <= MAX_STATEMENTS:
        return statements
    known = np.isfinite(values)
    features = np.array([each.feature[known] for each in statements], float)
    features -= features.mean(axis=1, keepdims=True)
    squares = (features**2).sum(axis=1)
    ties = _TIE_BREAK * known.sum() * np.array([each.importance for each in statements]) ** 2
    chosen: list[int] = []
    for _ in range(MAX_STATEMENTS):
        outside = (features**2).sum(axis=1)
        outside[outside <= _COLLINEAR * squares] = np.inf
        merits = (features @ values[known]) ** 2 / outside + ties
        merits[chosen] = -1
        best = int(np.argmax([*map(_rounded, merits)]))
        chosen.append(best)
        features -= np.outer(features @ features[best] / outside[best], features[best])
    return [statements[number] for number in sorted(chosen)]


def _covered(statements: list[Statement], values: Column) -> float:
    """The R-squared of a regression on the statements alone."""
    known = np.isfinite(values)
    design = np.column_stack([np.ones(len(values)), *(each.feature for each in statements)])[known]
    residuals = values[known] - design @ np.linalg.lstsq(design, values[known], rcond=None)[0]
    return max(0.0, 1 - float(residuals.var() / (values[known].var() or 1)))


def _rounded(value: float) -> float:
    """So that rounding errors do not order equal ones."""
    return float(f"{value:.9g}")
