"""`perfkb criterion` and `perfkb question`."""

from pathlib import Path

import perfkb
from perfkb.basis import Basis
from perfkb.cli.parameters import Format, Kb, Output, Replace, group
from perfkb.cli.render import note, printable, show

criterion = group("Add, list and show criteria: how runs are judged.")
question = group("Add, list and show questions.")


@criterion.command("add")
def add_criterion(file: Path, replace: Replace = False, kb: Kb = None) -> None:
    """Store a criterion of your own, from a TOML file.

    \b
      perfkb criterion show par > mine.toml     # then edit it
      perfkb criterion add mine.toml
    """
    (name,) = perfkb.open(kb).criterion.add(file, replace)["criterion"]
    note(f"Added the criterion {name}.")


@criterion.command("list")
def list_criteria(kb: Kb = None, output: Output = Format.table) -> None:
    """List the criteria.

    \b
      perfkb criterion list
    """
    show(perfkb.open(kb).criterion.list(), output)


@criterion.command("show")
def show_criterion(name: str, kb: Kb = None, output: Output = Format.table) -> None:
    """Print a criterion's definition.

    \b
      perfkb criterion show par
    """
    _definition(name, perfkb.open(kb).criterion.show(name), output)


@criterion.command("drop")
def drop_criterion(name: str, kb: Kb = None) -> None:
    """Remove a criterion of your own that nothing uses.

    \b
      perfkb criterion drop mine
    """
    perfkb.open(kb).criterion.drop(name)
    note(f"Dropped {name}.")


@question.command("add")
def add_question(file: Path, replace: Replace = False, kb: Kb = None) -> None:
    """Store questions of your own: the functions of a script, or a SQL file with a header.

    \b
      perfkb question add mine.pkb     # with: let f(k) = diff(vbs, portfolio(k));
      perfkb question show diff > mine.sql      # then edit it
      perfkb question add mine.sql
    """
    for signature in perfkb.open(kb).question.add(file, replace)["question"]:
        note(f"Added the question {signature}.")


@question.command("list")
def list_questions(kb: Kb = None, output: Output = Format.table) -> None:
    """List the questions.

    \b
      perfkb question list
    """
    show(perfkb.open(kb).question.list(), output)


@question.command("show")
def show_question(name: str, kb: Kb = None, output: Output = Format.table) -> None:
    """Print a question's definition, with its parameters and an example.

    \b
      perfkb question show bestPerformance
    """
    _definition(name, perfkb.open(kb).question.show(name), output)


@question.command("drop")
def drop_question(name: str, kb: Kb = None) -> None:
    """Remove a question of your own.

    \b
      perfkb question drop mine
    """
    perfkb.open(kb).question.drop(name)
    note(f"Dropped {name}.")


def _definition(name: str, text: str, output: Format) -> None:
    if output == Format.table:
        print(printable("\n".join(text.splitlines())))
    else:
        show(perfkb.Answer.one({"name": name, "definition": text}, Basis()), output)
