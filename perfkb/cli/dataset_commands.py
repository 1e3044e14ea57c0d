"""`perfkb list`, `describe` and `drop`."""

from typing import Annotated

import typer

import perfkb
from perfkb.cli.parameters import Format, Kb, Output
from perfkb.cli.render import note, show


def list_(kb: Kb = None, output: Output = Format.table) -> None:
    """List the datasets.

    \b
      perfkb list --kb results.duckdb
    """
    show(perfkb.open(kb).list(), output)


def describe(
    dataset: Annotated[str | None, typer.Argument(metavar="DATASET")] = None,
    kb: Kb = None,
    output: Output = Format.table,
) -> None:
    """Show all that a dataset holds.

    \b
      perfkb describe sat2023
    """
    show(perfkb.open(kb).describe(dataset), output)


def drop(
    dataset: Annotated[str, typer.Argument(metavar="DATASET")],
    algorithms: Annotated[
        list[str] | None,
        typer.Option("--algorithm", metavar="NAME", help="Remove only this algorithm or commit."),
    ] = None,
    instances: Annotated[
        list[str] | None,
        typer.Option("--instance", metavar="NAME", help="Remove only this instance or benchmark."),
    ] = None,
    kb: Kb = None,
) -> None:
    """Remove a dataset, or a part of it, with its runs. Models that were learned from it stay.

    \b
      perfkb drop sat2023
      perfkb drop nightly --algorithm 3f9a1c2
    """
    perfkb.open(kb).drop(dataset, algorithms=algorithms or None, instances=instances or None)
    parts = ", ".join([*(algorithms or ()), *(instances or ())])
    note(f"Dropped {parts} from {dataset}." if parts else f"Dropped {dataset}.")
