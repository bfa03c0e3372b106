"""``standardize=True``: raw units outside, scaled rows inside, and no harm from a stuck sensor."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from cutplane import LiftedPolytope, PolytopeSolver, PolytopeUnion, region_of
from cutplane.cli import main
from cutplane.estimators.base.scaling import Scaling
from cutplane.schema.features import Extent


@pytest.fixture
def readings():
    """A disc, in units that differ by a factor of a million. The second column is a Unix time."""
    points = np.random.default_rng(0).normal(size=(400, 2))
    return points * [0.01, 1e4] + [5, 1.7e9], 1 * (np.linalg.norm(points, axis=1) > 1.2)


@pytest.mark.parametrize("plain", [PolytopeSolver(n_facets=4), PolytopeUnion(n_facets=3), LiftedPolytope(n_terms=3)])
def test_it_is_the_fit_to_scaled_rows_in_raw_units(plain, readings):
    X, y = readings
    model = clone(plain).set_params(standardize=True).fit(X, y)
    np.testing.assert_allclose([model.center_, model.scale_], [X.mean(axis=0), X.std(axis=0)])
    scaled = (X - model.center_) / model.scale_
    plain.fit(scaled, y)
    assert model.objective_ == pytest.approx(plain.objective_)
    np.testing.assert_allclose(model.decision_function(X), plain.decision_function(scaled), atol=1e-6)
    assert (region_of(model, 0).contains(X) == (plain.predict(scaled) == 0)).all()


def test_weights_are_copies_in_any_order(readings):
    X, y = readings
    X[0, 0] = 999_999
    weights = np.arange(1, 401) % 3
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(400), weights))
    model = PolytopeSolver(n_facets=4, standardize=True)
    with pytest.warns(UserWarning, match="1 in column 0"):
        assert clone(model).fit(X, y, weights).polytope_ == model.fit(X[rows], y[rows]).polytope_


def test_a_stuck_sensor_is_named_and_does_no_harm(readings):
    X, y = readings
    clean = pd.DataFrame(X, columns=["volts", "time"])
    stuck = clean.copy()
    stuck.loc[:2, "volts"] = 999_999
    with pytest.warns(UserWarning, match="3 in column 'volts'"):
        model = PolytopeSolver(n_facets=6, standardize=True).fit(stuck, y)
    assert model.score(clean, y) > 0.95


def test_flags_constants_and_a_far_class_are_not_wild():
    X = np.c_[np.random.default_rng(0).normal(size=5000), np.arange(5000) == 99, np.full(5000, 0.1)]
    labels = 1 * (np.arange(5000) < 5)
    X[:5, 0] += 1000
    scaling = Scaling.of(X, np.arange(X.shape[1]), labels, np.ones(5000), Extent(X.min(axis=0), X.max(axis=0)))
    assert (scaling.discounts(X, labels).factors == 1).all()
    np.testing.assert_allclose(scaling.scale, [X[5:, 0].std(), 1, 1])


def test_heavy_tails_discount_little_of_a_class_and_the_same_in_any_chunk():
    X = np.random.default_rng(0).standard_cauchy(size=(4000, 30))
    labels = np.arange(4000) % 2
    scaling = Scaling.of(X, np.arange(X.shape[1]), labels, np.ones(4000), Extent(X.min(axis=0), X.max(axis=0)))
    factors = scaling.discounts(X, labels).factors
    assert 0 < np.bincount(labels, factors < 1).max() <= 40
    assert (scaling.discounts(X[700:], labels[700:]).factors == factors[700:]).all()


def test_the_warning_about_scale_offers_it(readings):
    X, y = readings
    with pytest.warns(UserWarning, match="standardize='auto'"):
        PolytopeSolver(n_facets=2, standardize=False).fit((X - X.mean(axis=0)) / [1e3, 1e9], y)


@pytest.mark.parametrize("extra", [{}, {"site": ["a", "b"] * 200}])
def test_the_command_line_names_a_stuck_column(extra, readings, tmp_path, monkeypatch, capsys):
    X, y = readings
    X[:2, 0] = 999_999
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({**extra, "volts": X[:, 0], "time": X[:, 1], "state": y}).to_csv("data.csv", index=False)
    main(["fit", "data.csv", "--target", "state", "--inner", "0", "-C", "1", "--facets", "4", "-o", "model.json"])
    assert "2 in column 'volts'" in capsys.readouterr().err


def test_a_wild_row_does_not_stall_a_lifted_fit(readings):
    X, y = readings
    X[y.argmax(), 0] = 1e8
    with pytest.warns(UserWarning, match="1 in column 0"):
        assert LiftedPolytope(1, n_terms=4, standardize=True).fit(X, y).status_ == "optimal"
