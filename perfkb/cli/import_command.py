"""`perfkb import`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context

import perfkb
from perfkb.cli.flags import keywords_from, with_flags
from perfkb.cli.parameters import Format, Kb, Output
from perfkb.cli.render import note, show
from perfkb.errors import Offer, PerfkbError, Unclear
from perfkb.readers.options import ImportOptions


@with_flags(ImportOptions)
def import_(
    context: Context,
    files: Annotated[
        list[Path] | None,
        Argument(metavar="FILE", help="Result files, or a pattern of logs; - is standard input."),
    ] = None,
    *,
    kb: Kb = None,
    output: Output = Format.table,
    **flags: Any,
) -> None:
    """Import result files, and print what was understood.

    \b
      perfkb import main.csv --as sat2023 --cutoff 5000 --attributes instances.csv
      perfkb import results.xlsx --sheet March --as march \\
          --column Program=algorithm --status DNF=timeout
      perfkb import mine.csv --as sat2023 --algorithm mine --match filename
      perfkb import postgresql.csv --as pg --using "minimize(performance)"
      perfkb import 'logs/{algorithm}/{instance}.*' --as sat --metric 'conflicts=conflicts: +(\\d+)'
    """
    options = keywords_from(ImportOptions, flags)
    knowledge_base = perfkb.open(kb)
    try:
        answer = knowledge_base.import_(*files or (), **options)
    except Unclear as unclear:
        stated = kb or (context.parent and context.parent.params["kb"])
        unclear.further_flags = ["--kb", str(stated)] if stated else []
        if not (sys.stdin.isatty() and sys.stderr.isatty() and unclear.can_repeat):
            raise
        answer = knowledge_base.import_(*files or (), **options | _picked(unclear).options)
    show(answer, output)


def _picked(unclear: Unclear) -> Offer:
    note(str(unclear))
    numbers = {str(number): offer for number, offer in enumerate(unclear.offers, 1)}
    while True:
        question = f"\nImport which ({', '.join(numbers)})? Enter alone imports nothing: "
        print(question, end="", file=sys.stderr, flush=True)
        reply = sys.stdin.readline().strip()
        if not reply:
            raise PerfkbError("no reading was chosen, so nothing was imported")
        if reply in numbers:
            return numbers[reply]
