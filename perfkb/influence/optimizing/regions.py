"""The configurations among which a model's optimum is sought, as clauses."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from perfkb.errors import PerfkbError
from perfkb.expressions.circuit import TRUE
from perfkb.expressions.domains import joined
from perfkb.expressions.exact import exact_value
from perfkb.expressions.logic import truth
from perfkb.expressions.spelling import conjunction
from perfkb.expressions.tree import Node, conjuncts, names
from perfkb.influence.arrays import Columns, values_in
from perfkb.influence.model.model import Model
from perfkb.influence.model.own_spaces import LabelledSpace, ModelSpaces
from perfkb.influence.model.support import avoided_pairs, unmet_pairs
from perfkb.influence.optimizing.model_bounds import ModelBounds
from perfkb.names import plain, spell_value
from perfkb.spaces.encoding import Encoding, Solver
from perfkb.spaces.space import Configuration, Option, Space

_MAX_COMPARED = 100_000
"""Values of an option that are looked up one by one, where two spaces give it different ones."""
_NAME_A_SPACE = "Name the one that counts with `space = NAME`."
_ONLY_MEASURED = (
    "Without a space, only measured values are tried, "
    "in combinations that the sample does not avoid."
)


class Region:
    """A model's space, or else what its `sampled` configurations support. It is never empty.

    `description` goes on from "the configurations". `left_out` names the settings that the space
    allows, but that the model knows nothing of. The parts of `require` that name `bounded` models
    are no clauses but `bounds`, which may leave nothing. It has none of the `failures`.
    """

    def __init__(
        self,
        model: Model,
        spaces: ModelSpaces,
        sampled: Columns | None,
        require: Node | None,
        bounded: Mapping[str, Model],
        failures: Sequence[Configuration] = (),
    ) -> None:
        self._sampled = sampled or {}
        self.bounded = bounded
        if spaces.whole:
            self.encoding = Encoding(spaces.whole.space)
            self.description = f"in the space {spaces.whole.label}"
        else:
            self.encoding = _supported(model, sampled)
            has_data = sampled is not None or model.measured
            self.description = "that the data supports" if has_data else "of the options' values"
        for further in spaces.further:
            _keep_within(self.encoding, further)
            self.description += f" and in {further.label}"

        solver = Solver(self.encoding)
        if not solver.solve():
            hint = _NAME_A_SPACE if spaces.further else ""
            raise PerfkbError(f"there is no configuration {self.description}", hint=hint)
        self._without_condition = self.description
        self._hint = "" if spaces.whole else _ONLY_MEASURED
        self._require = require
        self._required: list[Node] = []
        self.bounds: ModelBounds | None = None
        if require:
            self._keep_to(require)
            if not solver.solve():
                raise self.unmet()
            self.description += f", with {' '.join(require.span.text.split())}"
        self.left_out = self._leave_out_unknown([model, *bounded.values()], solver)
        self.failures = failures
        self._leave_out_failures(solver)
        self._checker = Solver(self.encoding)  # with an allowance of conflicts of its own

    def unmet(self, *hints: str) -> PerfkbError:
        """Return the refusal if nothing meets `require`."""
        return PerfkbError(
            f"no configuration {self._without_condition} meets this condition",
            span=self._require.span if self._require else None,
            hint=" ".join(filter(None, [*hints, self._hint])),
        )

    def unmet_pairs(self, configuration: Configuration) -> list[str]:
        """Name its pairs of values that no space vouches for, and that the sample never had."""
        return [
            " with ".join(f"{name} = {spell_value(configuration[name])}" for name in pair)
            for pair in unmet_pairs(self._sampled, configuration)
        ]

    def admits(self, configuration: Configuration) -> bool:
        """Tell whether the region has a configuration, which may have more options or fewer."""
        if self.bounds and not self.bounds.hold_for(configuration):
            return False
        encoding = self.encoding
        values = {name: value for name, value in configuration.items() if name in encoding.domains}
        for required in self._required:
            if names(required) <= values.keys() and not exact_value(required, values):
                return False
        return self._checker.solve([encoding.literal(*setting) for setting in values.items()])

    def _keep_to(self, require: Node) -> None:
        on_models = []
        for part in conjuncts(require):
            if names(part).isdisjoint(self.bounded):
                self._required.append(self.encoding.space.resolve(part))
                self.encoding.require(part)
            else:
                on_models.append(part)
        if on_models:
            self.bounds = ModelBounds(conjunction(*on_models), self.bounded, self.encoding)

    def _leave_out_failures(self, solver: Solver) -> None:
        encoding = self.encoding
        for failure in self.failures:
            settings = (setting for setting in failure.items() if setting[0] in encoding.domains)
            encoding.add(-encoding.all(encoding.literal(*setting) for setting in settings))
        if self.failures and not solver.solve():
            raise PerfkbError(f"every configuration {self.description} is known to fail")

    def _leave_out_unknown(self, models: Iterable[Model], solver: Solver) -> list[str]:
        """A model can bridge numbers, but knows nothing of a switch or word that it never saw."""
        labels = {
            self.encoding.literal(name, value): f"{name} = {spell_value(value)}"
            for model in models
            for name, option in self.encoding.space.options.items()
            if option.kind != "numeric" and model.measured.get(name)
            for value in option.values
            if value not in model.measured[name]
        }
        bans = [-literal for literal in labels if solver.solve([literal])]
        if not solver.solve(bans):
            needed = " or ".join(labels[-ban] for ban in solver.conflict(bans))
            raise PerfkbError(
                f"every allowed configuration has {needed}, which the model's sample never had",
                hint="Measure such configurations, and learn the model again.",
            )
        for ban in bans:
            self.encoding.add(ban)
        return [labels[-ban] for ban in bans]


def _supported(model: Model, columns: Columns | None) -> Encoding:
    """Encode the measured values, with one member of each group and no avoided pair.

    Without data, the values that the model itself knows.
    """
    if columns is None:
        values, avoided = model.known_values(), model.avoided
    else:
        values = {name: values_in(column) for name, column in columns.items()}
        avoided = tuple(avoided_pairs(columns, wary=True))
    options = {}
    for name, taken in values.items():
        if present := tuple(plain(value) for value in taken if value is not None):
            options[name] = Option(_kind(model, name, present[0]), present, has_gaps=None in taken)
    groups = model.options.groups_in(columns or {})
    groups = tuple(group for group in groups if options.keys() >= set(group.members))
    encoding = Encoding(Space(options, groups=groups))

    def holds(name: str, *wanted: Any) -> int:
        return encoding.any([encoding.literal(name, value) for value in wanted])

    for group in groups:
        _, one, two = encoding.at_least([holds(member, 1) for member in group.members], 2)
        parent = holds(group.parent, 1) if group.parent and group.parent in options else TRUE
        for literal in (-two, encoding.any([one, -parent]), encoding.any([-one, parent])):
            encoding.add(literal)
    for pair in avoided:
        encoding.add(-encoding.all(holds(setting.option, *setting.values) for setting in pair))
    return encoding


def _kind(model: Model, name: str, example: object) -> str:
    if isinstance(example, str):
        return "categorical"
    return model.options.by_name[name].kind if name in model.options.by_name else "numeric"


def _keep_within(encoding: Encoding, further: LabelledSpace) -> None:
    """Add what another space says about the encoding's options: their values, and their rules."""
    shared = set()
    for name, mine in encoding.space.options.items():
        theirs = further.space.options.get(name)
        if theirs and (mine.kind == "categorical") == (theirs.kind == "categorical"):
            shared.add(name)
            _keep_values(encoding, name, further)
    for rule in further.space.rules:
        if names(rule.condition) <= shared:
            _, is_false = truth(encoding, rule.condition)
            encoding.add(-is_false)


def _keep_values(encoding: Encoding, name: str, further: LabelledSpace) -> None:
    mine, theirs = encoding.domains[name], further.space.domains[name]
    if mine == theirs:
        return
    fewer = min(mine, theirs, key=lambda domain: domain.positions)
    if fewer.positions > _MAX_COMPARED:
        raise PerfkbError(
            f"the space {further.label} gives '{name}' another long range than the model's own",
            hint=_NAME_A_SPACE,
        )
    values = (fewer.at(position) for position in range(fewer.positions))
    positions = {mine.position(value) for value in values if theirs.position(value) is not None}
    allowed = sorted(position for position in positions if position is not None)
    encoding.add(encoding.test(name, joined((position, position + 1) for position in allowed)))
