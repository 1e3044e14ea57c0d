import subprocess

from perfkb import Answer
from perfkb.answers.latex import latex
from perfkb.basis import Basis


def test_tables_and_formulas_compile_fit_the_page_and_keep_their_text(asked, program, tmp_path):
    queries = [
        "rank from odd",
        "compare(kissat404, glucose3) from solvers",
        "portfolio(7, all = true) from solvers",
        "bestPerformance from solvers",
        "changes(along = revision) from tool",
        "learn from tool where revision < 3 by revision",
        'formula(3 - 0.00000002 * "a_b%"^2 + log("größe 日"))',
    ]
    rows = [("0123456789abcdef" * 8, -1e-9), ("--flag", 5.5)]
    long = Answer.of(("name", "n"), rows, Basis(notes=("50% & more",)))
    parts = [latex(answer) for answer in [*map(asked, queries), long]]
    assert r"\toprule" in parts[0]
    assert "longtable" in parts[3]
    assert parts[5].count(r"\begin{align*}") == 2
    head = r"\documentclass{article}\usepackage{amsmath,booktabs,longtable}\begin{document}"
    (tmp_path / "paper.tex").write_text("\n\n".join([head, *parts, r"\end{document}"]), "utf-8")

    def run(name, *arguments):
        command = [program(name), *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
        assert done.returncode == 0, done.stdout
        return done.stdout

    log = run("pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex")
    assert "Overfull" not in log
    page = run("pdftotext", "-layout", "paper.pdf", "-")
    for text in (
        "<img src=x onerror=alert(1)>",
        "</script><!--",
        "5%&$#{}",
        "[x]*",
        "U+65E5",
        "--flag",
        "50% & more",
    ):
        assert text in page
