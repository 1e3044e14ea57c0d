"""The `perfkb` command: its subcommands, and the one place where errors become exit statuses."""

import io
import logging
import os
import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Annotated

import typer

from perfkb import PerfkbError
from perfkb.cli.failures import INTERRUPTED, PIPE_CLOSED, REFUSED, lacks_memory
from perfkb.cli.parameters import Kb, group
from perfkb.cli.render import note
from perfkb.cli.status_line import status_line

_COMMANDS = {
    "demo": ("demo", "demo"),
    "import": ("import_command", "import_"),
    "query": ("query_commands", "query"),
    "sql": ("query_commands", "sql"),
    "gate": ("gate_command", "gate"),
    "select": ("select_command", "select"),
    "list": ("dataset_commands", "list_"),
    "describe": ("dataset_commands", "describe"),
    "drop": ("dataset_commands", "drop"),
    "export": ("export_command", "app"),
    "measure": ("measure_command", "app"),
    "report": ("report_command", "app"),
    "shell": ("shell", "app"),
    "space": ("space_commands", "app"),
    "criterion": ("definition_commands", "criterion"),
    "question": ("definition_commands", "question"),
    "model": ("model_commands", "app"),
}
"""Each command's module, and its function or its own application there."""
_HELP = """A knowledge base for performance data: who is best, what should run together, and why.

\b
  perfkb demo
  perfkb import results.csv --as sat --cutoff 5000
  perfkb query "rank using par2 top 5"

Exit status: 0 done, 1 a false assert or a failed gate,
2 the input was refused and nothing changed."""


def application(names: Iterable[str] = _COMMANDS) -> typer.Typer:
    """The command line with these commands."""
    app = group("perfkb", completes=names is _COMMANDS)
    app.callback(help=_HELP)(options)
    for name in names:
        module, member = _COMMANDS[name]
        command = getattr(import_module(f"perfkb.cli.{module}"), member)
        if isinstance(command, typer.Typer):
            has_subcommands = len(command.registered_commands) > 1
            app.add_typer(command, name=name if has_subcommands else None)
        else:
            app.command(name)(command)
    return app


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"perfkb {version('perfkb')}")
        raise typer.Exit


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
    # Setting up all commands would slow every short question.
    named = _COMMANDS.keys() & set(sys.argv[1:2])
    try:
        application(named or _COMMANDS)(prog_name="perfkb")
    except SystemExit as leaving:
        # Typer answers a closed pipe or an early end of input with status 1, which here means a
        # false assert.
        if isinstance(leaving.__context__, typer.Abort):
            raise PerfkbError("the input ended too early") from leaving.__context__
        if isinstance(leaving.__context__, BrokenPipeError):
            raise leaving.__context__ from None
        print(end="", flush=True)
        raise
