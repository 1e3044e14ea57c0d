"""What a reader hands to the store."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from perfkb.store.records import Attribute, Field, NameParts, Origin


@dataclass
class Batch:
    """The runs of one file, staged in a workspace.

    `runs` is a SELECT with the columns algorithm, instance, repetition, status and answer, and v0,
    v1, ... for the `fields`, of which a trace may be text.
    A row with a null status is no run, but makes its names known.

    Unless the runs are `numbered`, the repetition only puts those of a pair in order. `repeats`
    says that the format has repetitions, so that a pair which comes again is no surprise. Unless
    `states_status`, the file has no statuses, and `solved` only means that the run has a value.

    `configured` algorithms are identified by their options, and may be `named_by_options` too.
    If options are `conditional`, one that a file or the dataset lacks was just never set there.
    `names` spares the store a pass over the runs, where the reader knows all its `algorithm`s or
    `instance`s, in the file's order; `name_parts` are by owner likewise. `definitions`, by kind
    and name, come with an export. `parameters` are what `--column` can name in a tool's file.

    `aliases` are the dataset's names for algorithms that the file calls otherwise.

    `unfinished` is a field's name, and the text in it that marks a run which may still go on. A
    stored run with that mark gives way to a later one.
    """

    layout: str
    runs: str
    fields: list[Field]
    numbered: bool = False
    configured: bool = False
    named_by_options: bool = False
    conditional: bool = False
    repeats: bool = False
    instance_attributes: list[Attribute] = field(default_factory=list)
    algorithm_attributes: list[Attribute] = field(default_factory=list)
    cutoff: float | None = None
    criterion: str | None = None
    missing: str | None = None
    space: str | None = None
    definitions: dict[tuple[str, str], str] = field(default_factory=dict)
    names: dict[str, list[str]] = field(default_factory=dict)
    name_parts: dict[str, NameParts] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)
    origins: list[Origin] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    states_status: bool = True
    unfinished: tuple[str, str] | None = None
    parameters: list[str] = field(default_factory=list)
