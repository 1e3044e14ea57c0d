"""The section with a scatter plot of any two algorithms, which the reader picks."""

from collections.abc import Sequence
from typing import Literal

from perfkb.answers.captions import caption
from perfkb.answers.cells import printable
from perfkb.errors import PerfkbError
from perfkb.names import abbreviated, spell_value
from perfkb.questions.selection import Selection
from perfkb.report import style
from perfkb.report.drawn_runs import Outcomes, outcomes_of
from perfkb.report.inquiry import Inquiry
from perfkb.report.scatter import blank
from perfkb.report.sections import MOST_ROWS, Part, Section

_MAX_POINTS = 50_000
_MAX_VALUES = 1_000_000
"""The page holds the runs of all algorithms that can be picked, up to so many."""


def outcomes_or_refusal(selection: Selection) -> Outcomes | PerfkbError:
    try:
        return outcomes_of(selection)
    except PerfkbError as error:
        return error


def offered_of(names: Sequence[str], outcomes: Outcomes) -> Sequence[str]:
    """The first algorithms, as many as a page can hold the runs of."""
    return names[: min(MOST_ROWS, _MAX_VALUES // len(outcomes.instances))]


def section(
    inquiry: Inquiry,
    outcomes: Outcomes | PerfkbError,
    names: Sequence[str],
    rival: Literal["first", "next"] = "first",
) -> Section:
    """An algorithm that is chosen alone is drawn against its `rival` among the `names`."""
    title = f"Any two {inquiry.nouns.algorithm}s"
    if isinstance(outcomes, PerfkbError):
        return Section(title, remark=f"There is no scatter plot: {outcomes.message}.")
    if len(outcomes.instances) > _MAX_POINTS:
        remark = f"There is no scatter plot of more than {_MAX_POINTS:,} instances."
        return Section(title, remark=remark)
    offered = offered_of(names, outcomes)
    values = dict(zip(outcomes.algorithms, outcomes.values, strict=True))
    algorithms = [
        {
            "name": printable(name),
            "label": label,
            "spelled": spell_value(name),
            "axis": f"{label}: {outcomes.measure}",
            "values": style.exact(values[name]),
        }
        for name, label in zip(offered, style.labels(map(abbreviated, offered)), strict=True)
    ]
    chart, places = blank(outcomes)
    picker = {
        **places,
        "algorithms": algorithms,
        "clauses": inquiry.ending,
        "rival": rival,
        "noun": inquiry.nouns.instance,
        "lowerIsBetter": outcomes.lower_is_better,
    }
    part = Part(
        f"compare({spell_value(offered[0])}, {spell_value(offered[1])}) {inquiry.ending}",
        charts=[chart],
        caption=inquiry.nouns.put_into(caption(outcomes.basis)),
        picker=picker,
    )
    if len(offered) < len(names):
        which = "best" if rival == "first" else "last"
        part.remark = f"Only the {which} {len(offered):,} of {len(names):,} can be drawn."
    return Section(title, parts=[part])
