"""The answers of `steps` and of the gate, which tell what matters first and fold the rest."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median
from typing import Any

from perfkb.answers.answer import Answer, Row
from perfkb.answers.captions import caption
from perfkb.answers.cells import TIME_UNITS, four_digits
from perfkb.answers.presentation import PLAIN
from perfkb.basis import changed
from perfkb.errors import counted, some
from perfkb.names import abbreviated

FOLDED = 5
"""From so many benchmarks on, the steps of one commit share a line."""
VERDICTS = ("worse", "better", "unclear", "new", "same")
_OF_ONE_BENCHMARK = {"instance", "algorithm", "before", "ratio", "low", "high", "certain"}
_OF_ONE_BENCHMARK |= {"probability", "leeway", "bisect"}
_MOST_FOLDED_ROWS = 200
"""GitHub takes 65,536 characters in a comment."""


class Steps(Answer):
    @property
    def caption(self) -> str:
        """A note counts the benchmarks and commits, in those words."""
        return caption(changed(self.basis, instances=0, algorithms=0))

    def folded(self) -> Answer:
        """Return the answer with one row for a commit that moves many benchmarks the same way."""
        if not {"instance", "after", "ratio", "low", "high"}.issubset(self.columns):
            return self
        shared = [column for column in self.columns if column not in _OF_ONE_BENCHMARK]
        keys = [(row["ratio"] is None, *map(row.get, shared)) for row in self.rows]
        counts = Counter(keys)
        lines = defaultdict(list)
        for at, key in enumerate(keys):
            lines[key if counts[key] >= FOLDED else at].append(self.rows[at])
        return changed(self, rows=list(map(_one_for, lines.values())))

    def shown_cells(self) -> dict[str, list[Any]]:
        cells = Answer.shown_cells(self.folded())
        for column in cells.keys() & {"before", "after", "bisect"}:
            cells[column] = [abbreviated(str(cell)) for cell in cells[column]]
        return cells


def _one_for(rows: Sequence[Row]) -> Row:
    """Sum up the rows of one commit. The surest of them says where the step is."""
    row = dict(max(rows, key=lambda row: (row.get("certain"), -row.get("leeway", 0))))
    for column, noun in (("instance", "benchmark"), ("algorithm", "algorithm")):
        if len(names := dict.fromkeys(own.get(column) for own in rows)) > 1:
            row[column] = f"{counted(len(names), noun)}: {some(names, 2)}"
    if row["ratio"] is not None:
        for column, figure in (("ratio", median), ("low", min), ("high", max)):
            row[column] = figure(own[column] for own in rows)
    return row


class Verdicts(Answer):
    """What the gate says of each benchmark, the worst first."""

    @property
    def holds(self) -> bool:
        return "worse" not in self["verdict"]

    @property
    def headline(self) -> str:
        counts = {verdict: self["verdict"].count(verdict) for verdict in VERDICTS}
        listed = ", ".join(f"{count:,} {verdict}" for verdict, count in counts.items() if count)
        return f"{'Passed' if self.holds else 'Failed'}: {listed}"

    @property
    def caption(self) -> str:
        return f"{self.headline}.\n{super().caption}"

    def shown_cells(self) -> dict[str, list[Any]]:
        """Benchmarks span many orders of magnitude, so each has its own unit."""
        is_time = self.basis.details["measure"] == "time"
        units = [_unit_of(row) if is_time else "" for row in self.rows]
        return {
            "benchmark": self["instance"],
            "before": list(map(_readable, self["before"], units)),
            "after": list(map(_readable, self["after"], units)),
            "change": list(map(_percent, self["ratio"])),
            "95% interval": [
                "" if row["low"] is None else f"{_percent(row['low'])} to {_percent(row['high'])}"
                for row in self.rows
            ],
            "verdict": self["verdict"],
        }

    def to_markdown(self) -> str:
        """Return a comment for a pull request."""
        from perfkb.answers.formats import as_markdown, escaped

        bare = changed(self, presentation=PLAIN._replace(bare=True))
        moved = sum(verdict in ("worse", "better") for verdict in self["verdict"])
        parts = [f"### Benchmarks. {self.headline}\n"]
        if moved:
            parts.append(as_markdown(bare.picked(range(min(moved, _MOST_FOLDED_ROWS)))))
        summary = counted(len(self) - moved, "other benchmark")
        parts.append(f"<details><summary>{summary}</summary>\n")
        if others := range(moved, len(self))[:_MOST_FOLDED_ROWS]:
            parts.append(as_markdown(bare.picked(others)))
        parts.append("</details>\n")
        return "\n".join([*parts, f"<sub>{escaped(super().caption)}</sub>\n"])


def _percent(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio - 1:+.1%}"


def _unit_of(row: Row) -> str:
    least = min((abs(row[side]) for side in ("before", "after") if row[side]), default=1)
    return next((unit for unit, factor in TIME_UNITS.items() if least * factor >= 1), "ns")


def _readable(value: float | None, unit: str) -> str:
    return "" if value is None else f"{four_digits(value * TIME_UNITS.get(unit, 1))} {unit}".strip()
