"""Draws the pictures of the README and the manual from the demo's data. Needs the extra `plots`.

python examples/draw_pictures.py docs/images
"""

import sys
import tempfile
from importlib.resources import files
from pathlib import Path

import perfkb

PICTURES = {
    "cactus.png": "rank from solvers using par2",
    "scatter.png": "compare(kissat404, glucose42) from solvers",
    "effects.png": "explain(learn) from lzma with chart = effects",
    "growth.png": "scaling(size, at = 50) from solvers where family = 'parity' top 3",
}


def main(folder: Path) -> None:
    demo = Path(str(files("perfkb.demo")))
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        kb = perfkb.open(Path(scratch, "demo.duckdb"))
        kb.import_(demo / "solvers.csv", name="solvers", cutoff=2, attributes=demo / "formulas.csv")
        kb.import_(demo / "lzma.csv", name="lzma")
        for name, query in PICTURES.items():
            kb.plot(kb.query(query), folder / name)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "docs/images"))
