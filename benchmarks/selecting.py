"""The selector on every ASlib scenario in a folder, beside plain extra trees on the same folds.

python benchmarks/selecting.py [SCENARIOS]

The plain trees predict row-centred scores from the scenario's default steps, and pay for those.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml
from processes import print_table
from sklearn.ensemble import ExtraTreesRegressor

import perfkb
from perfkb.questions.algorithms.selection_problem import SelectionProblem
from perfkb.questions.clauses import Clauses
from perfkb.questions.selection import Selection
from perfkb.store.database import reading


def plain_trees(kb: perfkb.KnowledgeBase, scenario: Path) -> float:
    with reading(kb.path) as store:
        problem = SelectionProblem(Selection(store, Clauses()), features=None, slices=False)
        folds = np.array(problem.stack.values_of("fold"))
    runs, features = problem.runs, problem.described.features
    everyone = np.arange(len(folds))
    defaults = yaml.safe_load((scenario / "description.txt").read_text("utf-8"))["default_steps"]
    steps = [at for at, step in enumerate(features.steps) if step.name in defaults]
    values = np.nan_to_num(features.values[:, features.columns(steps)], nan=-512).clip(-1e30, 1e30)
    centred = runs.q - runs.q.mean(axis=1, keepdims=True)
    chosen = np.zeros(len(folds), int)
    for fold in np.unique(folds):
        trees = ExtraTreesRegressor(min_samples_leaf=2, max_features=1 / 3, random_state=0)
        trees.fit(values[folds != fold], centred[folds != fold])
        chosen[folds == fold] = trees.predict(values[folds == fold]).argmax(axis=1)
    q = runs.q[everyone, chosen]
    if runs.clock:
        costs, solves = features.spent(steps, everyone)
        q = runs.clock.gain(np.where(solves, 0, runs.times[everyone, chosen]) + costs)
    single = runs.q.mean(axis=0).max()
    return (q.mean() - single) / (runs.q.max(axis=1).mean() - single)


def row(scenario: Path, folder: Path) -> list[object]:
    kb = perfkb.open(folder / f"{scenario.name}.duckdb")
    kb.import_(scenario, name="scenario")
    start = time.process_time()
    answer = kb.query("selector")
    seconds = time.process_time() - start
    (found,) = answer.rows
    return [
        scenario.name,
        answer.basis.criterion,
        *(f"{found[name]:.5g}" for name in ("sbs", "score", "vbs")),
        f"{found['gap_closed']:.2f} ({found['low']:.2f} to {found['high']:.2f})",
        f"{kb.query('selector(slices = false)').rows[0]['gap_closed']:.2f}",
        f"{plain_trees(kb, scenario):.2f}",
        f"{seconds:.1f}",
    ]


if __name__ == "__main__":
    folder = Path(sys.argv[1] if sys.argv[1:] else "../shared/data/aslib")
    scenarios = folder.glob("*/description.txt")
    with tempfile.TemporaryDirectory() as scratch:
        rows = [row(description.parent, Path(scratch)) for description in sorted(scenarios)]
    scores = [
        "Single best",
        "Selector",
        "Virtual best",
        "Gap closed (95%)",
        "Without slices",
        "Plain extra trees",
    ]
    print_table(["Scenario", "Criterion", *scores, "CPU s"], rows)
