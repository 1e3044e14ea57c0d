"""The layout of the source that no linter checks."""

import ast
import graphlib
from pathlib import Path

import perfkb

ROOT = Path(perfkb.__file__).parent


def imported_by(file):
    """The modules that it imports when it runs, at its top or in a function."""
    waiting = [ast.parse(file.read_text("utf-8"))]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.ImportFrom):
            yield node.module
            yield from (f"{node.module}.{each.name}" for each in node.names)
        elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
            waiting += ast.iter_child_nodes(node)


def test_no_files_import_each_other_in_a_circle():
    files = {
        ".".join(file.relative_to(ROOT.parent).with_suffix("").parts): file
        for file in ROOT.rglob("*.py")
    }
    graph = {name: set(imported_by(file)) & files.keys() for name, file in files.items()}
    assert set(graphlib.TopologicalSorter(graph).static_order()) == files.keys()
