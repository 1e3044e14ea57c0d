"""Replays active learning on systems whose every configuration was measured.

It is compared with random sampling and with the influence-model paper's fixed designs. Each
design's size is the budget of all.

python benchmarks/active_learning.py FOLDER [SYSTEM]... [--seeds N]

FOLDER holds one CSV file per system: its options, then a measure for which lower is better.
"""

import argparse
from collections.abc import Iterable, Iterator
from itertools import combinations, product
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np
from processes import print_table
from sklearn.metrics import mean_absolute_percentage_error

from perfkb.influence.learners.active_learning import Evidence, round_size
from perfkb.influence.learners.coordinates import rank_coordinates
from perfkb.influence.learners.methods import learn
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.options import describe
from perfkb.measuring.design import opening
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
RANDOM_DRAWS = 1000
"""The best of a random sample needs no learning, so its mean can be taken over many."""
METHODS = ("design", "random", "active")


class Population:
    def __init__(self, file: Path) -> None:
        header, *lines = file.read_text().splitlines()
        *values, target = np.loadtxt(lines, delimiter=",").T
        named = zip(header.split(",")[:-1], values, strict=True)
        columns = {name: column for name, column in named if np.ptp(column)}
        self.all = Sample(describe(columns), columns, target)
        self.size = len(target)
        self.space = self._space()
        self._points = rank_coordinates(self.all.options, columns).values

    def _space(self) -> Space:
        """With the rules that all rows keep: alternatives, and those on two switches."""
        options, columns = self.all.options, self.all.columns
        switches = [name for name in columns if options.is_binary(name)]
        rules = [" or ".join(group.members) for group in options.groups]
        for (a, b), x, y in product(combinations(switches, 2), (0, 1), (0, 1)):
            if not ((columns[a] == x) & (columns[b] == y)).any():
                rules.append(f"{differs(a, x)} or {differs(b, y)}")
        kinds = {
            n: Option() if n in switches else Option("numeric", o.values)
            for n, o in options.by_name.items()
        }
        return Space(kinds, tuple(map(Constraint, rules)))

    def rows_of(self, configurations: list[dict]) -> list[int]:
        """One that breaks a rule on more options becomes the nearest that was measured."""
        columns = {
            name: np.array([each[name] for each in configurations]) for name in self.all.columns
        }
        points = rank_coordinates(self.all.options, columns).values
        nearest = [int(np.abs(self._points - point).sum(axis=1).argmin()) for point in points]
        return list(dict.fromkeys(nearest))

    def drawn(self, budget: int, seed: int) -> list[int]:
        return np.random.default_rng(seed).permutation(self.size)[:budget].tolist()

    def active(self, goal: str, budget: int, seed: int) -> list[int]:
        rows = self.rows_of(opening(self.space, budget // 2, seed))
        random = np.random.default_rng(seed)
        while len(rows) < budget:
            rest = random.permutation(np.setdiff1d(range(self.size), rows))
            size = min(round_size(goal, len(rows)), budget - len(rows))
            evidence = Evidence(self.all.take(np.array(rows)))
            chosen = evidence.choose(goal, self.all.take(rest).columns, size)
            rows += rest[chosen].tolist()
        return rows

    def error(self, rows: list[int]) -> float:
        """Of the default learner, in percent, over all configurations: one test for all methods."""
        predicted = learn(self.all.take(np.array(rows))).evaluate(self.all.columns, self.size)
        return 100 * mean_absolute_percentage_error(self.all.target, predicted)

    def distance(self, rows: list[int]) -> float:
        """Of the best among these from the true optimum, in percent."""
        return 100 * (self.all.target[rows].min() / self.all.target.min() - 1)


def differs(switch: str, value: int) -> str:
    return f"not {switch}" if value else switch


def errors_of(population: Population, design: list[int], seeds: range) -> list[float]:
    """One for each of the `METHODS`."""
    drawn = [population.drawn(len(design), seed) for seed in seeds]
    active = [population.active("model", len(design), seed) for seed in seeds]
    return [geometric_mean(map(population.error, each)) for each in ([design], drawn, active)]


def distances_of(population: Population, design: list[int], seeds: range) -> list[float]:
    """One for each of the `METHODS`."""
    drawn = [population.drawn(len(design), seed) for seed in range(RANDOM_DRAWS)]
    active = [population.active("best", len(design), seed) for seed in seeds]
    return [fmean(map(population.distance, each)) for each in ([design], drawn, active)]


def percent(numbers: Iterable[float]) -> list[str]:
    return [f"{number:.2f}%" for number in numbers]


def table_rows(files: list[Path], seeds: range) -> Iterator[list[object]]:
    errors = []
    distances = []
    for file in files:
        population = Population(file)
        designs = MIXED if population.space.names("numeric") else BINARY
        for name, strategies in designs.items():
            design = population.rows_of(sample(population.space, *strategies))
            if len(design) > LARGEST:
                continue
            errors.append(errors_of(population, design, seeds))
            distances.append(distances_of(population, design, seeds))
            system = f"{file.stem} ({population.size:,})"
            yield [system, name, len(design), *percent(errors[-1]), *percent(distances[-1])]
    mean_errors = map(geometric_mean, zip(*errors, strict=True))
    yield ["Mean", "", "", *percent(mean_errors), *percent(np.mean(distances, axis=0))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("systems", nargs="*")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    files = sorted(arguments.folder.glob("*.csv"))
    if arguments.systems:
        files = [file for file in files if file.stem in arguments.systems]
    figures = [f"{what}: {method}" for what in ("Error", "Distance") for method in METHODS]
    header = ["System (configurations)", "Design", "Budget", *figures]
    print_table(header, table_rows(files, range(arguments.seeds)))


if __name__ == "__main__":
    main()
