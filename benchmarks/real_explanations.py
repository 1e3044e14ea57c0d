"""Whether the intervals of `explain` hold on samples of real systems that were measured whole.

python benchmarks/real_explanations.py TABLE...

A table has options and then one measure, or is a release history, of which the last is taken. The
true ratio is that of all the pairs in the table that meet a line's condition. The simplest method
compares the sample's rows with and without each switch, by Welch's test with Bonferroni's level.
"""

import csv
import sys
from pathlib import Path

import numpy as np
from processes import print_table
from scipy import stats

from perfkb.expressions.parser import parse_expression
from perfkb.expressions.tree import names
from perfkb.expressions.values import value_of
from perfkb.influence.arrays import Column
from perfkb.influence.explaining.alternatives import Choices, joined, names_in
from perfkb.influence.explaining.contexts import Background
from perfkb.influence.explaining.evidence import Evidence
from perfkb.influence.explaining.explanation import Explanation, explanation_of
from perfkb.influence.learners.methods import learn
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import describe
from perfkb.names import DOUBLED, SWITCHED

SIZES = (50, 150)
SEEDS = 3
MEASURES = {"performance", "cpu", "size", "memory", "energy", "revision"}


def population(table: Path) -> Sample:
    text = table.read_text().splitlines()
    header, *rows = csv.reader(text, delimiter=";" if ";" in text[0] else ",")
    cells = dict(zip(header, np.array(rows).T, strict=True))
    if "revision" not in cells:
        target = cells.pop(header[-1])
    else:
        last = cells["revision"] == cells["revision"][-1]
        target = cells["performance"][last]
        cells = {name: column[last] for name, column in cells.items() if name not in MEASURES}
    columns = {name: column.astype(float) for name, column in cells.items()}
    return Sample(describe(columns), columns, target.astype(float))


def meets(when: str, whole: Sample) -> Column:
    """Read a condition back from its text, as a user would."""
    if not when:
        return np.ones(len(whole.target), bool)
    condition = parse_expression(when)
    used = sorted(names(condition))
    rows = list(zip(*(whole.columns[name].tolist() for name in used), strict=True))
    met = {row: bool(value_of(condition, dict(zip(used, row, strict=True)))) for row in set(rows)}
    return np.array([met[row] for row in rows])


def true_effect(whole: Sample, choices: Choices, change: str, when: str) -> float:
    """Return the mean log ratio; NaN if no pair of the table shows it."""
    others = [column for name, column in whole.columns.items() if name not in names_in(choices)]
    contexts = np.unique(np.array(others).T, axis=0, return_inverse=True)[1]
    table, met = np.full((len(choices), contexts.max() + 1), np.nan), meets(when, whole)
    for number, settings in enumerate(choices.values()):
        rows = met & np.all([whole.columns[name] == settings[name] for name in settings], axis=0)
        table[number, contexts[rows]] = whole.log_target[rows]
    if change == DOUBLED:
        centred = np.log2(list(choices)) - np.log2(list(choices)).mean()
        effects = centred @ table / (centred @ centred)
    else:
        spelled = [value if isinstance(value, str) else f"{value:g}" for value in choices]
        ends = [0, 1] if change == SWITCHED else map(spelled.index, change.split(" to "))
        before, after = table[list(ends)]
        effects = after - before
    return float(np.nanmean(effects)) if np.isfinite(effects).any() else np.nan


def explained(model: Model, sample: Sample) -> Explanation:
    return explanation_of(Background(model, sample.columns, Evidence(model, sample)))


def holding(found: Explanation, model: Model, sample: Sample, whole: Sample) -> list[bool]:
    choices = joined(model, sample.columns).choices
    holds = []
    for line in found.statements:
        truth = true_effect(whole, choices[line.option], line.change, line.when)
        if line.margin is not None and not np.isnan(truth):
            holds.append(abs(truth - line.effect) <= line.margin)
    return holds


def holding_by_welch(sample: Sample, whole: Sample) -> list[bool]:
    switches = [name for name in sample.columns if sample.options.is_binary(name)]
    holds = []
    for name in switches:
        on, off = (sample.log_target[sample.columns[name] == value] for value in (1, 0))
        truth = true_effect(whole, {value: {name: value} for value in (0.0, 1.0)}, SWITCHED, "")
        if min(len(on), len(off)) > 1 and not np.isnan(truth):
            test = stats.ttest_ind(on, off, equal_var=False)
            low, high = test.confidence_interval(1 - 0.05 / len(switches))
            holds += [low <= truth <= high] if low * high > 0 else []
    return holds


def main(tables: list[Path]) -> None:
    rows = []
    for size in SIZES:
        ours, simplest, covered = [], [], []
        for whole in map(population, tables):
            for seed in range(SEEDS):
                order = np.random.default_rng(seed).permutation(len(whole.target))
                sample = whole.take(order[:size])
                model = learn(sample, "compact")
                found = explained(model, sample)
                ours.append(holding(found, model, sample, whole))
                simplest.append(holding_by_welch(sample, whole))
                covered.append(found.covered)
        for method, holds in (("explain", ours), ("Welch's test", simplest)):
            lines = sum(map(len, holds))
            rows.append([size, method, f"{sum(map(all, holds))} of {len(holds)}", lines])
            rows[-1] += [f"{sum(map(sum, holds)) / lines:.1%}"]
            rows[-1] += [f"{np.median(covered):.0%}" if holds is ours else ""]
    header = ["Rows", "Method", "Samples in which all hold", "Lines checked", "Lines that hold"]
    print_table([*header, "Variation covered"], rows)


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
