"""The options that many commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"
    markdown = "markdown"
    latex = "latex"


def _given_anywhere(context: typer.Context, path: Path | None) -> Path | None:
    """--kb may also stand before the command's name."""
    return path or context.find_root().params.get("kb")


Kb = Annotated[
    Path | None,
    typer.Option(
        "--kb",
        help="The knowledge base; else $PERFKB_KB, else perfkb.duckdb here.",
        metavar="PATH",
        callback=_given_anywhere,
    ),
]
Output = Annotated[Format, typer.Option("--format", help="How to print the rows.")]
Replace = Annotated[
    bool, typer.Option("--replace", help="Overwrite what is stored under this name.")
]


def group(summary: str, completes: bool = False) -> typer.Typer:
    return typer.Typer(
        help=summary, no_args_is_help=True, add_completion=completes, rich_markup_mode=None
    )
