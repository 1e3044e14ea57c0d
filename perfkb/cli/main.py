"""The `perfkb` command: its subcommands, and the one place where errors become exit statuses."""

import io
import logging
import os
import sys
from typing import Annotated

import typer

from perfkb import PerfkbError
from perfkb.cli import (
    dataset_commands,
    definition_commands,
    demo,
    export_command,
    import_command,
    measure_command,
    model_commands,
    query_commands,
    report_command,
    select_command,
    shell,
    space_commands,
)
from perfkb.cli.failures import INTERRUPTED, PIPE_CLOSED, REFUSED, lacks_memory
from perfkb.cli.parameters import Kb, group
from perfkb.cli.render import note
from perfkb.cli.status_line import status_line

app = group("perfkb")
app.command()(demo.demo)
app.command("import")(import_command.import_)
app.command()(query_commands.query)
app.command()(query_commands.sql)
app.command()(select_command.select)
app.command("list")(dataset_commands.list_)
app.command()(dataset_commands.describe)
app.command()(dataset_commands.drop)
for module in (export_command, measure_command, report_command, shell):
    app.add_typer(module.app)
app.add_typer(space_commands.app, name="space")
app.add_typer(definition_commands.criterion, name="criterion")
app.add_typer(definition_commands.question, name="question")
app.add_typer(model_commands.app, name="model")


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
    context: typer.Context,
    kb: Kb = None,
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_version)
    ] = False,
) -> None:
    # The shell shows one for each statement, and the demo for each of its commands.
    if context.invoked_subcommand not in ("shell", "demo"):
        context.with_resource(status_line())


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(handlers=[_Notes()], level=logging.ERROR)
    logging.getLogger("perfkb").setLevel(logging.INFO)
    # Only the status line shows progress, so a pipe never gets it.
    logging.getLogger("perfkb.progress").propagate = False
    try:
        _run()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        # Python flushes once more when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(PIPE_CLOSED)
    except (PerfkbError, OSError) as error:
        if lacks_memory(error):
            raise MemoryError from error
        note(f"error: {_spelled(error)}")
        sys.exit(REFUSED)


def _spelled(error: PerfkbError | OSError) -> str:
    if isinstance(error, PerfkbError):
        return str(error)
    return f"{error.filename or 'the system says'}: {error.strerror or error}"


def _run() -> None:
    try:
        app(prog_name="perfkb")
    except SystemExit as leaving:
        # Typer answers a closed pipe or an early end of input with status 1, which here means a
        # false assert.
        if isinstance(leaving.__context__, typer.Abort):
            raise PerfkbError("the input ended too early") from leaving.__context__
        if isinstance(leaving.__context__, BrokenPipeError):
            raise leaving.__context__ from None
        print(end="", flush=True)
        raise
