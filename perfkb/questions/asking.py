"""Asks a question of the catalogue, for all the groups of its selection."""

from collections.abc import Callable, Hashable
from functools import cache, partial
from importlib import import_module
from typing import Any

from perfkb.answers.answer import Answer, Asked
from perfkb.answers.column_types import ColumnType
from perfkb.basis import changed
from perfkb.names import plain
from perfkb.questions.catalogue import Question, built_in_question
from perfkb.questions.clauses import Clauses, Key, announce
from perfkb.questions.named_members import Arguments, NamedMembers
from perfkb.questions.per_group import Nothing, PerGroup, mapped, only, together
from perfkb.questions.performances import Reading, each_group
from perfkb.questions.selection import Selection
from perfkb.questions.sql_questions import SqlQuestion, as_parameter
from perfkb.store.records import Value


def ask(
    question: Question,
    selection: Selection,
    arguments: PerGroup[Arguments],
    top: float | None = None,
) -> PerGroup[Answer]:
    """Groups are asked together, unless the `$parameters` of a question in SQL differ."""
    clauses = selection.clauses

    def of_groups(own: Clauses, _: Hashable) -> PerGroup[Answer]:
        try:
            if question.function:
                return _ask_in_python(question, selection.of(own), arguments)
            return SqlQuestion(question, selection.of(own), arguments, top).answers()
        except Nothing as reason:
            return dict.fromkeys(own.keys, reason)

    def parameters(given: Arguments) -> Hashable:
        return () if question.function else tuple(map(as_parameter, given.values()))

    answers = together(clauses, mapped(clauses, parameters, arguments), of_groups)
    keys = {key: key for key in clauses.keys}
    return mapped(clauses, _describing(question, selection), answers, arguments, keys)


def ask_one(name: str, selection: Selection, **arguments: Any) -> Answer:
    """A built-in question, for a selection of one group."""
    return only(ask(built_in_question(name), selection, {(): arguments}))


def _ask_in_python(
    question: Question, selection: Selection, arguments: PerGroup[Arguments]
) -> PerGroup[Answer]:
    """The one adapter for functions. A module is imported only now, so it slows down no other."""
    module, name = str(question.function).split(":")
    function = getattr(import_module(f"perfkb.questions.{module}"), name)
    clauses = selection.clauses
    if question.grouped:
        answers: PerGroup[Answer] = function(selection, arguments)
        return answers
    if not question.reads and not clauses.by:
        return mapped(clauses, lambda given: function(selection, **given), arguments)

    def of_group(group: int, given: Arguments) -> Any:
        announce(clauses, group)
        return function(selection.slice(group), **given)

    if not question.reads:
        return mapped(clauses, of_group, selection.group_ids, arguments)

    from perfkb.questions.stacks import over_stacks

    named = NamedMembers(question, selection, arguments)
    sets = named.sets if question.only_named else {}
    found = each_group(
        selection, named.groups(question.only_named), Reading(question.reads, question.gaps), sets
    )
    return over_stacks(clauses, function, found, arguments)


def _describing(question: Question, selection: Selection) -> Callable[..., Answer]:
    """Gives the function that adds to a group's answer what the question declares."""
    stated = selection.clauses.stated()
    attributes = [grouping.attribute.name for grouping in selection.clauses.by]
    options = cache(partial(options_in, selection) if question.options else dict)

    @cache
    def declared(is_judged: bool) -> dict[str, ColumnType]:
        return question.columns.types(selection.criterion if is_judged else None)

    def described(answer: Answer, arguments: Arguments, key: Key) -> Answer:
        types = declared(bool(answer.basis.criterion and question.columns.units))
        scope = changed(stated, by=(*stated.by, *zip(attributes, key, strict=True)))
        is_sorted = all(column in answer.columns for column in question.sorted_by)
        return changed(
            answer,
            asked=Asked(question.name, arguments, scope),
            sorted_by=question.sorted_by if is_sorted else (),
            types={**types, **answer.types} if answer.types else types,
            options=options(),
        )

    return described


def options_in(selection: Selection) -> dict[str, dict[str, Value]]:
    """Return each configuration's options, or nothing if the algorithms are no configurations."""
    dataset = selection.dataset
    fields = dataset.fields_of("algorithm", "option")

    def fetch() -> dict[str, dict[str, Value]]:
        columns = ", ".join(stored.column for stored in fields.values())
        rows = selection.workspace.rows(f"select name, {columns} from {dataset.table('algorithm')}")
        return {name: dict(zip(fields, map(plain, values), strict=True)) for name, *values in rows}

    return selection.store.remembered(("options", dataset.id), fetch) if fields else {}
