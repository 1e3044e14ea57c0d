"""Whether a lower or a higher score is better."""

from perfkb.errors import PerfkbError
from perfkb.expressions.linear import as_line
from perfkb.expressions.tree import Node
from perfkb.expressions.values import value_of

GOALS = {"lowest": 1, "highest": -1}
"""The sign with which a prediction is minimised."""
_CUTOFFS = {"cutoff": 1000.0, "measured_cutoff": 1000.0}
_PROBES = (-1e4, -100, -2, -0.5, 0.25, 1, 100, 1e4)
"""Quantifications of either sign and many sizes, at which a score that is no line is tried."""


def goal_of_score(score: Node) -> str | None:
    """A higher quantification `q` is always better, so the goal is where the score moves with it.

    None if the score does not always move the same way.
    """
    line = as_line(score, "q", _CUTOFFS)
    if line and line.slope:
        return "highest" if line.slope > 0 else "lowest"
    goals = set()
    for q in _PROBES:
        try:
            before = value_of(score, {**_CUTOFFS, "q": q})
            after = value_of(score, {**_CUTOFFS, "q": q + abs(q) / 2})
        except PerfkbError:
            continue
        if isinstance(before, float) and isinstance(after, float) and before != after:
            goals.add("highest" if after > before else "lowest")
    return goals.pop() if len(goals) == 1 else None
