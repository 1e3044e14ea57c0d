"""The arguments of an import, as one value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from perfkb.api.verbs import File
from perfkb.readers.doubts import Options, flags_of, merged
from perfkb.readers.logs.metrics import parse_metrics
from perfkb.readers.request import Request, Role, checked

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class ImportOptions:
    """The keyword arguments of `import_`, in the order in which an offer lists their flags."""

    name: str
    cutoff: float | None
    attributes: "Sequence[File | DataFrame]"
    measures: tuple[str, ...]
    instances: tuple[str, ...]
    algorithm: str | None
    columns: Mapping[str, str] | None
    statuses: Mapping[str, str] | None
    metrics: tuple[str, ...]
    space: str | None
    using: str | None
    missing: str | None
    match: str | None
    members: tuple[str, ...]
    plan: File | None
    save_plan: File | None
    reader: str | None
    across: str | None
    header: str | int | None
    ragged: bool
    encoding: str | None
    delimiter: str | None
    decimal: str | None
    dates: str | None
    totals: str | None
    spellings: str | None
    replace: bool
    as_repetitions: bool
    dry_run: bool

    def plus(self, further: Options) -> "ImportOptions":
        return ImportOptions(**merged(vars(self), further))

    def changes_since(self, earlier: "ImportOptions") -> Options:
        before = vars(earlier)
        return {key: value for key, value in vars(self).items() if value is not before[key]}

    def flags(self) -> list[str]:
        others = {key: value for key, value in vars(self).items() if key != "name"}
        return flags_of({"as": self.name, **others})

    def request(self) -> Request:
        """The part that says how to read the files."""
        request = Request(
            cutoff=self.cutoff,
            measures=self.measures,
            instances=self.instances,
            algorithm=self.algorithm,
            reader=self.reader,
            across=self.across,
            encoding=self.encoding,
            delimiter=self.delimiter,
            decimal=self.decimal,
            dates=self.dates,
            header=None if self.header is None else str(self.header),
            ragged=self.ragged,
            totals=self.totals,
            spellings=self.spellings,
            missing=self.missing,
            columns={name: Role.parse(role) for name, role in (self.columns or {}).items()},
            statuses={str(word): status for word, status in (self.statuses or {}).items()},
            metrics=self._metrics(),
        )
        return checked(request)

    def _metrics(self) -> dict[str, str]:
        metrics = parse_metrics(self.metrics, taken=()).values()
        return {metric.label: metric.expression.pattern for metric in metrics}
