"""`perfkb query` and `perfkb sql`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

import perfkb
from perfkb.answers.presentation import PICTURE_SUFFIXES, check_kind
from perfkb.api.asking import AskingVerbs
from perfkb.cli.parameters import Format, Kb, Output
from perfkb.cli.render import note, show
from perfkb.expressions.tree import Scalar
from perfkb.language.values import Outside, value_written_as

Plot = Annotated[
    Path | None,
    typer.Option(
        "--plot", metavar="FILE", help="Draw the last answer: .png, .svg, .pdf, .html or .tex."
    ),
]
ChartKind = Annotated[
    str | None,
    typer.Option(
        "--chart",
        metavar="KIND",
        help="The kind of picture, such as cdf, profile or bars.",
    ),
]
Digits = Annotated[int | None, typer.Option(metavar="N", help="Round to N decimals.")]
Bare = Annotated[bool, typer.Option("--bare", help="Leave out the title and the caption.")]
Width = Annotated[
    str | None,
    typer.Option(metavar="LENGTH", help="The width in print: column, page, or such as 8.5cm."),
]
XRange = Annotated[str | None, typer.Option("--x", metavar="LOW,HIGH", help="The x axis's range.")]
YRange = Annotated[str | None, typer.Option("--y", metavar="LOW,HIGH", help="The y axis's range.")]
Mark = Annotated[
    str | None,
    typer.Option(metavar="ATTRIBUTE", help="The attribute that marks a scatter plot's points."),
]
Let = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=VALUE",
        help="Pass a number, true, false or a text. Repeat a name for a list.",
    ),
]


def _values(settings: Sequence[str]) -> dict[str, Outside]:
    lists: dict[str, list[Scalar]] = {}
    for setting in settings:
        name, has_value, text = setting.partition("=")
        if not has_value:
            raise perfkb.PerfkbError(f"--let takes NAME=VALUE, not: {setting}")
        lists.setdefault(name, []).append(value_written_as(text))
    return {name: items if len(items) > 1 else items[0] for name, items in lists.items()}


def _check_plot(plot: Path | None, chart: str | None) -> None:
    """Refuse a picture that cannot be drawn, before the query takes its time."""
    if plot:
        from perfkb.report.rendering import converter
        from perfkb.writers.destinations import check_suffix

        check_suffix(plot, PICTURE_SUFFIXES)
        check_kind(chart)
        if plot.suffix.lower() != ".tex":
            converter()
    elif chart:
        raise perfkb.PerfkbError("--chart needs a file to draw in", hint="Add --plot FILE.")


def query(
    text: Annotated[
        str | None, typer.Argument(metavar="TEXT", help="Statements, separated by semicolons.")
    ] = None,
    file: Annotated[
        Path | None, typer.Option(metavar="SCRIPT", help="Read the statements from a file.")
    ] = None,
    save: Annotated[
        str | None, typer.Option(metavar="NAME", help="Store the last answer, a model.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Overwrite the model that --save names.")
    ] = False,
    let: Let = None,
    plot: Plot = None,
    chart: ChartKind = None,
    digits: Digits = None,
    bare: Bare = False,
    width: Width = None,
    x: XRange = None,
    y: YRange = None,
    mark: Mark = None,
    kb: Kb = None,
    output: Output = Format.table,
) -> None:
    """Ask questions. `perfkb question list` shows them all.

    Each takes the clauses from, using, where, among, cutoff, missing, by, having, order by and top.

    \b
      perfkb query "rank using par2 where answer = 'unsat' by family top 3"
      perfkb query "rank top 10" --plot cactus.pdf
      perfkb query "table(solved) by family into 'families.tex'"
      perfkb query "diff('kissat-3.1.0', sbs) using par10"
      perfkb query "project(learn, fsync) from pg where revision = '9.0.4'"
      perfkb query "sbs where family = f" --let f=miter
      perfkb query "assert diff(candidate, baseline) >= 0 from nightly"
    """
    asking = AskingVerbs(kb)  # the other verbs take longer to load than most questions do
    _check_plot(plot, chart)
    if replace and save is None:
        raise perfkb.PerfkbError("--replace needs a model to store", hint="Add --save NAME.")
    answers = asking.script(
        text,
        file=file,
        save=None if plot else save,
        replace=replace,
        let=_values(let or ()),
        digits=digits,
        bare=bare,
        width=width,
        x=x,
        y=y,
        mark=mark,
    )
    if plot:
        if not answers:
            raise perfkb.PerfkbError("the query asks nothing that could be drawn")
        knowledge = perfkb.open(kb)
        picture = knowledge.plot(answers[-1], chart=check_kind(chart))
        if save is not None:
            knowledge.model.save(save, answers[-1].as_model(), replace)
        picture.save(plot)
    has_printed = False
    for answer in answers:
        if answer.presentation.file is None:
            if has_printed and output in (Format.table, Format.csv, Format.latex):
                print()
            has_printed = True
        show(answer, output)
    if plot:
        note(f"Wrote {plot}.")
    if not all(answer.holds for answer in answers):
        raise typer.Exit(1)


def sql(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="One SELECT.")],
    kb: Kb = None,
    output: Output = Format.table,
) -> None:
    """Read the raw data with SQL.

    The views are datasets, sources, runs, instances, algorithms, criteria, questions, spaces and
    models.

    \b
      perfkb sql "select status, count(*) from runs where dataset = 'sat2023' group by 1"
    """
    show(AskingVerbs(kb).sql(text), output)
