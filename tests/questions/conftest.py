import pytest

import perfkb


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """Like `load`, for tests that only ask. A table is imported once, into its own file."""
    known = {}

    def shared(text, **options):
        key = text, repr(options)
        if key not in known:
            folder = tmp_path_factory.mktemp("shared")
            (folder / "runs.csv").write_text(text)
            known[key] = perfkb.open(folder / "kb.duckdb")
            known[key].import_(folder / "runs.csv", name="d", **options)
        return known[key]

    return shared
