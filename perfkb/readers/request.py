"""What the user has said about the files to read."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Request:
    """`cutoff` is the stated one, or the dataset's. With `needs_cutoff` false, timeouts may go without one.

    `algorithm` names the algorithm of a file that is one build. `columns` gives roles by header, and `statuses` the
    meaning of words. `options` has the kind of each option of the dataset's space, and `texts` are the names that
    hold text in the dataset. `apart` are the measures that it keeps beside `time`.
    """

    cutoff: float | None = None
    needs_cutoff: bool = True
    measures: tuple[str, ...] = ()
    instances: tuple[str, ...] = ()
    algorithm: str | None = None
    reader: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    totals: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    statuses: Mapping[str, str] = field(default_factory=dict)
    options: Mapping[str, str] = field(default_factory=dict)
    texts: frozenset[str] = frozenset()
    apart: tuple[str, ...] = ()
