"""A model in a few statements, each the effect of one change under a condition."""

import math
from typing import NamedTuple

import numpy as np

from perfkb.influence.arrays import ROUNDING, Column, significant
from perfkb.influence.explaining.alternatives import joined
from perfkb.influence.explaining.cases import Case, Splitter
from perfkb.influence.explaining.contexts import Background, Change, Contexts
from perfkb.influence.explaining.wording import clauses_in, spelled
from perfkb.influence.model.options import Options

MAX_STATEMENTS = 10
_LEAST_RATIO = 1.02
_LEAST_SHARE = 0.05
"""An effect is listed if it has that ratio, or this share of the measure's standard deviation."""
_NEGLIGIBLE = 2.5
"""An option does not matter if its effect is surely below so many times that least one: 5%."""
_TIE_BREAK = 1e-3
"""The weight of a statement's own importance, beside what it adds to the others."""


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

    So many more were `left_out`. Of the options without any statement, the `idle` ones change the
    measure by at most `idle_within` on average, and the others are `unsure`. `ties` has the options
    that only changed together. In an option-wise sample, effects rest on `lone_pairs`.
    """

    statements: list[Statement]
    covered: float
    left_out: int
    idle: list[str]
    idle_within: float
    unsure: list[str]
    ties: list[tuple[str, ...]]
    lone_pairs: bool


def explanation_of(background: Background) -> Explanation:
    """Return the statements that matter most, largest effect first."""
    model, columns, evidence = background.model, background.columns, background.evidence
    predicted = background.warped(background.predicted)
    values = evidence.sample.log_target if evidence else predicted
    least = _LEAST_SHARE * float(np.nanstd(values))
    negligible = _NEGLIGIBLE * (math.log(_LEAST_RATIO) if background.is_relative else least)
    least = min(least, negligible / _NEGLIGIBLE)

    options = joined(model, columns)
    by_option = {option: Contexts(background, own) for option, own in options.choices.items()}
    tables = (contexts.rows for contexts in by_option.values())
    noise = evidence.noise_of_pairs(tables) if evidence else None
    changes = [
        (option, Change(contexts, contrast, noise))
        for option, contexts in by_option.items()
        for contrast in contexts.contrasts()
    ]
    conditions = clauses_in(model.options, columns)
    found, largest = [], dict.fromkeys(by_option, 0.0)
    for option, change in changes if least else ():
        splitter = Splitter(change, conditions, least, len(changes))
        largest[option] = max(largest[option], splitter.largest_mean())
        for case in splitter.cases():
            found.append(_statement(option, change, case, splitter.margin(case), model.options))

    told = sorted(
        _most_important(found, values), key=lambda line: -significant(abs(line.effect), 9)
    )
    silent = [option for option in by_option if all(line.option != option for line in found)]
    idle = [own for own in silent if largest[own] <= negligible and own not in options.followers]
    within = max(map(largest.__getitem__, idle), default=0)
    unsure = [option for option in silent if option not in idle]
    covered, left_out = _covered(told, values), len(found) - len(told)
    named = {option for tie in options.ties for option in tie}
    bound = [option for option, own in by_option.items() if not own.is_free and option not in named]
    ties = [*options.ties, *((option, "others") for option in bound)]
    lone_pairs = any(change.is_lone_pair for _, change in changes)
    return Explanation(told, covered, left_out, idle, within, unsure, ties, lone_pairs)


def _statement(
    option: str, change: Change, case: Case, margin: float | None, options: Options
) -> Statement:
    effect = case.estimate.value
    importance = abs(effect) * change.contrast.times * math.sqrt(case.contexts.mean())
    when, feature = spelled(case.alternatives, options), case.rows * change.doses
    return Statement(option, change.contrast.change, when, effect, margin, importance, feature)


def _most_important(statements: list[Statement], values: Column) -> list[Statement]:
    """Choose statements in turn, each adding most to the variance that is covered.

    Two options that act together have a statement each, of which the second adds nothing.
    """
    if len(statements) <= MAX_STATEMENTS:
        return statements
    known = np.isfinite(values)
    features = np.array([line.feature[known] for line in statements], float)
    features -= features.mean(axis=1, keepdims=True)
    squares = (features**2).sum(axis=1)
    ties = _TIE_BREAK * known.sum() * np.array([line.importance for line in statements]) ** 2
    chosen: list[int] = []
    for _ in range(MAX_STATEMENTS):
        outside = (features**2).sum(axis=1)
        outside[outside <= ROUNDING * squares] = np.inf
        merits = (features @ values[known]) ** 2 / outside + ties
        merits[chosen] = -1
        best = int(np.argmax([significant(merit, 9) for merit in merits]))
        chosen.append(best)
        features -= np.outer(features @ features[best] / outside[best], features[best])
    return [statements[number] for number in sorted(chosen)]


def _covered(statements: list[Statement], values: Column) -> float:
    """Return the R-squared of a regression on the statements alone."""
    known = np.isfinite(values)
    design = np.column_stack([np.ones(len(values)), *(line.feature for line in statements)])[known]
    residuals = values[known] - design @ np.linalg.lstsq(design, values[known], rcond=None)[0]
    return max(0.0, 1 - float(residuals.var() / (values[known].var() or 1)))
