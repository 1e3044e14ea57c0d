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


def drop(dataset: Annotated[str, typer.Argument(metavar="DATASET")], kb: Kb = None) -> None:
    """Remove a dataset with all its runs. Models that were learned from it stay.

    \b
      perfkb drop sat2023
    """
    perfkb.open(kb).drop(dataset)
    note(f"Dropped {dataset}.")
