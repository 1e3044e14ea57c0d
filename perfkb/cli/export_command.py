"""`perfkb export`."""

from typing import Annotated

from typer import Argument, Option

import perfkb
from perfkb.cli.parameters import Kb, group
from perfkb.cli.render import note

app = group("")


@app.command()
def export(
    dataset: Annotated[str, Argument(metavar="DATASET", help="The dataset to write.")],
    file: Annotated[
        str,
        Argument(metavar="FILE", help="NAME.csv, NAME.parquet, or a folder for an ASlib scenario."),
    ],
    to: Annotated[
        str | None, Option(metavar="csv|parquet|aslib", help="What to write, whatever the name.")
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Overwrite the file if it exists.")] = False,
    private: Annotated[
        bool, Option("--private", help="Include host names and the programs' raw output.")
    ] = False,
    kb: Kb = None,
) -> None:
    """Write a dataset to a file that imports again.

    \b
      perfkb export sat2023 runs.csv
      perfkb export sat2023 runs.parquet
      perfkb export sat2023 scenario/
    """
    note(perfkb.open(kb).export(dataset, file, to=to, replace=replace, private=private).caption)
