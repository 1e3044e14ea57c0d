"""The answers that are models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from perfkb.answers.answer import Answer, NoModel
from perfkb.basis import changed

if TYPE_CHECKING:
    from perfkb.influence.model.model import Model


@dataclass(frozen=True, repr=False, kw_only=True)
class ModelTerms(Answer):
    """A row for each term of the `whole` model. Once it `is_cut`, it is only a table."""

    whole: "Model"
    is_cut: bool = False

    @property
    def model(self) -> "Model | None":
        return None if self.is_cut else self.whole

    @property
    def expression(self) -> Any:
        return self.as_model().expression

    def predict(self, configurations: Any) -> Any:
        return self.as_model().predict(configurations)

    def picked(self, positions: Sequence[int]) -> Self:
        is_cut = self.is_cut or len(positions) < len(self.rows)
        return changed(super().picked(positions), is_cut=is_cut)

    def only(self, columns: Sequence[str]) -> Self:
        return changed(super().only(columns), is_cut=True)


@dataclass(frozen=True, repr=False)
class ModelRows(Answer):
    """A row for each of the `models`, which are by algorithm."""

    models: "Mapping[str, Model]" = field(default_factory=dict)

    @property
    def model(self) -> "Model | None":
        return self.as_model() if len(self.models) == len(self.row_models) == 1 else None

    @property
    def row_models(self) -> "dict[str, Model]":
        """The models of the rows that it still has."""
        names = (row.get("algorithm", "") for row in self.rows)
        return {name: self.models[name] for name in names if name in self.models}

    def as_model(self) -> "Model":
        if len(self.row_models) > 1:
            raise NoModel("this is one model per algorithm", hint="Choose one with `among`.")
        return next(iter(self.row_models.values()), None) or super().as_model()
