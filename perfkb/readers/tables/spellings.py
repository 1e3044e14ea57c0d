"""Names and labels that were typed in several ways, such as `miter`, `MITER` and `miter.`."""

from collections import defaultdict

from perfkb.errors import some
from perfkb.expressions.sql import literal, one_of
from perfkb.names import folded
from perfkb.readers.tables.table import Table

_MOST_LABELS = 10_000
_MOST_TWINS = 200
"""More than so many are no slips of the hand, but codes in which case counts."""


def unified_labels(table: Table, column: int) -> str:
    """SQL for a column of text, with each label in its commonest spelling. Short ones such as -O and -o stay apart."""
    cell = f"c{column}"
    if table.select(f"approx_count_distinct({cell})")[0][0] > _MOST_LABELS:
        return cell
    twins = [each for each in _twins(table, column) if len(each[0]) > 2 and each[0][0].isalpha()]
    return _unified(table, column, twins)


def unified_names(table: Table, column: int, partner: str) -> str:
    """The same for algorithms or instances. Two spellings that both ran with some `partner` are two names."""
    cell = f"c{column}"
    twins = _twins(table, column)
    if twins:
        cases = " ".join(f"when {one_of(cell, spellings)} then {number}" for number, spellings in enumerate(twins))
        rest = f"where twin is not null group by twin, hash({partner}) having count(distinct {cell}) > 1"
        apart = {number for (number,) in table.select(f"distinct case {cases} end as twin", rest)}
        twins = [spellings for number, spellings in enumerate(twins) if number not in apart]
    return _unified(table, column, twins)


def _twins(table: Table, column: int) -> list[list[str]]:
    """Each group of cells that differ only in their spelling, the commonest first."""
    if table.roles.get(column) == "text":
        return []
    counts, groups = table.counts(column), defaultdict(list)
    for cell in counts:
        groups[folded(cell)].append(cell)
    twins = [cells for cells in groups.values() if len(cells) > 1]
    ordered = (sorted(cells, key=lambda c: (-counts[c], c != folded(c), len(c), c)) for cells in twins)
    return sorted(ordered) if len(twins) <= _MOST_TWINS else []


def _unified(table: Table, column: int, twins: list[list[str]]) -> str:
    cell, name = f"c{column}", table.header[column]
    if not twins:
        return cell
    read = some(f"'{other}' as '{usual}'" for usual, *others in twins for other in others)
    table.note(f"in the column '{name}', read {read}. --column '{name}=text' keeps them apart.")
    cases = " ".join(f"when {one_of(cell, others)} then {literal(usual)}" for usual, *others in twins)
    return f"(case {cases} else {cell} end)"
