"""Learning beside earlier models, against learning alone.

python benchmarks/transfer.py environments FOLDER [--seeds N]
python benchmarks/transfer.py releases FOLDER [SYSTEM]...
python benchmarks/transfer.py planted [--seeds N]

`environments` reads SeMPL's systems: options `o0`, ..., then `source0`, ... and `target`.
`releases` reads Kaltenecker et al.'s tables, and replays `measure --budget` on each release.
"""

import argparse
import re
import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from statistics import fmean, geometric_mean, median

import numpy as np
from processes import print_table
from sklearn.metrics import mean_absolute_percentage_error

from perfkb.influence.learners.active_learning import round_size
from perfkb.influence.learners.methods import learn
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import describe, options_of
from perfkb.influence.transfer.beside import learn_beside
from perfkb.measuring.active import Explorer
from perfkb.measuring.design import opening
from perfkb.spaces.space import Space

SEMPL = {
    "exastencils": (181, 2.71),
    "imagemagick": (24, 4.41),
    "nginx": (32, 22.42),
    "storm": (261, 26.03),
    "x264": (53, 21.02),
}
"""A sample size, and the median error in percent in the raw results of ideas-labo/SeMPL."""
BUDGETS = (5, 10, 20, 40)
BUDGETS_ALONE = (*BUDGETS, 80, 160)
PLANTED_ROWS = (8, 20, 50)
NOISE = 0.03
CLEARLY_WORSE = 1.25
Columns = dict[str, np.ndarray]


def sample_of(columns: Columns, target: np.ndarray, rows: object = slice(None)) -> Sample:
    taken = {name: column[rows] for name, column in columns.items()}
    return Sample(describe(taken), taken, target[rows])


def error_of(model: Model, tested: Sample) -> float:
    predicted = model.evaluate(tested.columns, len(tested.target))
    return 100 * mean_absolute_percentage_error(tested.target, predicted)


def environment_rows(folder: Path, seeds: int) -> Iterator[list[object]]:
    ratios = []
    for system, (size, published) in SEMPL.items():
        header, *lines = (folder / f"{system}.csv").read_text().splitlines()
        table = dict(zip(header.split(","), np.loadtxt(lines, delimiter=",").T, strict=True))
        columns = {name: column for name, column in table.items() if name.startswith("o")}
        sources = [name for name in table if name.startswith("source")]
        earlier = {name: learn(sample_of(columns, table[name]), "accurate") for name in sources}
        trials = []
        for seed in range(seeds):
            order = np.random.default_rng(seed).permutation(len(lines))
            seen, unseen = (sample_of(columns, table["target"], r) for r in np.split(order, [size]))
            started = time.process_time()
            beside = learn_beside(seen, earlier, "accurate")
            seconds = time.process_time() - started
            errors = error_of(learn(seen, "accurate"), unseen), error_of(beside, unseen)
            trials.append((*errors, 100 * beside.origin.error, seconds))
        *errors, seconds = map(median, zip(*trials, strict=True))
        ratios.append(errors[1] / published)
        figures = [f"{each:.2f}%" for each in (published, *errors)]
        yield [system, len(sources), size, *figures, f"{ratios[-1]:.2f}", f"{seconds:.1f}"]
    yield ["Geometric mean", *[""] * 6, f"{geometric_mean(ratios):.2f}", ""]


class Releases:
    """A system whose every configuration was measured in each release."""

    def __init__(self, file: Path) -> None:
        header, *rows = (line.split(";") for line in file.read_text().splitlines())
        revision, performance = header.index("revision"), header.index("performance")
        names = header[: min(revision, performance)]
        self.times: dict[str, dict[tuple[float, ...], float]] = {}
        for row in rows:
            configuration = self._configuration(names, row)
            times = self.times.setdefault(row[revision], {})
            times[tuple(configuration.values())] = float(row[performance])
        self._keys = list(times)
        self.columns = dict(zip(configuration, np.array(self._keys).T, strict=True))
        self.space = Space(describe(self.columns).by_name)
        self._row_of = {key: row for row, key in enumerate(self._keys)}

    @staticmethod
    def _configuration(names: list[str], row: list[str]) -> dict[str, float]:
        """A one-hot group such as `workMem_256` is read as the number that it stands for."""
        numbers = {
            found[1]: float(found[2])
            for name, cell in zip(names, row, strict=False)
            if cell == "1" and (found := re.fullmatch(r"(.+)_(\d+)", name))
        }
        plain = zip(names, map(float, row), strict=False)
        switches = {name: on for name, on in plain if "_" not in name and name != "root"}
        return switches | numbers

    def whole(self, release: str) -> Sample:
        return sample_of(self.columns, np.array([self.times[release][key] for key in self._keys]))

    def measured(self, whole: Sample, goal: str, budget: int, earlier: list[Model]) -> Sample:
        """What `measure --budget` would have run."""
        explorer = Explorer(self.space, options_of(self.space), goal, budget, 0, earlier)
        chosen = explorer.first(budget // 2) if earlier else opening(self.space, budget // 2, 0)
        while True:
            rows = [self._row_of[tuple(each[name] for name in self.columns)] for each in chosen]
            size = min(round_size(goal, len(rows)), budget - len(rows))
            if not size:
                return sample_of(self.columns, whole.target, rows)
            chosen += explorer.choose(chosen, whole.target[rows], 1, size)

    def steps(self) -> list[tuple[str, str]]:
        """Each release with the one before. Where there are many, only the major ones."""
        pairs = list(pairwise(self.times))
        return pairs[1::2] if len(pairs) > 20 else pairs


def runs_for(error: float, errors_alone: np.ndarray) -> str:
    """The budget with which learning alone has this error, interpolated on logarithms."""
    falling = np.minimum.accumulate(errors_alone)
    if error < falling[-1]:
        return f"over {BUDGETS_ALONE[-1]}"
    return f"{np.exp(np.interp(-np.log(error), -np.log(falling), np.log(BUDGETS_ALONE))):.0f}"


def release_rows(files: list[Path]) -> Iterator[list[object]]:
    for file in files:
        system = Releases(file)
        alone, beside, distances = [], [], []
        for before, after in system.steps():
            earlier, whole = learn(system.whole(before), "accurate"), system.whole(after)
            samples = (system.measured(whole, "model", each, []) for each in BUDGETS_ALONE)
            alone.append([error_of(learn(each, "accurate"), whole) for each in samples])
            samples = (system.measured(whole, "model", each, [earlier]) for each in BUDGETS)
            models = (learn_beside(each, {before: earlier}, "accurate") for each in samples)
            beside.append([error_of(model, whole) for model in models])
            bests = [
                [
                    system.measured(whole, "best", each, like).target.min()
                    for like in ([], [earlier])
                ]
                for each in BUDGETS
            ]
            distances.append(100 * (np.array(bests) / whole.target.min() - 1))
        errors_alone, errors = (np.exp(np.log(each).mean(axis=0)) for each in (alone, beside))
        label = f"{file.stem} ({len(system.steps())} releases)"
        for at, budget in enumerate(BUDGETS):
            figures = [f"{each[at]:.2f}%" for each in (errors_alone, errors)]
            far = [f"{each:.2f}%" for each in np.mean(distances, axis=0)[at]]
            yield [label, budget, *figures, runs_for(errors[at], errors_alone), *far]


def planted_columns(random: np.random.Generator, rows: int) -> Columns:
    columns = {f"s{number}": random.integers(0, 2, rows).astype(float) for number in range(7)}
    columns["x"] = random.choice([1.0, 2, 4, 8, 16, 32], rows)
    columns["codec"] = random.choice(["lz4", "raw", "xz", "zstd"], rows).astype(object)
    return columns


def planted_law(random: np.random.Generator) -> Callable[[Columns], np.ndarray]:
    """A product of options and pairs of them, with effects of very different sizes."""
    pairs = [(n, n) for n in range(11)] + [random.choice(11, 2, replace=False) for _ in range(5)]
    effects = 0.25 * random.standard_t(3, len(pairs)).clip(-4, 4)

    def law(columns: Columns) -> np.ndarray:
        atoms = [columns[f"s{number}"] for number in range(7)] + [np.log(columns["x"]) / 3]
        atoms += [1.0 * (columns["codec"] == each) for each in ("raw", "xz", "zstd")]
        return 10 * np.exp(effects @ np.array([atoms[a] * atoms[b] for a, b in pairs]))

    return law


def planted_rows(seeds: int) -> Iterator[list[object]]:
    """Each kind of change gives the new times, from the earlier ones and from unrelated ones."""
    changes = {
        "a slower machine": lambda old, other, c: 2 * old**0.9,
        "one option changed": lambda old, other, c: old * (1 + 0.6 * c["s1"]),
        "an added cost": lambda old, other, c: old + np.median(old) * c["s2"],
        "half is new": lambda old, other, c: np.sqrt(old * other),
        "turned round": lambda old, other, c: 100 / old,
        "nothing in common": lambda old, other, c: other,
    }
    trials: dict[str, list[tuple[float, float, bool]]] = {}
    for seed in range(seeds):
        random = np.random.default_rng(seed)
        old, other = planted_law(random), planted_law(random)
        columns = planted_columns(random, 2000)
        noises = np.exp(NOISE * random.normal(size=(2, 2000)))
        source = sample_of(columns, old(columns) * noises[0], slice(1700, None))
        earlier = {"old": learn(source)}
        for change, changed in changes.items():
            times = changed(old(columns), other(columns), columns) * noises[1]
            unseen = sample_of(columns, times, slice(100, 1700))
            for rows in PLANTED_ROWS:
                seen = sample_of(columns, times, slice(rows))
                method = ("compact", "accurate")[(seed + rows // 10) % 2]
                beside = learn_beside(seen, earlier, method)
                error = error_of(beside, unseen)
                ratio = error / error_of(learn(seen, method), unseen)
                trial = (
                    ratio,
                    100 * beside.origin.error / error,
                    bool(beside.origin.like),
                )
                trials.setdefault(change, []).append(trial)
    for change, found in trials.items():
        ratios, reported, used = zip(*found, strict=True)
        worse = sum(ratio > CLEARLY_WORSE for ratio in ratios)
        figures = geometric_mean(ratios), max(ratios), geometric_mean(reported)
        yield [
            change,
            f"{fmean(used):.0%}",
            *(f"{each:.2f}" for each in figures),
            f"{worse} of {len(ratios)}",
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["environments", "releases", "planted"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("systems", nargs="*", default=["postgresql", "brotli"])
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    if arguments.table == "planted":
        header = ["Change", "Used", "Error / alone", "Worst", "Reported / true", "Clearly worse"]
        print_table(header, planted_rows(arguments.seeds))
    elif arguments.table == "environments":
        header = ["System", "Sources", "Rows", "SeMPL", "Alone", "Beside", "Reported"]
        rows = environment_rows(arguments.folder, arguments.seeds)
        print_table([*header, "Beside / SeMPL", "Seconds"], rows)
    else:
        header = ["System", "Budget", "Error: alone", "Error: like", "Budget alone for that"]
        files = [arguments.folder / f"{system}.csv" for system in arguments.systems]
        print_table([*header, "Distance: alone", "Distance: like"], release_rows(files))


if __name__ == "__main__":
    main()
