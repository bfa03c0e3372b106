"""Each format is tested by using it."""

import ctypes
import json
import subprocess
import sys

import highspy
import numpy as np
import onnxruntime
import pytest
from scipy.optimize import linprog

from cutplane import Polytope, export

NAMES = [
    "unused",
    "speed",
    "débit (m³/h)",
    'a "b" */ #error /*',
    "inflow",
    "e1",
    "free",
    "line\nend\\",
    "??/",
    "x2_debit_m3_h",
]
RNG = np.random.default_rng(0)
UNITS = np.r_[1, 1e10, np.ones(8)]
REGION = Polytope(RNG.normal(size=(60, 10)) * (np.arange(10) > 0) / UNITS, RNG.uniform(1, 2, 60), NAMES)
X = RNG.normal(size=(400, 10)) * UNITS / 5


@pytest.mark.parametrize("suffix", ["lp", "mps"])
def test_highs_optimises_over_the_file(tmp_path, suffix):
    file, cost = tmp_path / f"region.{suffix}", np.r_[0, 0, np.arange(8.0)]
    getattr(export, f"to_{suffix}")(REGION, file)
    highs = highspy.Highs()
    highs.silent()
    assert highs.readModel(str(file)) == highspy.HighsStatus.kOk
    names = highs.getLp().col_names_
    assert (names[:3], len(set(names))) == (["unused", "speed", "x2_debit_m3_h"], 10)
    assert all(
        json.loads(line.split(" is ", 1)[1]) == name
        for line, name in zip(file.read_text().splitlines()[1:], NAMES[2:], strict=False)
    )
    highs.changeColsCost(10, np.arange(10, dtype=np.int32), cost)
    highs.run()
    assert highs.getObjectiveValue() == pytest.approx(
        linprog(cost, REGION.A * UNITS, REGION.b, bounds=(None, None)).fun
    )
    assert REGION.violation(highs.getSolution().col_value)[0] == pytest.approx(0, abs=1e-7)


def test_the_c_compiles_cleanly_and_agrees(tmp_path):
    (tmp_path / "region.c").write_text(export.to_c(REGION))
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, "region.c", "-o", "region.so"], cwd=tmp_path, check=True)
    contains = ctypes.CDLL(str(tmp_path / "region.so")).cutplane_contains
    assert [contains(x.ctypes) for x in X] == REGION.contains(X).tolist()
    assert 0.1 < REGION.contains(X).mean() < 0.9
    assert contains(np.full(10, np.nan).ctypes) == 0


def test_onnxruntime_agrees(tmp_path, fitted):
    for region, rows in [(REGION, X), (fitted.region, fitted.X), (fitted.region.clip(500, 3300), fitted.X)]:
        export.to_onnx(region, tmp_path / "region.onnx")
        session = onnxruntime.InferenceSession(tmp_path / "region.onnx")
        inside, violation = session.run(None, {"X": np.asarray(rows)})
        np.testing.assert_array_equal(inside, region.contains(rows))
        np.testing.assert_allclose(violation, region.violation(rows))
        assert json.loads(session.get_modelmeta().custom_metadata_map["feature_names"]) == list(region.feature_names)


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ImportError, match="pip install onnx"):
        export.to_onnx(REGION, tmp_path / "region.onnx")
