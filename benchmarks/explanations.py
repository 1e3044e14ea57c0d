"""Whether `explain` finds planted effects with their conditions, invents none, and covers them.

python benchmarks/explanations.py [TRIALS]

A system is a product of five effects among its switches: three always hold, one holds under one
condition and one under two. The other switches do nothing.
"""

import itertools
import sys
from typing import NamedTuple

import numpy as np
from processes import print_table

from perfkb.expressions.parser import parse_expression
from perfkb.expressions.values import value_of
from perfkb.influence.arrays import Column
from perfkb.influence.explaining.contexts import Background
from perfkb.influence.explaining.evidence import Evidence
from perfkb.influence.explaining.explanation import Statement, explanation_of
from perfkb.influence.learners.methods import learn
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.options import describe

Columns = dict[str, Column]


class Design(NamedTuple):
    switches: int
    rows: int
    noise: float
    outliers: float = 0
    method: str = "compact"


DESIGNS = {
    "all 256, 2% noise": Design(8, 256, 0.02),
    "all 256, 10% noise": Design(8, 256, 0.1),
    "all 256, 2% noise, 3% outliers": Design(8, 256, 0.02, outliers=0.03),
    "100 of 4,096, 2% noise": Design(12, 100, 0.02),
    "100 of 4,096, 10% noise": Design(12, 100, 0.1),
    "40 of 4,096, 2% noise": Design(12, 40, 0.02),
    "100 of 4,096, 2% noise, `accurate`": Design(12, 100, 0.02, method="accurate"),
}


class Planted(NamedTuple):
    """`conditions` has the value that each other switch must have."""

    option: str
    conditions: dict[str, int]
    log_ratio: float

    def applies(self, columns: Columns) -> Column:
        met = [columns[name] == value for name, value in self.conditions.items()]
        return np.all([np.ones(len(columns[self.option]), bool), *met], axis=0)


def plant(names: list[str], random: np.random.Generator) -> list[Planted]:
    unused = list(random.permutation(names))
    effects = []
    for depth in (0, 0, 0, 1, 2):
        option = unused.pop()
        conditions = {unused.pop(): int(random.integers(0, 2)) for _ in range(depth)}
        effects.append(Planted(option, conditions, random.choice([-1, 1]) * random.uniform(0.3, 1)))
    return effects


def log_time(effects: list[Planted], columns: Columns) -> Column:
    total = np.zeros(len(next(iter(columns.values()))))
    for effect in effects:
        total += effect.log_ratio * columns[effect.option] * effect.applies(columns)
    return total


def explained(design: Design, grid: Columns, effects: list[Planted], seed: int) -> list[Statement]:
    random = np.random.default_rng([seed, 1])
    rows = random.permutation(2**design.switches)[: design.rows]
    columns = {name: column[rows] for name, column in grid.items()}
    logs = log_time(effects, columns) + design.noise * random.normal(size=design.rows)
    logs += (random.random(design.rows) < design.outliers) * random.uniform(0.3, 2, design.rows)
    sample = Sample(describe(columns), columns, np.exp(logs))
    model = learn(sample, design.method)
    background = Background(model, columns, Evidence(model, sample))
    return explanation_of(background).statements


def holds(when: str, grid: Columns) -> Column:
    """Read back from its text, as a user would."""
    size = len(next(iter(grid.values())))
    if not when:
        return np.ones(size, bool)
    condition = parse_expression(when)
    names = [name for name in grid if name in when.replace("(", " ").replace(")", " ").split()]
    met = np.zeros(size, bool)
    for values in itertools.product((0.0, 1.0), repeat=len(names)):
        if value_of(condition, dict(zip(names, values, strict=True))):
            met |= np.all([grid[n] == v for n, v in zip(names, values, strict=True)], axis=0)
    return met


def trial(design: Design, seed: int) -> tuple[list[bool], list[bool], list[bool], bool]:
    """Which effects are found with their conditions, which lines are invented, and which cover.

    The last says whether a system without any effect gets a line.
    """
    names = [f"o{number}" for number in range(design.switches)]
    combinations = np.array([*itertools.product((0.0, 1.0), repeat=design.switches)])
    grid = dict(zip(names, combinations.T, strict=True))
    effects = plant(names, np.random.default_rng(seed))
    statements = explained(design, grid, effects, seed)
    invented, covering, told = [], [], set()
    for each in statements:
        met = holds(each.when, grid)
        on, off = (log_time(effects, grid | {each.option: np.full(len(met), v)}) for v in (1, 0))
        invented.append(not (on - off)[met].any())
        covering.append(abs((on - off)[met].mean() - each.effect) <= (each.margin or 0))
        told.add((each.option, met.tobytes()))
    found = [(each.option, each.applies(grid).tobytes()) in told for each in effects]
    return found, invented, covering, bool(explained(design, grid, [], seed))


def main(trials: int) -> None:
    rows = []
    for name, design in DESIGNS.items():
        found, invented, covering, alarms = zip(
            *(trial(design, seed) for seed in range(trials)), strict=True
        )
        by_depth = np.mean(found, axis=0)
        shares = [by_depth[:3].mean(), *by_depth[3:], np.concatenate(invented).mean()]
        shares += [np.concatenate(covering).mean(), np.mean(alarms)]
        rows.append([name, *(f"{share:.1%}" for share in shares)])
    header = ["Sample", "Found: always", "One condition", "Two conditions", "Invented lines"]
    print_table([*header, "Intervals that cover", "Any line from pure noise"], rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 40)
