"""How well `steps` finds planted changes, how often it finds others, and how long it takes.

python benchmarks/steps.py [--peers PYTHON]

PYTHON is an interpreter that has the packages apache-otava and ruptures.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from processes import PERFKB, cost, plain_sql, print_table

from perfkb.analysis.histories import histories_of

SERIES, COMMITS = 120, 200
NEAR = 2
"""A step counts as found within so many commits."""
NOISES = (
    "plain",
    "correlated",
    "strongly correlated",
    "drifting",
    "creeping",
    "two-level",
    "coarse",
)
PEERS = """import json, sys, numpy, ruptures
from scipy.ndimage import median_filter
from otava.analysis import compute_change_points

def otava(times):
    return [int(each.index) for each in compute_change_points(times)[0]]

def pelt(times):
    logs = numpy.log(times)
    deviation = numpy.median(abs(numpy.diff(logs))) / 0.954 or 1e-3
    near = median_filter(logs, 7, mode="mirror")
    logs = numpy.where(abs(logs - near) > 3 * deviation, near, logs)
    search = ruptures.KernelCPD("linear", min_size=4).fit(logs / deviation)
    return [int(at) for at in search.predict(pen=3 * numpy.log(len(logs)))[:-1]]

cases = json.load(sys.stdin)
print(json.dumps([[method(times) for times in cases] for method in (otava, pelt)]))
"""


def noise_of(kind: str, random: np.random.Generator) -> np.ndarray:
    """In units of the deviation from commit to commit."""
    noise = random.standard_normal(COMMITS)
    if kind.endswith("correlated"):
        memory = 0.4 if kind == "correlated" else 0.7
        for at in range(1, COMMITS):
            noise[at] = memory * noise[at - 1] + (1 - memory**2) ** 0.5 * noise[at]
    if kind == "drifting":
        noise += np.cumsum(random.normal(0, 0.15, COMMITS))
    if kind == "creeping":
        noise += np.linspace(0, random.uniform(-8, 8), COMMITS)
    if kind == "two-level":
        noise = 0.3 * noise + 2 * (random.random(COMMITS) < random.uniform(0.15, 0.5))
    return noise


def planted(kind: str, random: np.random.Generator, changes: bool) -> tuple[np.ndarray, dict]:
    """Times with 3% slow outliers, and the change of their logarithm at each step."""
    deviation = random.choice([0.01, 0.02, 0.04])
    logs = deviation * noise_of(kind, random)
    logs += (random.random(COMMITS) < 0.03) * random.uniform(0.1, 0.6, COMMITS)
    steps = {}
    for slot in random.permutation(9)[: random.integers(1, 4) if changes else 0]:
        at = int(15 + 20 * slot + random.integers(5))
        steps[at] = deviation * random.choice([-8, -3, -2, 2, 3, 8])
        logs[at:] += steps[at]
    times = np.exp(logs)
    if kind == "coarse":
        times = np.round(times / (2 * deviation)) * 2 * deviation
    return times, steps


def scores(cases: list, found: list[list[int]]) -> str:
    """F1, and the false alarms per thousand commits of the histories without a step."""
    hits = alarms = 0
    for (_, steps), cuts in zip(cases, found, strict=True):
        hits += sum(any(abs(cut - at) <= NEAR for cut in cuts) for at in steps)
        alarms += 0 if steps else len(cuts)
    f1 = 2 * hits / (sum(len(steps) for _, steps in cases) + sum(map(len, found)))
    unchanged = COMMITS * sum(not steps for _, steps in cases)
    return f"{f1:.2f}, {1000 * alarms / unchanged:.2f}"


def accuracy(peers: str | None) -> None:
    rows = []
    for seed, kind in enumerate(NOISES):
        random = np.random.default_rng(1000 + seed)
        cases = [planted(kind, random, changes=bool(at % 2)) for at in range(SERIES * 5)]
        found = [each.steps for each in histories_of([np.log(times) for times, _ in cases])]
        covered = [
            abs(step.change - change) <= step.margin
            for (_, steps), own in zip(cases, found, strict=True)
            for at, change in steps.items()
            for step in own
            if abs(step.after - at) <= NEAR
        ]
        row = [kind, scores(cases, [[step.after for step in own] for own in found])]
        row.append(f"{np.mean(covered):.0%}")
        if peers:
            given = json.dumps([times.tolist() for times, _ in cases[:SERIES]])
            done = subprocess.run([peers, "-c", PEERS], input=given, text=True, capture_output=True)
            assert done.returncode == 0, done.stderr
            row += [scores(cases[:SERIES], theirs) for theirs in json.loads(done.stdout)]
        rows.append(row)
    header = ["Noise", "`steps`", "Its intervals cover", "Apache Otava", "ruptures"]
    print_table(header[: len(rows[0])], rows)


def speed(folder: Path) -> None:
    plain_sql(
        folder,
        """copy (
            select 'c' || c as algorithm, 'b' || b as instance,
                (1 + b) * (1 + hash(b, c) % 1000 / 20000)
                    * if(b % 2 = 0 and c > 2 * b, 1.1, 1) as time
            from range(2000) x(c), range(1000) y(b) order by c
        ) to 'runs.csv'""",
    )
    cost(folder, PERFKB, "import", "runs.csv", "--as", "d")
    rank, steps = (cost(folder, PERFKB, "query", question).cpu for question in ("rank", "steps"))
    print(f"1,000 benchmarks over 2,000 commits: {steps:.1f} s, {steps / rank:.1f} times `rank`.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers")
    accuracy(parser.parse_args().peers)
    with tempfile.TemporaryDirectory() as scratch:
        speed(Path(scratch))
