"""A request, resolved: the space, the files and the commands. Nothing here runs or stores anything."""

import logging
import os
from collections.abc import Iterable, Iterator

from perfkb.errors import PerfkbError, some
from perfkb.measuring.design import design
from perfkb.measuring.files import Files
from perfkb.measuring.instances import find_instances
from perfkb.measuring.options import Inline, read_options
from perfkb.measuring.outcomes import Judge, Outcome
from perfkb.measuring.process import Ended, Job, locate
from perfkb.measuring.request import Request
from perfkb.measuring.runs import Planned, Settings, settings_of
from perfkb.measuring.template import Template
from perfkb.readers.rows import ONLY_INSTANCE
from perfkb.spaces.space import Space


class Campaign:
    """`stored` is the space that the request names, if it names one."""

    def __init__(self, request: Request, stored: Space | None) -> None:
        self.request, self.folder = request, os.getcwd()
        self.space, spellings = Inline(stored, {}) if stored else read_options(request.options)
        self.template = Template(request.command, self.space, spellings)
        self.judge = Judge(request.metrics, request.ok_exits, request.discard_stdout)
        self._files = find_instances(request.instances)
        self.instances = self._files or [ONLY_INSTANCE]
        if self._files and "instance" not in self.template.named:
            raise PerfkbError("the command does not use the instances", hint="Put {instance} where the file goes.")
        if "instance" in self.template.named and not self._files:
            raise PerfkbError("the command has {instance}, but there is none", hint="Name files with --instances.")
        varying = [name for name, option in self.space.options.items() if option.size > 1]
        if unused := [name for name in varying if name not in self.template.named]:
            logging.getLogger("perfkb").warning("The command does not use: %s.", some(unused, 8))
        self.configurations, self.strategy = design(self.space, request.binary, request.numeric, request.seed)
        self.files = self._survey()

    def words(self, run: Planned) -> tuple[str, ...]:
        return self.template.fill({**run.configuration, "instance": run.instance, "repetition": run.repetition})

    def jobs(self, runs: Iterable[Planned]) -> Iterator[tuple[Planned, Job]]:
        """A configuration warms up before its first run on each instance."""
        request, warm = self.request, set[tuple[Settings, str]]()
        for run in runs:
            pair = (settings_of(run.configuration), run.instance)
            warmups = 0 if pair in warm else request.warmup
            warm.add(pair)
            yield (
                run,
                Job(self.words(run), self.folder, request.cutoff, warmups, self.judge.keep, request.discard_stdout),
            )

    def outcome(self, run: Planned, ended: Ended) -> Outcome:
        """Refuses a run whose program or input was rebuilt, edited or removed meanwhile."""
        outcome = self.judge(ended)
        changed = self.files.changed_after(self.words(run), outcome.status == "solved")
        if changed and not self.request.allow_changes:
            hint = "If runs before and after can be compared, add --allow-changes."
            raise PerfkbError(f"{some(changed)} changed while it was being measured", hint=hint)
        return outcome

    def _survey(self) -> Files:
        """Refuses a program that is not there, unless only the workers of a cluster need it."""
        inputs = {file: file for file in self._files}
        commands = [self.words(Planned(each, self.instances[0], 1)) for each in self.configurations]
        for program in dict.fromkeys(words[0] for words in commands):
            try:
                inputs[program] = locate(program, self.folder)
            except PerfkbError:
                if not self.request.scheduler:
                    raise
        return Files(inputs, (word for words in commands for word in words[1:]))
