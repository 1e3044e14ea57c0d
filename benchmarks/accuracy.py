"""The learners' error on unseen configurations, beside published networks and tree ensembles.

python benchmarks/accuracy.py DATA [--seed FIRST] [--samples N] [--only SYSTEM]...

DATA holds configurations/SYSTEM.csv, with the measurement last, and releases/SYSTEM.csv, with a
`revision` column.
"""

import argparse
import statistics
import sys
import time
from pathlib import Path

import numpy as np
import pandas
from processes import print_table
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor

from perfkb.influence.learners.methods import learn
from perfkb.influence.learners.sample import Sample, mean_error
from perfkb.influence.model.options import describe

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
RELEASES = {
    "brotli": (90, "0.6.0"),
    "openvpn": (100, "2.3.0"),
    "postgresql": (100, "9.0.0"),
    "z3": (100, "4.5.0"),
}
"""A sample's size, and the revision that it is drawn from."""
HARD = {"kanzi": 200, "jump3r": 200, "xgboost": 200}
"""Systems with heavy tails or rare corners, and a sample's size."""
SIZES = {system: size for system, (size, _) in (PUBLISHED | RELEASES).items()} | HARD
NOT_OPTIONS = ["revision", "performance", "size", "memory", "energy", "cpu"]
TREES = {
    "Random forest": RandomForestRegressor(200, random_state=0),
    "Gradient boosting": GradientBoostingRegressor(
        n_estimators=400, max_depth=4, subsample=0.8, random_state=0
    ),
}
METHODS = ("compact", "accurate")


def population(data: Path, system: str) -> tuple[pandas.DataFrame, np.ndarray]:
    if system not in RELEASES:
        table = pandas.read_csv(data / f"configurations/{system}.csv", dtype=float)
        return table.iloc[:, :-1], table.iloc[:, -1].to_numpy()
    table = pandas.read_csv(data / f"releases/{system}.csv", sep=";", dtype={"revision": str})
    _, revision = RELEASES[system]
    table = table[table.revision == revision]
    options = table.drop(columns=NOT_OPTIONS, errors="ignore")
    return options.astype(float), table.performance.to_numpy()


def trial(options: pandas.DataFrame, target: np.ndarray, size: int, seed: int) -> dict[str, float]:
    seen, unseen = np.split(np.random.default_rng(seed).permutation(len(target)), [size])
    known = {name: options[name].to_numpy()[seen] for name in options}
    new = {name: options[name].to_numpy()[unseen] for name in options}
    found = {}
    for name, trees in TREES.items():
        fitted = TransformedTargetRegressor(trees, func=np.log, inverse_func=np.exp)
        predicted = fitted.fit(options.iloc[seen], target[seen]).predict(options.iloc[unseen])
        found[name] = 100 * mean_error(predicted, target[unseen], relative=True)
    for method in METHODS:
        start = time.process_time()
        model = learn(Sample(describe(known), known, target[seen]), method)
        found[f"{method}: CPU s"] = time.process_time() - start
        found[f"{method}: terms"] = len(model.terms)
        found[f"{method}: reported"] = 100 * model.origin.error
        predicted = model.evaluate(new, len(unseen))
        found[method] = 100 * mean_error(predicted, target[unseen], relative=True)
    return found


def print_errors(medians: dict[str, dict[str, float]]) -> None:
    learners = [*TREES, *METHODS]
    published = {system: error for system, (_, error) in PUBLISHED.items() if system in medians}
    rows: list[list[object]] = []
    for system, found in medians.items():
        theirs = f"{published[system]:.2f}" if system in published else ""
        rows.append([system, SIZES[system], theirs, *(f"{found[key]:.2f}" for key in learners)])
    if published:
        summary: list[object] = ["Over published, geometric mean", "", "1"]
        for learner in learners:
            ratios = [medians[system][learner] / error for system, error in published.items()]
            summary.append(f"{statistics.geometric_mean(ratios):.2f}")
        rows.append(summary)
    print_table(["System", "Rows", "Published", *learners], rows)


def print_details(medians: dict[str, dict[str, float]]) -> None:
    decimals = {"reported": 2, "terms": 0, "CPU s": 1}
    formats = {f"{method}: {key}": f".{n}f" for method in METHODS for key, n in decimals.items()}
    rows = []
    for system, found in medians.items():
        rows.append([system, *(format(found[key], spec) for key, spec in formats.items())])
    print_table(["System", *formats], rows)


def main(data: Path, seeds: range, systems: list[str]) -> None:
    medians = {}
    for system in systems:
        options, target = population(data, system)
        trials = [trial(options, target, SIZES[system], seed) for seed in seeds]
        medians[system] = {
            key: statistics.median(each[key] for each in trials) for key in trials[0]
        }
        print(system, medians[system], file=sys.stderr)
    print_errors(medians)
    print_details(medians)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--samples", type=int, default=5)
    parser.add_argument("--only", action="append", choices=list(SIZES))
    given = parser.parse_args()
    main(given.data, range(given.seed, given.seed + given.samples), given.only or list(SIZES))
