"""`perfkb space`."""

from pathlib import Path
from typing import Annotated

import typer

import perfkb
from perfkb.cli.parameters import Format, Kb, Output, Replace, group
from perfkb.cli.render import note, show
from perfkb.spaces.strategies import DESIGNS, STRATEGIES

app = group("Describe configuration spaces, and sample them.")
Name = Annotated[str, typer.Argument(metavar="NAME", help="A stored space.")]


@app.command()
def add(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The file that defines the space.")],
    name: Annotated[str, typer.Option("--as", help="The name of the space.", metavar="NAME")],
    replace: Replace = False,
    kb: Kb = None,
) -> None:
    """Store a space, from TOML, SPL Conqueror's XML, UVL or DIMACS.

    \b
      perfkb space add store.toml --as store
    """
    note(f"Added the space {perfkb.open(kb).space.add(file, name, replace).caption}.")


@app.command("list")
def list_(kb: Kb = None, output: Output = Format.table) -> None:
    """List the spaces.

    \b
      perfkb space list
    """
    show(perfkb.open(kb).space.list(), output)


@app.command("show")
def show_(
    name: Name,
    constraints: Annotated[
        bool, typer.Option("--constraints", help="List all constraints instead.")
    ] = False,
    kb: Kb = None,
    output: Output = Format.table,
) -> None:
    """Explain a space: its options, its constraints, and the options that are dead.

    \b
      perfkb space show store
    """
    show(perfkb.open(kb).space.show(name, constraints), output)


@app.command()
def count(name: Name, kb: Kb = None, output: Output = Format.table) -> None:
    """Count the valid configurations, exactly or with bounds.

    \b
      perfkb space count store
    """
    show(perfkb.open(kb).space.count(name), output)


@app.command()
def sample(
    name: Name,
    binary: Annotated[
        list[str] | None,
        typer.Option(
            help=f"How to sample binary options: {', '.join(STRATEGIES)}.", metavar="STRATEGY"
        ),
    ] = None,
    numeric: Annotated[
        str | None, typer.Option(help=f"One of: {', '.join(DESIGNS)}.", metavar="DESIGN")
    ] = None,
    seed: Annotated[
        int, typer.Option(help="The same seed gives the same sample.", metavar="N")
    ] = 0,
    kb: Kb = None,
    output: Output = Format.table,
) -> None:
    """Choose configurations to measure: a binary strategy, crossed with a numeric design.

    By default, option-wise and the smallest Plackett-Burman design that fits. With no design,
    all, random:N and distance:N choose among whole configurations.

    \b
      perfkb space sample store --binary pair-wise --numeric plackett-burman:49,7 \\
          --format csv > plan.csv
      perfkb space sample store --binary random:20 --seed 1
    """
    show(perfkb.open(kb).space.sample(name, binary or (), numeric, seed), output)


@app.command()
def drop(name: Name, kb: Kb = None) -> None:
    """Remove a space that no dataset uses.

    \b
      perfkb space drop store
    """
    perfkb.open(kb).space.drop(name)
    note(f"Dropped the space {name}.")
