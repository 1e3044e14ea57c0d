"""The options of the gate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated

from perfkb.options import File, Flag
from perfkb.readers.options import Input


@dataclass(frozen=True, kw_only=True)
class GateOptions:
    history: Annotated[str | None, Flag("The dataset with the earlier commits.", "DATASET")] = None
    base: Annotated[
        Input | Sequence[Input],
        Flag("The history's last commit. Without --history, the base's results.", "COMMIT|FILE"),
    ] = ()
    threshold: Annotated[
        str | float, Flag("The least change that counts, as 5% or 0.05.", "SHARE")
    ] = "5%"
    git: Annotated[
        File | None, Flag("Judge only by the ancestors of --base, or of HEAD.", "REPOSITORY")
    ] = None
    using: Annotated[str | None, Flag("The criterion, such as minimize(cpu).", "CRITERION")] = None
    among: Annotated[str | None, Flag("Which commits or builds to judge by.", "CONDITION")] = None
    columns: Annotated[
        Mapping[str, str], Flag("What a column is, as for import.", "COLUMN=ROLE", "--column")
    ] = field(default_factory=dict)
    plan: Annotated[File | None, Flag("Read tables and logs as this plan says.", "FILE")] = None
