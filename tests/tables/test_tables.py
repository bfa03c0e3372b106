"""Tables as they are found."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cutplane import load
from cutplane.cli import main
from cutplane.datasets import make_ball
from cutplane.tables import records

X, Y = make_ball(160, 3)
CLEAN = pd.DataFrame({"a": X[:, 0].round(3), "b": X[:, 1].round(3), "on": 1 * (X[:, 2] > 0)})
CLEAN["state"] = np.array(["ok", "bad"])[Y]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(command, text, *flags):
        Path("data.csv").write_text(text if isinstance(text, str) else text.to_csv(index=False))
        fit = ["fit", "data.csv", "-o", "m.json", "-C", "1", "--facets", "3", "--inner", "ok", "--target", "state"]
        code = main([*(fit if command == "fit" else ["predict", "m.json", "data.csv"]), *flags])
        return code, *capsys.readouterr()

    return run


def test_text_and_gaps_are_used_and_the_command_agrees_with_the_saved_region(run, people):
    X = people[0].assign(state=np.array(["ok", "bad"])[people[1]], blank="")
    X.loc[X.index[X["job"] == "cook"][:8], "job"] = "Cook"
    code, report, notices = run("fit", X.to_csv(index=False, na_rep="?"), "--gaps", "?")
    assert code == 0
    assert all(words in notices for words in ("'Cook' and 'cook'", "'note' (a different value", "'blank' (only gaps)"))
    assert all(words in report for words in ("age (with gaps)", "job (6 levels)", "job{"))
    X.loc[X.index[X["job"] == "smith"][0], "job"] = "pilot"
    code, output, notices = run("predict", X.to_csv(index=False, na_rep="?"))
    assert "1 in column 'job'" in notices
    labels = pd.read_csv(io.StringIO(output))["state"]
    assert (labels.isna() == (X["job"] == "pilot")).all()
    assert ((labels == "ok") == load("m.json").contains(X)).all()
    assert (labels == X["state"]).mean() > 0.85


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.astype({"on": bool}).to_csv(index=False),
        CLEAN.set_axis(CLEAN.index + 1).to_csv(sep=" ", index_label=False),
    ],
    ids=["truths", "row names"],
)
def test_other_spellings_give_the_clean_file(run, text):
    run("fit", CLEAN)
    clean, truth = Path("m.json").read_text(), run("predict", CLEAN)[1]
    assert run("fit", text)[0] == 0
    assert Path("m.json").read_text() == clean
    assert run("predict", text)[1] == truth


def test_a_file_without_a_header(run):
    run("fit", CLEAN)
    named, text = load("m.json"), CLEAN.to_csv(index=False, header=False)
    assert "--no-header" in run("fit", text)[2]
    code, _, warning = run("fit", text, "--target", "#4")
    assert (code, "--no-header" in warning) == (0, True)
    assert run("fit", text, "--target", "#4", "--no-header")[0] == 0
    assert load("m.json").A.tolist() == named.A.tolist()
    assert len(run("predict", text, "--no-header")[1].splitlines()) == 1 + len(CLEAN)
    assert "--no-header" in run("predict", text)[2]


@pytest.mark.parametrize(
    ("table", "code", "words"),
    [(CLEAN.assign(serial=CLEAN.index + 1), 0, ["'serial'", "--keep-feature"]),
     (CLEAN.assign(state=CLEAN["state"].mask(CLEAN.index == 7, "ok.")), 0, ["'ok.' on line 9", "not 'ok'"]),
     (CLEAN.assign(price=[f"${k},000" for k in range(160)]), 1, ["'$0,000'", "155 more"]),
     (CLEAN.assign(mass=[f"{k / 4} kg" for k in range(160)]), 1, ["line 2, column 'mass'"]),
     (CLEAN.assign(age=[18 + k % 18 if k % 7 else "missing" for k in range(160)]), 1, ["line 9, column 'age'"]),
     (CLEAN.assign(deck=["1st", "1ST"] * 80), 0, ["'deck' has both"]),
     ("% notes\n@RELATION runs\n@attribute a numeric\n@data\n1,ok\n", 1, ["ARFF"])],
    ids=range(7),
)  # fmt: skip
def test_what_looks_wrong_is_named(run, table, code, words):
    result = run("fit", table)
    assert result[0] == code
    assert all(each in result[2] for each in words)


def test_a_lost_class_is_reported_in_flags_and_the_flag_helps(run):
    rare = CLEAN.assign(state=np.where(CLEAN["a"] + np.sin(CLEAN.index * 9) > 1.2, "bad", "ok"))
    warning = run("fit", rare, "-C", "0.01")[2]
    assert "use --class-weight balanced first" in warning
    assert "PolytopeSolver" not in warning
    assert "keeps only" not in run("fit", rare, "-C", "0.01", "--class-weight", "balanced")[2]


def test_predict_reads_by_chunks_and_a_late_bad_cell_prints_nothing(run, monkeypatch):
    run("fit", CLEAN)
    whole = run("predict", CLEAN)[1]
    monkeypatch.setattr(records, "CHUNK_CELLS", 40)
    assert run("predict", CLEAN)[1] == whole
    for cell in ("1_0", "inf"):
        code, output, error = run("predict", CLEAN.to_csv(index=False) + f"0.1,{cell},1,ok\n")
        assert (code, output, "line 162, column 'b'" in error) == (1, "", True)


def test_empty_rows_and_quotes_in_a_later_chunk_change_only_the_line_numbers(run, monkeypatch):
    run("fit", CLEAN)
    clean = pd.read_csv(io.StringIO(run("predict", CLEAN)[1]))
    monkeypatch.setattr(records, "CHUNK_CELLS", 40)
    lines = CLEAN.to_csv(index=False).splitlines()
    lines[120] = lines[120].rpartition(",")[0] + ',"on two\nlines, with, three, commas"'
    lines[80:80] = [",,,"]
    messy = pd.read_csv(io.StringIO(run("predict", "\n".join(lines))[1]))
    assert messy.drop(columns="line").equals(clean.drop(columns="line"))
    assert (messy["line"] - clean["line"]).tolist() == [0] * 79 + [1] * 41 + [2] * 40


def test_rows_without_evidence_get_no_label_and_one_notice(run):
    table = CLEAN.assign(on=CLEAN["on"].map({0: "N", 1: "Y"}))
    run("fit", table)
    assert run("predict", table)[2] == ""
    table.loc[[5, 9], "on"] = "Q", "?"
    _, output, notices = run("predict", table)
    assert pd.read_csv(io.StringIO(output)).query("state.isna()")["line"].tolist() == [7, 11]
    assert notices.count("2 rows have") == notices.count("\n") == 1


@pytest.mark.parametrize("levels", [(1, 2), (False, True), ("?", "yes")])
def test_the_saved_model_predicts_alike_on_the_table_as_pandas_reads_it(run, levels):
    table = CLEAN.assign(on=np.array(levels, dtype=object)[CLEAN["on"]])
    table["state"] = np.where(table["a"] + CLEAN["on"] > 0.5, "ok", "bad")
    run("fit", table, "--category", "on")
    printed = pd.read_csv(io.StringIO(run("predict", table)[1]))
    assert load("m.json").violation(pd.read_csv("data.csv")) == pytest.approx(printed["violation"], rel=1e-5)


def test_a_quote_that_never_ends_is_refused_even_in_an_ignored_column(run):
    lines = CLEAN.assign(note="x").to_csv(index=False).splitlines()
    lines[100] = lines[100].replace("x", '"about')
    code, _, error = run("fit", "\n".join(lines), "--ignore", "note")
    assert (code, "line 101 starts a cell that does not end" in error) == (1, True)


def test_a_direction_counts_the_columns_of_the_table(run):
    table = CLEAN[["state", "a", "b", "on"]]
    run("fit", table, "--decreasing", "a")
    by_name = load("m.json")
    run("fit", table, "--decreasing", "#2")
    assert load("m.json") == by_name


def test_a_title_of_column_names_and_decimal_commas_without_a_header(run):
    run("fit", CLEAN)
    clean = load("m.json").A.tolist()
    assert run("fit", "Readings of a, b, on, state\n\n" + CLEAN.to_csv(index=False))[0] == 0
    assert load("m.json").A.tolist() == clean
    text = CLEAN.astype({"on": float}).to_csv(index=False, header=False, sep=";", decimal=",")
    assert run("fit", text, "--no-header", "--decimal", ",", "--target", "#4")[0] == 0
    assert load("m.json").A.tolist() == clean


def test_a_number_split_by_its_comma_is_not_taken_for_a_row_name(run):
    run("fit", CLEAN)
    code, _, error = run("predict", "a,b,on\n1,250.5,0.3,1\n")
    assert (code, "line 2 has more cells" in error) == (1, True)
