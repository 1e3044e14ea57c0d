"""Table 3 of Siegmund et al. with perfkb's samples, for the three fully measured systems.

python benchmarks/sampled_systems.py FOLDER [METHOD...]

FOLDER holds dune.csv, hsmgp.csv and hipacc.csv: a column for each option, and then the measurement.
"""

import sys
from itertools import combinations, product
from pathlib import Path

import numpy as np
from processes import print_table
from sklearn.metrics import mean_absolute_percentage_error

from perfkb.influence.learners.methods import learn
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.options import describe
from perfkb.influence.model.support import Setting, avoided_pairs
from perfkb.names import plain
from perfkb.spaces.sampling import sample
from perfkb.spaces.space import Constraint, Option, Space

STRATEGIES = {"OW": "option-wise", "PW": "pair-wise"}
DESIGNS = {
    "RD": "random:10",
    "PBD(49,7)": "plackett-burman:49,7",
    "PBD(125,5)": "plackett-burman:125,5",
}
PAPER = {
    "dune": [(20.1, 49), (10.6, 240), (8.8, 375), (22.1, 78), (11, 384), (8.3, 600)],
    "hsmgp": [(4.5, 77), (2.2, 384), (1.7, 480), (2.8, 173), (1.6, 864), (1.5, 1080)],
    "hipacc": [(14.2, 261), (13.9, 736), (13.8, 528), (13.9, 1281), (10.6, 3645), (10.7, 2631)],
}
"""The error in percent and the sample's size, for each strategy with each design."""


def population(file: Path) -> Sample:
    table = np.genfromtxt(file, delimiter=",", names=True)
    *options, target = table.dtype.names or ()
    columns = {name: table[name] for name in options}
    return Sample(describe(columns), columns, table[target])


def space_of(whole: Sample) -> Space:
    """The space that the population shows: its values, one-hot groups and avoided pairs."""
    options = {
        name: Option(each.kind, tuple(map(plain, each.values)))
        for name, each in whole.options.by_name.items()
        if len(each.values) > 1
    }
    rules = [" or ".join(group.members) for group in whole.options.groups]
    for group in whole.options.groups:
        rules += [f"not ({a} and {b})" for a, b in combinations(group.members, 2)]
    group_of = whole.options.group_of
    for a, b in avoided_pairs(whole.columns):
        if group_of.get(a.option, a) != group_of.get(b.option, b):
            rules.append(f"not ({_holds(a)} and {_holds(b)})")
    return Space(options, tuple(map(Constraint, rules)))


def _holds(setting: Setting) -> str:
    return f"{setting.option} in ({', '.join(map(str, setting.values))})"


def main(folder: Path, methods: list[str]) -> None:
    rows: list[list[object]] = []
    for system, published in PAPER.items():
        whole = population(folder / f"{system}.csv")
        space = space_of(whole)
        keys = zip(*(whole.columns[name].tolist() for name in space.options), strict=True)
        row_of = {key: at for at, key in enumerate(keys)}
        cases = zip(product(STRATEGIES, DESIGNS), published, strict=True)
        for (strategy, design), (their_error, their_size) in cases:
            configurations = sample(space, [STRATEGIES[strategy]], DESIGNS[design])
            chosen = [row_of.get(tuple(each.values())) for each in configurations]
            seen = whole.take(np.array([at for at in chosen if at is not None]))
            row = [system, strategy, design, f"{their_size:,}", f"{their_error}%"]
            row.append(f"{len(seen.target):,}")
            for method in methods:
                model = learn(seen, method)
                predicted = model.evaluate(whole.columns, len(whole.target))
                error = mean_absolute_percentage_error(whole.target, predicted)
                row.append(f"{error:.1%} ({len(model.terms):,})")
            print(*row, f"; {chosen.count(None)} sampled but never measured", file=sys.stderr)
            rows.append(row)
    header = ["System", "Binary", "Numeric", "Paper: sample", "Paper: error", "Sample"]
    print_table([*header, *(f"`{method}`: error (terms)" for method in methods)], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["stepwise", "compact", "accurate"])
