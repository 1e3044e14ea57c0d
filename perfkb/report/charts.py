"""Which charts suit an answer, and what each of them is drawn from."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from perfkb.answers.answer import Answer, Asked
from perfkb.answers.cells import cell_text, is_number, printable
from perfkb.answers.display_names import presented
from perfkb.answers.presentation import Presentation
from perfkb.basis import Basis, StatedScope
from perfkb.errors import PerfkbError
from perfkb.questions.asking import ask
from perfkb.questions.catalogue import Catalogue
from perfkb.questions.clauses import VIRTUAL_BEST, AlgorithmSet, Clauses, Named
from perfkb.questions.scope import Scope
from perfkb.report import bars, curves, effect_charts, growth_chart, scatter, term_charts, trends
from perfkb.report.drawn_runs import Outcomes, outcomes_of
from perfkb.report.kinds import CURVES, Kind, chosen
from perfkb.report.plot import Plot as Chart
from perfkb.store.store import Store


class Drawing:
    """One answer without groups, and what its charts need to know besides its rows."""

    def __init__(self, store: Store, answer: Answer) -> None:
        asked = answer.asked or Asked("", {}, StatedScope())
        self.answer = answer
        self.shown = answer.presentation
        self.question = asked.question
        self.arguments = asked.arguments
        self.scope = Scope(store, Clauses.of(asked.scope))

    def chart(self, kind: str | None = None, look: curves.Shared = curves.ALONE) -> Chart:
        """The chart of that kind, or the default one. Panels of curves share a `look`."""
        charts = self._charts(look)
        return charts[chosen(kind, list(charts))](self)

    @property
    def kinds(self) -> list[Kind]:
        """Those that suit the answer, the default first."""
        return list(self._charts(curves.ALONE))

    def _charts(self, look: curves.Shared) -> "Charts":
        if "coefficient" in self.answer.columns:
            return {"terms": _terms, "effects": _effects}
        if self.question == "steps":
            return {"history": _history}
        if "along" in self.arguments:
            return {"revisions": _revisions, "terms": _terms}
        every_curve: Charts = {kind: partial(_curves, kind, look) for kind in CURVES}
        match self.question:
            case "rank" if self.has_curves:
                return {**every_curve, "bars": _ranking}
            case "rank":
                return {"bars": _ranking, **every_curve}
            case "table" | "borda" if "algorithm" in self.answer.columns:
                return {"bars": _any_rows, **every_curve}
            case "pareto":
                return {"front": _front}
            case "versus":
                return {"bars": _gains}
            case "vbs" | "sbs" | "potential":
                return every_curve
            case "compare" | "diff" | "regressions":
                return {"scatter": _scatter}
            case "portfolio":
                return {"sizes": _sizes, **every_curve}
            case "stability":
                return {"ranks": _ranks}
            case "evaluate" | "residuals":
                return {"fit": _fit}
            case "changes":
                return {"terms": _terms}
            case "contribution":
                return {"bars": _contributions}
            case "influence":
                return {"bars": _influences, "effects": _effects}
            case "explain":
                return {"ratios": _statements, "effects": _effects}
            case "interactions":
                return {"bars": _interactions, "effects": _effects}
            case "scaling":
                return {"growth": _growth}
            case "schedule":
                return {"bars": _schedule}
            case "selector" if "gap_closed" in self.answer.columns:
                return {"bars": _selector}
        return {"bars": _any_rows}

    @cached_property
    def outcomes(self) -> Outcomes:
        return self.renamed(outcomes_of(self.scope))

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
        answer = ask(Catalogue(self.scope.store)[question], self.scope, arguments)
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


Charts = Mapping[Kind, Callable[[Drawing], Chart]]
"""The kinds that suit an answer, the default first, each with what draws it."""


def _curves(kind: Kind, look: curves.Shared, drawing: Drawing) -> Chart:
    drawing.check_unchanged(drawing.outcomes)
    if drawing.shown.log is not None:
        look = look._replace(log=drawing.shown.log)
    best = drawing.shown.names.get(VIRTUAL_BEST, "")
    return curves.curves(kind, drawing.outcomes, _best_first(drawing), look, best)


def _best_first(drawing: Drawing) -> Sequence[str]:
    """The algorithms that the answer names, or else all."""
    if "algorithm" in drawing.answer.columns:
        return [row["algorithm"] for row in drawing.answer.body]
    named = set(drawing.answer.rows[-1].get("algorithms") or drawing.outcomes.algorithms)
    return [row["algorithm"] for row in drawing.ask("rank").rows if row["algorithm"] in named]


def _scatter(drawing: Drawing) -> Chart:
    a, b = (each for each in drawing.arguments.values() if isinstance(each, AlgorithmSet))
    cluster = drawing.arguments.get("cluster")
    mark = drawing.shown.mark or (cluster.name if cluster else None)
    outcomes = drawing.renamed(outcomes_of(drawing.scope, (a, b), mark))
    drawing.check_unchanged(outcomes)
    a, b = (_shown_set(each, drawing.shown) for each in (a, b))
    chart = scatter.scatter(outcomes, a, b, drawing.shown)
    found = [_comparison(drawing.answer.rows[0])] if drawing.question == "compare" else []
    return chart._replace(notes=[*found, *scatter.unsolved(outcomes, a, b), *chart.notes])


def _shown_set(algorithms: AlgorithmSet, shown: Presentation) -> AlgorithmSet:
    members = tuple(map(Named, shown.display_names(algorithms.names)))
    return AlgorithmSet(members, members[0].name if len(members) == 1 else algorithms.label)


def _history(drawing: Drawing) -> Chart:
    from perfkb.questions.algorithms.timelines import timelines_of
    from perfkb.report.history_charts import history

    found = timelines_of(drawing.scope, drawing.arguments.get("along"))
    drawing.check_size(found.basis)
    commits = drawing.shown.display_names(found.commits)
    measure = "time (s)" if found.measure == "time" else printable(found.measure)
    return history(found, drawing.answer.rows, commits, measure)


def _front(drawing: Drawing) -> Chart:
    from perfkb.questions.algorithms.pareto import trade_offs
    from perfkb.report.front_chart import front

    found = trade_offs(drawing.scope, drawing.arguments["criteria"])
    drawing.check_size(found.basis)
    chosen = {row["algorithm"] for row in drawing.answer.rows}
    return front(found, drawing.shown.display_names(found.algorithms), chosen)


def _gains(drawing: Drawing) -> Chart:
    baseline = _shown_set(drawing.arguments["baseline"], drawing.shown).label
    axis = f"gain over {baseline}"
    return bars.intervals(
        "Beside the baseline", drawing.answer.rows, "algorithm", "difference", axis
    )


def _comparison(row: Mapping[str, Any]) -> str:
    interval = "" if row["low"] is None else f" [{cell_text(row['low'])}, {cell_text(row['high'])}]"
    counts = ", ".join(f"{name} {row[name]:,}" for name in ("wins", "ties", "losses"))
    return f"Difference {cell_text(row['difference'])}{interval}; {counts}."


def _sizes(drawing: Drawing) -> Chart:
    every_size = drawing.answer
    if not drawing.arguments.get("all"):
        every_size = drawing.ask("portfolio", **{**drawing.arguments, "all": True})
    return trends.sizes(every_size.rows, drawing.score, drawing.ask("vbs").rows[0]["score"])


def _ranks(drawing: Drawing) -> Chart:
    title = "How certain the ranking is"
    return bars.intervals(title, drawing.answer.rows, "algorithm", "rank", axis="rank", zero=False)


def _terms(drawing: Drawing) -> Chart:
    answer, measure = drawing.answer, drawing.measure
    if "change" in answer.columns:
        return term_charts.changes(answer.rows, measure)
    model = answer.model or answer.cut_model
    return term_charts.whole_effects(answer.rows, model, measure, answer.basis.scale == "log")


def _statements(drawing: Drawing) -> Chart:
    return effect_charts.statements(drawing.answer.rows, drawing.measure)


def _effects(drawing: Drawing) -> Chart:
    from perfkb.influence.explaining.profiles import SPREAD, profiles_of
    from perfkb.questions.models.model_background import averaged_over

    model = drawing.answer.model or drawing.answer.cut_model or drawing.arguments["m"]
    averaged = averaged_over(drawing.scope, model, drawing.arguments.get("space"))
    background = averaged.background_of(model)
    profiles = profiles_of(background)
    return effect_charts.panels(profiles, drawing.measure, background.is_relative, SPREAD)


def _interactions(drawing: Drawing) -> Chart:
    rows = [{**row, "pair": f"{row['option']} with {row['other']}"} for row in drawing.answer.rows]
    return bars.bars("Pairs of options that interact", rows, "pair", "strength", axis="strength")


def _growth(drawing: Drawing) -> Chart:
    from perfkb.questions.models.growth_runs import growth_runs

    size, models = drawing.arguments["n"], drawing.answer.models
    series = growth_runs(drawing.scope, size).series
    own_names = dict(zip(drawing.shown.display_names(list(series)), series, strict=True))
    laws = {}
    for row in drawing.answer.rows:
        name = own_names.get(row["algorithm"], "")
        if name in models:
            _, sizes, values, is_bound = series[name]
            laws[row["algorithm"]] = growth_chart.Drawn(sizes, values, is_bound, models[name], row)
    return growth_chart.growth(laws, size.name, drawing.measure, drawing.arguments.get("at"))


def _revisions(drawing: Drawing) -> Chart:
    along = drawing.arguments["along"]
    steps = [cell_text(value) for value in drawing.scope.values_of(along) if value is not None]
    return trends.drift(drawing.answer.rows, along.name, steps, drawing.measure)


def _fit(drawing: Drawing) -> Chart:
    from perfkb.questions.models.evaluate import predictions

    found = predictions(drawing.scope, drawing.arguments["m"])
    seen = np.broadcast_to(np.array(found.seen), len(found.measured)).tolist()
    return scatter.fit(found.algorithms, found.measured, found.predicted, seen, drawing.measure)


def _ranking(drawing: Drawing) -> Chart:
    return bars.bars("Ranking", drawing.answer.rows, "algorithm", "score", axis=drawing.score)


def _contributions(drawing: Drawing) -> Chart:
    title = "Contributions to the virtual best"
    rows = drawing.answer.rows
    chart = bars.bars(title, rows, "algorithm", "shapley", axis="contribution", inner="marginal")
    reading = (
        "Shapley: an algorithm's fair share of the virtual best. "
        "Marginal: what would be lost without it."
    )
    return chart._replace(notes=[reading, *chart.notes])


def _influences(drawing: Drawing) -> Chart:
    axis = f"influence on {drawing.measure}"
    return bars.bars("Influence of each option", drawing.answer.rows, "option", "influence", axis)


def _schedule(drawing: Drawing) -> Chart:
    return bars.bars("Schedule", drawing.answer.rows, "algorithm", "seconds", axis="seconds")


def _selector(drawing: Drawing) -> Chart:
    found = drawing.answer.rows[0]
    rows = [
        {"choice": "single best", "score": found["sbs"]},
        {"choice": "selector", "score": found["score"]},
        {"choice": "virtual best", "score": found["vbs"]},
    ]
    title = "Choosing an algorithm for each instance"
    return bars.bars(title, rows, "choice", "score", axis=drawing.score)


def _any_rows(drawing: Drawing) -> Chart:
    """The first column of floats, or else of any numbers, by the first column of texts."""
    columns, rows = drawing.answer.columns, drawing.answer.rows
    numbers = [name for name in columns if any(is_number(row[name]) for row in rows)]
    texts = [name for name in columns if name not in numbers]
    if drawing.answer.grid and drawing.answer.grid.heads:
        hint = "`rank` with the same `by` has a heatmap."
        raise PerfkbError("no chart suits a table with a column per algorithm", hint=hint)
    if not (numbers and texts and len(rows) > 1):
        raise PerfkbError(
            "no chart suits this answer: bars need several rows with a name and a number",
            hint="Try rank, compare, portfolio, contribution, stability, learn, influence, "
            "evaluate or changes.",
        )
    value = next((name for name in numbers if isinstance(rows[0][name], float)), numbers[0])
    return bars.bars(cell_text(f"{value} by {texts[0]}"), rows, texts[0], value, axis=value)
