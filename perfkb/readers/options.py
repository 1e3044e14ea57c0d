"""The options of an import. Its flags, the library's keywords and a plan's settings follow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal, Protocol

from perfkb.options import File, Flag


class DataFrame(Protocol):
    """A table of pandas or Polars."""

    @property
    def columns(self) -> object: ...


Input = File | DataFrame
DecimalMark = Literal["point", "comma", ".", ","]
Totals = Literal["keep", "drop"]


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    """Help and offers list the flags in this order."""

    name: Annotated[str | None, Flag("The dataset to make, or to add to.", "DATASET", "--as")] = (
        None
    )
    cutoff: Annotated[
        float | Literal["none"] | None,
        Flag("The time limit that the runs had, or none.", "SECONDS", in_plan=True),
    ] = None
    attributes: Annotated[
        Input | Sequence[Input], Flag("A table that describes instances or algorithms.", "FILE")
    ] = ()
    git: Annotated[
        File | None, Flag("The algorithms are commits of this repository.", "REPOSITORY")
    ] = None

    # What the file means
    measures: Annotated[
        Sequence[str], Flag("A column that holds a measure.", "COLUMN", "--measure")
    ] = ()
    instances: Annotated[
        Sequence[str], Flag("A column that names the instance.", "COLUMN", "--instance")
    ] = ()
    algorithm: Annotated[
        str | None, Flag("The algorithm's name, if the whole file is one.", "NAME")
    ] = None
    columns: Annotated[
        Mapping[str, str],
        Flag(
            "What a column is: algorithm, instance, repetition, option, time (UNIT), measure, "
            "status, attribute, ignore, or another of the manual's roles.",
            "COLUMN=ROLE",
            "--column",
        ),
    ] = field(default_factory=dict)
    statuses: Annotated[
        Mapping[str, str],
        Flag("The status that a word means, as in DNF=timeout.", "WORD=STATUS", "--status"),
    ] = field(default_factory=dict)
    metrics: Annotated[
        Sequence[str],
        Flag("A measure, status or answer to find in each log.", "NAME=REGEX", "--metric"),
    ] = ()
    trace: Annotated[
        str | None,
        Flag(
            "The column that is the clock of a run's progress, or none. For logs, NAME=REGEX.",
            "CLOCK",
            in_plan=True,
        ),
    ] = None

    # The dataset
    space: Annotated[str | None, Flag("The space that the configurations must be in.", "NAME")] = (
        None
    )
    using: Annotated[str | None, Flag("The dataset's default criterion.", "CRITERION")] = None
    missing: Annotated[
        Literal["worst", "drop", "estimate"] | None, Flag("The dataset's policy for missing runs.")
    ] = None
    match: Annotated[
        str | None, Flag("The attribute by which the file names instances.", "ATTRIBUTE")
    ] = None

    # How the file was saved
    members: Annotated[
        Sequence[str],
        Flag(
            "An archive's member, a workbook's sheet, or a knowledge base's dataset.",
            "NAME",
            "--member --sheet",
        ),
    ] = ()
    plan: Annotated[File | None, Flag("Read tables and logs as this plan says.", "FILE")] = None
    save_plan: Annotated[File | None, Flag("Write how the files were read, as TOML.", "FILE")] = (
        None
    )
    reader: Annotated[
        str | None,
        Flag("A table's layout (long, wide or configurations), or a tool's format.", "NAME"),
    ] = None
    across: Annotated[
        Literal["algorithm", "instance", "repetition"] | None,
        Flag(
            "What a wide table's headers name: algorithm, instance or repetition.",
            "ROLE",
            in_plan=True,
        ),
    ] = None
    header: Annotated[
        str | int | None,
        Flag("The header's line, its lines as in 1-2, or none.", "LINES", in_plan=True),
    ] = None
    rows: Annotated[
        str | None, Flag("The only lines to read, as in 3-163, 20- or 1-9,40-49.", "LINES")
    ] = None
    ragged: Annotated[bool, Flag("Rows may end early, or go on past the header.", in_plan=True)] = (
        False
    )
    encoding: Annotated[
        str | None,
        Flag("The encoding, if not UTF-8, UTF-16 or Windows-1252.", "NAME", in_plan=True),
    ] = None
    delimiter: Annotated[
        str | None,
        Flag("What separates the cells, where it is not recognised.", "CHARACTER", in_plan=True),
    ] = None
    decimal: Annotated[
        DecimalMark | None,
        Flag("The decimal mark, where 1,234 is ambiguous.", "point|comma", in_plan=True),
    ] = None
    dates: Annotated[
        Literal["day-first", "month-first"] | None,
        Flag("How to read a date such as 03/04/2025.", in_plan=True),
    ] = None
    totals: Annotated[
        Totals | None,
        Flag("What to do with rows and columns such as Total or Mean.", in_plan=True),
    ] = None
    spellings: Annotated[
        Literal["keep", "merge"] | None,
        Flag("What to do with names that differ only in case or spacing.", in_plan=True),
    ] = None

    # Adding to a dataset
    replace: Annotated[bool, Flag("Overwrite stored runs that differ.")] = False
    as_repetitions: Annotated[bool, Flag("Add the runs as further repetitions.")] = False
    dry_run: Annotated[bool, Flag("Show how the files are read, and store nothing.")] = False
