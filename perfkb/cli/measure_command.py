"""`perfkb measure`."""

import signal
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

import perfkb
from perfkb.cli.parameters import Format, Kb, Output, group
from perfkb.cli.render import show

app = group("")


def _on_slurm(metavar: str, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=text, rich_help_panel="On Slurm")


def _with_instances_flagged(words: list[str]) -> list[str]:
    """Repeats the flag for each further file of `--instances *.cnf`."""
    flags: list[str] = []
    for word in words:
        previous = flags[-1] if flags else ""
        follows_instance = flags[-2:-1] == ["--instances"] or previous.startswith("--instances=")
        if follows_instance and not word.startswith("-"):
            flags.append("--instances")
        flags.append(word)
    return flags


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Only what follows `--` is the command."""
        command: list[str] = []
        if "--" in args:
            end = args.index("--")
            command = args[end + 1 :]
            args = [*_with_instances_flagged(args[:end]), "--", *command]
        elif args and not {"--help", "-h"} & set(args):
            raise perfkb.PerfkbError(
                "there is no command to measure", hint="Put it last, after --."
            )
        rest = super().parse_args(ctx, list(args))
        positional = list(ctx.params["command"] or ())
        if len(positional) > len(command):
            hint = "Repeat a flag for each of its values."
            raise perfkb.PerfkbError(f"'{positional[0]}' belongs to no flag", hint=hint)
        return rest


@app.command(cls=_Command, no_args_is_help=True)
def measure(
    name: Annotated[
        str, Option("--as", metavar="DATASET", help="The dataset to make, or to go on with.")
    ],
    command: Annotated[
        list[str] | None, Argument(metavar="-- COMMAND", help="The program and its words.")
    ] = None,
    option: Annotated[
        list[str] | None,
        Option(metavar="NAME[=VALUES]", help="An option: fast, codec=a,b or level=1..9."),
    ] = None,
    space: Annotated[
        str | None, Option(metavar="NAME", help="A stored space, in place of --option.")
    ] = None,
    binary: Annotated[
        list[str] | None,
        Option(metavar="STRATEGY", help="How to sample binary and categorical options."),
    ] = None,
    numeric: Annotated[
        str | None, Option(metavar="DESIGN", help="How to sample numeric options.")
    ] = None,
    instances: Annotated[
        list[str] | None,
        Option(metavar="FILE...", help="Files for {instance}, or folders of them."),
    ] = None,
    repeat: Annotated[int, Option(metavar="N", help="Runs per configuration and instance.")] = 3,
    warmup: Annotated[
        int, Option(metavar="N", help="Unrecorded runs before the first of those.")
    ] = 0,
    cutoff: Annotated[
        float | None, Option(metavar="SECONDS", help="The limit on a run's wall time.")
    ] = None,
    memory_limit: Annotated[
        str | None, Option(metavar="SIZE", help="The limit on a run's memory, such as 8G.")
    ] = None,
    metric: Annotated[
        list[str] | None,
        Option(metavar="NAME=REGEX", help="A measure to read from the program's output."),
    ] = None,
    ok_exit: Annotated[
        list[str] | None,
        Option(metavar="CODE[=ANSWER]", help="An exit code that is no failure, such as 10=sat."),
    ] = None,
    discard_stdout: Annotated[
        bool, Option("--discard-stdout", help="Send standard output to /dev/null.")
    ] = False,
    using: Annotated[
        str | None, Option(metavar="CRITERION", help="The dataset's default criterion.")
    ] = None,
    budget: Annotated[
        int | None,
        Option(metavar="RUNS", help="Learn while measuring, and choose so many runs in all."),
    ] = None,
    goal: Annotated[
        str | None,
        Option(
            metavar="model|best",
            help="Spend the budget on a good model, or on the best configuration.",
        ),
    ] = None,
    like: Annotated[
        list[str] | None,
        Option(metavar="MODEL", help="Spend the budget on what differs from this stored model."),
    ] = None,
    jobs: Annotated[int, Option(metavar="N", help="Runs at a time, here or on each worker.")] = 1,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="For sampling and for the order of runs.")] = 0,
    retry: Annotated[bool, Option("--retry", help="Also run again the runs that crashed.")] = False,
    replace: Annotated[
        bool, Option("--replace", help="Discard the dataset's runs and start again.")
    ] = False,
    allow_changes: Annotated[
        bool,
        Option(
            "--allow-changes", help="Go on although the command, a file or the machine changed."
        ),
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Print the commands, and run nothing.")
    ] = False,
    slurm: Annotated[bool, _on_slurm("", "Run in Slurm jobs that this starts.", "--slurm")] = False,
    partition: Annotated[str | None, _on_slurm("NAME", "The jobs' partition.")] = None,
    account: Annotated[str | None, _on_slurm("NAME", "The account to charge.")] = None,
    walltime: Annotated[
        str | None, _on_slurm("TIME", "Each job's time limit, such as 12:00:00.")
    ] = None,
    workers: Annotated[int | None, _on_slurm("N", "The most jobs at a time; else 10.")] = None,
    cores: Annotated[int | None, _on_slurm("N", "CPUs for each run; else 1.")] = None,
    sbatch: Annotated[
        list[str] | None, _on_slurm("OPTION", "A further option, as in --sbatch=--exclusive.")
    ] = None,
    interface: Annotated[
        str | None, _on_slurm("NAME", "The network that the nodes share, such as ib0.")
    ] = None,
    kb: Kb = None,
    output: Output = Format.table,
) -> None:
    """Run a program over its options, and store what each run cost.

    \b
      perfkb measure --as xz --option level=0..9 --option extreme --instances corpus.tar \\
          -- xz -kc -{level} '{extreme?-e}' {instance}
      perfkb measure --as sat --option solver=kissat,cadical --instances *.cnf --repeat 1 \\
          --cutoff 60 --ok-exit 10=sat --ok-exit 20=unsat -- {solver} {instance}

    No shell runs the command. Finished runs are saved as they come, and the same command resumes.
    """
    for ending in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, ending, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    answer = perfkb.open(kb).measure(
        command or (),
        name=name,
        options=option or (),
        space=space,
        binary=binary or (),
        numeric=numeric,
        instances=instances or (),
        repeat=repeat,
        warmup=warmup,
        cutoff=cutoff,
        memory_limit=memory_limit,
        metrics=metric or (),
        ok_exits=ok_exit or (),
        discard_stdout=discard_stdout,
        using=using,
        budget=budget,
        goal=goal,
        like=like or (),
        jobs=jobs,
        scheduler=scheduler,
        slurm=slurm,
        partition=partition,
        account=account,
        walltime=walltime,
        workers=workers,
        cores=cores,
        sbatch=sbatch or (),
        interface=interface,
        seed=seed,
        retry=retry,
        replace=replace,
        allow_changes=allow_changes,
        dry_run=dry_run,
    )
    show(answer, output)
