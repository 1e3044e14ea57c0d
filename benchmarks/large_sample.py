"""Time and memory of a whole `perfkb model learn` on 20,000 configurations of 60 options.

python benchmarks/large_sample.py
"""

import json
import tempfile
from pathlib import Path

import numpy as np
from processes import PERFKB, cost, print_table

ROWS = 20_000


def write_sample(file: Path) -> None:
    """50 binary and 10 numeric options, more effects than a compact model holds, and 2% noise."""
    random = np.random.default_rng(0)
    on, number = random.integers(0, 2, (50, ROWS)), random.integers(1, 33, (10, ROWS))
    time = (
        100
        + np.arange(5, 17) @ on[:12]
        + 9 * (on[:8] * on[20:28]).sum(axis=0)
        + 30 * on[3] * on[4] * on[40]
    )
    time = time + number[0] * on[1] + 0.05 * number[1] ** 2 + 10 * np.log(number[2])
    time *= np.exp(0.3 * np.sin(number[3] / 5) * on[7]) * (1 + 0.02 * random.normal(size=ROWS))
    header = ",".join(
        [*(f"b{each}" for each in range(50)), *(f"n{each}" for each in range(10)), "time"]
    )
    np.savetxt(file, np.vstack([on, number, time]).T, "%g", ",", header=header, comments="")


def main(folder: Path) -> None:
    write_sample(folder / "large.csv")
    cost(folder, PERFKB, "import", "large.csv", "--as", "large")
    rows: list[list[object]] = []
    for method in ("compact", "accurate", "stepwise"):
        spent = cost(folder, PERFKB, "model", "learn", method, "--method", method)
        listed = json.loads(cost(folder, PERFKB, "model", "list", "--format", "json").output)[
            "rows"
        ]
        model = next(row for row in listed if row["model"] == method)
        rows.append(
            [
                f"`{method}`",
                f"{spent.cpu:.0f}",
                f"{spent.megabytes:.0f}",
                model["terms"],
                f"{model['error']:.2%}",
            ]
        )
    print_table(["Method", "CPU s", "Peak MB", "Terms", "Reported error"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
