"""Conducts a campaign: plans its runs, has them run and saved, and says what came of it."""

import logging
import shlex
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from perfkb.answers.answer import Answer
from perfkb.api.campaign_results import rounds, summary
from perfkb.basis import Basis
from perfkb.errors import PerfkbError, counted
from perfkb.expressions.parser import parse_expression
from perfkb.measuring.campaign import Campaign
from perfkb.measuring.design import SMALL
from perfkb.measuring.executors import Executor, Local
from perfkb.measuring.identity import agreed
from perfkb.measuring.journal import journal_of
from perfkb.measuring.outcomes import Outcome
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
from perfkb.questions.scope import Scope
from perfkb.questions.stored_spaces import stored_space
from perfkb.spaces.space import Configuration
from perfkb.store.database import reading

_LOG = logging.getLogger("perfkb")
_MANY = 1000


class Conductor:
    def __init__(self, path: Path, request: Request) -> None:
        require_support()
        if request.using:
            parse_expression(request.using)
        space = None
        if request.space:
            with reading(path) as store:
                space = stored_space(store, request.space)
        self._path, self._request, self._campaign = path, request, Campaign(request, space)
        self._executor = _executor(request)

    def commands(self) -> Answer:
        """The runs that are left, in their order, as far as they are known beforehand."""
        with reading(self._path) as store:
            continues = agreed(store, self._campaign)[1]
        runs, later = self._first_runs(continues)
        rows = [
            (
                name_of(run.configuration, self._campaign.space),
                *run[1:],
                shlex.join(self._campaign.words(run)),
            )
            for run in runs
        ]
        notes = [
            self._announcement(len(runs) + later),
            "This was a dry run: nothing was run or stored.",
        ]
        notes[1:1] = [f"The results will decide on {counted(later, 'more run')}."] * bool(later)
        return Answer.of(
            ("algorithm", "instance", "repetition", "command"), rows, Basis().noting(*notes)
        )

    def measure(self) -> Answer:
        campaign = self._campaign
        with journal_of(self._path, self._request.name) as journal:
            with reading(self._path) as store:
                identity, continues = agreed(store, campaign)
            recorder = Recorder(self._path, campaign, identity, journal, continues)
            if self._request.using:
                trial = Run(
                    Planned(campaign.configurations[0], campaign.instances[0], 1),
                    Outcome("solved", None, {}),
                )
                recorder.rehearse(
                    trial, lambda store: Scope(store, Clauses(Named(self._request.name))).criterion
                )
            recorder.recover()
            runs, later = self._first_runs(continues)
            _LOG.info("%s", self._announcement(len(runs) + later))
            progress = Progress(len(runs) + later, campaign.judge.metrics)
            try:
                if runs:
                    self._run(runs, recorder, progress)
                for chosen in rounds(self._path, campaign) if later else ():
                    self._run(self._plan(chosen, set()), recorder, progress)
            except (KeyboardInterrupt, PerfkbError):
                recorder.save()
                if progress.done:
                    again = "The same command" + ", without --replace," * self._request.replace
                    _LOG.info(
                        "Stopped with %s of %s runs saved. %s goes on.",
                        progress.done,
                        progress.total,
                        again,
                    )
                raise
        with reading(self._path) as store:
            return summary(store, campaign, progress.done)

    def _first_runs(self, continues: bool) -> tuple[list[Planned], int]:
        """The runs that are known to be left, and how many more a budget allows."""
        campaign, statuses = self._campaign, {}
        if continues:
            with reading(self._path) as store:
                statuses = stored_runs(store, store.dataset(self._request.name))
        done = {
            key
            for key, status in statuses.items()
            if not (self._request.retry and status == "crash")
        }
        if campaign.affordable is None:
            return self._plan(campaign.configurations, done), 0
        begun = filter(
            None,
            (restored(each, campaign.space) for each in dict.fromkeys(key[0] for key in statuses)),
        )
        configurations = [*keyed([*begun, *campaign.configurations]).values()][
            : campaign.affordable
        ]
        return self._plan(configurations, done), (
            campaign.affordable - len(configurations)
        ) * campaign.cost

    def _plan(self, configurations: Sequence[Configuration], done: set[Key]) -> list[Planned]:
        return plan(
            configurations, self._campaign.instances, self._request.repeat, done, self._request.seed
        )

    def _run(self, runs: Sequence[Planned], recorder: Recorder, progress: Progress) -> None:
        with closing(self._executor.run(self._campaign.jobs(runs))) as results:
            for planned, ended in results:
                outcome = self._campaign.outcome(planned, ended)
                progress.count(self._campaign.words(planned), outcome)
                recorder.add(Run(planned, outcome))
        recorder.save()

    def _announcement(self, left: int) -> str:
        campaign, strategy = self._campaign, self._campaign.strategy
        if campaign.affordable:
            strategy += ", then chosen " + (
                "to find the best" if self._request.goal == "best" else "for the model"
            )
        configurations = campaign.affordable or len(campaign.configurations)
        total = configurations * campaign.cost
        factors = [counted(configurations, "configuration") + f" ({strategy})" * bool(strategy)]
        factors += [
            counted(len(campaign.instances), "instance"),
            counted(self._request.repeat, "repetition"),
        ]
        done = f" {total - left:,} are done, {left:,} to go." if left < total else ""
        advice = " For fewer, give a --budget." * (
            left > _MANY and configurations > SMALL and not self._request.budget
        )
        return f"{counted(total, 'run')}: {' x '.join(factors)}.{done}{advice}"


def _executor(request: Request) -> Executor:
    if request.scheduler is None:
        return Local(request.jobs)
    from perfkb.measuring.cluster import Cluster

    return Cluster(request.scheduler, request.jobs)
