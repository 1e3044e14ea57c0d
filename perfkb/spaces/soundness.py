"""What a space's constraints rule out: everything, some options, or some of their values."""

import itertools
import math
from collections.abc import Sequence

from perfkb.errors import PerfkbError
from perfkb.expressions.domains import Runs, joined
from perfkb.spaces.encoding import Encoding, Solver
from perfkb.spaces.limits import refuse_long, refuse_oversized
from perfkb.spaces.space import Space


def refuse_unsound(space: Space) -> None:
    """Refuse a space that is too large, has a faulty condition, or has no valid configuration."""
    refuse_oversized("options", len(space.options))
    refuse_oversized("constraints", len(space.constraints))
    whens = [option.when for option in space.options.values() if option.when]
    refuse_long([*(constraint.text for constraint in space.constraints), *whens])
    digits = sum(math.log10(domain.positions) for domain in space.domains.values())
    refuse_oversized("digits in its number of settings", math.ceil(digits))
    if not space.options:
        raise PerfkbError("the space has no options")
    for name in space.options:
        if not name or name != name.strip():
            raise PerfkbError(
                f"an option's name cannot be empty, or start or end with a space: '{name}'"
            )
    if not Solver(Encoding(space)).solve():
        rules = Reasons(space).against([])
        verdict = "This constraint never holds" if len(rules) == 1 else "These constraints conflict"
        raise PerfkbError(f"the space has no valid configuration. {verdict}:{indented(rules)}")


def indented(rules: Sequence[str], most: int = 20) -> str:
    lines = [*rules[:most], f"and {len(rules) - most:,} more"] if len(rules) > most else rules
    return "".join(f"\n  {line}" for line in lines)


class Reasons:
    """Explains why something is impossible. Its literals come from `encoding`."""

    def __init__(self, space: Space) -> None:
        self.encoding = Encoding(space, enforced=False)
        self._solver = Solver(self.encoding)
        labels = (rule.label for rule in space.rules)
        self._labels = dict(zip(self.encoding.rules, labels, strict=True))

    def against(self, literals: Sequence[int]) -> list[str]:
        """Return rules that together forbid the literals, none of which can be spared."""
        return [self._labels[rule] for rule in self._solver.conflict(self.encoding.rules, literals)]


def possible_positions(space: Space) -> dict[str, Runs]:
    """Return for each option the positions in its domain that some valid configuration has."""
    encoding = Encoding(space)
    solver = Solver(encoding)
    borders = {name: {0, domain.positions} for name, domain in space.domains.items()}
    for name, runs in encoding.tests.values():
        borders[name].update(runs)
    # Within a segment, no constraint tells the positions apart.
    segments = {}
    for name in borders:
        stretches = itertools.pairwise(sorted(borders[name]))
        segments[name] = {stretch: encoding.test(name, stretch) for stretch in stretches}
    unseen = dict.fromkeys(literal for own in segments.values() for literal in own.values())
    impossible = set()
    while unseen:
        # Leaning towards all that are still unseen, one model settles many.
        solver.sat.set_phases(list(unseen))
        literal = unseen.popitem()[0]
        if solver.solve([literal]):
            model = set(solver.model())
            unseen = {other: None for other in unseen if other not in model}
        else:
            impossible.add(literal)
    return {
        name: joined(stretch for stretch, literal in own.items() if literal not in impossible)
        for name, own in segments.items()
    }
