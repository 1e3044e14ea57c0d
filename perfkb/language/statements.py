"""Runs the statements of a script."""

from collections.abc import Mapping, Sequence
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.answers.display_names import presented
from perfkb.answers.presentation import PLAIN, Presentation
from perfkb.errors import PerfkbError, unknown
from perfkb.expressions import tree
from perfkb.expressions.functions import FUNCTIONS
from perfkb.expressions.parser import parse_script
from perfkb.expressions.tree import Bound, Call, Items, Literal, Name, Node, Operation
from perfkb.expressions.values import is_computed
from perfkb.language.environment import Environment, Function, Meaning, resolved
from perfkb.language.evaluation import Evaluator
from perfkb.language.folding import OF_CRITERIA, filled, valued_parts
from perfkb.language.lists import AGGREGATES
from perfkb.language.presenting import with_names
from perfkb.language.scoping import under
from perfkb.language.values import Datum, Value, as_answer, label_of, named_by, scalar
from perfkb.questions.clauses import Clauses, as_attribute
from perfkb.questions.judging import criterion_texts
from perfkb.questions.per_group import only
from perfkb.questions.selection import Selection
from perfkb.store.store import Store

_FUNCTIONS = (*FUNCTIONS, *AGGREGATES, *OF_CRITERIA, "extract", "number")


class Interpreter:
    """Runs statements. `loading` has the stored functions whose scripts are being run."""

    def __init__(
        self, store: Store, environment: Environment | None = None, loading: Sequence[str] = ()
    ) -> None:
        self._store, self._loading = store, loading
        self._environment = environment or Environment()
        self._evaluator = Evaluator(store, self._environment.names)
        self._context = self._evaluator.context

    def run(self, statement: tree.Statement) -> Answer | None:
        environment = self._environment
        match statement:
            case tree.Let():
                environment.names[statement.name.name] = self._meaning(statement)
            case tree.Show():
                environment.presentation = with_names(
                    self._store, environment.presentation, statement
                )
            case tree.Styling():
                environment.presentation = self._styled(statement.settings)
            case tree.Assert():
                value = self._evaluator.assertion(self.resolved(statement.condition), Clauses())
                return _shown(only(value), environment.presentation)
            case tree.Output():
                file = statement.file and tree.word(statement.file)
                presentation = self._styled(statement.settings)._replace(file=file)
                return _shown(self._value(self.resolved(statement.value)), presentation)
            case _:
                return self.answer(statement)
        return None

    def answer(self, question: Node) -> Answer:
        return _shown(self._value(self.resolved(question)), self._environment.presentation)

    def selection(self, given: Mapping[str, Node]) -> Selection:
        """Resolve the clauses on runs, for a command that asks no question of the language."""
        nodes = {keyword: self.resolved(node) for keyword, node in given.items()}
        found = under(self._context, nodes, Clauses(), lambda clauses: {(): clauses})
        return Selection(self._store, only(found))

    def check_stored(self, name: str) -> None:
        """Refuses a stored function that calls itself, or anything that does not exist."""
        script = self._context.catalogue.script_of(name)
        if script is None:
            return
        functions: dict[str, Meaning] = {}
        for let in parse_script(script):
            assert isinstance(let, tree.Let)
            body = resolved(let.value, functions, self._stored_function)
            known = [*self._context.catalogue.names(), *criterion_texts(self._store), *_FUNCTIONS]
            for part in tree.walk(body):
                if isinstance(part, Call) and part.name not in known:
                    raise unknown("question", part.name, known, part.span)
            if let.parameters is not None:
                functions[let.name.name] = Function(let.parameters, let.value, dict(functions))

    def resolved(self, node: Node) -> Node:
        return resolved(node, self._environment.names, self._stored_function)

    def _value(self, node: Node) -> Value:
        return only(self._evaluator.value(node, Clauses()))

    def _meaning(self, let: tree.Let) -> Meaning:
        """Ask the questions of a `let`. If it names columns, the rest stays an expression."""
        if let.parameters is not None:
            return Function(let.parameters, let.value, dict(self._environment.names))
        node = self.resolved(let.value)
        if not self._has_words(node):
            return self._value(node)
        asked = set(map(id, valued_parts(self._context, node, "criterion")))

        def with_value(part: Node) -> Node | None:
            if isinstance(part, Bound) or not (id(part) in asked or self._is_defined(part)):
                return None
            return Bound("", self._value(part), label_of(part), part.span)

        return tree.rewritten(node, with_value)

    def _has_words(self, node: Node) -> bool:
        if isinstance(node, Name):
            return not self._is_defined(node)
        if isinstance(node, Call) and not is_computed(node):
            return next(valued_parts(self._context, node, "criterion"), None) is not node
        is_open = isinstance(node, Operation | Call | Items | Bound)
        return is_open and any(map(self._has_words, tree.children(node)))

    def _is_defined(self, node: Node) -> bool:
        if not isinstance(node, Name):
            return False
        return node.name in self._context.catalogue or node.name in self._store.definitions("model")

    def _stored_function(self, name: str) -> Function | None:
        script = self._context.catalogue.script_of(name)
        if script is None:
            return None
        if name in self._loading:
            raise PerfkbError(f"the question {name} is defined by itself")

        def load() -> Function | None:
            own = Environment()
            interpreter = Interpreter(self._store, own, [*self._loading, name])
            for statement in parse_script(script):
                interpreter.run(statement)
            function = own.names.get(name)
            return function if isinstance(function, Function) else None

        return self._store.remembered(("function", name), load)

    def _styled(self, settings: Mapping[str, Node]) -> Presentation:
        presentation = self._environment.presentation
        for name, node in settings.items():
            try:
                presentation = presentation.updated({name: self._setting(name, node)})
            except PerfkbError as error:
                raise error.at(node.span) from None
        return presentation

    def _setting(self, name: str, given: Node) -> Any:
        node = tree.unwrapped(self.resolved(given))
        if name == "columns" and isinstance(node, Items):
            return [named_by(item).name for item in node.items]
        if name == "mark" and not isinstance(node, Bound | Literal):
            parts = valued_parts(self._context, node, "instance")
            return as_attribute(filled(node, {id(part): self._value(part) for part in parts})).name
        if isinstance(node, Name):
            return node.name
        value = self._value(node)
        return value.value if isinstance(value, Datum) else scalar(value, node.span)


def _shown(value: Value, presentation: Presentation) -> Answer:
    answer = as_answer(value)
    if presentation.columns:
        answer = answer.only(presentation.columns)
    return answer if presentation == PLAIN else presented(answer, presentation)
