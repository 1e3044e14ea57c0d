"""Conducts a campaign: plans its runs, has them run and saved, and says what came of it."""

import logging
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from perfkb.answers.answer import Answer
from perfkb.api.campaign_results import rounds, summary
from perfkb.basis import Basis
from perfkb.errors import PerfkbError, counted
from perfkb.expressions.parser import parse_expression
from perfkb.measuring.campaign import Campaign
from perfkb.measuring.design import SMALL
from perfkb.measuring.executors import Executor
from perfkb.measuring.identity import agreed
from perfkb.measuring.journal import journal_of
from perfkb.measuring.masking import masked, variables_in
from perfkb.measuring.outcomes import Outcome
from perfkb.measuring.output_log import OutputLog
from perfkb.measuring.planned_runs import (
    Key,
    Planned,
    Run,
    keyed,
    name_of,
    plan,
    restored,
    stored_runs,
)
from perfkb.measuring.process import require_support
from perfkb.measuring.progress import Progress
from perfkb.measuring.recording import Recorder
from perfkb.measuring.settings import Request
from perfkb.questions.clauses import Clauses, Named
from perfkb.questions.selection import Selection
from perfkb.questions.stored_spaces import stored_space
from perfkb.spaces.space import Configuration
from perfkb.store.database import reading

if TYPE_CHECKING:
    from perfkb.influence.model.model import Model

_LOG = logging.getLogger("perfkb")
_MANY = 1000
"""Above so many runs, the user is told of --budget."""


class Conductor:
    def __init__(self, path: Path, request: Request) -> None:
        require_support()
        if request.using:
            parse_expression(request.using)
        space = None
        if request.space:
            with reading(path) as store:
                space = stored_space(store, request.space)
        self._path = path
        self._request = request
        self._campaign = Campaign(request, space, _earlier_models(path, request.like))
        self._log = OutputLog(path, request.name)
        self._executor = _executor(request, self._log)

    def commands(self) -> Answer:
        """List the runs that are left, in their order, as far as they are known beforehand."""
        with reading(self._path) as store:
            continues = agreed(store, self._campaign)[1]
        runs, later = self._first_runs(continues)
        space, variables = self._campaign.space, variables_in(self._request.command)
        rows = []
        for run in runs:
            command = masked(self._campaign.words(run), variables)
            rows.append((name_of(run.configuration, space), run.instance, run.repetition, command))
        notes = [self._announcement(len(runs) + later)]
        if later:
            notes.append(f"The results will decide on {counted(later, 'more run')}.")
        notes += filter(None, [self._executor.description()])
        notes.append("This was a dry run: nothing was run or stored.")
        return Answer.of(
            ("algorithm", "instance", "repetition", "command"), rows, Basis().noting(*notes)
        )

    def measure(self) -> Answer:
        campaign = self._campaign
        with journal_of(self._path, self._request.name) as journal, closing(self._executor):
            with reading(self._path) as store:
                identity, continues = agreed(store, campaign)
            campaign.judge.reads_answers &= identity.reads_answers
            recorder = Recorder(self._path, campaign, identity, journal, continues)
            if self._request.using:
                self._check_criterion(recorder)
            if not continues:
                self._log.discard()
            recorder.recover()
            runs, later = self._first_runs(continues)
            _LOG.info("%s", self._announcement(len(runs) + later))
            progress = Progress(len(runs) + later, campaign.judge.metrics, self._log)
            try:
                if runs:
                    self._run(runs, recorder, progress)
                if later:
                    for chosen in rounds(self._path, campaign):
                        self._run(self._plan(chosen, set()), recorder, progress)
            except (KeyboardInterrupt, PerfkbError):
                recorder.save()
                progress.stop(self._request.replace)
                raise
        with reading(self._path) as store:
            return summary(store, campaign, progress.done, self._log.path)

    def _check_criterion(self, recorder: Recorder) -> None:
        """Compile it against a made-up run, so that a mistake shows before anything runs."""
        first = Planned(self._campaign.configurations[0], self._campaign.instances[0], 1)
        clauses = Clauses((Named(self._request.name),))
        trial = Run(first, Outcome("solved", None, {}))
        recorder.rehearse(trial, lambda store: Selection(store, clauses).criterion)

    def _first_runs(self, continues: bool) -> tuple[list[Planned], int]:
        """Return the runs that are known to be left, and how many more a budget allows."""
        campaign = self._campaign
        statuses: dict[Key, str] = {}
        if continues:
            with reading(self._path) as store:
                statuses = stored_runs(store, store.dataset(self._request.name))
        done = set(statuses)
        if self._request.retry:
            done = {key for key, status in statuses.items() if status != "crash"}
        if campaign.affordable is None:
            return self._plan(campaign.configurations, done), 0
        stored = dict.fromkeys(settings for settings, _, _ in statuses)
        begun = filter(None, (restored(settings, campaign.space) for settings in stored))
        distinct = list(keyed([*begun, *campaign.configurations]).values())
        configurations = distinct[: campaign.affordable]
        later = (campaign.affordable - len(configurations)) * campaign.cost
        return self._plan(configurations, done), later

    def _plan(self, configurations: Sequence[Configuration], done: set[Key]) -> list[Planned]:
        return plan(
            configurations, self._campaign.instances, self._request.repeat, done, self._request.seed
        )

    def _run(self, runs: Sequence[Planned], recorder: Recorder, progress: Progress) -> None:
        with closing(self._executor.run(self._campaign.jobs(runs))) as results:
            for planned, ended in results:
                outcome = self._campaign.outcome(planned, ended)
                progress.count(self._campaign.name_of(planned), outcome)
                if not self._request.keep_output:
                    outcome = outcome.without_output()
                recorder.add(Run(planned, outcome))
        recorder.save()

    def _announcement(self, left: int) -> str:
        campaign, request = self._campaign, self._request
        strategy = campaign.strategy
        if campaign.affordable:
            purpose = "to find the best" if request.goal == "best" else "for the model"
            strategy += f", then chosen {purpose}"
        configurations = campaign.affordable or len(campaign.configurations)
        total = configurations * campaign.cost
        factors = [
            counted(configurations, "configuration") + (f" ({strategy})" if strategy else ""),
            counted(len(campaign.instances), "instance"),
            counted(request.repeat, "repetition"),
        ]
        text = f"{counted(total, 'run')}: {' x '.join(factors)}."
        if left < total:
            text += f" {total - left:,} are done, {left:,} to go."
        if left > _MANY and configurations > SMALL and not request.budget:
            text += " For fewer, give a --budget."
        return text


def _earlier_models(path: Path, names: Sequence[str]) -> dict[str, "Model"]:
    if not names:
        return {}
    from perfkb.questions.models.formulas import stored_model

    with reading(path) as store:
        return {name: stored_model(store, name) for name in names}


def _executor(request: Request, log: OutputLog) -> Executor:
    if request.slurm:
        from perfkb.measuring.slurm import Slurm

        return Slurm(request, log)
    if request.scheduler is None:
        return Executor(request.jobs)
    from perfkb.measuring.cluster import Cluster

    return Cluster(request.scheduler, request.jobs)
