"""What the user has said about the files to read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Request:
    """`cutoff` is the stated one, or the dataset's. With `needs_cutoff` false, timeouts may go without one.

    `algorithm` names the algorithm of a file that is one build.
    """

    cutoff: float | None = None
    needs_cutoff: bool = True
    measures: tuple[str, ...] = ()
    instances: tuple[str, ...] = ()
    algorithm: str | None = None
    reader: str | None = None
    encoding: str | None = None
