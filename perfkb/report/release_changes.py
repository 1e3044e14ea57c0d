"""The changes between releases that matter, each checked against the measurements themselves.

A term of `changes` holds only on top of the others of its release, which may cancel it. So what is
told of a group of configurations is how the mean of their measurements moved.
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

MATTERS = 0.05
"""A change matters from this share of the values before it."""
_ALIKE = 0.2
_LEVEL = re.compile(r"\(([^()]+ [=>] [^()]+)\)")
"""A factor such as `(codec = 'lz4')`."""


class Change(NamedTuple):
    """A `row` of `changes`, for the configurations that meet all its `conditions`.

    A term over a number has none. Its `share` is then the term's own, and not a measured one.
    """

    row: Mapping[str, Any]
    conditions: list[str] | None
    share: float | None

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
        each = measured_in(Selection(selection.store, clauses))
        return dict(zip(each.algorithms, each.sample.target.tolist(), strict=True))

    @cache
    def members(condition: str) -> list[str]:
        among = parse_expression(condition) if condition else None
        chosen = Selection(selection.store, selection.clauses._replace(among=among)).groups.chosen(
            "algorithm"
        )
        return selection.workspace.column(f"select name from {chosen} order by id")

    changes = []
    for row in found.rows:
        conditions, share = _conditions(row["term"], options), row["relative"]
        if share is not None and abs(share) < MATTERS:
            continue
        if conditions is not None:
            before, after = measured(row["before"]), measured(row["after"])
            shared = [n for n in members(" and ".join(conditions)) if n in before and n in after]
            old, new = (math.fsum(values[name] for name in shared) for values in (before, after))
            if (new - old) * row["change"] <= 0 or abs(new - old) < MATTERS * abs(old):
                continue
            share = (new - old) / abs(old) if old else None
        changes.append(Change(row, conditions, share))
    distinct = [each for each in changes if not any(_repeats(each, other) for other in changes)]
    return sorted(distinct, key=lambda change: -change.size)


def _repeats(narrow: Change, broad: Change) -> bool:
    """Whether a part of a group changed much as the whole group did."""
    if narrow.conditions is None or broad.conditions is None:
        return False
    is_part = set(broad.conditions) < set(narrow.conditions)
    is_same_step = narrow.row["after"] == broad.row["after"]
    is_same_way = narrow.row["change"] * broad.row["change"] > 0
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
