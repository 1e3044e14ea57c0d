"""Evaluates expressions. Under `by`, each has a value for every group, all worked out at once."""

from collections.abc import Collection
from functools import partial
from typing import Any

from perfkb.answers.answer import Answer, Assertion
from perfkb.basis import changed, shared
from perfkb.errors import PerfkbError, nearest_name, unknown
from perfkb.expressions import tree
from perfkb.expressions.tokens import quoting_advice
from perfkb.expressions.tree import Bound, Call, Column, Items, Name, Node, Operation, Scoped
from perfkb.expressions.values import compute, is_computed
from perfkb.language.arguments import arguments_of
from perfkb.language.context import Context, Evaluate
from perfkb.language.folding import EQUALITIES, filled
from perfkb.language.grouping import refined
from perfkb.language.lists import AGGREGATES, aggregated, listed
from perfkb.language.scoping import refuse_idle_clauses, under
from perfkb.language.values import (
    Datum,
    Numeral,
    Value,
    bases_of,
    column_of,
    compared,
    is_model,
    items_in,
    label_of,
    scalar,
)
from perfkb.questions.asking import ask
from perfkb.questions.catalogue import Catalogue
from perfkb.questions.clauses import Clauses, Named
from perfkb.questions.per_group import PerGroup, mapped
from perfkb.questions.selection import Selection
from perfkb.store.store import Store

_HOW_TO_NAME = "Name a value with `let NAME = ...`. For the questions, see: perfkb question list"


class Evaluator:
    """Evaluates expressions whose `defined` names the environment has already replaced."""

    def __init__(self, store: Store, defined: Collection[str]) -> None:
        self._store, self._catalogue, self._defined = store, Catalogue(store), defined
        self.context = Context(store, self._catalogue, self.value)

    def value(self, node: Node, clauses: Clauses) -> PerGroup[Value]:
        try:
            return self._value(node, clauses)
        except PerfkbError as error:
            # A refusal of the data has its own place. A position helps only in a longer text.
            has_several_statements = ";" in node.span.source.rstrip("; \n")
            span = node.span if has_several_statements and not error.place else None
            raise error.at(span) from None

    def _value(self, node: Node, clauses: Clauses) -> PerGroup[Value]:
        match node:
            case Bound(meaning=Answer() | Datum() as known):
                return dict.fromkeys(clauses.keys, known)
            case Bound():
                return self._within(node, clauses, self.value)
            case tree.Literal(value=float(number)):
                return dict.fromkeys(clauses.keys, Datum(Numeral.of(number, label_of(node))))
            case Scoped():
                return self._scoped(node, clauses, self.value)
            case Name():
                return self._word(node, clauses)
            case Column():
                subject = self.value(node.subject, clauses)
                return mapped(clauses, partial(column_of, column=node.name), subject)
            case Items():
                items = (self._operand(item, node, clauses) for item in node.items)
                return mapped(clauses, partial(listed, node), *items)
            case Call() if not is_computed(node):
                return self._called(node, clauses)
        parts = _operands(node)
        operands = (self._operand(part, node, clauses) for part in parts)
        return mapped(clauses, partial(_computed, node, parts), *operands)

    def assertion(self, node: Node, clauses: Clauses) -> PerGroup[Value]:
        """A row for the condition, with the values of those operands that came from answers."""
        if isinstance(node, Scoped):
            return self._scoped(node, clauses, self.assertion)
        if not isinstance(node, Operation):
            return mapped(clauses, partial(_asserted, node, []), self.value(node, clauses))
        parts = _operands(node)

        def assert_(*values: Value) -> Assertion:
            seen = [value for value in values if bases_of(value)]
            return _asserted(node, seen, _computed(node, parts, *values))

        return mapped(clauses, assert_, *(self._operand(part, node, clauses) for part in parts))

    def _parts(self, node: Node, clauses: Clauses) -> list[PerGroup[Value]]:
        return [self.value(part, clauses) for part in tree.children(node)]

    def _within(self, node: Bound, clauses: Clauses, evaluate: Evaluate) -> PerGroup[Value]:
        """A fault in the text of a stored function names that function."""
        try:
            return evaluate(tree.children(node)[0], clauses)
        except PerfkbError as error:
            is_elsewhere = error.span and error.span.source != node.span.source
            raise error.at(place=f"in {node.label}" if is_elsewhere else "") from None

    def _scoped(self, node: Scoped, outer: Clauses, finish: Evaluate) -> PerGroup[Value]:
        refuse_idle_clauses(self.context, node)
        return under(
            self.context, node.clauses, outer, partial(refined, self.context, node, finish)
        )

    def _word(self, node: Name, clauses: Clauses) -> PerGroup[Value]:
        if node.name in self._catalogue:
            return self._called(Call(node.name, (), {}, node.span), clauses)
        if node.name in self._defined:
            message = f"{node.name} needs its arguments, or is used before its `let`"
            raise PerfkbError(message, span=node.span)
        models = self._store.definitions("model")
        if node.name in models:
            from perfkb.questions.models.formulas import model_answer, stored_model

            model = stored_model(self._store, node.name, node.span)
            return dict.fromkeys(clauses.keys, model_answer(model))
        known = [*self._defined, *self._catalogue.names(), *models]
        near = nearest_name(node.name, known)
        hint = quoting_advice(node.span) or (f"Did you mean '{near}'?" if near else _HOW_TO_NAME)
        raise PerfkbError(f"unknown question or model '{node.name}'", span=node.span, hint=hint)

    def _operand(self, part: Node, whole: Node, clauses: Clauses) -> PerGroup[Value]:
        """Evaluate a part.

        In a list, and in `sbs = kissat`, a word that is nothing else names an algorithm.
        """
        word = tree.unwrapped(part)
        is_compared = isinstance(whole, Operation) and whole.operator in (*EQUALITIES, "in")
        has_number = any(map(_is_number, tree.children(whole)))
        takes_names = (is_compared and not has_number) or isinstance(whole, Items)
        if takes_names and isinstance(word, Name) and word.name not in self._catalogue:
            Selection(self._store, clauses).judging.ids("algorithm", [Named(word.name, word.span)])
            return dict.fromkeys(clauses.keys, Datum(word.name))
        return self.value(part, clauses)

    def _refuse_bare_column(self, call: Call) -> None:
        for word in map(tree.unwrapped, call.arguments):
            if isinstance(word, Name) and word.name not in (
                *self._defined,
                *self._catalogue.names(),
            ):
                raise PerfkbError(
                    f"{call.name} takes a list here, and '{word.name}' names none",
                    span=word.span,
                    hint=f"For a column of an answer, write {call.name}(rank.score). "
                    "To sum up an attribute, use perfkb sql.",
                )

    def _called(self, call: Call, clauses: Clauses) -> PerGroup[Value]:
        if call.name not in self._catalogue:
            if call.name in AGGREGATES:
                self._refuse_bare_column(call)
                return mapped(clauses, partial(aggregated, call), *self._parts(call, clauses))
            known = [*self._defined, *self._catalogue.names(), *AGGREGATES]
            raise unknown("question", call.name, known, call.span)
        question = self._catalogue[call.name]
        clauses, top = clauses._replace(top=None), clauses.top  # inner questions are not cut
        arguments = arguments_of(self.context, question, call, clauses)
        answers = ask(question, Selection(self._store, clauses), arguments, top)
        if call.name not in self._catalogue.built_in or call.name not in self._catalogue.stored:
            return dict(answers)
        note = f"The built-in question {call.name} hides a stored one of that name."
        return mapped(
            clauses, lambda answer: changed(answer, basis=answer.basis.noting(note)), answers
        )


def _operands(node: Node) -> list[Node]:
    """Return the node's operands, without the signs of those that a sum subtracts."""
    return [
        tree.children(part)[0] if _subtracts(node, part) else part for part in tree.children(node)
    ]


def _is_number(node: Node) -> bool:
    return isinstance(node, tree.Literal) and isinstance(node.value, float)


def _subtracts(whole: Node, part: Node) -> bool:
    match whole, part:
        case Operation(operator="+"), Operation(operator="negate"):
            return True
    return False


def _computed(node: Node, parts: list[Node], *values: Value) -> Value:
    """The value of a literal, an operation or a function, from those of its `parts`."""
    if isinstance(node, Operation) and any(map(is_model, values)):
        from perfkb.language.arithmetic import of_models

        signs = [-1.0 if _subtracts(node, part) else 1.0 for part in node.operands]
        return of_models(node, signs, values)
    known = dict(zip(map(id, parts), values, strict=True))
    if isinstance(node, Operation) and node.operator == "in":
        inner = {id(tree.unwrapped(part)): known[id(part)] for part in parts[1:]}
        node = filled(node, {id(parts[0]): Datum(compared(values[0], parts[0].span)), **inner})
    elif isinstance(node, Operation) and node.operator in EQUALITIES:
        known = {id(part): Datum(compared(known[id(part)], part.span)) for part in parts}

    def visit(part: Node) -> tree.Scalar:
        return scalar(known[id(part)], part.span) if id(part) in known else compute(part, visit)

    return Datum(compute(node, visit), bases_of(*values))


def _asserted(node: Node, seen: list[Value], value: Value) -> Assertion:
    truth = scalar(value, node.span)
    if not isinstance(truth, bool | None):
        raise PerfkbError("`assert` needs a condition, such as a comparison", span=node.span)
    row: dict[str, Any] = {"assertion": " ".join(node.span.text.split()), "holds": bool(truth)}
    shown = [_shown(operand, node) for operand in seen]
    if shown:
        row |= {"value": shown[0]} if len(shown) == 1 else {"values": shown}
    return Assertion(list(row), [row], shared(bases_of(value)), is_true=bool(truth))


def _shown(value: Value, node: Node) -> Any:
    items = items_in(value, node.span)
    return items[0] if len(items) == 1 else items
