"""The learners' error on unseen configurations of real systems, beside published networks and scikit-learn's trees.

python benchmarks/accuracy.py DATA [--seed FIRST] [--samples N] [--only SYSTEM]...

DATA holds configurations/SYSTEM.csv, with the measurement last, and releases/SYSTEM.csv, with a `revision` column.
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
"""The sample's size, and the best error in percent that DeepPerf or a variant of DaL reports for that size."""
RELEASES = {
    "brotli": (90, "0.6.0"),
    "openvpn": (100, "2.3.0"),
    "postgresql": (100, "9.0.0"),
    "z3": (100, "4.5.0"),
}
TREES = {
    "Random forest": RandomForestRegressor(200, random_state=0),
    "Gradient boosting": GradientBoostingRegressor(
        n_estimators=400, max_depth=4, subsample=0.8, random_state=0
    ),
}
METHODS = ("compact", "accurate")


def population(data: Path, system: str) -> tuple[pandas.DataFrame, np.ndarray]:
    if system in PUBLISHED:
        table = pandas.read_csv(data / f"configurations/{system}.csv", dtype=float)
        return table.iloc[:, :-1], table.iloc[:, -1].to_numpy()
    table = pandas.read_csv(data / f"releases/{system}.csv", sep=";", dtype={"revision": str})
    table = table[table.revision == RELEASES[system][1]]
    options = table.drop(
        columns=["revision", "performance", "size", "memory", "energy", "cpu"], errors="ignore"
    )
    return options.astype(float), table.performance.to_numpy()


def trial(options: pandas.DataFrame, target: np.ndarray, size: int, seed: int) -> dict[str, float]:
    seen, unseen = np.split(np.random.default_rng(seed).permutation(len(target)), [size])
    known, new = (
        {name: options[name].to_numpy()[rows] for name in options} for rows in (seen, unseen)
    )
    found = {}
    for name, trees in TREES.items():
        fitted = TransformedTargetRegressor(trees, func=np.log, inverse_func=np.exp)
        predicted = fitted.fit(options.iloc[seen], target[seen]).predict(options.iloc[unseen])
        found[name] = 100 * mean_error(predicted, target[unseen], relative=True)
    for method in METHODS:
        start = time.process_time()
        model = learn(Sample(describe(known), known, target[seen]), method)
        found[f"{method}: CPU s"], found[f"{method}: terms"] = (
            time.process_time() - start,
            len(model.terms),
        )
        found[f"{method}: reported"] = 100 * model.origin.error
        found[method] = 100 * mean_error(
            model.evaluate(new, len(unseen)), target[unseen], relative=True
        )
    return found


def main(data: Path, seeds: range, systems: list[str]) -> None:
    medians = {}
    for system in systems:
        options, target = population(data, system)
        trials = [trial(options, target, (PUBLISHED | RELEASES)[system][0], seed) for seed in seeds]
        medians[system] = {
            key: statistics.median(each[key] for each in trials) for key in trials[0]
        }
        print(system, medians[system], file=sys.stderr)
    errors, rows = [*TREES, *METHODS], list[list[object]]()
    for system, found in medians.items():
        published = f"{PUBLISHED[system][1]:.2f}" if system in PUBLISHED else ""
        rows.append(
            [
                system,
                (PUBLISHED | RELEASES)[system][0],
                published,
                *(f"{found[key]:.2f}" for key in errors),
            ]
        )
    if compared := [system for system in systems if system in PUBLISHED]:
        ratios = (
            statistics.geometric_mean(medians[s][key] / PUBLISHED[s][1] for s in compared)
            for key in errors
        )
        rows.append(
            ["Over published, geometric mean", "", "1", *(f"{ratio:.2f}" for ratio in ratios)]
        )
    print_table(["System", "Rows", "Published", *errors], rows)
    digits = {
        f"{m}: {key}": n
        for m in METHODS
        for key, n in (("reported", 2), ("terms", 0), ("CPU s", 1))
    }
    rows = [
        [system, *(f"{found[key]:.{n}f}" for key, n in digits.items())]
        for system, found in medians.items()
    ]
    print_table(["System", *digits], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--samples", type=int, default=5)
    parser.add_argument("--only", action="append", choices=[*PUBLISHED, *RELEASES])
    given = parser.parse_args()
    main(
        given.data,
        range(given.seed, given.seed + given.samples),
        given.only or [*PUBLISHED, *RELEASES],
    )
