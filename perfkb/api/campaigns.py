"""Conducts a campaign: plans its runs, has them run and saved, and says what came of it."""

import logging
import shlex
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from perfkb.errors import PerfkbError, counted, some
from perfkb.expressions.parser import parse_expression
from perfkb.measuring.campaign import Campaign
from perfkb.measuring.executors import Executor, Local
from perfkb.measuring.identity import agreed
from perfkb.measuring.journal import journal_of
from perfkb.measuring.outcomes import Outcome
from perfkb.measuring.process import require_support
from perfkb.measuring.progress import Progress
from perfkb.measuring.recording import Recorder
from perfkb.measuring.request import Request
from perfkb.measuring.runs import Key, Planned, Run, name_of, plan, stored_runs
from perfkb.names import spell_name
from perfkb.questions import contents
from perfkb.questions.answer import Answer
from perfkb.questions.clauses import Clauses, Named
from perfkb.questions.scope import Scope
from perfkb.questions.spaces import stored_space
from perfkb.spaces.space import Configuration
from perfkb.store.database import reading

_LOG = logging.getLogger("perfkb")


class Conductor:
    def __init__(self, path: Path, request: Request) -> None:
        require_support()
        if request.using:
            parse_expression(request.using)
        with reading(path) as store:
            space = stored_space(store, request.space) if request.space else None
        self._path, self._request, self._campaign = path, request, Campaign(request, space)
        self._executor = _executor(request)

    def commands(self) -> Answer:
        """The runs that are left, in their order."""
        with reading(self._path) as store:
            continues = agreed(store, self._campaign)[1]
        runs = self._plan(self._campaign.configurations, self._done() if continues else set())
        rows = [
            (name_of(run.configuration, self._campaign.space), *run[1:], shlex.join(self._campaign.words(run)))
            for run in runs
        ]
        notes = [self._announcement(len(runs)), "This was a dry run: nothing was run or stored."]
        return Answer.of(("algorithm", "instance", "repetition", "command"), rows, {"notes": notes})

    def measure(self) -> Answer:
        with journal_of(self._path, self._request.name) as journal:
            with reading(self._path) as store:
                identity, continues = agreed(store, self._campaign)
            recorder = Recorder(self._path, self._campaign, identity, journal, continues)
            if self._request.using:
                trial = Run(
                    Planned(self._campaign.configurations[0], self._campaign.instances[0], 1),
                    Outcome("solved", None, {}),
                )
                recorder.rehearse(trial, lambda store: Scope(store, Clauses(Named(self._request.name))).criterion)
            recorder.recover()
            runs = self._plan(self._campaign.configurations, self._done() if continues else set())
            _LOG.info("%s", self._announcement(len(runs)))
            progress = Progress(len(runs), self._campaign.judge.metrics)
            self._run(runs, recorder, progress)
        return self._summary(progress.done)

    def _done(self) -> set[Key]:
        with reading(self._path) as store:
            statuses = stored_runs(store, store.dataset(self._request.name))
        return {key for key, status in statuses.items() if not (self._request.retry and status == "crash")}

    def _plan(self, configurations: Sequence[Configuration], done: set[Key]) -> list[Planned]:
        return plan(configurations, self._campaign.instances, self._request.repeat, done, self._request.seed)

    def _run(self, runs: Sequence[Planned], recorder: Recorder, progress: Progress) -> None:
        try:
            with closing(self._executor.run(self._campaign.jobs(runs))) as results:
                for planned, ended in results:
                    outcome = self._campaign.outcome(planned, ended)
                    progress.count(self._campaign.words(planned), outcome)
                    recorder.add(Run(planned, outcome))
        except (KeyboardInterrupt, PerfkbError):
            recorder.save()
            if progress.done:
                again = "The same command" + ", without --replace," * self._request.replace
                _LOG.info("Stopped with %s of %s runs saved. %s goes on.", progress.done, progress.total, again)
            raise
        recorder.save()

    def _announcement(self, left: int) -> str:
        request, configurations, instances = (
            self._request,
            len(self._campaign.configurations),
            len(self._campaign.instances),
        )
        total = configurations * instances * request.repeat
        factors = [
            counted(configurations, "configuration") + f" ({self._campaign.strategy})" * bool(self._campaign.strategy)
        ]
        factors += [counted(instances, "instance"), counted(request.repeat, "repetition")]
        done = f" {total - left:,} are done, {left:,} to go." if left < total else ""
        return f"{counted(total, 'run')}: {' x '.join(factors)}.{done}"

    def _summary(self, added: int) -> Answer:
        with reading(self._path) as store:
            dataset = store.dataset(self._request.name)
            runs, fields = dataset.table("run"), dataset.fields_of("run")

            def distinct(name: str) -> list[str]:
                column = fields[name].column
                return store.workspace.column(f"select distinct {column} from {runs} where {column} is not null")

            processors = sorted(distinct("processor"))
            first = [
                ("measured now", counted(added, "run")),
                ("command", shlex.join(self._request.command)),
                ("machine", f"{some(sorted(distinct('machine')))} ({'; '.join(processors)})"),
            ]
            notes = ["The runs were made on different processors."] * (len(processors) > 1)
            for name in self._campaign.judge.metrics:
                lacking = f"select count(*) from {runs} where status = 'solved' and {fields[name].column} is null"
                if count := store.workspace.value(lacking):
                    notes.append(f"{counted(count, 'solved run')} printed no number for '{name}'.")
            if distinct("output"):
                notes.append(
                    "What went wrong: perfkb sql \"select algorithm, exit, output from runs where output <> ''\""
                )
            scope = f"from {spell_name(dataset.name)}"
            notes.append(f"Next: perfkb query {shlex.quote(f'rank {scope}; learn {scope}')}")
            return contents.description(store, dataset, first, notes)


def _executor(request: Request) -> Executor:
    if request.scheduler is None:
        return Local(request.jobs)
    from perfkb.measuring.cluster import Cluster

    return Cluster(request.scheduler, request.jobs)
