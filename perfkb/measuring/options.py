"""The options of `measure`, from which its flags and the library's keywords follow."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Literal

from perfkb.options import File, Flag


@dataclass(frozen=True)
class MeasureOptions:
    """The command is a list of words, or a text that is split at spaces outside quotes."""

    command: str | Sequence[File]
    _: KW_ONLY
    name: Annotated[str, Flag("The dataset to make, or to resume.", "DATASET", "--as")]
    options: Annotated[
        Sequence[str],
        Flag("An option: fast, codec=a,b or level=1..9.", "NAME[=VALUES]", "--option"),
    ] = ()
    space: Annotated[str | None, Flag("A stored space, in place of --option.", "NAME")] = None
    binary: Annotated[
        Sequence[str], Flag("How to sample binary and categorical options.", "STRATEGY")
    ] = ()
    numeric: Annotated[str | None, Flag("How to sample numeric options.", "DESIGN")] = None
    instances: Annotated[
        File | Iterable[File], Flag("Files for {instance}, or folders of them.", "FILE...")
    ] = ()
    repeat: Annotated[int, Flag("Runs per configuration and instance.", "N")] = 3
    warmup: Annotated[int, Flag("Unrecorded runs before the first repetition.", "N")] = 0
    cutoff: Annotated[float | None, Flag("The limit on a run's wall time.", "SECONDS")] = None
    memory_limit: Annotated[
        str | int | None, Flag("The limit on a run's memory, such as 8G.", "SIZE")
    ] = None
    metrics: Annotated[
        Sequence[str],
        Flag("A measure to read from the program's output.", "NAME=REGEX", "--metric"),
    ] = ()
    trace: Annotated[
        str | None, Flag("A value whose progress to record as the program prints it.", "NAME=REGEX")
    ] = None
    ok_exits: Annotated[
        Sequence[str | int],
        Flag("An exit code that is no failure, such as 10=sat.", "CODE[=ANSWER]", "--ok-exit"),
    ] = ()
    discard_stdout: Annotated[bool, Flag("Send standard output to /dev/null.")] = False
    keep_output: Annotated[
        bool, Flag("Store what failed runs print in the knowledge base, secrets included.")
    ] = False
    using: Annotated[str | None, Flag("The dataset's default criterion.", "CRITERION")] = None
    budget: Annotated[
        int | None, Flag("Choose this many runs in all, by active learning.", "RUNS")
    ] = None
    goal: Annotated[
        Literal["model", "best"] | None,
        Flag("Spend the budget on a good model, or on the best configuration."),
    ] = None
    like: Annotated[
        Sequence[str], Flag("Spend the budget on what differs from this stored model.", "MODEL")
    ] = ()
    jobs: Annotated[int, Flag("Runs at a time, here or on each worker.", "N")] = 1
    scheduler: Annotated[str | None, Flag("Run on this Dask cluster.", "ADDRESS")] = None
    seed: Annotated[int, Flag("The seed for sampling and the order of runs.", "N")] = 0
    retry: Annotated[bool, Flag("Also repeat the runs that crashed.")] = False
    replace: Annotated[bool, Flag("Discard the dataset's runs and start again.")] = False
    allow_changes: Annotated[
        bool, Flag("Resume although the command, a file or the machine changed.")
    ] = False
    dry_run: Annotated[bool, Flag("Print the commands, and run nothing.")] = False

    slurm: Annotated[bool, Flag("Submit the runs as Slurm jobs.")] = False
    partition: Annotated[str | None, Flag("The jobs' partition.", "NAME")] = None
    account: Annotated[str | None, Flag("The account to charge.", "NAME")] = None
    walltime: Annotated[
        str | int | None, Flag("Each job's time limit, such as 12:00:00.", "TIME")
    ] = None
    workers: Annotated[int | None, Flag("The most jobs at a time. Default: 10.", "N")] = None
    cores: Annotated[int | None, Flag("CPUs for each run. Default: 1.", "N")] = None
    sbatch: Annotated[
        Sequence[str], Flag("An option for sbatch, as in --sbatch=--exclusive.", "OPTION")
    ] = ()
    interface: Annotated[
        str | None, Flag("The network that the nodes share, such as ib0.", "NAME")
    ] = None
