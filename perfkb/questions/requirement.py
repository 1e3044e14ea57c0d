"""A condition on options in which models may stand too, as `require` takes it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from perfkb.expressions.tree import Node

if TYPE_CHECKING:
    from perfkb.influence.model.model import Model


class Requirement(NamedTuple):
    """`model_of` gives the model that a part of the condition names or asks for, if it does."""

    condition: Node
    model_of: Callable[[Node], "Model | None"]
