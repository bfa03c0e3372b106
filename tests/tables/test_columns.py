"""What a column is, in text and in typed formats."""

import io
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from cutplane import load
from cutplane.cli import main
from cutplane.cli.wording import in_flags
from cutplane.datasets import make_ball
from cutplane.schema.inference import Schema
from cutplane.schema.profile import Profile
from cutplane.tables.cells import Notation
from cutplane.tables.conversion import Conversion, Roles
from cutplane.tables.delimited import Sheet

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


def converter(header, frame, decimal=".", is_typed=False):
    return Conversion.of(Sheet(header, None, [None] * is_typed), frame, Roles(header[-1]), Notation(decimal))


def verdict(column, decimal=".", is_typed=False):
    """What one column of a file becomes, in words."""
    frame = pd.DataFrame({0: column, 1: CLEAN["a"], 2: CLEAN["state"]})
    try:
        typed = converter(["x", "a", "state"], frame, decimal, is_typed).converted(frame)[["x", "a"]]
    except ValueError as error:
        return f"error: {in_flags(error)}"
    schema = Schema.infer(Profile.of(typed, None), ["x", "a"])
    [first, *_] = schema.columns
    return schema.left_out.get("x") or (f"{len(first.levels)} levels" if hasattr(first, "levels") else str(first))


@pytest.mark.parametrize(
    ("column", "words"),
    [
        ([f"{k:04}-KXQZT" for k in ROWS], "a different value"),
        ([f"555 {k:04} 12" for k in ROWS], "a different value"),
        ([f"10.0.{k % 3}.1" for k in ROWS], "3 levels"),
        ([f"{1990 + k % 30}FAIL" for k in ROWS], "30 levels"),
        ([f"{k % 10}{'ABC'[k % 3]}" for k in ROWS], "30 levels"),
        ([f"1.{k % 4}.10" for k in ROWS], "4 levels"),
        ([str(k) if k < 40 else "none" for k in ROWS], "levels"),
        ([str(k / 2) if k else "none" for k in ROWS], "error: line 0, column 'x' holds 'none'"),
        ([str(k / 2) if k else " " for k in ROWS], "weighs_gaps=True"),
        ([[k] for k in ROWS], "lists"),
        ([np.inf, *[1.5] * 119], "error: line 0, column 'x' holds 'inf'"),
    ],
    ids=range(11),
)
def test_a_column_is_numbers_with_a_slip_only_if_most_cells_are_numbers(column, words):
    said = verdict(column)
    assert words in said
    assert said.startswith("error") == words.startswith("error")


@pytest.mark.parametrize(
    "column",
    [DAYS, DAYS.date, DAYS.tz_localize("UTC")]
    + [DAYS.strftime(form) for form in ("%Y-%m-%dT%H:%M", "%d/%m/%Y", "%d.%m.%y", "%d-%b-%y", "%a, %B %d, %Y")],
    ids=range(8),
)
def test_dates_are_left_out(column):
    assert verdict(column) == "dates"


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
def test_the_rest_of_the_column_tells_thousands_from_decimals(cells, decimal, thousands, other_mark):
    said = verdict(cells * 60, decimal)
    assert ("thousands separator" in said, "--decimal" in said) == (thousands, other_mark)


@pytest.mark.parametrize(
    ("column", "is_category"),
    [(pd.Categorical([1, 2] * 60), True), (["007", "012"] * 60, True), (["1.5", " "] * 60, False)],
)
def test_a_typed_format_keeps_codes_as_levels(column, is_category):
    assert ("levels" in verdict(column, is_typed=True)) == is_category


def test_among_text_a_marker_of_gaps_is_a_level_unless_it_is_named(run):
    table = CLEAN.assign(zone=["EU", "", "NA", "nan", "nan"] * 24)
    table["state"] = np.where(table["zone"].str.lower().str.startswith("na"), "bad", "ok")
    assert "zone (3 levels)" in run("fit", table, "--gaps", "NA")[1]
    assert "zone (4 levels)" in run("fit", table)[1]
    assert ((violations(run("predict", table)) <= 0) == (table["state"] == "ok")).all()
    assert (load("m.json").contains(table) == (table["state"] == "ok")).all()


@pytest.mark.parametrize("kind", [[], ["--union"], ["--terms", "2"]])
def test_the_model_remembers_the_markers_of_a_column_of_numbers(run, kind):
    markers = np.resize(np.array(["-999", "Missing", "-999.0"], dtype=object), 120)
    table = CLEAN.assign(a=CLEAN["a"].astype(object).mask(CLEAN.index < 9, markers))
    filled = CLEAN.assign(a=CLEAN["a"].mask(CLEAN.index < 9))
    assert run("fit", table, "--gaps", "-999", "--gaps", "missing", *kind)[0] == 0
    assert violations(run("predict", table)) == pytest.approx(violations(run("predict", filled)))
    assert "holds 'NA'" in run("predict", table.replace("Missing", "NA"))[2]
    if "--union" not in kind:
        region = load("m.json")
        for marked in (table, CLEAN.assign(a=CLEAN["a"].mask(CLEAN.index < 9, -999))):
            assert region.violation(marked) == pytest.approx(region.violation(filled))


def test_a_marker_that_the_fit_never_met_is_still_no_number(run):
    run("fit", CLEAN, "--gaps", "-999")
    assert "120 in column 'a'" in run("predict", CLEAN.assign(a=-999))[2]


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
    conversion = converter(["n", "way", "y"], frame[:3])
    later = conversion.converted(frame[3:].replace("x", "5"))
    assert later.fillna({"n": 0}).to_numpy().tolist() == [[0, "UP", "a"], [5, "new", "b"]]
    with pytest.raises(ValueError, match="line 4, column 'n' holds 'x'"):
        conversion.converted(frame[3:])
