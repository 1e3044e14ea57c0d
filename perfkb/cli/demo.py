"""`perfkb demo`: a tour whose commands can be copied."""

import contextlib
import os
import shlex
import sys
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from perfkb import PerfkbError
from perfkb.cli.main import application

TOUR = (
    (
        "Seven SAT solvers ran on 42 generated formulas, for at most 2 seconds each.",
        "import solvers.csv --as solvers --cutoff 2 --attributes formulas.csv",
    ),
    (
        "What is the best performance on each pigeonhole formula, and who reaches it?",
        "query \"bestPerformance from solvers using par10 where family = 'pigeons'\"",
    ),
    (
        "How many seconds does one solver gain over another? A timeout costs ten times the cutoff.",
        'query "diff(kissat404, cadical195) from solvers using par10"',
    ),
    (
        "SQLite stored 30 rows under all 32 settings of five switches, seven times each.",
        "import sqlite.csv --as sqlite",
    ),
    (
        "Learn and store a formula for its time, where each row is committed by itself.",
        'model learn speed "from sqlite among not batch" --replace',
    ),
    ("What does fsync cost? Project the formula onto it.", "model project speed fsync"),
    ("The same in sentences.", 'query "explain(speed)" --plot effects.png'),
    ("Which setting is fastest with fsync?", 'query "optimize(speed, require = fsync)"'),
    ("Back to the solvers: who is best?", 'query "rank from solvers" --plot cactus.png'),
    ("Is that lead more than chance?", 'query "compare(kissat404, cadical195) from solvers"'),
    ("It depends on the family.", 'query "rank from solvers by family top 1"'),
    ("Which solvers should run together?", 'query "portfolio(3, all = true) from solvers"'),
    (
        "How does the time grow with the size of a formula?",
        "query \"scaling(size, at = 50) from solvers where family = 'parity'\"",
    ),
    ("All this and more, in one file to share.", "report solvers --output report.html"),
)

Folder = Annotated[Path, typer.Argument(help="Where its files and knowledge base go.")]


def _copy_data(folder: Path) -> None:
    shipped = {
        file.name: file.read_bytes()
        for file in files("perfkb.demo").iterdir()
        if file.name.endswith(".csv")
    }
    if folder.exists() and any(folder.iterdir()):
        copies = {
            name: (folder / name).read_bytes() for name in shipped if (folder / name).is_file()
        }
        if copies != shipped:
            raise PerfkbError(
                f"{folder} holds other files than the demo's", hint="Name an empty or new folder."
            )
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in shipped.items():
        (folder / name).write_bytes(data)


def demo(folder: Folder = Path("perfkb-demo")) -> None:
    """Take a tour on small, real data. Your own knowledge base is not touched.

    \b
      perfkb demo
    """
    from perfkb.report.rendering import missing_pictures

    _copy_data(folder)
    chosen = os.environ.pop("PERFKB_KB", None)
    print(f"$ cd {shlex.quote(str(folder))}" + ("\n$ unset PERFKB_KB" if chosen else ""))
    lack = missing_pictures()
    root = typer.main.get_command(application())
    with contextlib.chdir(folder):
        for story, command in TOUR:
            typer.secho(f"\n# {story}", fg="green")
            if lack and " --plot " in command:
                command, _, picture = command.partition(" --plot ")
                print(f"# Skipped: --plot {picture}, which needs the extra 'plots'.")
            typer.secho(f"$ perfkb {command}", bold=True)
            if status := root.main(shlex.split(command), standalone_mode=False):
                raise typer.Exit(status)
            sys.stdout.flush()
    print(f"\nOpen {folder / 'report.html'} in a browser.")
    print(f"To ask your own questions: cd {shlex.quote(str(folder))} && perfkb shell")
