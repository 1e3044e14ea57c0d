"""What a column of an answer holds, so that nothing has to guess it from the column's name."""

from typing import Literal, NamedTuple


class Head(NamedTuple):
    """The algorithm that a column belongs to, and its `figure` if the table has several."""

    algorithm: str
    figure: str

    @property
    def column(self) -> str:
        return f"{self.algorithm} {self.figure}" if self.figure else self.algorithm


class Beside(NamedTuple):
    """A figure that people read in the cell of another, as a `template` such as `± {}` puts it."""

    figure: str
    template: str


class ColumnType(NamedTuple):
    """`interval` names the columns with the two ends of this one's.

    The numbers of a `setting` are never rounded, since the rounded one is another setting.
    """

    unit: Literal["s"] | None = None
    better: Literal["lower", "higher"] | None = None
    scale: Literal["linear", "log"] = "linear"
    interval: tuple[str, str] | None = None
    names_algorithms: bool = False
    setting: bool = False
    head: Head | None = None
    beside: Beside | None = None


UNTYPED = ColumnType()
SECONDS = ColumnType(unit="s")
SETTING = ColumnType(setting=True)
