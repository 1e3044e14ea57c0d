"""The `perfkb` command: its subcommands, and the one place where errors become exit statuses."""

import logging
import os
import sys
from typing import Annotated

import typer

from perfkb import PerfkbError
from perfkb.cli import (
    asking,
    datasets,
    definitions,
    demo,
    exporting,
    importing,
    measuring,
    models,
    reporting,
    shell,
    spaces,
)
from perfkb.cli.parameters import Kb, group
from perfkb.cli.render import note

app = group("perfkb")
app.command("import")(importing.import_)
app.command()(asking.query)
app.command()(asking.sql)
app.command("list")(datasets.list_)
app.command()(datasets.describe)
app.command()(datasets.drop)
app.command()(demo.demo)
for module in (exporting, measuring, reporting, shell):
    app.add_typer(module.app)
app.add_typer(spaces.app, name="space")
app.add_typer(definitions.criterion, name="criterion")
app.add_typer(definitions.question, name="question")
app.add_typer(models.app, name="model")


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"perfkb {version('perfkb')}")
        raise typer.Exit


@app.callback(
    help="""A knowledge base for performance data: who is best, what should run together, and why.

\b
  perfkb demo
  perfkb import results.csv --as sat --cutoff 5000
  perfkb query "rank using par2 top 5"

Exit status: 0 done, 1 a false assert, 2 the input was refused and nothing changed."""
)
def options(
    kb: Kb = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_version)] = False,
) -> None:
    if kb:
        os.environ["PERFKB_KB"] = str(kb)


def main() -> None:
    logging.basicConfig(format="%(message)s", level=logging.ERROR)
    logging.getLogger("perfkb").setLevel(logging.INFO)
    try:
        app(prog_name="perfkb")
    except PerfkbError as error:
        note(f"error: {error}")
        sys.exit(2)
    except OSError as error:
        note(f"error: {error.filename or 'the system says'}: {error.strerror or error}")
        sys.exit(2)
