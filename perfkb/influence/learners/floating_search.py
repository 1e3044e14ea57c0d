"""Floating search: terms enter and leave a fit, and the best sum on the way is kept.

The criterion is `log(loss) + price / freedom`. It resembles the Bayesian information criterion, but
a term's price also charges for the number of candidates that it was picked from.
"""

import math
from functools import cache

import numpy as np

from perfkb.influence.arrays import ROUNDING, TINY, Column
from perfkb.influence.learners.factors import Feature
from perfkb.influence.learners.incremental_fit import IncrementalFit

_LOOKAHEAD = {False: 15, True: 4}
"""Terms may pay only together, so a full and a brief search go so far beyond their best sum."""
_DISCOUNT = 3.0
"""A plain option is cheaper in a small sample, where most options matter but few show it."""
_FEW_ROWS = 50
"""Beyond so many rows, the discount fades."""
_ROWS_PER_BEND = 4
"""Curves and steps are so many that some would meet any few rows. Each needs so many."""
_EXACT = 1e-20
"""A fit is exact once its loss is this share of the target's square."""


class FloatingSearch:
    """Moves a fit about. `best` is the best sum of at most `max_terms` terms that it has passed."""

    def __init__(self, fit: IncrementalFit, max_terms: int) -> None:
        self._fit = fit
        self._max_terms = max_terms
        self._rows = len(fit.residual)
        self._floor = _EXACT * fit.total_squares + TINY
        self._base_price = max(math.log(self._rows) - 2, 2)
        self._discount = discount = _DISCOUNT * min(1, _FEW_ROWS / self._rows)

        @cache
        def price(feature: Feature) -> float:
            is_plain = len(feature) == 1 and not fit.is_bent(feature)
            return fit.price(feature) - discount if is_plain else fit.price(feature)

        self._price = price
        self._summands = cache(fit.summands)
        self._is_bent = cache(fit.is_bent)
        self.best = list(fit.features)
        self._best_score = math.inf
        self._keep_if_best()

    def best_sum(self, is_brief: bool, may_swap: bool = True) -> list[Feature]:
        """Search, and return the best sum. A brief search looks less far, and swaps no terms."""
        self._grow_and_prune(_LOOKAHEAD[is_brief])
        if may_swap and not is_brief:
            self._swap()
        return self.best

    def _grow_and_prune(self, lookahead: int) -> None:
        """Add terms until many have not helped, and take the weakest out again."""
        fit = self._fit
        supported_by_rows = self._rows * 3 // 4 + 1
        while len(fit.features) < min(len(self.best) + lookahead, supported_by_rows):
            if not self._add_best():
                break
        while len(fit.features) > max(1, len(self.best) - 1):
            losses = fit.loss + fit.removal_costs()
            scores = np.log(losses + self._floor) - self._prices() / self._freedom
            self._remove(int(scores[1:].argmin()) + 1)  # the constant stays

    def _swap(self) -> None:
        """Replace each term by the best candidate, which may be itself."""
        self._add_best()
        for _ in range(len(self._fit.features) - 1):
            self._remove(1)  # the oldest beside the constant
            self._add_best()

    @property
    def _freedom(self) -> float:
        return max(self._rows - len(self._fit.features) / 2 - 1, 0.5)

    def _prices(self) -> Column:
        return np.array([self._price(feature) for feature in self._fit.features])

    def _add_best(self) -> bool:
        """Add the best candidate, and tell whether any entered."""
        fit = self._fit
        loss = fit.loss
        gains, prices = fit.candidates()
        if loss <= self._floor or not gains.size:
            return False
        prices[fit.parents.index(()), fit.is_plain] -= self._discount
        losses = np.maximum(loss - gains, 0) + self._floor + ROUNDING * loss
        scores = np.log(losses) + prices / self._freedom
        number = int(scores.argmin())
        if not np.isfinite(scores.flat[number]) or not fit.add(fit.candidate(number)):
            return False
        self._keep_if_best()
        return True

    def _remove(self, number: int) -> None:
        self._fit.remove(number)
        self._keep_if_best()

    def _keep_if_best(self) -> None:
        price = np.sum(self._prices()[1:] + self._base_price)
        score = math.log(self._fit.loss + self._floor) + price / self._freedom
        if score < self._best_score - ROUNDING and self._is_short_enough():
            self._best_score = score
            self.best = list(self._fit.features)

    def _is_short_enough(self) -> bool:
        features = self._fit.features
        bent = sum(map(self._is_bent, features))
        has_room = bent <= max(1, self._rows // _ROWS_PER_BEND)
        return has_room and sum(map(self._summands, features)) <= self._max_terms
