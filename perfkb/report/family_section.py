"""The section on families of instances: who wins which, and where each algorithm is strong."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from perfkb.answers.answer import Answer
from perfkb.answers.cells import cell_text
from perfkb.answers.column_types import ColumnType, Head
from perfkb.errors import counted, some
from perfkb.questions.clauses import Named
from perfkb.questions.selection import Selection
from perfkb.report.inquiry import Inquiry
from perfkb.report.sections import MOST_ROWS, Part, Section

_MAX_FAMILIES = 500
_MAX_CELLS = 30_000
"""Of a table with a column for each algorithm. A browser lays out more only slowly."""
_NAMED_FAMILIES = 3

Families = dict[str, Answer]
"""The ranking in each family, the largest family first."""


class _Place(NamedTuple):
    """Of one algorithm in one family, whose rank it shares with `level` - 1 others.

    `won` is its score's lead over those behind it, and `lost` the lead of those ahead.
    Both are summed over the instances and averaged over all algorithms.
    """

    family: str
    instances: int
    solved: float
    most_solved: float
    rank: int
    level: int
    won: float
    lost: float


def sections(inquiry: Inquiry, selection: Selection, ranked: Sequence[str]) -> list[Section]:
    """One, if the instances have families."""
    if "family" not in selection.columns("instance"):
        return []
    if not 1 < len(selection.values_of(Named("family"))) <= _MAX_FAMILIES:
        return []
    part = inquiry.part("rank", "by family")
    if part.table is None:
        return [Section("Families", parts=[part])]
    by_size = sorted(part.table.groups.items(), key=lambda item: -item[1].basis.instances)
    families = {cell_text(family) or "(none)": group for (family,), group in by_size}
    shows_counts = any(
        row["solved"] < group.basis.instances for group in families.values() for row in group.rows
    )

    parts = [_heatmap(part, families, ranked)]
    if len(families) * len(ranked) <= _MAX_CELLS:
        figures = {"Solved": "solved", "Scores": "score"} if shows_counts else {"Scores": "score"}
        for title, figure in figures.items():
            table = inquiry.part(f"table({figure})", "by family order by instances desc")
            parts.append(replace(table, title=title))
    parts.append(_winners(part, families))
    standings = _standings(families, set(ranked[:MOST_ROWS]), shows_counts)
    findings = _outright_wins(families, inquiry.nouns.algorithm)
    return [Section("Families", findings, parts, tabbed=True, standings=standings)]


def _leaders(family: Answer) -> list[str]:
    """Nobody leads by solving nothing."""
    return [row["algorithm"] for row in family.rows if row["rank"] == 1 and row["solved"]]


def _outright_wins(families: Families, noun: str) -> list[str]:
    leaders = [_leaders(group) for group in families.values()]
    wins = Counter(names[0] for names in leaders if len(names) == 1)
    findings = [f"No {noun} wins any of the {len(families):,} families outright."]
    if wins:
        most = max(wins.values())
        first = sorted(name for name in wins if wins[name] == most)
        verb = "wins" if len(wins) == 1 else "win"
        findings = [
            f"{counted(len(wins), noun)} {verb} at least one of the {len(families):,} families "
            f"outright. The most wins, {most:,}, go to {some(first)}."
        ]
    if tied := sum(len(names) > 1 for names in leaders):
        findings.append(f"In {tied:,}, several tie for first.")
    if empty := sum(not any(row["solved"] for row in group.rows) for group in families.values()):
        findings.append(f"In {empty:,}, nothing is solved.")
    return findings


def _heatmap(ranks: Part, families: Families, ranked: Sequence[str]) -> Part:
    shown = ranked[: _MAX_CELLS // len(families)]
    columns = ["family", "instances"]
    heads = {}
    for algorithm in shown:
        heads[len(columns)] = Head(algorithm, "")
        columns.append(f"{algorithm} " if algorithm in columns[:2] else algorithm)
    rows = []
    for family, group in families.items():
        rank_of = {row["algorithm"]: row["rank"] for row in group.rows if row["solved"]}
        rows.append([family, group.basis.instances, *map(rank_of.get, shown)])
    table = Answer.of(columns, rows, next(iter(families.values())).basis)
    reading = "Each cell is a rank: darker is better. It is blank where nothing is solved."
    part = replace(ranks, title="Ranks", role="heatmap", caption=f"{reading}\n{ranks.caption}")
    part.table = replace(
        table, types={columns[at]: ColumnType(head=head) for at, head in heads.items()}
    )
    if len(shown) < len(ranked):
        part.remark = f"Only the best {len(shown):,} of {len(ranked):,} have a column."
    return part


def _winners(ranks: Part, families: Families) -> Part:
    """A line for each family, in which none of several that tie stands for the others."""
    assert ranks.table is not None
    rows = []
    for family, group in families.items():
        leaders, first = _leaders(group), group.rows[0]
        result: list[object]
        if len(leaders) == 1:
            result = [leaders[0], first["score"], first["solved"], []]
        elif leaders:
            result = [f"({len(leaders):,} tie)", first["score"], None, leaders]
        else:
            result = ["(none)", None, None, []]
        rows.append([family, group.basis.instances, *result])
    columns = ["family", "instances", "winner", "score", "solved", "tied"]
    table = Answer.of(columns, rows, ranks.table.basis, types=ranks.table.types)
    if not any(row["tied"] for row in table.rows):
        table = table.only(columns[:-1])
    query = f"{ranks.query} having rank = 1 and solved > 0"
    return Part(query, table, caption=ranks.caption, title="Winners")


def _standings(families: Families, offered: set[str], shows_counts: bool) -> dict[str, list[str]]:
    places = defaultdict(list)
    for family, group in families.items():
        instances = group.basis.instances
        sharing = Counter(group["rank"])
        most_solved = max(group["solved"])
        gaps = abs(np.array(group["score"]) - group[0]["score"]) * instances
        # The rows come best first, so those ahead of each have the gaps before its own.
        losses = (np.arange(1, len(gaps) + 1) * gaps - gaps.cumsum()) / len(gaps)
        wins = gaps.mean() - gaps + losses
        for row, won, lost in zip(group.rows, wins, losses, strict=True):
            if row["algorithm"] in offered and len(sharing) > 1:
                rank, solved = row["rank"], row["solved"]
                place = _Place(
                    family, instances, solved, most_solved, rank, sharing[rank], won, lost
                )
                places[row["algorithm"]].append(place)
    return {name: _strengths(own, shows_counts) for name, own in places.items()}


def _strengths(places: list[_Place], shows_counts: bool) -> list[str]:
    """Name the families where it wins most, and where it loses most. A tie of all is neither."""
    best = [place for place in places if place.solved and place.won > place.lost]
    best = sorted(best, key=lambda place: -place.won)[:_NAMED_FAMILIES]
    worst = [place for place in places if place.rank > 1 and place not in best]
    worst = sorted(worst, key=lambda place: -place.lost)[:_NAMED_FAMILIES]
    sentences = []
    for word, chosen in (("Best", best), ("Worst", worst)):
        if chosen:
            noun = "family" if len(chosen) == 1 else "families"
            told = ", ".join(_told(place, shows_counts) for place in chosen)
            sentences.append(f"{word} {noun}: {told}.")
    return sentences


def _told(place: _Place, shows_counts: bool) -> str:
    rank = f"rank {place.rank:,}"
    if place.level > 1:
        rank = f"ranks {place.rank:,} to {place.rank + place.level - 1:,} shared"
    if shows_counts:
        rank += f", {round(place.solved, 2):,} of {place.instances:,} solved"
        if place.most_solved > place.solved:
            rank += f" where the best solves {round(place.most_solved, 2):,}"
    return f"{place.family} ({rank})"
