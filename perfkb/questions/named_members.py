"""The algorithms and instances that a question's arguments name in each group."""

from collections.abc import Mapping
from typing import Any

from perfkb.questions.catalogue import Question
from perfkb.questions.clauses import AlgorithmSet
from perfkb.questions.groups import Groups
from perfkb.questions.per_group import Nothing, PerGroup
from perfkb.questions.selection import Selection

Arguments = Mapping[str, Any]


class NamedMembers:
    """Refuses a group that lacks any of them.

    `algorithms` has the members of each parameter that takes algorithms, `sets` each group's
    arguments for those, and `first` all the arguments of some group.
    """

    def __init__(
        self, question: Question, selection: Selection, arguments: PerGroup[Arguments]
    ) -> None:
        self._selection, self._all = selection, selection.groups
        self._instances = [name for name, kind, _ in question.parameters if kind == "instance"]
        self._given: dict[int, Arguments] = {}
        for key, group in selection.group_ids.items():
            given = arguments[key]
            if not (isinstance(group, Nothing) or isinstance(given, Nothing)):
                self._given[group] = given
        self.first = next(iter(self._given.values()))
        names = [name for name, value in self.first.items() if isinstance(value, AlgorithmSet)]
        self.sets = {group: [given[name] for name in names] for group, given in self._given.items()}
        self.algorithms = {
            name: selection.members_named(
                "algorithm", {group: given[name].members for group, given in self._given.items()}
            )
            for name in names
        }

    def groups(self, only_named: bool) -> Groups:
        """The selection's, narrowed to the named instances, and if `only_named` algorithms."""
        groups = self._all
        if instances := [name for name in self._instances if name in self.first]:
            named = {
                group: [given[name] for name in instances] for group, given in self._given.items()
            }
            groups = groups.having("instance", self._selection.members_named("instance", named))
        if only_named and self.algorithms:
            groups = groups.having("algorithm", groups.united(list(self.algorithms.values())))
        return groups
