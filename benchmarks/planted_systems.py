"""The learners' error on generated systems of many shapes, beside tree ensembles.

python benchmarks/planted_systems.py [SYSTEMS_PER_SHAPE]

Each system has twelve switches, a choice of four codecs and three numbers, and its own random
coefficients. Errors are against the true times of configurations outside the sample.
"""

import statistics
import sys
from collections.abc import Callable

import numpy as np
from processes import print_table
from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingRegressor
from sklearn.metrics import mean_absolute_percentage_error

from perfkb.influence.arrays import Column
from perfkb.influence.learners.methods import learn
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.options import describe

Columns = dict[str, Column]
Shape = Callable[[Columns, np.random.Generator], Column]
SWITCHES = "abcdefghijkl"
CODECS = ("gzip", "lz4", "none", "zstd")
ROWS = 150
UNSEEN = 1500
METHODS = ("compact", "accurate")
TREES = (
    ExtraTreesRegressor(100, random_state=0),
    GradientBoostingRegressor(n_estimators=300, max_depth=4, subsample=0.8, random_state=0),
)


def configurations(random: np.random.Generator, rows: int) -> Columns:
    columns = {name: random.integers(0, 2, rows) * 1.0 for name in SWITCHES}
    columns["codec"] = random.choice(np.array(CODECS, object), rows)
    columns["threads"] = 2.0 ** random.integers(0, 6, rows)
    columns["level"] = random.integers(1, 10, rows) * 1.0
    columns["buffer"] = 2.0 ** random.integers(2, 12, rows)
    return columns


def effects(c: Columns, random: np.random.Generator) -> Column:
    """Five switches, two pairs, the codec and the level, each with a size of about 1."""
    total = sum(random.normal() * c[name] for name in random.permutation([*SWITCHES])[:5])
    for _ in range(2):
        first, second = random.permutation([*SWITCHES])[:2]
        total = total + random.normal() * c[first] * c[second]
    total = total + sum(random.normal() * (c["codec"] == codec) for codec in CODECS)
    return total + random.normal() * c["level"] / 5


def product(c: Columns, random: np.random.Generator) -> Column:
    return np.exp(0.4 * effects(c, random)) * (0.1 + 1 / c["threads"])


def stages(c: Columns, random: np.random.Generator) -> Column:
    """A sum of costs, each of which a switch turns on and others scale."""
    total = 1 + c["level"] / 4
    for _ in range(6):
        first, second = random.permutation([*SWITCHES])[:2]
        cost = np.exp(random.normal(1, 1.2)) * c[first] * (1 + random.uniform(0, 2) * c[second])
        total = total + cost / (c["threads"] if random.random() < 0.4 else 1)
    return total


def regimes(c: Columns, random: np.random.Generator) -> Column:
    fits = c["buffer"] * (1 + c["a"]) > 2 ** random.integers(5, 9)
    return np.where(fits, np.exp(0.2 * effects(c, random)), 4 * np.exp(0.3 * effects(c, random)))


def bottleneck(c: Columns, random: np.random.Generator) -> Column:
    computing = 6 * np.exp(0.3 * effects(c, random)) / c["threads"] ** 0.8
    return np.maximum(computing, 3 * np.exp(0.2 * effects(c, random)) / c["buffer"] ** 0.2)


def rare_corner(c: Columns, random: np.random.Generator) -> Column:
    inside = [c[name] == random.integers(0, 2) for name in random.permutation([*SWITCHES])[:4]]
    return np.exp(0.2 * effects(c, random)) * np.where(np.all(inside, axis=0), 8, 1)


def sweet_spot(c: Columns, random: np.random.Generator) -> Column:
    best = random.uniform(4, 9) + c["a"] - np.log2(c["threads"]) / 2
    return np.exp(0.2 * effects(c, random)) * (1 + (np.log2(c["buffer"]) - best) ** 2 / 12)


CASES: dict[str, tuple[Shape, float, float]] = {
    "product": (product, 0.02, 0),
    "stages": (stages, 0.02, 0),
    "regimes": (regimes, 0.02, 0),
    "bottleneck": (bottleneck, 0.02, 0),
    "rare corner": (rare_corner, 0.02, 0),
    "sweet spot": (sweet_spot, 0.02, 0),
    "heavy noise": (product, 0.25, 0),
    "slow outliers": (stages, 0.03, 0.05),
}
"""The shape, the size of the noise, and the share of runs that are up to five times as slow."""


def system(case: str, seed: int) -> tuple[Sample, Columns, Column]:
    """A sample, and other configurations with their true times."""
    shape, noise, outliers = CASES[case]
    random = np.random.default_rng([seed, list(CASES).index(case)])
    columns = configurations(random, ROWS + UNSEEN)
    truth = shape(columns, random)
    measured = truth[:ROWS] * np.exp(noise * random.normal(size=ROWS))
    measured *= np.where(random.random(ROWS) < outliers, random.uniform(1.5, 5, ROWS), 1)
    seen = {name: column[:ROWS] for name, column in columns.items()}
    unseen = {name: column[ROWS:] for name, column in columns.items()}
    return Sample(describe(seen), seen, measured), unseen, truth[ROWS:]


def as_matrix(columns: Columns) -> Column:
    numbers = [column for name, column in columns.items() if name != "codec"]
    return np.column_stack([*numbers, *(columns["codec"] == codec for codec in CODECS)])


def errors(case: str, seed: int) -> list[float]:
    """Of the better tree ensemble, and of each method."""
    sample, unseen, truth = system(case, seed)
    fitted = (trees.fit(as_matrix(sample.columns), np.log(sample.target)) for trees in TREES)
    of_trees = [
        mean_absolute_percentage_error(truth, np.exp(each.predict(as_matrix(unseen))))
        for each in fitted
    ]
    predictions = (learn(sample, method).evaluate(unseen, UNSEEN) for method in METHODS)
    return [min(of_trees), *(mean_absolute_percentage_error(truth, each) for each in predictions)]


def main(count: int) -> None:
    rows: list[list[object]] = []
    ratios = []
    for case in CASES:
        medians = np.median([errors(case, seed) for seed in range(count)], axis=0)
        rows.append([case, *(f"{100 * error:.1f}" for error in medians)])
        ratios.append(medians / medians[0])
    means = map(statistics.geometric_mean, np.transpose(ratios))
    rows.append(["Over the trees, geometric mean", *(f"{mean:.2f}" for mean in means)])
    print_table(["Shape", "Better tree ensemble", *METHODS], rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5)
