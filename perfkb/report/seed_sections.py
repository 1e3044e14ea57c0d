"""The sections on results whose scale differs by instance, such as those of optimisers."""

from perfkb.analysis.rank_tests import LEVEL
from perfkb.answers.answer import Answer
from perfkb.errors import counted, some
from perfkb.names import spell_value
from perfkb.questions.algorithms.results_table import MARK
from perfkb.questions.mean_ranks import averages_raw_values
from perfkb.questions.selection import Selection
from perfkb.report.inquiry import Inquiry
from perfkb.report.sections import Section

_MAX_ALGORITHMS = 12
_MAX_INSTANCES = 200
_MAX_PANELS = 24


def sections(inquiry: Inquiry, selection: Selection, ranking: Answer | None) -> list[Section]:
    """The `ranking` is by the mean, which failed runs without a score rule out."""
    if not (selection.judging.is_directed and averages_raw_values(selection.criterion)):
        return []
    part = inquiry.part("ranks", charts=["cd"])
    ranks = part.table
    if ranks is None or min(ranks.basis.instances, len(ranks)) == 1 or ranks.basis.estimated:
        return []
    found = [Section("Ranks", _findings(inquiry, ranks, ranking), [part])]
    is_small = len(ranks) <= _MAX_ALGORITHMS and ranks.basis.instances <= _MAX_INSTANCES
    if selection.groups.has_repetitions and is_small:
        found.append(_repetitions(inquiry, ranks))
    return found


def _findings(inquiry: Inquiry, ranks: Answer, ranking: Answer | None) -> list[str]:
    first, instances = ranks[0], counted(ranks.basis.instances, inquiry.nouns.instance)
    leaders = [row["algorithm"] for row in ranks if row["mean_rank"] == first["mean_rank"]]
    findings = [
        f"The best mean rank on {instances}, {first['mean_rank']:.2f}, is {some(leaders)}'s."
    ]
    winners = [row["algorithm"] for row in ranking or () if row["rank"] == 1]
    if winners and not set(winners) & set(leaders):
        findings.append(
            f"The mean and the ranks disagree: the mean favours {some(winners)}, "
            f"but a few {inquiry.nouns.instance}s with large differences can decide it."
        )
    close = [row["algorithm"] for row in ranks.rows[1:] if row["p"] >= LEVEL]
    verdict = f"cannot be told from {some(close)}" if close else "is ahead of all others"
    return [*findings, f"At the 5% level, {first['algorithm']} {verdict}."]


def _repetitions(inquiry: Inquiry, ranks: Answer) -> Section:
    leader, by = ranks[0]["algorithm"], "by instance"
    for runs in ("score", "score, of = solved"):
        figures = f"median({runs}), iqr({runs}), against = {spell_value(leader)}"
        table = inquiry.part(f"table({figures})", by)
        if table.table is not None:
            break
    parts, findings = [table], []
    if table.table is not None:
        heads = table.table.heads
        marks = [column for column, head in heads.items() if head.figure == MARK]
        beaten = sum(any(row[column] == "+" for column in marks) for row in table.table.body)
        findings.append(
            f"Over the repetitions, another is clearly better than {leader} on {beaten:,} of "
            f"{counted(len(table.table.body), inquiry.nouns.instance)}."
        )
    if ranks.basis.instances <= _MAX_PANELS:
        parts.append(inquiry.part("ranks", by, charts=["box"]))
        parts[-1].table = None
    return Section("Repetitions", findings, parts)
