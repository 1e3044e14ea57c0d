"""An option in all its contexts: the settings that the other options have in some configuration."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from perfkb.influence.arrays import Column, Columns, row_count, sortable, take_rows
from perfkb.influence.explaining import contrasts
from perfkb.influence.explaining.alternatives import (
    Choices,
    Varied,
    kind_of,
    leading_name,
    names_in,
    value_numbers,
)
from perfkb.influence.explaining.contrasts import Contrast
from perfkb.influence.explaining.evidence import Estimate, Evidence, Noise, mean_of_pairs
from perfkb.influence.model.model import Model
from perfkb.influence.model.support import avoided_pairs
from perfkb.names import OFF

MAX_CONTEXTS = 2048
_MOSTLY_PAIRED = 0.75
"""Where this share of the rows with a change's rarest value is paired, the pairs alone count."""
MIN_ROWS = 4
"""In a sample, a condition needs so many rows on each side of the change."""


class Background:
    """A model on some configurations. With `evidence`, they are the rows of its sample."""

    def __init__(self, model: Model, columns: Columns, evidence: Evidence | None = None) -> None:
        self.model = model
        self.columns = columns
        self.evidence = evidence
        self.avoided = avoided_pairs(columns)
        self.predicted = model.evaluate(columns, row_count(columns))

    @cached_property
    def is_relative(self) -> bool:
        """Whether effects are ratios, which needs measurements or predictions of one sign."""
        if self.evidence:
            return self.evidence.sample.is_relative
        signs = set(np.sign(self.predicted[~np.isnan(self.predicted)]))
        return signs in ({1}, {-1}) and (self.model.is_whole or self.model.scale == "log")

    @cached_property
    def fingerprints(self) -> dict[str, Column]:
        """A random number for each value of each option. Their sum tells configurations apart."""
        random = np.random.default_rng(0)
        found = {}
        for name in sorted(self.columns):
            values, ranks = np.unique(sortable(self.columns[name]), return_inverse=True)
            found[name] = random.integers(2**64, size=len(values), dtype=np.uint64)[ranks]
        return found

    def warped(self, predictions: Column) -> Column:
        """Return predictions on the scale on which effects are differences."""
        with np.errstate(all="ignore"):
            return np.log(np.abs(predictions)) if self.is_relative else predictions


class Contexts:
    """`columns` has a row for each context. `table` is the option's values by contexts.

    It holds the warped measurements if those are paired, else the predictions, with NaN where a
    configuration is not allowed. `rows` is like it, with the number of each measured row or -1.
    An option that can never change by itself is not `is_free`.
    """

    def __init__(self, background: Background, choices: Choices) -> None:
        self.background = background
        self.choices = choices
        self.names = names_in(choices)
        self.kind = kind_of(choices, background.model.options)
        model, every_row = background.model, background.columns
        firsts, context_of = _distinct(background.fingerprints, self.names)
        self.columns = take_rows(every_row, firsts)
        total = model.total(self.columns, len(firsts))
        self.varied = Varied(self.columns, choices, every_row)
        self.predicted = background.warped(self.varied.predictions(model, total))

        self._value_of = value_numbers(choices, every_row)
        self.rows = np.full(self.predicted.shape, -1)
        known = np.flatnonzero((self._value_of >= 0) & (context_of >= 0))
        self.rows[self._value_of[known], context_of[known]] = known

        usable = (self.varied.allowed(background.avoided) | (self.rows >= 0)) & self._has_parent()
        self.is_free = bool((usable.sum(axis=0) > 1).any())
        self.predicted[~np.isfinite(self.predicted) | (self.is_free & ~usable)] = np.nan
        self.table = self.measured = self.predicted
        if background.evidence:
            logs = background.evidence.sample.log_target
            self.measured = np.where(self.rows >= 0, logs[self.rows], np.nan)
            if all(self.are_paired([number, number + 1]) for number in range(len(choices) - 1)):
                self.table = self.measured

    def are_paired(self, values: Sequence[int]) -> bool:
        """Tell whether these values were measured in the same contexts, where they could be."""
        measured = (self.rows[values] >= 0) & np.isfinite(self.predicted[values]).all(axis=0)
        pairs = measured.all(axis=0).sum()
        return bool(pairs and pairs >= _MOSTLY_PAIRED * measured.sum(axis=1).min())

    def contrasts(self) -> list[Contrast]:
        if self.kind == "binary":
            return [contrasts.SWITCH]
        if self.kind == "numeric":
            return contrasts.of_numbers(np.array(list(self.choices)), self.table)
        return contrasts.of_alternatives(list(self.choices), self.table)

    def doses(self, contrast: Contrast) -> Column:
        """Return how much of the change each row has; NaN for a row that has no part in it."""
        if self.kind != "numeric":
            # A parent that is on with other children than the usual ones has the whole change too.
            others = 1 if OFF in self.choices else np.nan
            return np.where(self._value_of >= 0, contrast.doses[self._value_of], others)
        column = self.background.columns[leading_name(self.choices)]
        return np.asarray(np.interp(column, np.array(list(self.choices)), contrast.doses))

    def _has_parent(self) -> Column:
        """Mark the contexts in which a group's members can be on at all."""
        for group in self.background.model.options.groups:
            is_own = not self.names.isdisjoint(group.members)
            if is_own and group.parent in self.columns and group.parent not in self.names:
                return np.asarray(self.columns[group.parent] == 1)
        return np.ones(row_count(self.columns), bool)


class Change:
    """One contrast of an option. `effects` has its size in each context, or NaN.

    `noise` is what pairs of measurements suffer from.
    """

    def __init__(self, contexts: Contexts, contrast: Contrast, noise: Noise | None) -> None:
        self.contexts = contexts
        self.contrast = contrast
        self._noise = noise
        doses = contexts.doses(contrast)
        self._takes_part, self.doses = ~np.isnan(doses), np.nan_to_num(doses)
        self._values = np.flatnonzero(contrast.weights).tolist()
        self._weights = contrast.weights[self._values]
        self.effects = self._weights @ contexts.predicted[self._values]
        self.is_paired = bool(contexts.background.evidence) and contexts.are_paired(self._values)
        self._unmeasured = 1.0
        if self.is_paired:
            possible = np.isfinite(self.effects).sum()
            self.effects = self._weights @ contexts.measured[self._values]
            self._unmeasured = max(0, 1 - np.isfinite(self.effects).sum() / possible)

    @property
    def is_lone_pair(self) -> bool:
        return self.is_paired and self._unmeasured > 0 and np.isfinite(self.effects).sum() == 1

    def estimate(self, contexts: Column, rows: Column, is_conditional: bool) -> Estimate | None:
        """Estimate its mean in these contexts, which those rows share. None if too few show it."""
        evidence, effects = self.contexts.background.evidence, self.effects[contexts]
        if evidence is None:
            return Estimate(float(effects.mean()))
        is_sample = self._unmeasured > 1 - _MOSTLY_PAIRED
        needed = MIN_ROWS if is_conditional and is_sample else 1
        if self.is_paired:
            weights = np.zeros(len(rows))
            pairs = self.contexts.rows[self._values][:, contexts]
            weights[pairs] = self._weights[:, None] / len(effects)
            estimate = mean_of_pairs(effects, weights, self._unmeasured, self._noise)
            return estimate if len(effects) >= needed else None
        rows = rows & self._takes_part
        above = self.doses[rows] > np.nanmin(self.contrast.doses) + self.contrast.times / 2
        if min(above.sum(), (~above).sum()) < needed:
            return None
        return evidence.corrected(effects, self._slopes[contexts].mean(axis=0), rows, self.doses)

    @cached_property
    def _slopes(self) -> Column:
        """How the model's effect would follow each coefficient, by context and term."""
        evidence, settings = self.contexts.background.evidence, list(self.contexts.choices.values())
        assert evidence
        changed = (self.contexts.varied.columns_with(settings[value]) for value in self._values)
        return np.tensordot(self._weights, [*map(evidence.slopes_at, changed)], axes=1)


def _distinct(fingerprints: Columns, ignored: set[str]) -> tuple[Column, Column]:
    """Return a row for each context, and each row's context. Of too many, some are -1."""
    sums = np.zeros(row_count(fingerprints), np.uint64)
    for name in fingerprints.keys() - ignored:
        sums += fingerprints[name]
    _, firsts, contexts = np.unique(sums, return_index=True, return_inverse=True)
    kept = np.sort(np.random.default_rng(0).permutation(len(firsts))[:MAX_CONTEXTS])
    numbers = np.full(len(firsts), -1)
    numbers[kept] = np.arange(len(kept))
    return firsts[kept], numbers[contexts]
