import pytest

from perfkb.readers.tables.cells.lazy_copy import LazyCopy


@pytest.mark.parametrize("pieces", [[b"ab", b"cd"], [b"ab", b"x"], [b"ab"], [b"abcd", b"e"], []])
def test_it_holds_what_was_written_and_leaves_the_original(write, tmp_path, pieces):
    original, path = write("abcd"), tmp_path / "copy"
    with LazyCopy(path, original) as copy:
        for piece in pieces:
            copy.write(piece)
    assert (path.read_bytes(), original.read_bytes()) == (b"".join(pieces), b"abcd")
    assert path.is_symlink() == (b"".join(pieces) == b"abcd")
