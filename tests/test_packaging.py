import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SETUPTOOLS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]


def test_the_wheel_takes_every_file():
    patterns = ["*.py", *SETUPTOOLS["package-data"]["*"]]
    for package, folder in SETUPTOOLS["package-dir"].items():
        for file in (ROOT / folder).rglob("[!.]*"):
            if file.is_file() and "__pycache__" not in file.parts:
                folders = file.parent.relative_to(ROOT / folder).parts
                assert ".".join([package, *folders]) in SETUPTOOLS["packages"]
                assert any(map(file.match, patterns)), file
