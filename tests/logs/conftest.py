import pytest

PATTERN = "logs/{algorithm}/{instance}.*"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def runlim():
    """A report in the form of runlim 1.10, or with an exit `code` in that of runlim 2."""

    def runlim(seconds, status="ok", limit=60, real_limit=311040000, code=None):
        lines = {
            "version": "1.10" if code is None else "2.0.0rc12",
            "time limit": f"{limit} seconds",
            "real time limit": f"{real_limit} seconds",
            "space limit": "8000 MB",
            "argv[0]": "solver",
            "sample": "0.10 time, 0.11 real, 3 MB",
            "status": status,
            "result": code or 0,
            "real": f"{seconds + 0.5:.2f} seconds",
            "time": f"{seconds:.2f} seconds",
            "space": "12 MB",
        }
        return "".join(f"[runlim] {key}:\t\t{value}\n" for key, value in lines.items())

    return runlim


@pytest.fixture
def import_logs(kb, write):
    """Writes logs below `logs/`, imports them as `d`, and returns the notes as one text."""

    def import_logs(logs, pattern=PATTERN, name="d", **options):
        for path, text in logs.items():
            write(text, f"logs/{path}")
        return "\n".join(kb.import_(pattern, name=name, **options).basis.notes)

    return import_logs


@pytest.fixture
def stored(kb):
    """The runs of a dataset as {"ALGORITHM INSTANCE": cells}, or one cell for one column."""

    def stored(columns, name="d"):
        key = "algorithm || ' ' || instance as key"
        rows = kb.sql(f"select {key}, {columns} from runs where dataset = '{name}'").rows
        cells = {row["key"]: tuple(row.values())[1:] for row in rows}
        return {key: each if len(each) > 1 else each[0] for key, each in cells.items()}

    return stored
