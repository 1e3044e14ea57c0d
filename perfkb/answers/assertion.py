"""The answer of `assert`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from perfkb.answers.answer import Answer


@dataclass(frozen=True, repr=False)
class Assertion(Answer):
    """Under `by`, it is true if it is true for every group, whichever rows are shown."""

    is_true: bool = True

    @property
    def holds(self) -> bool:
        return self.is_true

    def _of_groups(self, groups: Mapping[Any, Answer], **parts: Any) -> Answer:
        is_true = all(group.holds for group in groups.values())
        return Assertion(groups=groups, is_true=is_true, **parts)
