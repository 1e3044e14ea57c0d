"""Groups of one shape, which a question works out together, in one set of arrays."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from perfkb.analysis.arrays import Array, blocks
from perfkb.errors import PerfkbError
from perfkb.expressions.tree import Node
from perfkb.questions.clauses import Clauses, Named, announce, spell_group
from perfkb.questions.judged_runs import SHARE_DIGITS
from perfkb.questions.matrix import Matrix, matrices
from perfkb.questions.named_members import Arguments
from perfkb.questions.per_group import Nothing, PerGroup, mapped
from perfkb.questions.performances import Performances
from perfkb.store.records import Value

MAX_CELLS = 4_000_000
"""So many performances are fetched at once, unless a question needs more of them together."""

T = TypeVar("T")


class Cells(NamedTuple):
    """Cells of a matrix, with a column for each instance of a group. `algorithm` is their row."""

    algorithm: Array
    q: Array
    score: Array
    solved: Array
    solved_share: Array
    classes: Array
    value: Array


class Stack:
    """The `groups` have the same algorithms, and as many instances each.

    The `matrix` has one group's instances after the other's. All are in the order of their names,
    so nothing depends on how the runs came in.
    """

    def __init__(self, groups: Sequence[Performances]) -> None:
        self.groups, self.ids = groups, [performances.group for performances in groups]
        self.whole, basis = groups[0].whole, groups[0].basis
        self.selection, self.criterion = self.whole.selection, self.whole.criterion
        self.instances, self.algorithms = basis.instances, basis.algorithms
        self.is_estimated = bool(basis.estimated)
        self.size = len(groups) * self.instances * self.algorithms
        self.batch: Sequence[Stack] = ()

    @cached_property
    def matrix(self) -> Matrix:
        """One query fetches it with those of the other small stacks in its `batch`."""
        batch = self.batch or [self]
        fetched = matrices(self.whole, [stack.ids for stack in batch])
        for stack, matrix in zip(batch, fetched, strict=True):
            stack.matrix, stack.batch = matrix, ()
        return self.matrix

    @cached_property
    def rows(self) -> dict[str, int]:
        """Each algorithm's row in the matrix."""
        return {name: at for at, name in enumerate(self.matrix.algorithms)}

    def matrix_blocks(self) -> Iterator[Matrix]:
        """Yield the matrix. That of one large group comes some instances at a time."""
        if self.size <= MAX_CELLS:
            yield self.matrix
            return
        for block in blocks(self.instances, self.algorithms, MAX_CELLS):
            yield from matrices(self.whole, [self.ids], instances=block)

    def by_group(self, array: Array) -> Array:
        """Return an array that is shaped like the matrix as (groups, algorithms, instances)."""
        return array.reshape(len(array), len(self.groups), -1).swapaxes(0, 1)

    def at(self, rows: Array) -> Cells:
        """Return the cells at these rows, one for each column of the matrix, as a row per group.

        Of several such choices, all the groups of one come before those of the next.
        """
        index = np.broadcast_arrays(rows, np.arange(len(self.matrix.instances)))
        arrays = (getattr(self.matrix, name)[index] for name in Cells._fields[1:])
        return Cells(*(array.reshape(-1, self.instances) for array in (index[0], *arrays)))

    def merits(self, classes: Array, values: Array) -> Array:
        """Return numbers that order the runs within each class, higher for better."""
        signs = np.array([0, *(kind.sign for kind in self.criterion.classes)])
        return np.asarray(signs[classes] * np.nan_to_num(values))

    def sort_keys(self, cells: Cells | Matrix) -> list[Array]:
        """Return what orders performances, most important first. Higher is better.

        Classes and values decide, since a large penalty can round a small difference out of `q`.
        Only repetitions that fell in several classes need it.
        """
        blended = [cells.q, cells.solved_share] if self.whole.blended else []
        return [*blended, -cells.classes, self.merits(cells.classes, cells.value)]

    def virtual_best(self, algorithms: Iterable[str]) -> Array:
        """Return for each column of the matrix the row of the best of these algorithms."""
        rows = np.sort([self.rows[name] for name in algorithms])
        is_best = np.ones((len(rows), len(self.matrix.instances)), bool)
        if len(rows) > 1:
            for key in (key[rows] for key in self.sort_keys(self.matrix)):
                contending = np.where(is_best & ~np.isnan(key), key, -np.inf)
                is_best &= contending == contending.max(axis=0)
        return np.asarray(rows[is_best.argmax(axis=0)])

    def mean_scores(self, q: Array, score: Array) -> list[float]:
        """Return the score of each row's mean quantification, or NaN if a run has none.

        On a line that is the mean score, which keeps digits that a large penalty takes from `q`.
        """
        if self.criterion.score_line:
            return list(score.mean(axis=1).tolist())
        return [
            self.criterion.score_at(mean) if np.isfinite(mean) else np.nan for mean in q.mean(1)
        ]

    def members(self, owner: str) -> str:
        """Return a subquery of the instances or algorithms, with their `place` in the matrix."""
        ids = self.ids if owner == "instance" else self.ids[:1]
        return f"""(select *, row_number() over (order by group_id, name) - 1 as place
            from {self.whole.groups.rows(owner)} where group_id in ({", ".join(map(str, ids))}))"""

    def values_of(self, attribute: str) -> list[Value]:
        """Return an attribute of the instances, for each column of the matrix."""
        groups = self.whole.groups

        def fetch() -> dict[int, list[tuple[Value]]]:
            column = self.selection.attribute(Named(attribute)).column
            instances = groups.rows("instance")
            return groups.fetch(f"select group_id, {column} from {instances} order by name")

        found = self.selection.store.remembered(("values", self.whole, attribute), fetch)
        return [value for group in self.ids for (value,) in found[group]]

    def each(self, function: Callable[..., T], *operands: Iterable[Any]) -> list[T]:
        """Call the function with each group's performances, and its item of each operand."""
        results = []
        for performances, *items in zip(self.groups, *operands, strict=True):
            announce(self.selection.clauses, performances.group)
            try:
                results.append(function(performances, *items))
            except PerfkbError as error:
                raise _naming(performances, error) from None
        return results


def solved_counts(shares: Array) -> list[Any]:
    """Add up `solved_share` along the last axis. A whole number is an int."""
    counts = shares.sum(axis=-1).round(SHARE_DIGITS)
    whole = counts.astype(int)
    return list(np.where(counts == whole, whole.astype(object), counts).tolist())


def over_stacks(
    clauses: Clauses,
    function: Callable[..., Sequence[T]],
    groups: PerGroup[Performances],
    arguments: PerGroup[Arguments],
) -> PerGroup[T]:
    """Call the function with each stack and its arguments. It returns a result for each group."""
    results: dict[int, T] = {}
    for stack in _in_batches(_stacks(groups, arguments)):
        given = arguments[clauses.keys[stack.ids[0]]]
        assert not isinstance(given, Nothing)
        try:
            results.update(zip(stack.ids, function(stack, **given), strict=True))
        except PerfkbError as error:
            raise _naming(stack.groups[0], error) from None
    return mapped(clauses, lambda own, _: results[own.group], groups, arguments)


def _stacks(groups: PerGroup[Performances], arguments: PerGroup[Arguments]) -> Iterator[Stack]:
    """Groups share a stack if they have the same shape and arguments.

    A group with clusters has a shape of its own.
    """
    alike: dict[Hashable, list[Performances]] = defaultdict(list)
    algorithms = None
    for key, own in groups.items():
        given = arguments[key]
        if not (isinstance(own, Nothing) or isinstance(given, Nothing)):
            algorithms = algorithms or _algorithms(own)
            clusters = own.group if "cluster" in given else None
            shape = algorithms[own.group], own.basis.instances, clusters
            alike[shape, bool(own.basis.estimated), *map(_hashable, given.values())].append(own)
    for members in alike.values():
        cells = members[0].whole.groups.cells(members[0].group)
        yield from (Stack(members[block]) for block in blocks(len(members), cells, MAX_CELLS))


def _algorithms(performances: Performances) -> dict[int, frozenset[int]]:
    """Return the algorithms of each group. They are left empty if all groups share them."""
    groups = performances.whole.groups
    table, is_keyed = groups.of("algorithm")
    if not is_keyed:
        return dict.fromkeys(range(groups.count), frozenset())
    rows = groups.workspace.rows(f"select group_id, list(id) from {table} group by 1")
    return {group: frozenset(ids) for group, ids in rows}


def _in_batches(stacks: Iterable[Stack]) -> Iterator[Stack]:
    batch: list[Stack] = []
    room = MAX_CELLS
    for stack in stacks:
        if stack.size > room:
            yield from batch
            batch, room = [], MAX_CELLS
        batch.append(stack)
        stack.batch, room = batch, room - stack.size
    yield from batch


def _hashable(argument: Any) -> Hashable:
    if isinstance(argument, Node):
        return argument.span.text
    return tuple(argument) if isinstance(argument, list) else argument


def _naming(performances: Performances, error: PerfkbError) -> PerfkbError:
    clauses = performances.whole.selection.clauses
    key = clauses.keys[performances.group]
    return error.at(place=f"for {spell_group(clauses.by, key)}" if key else "")
