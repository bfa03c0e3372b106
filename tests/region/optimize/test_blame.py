"""Explanations that do not depend on the units."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cutplane as cp
from cutplane.region.parts import features_of

X = np.random.default_rng(0).normal(size=(300, 4)) + np.array([5, 0, -7, 100])
OUTER = X[:, 0] + X[:, 1] > 6
UNITS = 2.0 ** np.array([20, 0, -20, 5])
MODELS = {
    "scaler": lambda: make_pipeline(StandardScaler(), cp.PolytopeSolver(10, n_facets=2, inner=False)),
    "standardize": lambda: cp.PolytopeSolver(10, n_facets=2, inner=False, standardize=True),
    "pca": lambda: make_pipeline(
        StandardScaler(), PCA(3), cp.PolytopeSolver(n_facets=2, inner=False, class_weight="balanced")
    ),
}


def blamed(explanation):
    return re.search(r"keep it out: (.*)\.", str(explanation))[1].split(", ")


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_blame_and_advice_follow_a_change_of_units_through_a_file(model, tmp_path):
    regions = []
    for units in (1, UNITS):
        region = cp.region_of(model().fit(X * units, OUTER))
        region.clip(X.min(axis=0) * units, (X.max(axis=0) - 1) * units).save(tmp_path / "region.json")
        regions.append(cp.load(tmp_path / "region.json"))
    plain, wild = regions
    for row in X[~plain.contains(X)][:10]:
        first, second = plain.explain(row, standardize=True), wild.explain(row * UNITS, standardize=True)
        assert blamed(first) == blamed(second)
        assert second.row / UNITS == pytest.approx(first.row, abs=1e-6)
        assert wild.contains(second.row)


def test_an_idle_column_is_spared_and_a_broken_limit_is_named():
    region = cp.region_of(MODELS["scaler"]().fit(X, OUTER)).clip({}, {3: 100.5})
    assert blamed(region.explain([30, 0, -7, 100.501])) == ["x0", "x3"]


def test_a_hand_made_polytope_measures_in_its_box_or_refuses():
    plane = cp.Polytope([[1, 1]], [5])
    boxed = plane.clip(0, [10, 5])
    assert boxed.explain([6, 4], standardize=False).change == pytest.approx([-2.5, -2.5])
    assert boxed.explain([6, 4]).change == pytest.approx([-4, -1])  # as the widths' squares
    assert blamed(plane.explain([9, 0])) == ["x0"]
    assert blamed(cp.Polytope([[-1, -1]], [-5]).explain([1, 1])) == ["x0", "x1"]
    with pytest.raises(ValueError, match=r"spread for \['x0', 'x1'\].*clip"):
        plane.explain([6, 4], standardize=True)


@pytest.mark.parametrize("named", [False, True])
def test_the_typical_insider_survives_each_operation(named):
    table = pd.DataFrame(X, columns=list("abcd")) if named else X
    region = cp.region_of(make_pipeline(StandardScaler(), cp.PolytopeSolver(10, n_facets=1)).fit(table, ~OUTER * 1))
    inside = OUTER if region.contains(X[OUTER]).mean() > 0.5 else ~OUTER
    limit = cp.Polytope(np.ones((1, 4)), [1e3], list("abcd") if named else None)
    for derived in (region & limit, limit & region, region.calibrate_inner(X[inside], 0.2)):
        features = features_of(derived.fix({1: 0.0}))
        assert features.typical_insider() == pytest.approx(X[inside].mean(axis=0)[[0, 2, 3]])
        assert features.spreads() == pytest.approx(X.std(axis=0)[[0, 2, 3]])


@pytest.mark.parametrize("model", [cp.PolytopeSolver(n_facets=1), cp.PolytopeUnion(n_facets=1)])
def test_each_class_has_its_own_typical_insider(model):
    y = np.digitize(X[:, 1], [-0.5, 0.5])
    for label, region in enumerate(model.fit(X, y).regions_):
        assert features_of(region).typical_insider() == pytest.approx(X[y == label].mean(axis=0))


def test_the_optional_keys_are_checked(tmp_path):
    path = tmp_path / "region.json"
    region = cp.region_of(MODELS["standardize"]().fit(X, OUTER))
    region.save(path)
    content = json.loads(path.read_text())
    path.write_text(json.dumps({key: content[key] for key in content.keys() - {"training", "classes"}}))
    assert cp.load(path) == region
    path.write_text(json.dumps(content | {"classes": content["classes"] | {"inside": 2}}))
    with pytest.raises(ValueError, match="damaged: inside"):
        cp.load(path)
