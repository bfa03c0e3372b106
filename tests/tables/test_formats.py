"""Every format gives the clean CSV file's result, and predict writes what it was given."""

import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cutplane import load
from cutplane.cli import main
from cutplane.cli.wording import in_flags
from cutplane.datasets import make_ball
from cutplane.tables import records

X, Y = make_ball(120, 2)
CLEAN = pd.DataFrame(X.round(3), columns=["a", "b"]).assign(state=np.array(["ok", "bad"])[Y])
LINES = CLEAN.assign(note="rod").to_csv(index=False).splitlines()
FIT = ["--target", "state", "--inner", "ok", "-C", "1", "--facets", "3"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    CLEAN.to_csv(folder / "clean.csv", index=False)
    assert main(["fit", str(folder / "clean.csv"), *FIT, "-o", str(folder / "m.json")]) == 0
    return str(folder / "m.json")


@pytest.fixture
def predict(model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(records, "CHUNK_ROWS", 50)

    def predict(path, *flags):
        capsys.readouterr()
        return main(["predict", model, path, *flags]), *capsys.readouterr()

    return predict


def write(name):
    if name == "folder":
        CLEAN.assign(part=CLEAN.index // 40).to_parquet(name, partition_cols=["part"])
        Path(name, "_SUCCESS").touch()
    elif name.endswith(".parquet"):
        CLEAN.set_axis(np.random.default_rng(0).permutation(120)).to_parquet(name)
    elif name.endswith(".xlsx"):
        with pd.ExcelWriter(name) as book:
            pd.DataFrame({"About": ["these runs"]}).to_excel(book, sheet_name="About", index=False)
            CLEAN.to_excel(book, sheet_name="Runs", index=False, startrow=2, startcol=1)
            book.sheets["Runs"]["A1"] = "Runs of March"
    else:
        CLEAN.to_csv(name, index=False)


@pytest.mark.parametrize(
    ("name", "first"),
    [("t.parquet", 1), ("folder", 1), ("t.xlsx", 4), ("t.csv.gz", 2), ("t.bz2", 2), ("t.xz", 2), ("t.zip", 2),
     ("t.arff", 2)],
)  # fmt: skip
def test_each_format_gives_the_same_model_and_verdicts(predict, model, name, first):
    write(name)
    printed = pd.read_csv(io.StringIO(predict(name)[1]))
    assert printed["violation"].to_numpy() == pytest.approx(load(model).violation(CLEAN[["a", "b"]]), rel=1e-5)
    assert printed["line"].tolist() == list(range(first, first + 120))
    assert main(["fit", name, *FIT, "-o", "m.json", *(["--ignore", "part"] if name == "folder" else [])]) == 0
    assert load("m.json") == load(model)


def test_a_dash_is_standard_input(predict, monkeypatch):
    write("t.csv")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("t.csv").read_bytes())))
    assert predict("-") == predict("t.csv")


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx", "t.csv.gz", "t.bz2", "t.xz", "t.zip"])
def test_a_file_that_is_cut_short_is_named(predict, name):
    write(name)
    Path(name).write_bytes(Path(name).read_bytes()[:-40])
    code, output, error = predict(name)
    assert (code, output, name in error) == (1, "", True)


@pytest.mark.parametrize(
    ("name", "package", "module"), [("t.pq", "pyarrow", "parquet"), ("t.xlsx", "openpyxl", "excel")]
)
def test_a_missing_package_is_named_with_its_command(predict, monkeypatch, name, package, module):
    Path(name).touch()
    monkeypatch.setitem(sys.modules, package, None)
    monkeypatch.delitem(sys.modules, f"cutplane.tables.{module}", raising=False)
    assert f"pip install {package}" in predict(name)[2]


@pytest.mark.parametrize(
    ("changes", "words"),
    [({20: '0.1,0.2,ok,"', 90: '0.1,0.2,ok,"'}, "line 21 opens a quote"),
     ({50: '0.1,0.2,ok,"big', 51: '0.1,0.2,ok,5"'}, "line 51 opens a quote"),
     ({70: LINES[0]}, "line 71 repeats the header"),
     ({70: "Second batch"}, "line 71 has fewer cells"),
     ({70: "Second batch,,,", 71: "c,d,e,f"}, "line 71 seems to be the title"),
     ({51: "0.1,0.2,ok,rod,more"}, "line 52 has more cells"),
     ({90: "0.1,2\x005,ok,rod"}, "null character")],
)  # fmt: skip
def test_a_malformed_row_is_refused_and_the_old_output_stays(predict, changes, words):
    Path("t.csv").write_text("\n".join(changes.get(k, line) for k, line in enumerate(LINES)))
    Path("out.csv").write_text("old")
    code, _, error = predict("t.csv", "-o", "out.csv")
    assert (code, words in error, Path("out.csv").read_text()) == (1, True, "old")


@pytest.mark.parametrize("output", ["out.csv", "out.csv.gz", "out.parquet"])
def test_kept_cells_stay_as_typed(predict, output):
    ids = ["007", "=1+1", "NA", 'two\nlines, "quoted"', "", "1.50"] * 20
    CLEAN.assign(id=ids).to_csv("t.csv", index=False)
    assert predict("t.csv", "--keep", "ID", "--keep", "state", "-o", output) == (0, "", "")
    if output.endswith(".parquet"):
        written = pd.read_parquet(output)
    else:
        written = pd.read_csv(output, dtype=str, keep_default_na=False)
        ids = [text.replace("=", "'=") for text in ids]
    assert list(written) == ["state", "violation", "line", "id", "state_input"]
    assert written["id"].tolist() == ids
    assert written["state_input"].tolist() == CLEAN["state"].tolist()


def test_kept_parquet_columns_keep_their_types_though_they_start_with_gaps(predict):
    ids = pd.array([None] * 60 + [2**60 + k for k in range(60)], dtype="Int64")
    table = CLEAN.assign(id=ids, day=pd.date_range("2024-01-01", periods=120, tz="UTC"))
    table.to_parquet("t.parquet")
    assert predict("t.parquet", "--keep", "id", "--keep", "day", "-o", "out.parquet")[0] == 0
    written = pd.read_parquet("out.parquet", dtype_backend="numpy_nullable")
    assert written[["id", "day"]].equals(table[["id", "day"]])


def test_the_output_is_never_an_input(predict):
    write("t.csv")
    write("folder")
    assert "overwrite" in predict("t.csv", "-o", "t.csv")[2]
    assert "inside the input folder" in predict("folder", "-o", "folder/out.parquet")[2]


def test_a_folder_of_different_tables_is_refused(predict):
    Path("folder").mkdir()
    CLEAN.to_parquet("folder/1.parquet")
    CLEAN.drop(columns="b").to_parquet("folder/2.parquet")
    assert "2.parquet lacks the column 'b'" in predict("folder")[2]


def test_no_error_is_empty():
    assert "memory" in in_flags(MemoryError())
    assert "RuntimeError" in in_flags(RuntimeError())
