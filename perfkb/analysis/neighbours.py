"""Which known instances resemble a new one, as judged by extremely randomised trees.

The trees split on features so as to separate instances on which algorithms perform differently. They predict
nothing themselves: the instances that share a leaf with the new one are its neighbours, with all their runs.
"""

import numpy as np
from scipy.sparse import csr_array

from perfkb.analysis.arrays import Array
from perfkb.errors import needs_extra

with needs_extra("select", "a selector"):
    from sklearn import config_context
    from sklearn.tree import ExtraTreeRegressor

TREES = 100
_BAG, _LARGEST_BAG = 0.7, 3000
_PER_LEAF = 4
_DIRECTIONS = 10
_MOST_TEXTS = 100


class Forest:
    """`features` and `targets` have a row per instance. A tree sees whole `groups` of them, numbered from 0, or not."""

    def __init__(self, features: Array, is_text: Array, targets: Array, groups: Array) -> None:
        random, state = np.random.default_rng(0), np.random.RandomState(0)
        known = (column[~np.isnan(column)] for column in features.T)
        self._known = [
            (_commonest if text else np.sort)(column)
            for column, text in zip(known, is_text, strict=True)
        ]
        self._is_text, self._groups = is_text, groups
        ranks, targets, count = self._ranks(features), _principal(targets), groups.max() + 1
        self._trees: list[tuple[ExtraTreeRegressor, Array, Array]] = []
        with config_context(skip_parameter_validation=True):
            for _ in range(TREES):
                seen = random.permutation(count) < max(1, int(_BAG * count))
                bag = random.permutation(np.flatnonzero(seen[groups]))[:_LARGEST_BAG]
                tree = ExtraTreeRegressor(
                    max_features=1 / 3, min_samples_leaf=2, random_state=state
                )
                leaves = tree.fit(ranks[bag], targets[bag], check_input=False).tree_.apply(
                    ranks[bag]
                )
                self._trees.append((tree.tree_, _members(leaves, bag), seen))

    def weights(self, features: Array, own: Array | None = None) -> csr_array:
        """For each row of `features`, weights on the known instances that add up to 1.

        Rows that are themselves known give their positions as `own`. Only trees that never saw them are then asked.
        """
        ranks = self._ranks(features)
        found = np.stack([members[tree.apply(ranks)] for tree, members, _ in self._trees], axis=1)
        if own is not None:
            found[np.stack([seen[self._groups[own]] for *_, seen in self._trees], axis=1)] = -1
        shares = _shares(_shares(found >= 0).reshape(len(ranks), -1))
        columns, kept = found.reshape(shares.shape), shares > 0
        starts = np.append(0, np.cumsum(kept.sum(axis=1)))
        weights = csr_array(
            (shares[kept], columns[kept], starts), shape=(len(ranks), len(self._groups))
        )
        # Transposing twice sorts the columns in linear time, after which repeated neighbours are merged.
        weights = weights.tocsc().tocsr()
        weights.sum_duplicates()
        return weights

    def _ranks(self, features: Array) -> Array:
        """Random cuts suit ranks better than sizes that span many powers of ten. A missing value ranks below all.

        Each common text is a column of its own.
        """
        columns = []
        for known, is_text, column in zip(self._known, self._is_text, features.T, strict=True):
            if is_text:
                columns += [np.isnan(column), *(column == known[:, None])]
            else:
                middle = (
                    np.searchsorted(known, column) + np.searchsorted(known, column, "right")
                ) / 2
                columns.append(np.where(np.isnan(column), -0.25, middle / max(1, len(known))))
        return np.stack(columns, axis=1, dtype=np.float32)


def _commonest(column: Array) -> Array:
    values, counts = np.unique(column, return_counts=True)
    return np.asarray(values[np.argsort(-counts, kind="stable")[:_MOST_TEXTS]])


def _principal(targets: Array) -> Array:
    """The few directions in which the targets vary most, which is all that a split needs."""
    centred = targets - targets.mean(axis=0)
    _, directions = np.linalg.eigh(centred.T @ centred)
    # Rounded, so that the last digits of one machine's linear algebra do not break a tie between splits.
    return np.asarray(np.round(centred @ directions[:, -_DIRECTIONS:] * 1024))


def _members(leaves: Array, bag: Array) -> Array:
    """For each leaf its first few instances, and -1 where it has fewer."""
    order = np.argsort(leaves, kind="stable")
    leaves, members = leaves[order], np.full((leaves.max() + 1, _PER_LEAF), -1, np.int32)
    place = np.arange(len(leaves)) - np.searchsorted(leaves, leaves)
    kept = place < _PER_LEAF
    members[leaves[kept], place[kept]] = bag[order[kept]]
    return members


def _shares(amounts: Array) -> Array:
    """Along the last axis; all 0 where there is nothing to share."""
    return np.asarray(
        amounts / np.maximum(np.einsum("...i->...", amounts, dtype=float)[..., None], 1e-300)
    )
