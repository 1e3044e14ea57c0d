"""What an answer rests on, as sentences."""

from perfkb.basis import Basis
from perfkb.errors import counted, some
from perfkb.names import spell_number


def caption(basis: Basis) -> str:
    """Return a line for each part, then the notes."""
    lines = [line for part in basis.parts or [basis] for line in _lines(part)]
    return "\n".join(dict.fromkeys(filter(None, [*lines, *basis.notes])))


def _lines(basis: Basis) -> list[str]:
    if basis.sources:
        indented = (f"  {line}" for source in basis.sources for line in _lines(source))
        return [basis.spelled_method, *indented]
    named = [f"{name} = {some(members, 5)}" for name, members in basis.sets.items()]
    return ["; ".join(filter(None, [_runs(basis), basis.spelled_method])), *named, *basis.notes]


def _runs(basis: Basis) -> str:
    parts = [
        basis.dataset,
        basis.criterion,
        basis.cutoff and f"cutoff {spell_number(basis.cutoff)} s",
        basis.evaluations and f"cutoff {spell_number(basis.evaluations)} evaluations",
        basis.where and f"where {basis.where}",
        basis.among and f"among {basis.among}",
        basis.instances and counted(basis.instances, "instance"),
        basis.algorithms and counted(basis.algorithms, "algorithm"),
        basis.by and f"in {counted(len(basis.each), 'group')} by {', '.join(basis.by)}",
        basis.repetitions and f"{basis.repetitions} of repetitions",
        basis.mixed and f"{counted(basis.mixed, 'mixed outcome')} weighted by share",
        basis.wrong and counted(basis.wrong, "wrong answer"),
        basis.disputed and f"{counted(basis.disputed, 'disputed answer')} counted as unverified",
        basis.filled and f"{counted(basis.filled, 'missing run')} counted as worst",
        basis.estimated and f"{counted(basis.estimated, 'missing run')} estimated",
        basis.dropped and f"{counted(basis.dropped, 'instance')} dropped for missing runs",
        basis.absent and f"{counted(basis.absent, 'missing run')} left out",
    ]
    return ", ".join(str(part) for part in parts if part)
