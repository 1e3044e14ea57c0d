"""`perfkb model`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import perfkb
from perfkb.api.models import ExportFormat, Goal, Method, Scale
from perfkb.cli.parameters import Format, Kb, Output, Replace, group
from perfkb.cli.render import note, show
from perfkb.readers.options import DecimalMark, Totals

app = group("Learn, store and take apart performance-influence models.")
Stored = Annotated[str, Argument(help="A stored model.")]
New = Annotated[str, Argument(help="The name to store the model under.")]
Clauses = Annotated[
    list[str] | None, Argument(metavar="[CLAUSES]", help="As in a query: from, using, where, ...")
]


@app.command()
def learn(
    name: New,
    clauses: Clauses = None,
    method: Annotated[
        Method | None, Option(metavar="NAME", help="compact (default), accurate or stepwise.")
    ] = None,
    term: Annotated[
        list[str] | None, Option("--term", metavar="TERM", help="A term to try, such as log(x).")
    ] = None,
    scale: Annotated[
        Scale | None,
        Option(metavar="linear|log", help="A sum or a product. By default the data decides."),
    ] = None,
    attribute: Annotated[
        list[str] | None,
        Option("--attribute", metavar="NAME", help="An instance attribute to use as an option."),
    ] = None,
    like: Annotated[
        list[str] | None,
        Option(metavar="MODEL", help="An earlier model to start from."),
    ] = None,
    replace: Replace = False,
    kb: Kb = None,
    output: Output = Format.table,
) -> None:
    """Learn a model from measured configurations, and store it.

    \b
      perfkb model learn old "from pg where revision = '9.0.0'"
      perfkb model learn size "from lzma using minimize(size)" --term "log(nice)"
      perfkb model learn pg "from pg by revision"      stores pg_9_0_0, pg_9_0_4, ...
      perfkb model learn new "from few" --like old
    """
    models = perfkb.open(kb).model
    stated = " ".join(clauses or ())
    answer = models.learn(
        name, stated, method, term or (), replace, scale, attribute or (), like or ()
    )
    show(answer, output)


# A formula may begin with a minus sign.
@app.command(context_settings={"ignore_unknown_options": True})
def add(
    name: New,
    formula: Annotated[
        str, Argument(help="A sum of terms over options; exp(...) for the log scale.")
    ],
    binary: Annotated[
        list[str] | None, Option(metavar="OPTION", help="An option that is 0 or 1.")
    ] = None,
    space: Annotated[
        str | None, Option(metavar="NAME", help="The stored space whose options these are.")
    ] = None,
    replace: Replace = False,
    kb: Kb = None,
    output: Output = Format.table,
) -> None:
    """Store a formula as a model.

    \b
      perfkb model add db "50 + 20*E + 1.5*D^2 - 10*E*C" --binary E --binary C
      perfkb model add spl "10 * root + 7 * HAVE_CRYPTO" --space berkeleydb
    """
    show(perfkb.open(kb).model.add(name, formula, binary or (), replace, space), output)


@app.command("list")
def list_(kb: Kb = None, output: Output = Format.table) -> None:
    """List the stored models.

    \b
      perfkb model list
    """
    show(perfkb.open(kb).model.list(), output)


@app.command("show")
def show_(name: Stored, kb: Kb = None, output: Output = Format.table) -> None:
    """Show a model's terms.

    \b
      perfkb model show db --format markdown
    """
    show(perfkb.open(kb).model.show(name), output)


@app.command()
def project(
    name: Stored,
    options: Annotated[list[str], Argument(help="Options, or names of groups.")],
    kb: Kb = None,
    output: Output = Format.table,
) -> None:
    """Show the terms that mention any of the options.

    \b
      perfkb model project db E
    """
    show(perfkb.open(kb).model.project(name, *options), output)


@app.command()
def diff(first: Stored, second: Stored, kb: Kb = None, output: Output = Format.table) -> None:
    """Subtract the second model from the first.

    \b
      perfkb model diff new old
    """
    show(perfkb.open(kb).model.diff(first, second), output)


@app.command()
def predict(
    name: Stored,
    file: Annotated[Path, Argument(help="Any table that import reads; - is standard input.")],
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The file's text encoding, such as cp1250.")
    ] = None,
    delimiter: Annotated[
        str | None, Option(metavar="CHARACTER", help="What separates the cells.")
    ] = None,
    decimal: Annotated[
        DecimalMark | None,
        Option(metavar="point|comma", help="The decimal mark, where 1,234 is ambiguous."),
    ] = None,
    totals: Annotated[
        Totals | None, Option(metavar="keep|drop", help="What to do with rows such as Total.")
    ] = None,
    kb: Kb = None,
    output: Output = Format.table,
) -> None:
    """Print a table of configurations with a prediction for each row.

    \b
      perfkb model predict db configurations.csv --format csv
    """
    show(perfkb.open(kb).model.predict(name, file, encoding, delimiter, decimal, totals), output)


@app.command()
def evaluate(
    name: Stored, clauses: Clauses = None, kb: Kb = None, output: Output = Format.table
) -> None:
    """Compare a model's predictions with measurements.

    \b
      perfkb model evaluate speed "from fresh"
      perfkb model evaluate old "where revision = '9.0.4'"
    """
    show(perfkb.open(kb).model.evaluate(name, " ".join(clauses or ())), output)


@app.command()
def optimize(
    name: Stored,
    clauses: Clauses = None,
    require: Annotated[
        list[str] | None,
        Option(metavar="CONDITION", help="A condition over the options, or on stored models."),
    ] = None,
    space: Annotated[
        str | None, Option(metavar="NAME", help="The stored space to choose from.")
    ] = None,
    goal: Annotated[
        Goal | None,
        Option(metavar="lowest|highest", help="Which is best. By default the criterion decides."),
    ] = None,
    kb: Kb = None,
    output: Output = Format.table,
) -> None:
    """Find the valid configuration that a model predicts to be best.

    \b
      perfkb model optimize speed --require "window >= 16"
      perfkb model optimize speed --require "bytes <= 50000"
      perfkb model optimize old "using minimize(performance)" --require fsync
    """
    show(
        perfkb.open(kb).model.optimize(name, " ".join(clauses or ()), require or (), space, goal),
        output,
    )


@app.command()
def export(
    name: Stored,
    form: Annotated[
        ExportFormat, Option("--format", metavar="python|latex|json", help="What to print it as.")
    ] = "python",
    kb: Kb = None,
) -> None:
    """Print a model as a Python module, a LaTeX equation or JSON.

    \b
      perfkb model export speed > speed.py
      perfkb model export speed --format latex
    """
    print(perfkb.open(kb).model.export(name, form), end="")


@app.command()
def drop(name: Stored, kb: Kb = None) -> None:
    """Remove a stored model.

    \b
      perfkb model drop db
    """
    perfkb.open(kb).model.drop(name)
    note(f"Dropped {name}.")
