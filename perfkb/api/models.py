"""The verbs for stored models. SymPy is slow to import, so each verb imports what it needs."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from perfkb.errors import PerfkbError
from perfkb.expressions.documents import check_name
from perfkb.expressions.functions import FUNCTIONS
from perfkb.expressions.parser import parse_expression, parse_script
from perfkb.expressions.tree import Scoped
from perfkb.language.evaluation import Evaluator
from perfkb.names import spell_value
from perfkb.questions.answer import Answer
from perfkb.questions.catalogue import Catalogue
from perfkb.questions.clauses import Clauses, Named
from perfkb.questions.scope import Scope
from perfkb.store.database import reading, write
from perfkb.store.store import Store

if TYPE_CHECKING:
    from perfkb.influence.model import Model


class Models:
    def __init__(self, path: Path) -> None:
        self._path = path

    def get(self, name: str) -> "Model":
        from perfkb.questions.models import stored_model

        with reading(self._path) as store:
            return stored_model(store, name)

    def save(self, name: str, model: "Model", replace: bool = False) -> None:
        from perfkb.influence.storage import to_json

        def change(store: Store) -> None:
            _check_free(store, name)
            store.define("model", name, to_json(model), replace)

        write(self._path, change)

    def add(self, name: str, formula: str, binary: Sequence[str] = (), replace: bool = False) -> Answer:
        """Stores a formula written by hand. Its options are numeric, except the `binary` ones."""
        from perfkb.influence.formulas import options_of_formula
        from perfkb.influence.model import Model
        from perfkb.questions.models import model_answer

        node = parse_expression(formula)
        model = Model.from_formula(node, options_of_formula(node, binary))
        self.save(name, model, replace)
        return model_answer(model)

    def learn(
        self, name: str, clauses: str = "", method: str | None = None, terms: Sequence[str] = (), replace: bool = False
    ) -> Answer:
        """Learns a model under clauses such as `from pg where revision = '9.0.0'`, and stores it."""
        arguments = [f"method = {spell_value(method)}"] if method else []
        arguments += [f"terms = [{', '.join(parse_expression(term).span.text for term in terms)}]"] if terms else []
        head = f"learn({', '.join(arguments)})" if arguments else "learn"
        statement, *more = parse_script(f"{head} {clauses}")
        if more or (
            clauses.strip(" ;") and not (isinstance(statement, Scoped) and statement.subject.span.text == head)
        ):
            raise PerfkbError(f"expected clauses, such as `from DATASET where CONDITION`, not: {clauses}")
        with reading(self._path) as store:
            _check_free(store, name)
            answer = Evaluator(store).run(statement)
        assert answer is not None
        self.save(name, answer.as_model(), replace)
        return answer

    def list(self) -> Answer:
        from perfkb.questions.models import listing

        with reading(self._path) as store:
            return listing(Scope(store, Clauses()))

    def show(self, name: str) -> Answer:
        from perfkb.questions.models import model_answer

        return model_answer(self.get(name))

    def project(self, name: str, *options: str) -> Answer:
        from perfkb.questions.models import project, stored_model

        with reading(self._path) as store:
            return project(Scope(store, Clauses()), stored_model(store, name), [*map(Named, options)])

    def diff(self, first: str, second: str) -> Answer:
        """The first model minus the second."""
        from perfkb.questions.models import model_answer

        return model_answer(self.get(first) - self.get(second))

    def predict(self, name: str, file: str | os.PathLike[str]) -> Answer:
        """The rows of a table of configurations, in order, each with its prediction."""
        from perfkb.api.predicting import predict_file

        return predict_file(self.get(name), Path(file))

    def drop(self, name: str) -> None:
        write(self._path, lambda store: store.undefine("model", name))


def _check_free(store: Store, name: str) -> None:
    check_name("model", name)
    if name in Catalogue(store) or name in FUNCTIONS:
        raise PerfkbError(f"'{name}' is the name of a question or function", hint="Choose another name for the model.")
