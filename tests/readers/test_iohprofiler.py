"""IOHprofiler's folders as people publish them: packed, or with further columns."""

import random
import shutil
import zipfile
from pathlib import Path

import pytest

from perfkb import PerfkbError, Unclear

SAMPLE = Path(__file__).parent / "samples/iohprofiler"
INDEX = "funcId = 1, DIM = 2, algId = 'a', maximization = 'F'\n%\nx.dat, 1:30|1\n"


@pytest.mark.parametrize("packing", ["zip", "gztar"])
def test_an_archive_is_read_as_its_folder(read, tmp_path, packing):
    shutil.make_archive(tmp_path / "packed/results", packing, SAMPLE)
    assert read(tmp_path / "packed") == read(SAMPLE)


def test_a_member_is_never_written_outside_the_scratch_folder(kb, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("f1.info", INDEX)
        archive.writestr("../x.dat", "")
    with pytest.raises(PerfkbError, match=r"\.\./x\.dat lies outside"):
        kb.import_(tmp_path / "a.zip", name="d")


def logged(write, name, further, values):
    lines = [f"{at} {value} {further(at)}\n" for at, value in enumerate(values, 1)]
    write(f"evaluations raw_y {name}\n{''.join(lines)}", "in/x.dat")
    return write(INDEX, "in/f1.info")


def test_a_column_that_behaves_like_an_objective_is_asked_about(kb, write):
    index = logged(write, "weight", lambda at: 1 / at, random.Random(0).sample(range(30), 30))
    with pytest.raises(Unclear, match="'weight' may be a second objective") as doubt:
        kb.import_(index, name="d")
    (offer,) = doubt.value.offers
    assert kb.import_(index, name="d", **offer.options).context["runs"] == 1


@pytest.mark.parametrize(
    ("name", "further", "values"),
    [
        ("x0", lambda at: 1 / at, random.Random(0).sample(range(30), 30)),
        ("sigma", lambda at: at // 5, random.Random(0).sample(range(30), 30)),
        ("sigma", lambda at: 1 / at, [*range(30, 1, -1), 7]),
    ],
)
def test_positions_and_parameters_are_not(read, write, name, further, values):
    index = logged(write, name, further, values)
    (run,) = read(index.parent.parent).runs
    assert run["best_y"] == min(values)


def test_an_index_without_data_does_not_make_an_archive_a_folder(kb, write, tmp_path):
    write("", "PKG/coverage.info")
    write("algorithm,instance,time\na,i,1\nb,i,2\n", "PKG/runs.csv")
    archive = shutil.make_archive(tmp_path / "a", "tar", tmp_path, "PKG")
    with pytest.raises(Unclear, match=r"from 'PKG/runs\.csv'"):
        kb.import_(archive, name="d")
