import subprocess

from perfkb import Answer
from perfkb.report.latex import latex


def test_tables_and_formulas_compile_fit_the_page_and_keep_their_text(shown, program, tmp_path):
    queries = [
        "rank from odd",
        "compare(kissat404, glucose3) from solvers",
        "portfolio(7, all = true) from solvers",
        "bestPerformance from solvers",
        "changes(along = revision) from tool",
        "learn from tool where revision < 3 by revision",
        'formula(3 - 0.00000002 * "a_b%"^2 + log("größe 日"))',
    ]
    long = Answer.of(
        ("name", "n"), [("0123456789abcdef" * 8, -1e-9), ("--flag", 5.5)], {"notes": ["50% & more"]}
    )
    parts = [latex(answer) for answer in [*map(shown.query, queries), long]]
    assert (
        r"\toprule" in parts[0]
        and "longtable" in parts[3]
        and parts[5].count(r"\begin{align*}") == 2
    )
    head = r"\documentclass{article}\usepackage{amsmath,booktabs,longtable}\begin{document}"
    (tmp_path / "paper.tex").write_text("\n\n".join([head, *parts, r"\end{document}"]), "utf-8")

    def run(name, *arguments):
        done = subprocess.run(
            [program(name), *arguments], cwd=tmp_path, capture_output=True, errors="replace"
        )
        assert done.returncode == 0, done.stdout
        return done.stdout

    assert "Overfull" not in run(
        "pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"
    )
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
