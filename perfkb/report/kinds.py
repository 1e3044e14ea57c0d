"""Which pictures there are."""

from perfkb.errors import unknown

SUFFIXES = (".png", ".svg", ".pdf", ".html")
KINDS = (
    "cactus",
    "cdf",
    "profile",
    "scatter",
    "bars",
    "sizes",
    "ranks",
    "terms",
    "fit",
    "revisions",
    "heatmap",
)


def check_kind(kind: str | None) -> None:
    if kind is not None and kind not in KINDS:
        raise unknown("chart", kind, KINDS)
