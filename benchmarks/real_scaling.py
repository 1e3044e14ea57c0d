"""How well `scaling` predicts the largest size of real series, beside the simplest method.

python benchmarks/real_scaling.py FOLDER

FOLDER has `one-parameter.csv` (series,n,value) and `two-parameters.csv` (series,p,n,value).
Repeated rows are repetitions. The simplest method is a power law through the last two sizes.
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from processes import print_table

from perfkb.influence.growth.extrapolation import growth_of
from perfkb.influence.growth.levels import levels_of

MIN_SEEN = 4
Runs = dict[tuple[float, ...], list[float]]


def series_in(file: Path) -> list[Runs]:
    series: dict[str, Runs] = defaultdict(lambda: defaultdict(list))
    with file.open() as text:
        for name, *sizes, value in list(csv.reader(text))[1:]:
            series[name][tuple(map(float, sizes))].append(float(value))
    return list(series.values())


def last_two(seen: Runs, at: tuple[float, ...]) -> float:
    """Extend the slope between the last two sizes of each parameter."""
    corner = max(seen)
    prediction = np.median(seen[corner])
    for place, size in enumerate(at):
        line = [sizes for sizes in seen if np.array_equal(*np.delete([sizes, corner], place, 1))]
        before = sorted(line)[-2]
        rise = np.log(np.median(seen[corner]) / np.median(seen[before]))
        prediction *= (size / corner[place]) ** (rise / np.log(corner[place] / before[place]))
    return float(prediction)


def trial(runs: Runs, held: int) -> tuple[float, float, bool, float] | None:
    """Return both errors at the largest size, whether the interval covers, and high over low."""
    at = max(runs)
    values = [sorted(set(parameter))[:-held] for parameter in zip(*runs, strict=True)]
    if min(map(len, values)) < MIN_SEEN:
        return None
    limits = [parameter[-1] for parameter in values]
    seen = {sizes: runs[sizes] for sizes in runs if np.less_equal(sizes, limits).all()}
    rows = np.array([(*sizes, value) for sizes in seen for value in seen[sizes]])
    levels = levels_of(rows[:, :-1], rows[:, -1], np.zeros(len(rows), bool))
    estimate = growth_of(levels, np.array(at)).estimate
    assert estimate
    truth = np.median(runs[at])
    errors = [abs(value / truth - 1) for value in (estimate.prediction, last_two(seen, at))]
    return *errors, estimate.low <= truth <= estimate.high, estimate.high / estimate.low


def main(folder: Path) -> None:
    rows = []
    for name, held in (("one-parameter", 1), ("one-parameter", 2), ("two-parameters", 1)):
        trials = [trial(runs, held) for runs in series_in(folder / f"{name}.csv")]
        errors, simple, covers, widths = np.transpose([found for found in trials if found])
        shares = [f"{np.median(errors):.1%}", f"{np.median(simple):.1%}", f"{covers.mean():.0%}"]
        rows.append([name, held, len(errors), *shares, f"{np.median(widths):.1f}"])
    header = ["File", "Sizes ahead", "Series", "Median error", "Last two sizes"]
    print_table([*header, "Intervals that cover", "High over low"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
