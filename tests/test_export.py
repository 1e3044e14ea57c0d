import csv
import io
import re
from pathlib import Path

import arff
import pandas
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import perfkb
from perfkb import PerfkbError
from perfkb.store.batch import Batch
from perfkb.store.database import reading, write
from perfkb.store.loading import Loader
from perfkb.store.merging import Merging
from perfkb.store.records import STATUSES, Attribute, Field

RUNS = """algorithm,instance,status,time,family
a,i,solved,1.5,x
a,j,timeout,10,y
b,i,wrong,0.5,x
b,j,solved,12,y
"""
ODD = [
    "=1+1",
    "'=x",
    "''-",
    "@a",
    "+",
    "-1",
    "\tt",
    "\rr",
    " pad ",
    'q"q',
    "a,b",
    "a\r\nb",
    "NA",
    "1.10",
    "1.1",
    "ü",
    "?",
]
HEADINGS = [
    "=h",
    "perfkb",
    "Status",
    "answer",
    "Time",
    "a b",
    "a  b",
    "revision",
    "x\ny",
    "1",
    "run",
]
names = st.lists(
    st.sampled_from(ODD) | st.text(min_size=1, max_size=4), min_size=4, max_size=6, unique=True
)
CELLS = {
    "text": st.sampled_from([*ODD, ""]),
    "number": st.floats(allow_nan=False, allow_infinity=False),
}


def contents(kb, name):
    """All that is stored about a dataset, but for its ids and sources."""
    with reading(kb.path) as store:
        dataset = store.dataset(name)
        found = [dataset[2:7]]
        for owner in ("run", "instance", "algorithm"):
            fields = dataset.fields_of(owner)
            columns = "".join(f", t.{each.column}" for _, each in sorted(fields.items()))
            select = f"select name {columns} from {dataset.table(owner)} t"
            if owner == "run":
                select = f"""select a.name, i.name, repetition, status, answer {columns}
                    from {dataset.table(owner)} t
                    join {dataset.table("algorithm")} a on a.id = t.algorithm
                    join {dataset.table("instance")} i on i.id = t.instance"""
            found += [
                [each.field for each in fields.values()],
                store.workspace.rows(f"{select} order by all"),
            ]
        return found


@st.composite
def datasets(draw):
    """Fields, runs and attributes, made without any reader."""

    def fields(*roles):
        headings = draw(st.lists(st.sampled_from(HEADINGS), min_size=2, max_size=4, unique=True))
        return [
            Field(name, draw(st.sampled_from([*CELLS])), draw(st.sampled_from(roles)))
            for name in headings
        ]

    def attributes(owners, *roles):
        return [
            Attribute(f, {n: draw(st.none() | CELLS[f.type]) for n in owners})
            for f in fields(*roles)
        ]

    algorithms, instances = draw(names), draw(names)
    columns = [
        Field("speed", "number", "measure", "higher"),
        *(f for f in fields("source") if f.name != "answer"),
    ]
    runs = [
        (
            a,
            i,
            repetition,
            draw(st.sampled_from([*STATUSES, None])),
            *(draw(st.none() | CELLS[f.type]) for f in columns),
        )
        for a in algorithms
        for i in instances
        for repetition in draw(st.sampled_from([[1], [0, 7]]))
    ]
    runs[0] = (*runs[0][:3], "solved", *runs[0][4:])
    return (
        columns,
        runs,
        attributes(instances, "attribute", "feature"),
        attributes(algorithms, "attribute", "option"),
    )


@settings(max_examples=3)
@given(datasets())
def test_any_dataset_comes_back_the_same_and_holds_no_formula(tmp_path_factory, made):
    folder, (fields, runs, of_instances, of_algorithms) = tmp_path_factory.mktemp("export"), made

    def store_it(store):
        kinds = {"algorithm": "text", "instance": "text", "repetition": "bigint", "status": "text"}
        kinds |= {
            f"v{n}": "text" if field.type == "text" else "double" for n, field in enumerate(fields)
        }
        staged = store.workspace.stage_columns(
            {k: (t, [r[n] for r in runs]) for n, (k, t) in enumerate(kinds.items())}
        )
        loader = Loader(store, "d", Merging())
        select = f"select *, null::text as answer from {staged}"
        loader.add(Batch("made", select, fields, True, False, of_instances, of_algorithms))
        store.update_dataset(
            loader.finish()._replace(cutoff=0.1, criterion="maximize(speed)", missing="worst")
        )

    kb = perfkb.open(folder / "kb")
    write(kb.path, store_it)
    original = contents(kb, "d")
    for kind in ("csv", "parquet"):
        kb.export("d", folder / f"out.{kind}")
        kb.import_(folder / f"out.{kind}", name=kind)
        assert contents(kb, kind) == original
    for row in csv.reader(io.StringIO((folder / "out.csv").read_bytes().decode(), newline="")):
        assert not [cell for cell in row if re.match(r"[=+@\t\r]|-(?![\d.]+(e[-+]?\d+)?$)", cell)]


def test_a_users_criterion_and_the_space_travel_along(kb, write, tmp_path):
    kb.criterion.add(write('name = "triple"\nis = "par(3)"'))
    kb.criterion.add(write('name = "ours"\nis = "triple"'))
    kb.criterion.add(write('name = "private"\nis = "par(4)"'))
    kb.space.add(write('[options]\nfast = { type = "binary" }', "s.toml"), name="s")
    kb.import_(write("fast,time\n1,2\n0,3\n"), name="d", cutoff=10, using="ours", space="s")
    kb.export("d", tmp_path / "out.csv")
    other = perfkb.open(tmp_path / "other")
    other.import_(tmp_path / "out.csv", name="d")
    assert contents(other, "d") == contents(kb, "d")
    assert other.query("rank").rows == kb.query("rank").rows
    assert "private" not in (tmp_path / "out.csv").read_text()


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "scenario"])
def test_host_names_and_raw_output_go_along_only_when_asked(load, write, tmp_path, name):
    def written():
        files = (tmp_path / name).iterdir() if name == "scenario" else [tmp_path / name]
        return "".join(
            pandas.read_parquet(f).to_csv() if f.suffix == ".parquet" else f.read_text()
            for f in files
        )

    runs = (
        "algorithm,instance,status,time,stderr\na,i,solved,1,\nb,i,crash,2,cannot open /home/ada\n"
    )
    kb = load(runs, cutoff=9, attributes=write("instance,Host name\ni,lab7\n"))
    assert "stderr, Host name. --private" in kb.export("d", tmp_path / name).caption
    assert "lab7" not in written() and "/home/ada" not in written()
    assert kb.import_(tmp_path / name, name="again").context["runs"] == 2
    kb.export("d", tmp_path / name, private=True, replace=True)
    assert "lab7" in written() and ("/home/ada" in written() or name == "scenario")


def test_private_columns_are_known_by_their_words(load, write, tmp_path):
    private = [
        "exec_host",
        "Host ID",
        "hostName",
        "slurm_node",
        "stderr_tail",
        "Solver output",
        "StdErr",
        "log",
    ]
    public = ["ghost", "start_node", "host_os", "output_format", "log_level", "server"]
    cells = ["lab7"] * len(private) + ["plain"] * len(public)
    attributes = write(f"instance,{','.join(private + public)}\ni,{','.join(cells)}\n")
    load("algorithm,instance,time\na,i,1\nb,i,2\n", attributes=attributes).export(
        "d", tmp_path / "out.csv"
    )
    assert [
        name for name in pandas.read_csv(tmp_path / "out.csv") if name in private + public
    ] == public


def test_an_export_that_would_not_import_is_refused(kb, load, write, tmp_path):
    classes = '''[[class]]\nname = "a"\nwhen = "output = 'fine'"\n[[class]]\nname = "b"'''
    kb.criterion.add(write(f'name = "said"\n{classes}'))
    load(
        "algorithm,instance,time,output\na,i,1,fine\nb,i,2,poor\n",
        using="said",
        columns={"output": "text"},
    )
    with pytest.raises(PerfkbError, match="--private"):
        kb.export("d", tmp_path / "out.csv")
    kb.export("d", tmp_path / "out.csv", private=True)
    assert (
        perfkb.open(tmp_path / "other").import_(tmp_path / "out.csv", name="d").context["criterion"]
        == "said"
    )


def test_it_opens_in_pandas_and_comes_back_from_there(load, tmp_path):
    kb, file = load(RUNS, cutoff=10, using="par10"), tmp_path / "out.csv"
    kb.export("d", file)
    frame = pandas.read_csv(file)
    assert frame.groupby("algorithm").time.sum().to_dict() == {"a": 11.5, "b": 12.5}
    frame[::-1].to_csv(file, sep=";", decimal=",", index=False)
    kb.import_(file, name="again")
    assert contents(kb, "again") == contents(kb, "d")
    frame[frame.algorithm == "b"].to_csv(file, index=False)
    assert "read as a plain table" in kb.import_(file, name="part", cutoff=10).caption


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    kb = perfkb.open(folder / "kb")
    kb.import_(pandas.read_csv(io.StringIO(RUNS)), name="d", cutoff=10)
    kb.export("d", folder / "out.csv")
    return (folder / "out.csv").read_text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("wrong", "fine", "line 4, column 'status'"),
        (",wrong,", ",,", "line 4.*no status"),
        ("0.5", "fast", "line 4, column 'time'"),
        ('""export"":1', '""export"":2', "Upgrade"),
        ('""run""', '""x""', "damaged"),
        ("b,j,1,", "b,j,1,1,", "line 5"),
    ],
)
def test_a_damaged_export_is_refused(load, exported, old, new, message):
    with pytest.raises(PerfkbError, match=message):
        load(exported.replace(old, new))


def test_nothing_is_overwritten_unasked_and_a_knowledge_base_never(load, write, tmp_path):
    kb, mine = load(RUNS, cutoff=10), write("mine", "folder/mine.csv")
    (tmp_path / "link.csv").symlink_to(kb.path)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    for file, options, message in [
        (mine, {}, "exists already"),
        (mine.parent, {"replace": True}, "holds other files"),
        (mine.parent, {"to": "csv", "replace": True}, "not a regular file"),
        (kb.path, {"to": "csv", "replace": True}, "knowledge base"),
        (f"{kb.path}.wal", {"to": "csv", "replace": True}, "knowledge base"),
        (tmp_path / "link.csv", {"replace": True}, "knowledge base"),
        (tmp_path / "no/out.csv", {}, "does not exist"),
        (tmp_path / "out.xlsx", {}, "does not say what to write"),
    ]:
        with pytest.raises(PerfkbError, match=message):
            kb.export("d", file, **options)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
    kb.export("d", mine, replace=True)
    assert mine.read_text().startswith("algorithm,")


def test_a_failed_export_leaves_the_old_one_and_nothing_else(load, tmp_path, monkeypatch):
    def disk_fills_up(_, draft):
        Path(draft).write_text("half")
        raise OSError(28, "No space left on device")

    kb, file = load(RUNS, cutoff=10), tmp_path / "out.csv"
    file.write_text("old")
    before = sorted(tmp_path.iterdir())
    monkeypatch.setattr("shutil.move", disk_fills_up)
    with pytest.raises(PerfkbError, match="No space left"):
        kb.export("d", file, replace=True)
    assert (sorted(tmp_path.iterdir()), file.read_text()) == (before, "old")


def table(folder, name):
    return arff.loads((folder / f"{name}.arff").read_text("utf-8"))["data"]


def test_a_scenario_has_a_run_for_every_pair_judged_by_the_criterion(load, write, tmp_path):
    kb, folder = load(RUNS + "{c},i,solved,2,x\n", cutoff=10), tmp_path / "scenario"
    with pytest.raises(PerfkbError, match="--missing"):
        kb.export("d", folder)
    assert not folder.exists()
    kb.import_(name="d", missing="worst", attributes=write("instance,size\ni,3\nj,\n"))
    kb.export("d", folder)
    assert table(folder, "algorithm_runs") == [
        ["i", 1, "a", 1.5, "ok"],
        ["i", 1, "b", 0.5, "other"],
        ["i", 1, "{c}", 2, "ok"],
        ["j", 1, "a", 10, "timeout"],
        ["j", 1, "b", 12, "timeout"],
        ["j", 1, "{c}", 10, "not_applicable"],
    ]
    assert table(folder, "feature_values") == [["i", 1, 3], ["j", 1, None]]
    description = yaml.safe_load((folder / "description.txt").read_text())
    assert (description["algorithm_cutoff_time"], description["default_steps"]) == (10, ["all"])
    kb.import_(folder, name="again")
    again, original = (kb.query(f"rank from {name} using par10").rows for name in ("again", "d"))
    # ASlib has no status for a wrong answer.
    assert [row.pop("wrong") for row in original] == [0, 0, 1]
    assert again == original
    kb.import_(name="d", missing="drop")
    kb.export("d", folder, replace=True)
    assert [row[0] for row in table(folder, "cv")] == ["i"]


def test_a_scenario_of_qualities_needs_a_direction_and_hides_values_that_do_not_count(
    load, tmp_path
):
    kb = load("algorithm,instance,status,accuracy\na,it's,solved,0.5\nb,it's,timeout,0.9\n")
    with pytest.raises(PerfkbError, match="lower or a higher"):
        kb.export("d", tmp_path / "scenario")
    kb.import_(name="d", using="maximize(accuracy)")
    kb.export("d", tmp_path / "scenario")
    assert table(tmp_path / "scenario", "algorithm_runs") == [
        ["it's", 1, "a", 0.5, "ok"],
        ["it's", 1, "b", 0, "timeout"],
    ]
    assert (
        kb.import_(tmp_path / "scenario", name="again").context["criterion"] == "maximize(accuracy)"
    )


def test_a_public_scenario_keeps_its_ranking_features_and_folds(kb, data, tmp_path):
    kb.import_(data / "aslib/CSP-Minizinc-Obj-2016", name="d")
    kb.export("d", tmp_path / "scenario")
    kb.import_(tmp_path / "scenario", name="again")
    assert kb.query("rank from again").rows == kb.query("rank from d").rows
    assert contents(kb, "again")[3:5] == contents(kb, "d")[3:5]
