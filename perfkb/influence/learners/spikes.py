"""Stray spikes: a few rows that are many times too high, and whose cause the sample cannot show.

A row with many switches on fits any product of them. A search would pick one, and then predict the
spike for all that share it, which is wrong by far more than to leave the spike out. In a designed
or a dense sample there is no such choice, and an evident corner names its own cause.
"""

import math

import numpy as np

from perfkb.influence.learners import robust
from perfkb.influence.learners.atoms import Atoms, readable, switches
from perfkb.influence.learners.corners import CHANCE, DENSE, corners_in
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.options import Column

_FEW_SWITCHES_ON = 4
"""On average in a row of an option-wise or a pair-wise sample, with its mandatory options."""
_LEAST_SPIKE = math.log(4)
_FAR = 8
"""A spike is also so many times the typical residual."""
_ROWS_PER_ATOM = 2
_MAX_SPIKES = 8


def stray_spikes(sample: Sample) -> Column:
    """Marks them. They are measured against a product of main effects, which cannot follow them."""
    rows = len(sample.target)
    none = np.zeros(rows, bool)
    logs = sample.log_target
    if not sample.has_log_target or np.ptp(logs) < _LEAST_SPIKE or sample.share_of_grid >= DENSE:
        return none
    if Atoms(sample, switches(sample)).values.sum() <= _FEW_SWITCHES_ON * rows:
        return none
    atoms = Atoms(sample, readable(sample, ()))
    plain = atoms.values[atoms.costs == 0]
    if rows < _ROWS_PER_ATOM * len(plain):
        return none
    design = np.column_stack([np.ones(rows), *plain])
    residuals = logs - design @ robust.fit(design, logs, np.ones(rows), np.ones(rows))
    spikes = residuals > max(_LEAST_SPIKE, _FAR * robust.typical_error(np.abs(residuals)))
    if not 0 < spikes.sum() <= _MAX_SPIKES:
        return none
    for corner in corners_in(sample, np.where(spikes, residuals, 0)):
        # The higher a corner is, the more a wrong guess at its conditions costs.
        if spikes[corner.rows].all() and corner.log_chance + corner.residual < math.log(CHANCE):
            spikes &= ~corner.rows
    return np.asarray(spikes)
