"""The verbs that draw and report."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal, Unpack

from perfkb.answers.answer import Answer
from perfkb.answers.presentation import Kind, Settings
from perfkb.api.verbs import File, Verbs
from perfkb.basis import Basis, changed
from perfkb.errors import PerfkbError
from perfkb.store.database import reading

if TYPE_CHECKING:
    from perfkb.api.known_names import Vocabulary
    from perfkb.report.picture import Picture


class ReportingVerbs(Verbs):
    def plot(
        self,
        answer: Answer,
        file: File | None = None,
        chart: Kind | None = None,
        **settings: Unpack[Settings],
    ) -> "Picture":
        """Draw the picture that suits an answer, or the `chart` of that name.

        A `file` ends in .png, .svg, .pdf, .html or .tex. The `settings` are those of `with`.
        """
        from perfkb.report.charts import chart_of
        from perfkb.report.picture import Picture

        if not isinstance(answer, Answer):
            hint = 'Try: kb.plot(kb.query("rank"), "rank.png")'
            raise PerfkbError("only an answer can be drawn", hint=hint)
        answer = changed(answer, presentation=answer.presentation.updated(settings))
        with reading(self.path) as store:
            picture = Picture(chart_of(store, answer, chart), answer.caption, answer.presentation)
        if file is not None:
            picture.save(file)
        return picture

    def report(
        self,
        dataset: str | None,
        file: File,
        clauses: str = "",
        kind: Literal["competition", "history"] | None = None,
    ) -> Answer:
        """Write a dataset's report as one HTML file, and return its findings.

        The `clauses`, such as `missing worst`, apply to all its questions. The `kind` says whether
        the algorithms are a `competition` or a `history`, where their names do not.
        """
        from perfkb.report.outline import report
        from perfkb.report.rendering import missing_pictures
        from perfkb.writers.destinations import check_suffix, write_files

        check_suffix(Path(file), (".html", ".htm"))
        with reading(self.path) as store:
            page, sections = report(store, dataset, clauses, kind)
        write_files({Path(file): page.encode()})
        rows = [(title, " ".join(findings)) for title, findings, *_ in sections if findings]
        notes = tuple(note for note in (missing_pictures(), f"Wrote {file}.") if note)
        basis = Basis(notes=notes).with_details(file=str(file))
        return Answer.of(("section", "findings"), rows, basis)

    def vocabulary(self) -> "Vocabulary":
        """Return the questions, criteria, models and datasets, with their names and texts."""
        from perfkb.api.known_names import vocabulary_of

        with reading(self.path) as store:
            return vocabulary_of(store)
