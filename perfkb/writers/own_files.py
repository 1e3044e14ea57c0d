"""Tells the tables that perfkb wrote from a user's own files, which are never overwritten."""

from pathlib import Path

from perfkb.errors import PerfkbError

_NOTICE = "Written by perfkb. The next run overwrites any change."
_SIGNATURES = {".tex": f"% {_NOTICE}\n", ".md": f"<!-- {_NOTICE} -->\n\n"}
_JSON_START = '{"rows": '
_CSV_COLUMNS = 2
"""CSV has no room for a signature, so it is known by the names of its first columns."""
_START_BYTES = 4096


def signed(text: str, suffix: str) -> str:
    return _SIGNATURES.get(suffix, "") + text.removesuffix("\n") + "\n"


def check_own(file: Path, successor: bytes = b"") -> None:
    """Refuses a file of text that is there already, unless perfkb wrote it."""
    suffix = file.suffix.lower()
    if suffix not in (*_SIGNATURES, ".json", ".csv") or not file.exists():
        return
    try:
        with file.open("rb") as opened:
            start = opened.read(_START_BYTES)
    except OSError as error:
        raise PerfkbError(f"cannot read {file}: {error.strerror}") from None
    if suffix == ".csv":
        is_own = _first_columns(start) == _first_columns(successor)
    else:
        is_own = start.startswith(_SIGNATURES.get(suffix, _JSON_START).strip().encode())
    if start and not is_own:
        raise PerfkbError(
            f"{file} exists, and does not look as if perfkb had written it for this",
            hint="Choose another name, or delete the file.",
        )


def _first_columns(content: bytes) -> list[bytes]:
    return content.partition(b"\n")[0].rstrip().split(b",")[:_CSV_COLUMNS]
