"""The section on what changed from one release of a configurable system to the next.

A term of `changes` holds only on top of the others of its release, which may cancel it. So what is
told of a group of configurations is how the mean of their measurements moved.
The terms only propose the groups, besides that of all configurations.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from perfkb.answers.answer import Answer, Row
from perfkb.answers.cells import cell_text
from perfkb.basis import Basis
from perfkb.influence.model.options import describe
from perfkb.names import spell_name
from perfkb.questions.clauses import Named
from perfkb.questions.models.samples import configurations_in, measured_in
from perfkb.report.inquiry import Inquiry
from perfkb.report.page import Part, Section
from perfkb.report.wording import CONSTANT, agreeing, listed, moved, term_subject

_MATTERS = 0.05
"""A change matters from this share of the values before it."""
_ALIKE = 0.2
_MAX_LISTED, _MAX_DRAWN = 10, 15
_OPPOSITES = {"better": "worse", "worse": "better"}
_LEVEL = re.compile(r"\(([^()]+ [=>] [^()]+)\)")
"""A factor such as `(codec = 'lz4')`."""


class _Change(NamedTuple):
    """In the release of a `row` of `changes`, for the configurations that meet all `conditions`.

    A term over a number has none. Its `share` is then the term's own, and not a measured one.
    """

    row: Row
    conditions: list[str] | None
    share: float | None
    rises: bool

    @property
    def direction(self) -> str:
        """That of the row, unless the change for all configurations goes against it."""
        direction: str = self.row["direction"] or ""
        agrees = self.rises == (self.row["change"] > 0)
        return direction if agrees else _OPPOSITES.get(direction, direction)

    @property
    def size(self) -> float:
        """Halving counts as much as doubling, and leaving or crossing 0 more than either."""
        return math.inf if self.share is None or self.share <= -1 else abs(math.log1p(self.share))

    @property
    def amount(self) -> str:
        """A term over a number changes each configuration by another share, so none is told."""
        if self.share is None or self.conditions is None:
            return "higher" if self.rises else "lower"
        return moved(self.share)

    @property
    def judged(self) -> str:
        return f"{self.amount}, {self.direction}" if self.direction else self.amount

    @property
    def subject(self) -> str:
        if self.conditions is None:
            return f"configurations with high {self.row['term']} (beside those with low)"
        conditions = listed(self.conditions, len(self.conditions))
        return f"configurations with {conditions}" if conditions else "all configurations"

    def repeats(self, broad: "_Change") -> bool:
        """Return whether this part of a group changed much as the whole group did."""
        if self.conditions is None or broad.conditions is None:
            return False
        is_same_step = (self.row["after"], self.rises) == (broad.row["after"], broad.rises)
        is_alike = math.isclose(self.size, broad.size, rel_tol=_ALIKE)
        return set(broad.conditions) < set(self.conditions) and is_same_step and is_alike


def section(inquiry: Inquiry, along: str) -> Section:
    part = inquiry.part(f"changes(along = {along})")
    found, measure = part.table, cell_text(part.table.basis.measure)
    if not found:
        finding = "The data supports no change from one release to the next."
        return Section("Changes", [] if part.remark else [finding], [part])
    releases = inquiry.selection.values_of(Named(along))

    def place(row: Row) -> tuple[int, bool, int]:
        """In one release, the change for all configurations comes before the narrower ones."""
        return releases.index(row["after"]), row["term"] != CONSTANT, row["term"].count("*")

    proposed = list(filter(None, _proposed(found, inquiry, along)))
    large = [change for change in proposed if not any(map(change.repeats, proposed))]
    large.sort(key=lambda change: -change.size)
    overall = [change for change in large if change.conditions == []]
    narrower = [change for change in large if change.conditions != []]
    findings, parts = list(_findings(overall, narrower, measure)), []
    if told := sorted(overall + narrower[:_MAX_LISTED], key=lambda change: place(change.row)[0]):
        lines = [
            (f"{own.row['before']} to {own.row['after']}", own.judged, own.subject) for own in told
        ]
        caption = "A percentage compares the means of those configurations' measurements."
        if len(narrower) > _MAX_LISTED:
            caption += f" Of the changes for only some, the {_MAX_LISTED} largest are listed."
        table = Answer.of(("release", f"values of {measure}", "for"), lines, Basis())
        parts.append(Part(table=table, caption=caption))

    largest = replace(found, rows=sorted(found.rows[:_MAX_DRAWN], key=place))
    (terms,) = inquiry.drawn(largest, ["terms"])
    terms = terms._replace(notes=["A term comes on top of the others of its release."])
    charts = [terms, *inquiry.drawn(found, ["revisions"])]
    parts.append(Part(part.query, charts=charts, caption=part.caption))
    # The release comes first, since that column stays in view.
    filled = [name for name in found.columns if name != "after" and set(found[name]) != {None}]
    rows = [row | {"term": term_subject(row["term"])} for row in sorted(found, key=place)]
    table = replace(found, rows=rows).only(["after", *filled])
    parts.append(Part(table=table, title=f"All supported changes ({len(rows):,})", role="folded"))
    return Section("Changes", findings, parts)


def _findings(overall: list[_Change], narrower: list[_Change], measure: str) -> Iterator[str]:
    """Only changes for all configurations are counted, since no search finds every other."""
    mean = f"the mean {measure} of all configurations by {_MATTERS:.0%} or more"
    if named := [f"{change.row['after']} ({change.judged})" for change in overall]:
        subject = f"{len(named):,} {agreeing(named, 'release moves', 'releases move')}"
        yield f"{subject} {mean}: {listed(named)}."
    else:
        yield f"No release is found to move {mean}."
    for change in narrower[:1]:
        verdict = f", which is {change.direction}" if change.direction else ""
        yield (
            f"The largest change found for only some: in {change.row['after']}, {change.subject} "
            f"have {change.amount} values of {measure} than in {change.row['before']}{verdict}."
        )
    if not all(change.direction for change in overall + narrower):
        yield "Whether that is better or worse depends on which way is better."


def _proposed(found: Answer, inquiry: Inquiry, along: str) -> Iterator[_Change | None]:
    """Yield the changes that matter, each checked against the measurements themselves."""
    selection = inquiry.selection
    options = describe(configurations_in(selection))
    switches = {spell_name(name) for name in options.by_name if options.is_binary(name)}

    @cache
    def measured(release: str) -> dict[str, float]:
        clauses = selection.clauses._replace(group=((Named(along), release),))
        runs = measured_in(selection.of(clauses))
        return dict(zip(runs.algorithms, runs.sample.target.tolist(), strict=True))

    def of_group(row: Row, conditions: list[str]) -> _Change | None:
        before, after = measured(row["before"]), measured(row["after"])
        members = inquiry.with_clause("among", " and ".join(conditions)).selection
        shared = members.described("algorithm").keys() & before.keys() & after.keys()
        old, new = (math.fsum(values[name] for name in shared) for values in (before, after))
        if new == old or abs(new - old) < _MATTERS * abs(old):
            return None
        return _Change(row, conditions, (new - old) / abs(old) if old else None, new > old)

    for row in {row["after"]: row for row in found}.values():
        yield of_group(row, [])
    for row in found:
        share, rises = row["relative"], row["change"] > 0
        if row["term"] == CONSTANT or (share is not None and abs(share) < _MATTERS):
            continue
        factors = row["term"].split("*")
        if not all(factor in switches or _LEVEL.fullmatch(factor) for factor in factors):
            yield _Change(row, None, share, rises)
            continue
        conditions = [factor if factor in switches else factor[1:-1] for factor in factors]
        change = of_group(row, conditions)
        if change and change.rises == rises:
            yield change
