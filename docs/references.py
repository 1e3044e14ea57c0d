"""Writes commands.md and questions.md from the command line and the catalogue.

python docs/references.py
"""

import inspect
import tempfile
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

import typer

import perfkb
from perfkb.cli.main import application
from perfkb.questions.catalogue import Catalogue, Question
from perfkb.store.database import reading

GENERATED = "<!-- Written by docs/references.py. -->"
COMMANDS_HEAD = f"""# Commands

{GENERATED}

Every command takes `--help`, and those that print rows take [`--format`](tables.md#output-formats).
The knowledge base is `--kb PATH`, or else `$PERFKB_KB`, or else `perfkb.duckdb` in the current
folder. `perfkb --install-completion` sets up tab completion for bash, zsh or fish.

| Exit status | Meaning |
|---|---|
| 0 | Done |
| 1 | An `assert` was false, or a `gate` failed |
| 2 | The input was refused and nothing changed, or memory ran out |
| 70 | A bug in perfkb, with a traceback |
| 130, 141 | Ctrl-C, or a closed pipe |
"""
QUESTIONS_HEAD = f"""# Questions

{GENERATED}

Every question takes the same [clauses](language.md#clauses). Parameters in brackets are optional,
and any can be given by name. In place of an algorithm you can give a set, which acts as its virtual
best. The examples run in the folder of `perfkb demo`, after these imports:

```sh
perfkb import lzma.csv --as lzma
perfkb import tours.csv --as tours --trace evaluations
```
"""
COMMON = {"--kb", "--format", "--help"}
KINDS = {
    "attributes": "an attribute, or a list of them",
    "criterion": "a criterion",
    "numbers": "a number, or a list of them",
    "algorithm": "an algorithm",
    "algorithms": "a list of algorithms",
    "attribute": "an attribute",
    "expression": "an expression",
    "expressions": "a list of expressions",
    "figure": "figures, optionally named",
    "instance": "an instance",
    "model": "a model",
    "models": "a list of models",
    "number": "a number",
    "requirement": "a condition on options and models",
    "text": "a text",
    "value": "a value",
    "word": "a name",
    "words": "a list of names",
}


def table(header: list[str], rows: list[list[str]]) -> list[str]:
    lines = [
        "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"
        for row in (header, *rows)
    ]
    return [lines[0], "|---" * len(header) + "|", *lines[1:], ""] if rows else []


def leaves(command: Any, path: str) -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield path, command
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from leaves(subcommand, f"{path} {name}")


def command_lines(path: str, command: Any) -> list[str]:
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    usage = " ".join([path, *(argument_usage(p) for p in arguments)])
    lines = [f"## {usage}", ""]
    for paragraph in inspect.cleandoc(command.help).split("\n\n"):
        if paragraph.startswith("\b"):  # Click's mark for lines that it must not wrap
            lines += ["```sh", inspect.cleandoc(paragraph[1:]), "```", ""]
        else:
            lines += [paragraph, ""]
    rows = [[f"`{argument_usage(p)}`", p.help] for p in arguments if p.help]
    for option in command.params:
        if option not in arguments and not COMMON & set(option.opts):
            rows.append(option_row(option))
    return lines + table(["Parameter", "Meaning"], rows)


def option_row(option: Any) -> list[str]:
    value = "" if option.is_flag else f" {option.metavar or option.name.upper()}"
    meaning = option.help or ""
    if option.multiple:
        meaning += " Repeatable."
    if option.required:
        meaning += " Required."
    if option.default and not option.is_flag:
        meaning += f" Default: {option.default}."
    return [f"`{', '.join(option.opts)}{value}`", meaning.strip()]


def argument_usage(argument: Any) -> str:
    name = (argument.metavar or argument.name.upper()).strip("[].")
    if argument.nargs == -1:
        name += "..."
    return name if argument.required else f"[{name}]"


def commands() -> str:
    lines = [COMMANDS_HEAD]
    for path, command in leaves(typer.main.get_command(application()), "perfkb"):
        lines += command_lines(path, command)
    return "\n".join(lines)


def question_lines(kb: perfkb.KnowledgeBase, question: Question) -> list[str]:
    example = (
        question.example if " from " in question.example else f"{question.example} from solvers"
    )
    by_kind: dict[str, list[str]] = {}
    for parameter in question.parameters:
        by_kind.setdefault(KINDS[parameter.kind], []).append(f"`{parameter.name}`")
    lines = [f"## {question.name}", "", f"`{question.signature}`", "", question.description, ""]
    lines += [f"- {', '.join(names)}: {kind}" for kind, names in by_kind.items()]
    columns = ", ".join(f"`{column}`" for column in kb.query(example).columns)
    return [*lines, f"- Example: `{example}`", f"- Columns: {columns}", ""]


def questions() -> str:
    lines = [QUESTIONS_HEAD]
    with tempfile.TemporaryDirectory() as folder:
        kb, demo = perfkb.open(Path(folder, "kb.duckdb")), Path(str(files("perfkb.demo")))
        kb.import_(demo / "solvers.csv", name="solvers", cutoff=2, attributes=demo / "formulas.csv")
        kb.import_(demo / "sqlite.csv", name="sqlite")
        kb.import_(demo / "lzma.csv", name="lzma")
        kb.import_(demo / "tours.csv", name="tours", trace="evaluations")
        kb.model.learn("speed", "from sqlite among not batch")
        with reading(kb.path) as store:
            catalogue = Catalogue(store)
            listed = [catalogue[name] for name in catalogue.names()]
        for question in listed:
            lines += question_lines(kb, question)
    return "\n".join(lines)


if __name__ == "__main__":
    for page in (commands, questions):
        Path(__file__).with_name(f"{page.__name__}.md").write_text(page(), "utf-8")
