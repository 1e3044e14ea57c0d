"""`perfkb measure`."""

import signal
from typing import Annotated, Any

from typer import Argument
from typer.core import TyperCommand

import perfkb
from perfkb.cli.flags import keywords_from, with_flags
from perfkb.cli.parameters import Format, Kb, Output, group
from perfkb.cli.render import show
from perfkb.measuring.options import MeasureOptions

app = group("")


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
@with_flags(MeasureOptions)
def measure(
    command: Annotated[
        list[str] | None, Argument(metavar="-- COMMAND", help="The program and its arguments.")
    ] = None,
    *,
    kb: Kb = None,
    output: Output = Format.table,
    **flags: Any,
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
    answer = perfkb.open(kb).measure(command or (), **keywords_from(MeasureOptions, flags))
    show(answer, output)
