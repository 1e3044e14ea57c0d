"""What a question's clauses resolve to: how runs are judged, and which are in each group."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from perfkb.basis import Basis, changed
from perfkb.criteria.compiled import CompiledCriterion
from perfkb.errors import Span
from perfkb.expressions.spelling import respelled, whole
from perfkb.expressions.sql import Sql
from perfkb.expressions.tree import Name, Node, Operation, rewritten
from perfkb.names import plain
from perfkb.questions.clauses import AlgorithmSet, Clauses, Key, Named
from perfkb.questions.groups import Groups, Members
from perfkb.questions.judging import Judging, judging_of
from perfkb.questions.membership import after_outcomes, before_outcomes, condition_on, named_members
from perfkb.questions.per_group import Nothing, PerGroup
from perfkb.questions.splitting import Attribute, keys_in, split
from perfkb.store.records import Dataset, Value
from perfkb.store.store import Store
from perfkb.store.workspace import Workspace

_LONGEST_CONDITION = 400
"""In a caption, a condition with more characters has its lists shortened."""


class NoneMeets(Nothing):
    """`where` or `among` leaves no instance or no algorithm, which is the `owner`."""

    def __init__(self, owner: str, dataset: str, span: Span | None) -> None:
        super().__init__(f"no {owner} of '{dataset}' meets this condition", span=span)
        self.owner = owner


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """The runs that a question is asked about, in groups.

    Its parts are resolved when first needed, so a question on models alone needs no dataset.

    A slice of another selection is `given` its members.
    """

    store: Store
    clauses: Clauses
    given: Groups | None = None

    @property
    def workspace(self) -> Workspace:
        return self.store.workspace

    @cached_property
    def judging(self) -> Judging:
        return judging_of(self.store, self.clauses)

    @property
    def dataset(self) -> Dataset:
        return self.judging.dataset

    @property
    def criterion(self) -> CompiledCriterion:
        return self.judging.criterion

    @property
    def policy(self) -> str | None:
        """The policy for missing runs."""
        return self.clauses.missing or self.dataset.missing

    @cached_property
    def basis(self) -> Basis:
        """The dataset and the conditions, which every answer for this selection rests on."""
        where, among = map(_spelled, (self.clauses.where, self.clauses.among))
        return changed(self.judging.basis, where=where, among=among)

    def columns(self, owner: str) -> dict[str, Sql]:
        """The columns of runs, instances or algorithms, by the names that users know."""
        return self.judging.columns.of[owner]

    def owner_of(self, attribute: Named) -> str:
        return self.judging.columns.owner_of(attribute)

    def attribute(self, attribute: Named) -> Attribute:
        """An attribute, a fact or an expression over those, as SQL."""
        return self.judging.columns.attribute(attribute, lambda _: self.groups)

    @cached_property
    def group_ids(self) -> PerGroup[int]:
        """Each group's number, or the reason why it is empty."""
        groups = self._groups
        return {
            key: group if groups.cells(group) else self._why_empty(group)
            for group, key in enumerate(self.clauses.keys)
        }

    @cached_property
    def groups(self) -> Groups:
        """Refuses a selection in which all are empty."""
        if not (self.given or any(map(self._groups.cells, range(self._groups.count)))):
            raise self._why_empty(0)
        return self._groups

    def of(self, clauses: Clauses) -> "Selection":
        """Return the selection of these clauses, which is this one if they are its own."""
        return self if clauses == self.clauses else Selection(self.store, clauses)

    def slice(self, group: int) -> "Selection":
        """Return one of the groups, for a question that takes one at a time."""
        own = self.clauses.of_group(self.clauses.keys[group])
        return Selection(self.store, own, self.groups.only(group))

    def runs(self) -> str:
        """A subquery of the runs in the groups, with their answers judged."""
        return self.groups.tagged(self.judging.runs)

    def members_named(self, owner: str, named: Mapping[int, Sequence[Named]]) -> Members:
        return named_members(self.judging, self.groups, self.clauses, owner, named)

    def values_of(self, attribute: Named) -> list[Value]:
        """Return the attribute's values in the one group, in natural order, with None last."""
        (keys,) = keys_in(self.groups, [self.attribute(attribute)])
        return [value for (value,) in keys]

    def described(self, owner: str, attribute: str = "") -> dict[str, Value]:
        """Return the instances or algorithms in the order of import, with an attribute's values."""
        stored = self.dataset.fields_of(owner).get(attribute)
        column = (stored or self.attribute(Named(attribute))).column if attribute else "name"
        select = f"select name, {column} from {self.groups.chosen(owner)} order by id"
        return {name: plain(value) for name, value in self.workspace.rows(select)}

    def keys_by(self, attributes: Sequence[Named]) -> PerGroup[list[Key]]:
        """Return the keys of the parts into which these attributes split each group."""
        candidates = self._candidates
        found = keys_in(candidates, self._splitting(attributes))
        return {
            key: [key + own for own in found[group]]
            if candidates.cells(group) and found[group]
            else self._why_empty(group)
            for group, key in enumerate(self.clauses.keys)
        }

    @property
    def _candidates(self) -> Groups:
        """The members before any condition on outcomes."""
        return self._stage("candidates", self._find_candidates)

    @property
    def _entrants(self) -> Groups:
        """Conditions on outcomes come last: first those of `among`, and then those of `where`."""
        return self._after_outcomes("algorithm", lambda: self._candidates)

    @property
    def _groups(self) -> Groups:
        return self._after_outcomes("instance", lambda: self._entrants)

    def _after_outcomes(self, owner: str, before: Callable[[], Groups]) -> Groups:
        return self._stage(
            owner, lambda: after_outcomes(self.judging, before(), self.clauses, owner)
        )

    def _stage(self, name: str, find: Callable[[], Groups]) -> Groups:
        """The questions of one statement mostly have the same clauses, which are resolved once."""
        return self.given or self.store.remembered((name, self.clauses.identity), find)

    def _find_candidates(self) -> Groups:
        clauses = self.clauses
        if clauses.within:
            table = clauses.within._replace(by=clauses.by, keys=clauses.keys, group=clauses.group)
            return before_outcomes(self.judging, Selection(self.store, table)._groups, clauses)
        if not (clauses.by or clauses.group):
            return before_outcomes(self.judging, Groups(self.workspace, self.dataset), clauses)
        attributes = [attribute for attribute, _ in (*clauses.group, *clauses.by)]
        fixed = tuple(value for _, value in clauses.group)
        whole = Selection(self.store, clauses.ungrouped)._candidates
        return split(whole, self._splitting(attributes), [fixed + key for key in clauses.keys])

    def _splitting(self, attributes: Sequence[Named]) -> list[Attribute]:
        """A fact that splits has the value that a condition sees without `by`."""
        whole = Selection(self.store, self.clauses.ungrouped)

        def members(owner: str) -> Groups:
            return whole._entrants if owner == "instance" else whole._candidates

        return [self.judging.columns.attribute(attribute, members) for attribute in attributes]

    def _why_empty(self, group: int) -> NoneMeets:
        has_instances = self._candidates.sizes["instance"][group]
        lacks_algorithms = has_instances and not self._groups.sizes["algorithm"][group]
        owner = "algorithm" if lacks_algorithms else "instance"
        condition = condition_on(owner, self.clauses)
        return NoneMeets(owner, self.dataset.name, condition.span if condition else None)


def _spelled(condition: Node | AlgorithmSet | None) -> str | None:
    if condition is None:
        return None
    if isinstance(condition, AlgorithmSet):
        return condition.label
    if len(condition.span.text) > _LONGEST_CONDITION:
        condition = respelled(rewritten(condition, _with_short_list))
    return " ".join(condition.span.text.split())


def _with_short_list(node: Node) -> Node | None:
    if not (isinstance(node, Operation) and node.operator == "in" and len(node.operands) > 3):
        return None
    subject, first, *others = node.operands
    return node._replace(operands=(subject, first, Name("", whole(f"and {len(others):,} more"))))
