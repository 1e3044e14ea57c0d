"""Stray spikes: a few rows that are many times too high, and whose cause the sample cannot show.

A row with many switches on fits any product of them. A search would pick one, and predict the spike
for all that share it. To miss a spike is an error of 100%, but to predict one of a factor of 300 in
vain is an error of 30,000%. So the higher a spike is, the more certain its cause must be.
"""

import math

import numpy as np

from perfkb.influence.learners import robust
from perfkb.influence.learners.corners import DENSE, Corner, corners_in
from perfkb.influence.learners.factors import Factors, switches
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.conditions import conditions_in
from perfkb.influence.model.options import Column

_FEW_SWITCHES_ON = 4
"""On average in a row of an option-wise or a pair-wise sample, with its mandatory options."""
_LEAST_FACTOR = 4
"""To predict a lower spike in vain costs little."""
_FAR = 8
"""A spike is also so many times the typical residual."""


def stray_spikes(sample: Sample, factors: Factors) -> Column:
    """Mark them. A designed or a dense sample has none, since it leaves no choice of causes."""
    rows = len(sample.target)
    none = np.zeros(rows, bool)
    if not sample.has_log_target or np.ptp(sample.log_target) < math.log(_LEAST_FACTOR):
        return none
    is_designed = (
        sample.design(factor.term for factor in switches(sample)).sum() <= _FEW_SWITCHES_ON * rows
    )
    if is_designed or sample.share_of_grid >= DENSE:
        return none
    residuals = sample.log_target - robust.main_effects(factors.plain, sample.log_target)
    spikes = residuals > max(
        math.log(_LEAST_FACTOR), _FAR * robust.typical_error(np.abs(residuals))
    )
    # A cause that fits k spikes is wrong for about one in k further rows.
    spikes &= residuals > math.log(spikes.sum() or 1)
    for corner in corners_in(sample, np.where(spikes, residuals, 0)):
        if _doubtful_share(corner, sample) * math.exp(corner.residual) < _LEAST_FACTOR:
            spikes &= ~corner.rows
    return np.asarray(spikes)


def _doubtful_share(corner: Corner, sample: Sample) -> float:
    """Return the share of a corner that would be lost, if its cause had one more condition.

    That can be any condition that its rows all meet, and that its own conditions do not imply.
    """
    columns = sample.columns
    met = np.array(
        [condition.holds(columns) for condition in conditions_in(sample.options, columns)]
    )
    shared = met[met[:, corner.rows].all(axis=1)]
    unmet = [1 - shared[:, own.holds(columns)].mean(axis=1) for own in corner.conditions]
    return float(np.min(unmet, axis=0).max())
