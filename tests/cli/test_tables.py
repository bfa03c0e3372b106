"""Tables as they are found."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cutplane import load
from cutplane.cli import delimited, main
from cutplane.datasets import make_ball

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


def test_text_and_gaps_are_used_and_each_such_column_is_mentioned(run, people):
    X = people[0].assign(state=np.array(["ok", "bad"])[people[1]], blank="")
    text = X.to_csv(index=False, na_rep="?").replace("cook", "Cook", 2)
    code, report, notices = run("fit", text)
    assert code == 0
    for words in ("'age': its median", "'job' is a category of 4 levels", "'Cook' are read as 'cook'", "'clerk', fills",
                  "'note' has a different value", "'blank' is empty"):  # fmt: skip
        assert words in notices
    assert "'job=cook'" in report
    code, output, notices = run("predict", text.replace("smith", "pilot", 1).replace("?", "NA"))
    assert "'job' holds 'pilot'" in notices
    inside = pd.read_csv(io.StringIO(output))["state"] == "ok"
    assert (inside == load("m.json").contains(X))[X["job"] != "smith"].all()
    assert (inside == (X["state"] == "ok")).mean() > 0.85


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.astype({"on": bool}).to_csv(index=False),
        CLEAN.set_axis(CLEAN.index + 1).to_csv(sep=" ", index_label=False),
    ],
    ids=["truths", "row names"],
)
def test_other_spellings_give_the_clean_version_1_file(run, text):
    run("fit", CLEAN)
    clean, truth = Path("m.json").read_text(), run("predict", CLEAN)[1]
    assert json.loads(clean)["version"] == 1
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
    [(CLEAN.assign(serial=CLEAN.index + 1), 0, ["'serial'", "--ignore"]),
     (CLEAN.assign(state=CLEAN["state"].mask(CLEAN.index == 7, "ok.")), 0, ["'ok.' on line 9", "not 'ok'"]),
     (CLEAN.assign(price=[f"${k},000" for k in range(160)]), 1, ["'$0,000'", "155 more"]),
     ("% notes\n@RELATION runs\n@attribute a numeric\n@data\n1,ok\n", 1, ["ARFF"])],
    ids=range(4),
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
    monkeypatch.setattr(delimited, "CHUNK_CELLS", 40)
    assert run("predict", CLEAN)[1] == whole
    for cell in ("1_0", "inf", ""):
        code, output, error = run("predict", CLEAN.to_csv(index=False) + f"0.1,{cell},1,ok\n")
        assert (code, output, "line 162, column 'b'" in error) == (1, "", True)


def test_empty_rows_and_quotes_in_a_later_chunk_change_only_the_line_numbers(run, monkeypatch):
    run("fit", CLEAN)
    clean = pd.read_csv(io.StringIO(run("predict", CLEAN)[1]))
    monkeypatch.setattr(delimited, "CHUNK_CELLS", 40)
    lines = CLEAN.to_csv(index=False).splitlines()
    lines[120] = lines[120].rpartition(",")[0] + ',"on two\nlines, with, three, commas"'
    lines[80:80] = [",,,"]
    messy = pd.read_csv(io.StringIO(run("predict", "\n".join(lines))[1]))
    assert messy.drop(columns="line").equals(clean.drop(columns="line"))
    assert (messy["line"] - clean["line"]).tolist() == [0] * 79 + [1] * 41 + [2] * 40
