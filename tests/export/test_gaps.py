"""Exports of a region over a table with gaps and a category."""

import json
import warnings

import numpy as np
import onnxruntime
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from test_firmware import answers, compiled

import cutplane as cp
from cutplane import export


@pytest.fixture(scope="module")
def filling(people):
    X, y = people
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    levels = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder())
    columns = make_column_transformer((numbers, ["age", "debt"]), (levels, ["job"]))
    return cp.region_of(make_pipeline(columns, cp.PolytopeSolver(n_facets=3)).fit(X[["age", "debt", "job"]], y))


def test_onnx_warns_and_holds_the_fill_values(filling, people, tmp_path):
    with pytest.warns(UserWarning, match=r"fills gaps in \['age', 'debt', 'job'\]"):
        export.to_onnx(filling, tmp_path / "region.onnx")
    metadata = onnxruntime.InferenceSession(tmp_path / "region.onnx").get_modelmeta().custom_metadata_map
    gaps = json.loads(metadata["gaps"])
    assert gaps["age"]["fill"] == pytest.approx(people[0]["age"].mean())
    assert gaps["job"]["fill"] == "clerk"


def test_c_that_is_fed_as_its_comment_says_agrees_with_the_region(filling, people, tmp_path):
    X = people[0]
    boxed = filling.clip(0, {"age": 100, "debt": 1e5})
    with warnings.catch_warnings(record=True, action="always") as caught:
        source = export.to_c(boxed, dtype="int16", scale={"age": 100, "debt": 0.25})
    assert ["fills gaps" in str(warning.message) for warning in caught] == [True]
    notes = [line[3:].strip().split("  ") for line in source.splitlines() if '"fill"' in line]
    X = X.fillna({json.loads(name): json.loads(note)["fill"] for name, note in notes})
    indicators = X["job"].to_numpy()[:, None] == np.array(["clerk", "cook", "nurse", "smith"])
    counts = np.c_[X["age"] * 100, X["debt"] * 0.25, indicators].round().astype(np.int16)
    got = answers(compiled(tmp_path, [source]).cutplane_contains, counts)
    assert (got == filling.contains(people[0])).mean() > 0.99


def test_one_scale_for_all_leaves_the_indicators_alone(filling):
    header = export.to_c_header(filling, dtype="int16", scale=0.5)
    assert '"debt" times 0.5' in header
    assert '"job=cook" times 1.0' in header
