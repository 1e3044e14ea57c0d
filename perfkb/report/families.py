"""The section on families of instances: who wins which, and where each algorithm is strong."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from perfkb.answers.answer import Answer, Row
from perfkb.answers.cells import cell_text, solved_text
from perfkb.answers.column_types import ColumnType, Head
from perfkb.errors import counted
from perfkb.questions.clauses import Named
from perfkb.report.inquiry import Inquiry
from perfkb.report.page import Part, Section
from perfkb.report.wording import MAX_ROWS, agreeing, listed

_MAX_FAMILIES = 500
_MAX_CELLS = 30_000
"""The limit of a table with a column for each algorithm. A browser lays out more only slowly."""
_NAMED_FAMILIES = 3
_READING = "Each cell is a rank: darker is better. It is blank where nothing is solved."

Families = dict[str, Answer]
"""The ranking in each family, the largest family first."""


class _Place(NamedTuple):
    """One algorithm's `row` in a family's ranking.

    `won` is its score's lead over the average algorithm's, summed over the instances.
    """

    family: str
    row: Row
    won: float


def sections(inquiry: Inquiry, ranked: Sequence[str]) -> Iterator[Section]:
    if "family" not in inquiry.selection.columns("instance"):
        return
    count = len(inquiry.selection.values_of(Named("family")))
    if count > _MAX_FAMILIES:
        yield Section("Families", remark=f"{count:,} are too many; the limit is {_MAX_FAMILIES}.")
    if not 1 < count <= _MAX_FAMILIES:
        return
    part = inquiry.part("rank", more="by family")
    if not part.table:
        yield Section("Families", parts=[part])
        return
    by_size = sorted(part.table.groups.items(), key=lambda item: -item[1].basis.instances)
    families = {cell_text(family) or "(none)": group for (family,), group in by_size}
    shows_counts = any(min(group["solved"]) < group.basis.instances for group in families.values())

    parts = [_heatmap(part, families, ranked)]
    if len(families) * len(ranked) <= _MAX_CELLS:
        figures = {"Solved": "solved", "Scores": "score"} if shows_counts else {"Scores": "score"}
        for title, figure in figures.items():
            table = inquiry.part(f"table({figure})", more="by family order by instances desc")
            parts.append(table._replace(title=title))
    parts.append(_winners(part, families))
    places = _places(families)
    standings = {
        name: list(_strengths(places[name], families, shows_counts)) for name in ranked[:MAX_ROWS]
    }
    findings = list(_outright_wins(families, inquiry.algorithm))
    yield Section("Families", findings, parts, tabbed=True, standings=standings)


def _leaders(family: Answer) -> list[str]:
    """Nobody leads by solving nothing."""
    return [row["algorithm"] for row in family if row["rank"] == 1 and row["solved"]]


def _outright_wins(families: Families, noun: str) -> Iterator[str]:
    leaders = [_leaders(group) for group in families.values()]
    if wins := Counter(names[0] for names in leaders if len(names) == 1):
        most = max(wins.values())
        first = sorted(name for name in wins if wins[name] == most)
        subject = f"{counted(len(wins), noun)} {agreeing(wins, 'wins', 'win')}"
        yield f"{subject} at least one of the {len(families):,} families outright."
        yield f"The most wins, {most:,}, go to {listed(first)}."
    else:
        yield f"No {noun} wins any of the {len(families):,} families outright."
    if tied := sum(len(names) > 1 for names in leaders):
        yield f"In {tied:,}, several tie for first."
    if empty := sum(not any(group["solved"]) for group in families.values()):
        yield f"In {empty:,}, nothing is solved."


def _heatmap(ranks: Part, families: Families, ranked: Sequence[str]) -> Part:
    shown = ranked[: _MAX_CELLS // len(families)]
    rows = []
    for family, group in families.items():
        rank_of = {row["algorithm"]: row["rank"] for row in group if row["solved"]}
        rows.append([family, group.basis.instances, *map(rank_of.get, shown)])
    labels = ["family", "instances"]
    types = {
        f"{name} " if name in labels else name: ColumnType(head=Head(name, "")) for name in shown
    }
    table = Answer.of([*labels, *types], rows, ranks.table.basis, types=types)
    caption = f"{_READING}\n{ranks.caption}"
    limit = f"Only the best {len(shown):,} of {len(ranked):,} have a column."
    remark = limit if len(shown) < len(ranked) else ""
    return Part(ranks.query, table, caption=caption, remark=remark, title="Ranks", role="heatmap")


def _winners(ranks: Part, families: Families) -> Part:
    """List a line for each family, in which none of several that tie stands for the others."""
    rows = []
    for family, group in families.items():
        leaders, first = _leaders(group), group[0]
        result: list[object] = ["(none)", None, None, []]
        if len(leaders) == 1:
            result = [leaders[0], first["score"], first["solved"], []]
        elif leaders:
            result = [f"({len(leaders):,} tie)", first["score"], None, leaders]
        rows.append([family, group.basis.instances, *result])
    columns = ["family", "instances", "winner", "score", "solved", "tied"]
    table = Answer.of(columns, rows, ranks.table.basis, types=ranks.table.types)
    table = table if any(table["tied"]) else table.only(columns[:-1])
    query = f"{ranks.query} having rank = 1 and solved > 0"
    return Part(query, table, caption=ranks.caption, title="Winners")


def _places(families: Families) -> dict[str, list[_Place]]:
    """Return each algorithm's places. A family in which all tie gives none."""
    places = defaultdict(list)
    for family, group in families.items():
        if group[-1]["rank"] > 1:
            gaps = [abs(row["score"] - group[0]["score"]) * group.basis.instances for row in group]
            mean = fmean(gaps)
            for row, gap in zip(group, gaps, strict=True):
                places[row["algorithm"]].append(_Place(family, row, mean - gap))
    return places


def _strengths(places: list[_Place], families: Families, shows_counts: bool) -> Iterator[str]:
    """Name the families where it is furthest ahead of the average, and furthest behind."""
    places = sorted(places, key=lambda place: -abs(place.won))
    best = [place for place in places if place.won > 0 and place.row["solved"]]
    worst = [place for place in places if place.won < 0]
    for word, chosen in (("Best", best), ("Worst", worst)):
        del chosen[_NAMED_FAMILIES:]
        told = [_told(place, families[place.family], shows_counts) for place in chosen]
        if told:
            yield f"{word} {agreeing(told, 'family', 'families')}: {', '.join(told)}."


def _told(place: _Place, family: Answer, shows_counts: bool) -> str:
    row, rank = place.row, place.row["rank"]
    last = rank + family["rank"].count(rank) - 1
    text = f"ranks {rank:,} to {last:,} shared" if last > rank else f"rank {rank:,}"
    if shows_counts:
        text += f", {solved_text(row['solved'])} of {family.basis.instances:,} solved"
        if (average := round(fmean(family["solved"]), 1)) != row["solved"]:
            text += f" where the average is {average:,g}"
    return f"{place.family} ({text})"
