"""`perfkb shell`."""

import io
import sys

import typer

import perfkb
from perfkb.cli.parameters import Format, Kb, Output, group

app = group("")


@app.command()
def shell(kb: Kb = None, output: Output = Format.table) -> None:
    """Ask questions interactively, with completion, history and help.

    \b
      perfkb shell
      perfkb shell --format csv < questions.pkb
    """
    from perfkb.cli.session import Session

    session = Session(perfkb.open(kb), output)
    if sys.stdin.isatty() and sys.stdout.isatty():
        from perfkb.cli.prompt import converse

        converse(session)
    else:
        lines = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig")
        try:
            raise typer.Exit(session.run_lines(lines))
        except UnicodeDecodeError:
            raise perfkb.PerfkbError("the standard input is not UTF-8 text") from None
