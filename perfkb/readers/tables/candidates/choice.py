"""The choice among a table's layouts: the one that leads clearly, or else a question."""

from collections.abc import Hashable, Sequence
from typing import Any

from perfkb.errors import PerfkbError, some, unknown
from perfkb.readers import vocabulary
from perfkb.readers.doubts import MOST_OFFERS, Choice, Doubt, as_role
from perfkb.readers.request import Request
from perfkb.readers.tables.candidates.evidence import LEAD, Stated
from perfkb.readers.tables.candidates.layouts import candidates_of
from perfkb.readers.tables.candidates.scores import Candidate
from perfkb.readers.tables.sampled_rows import MOST, Sample

_OUT_OF_SIGHT = 6
"""A layout that is so many points behind is offered only as the runner-up."""
_COST_A_PLACE = 0.5
_HALF_CROSSED = 0.5


def choose_layout(sample: Sample, stated: Stated, request: Request) -> Candidate:
    columns = [
        each for each in sample.columns if each not in stated or stated[each].kind != "ignore"
    ]
    if not columns:
        raise PerfkbError("every column is left out")
    candidates = candidates_of(sample, columns, stated, request)
    if not candidates:
        raise _unreadable(sample.table.header, request)
    ranked: dict[Hashable, Candidate] = {}
    for candidate in sorted(candidates, key=lambda each: -each.points):
        ranked.setdefault(candidate.effect, candidate)
    best, *others = ranked.values()
    if others and (
        best.points - others[0].points < LEAD or _lacks_a_side(best, sample, stated, request)
    ):
        choices = []
        for place, rival in enumerate(_worth_offering(best, others)):
            cost = min(best.points - rival.points, LEAD) + _COST_A_PLACE * place
            choices.append(Choice(str(rival), _flags(rival, candidates), cost))
        raise Doubt("the columns can be read in several ways", choices)
    if best.doubtful:
        raise _about_odd_columns(best)
    return best


def _worth_offering(best: Candidate, others: list[Candidate]) -> list[Candidate]:
    """Variants of one layout must not crowd out the best of another."""
    runner_up, *rest = others
    rivals = [
        best,
        runner_up,
        *(each for each in rest if best.points - each.points < _OUT_OF_SIGHT),
    ]
    sweeps = [each for each in rivals if each.layout == "configurations"]
    wide = [
        each
        for each in rivals
        if each.across == "algorithm" and each.spread and len(each.spread.names) > 1
    ]
    chosen = list(dict.fromkeys([best, runner_up, *sweeps, *wide[:1], *rivals]))[:MOST_OFFERS]
    return sorted(chosen, key=rivals.index)


def _unreadable(header: list[str], request: Request) -> PerfkbError:
    for name in request.measures:
        if vocabulary.position(name, header) is None:
            return unknown("column", name, header)
    wanted = f"a {request.reader} table" if request.reader else "a table of results"
    return PerfkbError(
        f"this cannot be read as {wanted}: {some(header, 8)}",
        hint="Say what its columns are with --column. "
        "A file that describes instances goes with --attributes.",
    )


def _lacks_a_side(best: Candidate, sample: Sample, stated: Stated, request: Request) -> bool:
    """Whether it has one algorithm though two columns cross, or one instance for unlike rows."""
    in_headers = best.spread.names if best.spread and best.across == "algorithm" else []
    if in_headers and not best.having("instance"):
        return any(each not in stated for each in best.having("repetition"))
    if best.having("algorithm", "option") or len(in_headers) > 1 or request.algorithm:
        return False
    keys = [each for each in best.having("instance") if each.varies]
    if len(keys) < 2 or all(each in stated for each in keys):
        return False
    return sample.crossing(keys[:1], keys[1:]) >= (
        _HALF_CROSSED if all(each.is_text for each in keys) else MOST
    )


def _flags(candidate: Candidate, candidates: Sequence[Candidate]) -> dict[str, Any]:
    """What tells this candidate from the others."""
    columns = {column.header: role for column, role in candidate.keys.items() if role != "option"}
    flags: dict[str, Any] = {"reader": candidate.layout, "columns": columns}
    if not (spread := candidate.spread):
        return flags
    rivals = [
        each
        for each in candidates
        if each.spread and each.keys == candidate.keys and each.points > candidate.points - LEAD
    ]
    if any(each.across != candidate.across for each in rivals):
        flags["across"] = candidate.across
    if any(each.spread is not spread for each in rivals):
        column, role = next(iter(spread.members.items()))
        columns[column.header] = str(role) if spread.field else "measure"
    return flags


def _about_odd_columns(best: Candidate) -> Doubt:
    headers = [each.header for each in best.doubtful]
    listed = some(f"'{header}'" for header in headers)
    if not best.spread:
        choices = [
            as_role(headers, "measure", f"{listed} is a measure"),
            as_role(headers, "option", f"{listed} is an option"),
        ]
        return Doubt(
            f"{listed} differs in nearly every row, so it may be a measure and no option", choices
        )

    ranked: dict[str, Any] = {"totals": "keep"}
    if not best.spread.field:
        ranked = {"reader": "wide", "columns": dict.fromkeys(headers, "measure")}
    choices = [
        as_role(headers, "attribute", f"{listed} is not ranked", cost=0),
        Choice(f"{listed} is ranked", ranked, cost=0.75),
    ]
    if 1 < len(headers) <= MOST_OFFERS and not best.spread.field:
        choices += [
            as_role([header], "attribute", f"'{header}' is not ranked", cost=1.5)
            for header in headers
        ]
    return Doubt(f"{listed} may hold something else than the results beside it", choices)
