"""Whether a dataset is a history, and in which order its commits come."""

import re
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from perfkb.analysis.chronology import contradicts_order, oldest_first
from perfkb.analysis.histories import SHORTEST
from perfkb.errors import PerfkbError
from perfkb.names import SETTINGS, VERSIONS, folded
from perfkb.questions.algorithms.commit_order import commits_of
from perfkb.questions.algorithms.timelines import timelines_of
from perfkb.questions.clauses import Named
from perfkb.questions.selection import Selection
from perfkb.readers.tables.plan import parse_plans

_BY_NAME = "algorithm"
"""As `along`, this sorts the commits by their names."""
_HASH = re.compile(r"(?P<prefix>.*[-_@ ]g?)?(?P<digits>[0-9a-f]{7,40})(?:-dirty)?")
_MD5_DIGITS = 32
_ORDERED_NAMES = {
    "commit": re.compile(r"(?:r|rev|commit)[-_ #]?\d+"),
    "build": re.compile(r"(?:build|nightly)[-_ #]?\d+|(?:\w+[-_ ])?\d{4}-\d\d-\d\d.*"),
    "release": re.compile(r"v\d+(?:\.\d+)*(?:[-+.]?[a-z]\w*)?|\d+(?:\.\d+){2,}(?:[-+.]?[a-z]\w*)?"),
}
"""Names that tell their own order, by what they name. A plain 0.5 may be any parameter."""
_HEADERS = {
    "commit": re.compile(
        r"(?:git[ _])?(?:commit|sha1?|rev|revision|changeset)(?:[ _](?:id|hash))?"
    ),
    "build": re.compile(r"date|day|timestamp|nightly|build[ _](?:number|no|id)"),
    "release": re.compile(r"release|version|tag"),
}
_NUMBER = re.compile(r"\d{1,6}(?:\.\d+)*")
"""A longer one may be a hash."""
_MOST_NAMES = 0.8
"""The share of names that must agree. A branch or a tag may stand among commits."""


class Sequencing(NamedTuple):
    """What one step of a history is called, and what `steps` needs as `along`, if anything."""

    noun: str
    along: str | None = None
    is_from_git: bool = False

    @property
    def basis(self) -> str:
        if self.along:
            return f"ordered by {'name' if self.along == _BY_NAME else self.along}"
        return "in git's order" if self.is_from_git else "in the order of import"


def of_algorithms(selection: Selection, is_known: bool = False) -> Sequencing | None:
    """Return their order, if they are commits, builds or releases, or are known to be."""
    names = list(dict.fromkeys(commits_of(selection).values()))
    # Where the instances have revisions, `steps` runs along those.
    if len(names) < 2 or selection.columns("instance").keys() & set(VERSIONS):
        return None
    if {"commit", "generation"} <= selection.dataset.fields_of("algorithm").keys():
        return Sequencing("commit", is_from_git=True)
    for noun, pattern in _ORDERED_NAMES.items():
        if all(pattern.fullmatch(name.lower()) for name in names):
            return Sequencing(noun, _along(selection, names, names_tell=True))
    noun_by_header = _noun_of_header(selection)
    if noun_by_header or is_known or _are_hashes(names) or _have_own_commits(selection, len(names)):
        are_numbers = all(map(_NUMBER.fullmatch, names))
        return Sequencing(noun_by_header or "commit", _along(selection, names, are_numbers))
    return None


def of_instances(selection: Selection) -> str | None:
    """Return the attribute, if the instances are the same benchmarks in each release."""
    name = next((name for name in VERSIONS if name in selection.columns("instance")), None)
    if name is None:
        return None
    try:
        found = timelines_of(selection, Named(name))
    except PerfkbError:
        return None
    typical = statistics.median(len(timeline.places) for timeline in found.timelines)
    return name if typical >= SHORTEST else None


def _along(selection: Selection, names: Sequence[str], names_tell: bool) -> str | None:
    """Return what sorts the commits, if their names or dates contradict the order of import."""
    if names_tell and oldest_first(names) != list(range(len(names))):
        return _BY_NAME
    commits = commits_of(selection).values()
    for name in selection.dataset.fields_of("algorithm"):
        values = dict(zip(commits, selection.described("algorithm", name).values(), strict=True))
        if contradicts_order(name, list(values.values())):
            return name
    return None


def _are_hashes(names: Sequence[str]) -> bool:
    """Accept Git's hashes of one program: not numbers, nor MD5 sums of configurations."""
    matches = filter(None, map(_HASH.fullmatch, names))
    hashes = [match for match in matches if len(match["digits"]) != _MD5_DIGITS]
    programs = {re.sub(r"[\d.]", "", match["prefix"] or "") for match in hashes}
    has_letters = not all(match["digits"].isdigit() for match in hashes)
    return has_letters and len(programs) == 1 and len(hashes) >= _MOST_NAMES * len(names)


def _have_own_commits(selection: Selection, count: int) -> bool:
    """pytest-benchmark records a commit for each build. All must be on one branch."""
    if not {"commit", "branch"} <= selection.dataset.fields_of("algorithm").keys():
        return False
    commits, branches = (selection.values_of(Named(name)) for name in ("commit", "branch"))
    return len(commits) >= _MOST_NAMES * count and len(branches) == 1


def _noun_of_header(selection: Selection) -> str | None:
    """Go by the header of the column that named the algorithms, besides that of their machines."""
    text = selection.store.definitions("plan").get(selection.dataset.name)
    headers = {
        folded(header)
        for plan in (parse_plans(text, selection.dataset.name) if text else ())
        for header, role in plan.columns.items()
        if role.kind == "algorithm" and folded(header) not in SETTINGS
    }
    nouns = (noun for noun, pattern in _HEADERS.items() if all(map(pattern.fullmatch, headers)))
    return next(nouns, None) if headers else None
