"""Evaluates statements: resolves names, applies clauses and asks the questions."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from perfkb.answers.answer import Answer, NoModel
from perfkb.answers.display_names import presented
from perfkb.answers.presentation import PLAIN, Presentation
from perfkb.basis import shared
from perfkb.errors import PerfkbError, suggestion, unknown
from perfkb.expressions import tree
from perfkb.expressions.parser import quoting_advice
from perfkb.expressions.tree import Call, Column, Items, Literal, Name, Node, Operation, Scoped
from perfkb.expressions.values import compute, is_computed
from perfkb.language.arguments import match_arguments
from perfkb.language.grouping import as_attribute, groupings, per_group
from perfkb.language.presenting import with_names, with_settings
from perfkb.language.refining import ON_ANSWERS, Refinement
from perfkb.language.results import (
    Datum,
    Value,
    bases_of,
    cell,
    is_model,
    named_by,
    names_in,
    scalar,
)
from perfkb.language.table_figures import figure_of, is_table, table_by
from perfkb.names import plain
from perfkb.questions.asking import ask
from perfkb.questions.catalogue import Catalogue, Parameter
from perfkb.questions.clauses import POLICIES, AlgorithmSet, Clauses, Named
from perfkb.questions.requirement import Requirement
from perfkb.questions.scope import Scope, shared_scope
from perfkb.store.memo import Memo
from perfkb.store.store import Store

if TYPE_CHECKING:
    from perfkb.influence.model.model import Model

PRESENTATION = ""
"""Its key among the bound names, which no `let` can have."""

Finish = Callable[[Node, Clauses], Value]


class Evaluator:
    """`bound` holds the `let` names, and can be carried from one script to the next.

    So it also keeps what `show` and `with` have made of the `defaults`.
    """

    def __init__(
        self, store: Store, bound: dict[str, Value] | None = None, defaults: Presentation = PLAIN
    ) -> None:
        self._defaults = defaults
        self._store, self._catalogue = store, Catalogue(store)
        self.bound = {} if bound is None else bound

    def run(self, statement: tree.Statement) -> Answer | None:
        presentation = self._presentation
        match statement:
            case tree.Let():
                self.bound[statement.name.name] = self._value(statement.value, Clauses())
                return None
            case tree.Show():
                self._presentation = with_names(self._store, presentation, statement)
                return None
            case tree.Styling():
                self._presentation = with_settings(presentation, statement.settings, self._setting)
                return None
            case tree.Assert():
                answer = self._assertion(statement.condition, Clauses())
            case tree.Output():
                presentation = with_settings(presentation, statement.settings, self._setting)
                presentation = replace(
                    presentation, file=statement.file and tree.word(statement.file)
                )
                answer = _as_answer(self._scoped(statement.value, Clauses(), self._value))
            case _:
                answer = _as_answer(self._scoped(statement, Clauses(), self._value))
        if presentation.columns:
            answer = answer.only(presentation.columns)
        return answer if presentation == PLAIN else presented(answer, presentation)

    @property
    def _presentation(self) -> Presentation:
        kept = self.bound.get(PRESENTATION)
        presentation: Presentation = kept.value if isinstance(kept, Datum) else self._defaults
        return presentation

    @_presentation.setter
    def _presentation(self, presentation: Presentation) -> None:
        self.bound[PRESENTATION] = Datum(presentation)

    def _setting(self, node: Node) -> Any:
        if isinstance(node, Name) and node.name not in self.bound:
            return node.name
        value = self._value(node, Clauses())
        return value.value if isinstance(value, Datum) else scalar(value, node.span)

    def _value(self, node: Node, clauses: Clauses) -> Value:
        try:
            match node:
                case Scoped():
                    return self._scoped(node, clauses, self._value)
                case Name():
                    return self._word(node, clauses)
                case Column():
                    return cell(self._value(node.subject, clauses), node.name)
                case Items():
                    return self._listed(node, clauses)
                case Call() if not is_computed(node):
                    return self._ask(node, clauses)
            return self._computed(node, clauses)[0]
        except PerfkbError as error:
            # A refusal of the data has its own place. A position helps only in a longer text.
            has_several_statements = ";" in node.span.source.rstrip("; \n")
            span = node.span if has_several_statements and not error.place else None
            raise error.at(span) from None

    def _listed(self, node: Items, clauses: Clauses) -> Datum:
        values = [self._value(item, clauses) for item in node.items]
        listed = [scalar(value, item.span) for value, item in zip(values, node.items, strict=True)]
        return Datum(listed, bases_of(*values))

    def _word(self, node: Name, clauses: Clauses) -> Value:
        if node.name in self.bound:
            return self.bound[node.name]
        if node.name in self._catalogue:
            return self._ask(Call(node.name, (), {}, node.span), clauses)
        models = self._store.definitions("model")
        if node.name in models:
            from perfkb.questions.models.formulas import model_answer, stored_model

            return model_answer(stored_model(self._store, node.name, node.span))
        known = [*self.bound, *self._catalogue.names(), *models]
        hint = quoting_advice(node.span) or suggestion(node.name, known)
        raise PerfkbError(f"unknown question or model '{node.name}'", span=node.span, hint=hint)

    def _computed(self, node: Node, clauses: Clauses) -> tuple[Value, dict[str, Any]]:
        """The value of a literal, operation or function, and its operands that are answers."""
        parts = list(tree.children(node))
        signs = [1.0] * len(parts)
        if isinstance(node, Operation) and node.operator == "+":
            for at, part in enumerate(parts):
                if isinstance(part, Operation) and part.operator == "negate":
                    signs[at], parts[at] = -1.0, part.operands[0]
        values = [self._operand(part, node, clauses) for part in parts]
        if isinstance(node, Operation) and any(map(is_model, values)):
            from perfkb.language.arithmetic import of_models

            return of_models(node, signs, values), {}
        known = {
            id(part): scalar(value, part.span) for part, value in zip(parts, values, strict=True)
        }

        def visit(part: Node) -> tree.Scalar:
            return known[id(part)] if id(part) in known else compute(part, visit)

        seen = {
            part.span.text: known[id(part)]
            for part, value in zip(parts, values, strict=True)
            if bases_of(value)
        }
        return Datum(compute(node, visit), bases_of(*values)), seen

    def _operand(self, part: Node, whole: Node, clauses: Clauses) -> Value:
        """In `sbs.algorithms = kissat`, a word that is nothing else names an algorithm."""
        compared = isinstance(whole, Operation) and whole.operator in ("=", "!=", "in")
        if compared and isinstance(part, Name) and not self._is_defined(part):
            Scope(self._store, clauses).ids("algorithm", [Named(part.name, part.span)])
            return Datum(part.name)
        return self._value(part, clauses)

    def _assertion(self, node: Node, clauses: Clauses) -> Answer:
        if isinstance(node, Scoped):
            return _as_answer(self._scoped(node, clauses, self._assertion))
        seen: dict[str, Any] = {}
        if is_computed(node):
            value, seen = self._computed(node, clauses)
        else:
            value = self._value(node, clauses)
        truth = scalar(value, node.span)
        if not isinstance(truth, bool | None):
            raise PerfkbError("`assert` needs a condition, such as a comparison", span=node.span)
        row: dict[str, Any] = {"assertion": " ".join(node.span.text.split()), "holds": bool(truth)}
        if len(seen) == 1:
            (row["value"],) = seen.values()
        elif seen:
            row["values"] = list(seen.values())
        return replace(Answer.one(row, shared(bases_of(value))), holds=bool(truth))

    def _scoped(self, node: Node, outer: Clauses, finish: Finish) -> Value:
        if not isinstance(node, Scoped):
            return finish(node, outer)
        clauses = self.clauses(node.clauses, outer)
        if not node.clauses.keys() & ON_ANSWERS:
            return finish(node.subject, clauses)
        refinement = self._refinement(node.clauses, outer, clauses)
        if "by" not in node.clauses:
            return refinement.applied(_as_answer(finish(node.subject, clauses)), {})
        clauses = clauses._replace(dataset=clauses.dataset or self._dataset_of_model(node.subject))
        by = groupings(node.clauses["by"])
        if is_table(node.subject, self.bound):

            def table(narrowed: Clauses) -> Answer:
                return _as_answer(self._value(node.subject, narrowed))

            return table_by(self._store, clauses, by, table, refinement)

        def one(narrowed: Clauses, group: Mapping[str, Any]) -> Answer:
            return refinement.applied(_as_answer(finish(node.subject, narrowed)), group)

        return refinement.sorted(per_group(self._store, clauses, by, one), {})

    def _refinement(
        self, given: Mapping[str, Node], outer: Clauses, clauses: Clauses
    ) -> Refinement:
        known = Memo()

        def outside(node: Node) -> Literal | None:
            if isinstance(node, Name) and node.name not in self.bound:
                return None
            value = known(node.span, lambda: scalar(self._value(node, clauses), node.span))
            return Literal(value, node.span)

        order = tree.children(given["order by"]) if "order by" in given else ()
        top = int(self._positive(given["top"], outer, whole=True)) if "top" in given else None
        return Refinement(given.get("having"), order, top, outside)

    def _dataset_of_model(self, question: Node) -> Named | None:
        """In `evaluate(m) by family`, the groups are those of the model's own dataset."""
        first = question.arguments[0] if isinstance(question, Call) and question.arguments else None
        if not isinstance(first, Name):
            return None
        if first.name not in self.bound and first.name not in self._store.definitions("model"):
            return None
        value = self._word(first, Clauses())
        if not isinstance(value, Answer) or not value.model:
            return None
        dataset = value.model.origin.dataset
        return Named(dataset) if dataset and dataset in self._store.dataset_names() else None

    def clauses(self, given: Mapping[str, Node], outer: Clauses) -> Clauses:
        """An inner clause replaces the outer one of its kind."""
        clauses = outer._replace(
            using=given.get("using", outer.using), where=given.get("where", outer.where)
        )
        if "from" in given:
            first, *others = map(named_by, tree.children(given["from"]))
            clauses = clauses._replace(dataset=first, others=tuple(others))
            for each in (first, *others):
                self._store.remembered(("exists", each.name), partial(self._store.dataset, *each))
        if "cutoff" in given:
            clauses = clauses._replace(cutoff=self._positive(given["cutoff"], outer, whole=False))
        if "missing" in given:
            policy = named_by(given["missing"])
            if policy.name.lower() not in POLICIES:
                raise unknown("policy for missing runs", policy.name, POLICIES, policy.span)
            clauses = clauses._replace(missing=policy.name.lower())
        if "among" in given:
            among = given["among"]
            if self._lists_algorithms(among):
                return clauses._replace(among=self._algorithms(among, clauses))
            return clauses._replace(among=among)
        return clauses

    def _lists_algorithms(self, among: Node) -> bool:
        """Otherwise it is a condition on their attributes."""
        if isinstance(among, Call):
            return not is_computed(among)
        if isinstance(among, Name):
            return among.name in self.bound
        return isinstance(among, Items | Scoped | Column)

    def _positive(self, node: Node, clauses: Clauses, whole: bool) -> float:
        number = scalar(self._value(node, clauses), node.span)
        if not isinstance(number, float) or number <= 0 or (whole and not number.is_integer()):
            raise PerfkbError(
                f"expected a {'whole ' if whole else ''}number above 0", span=node.span
            )
        return number

    def _ask(self, call: Call, clauses: Clauses) -> Answer:
        if call.name not in self._catalogue:
            raise unknown("question", call.name, self._catalogue.names(), call.span)
        question = self._catalogue[call.name]
        arguments = {}
        for parameter, given in match_arguments(question, call).items():
            if parameter.mark == "=...":
                value: Any = {
                    name: self._argument(parameter, node, clauses) for name, node in given.items()
                }
            elif parameter.mark == "*":
                value = [figure_of(name, node, clauses, self.clauses) for name, node in given]
            elif parameter.mark == "...":
                value = [self._argument(parameter, node, clauses) for node in given]
            else:
                value = self._argument(parameter, given, clauses)
            arguments[parameter.name] = value
        answer = ask(question, shared_scope(self._store, clauses), arguments)
        if call.name in self._catalogue.built_in and call.name in self._catalogue.stored:
            note = f"The built-in question {call.name} hides a stored one of that name."
            return replace(answer, basis=answer.basis.noting(note))
        return answer

    def _argument(self, parameter: Parameter, node: Node, clauses: Clauses) -> Any:
        """The parameter's kind picks the namespace."""
        listed = node.items if isinstance(node, Items) else (node,)
        match parameter.kind:
            case "algorithm" | "algorithms":
                return self._algorithms(node, clauses, may_be_empty=parameter.kind == "algorithms")
            case "instance":
                instances = self._data(node, "instance", clauses)
                if len(instances) != 1:
                    raise PerfkbError("expected one instance", span=node.span)
                return instances[0]
            case "model":
                return self._model(node, clauses)
            case "models":
                return {_label(item): self._model(item, clauses) for item in listed}
            case "requirement":
                return Requirement(node, partial(self._model_if_any, clauses=clauses))
            case "word":
                return named_by(node)
            case "attribute":
                return as_attribute(node)
            case "words":
                return [named_by(item) for item in listed]
            case "expression":
                return node
            case "expressions":
                return list(listed)
        if parameter.kind != "number" and isinstance(node, Name) and node.name not in self.bound:
            return node.name
        value = scalar(self._value(node, clauses), node.span)
        if parameter.kind == "text":
            return value if isinstance(value, str) else named_by(node).name
        if parameter.kind == "number" and not isinstance(value, float):
            raise PerfkbError(f"'{parameter.name}' must be a number", span=node.span)
        return plain(value)

    def _model(self, node: Node, clauses: Clauses) -> "Model":
        try:
            return _as_answer(self._value(node, clauses)).as_model()
        except NoModel as error:
            raise error.at(node.span) from None

    def _model_if_any(self, node: Node, clauses: Clauses) -> "Model | None":
        """In a condition, a name may be that of a model, and a question must give one."""
        match node:
            case Name(name) if name in self.bound:
                stands_for_model = is_model(self.bound[name])
            case Name(name):
                stands_for_model = name in self._store.definitions("model")
            case Call(name):
                stands_for_model = name in self._catalogue and not is_computed(node)
            case _:
                stands_for_model = isinstance(node, Scoped)
        return self._model(node, clauses) if stands_for_model else None

    def _algorithms(self, node: Node, clauses: Clauses, may_be_empty: bool = False) -> AlgorithmSet:
        members = {named.name: named for named in self._data(node, "algorithm", clauses)}
        if not members and not may_be_empty:
            raise PerfkbError("this names no algorithm", span=node.span)
        return AlgorithmSet(tuple(members.values()), _label(node))

    def _data(self, node: Node, owner: str, clauses: Clauses) -> list[Named]:
        """The instances or algorithms that the node spells, or that its value names."""
        if isinstance(node, Items):
            return [named for item in node.items for named in self._data(item, owner, clauses)]
        if self._spells_name(node, owner):
            return [named_by(node)]
        named = names_in(self._value(node, clauses), owner, node.span)
        is_question = isinstance(node, Name) and node.name not in (*self.bound, "sbs", "vbs")
        if is_question and node.span.text in (each.name for each in named):
            hint = f"For the {owner}, write '{node.span.text}' in quotes."
            raise PerfkbError(f"this is both a question and an {owner}", span=node.span, hint=hint)
        return named

    def _spells_name(self, node: Node, owner: str) -> bool:
        match node:
            case Name() if owner == "instance":
                return node.name not in self.bound
            case Name():
                return not self._is_defined(node)
            case Column(subject=Name() as subject):  # such as `glucose.simp`
                return not self._is_defined(subject)
        return isinstance(node, Literal | Operation)

    def _is_defined(self, node: Name) -> bool:
        return node.name in self.bound or node.name in self._catalogue


def _label(node: Node) -> str:
    return tree.word(node) or " ".join(node.span.text.split())


def _as_answer(value: Value) -> Answer:
    if isinstance(value, Answer):
        return value
    return Answer.one({"value": value.value}, shared(value.bases))
