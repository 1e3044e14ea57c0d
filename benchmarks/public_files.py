"""Imports every public result file, and prints what each was read as and what that cost.

python benchmarks/public_files.py [DATA]
"""

import argparse
import tempfile
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

from processes import print_table

import perfkb

CUTOFFS = {"cloud": 1000, "smtcomp": 43200, "maxsat": 3600, "sat/": 5000}


def imports(data: Path) -> Iterator[tuple[Path, list[Path]]]:
    """Each file, archive member or folder of results, with the files to name."""
    for folder in ("aslib", "configurations", "releases", "sat", "tools"):
        for path in sorted((data / folder).iterdir()):
            if path.suffix == ".zip":
                with zipfile.ZipFile(path) as archive:
                    members = [path / name for name in archive.namelist() if name.endswith(".csv")]
                yield from ((member, [member]) for member in members if "results" in member.name)
            elif "instances" not in path.name:
                yield path, sorted(path.iterdir()) if folder == "sat" and path.is_dir() else [path]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    data, rows = parser.parse_args().data, []
    for path, files in imports(data):
        name = path.relative_to(data).as_posix()
        cutoff = next((seconds for word, seconds in CUTOFFS.items() if word in name), None)
        with tempfile.TemporaryDirectory() as folder:
            start = time.process_time()
            try:
                answer = perfkb.open(Path(folder, "kb.duckdb")).import_(
                    *files, name="d", cutoff=cutoff
                )
            except perfkb.PerfkbError as error:
                rows.append([name, f"refused: {error.message}", "", "", ""])
                continue
            seconds, counts = time.process_time() - start, answer.context
        layout, solved = [*answer.rows[0].values()][1], counts["statuses"]["solved"]
        rows.append([name, layout, f"{counts['runs']:,}", f"{solved:,}", f"{seconds:.2f}"])
    print_table(["File", "Read as", "Runs", "Solved", "CPU s"], rows)


if __name__ == "__main__":
    main()
