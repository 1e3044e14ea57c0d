"""Which charts suit an answer, and what each of them is drawn from."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from string import Template
from typing import Any

import numpy as np

from perfkb.answers.answer import Answer, Asked
from perfkb.answers.cells import cell_text, is_number
from perfkb.answers.display_names import presented
from perfkb.answers.models import ModelRows, ModelTerms
from perfkb.answers.presentation import CURVES, KINDS, Kind, Presentation, check_kind
from perfkb.basis import Basis, StatedScope
from perfkb.errors import PerfkbError, some
from perfkb.questions.asking import ask_one
from perfkb.questions.catalogue import Catalogue
from perfkb.questions.clauses import VIRTUAL_BEST, AlgorithmSet, Clauses, Named
from perfkb.questions.models.model_data import background_of
from perfkb.questions.performances import performances_of
from perfkb.questions.selection import Selection
from perfkb.report import (
    bars,
    curves,
    effect_charts,
    growth_chart,
    rank_charts,
    scatter,
    speedup_chart,
    term_charts,
    trends,
)
from perfkb.report.drawn_runs import Outcomes, outcomes_of
from perfkb.report.plot import Plot
from perfkb.report.progress_charts import progress_chart
from perfkb.store.store import Store


class Drawing:
    """One answer without groups, and what its charts need to know besides its rows."""

    def __init__(self, store: Store, answer: Answer) -> None:
        asked = answer.asked or Asked("", {}, StatedScope())
        self.answer = answer
        self.shown = answer.presentation
        self.arguments = asked.arguments
        self.selection = Selection(store, Clauses.of(asked.scope))
        self.declared, self.bars = declared_charts(store, answer)

    def chart(self, kind: str | None = None, look: curves.Shared = curves.ALONE) -> Plot:
        """The chart of that kind, or the default one. Panels of curves share a `look`."""
        wanted = chosen(kind, self.kinds)
        return _curves(wanted, look, self) if wanted in CURVES else _DRAW[wanted](self)

    @cached_property
    def kinds(self) -> list[Kind]:
        """Those that suit the answer, the default first."""
        kinds = [kind for kind in self.declared if kind in (*CURVES, *_DRAW)]
        if "along" not in self.arguments:
            kinds = [kind for kind in kinds if kind != "revisions"]
        if "bars" in kinds and kinds[0] in CURVES and not self.has_curves:
            kinds.sort(key=lambda kind: kind != "bars")
        return kinds or ["bars"]

    @cached_property
    def outcomes(self) -> Outcomes:
        return self.renamed(outcomes_of(self.selection))

    def renamed(self, outcomes: Outcomes) -> Outcomes:
        return outcomes._replace(algorithms=self.shown.display_names(outcomes.algorithms))

    @property
    def has_curves(self) -> bool:
        try:
            return self.answer.basis.instances > 1 and bool(self.outcomes)
        except PerfkbError:
            return False

    def check_unchanged(self, outcomes: Outcomes) -> None:
        """The runs are read again, and must still be those that the answer's caption describes."""
        self.check_size(outcomes.basis)
        named = {row["algorithm"] for row in self.answer.body if "algorithm" in row}
        if not named.issubset(outcomes.algorithms):
            raise _outdated()

    def check_size(self, now: Basis) -> None:
        then = self.answer.basis
        if (now.instances, now.algorithms) != (then.instances, then.algorithms):
            raise _outdated()

    def ask(self, question: str, **arguments: object) -> Answer:
        """Another question in the same scope."""
        answer = ask_one(question, self.selection, **arguments)
        return presented(answer, self.shown)

    @property
    def score(self) -> str:
        return f"{self.answer.basis.criterion} score"

    @property
    def measure(self) -> str:
        return cell_text(self.answer.basis.measure or "the prediction")


def _outdated() -> PerfkbError:
    message = "the dataset has changed since this answer was given"
    return PerfkbError(message, hint="Ask the question again.")


def declared_charts(store: Store, answer: Answer) -> tuple[list[Kind], Mapping[str, Any]]:
    """The kinds that the answer's question declares, and what it says of its bars."""
    if isinstance(answer, ModelTerms):
        return ["terms", "effects"], {}
    catalogue = Catalogue(store)
    if answer.heads or not answer.asked or answer.asked.question not in catalogue:
        return [], {}
    question = catalogue[answer.asked.question]
    return [chosen(str(kind), KINDS) for kind in question.charts], question.bars


def _curves(kind: Kind, look: curves.Shared, drawing: Drawing) -> Plot:
    drawing.check_unchanged(drawing.outcomes)
    if drawing.shown.log is not None:
        look = look._replace(log=drawing.shown.log)
    best = drawing.shown.names.get(VIRTUAL_BEST, "")
    outcomes, ranked = drawing.outcomes, _best_first(drawing)
    if sets := _sets_of(drawing):
        best = best or f"virtual best of {len(outcomes.algorithms):,}"
        values = np.array([*outcomes.values, *map(outcomes.best_of, sets.values())])
        outcomes = outcomes._replace(algorithms=[*outcomes.algorithms, *sets], values=values)
    return curves.curves(kind, outcomes, [*sets, *ranked], look, best)


def _sets_of(drawing: Drawing) -> dict[str, list[str]]:
    """The members of each portfolio that has a row in a table."""
    figures, shown = drawing.arguments.get("figures"), drawing.shown
    sets = figures.sets.items() if figures else ()
    return {shown.names.get(row, row): shown.display_names(own.names) for row, own in sets if own}


def _boxes(drawing: Drawing) -> Plot:
    sets = [given for given in drawing.arguments.values() if isinstance(given, AlgorithmSet)]
    performances = performances_of(drawing.selection, sets, reads="order")
    drawing.check_size(performances.basis)
    found = rank_charts.scores_of_runs(performances)
    scores = dict(zip(drawing.shown.display_names(found), found.values(), strict=True))
    names = sorted(scores) if sets else _best_first(drawing)
    axis = drawing.score
    return rank_charts.boxes({name: scores[name] for name in names}, axis, drawing.shown.log)


def _best_first(drawing: Drawing) -> Sequence[str]:
    """The algorithms that the answer names, or else all."""
    if "algorithm" in drawing.answer.columns:
        return [row["algorithm"] for row in drawing.answer.body]
    named = set(drawing.answer.rows[-1].get("algorithms") or drawing.outcomes.algorithms)
    return [row["algorithm"] for row in drawing.ask("rank").rows if row["algorithm"] in named]


def _scatter(drawing: Drawing) -> Plot:
    a, b = (given for given in drawing.arguments.values() if isinstance(given, AlgorithmSet))
    cluster = drawing.arguments.get("cluster")
    mark = drawing.shown.mark or (cluster.name if cluster else None)
    outcomes = drawing.renamed(outcomes_of(drawing.selection, (a, b), mark))
    drawing.check_unchanged(outcomes)
    a, b = _shown_set(a, drawing.shown), _shown_set(b, drawing.shown)
    chart = scatter.scatter(outcomes, a, b, drawing.shown)
    found = (
        [_comparison(drawing.answer.rows[0])]
        if {"difference", "low", "high", "wins"} <= {*drawing.answer.columns}
        else []
    )
    return chart._replace(notes=[*found, *scatter.unsolved(outcomes, a, b), *chart.notes])


def _shown_set(algorithms: AlgorithmSet, shown: Presentation) -> AlgorithmSet:
    members = tuple(map(Named, shown.display_names(algorithms.names)))
    return AlgorithmSet(members, members[0].name if len(members) == 1 else algorithms.label)


def _history(drawing: Drawing) -> Plot:
    from perfkb.questions.algorithms.timelines import timelines_of
    from perfkb.report.history_charts import history

    found = timelines_of(drawing.selection, drawing.arguments.get("along"))
    drawing.check_size(found.basis)
    commits = drawing.shown.display_names(found.commits)
    return history(found, drawing.answer.rows, commits)


def _front(drawing: Drawing) -> Plot:
    from perfkb.questions.algorithms.pareto import trade_offs
    from perfkb.report.front_chart import front

    found = trade_offs(drawing.selection, drawing.arguments["criteria"])
    drawing.check_size(found.basis)
    chosen = {row["algorithm"] for row in drawing.answer.rows}
    return front(found, drawing.shown.display_names(found.algorithms), chosen)


def _comparison(row: Mapping[str, Any]) -> str:
    interval = "" if row["low"] is None else f" [{cell_text(row['low'])}, {cell_text(row['high'])}]"
    counts = ", ".join(f"{name} {row[name]:,}" for name in ("wins", "ties", "losses"))
    return f"Difference {cell_text(row['difference'])}{interval}; {counts}."


def _sizes(drawing: Drawing) -> Plot:
    every_size = drawing.answer
    if not drawing.arguments.get("all"):
        every_size = drawing.ask("portfolio", **{**drawing.arguments, "all": True})
    return trends.sizes(every_size.rows, drawing.score, drawing.ask("vbs").rows[0]["score"])


def _terms(drawing: Drawing) -> Plot:
    answer, measure = drawing.answer, drawing.measure
    if not isinstance(answer, ModelTerms):
        return term_charts.changes(answer.rows, measure)
    return term_charts.whole_effects(
        answer.rows, answer.whole, measure, answer.whole.scale == "log"
    )


def _statements(drawing: Drawing) -> Plot:
    return effect_charts.statements(drawing.answer.rows, drawing.measure)


def _effects(drawing: Drawing) -> Plot:
    from perfkb.influence.explaining.profiles import SPREAD, profiles_of

    model = (
        drawing.answer.whole if isinstance(drawing.answer, ModelTerms) else drawing.arguments["m"]
    )
    background, _ = background_of(drawing.selection, model, drawing.arguments.get("space"))
    profiles = profiles_of(background)
    return effect_charts.panels(profiles, drawing.measure, background.is_relative, SPREAD)


def _growth(drawing: Drawing) -> Plot:
    from perfkb.influence.growth.runs import pooled
    from perfkb.questions.models.growth_runs import growth_runs

    assert isinstance(drawing.answer, ModelRows)
    sizes, models = drawing.arguments["n"], drawing.answer.models
    series, of_instances, *_ = growth_runs(drawing.selection, sizes)
    own_names = dict(zip(drawing.shown.display_names(list(series)), series, strict=True))
    laws = {}
    for row in drawing.answer.rows:
        name = own_names.get(row["algorithm"], "")
        if name in models:
            runs = pooled(series[name].runs, bool(of_instances))
            laws[row["algorithm"]] = growth_chart.Drawn(*runs[:3], models[name], row)
    names = [size.name for size in sizes]
    return growth_chart.growth(laws, names, drawing.measure, drawing.arguments.get("at"))


def _speedups(drawing: Drawing) -> Plot:
    workers, weak = drawing.arguments["p"], drawing.arguments.get("weak", False)
    return speedup_chart.speedups(drawing.answer.rows, workers.name, weak)


def _revisions(drawing: Drawing) -> Plot:
    along = drawing.arguments["along"]
    steps = [cell_text(value) for value in drawing.selection.values_of(along) if value is not None]
    return trends.drift(drawing.answer.rows, along.name, steps, drawing.measure)


def _fit(drawing: Drawing) -> Plot:
    from perfkb.questions.models.evaluate import predictions

    found = predictions(drawing.selection, drawing.arguments["m"])
    seen = np.broadcast_to(np.array(found.seen), len(found.measured)).tolist()
    return scatter.fit(found.algorithms, found.measured, found.predicted, seen, drawing.measure)


def _bars(drawing: Drawing, from_zero: bool = True) -> Plot:
    """A bar for each row, or a point with its interval, as the question declares them."""
    answer, declared = drawing.answer, drawing.bars
    names = {"score": drawing.score, "measure": drawing.measure}
    for parameter, given in drawing.arguments.items():
        if isinstance(given, AlgorithmSet):
            names[parameter] = _shown_set(given, drawing.shown).label

    def text(key: str, default: str) -> str:
        return cell_text(Template(declared.get(key, default)).safe_substitute(names))

    rows = _labelled_rows(answer, declared)
    if rows is None:
        label, value = _any_columns(answer)
        declared = {"value": value, "title": f"{value} by {label}".replace("$", "$$")}
        rows = [row | {_LABEL: row[label]} for row in answer.rows]
    value = declared["value"]
    title, axis = text("title", value), text("axis", value)
    if ends := answer.type_of(value).interval:
        rows = [row | {"low": row.get(ends[0]), "high": row.get(ends[1])} for row in rows]
        chart = bars.intervals(title, rows, _LABEL, value, axis, zero=from_zero)
    else:
        chart = bars.bars(title, rows, _LABEL, value, axis, declared.get("inner"))
    return chart._replace(notes=[*filter(None, [text("note", "")]), *chart.notes])


def _labelled_rows(answer: Answer, declared: Mapping[str, Any]) -> list[dict[str, Any]] | None:
    """None unless the answer has the declared columns. `across` makes bars of one row's columns."""
    across = declared.get("across", {})
    label = Template(declared.get("label", ""))
    needed = across or [
        *label.get_identifiers(),
        declared.get("value"),
        *filter(None, [declared.get("inner")]),
    ]
    if not set(answer.columns).issuperset(needed):
        return None
    if across:
        return [
            {_LABEL: name, declared["value"]: answer[0][column]} for column, name in across.items()
        ]
    return [
        row
        | {_LABEL: label.safe_substitute({name: cell_text(cell, 4) for name, cell in row.items()})}
        for row in answer.rows
    ]


def _any_columns(answer: Answer) -> tuple[str, str]:
    """The first column of texts, and the first of floats or else of any numbers."""
    columns, rows = answer.columns, answer.rows
    numbers = [name for name in columns if any(is_number(row[name]) for row in rows)]
    texts = [name for name in columns if name not in numbers]
    if answer.heads:
        hint = "`rank` with the same `by` has a heatmap."
        raise PerfkbError("no chart suits a table with a column per algorithm", hint=hint)
    if not (numbers and texts and len(rows) > 1):
        raise PerfkbError(
            "no chart suits this answer: bars need several rows with a name and a number",
            hint="Try rank, compare, portfolio, contribution, stability, learn, influence, "
            "evaluate or changes.",
        )
    return texts[0], next(
        (name for name in numbers if isinstance(rows[0][name], float)), numbers[0]
    )


_LABEL = ""
"""The key of a bar's name in its row, which no column has."""


def _progress(drawing: Drawing) -> Plot:
    measure = drawing.arguments.get("measure")
    trace = drawing.selection.judging.traces.of(measure and measure.name)
    return progress_chart(drawing.answer, trace.clock)


_DRAW: dict[Kind, Callable[[Drawing], Plot]] = {
    "bars": _bars,
    "ranks": partial(_bars, from_zero=False),
    "cd": lambda drawing: rank_charts.critical_differences(drawing.answer),
    "box": _boxes,
    "scatter": _scatter,
    "sizes": _sizes,
    "history": _history,
    "front": _front,
    "terms": _terms,
    "ratios": _statements,
    "effects": _effects,
    "growth": _growth,
    "speedup": _speedups,
    "revisions": _revisions,
    "fit": _fit,
    "convergence": _progress,
    "ecdf": _progress,
}


def chosen(wanted: str | None, suited: Sequence[Kind]) -> Kind:
    kind = check_kind(wanted) or suited[0]
    if kind not in suited:
        hint = f"These do: {some(suited, 8)}."
        raise PerfkbError(f"the chart '{wanted}' does not suit this answer", hint=hint)
    return kind
