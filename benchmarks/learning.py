"""The learners on real systems: their errors, whether they know them, and what each stage is worth.

python benchmarks/learning.py published FOLDER   beside published networks and tree ensembles
python benchmarks/learning.py trust FOLDER       errors, intervals and recommendations
python benchmarks/learning.py stages FOLDER      the default learner without each of its stages

FOLDER has a CSV file for each system, with a column for each option and then the measurement.
"""

import argparse
import functools
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pandas
from processes import print_table
from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingRegressor
from sklearn.metrics import mean_absolute_percentage_error

from perfkb.influence.learners import methods, short_sums
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import describe
from perfkb.influence.model.own_spaces import ModelSpaces
from perfkb.influence.optimizing.recommendation import Measurement, recommend
from perfkb.influence.optimizing.regions import Region

PUBLISHED = {
    "apache": (45, 5.75),
    "bdbj": (130, 1.40),
    "x264": (80, 0.79),
    "llvm": (55, 1.99),
    "dune": (375, 7.19),
    "hsmgp": (480, 1.49),
    "hipacc": (736, 4.39),
    "lrzip": (485, 6.38),
}
"""A sample's size, and the best error in percent that DeepPerf or a DaL variant reports for it."""
SIZES = (50, 100, 400)
MAX_TESTED = 15_000
METHODS = ("compact", "accurate")
TREES = (
    ExtraTreesRegressor(200, random_state=0),
    GradientBoostingRegressor(n_estimators=400, max_depth=4, subsample=0.8, random_state=0),
)


class Trial(NamedTuple):
    """A system's whole table, a sample of it, and other configurations of it."""

    table: pandas.DataFrame
    seen: Sample
    unseen: Sample

    def error_of(self, predicted: np.ndarray) -> float:
        return mean_absolute_percentage_error(self.unseen.target, predicted)

    def predictions(self, model: Model) -> np.ndarray:
        """Return 0, an error of 100%, where the formula has no value, as at an unseen log(0)."""
        return np.nan_to_num(model.evaluate(self.unseen.columns, len(self.unseen.target)))

    def error_of_trees(self) -> float:
        """Return the error of the better tree ensemble, each fitted on the log scale."""
        seen, unseen = (pandas.DataFrame(part.columns) for part in (self.seen, self.unseen))
        fitted = (trees.fit(seen, np.log(self.seen.target)) for trees in TREES)
        return min(self.error_of(np.exp(trees.predict(unseen))) for trees in fitted)

    def measurement_of(self, configuration: dict) -> float:
        """Return NaN for a configuration that the table lacks, and that may not exist."""
        is_same = (self.table[list(configuration)] == pandas.Series(configuration)).all(axis=1)
        return self.table[is_same].iloc[:, -1].mean()


@functools.cache
def population(file: Path) -> pandas.DataFrame:
    """Return the first measurement of each configuration."""
    table = pandas.read_csv(file, dtype=float)
    return table.drop_duplicates(list(table.columns[:-1]))


def trial(table: pandas.DataFrame, seen: np.ndarray, unseen: np.ndarray) -> Trial:
    columns = {name: table[name].to_numpy() for name in table.columns[:-1]}
    options = describe({name: column[seen] for name, column in columns.items()})
    whole = Sample(options, columns, table.iloc[:, -1].to_numpy())
    return Trial(table, whole.take(seen), whole.take(unseen[:MAX_TESTED]))


def at_random(file: Path, size: int, seeds: int) -> Iterator[Trial]:
    table = population(file)
    for seed in range(seeds if size < 0.8 * len(table) else 0):
        yield trial(table, *np.split(np.random.default_rng(seed).permutation(len(table)), [size]))


def with_gaps(file: Path, size: int, seeds: int) -> Iterator[Trial]:
    """Yield samples without every second value of the numeric options, to be tested on those."""
    table = population(file)
    is_left_out = np.zeros(len(table), bool)
    for name in table.columns[:-1]:
        if 5 <= len(values := np.unique(table[name])) <= 24:
            is_left_out |= np.isin(table[name], values[1:-1:2])
    for seed in range(seeds if is_left_out.any() else 0):
        shuffled = np.random.default_rng(seed).permutation(len(table))
        yield trial(table, shuffled[~is_left_out[shuffled]][:size], shuffled[is_left_out[shuffled]])


def published(folder: Path, seeds: int) -> None:
    rows, ratios = [], []
    for system, (size, theirs) in PUBLISHED.items():
        errors = [
            [
                case.error_of_trees(),
                *(case.error_of(case.predictions(methods.learn(case.seen, m))) for m in METHODS),
            ]
            for case in at_random(folder / f"{system}.csv", size, seeds)
        ]
        medians = 100 * np.median(errors, axis=0)
        rows.append([system, size, *(f"{error:.2f}" for error in (theirs, *medians))])
        ratios.append(medians / theirs)
    means = (f"{statistics.geometric_mean(column):.2f}" for column in np.transpose(ratios))
    rows.append(["Over published, geometric mean", "", 1, *means])
    print_table(["System", "Rows", "Published", "Better tree ensemble", *METHODS], rows)


def scores(case: Trial, method: str, of_trees: float) -> dict[str, float]:
    started = time.process_time()
    model = methods.learn(case.seen, method)
    seconds = time.process_time() - started
    predicted, truth = case.predictions(model), case.unseen.target
    error = case.error_of(predicted)
    low, high = model.held_out.intervals(case.unseen.columns, predicted)
    return {
        "over trees": error / of_trees,
        "over reported": error / model.origin.error,
        "covered": np.mean((low <= truth) & (truth <= high)),
        "width": np.median((high - low) / truth) / error,
        "terms": len(model.terms),
        "seconds": seconds,
        **(recommended(case, model) if method == methods.DEFAULT else {}),
    }


def recommended(case: Trial, model: Model) -> dict[str, float]:
    """Return the measurements of what `optimize` names, over the best in the sample."""
    seen = case.seen
    configurations = pandas.DataFrame(seen.columns).to_dict("records")
    region = Region(model, ModelSpaces(None, []), seen.columns, None, {})
    found = recommend(model, 1, region, list(map(Measurement, configurations, seen.target)))
    named = {"configuration": found.configuration, "optimum": found.try_next or found.configuration}
    return {key: case.measurement_of(named[key]) / seen.target.min() for key in named}


def trust(folder: Path, seeds: int) -> None:
    results = []
    for file in sorted(folder.glob("*.csv")):
        for size in SIZES:
            for case in at_random(file, size, seeds):
                of_trees = case.error_of_trees()
                for method in METHODS:
                    labels = {"system": file.stem, "size": size, "method": method}
                    results.append(labels | scores(case, method, of_trees))
    table = pandas.DataFrame(results)
    rows = []
    for method in METHODS:
        own = table[table.method == method]
        for size, part in [*own.groupby("size"), ("all", own)]:
            by_system = part.groupby("system")["over trees"].agg(statistics.geometric_mean)
            rows.append(
                [
                    f"`{method}`",
                    size,
                    f"{statistics.geometric_mean(part['over trees']):.2f} ({by_system.max():.2f})",
                    f"{statistics.geometric_mean(part['over reported']):.2f}",
                    f"{(part['over reported'] > 2).sum()} of {len(part)}",
                    f"{part.covered.mean():.1%}",
                    f"{part.width.median():.1f}",
                    f"{part.terms.median():.0f}",
                    f"{part.seconds.mean():.1f}",
                ]
            )
    errors = ["Error / trees' (worst system)", "True / reported", "Over twice the reported"]
    print_table(["Method", "Rows", *errors, "Covered", "Width / error", "Terms", "CPU s"], rows)

    rows = []
    for key, label in (("configuration", "`configuration`"), ("optimum", "The formula's optimum")):
        ratios = table[table.method == methods.DEFAULT][key]
        counts = (ratios < 0.99, ratios.between(0.99, 1.05), ratios > 1.05, ratios.isna())
        rows.append([label, *(count.sum() for count in counts), f"{ratios.max():.2f}"])
    print_table(["", "Better by 1%", "Alike", "Worse by 5%", "Not in the table", "Worst"], rows)


def stages(folder: Path, seeds: int) -> None:
    files = sorted(folder.glob("*.csv"))
    kinds = {
        "100 rows": [case for file in files for case in at_random(file, 100, seeds)],
        "300 rows": [case for file in files for case in at_random(file, 300, seeds)],
        "300 rows with gaps": [case for file in files for case in with_gaps(file, 300, seeds)],
    }

    def errors() -> list[np.ndarray]:
        return [
            np.array([case.error_of(case.predictions(methods.learn(case.seen))) for case in cases])
            for cases in kinds.values()
        ]

    whole, rows = errors(), []
    learner = methods.METHODS[methods.DEFAULT]
    for stage in (*short_sums.STAGES, *learner.stages):
        searching = tuple(other for other in short_sums.STAGES if other is not stage)
        later = learner._replace(stages=[other for other in learner.stages if other is not stage])
        with (
            patch.object(short_sums, "STAGES", searching),
            patch.dict(methods.METHODS, {methods.DEFAULT: later}),
        ):
            ratios = [without / within for without, within in zip(errors(), whole, strict=True)]
        cells = (f"{statistics.geometric_mean(kind):.2f} ({kind.max():.1f})" for kind in ratios)
        rows.append([f"`{getattr(stage, 'func', stage).__name__}`", *cells])
    print_table(["Without", *(f"{kind} ({len(kinds[kind])})" for kind in kinds)], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    tables = {"published": published, "trust": trust, "stages": stages}
    parser.add_argument("table", choices=tables)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=3, help="samples of each system and size")
    given = parser.parse_args()
    tables[given.table](given.folder, given.seeds)
