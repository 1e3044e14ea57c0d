"""The verbs for stored models. SymPy is slow to import, so each verb imports what it needs."""

import dataclasses
import itertools
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from perfkb.answers.answer import Answer
from perfkb.answers.models import ModelRows
from perfkb.api.verbs import Verbs
from perfkb.errors import PerfkbError, some, unknown
from perfkb.expressions.documents import check_name
from perfkb.expressions.functions import FUNCTIONS
from perfkb.expressions.parser import parse_clauses, parse_expression
from perfkb.expressions.spelling import call_of, conjunction, items_of, literal_of, name_of
from perfkb.expressions.tree import Call, Node, Scoped
from perfkb.language.statements import Interpreter
from perfkb.options import several
from perfkb.questions.catalogue import Catalogue
from perfkb.questions.clauses import Clauses, Named
from perfkb.questions.selection import Selection
from perfkb.readers.options import DecimalMark, Input, Totals
from perfkb.store.database import reading, write
from perfkb.store.store import Store

if TYPE_CHECKING:
    from perfkb.influence.model.model import Model

Method = Literal["compact", "accurate", "stepwise"]
Scale = Literal["linear", "log"]
Goal = Literal["lowest", "highest"]
ExportFormat = Literal["python", "latex", "json"]
_MOST_NAMED = 8


class Models(Verbs):
    def get(self, name: str) -> "Model":
        from perfkb.questions.models.formulas import stored_model

        with reading(self.path) as store:
            return stored_model(store, name)

    def save(self, name: str, model: "Model", replace: bool = False) -> None:
        self._save({name: model}, replace)

    def save_answer(self, name: str, answer: Answer, replace: bool = False) -> None:
        """Store its model, or that of each group or algorithm under a name such as `pg_9_0_0`."""
        names = self._save_each(name, answer, replace)
        if names != [name]:
            logging.getLogger("perfkb").info("Stored %s.", some(names, _MOST_NAMED))

    def add(
        self,
        name: str,
        formula: str,
        binary: Sequence[str] = (),
        replace: bool = False,
        space: str | None = None,
    ) -> Answer:
        """Stores a formula. Its options are the `space`'s, or else numeric unless `binary`."""
        from perfkb.questions.models.formulas import formula as written

        switches = list(map(Named, binary))
        named = None if space is None else Named(space)
        with reading(self.path) as store:
            answer = written(
                Selection(store, Clauses()), parse_expression(formula), switches, named
            )
        self.save(name, answer.as_model(), replace)
        return answer

    def learn(
        self,
        name: str,
        clauses: str = "",
        method: Method | None = None,
        terms: Sequence[str] = (),
        replace: bool = False,
        scale: Scale | None = None,
        attributes: Sequence[str] = (),
        like: Sequence[str] | str = (),
    ) -> Answer:
        """Learns a model under clauses such as `from pg where revision = '9.0.0'`, and stores it.

        With `by`, each group's model is stored under the name and its values, as in `pg_9_0_0`.
        """
        keywords = _texts(method=method, scale=scale)
        if attributes:
            keywords["attributes"] = items_of(*map(literal_of, attributes))
        if like:
            keywords["like"] = items_of(*map(name_of, several(like)))
        if terms:
            keywords["terms"] = items_of(*map(parse_expression, terms))
        given = parse_clauses(clauses, question="learn")
        for clause in sorted(given.keys() & {"having", "top"}):
            raise PerfkbError(f"`{clause}` would cut the model short", span=given[clause].span)
        with reading(self.path) as store:
            _check_free(store, name)
            answer = _asked(store, call_of("learn", **keywords), given)
        names = self._save_each(name, answer, replace)
        if not answer.groups:
            return answer
        groups = zip(names, answer.groups.values(), strict=True)
        stored = [own_name for own_name, group in groups for _ in group.rows]
        label = "stored as" if "model" in answer.columns else "model"
        rows = [{label: model, **row} for model, row in zip(stored, answer.rows, strict=True)]
        return dataclasses.replace(answer, columns=[label, *answer.columns], rows=rows)

    def list(self) -> Answer:
        from perfkb.questions.models.formulas import listing

        with reading(self.path) as store:
            return listing(Selection(store, Clauses()))

    def show(self, name: str) -> Answer:
        from perfkb.questions.models.formulas import model_answer

        return model_answer(self.get(name))

    def project(self, name: str, *options: str) -> Answer:
        from perfkb.questions.models.formulas import project, stored_model

        with reading(self.path) as store:
            model = stored_model(store, name)
            return project(Selection(store, Clauses()), model, list(map(Named, options)))

    def diff(self, first: str, second: str) -> Answer:
        """The first model minus the second."""
        from perfkb.questions.models.formulas import model_answer

        return model_answer(self.get(first) - self.get(second))

    def predict(
        self,
        name: str,
        file: Input,
        encoding: str | None = None,
        delimiter: str | None = None,
        decimal: DecimalMark | None = None,
        totals: Totals | None = None,
    ) -> Answer:
        """The rows of a file or DataFrame of configurations, in order, each with its prediction.

        The other arguments are those of an import.
        """
        from perfkb.api.predicting import predict_file
        from perfkb.readers.request import Request

        request = Request(encoding=encoding, delimiter=delimiter, decimal=decimal, totals=totals)
        return predict_file(self.get(name), file, request)

    def evaluate(self, name: str, clauses: str = "") -> Answer:
        """The model's errors on the measurements that the clauses choose, or else on its own."""
        return self._ask("evaluate", name, {}, clauses)

    def optimize(
        self,
        name: str,
        clauses: str = "",
        require: Sequence[str] | str = (),
        space: str | None = None,
        goal: Goal | None = None,
    ) -> Answer:
        """The configuration that the model predicts to be best, of those that meet `require`."""
        keywords = _texts(space=space, goal=goal)
        if require:
            keywords["require"] = conjunction(*map(parse_expression, several(require)))
        return self._ask("optimize", name, keywords, clauses)

    def export(self, name: str, format: ExportFormat = "python") -> str:
        """The model as the text of a file: `python`, `latex` or `json`."""
        from perfkb.influence.model.export import FORMATS

        if format not in FORMATS:
            raise unknown("format", format, FORMATS)
        return FORMATS[format](self.get(name))

    def drop(self, name: str) -> None:
        write(self.path, lambda store: store.undefine("model", name))

    def _save_each(self, name: str, answer: Answer, replace: bool) -> Sequence[str]:
        """Store the answer's models, and return their names."""
        models: dict[str, Model] = {}
        for values, model in _models_in(answer):
            words = [name, *("null" if value is None else str(value) for value in values)]
            stem = re.sub(r"\W+", "_", "_".join(words)) if values else name
            names = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
            models[next(free for free in names if free not in models)] = model
        self._save(models, replace)
        return [*models]

    def _save(self, models: Mapping[str, "Model"], replace: bool) -> None:
        """Store all the models, or none."""
        from perfkb.influence.model.storage import to_json

        texts = {name: to_json(model) for name, model in models.items()}

        def change(store: Store) -> None:
            for name, text in texts.items():
                _check_free(store, name)
                store.define("model", name, text, replace)

        write(self.path, change)

    def _ask(self, question: str, name: str, keywords: Mapping[str, Node], clauses: str) -> Answer:
        given = parse_clauses(clauses, question=question)
        with reading(self.path) as store:
            store.definition("model", name)
            return _asked(store, call_of(question, name_of(name), **keywords), given)


def _asked(store: Store, call: Call, clauses: Mapping[str, Node]) -> Answer:
    return Interpreter(store).answer(Scoped(call, clauses, call.span))


def _texts(**keywords: str | None) -> dict[str, Node]:
    return {keyword: literal_of(text) for keyword, text in keywords.items() if text}


def _models_in(answer: Answer) -> Iterator[tuple[tuple[Any, ...], "Model"]]:
    """Yield each model with the values of its group, and its algorithm if there are several."""
    if answer.groups:
        for key, group in answer.groups.items():
            yield from (((*key, *values), model) for values, model in _models_in(group))
    elif isinstance(answer, ModelRows) and len(answer.row_models) > 1:
        yield from (((algorithm,), model) for algorithm, model in answer.row_models.items())
    else:
        yield (), answer.as_model()


def _check_free(store: Store, name: str) -> None:
    check_name("model", name)
    if name in Catalogue(store) or name in FUNCTIONS:
        raise PerfkbError(
            f"'{name}' is the name of a question or function",
            hint="Choose another name for the model.",
        )
