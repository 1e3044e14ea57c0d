"""`perfkb select`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import perfkb
from perfkb.cli.parameters import Format, Kb, Output
from perfkb.cli.render import show


def select(
    file: Annotated[
        Path, Argument(metavar="FILE", help="A row of features for each new instance.")
    ],
    clauses: Annotated[
        list[str] | None,
        Argument(
            metavar="[CLAUSES]", help="The runs to learn from: from, using, where, among, ..."
        ),
    ] = None,
    feature: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="An attribute to select by. Default: all numeric."),
    ] = None,
    cost: Annotated[
        str | None, Option(metavar="NAME", help="The attribute with the features' seconds.")
    ] = None,
    cluster: Annotated[
        str | None,
        Option(metavar="NAME", help="An attribute in which the new instances are of new kinds."),
    ] = None,
    slices: Annotated[
        bool, Option(help="Whether other algorithms may have short slices first.")
    ] = True,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The file's encoding, such as cp1252.")
    ] = None,
    kb: Kb = None,
    output: Output = Format.table,
) -> None:
    """Choose an algorithm for each new instance, by its features.

    The question `selector` says how well that works.

    \b
      perfkb select new.csv "from sat using par10" --feature family --feature size
    """
    answer = perfkb.open(kb).select(
        file,
        " ".join(clauses or ()),
        features=feature or (),
        cost=cost,
        cluster=cluster,
        slices=slices,
        encoding=encoding,
    )
    show(answer, output)
