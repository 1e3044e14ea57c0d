"""Learns a model with any of the methods."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from perfkb.basis import Basis
from perfkb.errors import PerfkbError, some, unknown
from perfkb.influence.learners.compact import MAX_TERMS
from perfkb.influence.learners.sample import Learned, Sample
from perfkb.influence.learners.saturated import through_measurements
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column
from perfkb.influence.model.support import listed
from perfkb.influence.model.terms import Evaluator, Term, mentioned, spell
from perfkb.names import natural

METHODS = ("compact", "accurate", "stepwise")
DEFAULT = "compact"
LIMIT = 1e60
"""Squares of errors and of weights must stay finite."""


def learn(sample: Sample, method: str = DEFAULT, knowledge: Sequence[Term] = ()) -> Model:
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    rows = len(sample.target)
    if rows < 2:
        raise PerfkbError("a model needs at least two measured configurations")
    sizes = np.abs(sample.target)
    if (extreme := sample.target[(sizes != 0) & ~((sizes >= 1 / LIMIT) & (sizes <= LIMIT))]).size:
        raise PerfkbError(
            f"a model needs measurements of size {1 / LIMIT:g} to {LIMIT:g}, or 0; one is {extreme[0]:g}"
        )
    for term in knowledge:
        if not np.isfinite(Evaluator(sample.columns, rows)(term)).all():
            raise PerfkbError(
                f"the term {spell(term, sample.options)} has no value in some measured configurations"
            )
    learner = _learner(method)
    # Threads would make rounding, and with it the model, depend on the number of cores.
    with threadpool_limits(1):
        ordered = sample.take(_row_order(sample))
        found = learner(ordered, sorted(knowledge, key=str))
        found = through_measurements(found, ordered, MAX_TERMS if method == "compact" else rows)
    terms = {term: _tidy(value) for term, value in found.terms.items() if value}
    intervals = {
        t: (_tidy(c - found.margins[t]), _tidy(c + found.margins[t]))
        for t, c in terms.items()
        if t in found.margins
    }
    origin = Basis(
        method=method,
        error=float(np.nanmean(found.errors)),
        error_kind="relative" if sample.is_relative else "absolute",
        notes=tuple(_twins(sample, {name for term in terms for name in mentioned(term)})),
        details={"configurations": rows},
    )
    return Model(terms, sample.options, found.scale, origin=origin, intervals=intervals)


def _twins(sample: Sample, used: set[str]) -> list[str]:
    """A note for each set of options that only ever changed together, if the model gives their effect to one."""
    alike: dict[bytes, list[str]] = {}
    for name in sorted(sample.columns, key=natural):
        numbers: dict[object, int] = {}
        pattern = np.array(
            [numbers.setdefault(value, len(numbers)) for value in listed(sample.columns[name])]
        )
        if len(numbers) <= max(
            2, len(pattern) // 2
        ):  # any two columns without repetitions would look alike
            alike.setdefault(pattern.tobytes(), []).append(name)
    return [
        f"{some(names[:-1])} and {names[-1]} only ever changed together, so a term of one may be owed to another."
        for names in alike.values()
        if used & set(names)
        and len({sample.options.group_of.get(name, name) for name in names}) > 1
    ]


def _learner(method: str) -> Callable[[Sample, Sequence[Term]], Learned]:
    if method == "accurate":
        from perfkb.influence.learners import accurate

        return accurate.learn
    from perfkb.influence.learners import compact, stepwise, validation

    return compact.learn if method == "compact" else partial(validation.validated, stepwise.learn)


def _tidy(value: float) -> float:
    return float(f"{value:.12g}")


def _row_order(sample: Sample) -> Column:
    """An order that depends on the configurations alone, not on how the file listed them."""
    columns = (sample.columns[name] for name in sorted(sample.columns, key=natural))
    return np.lexsort(
        [sample.target, *(c.astype(str) if c.dtype == object else c for c in columns)]
    )
