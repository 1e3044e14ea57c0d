"""`perfkb import`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import perfkb
from perfkb.cli.parameters import Format, Kb, Output
from perfkb.cli.render import show


def import_(
    name: Annotated[str, Option("--as", metavar="DATASET", help="The dataset to make, or to add to.")],
    files: Annotated[list[Path] | None, Argument(metavar="FILE", help="Result files, in any known layout.")] = None,
    cutoff: Annotated[float | None, Option(metavar="SECONDS", help="The time limit that the runs had.")] = None,
    attributes: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A table that describes instances or algorithms.")
    ] = None,
    measure: Annotated[list[str] | None, Option(metavar="COLUMN", help="A column that holds a measure.")] = None,
    instance: Annotated[list[str] | None, Option(metavar="COLUMN", help="A column that names the instance.")] = None,
    algorithm: Annotated[str | None, Option(metavar="NAME", help="The algorithm, where a file is one build.")] = None,
    space: Annotated[str | None, Option(metavar="NAME", help="The space that the configurations are from.")] = None,
    using: Annotated[str | None, Option(metavar="CRITERION", help="The dataset's default criterion.")] = None,
    missing: Annotated[str | None, Option(metavar="worst|drop", help="The dataset's policy for missing runs.")] = None,
    match: Annotated[
        str | None, Option(metavar="ATTRIBUTE", help="Join the file's instances by this attribute.")
    ] = None,
    reader: Annotated[str | None, Option(metavar="NAME", help="The layout, where it is not recognised.")] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252.")] = None,
    replace: Annotated[bool, Option("--replace", help="Overwrite stored runs that differ.")] = False,
    as_repetitions: Annotated[bool, Option("--as-repetitions", help="Add the runs as further repetitions.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show how the files are read, and store nothing.")] = False,
    kb: Kb = None,
    output: Output = Format.table,
) -> None:
    """Import result files, and print what was understood.

    \b
      perfkb import main.csv --as sat2023 --cutoff 5000 --attributes instances.csv
      perfkb import answers.csv runtimes.csv --as sat2014
      perfkb import postgresql.csv --as pg --using "minimize(performance)"
    """
    answer = perfkb.open(kb).import_(
        *files or (),
        name=name,
        cutoff=cutoff,
        attributes=attributes or (),
        measures=measure or (),
        instances=instance or (),
        algorithm=algorithm,
        space=space,
        using=using,
        missing=missing,
        match=match,
        reader=reader,
        encoding=encoding,
        replace=replace,
        as_repetitions=as_repetitions,
        dry_run=dry_run,
    )
    show(answer, output)
