"""`steps` and the gate on other people's histories, in which slowdowns are planted.

python benchmarks/histories.py FILE...

Each FILE is a history that perfkb imports, such as a data.js or a folder of asv's results.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from processes import print_table

import perfkb
from perfkb.analysis.gate import changes_from_history, verdicts_of
from perfkb.analysis.histories import SHORTEST, histories_of
from perfkb.analysis.suites import suite_of
from perfkb.questions.algorithms.timelines import timelines_of
from perfkb.questions.clauses import Clauses
from perfkb.questions.selection import Selection
from perfkb.store.database import reading

HEADS, RECENT = 40, 150
SLOWDOWN, STEP, THRESHOLD = np.log(1.25), np.log(1.1), 0.05
NEAR, MARGIN = 3, 15
"""A step counts as found within `NEAR` commits, and is planted `MARGIN` from the ends."""


def logarithms(file: str) -> np.ndarray:
    """The longest history in the file, as (jobs, benchmarks)."""
    with tempfile.TemporaryDirectory() as folder:
        kb = perfkb.open(Path(folder) / "kb.duckdb")
        kb.import_(file, name="d")
        with reading(kb.path) as store:
            found = timelines_of(Selection(store, Clauses()), None)
    values = max((jobs.values for jobs in found.histories), key=len)
    values = np.log(np.where(values > 0, values, np.nan))
    return values[:, np.isfinite(values).sum(axis=0) >= SHORTEST]


def by_the_gate(past: np.ndarray, new: np.ndarray) -> np.ndarray:
    return np.array(verdicts_of(changes_from_history(past, new, THRESHOLD), THRESHOLD)) == "worse"


def by_the_median(past: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Beyond the threshold and 3.5 deviations from the median of the last twenty results."""
    last = [column[np.isfinite(column)][-20:] for column in past.T]
    medians = np.array([np.median(values) for values in last])
    deviations = 1.48 * np.array([np.median(abs(values - np.median(values))) for values in last])
    return new - medians > np.maximum(3.5 * deviations, np.log1p(THRESHOLD))


def replay(history: np.ndarray, gate) -> str:
    """How often it names the slowed benchmark, and how often another."""
    caught = others = 0
    heads = np.linspace(MARGIN, len(history) - 1, HEADS).astype(int)
    for number, head in enumerate(heads):
        past = history[max(head - RECENT, 0) : head]
        known = np.isfinite(history[head]) & (np.isfinite(past).sum(axis=0) >= SHORTEST)
        if known.any():
            new, slowed = history[head, known], number % known.sum()
            new[slowed] += SLOWDOWN
            worse = gate(past[:, known], new)
            caught += worse[slowed]
            others += worse.sum() > worse[slowed]
    return f"{caught}, {others}"


def as_a_suite(history: np.ndarray) -> list:
    return suite_of(history).histories


def one_by_one(history: np.ndarray) -> list:
    return histories_of([column[np.isfinite(column)] for column in history.T])


def planted_steps(history: np.ndarray, method) -> str:
    """How many are found, and how many steps the untouched history has."""
    random, found, planted = np.random.default_rng(0), 0, 0
    lengths = np.isfinite(history).sum(axis=0)
    for first in range(3):
        changed = history.copy()
        chosen = [at for at in range(first, len(lengths), 3) if lengths[at] > 3 * MARGIN]
        places = {at: random.integers(MARGIN, lengths[at] - MARGIN) for at in chosen}
        for at, place in places.items():
            changed[np.flatnonzero(np.isfinite(history[:, at]))[place:], at] += STEP
        results = method(changed)
        planted += len(places)
        for at, place in places.items():
            rises = [step for step in results[at].steps if step.change > 0]
            found += any(abs(step.after - place) <= NEAR for step in rises)
    return f"{found} of {planted}, {sum(len(own.steps) for own in method(history))}"


if __name__ == "__main__":
    rows = []
    for file in sys.argv[1:]:
        history = logarithms(file)
        row = [Path(file).name, "{} x {}".format(*history.shape)]
        row += [replay(history, gate) for gate in (by_the_gate, by_the_median)]
        rows.append(row + [planted_steps(history, method) for method in (as_a_suite, one_by_one)])
    header = ["History", "Jobs x benchmarks", "Gate", "Median", "`steps`", "Without the runners"]
    print_table(header, rows)
