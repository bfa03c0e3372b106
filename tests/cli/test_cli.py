import io
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file, load_iris

from cutplane import Polytope, export, load
from cutplane.cli import main
from cutplane.datasets import make_ball

X, Y = make_ball(160)
FRAME = pd.DataFrame((X * [40, 0.5] + [300, 2]).round(3), columns=["température", "flow rate"])
CLEAN = FRAME.assign(state=np.array(["ok", "fault"])[Y]).to_csv(index=False)
FIT = ["fit", "data.csv", "--target", "state", "--inner", "ok", "-C", "10", "--facets", "4", "-o", "model.json"]


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fit(content, *flags):
    Path("data.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return main([*FIT, *flags])


def predictions(capsys, file):
    capsys.readouterr()
    assert main(["predict", "model.json", file]) == 0
    return pd.read_csv(io.StringIO(capsys.readouterr().out), dtype=str).iloc[:, 0]


def test_demo_prints_its_figures(capsys):
    assert main(["demo"]) == 0
    lines = {line.split("  ")[1]: line.split() for line in capsys.readouterr().out.splitlines()[3:] if line.strip()}
    assert lines["constraints in all"][-1] == "100,000,000"
    assert all(float(gap) <= 1e-3 for gap in lines["gap"][1:])
    assert all(float(error.strip("%")) < 8 for error in lines["test error"][2:])


def test_fit_chooses_what_is_not_given_and_predict_matches_columns_by_name(capsys):
    Path("data.csv").write_text(CLEAN)
    assert main([*FIT[:4], *FIT[-2:]]) == 0
    report = capsys.readouterr().out
    assert all(words in report for words in ("inner class: ok", "held-out error", "facets:", "gap:"))
    FRAME.iloc[:, ::-1].assign(note="text").to_csv("new.csv")
    inside = Polytope.load("model.json").contains(FRAME)
    assert ((predictions(capsys, "new.csv") == "ok") == inside).all()
    assert (inside == (Y == 0)).mean() > 0.93


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (CLEAN.replace(",", ";"), []),
        (CLEAN.replace(",", "\t"), []),
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), []),
        (CLEAN.replace("\n", "\n\n,,\n"), []),
        (CLEAN.replace(",", " , ").replace("\n", ",\n"), []),
        ('Plant 4, "week" 12\n\n' + CLEAN, []),
        ("Export of runs, state\n" + CLEAN, []),
        (CLEAN.replace(",", ";").replace(".", ","), ["--decimal", ","]),
        (CLEAN.encode("cp1252"), ["--encoding", "cp1252"]),
        (CLEAN.replace("state", "State").replace("ok", "OK"), []),
        ("".join(f"{k or ''},{line}\n" for k, line in enumerate(CLEAN.splitlines())), ["--ignore", "#1"]),
    ],
    ids=range(11),
)
def test_a_file_as_people_save_it_gives_the_clean_model(content, flags):
    assert fit(CLEAN) == 0
    clean = Polytope.load("model.json")
    assert fit(content, *flags) == 0
    found = Polytope.load("model.json")
    assert found.feature_names == clean.feature_names
    np.testing.assert_allclose(np.c_[found.A, found.b], np.c_[clean.A, clean.b], rtol=1e-8)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CLEAN.replace(",", ";").replace(".", ","), "--decimal ,"),
        (CLEAN.replace(".", ","), "line 2 has more cells"),
        (CLEAN.encode("cp1252"), "--encoding"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        (CLEAN + "\n300,high,ok\n", "line 163, column 'flow rate' holds 'high'"),
        (CLEAN + "1 200,2,ok\n3,x,ok\n", "holds '1 200', which is not a finite number; line 163, column 'flow"),
        (CLEAN + "300,2,NA\n", "line 162, column 'state' has no label"),
        (CLEAN + "300,2\n", "line 162 has fewer cells"),
        (CLEAN.replace("flow rate", '"flow\nrate"') + "x,2,ok\n", "line 163"),
        (CLEAN + "300,2,OK\n", "'OK' on line 162"),
        (CLEAN.replace("state", "status"), "no column called 'state'"),
        (CLEAN.replace("température", "flow rate"), "2 columns called"),
        (CLEAN.splitlines()[0], "no rows"),
        ("", "empty"),
    ],
    ids=range(14),
)
def test_an_ambiguous_file_gets_one_line_that_names_the_cause(content, words, capsys):
    assert fit(content) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line
    assert not Path("model.json").exists()


def test_libsvm_files_keep_their_indices(capsys):
    dump_svmlight_file(np.c_[X, X[:, 0] > 0.9], 2 * Y - 1, "data.svm", zero_based=False)
    assert main(["fit", "data.svm", "-C", "10", "--facets", "6", "-o", "model.json"]) == 0
    Path("new.svm").write_text("0 2:0.01\n0 2:0.99\n")
    assert predictions(capsys, "new.svm").tolist() == ["-1", "1"]


def test_more_classes_and_labels_that_look_like_formulas(capsys):
    iris = load_iris(as_frame=True).frame
    iris.assign(target=iris["target"].map({0: "=1+1", 1: "b, c", 2: "-3"})).to_csv("data.csv", index=False)
    assert main(["fit", "data.csv", "--target", "target", "-C", "10", "--facets", "2", "-o", "model.json"]) == 0
    assert predictions(capsys, "data.csv")[::50].tolist() == ["'=1+1", "b, c", "-3"]
    assert main(["export", "model.json", "--format", "lp"]) == 1
    assert main(["export", "model.json", "--format", "c"]) == 0
    assert "cutplane_classify" in Path("model.c").read_text()
    assert main(["export", "model.json", "--format", "c", "--inner", "b, c"]) == 0
    assert main(["plot", "model.json", "data.csv", "--inner", "b, c", "-o", "iris.svg"]) == 0
    assert "<svg" in Path("iris.svg").read_text()


def test_an_input_is_never_overwritten():
    assert fit(CLEAN, "-o", "data.csv") == 1
    assert Path("data.csv").read_text() == CLEAN


def test_a_read_only_folder_is_found_before_the_table_is_read(capsys, monkeypatch):
    def refuse(**_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("tempfile.TemporaryFile", refuse)  # root may write anywhere
    assert fit("not a table") == 1
    assert "Cannot write model.json: its folder takes no new file" in capsys.readouterr().err


def test_a_union_from_the_table_to_every_format(capsys):
    Path("data.csv").write_text(CLEAN)
    assert main([*FIT[:5], "fault", "--union", "--facets", "6", *FIT[-2:]]) == 0
    assert ((predictions(capsys, "data.csv") == "fault") == load("model.json").contains(FRAME)).all()
    assert (load("model.json", "ok").contains(FRAME) == (Y == 0)).mean() > 0.9
    assert main(["export", "model.json", "--format", "lp"]) == 0
    assert main(["export", "model.json", "--format", "lp", "--extrapolate"]) == 1
    assert "--clip COL LOW HIGH" in capsys.readouterr().err
    box = ["--clip", "Température", "-1", "400", "--clip", "flow rate", "0", "4"]
    assert main(["export", "model.json", "--format", "lp", *box]) == 0
    assert "binary" in Path("model.lp").read_text()
    assert (
        main(["export", "model.json", "--format", "h", "--name", "guard", "--dtype", "int16", "--scale", "1000"]) == 0
    )
    assert "int guard_contains(const int16_t *x);" in Path("model.h").read_text()
    assert main(["plot", "model.json"]) == 0


def test_terms_fits_a_lifted_region(capsys):
    Path("data.csv").write_text(CLEAN)
    assert main([*FIT[:4], "--terms", "4", *FIT[-2:]]) == 0
    assert "terms: 4" in capsys.readouterr().out
    assert ((predictions(capsys, "data.csv") == "ok") == (Y == 0)).mean() > 0.9
    assert main(["export", "model.json", "--format", "mps"]) == 1
    assert "--inner ok" in capsys.readouterr().err
    assert main(["export", "model.json", "--format", "mps", "--inner", "fault"]) == 1
    assert main(["export", "model.json", "--format", "mps", "--inner", "ok"]) == 0
    assert main([*FIT, "--terms", "4"]) == 1


@pytest.mark.parametrize("outer", ["fault", "unsafe"])
def test_directions_and_simple_facets_as_flags(outer):
    assert fit(CLEAN.replace("fault", outer), "--increasing", "Flow Rate", "--max-facet-features", "1") == 0
    A = Polytope.load("model.json").A
    assert A[:, 1].min() >= 0 < A[:, 1].max()
    assert np.count_nonzero(A, axis=1).max() == 1


@pytest.mark.parametrize("low", ["-1e3", "-inf", "-Infinity", "-.5E-2", "-1."])
def test_clip_takes_a_negative_number_in_any_spelling(low):
    region = Polytope([[1, 1]], [1], ["a", "b"])
    region.save("model.json")
    assert main(["export", "model.json", "--clip", "a", low, "1", "--format", "c"]) == 0
    assert Path("model.c").read_text() == export.to_c(region.clip({"a": float(low)}, {"a": 1}))


def test_scale_is_given_for_all_features_or_for_one_and_the_warning_names_it(capsys):
    region = Polytope([[1, 1]], [0.5], ["a", "b"]).clip(-0.7, 0.7)
    region.save("model.json")
    command = ["export", "model.json", "--format", "c", "--dtype", "int16"]
    assert main(command) == 1
    assert "Try --scale a 10000 --scale b 10000" in capsys.readouterr().err
    assert main([*command, "--scale", "b", "500", "--scale", "1e3"]) == 0
    assert not capsys.readouterr().err
    assert Path("model.c").read_text() == export.to_c(region, dtype="int16", scale=[1000, 500])
    for wrong in ([*command, "--scale", "b"], [*command, "--scale", "0"], [*command[:4], "--scale", "2"]):
        assert main(wrong) == 1
        assert "error: --scale" in capsys.readouterr().err


@pytest.mark.parametrize("suffix", ["c", "h", "lp", "mps", "onnx", "png"])
def test_only_a_file_of_its_own_is_replaced_unasked(suffix, capsys):
    Polytope([[1.0, 1.0]], [0.0], ["a", "b"]).save("model.json")
    command = ["plot", "model.json"] if suffix == "png" else ["export", "model.json", "--format", suffix]
    assert [main(command), main(command)] == [0, 0]
    Path(f"model.{suffix}").write_text("/* calls cutplane_contains */")
    assert main(command) == 1
    assert "-o" in capsys.readouterr().err
    assert Path(f"model.{suffix}").read_text() == "/* calls cutplane_contains */"
    assert main([*command, "-o", f"model.{suffix}"]) == 0


def test_a_table_is_not_replaced_by_a_model_or_by_its_own_verdicts(monkeypatch):
    for name in ("data.csv", "other.csv"):
        Path(name).write_text(CLEAN)
    assert main([*FIT[:-1], "other.csv"]) == 1
    assert [main(FIT), main(FIT)] == [0, 0]
    with open("other.csv") as piped:
        monkeypatch.setattr("sys.stdin", piped)
        assert main(["predict", "model.json", "-", "-o", "other.csv"]) == 1
    assert Path("other.csv").read_text() == CLEAN


SIGNALLED = """
import os, signal
from cutplane.cli import main
os.fsync = lambda _: signal.raise_signal({})
main(["predict", "model.json", "data.csv", "-o", "out.csv"])
"""


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_draft_behind(ending):
    Polytope([[1.0]], [0.0], ["flow rate"]).save("model.json")
    Path("data.csv").write_text(CLEAN)
    ended = subprocess.run([sys.executable, "-c", SIGNALLED.format(int(ending))], check=False)
    assert ended.returncode == 128 + ending
    assert sorted(path.name for path in Path().iterdir()) == ["data.csv", "model.json"]
