"""What a column is, in text and in typed formats."""

import io
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from cutplane import load
from cutplane.cli import main
from cutplane.datasets import make_ball
from cutplane.tables.layout import Roles, decided

X, Y = make_ball(120, 2)
CLEAN = pd.DataFrame({"a": X[:, 0].round(3), "b": X[:, 1].round(3), "state": np.array(["ok", "bad"])[Y]})
ROWS = range(len(CLEAN))
DAYS = pd.date_range("2024-01-01", periods=30).repeat(4)

pytestmark = pytest.mark.filterwarnings("always::UserWarning")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(command, table, *flags, name="data.csv"):
        if name.endswith(".csv"):
            table.to_csv(name, index=False)
        elif name.endswith(".xlsx"):
            table.to_excel(name, index=False)
        else:
            table.to_parquet(name)
        fit = ["fit", name, "-o", "m.json", "-C", "10", "--target", "state"]
        kind = [] if "--terms" in flags else ["--facets", "3"]
        inner = [] if "--union" in flags else ["--inner", "ok"]
        code = main([*([*fit, *kind, *inner] if command == "fit" else ["predict", "m.json", name]), *flags])
        return code, *capsys.readouterr()

    return run


def violations(result):
    assert result[0] == 0, result[2]
    return pd.read_csv(io.StringIO(result[1]))["violation"].to_numpy()


def verdict(column, recwarn, decimal=".", is_typed=False):
    """The error or the notices for one column beside clean ones."""
    frame = CLEAN.assign(x=column)
    try:
        decided(list(frame), frame.set_axis(range(4), axis="columns"), Roles("state"), decimal, is_typed)
    except ValueError as error:
        return f"error: {error}"
    return " ".join(str(each.message) for each in recwarn)


@pytest.mark.parametrize(
    ("column", "words"),
    [
        ([f"{k:04}-KXQZT" for k in ROWS], "nearly every row"),
        ([f"555 {k:04} 12" for k in ROWS], "nearly every row"),
        ([f"10.0.{k % 3}.1" for k in ROWS], "3 levels"),
        ([f"{1990 + k % 30}FAIL" for k in ROWS], "30 levels"),
        ([f"{k % 10}{'ABC'[k % 3]}" for k in ROWS], "30 levels"),
        ([f"1.{k % 4}.10" for k in ROWS], "4 levels"),
        ([str(k) if k < 40 else "none" for k in ROWS], "If 'none' marks a gap"),
        ([str(k / 2) if k else "none" for k in ROWS], "error: line 0, column 'x' holds 'none'"),
        ([str(k / 2) if k else " " for k in ROWS], "fills 1 gap"),
        ([[k] for k in ROWS], "lists"),
        ([np.inf, *[1.5] * 119], "error: line 0, column 'x' holds 'inf'"),
    ],
    ids=range(11),
)
def test_a_column_is_numbers_with_a_slip_only_if_most_cells_are_numbers(column, words, recwarn):
    said = verdict(column, recwarn)
    assert words in said
    assert said.startswith("error") == words.startswith("error")


@pytest.mark.parametrize(
    "column",
    [DAYS, DAYS.date, DAYS.tz_localize("UTC")]
    + [DAYS.strftime(form) for form in ("%Y-%m-%dT%H:%M", "%d/%m/%Y", "%d.%m.%y", "%d-%b-%y", "%a, %B %d, %Y")],
    ids=range(8),
)
def test_dates_are_left_out_and_the_notice_names_the_flag(column, recwarn):
    assert "left out. To test on the latest rows, add --time 'x'" in verdict(column, recwarn)


@pytest.mark.parametrize(
    ("cells", "decimal", "thousands", "other_mark"),
    [
        (["3,945", "812.5"], ".", True, False),
        (["3.945", "812,5"], ",", True, False),
        (["3,945", "812"], ".", True, True),
        (["3,945", "812,5"], ".", False, True),
        (["1,203,945", "812"], ".", True, False),
    ],
)
def test_the_rest_of_the_column_tells_thousands_from_decimals(cells, decimal, thousands, other_mark, recwarn):
    said = verdict(cells * 60, recwarn, decimal)
    assert ("thousands separator" in said, "--decimal" in said) == (thousands, other_mark)


@pytest.mark.parametrize(
    ("column", "is_category"),
    [(pd.Categorical([1, 2] * 60), True), (["007", "012"] * 60, True), (["1.5", " "] * 60, False)],
)
def test_a_typed_format_keeps_codes_as_levels(column, is_category, recwarn):
    assert ("is a category" in verdict(column, recwarn, is_typed=True)) == is_category


def test_a_level_that_looks_like_a_gap_can_be_kept(run):
    table = CLEAN.assign(zone=["EU", "AS", "NA", "nan", "nan"] * 24)
    table["state"] = np.where(table["zone"].str.lower().str.startswith("na"), "bad", "ok")
    assert "--gaps" in run("fit", table)[2]
    assert "4 levels" in run("fit", table, "--gaps", "")[2]
    assert ((violations(run("predict", table)) <= 0) == (table["state"] == "ok")).all()
    assert (load("m.json").contains(table) == (table["state"] == "ok")).all()


@pytest.mark.parametrize("kind", [[], ["--union"], ["--terms", "2"]])
def test_the_model_remembers_the_markers_of_a_column_of_numbers(run, kind):
    markers = np.resize(np.array(["-999", "Missing", "-999.0"], dtype=object), 120)
    table = CLEAN.assign(a=CLEAN["a"].astype(object).mask(CLEAN.index < 9, markers))
    filled = CLEAN.assign(a=CLEAN["a"].mask(CLEAN.index < 9, CLEAN["a"][9:].median()))
    assert run("fit", table, "--gaps", "-999", "--gaps", "missing", *kind)[0] == 0
    assert violations(run("predict", table)) == pytest.approx(violations(run("predict", filled)))
    assert "holds 'NA'" in run("predict", table.replace("Missing", "NA"))[2]
    if "--union" not in kind:
        region = load("m.json")
        for marked in (table, CLEAN.assign(a=CLEAN["a"].mask(CLEAN.index < 9, -999))):
            assert region.violation(marked) == pytest.approx(region.violation(filled))


def test_a_marker_that_the_fit_never_met_is_still_no_number(run):
    run("fit", CLEAN, "--gaps", "-999")
    assert "line 2, column 'a' is empty or a gap" in run("predict", CLEAN.assign(a=-999))[2]


def test_rows_without_a_label_are_an_error_until_they_are_skipped(run):
    run("fit", CLEAN)
    clean = load("m.json")
    table = pd.concat([CLEAN, CLEAN[:3].assign(state=["", "?", ""]), pd.DataFrame({"a": ["total"]})])
    assert "--skip-unlabelled" in run("fit", table[:-1])[2]
    assert "Left out 4 rows" in run("fit", table, "--skip-unlabelled")[2]
    assert load("m.json") == clean
    assert "no row has a label" in run("fit", CLEAN.assign(state=""), "--skip-unlabelled")[2]


def test_every_format_gives_the_same_model_and_verdicts(run):
    pytest.importorskip("pyarrow")
    pytest.importorskip("openpyxl")
    table = CLEAN.assign(
        on=pd.array([True, False, None] * 40),
        count=pd.array([1, 5, None, 2] * 30),
        line=[1.0, 2.0] * 60,
        price=[Decimal(k % 7) / 4 for k in ROWS],
        site=pd.Categorical(["north", None, "south", "south", "east"] * 24),
        day=DAYS,
        state=CLEAN["state"] == "ok",
    )
    names = ["data.csv", "data.parquet", "data.xlsx"]
    results = []
    for name, inner in zip(names, ["True", "1", "true"], strict=True):
        assert run("fit", table, "--category", "line", "--time", "day", "--inner", inner, name=name)[0] == 0
        results += [violations(run("predict", table, name=other)) for other in names]
        results.append(load("m.json").violation(table))
    assert np.array(results) == pytest.approx(np.tile(results[0], (12, 1)), rel=1e-4, abs=1e-6)


def test_decisions_from_a_sample_convert_later_rows():
    frame = pd.DataFrame({0: ["1", "2", "3", "?", "x"], 1: ["Up", "Up", "down", " UP", "new"], 2: list("abbab")})
    with pytest.warns(UserWarning, match="2 levels"):
        layout = pickle.loads(pickle.dumps(decided(["n", "way", "y"], frame[:3], Roles("y"), ".")))
    later, _ = layout.converted(frame[3:].replace("x", "5"))
    assert later.fillna(0).to_numpy().tolist() == [[0, "Up"], [5, "new"]]
    with pytest.raises(ValueError, match="line 4, column 'n' holds 'x'"):
        layout.converted(frame[3:])
