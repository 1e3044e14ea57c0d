"""`perfkb report`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import perfkb
from perfkb.cli.parameters import Format, Kb, Output, group
from perfkb.cli.render import show

app = group("")


@app.command()
def report(
    dataset: Annotated[
        str | None, Argument(metavar="[DATASET]", help="Which one, if there are several.")
    ] = None,
    clauses: Annotated[
        list[str] | None,
        Argument(metavar="[CLAUSES]", help="As in a query: using, where, among, cutoff, missing."),
    ] = None,
    file: Annotated[
        Path, Option("--output", "-o", metavar="FILE.html", help="Where it goes.")
    ] = Path("report.html"),
    kind: Annotated[
        Literal["competition", "history"] | None,
        Option(
            "--kind",
            metavar="KIND",
            help="competition or history: whether the algorithms are rivals, or commits in order. "
            "Default: as their names suggest.",
        ),
    ] = None,
    kb: Kb = None,
    output: Output = Format.table,
) -> None:
    """Write a report: one HTML file that works offline. Its findings are also printed.

    \b
      perfkb report sat2023 --output sat2023.html
      perfkb report sat2023 "using par10 where answer = 'unsat' missing worst" --output unsat.html
    """
    show(perfkb.open(kb).report(dataset, file, " ".join(clauses or ()), kind), output)
