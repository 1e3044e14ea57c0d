"""Replays active learning on systems whose every configuration was measured, beside random sampling and the
influence-model paper's fixed designs. Each design's size is the budget of all.

python benchmarks/active_learning.py FOLDER [SYSTEM]... [--seeds N]

FOLDER holds one CSV file per system: its options, then a measure for which lower is better.
"""

import argparse
import itertools
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np
from processes import print_table

from perfkb.influence.learners.methods import learn
from perfkb.influence.learners.sample import Sample, mean_error
from perfkb.influence.model.options import describe
from perfkb.measuring.choosing import Evidence, round_size
from perfkb.measuring.design import opening
from perfkb.measuring.surrogate import coordinates
from perfkb.spaces.sampling import sample
from perfkb.spaces.space import Constraint, Option, Space

BINARY = {
    "OW + nOW": (["option-wise", "negative-option-wise"], None),
    "OW + PW": (["option-wise", "pair-wise"], None),
}
MIXED = {
    "OW x PB(9,3)": (["option-wise"], "plackett-burman:9,3"),
    "(OW + PW) x PB(9,3)": (["option-wise", "pair-wise"], "plackett-burman:9,3"),
    "OW x PB(49,7)": (["option-wise"], "plackett-burman:49,7"),
}
LARGEST = 250
"""Larger designs are left out, to keep the replay short."""


class Population:
    def __init__(self, file: Path) -> None:
        names, *lines = file.read_text().splitlines()
        *values, target = np.loadtxt(lines, delimiter=",").T
        columns = {
            name: column
            for name, column in zip(names.split(","), values, strict=False)
            if np.ptp(column)
        }
        self.all = Sample(describe(columns), columns, target)
        self.size, self._points = len(target), self._coordinates(columns)
        self.space = self._space()

    def _space(self) -> Space:
        """With the rules that all rows keep: alternatives, and those on two switches."""
        options, columns = self.all.options, self.all.columns
        switches = [name for name in columns if options.is_binary(name)]
        rules = [" or ".join(group.members) for group in options.groups]
        for (a, b), x, y in itertools.product(itertools.combinations(switches, 2), (0, 1), (0, 1)):
            if not ((columns[a] == x) & (columns[b] == y)).any():
                rules.append(f"{'not ' * x}{a} or {'not ' * y}{b}")
        kinds = {
            n: Option() if n in switches else Option("numeric", o.values)
            for n, o in options.by_name.items()
        }
        return Space(kinds, tuple(map(Constraint, rules)))

    def _coordinates(self, columns: dict) -> np.ndarray:
        return np.hstack([*coordinates(self.all.options, columns).values()])

    def rows_of(self, configurations: list[dict]) -> list[int]:
        """One that breaks a rule on more options becomes the nearest that was measured."""
        points = self._coordinates(
            {name: np.array([c[name] for c in configurations]) for name in self.all.columns}
        )
        return list(
            dict.fromkeys(
                int(np.abs(self._points - point).sum(axis=1).argmin()) for point in points
            )
        )

    def active(self, goal: str, budget: int, seed: int) -> list[int]:
        rows, random = (
            self.rows_of(opening(self.space, budget // 2, seed)),
            np.random.default_rng(seed),
        )
        while len(rows) < budget:
            rest = random.permutation(np.setdiff1d(range(self.size), rows))
            size = min(round_size(goal, len(rows)), budget - len(rows))
            chosen = Evidence(self.all.take(np.array(rows))).choose(
                goal, self.all.take(rest).columns, size
            )
            rows += rest[chosen].tolist()
        return rows

    def error(self, rows: list[int]) -> float:
        """Of the default learner, in percent. It is over all configurations, so that all methods sit the same exam."""
        predicted = learn(self.all.take(np.array(rows))).evaluate(self.all.columns, self.size)
        return 100 * mean_error(predicted, self.all.target, True)

    def distance(self, rows: list[int]) -> float:
        """Of the best among these from the true optimum, in percent."""
        return 100 * (self.all.target[rows].min() / self.all.target.min() - 1)


def replay(population: Population, design: list[int], seeds: range) -> list[float]:
    """The errors and then the distances of the design, of random sampling and of active learning."""
    budget = len(design)

    def drawn(seed: int) -> list[int]:
        return np.random.default_rng(seed).permutation(population.size)[:budget].tolist()

    return [
        population.error(design),
        geometric_mean(population.error(drawn(seed)) for seed in seeds),
        geometric_mean(
            population.error(population.active("model", budget, seed)) for seed in seeds
        ),
        population.distance(design),
        fmean(population.distance(drawn(seed)) for seed in range(1000)),
        fmean(population.distance(population.active("best", budget, seed)) for seed in seeds),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("systems", nargs="*")
    parser.add_argument("--seeds", type=int, default=3)
    arguments, results = parser.parse_args(), []
    figures = [
        f"{what}: {how}" for what in ("Error", "Distance") for how in ("design", "random", "active")
    ]

    def rows():
        for file in sorted(arguments.folder.glob("*.csv")):
            if file.stem in (arguments.systems or [file.stem]):
                population = Population(file)
                for name, strategies in (
                    MIXED if population.space.names("numeric") else BINARY
                ).items():
                    if (
                        len(design := population.rows_of(sample(population.space, *strategies)))
                        <= LARGEST
                    ):
                        results.append(replay(population, design, range(arguments.seeds)))
                        yield [
                            f"{file.stem} ({population.size:,})",
                            name,
                            len(design),
                            *percent(results[-1]),
                        ]
        columns = [*zip(*results, strict=True)]
        yield [
            "Mean",
            "",
            "",
            *percent([*map(geometric_mean, columns[:3]), *map(fmean, columns[3:])]),
        ]

    def percent(numbers: list[float]) -> list[str]:
        return [f"{number:.2f}%" for number in numbers]

    print_table(["System (configurations)", "Design", "Budget", *figures], rows())


if __name__ == "__main__":
    main()
