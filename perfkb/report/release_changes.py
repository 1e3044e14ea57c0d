"""The changes between releases that matter, each checked against the measurements themselves.

A term of `changes` holds only on top of the others of its release, which may cancel it. So what is
told of a group of configurations is how the mean of their measurements moved.
The terms only propose the groups, besides that of all configurations.
"""

import math
import re
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from perfkb.answers.answer import Answer
from perfkb.expressions.parser import parse_expression
from perfkb.influence.model.options import Options, describe
from perfkb.names import spell_name
from perfkb.questions.clauses import Named
from perfkb.questions.models.samples import configurations_in, measured_in
from perfkb.questions.selection import Selection
from perfkb.store.records import Value

Row = Mapping[str, Any]

MATTERS = 0.05
"""A change matters from this share of the values before it."""
_ALIKE = 0.2
_OPPOSITES = {"better": "worse", "worse": "better"}
_LEVEL = re.compile(r"\(([^()]+ [=>] [^()]+)\)")
"""A factor such as `(codec = 'lz4')`."""


class Change(NamedTuple):
    """In the release of a `row` of `changes`, for the configurations that meet all `conditions`.

    A term over a number has none. Its `share` is then the term's own, and not a measured one.
    """

    row: Row
    conditions: list[str] | None
    share: float | None
    rises: bool

    @property
    def is_for_all(self) -> bool:
        return self.conditions == []

    @property
    def direction(self) -> str | None:
        """That of the row, unless the change for all configurations goes against it."""
        direction: str | None = self.row["direction"]
        if direction in _OPPOSITES and self.rises != (self.row["change"] > 0):
            return _OPPOSITES[direction]
        return direction

    @property
    def size(self) -> float:
        """Halving counts as much as doubling, and leaving or crossing 0 more than either."""
        if self.share is None or self.share <= -1:
            return math.inf
        return abs(math.log1p(self.share))


def that_matter(found: Answer, selection: Selection, along: str) -> list[Change]:
    """Largest first."""
    options = describe(configurations_in(selection))

    @cache
    def measured(release: Value) -> dict[str, float]:
        clauses = selection.clauses._replace(group=((Named(along), release),))
        runs = measured_in(Selection(selection.store, clauses))
        return dict(zip(runs.algorithms, runs.sample.target.tolist(), strict=True))

    @cache
    def members(condition: str) -> list[str]:
        among = parse_expression(condition) if condition else None
        narrowed = Selection(selection.store, selection.clauses._replace(among=among))
        chosen = narrowed.groups.chosen("algorithm")
        return selection.workspace.column(f"select name from {chosen} order by id")

    def moved(row: Row, conditions: list[str]) -> Change | None:
        before, after = measured(row["before"]), measured(row["after"])
        shared = set(members(" and ".join(conditions))).intersection(before, after)
        old, new = (math.fsum(values[name] for name in shared) for values in (before, after))
        if new == old or abs(new - old) < MATTERS * abs(old):
            return None
        return Change(row, conditions, (new - old) / abs(old) if old else None, new > old)

    changed_releases = {row["after"]: row for row in found.rows}
    proposed = [moved(row, []) for row in changed_releases.values()]
    for row in found.rows:
        share, rises = row["relative"], row["change"] > 0
        if row["term"] == "1" or (share is not None and abs(share) < MATTERS):
            continue
        conditions = _conditions(row["term"], options)
        change = Change(row, None, share, rises) if conditions is None else moved(row, conditions)
        if change and change.rises == rises:
            proposed.append(change)
    changes = [change for change in proposed if change]
    distinct = [one for one in changes if not any(_repeats(one, other) for other in changes)]
    return sorted(distinct, key=lambda change: -change.size)


def _repeats(narrow: Change, broad: Change) -> bool:
    """Whether a part of a group changed much as the whole group did."""
    if narrow.conditions is None or broad.conditions is None:
        return False
    is_part = set(broad.conditions) < set(narrow.conditions)
    is_same_step = narrow.row["after"] == broad.row["after"]
    is_same_way = narrow.rises == broad.rises
    is_alike = math.isclose(narrow.size, broad.size, rel_tol=_ALIKE)
    return is_part and is_same_step and is_same_way and is_alike


def _conditions(term: str, options: Options) -> list[str] | None:
    """What a term's factors ask of a configuration, unless one of them is a number."""
    switches = {spell_name(name) for name in options.by_name if options.is_binary(name)}
    conditions = []
    for factor in term.split("*") if term != "1" else ():
        level = _LEVEL.fullmatch(factor)
        if not (level or factor in switches):
            return None
        conditions.append(level[1] if level else factor)
    return conditions
