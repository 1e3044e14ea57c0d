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
from perfkb.measuring.executors import Executor
from perfkb.measuring.identity import agreed
from perfkb.measuring.journal import journal_of
from perfkb.measuring.masking import masked, variables_in
from perfkb.measuring.output_log import OutputLog
from perfkb.measuring.planned_runs import Planned, Run, name_of, stored_runs
from perfkb.measuring.process import require_support
from perfkb.measuring.progress import Progress
from perfkb.measuring.recording import Recorder
from perfkb.measuring.settings import Request
from perfkb.questions.clauses import Clauses, Named
from perfkb.questions.selection import Selection
from perfkb.questions.stored_spaces import stored_space
from perfkb.spaces.space import Space
from perfkb.store.database import reading

if TYPE_CHECKING:
    from perfkb.influence.model.model import Model


class Conductor:
    def __init__(self, path: Path, request: Request) -> None:
        require_support()
        if request.using:
            parse_expression(request.using)
        self._path, self._request = path, request
        self._campaign = Campaign(request, *_stored_parts(path, request))
        self._log = OutputLog(path, request.name)
        self._executor = _executor(request, self._log)

    def commands(self) -> Answer:
        """List the runs that are left, in their order, as far as they are known beforehand."""
        campaign = self._campaign
        with reading(self._path) as store:
            _, continues = agreed(store, campaign)
            stored = stored_runs(store, self._request.name) if continues else {}
        runs, later = campaign.runs_left(stored)
        variables = variables_in(self._request.command)
        rows = []
        for run in runs:
            algorithm = name_of(run.configuration, campaign.space)
            command = masked(campaign.words(run), variables)
            rows.append((algorithm, run.instance, run.repetition, command))
        notes = [campaign.announcement(len(runs) + later)]
        if later:
            notes.append(f"The results will decide on {counted(later, 'more run')}.")
        notes += filter(None, [self._executor.description()])
        basis = Basis().noting(*notes, "This was a dry run: nothing was run or stored.")
        return Answer.of(("algorithm", "instance", "repetition", "command"), rows, basis)

    def measure(self) -> Answer:
        campaign = self._campaign
        with journal_of(self._path, self._request.name) as journal, closing(self._executor):
            with reading(self._path) as store:
                identity, continues = agreed(store, campaign)
            campaign.judge.reads_answers &= identity.reads_answers
            recorder = Recorder(self._path, campaign, identity, journal, continues)
            if self._request.using:
                # Compile the criterion now, so that a mistake shows before anything runs.
                clauses = Clauses((Named(self._request.name),))
                recorder.rehearse(lambda store: Selection(store, clauses).criterion)
            if not continues:
                self._log.discard()
            runs, later = campaign.runs_left(recorder.recover())
            logging.getLogger("perfkb").info("%s", campaign.announcement(len(runs) + later))
            progress = Progress(len(runs) + later, campaign.judge.metrics, self._log)
            try:
                if runs:
                    self._run(runs, recorder, progress)
                for chosen in rounds(self._path, campaign) if later else ():
                    self._run(campaign.plan(chosen), recorder, progress)
            except (KeyboardInterrupt, PerfkbError):
                recorder.save()
                progress.stop(self._request.replace)
                raise
        with reading(self._path) as store:
            return summary(store, campaign, progress.done, self._log.path)

    def _run(self, runs: Sequence[Planned], recorder: Recorder, progress: Progress) -> None:
        with closing(self._executor.run(self._campaign.jobs(runs))) as results:
            for planned, ended in results:
                outcome = self._campaign.outcome(planned, ended)
                progress.count(self._campaign.name_of(planned), outcome)
                kept = outcome if self._request.keep_output else outcome.without_output()
                recorder.add(Run(planned, kept))
        recorder.save()


def _stored_parts(path: Path, request: Request) -> tuple[Space | None, dict[str, "Model"]]:
    """Return the space and the earlier models that the request names."""
    if not (request.space or request.like):
        return None, {}
    with reading(path) as store:
        space = stored_space(store, request.space) if request.space else None
        if not request.like:
            return space, {}
        from perfkb.questions.models.formulas import stored_model

        return space, {name: stored_model(store, name) for name in request.like}


def _executor(request: Request, log: OutputLog) -> Executor:
    if request.slurm:
        from perfkb.measuring.slurm import Slurm

        return Slurm(request, log)
    if request.scheduler is None:
        return Executor(request.jobs)
    from perfkb.measuring.cluster import Cluster

    return Cluster(request.scheduler, request.jobs)
