"""A request, resolved: the space, the files and the commands. It runs and stores nothing."""

import logging
import os
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from perfkb.criteria.measures import stated_by
from perfkb.errors import PerfkbError, counted, some
from perfkb.expressions.tree import names
from perfkb.measuring.design import SMALL, design, opening
from perfkb.measuring.instances import find_instances
from perfkb.measuring.option_flags import Inline, read_options
from perfkb.measuring.outcomes import Judge, Outcome
from perfkb.measuring.planned_runs import (
    Key,
    Planned,
    Settings,
    keyed,
    name_of,
    plan,
    restored,
    settings_of,
)
from perfkb.measuring.process import Ended, Job, locate
from perfkb.measuring.settings import Request
from perfkb.measuring.template import Template
from perfkb.measuring.watched_files import Files
from perfkb.readers.vocabulary import ONLY_INSTANCE
from perfkb.spaces.counting import count
from perfkb.spaces.space import Configuration, Space

if TYPE_CHECKING:
    from perfkb.influence.model.model import Model
    from perfkb.measuring.active import Explorer


_MIN_CONFIGURATIONS = 4
_MAX_CONFIGURATIONS = 2000
"""The limits for a budget. The time to choose configurations grows with their cube."""
_MANY_RUNS = 1000
"""Above so many, the user is told of --budget."""


class _Design(NamedTuple):
    """The first configurations, how they were chosen, and the number of all if more will follow."""

    configurations: list[Configuration]
    strategy: str
    affordable: int | None = None


class Campaign:
    """Resolves a request. `stored` is the space that it names, and `earlier` are its models."""

    def __init__(
        self, request: Request, stored: Space | None, earlier: Mapping[str, "Model"]
    ) -> None:
        self.request = request
        self._earlier = earlier
        self.folder = os.getcwd()
        self.space, spellings = Inline(stored, {}) if stored else read_options(request.options)
        self.template = Template(request.command, self.space, spellings)
        self.judge = Judge(request.metrics, request.ok_exits, request.discard_stdout)
        if request.trace:
            self.judge.follow(request.trace, stated_by(request.using))
        self._files = find_instances(request.instances)
        self.instances = self._files or [ONLY_INSTANCE]
        self._check_placeholders()
        self.cost = len(self.instances) * request.repeat
        """The runs that one configuration takes."""
        self.configurations, self._strategy, self.affordable = self._design()
        self.files = self._watched_files()

    def _check_placeholders(self) -> None:
        if self._files and "instance" not in self.template.named:
            raise PerfkbError(
                "the command does not use the instances", hint="Put {instance} where the file goes."
            )
        if "instance" in self.template.named and not self._files:
            raise PerfkbError(
                "the command has {instance}, but there is none", hint="Name files with --instances."
            )
        varying = [name for name, option in self.space.options.items() if option.size > 1]
        used = self.template.named.union(*(names(rule.condition) for rule in self.space.rules))
        if unused := [name for name in varying if name not in used]:
            logging.getLogger("perfkb").warning("The command does not use: %s.", some(unused, 8))

    def words(self, run: Planned) -> tuple[str, ...]:
        return self.template.fill(
            {**run.configuration, "instance": run.instance, "repetition": run.repetition}
        )

    def name_of(self, run: Planned) -> str:
        """Name a run for messages, as in `level=3 on a.txt (repetition 2)`."""
        configuration = name_of(run.configuration, self.space)
        instance = f" on {run.instance}" if self._files else ""
        repetition = f" (repetition {run.repetition})" if self.request.repeat > 1 else ""
        return configuration + instance + repetition

    def plan(
        self, configurations: Sequence[Configuration], done: Container[Key] = ()
    ) -> list[Planned]:
        return plan(configurations, self.instances, self.request.repeat, done, self.request.seed)

    def runs_left(self, statuses: Mapping[Key, str]) -> tuple[list[Planned], int]:
        """Return the runs to make after those stored, and how many more a budget then allows."""
        done = {key for key in statuses if not (self.request.retry and statuses[key] == "crash")}
        if self.affordable is None:
            return self.plan(self.configurations, done), 0
        stored = dict.fromkeys(settings for settings, _, _ in statuses)
        begun = filter(None, (restored(settings, self.space) for settings in stored))
        configurations = list(keyed([*begun, *self.configurations]).values())[: self.affordable]
        return self.plan(configurations, done), (self.affordable - len(configurations)) * self.cost

    def announcement(self, left: int) -> str:
        request, strategy = self.request, self._strategy
        if self.affordable:
            purpose = "to find the best" if request.goal == "best" else "for the model"
            strategy += f", then chosen {purpose}"
        configurations = self.affordable or len(self.configurations)
        total = configurations * self.cost
        factors = [
            counted(configurations, "configuration") + (f" ({strategy})" if strategy else ""),
            counted(len(self.instances), "instance"),
            counted(request.repeat, "repetition"),
        ]
        text = f"{counted(total, 'run')}: {' x '.join(factors)}."
        if left < total:
            text += f" {total - left:,} are done, {left:,} to go."
        if left > _MANY_RUNS and configurations > SMALL and not request.budget:
            text += " For fewer, give a --budget."
        return text

    def jobs(self, runs: Iterable[Planned]) -> Iterator[tuple[Planned, Job]]:
        """Yield the runs' jobs. A configuration warms up before its first run on each instance."""
        request = self.request
        warm: set[tuple[Settings, str]] = set()
        for run in runs:
            pair = (settings_of(run.configuration), run.instance)
            warmups = 0 if pair in warm else request.warmup
            warm.add(pair)
            job = Job(
                words=self.words(run),
                folder=self.folder,
                cutoff=request.cutoff,
                warmups=warmups,
                trace=self.judge.pattern and self.judge.pattern.expression.pattern,
                keep=self.judge.keep,
                discard_stdout=request.discard_stdout,
                memory_limit=request.memory_limit,
            )
            yield run, job

    def outcome(self, run: Planned, ended: Ended) -> Outcome:
        """Judge a run, or refuse it if its program or input has changed meanwhile."""
        outcome = self.judge(ended)
        changed = self.files.changed_after(self.words(run), outcome.status == "solved")
        if changed and not self.request.allow_changes:
            hint = "If runs before and after can be compared, add --allow-changes."
            raise PerfkbError(f"{some(changed)} changed while it was being measured", hint=hint)
        return outcome

    def explorer(self, most: int) -> "Explorer":
        """Return one for a budget of so many configurations. This loads SymPy and SciPy."""
        from perfkb.influence.model.options import options_of
        from perfkb.influence.transfer.earlier_models import check_earlier
        from perfkb.measuring.active import Explorer

        options, request = options_of(self.space), self.request
        check_earlier(self._earlier, options)
        earlier = list(self._earlier.values())
        return Explorer(self.space, options, request.goal or "model", most, request.seed, earlier)

    def _design(self) -> _Design:
        request, space = self.request, self.space
        if request.budget is None:
            return _Design(*design(space, request.binary, request.numeric, request.seed))
        most = request.budget // self.cost
        if count(space).high <= most:
            return _Design(*design(space, ["all"], "all", request.seed))
        cost = f"each configuration takes {counted(self.cost, 'run')}"
        if most < _MIN_CONFIGURATIONS:
            otherwise = ", or lower --repeat" if request.repeat > 1 else ""
            hint = f"Give it {_MIN_CONFIGURATIONS * self.cost:,} or more{otherwise}."
            raise PerfkbError(f"the budget is too small to learn from: {cost}", hint=hint)
        if most > _MAX_CONFIGURATIONS:
            message = f"a budget is for at most {_MAX_CONFIGURATIONS:,} configurations, and {cost}"
            runs = _MAX_CONFIGURATIONS * self.cost
            hint = f"Give it {runs:,} or less, or sample with --binary random:N."
            raise PerfkbError(message, hint=hint)
        if self._earlier:
            explorer = self.explorer(most)
            if not (request.binary or request.numeric):
                strategy = f"spread by the predictions of {some(self._earlier)}"
                return _Design(explorer.first(most // 2), strategy, most)
        if not (request.binary or request.numeric):
            return _Design(opening(space, most // 2, request.seed), "option-wise", most)
        first, strategy = design(space, request.binary, request.numeric, request.seed)
        if len(first) > most:
            hint = "Raise the budget, or start with a smaller sample."
            raise PerfkbError(f"{strategy} alone takes {len(first) * self.cost:,} runs", hint=hint)
        return _Design(first, strategy, most)

    def _watched_files(self) -> Files:
        """Find the inputs. Refuse a missing program, unless only a cluster's workers need it."""
        inputs = {file: file for file in self._files}
        commands = [
            self.words(Planned(configuration, self.instances[0], 1))
            for configuration in self.configurations
        ]
        for program in dict.fromkeys(words[0] for words in commands):
            try:
                inputs[program] = locate(program, self.folder)
            except PerfkbError:
                if not self.request.is_remote:
                    raise
        return Files(inputs, (word for words in commands for word in words[1:]))
