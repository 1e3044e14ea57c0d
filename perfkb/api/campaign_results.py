"""What a campaign's stored runs say: what to measure next, and what to tell the user last."""

import logging
import math
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from perfkb.answers.answer import Answer
from perfkb.api import contents
from perfkb.errors import PerfkbError, counted, some
from perfkb.expressions.parser import parse_expression
from perfkb.expressions.spelling import literal_of, name_of, operation_of
from perfkb.measuring.campaign import Campaign
from perfkb.measuring.planned_runs import restored, stored_settings
from perfkb.names import spell_name
from perfkb.questions.clauses import Clauses, Named
from perfkb.questions.performances import performances_of
from perfkb.questions.selection import Selection
from perfkb.spaces.space import Configuration
from perfkb.store.database import reading
from perfkb.store.store import Store


class _Scored(NamedTuple):
    """A configuration's means over the campaign's instances, or NaN if it lacks a score."""

    name: str
    configuration: Configuration
    score: float
    quantification: float


def rounds(path: Path, campaign: Campaign) -> Iterator[list[Configuration]]:
    """Yield the rest of a budget. One round's runs must be stored before the next is asked for."""
    import numpy as np
    from threadpoolctl import threadpool_limits

    from perfkb.influence.learners.active_learning import round_size

    request = campaign.request
    most = campaign.affordable or 0
    goal = request.goal or "model"
    explorer = campaign.explorer(most)
    while True:
        with reading(path) as store:
            scored = _scores(store, campaign)
        if len(scored) >= most:
            return
        ranked = _best_first(scored)
        if not ranked:
            hint = "Mend the command, the metric or the cutoff, and start again with --replace."
            raise PerfkbError(
                f"none of {counted(len(scored), 'configuration')} has a score to learn from",
                hint=hint,
            )
        logging.getLogger("perfkb.progress").debug(
            "Learning from %s", counted(len(scored), "configuration")
        )
        enough_for_all_jobs = math.ceil(request.jobs / campaign.cost)
        size = min(most - len(scored), max(round_size(goal, len(scored)), enough_for_all_jobs))
        sign = 1 if ranked[0].score <= ranked[-1].score else -1
        scores = np.array([result.score for result in scored])
        # More threads would change the rounding, and still spin when the next run starts.
        with threadpool_limits(1):
            chosen = explorer.choose(
                [result.configuration for result in scored], scores, sign, size
            )
        if not chosen:
            return
        yield chosen


def summary(store: Store, campaign: Campaign, added: int, log: Path) -> Answer:
    request, dataset = campaign.request, store.dataset(campaign.request.name)
    runs, fields = dataset.table("run"), dataset.fields_of("run")

    def distinct(name: str) -> list[str]:
        column = fields[name].column
        return store.workspace.column(
            f"select distinct {column} from {runs} where {column} is not null"
        )

    processors = sorted(distinct("processor"))
    first = [
        ("measured now", counted(added, "run")),
        ("program", request.command[0]),
        ("machine", f"{some(sorted(distinct('machine')))} ({'; '.join(processors)})"),
    ]
    if request.goal == "best":
        ranked = _best_first(_scores(store, campaign))
        if ranked:
            first.append(("best measured", f"{ranked[0].name} ({ranked[0].score:,.7g})"))
    notes = []
    if len(processors) > 1:
        notes.append("The runs were made on different processors.")
    for name in campaign.judge.metrics:
        lacking = f"status = 'solved' and {fields[name].column} is null"
        if count := store.workspace.value(f"select count(*) from {runs} where {lacking}"):
            notes.append(f"{counted(count, 'solved run')} printed no number for '{name}'.")
    if log.exists():
        notes.append(f"What failed runs printed is in {log}, which only you can read.")
    source = f"from {spell_name(dataset.name)}"
    questions = f"rank {source} top 5"
    if campaign.space.options:
        like = f"(like = [{', '.join(map(spell_name, request.like))}])" if request.like else ""
        questions += f"; learn{like} {source}"
    notes.append(f"Next: perfkb query {shlex.quote(questions)}")
    whole = contents.description(store, dataset, first, notes)
    rows = [tuple(row.values()) for row in whole.rows if not row["property"].endswith("attributes")]
    return Answer.of(whole.columns, rows, whole.basis)


def _scores(store: Store, campaign: Campaign) -> list[_Scored]:
    """Return the space's configurations that ran on all the campaign's instances, by name."""
    request = campaign.request
    using = parse_expression(request.using) if request.using else None
    where = operation_of("in", name_of("instance"), *map(literal_of, campaign.instances))
    selection = Selection(store, Clauses((Named(request.name),), using, where))
    performances = performances_of(selection, reads="order", gaps=True, policy="refuse")
    q, score = performances.whole.columns.q, performances.whole.columns.score
    settings = stored_settings(store, selection.dataset)
    rows = store.workspace.rows(
        f"""select name, count(score) = count(*),
            {performances.whole.mean_score("q", "score")}, {performances.whole.mean("q")}
        from (select algorithm as id, {score} as score, {q} as q from {performances.table})
        join {selection.dataset.table("algorithm")} using (id)
        group by name having count(*) = {len(campaign.instances)} order by name"""
    )
    scored = []
    for name, is_complete, *means in rows:
        configuration = restored(settings[name], campaign.space)
        if configuration is not None:
            mean_score, mean_q = means if is_complete else (math.nan, math.nan)
            scored.append(_Scored(name, configuration, mean_score, mean_q))
    return scored


def _best_first(scored: list[_Scored]) -> list[_Scored]:
    return sorted(
        (result for result in scored if math.isfinite(result.score)),
        key=lambda result: -result.quantification,
    )
