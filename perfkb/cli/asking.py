"""`perfkb query` and `perfkb sql`."""

from pathlib import Path
from typing import Annotated

import typer

import perfkb
from perfkb.cli.parameters import Format, Kb, Output
from perfkb.cli.render import show


def query(
    text: Annotated[str | None, typer.Argument(metavar="TEXT", help="Statements, separated by semicolons.")] = None,
    file: Annotated[Path | None, typer.Option(metavar="SCRIPT", help="Read the statements from a file.")] = None,
    save: Annotated[str | None, typer.Option(metavar="NAME", help="Store the last answer, a model.")] = None,
    kb: Kb = None,
    output: Output = Format.table,
) -> None:
    """Ask questions. `perfkb question list` shows them all.

    Each takes the clauses from, using, where, among, cutoff, missing, by and top.

    \b
      perfkb query "rank using par2 where answer = 'unsat' by family top 3"
      perfkb query "diff('kissat-3.1.0', sbs) using par10"
      perfkb query "project(learn, fsync) from pg where revision = '9.0.4'"
      perfkb query "assert diff(candidate, baseline) >= 0 from nightly"
    """
    answers = perfkb.open(kb).script(text, file=file, save=save)
    for number, answer in enumerate(answers):
        if number and output in (Format.table, Format.csv):
            print()
        show(answer, output)
    if not all(answer.holds for answer in answers):
        raise typer.Exit(1)


def sql(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="One SELECT.")],
    kb: Kb = None,
    output: Output = Format.table,
) -> None:
    """Read the raw data with SQL.

    The views are datasets, sources, runs, instances, algorithms, criteria, questions, spaces and models.

    \b
      perfkb sql "select status, count(*) from runs where dataset = 'sat2023' group by 1"
    """
    show(perfkb.open(kb).sql(text), output)
