"""Which pictures there are."""

from collections.abc import Sequence
from typing import Literal, get_args

from perfkb.errors import PerfkbError, some, unknown

SUFFIXES = (".png", ".svg", ".pdf", ".html", ".tex")
Kind = Literal[
    "cactus",
    "cdf",
    "profile",
    "scatter",
    "bars",
    "sizes",
    "ranks",
    "cd",
    "box",
    "terms",
    "ratios",
    "effects",
    "growth",
    "speedup",
    "fit",
    "revisions",
    "heatmap",
    "history",
    "front",
    "convergence",
    "ecdf",
]
KINDS: tuple[Kind, ...] = get_args(Kind)
CURVES: tuple[Kind, ...] = ("cactus", "cdf", "profile")


def check_kind(kind: str | None) -> Kind | None:
    if kind is not None and kind not in KINDS:
        raise unknown("chart", kind, KINDS)
    return kind


def chosen(wanted: str | None, suited: Sequence[Kind]) -> Kind:
    """The kind that is wanted, or by default the first that suits."""
    check_kind(wanted)
    if wanted is None:
        return suited[0]
    if wanted not in suited:
        hint = f"These do: {some(suited, 8)}."
        raise PerfkbError(f"the chart '{wanted}' does not suit this answer", hint=hint)
    return suited[suited.index(wanted)]
