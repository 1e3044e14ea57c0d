"""Chooses the chart that suits an answer, and fetches the runs that it needs."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from perfkb.answers.answer import Answer, Asked
from perfkb.answers.cells import cell_text, is_number
from perfkb.basis import StatedScope
from perfkb.errors import PerfkbError, some
from perfkb.questions.asking import ask
from perfkb.questions.catalogue import Catalogue
from perfkb.questions.clauses import AlgorithmSet, Clauses
from perfkb.questions.scope import Scope
from perfkb.report import bars, curves, scatter, term_charts, trends
from perfkb.report.drawn_runs import Outcomes, outcomes_of
from perfkb.report.kinds import check_kind
from perfkb.report.style import Chart
from perfkb.store.store import Store

CURVES = ("cactus", "cdf", "profile")
_SUITED = {
    "rank": (*CURVES, "bars"),
    **dict.fromkeys(("vbs", "sbs", "potential"), CURVES),
    **dict.fromkeys(("compare", "diff", "regressions"), ("scatter",)),
    "portfolio": ("sizes", *CURVES),
    "stability": ("ranks",),
    **dict.fromkeys(("evaluate", "residuals"), ("fit",)),
    "changes": ("terms",),
}
_BARS = {
    "rank": ("Ranking", "algorithm", "score", "score"),
    "contribution": (
        "Contributions to the virtual best",
        "algorithm",
        "shapley",
        "contribution",
        "marginal",
    ),
    "influence": ("Influence of each option", "option", "influence", "influence"),
    "schedule": ("Schedule", "algorithm", "seconds", "seconds"),
}
_CONTRIBUTIONS = "Shapley: an algorithm's fair share of the virtual best. Marginal: what would be lost without it."


class Drawing:
    """The charts of one answer without groups."""

    def __init__(self, store: Store, answer: Answer) -> None:
        self._answer = answer
        self._question, self._arguments, stated = answer.asked or Asked("", {}, StatedScope())
        self._scope = Scope(store, Clauses.of(stated))

    @property
    def kinds(self) -> Sequence[str]:
        """Those that suit the answer, the default first."""
        if "coefficient" in self._answer.columns:
            return ("terms",)
        if "along" in self._arguments:
            return ("revisions", "terms")
        if self._question == "rank" and not self.has_curves:
            return ("bars", *CURVES)
        return _SUITED.get(self._question, ("bars",))

    def chart(
        self, kind: str | None = None, order: Sequence[str] = (), log: bool | None = None
    ) -> Chart:
        """Panels of curves agree on the `order` that picks colours, and on a `log` scale."""
        kind = chosen(kind, self.kinds)
        if kind in CURVES:
            return curves.curves(
                kind, self._current(self.outcomes)._replace(log=log), self._algorithms(), order
            )
        draw: Callable[[], Chart] = getattr(self, f"_{kind}")
        return draw()

    @cached_property
    def outcomes(self) -> Outcomes:
        return outcomes_of(self._scope)

    def _current(self, outcomes: Outcomes) -> Outcomes:
        """The runs are read again, and must still be those that the answer's caption describes."""
        now, then = outcomes.basis, self._answer.basis
        named = {row["algorithm"] for row in self._answer.rows if "algorithm" in row}
        if (now.instances, now.algorithms) != (then.instances, then.algorithms) or named - {
            *outcomes.algorithms
        }:
            raise PerfkbError(
                "the dataset has changed since this answer was given",
                hint="Ask the question again.",
            )
        return outcomes

    @property
    def has_curves(self) -> bool:
        try:
            return self._answer.basis.instances > 1 and bool(self.outcomes)
        except PerfkbError:
            return False

    def _ask(self, question: str, **arguments: object) -> Answer:
        return ask(Catalogue(self._scope.store)[question], self._scope, arguments)

    def _algorithms(self) -> list[str]:
        """Those that the answer names, or else all; best first."""
        if self._question == "rank":
            return [row["algorithm"] for row in self._answer.rows]
        named = set(self._answer.rows[-1].get("algorithms") or self.outcomes.algorithms)
        return [row["algorithm"] for row in self._ask("rank").rows if row["algorithm"] in named]

    @property
    def _score(self) -> str:
        return f"{self._answer.basis.criterion} score"

    @property
    def _measure(self) -> str:
        return cell_text(self._answer.basis.measure or "the prediction")

    def _scatter(self) -> Chart:
        a, b = (each for each in self._arguments.values() if isinstance(each, AlgorithmSet))
        cluster = self._arguments.get("cluster")
        outcomes = self._current(
            outcomes_of(self._scope, (a, b), cluster.name if cluster else "family")
        )
        chart = scatter.scatter(outcomes, a, b)
        found = [_comparison(self._answer.rows[0])] if self._question == "compare" else []
        return chart._replace(notes=[*found, *scatter.unsolved(outcomes, a, b), *chart.notes])

    def _sizes(self) -> Chart:
        every = (
            self._answer
            if self._arguments.get("all")
            else self._ask("portfolio", **{**self._arguments, "all": True})
        )
        return trends.sizes(every.rows, self._score, self._ask("vbs").rows[0]["score"])

    def _ranks(self) -> Chart:
        columns = ("rank", "low", "high")
        chart = bars.intervals(
            "How certain the ranking is", self._answer.rows, "algorithm", columns, "rank", False
        )
        chart.spec["encoding"]["x"]["axis"]["tickMinStep"] = 1
        return chart

    def _terms(self) -> Chart:
        if "change" in self._answer.columns:
            return term_charts.changes(self._answer.rows, self._measure)
        return term_charts.coefficients(
            self._answer.rows, "log " * (self._answer.basis.scale == "log") + self._measure
        )

    def _revisions(self) -> Chart:
        along = self._arguments["along"]
        steps = [cell_text(value) for value in self._scope.values_of(along) if value is not None]
        return trends.drift(self._answer.rows, along.name, steps, self._measure)

    def _fit(self) -> Chart:
        from perfkb.questions.models.evaluate import predictions

        found = predictions(self._scope, self._arguments["m"])
        seen = np.broadcast_to(np.array(found.seen), len(found.measured))
        return scatter.fit(
            found.algorithms, found.measured, found.predicted, seen.tolist(), self._measure
        )

    def _bars(self) -> Chart:
        rows = self._answer.rows
        if self._question == "selector" and "gap_closed" in self._answer.columns:
            named = {"sbs": "single best", "score": "selector", "vbs": "virtual best"}
            rows = [{"choice": name, "score": rows[0][column]} for column, name in named.items()]
            return bars.bars(
                "Choosing an algorithm for each instance", rows, "choice", "score", self._score
            )
        if self._question in _BARS:
            title, label, value, axis, *inner = _BARS[self._question]
            axis = {"score": self._score, "influence": f"influence on {self._measure}"}.get(
                axis, axis
            )
            chart = bars.bars(title, rows, label, value, axis, *inner)
            return chart._replace(
                notes=[*[_CONTRIBUTIONS] * (self._question == "contribution"), *chart.notes]
            )
        numbers = [
            name for name in self._answer.columns if any(is_number(row[name]) for row in rows)
        ]
        texts = [name for name in self._answer.columns if name not in numbers]
        if not (numbers and texts and len(rows) > 1):
            hint = "Try rank, compare, portfolio, contribution, stability, learn, influence, evaluate or changes."
            raise PerfkbError(
                "no chart suits this answer: bars need several rows with a name and a number",
                hint=hint,
            )
        value = next((name for name in numbers if isinstance(rows[0][name], float)), numbers[0])
        return bars.bars(cell_text(f"{value} by {texts[0]}"), rows, texts[0], value, value)


def _comparison(row: Mapping[str, Any]) -> str:
    interval = "" if row["low"] is None else f" [{cell_text(row['low'])}, {cell_text(row['high'])}]"
    counts = ", ".join(f"{name} {row[name]:,}" for name in ("wins", "ties", "losses"))
    return f"Difference {cell_text(row['difference'])}{interval}; {counts}."


def chosen(kind: str | None, suited: Sequence[str]) -> str:
    check_kind(kind)
    if kind is not None and kind not in suited:
        raise PerfkbError(
            f"the chart '{kind}' does not suit this answer", hint=f"These do: {some(suited, 8)}."
        )
    return kind or suited[0]
