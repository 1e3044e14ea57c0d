"""The verbs for criteria and named questions."""

from pathlib import Path

from perfkb.answers.answer import Answer
from perfkb.api.verbs import File, Verbs
from perfkb.basis import Basis
from perfkb.criteria.definition import apply, built_in, parse_criterion
from perfkb.criteria.laws import check_without_data
from perfkb.errors import PerfkbError, unknown
from perfkb.expressions.functions import FUNCTIONS
from perfkb.expressions.tree import Call
from perfkb.questions.catalogue import VALUES, Catalogue, parse_question
from perfkb.questions.scope import criterion_texts
from perfkb.store.database import reading, write
from perfkb.store.selects import check_select
from perfkb.store.store import Store


def text_of(file: File) -> str:
    from perfkb.readers.source import read_text

    return read_text(Path(file))


def define(store: Store, kind: str, name: str, body: str, replace: bool) -> None:
    """Stores a definition from a file. A space must hold the configurations of its datasets."""
    is_changed = store.definitions(kind).get(name) != body
    store.define(kind, name, body, replace)
    if kind == "space" and is_changed:
        from perfkb.questions.stored_spaces import refuse_stranding

        for dataset in store.datasets_in(name):
            refuse_stranding(store, dataset, name)


class Criteria(Verbs):
    def add(self, file: File, replace: bool = False) -> str:
        """Stores the criterion in a TOML file, unless it breaks the laws. Returns its name."""
        text = text_of(file)

        def change(store: Store) -> str:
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
            return criterion.name

        try:
            return write(self.path, change)
        except PerfkbError as error:
            error.place = ", ".join(filter(None, (str(file), error.place)))
            raise

    def list(self) -> Answer:
        with reading(self.path) as store:
            criteria = [parse_criterion(text) for _, text in sorted(criterion_texts(store).items())]
        rows = [(c.name, [*c.parameters], c.description) for c in criteria]
        return Answer.of(
            ("criterion", "parameters", "description"),
            rows,
            Basis().noting("Criteria, for `using`"),
        )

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
    def add(self, file: File, replace: bool = False) -> str:
        """Stores the named query in a file. Returns its name."""
        text = text_of(file)

        def change(store: Store) -> str:
            question = parse_question(text)
            taken = (*Catalogue(store).built_in, *FUNCTIONS, *store.definitions("model"))
            if question.name in taken:
                raise PerfkbError(
                    f"'{question.name}' already names a built-in question, a function or a model"
                )
            known = [*(parameter.name for parameter in question.parameters), *VALUES]
            undeclared = check_select(store.workspace, text).parameters.difference(known)
            if undeclared:
                raise unknown("parameter", min(undeclared), known)
            store.define("question", question.name, text, replace)
            return question.name

        try:
            return write(self.path, change)
        except PerfkbError as error:
            raise error.at(place=str(file)) from None

    def list(self) -> Answer:
        with reading(self.path) as store:
            catalogue = Catalogue(store)
            questions = [catalogue[name] for name in catalogue.names()]
        rows = [(question.signature, question.description) for question in questions]
        return Answer.of(
            ("question", "description"), rows, Basis().noting("Questions, for `perfkb query`")
        )

    def show(self, name: str) -> str:
        """The question's file."""
        with reading(self.path) as store:
            return Catalogue(store)[name].text

    def drop(self, name: str) -> None:
        write(self.path, lambda store: store.undefine("question", name))
