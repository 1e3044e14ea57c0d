"""`perfkb gate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import perfkb
from perfkb.api.gate_options import GateOptions
from perfkb.cli.flags import keywords_from, with_flags
from perfkb.cli.parameters import Format, Kb, Output
from perfkb.cli.render import show


@with_flags(GateOptions)
def gate(
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="The results of one build.")],
    *,
    kb: Kb = None,
    output: Output = Format.table,
    **flags: Any,
) -> None:
    """Judge one build, and exit with 1 if a benchmark is worse. Nothing is stored.

    \b
      perfkb gate bench.json --history main --git . --format markdown
      perfkb gate bench.json --base base.json --threshold 10%
    """
    answer = perfkb.open(kb).gate(*files, **keywords_from(GateOptions, flags))
    show(answer, output)
    if not answer.holds:
        raise typer.Exit(1)
