"""The section on what changed from one release of a configurable system to the next.

A term of `changes` holds only on top of the others of its release, which may cancel it. So what is
told of a group of configurations is how the mean of their measurements moved.
The terms only propose the conditions that describe the groups.
"""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.answers.answer import Answer, Row
from perfkb.answers.cells import cell_text
from perfkb.basis import Basis
from perfkb.errors import PerfkbError
from perfkb.influence.model.options import describe
from perfkb.names import spell_name
from perfkb.questions.clauses import Named
from perfkb.questions.models.samples import configurations_in, measured_in
from perfkb.report.inquiry import Inquiry
from perfkb.report.page import Part, Section
from perfkb.report.wording import CONSTANT, agreeing, listed, percentage, term_subject

_MATTERS = 0.05
"""A change matters from this share of the values before it."""
_NARROWER = 0.85
"""Each condition discounts a group's change by this factor, so that broad groups are preferred."""
_MAX_FACTORS, _MAX_CONDITIONS, _MAX_GROUPS = 10, 3, 3
"""For one release: the factors of its largest terms, the conditions of a group, and the groups."""
_MAX_LISTED, _MAX_DRAWN = 10, 15
_OPPOSITES = {"better": "worse", "worse": "better"}
_NEGATIONS = {"=": "!=", ">": "<="}
_LEVEL = re.compile(r"\(([^()]+?) ([=>]) ([^()]+)\)")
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
    def size(self) -> float:
        """Halving counts as much as doubling, and leaving or crossing 0 more than either."""
        return math.inf if self.share is None or self.share <= -1 else abs(math.log1p(self.share))

    @property
    def amount(self) -> str:
        """Return `12% worse`, or `12% higher` if nothing says which way is better.

        A term over a number changes each configuration by another share, so none is told.
        """
        way = "higher" if self.rises else "lower"
        if direction := self.row["direction"]:
            way = direction if self.rises == (self.row["change"] > 0) else _OPPOSITES[direction]
        if self.share is None or self.conditions is None:
            return way
        return f"{percentage(self.share)} {way}"

    @property
    def subject(self) -> str:
        if self.conditions is None:
            return f"configurations with high {self.row['term']} (beside those with low)"
        conditions = listed(self.conditions, len(self.conditions))
        return f"configurations with {conditions}" if conditions else "all configurations"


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

    large = sorted(_large_changes(found, inquiry, along), key=lambda change: -change.size)
    overall = [change for change in large if change.conditions == []]
    narrower = [change for change in large if change.conditions != []]
    findings, parts = list(_findings(overall, narrower, measure)), []
    if told := sorted(overall + narrower[:_MAX_LISTED], key=lambda change: place(change.row)[0]):
        lines = [
            (f"{own.row['before']} to {own.row['after']}", own.amount, own.subject) for own in told
        ]
        caption = "A percentage compares the means of those configurations' measurements."
        if len(narrower) > _MAX_LISTED:
            caption += f" Of the changes for only some, the {_MAX_LISTED} largest are listed."
        table = Answer.of(("release", measure, "for"), lines, Basis())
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
    if named := [f"{change.row['after']} ({change.amount})" for change in overall]:
        subject = f"{len(named):,} {agreeing(named, 'release moves', 'releases move')}"
        yield f"{subject} {mean}: {listed(named)}."
    else:
        yield f"No release is found to move {mean}."
    for change in narrower[:1]:
        yield (
            f"The largest change found for only some: {measure} is {change.amount} in "
            f"{change.row['after']} than in {change.row['before']} for {change.subject}."
        )
    if not all(change.row["direction"] for change in overall + narrower):
        yield "Whether that is better or worse depends on which way is better."


def _large_changes(found: Answer, inquiry: Inquiry, along: str) -> Iterator[_Change]:
    """Yield the changes that matter: for all configurations, for groups, and along numbers."""
    selection = inquiry.selection
    options = describe(configurations_in(selection))
    switches = {spell_name(name) for name in options.by_name if options.is_binary(name)}

    @cache
    def measured(release: str) -> dict[str, float]:
        clauses = selection.clauses._replace(group=((Named(along), release),))
        runs = measured_in(selection.of(clauses))
        return dict(zip(runs.algorithms, runs.sample.target.tolist(), strict=True))

    @cache
    def sides(factor: str) -> dict[str, set[str]]:
        """Return the configurations with a factor and those without, by their descriptions."""
        conditions = {f"{factor} on": factor, f"{factor} off": f"not {factor}"}
        if level := _LEVEL.fullmatch(factor):
            name, sign, value = level.groups()
            conditions = {own: own for own in (factor[1:-1], f"{name} {_NEGATIONS[sign]} {value}")}
        members = {}
        for text, condition in conditions.items():
            with suppress(PerfkbError):  # no configuration meets it
                chosen = inquiry.with_clause("among", condition).selection
                members[text] = set(chosen.described("algorithm"))
        return members

    for release, step in {row["after"]: row for row in found}.items():
        factors: dict[str, None] = {}
        for row in found:
            own, share = row["term"].split("*"), row["relative"]
            if row["after"] != release or row["term"] == CONSTANT:
                continue
            if all(factor in switches or _LEVEL.fullmatch(factor) for factor in own):
                factors |= dict.fromkeys(own)
            elif share is None or abs(share) >= _MATTERS:
                yield _Change(row, None, share, row["change"] > 0)
        before, after = measured(step["before"]), measured(release)
        names = [name for name in before if name in after]
        conditions = {
            text: np.array([name in members for name in names], bool)
            for factor in list(factors)[:_MAX_FACTORS]
            for text, members in sides(factor).items()
        }
        values = np.array([[own[name] for name in names] for own in (before, after)])
        yield from _of_groups(step, conditions, values)


def _of_groups(step: Row, conditions: Mapping[str, Array], values: Array) -> Iterator[_Change]:
    """Yield the change for all, and those of the groups that stand out most and do not overlap.

    `values` has a row for each of the two releases, and each condition marks some of its columns.
    """
    groups = []
    for count in range(_MAX_CONDITIONS + 1):
        for texts in combinations(conditions, count):
            met = [conditions[text] for text in texts]
            members = np.all([np.ones(values.shape[1], bool), *met], axis=0)
            old, new = (values @ members).tolist()
            if new != old and abs(new - old) * _NARROWER**count >= _MATTERS * abs(old):
                share = (new - old) / abs(old) if old else None
                change = _Change(step, list(texts), share, new > old)
                groups.append((change.size * _NARROWER**count, change, members))
    if groups and not groups[0][1].conditions:
        least, overall, _ = groups[0]
        yield overall
        groups = [own for own in groups if own[0] > least or own[1].rises != overall.rises]
    for _ in range(_MAX_GROUPS):
        if groups:
            _, change, members = max(groups, key=lambda group: group[0])
            yield change
            groups = [own for own in groups if not (own[2] & members).any()]
