"""An option in all its contexts: the settings that the other options have in some configuration."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from perfkb.influence.explaining import contrasts
from perfkb.influence.explaining.alternatives import (
    Choices,
    Varied,
    names_in,
    row_count,
)
from perfkb.influence.explaining.contrasts import Contrast
from perfkb.influence.explaining.evidence import Estimate, Evidence
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column
from perfkb.influence.model.support import Pair

MAX_CONTEXTS = 2048
_MOSTLY_PAIRED = 0.75
"""Where this share of the contexts has a pair of measurements, the pairs alone are used."""


@dataclass(frozen=True)
class Background:
    """A model on some configurations. With `evidence`, they are the rows of its sample."""

    model: Model
    columns: Mapping[str, Column]
    avoided: list[Pair]
    is_relative: bool
    evidence: Evidence | None

    @cached_property
    def fingerprints(self) -> dict[str, Column]:
        """A random number for each value of each option. Their sum tells configurations apart."""
        random = np.random.default_rng(0)
        found = {}
        for name in sorted(self.columns):
            column = self.columns[name]
            comparable = column.astype(str) if column.dtype == object else column
            values, ranks = np.unique(comparable, return_inverse=True)
            found[name] = random.integers(2**64, size=len(values), dtype=np.uint64)[ranks]
        return found

    def warped(self, predictions: Column) -> Column:
        """On the scale on which effects are differences."""
        with np.errstate(all="ignore"):
            return np.log(np.abs(predictions)) if self.is_relative else predictions


class Contexts:
    """`columns` has a row for each context. `table` is the option's values by contexts.

    It holds the warped measurement where there is one, else the prediction, and NaN where the
    configuration is not allowed. An option that can never change by itself is not `free`.
    """

    def __init__(self, background: Background, choices: Choices) -> None:
        self.background = background
        self.choices = choices
        self.names = names_in(choices)
        model, every_row = background.model, background.columns
        firsts, context_of = _distinct(background.fingerprints, self.names)
        self.columns = {name: column[firsts] for name, column in every_row.items()}
        total = model.total(self.columns, len(firsts))
        self.varied = Varied(self.columns, choices, every_row)
        self.predicted = background.warped(self.varied.predictions(model, total))

        self._value_of = np.full(row_count(every_row), -1)
        for number, settings in enumerate(choices.values()):
            has_value = [every_row[name] == value for name, value in settings.items()]
            self._value_of[np.all(has_value, axis=0)] = number
        self.rows = np.full(self.predicted.shape, -1)
        """The row that has each value in each context, or -1."""
        known = np.flatnonzero((self._value_of >= 0) & (context_of >= 0))
        self.rows[self._value_of[known], context_of[known]] = known

        usable = (self.varied.allowed(background.avoided) | (self.rows >= 0)) & self._has_parent()
        self.free = bool((usable.sum(axis=0) > 1).any())
        self.predicted[~np.isfinite(self.predicted) | (self.free & ~usable)] = np.nan
        self.table = self.predicted
        if background.evidence and (self.rows >= 0).mean() >= _MOSTLY_PAIRED * usable.mean():
            residuals = background.evidence.residuals
            self.table = self.predicted + np.where(self.rows >= 0, residuals[self.rows], 0)

    @property
    def is_number(self) -> bool:
        return self._kind == "numeric"

    @property
    def _kind(self) -> str:
        options = self.background.model.options
        return options.by_name[min(self.names)].kind if len(self.names) == 1 else "categorical"

    def contrasts(self) -> list[Contrast]:
        if self._kind == "binary":
            return contrasts.of_switch()
        if self.is_number:
            return contrasts.of_numbers(np.array(list(self.choices)), self.table)
        return contrasts.of_alternatives(list(self.choices), self.table)

    def doses(self, contrast: Contrast) -> Column:
        """For each row of the background."""
        if not self.is_number:
            return np.where(self._value_of >= 0, contrast.doses[self._value_of], 0)
        column = self.background.columns[min(self.names)]
        doses: Column = np.interp(column, np.array(list(self.choices)), contrast.doses)
        return np.where(np.isnan(doses), 0, doses)

    def _has_parent(self) -> Column:
        """The contexts in which a group's members can be on at all."""
        for group in self.background.model.options.groups:
            parent = group.parent
            if (
                parent in self.columns
                and parent not in self.names
                and self.names & {*group.members}
            ):
                return np.asarray(self.columns[parent] == 1)
        return np.ones(row_count(self.columns), bool)


class Change:
    """One contrast of an option. `effects` has its size in each context, or NaN."""

    def __init__(self, contexts: Contexts, contrast: Contrast) -> None:
        self.contexts = contexts
        self.contrast = contrast
        self.doses = contexts.doses(contrast)
        involved = np.flatnonzero(contrast.weights)
        self._weights = contrast.weights[involved]
        self._settings = [list(contexts.choices.values())[number] for number in involved]
        self._rows = contexts.rows[involved]
        self._predicted = self._weights @ contexts.predicted[involved]
        self.effects = self._weights @ contexts.table[involved]
        self._slopes: Column | None = None

    def estimate(self, contexts: Column, rows: Column) -> Estimate | None:
        """Its mean in these contexts, which those rows share. None if no row shows it."""
        evidence = self.contexts.background.evidence
        if evidence is None:
            return Estimate(float(self._predicted[contexts].mean()))
        paired = contexts & (self._rows >= 0).all(axis=0)
        if paired.sum() >= _MOSTLY_PAIRED * contexts.sum():
            weights = np.zeros(len(rows))
            weights[self._rows[:, paired]] = self._weights[:, None] / paired.sum()
            value = self._predicted[paired].mean() + weights @ evidence.residuals
            return Estimate(float(value), weights, is_paired=True)
        if not np.ptp(self.doses[rows]):
            return None
        if self._slopes is None:
            changed = map(self.contexts.varied.columns_with, self._settings)
            slopes = np.array([evidence.slopes_at(columns) for columns in changed])
            self._slopes = np.tensordot(self._weights, slopes, axes=1)
        predicted = float(self._predicted[contexts].mean())
        return evidence.corrected(predicted, self._slopes[contexts].mean(axis=0), rows, self.doses)


def _distinct(fingerprints: Mapping[str, Column], ignored: set[str]) -> tuple[Column, Column]:
    """A row for each context, and each row's context: -1 for one that is left out, of too many."""
    sums = np.zeros(row_count(fingerprints), np.uint64)
    for name in fingerprints.keys() - ignored:
        sums += fingerprints[name]
    _, firsts, contexts = np.unique(sums, return_index=True, return_inverse=True)
    kept = np.sort(np.random.default_rng(0).permutation(len(firsts))[:MAX_CONTEXTS])
    numbers = np.full(len(firsts), -1)
    numbers[kept] = np.arange(len(kept))
    return firsts[kept], numbers[contexts]
