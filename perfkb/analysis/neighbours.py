"""Which known instances resemble a new one, as judged by extremely randomised trees.

The trees split on features so as to separate instances on which algorithms perform differently.
They predict nothing themselves: the instances that share a leaf with the new one are its
neighbours, with all their runs.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from perfkb.analysis.arrays import TINY, Array
from perfkb.errors import needs_extra

with needs_extra("select", "a selector"):
    from sklearn import config_context
    from sklearn.tree import ExtraTreeRegressor

TREES = 100
_BAG_SHARE = 0.7
"""The share of the clusters that one tree sees."""
_LARGEST_BAG = 3000
_NEIGHBOURS_PER_LEAF = 4
_PRINCIPAL_COMPONENTS = 10
_TARGET_RESOLUTION = 1024
_MAX_TEXTS = 100
_MISSING_RANK = -0.25
"""Below the ranks of all known values, which lie between 0 and 1."""
_NOBODY = -1


class _Tree(NamedTuple):
    """scikit-learn's `splits`, the `members` of each leaf, and whether each cluster was `seen`."""

    splits: Any
    members: Array
    seen: Array


class Forest:
    """`features` and `targets` have a row per instance. Bags are drawn from whole `clusters`."""

    def __init__(self, features: Array, is_text: Array, targets: Array, clusters: Array) -> None:
        self._is_text = is_text
        self._clusters = clusters
        self._known: list[Array] = []
        for column, text in zip(features.T, is_text, strict=True):
            known = column[~np.isnan(column)]
            self._known.append(_commonest(known) if text else np.sort(known))
        self._trees = self._grown(self._ranks(features), _principal(targets))

    def _grown(self, ranks: Array, targets: Array) -> list[_Tree]:
        random = np.random.default_rng(0)
        state = np.random.RandomState(0)
        count = self._clusters.max() + 1
        trees = []
        with config_context(skip_parameter_validation=True):
            for _ in range(TREES):
                seen = random.permutation(count) < max(1, int(_BAG_SHARE * count))
                bag = random.permutation(np.flatnonzero(seen[self._clusters]))[:_LARGEST_BAG]
                learner = ExtraTreeRegressor(
                    max_features=1 / 3, min_samples_leaf=2, random_state=state
                )
                splits = learner.fit(ranks[bag], targets[bag], check_input=False).tree_
                trees.append(_Tree(splits, _members(splits.apply(ranks[bag]), bag), seen))
        return trees

    def weights(self, features: Array, own: Array | None = None) -> csr_array:
        """Return weights on the known instances, which add up to 1 for each row of `features`.

        Rows that are themselves known give their positions as `own`. Their weights are then out of
        bag: only trees that never saw them are asked.
        """
        ranks = self._ranks(features)
        found = np.stack([tree.members[tree.splits.apply(ranks)] for tree in self._trees], axis=1)
        if own is not None:
            in_bag = np.stack([tree.seen[self._clusters[own]] for tree in self._trees], axis=1)
            found[in_bag] = _NOBODY
        within_leaves = _shares(found != _NOBODY)
        shares = _shares(within_leaves.reshape(len(ranks), -1))
        columns = found.reshape(shares.shape)
        kept = shares > 0
        starts = np.append(0, np.cumsum(kept.sum(axis=1)))
        shape = (len(ranks), len(self._clusters))
        weights = csr_array((shares[kept], columns[kept], starts), shape=shape)
        # Transposing twice sorts the columns in linear time, so that repeated ones merge quickly.
        weights = weights.tocsc().tocsr()
        weights.sum_duplicates()
        return weights

    def _ranks(self, features: Array) -> Array:
        """Turn numbers into ranks, and each common text into a column of its own.

        Random cuts suit ranks better than sizes that span many powers of ten.
        """
        columns = []
        for known, is_text, column in zip(self._known, self._is_text, features.T, strict=True):
            if is_text:
                columns += [np.isnan(column), *(column == known[:, None])]
            else:
                below = np.searchsorted(known, column)
                up_to = np.searchsorted(known, column, "right")
                midrank = (below + up_to) / 2 / max(1, len(known))
                columns.append(np.where(np.isnan(column), _MISSING_RANK, midrank))
        return np.stack(columns, axis=1, dtype=np.float32)


def _commonest(column: Array) -> Array:
    values, counts = np.unique(column, return_counts=True)
    return np.asarray(values[np.argsort(-counts, kind="stable")[:_MAX_TEXTS]])


def _principal(targets: Array) -> Array:
    """Project the targets on the few directions in which they vary most. A split needs no more."""
    centred = targets - targets.mean(axis=0)
    _, directions = np.linalg.eigh(centred.T @ centred)
    components = centred @ directions[:, -_PRINCIPAL_COMPONENTS:]
    # Rounded, so that the last digits of one machine's linear algebra break no tie between splits.
    return np.asarray(np.round(components * _TARGET_RESOLUTION))


def _members(leaves: Array, bag: Array) -> Array:
    """Return each leaf's first few instances, filled up with _NOBODY."""
    order = np.argsort(leaves, kind="stable")
    leaves = leaves[order]
    members = np.full((leaves.max() + 1, _NEIGHBOURS_PER_LEAF), _NOBODY, np.int32)
    place = np.arange(len(leaves)) - np.searchsorted(leaves, leaves)
    kept = place < _NEIGHBOURS_PER_LEAF
    members[leaves[kept], place[kept]] = bag[order[kept]]
    return members


def _shares(amounts: Array) -> Array:
    """Divide by the sum along the last axis. Where that is 0, all shares are 0."""
    totals = np.einsum("...i->...", amounts, dtype=float)
    return np.asarray(amounts / np.maximum(totals[..., None], TINY))
