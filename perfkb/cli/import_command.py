"""`perfkb import`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

import perfkb
from perfkb.cli.parameters import Format, Kb, Output
from perfkb.cli.render import note, show
from perfkb.errors import Offer, PerfkbError, Unclear

Text = str | None
Texts = list[str] | None


def _meaning(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text, rich_help_panel="What the file means")


def _saving(metavar: str, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=text, rich_help_panel="How the file was saved")


def _growing(name: str, text: str, metavar: str | None = None) -> Any:
    return Option(name, metavar=metavar, help=text, rich_help_panel="Adding to a dataset")


def import_(
    context: Context,
    name: Annotated[
        str, Option("--as", metavar="DATASET", help="The dataset to make, or to add to.")
    ],
    files: Annotated[
        list[Path] | None,
        Argument(metavar="FILE", help="Result files, or a pattern of logs; - is standard input."),
    ] = None,
    cutoff: Annotated[
        float | None, Option(metavar="SECONDS", help="The time limit that the runs had.")
    ] = None,
    attributes: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A table that describes instances or algorithms."),
    ] = None,
    using: Annotated[
        Text, Option(metavar="CRITERION", help="The dataset's default criterion.")
    ] = None,
    missing: Annotated[
        Text, Option(metavar="worst|drop", help="The dataset's policy for missing runs.")
    ] = None,
    space: Annotated[
        Text, Option(metavar="NAME", help="The space that the configurations must be in.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show how the files are read, and store nothing.")
    ] = False,
    measure: Annotated[Texts, _meaning("COLUMN", "A column that holds a measure.")] = None,
    instance: Annotated[Texts, _meaning("COLUMN", "A column that names the instance.")] = None,
    algorithm: Annotated[
        Text, _meaning("NAME", "The algorithm, where a file is one build.")
    ] = None,
    column: Annotated[
        Texts,
        _meaning(
            "COLUMN=ROLE",
            "What a column is: algorithm, instance, repetition, option, time (UNIT), measure, "
            "status, attribute, ignore, or another of the manual's roles.",
        ),
    ] = None,
    status: Annotated[
        Texts, _meaning("WORD=STATUS", "What a word says about a run, as in DNF=timeout.")
    ] = None,
    metric: Annotated[
        Texts, _meaning("NAME=REGEX", "A measure, status or answer to find in each log.")
    ] = None,
    reader: Annotated[
        Text,
        _meaning("NAME", "A table's layout (long, wide or configurations), or a tool's format."),
    ] = None,
    across: Annotated[
        Text,
        _meaning("ROLE", "What a wide table's headers name: algorithm, instance or repetition."),
    ] = None,
    totals: Annotated[
        Text, _meaning("keep|drop", "For rows and columns called Total, Mean and the like.")
    ] = None,
    spellings: Annotated[
        Text, _meaning("keep|merge", "For names that differ only in case or spacing.")
    ] = None,
    plan: Annotated[
        Path | None, _meaning("FILE", "Read tables and logs as this plan says.")
    ] = None,
    save_plan: Annotated[
        Path | None, _meaning("FILE", "Write how the files were read, as TOML.")
    ] = None,
    member: Annotated[
        Texts,
        _saving(
            "NAME", "A member of the archive, or a sheet of the workbook.", "--member", "--sheet"
        ),
    ] = None,
    decimal: Annotated[
        Text, _saving("point|comma", "The decimal mark, where 1,234 is ambiguous.")
    ] = None,
    dates: Annotated[
        Text, _saving("day-first|month-first", "The order, where 03/04/2025 is ambiguous.")
    ] = None,
    header: Annotated[
        Text, _saving("LINES", "The header's line, its lines as in 1-2, or none.")
    ] = None,
    ragged: Annotated[
        bool, _saving("", "Rows may end early, or go on past the header.", "--ragged")
    ] = False,
    delimiter: Annotated[
        Text, _saving("CHARACTER", "What separates the cells, where it is not recognised.")
    ] = None,
    encoding: Annotated[Text, _saving("NAME", "If not UTF-8, UTF-16 or Windows-1252.")] = None,
    match: Annotated[
        Text, _growing("--match", "The file names its instances by this attribute.", "ATTRIBUTE")
    ] = None,
    replace: Annotated[bool, _growing("--replace", "Overwrite stored runs that differ.")] = False,
    as_repetitions: Annotated[
        bool, _growing("--as-repetitions", "Add the runs as further repetitions.")
    ] = False,
    kb: Kb = None,
    output: Output = Format.table,
) -> None:
    """Import result files, and print what was understood.

    \b
      perfkb import main.csv --as sat2023 --cutoff 5000 --attributes instances.csv
      perfkb import results.xlsx --sheet March --as march \\
          --column Program=algorithm --status DNF=timeout
      perfkb import mine.csv --as sat2023 --algorithm mine --match filename
      perfkb import postgresql.csv --as pg --using "minimize(performance)"
      perfkb import 'logs/{algorithm}/{instance}.*' --as sat --metric 'conflicts=conflicts: +(\\d+)'
    """
    options: dict[str, Any] = {
        "name": name,
        "cutoff": cutoff,
        "attributes": attributes or (),
        "measures": measure or (),
        "instances": instance or (),
        "algorithm": algorithm,
        "columns": _pairs(column, "--column takes COLUMN=ROLE"),
        "statuses": _pairs(status, "--status takes WORD=STATUS"),
        "metrics": metric or (),
        "space": space,
        "using": using,
        "missing": missing,
        "match": match,
        "members": member or (),
        "plan": plan,
        "save_plan": save_plan,
        "reader": reader,
        "across": across,
        "header": header,
        "ragged": ragged,
        "dates": dates,
        "spellings": spellings,
        "encoding": encoding,
        "delimiter": delimiter,
        "decimal": decimal,
        "totals": totals,
        "replace": replace,
        "as_repetitions": as_repetitions,
        "dry_run": dry_run,
    }
    knowledge_base = perfkb.open(kb)
    try:
        answer = knowledge_base.import_(*files or (), **options)
    except Unclear as unclear:
        stated = kb or (context.parent and context.parent.params["kb"])
        unclear.further_flags = ["--kb", str(stated)] if stated else []
        if not (sys.stdin.isatty() and sys.stderr.isatty() and unclear.can_repeat):
            raise
        answer = knowledge_base.import_(*files or (), **options | _picked(unclear).options)
    show(answer, output)


def _picked(unclear: Unclear) -> Offer:
    note(str(unclear))
    numbers = {str(number): offer for number, offer in enumerate(unclear.offers, 1)}
    while True:
        question = f"\nImport which ({', '.join(numbers)})? Enter alone imports nothing: "
        print(question, end="", file=sys.stderr, flush=True)
        reply = sys.stdin.readline().strip()
        if not reply:
            raise PerfkbError("no reading was chosen, so nothing was imported")
        if reply in numbers:
            return numbers[reply]


def _pairs(texts: Texts, form: str) -> dict[str, str]:
    pairs = {}
    for text in texts or ():
        key, equals, value = text.rpartition("=")
        if not equals:
            raise PerfkbError(f"{form}, but '{text}' has no =")
        pairs[key.strip()] = value.strip()
    return pairs
