"""The spaces that a model must keep to: its own copies, and the stored ones that it reaches now."""

from typing import NamedTuple

from perfkb.errors import PerfkbError, suggestion
from perfkb.expressions.domains import joined
from perfkb.expressions.logic import truth
from perfkb.expressions.tree import names
from perfkb.influence.model.model import KeptSpace, Model
from perfkb.questions.clauses import Named
from perfkb.questions.models.formulas import basis_of
from perfkb.questions.scope import Scope
from perfkb.questions.stored_spaces import stored_space
from perfkb.spaces.encoding import Encoding
from perfkb.spaces.space import Space

_MOST_COMPARED = 100_000
"""Values of an option that are looked up one by one, where two spaces give it different ones."""


class Labelled(NamedTuple):
    label: str
    space: Space


class Spaces(NamedTuple):
    """`whole` has all the options that the model uses. The `further` ones narrow it."""

    whole: Labelled | None
    further: list[Labelled]


def spaces_for(scope: Scope, model: Model, data: Scope | None, named: Named | None) -> Spaces:
    """The space that the question names, or that of another dataset which it names; else the model's."""
    basis = basis_of(model)
    is_elsewhere = scope.clauses.dataset and scope.dataset.name != basis.dataset
    if not named and is_elsewhere and scope.dataset.space and not basis.space:
        named = Named(scope.dataset.space)
    if named:
        try:
            found = [Labelled(named.name, stored_space(scope.store, named.name))]
        except PerfkbError as error:
            raise error.at(named.span) from None
    else:
        found = _own_spaces(scope, model, basis.space or (data.dataset.space if data else None))
    whole = next((each for each in found if not _misfit(each, model)), None)
    must_fit = named or not model.origin.of  # a part's space need not have the other parts' options
    if found and must_fit and not whole:
        raise next(filter(None, (_misfit(each, model) for each in found)))
    return Spaces(
        whole, [each for each in found if each is not whole and _overlaps(each.space, model)]
    )


def keep_within(encoding: Encoding, further: Labelled) -> None:
    """Adds what another space says about the encoding's options: their values, and the rules among them."""
    mine, theirs = encoding.space.options, further.space.options
    shared = {
        n
        for n in mine
        if n in theirs and (mine[n].kind == "categorical") == (theirs[n].kind == "categorical")
    }
    for name in filter(shared.__contains__, mine):
        _keep_values(encoding, name, further)
    for rule in further.space.rules:
        if names(rule.condition) <= shared:
            encoding.add(-truth(encoding, rule.condition)[1])


def _keep_values(encoding: Encoding, name: str, further: Labelled) -> None:
    mine, theirs = encoding.domains[name], further.space.domains[name]
    if mine == theirs:
        return
    fewer = min(mine, theirs, key=lambda domain: domain.positions)
    if fewer.positions > _MOST_COMPARED:
        message = (
            f"the space {further.label} gives '{name}' another long range than the model's own"
        )
        raise PerfkbError(message, hint="Name the one that counts with `space = NAME`.")
    values = (fewer.at(position) for position in range(fewer.positions))
    positions = {mine.position(value) for value in values if theirs.position(value) is not None}
    allowed = sorted(position for position in positions if position is not None)
    encoding.add(encoding.test(name, joined((position, position + 1) for position in allowed)))


def _own_spaces(scope: Scope, model: Model, reached: str | None) -> list[Labelled]:
    """The model's copies come first. A stored space that has changed since counts beside them."""
    stored = scope.store.definitions("space")
    if reached and not model.spaces:
        return [Labelled(reached, stored_space(scope.store, reached))]
    current = [*(each.name for each in model.spaces), reached]
    copies = [
        *model.spaces,
        *(KeptSpace(name, stored[name]) for name in current if name and name in stored),
    ]
    return [
        Labelled(
            name if stored.get(name) == text else f"{name} as the model keeps it",
            Space.from_json(text),
        )
        for name, text in dict.fromkeys(copies)
    ]


def _overlaps(space: Space, model: Model) -> bool:
    return not space.options.keys().isdisjoint(model.options.by_name)


def _misfit(found: Labelled, model: Model) -> PerfkbError | None:
    """Why the space cannot stand for all that the model uses, if it cannot."""
    label, space = found
    for used in model.used_options:
        if used not in space.options:
            hint = suggestion(used, space.options)
            return PerfkbError(f"the space '{label}' lacks the model's option '{used}'", hint=hint)
        theirs, mine = space.options[used].kind, model.options.by_name[used].kind
        if (theirs == "categorical") != (mine == "categorical"):
            return PerfkbError(
                f"'{used}' is {theirs} in the space '{label}', but {mine} in the model"
            )
    return None
