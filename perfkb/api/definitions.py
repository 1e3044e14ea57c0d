"""The verbs for criteria and named questions."""

from collections.abc import Iterable
from pathlib import Path

from perfkb.answers.answer import Answer
from perfkb.api.verbs import File, Verbs, text_of
from perfkb.basis import Basis
from perfkb.criteria.definition import apply, built_in, parse_criterion
from perfkb.criteria.laws import check_without_data
from perfkb.errors import PerfkbError, unknown
from perfkb.expressions.functions import FUNCTIONS
from perfkb.expressions.scripts import definitions_in
from perfkb.expressions.tree import Call
from perfkb.language.lists import AGGREGATES
from perfkb.language.statements import Interpreter
from perfkb.questions.catalogue import HIDDEN_BY_PARAMETERS, VALUES, Catalogue, parse_question
from perfkb.questions.judging import criterion_texts
from perfkb.store.database import reading, write
from perfkb.store.dependents import is_sql
from perfkb.store.selects import check_select
from perfkb.store.store import Store


def define(store: Store, kind: str, name: str, body: str, replace: bool) -> None:
    """Stores a definition from a file. A space must hold the configurations of its datasets."""
    is_changed = store.definitions(kind).get(name) != body
    store.define(kind, name, body, replace)
    if kind == "space" and is_changed:
        from perfkb.questions.stored_spaces import refuse_stranding

        for dataset in store.datasets_in(name):
            refuse_stranding(store, dataset, name)


class Criteria(Verbs):
    def add(self, file: File, replace: bool = False) -> Answer:
        """Stores the criterion in a TOML file, unless it breaks the laws, and lists it."""
        text = text_of(file)

        def change(store: Store) -> Answer:
            criterion = parse_criterion(text)
            if criterion.name in built_in():
                raise PerfkbError(
                    f"'{criterion.name}' is a built-in criterion", hint="Choose another name."
                )
            if all(criterion.parameters.values()):
                call = Call(criterion.name, (), {}, criterion.score.span)
                applied = apply(call, criterion_texts(store) | {criterion.name: text})
                check_without_data(applied._replace(name=criterion.name))
            store.define("criterion", criterion.name, text, replace)
            return _criteria([text])

        try:
            return write(self.path, change)
        except PerfkbError as error:
            error.place = ", ".join(filter(None, (str(file), error.place)))
            raise

    def list(self) -> Answer:
        with reading(self.path) as store:
            return _criteria(text for _, text in sorted(criterion_texts(store).items()))

    def show(self, name: str) -> str:
        """The criterion's TOML."""
        with reading(self.path) as store:
            texts = criterion_texts(store)
        if name not in texts:
            raise unknown("criterion", name, texts)
        return texts[name]

    def drop(self, name: str) -> None:
        """Removes a criterion that no dataset, model, criterion or question uses."""
        write(self.path, lambda store: store.undefine("criterion", name))


class Questions(Verbs):
    def add(self, file: File, replace: bool = False) -> Answer:
        """Stores the question in a file of SQL, or those that a script defines, and lists them."""
        text = text_of(file)

        def change(store: Store) -> Answer:
            is_script = Path(file).suffix.lower() != ".sql" and not is_sql(text)
            texts = _of_script(text) if is_script else _of_sql(store, text)
            taken = (
                *Catalogue(store).built_in,
                *FUNCTIONS,
                *AGGREGATES,
                *store.definitions("model"),
            )
            for name, own in texts.items():
                if name in taken:
                    raise PerfkbError(
                        f"'{name}' already names a built-in question, a function or a model"
                    )
                store.define("question", name, own, replace)
            for name in texts:
                Interpreter(store).check_stored(name)
            return _questions(Catalogue(store), texts)

        try:
            return write(self.path, change)
        except PerfkbError as error:
            raise error.at(place=str(file)) from None

    def list(self) -> Answer:
        with reading(self.path) as store:
            catalogue = Catalogue(store)
            return _questions(catalogue, catalogue.names())

    def show(self, name: str) -> str:
        """The question's file."""
        with reading(self.path) as store:
            return Catalogue(store)[name].text

    def drop(self, name: str) -> None:
        write(self.path, lambda store: store.undefine("question", name))


def _criteria(texts: Iterable[str]) -> Answer:
    rows = [
        (name, [*parameters], description)
        for name, description, parameters, *_ in map(parse_criterion, texts)
    ]
    return Answer.of(
        ("criterion", "parameters", "description"), rows, Basis().noting("Criteria, for `using`")
    )


def _questions(catalogue: Catalogue, names: Iterable[str]) -> Answer:
    rows = [(catalogue[name].signature, catalogue[name].description) for name in names]
    return Answer.of(
        ("question", "description"), rows, Basis().noting("Questions, for `perfkb query`")
    )


def _of_sql(store: Store, text: str) -> dict[str, str]:
    question = parse_question(text)
    known = [*(parameter.name for parameter in question.parameters), *VALUES, *HIDDEN_BY_PARAMETERS]
    if undeclared := check_select(store.workspace, text).parameters.difference(known):
        raise unknown("parameter", min(undeclared), known)
    return {question.name: text}


def _of_script(script: str) -> dict[str, str]:
    definitions = definitions_in(script)
    if not definitions:
        hint = "Write one as in: let headroom(k) = diff(vbs, portfolio(k));"
        raise PerfkbError("the script defines no question", hint=hint)
    return {name: definition.text for name, definition in definitions.items()}
