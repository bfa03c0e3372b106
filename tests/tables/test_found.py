"""Files as Dask, Polars, Arrow and Excel really write them."""

import errno
import re
import zipfile
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cutplane import Polytope, TableModel, files
from cutplane.cli import main
from cutplane.tables.conversion import Roles
from cutplane.tables.opening import Format
from cutplane.tables.training import read_training

HEAT = np.linspace(20, 120, 60).round(1)
TRIALS = pd.DataFrame({"heat": HEAT, "load": HEAT[::-1], "state": np.where(HEAT < 80, "ok", "bad")})


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Polytope([[1.0]], [80.0], ["heat"]).save("limit.json")


def read(path, ignore=(), **options):
    [frame] = read_training(Path(path), Format(**options), Roles("state", ignore)).frames
    return frame


def predict(path, output, *keep):
    TableModel.load("limit.json").predict_file(path, output, keep=keep)


@pytest.mark.parametrize("writer", ["to_parquet", "to_csv"])
def test_twelve_parts_keep_their_order(writer):
    getattr(dd.from_pandas(TRIALS, npartitions=12), writer)("parts", **{"index": False} if "csv" in writer else {})
    assert read("parts")["heat"].tolist() == HEAT.tolist()


@pytest.mark.parametrize(
    ("log", "given", "kind"),
    [
        ("_delta_log/0.json", "lake/t", "Delta"),
        ("_delta_log/0.json", "lake", "Delta"),
        (".hoodie/hoodie.properties", "lake/t", "Hudi"),
        ("metadata/v1.metadata.json", "lake/t/data", "Iceberg"),
    ],
)
def test_a_table_that_keeps_deleted_rows_is_refused(log, given, kind):
    Path("lake/t/data").mkdir(parents=True)
    TRIALS.to_parquet("lake/t/data/0.parquet")
    Path("lake/t", log).parent.mkdir()
    Path("lake/t", log).write_text("{}")
    with pytest.raises(ValueError, match=kind):
        read(given)


def test_only_folders_within_the_table_are_columns():
    Path("run=3").mkdir()
    pl.from_pandas(TRIALS.assign(site=np.repeat(["007", "a b"], 30))).write_parquet("run=3/t", partition_by="site")
    TRIALS.to_parquet("run=3/one.parquet")
    assert sorted(read("run=3/one.parquet")) == ["heat", "load", "state"]
    assert read("run=3/t")["site"].tolist() == ["007"] * 30 + ["a b"] * 30
    assert "run" not in read("run=3/t")


def test_csv_parts_have_their_folders_columns_and_one_header():
    for site in ("north", "south"):
        Path(f"t/site={site}").mkdir(parents=True)
        TRIALS.to_csv(f"t/site={site}/0.csv.gz", index=False)
    assert read("t")["site"].tolist() == ["north"] * 60 + ["south"] * 60
    TRIALS[["load", "heat", "state"]].to_csv("t/site=south/1.csv", index=False)
    with pytest.raises(ValueError, match=r"1\.csv: its header differs"):
        read("t")


def test_parquet_types_that_differ_or_that_python_lacks():
    Path("t").mkdir()
    table = TRIALS.assign(machine=pd.Categorical(np.resize([101, 205], 60)), note=np.nan)
    for name, part in (("1", table.astype({"state": "category"})), ("2", table.assign(note="checked"))):
        part = pa.Table.from_pandas(part).append_column("at", pa.array(np.arange(60) + 10**9, pa.time64("ns")))
        never = pa.array([253402300799 * 10**6] * 60, pa.timestamp("us", "Europe/Berlin"))
        pq.write_table(part.append_column("until", never), f"t/{name}.parquet")
    frame = read("t")
    assert frame["machine"].cat.categories.tolist() == ["101", "205"]
    assert frame["note"].isna().tolist() == [True] * 60 + [False] * 60


def test_a_merged_cell_holds_for_all_its_rows():
    table = TRIALS.assign(alloy=np.repeat(["brass", "steel"], 30), run=range(60))
    table.set_index(["alloy", "run"]).to_excel("t.xlsx")
    assert read("t.xlsx")["alloy"].tolist() == table["alloy"].tolist()


def respelled(pattern, replacement):
    with zipfile.ZipFile("t.xlsx") as plain, zipfile.ZipFile("odd.xlsx", "w") as odd:
        for member in plain.namelist():
            odd.writestr(member, re.sub(pattern, replacement, plain.read(member)))
    return "odd.xlsx"


def test_a_formula_needs_a_saved_value():
    TRIALS.to_excel("t.xlsx", index=False)
    book = openpyxl.load_workbook("t.xlsx")
    book.active["B7"] = "=3+4"
    book.save("t.xlsx")
    for path in ("t.xlsx", respelled(rb"<v ?/>|<v></v>", b"<v>0</v>")):
        with pytest.raises(ValueError, match="cell B7 holds a formula"):
            read(path)
    assert len(read("t.xlsx", ["load"])) == 60
    assert read(respelled(rb"<v ?/>|<v></v>", b"<v>7</v>"))["load"][7] == 7


def test_a_style_that_openpyxl_cannot_read_is_named():
    TRIALS.to_excel("t.xlsx", index=False)
    with pytest.raises(ValueError, match="Save it again"):
        read(respelled(rb"<fill><patternFill\s*/></fill>", b"<fill/>"))


def test_a_second_sheet_is_never_skipped_unasked(capsys):
    with pd.ExcelWriter("t.xlsx") as book:
        TRIALS[:20].to_excel(book, sheet_name="May", index=False)
        TRIALS.to_excel(book, sheet_name="June", index=False)
    assert main(["predict", "limit.json", "t.xlsx"]) == 1
    assert "--sheet May" in capsys.readouterr().err
    assert len(read("t.xlsx", sheet="june")) == 60


@pytest.mark.parametrize("second", ["°C,kN,", "Response,Response,Response"])
def test_a_second_header_is_named_and_can_be_skipped(second, capsys):
    Path("t.csv").write_text(TRIALS.to_csv(index=False).replace("\n", f"\n{second}\n", 1))
    with pytest.raises(ValueError, match=r"line 2 .* skip_rows=1"):
        read("t.csv")
    assert main(["predict", "limit.json", "t.csv"]) == 1
    assert "--skip-rows 1" in capsys.readouterr().err
    assert read("t.csv", skip_rows=1)["heat"].tolist() == HEAT.tolist()


def test_a_long_cell_and_leading_zeros():
    Path("t.csv").write_text(f'heat,note\n00000000000000000123.5,"{"x, " * 50_000}"\n')
    assert TableModel.load("limit.json").predict("t.csv").tolist() == ["outside"]


def test_kept_cells_stay_as_they_are():
    Path("t.csv").write_text("heat,code\n1,  7\n")
    predict("t.csv", "out.tsv", "code")
    assert Path("out.tsv").read_text().splitlines()[1] == "inside\t-79\t2\t  7"
    pq.write_table(pa.table({"heat": [1.0, 2.0], "flow": [np.nan, None]}), "t.parquet")
    predict("t.parquet", "out.parquet", "flow")
    assert str(pq.read_table("out.parquet")["flow"].to_pylist()) == "[nan, None]"


def test_a_failed_write_names_its_file():
    with pytest.raises(OSError, match=r"No space.*'model\.json'"), files.replacing("model.json"):
        raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(("written", "name"), [("# of parts", "# of parts"), ("# heat", "heat")])
def test_a_first_name_keeps_its_number_sign_unless_that_is_a_comment_mark(written, name):
    TRIALS.rename(columns={"heat": written}).to_csv("t.csv", index=False)
    assert read("t.csv")[name].tolist() == HEAT.tolist()


def test_a_model_finds_a_first_column_whose_name_starts_with_a_number_sign():
    Polytope([[1.0]], [80.0], ["# parts"]).save("limit.json")
    Path("t.csv").write_text("# parts,load\n70,1\n90,2\n")
    assert TableModel.load("limit.json").predict("t.csv").tolist() == ["inside", "outside"]


def test_a_kept_list_is_written_in_full():
    trace = (np.arange(1500) / 7).tolist()
    pl.DataFrame({"heat": [70.0], "trace": [trace]}).write_parquet("t.parquet")
    predict("t.parquet", "out.csv", "trace")
    assert pd.read_csv("out.csv")["trace"].tolist() == [str(trace)]
