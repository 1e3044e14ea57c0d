"""The spaces that a model must keep to, and whether they fit its options."""

from typing import NamedTuple

from perfkb.errors import PerfkbError, suggestion
from perfkb.influence.model.model import Model
from perfkb.spaces.space import Space


class LabelledSpace(NamedTuple):
    """`label` is what answers call it."""

    label: str
    space: Space


class ModelSpaces(NamedTuple):
    """`whole` has all the options that the model uses. The `further` ones narrow it."""

    whole: LabelledSpace | None
    further: list[LabelledSpace]


def spaces_of(model: Model, spaces: list[LabelledSpace], must_fit: bool) -> ModelSpaces:
    """Take the first space that fits as the whole one, and drop those that share no option."""
    whole = next((space for space in spaces if not _misfit(space, model)), None)
    if spaces and must_fit and not whole and (misfit := _misfit(spaces[0], model)):
        raise misfit
    options = model.options.by_name.keys()
    further = [other for other in spaces if other is not whole and options & other.space.options]
    return ModelSpaces(whole, further)


def _misfit(found: LabelledSpace, model: Model) -> PerfkbError | None:
    """Return why the space cannot stand for all that the model uses, if it cannot."""
    label, space = found
    for used in model.used_options:
        if used not in space.options:
            hint = suggestion(used, space.options)
            return PerfkbError(f"the space '{label}' lacks the model's option '{used}'", hint=hint)
        theirs, mine = space.options[used].kind, model.options.by_name[used].kind
        if (theirs == "categorical") != (mine == "categorical"):
            message = f"'{used}' is {theirs} in the space '{label}', but {mine} in the model"
            return PerfkbError(message)
    return None
